"""The few figures that head a report, each with its change where the findings give one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.events import Move, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headlines import main_figures, words_for
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.document import KeyFigure
from agent_ama.outputs.reports.moves import label_of, movers, since
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic
from agent_ama.outputs.trends import (
    change_in,
    name_in_time,
    name_of,
    plain_name,
    side_by_side,
    trend_of,
    whole_periods,
)
from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords

MOST = 4
WHOLE_PERIOD = ", whole period"
MAX_LABEL_CHARACTERS = 72
MOVED, ALSO_MOVED, CHANGED, ALONE, LAST_STEP, ADDED_UP = range(6)
"""Where a figure comes from, the best first."""


def key_figures(topics: Sequence[Topic], facts: DataFacts) -> list[KeyFigure]:
    """A box has no room for a note, so it points to any. An unsure figure stays out."""
    leading, found = [topic for topic, _ in movers(topics)], []
    for topic in (*leading, *(topic for topic in topics if topic not in leading)):
        number = topics.index(topic) + 1
        if topic.answer.status == "answered":
            moved = list(_moved(topic, number, facts, leads=topic in leading))
            found += _noted(moved or _of_its_rows(topic, facts), topic, number)
    kept: list[KeyFigure] = []
    for _, figure in sorted(found, key=lambda pair: pair[0]):
        is_new = all(figure.value != k.value and figure.label != k.label for k in kept)
        if is_new and len(figure.label) <= MAX_LABEL_CHARACTERS:
            kept.append(figure)
    if not any(rank in (CHANGED, LAST_STEP) for rank, _ in found):  # None is of less than that.
        kept = [replace(one, label=one.label.removesuffix(WHOLE_PERIOD)) for one in kept]
    if found and found[0][0] == ALONE:  # What was asked for first, and outright, leads.
        kept.sort(key=lambda one: one.value != found[0][1].value)
    return kept[:MOST]


def _figure(label: str, value: str, change: str = "") -> KeyFigure:
    return KeyFigure(capitalised(one_line(label)), value, capitalised(change))


def _moved(
    topic: Topic, number: int, facts: DataFacts, *, leads: bool
) -> Iterator[tuple[int, KeyFigure]]:
    if not (movement := topic.answer.movement):
        return
    for at, move in enumerate(one for one in movement.figures[:3] if not one.label):
        name = label_of(move, topic, facts) or f"{move.name} (finding {number})"
        change = f"{change_in(move)} {since(movement)}".replace("unchanged on", "unchanged from")
        rank = ALSO_MOVED if at or not leads else MOVED
        yield rank, _figure(name, say_roughly(move.field, move.now), change)


def _noted(
    found: list[tuple[int, KeyFigure]], topic: Topic, number: int
) -> list[tuple[int, KeyFigure]]:
    """A total that the finding itself does not give may be the very thing that a note is about."""
    if topic.is_sure:
        return found
    note = f"See the note to finding {number}"
    return [
        (rank, replace(one, change=". ".join(filter(None, (one.change, note)))))
        for rank, one in found
        if rank != ADDED_UP
    ]


def _of_its_rows(topic: Topic, facts: DataFacts) -> list[tuple[int, KeyFigure]]:
    """Of its main result and any details. Other results may have been only steps on the way."""
    answer = topic.answer
    main = topic.source if answer.analysis else answer.result
    if not main or WITHHOLDING in answer.notes:
        return []
    details = () if answer.analysis else answer.evidence[:-1]
    results = [main, *(one.result for one in details if one.is_detail)]
    try:
        found = [pair for result in results for pair in _of_figures(result, facts)]
    except AmaError:  # The answer stands even if the data has since gone.
        return []
    is_first_a_step = found and found[0][0] == LAST_STEP
    return [(CHANGED, found[0][1]), *found[1:]] if is_first_a_step else found


def _of_figures(result: Result, facts: DataFacts) -> Iterator[tuple[int, KeyFigure]]:
    if not (result.source and result.rows):
        return
    told = words_for(result, facts)
    is_whole = not (told.shape.are_records or told.result.rows_cut or told.group_filters)
    paired: set[int] = set()
    for earlier, then, later in side_by_side(told, facts) if is_whole else ():
        before, now = (_of_all(told, at) for at in (earlier, later))
        if before is not None and now is not None:
            paired |= {earlier, later}
            field = told.fields[later]
            change = _on(Move("", field, before, now), name_of(then))
            yield CHANGED, _figure(plain_name(told, later), say_roughly(field, now), change)
    for at in (at for at in main_figures(told) if is_whole and at not in paired):
        field = told.fields[at]
        name = told.figure_of(field) + WHOLE_PERIOD * (not told.narrowing(field))
        if told.narrowing(field) == MATCHING:
            continue
        if not told.keys and len(told.rows) == 1:
            yield ALONE, _figure(name, told.value(told.rows[0], at))
        elif trend := trend_of(told, at, whole_periods(told, at, facts)):
            change = _on(trend.move, trend.before)
            label = f"{name_in_time(told, at, is_dated=True)}, {trend.now.removeprefix('the ')}"
            yield (
                CHANGED if trend.is_telling else LAST_STEP,
                _figure(label, say_roughly(field, trend.move.now), change),
            )
        is_of_some = any(one.test == "filled" for one in told.filters)
        if told.keys and not is_of_some and (total := _of_all(told, at)) is not None:
            yield ADDED_UP, _figure(name, say_roughly(field, total))


def _of_all(told: ResultWords, at: int) -> float | None:
    numbers = [cell for row in told.rows if is_number(cell := row[at])]
    adds_up = told.fields[at].operation in ("sum", "count") and told.shape.can_total(at)
    is_alone = not told.keys and len(told.rows) == 1
    return sum(numbers) if numbers and (adds_up or is_alone) else None


def _on(move: Move, before: str) -> str:
    change = change_in(move)
    return f"{change} {'from' if change == 'unchanged' else 'on'} {before}"
