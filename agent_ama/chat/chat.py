"""One conversation, and the only owner of its turns. It yields events and never prints."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from agent_ama.analysis.analyse import analyse
from agent_ama.chat.explaining import explained, for_the_model, query_to_explain, without_a_model
from agent_ama.chat.files import Files
from agent_ama.chat.remembering import (
    NOTHING_TO_FIX,
    acknowledgement,
    answered_again,
    asks_to_fix_that,
    findings_to_mend,
    note_in,
)
from agent_ama.chat.transcript import Transcript
from agent_ama.chat.wish_phrases import plain_wish
from agent_ama.chat.wishing import alone, as_given, as_kept, is_alone, wishing
from agent_ama.conversation import Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, Answer, Event, Offer, Step, Wish
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.models.fallbacks import Fallbacks
from agent_ama.outputs.saving import Saver
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profile, Profiler
from agent_ama.serving.shared_tools import SharedTools
from agent_ama.support.faults import explain
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import Task, report, stop_if_cancelled

if TYPE_CHECKING:  # It brings LangChain, which a chat can do without until a model is needed.
    from agent_ama.chat.answerer import Answerer, Outcome

MAX_QUESTION_CHARACTERS = 2_000
Events = Generator[Event, None, None]
Work = Callable[[], "tuple[Turn, Outcome | None]"]


class Chat(Files):
    """Closing it closes `resources`. A turn that is interrupted leaves no trace.

    `tools` are read-only tools on the same data, for other agents.
    """

    def __init__(
        self,
        models: Fallbacks["Answerer"],
        transcript: Transcript,
        profiler: Profiler,
        knowledge: KnowledgeBase,
        redactor: Redactor,
        saver: Saver,
        resources: ExitStack,
    ) -> None:
        super().__init__(transcript, saver)
        self.tools = SharedTools(self.profile, redactor)
        self.knowledge = knowledge
        self.profiler = profiler
        self._models = models
        self._resources = resources
        self._building: Task[None] | None = None
        self._warming: Task[None] | None = None
        self._last_outcome: tuple[Turn, Outcome] | None = None
        self._guidance: list[str] = []
        self._last_wish: tuple[Turn, Wish] | None = None

    def profile(self) -> Profile:
        """Of the data as it is now, with the user's corrections as they are now."""
        self.knowledge.correct(self.profiler)
        return self.profiler()

    def remember(self, note: str) -> str:
        """Keep a note on the data, and say what was understood of it."""
        note, corrections = self.knowledge.remember(note, self.profiler)
        return acknowledgement(note, corrections, is_stored=self.knowledge.may_store)

    def prepare(self) -> None:
        """Use the time until the next question to learn the data, and to get the model ready."""

        def build() -> None:
            with suppress(AmaError):  # The question will meet it again, and a fallback may help.
                answerer = self._models.first()
                self.knowledge.correct(self.profiler)
                report(Step("Starting"))  # A chat that was closed meanwhile stops here.
                self._warming = Task(answerer.warm_up)

        self._building = Task(build)

    def ask(self, question: str, hints: Sequence[str] = ()) -> Answer:
        return _last(self.stream(question, hints))

    def stream(self, question: str, hints: Sequence[str] = ()) -> Events:
        """Steps, then one answer. The number of a choice or a reading picks it.

        The work waits at each step but a status. Close the generator to stop it, or call `steer`.
        """
        question = without_secrets(question)
        text = question.strip()
        current = findings_to_mend(self.transcript.turns) or self.transcript.current
        readings = current.answer.readings if current and current.answer.alternatives else ()
        # What was to be made of an answer is made of the reading or the correction that is picked.
        wished_of, wish = self._last_wish or (None, None)
        wish = replace(wish, subject="") if wish and wished_of is current else None
        if current and (picked := _position(text, len(readings))) is not None:
            chosen, asked = _chosen(current, picked), current.answer.question
            return self._take_turn(
                question, lambda: (explained(chosen, asked, self.profiler), None), wish
            )
        answer = current.answer if current else Answer("", "answered", "")
        position = _position(text, len(answer.choices), answer.first_choice)
        if answer.offers and asks_to_fix_that(text):
            position = 0
        if current and answer.offers and position is not None:
            return self._take_turn(question, partial(self._corrected, current, position), wish)
        if position is None:
            return self._take_turn(question, partial(self._answer, Question(text, tuple(hints))))
        work = partial(self._answer_choice, Question(answer.choices[position], tuple(hints)))
        return self._take_turn(question, work, wish if answer.status == "clarify" else None)

    def verify(self) -> Events:
        """Work the last answer out a second way."""
        return self._take_turn("/verify", self._verify)

    def analyse(self, analysis: Analysis) -> Events:
        """A turn that needs no model."""
        asked = " ".join((f"/{analysis.name}", *analysis.arguments))
        return self._take_turn(asked, lambda: (self._analysed(analysis), None))

    def drivers(self, *between: str, sql: str = "") -> Answer:
        """Explain the difference between two periods or groups of the last answer, or of `sql`."""
        return _last(self.analyse(Analysis("drivers", between, sql)))

    def overview(self) -> Answer:
        """Say what the data holds."""
        return _last(self.analyse(Analysis("overview")))

    def quality(self, table: str = "") -> Answer:
        """Look for faults in the data, or in one table."""
        return _last(self.analyse(Analysis("quality", (table,) if table else ())))

    def insights(self, table: str = "") -> Answer:
        """Find what is most worth knowing in the data, or in one table."""
        return _last(self.analyse(Analysis("insights", (table,) if table else ())))

    def forecast(self, periods: int | None = None, sql: str = "") -> Answer:
        """Carry on the series of the last answer, or of `sql`."""
        arguments = () if periods is None else (str(periods),)
        return _last(self.analyse(Analysis("forecast", arguments, sql)))

    def compare(self, first: str = "", second: str = "") -> Answer:
        """Say what differs between two tables or files."""
        return _last(self.analyse(Analysis("compare", tuple(filter(None, (first, second))))))

    def steer(self, guidance: str) -> None:
        """Between two steps: drop what was about to happen, and work on with this in mind."""
        self._guidance.append(" ".join(without_secrets(guidance).split()))

    def graph(self) -> list[tuple[str, str]]:
        self.finish_preparing()
        return self._models.first().agent.graph()

    def _answer(self, question: Question) -> "tuple[Turn, Outcome | None]":
        if not question.text or len(question.text) > MAX_QUESTION_CHARACTERS:
            raise AmaError(f"Type a question of at most {MAX_QUESTION_CHARACTERS:,} characters.")
        if asks_to_fix_that(question.text):
            return Turn(Answer("", "clarify", NOTHING_TO_FIX)), None
        if note := note_in(question.text, lambda: self.profiler().uncorrected()):
            return Turn(Answer("", "answered", self.remember(note), is_a_note=True)), None
        if (wish := plain_wish(question.text)) and not wish.subject:
            return alone(wish), None
        question = replace(question, text=wish.subject) if wish else question
        question = question.with_hints(self._guidance)
        if turn := without_a_model(question, self.transcript.current, self.profiler):
            return wishing(turn, wish), None
        recall, earlier = self.transcript.memory.recall(question.text), self.transcript.findings()
        asked = for_the_model(question)
        turn, outcome = self._with_a_model(lambda one: one.answer(asked, recall, earlier, wish))
        wish = turn.answer.wish
        turn = wishing(explained(turn, question.text, self.profiler), wish)
        return turn, None if turn.answer.analysis else outcome

    def _answer_choice(self, choice: Question) -> "tuple[Turn, Outcome | None]":
        """A model may have worded it, and a model never chooses a path."""
        turn, outcome = self._answer(choice)
        return wishing(turn, turn.answer.wish and replace(turn.answer.wish, name="")), outcome

    def _corrected(self, last: Turn, position: int) -> "tuple[Turn, None]":
        offer = last.answer.offers[position]
        return answered_again(last, offer, self.remember(offer.note), self.profiler()), None

    def _analysed(self, analysis: Analysis) -> Turn:
        if analysis.is_of_an_answer and not analysis.sql:
            analysis = replace(analysis, sql=query_to_explain(self.transcript.current))
        return Turn(analyse(analysis, self.profiler()))

    def _verify(self) -> "tuple[Turn, Outcome]":
        turn, outcome = self._last_outcome or (None, None)
        result = turn.answer.result if turn and turn is self.transcript.current else None
        if not (outcome and result and result.sql):
            raise AmaError(
                "Only a query that the model has just written can be verified. Ask again."
            )
        return self._with_a_model(lambda answerer: answerer.verify(outcome))

    def _with_a_model(self, work: "Callable[[Answerer], Outcome]") -> "tuple[Turn, Outcome]":
        self.finish_preparing()
        outcome, note = self._models.run(work)
        answer = outcome.turn.answer
        if note:
            answer = replace(answer, notes=(*answer.notes, note))
        return replace(outcome.turn, answer=answer), outcome

    def finish_preparing(self, wait_seconds: float = 0) -> None:
        """`wait_seconds` gives the warm-up time to end, after which it writes nothing more."""
        for step in self._building.steps() if self._building else ():
            report(step)
        if self._warming:
            self._warming.cancel(wait_seconds)

    def _take_turn(self, question: str, work: Work, wish: Wish | None = None) -> Events:
        def corrected_work() -> "tuple[Turn, Outcome | None]":
            self.knowledge.correct(self.profiler)
            return work()

        started, self._guidance = time.monotonic(), []
        steps: list[Step] = []
        tasks: list[Task[tuple[Turn, Outcome | None]]] = []
        done = None
        while not done:
            tasks.append(Task(corrected_work))
            done = yield from self._follow(tasks[-1], question, steps)
        turn, outcome = done
        if turn.revises and (revised := self.transcript.current):
            steps[:0] = [step for step in revised.answer.steps if step.kind != "request"]
        answer = replace(
            turn.answer,
            question=question,
            wish=turn.answer.wish or wish,
            steps=tuple(steps),
            model_calls=sum(task.model_calls for task in tasks),
            prompt_tokens=sum(task.prompt_tokens for task in tasks),
            seconds=time.monotonic() - started,
        )
        stop_if_cancelled()  # Nobody would see the answer, so no later turn may lean on it.
        if not is_alone(answer):
            self.transcript.add(turn := replace(turn, answer=as_kept(answer)))
        if not turn.is_an_aside:
            self._last_wish = (turn, answer.wish) if answer.wish else None
            self._last_outcome = (turn, outcome) if outcome else self._last_outcome
        yield as_given(answer)

    def _follow(
        self, task: "Task[tuple[Turn, Outcome | None]]", question: str, steps: list[Step]
    ) -> "Generator[Step, None, tuple[Turn, Outcome | None] | None]":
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
            return Turn(Answer(question, "failed", explain(error), cause=error)), None
        finally:
            task.cancel()

    def close(self) -> None:
        for task in (self._building, self._warming):
            if task:
                task.cancel()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _last(events: Events) -> Answer:
    return next(event for event in events if isinstance(event, Answer))


def _position(text: str, count: int, first: int = 1) -> int | None:
    return next((n for n in range(count) if text == str(n + first)), None)


def _chosen(turn: Turn, position: int) -> Turn:
    reading = turn.answer.readings[position]
    note = f'"{turn.answer.question.rstrip("?. ")}" means {reading.sense}'
    offers = [Offer(f"From now on, take this question to mean: {reading.sense}", note)]
    answer = replace(reading, status="answered", alternatives=(), sense="")
    record = replace(turn.records[position], is_unsure=False)
    return Turn(answer.offering(offers if reading.sense else ()), (record,), revises=True)
