"""A date compared with a period, such as `day = 'March'`, becomes a test of its first and last."""

import re
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.dates import from_today, weekday_value
from agent_ama.meaning.short.scope import Scope, ref_of
from agent_ama.meaning.short.syntax import PERIODS, call, function_of
from agent_ama.profile.date_ranges import date_range
from agent_ama.vocabulary.calendar import DAY, MONTH_NAMES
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
    day = node.this.expressions[0] if part and node.this.expressions else node.this
    if part in ("WEEKDAY", "MONTHNAME"):
        return _with_recurring(node, part, scope)
    if part not in ("", *PERIODS) or not scope.is_date(day):
        return node
    if any(_WITH_A_TIME.match(value.name) for value in values):
        return node
    test = _test(node, day, [_span(_text(value, part), day, scope) for value in values], scope)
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


def _test(node: exp.Expr, day: exp.Expr, spans: list[Span], scope: Scope) -> exp.Expr:
    if scope.dialect != "sqlite" and not re.search("date|time", scope.declared_type(day)):
        day = call("DAY", day)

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


def _span(text: str, day: exp.Expr, scope: Scope) -> Span:
    if span := _relative(_DAYS.get(text.lower(), text.lower()), scope.dialect):
        return span
    name, ref = parse_period(text), ref_of(day)
    if name and name.grain and ref:
        latest = scope.model.corrections.today
        held = None if name.year else date_range(ref, scope.database)
        # Due dates may all lie ahead; but of several Marches, the last that has begun is meant.
        latest = held.last if held and (held.last < latest or held.first > latest) else latest
        with suppress(ValueError, OverflowError):
            period = name.resolve(latest, scope.model.corrections.year_starts)
            if held and period.last < held.first:
                period = name.resolve(held.last, scope.model.corrections.year_starts)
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
    """The name of a weekday or a month becomes what the engine gives for it."""
    for value in _values(node):
        name = parse_period(value.name)
        if name and part == "WEEKDAY" and name.weekday:
            value.replace(exp.Literal.string(weekday_value(name.weekday - 1, scope.dialect)))
        elif name and part == "MONTHNAME" and name.month:
            value.replace(exp.Literal.number(name.month))
        elif part == "WEEKDAY" or value.is_string:
            raise ShortQueryError(f'I could not read "{value.name}" as a day or a month. Name it.')
    if part == "WEEKDAY" and not isinstance(node, exp.EQ | exp.NEQ | exp.In):
        raise ShortQueryError("I could not tell which days of the week you mean. Name each.")
    return node
