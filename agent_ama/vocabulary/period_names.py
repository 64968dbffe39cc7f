"""Years, quarters, months, days and weekdays, as sentences, cells and column names write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

from agent_ama.vocabulary import calendar
from agent_ama.vocabulary.calendar_words import MONTHS, ORDINALS, OTHER_MONTHS, WEEKDAYS


class PeriodName(NamedTuple):
    """Zero is for a part that is not given. A quarter is `length` 3 from its first `month`.

    `weekday` runs from 1 for Sunday.
    """

    year: int = 0
    month: int = 0
    day: int = 0
    length: int = 1
    weekday: int = 0

    def agrees(self, other: "PeriodName") -> bool:
        """Whether they overlap, going by the parts that both give."""
        if self.year and other.year and self.year != other.year:
            return False
        if self.day and other.day and self.day != other.day:
            return False
        if self.weekday and other.weekday and self.weekday != other.weekday:
            return False
        if self.month and other.month:
            return -self.length < self.month - other.month < other.length
        return True

    def shares_a_part(self, other: "PeriodName") -> bool:
        return bool(
            (self.year and other.year)
            or (self.month and other.month)
            or (self.weekday and other.weekday)
        )

    def is_between(self, first: "PeriodName", last: "PeriodName") -> bool:
        parts = [part for part in range(3) if self[part] and first[part] and last[part]]
        low, own, high = ([period[part] for part in parts] for period in (first, self, last))
        return low <= own <= high or self.agrees(first) or self.agrees(last)

    def as_coarse_as(self, other: "PeriodName") -> "PeriodName":
        month = (self.month - 1) // other.length * other.length + 1 if self.month else 0
        return PeriodName(
            self.year if other.year else 0,
            month if other.month else 0,
            self.day if other.day else 0,
            other.length,
            self.weekday if other.weekday else 0,
        )

    @property
    def grain(self) -> str:
        """Empty for a weekday alone."""
        if self.day or not self.month:
            return "day" if self.day else "year" if self.year else ""
        return {3: "quarter", 6: "half"}.get(self.length, "month")

    def resolve(self, latest: date, year_starts: int = 1) -> calendar.Period:
        """With no year given, the last such period to begin by `latest`. May raise ValueError.

        Where the year starts in April, 2024 and Q1 2024 both begin on 1 April 2024.
        """
        grain = calendar.from_month(self.grain, year_starts)
        first = date(self.year or latest.year, self.month or 1, self.day or 1)
        first = calendar.add_months(first, calendar.first_month(grain) - 1)
        while not self.year and first > latest:
            first = first.replace(year=first.year - 1)
        return calendar.period_around(first, grain)


_YEAR = r"(?:1[89]|20)\d\d(?![\d%]|[.,]\d)"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_TH = r"(?:st|nd|rd|th|er|\.)?"
_ALL_MONTHS = OTHER_MONTHS | MONTHS
_OF_YEAR = rf"(?:,?[ -](?:of |del? )?(?P<year>{_YEAR}))?"
_ISO = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d)(?:[ T]\d\d:\d\d.*)?)?")
_SHORT_YEAR = re.compile(r"(?i)([a-z]{3,9}|q[1-4])(?:-| ?')(\d\d)")
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?<!\d)(?P<year>\d{4})[-/](?P<month>0[1-9]|1[0-2])"
        r"(?:[-/](?P<day>\d\d)(?:[ T]\d\d:[\d:]+\d)?)?(?!\d)",
        rf"(?<![\d.])(?P<day>{_DAY})[./](?P<month>1[0-2]|0?[1-9])[./](?P<year>{_YEAR})",
        rf"(?<![\d.])(?P<month>1[0-2]|0?[1-9])/(?:(?P<day>{_DAY})/)?(?P<year>{_YEAR})",
        r"(?:(?P<year>\d{4})\s?年\s?)?(?P<month>\d\d?)\s?月(?:(?P<day>\d\d?)[日号])?",
        rf"(?:(?<![\d.,])(?:(?P<from>{_DAY}){_TH}(?: to | and | bis | au | al | ?[-–] ?))?"
        rf"(?P<day>{_DAY}){_TH} (?:of |de )?)?\b(?P<name>{'|'.join(_ALL_MONTHS)})(?![^\W\d])"
        rf"(?: (?P<after>{_DAY}){_TH}(?:(?: to |[-–])(?P<to>{_DAY}))?(?![\d%]|[.,]\d))?{_OF_YEAR}",
        rf"(?P<year>{_YEAR})[-年 ]?(?P<unit>[qh])(?P<number>[1-4])(?!\d)",
        rf"(?<![a-z])(?P<unit>[qh])(?P<number>[1-4])(?!\d){_OF_YEAR}",
        rf"\b(?P<ordinal>{'|'.join(ORDINALS)})[ -]"
        rf"(?P<unit>quarter|quartal|trimestre|half|halbjahr)\b{_OF_YEAR}",
        rf"\b(?P<weekday>{'|'.join(WEEKDAYS)})s?\b",
        rf"(?<![\d$€£#])(?<!\d[.,])(?P<year>{_YEAR})年?",
    )
]


def periods_in(text: str, *, is_english: bool = True) -> list[tuple[int, int, PeriodName]]:
    """Each period with its start and end, in the order written."""
    found: list[tuple[int, int, PeriodName]] = []
    taken: set[int] = set()
    for form in _FORMS:
        for match in form.finditer(text):
            if taken.isdisjoint(range(*match.span())):
                for start, end, period in _read(match, is_english):
                    found.append((start, end, period))
                    taken.update(range(start, end))
    return sorted(found)


def _read(match: re.Match[str], is_english: bool) -> Iterator[tuple[int, int, PeriodName]]:
    parts = {name: text.lower() for name, text in match.groupdict().items() if text}
    start, end = match.span()
    year, month, day = (int(parts.get(name, 0)) for name in ("year", "month", "day"))
    if "weekday" in parts:
        yield start, end, PeriodName(weekday=WEEKDAYS.get(parts["weekday"], 0) + 1)
    elif "unit" in parts:
        length = 6 if parts["unit"].startswith("h") else 3
        number = int(parts.get("number") or ORDINALS.get(parts["ordinal"], 1))
        yield start, end, PeriodName(year, (number - 1) * length + 1, length=length)
    elif "name" not in parts:
        yield start, end, PeriodName(year, month, day)
    elif _is_a_month(match["name"], is_english):
        month = _ALL_MONTHS[parts["name"]]
        if "from" in parts:
            yield start, match.end("from"), PeriodName(year, month, int(parts["from"]))
            start = match.start("day")
        if "after" in parts and (day or not is_english):
            end = match.end("name")
        elif "to" in parts:
            yield start, match.end("after"), PeriodName(year, month, int(parts["after"]))
            start, day = match.start("to"), int(parts["to"])
        elif "after" in parts:
            day = int(parts["after"])
        yield start, end, PeriodName(year, month, day)


def _is_a_month(word: str, is_english: bool) -> bool:
    if word.lower() in OTHER_MONTHS and not is_english:
        return True
    return word.lower() in MONTHS and word[0].isupper()


def parse_period(text: str) -> PeriodName | None:
    """The period that a text is, if it is nothing else: 2024-09, Sept 2024, Sep-24 or 09/2024."""
    if iso := _ISO.fullmatch(text):
        year, month, day = int(iso[1]), int(iso[2]), int(iso[3] or 0)
        with suppress(ValueError):
            weekday = date(year, month, day).isoweekday() % 7 + 1
            return PeriodName(year, month, day, weekday=weekday)
        return PeriodName(year, month)
    if short := _SHORT_YEAR.fullmatch(text):
        text = f"{short[1]} {datetime.strptime(short[2], '%y').year}"
    found = periods_in(text.title()) if len(text) < 30 else []
    return found[0][2] if len(found) == 1 and found[0][:2] == (0, len(text)) else None


def only_periods(text: str) -> list[PeriodName]:
    """Empty unless the text names periods and nothing else, as "May against June" does."""
    found = periods_in(text := text.title())
    rest = text
    for start, end, _ in reversed(found):
        rest = rest[:start] + rest[end:]
    is_all = not re.sub(r"(?i)\b(the|week|of|vs|versus|against|and|to|with)\b|\W", "", rest)
    return [period for *_, period in found if not period.weekday] if is_all else []
