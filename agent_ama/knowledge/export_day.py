"""The day on which data was exported: what showed it once, and so what it is for later data."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from agent_ama.meaning.tables import TableMeaning, own_tables
from agent_ama.profile.date_ranges import date_range
from agent_ama.sources.read_only import Database
from agent_ama.timing import ExportDay
from agent_ama.vocabulary.calendar import DAY
from agent_ama.vocabulary.periods_in_names import periods_of

MAX_DAYS_APART = 7
MAX_TABLES = 8


def exported_on(day: date, database: Database) -> ExportDay:
    """That day, with all in this data that may show it."""
    files = [] if database.is_server else [Path(name) for name in database.identity.split("\n")]
    files += filter(None, (table.file for table in database.known_schema.tables))
    named = [p for path in files for p in periods_of([f"{path.stem} x"]).values() if p.day]
    written = []
    with suppress(OSError):
        written = [date.fromtimestamp(path.stat().st_mtime) for path in files if path.is_file()]
    return ExportDay(
        day,
        end=_last_event(database),
        named=max((date(*period.order) for period in named), default=None),
        written=max(written, default=None),
        state=state_of(database),
    )


def _last_event(database: Database) -> date | None:
    """It is wanted as a question is answered, and so does without a profile."""
    schema = database.known_schema
    tables = (TableMeaning(table, schema) for table in own_tables(schema))
    columns = [(one.table.name, one.event_date) for one in tables if one.event_date]
    spans = (date_range(column, database) for column in columns[:MAX_TABLES])
    return max((span.last for span in spans if span), default=None)


def state_of(database: Database) -> str:
    """Equal only for the very same data. Empty if that cannot be told."""
    state = database.known_state()
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16] if state else ""


def export_now(then: ExportDay, database: Database) -> ExportDay:
    """Its `basis` is empty if this is other data, in which nothing shows another day."""
    now, said = exported_on(then.day, database), database.corrections.as_of
    if said and said.day > then.day:
        return replace(now, day=said.day, basis="what you said of this export")
    # A server cannot tell whether a row has changed, but only where its data ends.
    if now.state == then.state and (now.state or (now.end and now.end == then.end)):
        return then
    day, basis = _going_by_its_signs(then, now)
    ends_by_then = not then.end or then.end <= then.day  # Bookings run on past any export.
    if ends_by_then and now.end and now.end > day:
        day, basis = now.end, "the data's last day"
    return replace(now, day=day, basis=basis if day != then.day else "")


def _going_by_its_signs(then: ExportDay, now: ExportDay) -> tuple[date, str]:
    """The surest sign first, each only if it lay near to the day that was given."""
    signs = (
        ("the file's name", then.named, now.named, MAX_DAYS_APART),
        ("the data's last day", then.end, now.end, 1),
        ("the day that the file was saved", then.written, now.written, 0),
        ("the data's last day", then.end, now.end, MAX_DAYS_APART),
    )
    for basis, was, sign, reach in signs:
        if was and sign and sign != was and abs(gap := then.day - was) <= reach * DAY:
            return min(sign + gap, max(sign, date.today())), basis
    return then.day, ""
