"""Where each row is a line of an order, the orders and their lines as two linked tables."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    carried_over,
    is_number,
    origins_of,
    quoted,
)
from agent_ama.sources.files.derived.keys import is_named_as_id, noun_in
from agent_ama.sources.files.derived.line_finding import (
    Fields,
    carried_down,
    fields_of_order,
    may_be_key,
)
from agent_ama.sources.schema import Column, ForeignKey, Lines, Table, with_key_on_every_line
from agent_ama.support.text import plural

SAMPLE_ROWS = 3_000
MAX_COLUMNS = 300
# An order's id stands near the left of its row.
_PLACES_FOR_A_KEY = 8


def add_orders(catalogue: Catalogue) -> None:
    found = {}
    for table in catalogue.candidates():
        if table.covered_by or table.needs or not 3 <= len(table.columns) <= MAX_COLUMNS:
            continue
        likely = _from_sample(catalogue, table)
        if not likely or _has_its_orders(catalogue, table, likely):
            continue
        if fields := _borne_out(catalogue, table, likely):
            found[table] = fields
    for table, fields in found.items():
        _split(catalogue, table, fields, is_alone=len(found) == 1)


def _sample(
    catalogue: Catalogue, table: Table, columns: Sequence[Column]
) -> dict[Column, Sequence[str | None]]:
    lists = ", ".join(f"list({quoted(column.name)}::TEXT)" for column in columns)
    (row,) = catalogue.fetch(f"SELECT {lists} FROM (FROM {quoted(table.name)} LIMIT {SAMPLE_ROWS})")
    return {column: cells or [] for column, cells in zip(columns, row, strict=True)}


def _from_sample(catalogue: Catalogue, table: Table) -> Fields | None:
    candidates = [
        column
        for at, column in enumerate(table.columns)
        if is_named_as_id(column.name)
        or (column.declared_type == "VARCHAR" and at < _PLACES_FOR_A_KEY)
    ]
    held = _sample(catalogue, table, candidates) if candidates else {}
    # Further to the right, an id with blanks is more likely one that only some rows have.
    ids = {c: carried_down(cells) if c in table.columns[:2] else cells for c, cells in held.items()}
    keys = [column for column, cells in ids.items() if may_be_key(column, cells)]
    sample = _sample(catalogue, table, table.columns) if keys else {}
    for key in sorted(keys, key=lambda key: not noun_in(key.name)):
        fields = fields_of_order(key, sample | {key: ids[key]})
        if fields and None not in held[key]:
            return fields
        if fields and table.columns[0].name in (key.name, *fields.once) and len(fields.once) > 1:
            return replace(fields, is_key_once=True)
    return None


def _rows(table: Table, fields: Fields) -> str:
    name, key = quoted(table.name), quoted(fields.key)
    return with_key_on_every_line(name, key, is_key_once=fields.is_key_once)


def _has_its_orders(catalogue: Catalogue, table: Table, fields: Fields) -> bool:
    """Whether these are just the lines, with their date, and another table has the orders."""
    others = (other for other in catalogue.candidates() if not other.covered_by and other != table)
    is_bare = not fields.once and len(fields.repeated) == 1
    return is_bare and any(other.columns[0].name == fields.key for other in others)


def _borne_out(catalogue: Catalogue, table: Table, fields: Fields) -> Fields | None:
    """Only what holds in every row, since a field that varies would lose values in `orders`."""
    key = quoted(fields.key)
    tests = [f"count({quoted(name)}) <= 1" for name in fields.once]
    tests += [f"min(hash({quoted(name)})) = max(hash({quoted(name)}))" for name in fields.repeated]
    ((has_keys, *held),) = catalogue.fetch(
        f"SELECT bool_and(COLUMNS(*)) FROM (SELECT {key} IS NOT NULL, {', '.join(tests)} "
        f"FROM {_rows(table, fields)} GROUP BY {key})"
    )
    names = (*fields.once, *fields.repeated)
    kept = {name for name, holds in zip(names, held, strict=True) if holds}
    if not has_keys or kept.isdisjoint(fields.evidence):
        return None
    once = [name for name in fields.once if name in kept]
    return replace(fields, once=once, repeated=[n for n in fields.repeated if n in kept])


def _split(catalogue: Catalogue, flat: Table, fields: Fields, *, is_alone: bool) -> None:
    noun = noun_in(fields.key, flat.name) or "entry"
    names = (plural(noun), f"{noun}_lines")
    if not is_alone or any(catalogue.free_name(name) != name for name in names):
        names = (f"{flat.name}_by_{noun}", f"{flat.name}_lines")
    orders, items = map(catalogue.free_name, names)
    own = {*fields.once, *fields.repeated}
    amounts = [c.name for c in flat.columns if c.name in own and is_number(c)]
    lines = Lines(
        flat.name,
        orders,
        noun,
        fields.key,
        tuple(fields.once),
        tuple(fields.repeated),
        tuple(name for name in amounts if not is_named_as_id(name)),
        fields.is_key_once,
    )
    key, stored = quoted(fields.key), _rows(flat, fields)
    of_order = [column.name for column in flat.columns if column.name in own]
    of_line = [c.name for c in flat.columns if c.name not in own and c.name != fields.key]
    picked = ", ".join(f"any_value({quoted(name)}) AS {quoted(name)}" for name in of_order)
    catalogue.add(
        replace(_narrowed(flat, orders, lines, of_order), primary_key=(fields.key,)),
        f"SELECT {key}, {picked} FROM {stored} GROUP BY {key}",
    )
    # An order can have a row to itself above its lines.
    filled = " OR ".join(f"{quoted(name)} IS NOT NULL" for name in of_line)
    catalogue.add(
        _narrowed(flat, items, lines, of_line),
        f"SELECT {key}, {', '.join(map(quoted, of_line))} FROM {stored} WHERE {filled}",
    )
    catalogue.outcome.foreign_keys.append(ForeignKey(items, (fields.key,), orders, (fields.key,)))
    catalogue.hint(orders, f"one row for each {noun} in {flat.name}", flat.name)
    catalogue.hint(
        flat.name, f"a row is a line: to count {plural(noun)}, count DISTINCT {fields.key}"
    )
    for table in catalogue.candidates():
        if table.name == flat.name or table.covered_by == (flat.name,):
            catalogue.change(table.name, lines=lines)
    catalogue.change(flat.name, covered_by=(orders, items))
    catalogue.tell(
        f"Each row of {flat.name} is a line. Also made {orders}, with a row for each "
        f"{fields.key}, and {items}."
    )


def _narrowed(flat: Table, name: str, lines: Lines, others: Sequence[str]) -> Table:
    names = [lines.key, *others]
    columns = [replace(c, origins=origins_of(flat, c.name)) for n in names if (c := flat.column(n))]
    caveats = tuple(carried_over(flat, names))
    return Table(
        name, tuple(columns), caption=flat.caption, caveats=caveats, needs=(lines.key,), lines=lines
    )
