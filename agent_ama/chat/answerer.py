"""The way of one question, with one model: brief, candidates, vote, answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import langsmith

from agent_ama.answering.candidate import Approach, Candidate, Ending, Strategy
from agent_ama.answering.compose import UNCONFIRMED, compose
from agent_ama.answering.vote import Group, Vote, vote
from agent_ama.brief.briefer import Brief, Briefer
from agent_ama.chat.entities import record_of
from agent_ama.chat.wish_reader import WishReader
from agent_ama.chat.wishing import alone, wishing
from agent_ama.conversation import MemoryRecord, Question, Recall, Turn
from agent_ama.errors import ModelError
from agent_ama.events import Answer, Wish
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profiler

JUST_ANSWER = "only the rows are needed from you"
BY_COMMAND = "/report, /chart, /export and /routine make a report, a chart, a file or a routine."


class Agent(Protocol):
    def run(self, brief: Brief, approach: Approach) -> Candidate: ...
    def graph(self) -> list[tuple[str, str]]: ...


@dataclass(frozen=True)
class Outcome:
    """A turn, with the working that a second opinion can be added to."""

    turn: Turn
    brief: Brief
    vote: Vote


@dataclass
class Answerer:
    """Tracing is always set, since an inherited LANGSMITH_TRACING would upload every prompt."""

    agent: Agent
    strategy: Strategy
    wishes: WishReader
    profiler: Profiler
    knowledge: KnowledgeBase
    redactor: Redactor
    use_langsmith: bool = False
    is_hosted: bool = True
    _briefer: Briefer | None = None

    def answer(
        self, question: Question, recall: Recall, earlier: Sequence[Answer], wish: Wish | None
    ) -> Outcome:
        """`wish` is what is to be made of the answer, if that is known already."""

        def briefed(asked: Question) -> Brief:
            brief = self._current_briefer().brief(self.strategy.reworded(asked), recall, earlier)
            return replace(brief, instructions=self.strategy.instructions)

        brief = briefed(question)
        with langsmith.tracing_context(enabled=self.use_langsmith):
            if wish:
                return self._worked_out(brief, wish)
            if self.wishes.goes_first(brief):
                wish = self.wishes.read(brief)
            else:
                first = self._worked_out(brief)
                candidate, answer = first.vote.candidates[0], first.turn.answer
                if not self.wishes.follows(brief, candidate):
                    return first
                try:
                    wish = self.wishes.read(brief)
                except ModelError:  # What has been worked out is worth more than the wish.
                    answer = replace(answer, hints=(*answer.hints, BY_COMMAND))
                    return replace(first, turn=replace(first.turn, answer=answer))
                if answer.evidence or not (wish or candidate.sees_a_wish):
                    return replace(first, turn=wishing(first.turn, wish))
                question = question.with_hints([JUST_ANSWER])
            if wish and not wish.subject:
                return Outcome(alone(wish), brief, Vote(()))
            question = replace(question, text=wish.subject) if wish else question
            return self._worked_out(
                brief if question == brief.question else briefed(question), wish
            )

    def _worked_out(self, brief: Brief, wish: Wish | None = None) -> Outcome:
        outcome = vote(self.strategy.candidates(brief, self.agent.run), self.profiler.database)
        return Outcome(wishing(self._turn(brief, outcome), wish), brief, outcome)

    def verify(self, last: Outcome) -> Outcome:
        """Add a second opinion, unless the model has already given two."""
        brief, candidates = last.brief, list(last.vote.candidates)
        if len([one for one in candidates if not one.corrects]) < 2:
            with langsmith.tracing_context(enabled=self.use_langsmith):
                second = self.strategy.second_opinion(brief, self.agent.run)
            candidates.append(second if second.ending == Ending.ROWS else Candidate(Ending.FAILED))
        outcome = vote(candidates, self.profiler.database, to_the_end=True)
        turn = replace(self._turn(brief, outcome), revises=True)
        answer = turn.answer
        if len(outcome.groups[0].members) > 1:
            answer = replace(answer, notes=(*answer.notes, _agreement(outcome.groups[0], answer)))
        elif outcome.is_sure and outcome.groups[1:]:
            notes = (*answer.notes, "The two ways differ, but a check speaks against the other.")
            answer = replace(answer, notes=notes)
        elif outcome.is_sure:
            answer = replace(answer, status="unsure", notes=(*answer.notes, UNCONFIRMED))
        return Outcome(replace(turn, answer=answer), brief, outcome)

    def warm_up(self) -> None:
        briefer = self._current_briefer()
        self.strategy.warm_up(briefer.profile, briefer.overview)

    def _current_briefer(self) -> Briefer:
        profile, strategy = self.profiler(), self.strategy
        last, corrections = self._briefer, profile.database.corrections
        if not last or last.profile is not profile or last.corrections != corrections:
            self._briefer = last = Briefer(
                profile,
                strategy.schema_tokens,
                self.knowledge,
                strategy.most_tables,
                shapes=self.is_hosted,
            )
        return last

    def _turn(self, brief: Brief, outcome: Vote) -> Turn:
        answer = compose(brief, outcome)
        remarks = self.knowledge.remarks_on(brief.question.text, brief.profile.words)
        answer = replace(answer, notes=(*answer.notes, *remarks))
        pairs = zip(outcome.readings, answer.readings, strict=True)
        records = [self._record(brief, candidate, reading) for candidate, reading in pairs]
        return Turn(answer, tuple(record for record in records if record))

    def _record(self, brief: Brief, candidate: Candidate, answer: Answer) -> MemoryRecord | None:
        question, profile = brief.question, brief.profile
        if candidate.main and candidate.main.sql:
            is_open = all(self.redactor.is_open(one.result, profile) for one in answer.evidence)
            return replace(
                record_of(candidate.main, question, profile),
                context=candidate.context,
                reply=answer.text if is_open and answer.status == "answered" else "",
                earlier_sql=tuple(run.sql for run in candidate.runs[:-1] if run.sql),
                short=candidate.main.short,
                is_unsure=answer.status == "unsure",
            )
        if candidate.ending == Ending.ASK:
            asked = " | ".join((answer.text, *answer.choices))
            return MemoryRecord(question, candidate.context, reply=f"ASK: {asked}")
        if candidate.ending == Ending.DOCUMENT:
            return MemoryRecord(question, candidate.context, reply="(Answered from the documents.)")
        return None


def _agreement(group: Group, answer: Answer) -> str:
    """Just how much a second way has confirmed."""
    runs = [member.main for member in group.members if member.main]
    if answer.evidence[1:]:
        return f"A second way agrees on {answer.evidence[-1].title}. The rest was not checked."
    if len({" ".join(str(run.sql).lower().split()) for run in runs}) == 1:
        return "Asked afresh, the model wrote the very same query."
    if len({len(run.result.columns) for run in runs if run.result}) > 1:
        return "A second way agrees on the columns that both have. The others were not checked."
    return "I worked it out a second way and got the same result."
