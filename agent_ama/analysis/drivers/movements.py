"""Spikes, shifts and trends: in the number of rows or their size, in the whole or in one part.

A part is set against the rest in each period, so that what moves everything counts for nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.scope import Figure, Scope
from agent_ama.analysis.drivers.tally import Sum, Tally, mean_and_variance, tally
from agent_ama.analysis.series.contrast import Pool, contrast
from agent_ama.analysis.series.patterns import Pattern, patterns_in
from agent_ama.analysis.series.seasons import LENGTHS, evident_season

MIN_SHARE, MIN_ROWS, MIN_MOVE = 0.02, 4, 0.15
WORTH_FOR_BEING_NEWS = 0.4
RISK = 0.02
MAX_VALUES_TO_PAIR, HARDLY = 12, 0.3


@dataclass(frozen=True)
class Movement:
    """A pattern in time, in a `part` or in the whole. With no `figure`, rows are counted.

    `own` and `rest` are the figure in each of the two `pools`. `share` is the part's of the
    rows, and `worth` is from 0 to about 1.
    The rest is of everything, or else `rest_of` a larger part.
    """

    part: Part | None
    figure: Figure | None
    pattern: Pattern
    pools: tuple[Pool, Pool]
    own: tuple[float, float]
    rest: tuple[float, float]
    share: float
    worth: float
    rest_of: str = ""

    @property
    def surprise(self) -> float:
        return self.pattern.surprise

    def repeats(self, other: "Movement") -> bool:
        """One event shows in several figures and columns, and as its mirror in the other values."""
        goes_alike = self.pattern.size * other.pattern.size > 0
        if not self.pattern.overlaps(other.pattern):
            return False
        if self.part and other.part and self.part.dimensions == other.part.dimensions:
            return self.part == other.part or not goes_alike
        return goes_alike and (not self.part or self.pattern.is_at(other.pattern))


def movements_in(scope: Scope, tallies: Sequence[Tally]) -> tuple[list[Movement], int]:
    """Those beyond chance, the surest first; and how many series were tried."""
    search = _Search(scope)
    with np.errstate(all="ignore"):
        found = [
            movement
            for one in tallies
            if not (one.column and one.column.is_a_band)
            for movement in search.found_in(one)
        ]
    sure = [one for one in found if one.surprise > math.log(search.tried / RISK)]
    return sorted(sure, key=lambda one: -one.surprise), search.tried


def narrowed(found: Movement, scope: Scope) -> Movement:
    """To a pair of values, if the rest of its part has hardly moved."""
    if not (part := found.part):
        return found
    same = replace(scope, figures=[found.figure] if found.figure else [])
    columns = [one for one in scope.columns if one.size <= MAX_VALUES_TO_PAIR]
    others = (one for one in columns if not (one.is_a_band or one in part.dimensions))
    tallies = [inside for one in others if (inside := tally(same, one, part))]
    for one in movements_in(same, tallies)[0]:
        is_the_same = one.pattern.overlaps(found.pattern) and one.figure == found.figure
        if one.part and is_the_same and abs(_move(*one.rest)) < HARDLY * abs(_move(*one.own)):
            pair = Part(part.dimensions + one.part.dimensions, part.values + one.part.values)
            return replace(one, part=pair, worth=found.worth, rest_of=part.name)
    return found


class _Search:
    """`tried` counts the series that have been looked at."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self.tried = scope, 0

    def found_in(self, counted: Tally) -> Iterator[Movement]:
        rows, sums = counted.rows[:, :-1], counted.sums[..., :-1]
        for at, value in enumerate(counted.values if self._scope.periods else ()):
            part = Part((counted.column,), (value,)) if counted.column else None
            own, rest = rows[at], rows.sum(axis=0) - rows[at]
            if part and (value is None or not MIN_SHARE <= own.sum() / max(rows.sum(), 1) < 1):
                continue
            counts = np.stack([own, own]), np.stack([rest, rest])
            if amount := self._scope.amount:  # More orders are told as more sales.
                by_value = sums[self._scope.figures.index(amount)]
                both = by_value[:, at], by_value.sum(axis=1) - by_value[:, at]
                yield from self._found(part, amount, *self._numbers(own, rest), both)
            yield from self._found(part, None, *self._numbers(own, rest), counts)
            for n, figure in enumerate(self._scope.figures):
                if not (counted.column and figure.origins & counted.column.origins):
                    ours, theirs = sums[n, :, at], sums[n].sum(axis=1) - sums[n, :, at]
                    yield from self._found(part, figure, *_sizes(ours, theirs), (ours, theirs))

    def _numbers(self, own: Array, rest: Array) -> tuple[Array, Array, float]:
        """On a scale where chance gives the same noise at any level."""
        if rest.any():
            return np.arcsin(np.sqrt(own / (own + rest))), 4 * (own + rest), 1
        days = np.array([one.days if self._scope.is_daily else 1 for one in self._scope.periods])
        return np.sqrt(own / days * days.mean()), np.full(len(own), 4.0), 1

    def _found(
        self,
        part: Part | None,
        figure: Figure | None,
        values: Array,
        weights: Array,
        least_noise: float,
        sums: tuple[Array, Array],
    ) -> Iterator[Movement]:
        periods = self._scope.periods
        self.tried += 1
        season = evident_season(values, LENGTHS.get(periods[0].noun, 1))
        for pattern in patterns_in(season.removed(values), weights, least_noise, season.spent):
            if pattern.surprise < -math.log(RISK):
                continue
            pools = contrast(pattern, periods, season)
            own, rest = (_figures(figure, one, pools) for one in sums)
            moved, others_moved = _move(*own), _move(*rest) if part else 0
            # A fall in the number of rows is borne out by those that there were before.
            rows = sums[0][Sum.N, list(pools[bool(figure) or pattern.size > 0].places)].sum()
            is_its_own = moved * pattern.size > 0 and abs(moved) > abs(others_moved)
            if rows >= MIN_ROWS and is_its_own and abs(moved - others_moved) >= MIN_MOVE:
                share = sums[0][Sum.N].sum() / (sums[0][Sum.N].sum() + sums[1][Sum.N].sum())
                worth = WORTH_FOR_BEING_NEWS + min(abs(moved - others_moved) * math.sqrt(share), 1)
                weight = figure.weight if figure else 1
                yield Movement(part, figure, pattern, pools, own, rest, share, worth * weight)


def _sizes(own: Array, rest: Array) -> tuple[Array, Array, float]:
    """The typical size in each period, less that of the rest; with its precision."""
    values, noise, is_known = np.zeros(own.shape[1]), np.zeros(own.shape[1]), True
    for sign, sums in ((1, own), (-1, rest)) if rest.any() else ((1, own),):
        mean, variance = mean_and_variance(sums)
        freedom = (sums[Sum.SIZED] - 1).clip(0).sum()
        # With one row a period, only the series itself shows its noise.
        is_known &= bool(freedom >= len(values) / 2)
        within = np.nansum(variance * sums[Sum.SIZED]) / max(freedom, 1)
        values, noise = values + sign * mean, noise + (within or 1e-6) / sums[Sum.SIZED]
    return values, 1 / noise, float(is_known)


def _figures(figure: Figure | None, sums: Array, pools: tuple[Pool, Pool]) -> tuple[float, float]:
    """In each pool: the total for one period, or the average for one row."""
    before, after = (
        sums[Sum.X, list(pool.places)].sum()
        / (
            sums[Sum.N, list(pool.places)].sum()
            if figure and not figure.adds_up
            else len(pool.places)
        )
        for pool in pools
    )
    return float(before), float(after)


def _move(before: float, after: float) -> float:
    """Against their mean, so from -2 to 2."""
    return 2 * (after - before) / (abs(before) + abs(after) or 1)
