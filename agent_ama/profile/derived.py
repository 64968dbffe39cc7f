"""Columns that the sampled rows show to be worked out from others: ratios and running totals."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.names import name_hints

MIN_RISES_AS_EVIDENCE = 30
_MIN_ROWS = 3
_MAX_COLUMNS_TRIED = 30
_MAX_SERIES = 30  # Among more, one would fit by chance.
_SHARE_OF_CORRECTIONS = 0.05


@dataclass(frozen=True)
class RunningTotal:
    """It grows along `time`, for each value of `series`. `increase` holds its steps.

    It `is_certain` when its name or that column bears this out; many things merely grow.
    If it `has_ties`, the latest of the rows of one time is stored last, unless `is_newest_first`.
    """

    time: str
    series: str | None
    increase: str | None
    is_certain: bool
    has_ties: bool = False
    is_newest_first: bool = False


def running_total(profile: Profile, ref: ColumnRef) -> RunningTotal | None:
    columns = sampled_columns(profile, ref[0])
    if ref[1] not in number_columns(columns):
        return None
    cells = columns[ref[1]].sample
    labels = [n for n, held in columns.items() if held.repeats and n != ref[1]][:_MAX_SERIES]
    for time in time_columns(columns, ref[1]):
        for series in (None, *labels):
            pairs = _successive_rows(columns[time].sample, columns[series].sample if series else ())
            steps = {
                later: after - before
                for earlier, later in pairs
                if isinstance(before := cells[earlier], int | float)
                and isinstance(after := cells[later], int | float)
            }
            rises = sum(step > 0 for step in steps.values())
            falls = sum(step < 0 for step in steps.values())
            if rises < _MIN_ROWS - 1 or falls > _SHARE_OF_CORRECTIONS * rises:
                continue
            increase = _column_of_steps(columns, steps)
            is_certain = bool(increase) or name_hints(ref[1]).is_running
            if is_certain or rises >= MIN_RISES_AS_EVIDENCE:
                return RunningTotal(time, series, increase, is_certain)
    return None


def time_columns(columns: dict[str, ColumnProfile], figure: str) -> list[str]:
    times = [n for n, held in columns.items() if held.kind == "date" or name_hints(n).is_period]
    return [name for name in times if name != figure][:2]


def _successive_rows(times: Sequence[Cell], series: Sequence[Cell]) -> list[tuple[int, int]]:
    """Each row's position with that of the next in its series; none if two share a time."""
    runs: dict[Cell, dict[Cell, int]] = defaultdict(dict)
    if len({isinstance(time, str) for time in times if time is not None}) != 1:
        return []
    for position, time in enumerate(times):
        run = runs[series[position] if series else None]
        if time is not None and run.setdefault(time, position) != position:
            return []
    return [pair for run in runs.values() for pair in pairwise(p for _, p in sorted(run.items()))]


def _column_of_steps(columns: dict[str, ColumnProfile], steps: dict[int, float]) -> str | None:
    moved = {position: step for position, step in steps.items() if step}
    if len(set(moved.values())) < 2:  # Even steps match any column that holds one number.
        return None
    for name in number_columns(columns):
        cells = columns[name].sample
        agreed = sum(_is_near(cells[position], step, 1e-6) for position, step in moved.items())
        if agreed >= (1 - _SHARE_OF_CORRECTIONS) * len(moved):
            return name
    return None


def denominator(profile: Profile, ref: ColumnRef) -> str | None:
    """The column that this one is a share of, if it is one column divided by another."""
    columns = sampled_columns(profile, ref[0])
    numbers = number_columns(columns)
    if ref[1] not in numbers or len(columns[ref[1]].values) < 2:
        return None
    others = [name for name in numbers if name != ref[1]][:_MAX_COLUMNS_TRIED]
    # A quantity is also an amount divided by a price, so only a name or a hundredfold tells.
    hints = name_hints(ref[1])
    is_named = hints.is_rate or hints.may_be_a_share or (hints.is_level and not hints.is_price)
    if not is_named and (hints.is_amount or len(columns[ref[1]].values) < _MIN_ROWS):
        return None
    scales, tolerance = ((1, 100), 0.05) if is_named else ((100,), 0.01)
    for above, below in permutations(others, 2):
        rows = zip(*(columns[name].sample[:50] for name in (ref[1], above, below)), strict=True)
        ratios = [
            (cell, part / whole)
            for cell, part, whole in rows
            if cell and whole and isinstance(part, int | float) and isinstance(whole, int | float)
        ]
        for scale in scales if len(ratios) >= 2 else ():
            if all(_is_near(cell, ratio * scale, tolerance) for cell, ratio in ratios):
                return below
    return None


def sampled_columns(profile: Profile, name: str) -> dict[str, ColumnProfile]:
    table = profile.schema.table(name)
    held = {c.name: profile.column((name, c.name)) for c in table.columns} if table else {}
    return {name: column for name, column in held.items() if column.sample}


def number_columns(columns: dict[str, ColumnProfile]) -> list[str]:
    return [name for name, held in columns.items() if held.kind in ("integer", "number")]


def _is_near(cell: Cell, value: float, tolerance: float) -> bool:
    return isinstance(cell, int | float) and math.isclose(cell, value, rel_tol=tolerance)
