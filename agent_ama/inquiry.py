"""The state of one run of the loop: the queries tried, what the model is told, and when to stop."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from langchain_core.messages import AIMessage, BaseMessage

from agent_ama.brief.briefer import Brief, Overview
from agent_ama.brief.schema_text import Detail, annotated
from agent_ama.checks.finding import Review
from agent_ama.checks.review import review_query
from agent_ama.checks.sentence import is_about_shape, untraced
from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.events import Step
from agent_ama.reading import OFF_TOPIC, Ending, Reading, Way
from agent_ama.sources.shape import list_columns, list_tables
from agent_ama.tasks import report
from agent_ama.text import fold, shorten
from agent_ama.wording.excerpt import excerpt

MAX_MODEL_CALLS = 7
MAX_RETRIES = 3
MAX_OBSERVATION_CHARACTERS = 2_000

_MARKED = re.compile(r"^\W*(OFFTOPIC|READONLY|ASK|MISSING)\b\W*(.*)", re.S | re.M)


@dataclass(frozen=True)
class Request:
    """`options` go to the model with each call; `context` is kept in memory with the turn.

    With `shows_the_schema`, the prompt offers the schema tools as answers rather than as steps.
    """

    messages: list[BaseMessage]
    options: dict[str, object] = field(default_factory=dict)
    context: str = ""
    shows_the_schema: bool = False


class Prompt(Protocol):
    @property
    def schema_tokens(self) -> int: ...
    @property
    def plain_sql(self) -> bool: ...
    def opening(self, overview: Overview, way: Way) -> list[BaseMessage]: ...
    def request(self, brief: Brief, way: Way) -> Request: ...


class Inquiry:
    """Without `wants_sentence`, the loop stops at the first sound result and saves a model call."""

    def __init__(
        self, brief: Brief, request: Request, *, wants_sentence: bool, max_retries: int
    ) -> None:
        self.brief = brief
        self.options = request.options
        self.thought = ""
        self._context = request.context
        self._shows_the_schema = request.shows_the_schema
        self._wants_sentence = wants_sentence
        self._max_retries = max_retries
        self._tried: list[Review] = []
        self._replies: list[AIMessage] = []
        self._refused_a_write = False

    @property
    def is_over(self) -> bool:
        if self._refused_a_write or len(self._replies) >= MAX_MODEL_CALLS:
            return True
        if sum(bool(review.error) for review in self._tried) > MAX_RETRIES:
            return True
        if self._wants_sentence or not self._tried:
            return False
        last = self._tried[-1]
        repeats_itself = any(review.sql == last.sql for review in self._tried[:-1])
        sound = not (last.error or last.doubts) and self.has_rows
        return sound or repeats_itself or len(self._tried) > self._max_retries

    @property
    def has_rows(self) -> bool:
        return self._best() is not None

    @property
    def needs_a_push(self) -> bool:
        """The model stopped with nothing to show, or with claims that no query backs."""
        if not self._wants_sentence or any(review.sql for review in self._tried):
            return False
        reading = self.conclude()
        if reading.ending == Ending.WORDS:
            may_stand = is_about_shape(self.brief) or reading.words.endswith("?")
            is_sound = may_stand and not untraced(reading.words, self.brief, ())
            return not is_sound and self.brief.touches_the_data
        return reading.ending == Ending.FAILED

    def heard(self, reply: AIMessage) -> None:
        self._replies.append(reply)

    def run_query(self, sql: str) -> str:
        report(Step(f"{self.thought} (running the query)" if self.thought else "Running the query"))
        try:
            review = review_query(sql, self.brief)
        except WriteRefusedError as refusal:
            self._refused_a_write = True
            return f"Error: {refusal}"
        self._tried.append(review)
        hints = [f"Check: {hint}" for hint in review.hints]
        if review.error:
            lines = [f"Error: {review.error}", *hints]
        elif self._wants_sentence and review.result:
            repaired = [f"It ran as: {review.sql}"] if review.sql != sql else []
            return "\n".join(
                [excerpt(review.result).text, _bounded([*hints, *review.notes, *repaired])]
            ).strip()
        else:
            lines = hints
        return _bounded(lines)

    def compile_query(self, sql: str) -> str:
        try:
            self.brief.profile.database.compile(sql)
        except QueryError as error:
            return _bounded([f"Error: {error}"])
        return "The query is valid."

    def list_tables(self) -> list[str]:
        schema = self.brief.profile.schema
        self._tried.append(Review(None, result=list_tables(schema)))
        names = ", ".join(table.name for table in schema.tables)
        return [f"{len(schema.tables)} in all: {_bounded([names])}"]

    def describe_tables(self, names: Sequence[str]) -> str:
        schema = self.brief.profile.schema
        tables = [table for name in names if (table := schema.table(name.strip("\"'`[] ")))]
        if not tables:
            error = f"no such table: {', '.join(names)}"
            self._tried.append(Review(None, error=error))
            return _bounded([f"Error: {error}"])
        self._tried.append(Review(None, result=list_columns(tables)))
        return _bounded([annotated(self.brief.profile, tables, Detail.EXAMPLES)])

    def conclude(self) -> Reading:
        first = self._replies[0].response_metadata if self._replies else {}
        return replace(self._ending(), context=self._context, confidence=first.get("confidence", 1))

    def _ending(self) -> Reading:
        tried = tuple(self._tried)
        last = self._replies[-1] if self._replies else AIMessage("")
        words = "" if last.tool_calls else final_words(last)
        if self._refused_a_write:
            return Reading(Ending.READ_ONLY)
        if fold(OFF_TOPIC)[5:] in fold(words):
            return Reading(Ending.OFF_TOPIC, tried=tried)
        review = self._best()
        if (marked := _MARKED.search(words)) and (self._wants_sentence or not tried):
            return Reading(Ending(marked[1]), marked[2].strip(), tried=tried)
        if review:
            return Reading(Ending.ROWS, words if self._wants_sentence else "", review, tried)
        if errors := [review.error for review in tried if review.error]:
            return Reading(Ending.FAILED, errors[-1], tried=tried)
        return Reading(Ending.WORDS if words else Ending.FAILED, words)

    def _best(self) -> Review | None:
        queries = [review for review in self._tried if review.sql]
        # A look at the schema answers only a question about the schema.
        looks = self._tried if self._shows_the_schema or is_about_shape(self.brief) else []
        ran = [review for review in queries or looks if review.result]
        if not self._wants_sentence:
            return min(ran, key=lambda review: len(review.doubts), default=None)
        # Rows from a query before a failed one were a step on the way, not the answer.
        return ran[-1] if ran and not (queries and queries[-1].error) else None


def final_words(reply: AIMessage) -> str:
    """A reply that was cut off may have lost its "not" or half a number, so it counts as none."""
    cut = reply.response_metadata.get("finish_reason") == "length"
    return "" if cut else re.sub(r"<think>.*?</think>", "", reply.text, flags=re.S).strip()


def _bounded(lines: Sequence[str]) -> str:
    return shorten("\n".join(lines), MAX_OBSERVATION_CHARACTERS)
