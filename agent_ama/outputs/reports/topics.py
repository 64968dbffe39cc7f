"""The findings that some answers give, each with its heading, as the user has arranged them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ama.arrangement import Arrangement, Choice
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headings import heading
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.of_analyses import each_insight, of_an_analysis
from agent_ama.outputs.reports.of_answers import of_an_answer
from agent_ama.outputs.reports.topic import Topic
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.wording.cells import is_number


def topics_of(answers: Sequence[Answer], facts: DataFacts, arrangement: Arrangement) -> list[Topic]:
    """In the order of the report, with those that are left out."""
    chosen = {(one.answer, one.part): one for one in arrangement.choices}
    made = [t for at, answer in enumerate(answers) for t in _topics(at, answer, facts, chosen)]
    has_more_than_looks = not all(topic.is_a_look or topic.is_left_out for topic in made)
    found = []
    for at, topic in enumerate(made):
        is_spare = topic.is_a_look and has_more_than_looks and not topic.answer.movement
        is_spare = is_spare or _repeats(topic, made[:at])
        if is_spare and topic.choice not in arrangement.choices:
            topic = replace(topic, choice=replace(topic.choice, is_dropped=True))
        found.append(replace(topic, number=at + 1))

    def place(topic: Topic) -> tuple[int, bool]:
        key = topic.choice.answer, topic.choice.part
        return list(chosen).index(key) if key in chosen else len(chosen), topic.is_background

    return sorted(found, key=place)


def _repeats(topic: Topic, earlier: Sequence[Topic]) -> bool:
    """Whether an earlier finding has its heading and all its figures."""

    def figures(one: Topic) -> set[float]:
        rows = one.answer.result.rows if one.answer.result else ()
        return {round(cell, 2) for row in rows for cell in row if is_number(cell)}

    alike = [one for one in earlier if one.heading == topic.heading and not one.is_left_out]
    return any(figures(topic) and figures(topic) <= figures(one) for one in alike)


def _topics(
    at: int, answer: Answer, facts: DataFacts, chosen: dict[tuple[int, str], Choice]
) -> Iterator[Topic]:
    analysis = answer.analysis
    insights = list(each_insight(answer)) if analysis and analysis.name == "insights" else []
    for part, own in insights or [("", answer)]:
        choice = chosen.get((at, part), Choice(at, part))
        asked = "" if own.question.startswith("/") else standing_alone(one_line(own.question))
        topic = Topic(choice, own, heading(own, facts), own.text.splitlines(), asked=asked)
        is_of_one_question = not analysis or analysis.is_of_an_answer
        yield of_an_answer(topic, facts) if is_of_one_question else of_an_analysis(topic)
