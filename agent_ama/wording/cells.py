"""One value as a person would write it."""

import math
import re
from collections.abc import Sequence

from agent_ama.events import Cell, Row
from agent_ama.support.exact import LongDecimal
from agent_ama.support.text import shorten, spoken

MAX_CHARACTERS_IN_A_SENTENCE = 80
_AMOUNTS = re.compile(
    r"\b(count|sum|total|number of|num|price|amount|revenue|sales|quantity|rows)\b"
)
LABELS = re.compile(
    r"^(?!(count|sum|avg|total|average|number|num)\b)(.*\b(id|code|year|zip|postal|phone|no|key)\b|.+number$)"
)


def show_cell(column: str, cell: Cell) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, LongDecimal):
        return f"{cell:,f}".rstrip("0")
    if isinstance(cell, float) and not (math.isfinite(cell) and cell.is_integer()):
        if abs(cell) < 1:
            return f"{cell:.4g}"
        # Up to four decimals are what someone stored; more come from arithmetic.
        exact = next((d for d in (2, 3, 4) if math.isclose(round(cell, d), cell, rel_tol=1e-12)), 2)
        return f"{cell:,.{exact}f}"
    could_be_a_year = 1800 <= cell <= 2100 and not _AMOUNTS.search(spoken(column))
    return str(int(cell)) if could_be_a_year or LABELS.search(spoken(column)) else f"{int(cell):,}"


def show_in_sentence(column: str, cell: Cell) -> str:
    if cell is None or not str(cell).strip():
        return "blank"
    return shorten(" ".join(show_cell(column, cell).split()), MAX_CHARACTERS_IN_A_SENTENCE)


def show_row(columns: Sequence[str], row: Sequence[Cell]) -> str:
    first, *rest = map(show_in_sentence, columns, row)
    return f"{first} ({', '.join(rest)})" if rest else first


def show_column(column: str, cells: Sequence[Cell]) -> list[str]:
    """As `show_cell`, but with the same decimals and separators all the way down."""
    shown = [show_cell(column, cell) for cell in cells]
    numbers = [
        c
        for c in cells
        if isinstance(c, int | float) and not isinstance(c, bool) and math.isfinite(c)
    ]
    texts = [show_cell(column, number) for number in numbers]
    are_years = all(re.fullmatch(r"\d{4}", text) for text in texts)
    if are_years or LABELS.search(spoken(column)) or any("e" in text for text in texts):
        return shown
    decimals = max(len(text.partition(".")[2]) for text in texts)
    if decimals > 4 or any(isinstance(number, LongDecimal) for number in numbers):
        return shown
    if any(abs(number) >= 100 for number in numbers) and not all(
        round(n, decimals) == n for n in numbers
    ):
        decimals = min(decimals, 2) if min(map(abs, filter(None, numbers))) >= 0.1 else decimals
    padding = "." + "0" * decimals if decimals else ""
    return [
        f"{cell:,.{decimals}f}"
        if isinstance(cell, float) and cell in numbers
        else f"{cell:,}{padding}"
        if type(cell) is int
        else text
        for cell, text in zip(cells, shown, strict=True)
    ]


def to_the_cent(rows: Sequence[Row]) -> list[Row]:
    """For figures that were worked out, whose third and fourth decimals nobody stored."""
    largest = max((abs(c) for row in rows for c in row if isinstance(c, float)), default=0)
    if largest < 100:
        return list(rows)
    return [
        tuple(round(c, 2) if type(c) is float and abs(c) >= 0.1 else c for c in row) for row in rows
    ]
