"""The year, quarter, month or day that the name of a column or a table stands for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import pairwise
from typing import Literal

from agent_ama.support.text import fold
from agent_ama.vocabulary.calendar_words import FOLDED_MONTHS

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = rf"(?:{_YEAR}|(?P<short>\d\d))"
_MONTH = rf"(?P<name>{'|'.join(FOLDED_MONTHS)})"
_NUMBER = r"(?P<month>0?[1-9]|1[0-2])"
_FORMS = [
    re.compile(rf"(?<![a-z\d]){form}(?![a-z\d])")
    for form in (
        rf"{_YEAR} {_NUMBER} (?P<day>\d\d)(?: 00 00(?: 00)?)?",
        rf"{_MONTH} {_ANY_YEAR}",
        rf"{_YEAR} {_MONTH}",
        rf"q (?P<quarter>[1-4]) (?:fy )?{_ANY_YEAR}",
        rf"(?:fy )?{_YEAR} q (?P<quarter>[1-4])",
        rf"{_YEAR}(?: m | |(?=\d\d)){_NUMBER}",
        rf"{_NUMBER} {_YEAR}",
        rf"(?:fy |yr |[xy] )?{_YEAR}(?: yr (?P=year))?",
        r"fy (?P<short>\d\d)",
        _MONTH,
        r"q (?P<quarter>[1-4])",
    )
]
_WRITTEN_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y")
_SPAN_OF_YEARS = re.compile(
    r"(?i)(?:fy[ _]?|(?<!\d))((?:19|20)\d\d)(?: ?[-/–] ?|_)?(?:19|20)?(\d\d)(?![-/_]?\d\d|\d)"
)
Unit = Literal["year", "quarter", "month", "date"]
UNITS: tuple[Unit, ...] = ("date", "month", "quarter", "year")
"""The finest first."""


@dataclass(frozen=True)
class PeriodInName:
    """`rest` is what else the name says, as "sales" in "Sales 2024". A part not given is 0."""

    unit: Unit
    year: int = 0
    number: int = 0
    day: int = 0
    rest: str = ""
    label: str = ""

    @property
    def order(self) -> tuple[int, int, int]:
        return self.year, self.number, self.day


def words_of(name: str) -> list[str]:
    """Digits are split from letters, as in `pop2020`."""
    return re.findall(r"[a-z]+|\d+", fold(name))


def periods_of(names: Sequence[str]) -> dict[str, PeriodInName]:
    """Those of the names that hold a period. Read together, since `2011-12` can be two things."""
    spans = _spans_of_years(names)
    found = _written_days(names) | {name: period for name, period in spans.items() if period}
    short = {}
    for name in names:
        text = " ".join(words_of(name))
        match = next(filter(None, (form.search(text) for form in _FORMS)), None)
        if match and name not in found and name not in spans and (period := _period(match)):
            found[name] = period
            if match.groupdict().get("short") and period.unit == "month":
                short[name] = period.year * 12 + period.number
    if any(b - a != 1 for a, b in pairwise(sorted(set(short.values())))):  # "Jan 12" is a day.
        found = {name: period for name, period in found.items() if name not in short}
    if all(period.day == 1 for period in found.values() if period.unit == "date"):
        found = {n: replace(p, unit="month", day=0) if p.day else p for n, p in found.items()}
    return {name: found[name] for name in names if name in found}


def _period(match: re.Match[str]) -> PeriodInName | None:
    parts = match.groupdict(default="")
    year = int(parts.get("year") or 0)
    if short := parts.get("short"):
        year = datetime.strptime(short, "%y").year
    month = FOLDED_MONTHS.get(parts.get("name", "")) or int(parts.get("month") or 0)
    rest = _rest(match)
    if day := int(parts.get("day") or 0):
        with suppress(ValueError):
            return PeriodInName("date", *date(year, month, day).timetuple()[:3], rest)
        return None
    if quarter := parts.get("quarter"):
        return PeriodInName("quarter", year, int(quarter), rest=rest)
    return PeriodInName("month" if month else "year", year, month, rest=rest)


def _written_days(names: Sequence[str]) -> dict[str, PeriodInName]:
    """Of two readings that both fit, the one whose days run in order; failing that, the months."""
    written = [name for name in names if re.fullmatch(r"\d\d?[-/.]\w{1,3}[-/.]\d{2,4}", name)]
    readings = []
    for form in _WRITTEN_DAYS if written else ():
        with suppress(ValueError):
            readings.append([datetime.strptime(name, form).date() for name in written])
    if not readings:
        return {}
    days = max(readings, key=lambda days: (days == sorted(days), {d.day for d in days} == {1}))
    return {
        n: PeriodInName("date", d.year, d.month, d.day) for n, d in zip(written, days, strict=True)
    }


def _spans_of_years(names: Sequence[str]) -> dict[str, PeriodInName | None]:
    """Financial years, unless the names run as months do. One that is mistyped is no period."""
    matches = {name: match for name in names if (match := _SPAN_OF_YEARS.search(name))}
    pairs = {name: (int(match[1]), int(match[2])) for name, match in matches.items()}
    spans = {name for name, (year, second) in pairs.items() if (year + 1) % 100 == second}
    months = sorted({12 * year + second for year, second in pairs.values() if 1 <= second <= 12})
    run_as_months = any(later - earlier < 12 for earlier, later in pairwise(months))
    if not spans or (run_as_months and 2 * len(spans) <= len(pairs)):
        return {}
    return {
        name: PeriodInName(
            "year", pairs[name][0], rest=_rest(match), label=match[0].replace("_", "-")
        )
        if name in spans
        else None
        for name, match in matches.items()
    }


def _rest(match: re.Match[str]) -> str:
    return " ".join(words_of(f"{match.string[: match.start()]} {match.string[match.end() :]}"))
