"""When an answer's rows happened: by a date, or by columns that only give the month."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agent_ama.analysis.drivers.fields import Fields, Source
from agent_ama.corrections import ColumnRef
from agent_ama.meaning.short.dates import of_dates
from agent_ama.sources.query import conjuncts
from agent_ama.support.text import spoken, stems
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import parse_period

_YEARS = range(1900, 2100)
_MONTH = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])")
_UNITS = stems("year yr month mo")


@dataclass(frozen=True)
class Dating:
    """`sql` gives a row's day from these `columns`. A month stands as its first day."""

    source: Source
    columns: tuple[str, ...]
    sql: str

    @property
    def refs(self) -> frozenset[ColumnRef]:
        return frozenset((self.source.table.name, column) for column in self.columns)

    @property
    def name(self) -> str:
        return " and ".join(map(spoken, self.columns))


def dating_of(fields: Fields) -> Dating | None:
    """What the answer groups by, else filters by, else its nearest table's event date."""
    subject = fields.subject
    dates = [
        Dating(source, (column,), source.sql(column))
        for source in fields.sources
        for column in source.columns
        if fields.held(source.table, column).kind == "date"
    ]
    tests = (*conjuncts(subject.select.args.get("where")), *(t for _, t in subject.columns))
    for node in (*subject.keys, *tests):
        stored = fields.stored_in(node)
        if found := next((one for one in dates if one.refs == stored), None):
            return found
    measured = {table for table, _ in fields.stored_in(subject.figure)}
    dates.sort(key=lambda one: one.source.table.name not in measured)
    for one in dates:
        if one.columns[0] == fields.model.table(one.source.table.name).event_date:
            return one
    own = (source for source in fields.sources if not source.via)
    return next((one for source in own for one in _by_months(fields, source)), None)


def _by_months(fields: Fields, source: Source) -> Iterator[Dating]:
    """From a number such as 202403, a text such as 2024-03, or a year with a month beside it."""
    table, dialect = fields.model.table(source.table.name), fields.database.dialect

    def dating(columns: tuple[str, ...], year: str, month: str) -> Dating:
        is_a_month = f"{year} BETWEEN {_YEARS[0]} AND {_YEARS[-1]} AND {month} BETWEEN 1 AND 12"
        day = of_dates("first day", dialect, year, month)
        return Dating(source, columns, f"CASE WHEN {is_a_month} THEN {day} END")

    for column in source.columns:
        held, hints = fields.held(source.table, column), name_hints(column)
        is_of_months = "month" in stems(column)  # For 2024-02 may also be a week.
        if held.complete and held.texts and is_of_months and all(map(_MONTH.fullmatch, held.texts)):
            yield Dating(source, (column,), of_dates("month's day", dialect, source.sql(column)))
        if held.kind != "integer" or "fiscal" in stems(column):
            continue
        numbers = [value for value in held.values if isinstance(value, int)]
        is_named = "period" in stems(column) or hints.is_date or hints.grain == "month"
        if is_named and all(n // 100 in _YEARS and 1 <= n % 100 <= 12 for n in numbers):
            sql = source.sql(column)
            yield dating((column,), f"({sql} - {sql} % 100) / 100", f"{sql} % 100")
        for other in source.columns if table.column(column).grain == "year" else ():
            is_its = name_hints(other).grain == "month" and stems(other) ^ stems(column) <= _UNITS
            if is_its and (month := _month_number(fields, source, other)):
                yield dating((column, other), source.sql(column), month)


def _month_number(fields: Fields, source: Source, column: str) -> str:
    held = fields.held(source.table, column)
    if held.kind == "integer":
        return source.sql(column)
    numbers = {
        text: int(text) if text.isdecimal() else (name := parse_period(text)) and name.month
        for text in held.texts
    }
    if not (held.complete and numbers and all(numbers.values())):
        return ""
    cases = (f"WHEN {fields.database.literal(text)} THEN {n}" for text, n in numbers.items())
    return f"CASE {source.sql(column)} {' '.join(cases)} END"
