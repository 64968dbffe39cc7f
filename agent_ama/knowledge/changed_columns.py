"""What has become of the columns that a saved query reads, in words that name the cause."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.knowledge.shapes import kind_of
from agent_ama.sources.files.types.dates import is_date
from agent_ama.sources.limits import PROBE
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Column, Table
from agent_ama.store.store import DataShape
from agent_ama.support.text import listed, shorten
from agent_ama.vocabulary.amounts import is_amount

VALUES_SEEN = 1_000
# These take text too, and order it by its letters, or read it as 0.
_NEED_FIGURES = (exp.Min, exp.Max, exp.Sum, exp.Avg, exp.Ordered, exp.Between, exp.GT, exp.GTE,
                 exp.LT, exp.LTE, exp.Add, exp.Sub, exp.Mul, exp.Div)  # fmt: skip


def columns_read(query: Query) -> Iterator[tuple[exp.Column, Table, Column]]:
    for node in query.tree.find_all(exp.Column):
        ref = query.stored_column(node)
        if ref and (table := query.schema.table(ref[0])) and (column := table.column(ref[1])):
            yield node, table, column


def changed_columns(
    query: Query, now: Mapping[str, Table], old: DataShape, database: Database
) -> list[str]:
    """Notes. `query` is read against the `old` tables, each of which is `now` another.

    Raises AmaError with a clause where its figure would be wrong.
    """
    notes = []
    for node, then, column in columns_read(query):
        table = now[then.name]
        if not (present := table.column(column.name)):
            continue
        _check_for_namesakes(column.name, then, table)
        kinds = dict(zip(old.tables[then.name], old.kinds.get(then.name, ()), strict=False))
        was, kind = kinds.get(column.name), kind_of(present.declared_type)
        if was == kind or not isinstance(user := _user_of(node), _NEED_FIGURES):
            continue
        if kind == "text" and (spoilt := _words_among_figures(table, present, database)):
            only_sorts = isinstance(user, exp.Ordered) and not query.tree.find(
                exp.Limit, exp.Window
            )
            if was and not only_sorts:
                raise AmaError(spoilt)
            notes.append(f"As {spoilt}, it is text, which does not sort by size.")
        elif was and kind:
            notes.append(f"{column.name} held {was} when this was saved, and now holds {kind}.")
    return list(dict.fromkeys(notes))


def _check_for_namesakes(name: str, then: Table, now: Table) -> None:
    """Of two columns under one heading, the second is read as `Amount_2`."""
    heading = re.sub(r"_\d+$", "", name)
    heading = heading if then.column(heading) else name
    before, after = (_under(heading, table) for table in (then, now))
    if len(before) != len(after) and now.opening:
        raise AmaError(
            f"it reads {name}, and the columns under that heading are now {listed(after)}, so "
            "which is meant is not clear"
        )


def _under(heading: str, table: Table) -> list[str]:
    """A question with answers in `Q_1`, `Q_2` and `Q_3` has as many headings."""
    if table.column(f"{heading}_1"):
        return []
    names = (column.name for column in table.columns)
    return [name for name in names if re.fullmatch(rf"(?i){re.escape(heading)}(_\d)?", name)]


def _user_of(node: exp.Column) -> exp.Expr | None:
    user = node.parent
    while isinstance(user, exp.Paren | exp.Coalesce | exp.If | exp.Case):
        user = user.parent
    return user


def values_of(table: Table, column: Column, database: Database) -> list[str]:
    """Some of them, the commonest first."""
    name = database.quote(column.name)
    found = database.probe(
        f"SELECT {name} FROM {database.quote(table.name)} WHERE {name} IS NOT NULL "
        f"GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT {VALUES_SEEN}",
        replace(PROBE, max_rows=VALUES_SEEN),
    )
    return [str(value) for (value,) in found.rows] if found else []


def _words_among_figures(table: Table, column: Column, database: Database) -> str:
    values = values_of(table, column, database)
    words = [value for value in values if not (is_amount(value) or is_date(value))]
    if not words or 2 * len(words) > len(values):
        return ""
    return f"the column {column.name} has {shorten(words[0], 30)!r} among its figures"


def is_about_types(error: AmaError) -> bool:
    """As DuckDB words it, whose columns take their types from each file's values."""
    return bool(re.search(r"(Binder|Conversion|Catalog|Invalid Input) Error", str(error)))


def cause_of(error: AmaError, sql: str, database: Database) -> str:
    """A clause for why a saved query failed, in place of the engine's words where it can be."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    if not query:
        return str(error)
    if cause := _missing(query, str(error), database):
        return cause
    if not is_about_types(error):
        return str(error)
    return emptied(query, database) or _misfit(query, database)


def _missing(query: Query, error: str, database: Database) -> str:
    relations = [one for select in query.selects() for one in query.relations(select)]
    tables = [
        f"table {one.node.name}"
        for one in relations
        if isinstance(one.node, exp.Table) and one.node.name and not (one.table or one.subquery)
    ]
    outputs = {alias.alias.lower() for alias in query.tree.find_all(exp.Alias)}
    columns = [
        f"column {node.name}"
        for node in query.tree.find_all(exp.Column)
        if not (query.owner(node) or node.name.lower() in outputs) and node.name in error
    ]
    if not (tables or columns):
        return ""
    return f"it needs the {(tables or columns)[0]}, which {lacks(database)}"


def lacks(database: Database) -> str:
    hides = any("hidden=include" in note for note in database.known_schema.notes)
    advice = " (--read hidden=include reads what is hidden there)" if hides else ""
    return f"is not in {database.name}{', or is hidden' if database.is_restricted else advice}"


def emptied(query: Query, database: Database) -> str:
    """The columns of an empty file have no types."""
    for table in query.tables():
        found = database.probe(f"SELECT 1 FROM {database.quote(table.name)} LIMIT 1")
        if found and not found.rows:
            return f"the table {table.name} has no rows"
    return ""


def _misfit(query: Query, database: Database) -> str:
    read = dict.fromkeys((table, column) for _, table, column in columns_read(query))
    for table, column in read:
        if kind_of(column.declared_type) == "text":
            if spoilt := _words_among_figures(table, column, database):
                return spoilt
            if not values_of(table, column, database):
                return f"the column {column.name} is blank throughout"
    return f"it does not work on its columns as they are now read ({_held(c for _, c in read)})"


def _held(columns: Iterable[Column]) -> str:
    said = (f"{c.name} holds {kind_of(c.declared_type) or c.declared_type}" for c in columns)
    return shorten(", ".join(said), 200)
