"""A report as one web page, which loads nothing and runs nothing."""

import base64
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path

from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.reports.outline import Block, Finding, Report, Table

MAX_ROWS = 200
WIDEST_UNWRAPPED = 20
_TAGS = {"subheading": "h3", "code": "pre"}
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="Agent-AMA">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 3rem auto; padding: 0 1rem;
  color: #1c2430; background: white; overflow-wrap: anywhere }
h1, h2, a { color: #1b365d } h1 { font-size: 2rem; margin-bottom: .6rem } h2 { font-size: 1.3rem }
h3 { font-size: 1rem; margin: 1.3rem 0 .2rem } h2, h3 { break-after: avoid }
a { text-decoration: none } p, dd { white-space: pre-wrap } p { margin: .4rem 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; color: #5a6472 }
dd { margin: 0 } section { border-top: 1px solid #d5dae1; margin-top: 2.2rem }
img { width: 100%; margin-top: .8rem } .body { font-size: 1.05rem }
.remark, .doubt { background: #fff4e0; border-left: 4px solid #e08a1e; padding: .5rem .8rem;
  font-weight: 600 }
.caveat { color: #8a4200; font-size: .92rem } .caption, .how { color: #5a6472; font-size: .88rem }
.rows { max-height: 34rem; overflow: auto; margin: 1rem 0 }
table { border-collapse: collapse; overflow-wrap: normal; min-width: 55%; font-size: .92rem }
th, td { padding: .2rem .8rem; text-align: left; border-bottom: 1px solid #e8ebef }
th { position: sticky; top: 0; background: #eef2f7 }
.short { white-space: nowrap }
.number { text-align: right; font-variant-numeric: tabular-nums }
pre { white-space: pre-wrap; background: #f4f6f8; padding: .7rem; font-size: .8rem; margin: 0 }
@media print { .rows { max-height: none } body { margin-top: 0 } }
</style>"""


def write(report: Report, path: Path) -> None:
    path.write_text("\n".join([_HEAD, *_parts(report), "</html>\n"]), "utf-8")


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _parts(report: Report) -> Iterator[str]:
    yield _tag("title", report.title) + _tag("h1", report.title)
    yield from (_tag("p", remark, "remark") for remark in report.remarks)
    yield f"<dl>{''.join(_tag('dt', name) + _tag('dd', text) for name, text in report.about)}</dl>"
    if report.findings[1:]:
        yield "<section><h2>Findings</h2>"
        for number, finding in enumerate(report.findings, 1):
            yield f'<h3><a href="#finding-{number}">{escape(finding.heading)}</a></h3>'
            yield from _statement(finding)
        yield "</section>"
    for number, finding in enumerate(report.findings, 1):
        yield f'<section id="finding-{number}">{_tag("h2", finding.heading)}'
        yield from _statement(finding)
        yield from map(_block, finding.blocks)
        yield "</section>"
    if backed := [finding for finding in report.findings if finding.queries]:
        yield "<section><h2>Appendix: the queries</h2>"
        for finding in backed:
            yield _tag("h3", finding.heading)
            yield from map(_block, finding.queries)
        yield "</section>"


def _statement(finding: Finding) -> Iterator[str]:
    if finding.doubt:
        yield _tag("p", finding.doubt, "doubt")
    yield _tag("p", finding.text, "body")
    yield from (_tag("p", caveat, "caveat") for caveat in finding.caveats)


def _block(block: Block) -> str:
    if isinstance(block, Chart):
        # In an <img>, an SVG can run no script.
        image.save(block, picture := BytesIO(), "svg", on_a_page=True)
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
        return f'<img alt="{escape(f"Chart of {block.panels[0].label}")}" src="{source}">'
    if isinstance(block, Table):
        return "\n".join(_table(block))
    if block.style == "how":
        return f'<p class="how"><b>How</b>\n{escape(block.text)}</p>'
    return _tag(_TAGS.get(block.style, "p"), block.text, block.style)


def _table(table: Table) -> Iterator[str]:
    rows = table.shown(MAX_ROWS)
    kinds = [
        "number" if is_number else "short" if max(map(len, texts)) <= WIDEST_UNWRAPPED else ""
        for is_number, texts in zip(table.are_numbers(), zip(*rows, strict=True), strict=True)
    ]
    yield '<div class="rows"><table>'
    for number, row in enumerate([table.labels, *rows]):
        cells = (_tag("td" if number else "th", *pair) for pair in zip(row, kinds, strict=True))
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table></div>"
    if note := table.cut_note(MAX_ROWS):
        yield _tag("p", note, "caveat")
