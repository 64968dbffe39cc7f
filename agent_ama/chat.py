"""One conversation with an agent. It yields events and never prints."""

import time
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

from agent_ama.brief.briefer import Brief
from agent_ama.conversation import Memory, Turn
from agent_ama.entities import turn_for
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Event, Step
from agent_ama.reading import Ending, Reading, Way
from agent_ama.tasks import Task, report
from agent_ama.verdict import agree, decide, gave_up_too_readily, orders_a_change, wants_second_way

MAX_QUESTION_CHARACTERS = 2_000
VERIFY = "/verify"


class Agent(Protocol):
    memory: Memory
    is_small: bool

    def brief(self, question: str) -> Brief: ...
    def work_out(self, brief: Brief, way: Way, *, may_retry: bool = True) -> Reading: ...
    def warm_up(self) -> None: ...


@dataclass(frozen=True)
class Exchange:
    """A finished turn. `turns` holds what to remember of the answer, then of its alternative."""

    answer: Answer
    turns: tuple[Turn, ...] = ()
    brief: Brief | None = None
    first: Reading | None = None
    second: Reading | None = None
    revises: bool = False


class Chat:
    """Closing it closes `resources`. A turn that is interrupted leaves no trace."""

    def __init__(self, agent: Agent, resources: ExitStack | None = None) -> None:
        self._agent = agent
        self._resources = resources or ExitStack()
        self._warming: Task[None] | None = None
        self._last: Exchange | None = None

    def warm_up(self) -> None:
        """Use the time until the next question to get the model ready."""
        self._warming = Task(self._agent.warm_up)

    def ask(self, question: str) -> Answer:
        return next(event for event in self.stream(question) if isinstance(event, Answer))

    def stream(self, question: str) -> Generator[Event, None, None]:
        """Steps, then one answer. `/verify`, or the number of a choice, acts on the last answer."""
        started = time.monotonic()
        self._stop_warming()
        task = Task(self._work_for(question.strip()))
        try:
            yield from task.steps()
            exchange = task.result()
        except AmaError as error:
            exchange = Exchange(Answer(question, "failed", str(error), cause=error))
        except Exception as error:  # A fault of ours must not cost the user their conversation.
            text = f"Agent-AMA hit a fault of its own ({type(error).__name__}). Try other words."
            exchange = Exchange(Answer(question, "failed", text, cause=error))
        finally:
            task.cancel()
        if exchange.turns:
            memory = self._agent.memory
            (memory.amend if exchange.revises else memory.remember)(exchange.turns[0])
            self._last = exchange
        elif exchange.brief:
            self._last = None
        yield replace(
            exchange.answer,
            question=question,
            model_calls=task.model_calls,
            prompt_tokens=task.prompt_tokens,
            seconds=time.monotonic() - started,
        )

    def _work_for(self, line: str) -> Callable[[], Exchange]:
        last = self._last
        if line.lower() == VERIFY:
            return self._verify
        if last and last.answer.alternative and line in ("1", "2"):
            return partial(_settle, last, int(line) - 1)
        numbered = {str(n): c for n, c in enumerate(last.answer.choices if last else (), 1)}
        return partial(self._answer, numbered.get(line, line))

    def _answer(self, question: str) -> Exchange:
        if not question or len(question) > MAX_QUESTION_CHARACTERS:
            raise AmaError(f"Type a question of at most {MAX_QUESTION_CHARACTERS:,} characters.")
        brief = self._agent.brief(question)
        if self._agent.is_small and orders_a_change(question):
            return _conclude(brief, Reading(Ending.READ_ONLY), None)
        first, second = self._agent.work_out(brief, Way.FIRST), None
        if self._agent.is_small and gave_up_too_readily(first, brief):
            return self._second_guess(brief, first)
        if wants_second_way(first, small_model=self._agent.is_small):
            second = self._second_way(brief)
        return _conclude(brief, first, second)

    def _second_guess(self, brief: Brief, refusal: Reading) -> Exchange:
        """A refusal stands unless the second way finds a query that no check objects to."""
        second = self._second_way(brief, may_retry=brief.names_the_schema)
        if not second.is_sound:
            return _conclude(brief, refusal, None)
        insisted = self._agent.work_out(brief, Way.INSISTING)
        return _conclude(brief, replace(insisted, overruled_a_refusal=True), second)

    def _second_way(self, brief: Brief, *, may_retry: bool = True) -> Reading:
        report(Step("Working it out a second way"))
        return self._agent.work_out(brief, Way.SECOND, may_retry=may_retry)

    def _verify(self) -> Exchange:
        last = self._last
        if not (
            last and last.brief and last.first and last.answer.result and last.answer.result.sql
        ):
            raise AmaError("There is no query to verify. Ask a question about your data first.")
        checked = _conclude(last.brief, last.first, last.second or self._second_way(last.brief))
        answer = checked.answer
        if answer.status == "answered":
            answer = replace(answer, notes=(*answer.notes, _verified(checked)))
        return replace(checked, answer=answer, revises=True)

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


def _conclude(brief: Brief, first: Reading, second: Reading | None) -> Exchange:
    answer, reviews = decide(brief, first, second)
    turns = [turn_for(brief.question, first.context, r, brief.profile) for r in reviews if r.sql]
    if answer.status == "clarify":
        asked = " | ".join((answer.text, *answer.choices))
        turns = [Turn(brief.question, first.context, reply=f"ASK: {asked}")]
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
