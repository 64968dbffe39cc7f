"""Whether a change is an ordinary one: for the season, the length of the months, or the series."""

import statistics
from collections.abc import Sequence
from itertools import pairwise

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.earlier_years import EarlierYears, Pair
from agent_ama.analysis.drivers.sentences import Wording, amount, percent
from agent_ama.support.text import counted, listed
from agent_ama.wording.phrase import capitalised

MIN_EARLIER_MOVES = 3
TIMES_THE_TYPICAL = 5
MIN_SHARE_OF_THE_MOVE = 0.25


class Context:
    """`figures` are those of the earlier periods, and then of the two sides."""

    def __init__(self, comparison: Comparison, figures: Sequence[float]) -> None:
        self._sides, self._figures = comparison.sides, figures
        self._is_ratio, self._wording = bool(comparison.measure.bottom), Wording(comparison)
        self._name = comparison.fields.subject.name
        self._adds_up = not (self._is_ratio or comparison.measure.key)
        is_relative = min(figures) > 0 and not self._is_ratio
        *moves, move = ((b - a) / (a if is_relative else 1) for a, b in pairwise(figures))
        moves = moves if len(moves) >= MIN_EARLIER_MOVES else []
        # No fall is as large as a rise of 100%, so it is then set against the other falls.
        self._are_falls = is_relative and move < 0 and max(moves, default=0) >= 1
        self._moves = [abs(one) for one in moves if one < 0 or not self._are_falls]
        self.move, self._say = abs(move), percent if is_relative else self._wording.gap
        # One earlier jump, and the way back from it, would make any change look usual.
        typical = statistics.median(self._moves or [0])
        self._ordinary = [one for one in self._moves if one <= TIMES_THE_TYPICAL * typical]

    @property
    def is_usual(self) -> bool:
        return bool(self._ordinary) and self.move <= max(self._ordinary)

    @property
    def is_far_from_usual(self) -> bool:
        before, after = self._figures[-2:]
        if not self._ordinary:
            return abs(after - before) >= 0.1 * abs(before)
        return self.move > 3 * max(self._ordinary)

    def usual(self) -> str:
        if not self._ordinary:
            return ""
        unit, most = self._sides.unit, self._say(max(self._ordinary))
        count = counted(len(self._moves), "fall" if self._are_falls else "move")
        moves = f"the {count} from {unit} to {unit} before it"
        were = "were up to" if self._moves[1:] else "was"
        if odd := len(self._moves) - len(self._ordinary):
            moves = f"all but {odd} of {moves}"
        if self.is_usual:
            return f"The change is within the usual ups and downs: {moves} {were} {most}."
        return f"The change is larger than {moves}, which {were} {most}."

    def by_the_day(self) -> str:
        """If the lengths of the periods make most of the change."""
        if not (self._adds_up and self._sides.spans and self._sides.open_days):
            return ""
        (before, after), (first, second) = self._figures[-2:], self._sides.open_days
        was, now, period = before / first, after / second, self._sides.spans[1]
        if first == second or abs(now - was) * second >= abs(after - before) / 2:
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
