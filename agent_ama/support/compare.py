"""Whether two results say the same thing."""

from collections import Counter
from collections.abc import Sequence

from agent_ama.events import Cell, Result, Row
from agent_ama.support.text import NUMBER

_MAX_STEPS = 2_000


def same_rows(one: Result | None, other: Result | None) -> bool:
    """In any order, and whatever further columns one of them has."""
    if not (one and other) or one.total_rows != other.total_rows:
        return False
    return holds(one.rows, other.rows, ordered=False) or holds(other.rows, one.rows, ordered=False)


def holds(rows: Sequence[Row], wanted: Sequence[Row], *, ordered: bool) -> bool:
    """Whether some choice of the columns of `rows` gives exactly the rows `wanted`."""
    if len(rows) != len(wanted):
        return False
    have, want = ([tuple(map(_plain, c)) for c in zip(*r, strict=True)] for r in (rows, wanted))
    arrange = list if ordered else Counter
    choices: list[list[int]] = [[]]
    for _ in range(_MAX_STEPS):
        if not choices:
            break
        chosen = choices.pop()
        if len(chosen) == len(want):
            return True
        goal = arrange(zip(*want[: len(chosen) + 1], strict=True))
        choices += [
            [*chosen, position]
            for position in range(len(have))
            if position not in chosen
            and arrange(zip(*(have[p] for p in (*chosen, position)), strict=True)) == goal
        ]
    return False


def _plain(cell: Cell) -> Cell:
    """7, 7.0 and '7' are one value, and a sum's last digits depend on the order of adding."""
    if isinstance(cell, str) and NUMBER.fullmatch(cell):
        cell = float(cell)
    return float(f"{cell:.9g}") if isinstance(cell, float) and not cell.is_integer() else cell
