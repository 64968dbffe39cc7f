"""The mean of the Theta method and a damped trend, on a series without its season.

The same is done from each of the latest periods, knowing only what came before, to see how wrong
it tends to be. docs/forecast.md says how it was chosen.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from agent_ama.analysis.chance import Array
from agent_ama.analysis.series.seasons import season_of

MIN_PERIODS = 6
MAX_PERIODS = 400
MAX_TRIALS, MIN_TRIALS, MIN_TRAINING = 36, 3, 3
# For normal errors, 80% lie within 1.6 times the mean one.
RANGE_IN_MEAN_ERRORS = 1.6
DAMPING = 0.9
_ALPHAS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85, 1)
_ALPHA, _BETA = np.array(list(product(_ALPHAS, (0, 0.05, 0.15, 0.3)))).T


@dataclass(frozen=True)
class Outlook:
    """For each period ahead, the likeliest value and the mean error that is to be expected.

    `together` is how far the errors of different periods go the same way, from 0 to 1.
    """

    values: Array
    errors: Array
    together: float
    trials: int
    is_seasonal: bool

    def total(self, weights: Array) -> tuple[float, float]:
        """Of so much of each period; with half the width of its 80% range."""
        errors = weights * self.errors
        square = self.together * errors.sum() ** 2 + (1 - self.together) * (errors**2).sum()
        return float(weights @ self.values), RANGE_IN_MEAN_ERRORS * float(np.sqrt(square))


def outlook(values: Array, ahead: int, season_length: int) -> Outlook:
    values = values[-MAX_PERIODS:]
    count = len(values)
    # A trial that could not yet see the season would say little of a forecast that can.
    earliest = 2 * season_length if count >= 2 * season_length + MIN_TRIALS else 0
    ends = np.arange(max(earliest, MIN_TRAINING, count - MAX_TRIALS), count + 1)
    seasons = [season_of(values[:end], season_length) for end in ends]
    plain = np.array([season.removed(values) for season in seasons])
    carried = _carried_on(plain, ends, ahead)
    forecasts, sizes = np.empty((2, *carried.shape))
    for row, (season, end) in enumerate(zip(seasons, ends.tolist(), strict=True)):
        forecasts[row] = season.restored(carried[row], end)
        # Errors are taken against the size of the time, since a series may have grown since.
        size = np.full(ahead, abs(values[:end][-12:]).mean() or abs(values).mean() or 1)
        sizes[row] = season.restored(size, end) if season.is_scaled else size
    forecasts = forecasts.clip(0) if values.min() >= 0 else forecasts
    later = np.concatenate([values, np.full(ahead, np.nan)])
    misses = ((later[ends[:, None] + np.arange(ahead)] - forecasts) / sizes)[:-1]
    errors = _mean_errors(misses) * sizes[-1]
    return Outlook(forecasts[-1], errors, _together(misses), len(misses), seasons[-1].is_evident)


def _carried_on(series: Array, ends: NDArray[np.int_], ahead: int) -> Array:
    """Each row from its own end. All rows and all rates of smoothing are run at once."""
    level = np.repeat(series[:, :MIN_TRAINING].mean(axis=1, keepdims=True), len(_ALPHA), axis=1)
    trend, squares = np.zeros((2, *level.shape))
    for at in range(series.shape[1]):
        rows = slice(int(np.searchsorted(ends, at, "right")), None)
        expected = level[rows] + DAMPING * trend[rows]
        miss = series[rows, at, None] - expected
        level[rows] = expected + _ALPHA * miss
        trend[rows] = DAMPING * trend[rows] + _ALPHA * _BETA * miss
        squares[rows] += miss**2
    every, steps = np.arange(len(series)), np.arange(1, ahead + 1)
    flat, best = np.where(_BETA == 0, squares, np.inf).argmin(axis=1), squares.argmin(axis=1)
    slopes = np.array([_slope(row[:end]) for row, end in zip(series, ends, strict=True)])
    lag = (1 - (1 - _ALPHA[flat]) ** ends) / _ALPHA[flat]
    theta = level[every, flat, None] + slopes[:, None] / 2 * (steps - 1 + lag[:, None])
    damped = level[every, best, None] + trend[every, best, None] * np.cumsum(DAMPING**steps)
    return np.asarray((theta + damped) / 2)


def _slope(values: Array) -> float:
    times = np.arange(len(values)) - (len(values) - 1) / 2
    return float(times @ values / (times @ times))


def _mean_errors(misses: Array) -> Array:
    """They never shrink further ahead. Past what could be tried, they grow as a random walk's."""
    known = min(misses.shape[1], len(misses) - MIN_TRIALS + 1)
    tried = np.maximum.accumulate(np.nanmean(abs(misses[:, :known]), axis=0))
    beyond = tried[-1] * np.sqrt(np.arange(known + 1, misses.shape[1] + 1) / known)
    return np.concatenate([tried, beyond])


def _together(misses: Array) -> float:
    filled = np.nan_to_num(misses)
    shared = (filled.sum(axis=1) ** 2 - (filled**2).sum(axis=1)).sum()
    most = ((np.isfinite(misses).sum(axis=1) - 1) * (filled**2).sum(axis=1)).sum()
    return float(np.clip(shared / most, 0, 1)) if most else 0
