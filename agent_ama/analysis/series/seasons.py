"""The part of a series that comes round every year, or every week."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.chance import Array

LENGTHS = {"day": 7, "week": 52, "month": 12, "quarter": 4}
# The share of the pattern that is not noise. Two years of noise reach this once in a hundred.
EVIDENT = 0.75


@dataclass(frozen=True)
class Season:
    """`effects` repeat from the series' first period. They are factors if `is_scaled`.

    They are shrunk to their `strength`, the share of them that chance does not explain.
    """

    effects: Array
    is_scaled: bool = False
    strength: float = 0

    @property
    def is_evident(self) -> bool:
        return self.strength >= EVIDENT

    @property
    def spent(self) -> int:
        """The freedom that it takes from the series."""
        return len(self.effects) - 1

    def removed(self, values: Array) -> Array:
        effects = np.resize(self.effects, len(values))
        return values / effects if self.is_scaled else values - effects

    def restored(self, values: Array, start: int) -> Array:
        effects = np.resize(self.effects, start + len(values))[start:]
        return values * effects if self.is_scaled else values + effects


NO_SEASON = Season(np.zeros(1))


def season_of(values: Array, length: int) -> Season:
    """By classical decomposition. It takes two whole rounds to tell a season from an event."""
    if length < 2 or len(values) < 2 * length:
        return NO_SEASON
    level = _centred_average(values, length)
    is_scaled = bool(values.min() >= 0 and level.min() > 0)
    rest = values / level - 1 if is_scaled else values - level
    places = np.arange(len(values)) % length
    times = np.bincount(places)
    effects = np.bincount(places, rest) / times
    noise = ((rest - effects[places]) ** 2).sum() / (len(values) - length) / times.mean()
    strength = max(0, 1 - noise / max(effects.var(ddof=1), 1e-12)) if effects.any() else 0
    effects = strength * (effects - effects.mean())
    return Season((1 + effects).clip(0.01) if is_scaled else effects, is_scaled, strength)


def evident_season(values: Array, length: int) -> Season:
    """For telling what is unusual, where a weak one would hide part of an event."""
    known = np.isfinite(values)
    season = season_of(np.where(known, values, values[known].mean() if known.any() else 0), length)
    return season if season.is_evident else NO_SEASON


def goes_by_length(values: Array, days: Sequence[int]) -> bool:
    """Takings grow with the days of a month, but rents do not."""
    by_the_day, as_they_are = (np.median(abs(np.diff(one))) for one in (values / days, values))
    return bool(by_the_day * np.mean(days) < as_they_are)


def _centred_average(values: Array, length: int) -> Array:
    """Its ends go on at its overall slope, so that a short series loses none of its periods."""
    weights = np.ones(length) if length % 2 else np.convolve(np.ones(length), [0.5, 0.5])
    middle = np.convolve(values, weights / length, "valid")
    steps = np.arange(1, length // 2 + 1) * (middle[-1] - middle[0]) / (len(middle) - 1)
    return np.concatenate([middle[0] - steps[::-1], middle, middle[-1] + steps])
