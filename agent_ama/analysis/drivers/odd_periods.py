"""The periods of an answer that stand out, as two sides to compare."""

import math
from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from agent_ama.analysis.drivers.by_period import by_period, period_sql, periods_from
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.dimensions import Dimension, Sale
from agent_ama.analysis.drivers.movements import Movement, movements_in
from agent_ama.analysis.drivers.periods import is_shown
from agent_ama.analysis.drivers.pinpoint import pinpointed
from agent_ama.analysis.drivers.scope import Figure, Scope, few_valued
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.drivers.tally import tally
from agent_ama.analysis.drivers.timeline import Timeline
from agent_ama.analysis.queries import double
from agent_ama.analysis.series.contrast import contrast, what_happened
from agent_ama.analysis.series.patterns import MIN_PERIODS, patterns_in
from agent_ama.analysis.series.seasons import LENGTHS, evident_season, goes_by_length
from agent_ama.vocabulary.calendar import Period
from agent_ama.wording.phrase import capitalised

RISK, RISK_WORTH_A_SEARCH = 0.05, 0.5
MIN_SIZE, LEAST_NOISE, MAX_SHARE = 0.1, 0.002, 0.7
MAX_PERIODS, MIN_SHARE_MADE = 400, 0.2


def odd_periods(
    timeline: Timeline, dimensions: Sequence[Dimension], sale: Sale
) -> tuple[Sides, Part | None] | None:
    """With the part that moved, if one did. None if nothing stands out, or only the last period."""
    shown_whole = [p for p in timeline.periods() if timeline.is_whole(p) and is_shown(timeline, p)]
    if len(shown_whole) < MIN_PERIODS or not shown_whole[0].grain:
        return None
    periods = periods_from(shown_whole[0], shown_whole[-1])[-MAX_PERIODS:]
    if len(periods) > 2 * len(shown_whole) or timeline.fields.subject.is_narrowed:
        return None
    figures = by_period(timeline, periods[0].grain).figures.get((), {})
    is_ratio = bool(timeline.fields.subject.measure.bottom)
    values = np.array([figures.get(one, np.nan if is_ratio else 0) for one in periods], float)
    if not (is_ratio or timeline.is_monthly) and goes_by_length(
        values, days := [one.days for one in periods]
    ):
        values /= days
    season = evident_season(values, LENGTHS.get(periods[0].noun, 1))
    level = float(np.nanmedian(abs(values))) or float(np.nanmean(abs(values)))
    found = patterns_in(plain := season.removed(values), None, LEAST_NOISE * level, season.spent)
    large = [one for one in found if abs(one.size) >= MIN_SIZE * level]
    may_be_real = any(one.surprise > -math.log(RISK_WORTH_A_SEARCH) for one in large)
    movement = _in_a_part(timeline, periods, dimensions, sale) if may_be_real else None
    clear = [one for one in large if one.surprise > -math.log(RISK) and one.is_plain_in(plain)]
    pattern = movement.pattern if movement else max(clear, key=lambda p: abs(p.size), default=None)
    if not pattern or pattern.periods[0] == len(periods) - 1:
        return None
    before, after = (
        Side(pool.name, pool.condition(timeline.sql), pools=len(pool.periods))
        for pool in (movement.pools if movement else contrast(pattern, periods, season))
    )
    start = "There is" if pattern.is_plain_in(plain) else "One part of it has"
    sides = Sides(
        before,
        after,
        unit=periods[0].noun,
        made_of=timeline.refs,
        how=f"{capitalised(after.name)} against {before.name}, by {timeline.name}",
        pattern=f"{start} {what_happened(pattern, periods)}.",
        is_a_trend=pattern.kind == "trend",
    )
    return sides, movement.part if movement else None


def _in_a_part(
    timeline: Timeline, periods: Sequence[Period], dimensions: Sequence[Dimension], sale: Sale
) -> Movement | None:
    """Of the parts that move unlike the rest, the one that best explains the whole."""
    fields, subject = timeline.fields, timeline.fields.subject
    measure, is_an_average = subject.measure, bool(subject.figure.find(exp.Avg))
    if (
        measure.key
        or (measure.bottom and not is_an_average)
        or "money" in fields.types_in(measure.top.value)
    ):
        return None
    sql = double(fields.database, fields.expose(measure.top.value))
    figure = Figure(subject.name, sql, "", fields.figure, frozenset(), adds_up=not is_an_average)
    scope = Scope(
        fields,
        sale,
        [] if measure.is_count else [figure],
        [one for one in few_valued(dimensions) if not one.is_a_band],
        periods,
        period_sql(timeline, periods[0].grain)[1],
        timeline.sql,
        has_totals=timeline.has_totals and not measure.is_count,
        is_daily=not timeline.is_monthly,
    )
    tallies = [sums for one in scope.columns if (sums := tally(scope, one))]
    found = [one for one in movements_in(scope, tallies)[0] if one.figure or measure.is_count]
    seen = [
        one
        for one in found
        if _effect(one, is_an_average=is_an_average) >= MIN_SIZE and one.share <= MAX_SHARE
    ]
    return pinpointed(max(seen, key=_explained), scope, tallies) if seen else None


def _effect(found: Movement, *, is_an_average: bool) -> float:
    """How far the part moves the whole, as a share of it."""
    (before, after), (rest_before, rest_after) = found.own, found.rest
    if is_an_average:
        return found.share * abs(after - before) / (abs(rest_before) or 1)
    others = rest_after - rest_before
    growth = rest_after / rest_before if rest_before * rest_after > 0 else 1
    if abs(after - before) < abs(before * growth - before) and (after - before) * others > 0:
        return 0  # It only went less far than the rest.
    if abs(after - before) < MIN_SHARE_MADE * abs(after - before + others):
        return 0
    is_made_up_for = (after - before) * others < 0 and abs(others) > abs(after - before) / 2
    usual = abs(before * growth + rest_after) or 1
    return 0 if is_made_up_for else abs(after - before * growth) / usual


def _explained(found: Movement) -> float:
    """Highest for a small part without which all else is level."""
    own, rest = (abs(after - before) for before, after in (found.own, found.rest))
    if found.figure and not found.figure.adds_up:
        own, rest = own * found.share, rest * (1 - found.share)
    return own / (own + rest) - found.share / 2
