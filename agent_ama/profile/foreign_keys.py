"""How tables join: the declared keys, and those that names and values together make plain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agent_ama.profile.columns import ColumnProfile, ColumnRef
from agent_ama.sources.schema import ForeignKey, Schema, Table
from agent_ama.support.text import name_key

_KEY_ENDINGS = ("id", "code", "key", "no", "number")
MAX_ROUTE_LINKS = 3


def infer_foreign_keys(
    schema: Schema, contents: Mapping[ColumnRef, ColumnProfile]
) -> Iterator[ForeignKey]:
    declared = {(fk.table, column) for fk in schema.foreign_keys for column in fk.columns}
    tables = [table for table in schema.tables if not table.is_view]
    parents: dict[str, list[ColumnRef]] = defaultdict(list)
    for table in (table for table in tables if not table.covered_by):
        if (key := _key_of(table, contents)) and (table.name, key) not in declared:
            subject = name_key(table.bare_name)
            names = {subject, *(subject + ending for ending in _KEY_ENDINGS), name_key(key)}
            for name in names - {*_KEY_ENDINGS, "name"}:
                parents[name].append((table.name, key))
    for table in tables:
        for column in table.columns:
            ref = (table.name, column.name)
            candidates = parents.get(name_key(column.name), [])
            named_after = [
                p
                for p in candidates
                if name_key(column.name).startswith(name_key(p[0].rpartition(".")[2]))
            ]
            fitting = [
                parent
                for parent in named_after or candidates
                if parent[0] != table.name and points_at(contents.get(ref), contents.get(parent))
            ]
            own_key = table.primary_key == (column.name,) and not named_after
            if len(fitting) == 1 and ref not in declared and not own_key:
                yield ForeignKey(table.name, (column.name,), fitting[0][0], (fitting[0][1],))


def _key_of(table: Table, contents: Mapping[ColumnRef, ColumnProfile]) -> str | None:
    """The primary key, or else a first column that is named like a key and never repeats."""
    if table.primary_key:
        return table.primary_key[0] if len(table.primary_key) == 1 else None
    first = table.columns[0].name
    held = contents.get((table.name, first), ColumnProfile())
    return (
        first
        if name_key(first).endswith(_KEY_ENDINGS) and held.values and not held.repeats
        else None
    )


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
