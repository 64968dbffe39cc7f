"""An answer as things to draw. Text from users, data and models is never read as markup."""

import re
from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from agent_ama.events import Answer, Cell, Result
from agent_ama.text import shorten
from agent_ama.wording.cells import show_cell

MAX_ROWS_SHOWN = 20
MAX_ROWS_OF_A_RIVAL = 5
MAX_CELL_CHARACTERS = 200
WIDEST_UNWRAPPED = 18
# Control characters, and those that reverse the direction of what follows them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {"failed": "red", "unsure": "bold", "clarify": "bold", "answered": "bold"}


def inert(text: str, style: str = "") -> Text:
    visible = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return Text(visible, style)


def render(answer: Answer, width: int) -> Iterator[RenderableType]:
    if answer.alternative:
        yield Text("I am not sure. I worked this out in two ways, and they differ.", "yellow")
        for number, reading in enumerate((answer, answer.alternative), 1):
            yield Text()
            yield from _reading(reading, width, f"{number}. ", MAX_ROWS_OF_A_RIVAL)
        yield Text("\nType 1 or 2 to choose one, or ask again in other words.", "yellow")
        return
    if answer.status == "unsure":
        yield Text("I am not sure of this answer.", "yellow")
    yield from _reading(answer, width, "", MAX_ROWS_SHOWN)
    for number, choice in enumerate(answer.choices, 1):
        yield inert(f"{number}. {choice}")


def _reading(answer: Answer, width: int, label: str, max_rows: int) -> Iterator[RenderableType]:
    yield inert(label + answer.text, _STYLES.get(answer.status, ""))
    for note in answer.notes:
        yield inert(note, "yellow")
    if not (result := answer.result):
        return
    if result.rows:
        yield Text()
        # A list of tables or columns has no query to narrow, so all of it is shown.
        yield from _table(result, width, max_rows if result.sql else len(result.rows))
    if result.sql:
        yield Text()
        if answer.how:
            yield inert(f"How: {answer.how}")
        yield inert(result.sql.strip(), "dim")


def _table(result: Result, width: int, max_rows: int) -> Iterator[RenderableType]:
    rows = result.rows[:max_rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns: list[list[Text]] = []
    for position, name in enumerate(result.columns):
        cells = [_cell(name, row[position]) for row in rows]
        numeric = all(not isinstance(row[position], str) for row in rows)
        widest = max(cell_len(cell.plain) for cell in cells)
        needed = max(min(max(widest, cell_len(name)), WIDEST_UNWRAPPED), widest * numeric)
        width -= needed + 3
        if columns and width < -3:
            break
        # A number folded over two lines would read as two numbers.
        table.add_column(
            inert(name), justify="right" if numeric else "left", overflow="fold", min_width=needed
        )
        columns.append(cells)
    for line in zip(*columns, strict=True):
        table.add_row(*line)
    yield table
    if len(rows) != result.total_rows:
        total = f"{result.total_rows:,}" if result.total_rows else f"more than {len(result.rows):,}"
        yield Text(f"Showing the first {len(rows)} of {total} rows.", "yellow")
    if hidden := result.columns[len(columns) :]:
        yield inert(f"No room for these columns: {shorten(', '.join(hidden), 300)}.", "yellow")


def _cell(column: str, cell: Cell) -> Text:
    return inert(shorten(show_cell(column, cell), MAX_CELL_CHARACTERS), "dim" * (cell is None))
