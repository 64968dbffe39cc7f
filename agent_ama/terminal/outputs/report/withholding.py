"""A report is for others to read, so it holds no password, key or card number."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.events import Answer, Evidence, Result
from agent_ama.privacy.cells import without_secret_values
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profile
from agent_ama.profile.stored_secrets import WITHHELD
from agent_ama.sources.read_only import Database
from agent_ama.wording.summary import summarise

WITHHOLDING = "What may be a password, a key or a card number is withheld."


def without_secrets(answers: Sequence[Answer], database: Database) -> list[Answer]:
    """Evidence that has lost anything has `WITHHOLDING` among its notes."""
    readings = [reading for answer in answers for reading in answer.readings]
    text = " ".join(one.sql or "" for reading in readings for one in reading.evidence).lower()
    named = [table for table in database.schema().tables if table.bare_name.lower() in text]
    has_a_view = any(table.is_view for table in named)  # It may read any table.
    profile = Profile(database, only=None if has_a_view else {table.name for table in named})
    return [_answer(answer, profile) for answer in answers]


def _answer(answer: Answer, profile: Profile) -> Answer:
    evidence = [_evidence(one, profile, is_ours=bool(answer.analysis)) for one in answer.evidence]
    text = answer.text
    has_lost = any(WITHHOLDING in one.notes for one in evidence)
    if has_lost and not answer.analysis:  # The sentence may quote any of the cells.
        text = "\n".join(summarise(one.result, None) for one in evidence)
    said = (answer.question, text, *answer.notes)
    question, text, *notes = masked = profile.stored_secrets.masked(said)
    return replace(
        answer,
        question=question,
        text=text,
        notes=(*notes, WITHHOLDING) if has_lost or masked != list(said) else answer.notes,
        evidence=tuple(evidence),
        alternatives=tuple(_answer(other, profile) for other in answer.alternatives),
    )


def _evidence(evidence: Evidence, profile: Profile, *, is_ours: bool) -> Evidence:
    """An analysis never reads a secret column, and its queries are too deep to trace."""
    result = evidence.result
    shown = without_secret_values(result, profile) if is_ours else Redactor().rows(result, profile)
    said = [evidence.title, evidence.how or "", result.sql or "", *evidence.notes]
    title, how, sql, *notes = masked = profile.stored_secrets.masked(said)
    if shown is result and masked == said:
        return evidence
    result = replace(shown or _blanked(result), sql=sql or None)
    return replace(evidence, title=title, result=result, how=how, notes=(*notes, WITHHOLDING))


def _blanked(result: Result) -> Result:
    return replace(result, rows=tuple((WITHHELD,) * len(row) for row in result.rows))
