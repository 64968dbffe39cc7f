"""Calendar periods: their days, their names, and those that people's words mean."""

import re
from dataclasses import dataclass
from datetime import date

from agent_ama.checks.grounding.periods import Period, periods_in
from agent_ama.profile.coverage import spelt
from agent_ama.timing import DAY, MONTHS_IN, add_months, months_between

_FISCAL_YEARS = tuple(f"year from month {month}" for month in range(2, 13))
GRAINS = ("day", "week", "week from Sunday", "month", "quarter", "year", *_FISCAL_YEARS)
_MONTHS = MONTHS_IN | {"half": 6} | dict.fromkeys(_FISCAL_YEARS, 12)


@dataclass(frozen=True, order=True)
class Span:
    """With no `grain`, it is just so many days."""

    first: date
    last: date
    grain: str = ""

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def noun(self) -> str:
        return self.grain.partition(" ")[0] or "period"

    @property
    def name(self) -> str:
        first = self.first
        match self.noun:
            case "day":
                return spelt(first)
            case "week":
                return f"the week of {spelt(first)}"
            case "month":
                return f"{first:%B %Y}"
            case "quarter":
                return f"Q{(first.month + 2) // 3} {first.year}"
            case "half":
                return f"H{(first.month + 5) // 6} {first.year}"
            case "year" if first.month == 1:
                return str(first.year)
        start = spelt(first)
        if first.year == self.last.year:
            start = str(first.day) if first.month == self.last.month else start.rpartition(" ")[0]
        return f"{start} to {spelt(self.last)}"

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last

    def like(self, day: date, other: "Span") -> date:
        """The day that is as far into this period as `day` is into the other."""
        if self.grain not in _MONTHS:
            return min(self.first + (day - other.first), self.last)
        return min(add_months(day, months_between(other.first, self.first)), self.last)

    def previous(self) -> "Span":
        if self.grain:
            return around(self.first - DAY, self.grain)
        return Span(self.first - self.days * DAY, self.first - DAY)


def around(day: date, grain: str) -> Span:
    if months := _MONTHS.get(grain):
        opens = 2 + _FISCAL_YEARS.index(grain) if grain in _FISCAL_YEARS else 1
        first = add_months(day.replace(day=1), -((day.month - opens) % months))
        return Span(first, add_months(first, months) - DAY, grain)
    if grain == "day":
        return Span(day, day, grain)
    first = day - ((day.weekday() + (grain != "week")) % 7) * DAY
    return Span(first, first + 6 * DAY, grain)


def periods_named(text: str) -> list[Period]:
    """Empty unless the text names periods and nothing else."""
    found = periods_in(text := text.title())
    rest = text
    for start, end, _ in reversed(found):
        rest = rest[:start] + rest[end:]
    is_all = not re.sub(r"(?i)\b(the|week|of|vs|versus|against|and|to|with)\b|\W", "", rest)
    return [period for *_, period in found if not period.weekday] if is_all else []


def span_of(period: Period, latest: date, grain_of_a_day: str) -> Span:
    """With no year given, the last such period to begin by `latest`. May raise ValueError."""
    grain = {3: "quarter", 6: "half"}.get(period.length, "month") if period.month else "year"
    first = date(period.year or latest.year, period.month or 1, period.day or 1)
    if not period.year and first > latest:
        first = first.replace(year=first.year - 1)
    return around(first, grain_of_a_day if period.day else grain)
