"""Finish a query of the adapter's that cannot run: it shortened a name, or left out a join.

The checks repair only what is certain. These are guesses, so a mended query is never trusted alone.
"""

from sqlglot import exp

from agent_ama.brief.briefer import Brief
from agent_ama.checks.sql.context import CheckContext, Prober
from agent_ama.checks.sql.join_edits import add_joins, column_of
from agent_ama.checks.sql.names import is_lost
from agent_ama.errors import AmaError
from agent_ama.models.replies import split_off_sql
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.sources.query import Query
from agent_ama.sources.schema import Table
from agent_ama.support.text import spoken, stems, topic_words


def mended(reply: str, brief: Brief) -> str:
    """The reply as it is, unless every lost column can be placed, or the data plainly lacks one."""
    heading, sql = split_off_sql(reply)
    profile, database = brief.profile, brief.profile.database
    query = Query.parse(sql or "", profile.schema, database.dialect)
    lost = [c for c in query.tree.find_all(exp.Column) if is_lost(query, c)] if query else []
    if not (query and lost) or _compiles(query.sql, brief):
        return reply
    context = CheckContext(query, profile, Prober(database))
    named = heading.removeprefix("Use ").split(", ")
    for column in lost:
        if not _place(context, column, named):
            unknown = topic_words(column.name) & brief.unexplained_words
            return (
                f"MISSING: {spoken(column.name)}" if unknown and not column.this.quoted else reply
            )
    return f"{heading}\n{query.render()}"


def _compiles(sql: str, brief: Brief) -> bool:
    try:
        brief.profile.database.compile(sql)
    except AmaError:
        return False
    return True


def _place(context: CheckContext, column: exp.Column, named: list[str]) -> bool:
    """Tie it to the column most like it: in the query, in a table that the reply named, or near."""
    query, select = context.query, column.parent_select
    if not select or not (present := {r.table.name for r in query.relations(select) if r.table}):
        return False
    options = []
    for table in query.schema.offered:
        if not (alike := _alike(table, column.name)):
            continue
        routes = (
            [()]
            if table.name in present
            else shortest_routes(context.profile.foreign_keys, present, table.name)
        )
        for name in alike if len(routes) == 1 else ():
            is_exact = name.lower() == column.name.lower()
            rank = (
                not is_exact,
                table.name not in (*present, *named),
                len(routes[0]),
                len(stems(name)),
            )
            options.append((rank, table, name, routes[0]))
    options.sort(key=lambda option: option[0])
    if not options or (options[1:] and options[0][0] == options[1][0]):
        return False
    _, table, name, route = options[0]
    if route:
        add_joins(context, select, route)
    relation = next(r for r in query.relations(select) if r.table == table)
    column.replace(column_of(context, relation, name))
    return True


def _alike(table: Table, written: str) -> list[str]:
    """`txCustName` has all the words of `cust_name`."""
    return [column.name for column in table.columns if stems(written) <= stems(column.name)]
