"""Statistics that other engines have and SQLite lacks, so that a small model needs no Python."""

import sqlite3
from collections.abc import Sequence

# Each SQL name, with its number of arguments and its function in the `statistics` module.
_FUNCTIONS = {
    "median": (1, "median"),
    "stddev": (1, "stdev"),
    "variance": (1, "variance"),
    "corr": (2, "correlation"),
    "regr_slope": (2, "linear_regression"),
}


def add_statistics(db: sqlite3.Connection) -> None:
    for name, (arguments, function) in _FUNCTIONS.items():
        db.create_aggregate(name, arguments, type(name, (_Gathering,), {"function": function}))


class _Gathering:
    function: str

    def __init__(self) -> None:
        self._rows: list[Sequence[float]] = []

    def step(self, *cells: float | str | None) -> None:
        if None not in cells:
            self._rows.append([float(cell) for cell in cells if cell is not None])

    def finalize(self) -> float | None:
        import statistics  # Slow to import, and seldom needed.

        columns = list(zip(*self._rows, strict=True))
        try:
            # SQL puts y before x.
            found = getattr(statistics, self.function)(*reversed(columns)) if columns else None
        except statistics.StatisticsError:
            return None
        return getattr(found, "slope", found)
