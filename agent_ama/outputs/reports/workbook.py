"""A report as an Excel workbook: the findings, a sheet for each, then the queries."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter

from agent_ama.events import Cell
from agent_ama.outputs.charts.excel import WIDTH, ChartData
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.exports import (
    CELL_CHARACTERS,
    as_date,
    close_workbook,
    write_cell,
    write_text,
)
from agent_ama.outputs.plain import printable
from agent_ama.outputs.reports.outline import Block, Finding, Report, Table
from agent_ama.support.text import shorten, stems

MAX_ROWS = 100_000
ROW_PIXELS, CHARACTER_PIXELS, COLUMN_CHARACTERS = 20, 7, 15
MAX_LINES_IN_A_ROW = 24  # Excel's rows are at most 409 points high.
_NAVY, _GREY = "#1b365d", "#5a6472"
_STYLES: dict[str, dict[str, object]] = {
    "title": {"font_size": 20, "bold": True, "font_color": _NAVY},
    "heading": {"font_size": 15, "bold": True, "font_color": _NAVY},
    "subheading": {"font_size": 12, "bold": True, "font_color": _NAVY},
    "body": {},
    "warning": {"bold": True, "bg_color": "#fff4e0"},
    "caveat": {"font_color": "#8a4200"},
    "caption": {"font_color": _GREY, "font_size": 10},
    "how": {"font_color": _GREY, "font_size": 10},
    "code": {"font_name": "Consolas", "font_size": 10, "bg_color": "#f4f6f8"},
}


def write(report: Report, path: Path) -> None:
    book = xlsxwriter.Workbook(str(path), {"tmpdir": str(path.parent)})
    book.set_properties({"title": report.title[:255], "author": "Agent-AMA"})
    front = _Sheet(book, "Findings")
    sheets = [_Sheet(book, _sheet_name(one.heading), one) for one in report.findings]
    back = _Sheet(book, "Queries")
    has_charts = any(isinstance(b, Chart) for one in report.findings for b in one.blocks)
    data = ChartData(book, book.add_worksheet("Chart data")) if has_charts else None
    front.say("title", report.title)
    for remark in report.remarks:
        front.say("warning", remark)
    for name, text in report.about:
        front.say("caption", f"{name}: {text}")
    back.say("heading", "The queries")
    for finding, sheet in zip(report.findings, sheets, strict=True):
        front.row += 1
        front.link(sheet)
        front.state("subheading", finding)
        sheet.state("heading", finding)
        for block in finding.blocks:
            sheet.add(block, data)
        if finding.queries:
            back.row += 1
            back.say("subheading", finding.heading)
        for query in finding.queries:
            back.say(query.style, query.text)
    close_workbook(book)


def _sheet_name(heading: str) -> str:
    """Its number keeps it apart from the others. Excel counts a rare character as two."""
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
        tables = [b for b in finding.blocks if isinstance(b, Table)] if finding else []
        widths = dict.fromkeys(range(8), COLUMN_CHARACTERS)
        for table in tables:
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

    def state(self, style: str, finding: Finding) -> None:
        self.say(style, finding.heading)
        if finding.doubt:
            self.say("warning", finding.doubt)
        self.say("body", finding.text)
        for caveat in finding.caveats:
            self.say("caveat", caveat)

    def add(self, block: Block, data: ChartData | None) -> None:
        if isinstance(block, Chart):
            for native, height in data.charts(block) if data else ():
                self._sheet.insert_chart(self.row + 1, 0, native)
                self.row += height // ROW_PIXELS + 2
        elif isinstance(block, Table):
            self._table(block)
        else:
            self.row += block.style in ("how", "subheading")
            self.say(block.style, f"How\n{block.text}" if block.style == "how" else block.text)

    def _table(self, table: Table) -> None:
        self.row += 1
        if note := table.cut_note(MAX_ROWS):
            self.say("caveat", note)
        shown = zip(*table.shown(200), strict=True)
        columns = zip(
            table.labels, table.columns(MAX_ROWS), shown, table.are_numbers(), strict=True
        )
        for at, (label, cells, texts, is_number) in enumerate(columns):
            side = "right" if is_number else "left"
            head = self._format(bold=True, bg_color="#eef2f7", align=side, indent=1)
            write_text(self._sheet, self.row, at, label[:CELL_CHARACTERS], head)
            form = _number_format(texts) if is_number else "General"
            if _are_months(label, cells):
                form, cells = "yyyy-mm", [cell and f"{cell}-01" for cell in cells]
            for row, cell in enumerate(cells, self.row + 1):
                self._cell(row, at, cell, form, side)
        self.row += min(len(table.rows), MAX_ROWS) + 1

    def _cell(self, row: int, column: int, cell: Cell, form: str, side: str) -> None:
        look = {"bottom": 1, "bottom_color": "#e8ebef", "align": side, "indent": 1}
        if cell is None:
            self._sheet.write_blank(row, column, None, self._format(**look))
        elif isinstance(cell, str) and (stamp := as_date(cell)):
            if form == "General":
                form = "yyyy-mm-dd" if len(cell) == 10 else "yyyy-mm-dd hh:mm:ss"
            self._sheet.write_datetime(row, column, stamp, self._format(num_format=form, **look))
        else:
            cell = shorten(printable(cell), CELL_CHARACTERS) if isinstance(cell, str) else cell
            write_cell(self._sheet, row, column, cell, self._format(num_format=form, **look))


def _are_months(label: str, cells: Sequence[Cell]) -> bool:
    """2026-03 could as well be a week or a code, so the column's name must say so too."""
    are_so = all(c is None or (isinstance(c, str) and as_date(f"{c}-01")) for c in cells)
    return are_so and bool(stems(label) & {"month", "cohort"})


def _number_format(texts: tuple[str, ...]) -> str:
    """As the chat shows them: a year or an id has no separator."""
    if any("e" in text for text in texts):
        return "General"
    decimals = max(len(text.partition(".")[2]) for text in texts)
    whole = "#,##0" if decimals or any("," in text for text in texts) else "0"
    return f"{whole}.{'0' * decimals}" if decimals else whole
