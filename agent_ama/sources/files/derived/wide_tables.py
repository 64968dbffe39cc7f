"""Tables whose columns are periods: years, quarters, months or days.

Any other column of figures among them, such as `Arpil` or `Change`, may be one more period. So
unless it is a total or a label, no table by period is made: that would lose figures unseen.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    is_number,
    quoted,
)
from agent_ama.sources.files.derived.long_form import Series, add_long_form, codes_of, labels_of
from agent_ama.sources.schema import Caveat, Table
from agent_ama.vocabulary.periods_in_names import UNITS, PeriodInName, periods_of

_TOP_OF_A_RATING = 10


def add_long_forms(catalogue: Catalogue) -> None:
    for table in catalogue.candidates():
        periods = periods_of([column.name for column in table.columns])
        if len(periods) < 2:
            continue
        held = _figures(catalogue, table, list(periods))
        if not (measures := _measures(table, periods, held)):
            continue
        # A column of text called "Country 2024" is no period; one called "Dec" still is.
        periods = {name: p for name, p in periods.items() if name in held or p.rest in measures}
        _type_empty_columns(catalogue, table, measures)
        codes = codes_of(catalogue, catalogue[table.name], periods, measures)
        if not table.covered_by:
            add_long_form(catalogue, catalogue[table.name], periods, measures, codes)
        for series in measures.values():
            _warn_of_empty_periods(catalogue, table, periods, series, held, codes)


def _figures(catalogue: Catalogue, table: Table, names: Sequence[str]) -> dict[str, float | None]:
    """The size of each column's largest figure; None if it is empty. Text is left out."""
    columns = [column for name in names if (column := table.column(name))]
    sizes = [
        f"max(abs({quoted(c.name)}::DOUBLE))"
        if is_number(c)
        else f"nullif(count({quoted(c.name)}), 0)"
        for c in columns
    ]
    (row,) = catalogue.fetch(f"SELECT {', '.join(sizes)} FROM {quoted(table.name)}")
    pairs = zip(columns, row, strict=True)
    return {column.name: size for column, size in pairs if is_number(column) or size is None}


def _measures(
    table: Table, periods: Mapping[str, PeriodInName], held: Mapping[str, float | None]
) -> dict[str, Series]:
    """Those of the finest unit: a quarter or a year among months should be their total."""
    for unit in UNITS:
        measures: dict[str, Series] = defaultdict(dict)
        for column in table.columns:
            if column.name in held and (period := periods[column.name]).unit == unit:
                measures[period.rest].setdefault(replace(period, rest=""), column)
        found = _nested({m: series for m, series in measures.items() if _is_a_series(series, held)})
        if found and len({bool(p.year) for series in found.values() for p in series}) == 1:
            return found
    return {}


def _nested(measures: Mapping[str, Series]) -> dict[str, Series]:
    """Without those that go on where another stops: `2024 (p)` is more of the same figures."""
    kept: list[str] = []
    for measure in sorted(measures, key=lambda measure: -len(measures[measure])):
        if not kept or measures[measure].keys() <= measures[kept[-1]].keys():
            kept.append(measure)
    return {measure: series for measure, series in measures.items() if measure in kept}


def _is_a_series(series: Series, held: Mapping[str, float | None]) -> bool:
    first = next(iter(series))
    largest = max(held[column.name] or 0 for column in series.values())
    if first.year or not largest:
        return len(series) >= 2 and largest > 0
    if first.unit == "quarter":  # Q1 to Q4 can also be a survey's questions.
        return len(series) == 4 and largest > _TOP_OF_A_RATING
    return len(series) >= 3


def _type_empty_columns(catalogue: Catalogue, table: Table, measures: Mapping[str, Series]) -> None:
    """A month with no figures yet is read as text, which SUM and UNPIVOT would refuse."""
    types = {
        column.name: next(filter(is_number, series.values())).declared_type
        for series in measures.values()
        for column in series.values()
        if not is_number(column)
    }
    if types:
        catalogue.retype(table.name, types)


def _warn_of_empty_periods(
    catalogue: Catalogue,
    table: Table,
    periods: Mapping[str, PeriodInName],
    series: Series,
    held: Mapping[str, float | None],
    codes: Collection[str],
) -> None:
    """As when actuals stop in September: the year's total is then of nine months."""
    names = [column.name for column in series.values()]
    if next(iter(series)).year:
        names = [series[period].name for period in sorted(series, key=lambda p: p.order)]
    last = max(at for at, name in enumerate(names) if held[name])
    if not (empty := names[last + 1 :]):
        return
    span = empty[0] if len(empty) == 1 else f"{empty[0]} to {empty[-1]}"
    labels = set(labels_of(table, periods, codes))
    totals = [
        column.name
        for column in table.columns
        if is_number(column)
        and column not in labels
        and (column.name not in periods or periods[column.name].unit != periods[names[0]].unit)
    ]
    text = f"{{table}} has no figures for {span}, so its totals run only to {names[last]}."
    catalogue.warn(table.name, Caveat(text, (*empty, *totals)))
    catalogue.hint(table.name, f"no figures for {span}: compare only up to {names[last]}")
