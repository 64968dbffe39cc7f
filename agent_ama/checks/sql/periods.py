"""A period that the data only partly covers, set against whole ones.

There are many ways to write "by quarter" or "in 2018". Rather than read them, the engine is asked
what the query's own expressions make of a few chosen days.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, group_keys
from agent_ama.events import Row
from agent_ama.profile.columns import ColumnProfile, ColumnRef
from agent_ama.sources.query import conjuncts, within
from agent_ama.support.text import spoken

_DAY = timedelta(1)
_MIN_DAYS_SEEN = 6
_WEEKEND_DAYS = 2
_NOT_A_RECORD_OF_EVENTS = re.compile(r"birth|\b(dob|born|founded|released?|expir\w*)\b")


@dataclass(frozen=True)
class Period:
    """One that holds the data's first or last day, which is its `edge`."""

    name: str
    first: date
    last: date
    edge: date
    is_at_the_end: bool

    @property
    def inside(self) -> list[date]:
        return [self.first, self.first + _DAY, self.edge, self.last]

    @property
    def neighbours(self) -> list[date]:
        """In the next period and a year away, the days that match the end which this one lacks."""
        if self.is_at_the_end:
            return [self.first - _DAY, _years_on(self.last + _DAY, -1) - _DAY]
        return [self.last + _DAY, _years_on(self.first, 1)]

    @property
    def days(self) -> list[date]:
        return [*self.inside, *self.neighbours, self.first - _DAY, self.last + _DAY]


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
        if not ref or not held.date_range or _NOT_A_RECORD_OF_EVENTS.search(spoken(ref[1])):
            continue
        slices = _slices(context, ref)
        if len(slices) < 2 and not any(each.keys for each in slices):
            continue
        periods = _partial_periods(held)
        days = sorted({day for period in periods for day in period.days})
        calendars = [_calendar(context, column, each, days) for each in slices] if days else []
        for is_at_the_end in (False, True):
            at_this_end = (p for p in periods if p.is_at_the_end == is_at_the_end)
            compared = (p for p in at_this_end if _is_compared(context, p, calendars))
            if period := next(compared, None):
                verb = "ends" if is_at_the_end else "starts"
                fact = f"The data {verb} on {_spelt(period.edge)}, so {period.name} is incomplete."
                yield Finding("note", fact)


def _partial_periods(held: ColumnProfile) -> list[Period]:
    """Longest first, those that lack more days than usually lie between two dates of the data."""
    seen = sorted({day for text in held.texts if (day := _day(text))})
    ends = [day for text in held.date_range or () if (day := _day(text))]
    if len(seen) < _MIN_DAYS_SEEN or len(ends) != 2:
        return []
    gaps = sorted((later - earlier).days for earlier, later in pairwise(seen))
    long_gap = gaps[int(0.95 * len(gaps))]
    found = []
    for edge, is_at_the_end in zip(ends, (False, True), strict=True):
        for name, first, last in _periods_around(edge):
            missing = (last - edge if is_at_the_end else edge - first).days
            if missing > max(long_gap, _WEEKEND_DAYS, 0.02 * (last - first).days):
                found.append(Period(name, first, last, edge, is_at_the_end))
    return found


def _periods_around(day: date) -> Iterator[tuple[str, date, date]]:
    def months(start: int, count: int) -> tuple[date, date]:
        years, month = divmod(start - 1 + count, 12)
        return date(day.year, start, 1), date(day.year + years, month + 1, 1) - _DAY

    quarter = (day.month + 2) // 3
    yield str(day.year), *months(1, 12)
    yield f"quarter {quarter} of {day.year}", *months(3 * quarter - 2, 3)
    yield f"{day:%B %Y}", *months(day.month, 1)
    for days_in in (day.weekday(), (day.weekday() + 1) % 7):  # From Monday, or from Sunday.
        first = day - days_in * _DAY
        yield f"the week of {_spelt(first)}", first, first + 6 * _DAY


def _slices(context: CheckContext, ref: ColumnRef) -> list[Slice]:
    found = []
    for select in context.query.selects():
        calls = aggregates(select, exp.Sum, exp.Count, exp.Avg)
        filters = [term for term in _filters(context, select) if _mentions(context, term, ref)]
        keys = [_of_the_day(context, key, ref) for key in group_keys(context.query, select)]
        periodic = tuple(key for key in keys if key and not isinstance(key, exp.Column))
        for call in calls:
            whole = call.parent if isinstance(call.parent, exp.Filter) else call
            choice = whole.find(exp.If, exp.Where)
            terms = conjuncts(choice.this) if choice else []
            if choice and isinstance(choice.parent, exp.Case) and choice.parent.this:
                terms = [choice.parent.this]  # CASE x WHEN ..., whose test is in two parts.
            own = [term for term in terms if _mentions(context, term, ref)]
            tests = [_of_the_day(context, term, ref) for term in (*filters, *own)]
            if own and choice and isinstance(choice.parent, exp.Case) and choice.parent.this:
                tests[-1] = tests[-1] and tests[-1].eq(choice.this.copy())
            if all(tests) and (tests or periodic):
                found.append(Slice(tuple(test for test in tests if test), periodic))
    return list(dict.fromkeys(found))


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
        if not isinstance(source, exp.Column) and _mentions(context, source, ref):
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


def _is_compared(context: CheckContext, period: Period, calendars: Sequence[Calendar]) -> bool:
    """Whether one figure is for just this period, and another is for a whole one."""
    for calendar in calendars:
        label = calendar[period.edge]
        within_the_data = period.first if period.is_at_the_end else period.last
        beyond = period.neighbours[0]
        if label is None or calendar[within_the_data] != label or calendar[beyond] == label:
            continue
        if any(calendar[day] not in (label, None) for day in period.inside):
            continue
        if label and not _may_bear_on_the_result(context, period, label):
            continue
        for other in calendars:
            is_another = other is calendar or other[period.edge] is None
            if is_another and any(other[day] is not None for day in period.neighbours):
                return True
    return False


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


def _day(text: str) -> date | None:
    try:
        day = date.fromisoformat(text[:10])
    except ValueError:
        return None
    return day if 1900 < day.year < 2200 else None


def _years_on(day: date, years: int) -> date:
    return date(day.year + years, day.month, 1) + (day.day - 1) * _DAY


def _spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
