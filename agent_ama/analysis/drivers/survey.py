"""Group the rows by every column, in as few passes as will do."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import MAX_CELLS, Cube, Sum, scan
from agent_ama.analysis.drivers.departures import departures
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.queries import TIMEOUT_SECONDS
from agent_ama.errors import QueryError
from agent_ama.events import Cell, Row
from agent_ama.sources.worker import TooSlowError

MANY_VALUES = 25
MAX_LUMPS = 20
REFILLED = 0.3
MIN_SHARE_OF_A_LUMP = 0.015
MIN_SHARE_ON_BOTH_SIDES = 0.1


class Survey:
    """`columns` hold each column's values, and `skipped` says why a column has none.

    `lumps` are single values of columns with many, such as very large customers, that came, went
    or swung. Each would pass for a change in its region and its products, so later passes leave
    their rows out.
    """

    def __init__(self, comparison: Comparison, rows: float) -> None:
        self.columns: dict[Dimension, Cube] = {}
        self.skipped: dict[Dimension, str] = {}
        self.lumps: list[Part] = []
        self._comparison, self._rows = comparison, rows
        self._joint: list[Cube] = []
        dimensions = sorted(comparison.dimensions, key=lambda d: (not d.is_customer, -d.size))
        batches: list[list[Dimension]] = []
        for one in dimensions:
            if has_many(one):
                self._add([one])
            elif batches and math.prod(d.size for d in (*batches[-1], one)) <= MAX_CELLS:
                batches[-1].append(one)
            else:
                batches.append([one])
        for batch in batches:
            self._add(batch)

    @property
    def is_panel(self) -> bool:
        """Whether each value has a fixed few rows on each side, as in a table of monthly totals."""
        rows = [cube.sums[..., Sum.N] for cube in self.columns.values()]
        return not self._comparison.measure.is_count and all(
            np.mean(n[:, 0] == n[:, 1]) > 0.9 for n in rows
        )

    @cached_property
    def whole_columns(self) -> dict[Dimension, Cube]:
        """With the rows of the lumps too, for saying how much of the change a part makes."""
        rows = max(cube.total[:, Sum.N].sum() for cube in self.columns.values())
        return {
            one: whole
            for one, cube in self.columns.items()
            if (
                whole := cube
                if cube.total[:, Sum.N].sum() == rows
                else scan(self._comparison, [one])
            )
        }

    @cached_property
    def relabelled(self) -> set[tuple[Dimension, Cell]]:
        """Values that took over from others or gave way to them, and blanks that came or went."""
        found = set()
        for column, cube in self.columns.items() if self._comparison.sides.unit else ():
            rows, turns = cube.sums[..., Sum.N], cube.turns(self._comparison)
            for (value,), (before, after), turn in zip(cube.keys, rows, turns, strict=True):
                was, now = (before, after) / rows.sum(axis=0).clip(1)
                if value is None and abs(now - was) > REFILLED:  # Every value then seems to move.
                    found |= {(column, key) for (key,) in cube.keys}
                if turn or (value is None and not (before and after)):
                    found.add((column, value))
        return found

    def can_be_a_cause(self, cube: Cube) -> NDArray[np.bool_]:
        pairs = (zip(cube.dimensions, key, strict=True) for key in cube.keys)
        return cube.is_named & [self.relabelled.isdisjoint(some) for some in pairs]

    def joint(self, large: Mapping[Dimension, Sequence[Row]]) -> Cube | None:
        known = (cube for cube in self._joint if set(large) <= set(cube.dimensions))
        return next(known, None) or scan(
            self._comparison, list(large), without=self.lumps, only=list(large.values())
        )

    def _add(self, batch: Sequence[Dimension]) -> None:
        try:
            cube, fault = scan(self._comparison, batch, without=self.lumps), ""
        except TooSlowError:
            cube, fault = None, f"grouping by it took over {TIMEOUT_SECONDS} seconds"
        except QueryError:
            cube, fault = None, "the query for it failed"
        if cube and cube.total[:, Sum.N].sum() > self._rows:
            cube, fault = None, "it would count some rows twice"
        if not cube:
            if not batch[1:]:
                self.skipped[batch[0]] = fault
            for one in batch if batch[1:] else ():
                self._add([one])
            return
        self._joint.append(cube)
        for one in batch:
            if _can_compare(column := cube.by(one)):
                self.columns[one] = column
        if batch[0] in self.columns and has_many(batch[0]):
            cells = lumps_in(cube, is_ratio=bool(self._comparison.measure.bottom))
            self.lumps += map(cube.part, cells)
            self._rows -= cube.sums[cells][..., Sum.N].sum()


def has_many(dimension: Dimension) -> bool:
    return dimension.size >= MANY_VALUES or dimension.is_customer


def _can_compare(cube: Cube) -> bool:
    """Not a batch number or a week's name, whose every value is new, nor a column of one value."""
    rows = cube.sums[..., Sum.N]
    shared = rows[rows.min(axis=1) > 0].sum()
    is_shared = shared >= MIN_SHARE_ON_BOTH_SIDES * rows.sum() or cube.dimensions[0].is_customer
    return bool(is_shared and rows.sum(axis=1).max(initial=0) < rows.sum())


def lumps_in(cube: Cube, *, is_ratio: bool) -> list[int]:
    """Values far larger than most, which moved sharply or are made of far larger rows."""
    named = cube.is_named
    amounts = abs(cube.sums[..., [Sum.X, Sum.W]])
    share = (amounts / amounts.sum(axis=0).clip(1e-12)).max(axis=(1, 2))
    is_large = named & (share >= 3 * np.median(share[named])) & (share >= MIN_SHARE_OF_A_LUMP)
    row_size = amounts[..., 0].sum(axis=1) / cube.sums[..., Sum.N].sum(axis=1).clip(1)
    has_large_rows = row_size >= 3 * np.median(row_size[named])
    steps = (cube.sums[:, n : n + 2] for n in range(cube.sums.shape[1] - 1))
    swung = np.max([abs(departures(s, is_ratio=is_ratio).z) for s in steps], axis=(0, 2)) >= 3
    if cube.dimensions[0].is_customer:
        is_lump = is_large & (swung | has_large_rows)
    else:  # A best seller swings with its whole category, and must not be taken out of it.
        is_lump = is_large & (cube.sums[..., Sum.N].min(axis=1) == 0) & (swung | has_large_rows)
    return [int(cell) for cell in np.argsort(-share, kind="stable") if is_lump[cell]][:MAX_LUMPS]
