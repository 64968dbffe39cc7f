"""What an expression makes of a date, however each engine writes it."""

import re

from sqlglot import exp

from agent_ama.shape import Unit
from agent_ama.vocabulary.calendar import MONTHS_IN, from_month

_FROM_SUNDAY, _FROM_MONDAY = "weekday (Sunday is 0)", "weekday (Monday is 1)"
_FORMATS = {
    "%Y": "year", "%m": "month", "%Y-%m": "year and month", "%d": "day of the month",
    "%Y-%m-%d": "calendar day", "%m-%d": "month and day", "%H": "hour", "%M": "minute",
    "%w": _FROM_SUNDAY, "%u": _FROM_MONDAY, "%A": "weekday", "%B": "month name",
    "%W": "week (from the first Monday)", "%Y-%W": "year and week (from the first Monday)",
    "%j": "day of the year", "%s": "seconds since 1970",
}  # fmt: skip
_UNITS = {"day": "day of the month", "dow": _FROM_SUNDAY, "isodow": _FROM_MONDAY,
          "doy": "day of the year", "epoch": "seconds"}  # fmt: skip
_FUNCTIONS: dict[type[exp.Expr], str] = {
    exp.Year: "year", exp.Quarter: "quarter", exp.Month: "month", exp.Week: "week",
    exp.Day: "day of the month", exp.DayOfMonth: "day of the month", exp.Hour: "hour",
    exp.DayOfYear: "day of the year", exp.DayOfWeekIso: _FROM_MONDAY, exp.Dayname: "weekday",
    exp.Monthname: "month name",
}  # fmt: skip
TRUNCATIONS = {"mm": "month", "mon": "month", "yy": "year", "yyyy": "year"}
# sqlglot puts these round the argument of a function of dates; the query has nothing there.
_IMPLIED = (exp.TsOrDsToTimestamp, exp.TsOrDsToDate, exp.TimeStrToTime)
_GRAINS = {
    "year": "year", "year and month": "month", "calendar day": "day", "month": "month number",
    "quarter": "quarter number", "week": "week number", "day of the month": "day number",
    "week (from the first Monday)": "week number", "hour": "hour number",
    "year and week (from the first Monday)": "week label", "month name": "month name",
    "weekday": "weekday name", _FROM_SUNDAY: "weekday from Sunday 0",
    _FROM_MONDAY: "weekday from Monday 1", "weekday (Sunday is 1)": "weekday from Sunday 1",
}  # fmt: skip
_FIRST_CHARACTERS = {4: "year", 7: "month", 10: "day"}
_TIME_UNITS: dict[str, Unit] = {"second": "seconds", "minute": "minutes", "hour": "hours",
                                "day": "days", "year": "years"}  # fmt: skip


def part_of(node: exp.Expr) -> tuple[str, exp.Expr] | None:
    """Which part of which date `node` takes."""
    name, whole = "", node.this
    if isinstance(node, exp.TimeToStr) and not node.args.get("zone"):
        name = _FORMATS.get(node.text("format").replace("strict", ""), "")
    elif isinstance(node, exp.Extract):
        name, whole = _UNITS.get(node.name.lower(), node.name.lower()), node.expression
    elif called(node) in ("date_part", "datepart") and len(node.expressions) == 2:
        unit, whole = node.expressions
        name = _UNITS.get(unit.name.lower(), unit.name.lower()) if unit.is_string else ""
    elif called(node) == "weekday" and len(node.expressions) == 1:
        name, whole = "weekday number", node.expressions[0]
    elif isinstance(node, exp.DayOfWeek):
        name = _FROM_SUNDAY if node.args.get("zero_based") else "weekday (Sunday is 1)"
    elif len(list(node.iter_expressions())) == 1:
        name = _FUNCTIONS.get(type(node), "")
    return (name, given(whole)) if name else _quarter(node)


def _quarter(node: exp.Expr) -> tuple[str, exp.Expr] | None:
    """SQLite has no function for it, so it is worked out from the month."""
    cast = node.find(exp.Cast) if isinstance(node, exp.Div | exp.Add) else None
    month = part_of(cast.this) if cast and cast.to.is_type("int") else None
    if not (cast and month and month[0] == "month"):
        return None
    divisions = [division.args.get("typed") for division in node.find_all(exp.Div)]
    shape = node.transform(lambda n: exp.var("m") if n == cast else n).sql("sqlite")
    is_quarter = all(divisions) and shape in ("(m + 2) / 3", "(m - 1) / 3 + 1", "((m - 1) / 3) + 1")
    return ("quarter", month[1]) if is_quarter else None


def called(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def given(node: exp.Expr) -> exp.Expr:
    return node.this if isinstance(node, _IMPLIED) and not node.args.get("format") else node


def grain_of(node: exp.Expr, dialect: str) -> tuple[str, exp.Expr] | None:
    """The period that `node` makes of a date, and that date.

    The year of the date three months earlier is a year that starts in April.
    """
    grain, whole = "", node.this
    if opening := _opening_of_a_moved_year(node):
        return opening
    if found := part_of(node):
        numbering = "weekday from Sunday 0" if dialect == "duckdb" else "weekday from Monday 0"
        grain, whole = _GRAINS.get(found[0], numbering * (found[0] == "weekday number")), found[1]
    elif isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        unit = node.text("unit").lower()
        grain = TRUNCATIONS.get(unit, unit)
        grain = grain if grain in (*MONTHS_IN, "week", "day") else ""
    elif isinstance(node, exp.Date | exp.TsOrDsToDate) and not node.expressions:
        grain = "" if node.args.get("zone") else "day"
    elif isinstance(node, exp.Substring) and node.text("start") == "1":
        length = node.text("length")
        grain = _FIRST_CHARACTERS.get(int(length), "") if length.isdecimal() else ""
    if not (grain and isinstance(whole, exp.Expr)):
        return None
    earlier, months = _months_back(given(whole).unnest())
    is_a_year = grain == "year" and not isinstance(node, exp.DateTrunc | exp.TimestampTrunc)
    if months and (is_a_year or grain == "quarter number"):
        return from_month(grain, months + 1), earlier
    return grain, given(whole)


def _opening_of_a_moved_year(node: exp.Expr) -> tuple[str, exp.Expr] | None:
    """`DATE_TRUNC('year', day - INTERVAL 3 MONTH) + INTERVAL 3 MONTH` is a first of April."""
    start, step = node.this, node.args.get("expression")
    if not (isinstance(node, exp.Add) and isinstance(start, exp.DateTrunc | exp.TimestampTrunc)):
        return None
    (day, months), unit = _months_back(start.this.unnest()), start.text("unit").lower()
    is_undone = isinstance(step, exp.Interval) and step.name == str(months)
    return (from_month(unit, months + 1), day) if is_undone and unit in MONTHS_IN else None


def _months_back(node: exp.Expr) -> tuple[exp.Expr, int]:
    """`day - INTERVAL 3 MONTH` is that day and 3, as each engine writes it."""
    if called(node) == "date" and node.expressions[1:]:
        found = re.fullmatch(r"-(\d\d?) months?", node.expressions[-1].name)
        return node.expressions[0], int(found[1]) % 12 if found else 0
    step = node.expression if isinstance(node, exp.Sub | exp.DateSub) else None
    if isinstance(step, exp.Interval) and step.text("unit").lower().startswith("month"):
        return node.this, int(step.name) % 12 if step.name.isdecimal() else 0
    return node, 0


def is_today(node: exp.Expr) -> bool:
    is_now = isinstance(node, exp.CurrentDate | exp.CurrentTimestamp)
    is_a_text = node.is_string and node.name == "now" and isinstance(node.parent, exp.Func)
    return is_now or is_a_text or called(node) in ("now", "today")


def seconds_in(node: exp.Expr) -> exp.Expr | None:
    """The length of time that `node` gives in seconds."""
    found = part_of(node)
    if isinstance(node, exp.TimeToUnix) or called(node) == "time_to_sec":
        return next(node.iter_expressions())
    return found[1] if found and found[0] == "seconds" else None


def time_between(node: exp.Expr) -> tuple[Unit, exp.Expr, exp.Expr] | None:
    """The unit, the start and the end, if `node` may take one date from another."""
    ends = [node.expression, node.this]
    if isinstance(node, exp.DateDiff | exp.TimestampDiff):
        unit = _TIME_UNITS.get(node.text("unit").lower().removesuffix("s") or "day")
        return (unit, given(ends[0]), given(ends[1])) if unit else None
    if not isinstance(node, exp.Sub):
        return None
    start, end = (next(e.iter_expressions(), e) if called(e) == "julianday" else e for e in ends)
    return "days", start, end
