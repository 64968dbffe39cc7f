"""Spikes, shifts and trends: in the number of rows or their size, in the whole or in one part.

A part is set against the rest in each period, so that what moves everything counts for nothing.
"""

import math
from collections.abc import Iterator

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.insights.finding import Movement
from agent_ama.analysis.insights.scope import Figure, Scope
from agent_ama.analysis.insights.tally import Sum, Tally, mean_and_variance
from agent_ama.analysis.series.contrast import Pool, contrast
from agent_ama.analysis.series.patterns import patterns_in
from agent_ama.analysis.series.seasons import LENGTHS, evident_season

MIN_SHARE, MIN_ROWS, MIN_MOVE = 0.02, 4, 0.15
WORTH_FOR_BEING_NEWS = 0.4


class Movements:
    """`tried` counts the series that have been looked at."""

    def __init__(self, scope: Scope, least_surprise: float) -> None:
        self._scope, self._least, self.tried = scope, least_surprise, 0

    def found_in(self, tally: Tally) -> Iterator[Movement]:
        rows, sums = tally.rows[:, :-1], tally.sums[..., :-1]
        for at, value in enumerate(tally.values if self._scope.periods else ()):
            part = Part((tally.column,), (value,)) if tally.column else None
            own, rest = rows[at], rows.sum(axis=0) - rows[at]
            if part and (value is None or not MIN_SHARE <= own.sum() / max(rows.sum(), 1) < 1):
                continue
            counts = np.stack([own, own]), np.stack([rest, rest])
            if not part and (amount := self._scope.amount):  # More orders are told as more sales.
                main = sums[self._scope.figures.index(amount), :, at]
                yield from self._found(None, amount, *self._numbers(own, rest), (main, 0 * main))
            yield from self._found(part, None, *self._numbers(own, rest), counts)
            for n, figure in enumerate(self._scope.figures):
                if not (tally.column and figure.origins & tally.column.origins):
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
        season = evident_season(values, LENGTHS[periods[0].noun])
        for pattern in patterns_in(season.removed(values), weights, least_noise, season.spent):
            if pattern.surprise < self._least:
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
                yield Movement(part, figure, pattern, pools, own, rest, worth * weight)


def _sizes(own: Array, rest: Array) -> tuple[Array, Array, float]:
    """The typical size in each period, less that of the rest; with its precision."""
    values, noise, is_known = np.zeros(own.shape[1]), np.zeros(own.shape[1]), True
    for sign, sums in ((1, own), (-1, rest)) if rest.any() else ((1, own),):
        mean, variance = mean_and_variance(sums)
        freedom = (sums[Sum.N] - 1).clip(0).sum()
        # With one row a period, only the series itself shows its noise.
        is_known &= bool(freedom >= len(values) / 2)
        within = np.nansum(variance * sums[Sum.N]) / max(freedom, 1)
        values, noise = values + sign * mean, noise + (within or 1e-6) / sums[Sum.N]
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
