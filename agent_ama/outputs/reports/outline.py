"""What a report says and in what order: above all, what its first page has room for."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_ama.arrangement import Arrangement
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.plain import one_line, printable
from agent_ama.outputs.reports import cover
from agent_ama.outputs.reports.document import Block, Finding, Report, Table, Text, captions
from agent_ama.outputs.reports.finding import ChartMaker, Writer
from agent_ama.outputs.reports.key_figures import key_figures
from agent_ama.outputs.reports.prose import reader_of
from agent_ama.outputs.reports.topics import Topic, is_of_a_part_period, topics_of
from agent_ama.support.text import counted, listed

MAX_MAIN, MIN_MAIN, MAX_MOVES = 5, 3, 4
BARS_OF_A_CHART = 9
# An A4 page below its title, measured in lines of text as Word sets them.
PAGE_LINES, FIGURES_LINES, CHART_LINES, LINE_CHARACTERS = 51, 6, 18, 105
NOTHING_LEFT = (
    "Every finding is left out. A list of people's records goes in only if you choose it, as "
    "with /report include 1."
)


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
    writer, movers = Writer(facts, chart_for, read), _movers(topics)
    shown = topics[:MAX_MAIN] if arrangement.is_one_page else topics
    findings = [
        writer.finding(number, topic, "" if topic in movers else _moved(topic))
        for number, topic in enumerate(shown, 1)
    ]
    figures = [
        replace(one, label=read(one.label), value=read(one.value), change=read(one.change))
        for one in key_figures(topics, facts)
    ]
    opening = [Text("warning", read(warning)) for warning in warnings]
    opening += [Text("remark", printable(arrangement.remark))] * bool(arrangement.remark)
    opening += _basis(shown, read)
    moves = [Text("bullet", read(_moved(topic))) for topic in movers]
    kept = {
        t.choice.answer for t in every if not t.is_left_out or (t.is_a_look and t.answer.analysis)
    }
    about = cover.about([answer for at, answer in enumerate(answers) if at in kept], facts)
    room = PAGE_LINES - _lines([*opening, *moves]) - 2 * bool(moves) - FIGURES_LINES * bool(figures)
    main, exhibit, room = _first_page(findings, shown, room)
    left_out = _left_out(every, arrangement)
    if arrangement.is_one_page and topics[len(main) :]:
        left_out.append(f"no room for {len(topics) - len(main)} more")
    return Report(
        one_line(title),
        about,
        opening,
        figures,
        moves,
        main,
        exhibit,
        [] if arrangement.is_one_page else list(map(_beside_its_chart, findings[len(main) :])),
        room < PAGE_LINES / 2,
        arrangement.is_one_page,
        arrangement.with_sql,
        left_out,
    )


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


def _moved(topic: Topic) -> str:
    movement = topic.answer.movement
    return "" if not movement else movement.summary if topic.hides_people else movement.text


def _movers(topics: Sequence[Topic]) -> list[Topic]:
    """An unsure answer's movement stays with its doubt."""
    sizes = [(t.answer.movement.size, t) for t in topics if t.answer.movement and _moved(t)]
    sure = [(size, topic) for size, topic in sizes if size and topic.answer.status == "answered"]
    return [topic for _, topic in sorted(sure, key=lambda pair: -pair[0])][:MAX_MOVES]


def _lines(texts: Sequence[Text]) -> float:
    lines = (line for one in texts for line in one.text.split("\n"))
    return sum(math.ceil(len(line) / LINE_CHARACTERS) for line in lines) + 0.3 * len(texts)


def _first_page(
    findings: Sequence[Finding], topics: Sequence[Topic], room: float
) -> tuple[list[Finding], Chart | Table | None, float]:
    """As many findings as fit beside one chart or table, and the room that is left.

    Three findings come before any chart.
    """
    main: list[Finding] = []
    has_an_exhibit = any(_height(block) for one in findings[:MAX_MAIN] for block in one.blocks)
    for finding, topic in zip(findings[:MAX_MAIN], topics, strict=False):
        size = 0.7 + 1.1 * math.ceil(len(finding.title) / 90) + _lines(finding.statement)
        has_enough = len(main) >= MIN_MAIN
        is_too_long = size > room - CHART_LINES * (has_an_exhibit and has_enough)
        if main and (is_too_long or (topic.is_background and has_enough)):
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
    label = finding.heading if main[1:] else exhibit.title
    return main, replace(exhibit, title=label, panels=exhibit.panels[:1]), room - _height(exhibit)


def _height(block: Block) -> float:
    """In lines, if it may go on the first page."""
    if isinstance(block, Table):
        return 0 if block.is_folded else 4 + 1.25 * block.rows_in_view
    if isinstance(block, Text):
        return 0
    abreast = len(block.panels[0].series) if block.kind == "bars" else 1
    bars = 0 if block.is_upright or block.kind == "pie" else len(block.names) * abreast
    return CHART_LINES + max(bars - BARS_OF_A_CHART, 0)


def _beside_its_chart(finding: Finding) -> Finding:
    """The chart's own footnote then says which periods are incomplete."""
    charts = [block for block in finding.blocks if isinstance(block, Chart)]
    if not any("incomplete" in note for chart in charts for note in captions(chart)):
        return finding
    kept = [one for one in finding.statement if not is_of_a_part_period(one.text)]
    return replace(finding, statement=kept)
