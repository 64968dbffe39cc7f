"""Which part a movement is really of. One event shows in every part that overlaps its own."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent_ama.analysis.drivers.movements import Movement, Series, movements_of, series_in
from agent_ama.analysis.drivers.scope import Scope
from agent_ama.analysis.drivers.tally import Sum, Tally, tally
from agent_ama.analysis.series.patterns import fit

MAX_VALUES_TO_PAIR, MOST, NEARLY_ALL = 12, 0.6, 0.85


def pinpointed(found: Movement, scope: Scope, tallies: Sequence[Tally]) -> Movement:
    """To the value that fits its pattern best, and then to a pair if that fits clearly better."""
    if not found.part:
        return found
    with np.errstate(all="ignore"):
        singles = [series for one in tallies if one.column for series in series_in(scope, one, one)]
        found = _best(found, singles, scope, 0)
        assert found.part
        at = [scope.figures.index(found.figure)] if found.figure else []
        same = replace(scope, figures=[scope.figures[n] for n in at])
        whole = replace(tallies[0], sums=tallies[0].sums[at])
        pairs = [
            series
            for one in (counted.column for counted in tallies if counted.can_move)
            if one and one.size <= MAX_VALUES_TO_PAIR and one not in found.part.dimensions
            if (inside := tally(same, one, found.part))
            for series in series_in(same, inside, whole, found.part)
        ]
        tried = len({one.part for one in pairs})
        return _best(found, [*singles, *pairs], scope, math.log(tried or 1))


def _best(found: Movement, every: Sequence[Series], scope: Scope, cost: float) -> Movement:
    """Another part must be likelier by `cost`, in natural logarithms."""
    fits = [
        (one, *_fit(one, found))
        for one in every
        if (one.figure, one.by_size) == (found.figure, found.by_size)
    ]
    own, noise = next(
        (explained, noise) for one, explained, noise in fits if one.part == found.part
    )
    for series, explained, _ in sorted(fits, key=lambda one: -one[1]):
        if explained - own <= 2 * cost * noise:
            break
        for one in movements_of(series, scope):
            is_alike = (
                one.pattern.overlaps(found.pattern) and one.pattern.size * found.pattern.size > 0
            )
            says_more = (
                not (one.part and one.part.values[1:]) or one.share < NEARLY_ALL * found.share
            )
            if is_alike and says_more and one.effect >= MOST * found.effect:
                return replace(one, worth=max(one.worth, found.worth))
    return found


def _fit(series: Series, found: Movement) -> tuple[float, float]:
    """Rows count alike in every part, or one product would outrank the category that it is in."""
    weights = series.weights
    if series.by_size:
        own, rest = (sums[Sum.SIZED] for sums in series.sums)
        weights = own * rest / (own + rest)
    return fit(found.pattern, series.values, weights)
