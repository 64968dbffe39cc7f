"""What a reader of a file has to say about a table, said when a query is affected by it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext, Prober
from agent_ama.checks.sql.grain import aggregates, group_keys
from agent_ama.checks.sql.rows_read import count_of_rows_read, mentions, readings
from agent_ama.checks.sql.tracing import stored_in, values_in
from agent_ama.meaning.rows import is_one_row
from agent_ama.sources.query import Query, Relation, within
from agent_ama.sources.schema import Caveat, Schema, is_named
from agent_ama.support.text import counted, listed, shorten


def table_caveats(context: CheckContext) -> Iterator[Finding]:
    query, prober = context.query, context.prober
    yield from caveats_by_name(query.sql, Schema(query.schema.routines))
    found = readings(query)
    for table in query.tables():
        for caveat in table.caveats:
            if caveat.when == "across":
                yield from _across(query, prober, [r for r in found if r.table is table], caveat)
                continue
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
        if is_named(table.name, sql) and _is_named(caveat, sql)
    )


def _is_named(caveat: Caveat, sql: str) -> bool:
    if caveat.when == "across":
        return True
    has_column = not caveat.columns or any(is_named(name, sql) for name in caveat.columns)
    return has_column and all(is_named(name, sql) for name in caveat.others)


def _across(
    query: Query, prober: Prober, relations: Sequence[Relation], caveat: Caveat
) -> Iterator[Finding]:
    """Names the parts that the query reads, unless each figure is for one part."""
    source = caveat.columns[0]
    # A subquery that only finds the latest month for a filter puts no figures together.
    selects = [select for select in query.selects() if not _only_filters(select)]
    relations = [r for r in relations if any(r.node.parent_select is s for s in selects)]
    merging = [select for select in selects if select.find(exp.AggFunc)]
    if not relations or all(_is_grouped_by(query, select, caveat.columns) for select in merging):
        return
    tests = {part: exp.column(source, quoted=True).eq(part) for part in caveat.others}
    parts = tuple(
        part
        for part, test in tests.items()
        if _count(query, prober, relations, Caveat("", condition=test.sql(query.dialect))) != 0
    )
    if len(parts) > 1:
        yield Finding("note", _worded(replace(caveat, others=parts), "", None))


def _only_filters(select: exp.Select) -> bool:
    is_an_end = all(isinstance(output.unalias(), exp.Max | exp.Min) for output in select.selects)
    return is_an_end and select.find_ancestor(exp.Where) is not None


def _is_grouped_by(query: Query, select: exp.Select, names: Sequence[str]) -> bool:
    """True also where only a SELECT inside this one adds anything up."""
    calls = list(within(select, exp.AggFunc))
    if len(calls) > len(aggregates(select)):  # A window reaches across the groups.
        return False
    keys = [key.name for key in group_keys(query, select) if isinstance(key, exp.Column)]
    return not calls or not {*map(str.lower, names)}.isdisjoint(map(str.lower, keys))


def _worded(caveat: Caveat, table: str, count: int | None) -> str:
    rows = "some rows" if count is None else counted(count, "row")
    if caveat.text.startswith("{rows}"):
        rows = rows.capitalize()
    text = caveat.text.replace("{parts}", shorten(listed(caveat.others), 200))
    return text.replace("{rows}", rows).replace("{table}", table)


def _uses(query: Query, relation: Relation, caveat: Caveat) -> bool:
    if caveat.when == "beside":
        is_beside = any(table.name in caveat.others for table in query.tables())
        return is_beside and (bool(caveat.condition) or _may_add_tables(query))
    if caveat.when == "added":
        sums = [value for call in query.tree.find_all(exp.Sum) for value in values_in(call)]
        added = stored_in(query, sums, past_merges=True)
        return any(s.relation.node is relation.node and s.name in caveat.columns for s in added)
    used = (True for name in caveat.columns for _ in mentions(query, relation, name))
    return not caveat.columns or any(used)


def _may_add_tables(query: Query) -> bool:
    """A join, a difference or a row of totals for each table only compares them."""
    stacked = [side.unnest() for u in query.tree.find_all(exp.Union) for side in (u.left, u.right)]
    selects = [side for side in stacked if isinstance(side, exp.Select)]
    is_a_row_each = isinstance(query.tree, exp.Union) and all(map(is_one_row, selects))
    sums = (one for one in query.tree.find_all(exp.Add) if not one.find_ancestor(exp.Predicate))
    is_added = any(not (one.left.is_number or one.right.is_number) for one in sums)
    return is_added or (bool(stacked) and not is_a_row_each)


def _count(
    query: Query, prober: Prober, relations: Sequence[Relation], caveat: Caveat
) -> int | None:
    """None if it cannot be learnt in time."""
    try:
        result = prober(count_of_rows_read(query, relations, caveat.condition, caveat.columns))
    except SqlglotError:
        return None
    return int(str(result.rows[0][0])) if result else None
