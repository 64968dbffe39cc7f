"""The same two periods in the years before, which show whether a change comes every year."""

from dataclasses import dataclass

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.sides import Side
from agent_ama.analysis.drivers.tables import figure_sql
from agent_ama.analysis.queries import named_columns, number
from agent_ama.events import Result
from agent_ama.vocabulary.calendar import DAY, Period, add_months, period_between
from agent_ama.wording.phrase import capitalised

MAX_YEARS = 4
MIN_DAYS, YEAR_DAYS = 7, 365
Pair = tuple[float, float]


@dataclass(frozen=True)
class EarlierYears:
    """The figures before and after, the oldest year first; and those of the cause, if any."""

    result: Result
    last_year: Period
    whole: list[Pair]
    part: list[Pair]


def earlier_years(comparison: Comparison, cause: Part | None) -> EarlierYears | None:
    sides, database = comparison.sides, comparison.database
    if not (sides.spans and sides.extent):
        return None
    before, after = sides.spans
    if before > after or after.days < MIN_DAYS or (after.last - before.first).days >= YEAR_DAYS:
        return None
    years = [n for n in range(MAX_YEARS, 0, -1) if _back(before, n).first >= sides.extent.first]
    if not (spans := [_back(span, n) for n in years for span in sides.spans]):
        return None
    inside = f"CASE WHEN {cause.condition(database)} THEN 1 END" if cause else "1"
    rows = comparison.units({"p": inside}, [Side.of(span, sides.after.date) for span in spans])
    names = (f"WHEN {n} THEN {database.literal(capitalised(s.name))}" for n, s in enumerate(spans))
    columns = [
        ("period", f"CASE side {' '.join(names)} END"),
        (comparison.fields.subject.name, figure_sql(comparison)),
        *([(cause.name, figure_sql(comparison, "p * "))] if cause else []),
    ]
    rest = f"({rows}) u GROUP BY side ORDER BY side"
    result = named_columns(comparison.database, "Looking at earlier years", columns, rest)
    found = {row[0]: row for row in result.rows}
    ordered = [found.get(capitalised(span.name)) for span in spans]
    pairs = [(a, b) for a, b in zip(ordered[::2], ordered[1::2], strict=True) if a and b]
    if not (ordered[-2] and ordered[-1]):
        return None
    whole, part = ([(number(a[at]), number(b[at])) for a, b in pairs] for at in (1, -1))
    return EarlierYears(result, spans[-1], whole, part if cause else [])


def _back(span: Period, years: int) -> Period:
    first, end = (add_months(day, -12 * years) for day in (span.first, span.last + DAY))
    return period_between(first, end - DAY)
