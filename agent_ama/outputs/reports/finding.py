"""One finding as a report gives it: its statement, its chart or table, and its workings."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.events import Answer, Cell, Evidence, Result, Row
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.total_rows import with_totals_named
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.column_names import labels_of
from agent_ama.outputs.headings import heading
from agent_ama.outputs.headlines import subject_of, words_for
from agent_ama.outputs.plain import one_line, printable
from agent_ama.outputs.reports.document import Block, Finding, Table, Text
from agent_ama.outputs.reports.prose import MILLION, for_a_reader
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic, says_when
from agent_ama.wording.cells import is_number, say, say_roughly
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.summary import cut_notice, title

UNSURE = "Not certain: this answer could not be confirmed."
TWO_READINGS = "Not certain: this can be worked out in two ways, and they differ."
MAX_LEAD_CHARACTERS = 330
MAX_BARS, HIGHEST, LOWEST = 20, 9, 5
MAX_ROWS_BESIDE_A_CHART = 5
ROUNDED_FROM = 1_000
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d[ T]00:00:00")
ChartMaker = Callable[[str, Evidence], Chart | None]


@dataclass(frozen=True)
class Writer:
    """`read` puts the chat's words as a document has them."""

    facts: DataFacts
    chart_for: ChartMaker
    read: Callable[[str], str]

    def finding(self, number: int, topic: Topic, moved: str) -> Finding:
        """`moved` is what it says of the last run."""
        answer, choice = topic.answer, topic.choice
        lead, rest = _parted(topic.lines) if answer.analysis else (topic.lines, ())
        doubt = TWO_READINGS if answer.alternatives else UNSURE * (answer.status == "unsure")
        said = [Text("warning", doubt), Text("body", self._sense(answer) + "\n".join(lead))]
        said += [Text("bullet", item) for item in topic.items]
        said += [Text("body", moved), *_caveats(answer)]
        for other in answer.alternatives:
            said += [Text("body", (self._sense(other) or "The other reading: ") + other.text)]
            said += [note for note in _caveats(other) if note not in said]
        statement = [replace(one, text=self.read(one.text)) for one in said if one.text]
        if answer.analysis:  # Its sentences may open with a column's name.
            statement = [replace(one, text=capitalised(one.text)) for one in statement]
        statement += [Text("remark", printable(choice.remark))] * bool(choice.remark)
        blocks: list[Block] = [Text("body", self.read(" ".join(rest)))] * bool(rest)
        blocks += self._blocks(answer)
        drawn = (block.finding for block in blocks if isinstance(block, Chart))
        own = (not topic.is_a_claim and next(drawn, "")) or topic.heading
        words = one_line(choice.title) or self.read(own)
        asides = [Text("how", self.read(" ".join(topic.asides)))] * bool(topic.asides)
        return Finding(number, words, statement, blocks, [*asides, *self._workings(answer)])

    @staticmethod
    def _sense(answer: Answer) -> str:
        return f"{capitalised(answer.sense)}: " if answer.sense else ""

    def _blocks(self, answer: Answer) -> Iterator[Block]:
        """One result is in view: the picture if there is one, and else the last.

        A chart stands under the heading that states its finding, so only says what it draws.
        """
        pictures = [one for one in answer.evidence if one.is_a_picture]
        main = (pictures or answer.evidence)[-1:]
        is_drawn = not answer.alternatives and (
            not answer.analysis or pictures or answer.analysis.name == "insights"
        )
        for evidence in (*main, *(one for one in answer.evidence if one not in main)):
            is_main = evidence is main[0]
            table = self._table(evidence, answer)
            asked = table.title if answer.analysis else heading(answer, self.facts)
            chart = self._chart(asked, evidence, answer.text) if is_main and is_drawn else None
            is_said = _is_said(evidence, answer)
            if is_main and _is_of_one_among_many(evidence, answer):
                chart, is_said = None, True
            if chart:
                yield replace(chart, title=table.title, notes=tuple(map(self.read, chart.notes)))
            is_exact = not any(
                is_number(c) and abs(c) >= MILLION for r in table.rows[:1] for c in r
            )
            if evidence.rows and not (is_said and is_exact and not evidence.rows[1:]):
                is_in_view = (
                    is_main
                    and not is_said
                    and (not chart or (not answer.analysis and _adds_to(chart, table)))
                )
                table = replace(table, title="") if chart and is_in_view else table
                yield replace(table, is_folded=not is_in_view)
        for other in answer.alternatives:
            for evidence in (one for one in other.evidence if one.rows[1:]):
                name = capitalised(other.sense or "the other reading")
                yield replace(self._table(evidence, other), title=name, is_folded=True)

    def _chart(self, asked: str, evidence: Evidence, text: str) -> Chart | None:
        result, rows = evidence.result, _telling_rows(evidence.result, text)
        if len(rows) == len(result.rows) or evidence.is_a_picture:
            return self.chart_for(asked, evidence)
        some = replace(evidence, result=replace(result, rows=rows, total_rows=len(rows)))
        if not (chart := self.chart_for(asked, some)) or chart.kind != "bars":
            return self.chart_for(asked, evidence)
        note = f"{len(rows)} of the {len(result.rows):,} are drawn, from both ends."
        return replace(chart, notes=(note, *chart.notes))

    def _table(self, evidence: Evidence, answer: Answer) -> Table:
        result, name = evidence.result, evidence.title
        query = None if answer.analysis else self.facts.query(result)
        if query and evidence is answer.evidence[-1] and WITHHOLDING not in answer.notes:
            name = subject_of(words_for(result, self.facts)) or title(result, query)
        labels = [capitalised(label) for label in labels_of(result, query)]
        shape = shape_of(result)
        rows, fields = _with_days(with_totals_named(shape, result.rows)), shape.fields
        if answer.analysis:  # All that it gives is worked out, and so has no decimals of its own.
            rows = [tuple(map(_to_the_cent, row)) for row in rows]
        return Table(self.read(one_line(name)), labels, rows, result.total_rows, fields)

    def _workings(self, answer: Answer) -> Iterator[Text]:
        for reading in answer.readings:
            if reading is not answer:
                yield Text("caption", "The other reading")
            for evidence in reading.evidence:
                texts = list(filter(None, (evidence.sql, evidence.result.code)))
                if texts and reading.evidence[1:]:
                    yield Text("caption", one_line(evidence.title))
                if evidence.how:
                    yield Text("how", printable(evidence.how))
                yield from (Text("code", printable(text.strip())) for text in texts)


def _parted(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """An analysis says what matters most first. The rest goes with its chart."""
    count = 1
    while lines[count:] and len(" ".join(lines[: count + 1])) <= MAX_LEAD_CHARACTERS:
        count += 1
    return [" ".join(lines[:count])], list(lines[count:])


def _caveats(answer: Answer) -> list[Text]:
    """Its notes and those of its results, but for where one is cut, which its table says."""
    cuts = tuple(cut for one in answer.evidence for cut in cut_notice(one.result))
    own = [n for one in answer.evidence for n in one.notes if not any(n in x for x in answer.notes)]
    notes = [note for note in dict.fromkeys((*answer.notes, *own)) if not note.endswith(cuts)]
    return [Text("caption" if says_when(n) else "caveat", for_a_reader(n)) for n in notes]


def _is_said(evidence: Evidence, answer: Answer) -> bool:
    """Whether the sentence has every figure of a row or two, and all of a lone one."""
    result = evidence.result
    if result.total_rows not in (1, 2):
        return False
    fields = shape_of(result).fields
    cells = (pair for row in result.rows for pair in zip(fields, row, strict=True))
    wanted = [(field, cell) for field, cell in cells if field.is_figure or result.total_rows == 1]
    return bool(wanted) and all(
        say_roughly(field, cell) in answer.text
        or say(field, cell) in answer.text
        or (is_number(cell) and cell >= ROUNDED_FROM and f"{cell:,.0f}" in answer.text)
        for field, cell in wanted
    )


def _is_of_one_among_many(evidence: Evidence, answer: Answer) -> bool:
    """A chart of an insight about one group would be about those at its ends instead."""
    is_an_insight = answer.analysis and answer.analysis.name == "insights"
    is_long = len(_telling_rows(evidence.result, "")) < len(evidence.rows)
    return bool(is_an_insight and is_long and " the rest" in answer.text)


def _telling_rows(result: Result, text: str) -> tuple[Row, ...]:
    """Of more groups than half a page can draw: those at each end, and those that it names."""
    shape, rows = shape_of(result), result.rows
    keys = [at for at, field in enumerate(shape.fields) if not field.is_figure]
    is_of_groups = keys == [0] and shape.fields[0].role != "period" and shape.fields[1:]
    if not is_of_groups or result.truncated or shape.has_totals or len(rows) <= MAX_BARS:
        return rows
    by = shape.ranking.position if shape.ranking and shape.ranking.position else -1
    ranked = sorted((row for row in rows if is_number(row[by])), key=lambda r: -float(r[by] or 0))
    named = [row for row in ranked if re.search(rf"\b{re.escape(str(row[0]))}\b", text)]
    kept = {*ranked[:HIGHEST], *ranked[-LOWEST:], *named[:LOWEST]}
    return tuple(row for row in rows if row in kept)


def _adds_to(chart: Chart, table: Table) -> bool:
    """Whether it is a small table with figures that the chart leaves out."""
    drawn = sum(len(panel.series) for panel in chart.panels)
    is_small = len(table.rows) <= MAX_ROWS_BESIDE_A_CHART and chart.kind != "waterfall"
    return is_small and sum(field.is_figure for field in table.fields) > drawn


def _to_the_cent(cell: Cell) -> Cell:
    return round(cell, 2) if isinstance(cell, float) and abs(cell) >= 1 else cell


def _with_days(rows: Sequence[Row]) -> list[Row]:
    """A column whose every time is midnight holds days."""
    columns = [
        [cell and str(cell)[:10] for cell in cells]
        if all(cell is None or _MIDNIGHT.fullmatch(str(cell)) for cell in cells)
        else cells
        for cells in zip(*rows, strict=True)
    ]
    return list(zip(*columns, strict=True))
