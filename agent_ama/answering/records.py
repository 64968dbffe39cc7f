"""The query for the records behind an answer, or behind one of its rows.

The records are exactly those that the figures were made of. Where that cannot be, there are none.
"""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from agent_ama.answering.record_columns import record_columns
from agent_ama.answering.record_groups import group_keys, restrict_to_groups
from agent_ama.answering.record_trace import Level, has_values, positions, refusal, trace
from agent_ama.errors import AmaError, QueryError
from agent_ama.events import Result
from agent_ama.meaning.aggregation import counts_if, picked
from agent_ama.meaning.scope import Scope, arms, is_star
from agent_ama.meaning.subqueries import expanded, standalone, ungrouped
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database

_UNCOUNTED = Limits(counting_seconds=0)
# An aggregate of one of these is the same aggregate of the records under them.
_CARRIES_OVER = {
    (exp.Sum, exp.Sum),
    (exp.Sum, exp.Count),
    (exp.Min, exp.Min),
    (exp.Max, exp.Max),
}


def records_sql(query: Query, result: Result, row: int | None, database: Database) -> str:
    """`row` counts from 0 in `result.rows`. Raises AmaError where the records cannot be exact."""
    if row is not None and not 0 <= row < len(result.rows):
        raise AmaError(f"There is no row {row + 1}. The result has {len(result.rows):,}.")
    if query.tree.find(exp.Rand, exp.TableSample):
        raise refusal("it picks rows at random")
    try:
        if not query.survives_rendering():
            again = database.run(query.render(), _UNCOUNTED)
            if positions(result.rows, again.rows) is None:
                raise refusal("its query cannot be rewritten without changing it")
        sql = _records(query, result, row, database)
        database.compile(sql)
    except QueryError as error:
        raise refusal(f"the database would not run the query for them ({error})") from error
    return sql


def _records(query: Query, result: Result, row: int | None, database: Database) -> str:
    scope = Scope(Query(query.sql, query.tree.copy(), query.schema, query.dialect))
    top = scope.query.tree.unnest()
    if not isinstance(top, exp.Select):
        return _of_a_union(top, result, row, database)
    inner = [node for node in top.find_all(exp.Select) if node.parent_select is top]
    inner = [node for node in inner if not isinstance(node.parent, exp.CTE)]
    if not scope.relations(top) and len(inner) == 1 and not top.find(exp.Exists, exp.In):
        return _of_all(standalone(inner[0]), database)
    if not scope.relations(top) and not inner:
        raise refusal("it reads no table")
    levels = trace(scope, top, top.selects, is_narrowed=row is not None)
    if levels:
        return _of_groups(scope, levels, result, row, database)
    return _of_a_listing(scope, top, result, row, database)


def _parsed(select: exp.Expr, database: Database) -> tuple[Query, Result]:
    sql = select.sql(database.dialect)
    query = Query.parse(sql, database.known_schema, database.dialect)
    if not query:
        raise refusal("its query cannot be taken apart")
    return query, database.run(sql)


def _of_all(select: exp.Expr, database: Database) -> str:
    return _records(*_parsed(select, database), None, database)


def _of_a_union(union: exp.Expr, result: Result, row: int | None, database: Database) -> str:
    """A row can be traced if just one of the queries gives it."""
    operations = [part for part in union.find_all(exp.SetOperation) if not part.parent_select]
    if not all(isinstance(part, exp.Union) for part in operations):
        raise refusal("it compares the rows of one query with those of another")
    if row is None:
        raise refusal("it puts several queries together", "Try one row, as in /rows 1.")
    found = []
    for arm in arms(union):
        query, part = _parsed(standalone(arm), database)
        if part.rows_cut:
            raise refusal("it puts together queries with too many rows to search")
        found += [
            (query, part, n) for n, cells in enumerate(part.rows) if cells == result.rows[row]
        ]
    if len(found) != 1:
        raise refusal("that row cannot be traced to just one of the queries put together")
    return _records(*found[0], database)


def _of_groups(
    scope: Scope, levels: list[Level], result: Result, row: int | None, database: Database
) -> str:
    base = levels[-1]
    conditions = [expanded(scope, test) for test in _shared_test(scope, base.figures)]
    values = [*group_keys(scope, base.select), *filter(None, map(_argument, base.figures))]
    restriction = restrict_to_groups(scope, levels, result, row, database)

    def selecting(columns: list[exp.Expr]) -> exp.Select:
        records = ungrouped(scope, base.select, columns)
        return restriction(records).where(*conditions)

    if base.figures and all(_carries_over(scope, figure) for figure in base.figures):
        try:
            return _of_all(selecting([f.this.copy() for f in base.figures]), database)
        except AmaError:
            pass  # The rows that were added up are exact too, though they are not stored ones.
    columns = record_columns(scope, base.select, values, database)
    return selecting(columns).sql(database.dialect)


def _carries_over(scope: Scope, figure: exp.Expr) -> bool:
    select = figure.parent_select
    if not (select and isinstance(figure.this, exp.Column) and len(scope.relations(select)) == 1):
        return False
    inner = scope.definition(figure.this)
    return (type(figure), type(inner)) in _CARRIES_OVER and not inner.find(exp.Distinct)


def _argument(figure: exp.Expr) -> exp.Expr | None:
    """What an aggregate adds up, to be shown beside each record."""
    call = figure.this if isinstance(figure, exp.Filter) else figure
    if counts_if(figure) or not isinstance(call, exp.Sum | exp.Avg | exp.Min | exp.Max):
        return None
    return None if isinstance(call.this, exp.Distinct) else call.this


def _shared_test(scope: Scope, figures: list[exp.Expr]) -> list[exp.Expr]:
    """The condition on the rows that count, if it is the same for every figure."""
    tests = [_test(figure) for figure in figures]
    for figure, test in zip(figures, tests, strict=True):
        # Beside a count of its key, a table's other figures take no row that lacks one either.
        if test and isinstance(figure, exp.Count) and scope.is_primary_key(figure.this):
            owner = scope.owner(figure.this)
            if all(scope.owner(other.this) is owner for other in figures):
                return [test]
    return [tests[0]] if tests and tests[0] and tests.count(tests[0]) == len(tests) else []


def _test(figure: exp.Expr) -> exp.Expr | None:
    if test := counts_if(figure):
        return test
    if isinstance(figure, exp.Filter):
        both = [figure.expression.this, _test(figure.this)]
        return _placed(exp.and_(*filter(None, both)), figure)
    counted = figure.this if isinstance(figure, exp.Count) else None
    if isinstance(counted, exp.Distinct) and len(counted.expressions) == 1:
        counted = counted.expressions[0]
    if counted and not isinstance(counted, exp.Star | exp.Literal | exp.Distinct):
        return _placed(counted.is_(exp.null()).not_(), figure)
    if choice := picked(figure.this):
        test, _, otherwise = choice
        adds_nothing = isinstance(figure, exp.Sum) and otherwise and otherwise.name in ("0", "0.0")
        return test if adds_nothing or not otherwise else None
    return None


def _placed(node: exp.Expr, beside: exp.Expr) -> exp.Expr:
    """So that the names in a new expression can be looked up."""
    node.parent = beside
    return node


def _of_a_listing(
    scope: Scope, select: exp.Select, result: Result, row: int | None, database: Database
) -> str:
    """Wider rows may be found in another order, so each way to pick them is tried on the data."""
    outputs = [expanded(scope, output.unalias()) for output in select.selects]
    if any(map(is_star, outputs)):
        columns = [expanded(scope, output) for output in select.selects]
    else:
        columns = record_columns(scope, select, [o.unalias() for o in select.selects], database)
    records = ungrouped(scope, select, columns, keeps_order=True)
    if row is None and not (select.args.get("limit") or select.args.get("offset")):
        return records.sql(database.dialect)
    if row is None and any(map(is_star, outputs)):
        return scope.query.sql
    wanted = result if row is None else replace(result, rows=(result.rows[row],), total_rows=1)
    for attempt in _attempts(records, outputs, result, row, database):
        shown = [] if any(map(is_star, outputs)) else [output.copy() for output in outputs]
        found = database.probe(attempt.select(*shown).sql(database.dialect), _UNCOUNTED)
        rows = [cells[-len(result.columns) :] for cells in found.rows] if found else []
        if found and len(rows) == len(wanted.rows) and positions(wanted.rows, rows) is not None:
            return attempt.sql(database.dialect)
    raise refusal("the rows shown cannot be found again", "Ask the question again, then try /rows.")


def _attempts(
    records: exp.Select,
    outputs: list[exp.Expr],
    result: Result,
    row: int | None,
    database: Database,
) -> Iterator[exp.Select]:
    # A new filter would change what a window or DISTINCT ON sees.
    can_filter = not (records.find(exp.Window) or records.args.get("distinct"))
    if any(map(is_star, outputs)):
        outputs = [exp.column(name, quoted=True) for name in result.columns]
    shown = result.rows if row is None else [result.rows[row]]
    matching = records.where(has_values(outputs, shown, database))
    matching.set("offset", None)
    if row is None:
        yield records
        if can_filter:
            yield matching
        return
    if can_filter:
        matching.set("limit", None)
        yield matching
        yield matching.limit(1).offset(result.rows[:row].count(result.rows[row]))
    # The user may have sorted the rows since, so the position is looked up afresh.
    again = database.run(result.sql or "", _UNCOUNTED)
    skipped = records.args["offset"].expression.to_py() if records.args.get("offset") else 0
    for position in (positions(result.rows[: row + 1], again.rows) or [])[-1:]:
        yield records.limit(1).offset(skipped + position)
