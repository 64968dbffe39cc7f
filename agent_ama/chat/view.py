"""The answer that "that" means, when it is to be drawn or exported."""

from dataclasses import replace

from agent_ama.conversation import Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result


def view_after(view: Answer | None, turn: Turn) -> Answer | None:
    """After an answer with no rows, older ones must not pass for its own. Thanks is none."""
    answer = turn.answer
    if answer.result and turn.revises and turn.records:
        return replace(answer, question=turn.records[0].question.text)
    if answer.result:
        return answer
    return None if turn.records or answer.status != "answered" else view


def rows_of(answer: Answer | None) -> tuple[Answer, Result]:
    """The answer and its main result, if a command can work on that."""
    if not (answer and answer.result):
        raise AmaError("There are no rows to work on. Ask a question that gives some.")
    if answer.alternatives:
        raise AmaError("That answer has two readings. Type 1 or 2 to choose one first.")
    return answer, answer.result
