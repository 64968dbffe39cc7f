"""List a report's findings, and let the user arrange them before it is written."""

from collections.abc import Iterator, Sequence
from functools import partial

from agent_ama.arrangement import Arrangement
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.reports.instructions import HELP, rearranged
from agent_ama.outputs.reports.topic import Topic
from agent_ama.outputs.reports.topics import topics_of
from agent_ama.support.text import shorten
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION, listing

INVITATION = (
    "Enter writes it. Or type: drop 2, order 3 1, title 2 WORDS, remark WORDS, one page, sql, "
    "help or cancel."
)


def arrange(session: Session, answers: Sequence[Answer]) -> bool:
    """Whether the user wants it written. What they chose stays with the chat either way."""
    screen, facts = session.screen, DataFacts(session.database)
    topics = show(session, answers, facts)
    screen.say(INVITATION, "dim")
    while True:
        try:
            line = screen.ask("report › ")
        except EOFError:
            return False
        if line.lower() in ("cancel", "no", "n", "exit", "quit", "stop"):
            return False
        if line.lower() in ("help", "?"):
            screen.draw(listing(list(HELP)))
        elif line.lower() not in ("", "ok", "y", "yes", "write"):
            try:
                session.arrangement = rearranged(session.arrangement, topics, line)
                topics = show(session, answers, facts)
            except AmaError as error:
                screen.say(str(error), CAUTION)
        elif all(topic.is_left_out for topic in topics):
            screen.say("Every finding is left out. Put one back, or type cancel.", CAUTION)
        else:
            return True


def show(session: Session, answers: Sequence[Answer], facts: DataFacts) -> list[Topic]:
    """A finding keeps its number however it is moved, so that "drop 2, drop 3" does as meant."""
    topics = session.screen.run(partial(topics_of, answers, facts, session.arrangement))
    session.screen.draw(listing(list(_lines(session.arrangement, topics))))
    return topics


def _lines(arrangement: Arrangement, topics: Sequence[Topic]) -> Iterator[tuple[str, str]]:
    for topic in sorted(topics, key=lambda topic: topic.is_left_out):
        words = topic.choice.title or topic.heading
        if topic.hides_people:
            words += f' ("{shorten(topic.answer.question, 60)}"; include {topic.number} names them)'
        yield str(topic.number), "(left out) " * topic.is_left_out + words
        if topic.choice.remark:
            yield "", f"Remark: {topic.choice.remark}"
    form = ["one page"] * arrangement.is_one_page + ["with SQL"] * arrangement.with_sql
    whole = {"Title": arrangement.title, "Remark": arrangement.remark, "Form": ", ".join(form)}
    yield from ((name, words) for name, words in whole.items() if words)
