"""Rows as CSV, Excel, JSON or Markdown, written as they come. Text stays text in each."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from types import NoneType
from typing import Any

from agent_ama.errors import AmaError
from agent_ama.events import Cell, json_cell
from agent_ama.sources.worker import Batch, rows_in
from agent_ama.support.exact import LongDecimal, to_json
from agent_ama.support.safe_text import visible
from agent_ama.support.text import unique_names

SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
# Excel has no earlier dates but 1900-01-01, which XlsxWriter takes for a time of day.
FIRST_EXCEL_DAY = datetime(1900, 1, 2)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_INITIAL = itemgetter(0)
_STAMP = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3})?)?)?")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run it as a formula; after an apostrophe it does not."""
    is_live = isinstance(cell, str) and _FORMULA.match(cell) and not re.fullmatch(r"-[\d.]*", cell)
    return f"'{cell}" if is_live else cell


def _inert_column(cells: Sequence[Any]) -> Iterable[Cell]:
    kinds = set(map(type, cells))
    is_harmless = str not in kinds or (
        kinds <= {str, NoneType} and all(map(str.isalnum, set(map(_INITIAL, filter(None, cells)))))
    )
    return cells if is_harmless else map(inert, cells)


def _csv(path: Path, columns: Sequence[str], batches: Iterator[Batch]) -> None:
    # Without the byte-order mark, Excel misreads accents.
    with path.open("w", encoding="utf-8", errors="replace", newline="") as output:
        output.write("\ufeff")
        (writer := csv.writer(output)).writerow(map(inert, columns))
        for batch in batches:
            writer.writerows(zip(*map(_inert_column, batch), strict=True))


def _json_column(cells: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, cells))
    if LongDecimal in kinds:
        return (to_json(json_cell(cell), ensure_ascii=False) for cell in cells)
    if float in kinds and (str in kinds or not math.isfinite(sum(filter(None, cells)))):
        cells = list(map(json_cell, cells))
    # JSON has no line break inside a value, so the whole column can be encoded at once.
    return json.dumps(cells, ensure_ascii=False, separators=("\n", ""))[1:-1].split("\n")


def _json(path: Path, columns: Sequence[str], batches: Iterator[Batch]) -> None:
    keys = (json.dumps(name, ensure_ascii=False) for name in unique_names(columns))
    record = "\n{" + ", ".join(f"{key.replace('%', '%%')}: %s" for key in keys) + "}"
    with path.open("w", encoding="utf-8", errors="replace") as output:
        output.write("[")
        for number, batch in enumerate(batches):
            records = map(record.__mod__, zip(*map(_json_column, batch), strict=True))
            output.write(("," if number else "") + ",".join(records))
        output.write("\n]\n")


def _markdown(path: Path, columns: Sequence[str], batches: Iterator[Batch]) -> None:
    def line(cells: Sequence[Cell]) -> str:
        texts = (_MARKDOWN.sub(r"\\\g<0>", visible("" if c is None else str(c))) for c in cells)
        return "| " + " | ".join(texts).replace("\n", "<br>") + " |\n"

    first = list(islice(rows := rows_in(batches), 1))
    rules = [
        "---:" if isinstance(c, int | float) else "---" for c in (first[0] if first else columns)
    ]
    with path.open("w", encoding="utf-8") as output:
        output.writelines(map(line, chain([columns, rules], first, rows)))


def _excel(path: Path, columns: Sequence[str], batches: Iterator[Batch]) -> None:
    """Rows past what one sheet holds go on in the next."""
    import xlsxwriter

    rows = rows_in(batches)
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    book = xlsxwriter.Workbook(str(path), options)
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
    bold = book.add_format({"bold": True})
    while (first := list(islice(rows, 100))) or not book.worksheets():
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(columns):
            widest = max(len(str(cell)) for cell in (name, *(row[position] for row in first)))
            sheet.set_column(position, position, min(widest + 2, 50))
            write_text(sheet, 0, position, name, bold)
        for number, row in enumerate(islice(chain(first, rows), SHEET_ROWS), 1):
            for position, cell in enumerate(row):
                if isinstance(cell, str) and (stamp := as_date(cell)):
                    sheet.write_datetime(
                        number, position, stamp, day if len(cell) == 10 else moment
                    )
                else:
                    write_cell(sheet, number, position, cell)
    close_workbook(book)


def write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any = None) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    # Excel keeps 15 digits, so a longer id or decimal must be text.
    elif isinstance(cell, LongDecimal):
        write_text(sheet, row, column, str(cell), style)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**15
    ):
        sheet.write_number(row, column, cell, style)
    elif cell is not None:
        write_text(sheet, row, column, str(cell), style)


def close_workbook(book: Any) -> None:
    import xlsxwriter

    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if len(text) > CELL_CHARACTERS:
        raise AmaError(
            f"Row {row:,} has a text too long for an Excel cell. Export as .csv instead."
        )
    # xlsxwriter would copy such a text into the file as XML of its own.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


def as_date(text: str) -> datetime | None:
    with suppress(ValueError):
        stamp = datetime.fromisoformat(text) if _STAMP.fullmatch(text) else None
        return stamp if stamp and stamp >= FIRST_EXCEL_DAY else None
    return None


WRITERS: dict[str, Callable[[Path, Sequence[str], Iterator[Batch]], None]] = {
    ".csv": _csv,
    ".xlsx": _excel,
    ".json": _json,
    ".md": _markdown,
}
