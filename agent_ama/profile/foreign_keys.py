"""How tables join: the declared keys, and those that names and values together make plain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from agent_ama.corrections import ColumnRef
from agent_ama.profile.columns import ColumnProfile
from agent_ama.sources.schema import ForeignKey, Schema, Table
from agent_ama.support.text import name_key, spoken
from agent_ama.vocabulary.names import name_hints

_KEY_ENDINGS = ("id", "code", "key", "no", "number")
MAX_ROUTE_LINKS = 3
MIN_PREFIXED_COLUMNS = 3


def infer_foreign_keys(
    schema: Schema, contents: Mapping[ColumnRef, ColumnProfile]
) -> Iterator[ForeignKey]:
    declared = {(fk.table, column) for fk in schema.foreign_keys for column in fk.columns}
    tables = [table for table in schema.tables if not table.is_view]
    parents = _Parents(tables, contents, declared)
    for table in tables:
        prefix = _prefix_of(table)
        for column in (c.name for c in table.columns if (table.name, c.name) not in declared):
            held = contents.get((table.name, column))
            likely = [p for p in parents.named_by(table, column, prefix) if p[0] != table.name]
            fitting = [parent for parent in likely if points_at(held, contents.get(parent))]
            fitting = fitting or [p for p in likely if mostly_points_at(held, contents.get(p))]
            if len(fitting) == 1:
                yield ForeignKey(table.name, (column,), fitting[0][0], (fitting[0][1],))


class _Parents:
    """The keys that a column may point at, by the names that such a column would have."""

    def __init__(
        self,
        tables: Sequence[Table],
        contents: Mapping[ColumnRef, ColumnProfile],
        declared: set[ColumnRef],
    ) -> None:
        self._contents, self._lookups = contents, _lookups(tables, contents)
        self._by_name: dict[str, list[ColumnRef]] = defaultdict(list)
        self._plain_keys: set[ColumnRef] = set()
        for table in (table for table in tables if not table.covered_by):
            if (key := _key_of(table, contents)) and (table.name, key) not in declared:
                subject = name_key(table.bare_name)
                names = {subject, *(subject + ending for ending in _KEY_ENDINGS)}
                names.update(_names_of(key, _prefix_of(table)))
                for name in names - {*_KEY_ENDINGS, "name"}:
                    self._by_name[name].append((table.name, key))
                if key in (*table.primary_key, table.columns[0].name):
                    self._plain_keys.add((table.name, key))

    def named_by(self, table: Table, column: str, prefix: int) -> list[ColumnRef]:
        name = next((name for name in _names_of(column, prefix) if name in self._by_name), "")
        candidates = self._by_name.get(name, [])
        named_after = [p for p in candidates if name.startswith(_subject(p[0]))]
        if table.primary_key == (column,) and not (named_after and name == name_key(column)):
            return []
        if candidates:
            plain = [parent for parent in candidates if parent in self._plain_keys]
            return named_after or _root(candidates) or plain
        repeats = self._contents.get((table.name, column), ColumnProfile()).repeats
        return self._lookups.get(name_key(column), []) if repeats else []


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
    names = [first] if name_key(first).endswith(_KEY_ENDINGS) or name_hints(first).is_key else []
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


def mostly_points_at(child: ColumnProfile | None, parent: ColumnProfile | None) -> bool:
    """A link that loses rows matters most. So half may do, if spacing and case are let pass.

    Not where each side has each value once, as two editions of one list do.
    """
    if not (child and parent and child.repeats and child.kind == parent.kind):
        return False
    keys = {name_key(str(value)) for value in parent.values}
    matched = {value for value in child.values if name_key(str(value)) in keys}
    rows = [cell in matched for cell in child.sample if cell is not None]
    return len(matched) > 1 and (2 * len(matched) > len(child.values) or 2 * sum(rows) > len(rows))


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
