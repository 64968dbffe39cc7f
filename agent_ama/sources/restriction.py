"""`--tables` and `--hide`, for every engine.

Each table that a query names must be a visible one. One with hidden columns is replaced by a
subquery without them, so that not even `*` or a whole-row function can reach them.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.errors import QueryError, SourceError
from agent_ama.sources.dialects import Dialect
from agent_ama.sources.guard import Statement, examine
from agent_ama.sources.postgresql.references import references
from agent_ama.sources.schema import Schema, Table, is_named
from agent_ama.sources.splices import is_a_cte, spliced, table_as
from agent_ama.sources.visibility import (
    among_themselves,
    boxes_beside,
    hidden_everywhere,
    notes_on,
    silent_about,
)

_LISTS = re.compile(r"(?i)(json_each|json_tree|generate_series|range|unnest|explode)\(")


def _names(given: Iterable[str]) -> list[str]:
    return [name.strip() for text in given for name in text.split(",") if name.strip()]


class Restriction:
    """`hide` holds COLUMN, for every table that has it, or TABLE.COLUMN."""

    def __init__(self, tables: Iterable[str], hide: Iterable[str]) -> None:
        self._tables, self._hide = _names(tables), _names(hide)
        self.names = (sorted(self._tables), sorted(self._hide))
        self.hidden_columns = [name.rpartition(".")[2] for name in self._hide]
        self._narrowed: set[str] = set()
        self._closed_routines: set[str] = set()

    def narrow(self, schema: Schema, dialect: Dialect) -> Schema:
        self._check_names(schema)
        hidden = {
            table.name: names
            for table in schema.tables
            if (names := {n for given in self._hide for n in _meant(given, table)})
        }
        hidden = hidden_everywhere(schema, hidden)
        leaky = _leaky_views(schema, hidden, dialect)
        boxes = boxes_beside(schema, hidden)
        wanted = {table.name for name in self._tables if (table := schema.table(name))}
        tables = [
            _without(table, hidden.get(table.name, set()))
            for table in schema.tables
            if not (table.is_view and table.name in leaky)
            and table.name not in boxes
            and (table.name in wanted or not self._tables)
        ]
        visible = Schema(among_themselves([table for table in tables if table.columns]))
        self._narrowed = set(hidden)
        out_of_sight = {table.name for table in schema.tables if not visible.table(table.name)}
        self._closed_routines = _closed_routines(schema, leaky, out_of_sight)
        foreign_keys = [
            fk
            for fk in schema.foreign_keys
            if _has(visible, fk.table, fk.columns) and _has(visible, fk.parent, fk.parent_columns)
        ]
        notes = notes_on(visible.tables, schema, set().union(*hidden.values()))
        return replace(
            schema,
            tables=visible.tables,
            foreign_keys=tuple(foreign_keys),
            unreadable=(),
            notes=tuple(notes),
            routine_notes=frozenset(filter(notes.get, notes)),
        )

    def _check_names(self, schema: Schema) -> None:
        """Neither a slip in a name nor a later renaming may leave a column on show."""
        for name in self._tables:
            if not schema.table(name):
                raise SourceError(
                    f"--tables names {name}, which is no table here. Check its spelling."
                )
        for name in self._hide:
            if not any(_meant(name, table) for table in schema.tables):
                raise SourceError(
                    f"--hide names {name}, which is no column here. Check its spelling."
                )

    def confine(self, sql: str, schema: Schema, dialect: Dialect) -> str:
        statement = examine(sql, dialect.name)
        tree, text = statement.tree, statement.text
        # `x IN t`, `TABLE t` and a stored macro are ways to read a table without a FROM.
        is_bare = any(test.args.get("field") for test in tree.find_all(exp.In))
        if (
            is_bare
            or re.search(r"(?i)[(\s]table\s", f" {_bare(text)}")
            or statement.qualified_calls
        ):
            raise QueryError("with --tables or --hide, a query must name its tables after FROM")
        if self._closed_routines:
            _refuse_routines(statement, self._closed_routines, schema)
        splices = []
        for node in tree.find_all(exp.Table, exp.Lateral):
            if not isinstance(node.this, exp.Identifier):
                if not isinstance(
                    node.this, exp.Query | exp.Table | exp.Values
                ) and not _LISTS.match(node.this.sql(dialect.name)):
                    raise QueryError("with --tables or --hide, a query can read only tables")
            elif not is_a_cte(node, dialect):
                table = schema.table(node.name, node.text("db"))
                if not table or node.text("catalog"):
                    raise QueryError(f"no such table: {node.name}")
                shown = table.columns if table.name in self._narrowed else ()
                outputs = ", ".join(dialect.quoted(column.name) for column in shown)
                splices.append(table_as(node, table, outputs, dialect))
        return spliced(text, splices)


def _closed_routines(schema: Schema, leaky: set[str], out_of_sight: set[str]) -> set[str]:
    """The functions that could show what is hidden, or that call one that could."""
    closed = {r.name for r in schema.routines if r.name in leaky or not r.definition}
    while (
        more := {r.name for r in schema.routines if _names_any(r, closed | out_of_sight)} - closed
    ):
        closed |= more
    return closed


def _names_any(view: Table, names: Iterable[str]) -> bool:
    """On a server, no table has been renamed since the view was written."""
    written = view.definition.lower().replace('""', '"').replace("``", "`")
    bare_names = (name.lower().rpartition(".")[2] for name in names)
    return any(is_named(name, written) for name in bare_names if name in written)


def _refuse_routines(statement: Statement, closed: set[str], schema: Schema) -> None:
    columns: dict[str, set[str]] = {}
    for table in schema.tables:
        own = {column.name for column in table.columns}
        columns[table.bare_name] = own & columns.get(table.bare_name, own)
    for call in references(statement.text, statement.tree, columns).calls:
        if call.name in closed:
            raise QueryError(f"{call.name}() may read what --tables or --hide leaves out")


def _bare(text: str) -> str:
    return re.sub(r"'[^'\\]*'|\"[^\"\\]*\"", "''", text)


def _meant(given: str, table: Table) -> list[str]:
    """A table that clashes with another file's gets a prefix, and is still the one meant."""
    owner, _, name = given.lower().rpartition(".")
    is_owner = f"_{table.name.lower()}".endswith(f"_{owner}")
    forms = {given.lower(), name if is_owner else ""}
    return [column.name for column in table.columns if column.name.lower() in forms]


def _without(table: Table, hidden: set[str]) -> Table:
    table = silent_about(table, hidden)
    columns = tuple(column for column in table.columns if column.name not in hidden)
    key = table.primary_key if hidden.isdisjoint(table.primary_key) else ()
    return replace(table, columns=columns, primary_key=key)


def _has(schema: Schema, name: str, columns: Sequence[str]) -> bool:
    table = schema.table(name)
    return bool(table and all(map(table.column, columns)))


def _leaky_views(schema: Schema, hidden: dict[str, set[str]], dialect: Dialect) -> set[str]:
    """Views that could show a hidden column under any name, or that are built on such a view."""
    views = [table for table in (*schema.tables, *schema.routines) if table.is_view and hidden]
    secret = {name.lower() for names in hidden.values() for name in names}
    plain = {column.name.lower() for table in schema.tables for column in table.columns} - secret
    leaky = {
        view.name
        for view in views
        if not view.definition
        or (
            view.reads_any(hidden if view in schema.routines else set(hidden) - {view.name})
            and not _names_only(
                view, plain | {c.name.lower() for c in view.columns}, secret, dialect
            )
        )
    }
    reads_any = _names_any if dialect.is_server else Table.reads_any
    while more := {view.name for view in views if reads_any(view, leaky)} - leaky:
        leaky |= more
    return leaky


def _names_only(view: Table, plain: set[str], secret: set[str], dialect: Dialect) -> bool:
    try:
        tree = sqlglot.parse_one(view.definition, dialect.name)
    except SqlglotError:
        return False
    stars = [star for star in tree.find_all(exp.Star) if not isinstance(star.parent, exp.Count)]
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    named = {column.name.lower() for column in tree.find_all(exp.Column)}
    tables = list(tree.find_all(exp.Table))
    bare = {column.name.lower() for column in tree.find_all(exp.Column) if not column.table}
    # A function's body is kept as it was written, and so may take a whole row or rename columns.
    by_row = any(t.alias_or_name.lower() in bare or t.alias_column_names for t in tables)
    is_opaque = stars or tree.find(exp.Columns, exp.Command, exp.PositionalColumn)
    if by_row and dialect.name == "postgres":
        return False
    return not is_opaque and named <= (plain | aliases) - secret
