"""Dates as people write them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.types.column_format import Format
from agent_ama.vocabulary.names import name_hints

MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_MONTH = rf"(?P<b>{MONTH})t?\.?"
_WEEKDAY = r"(?:(?P<a>(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?),? )?"
_YEAR = r"(?P<Y>\d{4}|\d\d)"
_ZONE = (
    r"(?:(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?|UTC|Z|(?-i:[A-Z]{1,4}T|MSK|[A-Z][a-z]+/[\w/]+))"
    r"(?: \([A-Z ]+\))?"
)
_CLOCK = (
    r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:\.(?P<f>\d{1,9}))?)?"
    rf"(?: ?(?P<p>[ap]m))?(?: ?(?P<zone>{_ZONE}))?"
)
_TIME = rf"(?:(?:,? +(?:at )?|T){_CLOCK})?"
# `x` and `y` are a day and a month, in an order that only the whole column can tell.
_SPELLINGS = [
    re.compile(_WEEKDAY + date, re.IGNORECASE | re.ASCII)
    for date in (
        rf"(?P<Y>[1-9]\d{{3}})([-/.])(?P<m>\d\d?)\3(?P<d>\d\d?){_TIME}",
        rf"(?P<Y>[1-9]\d{{3}})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]{_TIME}",
        rf"(?P<x>\d\d?)([-/])(?P<y>\d\d?)\3{_YEAR}{_TIME}",
        rf"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<Y>\d{{4}}){_TIME}",
        rf"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<Y>\d\d){_TIME}",
        rf"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}{_TIME}",
        rf"{_MONTH}[- ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<Y>\d{{4}}){_TIME}",
        rf"{_MONTH} +(?P<d>\d\d?) {_CLOCK} (?P<Y>\d{{4}})",
    )
]
_TWO_NUMBERS = re.compile(r"\d\D+\d")  # A day and a year. It spares most text all of those.
# A cast is quicker than a pattern. Each of these has one length.
_ISO_LENGTHS = {"%Y-%m-%d": 10, "%Y-%m-%d %H:%M:%S": 19, "%Y-%m-%dT%H:%M:%S": 19}
_ISO = r"[1-9]\d{3}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?"
_ORDERS = {
    "day-first": {"x": "d", "y": "m"},
    "month-first": {"x": "m", "y": "d"},
    "year-first": {"x": "Y", "y": "m", "Y": "d"},
}
_SERIALS = range(20_000, 60_000)  # 1954 to 2064, in days as spreadsheets count them
_ZEROS = str.maketrans("123456789", "0" * 9)
YEARS_AHEAD = 20


def spelling(text: str) -> re.Match[str] | None:
    forms = _SPELLINGS if _TWO_NUMBERS.search(text) else ()
    return next(filter(None, (form.fullmatch(text) for form in forms)), None)


def is_date(text: str) -> bool:
    """Whether it could be one with the day first, or the month."""
    if not (match := spelling(text)):
        return False
    return "x" not in match.re.groupindex or 0 < min(int(match["x"]), int(match["y"])) <= 12


def date_formats(name: str, values: Sequence[str]) -> list[Format]:
    """Two, where 01/02/2026 could be in January or in February."""
    if name_hints(name).is_date and (form := _as_digits(values)):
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
    # Dates that differ only in their digits are written in one way.
    ways = {(m.string.translate(_ZEROS), m.re.pattern, m["zone"]): m for m in found}
    return [
        _format([*ways.values()], order, is_open, ahead) for order in _ORDERS if possible[order]
    ]


def _as_digits(values: Sequence[str]) -> Format | None:
    if all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", value) for value in values):
        value = "CASE WHEN length(«tidy») = 8 THEN try_strptime(«tidy», '%Y%m%d')::DATE END"
        return Format("DATE", value)
    if all(re.fullmatch(r"(19|20)\d{6}T\d{6}", value) for value in values):
        return Format("TIMESTAMP", "try_strptime(«tidy», '%Y%m%dT%H%M%S')")
    are_serials = all(re.fullmatch("[0-9]{5}", v) and int(v) in _SERIALS for v in values)
    if are_serials and (len(values) == 1 or not all(v.endswith("00") for v in values)):
        fits = "regexp_full_match(«tidy», '[2-5][0-9]{4}')"
        value = f"CASE WHEN {fits} THEN DATE '1899-12-30' + TRY_CAST(«tidy» AS INTEGER) END"
        return Format("DATE", value, remark="holds a spreadsheet's day numbers, read as dates")
    return None


def _format(
    found: Collection[re.Match[str]], order: str, is_open: bool, years_ahead: int
) -> Format:
    # Given a two-digit year, %Y would take it for the first century; so %y goes first.
    patterns = sorted({_pattern(match, order) for match in found}, key=lambda p: ("%Y" in p, p))
    listing = " ".join(patterns)
    tries, remark = _tries([pattern for pattern in patterns if "%y" not in pattern]), ""
    if short := _tries([pattern for pattern in patterns if "%y" in pattern]):
        day = f"coalesce({', '.join(short)})"
        late = f"{day} > current_date + INTERVAL {years_ahead} YEAR"
        tries.insert(0, f"{day} - to_years(CASE WHEN {late} THEN 100 ELSE 0 END)")
        remark = f"has two-digit years, taken to be at most {years_ahead} years ahead"
    stamp = f"coalesce({', '.join(tries)})"
    sql_type = "TIMESTAMP" if "%M" in listing else "DATE"
    value = f"CASE WHEN {stamp} > TIMESTAMP '999-01-01' THEN {stamp}::{sql_type} END"
    if length := _ISO_LENGTHS.get(patterns[0]):
        is_plain = f"strlen(«raw») = {length} AND «raw» >= '1'"
        value = f"coalesce(CASE WHEN {is_plain} THEN TRY_CAST(«raw» AS {sql_type}) END, {value})"
    form = Format(sql_type, value, ("dates", order) if is_open else None, remark=remark, plain=_ISO)
    return _in_zones(form, {match["zone"].upper() for match in found if match["zone"]})


def _tries(patterns: Sequence[str]) -> list[str]:
    """Given a list of patterns, DuckDB carries parts of one try over to the next."""
    return [
        f"try_strptime({cell}, {literal(pattern)})::TIMESTAMP"
        for cell in ("«raw»", "«tidy»")
        for pattern in patterns
    ]


def _in_zones(form: Format, zones: Collection[str]) -> Format:
    """A zone is passed over, so that each time stays on its own local day."""
    offsets = set(map(_offset, zones))
    if not zones or offsets == {0}:
        return replace(form, unit="UTC" if zones else "")
    form = replace(form, unit="local time", remark=form.remark or "keeps its local times")
    if None in offsets:  # PST and PDT are one place in winter and in summer.
        is_one_place = len({re.sub("[SD]T$", "T", z).replace("GMT", "BT") for z in zones}) == 1
    else:
        minutes = [offset or 0 for offset in offsets]
        is_one_place = max(minutes) - min(minutes) <= 60
    if is_one_place:
        return form
    caveat = "The times in {column} are from several zones, and each is its own local time."
    return replace(form, caveat=caveat, keeps_text=True)


def _offset(zone: str) -> int | None:
    """In minutes."""
    if found := re.search(r"([-+]\d\d??)(?::?(\d\d))?\b(?!:)", zone):
        hours, minutes = int(found[1]), int(found[2] or 0)
        return hours * 60 + (minutes if hours >= 0 else -minutes)
    return 0 if zone in ("Z", "UTC", "GMT") else None


def _pattern(match: re.Match[str], order: str) -> str:
    """The text with each part replaced by its strptime code. A zone stays as it is."""
    pattern, parts = match.string, match.groupdict() | {"zone": None}
    for part in sorted(filter(parts.get, parts), key=match.start, reverse=True):
        code, length = _ORDERS[order].get(part, part), len(match[part])
        if code in "ab" and length > 3:
            code = code.upper()
        elif code == "Y" and length == 2:
            code = "y"
        elif code == "H" and parts["p"]:
            code = "I"
        elif code == "f" and length > 6:
            code = "n"
        pattern = f"{pattern[: match.start(part)]}%{code}{pattern[match.end(part) :]}"
    return pattern
