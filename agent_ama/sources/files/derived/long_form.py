"""The figures of a table whose columns are periods, with a row for each period."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    carried_over,
    free_name,
    is_added,
    is_figure,
    is_number,
    origins_of,
    quoted,
)
from agent_ama.sources.files.derived.column_totals import Total
from agent_ama.sources.files.derived.leading_numbers import leading_labels
from agent_ama.sources.files.derived.period_cells import cells_of
from agent_ama.sources.files.derived.reconciling import Source, add_if_it_reconciles
from agent_ama.sources.files.types.conversion import TEXT_SUFFIX
from agent_ama.sources.schema import Caveat, Column, Table
from agent_ama.support.text import listed, shorten, stems
from agent_ama.vocabulary.periods_in_names import PeriodInName

Series = dict[PeriodInName, Column]
"""The columns of one measure, by their periods."""
_SUMMARIES = stems("total sum ytd fy annual average avg mean gesamt summe totaal totale")


def codes_of(
    catalogue: Catalogue,
    wide: Table,
    periods: Mapping[str, PeriodInName],
    measures: Mapping[str, Series],
) -> dict[str, bool]:
    """The numbers directly before the periods that describe a row, and whether that is proven."""
    figures = _figures(wide, labels_of(wide, periods))
    found = leading_labels(catalogue, wide, figures, periods, measures.values())
    return {name: is_proven for name, is_proven in found.items() if not stems(name) & _SUMMARIES}


def _figures(wide: Table, labels: Sequence[Column]) -> list[str]:
    described = set(labels)
    return [c.name for c in wide.columns if c not in described and not is_added(wide, c.name)]


def labels_of(
    table: Table, periods: Mapping[str, PeriodInName], codes: Collection[str] = ()
) -> list[Column]:
    """The columns that describe a row. Any other may hold one more period, under whatever name."""
    places = [at for at, column in enumerate(table.columns) if column.name in periods]
    texts = (at for at, c in enumerate(table.columns[: places[0]]) if not is_number(c))
    last_text = max(texts, default=0)

    def is_label(at: int, column: Column) -> bool:
        if places[0] <= at <= places[-1]:
            return False
        return not is_figure(column) or at < last_text or column.name in codes

    others = {c.name for at, c in enumerate(table.columns) if not is_label(at, c)}
    others -= {c.name for c in table.columns if is_added(table, c.name)}
    return [c for c in table.columns if not others & {c.name, c.name.removesuffix(TEXT_SUFFIX)}]


def add_long_form(
    catalogue: Catalogue,
    wide: Table,
    periods: Mapping[str, PeriodInName],
    measures: Mapping[str, Series],
    codes: Mapping[str, bool],
) -> None:
    labels = labels_of(wide, periods, codes)
    figures = _figures(wide, labels)
    steps = list(dict.fromkeys(period for series in measures.values() for period in series))
    taken = [column.name for column in labels]
    times = {name: free_name([name, f"period_{name}"], taken) for name in cells_of(steps[0])}
    stacked = _stacked(wide, measures, [*taken, *times.values()])

    columns = [replace(column, origins=origins_of(wide, column.name)) for column in labels]
    columns += [Column(alias, "") for alias in times.values()]
    columns += [_stacked_column(wide, alias, series) for alias, series in stacked.items()]

    unit = steps[0].unit
    name = catalogue.free_name(f"{wide.name}_by_{unit}")
    repeated = (
        Caveat(f"{c.name} is repeated for each {unit} in {{table}}.", (c.name,), when="added")
        for c in labels
        if is_number(c)
    )
    caveats = (*carried_over(wide, taken), *_caveats(wide, steps, stacked, times), *repeated)
    needs = tuple(alias for alias in stacked if not alias.endswith(TEXT_SUFFIX))
    long = Table(name, tuple(columns), comment=wide.comment, caption=wide.caption)
    select = _select(wide, taken, steps, stacked, times)
    made = {replace(long, caveats=caveats, needs=needs): select}
    verdict = add_if_it_reconciles(catalogue, made, [Source(wide, figures)])
    if verdict.objection:
        # Of columns that are merely numbered, as c1 to c2500 are, a few only look like years.
        if 2 * len(periods) >= len(figures):
            catalogue.tell(f"Did not make {name}: {verdict.objection}.")
        return
    left_out = shorten(listed([total.name for total in verdict.totals]), 80)
    less = f", less {left_out}, which its figures give" if left_out else ""
    catalogue.hint(name, f"{wide.name} with a row for each {unit}", wide.name)
    catalogue.tell(f"Also made {name}, which is {wide.name} with a row for each {unit}{less}.")
    for text in _doubts(wide, unit, verdict.totals, periods, codes):
        catalogue.warn(name, Caveat(text, needs))


def _stacked_column(wide: Table, alias: str, series: Series) -> Column:
    origins = tuple(o for column in series.values() for o in origins_of(wide, column.name))
    units = {column.comment for column in series.values() if is_number(column)} - {""}
    return Column(alias, "", units.pop() if len(units) == 1 else "", origins)


def _select(
    wide: Table,
    labels: Sequence[str],
    steps: Sequence[PeriodInName],
    stacked: Mapping[str, Series],
    times: Mapping[str, str],
) -> str:
    """Lists that are unnested side by side give a row for each period. Empty rows are dropped."""
    lists = {alias: [cells_of(step)[name] for step in steps] for name, alias in times.items()}
    for alias, series in stacked.items():
        lists[alias] = [quoted(series[step].name) if step in series else "NULL" for step in steps]
    outputs = list(map(quoted, labels))
    outputs += [f"unnest([{', '.join(items)}]) AS {quoted(name)}" for name, items in lists.items()]
    filled = " OR ".join(f"{quoted(alias)} IS NOT NULL" for alias in stacked)
    return f"FROM (SELECT {', '.join(outputs)} FROM {quoted(wide.name)}) WHERE {filled}"


def _doubts(
    wide: Table,
    unit: str,
    totals: Sequence[Total],
    periods: Mapping[str, PeriodInName],
    codes: Mapping[str, bool],
) -> Iterator[str]:
    """Of each column that was not taken for a period, but may be one."""
    for total in totals:
        if not _is_named_as_a_total(total, periods):
            yield f"{{table}} leaves out {total.name} of {wide.name}, as {total.meaning}."
    for code, is_proven in codes.items():
        if not is_proven:
            yield f"{{table}} does not count {code} of {wide.name} as a {unit}."


def _is_named_as_a_total(total: Total, periods: Mapping[str, PeriodInName]) -> bool:
    """Otherwise it may be a mistyped month that equals the sum of some others by chance."""
    own, term = periods.get(total.name), periods.get(total.terms[0]) if total.terms else None
    is_a_longer_period = own and term and own.unit != term.unit and own.rest == term.rest
    return bool(is_a_longer_period or stems(total.name) & _SUMMARIES)


def _stacked(
    wide: Table, measures: Mapping[str, Series], taken: Sequence[str]
) -> dict[str, Series]:
    """Each new column with those that fill it: a measure, and the text of cells with no figure."""
    found: dict[str, Series] = {}
    for measure, series in measures.items():
        alias = free_name([measure.replace(" ", "_") or "value"], [*taken, *found])
        found[alias] = series
        beside = {period: wide.column(c.name + TEXT_SUFFIX) for period, c in series.items()}
        if texts := {period: column for period, column in beside.items() if column}:
            found[free_name([alias + TEXT_SUFFIX], [*taken, *found])] = texts
    return found


def _caveats(
    wide: Table,
    steps: Sequence[PeriodInName],
    stacked: Mapping[str, Series],
    times: Mapping[str, str],
) -> Iterator[Caveat]:
    """What is said of a period's column is said of that period's rows."""
    tests: dict[Caveat, list[str]] = defaultdict(list)
    for step in steps:
        names = {series[step].name: alias for alias, series in stacked.items() if step in series}
        when = " AND ".join(
            f"{quoted(times[name])} = {cell}" for name, cell in cells_of(step).items()
        )
        for caveat in wide.caveats:
            if columns := tuple(names[name] for name in caveat.columns if name in names):
                text, condition = caveat.text, caveat.condition or "true"
                for old, new in names.items():
                    condition = condition.replace(quoted(old), quoted(new))
                    if len(caveat.columns) == 1:
                        text = re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", new, text)
                said = replace(caveat, text=text, columns=columns, condition="")
                tests[said].append(f"({when} AND ({condition}))")
    for caveat, each in tests.items():
        yield replace(caveat, condition=" OR ".join(each))
