"""Periods and lengths of time, as each engine writes them."""

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.arithmetic import SECONDS_IN
from agent_ama.vocabulary.calendar import WEEKDAY_NAMES

_SECONDS = {unit.upper(): seconds for unit, seconds in SECONDS_IN.items()}
_STANDARD = {
    "YEAR": "EXTRACT(YEAR FROM {0})",
    "QUARTER": "CAST(date_trunc('quarter', {0}) AS DATE)",
    "WEEK": "CAST(date_trunc('week', {0}) AS DATE)",
    "DAY": "CAST({0} AS DATE)",
    "MONTHNAME": "EXTRACT(MONTH FROM {0})",
    "WEEKDAY_NUMBER": "EXTRACT(ISODOW FROM {0})",
    "HOUR": "EXTRACT(HOUR FROM {0})",
    "TODAY": "CURRENT_DATE",
    "month's day": "CAST(CONCAT({0}, '-01') AS DATE)",
    "first day": "make_date(CAST({0} AS INTEGER), CAST({1} AS INTEGER), 1)",
    "days between": "{1} - {0}",
    "days after": "{0} + ({1}) * INTERVAL '1' DAY",
    "seconds between": "EXTRACT(EPOCH FROM {1} - {0})",
    "seconds in": "EXTRACT(EPOCH FROM {0})",
    "YEARS": "EXTRACT(YEAR FROM age({1}, {0}))",
    "MONTHS": "12 * EXTRACT(YEAR FROM age({1}, {0})) + EXTRACT(MONTH FROM age({1}, {0}))",
}
_SQLITE_MONTHS = (
    "12 * (strftime('%Y', {1}) - strftime('%Y', {0})) + strftime('%m', {1}) - strftime('%m', {0})"
    " - (strftime('%d', {1}) < strftime('%d', {0}))"
)
_FORMS = {
    "duckdb": _STANDARD | {"MONTH": "strftime({0}, '%Y-%m')", "WEEKDAY": "dayname({0})"},
    "postgres": _STANDARD | {
        "MONTH": "to_char({0}, 'YYYY-MM')",
        "WEEKDAY": "to_char({0}, 'FMDay')",
    },
    "spark": _STANDARD | {
        "MONTH": "date_format({0}, 'yyyy-MM')",
        "WEEKDAY": "date_format({0}, 'EEEE')",
        "WEEKDAY_NUMBER": "weekday({0})",
        "days between": "datediff({1}, {0})",
        "seconds between": "timestampdiff(SECOND, {0}, {1})",
        "seconds in": "CAST(CAST({0} AS INTERVAL SECOND) AS BIGINT)",
        "YEARS": "timestampdiff(YEAR, {0}, {1})",
        "MONTHS": "timestampdiff(MONTH, {0}, {1})",
    },
    "mysql": _STANDARD | {
        "QUARTER": "CONCAT(YEAR({0}), '-Q', QUARTER({0}))",
        "MONTH": "DATE_FORMAT({0}, '%Y-%m')",
        "WEEK": "DATE({0} - INTERVAL WEEKDAY({0}) DAY)",
        "WEEKDAY": "DAYNAME({0})",
        "WEEKDAY_NUMBER": "WEEKDAY({0})",
        "first day": "MAKEDATE({0}, 1) + INTERVAL ({1} - 1) MONTH",
        "days after": "{0} + INTERVAL ({1}) DAY",
        "days between": "DATEDIFF({1}, {0})",
        "seconds between": "TIMESTAMPDIFF(SECOND, {0}, {1})",
        "seconds in": "TIME_TO_SEC({0})",
        "YEARS": "TIMESTAMPDIFF(YEAR, {0}, {1})",
        "MONTHS": "TIMESTAMPDIFF(MONTH, {0}, {1})",
    },
    "sqlite": {
        "YEAR": "CAST(strftime('%Y', {0}) AS INTEGER)",
        "QUARTER": "strftime('%Y', {0}) || '-Q' || ((CAST(strftime('%m', {0}) AS INT) + 2) / 3)",
        "MONTH": "strftime('%Y-%m', {0})",
        "WEEK": "DATE({0}, '-6 days', 'weekday 1')",
        "DAY": "DATE({0})",
        "MONTHNAME": "CAST(strftime('%m', {0}) AS INTEGER)",
        "WEEKDAY": "strftime('%w', {0})",
        "WEEKDAY_NUMBER": "(strftime('%w', {0}) + 6) % 7",
        "HOUR": "CAST(strftime('%H', {0}) AS INTEGER)",
        "TODAY": "DATE('now')",
        "month's day": "({0} || '-01')",
        "first day": "DATE('0000-01-01', ({0}) || ' years', ({1} - 1) || ' months')",
        "days after": "DATE({0}, ({1}) || ' days')",
        "days between": "julianday({1}) - julianday({0})",
        "seconds between": "strftime('%s', {1}) - strftime('%s', {0})",
        "seconds in": "strftime('%s', {0}) - strftime('%s', '00:00')",
        "YEARS": f"({_SQLITE_MONTHS}) / 12",
        "MONTHS": _SQLITE_MONTHS,
    },
}  # fmt: skip
_MYSQL_STARTS = {
    "year": "MAKEDATE(YEAR(CURRENT_DATE), 1)",
    "quarter": "MAKEDATE(YEAR(CURRENT_DATE), 1) + INTERVAL (QUARTER(CURRENT_DATE) - 1) QUARTER",
    "month": "CURRENT_DATE - INTERVAL (DAYOFMONTH(CURRENT_DATE) - 1) DAY",
    "week": "CURRENT_DATE - INTERVAL WEEKDAY(CURRENT_DATE) DAY",
}
_SQLITE_STARTS = {
    "year": ", 'start of year'",
    "quarter": ", 'start of month', -((strftime('%m', 'now') - 1) % 3) || ' months'",
    "month": ", 'start of month'",
    "week": ", '-6 days', 'weekday 1'",
    "day": "",
}
_STEPS = {"day": (1, "day"), "week": (7, "day"), "month": (1, "month"), "quarter": (3, "month"),
          "year": (1, "year")}  # fmt: skip


def of_dates(function: str, dialect: str, *days: str) -> str:
    """`function` is one of the short query's, such as MONTH or YEARS."""
    form = _FORMS[dialect][function]
    if "{1}" in form and not days[1:]:
        raise ShortQueryError("I could not tell which two dates to measure between. Name them.")
    return form.format(*days)


def length_of_time(unit: str, dialect: str, *ends: str) -> str:
    """Between two moments, or in one stored duration. With its fraction."""
    seconds = of_dates("seconds between" if ends[1:] else "seconds in", dialect, *ends)
    return seconds if unit == "SECONDS" else f"({seconds}) / {_SECONDS[unit]}.0"


def weekday_value(day: int, dialect: str) -> str:
    """What WEEKDAY gives for this day, counted from 0 for Sunday."""
    return str(day) if dialect == "sqlite" else WEEKDAY_NAMES[day - 1]


def from_today(start: str, steps: int, unit: str, dialect: str) -> str:
    """The first day of the present `start`, such as "month", moved on by so many of `unit`."""
    size, unit = _STEPS[unit]
    steps *= size
    if dialect == "sqlite":
        move = f", '{steps:+} {unit}s'" if steps else ""
        return f"DATE('now'{_SQLITE_STARTS[start]}{move})"
    first = "CURRENT_DATE"
    if start != "day":
        first = _MYSQL_STARTS[start] if dialect == "mysql" else f"date_trunc('{start}', {first})"
    move = f" {'-' if steps < 0 else '+'} INTERVAL '{abs(steps)}' {unit.upper()}"
    return first + move if steps else first
