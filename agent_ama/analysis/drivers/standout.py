"""What stands out in the answer itself, as the two sides that show it."""

import math
from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from agent_ama.analysis.drivers.by_period import by_period, periods_from
from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.drivers.dimensions import Sale
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.periods import is_shown
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.drivers.tables import figure_sql
from agent_ama.analysis.drivers.timeline import Timeline
from agent_ama.analysis.queries import equals, number, run, shown
from agent_ama.analysis.series.contrast import contrast, what_happened
from agent_ama.analysis.series.patterns import MIN_PERIODS, patterns_in
from agent_ama.analysis.series.seasons import LENGTHS, evident_season
from agent_ama.wording.phrase import capitalised

RISK = 0.05
MIN_SIZE, LEAST_NOISE = 0.1, 0.002
MAX_PERIODS, MAX_GROUPS = 400, 1_000
ODD_IN_DEVIATIONS, MIN_ODDNESS, MIN_ROWS = 2.5, 0.2, 5


def odd_periods(timeline: Timeline) -> Sides | None:
    """None if nothing stands out, or only the last period, which is compared as ever."""
    shown_whole = [p for p in timeline.periods() if timeline.is_whole(p) and is_shown(timeline, p)]
    if len(shown_whole) < MIN_PERIODS or not shown_whole[0].grain:
        return None
    periods = periods_from(shown_whole[0], shown_whole[-1])[-MAX_PERIODS:]
    if len(periods) > 2 * len(shown_whole) or timeline.fields.subject.is_narrowed:
        return None
    figures = by_period(timeline, periods[0].grain).figures.get((), {})
    is_ratio = bool(timeline.fields.subject.measure.bottom)
    values = np.array([figures.get(one, np.nan if is_ratio else 0) for one in periods], float)
    if not (is_ratio or timeline.is_monthly) and _goes_by_length(
        values, days := [one.days for one in periods]
    ):
        values /= days
    season = evident_season(values, LENGTHS.get(periods[0].noun, 1))
    level = float(np.nanmedian(abs(values))) or float(np.nanmean(abs(values)))
    found = patterns_in(season.removed(values), None, LEAST_NOISE * level, season.spent)
    clear = [p for p in found if p.surprise > -math.log(RISK) and abs(p.size) >= MIN_SIZE * level]
    if (
        not clear
        or (pattern := max(clear, key=lambda one: abs(one.size))).periods[0] == len(periods) - 1
    ):
        return None
    before, after = (
        Side(pool.name, pool.condition(timeline.sql), pools=len(pool.periods))
        for pool in contrast(pattern, periods, season)
    )
    return Sides(
        before,
        after,
        unit=periods[0].noun,
        made_of=frozenset({timeline.ref}),
        how=f"{capitalised(after.name)} against {before.name}, by {timeline.name}",
        pattern=f"There is {what_happened(pattern, periods)}.",
        is_a_trend=pattern.kind == "trend",
    )


def _goes_by_length(values: np.ndarray, days: Sequence[int]) -> bool:
    """Takings grow with the days of a month, but rents do not."""
    return bool(
        np.median(abs(np.diff(values / days))) * np.mean(days) < np.median(abs(np.diff(values)))
    )


def odd_group(fields: Fields, key: exp.Expr) -> Sides | None:
    """The one that lies far from all the others, against those."""
    every, sql, database = Side("all", "1 = 1"), fields.expose(key), fields.database
    comparison = Comparison(fields, Sides(every, every), (), Sale("rows"), "")
    rows = comparison.units({"g": sql}, [every])
    query = f"SELECT g, {figure_sql(comparison)}, COUNT(*) FROM ({rows}) u GROUP BY g ORDER BY g"
    result, wanted = (
        run(database, query, "Looking at the groups", MAX_GROUPS),
        fields.subject.groups_shown([key]),
    )
    groups = [row for row in result.rows if None not in row]
    if len(groups) < 3 or result.rows_cut:
        return None
    figures, sizes = (np.array([number(row[at]) for row in groups]) for at in (1, 2))
    is_ratio = bool(comparison.measure.bottom)
    weights = sizes if is_ratio else np.ones(len(groups))
    pull = abs(figures - np.average(figures, weights=weights)) * np.sqrt(
        weights / (weights.sum() - weights)
    )
    is_eligible = [(not wanted or (g,) in wanted) and number(n) >= MIN_ROWS for g, _, n in groups]
    at = int(np.argmax(pull * is_eligible))
    others, their_weights = np.delete(figures, at), np.delete(weights, at)
    usual = np.average(others, weights=their_weights)
    spread = np.average((others - usual) ** 2, weights=their_weights) ** 0.5
    if not is_eligible[at] or abs(figures[at] - usual) <= max(
        ODD_IN_DEVIATIONS * spread, MIN_ODDNESS * abs(usual)
    ):
        return None
    name, test = shown(groups[at][0]), equals(database, sql, groups[at][0])
    rest = Side(f"the other {len(others):,}", f"NOT ({test})", pools=len(others))
    return Sides(
        rest,
        Side(name, test),
        made_of=frozenset(fields.stored_in(key)),
        how=f"{capitalised(name)} against {rest.name}",
        pattern=f"{capitalised(name)} is unlike the rest.",
    )
