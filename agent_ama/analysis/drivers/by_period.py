"""An answer's figure for each period, also for those before its own filter on dates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.drivers.dimensions import Sale
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.drivers.tables import figure_sql
from agent_ama.analysis.drivers.timeline import MAX_DAYS, Timeline
from agent_ama.analysis.queries import named_columns, number
from agent_ama.events import Result, Row
from agent_ama.meaning.short.dates import of_dates
from agent_ama.vocabulary.calendar import DAY, MONTHS_IN, Period, iso_period, period_around


@dataclass(frozen=True)
class ByPeriod:
    """`result` has a row for each month or day. `figures` are by group, and then by period."""

    result: Result
    figures: dict[Row, dict[Period, float]]


def by_period(timeline: Timeline, grain: str, keys: Sequence[exp.Expr] = ()) -> ByPeriod:
    """Something that is counted once is counted once in each month, week or day."""
    fields = timeline.fields
    (unit, period), is_ratio = period_sql(timeline, grain), bool(fields.subject.measure.bottom)
    groups = {f"g{n}": fields.expose(key) for n, key in enumerate(keys)}
    every = Side.of(Period(timeline.days[0], timeline.last_day), timeline.sql)
    comparison = Comparison(fields, Sides(every, every), (), Sale("rows"), "")
    with timeline.filter_lifted():
        rows = comparison.units({"p": period, **groups}, [every])
    names = (key.parent.alias if key.parent else "" for key in keys)
    columns = [
        (unit, "p"),
        *(
            (name or key.name or "group", g)
            for name, key, g in zip(names, keys, groups, strict=True)
        ),
        (fields.subject.name, figure_sql(comparison)),
        *[("weight", "SUM(w)")] * is_ratio,
    ]
    by = ", ".join(["p", *groups])
    rest = f"({rows}) u GROUP BY {by} ORDER BY {by}"
    result = named_columns(comparison.database, "Adding up each period", columns, rest, MAX_DAYS)
    sums: dict[Row, dict[Period, list[float]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for cell, *others in result.rows:
        figure, *weight = map(number, others[len(keys) :])
        if own := iso_period(str(cell)):
            both = sums[tuple(others[: len(keys)])][period_around(own.first, grain)]
            both[0] += figure * (weight[0] if weight else 1)
            both[1] = both[1] + weight[0] if weight else 1
    figures = {g: {p: x / w for p, (x, w) in some.items() if w} for g, some in sums.items()}
    return ByPeriod(result, figures)


def period_sql(timeline: Timeline, grain: str) -> tuple[str, str]:
    """The longest unit that makes up such periods on every engine, and a row's in SQL."""
    unit = "month" if grain.partition(" ")[0] in MONTHS_IN else "week" if grain == "week" else "day"
    return unit, of_dates(unit.upper(), timeline.fields.database.dialect, timeline.sql)


def periods_from(first: Period, last: Period) -> list[Period]:
    """With those between them."""
    periods = [first]
    while periods[-1].last < last.first:
        periods.append(period_around(periods[-1].last + DAY, first.grain))
    return periods
