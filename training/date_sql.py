"""Dates and periods, as people say them and as each engine writes them."""

import calendar
import random
from datetime import date, timedelta

_SECONDS = {"hours": 3600, "minutes": 60}
_SQLITE_PERIODS = {
    "day": "DATE({0})",
    "week": "DATE({0}, '-6 days', 'weekday 1')",
    "month": "strftime('%Y-%m', {0})",
    "quarter": "strftime('%Y', {0}) || '-Q' || ((strftime('%m', {0}) + 2) / 3)",
    "year": "strftime('%Y', {0})",
    "weekday": "strftime('%w', {0})",
}
_QUARTER_BACK = "DATE('now', 'start of month', -((strftime('%m', 'now') - 1) % 3{}) || ' months')"
# When this one began, and when the one before did.
_SQLITE_STARTS = {
    "week": ("DATE('now', '-6 days', 'weekday 1')", "DATE('now', '-13 days', 'weekday 1')"),
    "month": ("DATE('now', 'start of month')", "DATE('now', 'start of month', '-1 month')"),
    "quarter": (_QUARTER_BACK.format(""), _QUARTER_BACK.format(" + 3")),
    "year": ("DATE('now', 'start of year')", "DATE('now', 'start of year', '-1 year')"),
}
_OTHER_PERIODS = {
    "duckdb": {"month": "strftime({0}, '%Y-%m')", "weekday": "dayname({0})"},
    "postgres": {"month": "to_char({0}, 'YYYY-MM')", "weekday": "to_char({0}, 'FMDay')"},
}


def period(unit: str, day: object, dialect: str) -> str:
    if dialect == "sqlite":
        return _SQLITE_PERIODS[unit].format(day)
    forms = _OTHER_PERIODS[dialect] | {"year": "EXTRACT(YEAR FROM {0})", "day": "CAST({0} AS DATE)"}
    return forms.get(unit, "date_trunc('{1}', {0})").format(day, unit)


def in_year(year: int, day: object, dialect: str) -> str:
    return f"{period('year', day, dialect)} = {repr(str(year)) if dialect == 'sqlite' else year}"


def between(start: object, end: object, unit: str, dialect: str) -> str:
    if dialect == "sqlite":
        days = f"julianday({end}) - julianday({start})"
        return days if unit == "days" else f"({days}) * {86_400 // _SECONDS[unit]}"
    span = f"{end} - {start}"
    return span if unit == "days" else f"EXTRACT(EPOCH FROM {span}) / {_SECONDS[unit]}"


def some_period(
    day: object, span: tuple[date, date], dialect: str, rng: random.Random, *, is_long: bool
) -> tuple[str, str]:
    """The words for a period, and the test that a day is in it. A long one is a year."""
    if rng.random() < 0.35 and not is_long:
        return _up_to_today(day, dialect, rng)
    at = span[0] + timedelta(rng.randint(0, (span[1] - span[0]).days))
    year, month, quarter = at.year, calendar.month_name[at.month], (at.month + 2) // 3
    by_month = period("month", day, dialect)
    latest = span[1].year - (at.month > span[1].month)
    last = rng.randint(at.month, 12)

    def months(first: int, final: int) -> str:
        end = date(year + final // 12, final % 12 + 1, 1)
        return f"{day} >= '{date(year, first, 1)}' AND {day} < '{end}'"

    in_quarter = months(quarter * 3 - 2, quarter * 3)
    ordinal = ("first", "second", "third", "fourth")[quarter - 1]
    options = [
        *[(f"{word} {year}", in_year(year, day, dialect)) for word in ("in", "in", "in", "during")],
        (f"in {month} {year}", f"{by_month} = '{at:%Y-%m}'"),
        (f"for {month[:3]} {year}", f"{by_month} = '{at:%Y-%m}'"),
        (f"in {month}", f"{by_month} = '{latest}-{at:%m}'"),
        (f"in Q{quarter} {year}", in_quarter),
        (f"in the {ordinal} quarter of {year}", in_quarter),
        rng.choice(
            [
                (f"in the first half of {year}", months(1, 6)),
                (f"in the second half of {year}", months(7, 12)),
            ]
        ),
        (f"since {at.day} {month} {year}", f"{day} >= '{at}'"),
        rng.choice(
            [
                (f"before {year}", f"{day} < '{year}-01-01'"),
                (f"after {year - 1}", f"{day} >= '{year}-01-01'"),
            ]
        ),
        (f"on {month} {at.day}, {year}", f"{period('day', day, dialect)} = '{at}'"),
    ]
    if last > at.month:
        words = f"from {month} to {calendar.month_name[last]} {year}"
        options.append((words, months(at.month, last)))
    return rng.choice(options[:4] if is_long else options)


def _up_to_today(day: object, dialect: str, rng: random.Random) -> tuple[str, str]:
    unit, count = rng.choice(
        [("day", 7), ("day", 30), ("day", 90), ("month", 3), ("month", 6), ("year", 2)]
    )
    whole = rng.choice(("week", "week", "month", "month", "quarter", "year", "year"))
    if dialect == "sqlite":
        ago, yesterday = f"DATE('now', '-{count} {unit}s')", "DATE('now', '-1 day')"
        start, before = _SQLITE_STARTS[whole]
    else:
        ago, yesterday = f"CURRENT_DATE - INTERVAL '{count} {unit}s'", "CURRENT_DATE - 1"
        start = f"date_trunc('{whole}', CURRENT_DATE)"
        length = "3 months" if whole == "quarter" else f"1 {whole}"
        before = f"{start} - INTERVAL '{length}'"
    return rng.choice(
        [
            (f"in the last {count} {unit}s", f"{day} >= {ago}"),
            (f"over the past {count} {unit}s", f"{day} >= {ago}"),
            *[(f"{words} {whole}", f"{day} >= {start}") for words in ("this", "so far this")],
            *[(f"last {whole}", f"{day} >= {before} AND {day} < {start}")] * 3,
            ("yesterday", f"{period('day', day, dialect)} = {yesterday}"),
        ]
    )
