"""How much a column's values move when nothing has happened, by the earlier periods."""

import math
from functools import cache

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import OTHER, Array, Cube, Sum, scan
from agent_ama.analysis.drivers.departures import FIGURE, as_normal, departures
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.survey import Survey, lumps_in
from agent_ama.events import Row

MIN_STEPS = 2
MIN_OTHERS = 6
MEDIAN_OF_Z_SQUARED = 0.455
TIMES_THE_RECORD = 1.5
BROAD_SHARE = 0.08
LEAST_PANEL_SCATTER = 1e-4


class Usual:
    def __init__(self, comparison: Comparison, survey: Survey) -> None:
        self._comparison, self._survey = comparison, survey
        self._is_ratio = bool(comparison.measure.bottom)
        sides = comparison.sides
        self._periods = (*sides.earlier, sides.before) if len(sides.earlier) >= MIN_STEPS else ()
        self._history = cache(self._read)

    def adjusted(self, cube: Cube, cell: int, test: int, z: float) -> float:
        """`z`, once the column's own scatter stands in for that of rows that fall at random."""
        is_panel = self._survey.is_panel
        if is_panel and test != FIGURE:
            return 0
        scatter, freedom = self._earlier(cube, test) or self._among_the_others(cube, cell, test)
        if is_panel and freedom:
            return float(
                as_normal(np.array(z / math.sqrt(max(scatter, LEAST_PANEL_SCATTER))), freedom)
            )
        if not self._periods:
            z /= math.sqrt(self._comparison.sale.clumping)
            scatter /= self._comparison.sale.clumping
        if not freedom or scatter <= 1 + math.sqrt(2 / freedom):
            return z
        return float(as_normal(np.array(z / math.sqrt(scatter)), 2 * freedom))

    def is_unheard_of(self, cube: Cube, cell: int, test: int) -> bool:
        """Whether a lump moved much further than any other has, now or before."""
        found = departures(cube.sums, is_ratio=self._is_ratio)
        lumps = [n for n in range(len(cube.keys)) if cube.part(n) in self._survey.lumps]
        record = max((abs(found.z[n, test]) for n in lumps if n != cell), default=0)
        if history := self._history(cube.dimensions):
            record = max(record, *(abs(z).max() for z, _ in self._steps(history, test)))
        elif found.share[cell] < BROAD_SHARE or cube.dimensions[0].is_customer:
            return False
        return bool(abs(found.z[cell, test]) >= TIMES_THE_RECORD * record)

    def _earlier(self, cube: Cube, test: int) -> tuple[float, float] | None:
        if not (history := self._history(cube.dimensions)):
            return None
        history = history.without(self._lumps(cube.dimensions))
        steps = [(z, share) for z, share in self._steps(history, test) if share.sum()]
        if len(steps) < MIN_STEPS:
            return None
        scatters = sorted(float(np.average(z**2, weights=share)) for z, share in steps)
        values = np.mean([share.sum() ** 2 / (share**2).sum() for _, share in steps])
        # One real event, and the way back from it, should not blunt the test for months after.
        ceiling = 4 * scatters[len(scatters) // 2]
        scatter = np.mean(np.minimum(scatters, ceiling) if scatters[4:] else scatters)
        return float(scatter), len(steps) * max(float(values) - 1, 1)

    def _among_the_others(self, cube: Cube, cell: int, test: int) -> tuple[float, float]:
        others = np.delete(cube.sums, cell, axis=0)
        z = departures(others, is_ratio=self._is_ratio).z[:, test]
        if len(z) < (MIN_OTHERS // 2 if self._survey.is_panel else MIN_OTHERS):
            return 1, 0
        return float(np.median(z**2)) / MEDIAN_OF_Z_SQUARED, len(z) / 2

    def _steps(self, history: Cube, test: int) -> list[tuple[Array, Array]]:
        named = np.array([OTHER not in key for key in history.keys], dtype=bool)
        steps = range(len(self._periods) - 1)
        found = [departures(history.sums[:, n : n + 2], is_ratio=self._is_ratio) for n in steps]
        return [(one.z[named, test], one.share[named]) for one in found]

    def _lumps(self, dimensions: tuple[Dimension, ...]) -> list[Part]:
        """Of a column that has any now, those of the earlier periods too."""
        lumps = [lump for lump in self._survey.lumps if lump.dimensions == dimensions]
        if lumps and (history := self._history(dimensions)):
            lumps += map(history.part, lumps_in(history, is_ratio=self._is_ratio))
        return list(dict.fromkeys(lumps))

    def _read(self, dimensions: tuple[Dimension, ...]) -> Cube | None:
        if not self._periods:
            return None
        without: list[Part] = []
        for columns in dict.fromkeys(lump.dimensions for lump in self._survey.lumps):
            if columns == dimensions:
                break
            without += self._lumps(columns)
        only = [self._large(one) for one in dimensions] if dimensions[1:] else []
        cube = scan(self._comparison, dimensions, self._periods, without, only)
        return cube if cube and cube.keys else None

    def _large(self, dimension: Dimension) -> list[Row]:
        cube = self._survey.columns[dimension]
        order = np.argsort(-cube.sums[..., Sum.N].sum(axis=1), kind="stable")[:12]
        return [cube.keys[n] for n in order if OTHER not in cube.keys[n]]
