"""What stands out in a series: a spike, a lasting shift, or a slow rise or fall."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from agent_ama.analysis.chance import Array, as_normal, surprise

Kind = Literal["spike", "shift", "trend"]
MIN_PERIODS = 5
LONGEST_SPIKE = 3
MOSTLY_APART = 0.55
_KINDS_TRIED = 3


@dataclass(frozen=True)
class Pattern:
    """`periods` are those that differ from the rest; of a trend, the last third.

    `size` is by how much: of a trend, from end to end. `surprise` is minus the logarithm of the
    chance that noise would give anything as striking, anywhere in the series.
    """

    kind: Kind
    periods: range
    size: float
    surprise: float

    def is_at(self, other: "Pattern") -> bool:
        """Of the same kind, and starting at much the same time."""
        return self.kind == other.kind and abs(self.periods[0] - other.periods[0]) < LONGEST_SPIKE

    def is_plain_in(self, values: Array) -> bool:
        """Whether a chart of these would show it. A few large periods also fit a line or a step."""
        values = values * np.sign(self.size)
        first, count = self.periods.start, len(self.periods)

        def middle(some: Array) -> float:
            return (
                float(np.median(some[np.isfinite(some)])) if np.isfinite(some).any() else math.nan
            )

        if self.kind == "spike":
            return middle(values[first : first + count]) > middle(values)
        if self.kind == "trend":
            early, between, late = map(middle, np.array_split(values, 3))
            return early < between < late
        gaps = values[first:, None] - values[None, :first]
        gaps = np.sign(gaps[np.isfinite(gaps)])
        has_stepped = middle(values[first:]) > middle(values[max(first - LONGEST_SPIKE, 0) : first])
        return has_stepped and bool(gaps.mean() >= MOSTLY_APART)

    def is_an_echo_of(self, other: "Pattern") -> bool:
        """A spike near the end would also pass for a short shift."""
        shared = {*self.periods} & {*other.periods}
        return (self.kind, other.kind) == ("shift", "spike") and 2 * len(shared) >= len(
            self.periods
        )

    def overlaps(self, other: "Pattern") -> bool:
        if "spike" not in (self.kind, other.kind):
            return True
        return self.kind == other.kind and bool({*self.periods} & {*other.periods})


def patterns_in(
    values: Array, weights: Array | None = None, least_noise: float = 0, spent: float = 0
) -> list[Pattern]:
    """The likeliest spike, and the likeliest lasting change; the more striking first.

    `weights` are the periods' precisions. The noise is judged from what the pattern leaves, but
    is at least `least_noise` at a weight of 1. `spent` is the freedom that a season has used up.
    """
    weights = np.ones(len(values)) if weights is None else weights
    weights = np.where(np.isfinite(values), weights, 0)
    if (count := np.count_nonzero(weights)) < MIN_PERIODS:
        return []
    found = []
    for kind, (spans, shapes, basis) in _candidates(len(values)).items():
        sizes, squares, whole = _regressed(values, weights, shapes, basis)
        best = int(np.argmax(squares))
        explained, freedom = squares[best], count - basis.shape[1] - 1 - spent
        noise = max((whole - explained) / max(freedom, 1), least_noise**2, 1e-24)
        z = float(as_normal(np.sqrt(explained / noise), max(freedom, 1)))
        if least_noise and noise <= 2 * least_noise**2:  # It is then no mere estimate.
            z = max(z, math.sqrt(explained / noise / (1 + 2 / max(freedom, 1) ** 0.5)))
        paid = surprise(z) - math.log(_KINDS_TRIED * len(spans))
        found.append(Pattern(kind, spans[best], float(sizes[best]), paid))
    spike, *lasting = found
    best_two = spike, max(lasting, key=lambda one: one.surprise)
    return sorted(best_two, key=lambda one: -one.surprise)


def fit(pattern: Pattern, values: Array, weights: Array) -> tuple[float, float]:
    """The squares that it explains in another series, if that goes its way; and the noise left."""
    weights = np.where(np.isfinite(values), np.nan_to_num(weights), 0)
    spans, shapes, basis = _candidates(len(values))[pattern.kind]
    shape = shapes[[spans.index(pattern.periods)]]
    (size,), (explained,), whole = _regressed(values, weights, shape, basis)
    freedom = max(np.count_nonzero(weights) - basis.shape[1] - 1, 1)
    return float(explained * (size * pattern.size > 0)), float((whole - explained) / freedom)


def _regressed(
    values: Array, weights: Array, shapes: Array, basis: Array
) -> tuple[Array, Array, float]:
    """Each shape's size and the squares that it explains, and all those that `basis` leaves."""
    root = np.sqrt(weights)
    plain = np.linalg.qr(basis * root[:, None])[0]
    rest, tried = np.nan_to_num(values) * root, shapes * root
    rest, tried = rest - rest @ plain @ plain.T, tried - tried @ plain @ plain.T
    reach = (tried**2).sum(axis=1).clip(1e-12)
    sizes = tried @ rest / reach
    return sizes, sizes**2 * reach, float(rest @ rest)


@cache
def _candidates(count: int) -> dict[Kind, tuple[list[range], Array, Array]]:
    """Of each kind: the periods, the shapes, and what they are set against."""
    times, flat = np.arange(count), np.ones(count)
    lengths = range(1, min(LONGEST_SPIKE, count // 3) + 1)
    spikes = [range(at, at + n) for n in lengths for at in range(count - n + 1)]
    shifts = [range(at, count) for at in range(2, count - 1)]

    def shapes(spans: list[range]) -> Array:
        return np.array([(times >= one.start) & (times < one.stop) for one in spans], float)

    return {
        "spike": (spikes, shapes(spikes), np.stack([flat, times], axis=1)),
        "shift": (shifts, shapes(shifts), flat[:, None]),
        "trend": (
            [range(count - (count + 1) // 3, count)],
            times[None] / (count - 1),
            flat[:, None],
        ),
    }
