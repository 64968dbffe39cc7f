"""One series' outlook, added up into the periods that were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.drivers.by_period import periods_from
from agent_ama.analysis.forecast.history import History
from agent_ama.analysis.forecast.method import MIN_PERIODS, Outlook, outlook
from agent_ama.analysis.series.seasons import LENGTHS
from agent_ama.events import Row
from agent_ama.vocabulary.calendar import DAY, Period, period_around


@dataclass(frozen=True)
class Estimate:
    """`so_far` is the part of it that has already happened."""

    period: Period
    so_far: float
    likely: float
    low: float
    high: float


@dataclass(frozen=True)
class Projection:
    group: Row
    estimates: Sequence[Estimate]
    outlook: Outlook


def steps_to(history: History, last: Period) -> list[Period]:
    """The history's own kind of period, from the first that is not whole."""
    latest = history.periods[-1]
    return periods_from(latest, period_around(last.last, latest.grain))[1:]


def projection(history: History, group: Row, wanted: Sequence[Period]) -> Projection | None:
    """None if the series is too short."""
    values = history.values(group)
    steps = steps_to(history, wanted[-1]) if len(values) >= MIN_PERIODS else []
    if not 0 < len(steps) <= len(values):
        return None
    found = outlook(values, len(steps), LENGTHS.get(steps[0].noun, 1))
    # Only a total has a part that has happened and a part that is still to come.
    known = history.figures[group] if history.adds_up else {}
    first_unknown = history.ends + DAY if history.adds_up else steps[0].first
    estimates = []
    for period in wanted:
        so_far = sum(figure for one, figure in known.items() if period.holds(one.first))
        first = max(period.first, first_unknown)
        days = [Period(max(one.first, first), min(one.last, period.last)).days for one in steps]
        shares = np.array(days).clip(0) / [one.days for one in steps]
        rest, _ = found.total(shares)
        _, margin = found.total(np.sqrt(shares))  # A few days vary more than a whole month.
        low = max(rest - margin, 0) if values.min() >= 0 else rest - margin
        estimates.append(
            Estimate(period, so_far, so_far + rest, so_far + low, so_far + rest + margin)
        )
    return Projection(group, estimates, found)
