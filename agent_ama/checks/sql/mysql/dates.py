"""Zero dates, arithmetic on the digits of dates and times, and zones that the server lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.mysql.misreading import (
    ARITHMETIC,
    MATHS,
    ROUNDINGS,
    Change,
    casts_to_a_number,
    compared_with,
    is_a_number,
    settled,
    user_of,
)
from agent_ama.corrections import ColumnRef
from agent_ama.sources.dialects import MYSQL
from agent_ama.support.text import spoken

MAX_ROWS_SEARCHED = 200_000
LONGEST_TIME = "838:59:59"
_BEFORE_ANY_DATA = re.compile(r"0$|0000|0001|1000|1900")
_TYPES = {"date": "date", "datetime": "moment", "timestamp": "moment", "time": "time"}
_GIVES = {
    "date": {"currentdate", "tsordstodate", "date", "lastday", "utcdate", "makedate"},
    "moment": {"currenttimestamp", "now", "sysdate", "utctimestamp", "converttimezone"},
    "time": {"currenttime", "curtime", "time", "timediff", "sec_to_time", "timefromparts"},
}
_FORMATS = (exp.TimeToStr, exp.TsOrDsToTimestamp, exp.TsOrDsToDate, exp.Cast)
_PASSES_ON = (exp.Min, exp.Max, exp.Nullif, exp.Window, exp.Lag, exp.Lead, exp.DateAdd, exp.DateSub)
_COUNTED_BY = {"date": "TO_DAYS", "moment": "TO_SECONDS", "time": "TIME_TO_SEC"}
_HOURS = "TIME_TO_SEC({}) / 3600"
_CLOCK_DIGITS = re.compile(r"\d\d?(00|15|30|45)00")
_DATE_UNITS = (
    (1900, 2200, "YEAR({})"),
    (190_000, 220_000, "EXTRACT(YEAR_MONTH FROM {})"),
    (10**8, 10**10, "UNIX_TIMESTAMP({})"),
)


def zero_dates(context: CheckContext) -> Iterator[Finding]:
    """0000-00-00 stands for no date, yet is earlier than any, is counted, and is not NULL."""
    uses: dict[ColumnRef, list[exp.Column]] = defaultdict(list)
    for column in context.query.tree.find_all(exp.Column):
        ref = context.ref(column)
        if ref and _TYPES.get(context.declared_type(column)) in ("date", "moment"):
            uses[ref].append(column)
    for ref, columns in uses.items():
        misled = list(filter(_may_take_zero_for_a_date, columns))
        if not misled or any(map(_asks_for_zero, columns)) or not _has_zero_dates(context, ref):
            continue
        draft = context.draft()
        for column in map(draft.twin, misled):
            if isinstance(column.parent, exp.Ordered):
                column.parent.set("nulls_first", False)
            column.replace(context.expression(f"NULLIF({context.text(column)}, 0)"))
        rival = context.rival(draft)
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"The {spoken(ref[1])} column has the zero date 0000-00-00 where there is no date. "
                f"That was taken for a real date, which {effect}.",
                f"{ref[1]} has zero dates where it has none. Use NULLIF({ref[1]}, 0).",
                rival,
            )


def _may_take_zero_for_a_date(column: exp.Column) -> bool:
    """Not where it is only listed, or where a blank would be dropped although it should not be."""
    user, select = user_of(column), column.parent_select
    is_a_listing = select is column.root() and not (select and select.args.get("group"))
    while is_a_listing and isinstance(user, _FORMATS):
        user = user_of(user)
    return not isinstance(user, exp.Select | exp.Alias | exp.Group | exp.NEQ)


def _asks_for_zero(column: exp.Column) -> bool:
    """`left_on = '0000-00-00'`, `YEAR(left_on) = 0` and `left_on < '1900-01-01'` are meant."""
    test = column.find_ancestor(exp.Predicate, exp.Select)
    if not isinstance(test, exp.EQ | exp.LT | exp.LTE | exp.In | exp.Like):
        return False
    bounds = [side.name for side in test.iter_expressions() if isinstance(side, exp.Literal)]
    return not test.find(exp.DateDiff) and any(map(_BEFORE_ANY_DATA.match, bounds))


def _has_zero_dates(context: CheckContext, ref: ColumnRef) -> bool:
    """They are a column's default, so a table that has any has them early on."""
    if context.profile.column(ref).has_zero_dates:
        return True
    table, column = map(context.database.quote, ref)
    first_rows = f"SELECT {column} FROM {table} LIMIT {MAX_ROWS_SEARCHED}"
    found = context.prober(f"SELECT 1 FROM ({first_rows}) AS t WHERE {column} = 0 LIMIT 1")
    return bool(found and found.rows)


def _kind(context: CheckContext, node: exp.Expr) -> str:
    """ "date", "moment" or "time"; empty for anything else."""
    node = context.query.source(node)
    if isinstance(node, exp.Column):
        return _TYPES.get(context.declared_type(node), "")
    if isinstance(node, exp.Cast):
        return _TYPES.get(context.text(node.to).lower(), "")
    if isinstance(node, exp.Select):
        return _kind(context, node.selects[0])
    if choices := _choices(node):
        return next(filter(None, (_kind(context, choice) for choice in choices)), "")
    if isinstance(node, ROUNDINGS):
        kind = _kind(context, node.this)
        return kind if kind in ("moment", "time") and _rounds_times_as_times(context) else ""
    is_moved = isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval)
    if is_moved or isinstance(node, _PASSES_ON):
        return _kind(context, node.this)
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    return next((kind for kind, names in _GIVES.items() if name in names), "")


def _choices(node: exp.Expr) -> list[exp.Expr]:
    """The values of which it gives one."""
    if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least):
        return list(node.iter_expressions())
    if isinstance(node, exp.Case | exp.If):
        return [part for part in node.iter_expressions() if part.arg_key != "this"]
    return []


def _rounds_times_as_times(context: CheckContext) -> bool:
    """MariaDB does. MySQL rounds their digits."""
    found = context.prober("SELECT ROUND(CAST('01:00:00' AS TIME))")
    return bool(found and ":" in str(found.rows[0][0]))


def added_times(context: CheckContext) -> Iterator[Finding]:
    """07:45:00 and 08:30:00 add up to 157500."""
    as_times: list[Change] = []
    as_seconds: list[Change] = []
    for total in context.query.tree.find_all(exp.Sum, exp.Avg):
        if _kind(context, total.this) != "time":
            continue
        seconds = f"TIME_TO_SEC({context.text(total.this)})"
        is_shown = isinstance(user_of(total), exp.Select | exp.Alias | exp.Ordered)
        if is_shown and total.parent_select is context.query.tree:
            meant = f"SEC_TO_TIME(ROUND({total.key.upper()}({seconds})))"
            name = f"{'total' if isinstance(total, exp.Sum) else 'average'} {context.words(total)}"
            is_unnamed = isinstance(total.parent, exp.Select)
            as_times.append((total, f"{meant} AS {MYSQL.quoted(name)}" if is_unnamed else meant))
        else:
            as_seconds.append((total.this, seconds))
    yield from settled(
        context,
        [*as_times, *as_seconds],
        "Times are added up by their digits, as if 07:45:00 were 74,500",
        "SUM and AVG read a TIME by its digits. Use TIME_TO_SEC(x), which is in seconds.",
        is_certain=not as_seconds,
    )


def longest_time(context: CheckContext) -> Iterator[Finding]:
    """No TIME is longer than 838:59:59, so a greater total comes out as just that."""
    cells = (cell for row in context.result.rows for cell in row) if context.result else ()
    if not any(str(cell).lstrip("-").startswith(LONGEST_TIME[:6]) for cell in cells):
        return
    calls = [c for c in context.query.tree.find_all(exp.Anonymous) if _kind(context, c) == "time"]
    hours = [
        (call, f"ROUND(({context.text(call.expressions[0])}) / 3600, 2)")
        for call in calls
        if call.name.lower() == "sec_to_time" and isinstance(call.parent, exp.Select | exp.Alias)
    ]
    if calls:
        yield Finding(
            "doubt",
            f"A length of time stops at {LONGEST_TIME} here, so the true one is longer.",
            f"A TIME stops at {LONGEST_TIME}. Give hours instead: the seconds / 3600.",
            context.rival_with(hours),
        )


def date_digits(context: CheckContext) -> Iterator[Finding]:
    """2025-03-01 less 2025-02-27 is 74, and 2025-01-31 plus 1 is 20250132."""
    found = [
        (node, *meant)
        for node in context.query.tree.find_all(*ARITHMETIC, exp.Avg)
        if (meant := _as_meant(context, node))
    ]
    yield from settled(
        context,
        [(node, sql) for node, sql, _ in found],
        "Dates or times are worked out by their digits, as if 2025-01-31 were 20,250,131",
        "Arithmetic reads a date or time by its digits. Use DATEDIFF, TIMESTAMPDIFF, INTERVAL or "
        "TIME_TO_SEC.",
        is_certain=all(is_certain for _, _, is_certain in found),
    )


def _as_meant(context: CheckContext, node: exp.Expr) -> tuple[str, bool] | None:
    """With whether that is certain. A difference of moments could be wanted in any unit."""
    left, first = _kind(context, node.this), context.text(node.this)
    if isinstance(node, exp.Avg):
        is_of_days = left in ("date", "moment")
        return (f"FROM_DAYS(ROUND(AVG(TO_DAYS({first}))))", False) if is_of_days else None
    other = node.expression
    right, second = _kind(context, other), context.text(other)
    asks_for_a_dates_digits = second == "0" and left != "time"
    if not (left or right) or isinstance(other, exp.Interval) or asks_for_a_dates_digits:
        return None
    if isinstance(node.this, exp.Interval):
        return None
    if "time" in (left, right) and {left, right} <= {"time", ""}:
        sides = (
            f"TIME_TO_SEC({sql})" if kind else sql for kind, sql in ((left, first), (right, second))
        )
        this, expression = map(context.expression, sides)
        return context.text(type(node)(this=this, expression=expression)), False
    if isinstance(node, exp.Sub) and left == right == "date":
        return f"DATEDIFF({first}, {second})", True
    if isinstance(node, exp.Sub) and left and right not in ("", "time"):
        return f"TIMESTAMPDIFF(SECOND, {second}, {first})", False
    if isinstance(node, exp.Add | exp.Sub) and left and not right:
        move = "DATE_ADD" if isinstance(node, exp.Add) else "DATE_SUB"
        if other.is_string:
            return (f"DATEDIFF({first}, {second})", False) if isinstance(node, exp.Sub) else None
        return f"{move}({first}, INTERVAL ({second}) DAY)", left == "date" and other.is_int
    if isinstance(node, exp.Add) and right == "time":
        return f"TIMESTAMP({first}, {second})", False
    if isinstance(node, exp.Sub) and right == "date" and node.this.is_string:
        return f"DATEDIFF({first}, {second})", False
    return None


def as_a_number(context: CheckContext) -> Iterator[Finding]:
    """As a number, 01:45:00 is 14500. A date's digits are fair as a key, but not in a sum."""
    changes = []
    for call in context.query.tree.find_all(exp.Cast, *ROUNDINGS, *MATHS):
        is_a_cast = isinstance(call, exp.Cast)
        if _kind(context, call) or (is_a_cast and not casts_to_a_number(call)):
            continue
        kind = _kind(context, call.this)
        is_worked_with = isinstance(user_of(call), exp.Add | exp.Sub | exp.Sum | exp.Avg)
        if kind == "time" or (kind and (is_worked_with or not is_a_cast)):
            changes.append((call.this, f"{_COUNTED_BY[kind]}({context.text(call.this)})"))
    yield from settled(
        context,
        changes,
        "A date or time is made a number by its digits (01:45:00 is 14,500), not by its seconds "
        "or days",
        "As a number, a date or time is its digits. Use TIME_TO_SEC(x), in seconds, or TO_DAYS(x).",
        is_certain=False,
    )


def bare_number(context: CheckContext) -> Iterator[Finding]:
    """Every date is later than 2024, and every shift is longer than 8."""
    changes = []
    for node in context.query.tree.find_all(exp.Column, exp.Func):
        bounds = compared_with(node)
        if not bounds or not (kind := _kind(context, node)):
            continue
        are_numbers = all(is_a_number(context, b) and not _kind(context, b) for b in bounds)
        if are_numbers and (form := _in_unit_of(bounds, kind)):
            value = node.this if isinstance(node, ROUNDINGS) else node  # FLOOR(took) = 2 hours
            changes.append((value, form.format(context.text(value))))
    yield from settled(
        context,
        changes,
        "A date or time is compared with a number by its digits, not as a year or a length of time",
        "Beside a number, a date or time is read by its digits. Use YEAR(x) or TIME_TO_SEC(x).",
        is_certain=False,
    )


def _in_unit_of(bounds: Sequence[exp.Expr], kind: str) -> str | None:
    """The likeliest unit, as SQL around `{}`. None for 0, 20240131 or 93000, which are digits."""
    numbers = [abs(float(bound.to_py())) for bound in bounds if bound.is_number]
    if len(numbers) < len(bounds):
        is_stored = all(isinstance(bound, exp.Column) for bound in bounds)
        return _HOURS if kind == "time" and is_stored else None
    most = max(numbers)
    if kind != "time":
        return next((form for low, high, form in _DATE_UNITS if low < most < high), None)
    if not most or all(_CLOCK_DIGITS.fullmatch(f"{number:.0f}") for number in numbers):
        return None
    return _HOURS if most < 100 else "TIME_TO_SEC({})"


def unknown_zone(context: CheckContext) -> Iterator[Finding]:
    """CONVERT_TZ gives NULL for a zone's name, unless the server's zone tables were loaded."""
    for call in context.query.tree.find_all(exp.ConvertTimezone):
        zones = [call.args["source_tz"], call.args["target_tz"]]
        tried = [
            context.text(z) if not z.find(exp.Column) else _a_zone_in(context, z) for z in zones
        ]
        found = context.prober(f"SELECT CONVERT_TZ('2020-01-15', {', '.join(tried)})")
        if found and found.rows[0][0] is None:
            yield Finding(
                "doubt",
                "This server does not know a time zone that the query names, so the converted "
                "times are all blank. Its administrator can load the time zone tables.",
                "CONVERT_TZ gives NULL, as the server does not know that zone by name. Give "
                "offsets such as '+00:00', with a CASE for summer time if the dates need one.",
            )
            return


def _a_zone_in(context: CheckContext, zone: exp.Expr) -> str:
    """One that the column holds."""
    return context.database.literal(next(iter(context.column(zone).texts), "+00:00"))
