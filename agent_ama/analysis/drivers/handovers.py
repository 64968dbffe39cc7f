"""Changes of the data alone: new labels for old things, and lists that grow."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent_ama.analysis.chance import Array

MIN_SALES, HARDLY, MOST = 20, 0.1, 0.6
NOTABLE, FEW, REGROUPED = 0.02, 2, 5
MORE_COVERED, FAR_MORE = 1.4, 2


def covers_alike(rows: float, later_rows: float, *, by: float = MORE_COVERED) -> bool:
    """Of a table of totals. A month of five weeks has a quarter more rows than one of four."""
    return max(rows, later_rows) <= by * min(rows, later_rows)


def turns(rows: Array, lines: float, pools: Sequence[int]) -> NDArray[np.int_]:
    """1 for a value that took over and -1 for one that gave way. `rows` is by value and side.

    Each side `pools` so many periods.
    A sale has so many `lines`, and a value with a few sales comes and goes by chance.
    """
    found = np.zeros(len(rows), int)
    # With far more rows or fewer, a value's share says nothing of where others' rows went.
    are_alike = covers_alike(*rows.sum(axis=0) / pools, by=FAR_MORE)
    for old, new, sign in ((0, 1, 1), (1, 0, -1)):  # A value may be merged away, or split off.
        was, now = (rows[:, at] / max(rows[:, at].sum(), 1) for at in (old, new))
        ended = (now < HARDLY * was) & (rows[:, old] >= MIN_SALES * lines)
        given = was[ended].sum()
        # Had their rows simply gone, all the other values would have grown alike.
        alike = was / max(1 - given, 1e-9)
        gains = np.where(ended, 0, (now - alike) / (1 - alike).clip(0.25))
        heirs = (was < HARDLY * now) | ((gains >= MOST * given) & are_alike)
        # Where several small ones come and go, that is the column's nature.
        is_steady = ((now == 0) & (was >= NOTABLE)).sum() <= FEW or given >= MOST
        is_regrouped = are_alike and ended.sum() > FEW and given >= MOST / 2
        if is_regrouped and rows[ended, old].mean() >= REGROUPED * MIN_SALES * lines:
            return np.where(ended, -sign, sign * (gains > 0))  # Several large ones went at once.
        if is_steady and given >= HARDLY / 2:
            taken = gains[heirs].sum()
            found[ended & (taken >= MOST * was)] = -sign
            found[heirs & (given >= MOST * gains) & (taken >= MOST * was[ended].max())] = sign
    return found
