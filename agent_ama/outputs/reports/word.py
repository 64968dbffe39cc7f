"""A report as a Word document."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.reports.document import (
    MAIN,
    WIDEST,
    Block,
    KeyFigure,
    Report,
    Table,
    captions,
)

MAX_ROWS = 50
WIDTH_CM, CHARACTER_CM, PADDING_CM = 16.6, 0.16, 0.4
ROWS_KEPT_TOGETHER = 14
LONGEST_LARGE_FIGURE = 11
_NAVY, _INK, _GREY, _AMBER = "1B365D", "1C2430", "5A6472", "8A4200"
# Each style's size in points, its colour, and the space before and after it.
_STYLES = {
    "Normal": (10.5, _INK, 0, 4),
    "Title": (24, _NAVY, 0, 4),
    "Heading 1": (10, _GREY, 14, 2),
    "Heading 2": (11.5, _NAVY, 9, 2),
    "List Bullet": (10.5, _INK, 0, 3),
    "Caption": (9, _GREY, 2, 4),
    "About": (9.5, _GREY, 0, 10),
    "Label": (10, _INK, 8, 2),
    "Figure": (18, _NAVY, 5, 0),
    "Warning": (10.5, _INK, 3, 6),
    "Remark": (10.5, _NAVY, 3, 8),
    "Caveat": (9.5, _AMBER, 0, 4),
    "How": (9.5, _GREY, 4, 4),
    "Code": (8.5, _INK, 2, 6),
    "Cell": (9.5, _INK, 1.5, 1.5),
}
_STYLE_OF = {"body": "Normal", "bullet": "List Bullet"}


def write(report: Report, path: Path) -> None:
    document = _blank(report.title, is_numbered=not report.is_one_page)
    _first_page(document, report)
    for number, (name, findings) in enumerate(report.later_parts):
        document.add_heading(name, 1).paragraph_format.page_break_before = (
            report.fills_its_page and not number
        )
        for finding in findings:
            _together(document, finding.title, report.told_later(finding))
    if report.with_sql:
        _appendix(document, report)
    document.save(str(path))


def _first_page(document: Any, report: Report) -> None:
    document.add_paragraph(report.title, "Title")
    document.add_paragraph(report.about_in_lines, "About")
    for text in report.opening:
        _block(document, text)
    if report.figures:
        _key_figures(document, report.figures)
    if report.moves:
        document.add_heading(report.moves_heading, 1)
        for text in report.moves:
            _block(document, text)
    document.add_heading(MAIN, 1)
    for finding in report.main:
        _together(document, finding.title, finding.statement)
    if report.exhibit:
        _block(document, report.exhibit)


def _key_figures(document: Any, figures: Sequence[KeyFigure]) -> None:
    grid = document.add_table(1, len(figures))
    grid.autofit = False
    grid.alignment = WD_TABLE_ALIGNMENT.CENTER if figures[1:] else None
    is_long = any(len(figure.value) > LONGEST_LARGE_FIGURE for figure in figures)
    for column, cell, figure in zip(grid.columns, grid.rows[0].cells, figures, strict=True):
        column.width = cell.width = Cm(WIDTH_CM / max(len(figures), 2))
        look = cell._tc.get_or_add_tcPr()
        look.append(borders := _element("tcBorders"))
        borders.append(_element("right", val="single", sz="36", color="FFFFFF"))
        look.append(_element("shd", val="clear", fill="EEF2F7"))
        cell.paragraphs[0].style = "Figure"
        value = cell.paragraphs[0].add_run(figure.value)
        value.font.size = Pt(14) if is_long else None
        cell.add_paragraph(figure.label, "Cell")
        if figure.change:
            cell.add_paragraph(figure.change, "Caption")


def _together(document: Any, heading: str, blocks: Sequence[Block]) -> None:
    """A finding is not parted from its doubts or its chart by the end of a page."""
    last = document.add_heading(heading, 2)
    for block in blocks:
        if last is not None:
            last.paragraph_format.keep_with_next = True
        last = _block(document, block)
    if not blocks:
        last.paragraph_format.keep_with_next = False


def _appendix(document: Any, report: Report) -> None:
    heading = document.add_heading("Appendix: the figures and the queries", 1)
    heading.paragraph_format.page_break_before = True
    for finding in report.findings:
        tables = [one for one in finding.tables if report.is_one_page or not one.is_all_in_view]
        if tables or finding.workings:
            document.add_heading(finding.title, 2)
        for table in tables:
            _tables(document, table)
        for text in finding.workings:
            _block(document, text)


def _element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _blank(title: str, *, is_numbered: bool) -> Any:
    document: Any = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = title[:255], "Agent-AMA", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm(2.2)
    page.top_margin = page.bottom_margin = Cm(1.9)
    for name, (size, shade, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        if name in ("Warning", "Code"):  # The format wants it before the spacing.
            fill = "FFF4E0" if name == "Warning" else "F4F6F8"
            style.element.get_or_add_pPr().append(_element("shd", val="clear", fill=fill))
        font, spacing = style.font, style.paragraph_format
        font.name, font.size = "Consolas" if name == "Code" else "Calibri", Pt(size)
        font.color.rgb = RGBColor.from_string(shade)
        font.bold = name.startswith(("Heading", "Warning", "Title", "Label", "Figure"))
        font.italic, font.all_caps = name == "Remark", name == "Heading 1"
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    document.styles["Label"].paragraph_format.keep_with_next = True
    if is_numbered:
        footer = page.footer.paragraphs[0]
        footer.style, footer.alignment = "Caption", WD_ALIGN_PARAGRAPH.RIGHT
        footer._p.append(number := _element("fldSimple", instr="PAGE"))
        number.append(footer.add_run("1")._r)
    return document


def _block(document: Any, block: Block) -> Any:
    """Returns its last paragraph, unless it is a table."""
    if isinstance(block, Table):
        return _tables(document, block.in_view)
    if not isinstance(block, Chart):
        return document.add_paragraph(block.text, _STYLE_OF.get(block.style, block.style.title()))
    document.add_paragraph(block.title, "Label")
    image.save(block, picture := BytesIO(), "png", on_a_page=True)
    paragraph = document.add_paragraph()
    shape = paragraph.add_run().add_picture(picture, width=Cm(WIDTH_CM))
    shape._inline.docPr.set("descr", f"Chart: {block.title}")
    for note in captions(block):
        paragraph.paragraph_format.keep_with_next = True
        paragraph = document.add_paragraph(note, "Caption")
    return paragraph


def _tables(document: Any, table: Table) -> None:
    if table.title:
        document.add_paragraph(table.title, "Label")
    rows, are_numbers = [table.labels, *table.shown(MAX_ROWS)], table.are_numbers()
    widths = [
        PADDING_CM + CHARACTER_CM * min(max(5, *map(len, (*label.split(), *cells))) + 1, WIDEST)
        for label, *cells in zip(*rows, strict=True)
    ]
    for number, columns in enumerate(_fitting(widths)):
        if number:
            caption = document.add_paragraph("The same rows, continued:", "Caption")
            caption.paragraph_format.keep_with_next = True
        stretch = min(WIDTH_CM / sum(widths[at] for at in columns), 1.8)
        grid = document.add_table(0, len(columns))
        grid.autofit = False
        for column, at in zip(grid.columns, columns, strict=True):
            column.width = Cm(widths[at] * stretch)
        for row in rows:
            is_kept = row is rows[0] or (len(rows) <= ROWS_KEPT_TOGETHER and row is not rows[-1])
            cells = [(row[at], are_numbers[at]) for at in columns]
            _fill(grid.add_row(), cells, is_header=row is rows[0], is_kept=is_kept)
    if note := table.cut_note(MAX_ROWS):
        document.add_paragraph(note, "Caption")


def _fitting(widths: Sequence[float]) -> Iterator[list[int]]:
    """Columns that do not fit the page go on in a table below, beside the first again."""
    columns = [0]
    for at in range(1, len(widths)):
        if columns[1:] and sum(widths[n] for n in (*columns, at)) > WIDTH_CM:
            yield columns
            columns = [0]
        columns.append(at)
    yield columns


def _fill(row: Any, cells: Sequence[tuple[str, bool]], *, is_header: bool, is_kept: bool) -> None:
    row._tr.get_or_add_trPr().append(_element("tblHeader" if is_header else "cantSplit"))
    for cell, (text, is_number) in zip(row.cells, cells, strict=True):
        paragraph = cell.paragraphs[0]
        paragraph._p.style = "Cell"  # By its name, python-docx would search the styles each time.
        paragraph.add_run(text).bold = is_header or None
        paragraph.paragraph_format.keep_with_next = is_kept or None
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_number else None
        look = cell._tc.get_or_add_tcPr()
        look.append(borders := _element("tcBorders"))
        borders.append(_element("bottom", val="single", sz="4", color="D5DAE1"))
        if is_header:
            look.append(_element("shd", val="clear", fill="EEF2F7"))
