"""The part of a result that a model is shown, and a plain statement of what was left out."""

from dataclasses import dataclass

from agent_ama.events import Cell, Result
from agent_ama.support.exact import to_json
from agent_ama.support.text import estimate_tokens, shorten

MAX_ROWS = 20
MAX_TOKENS = 700
MAX_CELL_CHARACTERS = 200
MAX_LINE_CHARACTERS = 900


@dataclass(frozen=True)
class Excerpt:
    text: str
    rows: int
    is_whole: bool


def excerpt(result: Result) -> Excerpt:
    lines = [_line(result.columns)]
    for row in result.rows[:MAX_ROWS]:
        if lines[1:] and estimate_tokens("".join(lines) + _line(row)) > MAX_TOKENS:
            break
        lines.append(_line(row))
    shown = len(lines) - 1
    if shown == result.total_rows:
        return Excerpt("\n".join([*lines, f"({shown} rows)"]), shown, is_whole=True)
    total = result.total_rows or f"more than {len(result.rows)}"
    warning = f"(Cut: only the first {shown} of {total} rows. Do not present them as all.)"
    return Excerpt("\n".join([*lines, warning]), shown, is_whole=False)


def _line(cells: tuple[Cell, ...]) -> str:
    short = [shorten(c, MAX_CELL_CHARACTERS) if isinstance(c, str) else c for c in cells]
    return shorten(to_json(short, ensure_ascii=False), MAX_LINE_CHARACTERS)
