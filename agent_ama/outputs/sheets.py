"""Rows as an Excel sheet, written as they come, with each column formatted as what it is."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_ama.errors import AmaError
from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.shape import Field
from agent_ama.support.exact import LongDecimal
from agent_ama.wording.cells import is_number, show_column

if TYPE_CHECKING:  # It brings sqlglot.
    from agent_ama.outputs.covers import Cover

SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
# Excel has no earlier dates but 1900-01-01, which XlsxWriter takes for a time of day.
FIRST_EXCEL_DAY = datetime(1900, 1, 2)
ROWS_LOOKED_AT, WIDEST_COLUMN, WIDEST_HEADING = 1_000, 50, 22
_LONGEST = 10**15
_STAMP = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3})?)?)?")
_HEADING = {"bold": True, "bg_color": "#eef2f7", "bottom": 1, "text_wrap": True, "valign": "top"}


def write_sheets(path: Path, result: Result, rows: Iterator[Row], cover: "Cover | None") -> None:
    """Rows past what one sheet holds go on in the next."""
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    book = xlsxwriter.Workbook(str(path), options)
    first = list(islice(rows, ROWS_LOOKED_AT))
    table = _Table(book, result, first, cover)
    rows = chain(first, rows)
    while (ahead := list(islice(rows, 1))) or not book.worksheets():
        table.add_sheet(chain(ahead, rows))
    table.add_total()
    close_workbook(book)


class _Table:
    """With a cover it is for a person. Without, it holds the names and the rows and no more."""

    def __init__(self, book: Any, result: Result, first: Sequence[Row], cover: "Cover | None"):
        self._book, self._cover, self._first = book, cover, first
        self._style = cache(lambda **look: book.add_format(look))
        shape = cover.shape if cover else shape_of(result)
        self._fields, self._names = shape.fields, cover.headings if cover else result.columns
        self._columns = [[row[at] for row in first] for at in range(len(self._fields))]
        self._forms = [
            number_format(field, cells, has_more=len(first) == ROWS_LOOKED_AT)
            for field, cells in zip(self._fields, self._columns, strict=True)
        ]
        self._top = len(cover.remarks) + 2 if cover else 0
        self._last = 0
        self._named = {at for at, field in enumerate(self._fields) if _goes_by_name(field)}
        self._name = lru_cache(10_000)(lambda at, c: show_column(self._fields[at], [c])[0] or None)
        # Nobody wants the sum of how many days late each invoice is.
        ages = {
            at for at, one in enumerate(self._fields) if one.unit == "days" and shape.are_records
        }
        adding = [at for at in range(len(self._fields)) if shape.can_total(at) and at not in ages]
        self._totals = dict.fromkeys(adding if cover and first[1:] else (), 0.0)

    def add_sheet(self, rows: Iterable[Row]) -> None:
        sheet = self._book.add_worksheet()
        self._head(sheet)
        styles = [self._in_column(at) if form else None for at, form in enumerate(self._forms)]
        stamps = ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        day, moment = (self._style(num_format=form, align="left") for form in stamps)
        room = SHEET_ROWS - self._top - bool(self._totals)
        rows = islice(map(self._for_a_person, rows) if self._cover else rows, room)
        number = self._top
        for number, row in enumerate(rows, self._top + 1):
            for at, cell in enumerate(row):
                if type(cell) in (int, float) and abs(cell) < _LONGEST:  # type: ignore[arg-type]
                    sheet.write_number(number, at, cell, styles[at])  # The usual case, at once.
                elif isinstance(cell, str) and len(cell) < 24 and (serial := _serial(cell)):
                    sheet.write_number(number, at, serial, day if len(cell) == 10 else moment)
                else:
                    write_cell(sheet, number, at, cell, styles[at])
        self._last = number
        if self._cover:
            sheet.autofilter(self._top, 0, number, len(self._names) - 1)

    def _in_column(self, at: int, **look: object) -> Any:
        """Figures stand to the right, clear of the next column and of the filter's button."""
        is_a_figure = self._forms[at] and self._fields[at].role == "figure"
        side = {"align": "right", "indent": 2 if self._cover else 1}
        own = {
            "num_format": self._forms[at] or "General",
            **(side if is_a_figure else {"align": "left"}),
        }
        return self._style(**own | look)

    def _head(self, sheet: Any) -> None:
        if cover := self._cover:
            write_text(sheet, 0, 0, cover.title, self._style(bold=True, font_size=14))
            for number, remark in enumerate(cover.remarks, 1):
                write_text(sheet, number, 0, remark, self._style(font_color="#5a6472"))
        sheet.freeze_panes(self._top + 1, 0)
        sheet.repeat_rows(self._top)
        widths = list(map(self._width, range(len(self._names))))
        for at, (name, width) in enumerate(zip(self._names, widths, strict=True)):
            sheet.set_column(at, at, width)
            write_text(sheet, self._top, at, name, self._in_column(at, **_HEADING))
        if sum(widths) > 90:
            sheet.set_landscape()
        if sum(widths) < 250:
            sheet.fit_to_pages(1, 0)

    def _width(self, at: int) -> int:
        """Excel shows a number that does not fit as ####, so there is room for larger ones."""
        cells = self._columns[at]
        is_shown = self._forms[at] or (self._cover and at in self._named)
        texts = show_column(self._fields[at], cells) if is_shown else map(str, cells)
        may_grow = self._forms[at] and (at in self._totals or len(cells) == ROWS_LOOKED_AT)
        spare = (7 if self._cover else 5) if may_grow else 4 if self._forms[at] else 2
        heading = min(len(self._names[at]), WIDEST_HEADING if self._cover else WIDEST_COLUMN)
        widest = max(map(len, texts), default=0) + spare
        return min(max(widest, heading + (5 if self._cover else 3)), WIDEST_COLUMN)

    def _for_a_person(self, row: Row) -> Row:
        """With months and quarters by name. The totals are kept on the way."""
        for at in list(self._totals):
            if is_number(cell := row[at]) and _fits_excel(cell):
                self._totals[at] += cell
            elif cell is not None:
                del self._totals[at]
        return tuple(
            self._name(at, cell) if at in self._named else cell for at, cell in enumerate(row)
        )

    def add_total(self) -> None:
        """A formula follows the sheet's filter, but cannot speak for earlier sheets."""
        import xlsxwriter

        *earlier, sheet = self._book.worksheets()
        row = self._last + 1
        label = next((at for at in range(len(self._names)) if at not in self._totals), None)
        for at, form in enumerate(self._forms if self._totals else ()):
            style = self._in_column(at, bold=True, top=1)
            if at not in self._totals:
                write_text(sheet, row, at, "Total" if at == label else "", style)
                continue
            if label is None and at == 0:
                style = self._in_column(
                    at, bold=True, top=1, num_format=f'"Total  "{form or "General"}'
                )
            if earlier:
                sheet.write_number(row, at, self._totals[at], style)
            else:
                cells = xlsxwriter.utility.xl_range(self._top + 1, at, self._last, at)
                sheet.write_formula(row, at, f"=SUBTOTAL(109,{cells})", style, self._totals[at])


def _goes_by_name(field: Field) -> bool:
    return field.role == "period" and field.grain not in ("", "day", "week", "year")


def number_format(field: Field, cells: Sequence[Cell], *, has_more: bool = False) -> str:
    """Excel's code for how the chat shows these. Empty for text, and for what is best left alone.

    If it `has_more` cells, those may need decimals that these do not.
    """
    numbers = [cell for cell in cells if is_number(cell)]
    if not numbers or _goes_by_name(field):
        return ""
    if field.role != "figure":  # An id or a year has no separator, and no exponent.
        return "General" if any(number % 1 for number in numbers) else "0"
    plain = field if field.unit in ("money", "percent", "fraction") else Field("", "figure")
    texts = [text.rstrip("%") for text in show_column(plain, numbers)]
    lengths = {len(text.partition(".")[2]) for text in texts}
    if len(lengths) > 1 or any("e" in text for text in texts):
        return "General"
    decimals = lengths.pop()
    if has_more and any(isinstance(number, float) for number in numbers):
        decimals = max(decimals, 2 if plain.unit in ("money", "") else 1)
    form = "#,##0" + ("." + "0" * decimals if decimals else "")
    return form + {"fraction": "%", "percent": '"%"'}.get(field.unit, "")


def _fits_excel(number: float) -> bool:
    """Excel keeps 15 digits, so a longer id or decimal must be text."""
    if isinstance(number, float):
        return math.isfinite(number) and not isinstance(number, LongDecimal)
    return abs(number) < _LONGEST


def write_cell(sheet: Any, row: int, column: int, cell: Cell, style: Any = None) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif isinstance(cell, int | float) and _fits_excel(cell):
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


@lru_cache(4_096)
def _serial(text: str) -> float | None:
    """Excel's number for a date. It counts a 29 February 1900 that never was."""
    if not (stamp := as_date(text)):
        return None
    return (stamp - datetime(1899, 12, 30)) / timedelta(1) - (stamp < datetime(1900, 3, 1))


def as_date(text: str) -> datetime | None:
    with suppress(ValueError):
        stamp = datetime.fromisoformat(text) if _STAMP.fullmatch(text) else None
        return stamp if stamp and stamp >= FIRST_EXCEL_DAY else None
    return None
