"""The shape of a database, the same for every engine."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Column:
    name: str
    declared_type: str
    comment: str = ""


@dataclass(frozen=True)
class ForeignKey:
    """Many rows of `table` point, through `columns`, at one row of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Outside the default schema, `namespace` is set and `name` starts with it and a dot.

    `definition` is a view's SQL, where the engine tells it.
    """

    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    is_view: bool = False
    namespace: str = ""
    comment: str = ""
    definition: str = ""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(f"{self.namespace}.") if self.namespace else self.name

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name.lower(): column for column in reversed(self.columns)}

    def column(self, name: str) -> Column | None:
        return self._by_name.get(name.lower())

    def reads_any(self, tables: Iterable[str]) -> bool:
        """Whether this view may read one of them. A table can have been given a prefix since."""
        endings = {
            name[found.start() :].lower()
            for name in tables
            for found in re.finditer(r"^|(?<=[._])", name)
        }
        text = self.definition.lower()
        return any(re.search(rf"(?<!\w){re.escape(end)}(?!\w)", text) for end in endings if end)


@dataclass(frozen=True)
class Schema:
    """`unreadable` names the views and tables that cannot be opened, or not safely.

    `notes` say what was read from files and what was set aside; `routine_notes` are those with
    nothing to remark on. `edition` differs when the same shape holds newly loaded rows.
    """

    tables: tuple[Table, ...]
    foreign_keys: tuple[ForeignKey, ...] = ()
    unreadable: tuple[str, ...] = ()
    default_namespace: str = "main"
    reserved_words: frozenset[str] = field(default=frozenset(), repr=False)
    notes: tuple[str, ...] = ()
    routine_notes: frozenset[str] = frozenset()
    edition: str = ""

    @cached_property
    def _by_name(self) -> dict[str, Table]:
        exact = {table.name: table for table in self.tables}
        return {table.name.lower(): table for table in self.tables} | exact

    def table(self, name: str, namespace: str = "") -> Table | None:
        if namespace and namespace.lower() != self.default_namespace.lower():
            name = f"{namespace}.{name}"
        return self._by_name.get(name) or self._by_name.get(name.lower())


def assemble(
    default_namespace: str,
    tables: Iterable[Sequence[Any]],
    columns: Iterable[Sequence[Any]],
    keys: Iterable[Sequence[Any]] = (),
) -> Schema:
    """A schema from the rows of a catalogue, which all start with a namespace and a table.

    `tables` go on with is_view, comment, definition; `columns` with name, type, comment; `keys`
    with constraint, column, and the namespace, table and column pointed at (None if primary).
    """

    def named(namespace: str, table: str) -> str:
        return table if namespace == default_namespace else f"{namespace}.{table}"

    held: dict[str, list[Column]] = defaultdict(list)
    for namespace, table, name, kind, comment in columns:
        held[named(namespace, table)].append(Column(name, kind, comment or ""))
    primary: dict[str, list[str]] = defaultdict(list)
    foreign: dict[tuple[str, str, str], list[tuple[str, str]]] = defaultdict(list)
    for namespace, table, constraint, column, parent_namespace, parent, target in keys:
        if parent is None:
            primary[named(namespace, table)].append(column)
        else:
            fk = (named(namespace, table), constraint, named(parent_namespace, parent))
            foreign[fk].append((column, target))
    found = {
        name: Table(
            name,
            tuple(held[name]),
            tuple(primary[name]),
            bool(is_view),
            "" if namespace == default_namespace else namespace,
            comment or "",
            definition or "",
        )
        for namespace, table, is_view, comment, definition in tables
        if held[name := named(namespace, table)]
    }
    foreign_keys = dict.fromkeys(
        ForeignKey(table, tuple(a for a, _ in pairs), parent, tuple(b for _, b in pairs))
        for (table, _, parent), pairs in foreign.items()
        if table in found and parent in found
    )
    return Schema(tuple(found.values()), tuple(foreign_keys), default_namespace=default_namespace)
