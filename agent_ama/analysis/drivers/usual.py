"""How much a column's values move when nothing has happened, by the earlier periods."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from agent_ama.analysis.chance import as_normal
from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import OTHER, Cube, Sum, scan
from agent_ama.analysis.drivers.departures import FIGURE, Departures, departures
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.survey import Survey, lumps_in
from agent_ama.events import Row

MIN_STEPS = 2
MIN_OTHERS = 6
LENT_FREEDOM = 4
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

    def adjusted(self, cube: Cube, cell: int, test: int, z: float, clumping: float) -> float:
        """`z`, once the column's own scatter stands in for that of rows that fall at random."""
        is_panel = self._survey.is_panel
        if is_panel and test != FIGURE:
            return 0
        scatter, freedom = self._earlier(cube, test) or self._among_the_others(cube, cell, test)
        if is_panel and freedom:
            return float(
                as_normal(np.array(z / math.sqrt(max(scatter, LEAST_PANEL_SCATTER))), freedom)
            )
        # A scatter from a few figures is drawn towards what the rows alone would give.
        scatter = (freedom * scatter / clumping + LENT_FREEDOM) / (freedom + LENT_FREEDOM)
        doubt = math.sqrt(2 / (freedom + LENT_FREEDOM))
        if scatter <= 1 + 2 * doubt:  # Rows that fall at random could scatter that much.
            return z / math.sqrt(max(1, scatter - doubt))
        t = np.array(z / math.sqrt(scatter * clumping))
        return float(as_normal(t, 2 * (freedom + LENT_FREEDOM))) * math.sqrt(clumping)

    def is_unheard_of(self, cube: Cube, cell: int, test: int) -> bool:
        """Whether one value of many moved much further than any other has, now or before."""
        now = departures(cube.sums, is_ratio=self._is_ratio)
        is_broad = now.share[cell] >= BROAD_SHARE
        history = self._history(cube.dimensions) if is_broad or self._periods[4:] else None
        if not history and (cube.dimensions[0].is_customer or not is_broad):
            return False
        lumps = [n for n in range(len(cube.keys)) if cube.part(n) in self._survey.lumps]
        z, excess = [], []
        for found, cells in [(now, [n for n in lumps if n != cell]), *self._steps(history)]:
            z += [*abs(found.z[cells, test])]
            excess += [*abs(found.excess[cells, FIGURE])]
        is_surest = abs(now.z[cell, test]) >= TIMES_THE_RECORD * max(z, default=0)
        is_largest = abs(now.excess[cell, test]) >= TIMES_THE_RECORD * max(excess, default=0)
        return bool(is_surest and (is_broad or is_largest))

    def _earlier(self, cube: Cube, test: int) -> tuple[float, float] | None:
        if not (history := self._history(cube.dimensions)):
            return None
        history = history.without(self._lumps(cube.dimensions))
        steps = [(one.z[cells, test], one.share[cells]) for one, cells in self._steps(history)]
        steps = [(z, share) for z, share in steps if share.sum()]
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
        # The other pairs share a value with the suspect, and so move with it.
        if cube.dimensions[1:] or len(z) < (
            MIN_OTHERS // 2 if self._survey.is_panel else MIN_OTHERS
        ):
            return 1, 0
        return float(np.median(z**2)) / MEDIAN_OF_Z_SQUARED, len(z) / 2

    def _steps(self, history: Cube | None) -> Iterator[tuple[Departures, list[int]]]:
        """From each period to the next, with the cells that are single values."""
        if history:
            named = [n for n, key in enumerate(history.keys) if OTHER not in key]
            for step in range(len(self._periods) - 1):
                yield departures(history.sums[:, step : step + 2], is_ratio=self._is_ratio), named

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
