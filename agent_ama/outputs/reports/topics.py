"""The findings that some answers give, each with its heading, as the user has arranged them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from agent_ama.arrangement import Arrangement, Choice
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headings import heading
from agent_ama.outputs.headlines import in_the_readers_words
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.asides import names_given, with_names
from agent_ama.outputs.reports.of_analyses import each_insight, of_an_analysis
from agent_ama.outputs.reports.of_answers import of_an_answer
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.wording.cells import is_number


def topics_of(answers: Sequence[Answer], facts: DataFacts, arrangement: Arrangement) -> list[Topic]:
    """In the order of the report, with those that are left out."""
    chosen = {(one.answer, one.part): one for one in arrangement.choices}
    made = _each_with_its_own_claim(_with_one_name_each(answers, facts), facts, chosen)
    has_more_than_looks = not all(topic.is_a_look or topic.is_left_out for topic in made)
    found = []
    for at, topic in enumerate(made):
        is_spare = topic.is_a_look and has_more_than_looks and not topic.answer.movement
        is_spare = is_spare or _repeats(topic, made[:at])
        is_spare = is_spare or any(_explains(one, topic) for one in made[at + 1 :])
        if explained := next((one for one in made[:at] if _explains(topic, one)), None):
            topic = replace(topic, source=explained.source)
        if is_spare and topic.choice not in arrangement.choices:
            topic = replace(topic, choice=replace(topic.choice, is_dropped=True))
        found.append(replace(topic, number=at + 1))

    def place(topic: Topic) -> tuple[int, bool]:
        key = topic.choice.answer, topic.choice.part
        return list(chosen).index(key) if key in chosen else len(chosen), topic.is_background

    return sorted(found, key=place)


def _with_one_name_each(answers: Sequence[Answer], facts: DataFacts) -> list[Answer]:
    names: dict[str, str] = {}
    for answer in (one for one in answers if WITHHOLDING not in one.notes):
        with suppress(AmaError):  # The answer stands even if the data has since gone.
            names |= names_given(answer, facts)
    return [with_names(answer, names) for answer in answers]


def _each_with_its_own_claim(
    answers: Sequence[Answer], facts: DataFacts, chosen: dict[tuple[int, str], Choice]
) -> list[Topic]:
    """A series leaves its change to an earlier finding that has it, or to one that explains it."""
    explained = [
        [name for name, _ in one.ends] for answer in answers for one in answer.evidence if one.ends
    ]
    made: list[Topic] = []
    for at, answer in enumerate(answers):
        own = list(_topics(at, answer, facts, chosen, ()))
        if not answer.analysis:
            said, figures = own[0].heading, _figures(own[0])
            is_taken = any(one.heading == said and not figures <= _figures(one) for one in made)
            is_taken |= any(said.endswith(f" {ends[-1]}, against {ends[0]}") for ends in explained)
            own = list(_topics(at, answer, facts, chosen, [said])) if is_taken else own
        made += own
    return made


def _repeats(topic: Topic, earlier: Sequence[Topic]) -> bool:
    """Whether an earlier finding has its heading and all its figures."""

    alike = [one for one in earlier if one.heading == topic.heading and not one.is_left_out]
    return any(_figures(topic) and _figures(topic) <= _figures(one) for one in alike)


def _figures(topic: Topic) -> set[float]:
    rows = topic.answer.result.rows if topic.answer.result else ()
    return {round(cell, 2) for row in rows for cell in row if is_number(cell)}


def _explains(topic: Topic, other: Topic) -> bool:
    """Whether it tells of the change between the only two figures that the other has."""
    result, answer = other.source, other.answer
    if topic.is_left_out or not result or answer.analysis or answer.movement or not other.is_sure:
        return False
    ends = {round(figure, 2) for one in topic.answer.evidence for _, figure in one.ends}
    is_a_pair = result.total_rows == len(result.columns) == len(ends) == 2
    return is_a_pair and ends <= _figures(other)


def _topics(
    at: int,
    answer: Answer,
    facts: DataFacts,
    chosen: dict[tuple[int, str], Choice],
    taken: Sequence[str],
) -> Iterator[Topic]:
    analysis = answer.analysis
    if WITHHOLDING not in answer.notes:  # What was struck from its words would come back.
        answer = in_the_readers_words(answer, facts)
    insights = list(each_insight(answer)) if analysis and analysis.name == "insights" else []
    for part, own in insights or [("", answer)]:
        choice = chosen.get((at, part), Choice(at, part))
        asked = "" if own.question.startswith("/") else standing_alone(one_line(own.question))
        topic = Topic(choice, own, heading(own, facts), own.text.splitlines(), asked=asked)
        is_of_one_question = not analysis or analysis.is_of_an_answer
        yield of_an_answer(topic, facts, taken) if is_of_one_question else of_an_analysis(topic)
