"""Rows as tables that fit the screen, and any text as nothing but text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.total_rows import with_totals_named
from agent_ama.shape import Field
from agent_ama.support.safe_text import visible
from agent_ama.support.text import pluralised, shorten
from agent_ama.wording.cells import show_column

# Unlike yellow, it can be read on both light and dark backgrounds.
CAUTION = "dark_orange3"
MAX_CELL_CHARACTERS = 200
WIDEST_UNWRAPPED = 19
MAX_BLOCKS = 4
GAP = 3
_ONE_CALL = re.compile(r"(?i)(round\()?\w+\([^()]*\)(, ?\d\))?")


def inert(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


@dataclass(frozen=True)
class _Column:
    name: str
    cells: list[Text]
    is_numeric: bool

    @property
    def least_width(self) -> int:
        """A number folded over two lines would read as two numbers."""
        widest = max(cell_len(cell.plain) for cell in self.cells)
        width = min(max(widest, cell_len(self.name)), WIDEST_UNWRAPPED)
        return max(width, widest) if self.is_numeric else width


def plain_page(names: Sequence[str], rows: Sequence[Row], width: int) -> Iterator[RenderableType]:
    """For rows of our own, whose text stays as it is and whose numbers are counts."""
    return _page([Field(name, "figure") for name in names], rows, width)


def page(result: Result, rows: Sequence[Row], width: int) -> Iterator[RenderableType]:
    """Some of a result's rows, each column shown as what it is."""
    shape = shape_of(result)
    return _page(shape.fields, with_totals_named(shape, rows), width)


def _page(fields: Sequence[Field], rows: Sequence[Row], width: int) -> Iterator[RenderableType]:
    """Columns with no room go on in a table below, which starts with the first column again."""
    first, *rest = columns = [
        _column(field, [row[i] for row in rows]) for i, field in enumerate(fields)
    ]
    blocks = [[first]]
    for column in rest:
        used = sum(other.least_width + GAP for other in blocks[-1])
        if used + column.least_width > width:
            blocks.append([first] if first.least_width + GAP + column.least_width <= width else [])
        blocks[-1].append(column)
    if len(rows) == 1 and blocks[1:]:
        yield listing([(column.name, column.cells[0]) for column in columns])
        return
    for position, block in enumerate(blocks[:MAX_BLOCKS]):
        if position:
            yield Text()
        yield _table(block)
    if hidden := [c.name for block in blocks[MAX_BLOCKS:] for c in block if c is not first]:
        names = shorten(", ".join(hidden), 300)
        yield inert(f"No room for these columns: {names}. /export saves them all.", CAUTION)


def listing(pairs: Sequence[tuple[str, str | Text]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", overflow="fold")
    grid.add_column(overflow="fold")
    for name, value in pairs:
        grid.add_row(inert(name), inert(value) if isinstance(value, str) else value)
    return grid


def _column(field: Field, cells: Sequence[Cell]) -> _Column:
    texts = []
    for cell, shown in zip(cells, show_column(field, cells), strict=True):
        is_empty_text = isinstance(cell, str) and not cell.strip()  # Quotes tell it from a blank.
        texts.append(inert(shorten(f'"{shown}"' if is_empty_text else shown, MAX_CELL_CHARACTERS)))
    has_words = field.role == "period" and any(text.plain[:1].isalpha() for text in texts)
    is_numeric = not (has_words or any(isinstance(cell, str) for cell in cells))
    return _Column(_heading(field), texts, is_numeric)


def _heading(field: Field) -> str:
    """Its own name, unless that is the SQL of a plain count or total, such as `count_star()`."""
    if field.filters or not (field.subject and _ONE_CALL.fullmatch(field.name)):
        return field.name
    match field.operation:
        case "count" | "distinct":
            return pluralised(field.subject)
        case "sum":
            return f"total {field.subject}".replace("total total", "total")
        case "average" | "median" | "lowest" | "highest" if field.is_figure:
            return f"{field.operation} {field.subject}"
    return field.name


def _table(columns: Sequence[_Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(
            inert(column.name),
            justify="right" if column.is_numeric else "left",
            overflow="fold",
            min_width=column.least_width,
            # Only a column with long text may give way.
            width=column.least_width
            if max(map(len, column.cells)) <= column.least_width >= len(column.name)
            else None,
        )
    for line in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*line)
    return table
