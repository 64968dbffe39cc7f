"""Dates as people write them."""

import re
from collections.abc import Sequence

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.formats import Format

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_WEEKDAY = r"(?:(?P<a>(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?),? )?"
_YEAR = r"(?P<Y>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:,? +|T)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:\.(?P<f>\d{1,6}))?)?"
    r"(?: ?(?P<p>[ap]m))?(?: ?(?:UTC|Z|(?P<z>[-+]\d\d(?::?\d\d)?)))?)?"
)
# `x` and `y` are a day and a month, in an order that only the whole column can tell.
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _TIME, re.IGNORECASE | re.ASCII)
    for date in (
        r"(?P<Y>[1-9]\d{3})([-/.])(?P<m>\d\d?)\3(?P<d>\d\d?)",
        rf"(?P<x>\d\d?)([-/])(?P<y>\d\d?)\3{_YEAR}",
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<Y>\d{4})",
        r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<Y>\d\d)",
        rf"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<b>{_MONTH})\.?,?[-/ ]?{_YEAR}",
        rf"(?P<b>{_MONTH})\.?[- ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<Y>\d{{4}})",
    )
]
_ORDERS = {
    "day-first": {"x": "d", "y": "m"},
    "month-first": {"x": "m", "y": "d"},
    "year-first": {"x": "Y", "y": "m", "Y": "d"},
}
_NAMED_AS_A_DATE = re.compile(r"\b(date|datum|fecha|dob)\b|^day$")
_SERIALS = range(20_000, 60_000)  # 1954 to 2064, in days as spreadsheets count them
YEARS_AHEAD = 20


def spelling(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(text) for form in _SPELLINGS)), None)


def date_formats(name: str, values: Sequence[str]) -> list[Format]:
    """Two, where 01/02/2026 could be in January or in February."""
    if _NAMED_AS_A_DATE.search(name) and (form := _as_digits(values)):
        return [form]
    found = []
    for value in values:
        if not (match := spelling(value)):
            return []
        found.append(match)
    pairs = [(int(m["x"]), int(m["y"])) for m in found if "x" in m.re.groupindex]
    possible = {
        "day-first": all(second <= 12 for _, second in pairs),
        "month-first": all(first <= 12 for first, _ in pairs) and any(a != b for a, b in pairs),
    }
    is_short = re.compile(r"\d\d-(0\d|1[0-2])-([0-2]\d|3[01])\b").match
    possible["year-first"] = all(map(is_short, values))
    possible["day-first"] &= all(0 < first <= 31 for first, _ in pairs)
    is_open = possible["year-first"] or any(first != second for first, second in pairs)
    ahead = 0 if re.search(r"birth|\b(dob|born)\b", name) else YEARS_AHEAD
    return [_format(found, order, is_open, ahead) for order in _ORDERS if possible[order]]


def _as_digits(values: Sequence[str]) -> Format | None:
    if all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", value) for value in values):
        value = "CASE WHEN length(«tidy») = 8 THEN try_strptime(«tidy», '%Y%m%d')::DATE END"
        return Format("DATE", value)
    if all(re.fullmatch("[0-9]{5}", value) and int(value) in _SERIALS for value in values):
        fits = "regexp_full_match(«tidy», '[2-5][0-9]{4}')"
        value = f"CASE WHEN {fits} THEN DATE '1899-12-30' + TRY_CAST(«tidy» AS INTEGER) END"
        return Format("DATE", value, remark="holds a spreadsheet's day numbers, read as dates")
    return None


def _format(found: Sequence[re.Match[str]], order: str, is_open: bool, years_ahead: int) -> Format:
    # Given a two-digit year, %Y would take it for the first century; so %y goes first.
    patterns = sorted({_pattern(match, order) for match in found}, key=lambda p: ("%Y" in p, p))
    listing = " ".join(patterns)
    # Given a list of patterns, DuckDB carries one row's time zone over to the next.
    tries = (
        f"try_strptime({cell}, {literal(pattern)})::TIMESTAMP"
        for cell in ("«raw»", "«tidy»")
        for pattern in patterns
    )
    stamp = f"coalesce({', '.join(tries)})"
    remark = ""
    if "%y" in listing:
        if "%Y" not in listing:
            late = f"{stamp} > current_date + INTERVAL {years_ahead} YEAR"
            stamp = f"({stamp} - to_years(CASE WHEN {late} THEN 100 ELSE 0 END))"
        remark = f"has two-digit years, taken to be at most {years_ahead} years ahead"
    if "%z" in listing:
        remark = "has times from several zones, converted to UTC"
    sql_type = "TIMESTAMP" if "%M" in listing else "DATE"
    value = f"nullif(greatest({stamp}, TIMESTAMP '999-01-01'), TIMESTAMP '999-01-01')::{sql_type}"
    choice = ("dates", order) if is_open else None
    return Format(sql_type, value, choice, "UTC" if "%z" in listing else "", remark)


def _pattern(match: re.Match[str], order: str) -> str:
    """The text with each part replaced by its strptime code."""
    pattern, parts = match.string, match.groupdict()
    for part in sorted(filter(parts.get, parts), key=match.start, reverse=True):
        code, length = _ORDERS[order].get(part, part), len(parts[part])
        if code in "ab" and length > 3:
            code = code.upper()
        elif code == "Y" and length == 2:
            code = "y"
        elif code == "H" and parts["p"]:
            code = "I"
        pattern = f"{pattern[: match.start(part)]}%{code}{pattern[match.end(part) :]}"
    return pattern
