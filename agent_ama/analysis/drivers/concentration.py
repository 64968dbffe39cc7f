"""Where most of a change lies, whether or not chance could have put it there."""

from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import Cube, Sum, changes_in
from agent_ama.analysis.drivers.survey import Survey

MOST, BEYOND_ITS_SIZE, TIMES_THE_NEXT, LARGE = 0.5, 0.25, 2, 0.65


@dataclass(frozen=True)
class Bulk:
    """A part that makes `share` of the change, though it was only `size` of the figure.

    `rows` are its own, on both sides.
    """

    part: Part
    share: float
    size: float
    rows: float


def bulk_of(comparison: Comparison, survey: Survey, change: float) -> Bulk | None:
    """Of the parts that make most of the change, the one that is smallest for it."""
    found = (_bulk_in(cube, comparison, survey, change) for cube in survey.whole_columns.values())
    return max(filter(None, found), key=lambda one: min(one.share, 1) - one.size, default=None)


def _bulk_in(cube: Cube, comparison: Comparison, survey: Survey, change: float) -> Bulk | None:
    is_ratio = bool(comparison.measure.bottom)
    changes = changes_in(cube, comparison.sides, is_ratio=is_ratio)
    x, w = cube.sums[:, 0, Sum.X], cube.sums[..., Sum.W]
    with np.errstate(all="ignore"):
        sizes = (w / w.sum(axis=0)).max(axis=1) if is_ratio else abs(x / x.sum())
        shares = changes / change
    beyond = np.nan_to_num(shares - sizes, posinf=0, neginf=0) * cube.is_named
    beyond[~survey.can_be_a_cause(cube) | (sizes > LARGE)] = 0
    cell = int(beyond.argmax())
    rivals = np.delete(abs(shares) * cube.is_named, cell)
    if (
        shares[cell] < max(MOST, TIMES_THE_NEXT * rivals.max(initial=0))
        or beyond[cell] < BEYOND_ITS_SIZE
    ):
        return None
    rows = cube.sums[cell, :, Sum.N].sum()
    return Bulk(cube.part(cell), float(shares[cell]), float(sizes[cell]), float(rows))
