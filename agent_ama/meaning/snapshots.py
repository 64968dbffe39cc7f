"""A table that lists the same things again for each day, and which of its figures carry over."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isclose
from statistics import fmean, median

from agent_ama.events import Cell
from agent_ama.vocabulary.calendar import day_in

Number = int | float
Sample = Mapping[str, Sequence[Cell]]
"""Some rows of a table, as the cells of each column."""
MIN_TIMES = 3
_MIN_FILLED_SHARE = 0.7
_MIN_STEPS = 12
_SMALL_STEP = 0.04
# The squared step between unrelated figures is twice their variance.
_CARRIED_OVER = 0.5


@dataclass(frozen=True)
class Snapshot:
    """Each thing, told by its `series` columns, has one row for each `time`, so many days apart."""

    time: str
    series: tuple[str, ...]
    days_apart: float
    sample: Sample


def series_in(sample: Sample, time: str, labels: Sequence[str]) -> tuple[str, ...] | None:
    """The fewest of the `labels` that tell apart the rows of one time. None if not even all do.

    Of two that do so equally, the first is kept.
    """

    def tell_apart(names: Sequence[str]) -> bool:
        rows = list(zip(*(sample[name] for name in (time, *names)), strict=True))
        return len(set(rows)) == len(rows)

    needed = sorted(labels, key=lambda name: (len(set(sample[name])), -labels.index(name)))
    if not tell_apart(needed):
        return None
    for name in list(needed):
        if tell_apart(rest := [other for other in needed if other != name]):
            needed = rest
    return tuple(needed)


def snapshot_in(sample: Sample, time: str, labels: Sequence[str]) -> Snapshot | None:
    times = sorted({cell for cell in sample[time] if cell is not None}, key=str)
    if len(times) < 2 or (series := series_in(sample, time, labels)) is None:
        return None
    things = set(zip(*(sample[name] for name in series), strict=True)) or {()}
    days = [day for cell in times if (day := day_in(cell))]
    gaps = [(later - earlier).days for earlier, later in pairwise(days)] or [30]
    usual = median(gaps)
    if series:
        is_regular = len(sample[time]) >= _MIN_FILLED_SHARE * len(times) * len(things)
    else:  # Any short list of events has one on each of its dates.
        steady = sum(abs(gap - usual) <= 0.11 * usual for gap in gaps)
        is_regular = len(times) >= MIN_TIMES and steady >= _MIN_FILLED_SHARE * len(gaps)
    return Snapshot(time, series, usual, sample) if is_regular and usual else None


def is_their_product(sample: Sample, name: str, one: str, other: str) -> bool:
    rows = zip(sample[name], sample[one], sample[other], strict=True)
    fits = [
        isclose(whole, first * second, rel_tol=0.01)
        for whole, first, second in rows
        if whole and isinstance(whole, Number)
        if isinstance(first, Number) and isinstance(second, Number)
    ]
    return len(fits) >= MIN_TIMES and all(fits)


def carries_over(snapshot: Snapshot, name: str) -> bool:
    """Whether each figure is the last one plus or minus a little, as stock is and sales are not."""
    sample, runs = snapshot.sample, defaultdict(list)
    for row in sorted(range(len(sample[name])), key=lambda row: str(sample[snapshot.time][row])):
        if isinstance(cell := sample[name][row], int | float):
            runs[tuple(sample[column][row] for column in snapshot.series)].append(cell)
    moving = [run for run in runs.values() if len(set(run)) > 1]
    steps = [(later - earlier, earlier) for run in moving for earlier, later in pairwise(run)]
    sizes = [abs(step / level) for step, level in steps if level]
    if len(sizes) < max(_MIN_STEPS, len(steps) / 2):
        return False
    spread = sum((cell - mean) ** 2 for run in moving for mean in [fmean(run)] for cell in run)
    wanders = sum(step**2 for step, _ in steps) < _CARRIED_OVER * spread
    return median(sizes) < (3 * _SMALL_STEP if wanders else _SMALL_STEP)
