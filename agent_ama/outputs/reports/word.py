"""A report as a Word document."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.reports.outline import Block, Finding, Report, Table

MAX_ROWS = 50
WIDTH_CM, CHARACTER_CM, PADDING_CM = 16.6, 0.16, 0.4
WIDEST_UNWRAPPED = 32
ROWS_KEPT_TOGETHER = 14
_NAVY, _INK, _GREY, _AMBER = "1B365D", "1C2430", "5A6472", "8A4200"
# Each style's size in points, its colour, and the space before and after it.
_STYLES = {
    "Normal": (11, _INK, 0, 6),
    "Title": (26, _NAVY, 0, 10),
    "Heading 1": (15, _NAVY, 22, 6),
    "Heading 2": (11.5, _NAVY, 12, 3),
    "Caption": (9, _GREY, 2, 6),
    "About": (10, _GREY, 0, 0),
    "Warning": (11, _INK, 4, 8),
    "Caveat": (10, _AMBER, 2, 4),
    "How": (9.5, _GREY, 6, 4),
    "Code": (8.5, _INK, 2, 6),
    "Cell": (9.5, _INK, 1.5, 1.5),
}
_STYLE_OF = {"subheading": "Heading 2", "body": "Normal"}


def write(report: Report, path: Path) -> None:
    document = _blank(report.title)
    document.add_paragraph(report.title, "Title")
    for remark in report.remarks:
        document.add_paragraph(remark, "Warning")
    for name, text in report.about:
        document.add_paragraph(f"{name}\t{text}", "About")
    if report.findings[1:]:
        document.add_heading("Findings", 1)
        for finding in report.findings:
            _statement(document, finding, 2)
    for finding in report.findings:
        heading = _statement(document, finding, 1)
        if finding is report.findings[0] and report.findings[3:]:
            heading.paragraph_format.page_break_before = True
        for block in finding.blocks:
            _block(document, block)
    if backed := [finding for finding in report.findings if finding.queries]:
        document.add_heading("Appendix: the queries", 1).paragraph_format.page_break_before = True
        for finding in backed:
            document.add_heading(finding.heading, 2)
            for query in finding.queries:
                _block(document, query)
    document.save(str(path))


def _element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _blank(title: str) -> Any:
    document: Any = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = title[:255], "Agent-AMA", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.2)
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
        font.bold = name.startswith(("Heading", "Warning", "Title"))
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    hanging = document.styles["About"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Cm(2.5), Cm(-2.5)
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = "Caption", WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(number := _element("fldSimple", instr="PAGE"))
    number.append(footer.add_run("1")._r)
    return document


def _statement(document: Any, finding: Finding, level: int) -> Any:
    heading = document.add_heading(finding.heading, level)
    lines = [(finding.doubt, "Warning"), (finding.text, "Normal")]
    lines += [(caveat, "Caveat") for caveat in finding.caveats]
    for text, style in lines:
        if text:
            paragraph = document.add_paragraph(text, style)
            paragraph.paragraph_format.keep_with_next = level == 1 or style == "Warning"
    return heading


def _block(document: Any, block: Block) -> None:
    if isinstance(block, Chart):
        image.save(block, picture := BytesIO(), "png", on_a_page=True)
        shape = document.add_picture(picture, width=Cm(WIDTH_CM))
        shape._inline.docPr.set("descr", f"Chart of {block.panels[0].label}")
    elif isinstance(block, Table):
        _tables(document, block)
    elif block.style == "how":
        paragraph = document.add_paragraph(style="How")
        paragraph.paragraph_format.keep_together = True
        paragraph.add_run("How\n").bold = True
        paragraph.add_run(block.text)
    else:
        document.add_paragraph(block.text, _STYLE_OF.get(block.style, block.style.capitalize()))


def _tables(document: Any, table: Table) -> None:
    rows, are_numbers = [table.labels, *table.shown(MAX_ROWS)], table.are_numbers()
    widths = [
        PADDING_CM
        + CHARACTER_CM
        * min(max(5, *map(len, (*label.split(), label[:10], *cells))) + 1, WIDEST_UNWRAPPED)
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
        document.add_paragraph(note, "Caveat")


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
