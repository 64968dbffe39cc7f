"""The few days that make most of a total's change, as a storm or an outage does."""

import statistics
from dataclasses import dataclass
from datetime import date

from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.queries import named_columns, number
from agent_ama.events import Result
from agent_ama.meaning.short.dates import of_dates
from agent_ama.vocabulary.calendar import day_in

MIN_DAYS, MAX_DAYS, MOST_ODD = 15, 200, 3
MOST, TIMES_THE_SCATTER = 0.5, 5


@dataclass(frozen=True)
class OddDays:
    """These `days` lie so far from their period's `usual` one as to make `share` of the change."""

    by_day: Result
    days: list[tuple[date, float]]
    usual: float
    share: float


def odd_days(comparison: Comparison, change: float) -> OddDays | None:
    sides, database, measure = comparison.sides, comparison.database, comparison.measure
    lengths = [span.days for span in sides.spans]
    if measure.bottom or measure.key or not lengths or not MIN_DAYS < max(lengths) < MAX_DAYS / 2:
        return None
    rows = comparison.units({"d": of_dates("DAY", database.dialect, sides.after.date)})
    columns = [("day", "d"), (comparison.fields.subject.name, "SUM(x)")]
    rest = f"({rows}) u GROUP BY d ORDER BY d"
    by_day = named_columns(database, "Looking at each day", columns, rest, MAX_DAYS)
    every = [(day, number(x)) for cell, x in by_day.rows if (day := day_in(cell))]
    for span, sign in zip(sides.spans[::-1], (1, -1), strict=True):
        own = [(day, x) for day, x in every if span.holds(day)]
        if len(own) < MIN_DAYS:
            continue
        usual = statistics.median(x for _, x in own)
        bar = TIMES_THE_SCATTER * statistics.median(abs(x - usual) for _, x in own)
        odd = [(d, x) for d, x in own if abs(x - usual) > bar and sign * (x - usual) * change > 0]
        odd = sorted(sorted(odd, key=lambda one: -abs(one[1] - usual))[:MOST_ODD])
        share = sign * sum(x - usual for _, x in odd) / change
        if share >= MOST:
            return OddDays(by_day, odd, usual, share)
    return None
