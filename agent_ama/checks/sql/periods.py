"""A period that the data only partly covers, set against whole ones.

There are many ways to write "by quarter" or "in 2018". Rather than read them, the engine is asked
what the query's own expressions make of a few chosen days.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, group_keys, owners
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.tracing import first_group
from agent_ama.corrections import ColumnRef
from agent_ama.events import Row
from agent_ama.profile.coverage import PartialPeriod, partial_periods
from agent_ama.profile.date_ranges import date_range
from agent_ama.sources.query import conjuncts, within
from agent_ama.vocabulary.calendar import DAY, Period, add_months, spelt

_YEARS_COMPARED = 4
_FINEST_FIRST = ("month", "quarter", "year")


@dataclass(frozen=True)
class Slice:
    """The days that one of the query's figures covers, and the keys that it groups them by."""

    tests: tuple[exp.Expr, ...]
    keys: tuple[exp.Expr, ...] = ()


Calendar = dict[date, Row | None]
"""For each day, a slice's keys; None if it leaves that day out."""


def partial_period(context: CheckContext) -> Iterator[Finding]:
    columns = {context.ref(c): c for c in context.query.tree.find_all(exp.Column)}
    for ref, column in columns.items():
        held = context.profile.column(ref)
        if not ref or not held.date_range or not context.model.dates_events(ref):
            continue
        slices = _slices(context, ref)
        if len(slices) < 2 and not any(each.keys for each in slices):
            continue
        is_ahead = held.date_range[1][:10] > str(date.today())  # That may be a slip in one row.
        ends = date_range(ref, context.database) if is_ahead else None
        periods = partial_periods(held, ends, context.model.corrections.year_starts)
        days = sorted(
            {day for period in periods for day in (*_inside(period), *_neighbours(period))}
        )
        calendars = [_calendar(context, column, each, days) for each in slices] if days else []
        for is_at_the_end in (False, True):
            at_this_end = (p for p in periods if p.is_at_the_end == is_at_the_end)
            compared = (p for p in at_this_end if _is_compared(context, p, calendars))
            if period := next(compared, None):
                yield _incomplete(period)


def partial_stored_period(context: CheckContext) -> Iterator[Finding]:
    """The same, for rows that are grouped by a month or a year that is stored beside their date."""
    query = context.query
    for select in query.selects() if context.result and context.result.rows[1:] else ():
        if not (found := list(_stored_periods(context, select))):
            continue
        grain, day, ref = min(found, key=lambda one: _FINEST_FIRST.index(one[0]))
        held = context.profile.column(ref)
        ends = None if held.date_range else date_range(ref, context.database)
        for period in partial_periods(held, ends):
            if period.period.grain != grain:
                continue
            end, draft = (exp.Max if period.is_at_the_end else exp.Min)(this=day), context.draft()
            first, after = map(str, (period.period.first, period.period.last + DAY))
            reaches_it = end.copy() >= first if period.is_at_the_end else end.copy() < after
            if first_group(draft, draft.twin(select), [end], reaches_it):
                yield _incomplete(period)


def _stored_periods(
    context: CheckContext, select: exp.Select
) -> Iterator[tuple[str, exp.Column, ColumnRef]]:
    """For each such key, its grain and the date beside it."""
    for key in group_keys(context.query, select):
        owner = context.query.owner(key) if isinstance(key, exp.Column) else None
        if owner and owner.table and (ref := context.ref(key)):
            table = context.model.table(ref[0])
            if (dated := table.date_behind(ref[1])) and owner.table.name == ref[0]:
                grain = table.column(ref[1]).grain.split()[0]
                yield grain, column_of(context, owner, dated), (ref[0], dated)


def _incomplete(period: PartialPeriod) -> Finding:
    verb = "ends" if period.is_at_the_end else "starts"
    day, name = spelt(period.edge), period.period.name
    return Finding("note", f"The data {verb} on {day}, so {name} is incomplete.")


def _slices(context: CheckContext, ref: ColumnRef) -> list[Slice]:
    found = []
    for select in context.query.selects():
        keys = [_of_the_day(context, key, ref) for key in group_keys(context.query, select)]
        periodic = tuple(key for key in keys if key and not isinstance(key, exp.Column))
        calls = aggregates(select, exp.Sum, exp.Count, exp.Avg)
        for call, later in product(calls, _later_filters(context, select)):
            terms = (*_filters(context, select), *_choice(call), *later)
            tests = [_of_the_day(context, t, ref) for t in terms if _mentions(context, t, ref)]
            if all(tests) and (tests or periodic):
                found.append(Slice(tuple(test for test in tests if test), periodic))
    return list(dict.fromkeys(found))


def _choice(call: exp.Expr) -> list[exp.Expr]:
    """The terms of the CASE or FILTER that picks an aggregate's rows."""
    whole = call.parent if isinstance(call.parent, exp.Filter) else call
    choice = whole.find(exp.If, exp.Where)
    if choice and isinstance(choice.parent, exp.Case) and choice.parent.this:
        test = choice.parent.this.eq(choice.this)  # CASE x WHEN y
        test.parent = choice  # So that its columns can be traced to their tables.
        return [test]
    return conjuncts(choice.this) if choice else []


def _later_filters(context: CheckContext, select: exp.Select) -> list[list[exp.Expr]]:
    """For each use of it as a subquery, the terms that pick among its rows."""
    query = context.query
    found = [
        [
            term
            for term in conjuncts(reader.args.get("where"))
            if [owner.node for owner in owners(query, _own_columns(term))] == [relation.node]
        ]
        for reader in query.selects()
        for relation in query.relations(reader)
        if relation.subquery is select
    ]
    return found or [[]]


def _filters(context: CheckContext, select: exp.Select) -> list[exp.Expr]:
    """The terms of its WHERE, and of those of the subqueries that it reads."""
    inner = [relation.subquery for relation in context.query.relations(select)]
    below = [t for s in inner if isinstance(s, exp.Select) for t in _filters(context, s)]
    return [*conjuncts(select.args.get("where")), *below]


def _mentions(context: CheckContext, node: exp.Expr, ref: ColumnRef) -> bool:
    for column in _own_columns(node):
        source = context.query.source(column)
        if context.ref(column) == ref:
            return True
        is_derived = not isinstance(source, exp.Column) and not source.find(exp.AggFunc, exp.Window)
        if is_derived and _mentions(context, source, ref):
            return True
    return False


def _own_columns(node: exp.Expr) -> list[exp.Column]:
    nodes = node.dfs(prune=lambda part: isinstance(part, exp.Query))
    return [part for part in nodes if isinstance(part, exp.Column)]


def _of_the_day(context: CheckContext, node: exp.Expr, ref: ColumnRef) -> exp.Expr | None:
    """The expression over a column `days.d`, if it depends on nothing but this date."""
    node = context.query.source(node)
    if isinstance(node, exp.Column):
        return exp.column("d", "days") if context.ref(node) == ref else None
    select = node.parent_select
    merging = within(select, exp.AggFunc, exp.Window) if select else []
    columns = _own_columns(node)
    if not columns or any(part is call for part in node.walk() for call in merging):
        return None
    copy = node.copy()
    for column, twin in zip(columns, _own_columns(copy), strict=True):
        if not (meant := _of_the_day(context, column, ref)):
            return None
        twin.replace(exp.paren(meant))
    return copy


def _calendar(
    context: CheckContext, column: exp.Column, each: Slice, days: Sequence[date]
) -> Calendar:
    form = "CAST('{}' AS DATE)" if context.is_typed_date(column) else "'{}'"
    rows = " UNION ALL ".join(
        f"SELECT {at} AS n, {form.format(day)} AS d" for at, day in enumerate(days)
    )
    table = exp.Subquery(this=context.expression(rows), alias=exp.TableAlias(this="days"))
    select = exp.select("days.n", *(key.copy() for key in each.keys)).from_(table, copy=False)
    result = context.probe(select.where(*(test.copy() for test in each.tests), copy=False))
    kept = {row[0]: row[1:] for row in result.rows} if result else {}
    return {day: kept.get(at) for at, day in enumerate(days)}


def _is_compared(
    context: CheckContext, partial: PartialPeriod, calendars: Sequence[Calendar]
) -> bool:
    """Whether one figure is for just this period, and another is for a whole one."""
    period, neighbours = partial.period, _neighbours(partial)
    for calendar in calendars:
        label = calendar[partial.edge]
        within_the_data = period.first if partial.is_at_the_end else period.last
        if label is None or calendar[within_the_data] != label or calendar[neighbours[0]] == label:
            continue
        if any(calendar[day] not in (label, None) for day in _inside(partial)):
            continue
        if label and not _may_bear_on_the_result(context, period, label):
            continue
        for other in calendars:
            is_another = other is calendar or other[partial.edge] is None
            if is_another and any(other[day] is not None for day in neighbours):
                return True
    return False


def _inside(partial: PartialPeriod) -> list[date]:
    return [partial.period.first, partial.period.first + DAY, partial.edge, partial.period.last]


def _neighbours(partial: PartialPeriod) -> list[date]:
    """In the next period and in nearby years, the day that matches the end this one lacks."""
    first, after = partial.period.first, partial.period.last + DAY
    months = range(12, 12 * _YEARS_COMPARED + 1, 12)
    if partial.is_at_the_end:
        return [first - DAY, *(add_months(after, -n) - DAY for n in months)]
    return [after, *(add_months(first, n) for n in months)]


def _may_bear_on_the_result(context: CheckContext, period: Period, label: Row) -> bool:
    """Not if it is missing from a list of periods, or is one month among many that lost."""
    tree, result = context.query.tree, context.result
    if not (result and isinstance(tree, exp.Select) and tree.args.get("group")):
        return True
    shown = {str(cell)[:10] for row in result.rows for cell in row}
    if result.rows_cut or all(str(cell)[:10] in shown for cell in label):
        return True
    outputs = [output.unalias() for output in tree.selects]
    if not all(key in outputs for key in group_keys(context.query, tree)):
        return True
    return bool(tree.args.get("limit")) and (period.last - period.first).days > 31
