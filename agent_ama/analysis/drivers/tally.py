"""One pass over the rows for each column, which brings back a few sums by period and value."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.scope import Figure, Scope
from agent_ama.analysis.queries import number, quick_sum, run
from agent_ama.events import Cell
from agent_ama.vocabulary.calendar import iso_period, period_around

MAX_CELLS = 20_000
NEARLY_ALL, TIMES_AS_MANY = 0.95, 1.5


class Sum(IntEnum):
    """The rows that have a figure, and its total; then the same of its logarithm, and squares."""

    N = 0
    X = 1
    SIZED = 2
    G = 3
    GG = 4


@dataclass(frozen=True)
class Tally:
    """`rows` is by value and period, and `sums` by figure and `Sum` before those.

    The last period holds whatever is in none of the scope's.
    """

    column: Dimension | None
    values: list[Cell]
    rows: Array
    sums: Array

    @property
    def can_move(self) -> bool:
        """Not bands, nor values that only follow one another in time, as campaigns or files do."""
        rows = self.rows[:, :-1]
        if not (self.column and rows.any()):
            return not self.column
        in_their_time, overall = rows.max(axis=0).sum(), rows.sum(axis=1).max()
        take_turns = in_their_time >= NEARLY_ALL * rows.sum() > TIMES_AS_MANY * overall
        return not (self.column.is_a_band or take_turns)


def tally(scope: Scope, column: Dimension | None, within: Part | None = None) -> Tally | None:
    """None if it has far more values than was thought."""
    fields, add = scope.fields, quick_sum(scope.fields.database)
    keys = {"p": scope.period} if scope.periods else {}
    keys |= {"v": column.sql} if column else {}
    inner = [f"{sql} AS {name}" for name, sql in keys.items()]
    sums = ["COUNT(*)"]
    for n, figure in enumerate(scope.figures):
        inner += [f"{figure.sql} AS x{n}", f"{_tamed(figure)} AS g{n}"]
        sums += [
            f"COUNT(x{n})",
            f"{add}(x{n})",
            f"COUNT(g{n})",
            f"{add}(g{n})",
            f"{add}(g{n} * g{n})",
        ]
    outputs = ", ".join([*(name if name in keys else f"NULL AS {name}" for name in "pv"), *sums])
    by = f" GROUP BY {', '.join(keys)}" if keys else ""
    rows = fields.rows(inner or ["1 AS one"], [within.condition(fields.database)] if within else [])
    sql = f"SELECT {outputs} FROM ({rows}) u{by}"
    result = run(
        fields.database, sql, f"Trying {column.name if column else 'the whole'}", MAX_CELLS
    )
    if result.rows_cut or not result.rows:
        return None
    starts = {period: at for at, period in enumerate(scope.periods)}
    grain = scope.periods[0].grain if starts else ""
    places = {
        cell: starts.get(period_around(own.first, grain), -1)
        if (own := iso_period(str(cell)))
        else -1
        for cell in {row[0] for row in result.rows}
    }
    values = {
        value: at for at, value in enumerate(sorted({row[1] for row in result.rows}, key=str))
    }
    found = np.zeros((len(values), len(starts) + 1, len(sums)))
    spots = [values[row[1]] for row in result.rows], [places[row[0]] for row in result.rows]
    np.add.at(found, spots, [list(map(number, row[2:])) for row in result.rows])
    found = np.moveaxis(np.nan_to_num(found, posinf=0, neginf=0), 2, 0)
    by_figure = found[1:].reshape(len(scope.figures), len(Sum), *found.shape[1:])
    return Tally(column, list(values), found[0], by_figure)


def _tamed(figure: Figure) -> str:
    """A logarithm, so that no few rows can carry a test. A zero has no size."""
    x, unit = figure.sql, f"{figure.typical / 5:.6e}"
    if figure.typical:
        return f"SIGN({x}) * LN(1 + ABS({x}) / {unit})"
    return x if figure.is_an_outcome else f"LN(NULLIF(ABS({x}), 0))"


def mean_and_variance(sums: Array) -> tuple[Array, Array]:
    """Of the logarithm. `sums` is by `Sum` first."""
    mean = sums[Sum.G] / sums[Sum.SIZED]
    return mean, (sums[Sum.GG] / sums[Sum.SIZED] - mean**2).clip(0)
