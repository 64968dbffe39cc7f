"""The few records that make most of a total's change by themselves."""

from dataclasses import dataclass

from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.drivers.cube import Sum
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.analysis.queries import double, named_columns, number
from agent_ama.events import Result
from agent_ama.meaning.nouns import RECORD
from agent_ama.support.text import singular, words

MOST, TIMES_THE_NEXT, TIMES_THE_AVERAGE = 0.5, 2, 4
MIN_ROWS, MAX_RECORDS, MAX_NAMING_COLUMNS = 10, 3, 2


@dataclass(frozen=True)
class Records:
    """The first `count` rows of `largest` make `share` of the change.

    Each row has its side, what it is known by, and its amount.
    """

    largest: Result
    count: int
    share: float


def few_records(comparison: Comparison, survey: Survey, change: float) -> Records | None:
    measure, sides = comparison.measure, comparison.sides
    if measure.bottom or measure.is_count or measure.key or not survey.columns or survey.is_panel:
        return None
    total = next(iter(survey.columns.values())).total
    at_most = total[:, Sum.XX].max() * comparison.sale.lines * MAX_RECORDS
    if total[:, Sum.N].max() < MIN_ROWS or at_most < (MOST * change) ** 2:
        return None
    largest = _largest(comparison)
    effects = [
        number(x)
        / (sides.after.pools if side == sides.after.name else -sides.before.pools)
        / change
        for side, *_, x in largest.rows
    ]
    sizes = [abs(number(row[-1])) for row in largest.rows]
    average = abs(total[:, Sum.X]).sum() / total[:, Sum.N].sum() * comparison.sale.lines
    for count in range(1, len(sizes)):
        if effects[count - 1] <= 0 or sizes[count - 1] < TIMES_THE_AVERAGE * average:
            return None
        is_apart = count > 1 or sizes[0] >= TIMES_THE_NEXT * sizes[1]
        # One nearly as large on the other side would undo them.
        if is_apart and sum(effects[:count]) + min(effects[count], 0) * (count > 1) >= MOST:
            return Records(largest, count, sum(effects[:count]))
    return None


def _largest(comparison: Comparison) -> Result:
    sides, database, known_by = comparison.sides, comparison.database, _known_by(comparison)
    names = {f"n{at}": sql for at, sql in enumerate(known_by.values())}
    rows = comparison.units(names)
    if comparison.sale.key:
        firsts = ", ".join(["n0", *(f"MIN({name}) AS {name}" for name in list(names)[1:])])
        rows = f"SELECT side, {firsts}, SUM(x) AS x FROM ({rows}) l GROUP BY side, n0"
    before, after = (database.literal(side.name) for side in sides.pair)
    columns = [
        (sides.unit or "group", f"CASE side WHEN 0 THEN {before} ELSE {after} END"),
        *zip(known_by, names, strict=True),
        (comparison.fields.subject.name, "x"),
    ]
    order = f"ORDER BY ABS({double(database, 'x')}) DESC LIMIT {MAX_RECORDS + 1}"
    rest = f"({rows}) u WHERE x IS NOT NULL {order}"
    return named_columns(database, "Looking for large records", columns, rest)


def _known_by(comparison: Comparison) -> dict[str, str]:
    """Its id, and its customer or product; with neither, the first columns of many names."""
    sale, fields = comparison.sale, comparison.fields
    parties = (
        one for one in comparison.dimensions if one.is_customer or (one.is_product and not sale.key)
    )
    names = {one.name: one.sql for one in parties}
    for source in () if names or sale.key else fields.sources[:1]:
        table = fields.model.table(source.table.name)
        labels = [name for name in table.with_role("label") if name in source.columns]
        many = [name for name in labels if len(table.held(name).values) >= 2 * MIN_ROWS]
        if sale.id and many:  # One more is then enough.
            many = [max(many, key=lambda name: len(table.held(name).values))]
        names = {words(name): source.sql(name) for name in many}
    noun = singular(sale.noun)
    has_an_id = sale.id and (sale.key or not names or noun not in ("row", RECORD))
    return ({noun: sale.id} if has_an_id else {}) | dict([*names.items()][:MAX_NAMING_COLUMNS])
