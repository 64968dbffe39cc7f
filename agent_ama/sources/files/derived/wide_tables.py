"""Tables whose columns are periods: years, quarters, months or days."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    is_number,
    quoted,
)
from agent_ama.sources.files.derived.long_form import Series, add_long_form, labels_of
from agent_ama.sources.files.derived.period_names import Period, periods_of, words_of
from agent_ama.sources.schema import Caveat, Table

_FINEST_FIRST = ("date", "month", "quarter", "year")
_TOP_OF_A_RATING = 10


def add_long_forms(catalogue: Catalogue) -> None:
    for table in catalogue.candidates():
        periods = periods_of([column.name for column in table.columns])
        if len(periods) < 2:
            continue
        held = _figures(catalogue, table, list(periods))
        if not (measures := _measures(table, periods, held)):
            continue
        _type_empty_columns(catalogue, table, measures)
        if not table.covered_by:
            add_long_form(catalogue, catalogue[table.name], periods, measures)
        for series in measures.values():
            _warn_of_empty_periods(catalogue, table, periods, series, held)


def _figures(catalogue: Catalogue, table: Table, names: Sequence[str]) -> dict[str, float | None]:
    """The size of each column's largest figure; None if it is empty. Text is left out."""
    columns = [column for column in table.columns if column.name in names]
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
    table: Table, periods: Mapping[str, Period], held: Mapping[str, float | None]
) -> dict[str, Series]:
    """Those of the finest unit: a quarter or a year among months is their total."""
    # Columns that are merely numbered, as c1 to c2000 are, include some that look like years.
    others = [words_of(column.name) for column in table.columns if column.name not in periods]
    numbered = {" ".join(words[:-1]) for words in others if words and words[-1].isdigit()}
    for unit in _FINEST_FIRST:
        measures: dict[str, Series] = defaultdict(dict)
        spoilt = set(numbered) if unit == "year" else set()
        for column in table.columns:
            if (period := periods.get(column.name)) and period.unit == unit:
                series, bare = measures[period.rest], replace(period, rest="")
                if column.name not in held or bare in series:
                    spoilt.add(period.rest)  # A long form without it would not add up.
                series[bare] = column
        found = {m: s for m, s in measures.items() if m not in spoilt and _is_a_series(s, held)}
        if found and len({bool(p.year) for series in found.values() for p in series}) == 1:
            return found
    return {}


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
    periods: Mapping[str, Period],
    series: Series,
    held: Mapping[str, float | None],
) -> None:
    """As when actuals stop in September: the year's total is then of nine months."""
    names = [column.name for column in series.values()]
    if next(iter(series)).year:
        names = [series[period].name for period in sorted(series, key=lambda p: p.order)]
    last = max(at for at, name in enumerate(names) if held[name])
    if not (empty := names[last + 1 :]):
        return
    span = empty[0] if len(empty) == 1 else f"{empty[0]} to {empty[-1]}"
    labels = labels_of(table, periods)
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
