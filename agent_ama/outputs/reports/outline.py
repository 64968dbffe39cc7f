"""What a report says and in what order, whatever its format. All its text is printable."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Cell, Evidence, Row
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.charts.columns import labels_of
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.headings import heading
from agent_ama.outputs.plain import one_line, printable
from agent_ama.shape import Field
from agent_ama.support.text import listed, shorten, spoken
from agent_ama.vocabulary.calendar import spelt
from agent_ama.wording.cells import show_column, show_number
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.summary import cut_notice

MAX_CELL_CHARACTERS = 300
MAX_SPANS = 3
UNSURE = "Not certain: this answer could not be confirmed."
TWO_READINGS = "Not certain: this can be worked out in two ways, and they differ."
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d[ T]00:00:00")
ChartMaker = Callable[[str, Evidence], Chart | None]


@dataclass(frozen=True)
class Text:
    style: Literal["subheading", "body", "caveat", "caption", "how", "code"]
    text: str


@dataclass(frozen=True)
class Table:
    labels: Sequence[str]
    rows: Sequence[Row]
    total_rows: int | None
    fields: Sequence[Field]

    def columns(self, most: int) -> list[Sequence[Cell]]:
        return list(zip(*self.rows[:most], strict=True))

    def are_numbers(self) -> list[bool]:
        return [
            {*cells} != {None} and not any(isinstance(cell, str) for cell in cells)
            for cells in self.columns(len(self.rows))
        ]

    def shown(self, most: int) -> list[list[str]]:
        """The first rows, as text."""
        columns = [
            [
                "–" if cell is None else shorten(printable(text), MAX_CELL_CHARACTERS)
                for cell, text in zip(cells, show_column(field, cells), strict=True)
            ]
            for field, cells in zip(self.fields, self.columns(most), strict=True)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    def cut_note(self, most: int) -> str:
        count = min(most, len(self.rows))
        if count == self.total_rows:
            return ""
        total = f" of {self.total_rows:,} rows" if self.total_rows else " rows; there are more"
        return f"The table shows the first {count:,}{total}."


Block = Text | Table | Chart


@dataclass(frozen=True)
class Finding:
    """`doubt` and `caveats` go wherever `text` does. `queries` go at the back."""

    heading: str
    text: str
    doubt: str
    caveats: Sequence[str]
    blocks: Sequence[Block]
    queries: Sequence[Text]


@dataclass(frozen=True)
class Report:
    title: str
    about: Sequence[tuple[str, str]]
    remarks: Sequence[str]
    findings: Sequence[Finding]


def outline(
    title: str,
    remarks: Sequence[str],
    answers: Sequence[Answer],
    facts: DataFacts,
    chart_for: ChartMaker,
) -> Report:
    name = facts.database.name
    about = [("Data", one_line(name)), ("Written", spelt(date.today()))]
    if spans := _spans(answers, facts):
        about.append(("Data covers", printable("\n".join(spans))))
    findings = [
        _finding(f"{number}. ", answer, facts, chart_for)
        for number, answer in enumerate(answers, 1)
    ]
    stem = re.sub(r"\.[a-z]\w{1,6}$", "", name).replace("_", " ")
    title = capitalised(one_line(title or f"{stem} report"))
    return Report(title, about, list(map(printable, remarks)), findings)


def _spans(answers: Sequence[Answer], facts: DataFacts) -> list[str]:
    """Of the dates that the queries use; failing those, the first in each of their tables."""
    try:
        results = [evidence.result for answer in answers for evidence in answer.evidence]
        queries = list(filter(None, map(facts.query, results)))
        refs = [ref for query in queries for ref in facts.dates_in(query)]
        for table in () if refs else {t: None for query in queries for t in query.tables()}:
            refs += facts.dates_among((table.name, column.name) for column in table.columns)[:1]
        spans = {ref: facts.span(ref) for ref in list(dict.fromkeys(refs))[:MAX_SPANS]}
    except AmaError:  # The answers stand even if the data has since gone.
        return []
    return [
        f"{spelt(span.first)} to {spelt(span.last)} ({spoken(column)} in {table})"
        for (table, column), span in spans.items()
        if span
    ]


def _finding(number: str, answer: Answer, facts: DataFacts, chart_for: ChartMaker) -> Finding:
    title = heading(answer, facts)
    is_drawn = not answer.alternatives
    blocks = list(_blocks(answer, title, facts, chart_for if is_drawn else None))
    for other in answer.alternatives:
        blocks += [Text("subheading", "The other reading")]
        blocks += [Text("body", printable(other.text))]
        blocks += [Text("caveat", caveat) for caveat in _caveats(other)]
        blocks += _blocks(other, title, facts, None)
    doubt = TWO_READINGS if answer.alternatives else UNSURE if answer.status == "unsure" else ""
    text = printable(answer.text)
    queries = list(_queries(answer))
    return Finding(number + title, text, doubt, _caveats(answer), blocks, queries)


def _caveats(answer: Answer) -> list[str]:
    """Each table says for itself where it is cut."""
    cuts = [cut_notice(e.result)[-1] for e in answer.evidence if e.result.rows_cut]
    return [printable(note) for note in answer.notes if not note.endswith(tuple(cuts))]


def _blocks(
    answer: Answer, title: str, facts: DataFacts, chart_for: ChartMaker | None
) -> Iterator[Block]:
    for evidence in sorted(answer.evidence, key=lambda one: not one.is_a_picture):
        result = evidence.result
        if answer.evidence[1:]:
            yield Text("subheading", title := one_line(evidence.title))
        is_drawn = evidence.is_a_picture or not answer.analysis
        if chart := chart_for(title, evidence) if chart_for and is_drawn else None:
            yield chart
            if notes := [note for note in chart.notes if not note.startswith("Not drawn")]:
                yield Text("caption", " ".join(notes))
        # A lone figure is in the sentence already.
        is_lone = result.total_rows == 1 == len(result.columns) and not answer.evidence[1:]
        if result.rows and not (is_lone and _is_quoted(result.rows[0][0], answer.text)):
            labels = labels_of(result, None if answer.analysis else facts.query(result))
            rows, fields = _with_days(result.rows), shape_of(result).fields
            yield Table(list(map(capitalised, labels)), rows, result.total_rows, fields)
        yield from (Text("caveat", printable(note)) for note in _unsaid(evidence, answer))
        if evidence.how:
            yield Text("how", printable(evidence.how))
    if answer.used:
        yield Text("caption", printable(f"Using: {listed(answer.used)}"))


def _unsaid(evidence: Evidence, answer: Answer) -> list[str]:
    """Its notes, less those that the answer gives, and where it is cut, which its table says."""
    notes = (n for n in evidence.notes if not any(n in note for note in answer.notes))
    return [note for note in notes if note not in cut_notice(evidence.result)]


def _with_days(rows: Sequence[Row]) -> list[Row]:
    """A column whose every time is midnight holds days."""
    columns = [
        [cell and str(cell)[:10] for cell in cells]
        if all(cell is None or _MIDNIGHT.fullmatch(str(cell)) for cell in cells)
        else cells
        for cells in zip(*rows, strict=True)
    ]
    return list(zip(*columns, strict=True))


def _is_quoted(cell: Cell, text: str) -> bool:
    return show_number(cell) in text


def _queries(answer: Answer) -> Iterator[Text]:
    for reading in answer.readings:
        if reading is not answer:
            yield Text("caption", "The other reading")
        for evidence in reading.evidence:
            texts = list(filter(None, (evidence.sql, evidence.result.code)))
            if texts and reading.evidence[1:]:
                yield Text("caption", one_line(evidence.title))
            yield from (Text("code", printable(text.strip())) for text in texts)
