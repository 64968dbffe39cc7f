"""Months and quarters, which become their first day so that they sort by time."""

import re
from collections.abc import Sequence

from agent_ama.sources.files.types.column_format import Format, if_it_matches, number_in
from agent_ama.sources.files.types.dates import MONTH, YEARS_AHEAD
from agent_ama.vocabulary.calendar_words import MONTHS
from agent_ama.vocabulary.column_words import REFERENCES

_YEAR, _SHORT_YEAR = r"[12]\d{3}", r"\d\d"
_EITHER_YEAR = f"(?:{_YEAR}|{_SHORT_YEAR})"
_NAME = rf"(?:{MONTH})t?\.?"
# 2024-01 is not among them: it sorts rightly as text, and may be the tax year 2011-12.
_MONTH = re.compile(
    rf"(?i){_NAME},?[-/ ]?'?{_EITHER_YEAR}|{_YEAR}[-/ ]?{_NAME}|(?:0[1-9]|1[0-2])/{_YEAR}", re.ASCII
)
_QUARTER = re.compile(
    rf"(?i)(?:q|qtr ?|quarter )[1-4](?:[-/ ]?{_YEAR}|(?:[-/ ]'?|')\d\d)|"
    rf"[1-4]q[- ]?{_EITHER_YEAR}|{_YEAR}[-/ ]?(?:q|qtr ?|quarter )[1-4]",
    re.ASCII,
)
_COULD_BE_A_DAY = re.compile(r"([A-Za-z]{3})[a-zA-Z]*\.?[-/ ]?(0[1-9]|[12]\d|3[01])")
_QUARTERS = (
    "Each quarter in {column} is read as its first day in the calendar year, so Q4 is 1 October. "
    "If your year starts in another month, go by the quarters and not by those dates."
)


def is_period(text: str) -> bool:
    return bool(_MONTH.fullmatch(text) or _QUARTER.fullmatch(text))


def period_formats(name: str, values: Sequence[str]) -> list[Format]:
    if REFERENCES.search(name):
        return []
    if all(map(_QUARTER.fullmatch, values)):
        quarter = f"coalesce({number_in('(?i)^([1-4])q')}, {number_in('(?i)[qr] ?([1-4])')})"
        return [_format("quarter", _QUARTER.pattern, f"{quarter} * 3 - 2", values)]
    if all(map(_MONTH.fullmatch, values)) and not _are_days(name, values):
        named = "month(try_strptime(regexp_extract(«tidy», '[A-Za-z]{3}'), '%b'))"
        month = f"coalesce({named}, {number_in('^(..)')})"
        return [_format("month", _MONTH.pattern, month, values)]
    return []


def _are_days(name: str, values: Sequence[str]) -> bool:
    """Jan-25 may be the 25th. The reading that leaves the fewer gaps is the one that is meant."""
    found = [match for value in values if (match := _COULD_BE_A_DAY.fullmatch(value))]
    if len(found) < len(values) or re.search(r"\b(month|period|mon|year)", name):
        return False
    pairs = [(MONTHS[match[1].lower()], int(match[2])) for match in found]
    as_days = [31 * month + number for month, number in pairs]
    as_months = [12 * number + month for month, number in pairs]
    span = max(as_months) - min(as_months)
    return span >= min(max(as_days) - min(as_days), 3 * len(values))


def _format(period: str, pattern: str, month: str, values: Sequence[str]) -> Format:
    short = number_in(r"(\d\d)$")
    is_ahead = f"2000 + {short} > year(current_date) + {YEARS_AHEAD}"
    century = f"CASE WHEN {is_ahead} THEN 1900 ELSE 2000 END"
    year = f"coalesce({number_in(f'^({_YEAR})')}, {number_in(f'({_YEAR})$')}, {century} + {short})"
    remark = f"holds {period}s, each read as its first day"
    if not all(re.search(_YEAR, value) for value in values):
        remark += f", with two-digit years at most {YEARS_AHEAD} years ahead"
    value = if_it_matches(pattern, f"make_date({year}, {month}, 1)")
    caveat = _QUARTERS if period == "quarter" else ""
    return Format("DATE", value, unit=f"a {period}, as its first day", remark=remark, caveat=caveat)
