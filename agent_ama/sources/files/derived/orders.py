"""Where each row is a line of an order, the orders and their lines as two linked tables."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    carried_over,
    is_figure,
    origins_of,
    quoted,
)
from agent_ama.sources.files.derived.line_finding import (
    Fields,
    carried_down,
    fields_of_order,
    may_be_key,
)
from agent_ama.sources.files.derived.order_keys import borne_out, lines_of
from agent_ama.sources.files.derived.reconciling import Source, add_if_it_reconciles
from agent_ama.sources.schema import Caveat, Column, ForeignKey, Lines, Table
from agent_ama.support.text import listed, plural
from agent_ama.vocabulary.names import document_in, name_hints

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
        if fields := borne_out(catalogue, table, likely):
            found[table] = fields
        if noun := document_in(likely.key):
            _warn_of_loose_fields(catalogue, table, likely, fields.own if fields else (), noun)
    for table, fields in found.items():
        _split(catalogue, catalogue[table.name], fields, is_alone=len(found) == 1)


def _with_its_parts(catalogue: Catalogue, flat: Table) -> list[Table]:
    tables = catalogue.candidates()
    return [t for t in tables if t.name == flat.name or t.covered_by == (flat.name,)]


def _warn_of_loose_fields(
    catalogue: Catalogue, flat: Table, likely: Fields, placed: Sequence[str], noun: str
) -> None:
    """Those that look like an order's own, but that some rows keep from being taken as such."""
    amounts = [name for name in likely.amounts(flat) if name not in placed]
    caveats = [
        Caveat(
            f"{name} seems to be that of a whole {noun}, repeated on each of its lines. If so, "
            "this counts it once for every line.",
            (name,),
            when="added",
        )
        for name in likely.repeated
        if name in amounts
    ]
    caveats += [
        Caveat(f"{name} seems to be given only on the first line of each {noun}.", (name,))
        for name in likely.once
        if not placed and name not in amounts
    ]
    for table in _with_its_parts(catalogue, flat):
        catalogue.warn(table.name, *caveats)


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
        if name_hints(column.name).is_key
        or (column.declared_type == "VARCHAR" and at < _PLACES_FOR_A_KEY)
    ]
    held = _sample(catalogue, table, candidates) if candidates else {}
    # Further to the right, an id with blanks is more likely one that only some rows have.
    ids = held | {c: carried_down(c, held[c]) for c in table.columns[:2] if c in held}
    keys = [column for column, cells in ids.items() if may_be_key(column, cells)]
    sample = _sample(catalogue, table, table.columns) if keys else {}
    for key in sorted(keys, key=lambda key: not document_in(key.name)):
        fields = fields_of_order(key, sample | {key: ids[key]})
        if fields and None not in held[key]:
            return fields
        if fields and table.columns[0].name in (key.name, *fields.once) and len(fields.once) > 1:
            return replace(fields, is_key_once=True)
    return None


def _has_its_orders(catalogue: Catalogue, table: Table, fields: Fields) -> bool:
    """Whether these are just the lines, with their date, and another table has the orders."""
    others = (other for other in catalogue.candidates() if not other.covered_by and other != table)
    is_bare = not fields.once and len(fields.repeated) == 1
    return is_bare and any(other.columns[0].name == fields.key for other in others)


def _split(catalogue: Catalogue, flat: Table, fields: Fields, *, is_alone: bool) -> None:
    noun = document_in(fields.key, flat.name) or "entry"
    names = (plural(noun), f"{noun}_lines")
    if not is_alone or any(catalogue.free_name(name) != name for name in names):
        names = (f"{flat.name}_by_{noun}", f"{flat.name}_lines")
    orders, items = map(catalogue.free_name, names)
    lines = Lines(
        flat.name,
        orders,
        noun,
        fields.key,
        tuple(fields.once),
        tuple(fields.repeated),
        tuple(fields.amounts(flat)),
        fields.is_key_once,
        tuple(fields.scope),
    )
    made = _selects(flat, lines, items, lines_of(flat, fields))
    if objection := add_if_it_reconciles(catalogue, made, _sources(flat, fields)).objection:
        catalogue.tell(f"Did not make {orders} of {flat.name}: {objection}.")
        _warn_of_loose_fields(catalogue, flat, fields, (), noun)
        return
    keys = (fields.key, *fields.scope)
    catalogue.outcome.foreign_keys.append(ForeignKey(items, keys, orders, keys))
    catalogue.hint(orders, f"one row for each {noun} in {flat.name}", flat.name)
    whole = f"({', '.join(keys)})" if fields.scope else fields.key
    catalogue.hint(flat.name, f"a row is a line: to count {plural(noun)}, count DISTINCT {whole}")
    for table in _with_its_parts(catalogue, flat):
        own = replace(
            lines, scope=tuple(filter(table.column, lines.scope))
        )  # A part has no source.
        catalogue.change(table.name, lines=own)
        catalogue.warn(table.name, *_shared_numbers(own))
    catalogue.change(flat.name, covered_by=(orders, items))
    catalogue.tell(
        f"Each row of {flat.name} is a line. Also made {orders}, with a row for each "
        f"{listed(keys)}, and {items}."
    )


def _selects(flat: Table, lines: Lines, items: str, stored: str) -> dict[Table, str]:
    keys, own = (lines.key, *lines.scope), (*lines.once, *lines.repeated)
    others = [column.name for column in flat.columns if column.name not in keys]
    of_order = [name for name in others if name in own]
    of_line = [name for name in others if name not in own]
    picked = ", ".join(f"any_value({quoted(name)}) AS {quoted(name)}" for name in of_order)
    # An order can have a row to itself above its lines.
    filled = " OR ".join(f"{quoted(name)} IS NOT NULL" for name in of_line)
    orders = replace(_narrowed(flat, lines.orders, lines, of_order), primary_key=keys)
    return {
        orders: f"SELECT {_listing(keys)}, {picked} FROM {stored} GROUP BY {_listing(keys)}",
        _narrowed(flat, items, lines, of_line): (
            f"SELECT {_listing([*keys, *of_line])} FROM {stored} WHERE {filled}"
        ),
    }


def _listing(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))


def _shared_numbers(lines: Lines) -> list[Caveat]:
    text = (
        f"Some {plural(lines.noun)} share their {lines.key}, and are told apart only by "
        f"{listed(lines.scope)}."
    )
    return [Caveat(text, (lines.key,))] if lines.scope else []


def _sources(flat: Table, fields: Fields) -> list[Source]:
    """An amount that is repeated on the lines of an order is one figure."""
    figures = [c.name for c in flat.columns if is_figure(c) and c.name != fields.key]
    repeated = [name for name in figures if name in fields.repeated]
    listing = _listing([fields.key, *fields.scope, *repeated])
    return [
        Source(flat, [name for name in figures if name not in repeated]),
        Source(flat, repeated, f"(SELECT DISTINCT {listing} FROM {lines_of(flat, fields)})"),
    ]


def _narrowed(flat: Table, name: str, lines: Lines, others: Sequence[str]) -> Table:
    names = [lines.key, *lines.scope, *others]
    columns = [replace(c, origins=origins_of(flat, c.name)) for n in names if (c := flat.column(n))]
    caveats = (*carried_over(flat, names), *_shared_numbers(lines))
    return Table(
        name,
        tuple(columns),
        comment=flat.comment,
        caption=flat.caption,
        caveats=caveats,
        needs=(lines.key, *lines.scope),
        lines=lines,
    )
