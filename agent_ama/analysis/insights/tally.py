"""One pass over the rows for each column, which brings back a few sums by period and value."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.insights.scope import Figure, Scope
from agent_ama.analysis.queries import number, quick_sum, run
from agent_ama.events import Cell
from agent_ama.vocabulary.calendar import iso_period

MAX_CELLS = 20_000


class Sum(IntEnum):
    """The rows that have a figure, its total, and that of its logarithm and of their squares."""

    N = 0
    X = 1
    G = 2
    GG = 3


@dataclass(frozen=True)
class Tally:
    """`rows` is by value and period, and `sums` by figure and `Sum` before those.

    The last period holds whatever is in none of the scope's.
    """

    column: Dimension | None
    values: list[Cell]
    rows: Array
    sums: Array


def tally(scope: Scope, column: Dimension | None) -> Tally | None:
    """None if it has far more values than was thought."""
    fields, add = scope.fields, quick_sum(scope.fields.database)
    keys = {"p": scope.period} if scope.periods else {}
    keys |= {"v": column.sql} if column else {}
    inner = [f"{sql} AS {name}" for name, sql in keys.items()]
    sums = ["COUNT(*)"]
    for n, figure in enumerate(scope.figures):
        inner += [f"{figure.sql} AS x{n}", f"{_tamed(figure)} AS g{n}"]
        sums += [f"COUNT(x{n})", f"{add}(x{n})", f"{add}(g{n})", f"{add}(g{n} * g{n})"]
    outputs = ", ".join([*(name if name in keys else f"NULL AS {name}" for name in "pv"), *sums])
    by = f" GROUP BY {', '.join(keys)}" if keys else ""
    sql = f"SELECT {outputs} FROM ({fields.rows(inner or ['1 AS one'], [])}) u{by}"
    result = run(
        fields.database, sql, f"Trying {column.name if column else 'the whole'}", MAX_CELLS
    )
    if result.rows_cut or not result.rows:
        return None
    starts = {period.first: at for at, period in enumerate(scope.periods)}
    places = {
        cell: starts.get(period.first, -1) if (period := iso_period(str(cell))) else -1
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
    """A logarithm that allows for zero and for losses, so that no few rows can carry a test."""
    x, unit = figure.sql, f"{figure.typical / 5:.6e}"
    return x if figure.is_an_outcome else f"SIGN({x}) * LN(1 + ABS({x}) / {unit})"


def mean_and_variance(sums: Array) -> tuple[Array, Array]:
    """Of the logarithm. `sums` is by `Sum` first."""
    mean = sums[Sum.G] / sums[Sum.N]
    return mean, (sums[Sum.GG] / sums[Sum.N] - mean**2).clip(0)
