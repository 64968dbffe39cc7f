"""Years and quarters of the calendar, where the user's year starts in another month."""

import re
from collections.abc import Iterator
from datetime import date

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.corrections import ColumnRef
from agent_ama.meaning.date_parts import grain_of, is_today
from agent_ama.support.text import spoken
from agent_ama.vocabulary.calendar import DAY, MONTH_NAMES, add_months, day_in
from agent_ama.vocabulary.names import name_hints

_YEARLY = ("year", "quarter", "quarter number")
_YEAR_OF = {"sqlite": "CAST(strftime('%Y', {}) AS INT)"}
_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def calendar_years(context: CheckContext) -> Iterator[Finding]:
    """With a year from April, `YEAR(day)` is that of the day three months before."""
    starts = context.model.corrections.year_starts
    if starts == 1 or context.asked.is_of_the_calendar or _has_its_own_years(context, starts):
        return
    changes = [*_periods(context, starts - 1), *_ends_of_years(context, starts - 1)]
    changes += _sqlite_starts(context, starts - 1)
    if rival := context.rival_with(changes):
        yield _as_you_said(starts, rival)


def stored_calendar_years(context: CheckContext) -> Iterator[Finding]:
    """A file's own `year` and `quarter` columns do not move with the user's year."""
    starts = context.model.corrections.year_starts
    if starts == 1 or context.asked.is_of_the_calendar:
        return
    refs = dict.fromkeys(filter(None, map(context.ref, context.query.tree.find_all(exp.Column))))
    periods = [ref for ref in refs if context.model.column(ref).role in ("period", "label")]
    grains = {ref: name_hints(ref[1]).grain for ref in periods}
    if "month" in grains.values():
        return
    for ref, grain in grains.items():
        day = context.model.table(ref[0]).event_date
        if day and grain in ("year", "quarter") and _follows_the_calendar(context, ref, day, grain):
            is_alone = sum(map(bool, grains.values())) == 1
            if is_alone and (rival := _by_the_date(context, ref, day, starts - 1)):
                yield _as_you_said(starts, rival)
            else:
                yield Finding(
                    "doubt",
                    f"This goes by the {spoken(ref[1])} column, which follows the calendar, and "
                    f"you said that a year runs {_from_to(starts)}.",
                    f"{ref[1]} follows the calendar. Take the {grain} from {day} instead.",
                )
            return


def _follows_the_calendar(context: CheckContext, ref: ColumnRef, day: str, grain: str) -> bool:
    table = context.model.table(ref[0])
    rows = zip(table.held(ref[1]).sample, map(day_in, table.held(day).sample), strict=False)
    fits = [
        str(cell).endswith(str(on.year if grain == "year" else (on.month + 2) // 3))
        for cell, on in rows
        if cell is not None and on
    ]
    return bool(fits) and all(fits)


def _by_the_date(context: CheckContext, ref: ColumnRef, day: str, months: int) -> str | None:
    """The query with that column of years worked out from the date."""
    dialect, changes = context.query.dialect, []
    if name_hints(ref[1]).grain != "year" or context.profile.column(ref).kind != "integer":
        return None
    for column in context.query.tree.find_all(exp.Column):
        owner = context.query.owner(column)
        if context.ref(column) == ref and owner and owner.table:
            moved = _moved(context.text(column_of(context, owner, day)), -months, dialect)
            year = _YEAR_OF.get(dialect, "EXTRACT(YEAR FROM {})").format(moved)
            is_an_output = isinstance(column.parent, exp.Select)
            changes.append((column, year + f" AS {context.text(column.this)}" * is_an_output))
    return context.rival_with(changes)


def _as_you_said(starts: int, rival: str) -> Finding:
    fact = f"As you said, a year runs {_from_to(starts)}. It is named for its start."
    return Finding("repair", fact, rival=rival)


def _from_to(starts: int) -> str:
    return f"from {MONTH_NAMES[starts - 1]} to {MONTH_NAMES[starts - 2]}"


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
