"""The few figures that head a report, each with its change where the findings give one."""

from collections.abc import Iterator, Sequence

from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headlines import main_figures, plain_name, words_for
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.document import KeyFigure
from agent_ama.outputs.reports.topics import WITHHOLDING, Topic
from agent_ama.outputs.trends import change_in, trend_of, whole_periods
from agent_ama.wording.cells import is_number, say_roughly
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords

MOST = 4
MAX_LABEL_CHARACTERS = 64
MOVED, CHANGED, ALONE, ADDED_UP = range(4)
"""Where a figure comes from, the best first."""


def key_figures(topics: Sequence[Topic], facts: DataFacts) -> list[KeyFigure]:
    """A figure in a box has no room for a doubt, so only those of sure answers go in."""
    sure = [t.answer for t in topics if t.answer.status == "answered"]
    sure = [answer for answer in sure if WITHHOLDING not in answer.notes]
    sure.sort(key=lambda answer: -answer.movement.size if answer.movement else 0)
    found = [pair for answer in sure for pair in _moved(answer) or _of_its_rows(answer, facts)]
    kept: list[KeyFigure] = []
    for _, figure in sorted(found, key=lambda pair: pair[0]):
        is_new = all(figure.value != k.value and figure.label != k.label for k in kept)
        if is_new and len(figure.label) <= MAX_LABEL_CHARACTERS:
            kept.append(figure)
    return kept[:MOST]


def _figure(label: str, value: str, change: str = "") -> KeyFigure:
    return KeyFigure(capitalised(one_line(label)), value, capitalised(change))


def _moved(answer: Answer) -> list[tuple[int, KeyFigure]]:
    if not (movement := answer.movement):
        return []
    return [
        (
            MOVED,
            _figure(
                move.name,
                say_roughly(move.field, move.now),
                f"{change_in(move)} since {movement.before}",
            ),
        )
        for move in movement.figures[:2]
        if not move.label
    ]


def _of_its_rows(answer: Answer, facts: DataFacts) -> list[tuple[int, KeyFigure]]:
    result = answer.result
    if answer.analysis or not (result and result.source and result.rows):
        return []
    try:
        told = words_for(result, facts)
        return [] if told.narrowing() == MATCHING else list(_of_figures(told, facts))
    except AmaError:  # The answer stands even if the data has since gone.
        return []


def _of_figures(told: ResultWords, facts: DataFacts) -> Iterator[tuple[int, KeyFigure]]:
    is_whole = not (told.shape.are_records or told.result.rows_cut or told.group_filters)
    for at in main_figures(told) if is_whole else ():
        field, name = told.fields[at], plain_name(told, at)
        numbers = [cell for row in told.rows if is_number(cell := row[at])]
        if told.narrowing(field) == MATCHING:
            continue
        if not told.keys and len(told.rows) == 1:
            yield ALONE, _figure(name, told.value(told.rows[0], at))
        elif trend := trend_of(told, at, whole_periods(told, at, facts)):
            change = change_in(trend.move)
            change += f" {'from' if change == 'unchanged' else 'on'} {trend.before}"
            label = f"{name}, {trend.now.removeprefix('the ')}"
            yield CHANGED, _figure(label, say_roughly(field, trend.move.now), change)
        elif field.operation in ("sum", "count") and told.shape.can_total(at):
            total = told.figure_of(field)
            yield ADDED_UP, _figure(total, say_roughly(field, sum(numbers)))
