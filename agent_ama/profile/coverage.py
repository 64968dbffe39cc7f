"""The years, quarters, months and weeks that a column of dates covers only in part."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from agent_ama.profile.columns import ColumnProfile
from agent_ama.timing import are_strays

_DAY = timedelta(1)
_MIN_DAYS_SEEN = 6
_WEEKEND_DAYS = 2
_YEARS_COMPARED = 4


@dataclass(frozen=True)
class Period:
    """One that holds the data's first or last day, which is its `edge`."""

    name: str
    first: date
    last: date
    edge: date
    is_at_the_end: bool

    @property
    def inside(self) -> list[date]:
        return [self.first, self.first + _DAY, self.edge, self.last]

    @property
    def neighbours(self) -> list[date]:
        """In the next period and in nearby years, the day that matches the end this one lacks."""
        years = range(1, _YEARS_COMPARED + 1)
        if self.is_at_the_end:
            return [self.first - _DAY, *(_years_on(self.last + _DAY, -n) - _DAY for n in years)]
        return [self.last + _DAY, *(_years_on(self.first, n) for n in years)]


def partial_periods(held: ColumnProfile, ends: tuple[date, date] | None = None) -> list[Period]:
    """Longest first, those that lack more days than usually lie between two dates of the data.

    `ends` are the first and last day, for a caller that knows them better than the profile.
    """
    seen = sorted({day for text in held.texts if (day := _day(text))})
    if len(seen) < _MIN_DAYS_SEEN or not (ends or held.date_range):
        return []
    gaps = sorted((later - earlier).days for earlier, later in pairwise(seen))
    long_gap = gaps[int(0.95 * len(gaps))]
    found = []
    for edge, is_at_the_end in zip(ends or _ends(held), (False, True), strict=True):
        if not (edge and 1900 < edge.year < 2200):
            continue
        for name, first, last in _periods_around(edge):
            missing = (last - edge if is_at_the_end else edge - first).days
            if missing > max(long_gap, _WEEKEND_DAYS, 0.02 * (last - first).days):
                found.append(Period(name, first, last, edge, is_at_the_end))
    return found


def _ends(held: ColumnProfile) -> list[date | None]:
    """A few mistyped dates in the future are not where the data ends."""
    first, last = map(_day, held.date_range or ())
    days = [day for cell in held.sample if held.complete and (day := _day(str(cell)))]
    past = [day for day in days if day <= date.today()]
    ahead = len(days) - len(past)
    if ahead and past and are_strays(ahead, max(days), len(past), min(past), max(past)):
        last = max(past)
    return [first, last]


def _periods_around(day: date) -> Iterator[tuple[str, date, date]]:
    def months(start: int, count: int) -> tuple[date, date]:
        years, month = divmod(start - 1 + count, 12)
        return date(day.year, start, 1), date(day.year + years, month + 1, 1) - _DAY

    quarter = (day.month + 2) // 3
    yield str(day.year), *months(1, 12)
    yield f"quarter {quarter} of {day.year}", *months(3 * quarter - 2, 3)
    yield f"{day:%B %Y}", *months(day.month, 1)
    for days_in in (day.weekday(), (day.weekday() + 1) % 7):  # From Monday, or from Sunday.
        first = day - days_in * _DAY
        yield f"the week of {spelt(first)}", first, first + 6 * _DAY


def _day(text: str) -> date | None:
    try:
        day = date.fromisoformat(text[:10])
    except ValueError:
        return None
    return day if 1900 < day.year < 2200 else None


def _years_on(day: date, years: int) -> date:
    return date(day.year + years, day.month, 1) + (day.day - 1) * _DAY


def spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
