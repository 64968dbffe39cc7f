"""Numbers directly before the periods: a code such as a cost centre, or a mistyped first month."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import Catalogue, quoted
from agent_ama.sources.files.derived.column_totals import Total, proven_totals
from agent_ama.sources.schema import Column, Table
from agent_ama.vocabulary.periods_in_names import PeriodInName

_IN_A_YEAR = {"month": 12, "quarter": 4}


def leading_labels(
    catalogue: Catalogue,
    table: Table,
    figures: Sequence[str],
    periods: Mapping[str, PeriodInName],
    measures: Collection[Mapping[PeriodInName, Column]],
) -> dict[str, bool]:
    """Those of `figures` that may be repeated for each period, and whether it is proven of each.

    Before January, a column is no month of that year, but could still be the December before.
    """
    names = [column.name for column in table.columns]
    before = names[: min(map(names.index, periods))]
    if not set(before) & set(figures):
        return {}
    runs = [[column.name for column in series.values()] for series in measures]
    others = [name for name in figures if not any(name in run for run in runs)]
    totals = [total for name in others for total in proven_totals(catalogue, table, [name], runs)]
    # That a quarter leaves a column out says nothing about the month before it.
    sums = [t for t in totals if t.name not in periods or periods[t.name].unit == "year"]
    found = {}
    for name in before:
        if name in others and name not in {total.name for total in totals}:
            is_proven = all(
                _fills_a_year(series) or _is_summed_without(catalogue, table, name, run, sums)
                for series, run in zip(measures, runs, strict=True)
            )
            if is_proven or all(_starts_a_year(next(iter(series))) for series in measures):
                found[name] = is_proven
    return found


def _fills_a_year(periods: Collection[PeriodInName]) -> bool:
    first = next(iter(periods))
    return not first.year and len(periods) == _IN_A_YEAR.get(first.unit)


def _starts_a_year(period: PeriodInName) -> bool:
    return period.unit in _IN_A_YEAR and period.number == 1


def _is_summed_without(
    catalogue: Catalogue, table: Table, name: str, run: Sequence[str], totals: Sequence[Total]
) -> bool:
    """The total must be wrong with it, since a small first month can pass for rounding."""
    for total in totals:
        if total.terms == run and total.divisor == 1:
            is_wrong = replace(total, terms=[name, *run]).sql
            if catalogue.fetch(f"SELECT 1 FROM {quoted(table.name)} WHERE {is_wrong} LIMIT 1"):
                return True
    return False
