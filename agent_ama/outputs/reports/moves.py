"""What moved since a routine's last run, as the first page leads with it."""

import re
from collections.abc import Sequence

from agent_ama.events import Move, Movement
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headlines import words_for
from agent_ama.outputs.plain import sentences_of
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic
from agent_ama.support.text import pluralised
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING

MAX_MOVERS = 4
LEAST_SIZE = 0.005
MAX_NAME_CHARACTERS = 72
_A_DAY = r"\d\d? \w+ \d{4}"


def movers(topics: Sequence[Topic]) -> list[tuple[Topic, Movement]]:
    """The largest first. An unsure answer's movement stays with its doubt."""
    sure = (topic for topic in topics if topic.answer.status == "answered")
    moved = [(topic, one) for topic in sure if (one := topic.answer.movement) and one.size]
    moved.sort(key=lambda pair: -pair[1].size)
    return [*moved[:1], *(pair for pair in moved[1:MAX_MOVERS] if pair[1].size >= LEAST_SIZE)]


def told_of(topic: Topic) -> str:
    """Nothing of a series that has only grown longer, which its chart shows."""
    movement = topic.answer.movement
    if not movement or (movement.came and not (movement.size or movement.figures)):
        return ""
    return movement.summary if topic.hides_people else movement.text


def since(movement: Movement) -> str:
    """As it follows "up 5%"."""
    side = re.sub("^the data (to|of) ", "", movement.before)
    return f"{'since' if re.fullmatch(_A_DAY, side) else 'on'} {side}"


def what_moved(topics: Sequence[Topic], given: int, facts: DataFacts) -> tuple[str, list[str]]:
    """A heading, and a line for each mover. What all are compared with is said once, and a
    change that a finding explains is left to it.

    The report has the first so many findings as are `given`.
    """
    moved = movers(topics)
    sides = {since(movement) for _, movement in moved}
    lines: list[str] = []
    said: set[str] = set()
    pictures = (one for topic in topics[:given] for one in topic.answer.evidence if one.ends)
    explained = {(round(one.ends[0][1], 2), round(one.ends[-1][1], 2)) for one in pictures}
    for topic, movement in moved:
        text = told_of(topic).removeprefix(
            f"Compared with {movement.before} (now {movement.now}), "
        )
        first, *rest = sentences_of(text)
        main = next((one for one in movement.figures if not one.label), None)
        change = main and (round(main.before, 2), round(main.now, 2))
        clauses = [] if change in explained else first.split("; ")
        news = "; ".join(clause for clause in clauses if clause not in said)
        text = " ".join(f"{sentence}." for sentence in (news, *rest) if sentence)
        said.update(first.split("; "))
        if not text:
            continue
        lead_in = topic.choice.title or _asked(topic).rstrip(".") or _rows_of(topic, facts)
        if lead_in:
            text = (
                f"{lead_in} {capitalised(text)}" if lead_in.endswith("?") else f"{lead_in}: {text}"
            )
        number = topics.index(topic) + 1
        asides = [f"finding {number}"] * (number <= given)
        asides += [f"against {movement.before}"] * (len(sides) > 1)
        lines.append(capitalised(text) + f" ({capitalised(', '.join(asides))})" * bool(asides))
    if len(sides) != 1:
        return "What moved since the last report", lines
    return re.sub("^What moved on", "What moved, against", f"What moved {sides.pop()}"), lines


def label_of(move: Move, topic: Topic, facts: DataFacts) -> str:
    """With which rows it is of, since it will stand apart from its finding. Empty if too long."""
    rows, counted = _rows_of(topic, facts), move.name.removeprefix("number of ")
    if not rows:
        return move.name + _when(topic, facts)
    own = f"number of {rows}" if counted in rows.split() else f"{move.name}, {rows}"
    asked = topic.choice.title or _asked(topic)
    names = [own * (not rows.startswith("some ")), f"{move.name}: {asked}" * bool(asked)]
    if " where " in rows:  # The user's own words will be plainer.
        names.reverse()
    return next((name for name in names if 0 < len(name) <= MAX_NAME_CHARACTERS), "")


def _asked(topic: Topic) -> str:
    """A query that was typed has only a title of ours for its question."""
    return "" if any(one.title == topic.asked for one in topic.answer.evidence) else topic.asked


def _when(topic: Topic, facts: DataFacts) -> str:
    """As in " in May 2025", where dates are all that narrows it."""
    if not topic.source or WITHHOLDING in topic.answer.notes:
        return ""
    told = words_for(topic.source, facts)
    said = told.narrowing().around("")
    is_dated = all(one.test == "during" for one in told.filters) and not told.group_filters
    return said if is_dated and said.startswith((" in ", " from ", " on ")) else ""


def _rows_of(topic: Topic, facts: DataFacts) -> str:
    """As in "unpaid invoices". Empty if it is of all, or of all in some period."""
    if not topic.source or WITHHOLDING in topic.answer.notes or _when(topic, facts):
        return ""
    told = words_for(topic.source, facts)
    narrowing = told.narrowing()
    if narrowing == MATCHING or told.group_filters:
        return f"some {pluralised(told.noun)}"
    return narrowing.around(pluralised(told.noun)) if narrowing else ""
