"""Which turns of a conversation are worth keeping, for a summary, a report or a routine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agent_ama.conversation import Turn
from agent_ama.events import Answer
from agent_ama.routines.follow_ups import corrects
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import shorten


@dataclass(frozen=True)
class Findings:
    """`left_out` says of each corrected answer that it was."""

    turns: list[Turn]
    left_out: list[str]


def findings(turns: Sequence[Turn], database: Database) -> Findings:
    """The answers that rest on data or documents, as they stood in the end.

    A correction, a choice of reading or a `/verify` replaces the answer before it, and a query
    that ran twice is kept once.
    """

    def query(answer: Answer) -> Callable[[], Query | None]:
        sql = answer.result.sql if answer.result else None
        return lambda: Query.parse(sql, database.known_schema, database.dialect) if sql else None

    kept: list[Turn] = []
    corrected: list[tuple[Answer, str]] = []
    subject: Turn | None = None  # What a correction would be about, if that was kept.
    for turn in turns:
        answer = turn.answer
        if turn.revises and turn.records:
            asked = subject.answer.question if subject else turn.records[0].question.text
            turn = replace(turn, answer=replace(answer, question=asked), revises=False)
            kept = [other for other in kept if other is not subject]
        elif turn.is_an_aside and not answer.analysis:
            continue
        elif subject and corrects(
            answer.question, query(answer), subject.answer.question, query(subject.answer)
        ):
            kept = [other for other in kept if other is not subject]
            corrected.append((subject.answer, answer.question))
        subject = turn if _is_finding(answer) else None
        if subject:
            kept = [other for other in kept if grounds(other.answer) != grounds(answer)]
            kept.append(subject)
    left_out = [
        f'Left out "{shorten(answer.question, 100)}", as corrected by "{shorten(words, 100)}".'
        for answer, words in corrected
    ]
    return Findings(kept, left_out)


def _is_finding(answer: Answer) -> bool:
    return answer.status in ("answered", "unsure") and bool(
        answer.evidence or answer.used or answer.analysis
    )


def grounds(answer: Answer) -> object:
    """What makes two answers the same finding."""
    queries = [(evidence.sql, evidence.result.code) for evidence in answer.evidence]
    return answer.analysis, queries or answer.text
