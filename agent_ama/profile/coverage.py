"""The years, quarters, months and weeks that a column of dates covers only in part."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.date_ranges import are_strays
from agent_ama.vocabulary.calendar import DAY, Period, day_in, from_month, period_around

_MIN_DAYS_SEEN = 6
_NEGLIGIBLE_SHARE = 0.02
_UNLIKELY = 0.03
_GRAINS = ("year", "quarter", "month", "week", "week from Sunday")


class Rhythm:
    """How often rows come, going by the days that have some."""

    def __init__(self, days: Iterable[date]) -> None:
        seen = sorted(set(days))
        gaps = sorted((later - earlier).days for earlier, later in pairwise(seen))
        self._usual_gap = gaps[int(0.99 * len(gaps))] if gaps else 0
        weeks = max((sum(gaps) + 1) / 7, 2)
        times = Counter(day.weekday() for day in seen)
        self._busy_share = [min(times[weekday] / weeks, 1) for weekday in range(7)]

    def would_miss(self, days: Period, whole: Period) -> bool:
        """Whether rows would be expected on these days of `whole`, which lie outside the data.

        A shop that shuts at weekends has a whole month though its last rows are of Friday the 29th.
        """
        if days.days <= _NEGLIGIBLE_SHARE * whole.days:
            return False
        if days.days > self._usual_gap:
            return True
        weekdays = ((days.first.weekday() + n) % 7 for n in range(days.days))
        return math.prod(1 - self._busy_share[weekday] for weekday in weekdays) < _UNLIKELY


@dataclass(frozen=True)
class PartialPeriod:
    """One that holds the data's first or last day, which is its `edge`."""

    period: Period
    edge: date
    is_at_the_end: bool


def partial_periods(
    held: ColumnProfile, ends: Period | None = None, year_starts: int = 1
) -> list[PartialPeriod]:
    """Longest first. `ends` are the first and last day, if the caller knows them better."""
    seen = {day for text in held.texts if (day := day_in(text))}
    if len(seen) < _MIN_DAYS_SEEN or not (ends := ends or _days_covered(held)):
        return []
    rhythm, found = Rhythm(seen), []
    grains = dict.fromkeys(from_month(g, start) for g in _GRAINS for start in (year_starts, 1))
    for edge, is_at_the_end in ((ends.first, False), (ends.last, True)):
        for grain in grains if 1900 < edge.year < 2200 else ():
            whole = period_around(edge, grain)
            outside = (edge + DAY, whole.last) if is_at_the_end else (whole.first, edge - DAY)
            if rhythm.would_miss(Period(*outside), whole):
                found.append(PartialPeriod(whole, edge, is_at_the_end))
    return found


def _days_covered(held: ColumnProfile) -> Period | None:
    """A few mistyped dates in the future are not where the data ends."""
    first, last = map(day_in, held.date_range or ("", ""))
    days = [day for cell in held.sample if held.complete and (day := day_in(cell))]
    past = [day for day in days if day <= date.today()]
    ahead = len(days) - len(past)
    if ahead and past and are_strays(ahead, max(days), len(past), min(past), max(past)):
        last = max(past)
    first, last = first or min(days, default=None), last or max(days, default=None)
    return Period(first, last) if first and last else None
