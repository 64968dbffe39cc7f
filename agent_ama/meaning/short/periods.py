"""A date compared with a period, such as `day = 'March'`, becomes a test of its first and last."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.dates import from_today, weekday_value
from agent_ama.meaning.short.scope import Scope, ref_of
from agent_ama.meaning.short.syntax import (
    PERIODS,
    RECURRING,
    arguments,
    call,
    function_of,
    own_nodes,
    per,
)
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.secret_columns import is_personal
from agent_ama.sources.query import conjuncts
from agent_ama.vocabulary.calendar import DAY, MONTH_NAMES, day_in, period_around
from agent_ama.vocabulary.period_names import parse_period

_UNIT = "(day|week|month|quarter|year)"
_STEPS = {"last": -1, "this": 0, "next": 1}
_DAYS = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between)
_WITH_A_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d")


@dataclass(frozen=True)
class Span:
    """From its `first` day up to, and not including, the day `after`."""

    first: exp.Expr
    after: exp.Expr


def with_periods(node: exp.Expr, scope: Scope) -> exp.Expr:
    """`node` itself, unless it compares a date, or a part of one, with periods."""
    values = _values(node) if isinstance(node, _COMPARISONS) else []
    if not values or not all(isinstance(value, exp.Literal) for value in values):
        return node
    part = function_of(node.this)
    day = node.this.expressions[0] if part in (*PERIODS, *RECURRING) else node.this
    if part in ("WEEKDAY", "MONTHNAME"):
        return _with_recurring(node, part, scope)
    if part == "HOUR" or not (stored := scope.dates_in(day)):
        return node
    if any(_WITH_A_TIME.match(value.name) for value in values):
        return node
    texts = [_text(value, part) for value in values]
    if months := _months_of_any_year(node, stored, texts):
        return call("MONTHNAME", day).isin(*months)
    spans = [_span(text, stored, scope) for text in texts[isinstance(node, exp.Between) :]]
    if isinstance(node, exp.Between):  # From November to February starts in the year before.
        spans.insert(0, _span(texts[0], stored, scope, day_in(spans[0].first.name)))
    if earlier := _period_before(node, day, texts[0], spans[0], scope):
        spans.insert(0, earlier)
    if scope.dialect != "sqlite" and not re.search("date|time", scope.declared_type(stored)):
        day = call("DAY", day)
    test = _test(node, day, spans)
    is_bare = isinstance(test, exp.And) and isinstance(node.parent, exp.And | exp.Where)
    return exp.Paren(this=test) if isinstance(test, exp.Connector) and not is_bare else test


def _values(test: exp.Expr) -> list[exp.Expr]:
    if isinstance(test, exp.Between):
        return [test.args["low"], test.args["high"]]
    return test.expressions if isinstance(test, exp.In) else [test.expression]


def _text(value: exp.Expr, part: str) -> str:
    """`MONTH(day) = 2` is as good as `day = 'February'`."""
    number = int(value.name) if value.name.isdecimal() else 0
    if part == "MONTH" and 1 <= number <= len(MONTH_NAMES):
        return MONTH_NAMES[number - 1]
    return f"Q{number}" if part == "QUARTER" and number else value.name


def _months_of_any_year(node: exp.Expr, day: exp.Expr, texts: list[str]) -> list[int]:
    """March is no one March where the query has its own say about the years."""
    names, select = list(map(parse_period, texts)), node.parent_select
    if not (select and isinstance(node, exp.EQ | exp.In)):
        return []
    if not all(name and name.month and not (name.year or name.day) for name in names):
        return []
    others = (test for test in conjuncts(select.args.get("where")) if test is not node)
    bounds = [test for test in others if isinstance(test, _COMPARISONS) and day in test.walk()]
    has_years = any(re.search(r"\d{4}|(?i:year)", test.sql()) for test in bounds)
    is_a_birthday = is_personal(day.name)
    if not (has_years or is_a_birthday or call("YEAR", day) in select.expressions):
        return []
    return [name.month + later for name in names if name for later in range(name.length)]


def with_years_named(select: exp.Select) -> None:
    """Beside `day = '2018'`, `day < 'June'` is before the June of that year."""
    tests = [t for t in conjuncts(select.args.get("where")) if isinstance(t, _COMPARISONS)]
    years = {
        t.this: t.expression.name
        for t in tests
        if isinstance(t, exp.EQ) and re.fullmatch(r"\d{4}", t.expression.name)
    }
    for test in tests:
        year = years.get(test.this) or years.get(call("YEAR", test.this))
        for value in _values(test) if year else ():
            name = parse_period(value.name) if value.is_string else None
            if name and name.month and not name.year:
                value.set("this", f"{value.name} {year}")


def _period_before(
    node: exp.Expr, day: exp.Expr, text: str, span: Span, scope: Scope
) -> Span | None:
    """The growth of a single period needs the one before it too."""
    items = node.parent_select.expressions if node.parent_select else []
    grows = any(function_of(i) in ("GROWTH", "CHANGE") and not arguments(i)[1:] for i in items)
    if not (grows and isinstance(node, exp.EQ)):
        return None
    whole, name = re.fullmatch(f"(last|this|next) {_UNIT}", text), parse_period(text)
    unit = whole[2] if whole else name.grain if name else ""
    if call(unit.upper(), day) not in items:
        return None
    if whole:
        return Span(
            exp.Var(this=from_today(unit, _STEPS[whole[1]] - 1, unit, scope.dialect)), span.first
        )
    first = period_around(date.fromisoformat(span.first.name), unit).previous().first
    return Span(exp.Literal.string(first), span.first)


def _test(node: exp.Expr, day: exp.Expr, spans: list[Span]) -> exp.Expr:
    def within(first: Span, last: Span) -> exp.Expr:
        return exp.And(this=day >= first.first, expression=day < last.after)

    span = spans[0]
    if isinstance(node, exp.In):
        return exp.or_(*(within(one, one) for one in spans))
    if isinstance(node, exp.NEQ):
        return exp.or_(day < span.first, day >= span.after)
    if isinstance(node, exp.EQ | exp.Between):
        return within(span, spans[-1])
    edge = span.first if isinstance(node, exp.GTE | exp.LT) else span.after
    return day >= edge if isinstance(node, exp.GT | exp.GTE) else day < edge


def _span(text: str, day: exp.Expr, scope: Scope, until: date | None = None) -> Span:
    if span := _relative(_DAYS.get(text.lower(), text.lower()), scope.dialect):
        return span
    name, ref = parse_period(text), ref_of(day)
    if name and name.grain and ref:
        latest = until or scope.model.corrections.today
        held = None if name.year or until else date_range(ref, scope.database)
        # Due dates may all lie ahead; but of several Marches, the last that has begun is meant.
        latest = held.last if held and (held.last < latest or held.first > latest) else latest
        # A year is moved to the user's own by a check, which knows if the calendar's was asked for.
        starts = scope.model.corrections.year_starts if name.month else 1
        with suppress(ValueError, OverflowError):
            period = name.resolve(latest, starts)
            if held and period.last < held.first:
                period = name.resolve(held.last, starts)
            if held and name.resolve(period.first - DAY).last >= held.first:
                scope.notes.append(f"I took {text} to mean the latest one: {period.name}.")
            return Span(*(exp.Literal.string(d) for d in (period.first, period.last + DAY)))
    raise ShortQueryError(f'I could not read "{text}" as a period. Give its dates.')


def _relative(text: str, dialect: str) -> Span | None:
    """These stay relative in the SQL, so that a routine moves on with the calendar."""

    def span(start: str, *edges: tuple[int, str]) -> Span:
        return Span(*(exp.Var(this=from_today(start, *edge, dialect)) for edge in edges))

    if whole := re.fullmatch(f"(last|this|next) {_UNIT}", text):
        steps, unit = _STEPS[whole[1]], whole[2]
        return span(unit, (steps, unit), (steps + 1, unit))
    if run := re.fullmatch(rf"(last|next) (\d{{1,4}}) {_UNIT}s?", text):
        if run[1] == "last":
            return span("day", (-int(run[2]), run[3]), (1, "day"))
        return span("day", (0, "day"), (int(run[2]), run[3]))
    if ago := re.fullmatch(rf"(\d{{1,4}}) {_UNIT}s? ago", text):
        steps = -int(ago[1])
        return span("day", (steps, ago[2]), (steps + (ago[2] == "day"), ago[2]))
    return None


def _with_recurring(node: exp.Expr, part: str, scope: Scope) -> exp.Expr:
    """Names of weekdays or months become what the engine gives. A range may run round the end."""
    values, count = _values(node), 7 if part == "WEEKDAY" else len(MONTH_NAMES)
    if part == "MONTHNAME" and all(value.is_int for value in values):
        return node
    numbers = [number for value in values for number in _numbers_of(value.name, part)]
    if isinstance(node, exp.Between):
        numbers = [(numbers[0] + n) % count for n in range((numbers[-1] - numbers[0]) % count + 1)]
    elif not isinstance(node, exp.EQ | exp.NEQ | exp.In):
        raise ShortQueryError("I could not tell which days or months you mean. Name each.")
    stored = [weekday_value(n, scope.dialect) if part == "WEEKDAY" else n + 1 for n in numbers]
    test = node.this.isin(*stored) if stored[1:] else node.this.eq(stored[0])
    return exp.Not(this=test) if isinstance(node, exp.NEQ) else test


def _numbers_of(text: str, part: str) -> range:
    """Counted from 0, for Sunday or for January."""
    name = parse_period(text)
    first = (name.weekday if part == "WEEKDAY" else name.month) if name else 0
    if not (name and first):
        raise ShortQueryError(f'I could not read "{text}" as a day or a month. Name it.')
    return range(first - 1, first - 1 + name.length)


def note_empty_periods(select: exp.Select, scope: Scope) -> None:
    """An average per day is of the days that have rows. That is said if some have none."""
    keys = (key for node in own_nodes(select) if function_of(node) == "AVG" for key in per(node))
    for key in keys:
        grain = function_of(key).lower() if function_of(key) in PERIODS else "day"
        held = scope.profile.column(ref_of(key.find(exp.Column)))
        days = filter(
            None, map(day_in, held.texts if held.kind == "date" and held.complete else ())
        )
        periods = {period_around(day, grain) for day in days}
        if sum(period.previous() not in periods for period in periods) > 1:
            scope.notes.append(f"This leaves out any {grain} for which nothing is recorded.")
