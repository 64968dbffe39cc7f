"""How far each part departs from the movement of the rest, in standard errors.

There are five tests, since a total alone hides much in its noise: of the figure itself, of the
number of rows, of their typical size, of the price of a unit, and of the number of sales where one
has several rows. Size and price are taken in logarithms, so that no few rows can carry them.
"""

from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.chance import Array, as_normal
from agent_ama.analysis.drivers.cube import Sum

FIGURE, NUMBER, SIZE, PRICE, SALES = TESTS = range(5)
MIN_ROWS_FOR_SIZE = 5
MIN_Z_OF_A_LEVEL = 2


@dataclass(frozen=True)
class Departures:
    """By cell and test. `excess` is what the departure adds to the change, in the figure's units.

    `share` is by cell: of the rows, on the side where it has more.
    """

    z: Array
    excess: Array
    share: Array


def departures(sums: Array, *, is_ratio: bool) -> Departures:
    """`sums` are those of a cube with two sides."""
    own, rest = (np.moveaxis(one, (2, 1), (0, 1)) for one in (sums, sums.sum(axis=0) - sums))
    with np.errstate(all="ignore"):
        number = _number(own[Sum.N], rest[Sum.N])
        size, price = (_typical(own[n : n + 3], rest[n : n + 3]) for n in (Sum.SIZES, Sum.PRICES))
        figure, excess, sign = _of_a_ratio(own, rest) if is_ratio else _of_a_total(own, rest)
        lines = own[Sum.SALES].sum(axis=0) / own[Sum.SALES_SALES].sum(axis=0)
        sales = _number(own[Sum.SALES], rest[Sum.SALES]) * np.sqrt(lines)
        z = np.stack([figure, number, size, price, sales], axis=1)
        share = (own[Sum.N] / (own[Sum.N] + rest[Sum.N])).max(axis=0)
    z, excess, share = (np.nan_to_num(one, posinf=0, neginf=0) for one in (z, excess, share))
    # Fewer rows explain nothing where the figure itself went the other way.
    return Departures(z, np.where(np.sign(z) == sign, excess, 0), share)


def _number(own: Array, rest: Array) -> Array:
    rows, everything = own.sum(axis=0), (own + rest).sum(axis=0)
    later = (own[1] + rest[1]) / everything
    variance = rows * later * (1 - later) * (1 - rows / everything)
    return np.asarray((own[1] - rows * later) / np.sqrt(variance))


def _typical(own: Array, rest: Array) -> Array:
    """Each has the count, the sum and the squares of a logarithm."""

    def shift(sums: Array) -> tuple[Array, Array, Array, Array]:
        count, mean = sums[0], sums[1] / sums[0]
        squares = (sums[2] - count * mean**2).sum(axis=0).clip(0)
        return mean[1] - mean[0], squares, count.sum(axis=0) - 2, (1 / count).sum(axis=0)

    moved, squares, freedom, smallness = shift(own)
    general, their_squares, their_freedom, their_smallness = shift(rest)
    theirs = their_squares / their_freedom + 1e-6
    ours = (squares + MIN_ROWS_FOR_SIZE * theirs) / (freedom + MIN_ROWS_FOR_SIZE)
    ours = np.maximum(ours, theirs / 2)  # Or one product would outrank the category that it is in.
    t = (moved - general) / np.sqrt(ours * smallness + theirs * their_smallness)
    is_enough = np.minimum(own[0], rest[0]).min(axis=0) >= MIN_ROWS_FOR_SIZE
    return np.where(is_enough, as_normal(t, freedom + MIN_ROWS_FOR_SIZE), 0)


def _of_a_total(own: Array, rest: Array) -> tuple[Array, Array, Array]:
    (a, b), (rest_a, rest_b) = own[Sum.X], rest[Sum.X]
    # Gains and losses that nearly cancel have no rate of growth.
    has_growth = (rest_a * rest_b > 0) & (rest_a**2 >= rest[Sum.XX][0])
    growth = np.where(has_growth, rest_b / rest_a, rest[Sum.N][1] / rest[Sum.N][0])
    excess = b - a * growth
    weight = np.where(has_growth, a / rest_a, 0)
    theirs = rest[Sum.XX][1] + growth**2 * rest[Sum.XX][0]
    z = excess / np.sqrt(own[Sum.XX][1] + growth**2 * own[Sum.XX][0] + weight**2 * theirs)
    grew = np.sign(excess) * np.sign(a + b)
    return z, np.stack([excess] * 5, axis=1), np.stack([np.sign(excess), *[grew] * 4], axis=1)


def _of_a_ratio(own: Array, rest: Array) -> tuple[Array, Array, Array]:
    def rate(sums: Array) -> tuple[Array, Array]:
        r = sums[Sum.X] / sums[Sum.W]
        squares = sums[Sum.XX] - 2 * r * sums[Sum.XW] + r**2 * sums[Sum.WW]
        return r, squares.clip(0)

    (ours, our_squares), (theirs, their_squares) = rate(own), rate(rest)
    # All may have moved by the same amount, or by the same factor. It must depart from both.
    added = ours[1] - ours[0] - (theirs[1] - theirs[0])
    scaled = np.nan_to_num(ours[1] - ours[0] * theirs[1] / theirs[0], nan=np.inf)
    apart = np.where(added * scaled > 0, np.sign(added) * np.minimum(abs(added), abs(scaled)), 0)
    # A few rows that happen to agree show no scatter of their own, so the rest lends some.
    lent = their_squares / rest[Sum.WW] * own[Sum.WW] / own[Sum.N] * MIN_ROWS_FOR_SIZE
    variance = ((our_squares + lent) / own[Sum.W] ** 2 + their_squares / rest[Sum.W] ** 2).sum(
        axis=0
    )
    weight = own[Sum.W] / (own[Sum.W] + rest[Sum.W])
    by_rate = weight[1] * apart
    # A part's weight matters only if its level is truly another than the rest's.
    (level, squares), (general, _) = rate(own.sum(axis=1)), rate(rest.sum(axis=1))
    is_apart = (level - general) ** 2 > MIN_Z_OF_A_LEVEL**2 * squares / own[Sum.W].sum(axis=0) ** 2
    by_mix = np.where(is_apart, (weight[1] - weight[0]) * (level - general), 0)
    gained, grew = weight[1] - weight[0], apart * ours.sum(axis=0)
    signs = [apart, gained, grew, grew, gained]
    z = apart / np.sqrt(variance + 1e-8 * (ours**2).sum(axis=0))
    return (
        z,
        np.stack([by_rate, by_mix, by_rate, by_rate, by_mix], axis=1),
        np.sign(np.stack(signs, axis=1)),
    )
