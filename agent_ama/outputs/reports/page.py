"""A report as one web page, which loads nothing and runs nothing."""

import base64
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path

from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.reports.document import MAIN, Block, Finding, Report, Table, captions

MAX_ROWS = 200
WIDEST_UNWRAPPED = 20
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="Agent-AMA">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
html { font: 16px/1.45 system-ui, sans-serif; print-color-adjust: exact }
body { max-width: 52rem; margin: 3rem auto; padding: 0 1rem; color: #1c2430; background: white;
  overflow-wrap: anywhere }
h1, h3, .figures b { color: #1b365d } h1 { font-size: 2rem; margin: 0 }
h2 { font-size: .85rem; letter-spacing: .06em; text-transform: uppercase; color: #5a6472;
  border-bottom: 1px solid #d5dae1; margin: 1.5rem 0 .5rem }
h3 { font-size: 1.08rem; margin: .9rem 0 .1rem } h2, h3, .label { break-after: avoid }
p { white-space: pre-wrap; margin: .25rem 0 } .bullet { display: list-item; margin-left: 1.3rem }
dl div { display: inline-block }
dl { margin: .2rem 0 1rem; color: #5a6472; font-size: .9rem } dt, dd { display: inline }
dt::after { content: ": " } dd { margin: 0 1.2rem 0 0 }
.figures { display: flex; flex-wrap: wrap; gap: .5rem; margin: 1rem 0 }
.figures div { flex: 1 1 9rem; max-width: 24rem; background: #eef2f7; padding: .6rem .8rem;
  display: flex; flex-direction: column; font-size: .85rem }
.figures b { font-size: 1.55rem; white-space: nowrap }
.figures i { font-style: normal; color: #5a6472 }
.warning, .remark { border-left: 4px solid; padding: .35rem .8rem; margin: .4rem 0 }
.warning { background: #fff4e0; border-color: #e08a1e; font-weight: 600 }
.remark { border-color: #1b365d; font-style: italic }
.caveat { color: #8a4200; font-size: .9rem } .caption, .how { color: #5a6472; font-size: .88rem }
.label { font-weight: 600; font-size: .92rem; margin-top: .7rem }
.rest { margin-top: 3rem } .rest section { margin-bottom: 1.8rem }
section, figure { break-inside: avoid } figure { margin: 0 } img { width: 100% }
details { margin: .3rem 0 } summary { color: #5a6472; font-size: .85rem; cursor: pointer }
.rows { overflow: auto; margin: .4rem 0 } details .rows { max-height: 34rem }
table { border-collapse: collapse; overflow-wrap: normal; min-width: 55%; font-size: .9rem }
th, td { padding: .2rem .8rem; text-align: left; border-bottom: 1px solid #e8ebef }
th { position: sticky; top: 0; background: #eef2f7 }
.short { white-space: nowrap }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
th.number { white-space: normal }
pre { white-space: pre-wrap; background: #f4f6f8; padding: .7rem; font-size: .8rem; margin: 0 }
@page { size: A4; margin: 18mm }
@media print { html { font-size: 12.5px } body { margin: 0; max-width: none }
  details .rows { max-height: none } details:not([open]) { display: none }
  .rest { margin-top: 0 } .first { break-before: page } }
</style>"""


def write(report: Report, path: Path) -> None:
    parts = [_HEAD, *_first_page(report), *_rest(report), "</html>\n"]
    path.write_text("\n".join(parts), "utf-8")


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _first_page(report: Report) -> Iterator[str]:
    yield _tag("title", report.title) + _tag("h1", report.title)
    about = (f"<div>{_tag('dt', name)}{_tag('dd', text)}</div>" for name, text in report.about)
    yield f"<dl>{''.join(about)}</dl>"
    yield from map(_block, report.opening)
    if report.figures:
        yield '<div class="figures">'
        for one in report.figures:
            parts = _tag("b", one.value), _tag("span", one.label), _tag("i", one.change)
            yield f"<div>{''.join(parts)}</div>"
        yield "</div>"
    if report.moves:
        yield _tag("h2", report.moves_heading)
        yield from map(_block, report.moves)
    yield _tag("h2", MAIN)
    for finding in report.main:
        yield f"<section>{_tag('h3', finding.title)}"
        yield from map(_block, finding.statement)
        if report.with_sql if report.is_one_page else not finding.in_view:
            yield from _folded(finding, report)
        yield "</section>"
    if report.exhibit:
        yield _block(report.exhibit)


def _rest(report: Report) -> Iterator[str]:
    for number, (name, findings) in enumerate(report.later_parts):
        is_first = report.fills_its_page and not number
        yield f'<div class="rest{" first" * is_first}">{_tag("h2", name)}'
        for finding in findings:
            yield f"<section>{_tag('h3', finding.title)}"
            yield from map(_block, report.told_later(finding))
            yield from _folded(finding, report)
            yield "</section>"
        yield "</div>"


def _folded(finding: Finding, report: Report) -> Iterator[str]:
    tables = [table for table in finding.tables if not table.is_all_in_view]
    if not (tables or finding.workings):
        return
    words = "The figures, and how they were worked out" if tables else "How this was worked out"
    yield f"<details{' open' * report.with_sql}>{_tag('summary', words)}"
    for table in tables:
        yield from _table(table, MAX_ROWS)
    yield from map(_block, finding.workings)
    yield "</details>"


def _block(block: Block) -> str:
    if isinstance(block, Chart):
        # In an <img>, an SVG can run no script.
        image.save(block, picture := BytesIO(), "svg", on_a_page=True)
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
        drawing = f'<img alt="{escape(f"Chart: {block.title}")}" src="{source}">'
        notes = "".join(_tag("p", note, "caption") for note in captions(block))
        return f"<figure>{_tag('p', block.title, 'label')}{drawing}{notes}</figure>"
    if isinstance(block, Table):
        return "\n".join(_table(block.in_view, block.rows_in_view))
    return _tag("pre" if block.style == "code" else "p", block.text, block.style)


def _table(table: Table, most: int) -> Iterator[str]:
    rows = table.shown(most)
    kinds = [
        "number" if is_number else "short" if max(map(len, texts)) <= WIDEST_UNWRAPPED else ""
        for is_number, texts in zip(table.are_numbers(), zip(*rows, strict=True), strict=True)
    ]
    yield _tag("p", table.title, "label") * bool(table.title) + '<div class="rows"><table>'
    for number, row in enumerate([table.labels, *rows]):
        cells = (_tag("td" if number else "th", *pair) for pair in zip(row, kinds, strict=True))
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table></div>"
    if note := table.cut_note(most):
        yield _tag("p", note, "caption")
