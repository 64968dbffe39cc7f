"""One pass over the rows, which brings back a few sums for each group and never the rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.handovers import turns
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.queries import double, number, quick_sum, run
from agent_ama.events import Row
from agent_ama.sources.read_only import Database
from agent_ama.support.text import listed

MAX_VALUES = 300
MAX_CELLS = 4_000
OTHER = "\0other"


class Sum(IntEnum):
    """Of the rows, of `x` and `w`, and of their products; then of two logarithms.

    Each of those has its count, its sum and its squares: of `x` over `w`, and over the quantity.
    Last come each line's share of its sale, and the squares of that.
    """

    N = 0
    X = 1
    XX = 2
    W = 3
    XW = 4
    WW = 5
    SIZES = 6
    SIZE = 7
    SIZE_SIZE = 8
    PRICES = 9
    PRICE = 10
    PRICE_PRICE = 11
    SALES = 12
    SALES_SALES = 13


@dataclass(frozen=True)
class Cube:
    """`sums` is indexed by cell, side and `Sum`. A key is OTHER for what was not fetched singly."""

    dimensions: tuple[Dimension, ...]
    keys: list[Row]
    sums: Array

    @property
    def total(self) -> Array:
        return np.asarray(self.sums.sum(axis=0))

    @property
    def is_named(self) -> NDArray[np.bool_]:
        """For each cell, whether it is a part that can be named, and not the rest."""
        return np.array([OTHER not in key for key in self.keys], dtype=bool)

    def turns(self, comparison: Comparison) -> NDArray[np.int_]:
        pools = [side.pools for side in comparison.sides.pair]
        return turns(self.sums[..., Sum.N] * self.is_named[:, None], comparison.sale.lines, pools)

    def by(self, *dimensions: Dimension) -> "Cube":
        places = [self.dimensions.index(one) for one in dimensions]
        index: dict[Row, int] = {}
        cells = [index.setdefault(tuple(key[p] for p in places), len(index)) for key in self.keys]
        sums = np.zeros((len(index), *self.sums.shape[1:]))
        np.add.at(sums, cells, self.sums)
        return Cube(dimensions, list(index), sums)

    def without(self, parts: Sequence[Part]) -> "Cube":
        gone = {part.values for part in parts if part.dimensions == self.dimensions}
        kept = [n for n, key in enumerate(self.keys) if key not in gone]
        return Cube(self.dimensions, [self.keys[n] for n in kept], self.sums[kept])

    def part(self, cell: int) -> Part:
        return Part(self.dimensions, self.keys[cell])


def changes_in(cube: Cube, sides: Sides, *, is_ratio: bool) -> Array:
    """What each cell adds to the figure's change, as the table of parts has it."""
    x, w = cube.sums[..., Sum.X], cube.sums[..., Sum.W]
    with np.errstate(all="ignore"):
        if is_ratio:
            x = (x - w * x[:, 0].sum() / w[:, 0].sum()) / w.sum(axis=0)
        else:
            x = x / [side.pools for side in sides.pair]
    return np.asarray(np.nan_to_num(x[:, 1] - x[:, 0]))


def most_cells(comparison: Comparison) -> int:
    """Few rows cannot fill many cells, and it is they that need every pair to be tried."""
    return MAX_CELLS * (10 if comparison.is_small else 1)


def scan(
    comparison: Comparison,
    dimensions: Sequence[Dimension],
    sides: Sequence[Side] = (),
    without: Sequence[Part] = (),
    only: Sequence[Sequence[Row]] = (),
) -> Cube | None:
    """Of one column its largest values, of several every cell: None if those are too many.

    `only` holds, for each column, the values to keep apart from all its others.
    """
    sides, database = sides or comparison.sides.pair, comparison.database
    columns = _columns(database, dimensions, only)
    sums, keys = _sums(comparison), ", ".join(columns)
    outputs = ", ".join(f"{sql} AS s{which}" for which, sql in sums.items())
    sql = f"SELECT side, {keys}, {outputs} FROM ({comparison.units(columns, sides, without)}) u"
    sql += f" GROUP BY side, {keys}"
    is_cut = len(dimensions) == 1 and not only
    most = len(sides) * (MAX_VALUES if is_cut else most_cells(comparison))
    if is_cut:
        sql = _largest(sql, sums, most)
    result = run(database, sql, f"Trying {listed([one.name for one in dimensions])}", most)
    if result.rows_cut:
        return None
    width, rows = len(dimensions), result.rows
    has_more = is_cut and len(rows) == most
    if has_more:  # The last value may have lost a side to the limit.
        rows = tuple(row for row in rows if row[1] != rows[-1][1])
    index: dict[Row, int] = {}
    cells = [index.setdefault(_key(row[1 : width + 1], only), len(index)) for row in rows]
    found = np.zeros((len(index), len(sides), len(Sum)))
    figures = np.array([list(map(number, row[width + 1 : -1 if is_cut else None])) for row in rows])
    figures = figures.reshape(len(rows), len(sums) * (1 + is_cut))
    places = np.array([int(number(row[0])) for row in rows], dtype=int)
    spots = (np.array(cells, dtype=int)[:, None], places[:, None], np.array(list(sums))[None, :])
    np.add.at(found, spots, figures[:, : len(sums)])
    if has_more:
        totals_found = np.zeros(found.shape[1:])
        totals_found[spots[1:]] = figures[:, len(sums) :]
        found = np.concatenate([found, [totals_found - found.sum(axis=0)]])
        index[(OTHER,)] = len(index)
    if Sum.W not in sums:
        found[..., [Sum.W, Sum.XW, Sum.WW]] = found[..., [Sum.N, Sum.X, Sum.N]]
    return Cube(tuple(dimensions), list(index), found)


def _columns(
    database: Database, dimensions: Sequence[Dimension], only: Sequence[Sequence[Row]]
) -> dict[str, str]:
    """Each dimension's SQL. With `only`, it gives a value's place there, or else NULL."""
    columns = {f"v{n}": one.sql for n, one in enumerate(dimensions)}
    for name, one, values in zip(columns, dimensions, only, strict=False):
        tests = (Part((one,), value).condition(database) for value in values)
        columns[name] = f"CASE {' '.join(f'WHEN {t} THEN {n}' for n, t in enumerate(tests))} END"
    return columns


def _largest(sql: str, sums: Collection[Sum], most: int) -> str:
    """The groups of the largest values, each with its side's totals, which tell the rest."""
    totals = ", ".join(f"SUM(s{which}) OVER (PARTITION BY side) AS t{which}" for which in sums)
    size = f"SUM(COALESCE(ABS(s{Sum.W if Sum.W in sums else Sum.X}), 0)) OVER (PARTITION BY v0)"
    sized = f"SELECT g.*, {totals}, {size} AS size FROM ({sql}) g"
    return f"{sized} ORDER BY size DESC, v0 LIMIT {most}"


def _key(cells: Row, only: Sequence[Sequence[Row]]) -> Row:
    if not only:
        return cells
    pairs = zip(cells, only, strict=True)
    return tuple(OTHER if n is None else values[int(n)][0] for n, values in pairs)


def logarithms(comparison: Comparison) -> dict[Sum, tuple[str, str]]:
    """Each in SQL, with a quicker expression that is NULL just where it is."""
    database, measure = comparison.database, comparison.measure

    def of_x(over: str = "") -> tuple[str, str]:
        size, filled = f"NULLIF(ABS({double(database, 'x')}), 0)", "NULLIF(x, 0)"
        if not over:
            return f"LN({size})", filled
        size += f" / NULLIF(ABS({double(database, over)}), 0)"
        return f"LN({size})", f"CASE WHEN {over} <> 0 THEN {filled} END"

    found = {} if measure.is_count else {Sum.SIZES: of_x("w" if measure.bottom else "")}
    return found | ({Sum.PRICES: of_x("q")} if comparison.quantity else {})


def _sums(comparison: Comparison) -> dict[Sum, str]:
    database = comparison.database
    x, w = double(database, "x"), double(database, "w")
    sums = {Sum.N: "COUNT(*)"}
    sums[Sum.X], sums[Sum.XX] = _sum_and_squares(database, x, "x")
    if comparison.measure.bottom:
        sums[Sum.W], sums[Sum.WW] = _sum_and_squares(database, w, "w")
        sums[Sum.XW], _ = _sum_and_squares(database, f"{x} * {w}", f"{x} + {w}")
    if comparison.counts_sales:
        sums[Sum.SALES], sums[Sum.SALES_SALES] = _sum_and_squares(database, "s", "s")
    for first, (value, filled) in logarithms(comparison).items():
        sums[first] = f"COUNT({filled})"
        sums[Sum(first + 1)], sums[Sum(first + 2)] = _sum_and_squares(database, value, filled)
    return sums


def _sum_and_squares(database: Database, value: str, filled: str) -> tuple[str, str]:
    """`filled` is NULL just where `value` is, and is quicker to work out."""
    if database.dialect == "postgres":
        # It works a value out again for each mention, except in aggregates that share their state.
        count, mean = f"COUNT({filled})", f"AVG({value})"
        return f"{count} * {mean}", f"{count} * (VAR_POP({value}) + {mean} * {mean})"
    add = quick_sum(database)
    return f"{add}({value})", f"{add}({value} * {value})"
