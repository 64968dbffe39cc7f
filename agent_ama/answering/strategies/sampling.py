"""For a small model: two unlike ways of asking, and the checks' rival queries, put to the vote.

Such a model takes hints badly and often wavers, so it gets help from English rules. They decide
what it is told and how far it is trusted, and never change a query.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

from langchain_core.messages import BaseMessage

from agent_ama.analysis.phrases import why_in
from agent_ama.answering.candidate import Approach, Candidate, Ending, Prompt, Request, Run
from agent_ama.answering.small_talk import reply_on, topic_in
from agent_ama.answering.strategies.document_routing import consult
from agent_ama.answering.strategies.missing_data import declined_if_lacking
from agent_ama.answering.strategies.references import carries_on, with_recall_narrowed
from agent_ama.answering.strategies.structure_routing import listing_for
from agent_ama.answering.structure import may_be_about_structure
from agent_ama.answering.vote import QUORUM
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.outcome import is_blank
from agent_ama.checks.wording import mismatches, strays
from agent_ama.conversation import Question
from agent_ama.events import Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.support.tasks import report

# Any two that agree reach the vote's quorum. A note's rival weighs less: the query may be right.
WEIGHT, NOTES_RIVAL_WEIGHT = 0.7, 0.45
# The adapter's query needs no second one if it gave it this probability. Set on the `tune` halves.
SURE_ENOUGH_ALONE = 0.4
TRAINED_WEIGHT = 0.75  # Where the two differ, its reading is shown first.
MISMATCH_SHARE, BLANK_COST, STRAY_COST = 0.6, 0.1, 0.01
MAX_CORRECTIONS = 3
# A needless question back costs the user less than being told, wrongly, that data is missing.
SURE_ENOUGH_TO_GIVE_UP = {Ending.ASK: 0.4, Ending.MISSING: 0.8}
# The plain model is as sure when it wrongly takes a question for off topic. The adapter is not.
TRAINED_SURE_ENOUGH_TO_GIVE_UP = SURE_ENOUGH_TO_GIVE_UP | {Ending.OFF_TOPIC: 0.9}
_REFUSALS = (Ending.OFF_TOPIC, Ending.MISSING, Ending.ASK, Ending.UNBACKED, Ending.CHAT)
# Only verbs with no other sense: "add up" and "update me on" ask questions.
_ORDERS_A_CHANGE = re.compile(r"(?i)\W*(please\W+)?(delete|erase|wipe|truncate|insert)\s")
OUT_OF_SCOPE = "This may not be something that your data can answer."


class PlainPrompt(Prompt, Protocol):
    def trained(self) -> "PlainPrompt | None": ...
    def insisting(self, brief: Brief) -> Request: ...
    def openings(self, overview: Overview) -> list[list[BaseMessage]]: ...


def _has_no_rival(finding: Finding) -> bool:
    return finding.kind == "doubt" and not finding.rival


class Sampling:
    # It reads each table picked for a question afresh, and is confused by many.
    most_tables = 8

    def __init__(self, prompt: PlainPrompt, model: PlainSqlModel, knowledge: KnowledgeBase) -> None:
        self.schema_tokens, self.instructions = prompt.schema_tokens, prompt.instructions
        trained = prompt.trained() if model.has_adapter else None
        self._is_trained, prompt = trained is not None, trained or prompt
        self._prompt, self._model, self._knowledge = prompt, model, knowledge
        # A small model that is wrong twice stays wrong; the other prompt is a better bet.
        self._first = Approach(prompt.first, needs_words=False, max_retries=1, tells=_has_no_rival)
        self._second = replace(self._first, prompt=prompt.second)
        if self._is_trained:  # Its probability is that of its first try.
            self._first = replace(self._first, prompt=self._trained_request, max_retries=0)
        self._insisting = replace(self._first, prompt=prompt.insisting)

    def _trained_request(self, brief: Brief) -> Request:
        request = self._prompt.first(brief)
        mend = partial(declined_if_lacking, brief=brief)
        return replace(request, options=request.options | {"mend": mend})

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
        brief = with_recall_narrowed(brief)
        if brief.has_documents:
            brief, quoted = consult(brief, self._knowledge, self._model)
            if quoted:
                yield quoted
                return
        for candidate in self._drawn(brief, run):
            yield replace(candidate, passages=brief.passages)

    def _drawn(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        first = run(brief, self._first)
        if listing := self._overlooked_listing(first, brief):
            yield listing
        elif first.ending in _REFUSALS:
            yield from self._second_guess(first, brief, run)
        elif first.main and not first.main.sql:  # A listing of tables or columns.
            yield first
        else:
            yield from (
                self._trained(first, brief) if self._is_trained else _with_rival(first, brief)
            )
            yield from _with_rival(self.second_opinion(brief, run), brief)

    def _overlooked_listing(self, first: Candidate, brief: Brief) -> Candidate | None:
        """Where the adapter is lost, it may have been asked for the tables in other words."""
        was_asked = may_be_about_structure(brief)
        if self._is_trained and not was_asked and _is_lost(first, brief):
            return listing_for(brief, self._model)
        return None

    @staticmethod
    def _trained(first: Candidate, brief: Brief) -> Iterator[Candidate]:
        weighed = next(with_rival := _with_rival(first, brief, TRAINED_WEIGHT))
        stands_alone = first.probability >= SURE_ENOUGH_ALONE and _is_sound(weighed)
        yield replace(weighed, confidence=QUORUM) if stands_alone else weighed
        yield from with_rival

    def _second_guess(self, refusal: Candidate, brief: Brief, run: Run) -> Iterator[Candidate]:
        """A refusal stands unless the other prompt finds a query that nothing speaks against."""
        bars = TRAINED_SURE_ENOUGH_TO_GIVE_UP if self._is_trained else SURE_ENOUGH_TO_GIVE_UP
        means_it = _means_it(refusal, bars)
        if (brief.names_the_data or carries_on(brief)) and not means_it:
            report(Step("Working it out a second way", kind="check"))
            approach = replace(self._second, max_retries=1 if brief.names_the_schema else 0)
            seconds = list(_with_rival(run(brief, approach), brief))
            if any(map(_is_sound, seconds)):
                for candidate in (*_with_rival(run(brief, self._insisting), brief), *seconds):
                    # Naming a town that is stored somewhere does not make it a data question.
                    is_in_scope = brief.names_the_schema or carries_on(brief)
                    yield candidate if is_in_scope else _distrusted(candidate, OUT_OF_SCOPE)
                return
        is_on_topic = brief.names_the_schema or brief.recall.turns or brief.has_documents
        is_a_guess = refusal.ending == Ending.MISSING and not means_it
        if is_a_guess and not is_on_topic:
            yield Candidate(Ending.OFF_TOPIC)
        elif refusal.ending == Ending.CHAT:  # It was not asked for prose, and has checked nothing.
            yield Candidate(Ending.UNBACKED)
        else:
            yield refusal

    def second_opinion(self, brief: Brief, run: Run) -> Candidate:
        report(Step("Working it out a second way", kind="check"))
        return run(brief, self._second)

    def warm_up(self, overview: Overview) -> None:
        self._model.prepare(self._prompt.openings(overview), adapted=self._is_trained)


def _is_lost(first: Candidate, brief: Brief) -> bool:
    """It wrote prose; or it has no sure query, for a question in words that the data lacks."""
    if first.ending in (Ending.CHAT, Ending.UNBACKED):
        return True
    is_sure = first.ending == Ending.ROWS and first.probability >= SURE_ENOUGH_ALONE
    is_foreign = bool(brief.unexplained_words) and not brief.names_the_data
    return is_foreign and not is_sure and first.ending != Ending.READ_ONLY


def _means_it(refusal: Candidate, bars: dict[Ending, float]) -> bool:
    if refusal.ending == Ending.ASK and len(refusal.choices) < 2:
        return False  # With nothing to choose between, it has only reworded the question.
    return refusal.probability >= bars.get(refusal.ending, math.inf)


def _is_sound(candidate: Candidate) -> bool:
    result = candidate.main.result if candidate.main else None
    return bool(result and not (is_blank(result) or candidate.doubts or candidate.reservations))


def _with_rival(candidate: Candidate, brief: Brief, weight: float = WEIGHT) -> Iterator[Candidate]:
    """The model's query; then that query with what the checks suspect put right."""
    yield _weighed(candidate, weight, brief)
    corrected = candidate
    while corrected.main and len(corrected.corrects) < MAX_CORRECTIONS:
        findings = sorted(corrected.main.findings, key=lambda finding: finding.kind != "doubt")
        rivals = (corrected.rival(finding, brief) for finding in findings)
        if not (rival := next(filter(None, rivals), None)):
            break
        corrected = rival
    if corrected.corrects:
        yield _weighed(corrected, WEIGHT if candidate.doubts else NOTES_RIVAL_WEIGHT, brief)


def _weighed(candidate: Candidate, weight: float, brief: Brief) -> Candidate:
    run = candidate.main
    if not (run and run.result and run.query):
        return replace(candidate, confidence=weight)
    rows = run.result.rows
    if is_blank(run.result) or (len(rows) > 1 and len(set(rows)) == 1):
        weight -= BLANK_COST
    candidate = replace(candidate, confidence=weight - STRAY_COST * strays(run.query, brief))
    for mismatch in mismatches(run.query, run.result, brief):
        candidate = _distrusted(candidate, mismatch)
    return candidate


def _distrusted(candidate: Candidate, reason: str) -> Candidate:
    return replace(
        candidate,
        confidence=candidate.confidence * MISMATCH_SHARE,
        reservations=(*candidate.reservations, reason),
    )
