"""Dates that are kept as text, and so compare as text."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.numbers import RANKING
from agent_ama.support.text import spoken

_PARTS = {"year": "%Y", "month": "%m", "day": "%d"}
_YEAR_LAST = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{4}")
_COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_NO_NUMERIC_AFFINITY = re.compile("char|clob|text|blob|^$")


def foreign_date_function(context: CheckContext) -> Iterator[Finding]:
    """YEAR() and EXTRACT(), which SQLite lacks."""
    if context.query.dialect != "sqlite":
        return
    for call in list(context.query.tree.find_all(exp.Year, exp.Month, exp.Day, exp.Extract)):
        part = call.name.lower() if isinstance(call, exp.Extract) else call.key
        column = call.find(exp.Column)
        if part in _PARTS and column and context.column(column).kind == "date":
            meant = f"CAST(STRFTIME('{_PARTS[part]}', {context.text(column)}) AS INTEGER)"
            yield context.repair(partial(call.replace, context.expression(meant)), f"Use {meant}.")


def date_part_as_number(context: CheckContext) -> Iterator[Finding]:
    """`strftime('%Y', day) = 2020` and `strftime('%m', day) = '5'` are never true."""
    if context.query.dialect != "sqlite":
        return
    changes = []
    for test in context.query.tree.find_all(exp.Predicate):
        sides = list(test.iter_expressions())
        for side in sides:
            call = context.query.source(side)
            is_text = isinstance(call, exp.TimeToStr | exp.Substring) or (
                isinstance(call, exp.Anonymous) and call.name.lower() == "strftime"
            )
            is_padded = call.text("format") in ("%m", "%d", "%H", "%W")
            if is_text and any(
                other.is_number or (is_padded and re.fullmatch(r"'\d'", context.text(other)))
                for other in sides
            ):
                changes.append((side, f"CAST({context.text(side)} AS INTEGER)"))
    rival = context.rival_with(changes)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"Part of a date or a text is compared with a number that it never equals, "
            f"which {effect}.",
            f"{context.text(changes[0][0])} gives text. Use {changes[0][1]}.",
            rival,
        )


def year_for_date(context: CheckContext) -> Iterator[Finding]:
    """Beside a DATE column SQLite turns '2018' into a number, which is less than any date."""
    if context.query.dialect != "sqlite":
        return
    changes: list[tuple[exp.Expr, str]] = []
    columns = []
    for test in context.query.tree.find_all(*_COMPARISONS):
        sides = list(test.iter_expressions())
        years = [side for side in sides if side.is_string and re.fullmatch(r"\d{4}", side.name)]
        column = next((side for side in sides if context.column(side).kind == "date"), None)
        if not (years and column) or _NO_NUMERIC_AFFINITY.search(context.declared_type(column)):
            continue
        columns.append(column)
        if len(years) == len(sides) - 1:
            changes.append((column, f"STRFTIME('%Y', {context.text(column)})"))
        else:  # BETWEEN a year and a day.
            day = "12-31" if years[0].arg_key == "high" else "01-01"
            changes.append((years[0], f"'{years[0].name}-{day}'"))
    rival = context.rival_with(changes)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"The {context.words(columns[0])} is compared with a year alone, so every date "
            f"counts as later than that year, which {effect}.",
            f"Beside {context.text(columns[0])} a year alone is read as a number. Write dates in "
            "full, as 'YYYY-MM-DD'.",
            rival,
        )


def subtracted_dates(context: CheckContext) -> Iterator[Finding]:
    """SQLite takes '2024-03-09' - '2024-01-01' for 2024 - 2024."""
    sides = [
        side
        for difference in context.query.tree.find_all(exp.Sub)
        if context.query.dialect == "sqlite"
        and all(context.column(side).kind == "date" for side in difference.iter_expressions())
        for side in difference.iter_expressions()
    ]
    rival = context.rival_with((side, f"JULIANDAY({context.text(side)})") for side in sides)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"One date is taken from another by their years alone, not in days, which {effect}.",
            "Subtracting dates here subtracts only their years. Use julianday(a) - julianday(b), "
            "which is in days.",
            rival,
        )


def unknown_day(context: CheckContext) -> Iterator[Finding]:
    """SQLite makes NULL of DATE('now', 'start of quarter'), and no row is then in range."""
    calls = [
        call
        for now in context.query.tree.find_all(exp.Literal)
        if context.query.dialect == "sqlite"
        and now.name == "now"
        and isinstance(call := now.parent, exp.Date | exp.Datetime | exp.Anonymous)
        and not call.find(exp.Column)
        and (found := context.prober(f"SELECT {context.text(call)}"))
        and found.rows[0][0] is None
    ]
    if calls:
        written = [context.text(call) for call in calls]
        meant = list(map(_with_known_modifiers, written))
        yield Finding(
            "doubt",
            "A date in the query is written in a way that SQLite does not know, so it is no date.",
            f"{written[0]} is NULL. SQLite knows no weeks or quarters; count in days or months.",
            context.rival_with(zip(calls, meant, strict=True)) if meant != written else None,
        )


def _with_known_modifiers(call: str) -> str:
    into_the_quarter = "-((STRFTIME('%m', 'now') - 1) % 3) || ' months'"
    call = call.replace("'now', 'start of quarter'", f"'now', 'start of month', {into_the_quarter}")
    call = call.replace("'start of week'", "'-6 days', 'weekday 1'")
    call = re.sub(r"(\d+) quarters?'", lambda found: f"{3 * int(found[1])} months'", call)
    return re.sub(r"(\d+) weeks?'", lambda found: f"{7 * int(found[1])} days'", call)


def lost_last_day(context: CheckContext) -> Iterator[Finding]:
    """'2020-05-31 09:00' is later than '2020-05-31', so a range that ends there omits that day."""
    for test in context.query.tree.find_all(exp.LTE, exp.GT, exp.EQ, exp.Between):
        bound = test.args.get("high") or test.expression
        day = bound.this.name if isinstance(bound, exp.Cast) else bound.name
        held = context.column(test.this)
        if held.kind != "date" or all(len(text) <= 10 for text in held.texts):
            continue
        if not (next_day := _day_after(day)):
            continue
        column = context.text(test.this)
        if isinstance(test, exp.GT):
            meant = f"{column} >= '{next_day}'"
        elif isinstance(test, exp.LTE):
            meant = f"{column} < '{next_day}'"
        else:
            first = context.text(test.args.get("low") or bound)
            meant = f"({column} >= {first} AND {column} < '{next_day}')"
        rival = context.rival_with([(test, meant)])
        if effect := context.effect(rival):
            # A range that ends on the 1st is often meant to stop as that day begins.
            may_be_meant = day.endswith("-01") and not isinstance(test, exp.EQ)
            yield Finding(
                "note" if may_be_meant else "doubt",
                f"The date filter cuts at the very start of {day}, not at the end of that day, "
                f"which {effect}.",
                f"{column} holds times of day. To take a day whole, compare with the next one.",
                rival,
            )


def unsortable_date(context: CheckContext) -> Iterator[Finding]:
    """Dates compare rightly as text only when both sides are written year first."""
    uses: dict[exp.Column, list[exp.Column]] = {}
    for column in context.query.tree.find_all(exp.Column):
        is_read_as_a_date = isinstance(column.parent, exp.Date | exp.TsOrDsToTimestamp)
        if (is_read_as_a_date or isinstance(column.parent, RANKING)) and context.column(
            column
        ).texts:
            uses.setdefault(column, []).append(column)
    for column, same in uses.items():
        held = context.column(column)
        bounds = [
            side
            for use in same
            if isinstance(use.parent, exp.Predicate)
            for side in use.parent.iter_expressions()
            if isinstance(side, exp.Literal)
        ]
        fact = f"The {spoken(column.name)} is compared as text, which puts dates out of order"
        if all(map(_YEAR_LAST.match, held.texts)):
            meant = _year_first(context, column)
            is_comparable = meant and not any(map(_is_misfit, bounds))
            rival = context.rival_with((use, str(meant)) for use in same) if is_comparable else None
            effect = context.effect(rival, ordered=True)
            if effect or not rival:
                advice = f"{column.name} is text with the year last. Put it first with SUBSTR."
                yield Finding(
                    "doubt", f"{fact} and {effect}." if effect else f"{fact}.", advice, rival
                )
        elif (
            held.kind == "date"
            and not context.is_typed_date(column)
            and any(map(_is_misfit, bounds))
        ):
            advice = f"{column.name} is text in the form 'YYYY-MM-DD'. Write dates so."
            yield Finding("doubt", f"{fact}.", advice)


def _is_misfit(bound: exp.Literal) -> bool:
    return bound.is_number or not re.match(r"\d{4}(-|$)|$", bound.name)


def _year_first(context: CheckContext, column: exp.Column) -> str | None:
    """Only where every date has two digits for its day and month, and they can be told apart."""
    texts = context.column(column).texts
    if not all(re.match(r"\d\d\D\d\d\D\d{4}", text) for text in texts):
        return None
    days = [start for start in (1, 4) if any(int(t[start - 1 : start + 1]) > 12 for t in texts)]
    if len(days) != 1:
        return None
    day, month = days[0], 5 - days[0]
    year, month_part, day_part = (
        f"SUBSTR({context.text(column)}, {start}, {length})"
        for start, length in ((7, 4), (month, 2), (day, 2))
    )
    parts = (year, "'-'", month_part, "'-'", day_part)
    return f"CONCAT({', '.join(parts)})" if context.query.dialect == "mysql" else " || ".join(parts)


def _day_after(text: str) -> date | None:
    try:
        is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
        return date.fromisoformat(text) + timedelta(1) if is_day else None
    except (ValueError, OverflowError):
        return None
