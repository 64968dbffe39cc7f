"""What moved since a routine's last run, as the first page leads with it."""

import re
from collections.abc import Sequence

from agent_ama.events import Move, Movement
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headlines import words_for
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic
from agent_ama.support.text import pluralised
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING

MAX_MOVERS = 4


def movers(topics: Sequence[Topic]) -> list[tuple[Topic, Movement]]:
    """The largest first. An unsure answer's movement stays with its doubt."""
    sure = (topic for topic in topics if topic.answer.status == "answered")
    moved = [(topic, one) for topic in sure if (one := topic.answer.movement) and one.size]
    return sorted(moved, key=lambda pair: -pair[1].size)[:MAX_MOVERS]


def told_of(topic: Topic) -> str:
    movement = topic.answer.movement
    return "" if not movement else movement.summary if topic.hides_people else movement.text


def since(movement: Movement) -> str:
    return re.sub("^the data (to|of) ", "", movement.before)


def what_moved(topics: Sequence[Topic], given: int, facts: DataFacts) -> tuple[str, list[str]]:
    """A heading, and a line for each mover. What all are compared with is said once.

    The report has the first so many findings as are `given`.
    """
    moved = movers(topics)
    sides = {since(movement) for _, movement in moved}
    lines = []
    for topic, movement in moved:
        text = told_of(topic)
        if len(sides) == 1:
            text = text.removeprefix(f"Compared with {movement.before} (now {movement.now}), ")
        rows = _rows_of(topic, facts)
        text = f"{rows}: {text[:1].lower()}{text[1:]}" if rows else text
        number = topics.index(topic) + 1
        lines.append(capitalised(text) + f" (Finding {number})" * (number <= given))
    return f"What moved since {sides.pop()}" if len(sides) == 1 else "What moved", lines


def name_of(move: Move, topic: Topic, facts: DataFacts) -> str:
    """With which rows it is of, since it will stand apart from its finding."""
    rows = _rows_of(topic, facts)
    if not rows:
        return move.name
    counted = move.name.removeprefix("number of ")
    return f"number of {rows}" if counted in rows.split() else f"{move.name}, {rows}"


def _rows_of(topic: Topic, facts: DataFacts) -> str:
    """As in "unpaid invoices". Empty if it is of all."""
    result = topic.source
    if not result or WITHHOLDING in topic.answer.notes:
        return ""
    told = words_for(result, facts)
    narrowing = told.narrowing()
    if narrowing == MATCHING or told.group_filters:
        return f"some {pluralised(told.noun)}"
    return narrowing.around(pluralised(told.noun)) if narrowing else ""
