"""What a reader of a file has to say about a table, said when a query is affected by it."""

from collections.abc import Iterator, Sequence

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext, Prober
from agent_ama.checks.sql.reach import count_of_rows_read, mentions, readings
from agent_ama.checks.sql.tracing import stored_in, values_in
from agent_ama.sources.query import Query, Relation
from agent_ama.sources.schema import Caveat, Schema, is_named
from agent_ama.support.text import counted


def table_caveats(context: CheckContext) -> Iterator[Finding]:
    query, prober = context.query, context.prober
    yield from caveats_by_name(query.sql, Schema(query.schema.routines))
    found = readings(query)
    for table in query.tables():
        for caveat in table.caveats:
            affected = [r for r in found if r.table is table and _uses(query, r, caveat)]
            if not affected:
                continue
            count = _count(query, prober, affected, caveat) if caveat.condition else None
            if count != 0:
                yield Finding("note", _worded(caveat, table.name, count))


def caveats_by_name(sql: str, schema: Schema) -> tuple[Finding, ...]:
    """Where the query cannot be followed, a caveat speaks if its table and column are named."""
    return tuple(
        Finding("note", _worded(caveat, table.name, None))
        for table in (*schema.tables, *schema.routines)
        for caveat in table.caveats
        if all(is_named(name, sql) for name in (table.name, *caveat.others))
        and (not caveat.columns or any(is_named(name, sql) for name in caveat.columns))
    )


def _worded(caveat: Caveat, table: str, count: int | None) -> str:
    rows = "some rows" if count is None else counted(count, "row")
    if caveat.text.startswith("{rows}"):
        rows = rows.capitalize()
    return caveat.text.replace("{rows}", rows).replace("{table}", table)


def _uses(query: Query, relation: Relation, caveat: Caveat) -> bool:
    if caveat.when == "beside":
        return any(table.name in caveat.others for table in query.tables())
    if caveat.when == "added":
        sums = [value for call in query.tree.find_all(exp.Sum) for value in values_in(call)]
        added = stored_in(query, sums, past_merges=True)
        return any(s.relation.node is relation.node and s.name in caveat.columns for s in added)
    used = (True for name in caveat.columns for _ in mentions(query, relation, name))
    return not caveat.columns or any(used)


def _count(
    query: Query, prober: Prober, relations: Sequence[Relation], caveat: Caveat
) -> int | None:
    """None if it cannot be learnt in time."""
    try:
        result = prober(count_of_rows_read(query, relations, caveat.condition, caveat.columns))
    except SqlglotError:
        return None
    return int(str(result.rows[0][0])) if result else None
