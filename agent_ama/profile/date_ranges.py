"""The days that a column of dates, months or years runs from and to."""

import re
from datetime import date

from agent_ama.sources.limits import PROBE, Limits
from agent_ama.sources.read_only import Database
from agent_ama.timing import DAY, add_months, are_strays

PATIENT = Limits(counting_seconds=0)


def date_range(
    column: tuple[str, str], database: Database, limits: Limits = PROBE
) -> tuple[date, date] | None:
    """The first and last day, not counting a few mistyped ones in the future."""
    found = _extent(column, database, limits)
    return found[:2] if found else None


def stray_day(column: tuple[str, str], database: Database) -> date | None:
    """The furthest of those that `date_range` does not count."""
    found = _extent(column, database, PATIENT)
    return found[2] if found else None


def _extent(
    column: tuple[str, str], database: Database, limits: Limits
) -> tuple[date, date, date | None] | None:
    table, name = map(database.quote, column)
    # In SQLite, text such as 'N/A' sorts after every date.
    dated = f" WHERE {name} GLOB '[12][0-9][0-9][0-9]*'" if database.dialect == "sqlite" else ""
    found = database.probe(f"SELECT MIN({name}), MAX({name}) FROM {table}{dated}", limits)
    first, last = (days_of(str(cell)) for cell in found.rows[0]) if found else (None, None)
    if not (first and last):
        return None
    if first[0] <= date.today() < last[0]:
        past = f"CASE WHEN {name} < '{date.today() + DAY}' THEN {name} END"
        sql = f"SELECT MAX({past}), COUNT({past}), COUNT({name}) FROM {table}{dated}"
        if (found := database.probe(sql, limits)) and (end := days_of(str(found.rows[0][0]))):
            others, every = (int(count or 0) for count in found.rows[0][1:])
            if others and are_strays(every - others, last[0], others, first[0], end[0]):
                return first[0], end[1] - DAY, last[0]
    return first[0], last[1] - DAY, None


def days_of(text: str) -> tuple[date, date] | None:
    """The first day of an ISO year, month or day, and the day after it."""
    parts = re.fullmatch(r"((?:19|2\d)\d\d)(?:[-/]?(\d\d)(?:[-/]?(\d\d)(?:[ T].*)?)?)?", text)
    if not parts:
        return None
    try:
        first = date(int(parts[1]), int(parts[2] or 1), int(parts[3] or 1))
    except ValueError:
        return None
    return first, first + DAY if parts[3] else add_months(first, 1 if parts[2] else 12)
