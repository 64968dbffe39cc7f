"""Rows are not independent: an order's lines, or a customer's orders, come and go together.

Each row's pull on a test is added up by order or customer before it is squared. Set against the
same without adding up, that says how many rows make one piece of news (the design effect).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.cube import Sum, logarithms
from agent_ama.analysis.drivers.departures import FIGURE, NUMBER, SALES, SIZE
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.suspects import Suspect
from agent_ama.analysis.queries import double, number, quick_sum, run

MIN_GROUPS, FEW_GROUPS = 30, 4
# Past this many times a group's usual rows, no clumping could explain a z squared away.
BEYOND_DOUBT = 50


def with_clumping(
    comparison: Comparison,
    columns: Sequence[Dimension],
    suspects: Sequence[Suspect],
    without: Sequence[Part],
) -> list[Suspect]:
    many = sorted((one for one in columns if one.size >= MIN_GROUPS), key=lambda one: -one.size)
    customers = [one for one in many if one.is_customer]
    keys = {one.sql: one.size for one in customers[:1] or many[:2]}
    found = list(suspects)
    rows = found[0].cube.total[:, Sum.N].sum() if found else 0
    if comparison.sale.key and not customers:
        keys[comparison.sale.key] = int(rows / 10) + 1
    for key, groups in keys.items() if found else ():
        if found[0].z ** 2 < BEYOND_DOUBT * max(rows / groups, 10):
            effects = _design_effects(comparison, key, found, without)
            found = [
                one if _is_of(one, key) else replace(one, clumping=max(one.clumping, effect))
                for one, effect in zip(found, effects, strict=True)
            ]
    return found


def _is_of(suspect: Suspect, key: str) -> bool:
    return any(one.sql == key for one in suspect.cube.dimensions)


def _design_effects(
    comparison: Comparison, key: str, suspects: Sequence[Suspect], without: Sequence[Part]
) -> list[float]:
    database, numbers = comparison.database, range(len(suspects))
    inside = {
        f"p{n}": f"CASE WHEN {one.part.condition(database)} THEN 2 ELSE 0 END"
        for n, one in enumerate(suspects)
    }
    pulls = ", ".join(f"{_pull(comparison, s, f'p{n}')} AS u{n}" for n, s in enumerate(suspects))
    units = comparison.units({"g": key, **inside}, without=without)
    add = quick_sum(database)
    sums = ", ".join(
        f"{add}(u{n}) AS a{n}, {add}(u{n} * u{n}) AS b{n}, "
        f"{add}({double(database, f'p{n}')}) AS c{n}"
        for n in numbers
    )
    groups = f"SELECT {sums} FROM (SELECT u.*, {pulls} FROM ({units}) u) p GROUP BY g"
    effects = ", ".join(
        f"{add}(a{n} * a{n}) / NULLIF({add}(b{n}), 0), "
        f"{add}(c{n} * c{n}) / NULLIF({add}(c{n}) * {add}(c{n}), 0)"
        for n in numbers
    )
    sql = f"SELECT {effects} FROM ({groups}) s"
    row = list(map(number, run(database, sql, "Allowing for rows that go together").rows[0]))
    # A few groups fit their own average too well, and so understate how they scatter.
    pairs = zip(row[::2], row[1::2], strict=True)
    return [max(effect, 1) * (1 + FEW_GROUPS * concentration) for effect, concentration in pairs]


def _pull(comparison: Comparison, suspect: Suspect, inside: str) -> str:
    """A row's pull is scale * (value - mean * weight), by its part and its side."""
    database, own = comparison.database, suspect.cube.sums[suspect.cell]
    sums = np.moveaxis(np.stack([suspect.cube.total - own, own]), 2, 0)  # By sum, part and side.
    value, weight, sign = double(database, "x"), "1", np.array([[1, -1], [-1, 1]])
    with np.errstate(all="ignore"):
        if suspect.test == NUMBER:
            value, mean, scale = "1", sums[Sum.N] * 0, sign / sums[Sum.N]
        elif suspect.test == SALES:
            value, mean, scale = "s", sums[Sum.N] * 0, sign / sums[Sum.SALES]
        elif suspect.test == FIGURE and not comparison.measure.bottom:
            mean, scale = sums[Sum.N] * 0, sign / sums[Sum.X]
        elif suspect.test == FIGURE:
            weight = double(database, "w")
            mean, scale = sums[Sum.X] / sums[Sum.W], sign / sums[Sum.W]
        else:
            first = Sum.SIZES if suspect.test == SIZE else Sum.PRICES
            value = logarithms(comparison)[first][0]
            mean, scale = sums[first + 1] / sums[first], sign / sums[first]

    def by_part_and_side(figures: np.ndarray) -> str:
        finite = np.nan_to_num(figures, posinf=0, neginf=0).flatten().tolist()
        cases = " ".join(f"WHEN {n} THEN {figure:.9e}" for n, figure in enumerate(finite))
        return double(database, f"CASE {inside} + side {cases} END")

    return f"{by_part_and_side(scale)} * ({value} - {by_part_and_side(mean)} * {weight})"
