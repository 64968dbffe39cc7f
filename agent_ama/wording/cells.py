"""One value as a person would write it."""

import math
import re
from collections.abc import Sequence

from agent_ama.events import Cell
from agent_ama.text import shorten, spoken

MAX_CHARACTERS_IN_A_SENTENCE = 80
LABELS = re.compile(r"\b(id|code|year|zip|postal|phone|no|key)\b|number$")


def show_cell(column: str, cell: Cell) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and not (math.isfinite(cell) and cell.is_integer()):
        if abs(cell) < 1:
            return f"{cell:.4g}"
        # Up to four decimals are what someone stored; more come from arithmetic.
        exact = next((d for d in (2, 3, 4) if math.isclose(round(cell, d), cell, rel_tol=1e-12)), 2)
        return f"{cell:,.{exact}f}"
    could_be_a_year = 1800 <= cell <= 2100
    return str(int(cell)) if could_be_a_year or LABELS.search(spoken(column)) else f"{int(cell):,}"


def show_in_sentence(column: str, cell: Cell) -> str:
    if cell is None or not str(cell).strip():
        return "blank"
    return shorten(" ".join(show_cell(column, cell).split()), MAX_CHARACTERS_IN_A_SENTENCE)


def show_row(columns: Sequence[str], row: Sequence[Cell]) -> str:
    first, *rest = map(show_in_sentence, columns, row)
    return f"{first} ({', '.join(rest)})" if rest else first
