"""What a report says and in what order: above all, what its first page has room for."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace

from agent_ama.arrangement import Arrangement
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.headlines import subject_of, words_for
from agent_ama.outputs.plain import one_line, printable
from agent_ama.outputs.reports import cover
from agent_ama.outputs.reports.document import (
    Block,
    Finding,
    KeyFigure,
    Report,
    Table,
    Text,
    captions,
)
from agent_ama.outputs.reports.finding import ChartMaker, Writer
from agent_ama.outputs.reports.key_figures import key_figures
from agent_ama.outputs.reports.moves import movers, told_of, what_moved
from agent_ama.outputs.reports.prose import reader_of, without_commands
from agent_ama.outputs.reports.repeats import said_once
from agent_ama.outputs.reports.scope import shared_scope
from agent_ama.outputs.reports.topic import Topic, is_of_a_part_period
from agent_ama.outputs.reports.topics import topics_of
from agent_ama.support.text import counted, listed

MAX_MAIN, MIN_MAIN = 5, 3
# An A4 page below its title, measured in lines of text as Word sets them.
PAGE_LINES, FIGURES_LINES, CHART_LINES, LINE_CHARACTERS = 51, 6, 18, 110
NOTHING_LEFT = "Every finding is dropped. Put one back, as with /report keep 1."


def outline(
    title: str,
    warnings: Sequence[str],
    answers: Sequence[Answer],
    facts: DataFacts,
    chart_for: ChartMaker,
    arrangement: Arrangement,
) -> Report:
    every = topics_of(answers, facts, arrangement)
    topics = [topic for topic in every if not topic.is_left_out]
    if not topics:
        raise AmaError(NOTHING_LEFT)
    read = reader_of(facts.database.known_schema)
    writer, in_the_lead = Writer(facts, chart_for, read), [topic for topic, _ in movers(topics)]
    shown = topics[:MAX_MAIN] if arrangement.is_one_page else topics
    findings = [
        writer.finding(number, topic, "" if topic in in_the_lead else told_of(topic))
        for number, topic in enumerate(shown, 1)
    ]
    opening = [Text("warning", read(without_commands(warning))) for warning in warnings]
    opening += [Text("remark", printable(arrangement.remark))] * bool(arrangement.remark)
    opening += _basis(topics, read)
    of_all, findings = said_once(findings)
    figures, heading, moves = _lead(topics, len(topics), writer)
    scope = shared_scope(shown, writer)
    findings = list(map(scope.without_it, findings))
    opening += [*scope.texts, *of_all]
    room = PAGE_LINES - _lines([*opening, *moves]) - 2 * bool(moves) - FIGURES_LINES * bool(figures)
    main, exhibit, room = _first_page(findings, shown, room, writer)
    further, left_out = findings[len(main) :], _left_out(every, arrangement)
    if arrangement.is_one_page and (rest := topics[len(main) :]):
        # A figure of a finding that is not given may lead only if it has no doubt to point to.
        standing = [*topics[: len(main)], *(topic for topic in rest if topic.is_sure)]
        figures, heading, moves = _lead(standing, len(main), writer)
        further, left_out = [], [*left_out, f"no room for {len(rest)} more"]
    told = [t for t in every if not t.is_left_out or (t.is_a_look and t.answer.analysis)]
    return Report(
        title=one_line(title),
        about=cover.about([answers[at] for at in {t.choice.answer for t in told}], facts),
        opening=opening,
        figures=scope.shortened(figures),
        moves_heading=heading,
        moves=moves,
        main=main,
        exhibit=exhibit,
        further=list(map(_beside_its_chart, further)),
        fills_its_page=room < PAGE_LINES / 2,
        is_one_page=arrangement.is_one_page,
        with_sql=arrangement.with_sql,
        left_out=left_out,
    )


def _lead(
    topics: Sequence[Topic], given: int, writer: Writer
) -> tuple[list[KeyFigure], str, list[Text]]:
    """The key figures, and what moved with its heading."""
    read = writer.read
    figures = [KeyFigure(*map(read, astuple(one))) for one in key_figures(topics, writer.facts)]
    heading, lines = what_moved(topics, given, writer.facts)
    return figures, read(heading), [Text("bullet", read(line)) for line in lines]


def _left_out(topics: Sequence[Topic], arrangement: Arrangement) -> list[str]:
    """What the user did not drop themselves. Of an overview, the heading has what matters."""
    unasked = [t for t in topics if not (t.choice.is_dropped and t.choice in arrangement.choices)]
    lists = sum(topic.hides_people for topic in unasked)
    spare = sum(t.is_left_out and not (t.hides_people or t.answer.analysis) for t in unasked)
    said = [f"without {counted(lists, 'list')} of people"] * bool(lists)
    return said + [f"without {counted(spare, 'answer')} that added nothing"] * bool(spare)


def _basis(topics: Sequence[Topic], read: Callable[[str], str]) -> list[Text]:
    """Said once, and not to the reader, who made neither the guesses nor the notes."""
    used = dict.fromkeys(one for topic in topics for one in topic.answer.used)
    said = [re.sub("^your ", "the ", re.sub("^my guess", "the assumption", one)) for one in used]
    return [Text("caption", read(f"Based on {listed(said)}."))] if said else []


def _lines(texts: Sequence[Text]) -> float:
    lines = (line for one in texts for line in one.text.split("\n"))
    return sum(math.ceil(len(line) / LINE_CHARACTERS) for line in lines) + 0.3 * len(texts)


def _first_page(
    findings: Sequence[Finding], topics: Sequence[Topic], room: float, writer: Writer
) -> tuple[list[Finding], Chart | Table | None, float]:
    """As many findings as fit beside one chart or table, and the room that is left.

    Three findings come before any chart.
    """
    main: list[Finding] = []
    for finding, topic in zip(findings[:MAX_MAIN], topics, strict=False):
        size = 0.7 + 1.1 * math.ceil(len(finding.title) / 90) + _lines(finding.statement)
        has_enough = len(main) >= MIN_MAIN
        needed = _least_for_a_chart([*main, finding], room) if has_enough else 0
        if main and (size + needed > room or (has_enough and topic.is_background and topic.items)):
            break
        main.append(finding)
        room -= size
    fitting = [
        (number, at, block)
        for number, finding in enumerate(main)
        for at, block in enumerate(finding.blocks)
        if not isinstance(block, Text) and 0 < _height(block) <= room
    ]
    if not fitting:
        return main, None, room
    # A chart says more than a table, and one over time says most.
    number, at, exhibit = max(
        fitting, key=lambda one: isinstance(one[2], Chart) and 1 + bool(one[2].places)
    )
    finding = main[number]
    if isinstance(exhibit, Table):
        main[number] = replace(finding, in_front=at)
        return main, exhibit, room - _height(exhibit)
    main[number] = replace(_beside_its_chart(finding), in_front=None if exhibit.panels[1:] else at)
    label = _of_its_first_panel(exhibit, topics[number], writer)
    label += f" (finding {finding.number})" * bool(main[1:])
    return main, replace(exhibit, title=label, panels=exhibit.panels[:1]), room - _height(exhibit)


def _of_its_first_panel(chart: Chart, topic: Topic, writer: Writer) -> str:
    """A title that promises no more than is drawn."""
    if not chart.panels[1:]:
        return chart.title
    told = words_for(topic.source, writer.facts) if topic.source else None
    if told and writer.read(subject_of(told)) == chart.title:
        return writer.read(subject_of(told, first_only=True))
    return f"{chart.title}: only {chart.panels[0].label}"


def _least_for_a_chart(findings: Sequence[Finding], room: float) -> float:
    """Nothing, if none would fit anyway."""
    charts = [one for finding in findings for one in finding.blocks if isinstance(one, Chart)]
    fitting = [one for one in charts if _height(one) <= room]
    return min(map(_height, [one for one in fitting if one.places] or fitting), default=0)


def _height(block: Block) -> float:
    """In lines, if it may go on the first page."""
    if isinstance(block, Table):
        return 0 if block.is_folded else 4 + 1.25 * block.rows_in_view
    if isinstance(block, Text):
        return 0
    if block.is_upright or block.kind == "pie":
        return CHART_LINES
    abreast = len(block.panels[0].series) if block.kind == "bars" else 1
    return 8 + len(block.names) * abreast


def _beside_its_chart(finding: Finding) -> Finding:
    """The chart's own footnote then says which periods are incomplete."""
    charts = [block for block in finding.blocks if isinstance(block, Chart)]
    if not any("incomplete" in note for chart in charts for note in captions(chart)):
        return finding
    kept = [one for one in finding.statement if not is_of_a_part_period(one.text)]
    return replace(finding, statement=kept)
