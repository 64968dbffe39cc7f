"""Spikes, shifts and trends: in the number of rows or their size, in the whole or in one part.

A part is set against the rest in each period, so that what moves everything counts for nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.handovers import covers_alike, turns
from agent_ama.analysis.drivers.scope import Figure, Scope
from agent_ama.analysis.drivers.tally import Sum, Tally, mean_and_variance
from agent_ama.analysis.series.contrast import Pool, contrast
from agent_ama.analysis.series.patterns import Pattern, patterns_in
from agent_ama.analysis.series.seasons import LENGTHS, evident_season

MIN_SHARE, MIN_ROWS, MIN_MOVE, MIN_EFFECT = 0.02, 4, 0.15, 0.03
WORTH_FOR_BEING_NEWS = 0.4
RISK, LENT_ROWS, MIN_ROWS_OF_A_RATE = 0.02, 5, 20


@dataclass(frozen=True)
class Movement:
    """A pattern in time, in a `part` or in the whole. With no `figure`, rows are counted.

    `own` and `rest` are the figure in each of the two `pools`. `share` is the part's of the
    rows, and `worth` is from 0 to about 1.
    """

    part: Part | None
    figure: Figure | None
    by_size: bool
    pattern: Pattern
    pools: tuple[Pool, Pool]
    own: tuple[float, float]
    rest: tuple[float, float]
    share: float
    worth: float

    @property
    def surprise(self) -> float:
        return self.pattern.surprise

    @property
    def effect(self) -> float:
        """By how much it moves the whole figure."""
        is_an_average = self.figure and not self.figure.adds_up
        return abs(self.own[1] - self.own[0]) * (self.share if is_an_average else 1)

    def repeats(self, other: "Movement") -> bool:
        """One event shows in several figures and columns, and as its mirror in the other values."""
        goes_alike = self.pattern.size * other.pattern.size > 0
        if not self.pattern.overlaps(other.pattern):
            return False
        if self.part and other.part and self.part.dimensions == other.part.dimensions:
            return self.part == other.part or not goes_alike
        return goes_alike and (not self.part or self.pattern.is_at(other.pattern))


@dataclass(frozen=True)
class Series:
    """A part against the rest in each period: in the number of rows, or else `by_size`.

    `weights` are the precisions of the `values`, and `sums` the part's and the rest's. `place` has
    the rows of its column by value and period, and which value it is.
    """

    part: Part | None
    figure: Figure | None
    by_size: bool
    values: Array
    weights: Array
    least_noise: float
    sums: tuple[Array, Array]
    place: tuple[Array, int] | None = None


def movements_in(
    scope: Scope, tallies: Sequence[Tally], risk: float = RISK
) -> tuple[list[Movement], int]:
    """Those beyond chance, the surest first; and how many series were tried."""
    with np.errstate(all="ignore"):
        tried = [series for one in tallies for series in series_in(scope, one, one)]
        found = [movement for series in tried for movement in movements_of(series, scope)]
    sure = [one for one in found if one.surprise > math.log(len(tried) / risk)]
    return sorted(sure, key=lambda one: -one.surprise), len(tried)


def series_in(
    scope: Scope, counted: Tally, whole: Tally, within: Part | None = None
) -> Iterator[Series]:
    """Of each value that was `counted`, against the rest of the `whole`."""
    column = counted.column
    if not (scope.periods and counted.can_move):
        return
    all_rows, all_sums = whole.rows[:, :-1].sum(axis=0), whole.sums[..., :-1].sum(axis=2)
    for at, value in enumerate(counted.values):
        part = Part((column,), (value,)) if column else None
        if part and within:
            part = Part(within.dimensions + part.dimensions, within.values + part.values)
        own, sums = counted.rows[at, :-1], counted.sums[:, :, at, :-1]
        if part and (value is None or not MIN_SHARE <= own.sum() / max(all_rows.sum(), 1) < 1):
            continue
        rest = all_rows - own
        numbers, place = _numbers(own, rest, scope), (counted.rows, at)
        has_several = own.max() > 1 and not scope.has_totals  # Else rows are no things.
        if has_several and (amount := scope.amount):  # More orders are told as more sales.
            n = scope.figures.index(amount)
            yield Series(part, amount, False, *numbers, (sums[n], all_sums[n] - sums[n]), place)
        if has_several:
            counts = np.stack([own, own]), np.stack([rest, rest])
            yield Series(part, None, False, *numbers, counts, place)
        for figure, ours, every in zip(scope.figures, sums, all_sums, strict=True):
            if not (column and figure.origins & column.origins):
                both = ours, every - ours
                yield Series(part, figure, True, *_sizes(*both), both, place)


def movements_of(series: Series, scope: Scope) -> Iterator[Movement]:
    part, figure, sums, periods = series.part, series.figure, series.sums, scope.periods
    season = evident_season(series.values, length := LENGTHS.get(periods[0].noun, 1))
    values = season.removed(series.values)
    patterns = patterns_in(values, series.weights, series.least_noise, season.spent)
    for pattern in patterns:
        if pattern.surprise < -math.log(RISK) or pattern.is_an_echo_of(patterns[0]):
            continue
        pools = contrast(pattern, periods, season)
        own, rest = (_figures(figure, one, pools) for one in sums)
        moved, others_moved = _move(*own), _move(*rest) if part else 0
        # A fall in the number of rows is borne out by those that there were before.
        rows = sums[0][Sum.N, list(pools[series.by_size or pattern.size > 0].places)].sum()
        is_its_own = moved * pattern.size > 0 and abs(moved) > abs(others_moved)
        is_enough = rows >= MIN_ROWS or (rows and not series.least_noise)  # They are totals then.
        is_plain = pattern.is_plain_in(_shown(series, length)) and not _is_a_new_label(
            series, pools, scope
        )
        if figure and figure.is_an_outcome:  # A rate of a few rows is often all or nothing.
            fewest = min(sums[0][Sum.N, list(one.places)].sum() for one in pools)
            is_enough = fewest >= MIN_ROWS_OF_A_RATE
        if scope.has_totals:
            is_plain &= covers_alike(*(sums[0][Sum.N, list(one.places)].mean() for one in pools))
        if is_enough and is_plain and is_its_own and abs(moved - others_moved) >= MIN_MOVE:
            share = sums[0][Sum.N].sum() / (sums[0][Sum.N].sum() + sums[1][Sum.N].sum())
            worth = WORTH_FOR_BEING_NEWS + min(abs(moved - others_moved) * math.sqrt(share), 1)
            worth *= figure.weight if figure else 1
            found = Movement(part, figure, series.by_size, pattern, pools, own, rest, share, worth)
            if found.effect >= MIN_EFFECT * max(abs(rest[0]), abs(rest[1])):
                yield found


def _shown(series: Series, length: int) -> Array:
    """The part's own figure in each period, less any season."""
    sums, is_an_average = series.sums[0], series.figure and not series.figure.adds_up
    figures = sums[Sum.X] / (sums[Sum.N] if is_an_average else 1)
    return evident_season(figures, length).removed(figures)


def _is_a_new_label(series: Series, pools: tuple[Pool, Pool], scope: Scope) -> bool:
    if not series.place:
        return False
    rows, at = series.place
    by_side = np.stack([rows[:, list(one.places)].sum(axis=1) for one in pools], 1)
    return bool(turns(by_side, scope.sale.lines, [len(one.places) for one in pools])[at])


def _numbers(own: Array, rest: Array, scope: Scope) -> tuple[Array, Array, float]:
    """On a scale where chance gives the same noise at any level."""
    if rest.any():
        return np.arcsin(np.sqrt(own / (own + rest))), 4 * (own + rest), 1
    days = np.array([one.days if scope.is_daily else 1 for one in scope.periods])
    return np.sqrt(own / days * days.mean()), np.full(len(own), 4.0), 1


def _sizes(own: Array, rest: Array) -> tuple[Array, Array, float]:
    """The typical size in each period, less that of the rest; with its precision."""
    values, noise, is_known = np.zeros(own.shape[1]), np.zeros(own.shape[1]), True
    lent = float(np.nan_to_num(mean_and_variance((own + rest).sum(axis=1))[1]))
    for sign, sums in ((1, own), (-1, rest)) if rest.any() else ((1, own),):
        mean, variance = mean_and_variance(sums)
        freedom = (sums[Sum.SIZED] - 1).clip(0).sum()
        # With one row a period, only the series itself shows its noise.
        is_known &= bool(freedom >= len(values) / 2)
        # A few rows that happen to agree show no scatter of their own, so the whole lends some.
        squares = np.nansum(variance * sums[Sum.SIZED]) + LENT_ROWS * lent
        within = squares / (freedom + LENT_ROWS)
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
