"""How periods lie against one day, and so by which unit of the calendar each of them moves."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

from agent_ama.routines.words import Words
from agent_ama.timing import Edge, MovingPeriod, Unit, start_of
from agent_ama.vocabulary.calendar import DAY, MONTHS_IN, add_months, months_between

UNITS: tuple[Unit, ...] = get_args(Unit)
_USUAL_DAYS = {0, 7, 14, 28, 30, 60, 90, 180, 365}
_MONDAY, _SUNDAY = 0, 6


@dataclass
class Calendar:
    """`anchor` is today, or if it `is_data`, the data's last day."""

    words: Words
    anchor: date
    is_data: bool

    def ends_at(self, after: date) -> bool:
        """Whether a period runs up to the anchor, with it or without."""
        return (after - self.anchor).days in (0, 1)

    def set_moving(
        self, grains: Mapping[MovingPeriod, Unit]
    ) -> tuple[dict[MovingPeriod, MovingPeriod], int | None]:
        """Each span with its rules; and how far back the latest lies, if that is near."""
        latest = max(grains, key=lambda span: (span.last_named, span.edges[0].day))
        units = {span: self._unit(span, grain) for span, grain in grains.items()}
        if not self.words.units:
            finest = min(units.values(), key=UNITS.index)
            units = {s: max(finest, grain, key=UNITS.index) for s, grain in grains.items()}
        elif units[latest] == "week" and "day" not in self.words.units:
            units = {s: "week" if unit == "day" else unit for s, unit in units.items()}
        lead = self._lead(latest, units[latest])
        moving = {
            span: replace(
                span,
                first=span.first and self._edge(span, span.first, units[span], lead),
                after=span.after and self._edge(span, span.after, units[span], lead),
            )
            for span in grains
        }
        return moving, self._offset(latest, units[latest])

    def _is_to_date(self, span: MovingPeriod) -> bool:
        """Whether it ends at the anchor, or on the same day of an earlier month."""
        if not span.after:
            return False
        last = span.after.day - DAY
        return any(
            add_months(self.anchor, months_between(self.anchor, day)) == day
            for day in (last, span.after.day)
        )

    def _unit(self, span: MovingPeriod, grain: Unit) -> Unit:
        """The longest that it is made of, of those that the words speak of if they do."""
        words, start = self.words, span.edges[0].day
        if grain == "day" and self._is_the_anchor(span):
            return grain
        if "year" in words.units and self._has_a_named_edge(span):
            return "year"
        fitting = [
            u for u in UNITS[UNITS.index(grain) :] if u == grain or self._is_made_of(span, u)
        ]
        if said := [unit for unit in fitting if unit in words.units]:
            return said[-1]
        if span.first and span.after and not words.units:
            if "day" in fitting and (span.after.day - start).days in words.numbers:
                return "day"
            if "month" in fitting and months_between(start, span.after.day) in words.numbers:
                return "month"
        is_rolling = words.units and not words.units & {"year", "quarter"}
        return fitting[0] if is_rolling else fitting[-1]

    def _is_the_anchor(self, span: MovingPeriod) -> bool:
        """Whether its one date is the anchor: to count from, or as the end of all that is past."""
        start = span.edges[0].day
        is_up_to_it = not (span.first or self.words.units) and self.ends_at(start)
        return is_up_to_it or (span.is_a_reference and start == self.anchor)

    def _has_a_named_edge(self, span: MovingPeriod) -> bool:
        words = self.words
        return bool(words.starts(span.edges[0].day)) or any(words.ends(e.day) for e in span.edges)

    def _is_made_of(self, span: MovingPeriod, unit: Unit) -> bool:
        start = span.edges[0].day
        if unit == "week":
            return self._is_made_of_weeks(span)
        is_off_the_calendar = (start.month - 1) % MONTHS_IN[unit]
        if start.day != 1 or (is_off_the_calendar and not self.words.has("fiscal|financial|fy")):
            return False
        return self._ends_with(unit, span, span.after.day) if span.first and span.after else True

    def _is_made_of_weeks(self, span: MovingPeriod) -> bool:
        """Whole weeks, a working week, the week so far, or days that are named, as a weekend is."""
        start = span.edges[0].day
        starts_a_week = start.weekday() in (_MONDAY, _SUNDAY)
        if not (span.first and span.after):
            return starts_a_week
        days = (span.after.day - start).days
        if self.words.has(r"weekend|(mon|tues|wednes|thurs|fri|satur|sun)day"):
            return days < 7
        is_whole = days % 7 == 0 or days == 5
        is_so_far = "week" in self.words.units and (span.after.day - self.anchor).days % 7 in (0, 1)
        return starts_a_week and (is_whole or is_so_far)

    def _ends_with(self, unit: Unit, span: MovingPeriod, after: date) -> bool:
        """Whether it ends where a month, quarter or year does, or has got to so far."""
        words, start = self.words, span.edges[0].day
        step, months = MONTHS_IN[unit], months_between(start, after)
        if after.day == 1 and months % step == 0:
            return True
        is_so_far = words.is_up_to_now or words.has(f"(this|current) (\\w+ )?{unit}")
        if after.day == 1 and unit in words.units and is_so_far:
            return months < step and not (months == 1 and "month" in words.units)
        if after - start == DAY and not is_so_far:  # A month may be stored as its first day.
            return unit in words.units and "day" not in words.units and not self.ends_at(after)
        return self._is_to_date(span) and (months < step or self.ends_at(after))

    def _lead(self, latest: MovingPeriod, unit: Unit) -> int:
        """A period that the data's last day completes is the last complete one."""
        words, following = self.words, self.anchor + DAY
        if not (self.is_data and latest.after) or words.is_up_to_now or words.has("this|current"):
            return 0
        is_at_a_boundary = start_of(following, unit, self._origin(latest, unit)) == following
        return int(
            latest.after.day == following or (not is_at_a_boundary and latest.after.day < following)
        )

    def _origin(self, span: MovingPeriod, unit: Unit) -> date:
        start = span.edges[0].day
        if unit == "week":  # Last Friday is the same day until the next one is over.
            is_short = span.first and span.after and (span.after.day - start).days < 3
            return span.edges[-1].day if is_short and start.weekday() != _MONDAY else start
        return start if self.words.has("fiscal|financial|fy") else date(start.year, 1, 1)

    def _edge(self, span: MovingPeriod, edge: Edge, unit: Unit, lead: int) -> Edge:
        origin, day = self._origin(span, unit), edge.day
        if span.is_a_reference and unit == "day":
            return self._by_day(day, by_months=False)
        is_off_the_grid = start_of(day, unit, origin) != day
        if edge is span.after and self.words.is_up_to_now and day == self.anchor + DAY:
            return self._by_day(day, by_months=False)
        if edge is span.after and is_off_the_grid and not self.words.ends(day):
            if unit == "week":
                is_so_far = self.words.is_up_to_now or self.words.has("this|current")
                unit = "day" if is_so_far and (day - self.anchor).days % 7 in (0, 1) else unit
            elif self._is_to_date(span):
                return self._by_day(day, by_months=True)
            elif day.day == 1:
                unit = "month"
        if unit == "day":
            by_months = bool(self.words.units & set(MONTHS_IN))
            is_a_year_back = (self.anchor - day).days > 360
            return self._by_day(
                day, by_months=by_months and ("day" not in self.words.units or is_a_year_back)
            )
        start = start_of(self.anchor + lead * DAY, unit, origin)
        months = months_between(start, day) if unit in MONTHS_IN else 0
        return Edge(day, unit, origin, months, (day - add_months(start, months)).days, lead)

    def _by_day(self, day: date, *, by_months: bool) -> Edge:
        for days in (1, 0, -1) if by_months else ():
            months = months_between(self.anchor, day - days * DAY)
            if add_months(self.anchor, months) + days * DAY == day:
                return Edge(day, "day", months=months, days=days)
        return Edge(day, "day", days=(day - self.anchor).days)

    def _offset(self, span: MovingPeriod, unit: Unit) -> int | None:
        words, last = self.words, span.last_named
        is_closed = span.first and span.after
        counts = words.numbers if words.has("ago") or not is_closed else set()
        if unit == "day":
            return self._offset_in_days(span, counts)
        origin = self._origin(span, unit)
        now, then = (start_of(day, unit, origin) for day in (self.anchor, last))
        offset = (
            (then - now).days // 7
            if unit == "week"
            else months_between(now, then) // MONTHS_IN[unit]
        )
        is_ahead = offset > 0 and words.has("next")
        is_counted = -offset in counts or (not is_closed and 1 - offset in counts)
        return offset if offset in (0, -1) or is_ahead or is_counted else None

    def _offset_in_days(self, span: MovingPeriod, counts: Collection[int]) -> int | None:
        """An open span is near if it starts a usual or a stated number of days or weeks back."""
        start, back = span.edges[0].day, (self.anchor - span.last_named).days
        if span.first and span.after:
            is_ahead = self.words.has("next") and (start - self.anchor).days in (0, 1)
            return -back if back in (0, 1, *counts) or is_ahead else None
        lengths = {*counts, *(7 * n for n in counts), *_USUAL_DAYS}
        is_usual = {back - 1, back, back + 1} & lengths
        is_monthly = self._by_day(start, by_months=True).months
        return 0 if is_usual or (is_monthly and self.words.is_relative) else None
