"""Where most of a change lies, whether or not chance could have put it there."""

from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import Cube, Sum, changes_in
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.analysis.queries import double, named_columns, number
from agent_ama.events import Result
from agent_ama.support.text import singular

MOST, BEYOND_ITS_SIZE, TIMES_THE_NEXT = 0.5, 0.25, 2
MIN_ROWS = 10
MAX_NAMING_COLUMNS = 2


@dataclass(frozen=True)
class Bulk:
    """A part that makes `share` of the change, though it was only `size` of the figure."""

    part: Part
    share: float
    size: float


def bulk_of(comparison: Comparison, survey: Survey, change: float) -> Bulk | None:
    """Of the parts that make most of the change, the one that is smallest for it."""
    found = (_bulk_in(cube, comparison, change) for cube in survey.whole_columns.values())
    return max(filter(None, found), key=lambda one: min(one.share, 1) - one.size, default=None)


def _bulk_in(cube: Cube, comparison: Comparison, change: float) -> Bulk | None:
    is_ratio = bool(comparison.measure.bottom)
    changes = changes_in(cube, comparison.sides, is_ratio=is_ratio)
    x, w = cube.sums[:, 0, Sum.X], cube.sums[..., Sum.W]
    with np.errstate(all="ignore"):
        sizes = (w / w.sum(axis=0)).max(axis=1) if is_ratio else abs(x / x.sum())
        shares = changes / change
    beyond = np.nan_to_num(shares - sizes, posinf=0, neginf=0) * cube.is_named
    beyond[[cell for pair in cube.handovers for cell in pair]] = 0
    cell = int(beyond.argmax())
    rivals = np.delete(abs(shares) * cube.is_named, cell)
    if (
        shares[cell] < max(MOST, TIMES_THE_NEXT * rivals.max(initial=0))
        or beyond[cell] < BEYOND_ITS_SIZE
    ):
        return None
    return Bulk(cube.part(cell), float(shares[cell]), float(sizes[cell]))


def one_record(comparison: Comparison, survey: Survey, change: float) -> Result | None:
    """The two largest sales or rows, if the first is most of a total's change by itself.

    Each row has its side, what it is known by, and its amount.
    """
    measure, sides, database = comparison.measure, comparison.sides, comparison.database
    if measure.bottom or measure.is_count or measure.key or not survey.columns or survey.is_panel:
        return None
    total, sale = next(iter(survey.columns.values())).total, comparison.sale
    if (
        total[:, Sum.N].min() < MIN_ROWS
        or total[:, Sum.XX].max() * sale.lines < (MOST * change) ** 2
    ):
        return None
    naming = [
        one for one in comparison.dimensions if one.is_customer or (one.is_product and not sale.key)
    ]
    known_by = {one.name: one.sql for one in naming[:MAX_NAMING_COLUMNS]}
    known_by = ({singular(sale.noun): sale.id} if sale.id else {}) | known_by
    names = {f"n{at}": sql for at, sql in enumerate(known_by.values())}
    rows = comparison.units(names)
    if sale.key:
        firsts = ", ".join(["n0", *(f"MIN({name}) AS {name}" for name in list(names)[1:])])
        rows = f"SELECT side, {firsts}, SUM(x) AS x FROM ({rows}) l GROUP BY side, n0"
    before, after = (database.literal(side.name) for side in sides.pair)
    columns = [
        (sides.unit or "group", f"CASE side WHEN 0 THEN {before} ELSE {after} END"),
        *zip(known_by, names, strict=True),
        (comparison.fields.subject.name, "x"),
    ]
    rest = f"({rows}) u WHERE x IS NOT NULL ORDER BY ABS({double(database, 'x')}) DESC LIMIT 2"
    result = named_columns(comparison.database, "Looking for one large record", columns, rest)
    (side, *_, largest), (*_, second) = result.rows
    effect = number(largest) / (
        sides.after.pools if side == sides.after.name else -sides.before.pools
    )
    is_alone = abs(number(largest)) >= TIMES_THE_NEXT * abs(number(second))
    return result if is_alone and effect / change >= MOST else None
