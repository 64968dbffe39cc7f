"""A report as an Excel workbook: the first page, a sheet for each finding, then the queries."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter

from agent_ama.events import Cell
from agent_ama.meaning.periods import period_in
from agent_ama.outputs.charts.excel import WIDTH, ChartData
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.plain import printable
from agent_ama.outputs.reports.document import (
    FURTHER,
    MAIN,
    Block,
    Finding,
    KeyFigure,
    Report,
    Table,
    Text,
    captions,
)
from agent_ama.outputs.sheets import (
    CELL_CHARACTERS,
    as_date,
    close_workbook,
    number_format,
    write_cell,
    write_text,
)
from agent_ama.shape import Field
from agent_ama.support.text import shorten
from agent_ama.wording.cells import show_column

MAX_ROWS = 100_000
ROW_PIXELS, CHARACTER_PIXELS, COLUMN_CHARACTERS = 20, 7, 14
MAX_LINES_IN_A_ROW = 24  # Excel's rows are at most 409 points high.
_NAVY, _GREY = "#1b365d", "#5a6472"
_STYLES: dict[str, dict[str, object]] = {
    "title": {"font_size": 20, "bold": True, "font_color": _NAVY},
    "heading": {"font_size": 15, "bold": True, "font_color": _NAVY},
    "subheading": {"font_size": 12, "bold": True, "font_color": _NAVY},
    "part": {"font_size": 10, "bold": True, "font_color": _GREY, "bottom": 1},
    "label": {"bold": True},
    "body": {},
    "bullet": {},
    "remark": {"italic": True, "font_color": _NAVY},
    "warning": {"bold": True, "bg_color": "#fff4e0"},
    "caveat": {"font_color": "#8a4200"},
    "caption": {"font_color": _GREY, "font_size": 10},
    "how": {"font_color": _GREY, "font_size": 10},
    "code": {"font_name": "Consolas", "font_size": 10, "bg_color": "#f4f6f8"},
}


def write(report: Report, path: Path) -> None:
    book = xlsxwriter.Workbook(str(path), {"tmpdir": str(path.parent)})
    book.set_properties({"title": report.title[:255], "author": "Agent-AMA"})
    front = _Sheet(book, "Summary")
    backed = [] if report.is_one_page else [one for one in report.findings if one.blocks]
    sheets = {one.number: _Sheet(book, _sheet_name(one), one) for one in backed}
    if report.with_sql or not report.is_one_page:
        _queries(_Sheet(book, "Queries"), report)
    blocks = [report.exhibit, *(block for one in backed for block in one.blocks)]
    has_charts = any(isinstance(block, Chart) for block in blocks)
    data = ChartData(book, book.add_worksheet("Chart data")) if has_charts else None
    _first_page(front, report, sheets, data)
    for finding in backed:
        sheet = sheets[finding.number]
        sheet.say("heading", finding.title)
        # A sheet may be printed or copied alone, so its figures keep their doubts.
        said = [one for one in finding.statement if one.style in ("warning", "caveat")]
        for block in (*(said if finding in report.main else finding.statement), *finding.blocks):
            sheet.add(block, data)
    close_workbook(book)


def _first_page(
    front: "_Sheet", report: Report, sheets: dict[int, "_Sheet"], data: ChartData | None
) -> None:
    front.say("title", report.title)
    front.say("caption", report.about_in_lines)
    for text in report.opening:
        front.add(text, data)
    front.key_figures(report.figures)
    if report.moves:
        front.start(report.moves_heading)
    for text in report.moves:
        front.add(text, data)
    for name, findings in ((MAIN, report.main), (FURTHER, report.further)):
        if findings:
            front.start(name)
        for finding in findings:
            front.leave_a_gap()
            if sheet := sheets.get(finding.number):
                front.link(sheet)
            front.say("subheading", finding.title)
            for text in finding.statement if name == MAIN or not sheet else ():
                front.add(text, data)
        if name == MAIN and (exhibit := report.exhibit):
            if isinstance(exhibit, Chart):  # Excel's own title says only what it draws.
                front.row += 1
                front.say("label", exhibit.title)
            front.add(exhibit.in_view if isinstance(exhibit, Table) else exhibit, data)


def _queries(sheet: "_Sheet", report: Report) -> None:
    sheet.say("heading", "How the figures were worked out")
    for finding in (one for one in report.findings if one.workings):
        sheet.row += 1
        sheet.say("subheading", finding.title)
        for text in finding.workings:
            sheet.say(text.style, text.text)


def _sheet_name(finding: Finding) -> str:
    """Its number keeps it apart from the others. Excel counts a rare character as two."""
    titles = (one.title for one in finding.blocks if not isinstance(one, Text))
    heading = f"{finding.number}. {next(titles, finding.heading)}"
    words = re.sub(r"[^\w .,%&-]|[^\x00-\uffff]", " ", heading)
    return shorten(" ".join(words.split()), 31).strip()


class _Sheet:
    """Written from the top down. Prose is merged across as many columns as a chart is wide."""

    def __init__(self, book: Any, name: str, finding: Finding | None = None) -> None:
        self._sheet, self.row = book.add_worksheet(name), 0
        self._format = cache(lambda **look: book.add_format(look))
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(9)
        self._sheet.fit_to_pages(1, 0)
        widths = dict.fromkeys(range(8), COLUMN_CHARACTERS)
        for table in finding.tables if finding else ():
            for at, texts in enumerate(zip(table.labels, *table.shown(200), strict=True)):
                widths[at] = max(widths.get(at, 10), min(max(map(len, texts)) + 3, 50))
        self._span = self._characters = 0
        for at, width in widths.items():
            self._sheet.set_column(at, at, width)
            if self._characters * CHARACTER_PIXELS < WIDTH:
                self._span, self._characters = at, self._characters + width

    def say(self, style: str, text: str) -> None:
        """Excel does not fit a merged row to its text, so its height is worked out here."""
        look = self._format(text_wrap=True, valign="top", **_STYLES[style])
        size = float(str(_STYLES[style].get("font_size", 11)))
        room = int(self._characters * (9 if style == "code" else 11) / size)
        most = room * MAX_LINES_IN_A_ROW
        for line in text.split("\n"):
            for start in range(0, len(line) or 1, most):
                part = line[start : start + most]
                self._sheet.merge_range(self.row, 0, self.row, self._span, "", look)
                write_text(self._sheet, self.row, 0, part, look)
                self._sheet.set_row(self.row, min(1.36 * size * (len(part) // room + 1) + 1, 409))
                self.row += 1

    def link(self, other: "_Sheet") -> None:
        target = f"internal:'{other._sheet.name}'!A1"
        self._sheet.write_url(self.row, self._span + 1, target, string="Details")

    def leave_a_gap(self) -> None:
        self._sheet.set_row(self.row, 6)
        self.row += 1

    def start(self, part: str) -> None:
        self.row += 1
        self.say("part", part.upper())

    def key_figures(self, figures: Sequence[KeyFigure]) -> None:
        """Each is two columns wide."""
        box = {"bg_color": "#eef2f7", "right": 5, "right_color": "white", "indent": 1}
        box |= {"text_wrap": True, "valign": "top"}
        lines = (
            ([one.value for one in figures], _STYLES["title"]),
            ([one.label for one in figures], _STYLES["body"]),
            ([one.change for one in figures], _STYLES["caption"]),
        )
        self.row += bool(figures)
        for texts, style in (line for line in lines if any(line[0])):
            look = self._format(**box, **style)
            for at, text in enumerate(texts):
                self._sheet.merge_range(self.row, 2 * at, self.row, 2 * at + 1, "", look)
                write_text(self._sheet, self.row, 2 * at, text, look)
            wraps = 1 + max(map(len, texts)) // (2 * COLUMN_CHARACTERS - 2)
            self._sheet.set_row(self.row, 30 if style is _STYLES["title"] else 15 * wraps + 2)
            self.row += 1

    def add(self, block: Block, data: ChartData | None) -> None:
        if isinstance(block, Chart):
            self.leave_a_gap()
            for native, height in data.charts(block) if data else ():
                self._sheet.insert_chart(self.row, 0, native)
                self.row += height // ROW_PIXELS + 1
            for note in captions(block):
                self.say("caption", note)
        elif isinstance(block, Table):
            self._table(block)
        else:
            self.say(block.style, "• " * (block.style == "bullet") + block.text)

    def _table(self, table: Table) -> None:
        self.row += 1
        if table.title:
            self.say("label", table.title)
        if note := table.cut_note(MAX_ROWS):
            self.say("caveat", note)
        columns = zip(table.labels, table.fields, table.columns(MAX_ROWS), strict=True)
        for at, (label, field, cells) in enumerate(columns):
            form = number_format(field, cells)
            side = "right" if form and field.role == "figure" else "left"
            head = self._format(bold=True, bg_color="#eef2f7", align=side, indent=1)
            write_text(self._sheet, self.row, at, label[:CELL_CHARACTERS], head)
            if field.role == "period" and field.grain not in ("", "day", "week", "year"):
                form, cells = _as_periods(field, cells)
            for row, cell in enumerate(cells, self.row + 1):
                self._cell(row, at, cell, form or "General", side)
        self.row += min(len(table.rows), MAX_ROWS) + 1

    def _cell(self, row: int, column: int, cell: Cell, form: str, side: str) -> None:
        look = {"bottom": 1, "bottom_color": "#e8ebef", "align": side, "indent": 1}
        if cell is None:
            self._sheet.write_blank(row, column, None, self._format(**look))
        elif isinstance(cell, str) and (stamp := as_date(cell)):
            if form == "General":
                form = "d mmm yyyy" if len(cell) == 10 else "d mmm yyyy hh:mm:ss"
            self._sheet.write_datetime(row, column, stamp, self._format(num_format=form, **look))
        else:
            cell = shorten(printable(cell), CELL_CHARACTERS) if isinstance(cell, str) else cell
            write_cell(self._sheet, row, column, cell, self._format(num_format=form, **look))


def _as_periods(field: Field, cells: Sequence[Cell]) -> tuple[str, Sequence[Cell]]:
    """Months are dates, which Excel can show by name. Other periods go by their names."""
    periods = [period_in(field, cell) for cell in cells]
    if all(period and period.grain == "month" for period in periods):
        return "mmm yyyy", [str(period.first) for period in periods if period]
    return "", [text or None for text in show_column(field, cells)]
