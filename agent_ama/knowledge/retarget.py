"""Fit a saved query to a later edition of its data, changing as little of its text as can be."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.knowledge.changed_columns import changed_columns, lacks
from agent_ama.knowledge.shapes import newer_siblings, shape_of, successors
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Column, Schema, Table
from agent_ama.sources.splices import Splice, in_place_of, spliced
from agent_ama.store.store import DataShape
from agent_ama.support.text import listed

NOT_THE_NEWER = "as it did when saved, and not the newer"


def table_now(name: str, old: DataShape, database: Database) -> Table:
    schema = database.known_schema
    if table := schema.table(name):
        return table
    found = [t for one in successors(name, old, shape_of(database)) if (t := schema.table(one))]
    found = [table for table in found if not table.covered_by] or found
    if len(found) == 1:
        return found[0]
    if found:
        rivals = listed([table.name for table in found], "or")
        raise AmaError(f"it reads the table {name}, which here could be {rivals}")
    raise AmaError(f"it reads the table {name}, which {lacks(database)}")


def retarget(sql: str, old: DataShape, database: Database) -> tuple[str, list[str]]:
    """The query, and any notes. Raises AmaError with a clause that says what is missing."""
    schema, new = database.schema(), shape_of(database)
    tables = (Table(n, tuple(Column(c, "") for c in columns)) for n, columns in old.tables.items())
    then = Schema(tuple(tables), default_namespace=schema.default_namespace)
    is_unchanged = (old.tables, old.kinds) == (new.tables, new.kinds)
    if is_unchanged or not (query := Query.parse(sql, then, database.dialect)):
        return sql, []
    now = {table.name: table_now(table.name, old, database) for table in query.tables()}
    notes = [
        f"This reads {table.name}, {NOT_THE_NEWER} {listed(others)}."
        for table in now.values()
        if (others := _left_out(table, old, new, schema))
    ]
    splices = [*_tables(query, now, database), *_columns(query, now, database)]
    notes += changed_columns(query, now, old, database)
    return spliced(sql, splices), notes


def _left_out(table: Table, old: DataShape, new: DataShape, schema: Schema) -> list[str]:
    """Only stored tables: one that is made from this one's own parts holds nothing newer."""
    siblings = filter(None, map(schema.table, newer_siblings(table, old, new)))
    return [sibling.name for sibling in siblings if not sibling.is_derived]


def _tables(query: Query, now: dict[str, Table], database: Database) -> Iterator[Splice]:
    steps = {cte.alias.lower() for cte in query.tree.find_all(exp.CTE)}
    for relation in (one for select in query.selects() for one in query.relations(select)):
        node, old = relation.node, relation.table
        if not old or not isinstance(node, exp.Table) or database.known_schema.table(old.name):
            continue
        name = now[old.name].name
        text = database.quote(name)
        if name.lower() in steps:  # A step of the query has taken the table's new name.
            text = f"{database.quote(database.known_schema.default_namespace)}.{text}"
        yield in_place_of(node.parts[0], node.parts[-1], text)


def _columns(query: Query, now: dict[str, Table], database: Database) -> Iterator[Splice]:
    """SQLite would take a missing column's quoted name for text, so it is looked for here."""
    for column in query.tree.find_all(exp.Column):
        select, relation = column.parent_select, query.owner(column)
        beside = query.relations(select) if select and not column.table else []
        gainers = [
            other
            for other in beside
            if other.table
            and not other.has(column.name)
            and now[other.table.name].column(column.name)
        ]
        if not (relation and relation.table):
            # A new column would take the place of an output of the same name.
            if gainers and select and isinstance(column.parent, exp.Group):
                outputs = [output.alias.lower() for output in select.selects]
                if column.name.lower() in outputs:
                    position = outputs.index(column.name.lower()) + 1
                    yield in_place_of(column.this, column.this, str(position))
            continue
        table = now[relation.table.name]
        if relation.table.column(column.name) and not table.column(column.name):
            raise AmaError(f"it needs the column {column.name}, which {lacks(database)}")
        is_renamed = not relation.node.alias and table.name != relation.table.name
        owner = database.quote(table.name if is_renamed else relation.alias)
        if column.table and is_renamed:
            yield in_place_of(column.parts[0], column.args["table"], owner)
        elif gainers and not isinstance(column.parent, exp.Ordered):
            start = column.this.meta["start"]
            yield start, start, f"{owner}."
