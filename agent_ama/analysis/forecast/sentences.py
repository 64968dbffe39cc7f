"""A forecast in words. It is never called more than likely."""

import math
from collections.abc import Iterator, Sequence

from agent_ama.analysis.forecast.history import History
from agent_ama.analysis.forecast.projection import Estimate, Projection
from agent_ama.analysis.queries import shown
from agent_ama.analysis.series.seasons import LENGTHS
from agent_ama.support.text import counted, listed
from agent_ama.vocabulary.calendar import spelt
from agent_ama.wording.cells import say_roughly
from agent_ama.wording.phrase import capitalised

MAX_GROUPS_NAMED = MAX_PERIODS_NAMED = 3


def rounded(figure: float, estimate: Estimate) -> float:
    """To about a hundredth of its range: further digits would only seem to know more."""
    width = estimate.high - estimate.low or abs(figure) / 100 or 1
    near = round(figure, 1 - math.floor(math.log10(width)))
    return max(near, estimate.so_far) if figure >= estimate.so_far > 0 else near


class Wording:
    def __init__(self, history: History) -> None:
        self._history = history

    def _say(self, figure: float) -> str:
        return say_roughly(self._history.field, figure)

    def _likely(self, one: Estimate) -> str:
        likely, low, high = (self._say(rounded(n, one)) for n in (one.likely, one.low, one.high))
        return likely if low == high else f"{likely} (between {low} and {high})"

    def ahead(self, projections: Sequence[Projection]) -> Iterator[str]:
        history, (only, *others) = self._history, projections
        start = f"{capitalised(history.name)} will likely be about"
        first, *later = only.estimates
        if first.period.first <= history.ends and later:
            unfinished, (first, *later) = first, later
        else:
            unfinished = None
        if others:
            at = only.estimates.index(first)
            largest = sorted(projections, key=lambda one: -one.estimates[at].likely)
            each = [
                f"{self._likely(one.estimates[at])} for {' '.join(map(shown, one.group))}"
                for one in largest[:MAX_GROUPS_NAMED]
            ]
            yield f"For {first.period.name}, {start[0].lower()}{start[1:]} {listed(each)}."
            return
        told = [first, *(later if len(later) < MAX_PERIODS_NAMED else later[-1:])]
        soonest, *others_told = (f"{self._likely(one)} for {one.period.name}" for one in told)
        yield f"{start} {soonest}{f', and then {listed(others_told)}' if others_told else ''}."
        if unfinished:
            had = f"has {self._say(unfinished.so_far)} so far" if history.adds_up else "goes on"
            yield (
                f"{capitalised(unfinished.period.name)} {had}, as the data ends on "
                f"{spelt(history.ends)}. It will likely end at {self._likely(unfinished)}."
            )

    def against(self, target: float, estimate: Estimate) -> Iterator[str]:
        history, period, goal = self._history, estimate.period, self._say(target)
        verdict = "It could go either way"
        if estimate.so_far >= target:
            verdict = "It is there already"
        elif not estimate.low < target < estimate.high:
            verdict = "Probably yes" if target <= estimate.low else "Probably not"
        yield (
            f"{verdict}: {history.name} for {period.name} will likely end at about "
            f"{self._likely(estimate)}, against a target of {goal}."
        )
        step = history.periods[-1]
        gone, left = (history.ends - period.first).days + 1, (period.last - history.ends).days
        unit = "day" if period.days < 32 else step.noun
        days = {"day": 1, "month": 365.25 / 12}.get(unit, step.days)
        pace = f"{self._say(estimate.so_far / gone * days)} a {unit}"
        last = spelt(history.last_day or history.ends)
        said = f"Up to {last} it has {self._say(estimate.so_far)}, or {pace}."
        if (lacking := target - estimate.so_far) > 0:
            said += (
                f" The target needs {self._say(lacking)} more in {counted(left, 'day')}, "
                f"or {self._say(lacking / left * days)} a {unit}."
            )
        yield said

    def track_record(self, projections: Sequence[Projection]) -> str:
        history, outlooks = self._history, [one.outlook for one in projections]
        noun, trials = history.periods[-1].noun, max(one.trials for one in outlooks)
        error = sum(one.errors[0] for one in outlooks) / len(outlooks)
        size = sum(abs(one.values[0]) for one in outlooks) / len(outlooks)
        is_relative = error < size and history.field.unit not in ("percent", "fraction")
        by = f"{error / size:.{int(error < 0.01 * size)}%}" if is_relative else self._say(error)
        season = ""
        if any(one.is_seasonal for one in outlooks):
            season = f" It allows for the {'days of the week' if noun == 'day' else 'seasons'}."
        elif noun != "day" and len(history.periods) < 2 * LENGTHS.get(noun, 0):
            season = " With under two years to go by, it cannot allow for seasons."
        return (
            f"Tried on the last {counted(trials, noun)}, this method was off by {by} on average, "
            f"one {noun} ahead. Such a range should hold 4 times in 5.{season}"
        )
