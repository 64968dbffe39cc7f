"""What every small model needs round its queries: code routes all that is not one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

from langchain_core.messages import BaseMessage

from agent_ama.analysis.phrases import why_in
from agent_ama.answering.candidate import Approach, Candidate, Ending, Prompt, Request, Run
from agent_ama.answering.small_talk import reply_on, topic_in
from agent_ama.answering.strategies.document_routing import consult
from agent_ama.answering.strategies.structure_routing import listing_for
from agent_ama.answering.structure import may_be_about_structure
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.outcome import is_blank
from agent_ama.checks.wording import mismatches
from agent_ama.conversation import Question
from agent_ama.events import Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.support.tasks import report

# Any two that agree reach the vote's quorum. A note's rival weighs less: the query may be right.
WEIGHT, NOTES_RIVAL_WEIGHT = 0.7, 0.45
MISMATCH_SHARE, BLANK_COST = 0.6, 0.1
MAX_CORRECTIONS = 3
# Only verbs with no other sense: "add up" and "update me on" ask questions.
_ORDERS_A_CHANGE = re.compile(r"(?i)\W*(please\W+)?(delete|erase|wipe|truncate|insert)\s")
OUT_OF_SCOPE = "This may not be something that your data can answer."


class PlainPrompt(Prompt, Protocol):
    def insisting(self, brief: Brief) -> Request: ...
    def openings(self, overview: Overview) -> list[list[BaseMessage]]: ...


def has_no_rival(finding: Finding) -> bool:
    return finding.kind == "doubt" and not finding.rival


class SmallModel(ABC):
    # It reads each table picked for a question afresh, and is confused by many.
    most_tables = 8

    def __init__(self, prompt: PlainPrompt, model: PlainSqlModel, knowledge: KnowledgeBase) -> None:
        self.schema_tokens, self.instructions = prompt.schema_tokens, prompt.instructions
        self._model, self._knowledge = model, knowledge
        # A small model that is wrong twice stays wrong.
        self._second = Approach(prompt.second, needs_words=False, max_retries=1, tells=has_no_rival)

    def reworded(self, question: Question) -> Question:
        """Asked why a figure changed, it need only give that figure. Code takes it apart."""
        why = why_in(question.text)
        return replace(question, text=why.plain_question) if why and why.subject else question

    def candidates(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        if _ORDERS_A_CHANGE.match(brief.question.text):
            yield Candidate(Ending.READ_ONLY)
            return
        if topic := topic_in(brief):
            yield reply_on(topic, brief)
            return
        if may_be_about_structure(brief) and (listing := listing_for(brief, self._model)):
            yield listing
            return
        brief = self._narrowed(brief)
        if brief.has_documents:
            brief, quoted = consult(brief, self._knowledge, self._model)
            if quoted:
                yield quoted
                return
        for candidate in self._drawn(brief, run):
            yield replace(candidate, passages=brief.passages)

    @abstractmethod
    def _narrowed(self, brief: Brief) -> Brief:
        """With only as much of the conversation as this model can use."""

    @abstractmethod
    def _drawn(self, brief: Brief, run: Run) -> Iterator[Candidate]: ...

    def second_opinion(self, brief: Brief, run: Run) -> Candidate:
        report(Step("Working it out a second way", kind="check"))
        return run(brief, self._second)


def as_declined(refusal: Candidate, brief: Brief, *, means_it: bool) -> Candidate:
    is_on_topic = brief.names_the_schema or brief.recall.turns or brief.has_documents
    if refusal.ending == Ending.MISSING and not (means_it or is_on_topic):
        return Candidate(Ending.OFF_TOPIC)
    # It was not asked for prose, and has checked nothing.
    return Candidate(Ending.UNBACKED) if refusal.ending == Ending.CHAT else refusal


def is_sound(candidate: Candidate) -> bool:
    result = candidate.main.result if candidate.main else None
    return bool(result and not (is_blank(result) or candidate.doubts or candidate.reservations))


def with_rival(candidate: Candidate, brief: Brief, weight: float = WEIGHT) -> Iterator[Candidate]:
    """The model's query; then that query with what the checks suspect put right."""
    yield weighed(candidate, weight, brief)
    corrected = candidate
    while corrected.main and len(corrected.corrects) < MAX_CORRECTIONS:
        findings = sorted(corrected.main.findings, key=lambda finding: finding.kind != "doubt")
        rivals = (corrected.rival(finding, brief) for finding in findings)
        if not (rival := next(filter(None, rivals), None)):
            break
        corrected = rival
    if corrected.corrects:
        yield weighed(corrected, WEIGHT if candidate.doubts else NOTES_RIVAL_WEIGHT, brief)


def weighed(candidate: Candidate, weight: float, brief: Brief) -> Candidate:
    run = candidate.main
    if not (run and run.result and run.query):
        return replace(candidate, confidence=weight)
    rows = run.result.rows
    if is_blank(run.result) or (len(rows) > 1 and len(set(rows)) == 1):
        weight -= BLANK_COST
    candidate = replace(candidate, confidence=weight)
    for mismatch in mismatches(run.query, run.result, brief, run.short):
        candidate = distrusted(candidate, mismatch)
    return candidate


def distrusted(candidate: Candidate, reason: str) -> Candidate:
    return replace(
        candidate,
        confidence=candidate.confidence * MISMATCH_SHARE,
        reservations=(*candidate.reservations, reason),
    )
