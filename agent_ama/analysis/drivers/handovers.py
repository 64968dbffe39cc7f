"""Changes of the data alone: new labels for old things, and lists that grow."""

import numpy as np
from numpy.typing import NDArray

from agent_ama.analysis.chance import Array

MIN_ROWS, HARDLY, MOST = 20, 0.1, 0.6
MORE_COVERED = 1.4


def covers_alike(rows: float, later_rows: float) -> bool:
    """Of a table of totals. A month of five weeks has a quarter more rows than one of four."""
    return max(rows, later_rows) <= MORE_COVERED * min(rows, later_rows)


def turns(rows: Array) -> NDArray[np.int_]:
    """1 for a value that took over and -1 for one that gave way. `rows` is by value and side."""
    shares = rows / rows.sum(axis=0).clip(1)
    ended, began = (shares[:, 1 - at] < HARDLY * shares[:, at] for at in (0, 1))
    given, taken = shares[ended, 0].sum(), shares[began, 1].sum()
    gave_way = ended & (taken >= MOST * shares[:, 0])
    took_over = began & (given >= MOST * shares[:, 1])
    is_enough = min(rows[ended, 0].sum(), rows[began, 1].sum()) >= MIN_ROWS
    return np.asarray((took_over.astype(int) - gave_way) * is_enough)
