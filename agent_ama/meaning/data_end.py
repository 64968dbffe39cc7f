"""The last day on which the data records anything."""

from collections.abc import Iterable
from datetime import date

from agent_ama.meaning.tables import TableMeaning, own_tables
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import Table

_MAX_TABLES = 8


def last_day(profile: Profile, tables: Iterable[Table] | None = None) -> date | None:
    """In these tables, or in any. A booking is made before its stay, so a table's dates that end
    first are the ones that tell."""
    ends = []
    dated = (TableMeaning(t, profile.schema, profile) for t in tables or own_tables(profile.schema))
    for table in [table for table in dated if table.event_date][:_MAX_TABLES]:
        filled = (name for name in table.dates if None not in table.held(name).sample)
        names = {*filter(table.dates_events, filled), table.event_date or ""}
        spans = (date_range((table.table.name, name), profile.database) for name in names)
        ends += sorted(span.last for span in spans if span)[:1]
    return max(ends, default=None)
