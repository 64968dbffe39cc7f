"""What a report says and in what order: above all, what its first page has room for."""

import math
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.arrangement import Arrangement
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.plain import one_line, printable
from agent_ama.outputs.reports import cover
from agent_ama.outputs.reports.document import Finding, Report, Text
from agent_ama.outputs.reports.finding import ChartMaker, Writer
from agent_ama.outputs.reports.key_figures import key_figures
from agent_ama.outputs.reports.prose import reader_of
from agent_ama.outputs.reports.topics import Topic, topics_of
from agent_ama.support.text import counted

MAX_MAIN, MIN_MAIN, MAX_MOVES = 5, 3, 4
MAX_BARS_IN_FRONT = 12
# An A4 page below its title, measured in lines of text as Word sets them.
PAGE_LINES, FIGURES_LINES, CHART_LINES, LINE_CHARACTERS = 47, 6, 18, 105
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
    moves = [Text("bullet", read(_moved(topic))) for topic in movers]
    kept = {topic.choice.answer for topic in topics}
    about = cover.about([answer for at, answer in enumerate(answers) if at in kept], facts)
    room = PAGE_LINES - _lines([*opening, *moves]) - 2 * bool(moves) - FIGURES_LINES * bool(figures)
    main, chart = _first_page(findings, shown, room)
    lists = sum(topic.hides_people and not topic.choice.is_dropped for topic in every)
    left_out = [f"without {counted(lists, 'list')} of people"] * bool(lists)
    if arrangement.is_one_page and topics[len(main) :]:
        left_out.append(f"no room for {len(topics) - len(main)} more")
    return Report(
        one_line(title),
        about,
        opening,
        figures,
        moves,
        main,
        chart,
        [] if arrangement.is_one_page else findings[len(main) :],
        arrangement.is_one_page,
        arrangement.with_sql,
        left_out,
    )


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
) -> tuple[list[Finding], Chart | None]:
    """As many findings as fit beside a chart of one of them. Three come before any chart."""
    count, used = 0, 0.0
    has_a_chart = any(map(_chart_of, findings[:MAX_MAIN]))
    for finding, topic in zip(findings[:MAX_MAIN], topics, strict=False):
        size = 0.7 + 1.1 * math.ceil(len(finding.title) / 90) + _lines(finding.statement)
        limit = room - CHART_LINES * (has_a_chart and count >= MIN_MAIN)
        if count and (used + size > limit or (topic.is_background and count >= MIN_MAIN)):
            break
        count, used = count + 1, used + size
    main = list(findings[:count])
    charts = [(at, chart) for at, one in enumerate(main) if (chart := _chart_of(one))]
    if not charts or used + CHART_LINES > room:
        return main, None
    at, chart = min(charts, key=lambda pair: not pair[1].places)  # One over time says most.
    if not chart.panels[1:]:
        main[at] = replace(main[at], blocks=[one for one in main[at].blocks if one is not chart])
    label = f"{main[at].heading} (finding {main[at].number})" if main[1:] else chart.title
    return main, replace(chart, title=label, panels=chart.panels[:1])


def _chart_of(finding: Finding) -> Chart | None:
    """One that is not too tall for the first page."""
    for chart in (block for block in finding.blocks if isinstance(block, Chart)):
        abreast = len(chart.panels[0].series) if chart.kind == "bars" else 1
        if chart.is_upright or len(chart.names) * abreast <= MAX_BARS_IN_FRONT:
            return chart
    return None
