"""A sheet's rows as they were read, with the row numbers and column letters of the file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from rich.console import RenderableType

from agent_ama.events import Cell, Row
from agent_ama.profile.secret_columns import is_secret_column, may_be_secret
from agent_ama.profile.secret_values import find_secrets
from agent_ama.sources.files.references import written_rows
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Table
from agent_ama.support.text import counted, shorten
from agent_ama.terminal.tables import plain_page

MAX_COLUMNS, MAX_CELL_CHARACTERS = 12, 24
AT_A_GLANCE, MOST_ROWS, FIRST_ROWS, LAST_ROWS = 4, 40, 10, 5


def glimpse(database: Database, table: Table, width: int) -> Iterator[RenderableType]:
    """The first rows, in as many columns as fit."""
    yield f"{table.name} is read like this:"
    yield from islice(_rows(database, table, [range(AT_A_GLANCE)], width), 1)


def in_full(database: Database, table: Table, width: int) -> Iterator[RenderableType]:
    assert table.sheet and table.opening
    sheet, count = table.sheet, table.opening.rows
    header = f"its header in row {written_rows(sheet.header)}" if sheet.header else "no header"
    yield f"{table.name} has {counted(count, 'row')}, and {header}."
    yield ""
    spans = [range(MOST_ROWS if count <= MOST_ROWS else FIRST_ROWS)]
    if count > MOST_ROWS:
        spans.append(range(count - LAST_ROWS, count))
    yield from _rows(database, table, spans, width)
    yield ""
    by_reason = defaultdict(list)
    for row in table.aside:
        by_reason[row.reason].append(row.number)
    for reason, numbers in by_reason.items():
        place = shorten(written_rows(filter(None, numbers)), 60)
        yield f"{f'Row {place}' if place else 'At the end'}: {reason}"


def _rows(
    database: Database, table: Table, spans: Sequence[range], width: int
) -> Iterator[RenderableType]:
    assert table.sheet
    names = [column.name for column in table.columns[:MAX_COLUMNS]]
    select = f"SELECT {', '.join(map(database.quote, names))} FROM {database.quote(table.name)}"
    rows: list[Row] = []
    for span in spans:
        result = database.probe(f"{select} LIMIT {len(span)} OFFSET {span.start}")
        numbers = islice(chain.from_iterable(table.sheet.records), span.start, None)
        if rows:
            rows.append(("…",) * (len(names) + 1))
        for row in result.rows if result else ():
            cells = (_shown(table, name, cell) for name, cell in zip(names, row, strict=True))
            rows.append((str(next(numbers, "…")), *cells))
    letters = table.sheet.letters
    headings = [f"{letters[name]}: {name}" if name in letters else name for name in names]
    if rows:
        yield from plain_page(["Row", *(shorten(text, 40) for text in headings)], rows, width)


def _shown(table: Table, column: str, cell: Cell) -> Cell:
    """Nobody has asked to see these rows, so they show no secret."""
    if cell is None:
        return "·"
    if is_secret_column(table, column) or may_be_secret(column) or find_secrets(str(cell)):
        return "(withheld)"
    return shorten(" ".join(str(cell).split()), MAX_CELL_CHARACTERS)
