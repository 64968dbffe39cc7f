"""The days that a column of dates, months or years runs from and to."""

from datetime import date

from agent_ama.sources.limits import PROBE, Limits
from agent_ama.sources.read_only import Database
from agent_ama.vocabulary.calendar import DAY, Period, iso_period

PATIENT = Limits(counting_seconds=0)


def date_range(
    column: tuple[str, str], database: Database, limits: Limits = PROBE
) -> Period | None:
    """The first and last day, not counting a few mistyped ones in the future."""
    found = _extent(column, database, limits)
    return Period(*found[:2]) if found else None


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
    first, last = (iso_period(str(cell)) for cell in found.rows[0]) if found else (None, None)
    if not (first and last):
        return None
    if first.first <= date.today() < last.first:
        past = f"CASE WHEN {name} < '{date.today() + DAY}' THEN {name} END"
        sql = f"SELECT MAX({past}), COUNT({past}), COUNT({name}) FROM {table}{dated}"
        if (found := database.probe(sql, limits)) and (end := iso_period(str(found.rows[0][0]))):
            others, every = (int(count or 0) for count in found.rows[0][1:])
            if others and are_strays(every - others, last.first, others, first.first, end.first):
                return first.first, end.last, last.first
    return first.first, last.last, None


def are_strays(count: int, furthest: date, others: int, first: date, last: date) -> bool:
    """Whether `count` rows dated after today are slips, beside `others` from `first` to `last`."""
    is_apart = (furthest - last).days > 3 * max(1, (last - first).days / others)
    return count <= max(2, 0.02 * others) and count < others and is_apart
