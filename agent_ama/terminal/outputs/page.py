"""A conversation as one web page, which loads nothing and runs nothing."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from html import escape
from io import BytesIO

from agent_ama.events import Answer, Evidence, Result
from agent_ama.support.safe_text import visible
from agent_ama.support.text import listed
from agent_ama.terminal.outputs import chart_image
from agent_ama.terminal.outputs.chart import Chart
from agent_ama.wording.cells import show_column

ChartMaker = Callable[[Evidence], Chart | None]
MAX_ROWS = 200
MAX_CHARTED_ROWS = 5_000
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem;
  color: #1c2430; background: white; overflow-wrap: anywhere }
section { border-top: 1px solid #d5dae1; margin-top: 2rem }
p { white-space: pre-line }
h2 { font-size: 1.2rem } img { width: 100% } .aside { color: #5a6472 } .note { color: #a04a00 }
.rows { max-height: 26rem; overflow: auto }
table { border-collapse: collapse; overflow-wrap: normal }
th, td { padding: .2rem .8rem; text-align: left; border-bottom: 1px solid #e8ebef }
th { position: sticky; top: 0; background: white }
.number { text-align: right; font-variant-numeric: tabular-nums }
pre { white-space: pre-wrap; background: #f4f6f8; padding: .7rem; font-size: .85rem }
@media print { .rows { max-height: none } }
</style>"""


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(visible(text))}</{name}>"


def as_html(
    title: str, remarks: Sequence[str], answers: Sequence[Answer], chart_for: ChartMaker
) -> str:
    parts = [_HEAD, _tag("title", title), _tag("h1", title)]
    parts.append(_tag("p", f"Saved from Agent-AMA on {date.today()}.", "aside"))
    parts += [_tag("p", remark, "note") for remark in remarks]
    for answer in answers:
        parts += ["<section>", _tag("h2", answer.question)]
        if answer.alternatives:
            parts.append(_tag("p", "Two ways of working this out differ.", "note"))
        elif answer.status == "unsure":
            parts.append(_tag("p", "This answer is not certain.", "note"))
        parts += _reading(answer, None if answer.alternatives else chart_for)
        for other in answer.alternatives:
            parts += [_tag("h3", "The other reading"), *_reading(other, None)]
        parts.append("</section>")
    return "\n".join([*parts, "</html>\n"])


def _reading(answer: Answer, chart_for: ChartMaker | None) -> Iterator[str]:
    yield _tag("p", answer.text)
    yield from (_tag("p", note, "note") for note in answer.notes)
    yield from (_tag("p", f"{number}. {choice}") for number, choice in enumerate(answer.choices, 1))
    for evidence in answer.evidence:
        if answer.evidence[1:]:
            yield _tag("h3", evidence.title)
        yield from _evidence(evidence, chart_for(evidence) if chart_for else None)
    if answer.used:
        yield _tag("p", f"Using: {listed(answer.used)}", "aside")


def _evidence(evidence: Evidence, chart: Chart | None) -> Iterator[str]:
    if chart:
        # In an <img>, an SVG can run no script. The heading above already gives its title.
        chart_image.save(replace(chart, title=""), picture := BytesIO(), "svg")
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
        yield f'<img alt="{escape(f"Chart of {chart.y_label}")}" src="{source}">'
    result = evidence.result
    if result.rows:
        yield from _table(result)
    if evidence.how:
        yield _tag("p", f"How: {evidence.how}", "aside")
    yield from (_tag("pre", text) for text in (result.sql, result.code) if text)


def _table(result: Result) -> Iterator[str]:
    rows = result.rows[:MAX_ROWS]
    columns = list(zip(*rows, strict=True))
    kinds = ["" if any(isinstance(cell, str) for cell in cells) else "number" for cells in columns]
    yield '<div class="rows"><table><tr>'
    yield from (_tag("th", name, kind) for name, kind in zip(result.columns, kinds, strict=True))
    for row in zip(*map(show_column, result.columns, columns), strict=True):
        yield "<tr>" + "".join(
            _tag("td", text, kind) for text, kind in zip(row, kinds, strict=True)
        )
    yield "</table></div>"
    if len(rows) != result.total_rows:
        total = f" of {result.total_rows:,}" if result.total_rows else ""
        yield _tag("p", f"These are the first {len(rows)}{total} rows.", "note")
