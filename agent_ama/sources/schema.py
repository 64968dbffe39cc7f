"""The shape of a database, the same for every engine."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from agent_ama.sources.as_read import AsideRow, Opening, Sheet
from agent_ama.support.text import listed


@dataclass(frozen=True)
class Column:
    """In a derived table, `origins` are the stored tables and columns that its values come from.

    `taken_from` names a column of the same table that held these values in the file.
    `description` is a cell of the table and column `described_in`, so it counts as stored data.
    """

    name: str
    declared_type: str
    comment: str = ""
    origins: tuple[tuple[str, str], ...] = ()
    taken_from: str = ""
    labels: tuple[str, ...] = ()  # All that an enum allows.
    formula: str = ""  # A generated column's SQL.
    description: str = ""
    described_in: tuple[str, str] | None = None


@dataclass(frozen=True)
class ForeignKey:
    """Many rows of `table` point, through `columns`, at one row of `parent`."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]


@dataclass(frozen=True)
class Caveat:
    """Something about a table that an answer must say, when its query is affected.

    With `columns`, a query is affected only if it uses one of them. With `condition`, which is SQL
    on the table's own columns, only if it reads rows that meet it; `{rows}` in `text` then stands
    for how many, as in "3 rows", or "some rows" if that cannot be learnt. A filter that turns a
    row away only for a blank in `columns` does not count. `{table}` stands for the table's name.

    `others` are the tables that `text` names. `when` narrows "uses" to adding up, or to reading
    the table beside one of those. With "across", they are its parts, each of its columns tells a
    row's part, the first by name, and `{parts}` stands for those that the query puts together.
    """

    text: str
    columns: tuple[str, ...] = ()
    condition: str = ""
    others: tuple[str, ...] = ()
    when: Literal["used", "added", "beside", "across"] = "used"


def is_named(name: str, text: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w{{]){re.escape(name)}(?!\w)", text))


@dataclass(frozen=True)
class Lines:
    """Each row of `flat` is a line of an order, or of another `noun`, which `key` identifies.

    The order's own columns are filled `once`, or are `repeated` on its lines; `amounts` are the
    numbers among them. `orders` names the table that has a row for each order.
    Where numbers start again, `key` identifies an order only together with `scope`.
    """

    flat: str
    orders: str
    noun: str
    key: str
    once: tuple[str, ...]
    repeated: tuple[str, ...]
    amounts: tuple[str, ...]
    is_key_once: bool = False
    scope: tuple[str, ...] = ()


def with_key_on_every_line(table: str, key: str, *, is_key_once: bool) -> str:
    """DuckDB's SQL for a table's rows, where only first lines may give the key. Both are quoted."""
    if not is_key_once:
        return table
    carried = f"LAST_VALUE({key} IGNORE NULLS) OVER (ORDER BY ama_place) AS {key}"
    numbered = f"SELECT *, ROW_NUMBER() OVER () AS ama_place FROM {table}"
    return f"(SELECT * EXCLUDE (ama_place) REPLACE ({carried}) FROM ({numbered}))"


@dataclass(frozen=True)
class Table:
    """Outside the default schema, `namespace` is set and `name` starts with it and a dot.

    `definition` is a view's SQL, where the engine tells it. `hints` are for the model, as
    `caveats` are for the user. `covered_by` names derived tables that together hold all of this
    one, in a form that is safer to query. A derived table is of no use without what it `needs`.

    `caption` quotes the titles and notes of a sheet, so unlike `comment` it counts as stored data.
    `date_order` is the order of day and month that its own dates prove, such as "day-first".
    `file` is the data file that it was copied from. A data dictionary `describes` other tables.
    """

    name: str
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    is_view: bool = False
    namespace: str = ""
    comment: str = ""
    definition: str = ""
    caveats: tuple[Caveat, ...] = ()
    hints: tuple[Caveat, ...] = ()
    covered_by: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    describes: tuple[str, ...] = ()
    lines: Lines | None = None
    caption: str = ""
    date_order: str = ""
    aside: tuple[AsideRow, ...] = field(default=(), repr=False)
    opening: Opening | None = field(default=None, repr=False)
    sheet: Sheet | None = field(default=None, repr=False)
    file: Path | None = field(default=None, repr=False)

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def is_derived(self) -> bool:
        return any(column.origins for column in self.columns)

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
    `routines` are the functions that read tables, each as a view with its parameters for columns.
    One whose reading cannot be followed has no definition. `closed_namespaces` are a host's own.
    """

    tables: tuple[Table, ...]
    foreign_keys: tuple[ForeignKey, ...] = ()
    unreadable: tuple[str, ...] = ()
    default_namespace: str = "main"
    reserved_words: frozenset[str] = field(default=frozenset(), repr=False)
    notes: tuple[str, ...] = ()
    routine_notes: frozenset[str] = frozenset()
    edition: str = ""
    routines: tuple[Table, ...] = ()
    closed_namespaces: frozenset[str] = frozenset()

    @cached_property
    def _by_name(self) -> dict[str, Table]:
        exact = {table.name: table for table in self.tables}
        return {table.name.lower(): table for table in self.tables} | exact

    @cached_property
    def offered(self) -> tuple[Table, ...]:
        """The tables to describe to a model: no dictionary, and no parts beside their whole."""
        return tuple(table for table in self.tables if not (table.covered_by or table.describes))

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

    `tables` go on with is_view, comment, definition; `columns` with name, type, comment and
    perhaps an enum's labels and a formula; `keys` with constraint, column, and the namespace, table
    and column pointed at (None if primary).
    """

    def named(namespace: str, table: str) -> str:
        return table if namespace == default_namespace else f"{namespace}.{table}"

    held: dict[str, list[Column]] = defaultdict(list)
    for namespace, table, name, kind, comment, *rest in columns:
        labels = tuple(rest[0]) if rest else ()
        formula = (rest[1] or "") if rest[1:] else ""
        column = Column(name, kind, comment or "", labels=labels, formula=formula)
        held[named(namespace, table)].append(column)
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


def with_namesakes(schema: Schema) -> Schema:
    """Each table says so if another namespace has one of the same name."""
    homes: dict[str, list[str]] = defaultdict(list)
    for table in schema.tables:
        homes[table.bare_name.lower()].append(table.namespace or schema.default_namespace)

    def told(table: Table) -> Table:
        home = table.namespace or schema.default_namespace
        others = [other for other in homes[table.bare_name.lower()] if other != home]
        if not others:
            return table
        where = listed([*others[:3], f"{len(others) - 3} more"] if others[3:] else others)
        text = f"This is {home}.{table.bare_name}. There is a table of the same name in {where}."
        return replace(table, caveats=(*table.caveats, Caveat(text)))

    return replace(schema, tables=tuple(map(told, schema.tables)))
