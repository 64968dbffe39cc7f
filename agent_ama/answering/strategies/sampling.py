"""For a small model with no adapter: two unlike ways of asking, and the checks' rivals, in a vote.

Such a model takes hints badly and often wavers, so it gets help from English rules. They decide
what it is told and how far it is trusted, and never change a query.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from agent_ama.answering.candidate import Candidate, Ending, Run
from agent_ama.answering.strategies.references import carries_on, with_recall_narrowed
from agent_ama.answering.strategies.small_model import (
    OUT_OF_SCOPE,
    PlainPrompt,
    SmallModel,
    as_declined,
    distrusted,
    is_sound,
    with_rival,
)
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.wording import strays
from agent_ama.events import Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.profile.profiler import Profile
from agent_ama.support.tasks import report

STRAY_COST = 0.01
# A needless question back costs the user less than being told, wrongly, that data is missing.
# It is as sure when it wrongly takes a question for off topic, so that has no bar.
SURE_ENOUGH_TO_GIVE_UP = {Ending.ASK: 0.4, Ending.MISSING: 0.8}
_REFUSALS = (Ending.OFF_TOPIC, Ending.MISSING, Ending.ASK, Ending.UNBACKED, Ending.CHAT)


class Sampling(SmallModel):
    def __init__(self, prompt: PlainPrompt, model: PlainSqlModel, knowledge: KnowledgeBase) -> None:
        super().__init__(prompt, model, knowledge)
        self._prompt = prompt
        self._first = replace(self._second, prompt=prompt.first)
        self._insisting = replace(self._second, prompt=prompt.insisting)

    def _narrowed(self, brief: Brief) -> Brief:
        return with_recall_narrowed(brief)

    def _drawn(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        first = run(brief, self._first)
        if first.ending in _REFUSALS:
            yield from self._second_guess(first, brief, run)
        elif first.main and not first.main.sql:  # A listing of tables or columns.
            yield first
        else:
            yield from _with_ties_broken(first, brief)
            yield from _with_ties_broken(self.second_opinion(brief, run), brief)

    def _second_guess(self, refusal: Candidate, brief: Brief, run: Run) -> Iterator[Candidate]:
        """A refusal stands unless the other prompt finds a query that nothing speaks against."""
        means_it = _means_it(refusal)
        if (brief.names_the_data or carries_on(brief)) and not means_it:
            report(Step("Working it out a second way", kind="check"))
            approach = replace(self._second, max_retries=1 if brief.names_the_schema else 0)
            seconds = list(_with_ties_broken(run(brief, approach), brief))
            if any(map(is_sound, seconds)):
                for one in (*_with_ties_broken(run(brief, self._insisting), brief), *seconds):
                    # Naming a town that is stored somewhere does not make it a data question.
                    is_in_scope = brief.names_the_schema or carries_on(brief)
                    yield one if is_in_scope else distrusted(one, OUT_OF_SCOPE)
                return
        yield as_declined(refusal, brief, means_it=means_it)

    def warm_up(self, profile: Profile, overview: Overview) -> None:
        self._model.prepare(self._prompt.openings(overview), adapted=False)


def _means_it(refusal: Candidate) -> bool:
    if refusal.ending == Ending.ASK and len(refusal.choices) < 2:
        return False  # With nothing to choose between, it has only reworded the question.
    return refusal.probability >= SURE_ENOUGH_TO_GIVE_UP.get(refusal.ending, math.inf)


def _with_ties_broken(candidate: Candidate, brief: Brief) -> Iterator[Candidate]:
    for one in with_rival(candidate, brief):
        query = one.main.query if one.main and one.main.result else None
        cost = STRAY_COST * strays(query, brief) if query else 0
        yield replace(one, confidence=one.confidence - cost)
