"""Whether a change is an ordinary one: for the season, the length of the months, or the series."""

import statistics
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.earlier_years import EarlierYears, Pair
from agent_ama.analysis.drivers.sentences import Wording, amount, percent
from agent_ama.analysis.series.seasons import goes_by_length
from agent_ama.support.text import counted, listed
from agent_ama.wording.phrase import capitalised

MIN_EARLIER_MOVES = 3
TIMES_THE_TYPICAL, LEVEL, SLIGHT = 4, 0.25, 0.025
MIN_SHARE_OF_THE_MOVE = 0.25


class Context:
    """`figures` are those of the earlier periods, and then of the two sides."""

    def __init__(self, comparison: Comparison, figures: Sequence[float]) -> None:
        self._sides, self._figures = comparison.sides, figures
        self._is_ratio, self._wording = bool(comparison.measure.bottom), Wording(comparison)
        self._name = comparison.fields.subject.name
        self._adds_up = not (self._is_ratio or comparison.measure.key)
        *moves, self._move = (abs(b - a) for a, b in pairwise(figures))
        self._moves = moves if len(moves) >= MIN_EARLIER_MOVES else []
        self._as_large = sum(one >= self._move for one in self._moves)
        *others, last = figures
        self._end = "highest" if last > max(others) else "lowest" if last < min(others) else ""

    @property
    def is_usual(self) -> bool:
        """One earlier jump, and the way back from it, do not make it so. Nor is a new high."""
        typical = statistics.median(self._moves or [0])
        is_often = (
            self._as_large >= max(len(self._moves) / 2, 2)
            and self._move <= TIMES_THE_TYPICAL * typical
        )
        return is_often and not self._end

    @property
    def is_far_from_usual(self) -> bool:
        if not self._moves:
            return self._move >= 0.1 * abs(self._figures[-2])
        return (
            self._move > TIMES_THE_TYPICAL * statistics.median(self._moves) and self._as_large < 2
        )

    def usual(self) -> str:
        if not self._moves:
            return ""
        unit = self._sides.unit
        moves = f"of the {len(self._moves)} moves from {unit} to {unit} before it"
        as_large = f"{self._as_large} {moves} {'were' if self._as_large > 1 else 'was'} as large."
        said = f"Only {as_large}" if 2 * self._as_large < len(self._moves) else as_large
        if self.is_usual:
            said = f"The change is within the usual ups and downs: {as_large}"
        elif not self._as_large:
            said = f"The change is larger than any {moves}."
        count = counted(len(self._figures), unit)
        return f"{said} The figure is the {self._end} in {count}." if self._end else said

    def by_the_day(self) -> str:
        """If the lengths of the periods make most of the change."""
        if not (self._adds_up and self._sides.spans and self._sides.open_days):
            return ""
        (before, after), (first, second) = self._figures[-2:], self._sides.open_days
        was, now, period = before / first, after / second, self._sides.spans[1]
        by_the_pace = (now - was) * second / (after - before or 1)
        goes_with_the_days = (second - first) * (after - before) * before > 0
        is_slight = abs(after - before) < SLIGHT * abs(before)
        if is_slight or not goes_with_the_days:
            return ""
        if by_the_pace >= 0.5 or abs(now - was) > LEVEL * abs(was):
            return ""
        sides = (*self._sides.earlier, *self._sides.pair)
        days_of = [
            (date.fromisoformat(s.ends[1]) - date.fromisoformat(s.ends[0])).days for s in sides
        ]
        if self._sides.is_monthly and not goes_by_length(np.array(self._figures), days_of):
            return ""
        longer = f"{abs(second - first)} {'more' if second > first else 'fewer'}"
        days = "day" if abs(second - first) == 1 else "days"
        days += "" if second == period.days else " with rows"
        return (
            f"That is mostly the calendar: {period.name} has {longer} {days}, and the figure for "
            f"a day went from {amount(was)} to {amount(now)}."
        )

    def season(self, years: EarlierYears, cause: Part | None, own: Pair | None) -> tuple[bool, str]:
        """With whether the change, or else that of its cause, came in each earlier year too."""
        before, after = self._figures[-2:]
        last = years.whole[-1][1]
        moved = f"{self._name} {self._wording.moved(last, after)}"
        against = f"Against {years.last_year.name} ({self._wording.figure(last)}), {moved}."
        again = self._every_year(cause.label, years.part, own) if cause and own else ""
        again = again or self._every_year("it", years.whole, (before, after))
        return bool(again), f"{again} {against}".strip()

    def _every_year(self, name: str, earlier: Sequence[Pair], now: Pair) -> str:
        is_relative = not self._is_ratio and all(a > 0 for a, _ in (*earlier, now))
        *moves, move = ((b - a) / (a if is_relative else 1) for a, b in (*earlier, now))
        if not move or any(one / move < MIN_SHARE_OF_THE_MOVE for one in moves):
            return ""
        sizes = listed([(percent if is_relative else self._wording.gap)(abs(one)) for one in moves])
        when = f"each of the {len(moves)} years before" if moves[1:] else "the year before"
        verb, noun = ("rose", "rise") if move > 0 else ("fell", "fall")
        rank = ""
        if moves[1:] and not 0.8 * min(map(abs, moves)) < abs(move) < 1.25 * max(map(abs, moves)):
            rank = (
                f", and this {noun} is the {'smallest' if abs(move) < abs(moves[0]) else 'largest'}"
            )
        return f"{capitalised(name)} also {verb} at this time in {when} (by {sizes}){rank}."
