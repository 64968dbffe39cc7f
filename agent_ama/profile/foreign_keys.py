"""How tables join: the declared keys, and those that names and values together make plain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from agent_ama.profile.columns import ColumnProfile, ColumnRef
from agent_ama.sources.schema import ForeignKey, Schema, Table
from agent_ama.support.text import name_key, spoken

_KEY_ENDINGS = ("id", "code", "key", "no", "number")
MAX_ROUTE_LINKS = 3
MIN_PREFIXED_COLUMNS = 3


def infer_foreign_keys(
    schema: Schema, contents: Mapping[ColumnRef, ColumnProfile]
) -> Iterator[ForeignKey]:
    declared = {(fk.table, column) for fk in schema.foreign_keys for column in fk.columns}
    tables = [table for table in schema.tables if not table.is_view]
    prefixes = {table.name: _prefix_of(table) for table in tables}
    parents: dict[str, list[ColumnRef]] = defaultdict(list)
    plain_keys: set[ColumnRef] = set()
    for table in (table for table in tables if not table.covered_by):
        if (key := _key_of(table, contents)) and (table.name, key) not in declared:
            subject = name_key(table.bare_name)
            names = {subject, *(subject + ending for ending in _KEY_ENDINGS)}
            names.update(_names_of(key, prefixes[table.name]))
            for name in names - {*_KEY_ENDINGS, "name"}:
                parents[name].append((table.name, key))
            if key in (*table.primary_key, table.columns[0].name):
                plain_keys.add((table.name, key))
    lookups = _lookups(tables, contents)
    for table in tables:
        prefix = prefixes[table.name]
        for column in table.columns:
            ref = (table.name, column.name)
            name = next((name for name in _names_of(column.name, prefix) if name in parents), "")
            candidates = parents.get(name, [])
            named_after = [p for p in candidates if name.startswith(_subject(p[0]))]
            likely = named_after or _root(candidates) or [p for p in candidates if p in plain_keys]
            if not candidates and contents.get(ref, ColumnProfile()).repeats:
                likely = lookups.get(name_key(column.name), [])
            fitting = [
                parent
                for parent in likely
                if parent[0] != table.name and points_at(contents.get(ref), contents.get(parent))
            ]
            is_named_whole = named_after and name == name_key(column.name)
            own_key = table.primary_key == (column.name,) and not is_named_whole
            if len(fitting) == 1 and ref not in declared and not own_key:
                yield ForeignKey(table.name, (column.name,), fitting[0][0], (fitting[0][1],))


def _subject(table: str) -> str:
    return name_key(table.rpartition(".")[2])


def _prefix_of(table: Table) -> int:
    """How many leading words all its columns share, which therefore say nothing."""
    words = zip(*(spoken(column.name).split() for column in table.columns), strict=False)
    shared = takewhile(lambda same: len(set(same)) == 1, words)
    return len(list(shared)) if len(table.columns) >= MIN_PREFIXED_COLUMNS else 0


def _names_of(column: str, prefix: int) -> list[str]:
    """Its name; then, for a key such as `txCustId`, that name less the words of the prefix."""
    if not prefix or (words := spoken(column).split())[-1] not in _KEY_ENDINGS:
        return [name_key(column)]
    starts = range(1, min(prefix + 1, len(words) - 1))
    return [name_key(column), *(name_key(" ".join(words[start:])) for start in starts)]


def _is_named_for(table: str, column: str) -> bool:
    """As `pid` and `prod_no` are for `product`."""
    name = name_key(column)
    stems = (name.removesuffix(ending) for ending in _KEY_ENDINGS if name.endswith(ending))
    return any(stem and _subject(table).startswith(stem) for stem in stems)


def _root(parents: Sequence[ColumnRef]) -> list[ColumnRef]:
    """`pid` belongs to `product`, though it may not repeat in `product_tag` either."""
    return [
        root
        for root in parents
        if _is_named_for(*root)
        and all(_subject(root[0]) in _subject(other) for other, _ in parents)
    ]


def _key_of(table: Table, contents: Mapping[ColumnRef, ColumnProfile]) -> str | None:
    """The primary key, or else a column that is named like the table's key and never repeats."""
    if table.primary_key:
        return table.primary_key[0] if len(table.primary_key) == 1 else None
    first, *others = (column.name for column in table.columns)
    names = [first] if name_key(first).endswith(_KEY_ENDINGS) else []
    for name in (*names, *(other for other in others if _is_named_for(table.name, other))):
        held = contents.get((table.name, name), ColumnProfile())
        if held.values and not held.repeats:
            return name
    return None


def _lookups(
    tables: Sequence[Table], contents: Mapping[ColumnRef, ColumnProfile]
) -> dict[str, list[ColumnRef]]:
    """By name, the first columns that list each of their words once, as a look-up sheet's does."""
    found = defaultdict(list)
    for table in (table for table in tables if not (table.covered_by or table.primary_key)):
        ref = (table.name, table.columns[0].name)
        held = contents.get(ref, ColumnProfile())
        if held.kind == "text" and held.complete and not held.repeats:
            found[name_key(ref[1])].append(ref)
    return found


def points_at(child: ColumnProfile | None, parent: ColumnProfile | None) -> bool:
    if not (child and parent and child.values):
        return False
    if not parent.complete:
        return child.kind == parent.kind
    keys = set(map(str, parent.values))
    return sum(str(value) in keys for value in child.values) >= 0.9 * len(child.values)


def shortest_routes(
    foreign_keys: Sequence[ForeignKey],
    starts: set[str],
    goal: str,
    most_links: int = MAX_ROUTE_LINKS,
) -> list[tuple[ForeignKey, ...]]:
    """Every shortest chain of links from one of the `starts` tables to `goal`."""
    routes: list[tuple[str, tuple[ForeignKey, ...]]] = [(start, ()) for start in sorted(starts)]
    visited = set(starts)
    for _ in range(most_links):
        routes = [
            (there, (*route, fk))
            for here, route in routes
            for fk in foreign_keys
            if here in (fk.table, fk.parent)
            and (there := fk.parent if here == fk.table else fk.table) not in visited
        ]
        if arrived := [route for end, route in routes if end == goal]:
            return arrived
        visited |= {end for end, _ in routes}
    return []
