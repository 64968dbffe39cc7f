"""The query for the records behind an answer, or behind one of its rows."""

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.events import Result
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database


def records_sql(query: Query, result: Result, row: int | None, database: Database) -> str:
    """`row` counts from 0 in `result.rows`. Raises AmaError where the records cannot be exact."""
    select = query.tree.copy()
    is_plain = isinstance(select, exp.Select) and not select.find(exp.Group, exp.Window, exp.Limit)
    if row is not None or not is_plain:
        raise AmaError("The records behind this cannot be listed exactly. Ask for them in words.")
    select.set("expressions", [exp.Star()])
    return select.sql(database.dialect)
