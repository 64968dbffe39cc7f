"""The rows of a result that add up its others, and so are no group beside them."""

import math
import re
from collections.abc import Sequence
from itertools import islice

from agent_ama.events import Row
from agent_ama.shape import Filter, Shape

TOTAL = "Total"
_NAMED_SO = re.compile(
    r"(?i)\s*((grand |sub-?)?totals?|overall|all( (?!other|the rest|else)\w+)?)\s*:?\s*"
)


def grouped_by(shape: Shape) -> list[int]:
    """The columns that name a row. Those inside a ROLLUP or a UNION are not marked as keys."""
    return [
        at
        for at, field in enumerate(shape.fields)
        if field.is_key or not (field.is_figure or field.has("lowest", "highest"))
    ]


def total_rows(shape: Shape, rows: Sequence[Row]) -> set[int]:
    """Their positions. A name alone is no proof, since a customer may be called Total."""
    names = grouped_by(shape)
    if not shape.has_totals:
        adding = [at for at, field in enumerate(shape.fields) if field.adds_up]
        named = (n for n, row in enumerate(rows) if any(_is_named_so(row[at]) for at in names))
        is_united = Filter("other") in shape.filters and not any(
            field.is_key for field in shape.fields
        )
        added = [len(rows) - 1] if is_united and not shape.are_records and rows[3:] else []
        suspects = {*islice(named, 2), *added}  # What a UNION adds last may be called anything.
        return {n for n in suspects if adding and _is_the_sum(rows, n, adding[0])}
    if named_so := {n for n, row in enumerate(rows) if any(_is_named_so(row[at]) for at in names)}:
        return named_so
    # ROLLUP leaves the name blank. Where a group has no name either, the total is the larger.
    figures = [at for at, field in enumerate(shape.fields) if field.is_figure]
    figures.sort(key=lambda at: not shape.fields[at].adds_up)
    blank = [n for n, row in enumerate(rows) if any(row[at] is None for at in names)]
    blank.sort(key=lambda n: abs(_number(rows[n][figures[0]])) if figures else 0)
    return set({tuple(rows[n][at] for at in names): n for n in blank}.values())


def with_totals_named(shape: Shape, rows: Sequence[Row]) -> Sequence[Row]:
    """For showing: "Total" stands where ROLLUP left the first blank."""
    if not shape.has_totals:
        return rows
    named = list(rows)
    for n in total_rows(shape, rows):
        blanks = (at for at in grouped_by(shape) if rows[n][at] is None)
        if (at := next(blanks, None)) is not None and not any(map(_is_named_so, rows[n])):
            named[n] = (*rows[n][:at], TOTAL, *rows[n][at + 1 :])
    return named


def _is_named_so(cell: object) -> bool:
    return isinstance(cell, str) and bool(_NAMED_SO.fullmatch(cell))


def _number(cell: object) -> float:
    return cell if isinstance(cell, int | float) else 0


def _is_the_sum(rows: Sequence[Row], number: int, at: int) -> bool:
    others = sum(_number(row[at]) for n, row in enumerate(rows) if n != number)
    return len(rows) > 2 and math.isclose(_number(rows[number][at]), others, rel_tol=1e-4)
