"""A conversation as one web page, which loads nothing and runs nothing."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from html import escape
from io import BytesIO

from agent_ama.events import Answer, Result
from agent_ama.store import Turn
from agent_ama.support.safe_text import visible
from agent_ama.support.text import listed
from agent_ama.terminal.outputs import chart_image
from agent_ama.terminal.outputs.chart import Chart
from agent_ama.wording.cells import show_column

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
    attribute = f' class="{kind}"' * bool(kind)
    return f"<{name}{attribute}>{escape(visible(text))}</{name}>"


def as_html(
    source: str, entries: Sequence[Turn], chart_for: Callable[[Answer], Chart | None]
) -> str:
    title = f"Questions about {source}"
    parts = [_HEAD, _tag("title", title), _tag("h1", title)]
    parts.append(_tag("p", f"Saved from Agent-AMA on {date.today()}.", "aside"))
    for answer in _final_answers(entries):
        parts += ["<section>", _tag("h2", answer.question)]
        if answer.status == "unsure":
            doubt = (
                "Two ways of working this out differ."
                if answer.alternative
                else "This answer is not certain."
            )
            parts.append(_tag("p", doubt, "note"))
        parts += _reading(answer, None if answer.alternative else chart_for(answer))
        if answer.alternative:
            parts += [_tag("h3", "The other reading"), *_reading(answer.alternative, None)]
        parts.append("</section>")
    return "\n".join([*parts, "</html>\n"])


def _final_answers(entries: Sequence[Turn]) -> list[Answer]:
    """A choice between two readings, or a /verify, replaces the answer before it."""
    answers: list[Answer] = []
    revisable = None
    for entry in entries:
        if entry.revises and revisable is not None:
            answers[revisable] = replace(entry.answer, question=answers[revisable].question)
        elif entry.answer.status != "failed":
            revisable = len(answers) if entry.turn else revisable
            answers.append(entry.answer)
    return answers


def _reading(answer: Answer, chart: Chart | None) -> Iterator[str]:
    yield _tag("p", answer.text)
    yield from (_tag("p", note, "note") for note in answer.notes)
    yield from (_tag("p", f"{number}. {choice}") for number, choice in enumerate(answer.choices, 1))
    if chart:
        # In an <img>, an SVG can run no script. The heading above already gives its title.
        chart_image.save(replace(chart, title=""), picture := BytesIO(), "svg")
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
        yield f'<img alt="{escape(f"Chart of {chart.y_label}")}" src="{source}">'
    if (result := answer.result) and result.rows:
        yield from _table(result)
    if answer.how:
        yield _tag("p", f"How: {answer.how}", "aside")
    if answer.used:
        yield _tag("p", f"Using: {listed(answer.used)}", "aside")
    yield from (_tag("pre", text) for text in ((result.sql, result.code) if result else ()) if text)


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
