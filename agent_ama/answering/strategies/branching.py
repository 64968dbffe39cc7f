"""For the embedded model's adapter: one short query, and others only from where it wavered.

A branch goes on from the words already written, so the model reads nothing again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from langchain_core.messages import BaseMessage

from agent_ama.answering.candidate import Approach, Candidate, Ending, Request, Run
from agent_ama.answering.strategies.references import leans_on_a_doubt, with_last_answer
from agent_ama.answering.strategies.small_model import (
    OUT_OF_SCOPE,
    PlainPrompt,
    SmallModel,
    as_declined,
    distrusted,
    is_sound,
    weighed,
    with_rival,
)
from agent_ama.answering.strategies.structure_routing import listing_for
from agent_ama.answering.structure import may_be_about_structure
from agent_ama.answering.vote import QUORUM, agree
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.sql.outcome import is_blank
from agent_ama.events import Step
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.grammar import grammar
from agent_ama.meaning.short.names import names_of
from agent_ama.models.plain_sql import PlainSqlModel
from agent_ama.profile.profiler import Profile
from agent_ama.support.tasks import report
from agent_ama.support.text import listed

# These are probabilities of whole replies. docs/training.md says how they were set.
SURE_ENOUGH = 0.4
MAX_RIVAL_SHARE = 0.35
MIN_BRANCH = 0.04
SURE_ENOUGH_TO_GIVE_UP = 0.8
LOST = 0.2
EMPTY_SHARE = 0.25
MAX_BRANCHES = 2
BEST_WEIGHT, RUNNER_UP_WEIGHT = 0.75, 0.5
MAX_VALUES_TO_CHOOSE_FROM = 60
LEANS_ON_A_DOUBT = "This follows on from an answer that I was not sure of."
_REFUSALS = (Ending.OFF_TOPIC, Ending.MISSING, Ending.ASK, Ending.READ_ONLY)


class ShortPrompt(Protocol):
    def opening(self, profile: Profile, overview: Overview) -> list[BaseMessage]: ...
    def request(self, brief: Brief) -> Request: ...


@dataclass
class Reading:
    """Replies that come to the same thing: the likeliest, and the probability of them all."""

    candidate: Candidate
    probability: float


class Branching(SmallModel):
    def __init__(
        self,
        prompt: ShortPrompt,
        plain: PlainPrompt,
        model: PlainSqlModel,
        knowledge: KnowledgeBase,
    ) -> None:
        super().__init__(plain, model, knowledge)
        self._prompt = prompt

    def warm_up(self, profile: Profile, overview: Overview) -> None:
        self._model.prepare([self._prompt.opening(profile, overview)], adapted=True)

    def _narrowed(self, brief: Brief) -> Brief:
        return with_last_answer(brief)

    def _write(self, brief: Brief, run: Run, start: str = "") -> Candidate:
        request = partial(self._request, start=start)
        return run(brief, Approach(request, needs_words=False, max_retries=0, is_short=True))

    def _request(self, brief: Brief, start: str) -> Request:
        request, names = self._prompt.request(brief), names_of(model_of(brief.profile))
        recent = (brief.profile.schema.table(t) for turn in brief.recall.turns for t in turn.tables)
        tables = {*brief.overview.tables, *brief.picked, *filter(None, recent)}
        columns = {word for table in tables for word in names.words_of(table)}
        rules = grammar({names.of_table[table.name] for table in tables}, columns, start)
        return replace(request, options=request.options | {"start": start, "grammar": rules})

    def _drawn(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        first = self._write(brief, run)
        if _is_lost(first, brief) and (listing := listing_for(brief, self._model)):
            yield listing
            return
        if first.ending in _REFUSALS and first.probability >= SURE_ENOUGH_TO_GIVE_UP:
            yield first
            return
        readings = self._explored(first, brief, run)
        rows = [one for one in readings if one.candidate.ending == Ending.ROWS]
        refusal = next((one for one in readings if one.candidate.ending in _REFUSALS), None)
        if refusal and not (rows and _overrules(rows[0], refusal, brief)):
            yield as_declined(refusal.candidate, brief, means_it=refusal.probability > 0.5)
        elif rows:
            yield from self._for_the_vote(rows, refusal, brief, run)
        else:
            yield as_declined(first, brief, means_it=False)

    def _explored(self, first: Candidate, brief: Brief, run: Run) -> list[Reading]:
        """The likeliest first. It branches while another reading could still change the verdict."""
        readings, forks = [Reading(first, first.probability)], sorted(first.forks, reverse=True)
        for _ in range(MAX_BRANCHES):
            best = readings[0]
            is_good = is_sound(weighed(best.candidate, 1, brief))
            has_rival = forks and forks[0][0] > MAX_RIVAL_SHARE * best.probability
            if not forks or (is_good and best.probability >= SURE_ENOUGH and not has_rival):
                break
            chance, start = forks.pop(0)
            if chance < MIN_BRANCH and best.candidate.ending == Ending.ROWS:
                break
            report(Step("Trying another reading", kind="check"))
            other = self._write(brief, run, start)
            forks += [(chance * share, later) for share, later in other.forks]
            forks.sort(reverse=True)
            _add(readings, other, chance * other.probability, brief)
        return readings

    def _for_the_vote(
        self, readings: list[Reading], refusal: Reading | None, brief: Brief, run: Run
    ) -> Iterator[Candidate]:
        best, *others = readings
        if by_meaning := self._with_a_stored_value(best.candidate, brief, run):
            as_written = weighed(best.candidate, RUNNER_UP_WEIGHT, brief)
            yield from _short_of_sure(weighed(by_meaning, BEST_WEIGHT, brief), as_written)
            return
        leader, *corrected = with_rival(best.candidate, brief, BEST_WEIGHT)
        bar = MAX_RIVAL_SHARE * best.probability
        if refusal and refusal.probability > bar:
            leader = distrusted(leader, OUT_OF_SCOPE)
        if leader.main and leans_on_a_doubt(leader.main.short, brief):
            leader = replace(leader, reservations=(*leader.reservations, LEANS_ON_A_DOUBT))
        seconds = [weighed(one.candidate, RUNNER_UP_WEIGHT, brief) for one in others]
        is_contested = any(
            is_sound(second) and one.probability > bar
            for second, one in zip(seconds, others, strict=True)
        )
        # A value that is not stored may go by another name, so finding nothing proves little.
        is_found = not (leader.main and leader.main.unknown_values)
        is_faultless = is_found and not (leader.doubts or leader.reservations)
        if is_faultless and best.probability >= SURE_ENOUGH and not is_contested:
            yield replace(leader, confidence=QUORUM)
            return
        is_only_leaning = leader.reservations == (LEANS_ON_A_DOUBT,) and not is_contested
        yield from _short_of_sure(
            leader, *corrected, *filter(is_sound, () if is_only_leaning else seconds)
        )

    def _with_a_stored_value(
        self, candidate: Candidate, brief: Brief, run: Run
    ) -> Candidate | None:
        """Shown what the column holds, the model may know that 'USA' is 'United States'."""
        unknown = candidate.main.unknown_values if candidate.main else ()
        if len(unknown) != 1 or brief.profile.private or candidate.doubts[1:]:
            return None
        ((ref, text),) = unknown
        stored = brief.profile.column(ref).texts
        if len(stored) > MAX_VALUES_TO_CHOOSE_FROM:
            return None
        report(Step(f"Looking for another name for '{text}'", kind="check"))
        name = names_of(model_of(brief.profile)).written(ref)
        question = brief.question.with_hints([f"{name} [{'|'.join(sorted(stored))}]"])
        other = self._write(replace(brief, question=question), run)
        query = other.main.query if other.main and not other.main.unknown_values else None
        taken = [
            f"'{value.name}'"
            for thing, value in (query.text_filters() if query else ())
            if query and query.column_ref(thing) == ref
        ]
        if not (taken and is_sound(other) and other.probability >= SURE_ENOUGH):
            return None
        return replace(other, reservations=(f"I took '{text}' to mean {listed(taken)}.",))


def _short_of_sure(*candidates: Candidate) -> list[Candidate]:
    """The vote only ranks these. They come from one model, so their agreement settles nothing."""
    return [replace(one, confidence=one.confidence / len(candidates)) for one in candidates]


def _add(readings: list[Reading], other: Candidate, probability: float, brief: Brief) -> None:
    """One that would not run, or that a check speaks against, ranks below one that is sound."""

    def is_the_same(one: Candidate) -> bool:
        if one.ending == other.ending == Ending.ROWS:
            return agree(one, other, brief.profile.database)
        return one.ending == other.ending

    def worth(reading: Reading) -> float:
        candidate = weighed(reading.candidate, 1, brief)
        is_usable = candidate.ending in (Ending.ROWS, *_REFUSALS)
        is_empty = candidate.main and candidate.main.result and is_blank(candidate.main.result)
        return reading.probability * candidate.confidence * (EMPTY_SHARE if is_empty else is_usable)

    if same := next((one for one in readings if is_the_same(one.candidate)), None):
        same.probability += probability
    else:
        readings.append(Reading(other, probability))
    readings.sort(key=worth, reverse=True)


def _overrules(rows: Reading, refusal: Reading, brief: Brief) -> bool:
    """Being told, wrongly, that data is missing costs more than an answer marked as unsure."""
    if rows.probability >= refusal.probability:
        return True
    if refusal.candidate.ending in (Ending.READ_ONLY, Ending.ASK):
        return False
    is_on_topic = brief.names_the_data or bool(brief.recall.turns)
    is_likely = rows.probability > MAX_RIVAL_SHARE * refusal.probability
    return is_on_topic and is_likely and is_sound(weighed(rows.candidate, 1, brief))


def _is_lost(first: Candidate, brief: Brief) -> bool:
    """With no likely query, for words that the data lacks, the tables may be what is wanted."""
    is_likely = first.ending == Ending.ROWS and first.probability >= LOST
    is_foreign = bool(brief.unexplained_words) and not brief.names_the_data
    is_settled = is_likely or first.ending == Ending.READ_ONLY or may_be_about_structure(brief)
    return is_foreign and not is_settled
