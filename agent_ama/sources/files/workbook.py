"""Excel and ODS. Each sheet is written out as plain CSV, and then read like any other."""

import csv
import re
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import python_calamine as calamine

from agent_ama.errors import SourceError
from agent_ama.events import Step
from agent_ama.sources.files.body import EmptyError
from agent_ama.sources.files.delimited import DelimitedFile
from agent_ama.sources.files.kinds import MAX_WORKBOOK_BYTES, table_name
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.support.tasks import report
from agent_ama.support.text import unique_names

_UNNAMED = re.compile(r"(?i)(sheet|tabelle|feuil|hoja|foglio|planilha|blad|ark|лист) ?\d*")
_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def load_workbook(context: LoadContext, path: Path, table: str) -> None:
    _inspect(path, context.name)
    try:
        with path.open("rb") as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
        worksheet = calamine.SheetTypeEnum.WorkSheet
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == worksheet]
        # A first sheet that nobody named goes by its file's name.
        names = [
            table if not i and _UNNAMED.fullmatch(t) else table_name(t)
            for i, t in enumerate(titles)
        ]
        for title, name in zip(titles, unique_names(names), strict=True):
            report(Step(f"Reading the sheet {title}"))
            remarks = _write_out(
                _sheet(book, title),
                text := context.folder / "sheet.csv",
            )
            with suppress(EmptyError):
                DelimitedFile(context, text, name, "utf-8", ",").load(remarks)
    except calamine.PasswordError:
        raise SourceError(f"{context.name} has a password. Save a copy without one.") from None
    except calamine.CalamineError:
        raise SourceError(f"{context.name} is damaged or is no workbook. Save it again.") from None
    if not context.notes:
        raise SourceError(f"{context.name} has only empty sheets. Save or export it again.")


def _sheet(book: Any, title: str) -> Any:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # As in ODS.
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _inspect(path: Path, name: str) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise SourceError(f"{name} unpacks to over 1 GB, the limit. Save its sheets as CSV.")
        for part in archive.namelist():
            if re.fullmatch(r"xl/worksheets/\w+\.xml", part) and _NO_RESULT.search(
                archive.read(part)
            ):
                raise SourceError(
                    f"{name} has formulas that were never calculated, so they would read as "
                    "blank. Open it in a spreadsheet program and save it."
                )


def _write_out(sheet: Any, target: Path) -> list[str]:
    # Text or a date merged down a column applies to each row. A number would be added twice.
    below: dict[int, list[int]] = {}
    remarks = []
    first_row, first_column = sheet.start or (0, 0)
    with suppress(calamine.CalamineError):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in range(top + 1, min(bottom, first_row + sheet.height) + 1):
                below.setdefault(row - first_row, []).append(left - first_column)
    with target.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output)
        previous: list[object] = []
        for number, cells in enumerate(sheet.to_python(preserve_errors=True)):
            for column in below.get(number, ()):
                above = previous[column] if 0 <= column < len(previous) else ""
                if isinstance(above, int | float):
                    remarks = ["a number merged over several rows is in the first of them only"]
                elif above:
                    cells[column] = above
            writer.writerow(map(_text, cells))
            previous = cells
    return remarks


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits. The added zero stops 1.234 from looking like a thousand.
        text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
        return f"{text}0" if re.search(r"\.\d{3}$", text) else text
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds")
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
