"""The years, quarters, months and weeks that a column of dates covers only in part."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from agent_ama.profile.columns import ColumnProfile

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


def partial_periods(held: ColumnProfile) -> list[Period]:
    """Longest first, those that lack more days than usually lie between two dates of the data."""
    seen = sorted({day for text in held.texts if (day := _day(text))})
    ends = [day for text in held.date_range or () if (day := _day(text))]
    if len(seen) < _MIN_DAYS_SEEN or len(ends) != 2:
        return []
    gaps = sorted((later - earlier).days for earlier, later in pairwise(seen))
    long_gap = gaps[int(0.95 * len(gaps))]
    found = []
    for edge, is_at_the_end in zip(ends, (False, True), strict=True):
        for name, first, last in _periods_around(edge):
            missing = (last - edge if is_at_the_end else edge - first).days
            if missing > max(long_gap, _WEEKEND_DAYS, 0.02 * (last - first).days):
                found.append(Period(name, first, last, edge, is_at_the_end))
    return found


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
