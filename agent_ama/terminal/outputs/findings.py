"""Which turns of a conversation are worth keeping, for a report or a routine."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.conversation import Turn
from agent_ama.events import Answer

_CORRECTION = re.compile(
    r"(?i)\s*(?:(?:no|nope|sorry|oops|actually|wrong|correction)\s*(?:[,:;!–—]|- |\.(?! ?of\b))"
    r"|(?:(?:no|nope|sorry|oops|actually) )?(?:i meant?|i said|that'?s (?:wrong|not)"
    r"|that is (?:wrong|not)|not that)\b)"
)


def findings(turns: Sequence[Turn]) -> list[Turn]:
    """The answers that rest on data or documents, as they stood in the end.

    A correction, a choice of reading or a `/verify` replaces the answer before it, and a query
    that ran twice is kept once.
    """
    kept: list[Turn] = []
    subject: Turn | None = None  # What a correction would be about, if that was kept.
    for turn in turns:
        answer = turn.answer
        if turn.revises and turn.records:
            asked = subject.answer.question if subject else turn.records[0].question.text
            turn = replace(turn, answer=replace(answer, question=asked), revises=False)
            kept = [other for other in kept if other is not subject]
        elif turn.is_an_aside and not answer.analysis:
            continue
        elif _CORRECTION.match(answer.question):
            kept = [other for other in kept if other is not subject]
        subject = turn if _is_finding(answer) else None
        if subject:
            kept = [other for other in kept if _grounds(other.answer) != _grounds(answer)]
            kept.append(subject)
    return kept


def _is_finding(answer: Answer) -> bool:
    return answer.status in ("answered", "unsure") and bool(
        answer.evidence or answer.used or answer.analysis
    )


def _grounds(answer: Answer) -> object:
    queries = [(evidence.sql, evidence.result.code) for evidence in answer.evidence]
    return answer.analysis, queries or answer.text
