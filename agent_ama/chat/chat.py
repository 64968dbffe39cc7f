"""One conversation with an agent. It yields events and never prints."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

from agent_ama.answering.candidate import Candidate, Ending, Way
from agent_ama.answering.compose import (
    agree,
    decide,
    gave_up_too_readily,
    orders_a_change,
    wants_second_way,
)
from agent_ama.brief.briefer import Brief
from agent_ama.brief.money import with_revenue_explained
from agent_ama.chat.entities import turn_for
from agent_ama.conversation import Memory, MemoryRecord
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Event, Step
from agent_ama.models.fallbacks import Runner, relay
from agent_ama.serving.shared_tools import SharedTools
from agent_ama.store import Turn
from agent_ama.support.faults import explain
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import Task, report

MAX_QUESTION_CHARACTERS = 2_000
VERIFY = "/verify"


class Agent(Protocol):
    is_small: bool

    def brief(self, question: str) -> Brief: ...
    def consult(self, brief: Brief) -> tuple[Brief, Candidate | None]: ...
    def work_out(self, brief: Brief, way: Way, *, may_retry: bool = True) -> Candidate: ...
    def warm_up(self) -> None: ...
    def graph(self) -> list[tuple[str, str]]: ...


@dataclass(frozen=True)
class Exchange:
    """A finished turn. `turns` holds what to remember of the answer, then of its alternative."""

    answer: Answer
    turns: tuple[MemoryRecord, ...] = ()
    brief: Brief | None = None
    first: Candidate | None = None
    second: Candidate | None = None
    revises: bool = False


class Chat:
    """Closing it closes `resources`. A turn that is interrupted leaves no trace.

    `tools` are read-only tools on the same data, for other agents. `last_entry` is the last
    finished turn, as a store keeps it.
    """

    def __init__(
        self,
        runners: Sequence[Runner[Agent]],
        memory: Memory,
        tools: SharedTools,
        resources: ExitStack | None = None,
    ) -> None:
        self.tools = tools
        self.last_entry: Turn | None = None
        self._runners = runners
        self._memory = memory
        self._resources = resources or ExitStack()
        self._warming: Task[None] | None = None
        self._last: Exchange | None = None
        self._guidance: list[str] = []

    def prepare(self, *, warm_up: bool) -> None:
        """Use the time until the next question to learn the data, and to get the model ready."""
        agent = self._runners[0].agent
        if warm_up:
            self._warming = Task(agent.warm_up)

    def ask(self, question: str) -> Answer:
        return next(event for event in self.stream(question) if isinstance(event, Answer))

    def stream(self, question: str) -> Generator[Event, None, None]:
        """Steps, then one answer. `/verify`, or the number of a choice, acts on the last answer.

        The work waits at each step but a status. Close the generator to stop it, or call `steer`.
        """
        started, question = time.monotonic(), without_secrets(question)
        self._stop_warming()
        self._guidance = []
        steps: list[Step] = []
        tasks: list[Task[Exchange]] = []
        exchange = None
        while not exchange:
            tasks.append(Task(self._work_for(question.strip(), tuple(self._guidance))))
            exchange = yield from self._follow(tasks[-1], question, steps)
        if exchange.turns:
            (self._memory.amend if exchange.revises else self._memory.remember)(exchange.turns[0])
            self._last = exchange
        elif exchange.brief:
            self._last = None
        earlier = self.last_entry.answer.steps if exchange.revises and self.last_entry else ()
        answer = replace(
            exchange.answer,
            question=question,
            steps=(*(step for step in earlier if step.kind != "request"), *steps),
            model_calls=sum(task.model_calls for task in tasks),
            prompt_tokens=sum(task.prompt_tokens for task in tasks),
            seconds=time.monotonic() - started,
        )
        self.last_entry = Turn(answer, next(iter(exchange.turns), None), exchange.revises)
        yield answer

    def _follow(
        self, task: Task[Exchange], question: str, steps: list[Step]
    ) -> Generator[Step, None, Exchange | None]:
        """None if the caller steered, so that the work must start again."""
        guided = len(self._guidance)
        try:
            for step in task.steps():
                if step.kind != "status":
                    steps.append(step)
                yield step
                if len(self._guidance) > guided:
                    return None
            return task.result()
        except Exception as error:  # A fault of ours must not cost the user their conversation.
            return Exchange(Answer(question, "failed", explain(error), cause=error))
        finally:
            task.cancel()

    def steer(self, guidance: str) -> None:
        """Between two steps: drop what was about to happen, and work on with this in mind."""
        self._guidance.append(" ".join(guidance.split()))

    def drop_last(self) -> None:
        """The memory has moved on without this chat, so its last answer is no longer the last."""
        self._last = None

    def graph(self) -> list[tuple[str, str]]:
        return self._runners[0].agent.graph()

    def _work_for(self, line: str, guidance: Sequence[str]) -> Callable[[], Exchange]:
        last = self._last
        if line.lower() == VERIFY:
            return partial(self._relayed, partial(_verify, last))
        if last and last.answer.alternative and line in ("1", "2"):
            return partial(_settle, last, int(line) - 1)
        numbered = {str(n): c for n, c in enumerate(last.answer.choices if last else (), 1)}
        return partial(self._relayed, partial(_answer, numbered.get(line, line), guidance))

    def _relayed(self, work: Callable[[Agent], Exchange]) -> Exchange:
        exchange, note = relay(self._runners, work)
        notes = (*exchange.answer.notes, note) if note else exchange.answer.notes
        return replace(exchange, answer=replace(exchange.answer, notes=notes))

    def _stop_warming(self) -> None:
        if self._warming:
            self._warming.cancel()

    def close(self) -> None:
        self._stop_warming()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _answer(question: str, guidance: Sequence[str], agent: Agent) -> Exchange:
    if not question or len(question) > MAX_QUESTION_CHARACTERS:
        raise AmaError(f"Type a question of at most {MAX_QUESTION_CHARACTERS:,} characters.")
    brief = agent.brief(question).with_hints(guidance, ())
    if agent.is_small and orders_a_change(question):
        return _conclude(brief, Candidate(Ending.READ_ONLY), None)
    brief, quoted = agent.consult(brief)
    if quoted:
        return _conclude(brief, quoted, None)
    first, second = agent.work_out(brief, Way.FIRST), None
    # A small model takes a word that the schema lacks for a question about something else.
    is_at_a_loss = agent.is_small and first.ending in (Ending.OFF_TOPIC, Ending.MISSING)
    if is_at_a_loss and (explained := with_revenue_explained(brief)):
        brief, first = explained, agent.work_out(explained, Way.INSISTING)
    if agent.is_small and gave_up_too_readily(first, brief):
        return _second_guess(agent, brief, first)
    if wants_second_way(first, small_model=agent.is_small):
        second = _second_way(agent, brief)
    return _conclude(brief, first, second)


def _second_guess(agent: Agent, brief: Brief, refusal: Candidate) -> Exchange:
    """A refusal stands unless the second way finds a query that no check objects to."""
    second = _second_way(agent, brief, may_retry=brief.names_the_schema)
    if not second.is_sound:
        return _conclude(brief, refusal, None)
    insisted = agent.work_out(brief, Way.INSISTING)
    return _conclude(brief, replace(insisted, overruled_a_refusal=True), second)


def _second_way(agent: Agent, brief: Brief, *, may_retry: bool = True) -> Candidate:
    report(Step("Working it out a second way", kind="check"))
    return agent.work_out(brief, Way.SECOND, may_retry=may_retry)


def _verify(last: Exchange | None, agent: Agent) -> Exchange:
    if not (last and last.brief and last.first and last.answer.result and last.answer.result.sql):
        raise AmaError("Only a query that the model has just written can be verified. Ask again.")
    checked = _conclude(last.brief, last.first, last.second or _second_way(agent, last.brief))
    answer = checked.answer
    if answer.status == "answered":
        answer = replace(answer, notes=(*answer.notes, _verified(checked)))
    return replace(checked, answer=answer, revises=True)


def _conclude(brief: Brief, first: Candidate, second: Candidate | None) -> Exchange:
    answer, reviews = decide(brief, first, second)
    turns = [turn_for(brief.question, first.context, r, brief.profile) for r in reviews if r.sql]
    if answer.status == "clarify":
        asked = " | ".join((answer.text, *answer.choices))
        turns = [MemoryRecord(brief.question, first.context, reply=f"ASK: {asked}")]
    elif first.passages and not answer.result:
        turns = [
            MemoryRecord(brief.question, first.context, reply="(Answered from the documents.)")
        ]
    return Exchange(answer, tuple(turns), brief, first, second)


def _verified(exchange: Exchange) -> str:
    reviews = [r.review for r in (exchange.first, exchange.second) if r and r.review]
    if exchange.brief and len(reviews) == 2 and agree(exchange.brief, *reviews):
        return "I worked it out a second way and got the same result."
    return "A second way gave another result, but it was the weaker of the two."


def _settle(last: Exchange, position: int) -> Exchange:
    """The user picked one of two readings, which needs no model."""
    assert last.answer.alternative
    chosen = (last.answer, last.answer.alternative)[position]
    answer = replace(chosen, status="answered", alternative=None)
    return Exchange(answer, (last.turns[position],), revises=True)
