"""Periods of the calendar: their days and their names."""

import calendar
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

DAY = timedelta(1)
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
# Not `calendar.month_name`, which follows the locale while the words around it are English.
MONTH_NAMES = ("January", "February", "March", "April", "May", "June", "July", "August",
               "September", "October", "November", "December")  # fmt: skip
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS_IN = MONTHS_IN | {"half": 6}
_ISO = re.compile(r"((?:19|2\d)\d\d)(?:[-/]?(\d\d)(?:[-/]?(\d\d)(?:[ T].*)?)?)?")


def add_months(day: date, months: int) -> date:
    years, month = divmod(day.month - 1 + months, 12)
    longest = calendar.monthrange(day.year + years, month + 1)[1]
    return date(day.year + years, month + 1, min(day.day, longest))


def months_between(earlier: date, later: date) -> int:
    return 12 * (later.year - earlier.year) + later.month - earlier.month


def spelt(day: date) -> str:
    return f"{day.day} {MONTH_NAMES[day.month - 1]} {day.year}"


def day_in(cell: object) -> date | None:
    """Of an ISO date or time. The years 1 and 9999 stand for "always" and "never"."""
    try:
        day = date.fromisoformat(str(cell)[:10])
    except ValueError:
        return None
    return day if 1 < day.year < 9999 else None


def from_month(grain: str, year_starts: int) -> str:
    """The grain of years, halves or quarters where the year starts in that month."""
    is_moved = year_starts != 1 and _MONTHS_IN.get(grain.partition(" ")[0], 1) > 1
    return f"{grain} from month {year_starts}" if is_moved else grain


def first_month(grain: str) -> int:
    """The month in which the years of this grain start."""
    return int(grain.partition(" from month ")[2] or 1)


@dataclass(frozen=True, order=True)
class Period:
    """From `first` to `last`, both included. With no `grain`, it is just so many days.

    A grain is a day, week, month, quarter, half or year; "week from Sunday"; or from `from_month`.
    """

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
        """As in a sentence: "March 2024", "the week of 4 March 2024"."""
        if self.noun == "month":
            return f"{MONTH_NAMES[self.first.month - 1]} {self.first.year}"
        if self.noun == "week":
            return f"the week of {spelt(self.first)}"
        if self.noun in ("quarter", "half") or self.grain == "year":
            return self.short_name
        if self.first == self.last:
            return spelt(self.first)
        start = spelt(self.first)
        if self.first.year == self.last.year:
            is_one_month = self.first.month == self.last.month
            start = str(self.first.day) if is_one_month else start.rpartition(" ")[0]
        return f"{start} to {spelt(self.last)}"

    @property
    def short_name(self) -> str:
        """As in a table or on an axis: "Mar 2024", "Q1 2024/25"."""
        first, opens = self.first, first_month(self.grain)
        if self.noun == "month":
            return f"{MONTH_NAMES[first.month - 1][:3]} {first.year}"
        if self.noun not in _MONTHS_IN:
            return str(first)
        year = first.year - (first.month < opens)
        years = str(year) if opens == 1 else f"{year}/{(year + 1) % 100:02}"
        number = (first.month - opens) % 12 // _MONTHS_IN[self.noun] + 1
        return years if self.noun == "year" else f"{self.noun[0].upper()}{number} {years}"

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last

    def like(self, day: date, other: "Period") -> date:
        """The day that is as far into this period as `day` is into the other."""
        if self.noun not in _MONTHS_IN:
            return min(self.first + (day - other.first), self.last)
        return min(add_months(day, months_between(other.first, self.first)), self.last)

    def previous(self) -> "Period":
        if self.grain:
            return period_around(self.first - DAY, self.grain)
        return Period(self.first - self.days * DAY, self.first - DAY)


def period_around(day: date, grain: str) -> Period:
    if months := _MONTHS_IN.get(grain.partition(" ")[0]):
        first = add_months(day.replace(day=1), -((day.month - first_month(grain)) % months))
        return Period(first, add_months(first, months) - DAY, grain)
    if grain == "day":
        return Period(day, day, grain)
    first = day - ((day.weekday() + (grain != "week")) % 7) * DAY
    return Period(first, first + 6 * DAY, grain)


def period_between(first: date, last: date, year_starts: int = 1) -> Period:
    """With its grain, if these are the ends of a month, a quarter or a year."""
    wholes = (period_around(first, from_month(grain, year_starts)) for grain in MONTHS_IN)
    exact = (whole for whole in wholes if (whole.first, whole.last) == (first, last))
    return next(exact, Period(first, last))


def iso_period(text: str) -> Period | None:
    """The year, month or day that 2024, 2024-03, 202403 or 2024-03-05 10:00 is."""
    if not (parts := _ISO.fullmatch(text)):
        return None
    try:
        first = date(int(parts[1]), int(parts[2] or 1), int(parts[3] or 1))
    except ValueError:
        return None
    return period_around(first, "day" if parts[3] else "month" if parts[2] else "year")


def grain_of_days(days: Collection[date], said: str = "") -> str:
    """What they stand for, if they all open a week, month, quarter or year. `said` is a guess.

    Two firsts of January may be chance. Three are years, unless they are said to be months.
    """
    if not days or said == "day":
        return "day"
    is_evident = len(days) > 2 and not said
    if said != "week" and all(day.day == 1 for day in days):
        months = {day.month for day in days}
        if months == {1} and (said == "year" or is_evident):
            return "year"
        if months <= {1, 4, 7, 10} and (said == "quarter" or is_evident):
            return "quarter"
        return "month" if said or len(days) > 1 else "day"
    weekdays = {day.weekday() for day in days}
    if weekdays in ({0}, {6}) and (said == "week" or is_evident):
        return "week" if weekdays == {0} else "week from Sunday"
    return "day"
