"""The periods that a query covers, and how each moves on with today or with the data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from agent_ama.vocabulary.calendar import DAY, MONTHS_IN, add_months, months_between

Unit = Literal["day", "week", "month", "quarter", "year"]
Anchor = Literal["today", "data", "export"]
AS_GIVEN = "as given"
_CODE = re.compile(r"%(-?)(\d?)(.)")


def start_of(day: date, unit: Unit, origin: date) -> date:
    """The first day of the period that holds `day`, where one such period starts at `origin`."""
    if step := MONTHS_IN.get(unit):
        return add_months(origin.replace(day=1), months_between(origin, day) // step * step)
    return day - (day - origin).days % 7 * DAY if unit == "week" else day


@dataclass(frozen=True)
class Edge:
    """Where a period starts, or the day after it ends. With no `unit`, it stays on `day`.

    Otherwise it lies `months` and `days` from the start of the unit that holds the anchor, which
    is first put forward by `lead` days. One such unit starts at `origin`.
    """

    day: date
    unit: Unit | None = None
    origin: date = date.min
    months: int = 0
    days: int = 0
    lead: int = 0

    def moved(self, anchor: date) -> "Edge":
        if not self.unit:
            return self
        start = start_of(anchor + self.lead * DAY, self.unit, self.origin)
        return replace(self, day=add_months(start, self.months) + self.days * DAY)


@dataclass(frozen=True)
class Slot:
    """The query's literal number `position`, which is `days` from one edge, written in `form`."""

    position: int
    form: str
    is_at_the_end: bool = False
    days: int = 0


@dataclass(frozen=True)
class MovingPeriod:
    """The days from `first` up to, but not including, `after`. It may be open at one end.

    If it `is_a_reference`, the query works its period out from that day.
    """

    first: Edge | None
    after: Edge | None
    slots: tuple[Slot, ...]
    is_a_reference: bool = False

    @property
    def edges(self) -> list[Edge]:
        return [edge for edge in (self.first, self.after) if edge]

    @property
    def last_named(self) -> date:
        """Its last day, or its first if it has no end."""
        return self.after.day - DAY if self.after else self.edges[0].day

    @property
    def moves(self) -> bool:
        return any(edge.unit for edge in self.edges)

    def moved(self, anchor: date) -> "MovingPeriod":
        first, after = (edge and edge.moved(anchor) for edge in (self.first, self.after))
        return replace(self, first=first, after=after)

    def day_of(self, slot: Slot) -> date:
        return self.edges[-1 if slot.is_at_the_end else 0].day + slot.days * DAY


@dataclass(frozen=True)
class ExportDay:
    """The `day` on which some data was exported, and the `basis` for taking that one.

    Other days may show it: the data's `end`, one that the file is `named` for, and that on which
    it was `written`. `state` is equal for the very same data.
    """

    day: date
    end: date | None = None
    named: date | None = None
    written: date | None = None
    state: str = ""
    basis: str = AS_GIVEN


@dataclass(frozen=True)
class Timing:
    """What the dates in one query meant on the day that it was `asked`.

    `end` is the last day then in the `column` that they filter, which is named with its table.
    `words` are those that they were judged by. It `is_stuck` if the words are relative, but the
    dates are written in a way that cannot be moved. `export` is there if that is the `anchor`.
    """

    asked: date
    words: str = ""
    spans: tuple[MovingPeriod, ...] = ()
    anchor: Anchor | None = None
    column: tuple[str, str] | None = None
    end: date | None = None
    is_stuck: bool = False
    export: ExportDay | None = None

    @property
    def stands_still(self) -> bool:
        """Whether dates that were meant to move on have not."""
        return self.is_stuck or bool(self.export and not self.export.basis)


def week_of(day: date, mode: int) -> tuple[int, int]:
    """Its year and week, in one of the eight `mode`s of MySQL, which cover every engine's.

    3 is ISO's; 0 and 5 are C's %U and %W. An odd mode starts weeks on Monday. In 0, 1, 4 and 5,
    the count starts afresh on 1 January, even in the middle of a week.
    """
    start = day - (day.weekday() + 1 - mode % 2) % 7 * DAY
    deciding = start + 3 * DAY if mode in (1, 3, 4, 6) else start
    year = deciding.year if mode & 2 else day.year
    return year, (deciding - date(year, 1, 1)).days // 7 + 1


def written(day: date, form: str) -> str:
    """As strftime, with %q for the quarter, and %-m and the like for no leading zero.

    %3w is the week in mode 3, and %3y the year that it belongs to.
    """

    def text_of(code: re.Match[str]) -> str:
        is_bare, mode, letter = code.groups()
        if mode:
            year, week = week_of(day, int(mode))
            text = f"{week:02}" if letter == "w" else str(year)
        else:
            text = str((day.month + 2) // 3) if letter == "q" else day.strftime(f"%{letter}")
        return str(int(text)) if is_bare else text

    return _CODE.sub(text_of, form)


def has_a_week(form: str) -> bool:
    return bool(re.search(r"%-?(\dw|[UVW])", form))


def has_a_year(form: str) -> bool:
    return bool(re.search(r"%(\dy|[YG])", form))


def days_written(texts: Iterable[tuple[str, str]], near: date, reach: int) -> list[date]:
    """The days within `reach` of that one which give each text in its form."""
    texts = list(texts)
    days = (near + n * DAY for n in range(-reach, reach + 1))
    return [day for day in days if all(written(day, form) == text for form, text in texts)]
