"""How tables join: the declared keys, and those that names and values together make plain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agent_ama.brief.columns import Contents, Place
from agent_ama.sources.schema import Link, Schema, Table
from agent_ama.text import name_key

_KEY_ENDINGS = ("id", "code", "key", "no", "number")
MAX_ROUTE_LINKS = 3


def infer_links(schema: Schema, contents: Mapping[Place, Contents]) -> Iterator[Link]:
    declared = {(link.table, column) for link in schema.links for column in link.columns}
    tables = [table for table in schema.tables if not table.is_view]
    parents: dict[str, list[Place]] = defaultdict(list)
    for table in tables:
        if (key := _key_of(table, contents)) and (table.name, key) not in declared:
            subject = name_key(table.bare_name)
            names = {subject, *(subject + ending for ending in _KEY_ENDINGS), name_key(key)}
            for name in names - {*_KEY_ENDINGS, "name"}:
                parents[name].append((table.name, key))
    for table in tables:
        for column in table.columns:
            place = (table.name, column.name)
            candidates = parents.get(name_key(column.name), [])
            named_after = [
                p
                for p in candidates
                if name_key(column.name).startswith(name_key(p[0].rpartition(".")[2]))
            ]
            fitting = [
                parent
                for parent in named_after or candidates
                if parent[0] != table.name and points_at(contents.get(place), contents.get(parent))
            ]
            own_key = table.primary_key == (column.name,) and not named_after
            if len(fitting) == 1 and place not in declared and not own_key:
                yield Link(table.name, (column.name,), fitting[0][0], (fitting[0][1],))


def _key_of(table: Table, contents: Mapping[Place, Contents]) -> str | None:
    """The primary key, or else a first column that is named like a key and never repeats."""
    if table.primary_key:
        return table.primary_key[0] if len(table.primary_key) == 1 else None
    first = table.columns[0].name
    held = contents.get((table.name, first), Contents())
    return (
        first
        if name_key(first).endswith(_KEY_ENDINGS) and held.values and not held.repeats
        else None
    )


def points_at(child: Contents | None, parent: Contents | None) -> bool:
    if not (child and parent and child.values):
        return False
    if not parent.complete:
        return child.kind == parent.kind
    keys = set(map(str, parent.values))
    return sum(str(value) in keys for value in child.values) >= 0.9 * len(child.values)


def shortest_routes(
    links: Sequence[Link], starts: set[str], goal: str, most_links: int = MAX_ROUTE_LINKS
) -> list[tuple[Link, ...]]:
    """Every shortest chain of links from one of the `starts` tables to `goal`."""
    routes: list[tuple[str, tuple[Link, ...]]] = [(start, ()) for start in sorted(starts)]
    visited = set(starts)
    for _ in range(most_links):
        routes = [
            (there, (*route, link))
            for here, route in routes
            for link in links
            if here in (link.table, link.parent)
            and (there := link.parent if here == link.table else link.table) not in visited
        ]
        if arrived := [route for end, route in routes if end == goal]:
            return arrived
        visited |= {end for end, _ in routes}
    return []
