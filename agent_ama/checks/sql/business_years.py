"""Years and quarters of the calendar, where the user's year starts in another month."""

import re
from collections.abc import Iterator
from datetime import date

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.meaning.date_parts import grain_of, is_today
from agent_ama.vocabulary.calendar import DAY, MONTH_NAMES, add_months, day_in

_YEARLY = ("year", "quarter", "quarter number")
_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def calendar_years(context: CheckContext) -> Iterator[Finding]:
    """With a year from April, `YEAR(day)` is that of the day three months before."""
    starts = context.model.corrections.year_starts
    if starts == 1 or context.asked.is_of_the_calendar or _has_its_own_years(context, starts):
        return
    changes = [*_periods(context, starts - 1), *_ends_of_years(context, starts - 1)]
    changes += _sqlite_starts(context, starts - 1)
    if rival := context.rival_with(changes):
        first, last = MONTH_NAMES[starts - 1], MONTH_NAMES[starts - 2]
        fact = f"As you said, a year runs from {first} to {last}. It is named for its start."
        yield Finding("repair", fact, rival=rival)


def _has_its_own_years(context: CheckContext, starts: int) -> bool:
    """The query already allows for them, or pairs each year with its months."""
    nodes = list(context.query.tree.walk())
    grains = [(node, *found) for node in nodes if (found := grain_of(node, context.query.dialect))]
    if any("from month" in grain or _is_moved(whole) for _, grain, whole in grains):
        return True
    texts = [node.name for node in nodes if node.is_string]
    if any(text[4:10] == f"-{starts:02}-01" or text == f"-{starts - 1} months" for text in texts):
        return True
    months = {_is_a_filter(node) for node, grain, _ in grains if grain.startswith("month n")}
    years = {_is_a_filter(node) for node, grain, _ in grains if grain in _YEARLY}
    return True in months or bool(months & years)


def _is_moved(day: exp.Expr) -> bool:
    """By some months, as against `CURRENT_DATE - INTERVAL 1 YEAR`."""
    return "month" in day.sql().lower() and not isinstance(day, exp.Column)


def _is_a_filter(node: exp.Expr) -> bool:
    return isinstance(node.find_ancestor(exp.Predicate, exp.Select), exp.Predicate)


def _is_of_the_business(context: CheckContext, day: exp.Expr) -> bool:
    """Today, or the date of an event. Nobody is born in a financial year."""
    refs = [context.ref(column) for column in day.find_all(exp.Column)]
    are_events = all(ref and context.model.dates_events(ref) for ref in refs)
    return are_events and (bool(refs) or any(map(is_today, day.walk())))


def _periods(context: CheckContext, months: int) -> Iterator[tuple[exp.Expr, str]]:
    dialect = context.query.dialect
    found = [(n, *part) for n in context.query.tree.walk() if (part := grain_of(n, dialect))]
    yearly = [(node, day) for node, grain, day in found if grain in _YEARLY]
    # An age sets one year against another, so either all are moved or none.
    if not all(_is_of_the_business(context, day) for _, day in yearly):
        return
    for node, day in yearly:
        if not isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            yield day, _moved(context.text(day), -months, dialect)
        elif months % 3 or node.text("unit").lower() != "quarter":
            opening = node.copy()
            opening.set("this", context.expression(_moved(context.text(day), -months, dialect)))
            yield node, f"({_moved(context.text(opening), months, dialect)})"


def _sqlite_starts(context: CheckContext, months: int) -> Iterator[tuple[exp.Expr, str]]:
    """SQLite's `date('now', 'start of year')`."""
    for text in context.query.tree.find_all(exp.Literal):
        if text.name == "start of year" and text.parent:
            moved = f"'start of month', '-{months} months', 'start of year', '+{months} months'"
            yield text.parent, context.text(text.parent).replace("'start of year'", moved)


def _moved(day: str, months: int, dialect: str) -> str:
    if dialect == "sqlite":  # It would make 31 May, three months back, into 3 March.
        return f"date({day}, 'start of month', '{months} months')"
    return f"{day} {'-' if months < 0 else '+'} INTERVAL '{abs(months)}' MONTH"


def _ends_a_year(text: str) -> bool:
    return text[4:10] in ("-01-01", "-12-31") and day_in(text) is not None


def _ends_of_years(context: CheckContext, months: int) -> Iterator[tuple[exp.Expr, str]]:
    """`day >= '2024-01-01' AND day < '2025-01-01'`, and `day LIKE '2024%'`."""
    tests = [
        t for t in context.query.tree.find_all(*_BOUNDS) if _is_of_the_business(context, t.this)
    ]
    texts = [text for test in tests for text in test.find_all(exp.Literal) if day_in(text.name)]
    if all(_ends_a_year(text.name) for text in texts):
        for text in texts:
            day = date.fromisoformat(text.name[:10])
            is_last = day.day != 1
            moved = add_months(day + is_last * DAY, months) - is_last * DAY
            yield text, context.database.literal(f"{moved}{text.name[10:]}")
    for like in context.query.tree.find_all(exp.Like):
        year = re.fullmatch(r"(\d{4})-?%", like.expression.name)
        if year and _is_of_the_business(context, like.this):
            first, column = date(int(year[1]), months + 1, 1), context.text(like.this)
            yield like, f"({column} >= '{first}' AND {column} < '{add_months(first, 12)}')"
