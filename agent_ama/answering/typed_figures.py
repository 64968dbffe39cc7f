"""Tell a figure that a model typed into its code from one that the code works out.

The code is run again on other rows. A figure that never moves was typed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from agent_ama.answering.sandbox import calculate
from agent_ama.checks.sentence.figures import figures_in
from agent_ama.errors import QueryError
from agent_ama.events import Cell, Result, Row

MAX_COLUMNS_TRIED = 6
LABEL_ROWS = 2_000
LARGEST_ORDINAL, LARGEST_SETTING = 12, 100
YEARS_AROUND = 10
_MONTH_AND_DAY = re.compile(r"(?<=\b\d{4})[-/]W?\d\d?(?:[-/]\d\d?)?\b")

Placed = tuple[int, int, float]
"""A figure, after the numbers of its row and its column."""


def has_typed_figure(rows: Result, output: Result, said: str) -> bool:
    """Beside figures that are worked out, labels may be typed, and so may what the user `said`."""
    code = output.code or ""
    cells = [cell for row in rows.rows[:LABEL_ROWS] for cell in row]
    labels = {0.0, *_figures(cell for cell in cells if isinstance(cell, str))}
    fixed = {placed for placed in _placed(output) if placed[2] not in labels}
    if not fixed:
        return False
    given = _given(said)
    suspects = {
        placed
        for placed in fixed
        if placed[2] not in given and not _is_a_label(placed, output, {*cells, *labels, *given})
    }
    has_moved = False
    for other in _other_rows(rows.rows):
        with suppress(QueryError):  # Rows that the code cannot run on prove nothing.
            again = calculate(code, replace(rows, rows=other, total_rows=len(other)))
            has_moved = has_moved or again.rows != output.rows
            suspects &= _placed(again)
        if has_moved and not suspects:
            return False
    return True


def _other_rows(rows: Sequence[Row]) -> Iterator[tuple[Row, ...]]:
    """Code may look rows up by a number, so each column is also changed by itself."""
    numeric = sorted({at for row in rows[:LABEL_ROWS] for at, c in enumerate(row) if _is_number(c)})
    alone = [[at] for at in numeric[-MAX_COLUMNS_TRIED:]] if numeric[1:] else []
    for columns in (numeric, *alone):
        yield tuple(
            tuple(_moved(cell, number) if at in columns else cell for at, cell in enumerate(row))
            for number, row in enumerate(rows)
        )
    yield (*rows, *rows)
    yield tuple(rows[len(rows) // 2 :])


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, int | float)


def _moved(cell: Cell, row: int) -> Cell:
    """Unevenly, so that ratios and ranks move too."""
    return cell * (3 + row % 5) + 7 * row + 1 if isinstance(cell, int | float) else cell


def _placed(result: Result) -> set[Placed]:
    return {
        (number, at, figure)
        for number, row in enumerate(result.rows)
        for at, cell in enumerate(row)
        for figure in _figures([cell])
    }


def _figures(cells: Iterable[Cell]) -> set[float]:
    """Without their signs. A date counts as its year."""
    text = _MONTH_AND_DAY.sub("", " ".join(map(str, cells)))
    return set(map(float, re.findall(r"\d+(?:\.\d+)?(?:e[-+]\d+)?", text)))


def _given(said: str) -> set[float]:
    """A user's 5% may come back as 5, 0.05, 1.05 or 0.95."""
    found = set()
    for figure in figures_in(said):
        found.add(value := abs(figure.value))
        if figure.is_percent:
            found |= {round(abs(base + value / 100), 12) for base in (0, 1, -1)}
    return found


def _is_a_label(placed: Placed, output: Result, known: set[Cell]) -> bool:
    """A month's number, a year near those `known`, or what tells the rows of a table apart."""
    _, column, figure = placed
    if figure.is_integer() and figure <= LARGEST_ORDINAL:
        return True
    if figure.is_integer() and 1900 < figure < 2200:
        near = range(int(figure) - YEARS_AROUND, int(figure) + YEARS_AROUND + 1)
        if date.today().year in near or not known.isdisjoint(near):
            return True
    is_a_table = len(output.rows) > 1 and len(output.columns) > 1
    return is_a_table and (column == 0 or figure <= LARGEST_SETTING)
