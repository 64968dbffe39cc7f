"""Dates that are kept as text, and so compare as text."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.numbers import RANKING
from agent_ama.sources.dialects import literal
from agent_ama.support.text import spoken

_PARTS = {"year": "%Y", "month": "%m", "day": "%d"}
_YEAR_LAST = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{4}")


def foreign_date_function(context: CheckContext) -> Iterator[Finding]:
    """YEAR() and EXTRACT(), which SQLite lacks."""
    if context.query.dialect != "sqlite":
        return
    for call in list(context.query.tree.find_all(exp.Year, exp.Month, exp.Day, exp.Extract)):
        part = call.name.lower() if isinstance(call, exp.Extract) else call.key
        column = call.find(exp.Column)
        if part in _PARTS and column and context.column(column).kind == "date":
            meant = f"CAST(STRFTIME('{_PARTS[part]}', {context.text(column)}) AS INTEGER)"
            yield context.repair(
                partial(call.replace, context.expression(meant)), f"Use {meant}.", ""
            )


def date_part_as_number(context: CheckContext) -> Iterator[Finding]:
    """`strftime('%Y', day) = 2020` compares text with a number, and is never true."""
    for call in list(context.query.tree.find_all(exp.TimeToStr)):
        test = call.parent
        is_compared = isinstance(test, exp.Predicate) and context.query.dialect == "sqlite"
        if test and is_compared and any(side.is_number for side in test.iter_expressions()):
            meant = f"CAST({context.text(call)} AS INTEGER)"
            yield context.repair(
                partial(call.replace, context.expression(meant)),
                f"strftime gives text. Use {meant}.",
                "Part of a date was compared with a number, which it never equals.",
            )


def lost_last_day(context: CheckContext) -> Iterator[Finding]:
    """'2020-05-31 09:00' is later than '2020-05-31', so a range that ends there omits that day."""
    for test in list(context.query.tree.find_all(exp.LTE, exp.GT, exp.EQ, exp.Between)):
        bound = test.args.get("high") or test.expression
        held = context.column(test.this)
        if held.kind != "date" or not bound.is_string or all(len(t) <= 10 for t in held.texts):
            continue
        if not (next_day := _day_after(bound.name)):
            continue
        column = context.text(test.this)
        if isinstance(test, exp.GT):
            meant = f"{column} >= '{next_day}'"
        elif isinstance(test, exp.LTE):
            meant = f"{column} < '{next_day}'"
        else:
            first = context.text(test.args.get("low") or bound)
            meant = f"({column} >= {first} AND {column} < '{next_day}')"
        yield context.repair(
            partial(test.replace, context.expression(meant)),
            f"{column} holds times of day. Use {meant}.",
            f"Rows with a time of day on {bound.name} fall on the wrong side of the date filter.",
        )


def unsortable_date(context: CheckContext) -> Iterator[Finding]:
    """Dates compare rightly as text only when both sides are written year first."""
    for column in context.query.tree.find_all(exp.Column):
        held, use = context.column(column), column.parent
        if not isinstance(use, RANKING) or not held.texts:
            continue
        bounds = [side for side in use.iter_expressions() if isinstance(side, exp.Literal)]
        misfits = [b for b in bounds if b.is_number or not re.match(r"\d{4}(-|$)|$", b.name)]
        stored_otherwise = all(map(_YEAR_LAST.match, held.texts))
        if stored_otherwise or (held.kind == "date" and misfits):
            advice = "Put the year first with SUBSTR." if stored_otherwise else "Write dates so."
            yield Finding(
                "doubt",
                f"{column.name} is text like {literal(held.texts[0])}. {advice}",
                f"The {spoken(column.name)} was compared as text, which puts dates out of order.",
            )


def _day_after(text: str) -> date | None:
    try:
        is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
        return date.fromisoformat(text) + timedelta(1) if is_day else None
    except (ValueError, OverflowError):
        return None
