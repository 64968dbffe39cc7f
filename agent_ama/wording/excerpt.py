"""The part of a result that a model is shown, and a plain statement of what was left out."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.support.text import estimate_tokens, shorten

MAX_TOKENS = 1_200
MAX_FIRST_ROWS = 15
MAX_LAST_ROWS = 5
MAX_SUMMED_COLUMNS = 12
MAX_CELL_CHARACTERS = 200
MAX_LINE_CHARACTERS = 900


@dataclass(frozen=True)
class Excerpt:
    """`rows` is how many of the result's rows are in `text`."""

    text: str
    rows: int
    is_whole: bool


def excerpt(result: Result) -> Excerpt:
    header, count = _line(result.columns), len(result.rows)
    room = MAX_TOKENS - estimate_tokens(header)
    lines = _fitting(result.rows, room)
    if len(lines) == count and not result.rows_cut:
        return Excerpt("\n".join([header, *lines, f"({count} rows)"]), count, is_whole=True)
    if result.rows_cut:
        first = _fitting(result.rows[: MAX_FIRST_ROWS + MAX_LAST_ROWS], room - 50)
        total = f"{result.total_rows:,}" if result.total_rows else f"more than {count:,}"
        warning = (
            f"(Only the first {len(first)} of {total} rows. The last rows, totals, lowest and "
            "highest are not known: query for them. Do not present these rows as all.)"
        )
        return Excerpt("\n".join([header, *first, warning]), len(first), is_whole=False)
    summary = [f"Over all {count:,} rows:", *_summaries(result)]
    room -= estimate_tokens("\n".join(summary)) + 40
    first = _fitting(result.rows[: min(MAX_FIRST_ROWS, count - 1)], room * 2 // 3)
    last = _fitting(reversed(result.rows[len(first) :][-MAX_LAST_ROWS:]), room // 3)[::-1]
    shown = len(first) + len(last)
    gap = f"({count - shown:,} of {count:,} rows left out here. Do not present the rest as all.)"
    lines = [header, *first, gap, *last, *(summary if summary[1:] else ())]
    return Excerpt("\n".join(lines), shown, is_whole=False)


def _fitting(rows: Iterable[Row], tokens: int) -> list[str]:
    """The first rows that fit, and always one."""
    lines: list[str] = []
    for row in rows:
        line = _line(row)
        tokens -= estimate_tokens(line)
        if lines and tokens < 0:
            break
        lines.append(line)
    return lines


def _summaries(result: Result) -> Iterator[str]:
    """Only what adds up gets a total: that of margins or averages means nothing."""
    shape = shape_of(result)
    measures = [
        position
        for position, field in enumerate(shape.fields)
        if field.is_figure and _is_numeric(row[position] for row in result.rows)
    ]
    for position in measures[:MAX_SUMMED_COLUMNS]:
        numbers = {n: row for row in result.rows if isinstance(n := row[position], int | float)}
        cells = [n for row in result.rows if isinstance(n := row[position], int | float)]
        name = result.columns[position]
        facts = [f"total {_short(sum(cells))}"] if shape.can_total(position) else []
        for word, number in (("lowest", min(cells)), ("highest", max(cells))):
            label = next((cell for cell in numbers[number] if isinstance(cell, str)), "")
            ties = cells.count(number)
            whose = f"{ties:,} rows" if ties > 1 else shorten(label, 40)
            facts.append(f"{word} {_short(number)}" + (f" ({whose})" if whose else ""))
        yield f"{name}: {', '.join(facts)}"


def _is_numeric(cells: Iterable[Cell]) -> bool:
    filled = [cell for cell in cells if cell is not None]
    return bool(filled) and all(
        type(cell) is int or (type(cell) is float and math.isfinite(cell)) for cell in filled
    )


def _short(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return shorten(cell, MAX_CELL_CHARACTERS)
    if isinstance(cell, float):
        # The tail of 27861.894999999997 costs tokens and says nothing.
        return round(cell, 4) if abs(cell) >= 1 else float(f"{cell:.6g}")
    return cell


def _line(cells: tuple[Cell, ...]) -> str:
    text = json.dumps(list(map(_short, cells)), ensure_ascii=False, separators=(",", ":"))
    return shorten(text, MAX_LINE_CHARACTERS)
