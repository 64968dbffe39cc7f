"""What a model must know about a table's rows to add them up rightly. No value is quoted."""

from collections.abc import Iterator

from agent_ama.profile.multiple_values import SEPARATORS, separator_of, spread_fields
from agent_ama.profile.profiler import Profile
from agent_ama.profile.signs import netting
from agent_ama.profile.units import unit_columns, units_of
from agent_ama.sources.schema import Table

MAX_HINTS = 5
MAX_AMOUNTS = 100  # Each is tried against every other column.


def hints_on(profile: Profile, table: Table) -> list[str]:
    return profile.fact(_hints, table)[:MAX_HINTS]


def _hints(profile: Profile, table: Table) -> list[str]:
    whole = profile.schema.table(table.name) or table
    found = () if table.is_view else _found(profile, whole)  # Sampling every view is slow.
    return [*(hint.text for hint in table.hints), *found]


def _found(profile: Profile, table: Table) -> Iterator[str]:
    quote = profile.database.quote
    held = {column.name: profile.column((table.name, column.name)) for column in table.columns}
    numbers = [name for name, column in held.items() if column.kind in ("integer", "number")]
    if unit_columns(profile, table):
        units = (unit for name in numbers for unit in units_of(profile, table, name))
        for name in dict.fromkeys(unit.name for unit in units):
            if len(held[name].values) > 1:
                yield f"add amounts only within one {quote(name)}"
    for name in numbers[:MAX_AMOUNTS]:
        if found := netting(profile, table, name):
            by = f", depending on {quote(found.kind)}" if found.kind else ""
            yield f"{quote(name)} is positive or negative{by}, so its sum is a net"
    for name, column in held.items():
        if column.has_zero_dates and profile.database.dialect == "mysql":
            yield f"{quote(name)} has zero dates for none: read it as NULLIF({quote(name)}, 0)"
        if separator := separator_of(column):
            yield f"{quote(name)} is a list with {SEPARATORS[separator]}: match with LIKE"
    for names in spread_fields(profile, table):
        yield f"{quote(names[0])} to {quote(names[-1])} are one field: search them all"
