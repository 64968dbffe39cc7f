"""Try every column, then pairs of them, and keep only what chance would not have given.

Ranking alone finds a cause in any noise. So a part's evidence must pay for the number of parts
tried, and is marked down by how much its column has moved by itself in earlier periods.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from agent_ama.analysis.drivers.clumping import with_clumping
from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import OTHER, Cube, Sum, changes_in, most_cells
from agent_ama.analysis.drivers.departures import NUMBER, SALES, TESTS, departures
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.survey import Survey, has_many
from agent_ama.analysis.drivers.suspects import Suspect, evidence
from agent_ama.analysis.drivers.usual import BROAD_SHARE, Usual
from agent_ama.events import Row

# The chance of a false cause that is allowed among single columns, and among pairs.
RISKS = {1: 0.03, 2: 0.015}
RISK_LEFT = 0.1  # Of that, once the parts have been searched period by period.
UNLIKE_TESTS = 4  # Of the five, those of rows and of sales are much the same.
MAX_CHECKED = 5
MAX_TIMES_THE_CHANGE = 1.7
MAX_CAUSES = 3
LARGE_CHANGE, MOST = 0.15, 0.7
MIN_SHARE_MADE, MIN_SHARE_OF_A_PATTERN = 0.05, 0.2
TIMES_A_LABEL = 2
ALIKE, SIZE_COUNTS = 0.45, 0.8
MIN_SHARE_FOR_PAIRS, MIN_SHARE_OF_A_PAIR = 0.08, 0.05
MIN_SHARE_OF_THE_FIGURE = 0.005
# A part that leaves a total as it was may still be news. One that leaves an average so is not.
MIN_SHARE_OF_THE_CHANGE, MIN_SHARE_OF_A_RATIOS_CHANGE = 0.05, 0.25
MAX_WEIGHED, ROWS_WEIGHED = 30, 2_000_000


@dataclass(frozen=True)
class Verdict:
    """`causes` share their columns. `leading` is the column to show the change by.

    `is_alike` is whether the parts moved by about as much as the whole.
    """

    causes: tuple[Part, ...]
    leading: Dimension
    is_alike: bool


class Search:
    def __init__(self, comparison: Comparison, survey: Survey, figures: Sequence[float]) -> None:
        self._comparison, self._survey = comparison, survey
        self._is_ratio = bool(comparison.measure.bottom)
        self._usual = Usual(comparison, survey)
        before, after = figures
        self._change = after - before
        share = MIN_SHARE_OF_A_RATIOS_CHANGE if self._is_ratio else MIN_SHARE_OF_THE_CHANGE
        figure = max(abs(before), abs(after))
        self._is_large = abs(self._change) > LARGE_CHANGE * figure
        self._least = max(MIN_SHARE_OF_THE_FIGURE * figure, share * abs(after - before))

    def verdict(self) -> Verdict:
        survey = self._survey
        singles = [cube.without(survey.lumps) for cube in survey.columns.values()]
        suspects = [s for cube in singles for s in self._suspects(cube, len(singles))]
        labels = [cube for cube in singles if not cube.dimensions[0].is_a_band]
        pairs = list(self._pairs(labels, suspects))
        suspects += [
            s
            for cube in pairs
            for s in self._suspects(cube, len(pairs))
            if s.share >= MIN_SHARE_OF_A_PAIR and s.is_narrower(is_ratio=self._is_ratio)
        ]
        banded = [one for one in suspects if one.cube.dimensions[0].is_a_band]
        best = self._best([one for one in suspects if not one.cube.dimensions[0].is_a_band])
        # A number may only follow from a label, so it must explain far more.
        bar = TIMES_A_LABEL * abs(best.excess) if best else 0
        best = self._best([one for one in banded if abs(one.excess) > bar]) or best
        found = [one for one in (best, self._lump()) if one]
        if not found:
            leading = self._leading()
            return Verdict((), leading, self._is_alike())
        first = self._of_two_halves(max(found, key=lambda one: abs(one.excess)))
        causes, cube = [first.part], first.cube.without(survey.lumps)
        while len(causes) < MAX_CAUSES and len((cube := cube.without(causes)).keys) > 2:
            tried = len(singles) if len(cube.dimensions) == 1 else len(pairs)
            if not (more := self._best(self._suspects(cube, tried), causes)):
                break
            causes.append(more.part)
        return Verdict(tuple(causes), causes[0].dimensions[0], is_alike=False)

    def _suspects(self, cube: Cube, tried: int) -> list[Suspect]:
        """Each test's likeliest. The risk is shared out by size, so no small part uses it up."""
        found = departures(cube.sums, is_ratio=self._is_ratio)
        # A part that has all of the figure is only the whole again.
        has_all = (cube.sums[..., Sum.XX] >= cube.total[:, Sum.XX]).all(axis=1)
        is_named = self._survey.can_be_a_cause(cube) & ~(has_all & (not self._is_ratio))
        sides = self._comparison.sides
        must_lead = bool(sides.unit and (sides.pattern or (self._is_large and not self._is_ratio)))
        if must_lead and not self._is_ratio:  # It would be merely large.
            is_named &= abs(cube.sums[:, 0, Sum.X]) <= MOST * abs(cube.total[0, Sum.X])
        risk = RISKS[len(cube.dimensions)] / tried / UNLIKE_TESTS
        risk *= RISK_LEFT if sides.pattern and sides.unit else 1
        made = changes_in(cube, sides, is_ratio=self._is_ratio) / (self._change or 1)
        suspects = []
        for test in TESTS:
            cells = np.flatnonzero(is_named & (abs(found.excess[:, test]) >= self._least))
            if sides.pattern or not sides.unit:  # It must make the gap, and not merely lie in it.
                cells = cells[(made[cells] > 0) & (made[cells] < MAX_TIMES_THE_CHANGE)]
            if must_lead:  # One that went the other way, or less far than the rest, did not.
                least = MIN_SHARE_OF_A_PATTERN if sides.pattern else MIN_SHARE_MADE
                goes_further = found.excess[cells, test] * self._change > 0
                cells = cells[(made[cells] > least) & goes_further]
            scores = found.z[cells, test] ** 2 / 2 + np.log(found.share[cells])
            if self._survey.is_panel:
                scores = abs(found.excess[cells, test])
            for cell in map(int, cells[np.argsort(-scores, kind="stable")][:2]):
                z, excess, share = found.z[cell, test], found.excess[cell, test], found.share[cell]
                suspects.append(Suspect(cube, cell, test, z, excess, share, math.log(risk * share)))
        return suspects

    def _best(self, suspects: Sequence[Suspect], known: Sequence[Part] = ()) -> Suspect | None:
        """The first that the earlier periods bear out. Each column costs a pass over their rows."""
        if self._survey.is_panel:  # One row a period has no scatter, so they alone can judge.
            ranked = sorted(suspects, key=lambda one: (len(one.cube.dimensions), -abs(one.excess)))
            columns = list(dict.fromkeys(one.cube.dimensions for one in ranked))[: 2 * MAX_CHECKED]
            checked = [self._checked(one) for one in ranked if one.cube.dimensions in columns]
            return max((s for s in checked if s.evidence > 0), key=evidence, default=None)
        ranked = sorted((one for one in suspects if one.evidence > 0), key=evidence, reverse=True)
        rows = ranked[0].cube.total[:, Sum.N].sum() if ranked else 1
        ranked = ranked[: int(np.clip(ROWS_WEIGHED / rows, MAX_CHECKED, MAX_WEIGHED))]
        survey = self._survey
        ranked = with_clumping(self._comparison, [*survey.columns], ranked, [*survey.lumps, *known])
        ranked = sorted((one for one in ranked if one.evidence > 0), key=evidence, reverse=True)
        columns = list(dict.fromkeys(one.cube.dimensions for one in ranked))[:MAX_CHECKED]
        eligible = (one for one in ranked if one.cube.dimensions in columns)
        return next((one for one in eligible if self._checked(one).evidence > 0), None)

    def _checked(self, suspect: Suspect) -> Suspect:
        where = suspect.cube, suspect.cell, suspect.test
        is_one_of_many = has_many(suspect.cube.dimensions[0]) and not suspect.cube.dimensions[1:]
        if is_one_of_many and suspect.share < BROAD_SHARE and not self._survey.is_panel:
            z = suspect.z if self._usual.is_unheard_of(*where) else 0
        else:
            z = self._usual.adjusted(*where, suspect.z, suspect.clumping)
        return replace(suspect, z=z)

    def _lump(self) -> Suspect | None:
        """One very large customer is a cause only if none has come or gone like that before."""
        found = []
        for cube in self._survey.columns.values():
            lumps = [lump for lump in self._survey.lumps if lump.dimensions == cube.dimensions]
            for suspect in self._suspects(cube, len(self._survey.columns)) if lumps else ():
                is_likely = suspect.part in lumps and suspect.evidence > 0
                if is_likely and self._usual.is_unheard_of(cube, suspect.cell, suspect.test):
                    found.append(suspect)
        return max(found, key=evidence, default=None)

    def _pairs(self, singles: Sequence[Cube], suspects: Sequence[Suspect]) -> Iterator[Cube]:
        """A cause in two columns can be too thin to show in either, so large parts are paired."""
        promise = {cube.dimensions: -math.inf for cube in singles}
        for one in suspects:
            promise[one.cube.dimensions] = max(promise.get(one.cube.dimensions, 0), one.evidence)
        large: dict[Dimension, list[Row]] = {}
        cells = 1
        for cube in sorted(singles, key=lambda cube: -promise[cube.dimensions]):
            share = departures(cube.sums, is_ratio=False).share
            keys = [
                k for k, s in zip(cube.keys, share, strict=True) if MIN_SHARE_FOR_PAIRS <= s < 1
            ]
            keys = [key for key in keys if OTHER not in key]
            size = min(len(keys) + 1, len(cube.keys))
            if keys and cells * size <= most_cells(self._comparison):
                large[cube.dimensions[0]], cells = keys, cells * size
        if len(large) > 1 and (joint := self._survey.joint(large)):
            yield from (joint.by(*pair) for pair in combinations(large, 2))

    def _of_two_halves(self, suspect: Suspect) -> Suspect:
        """Of a column with two values, each departs from the other. The one that moved is named."""
        sides = self._comparison.sides
        if sides.pattern or not sides.unit:  # Where one's weight grew, all the others' shrank.
            made = changes_in(suspect.cube, sides, is_ratio=self._is_ratio) * np.sign(self._change)
            most = int(np.argmax(made * suspect.cube.is_named))
            is_another = self._is_ratio and made[most] > 2 * made[suspect.cell]
            return replace(suspect, cell=most) if is_another else suspect
        pools = np.array([side.pools for side in sides.pair])
        sums = suspect.cube.sums / pools[:, None]
        rows = sums[..., Sum.N].sum(axis=1)
        rows[suspect.cell] = 0
        other = int(rows.argmax())
        if rows[other] < 0.95 * rows.sum() or OTHER in suspect.cube.keys[other]:
            return suspect
        figures = sums[..., Sum.X]
        with np.errstate(all="ignore"):
            if self._is_ratio:
                figures = (
                    sums[..., Sum.W]
                    if suspect.test in (NUMBER, SALES)
                    else figures / sums[..., Sum.W]
                )
            moved = np.nan_to_num(abs(figures[:, 1] - figures[:, 0]) / abs(figures).sum(axis=1))
        return replace(suspect, cell=other) if moved[other] > moved[suspect.cell] else suspect

    def _leading(self) -> Dimension:
        """The column that best shows where the change lies."""
        columns = self._survey.whole_columns
        return max(columns, key=lambda one: (not one.is_a_band, self._focus(columns[one])))

    def _focus(self, cube: Cube) -> float:
        """How much of the change its three largest parts make, beyond what their size would."""
        changes = changes_in(cube, self._comparison.sides, is_ratio=self._is_ratio)
        is_told = cube.is_named & [None not in key for key in cube.keys]
        top = np.argsort(-abs(changes) * is_told, kind="stable")[:3]
        sizes = abs(cube.sums[..., Sum.W if self._is_ratio else Sum.X]).sum(axis=1)
        made = changes[top].sum() / (self._change or 1)
        # Parts that make far more than all of it only cancel against others.
        shares = sizes[top] / (sizes.sum() or 1)
        return float(min(made, 2 - made) - SIZE_COUNTS * shares.sum() - (shares.max() > MOST) / 2)

    def _is_alike(self) -> bool:
        """Whether, in each column of a few values, they moved by about as much as the whole."""
        for cube in (cube for one, cube in self._survey.columns.items() if not has_many(one)):
            sums = np.concatenate([cube.sums, [cube.total]])
            with np.errstate(all="ignore"):
                figures = sums[..., Sum.X] / (sums[..., Sum.W] if self._is_ratio else 1)
                moves = (figures[:, 1] - figures[:, 0]) / abs(figures).sum(axis=1)
            apart = np.nan_to_num(moves[:-1] - moves[-1], nan=1)
            scatter = np.average(apart**2, weights=cube.sums[..., Sum.N].sum(axis=1)) ** 0.5
            if not scatter < ALIKE * abs(moves[-1]):
                return False
        return not self._survey.lumps and not all(map(has_many, self._survey.columns))
