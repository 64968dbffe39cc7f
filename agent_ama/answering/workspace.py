"""The state of one run of the loop: the queries tried, what the model is told, and when to stop."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from langchain_core.messages import AIMessage, BaseMessage

from agent_ama.answering.candidate import OFF_TOPIC, Candidate, Ending, Way
from agent_ama.answering.citations import Citations
from agent_ama.answering.sandbox import INPUT, calculate
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.finding import QueryRun
from agent_ama.checks.grounding.sentence import is_about_shape, ungrounded
from agent_ama.checks.sql.run import check_and_run
from agent_ama.errors import AmaError, QueryError, SourceError, WriteRefusedError
from agent_ama.events import Result, Step
from agent_ama.knowledge.saved import bind
from agent_ama.models.replies import final_words
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.schema_text import Detail, annotated
from agent_ama.sources.shape import list_columns, list_tables
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, fold, shorten
from agent_ama.wording.excerpt import excerpt
from agent_ama.wording.slots import fill

MAX_MODEL_CALLS = 7
MAX_RETRIES = 3
MAX_OBSERVATION_CHARACTERS = 2_000
ROWS_WITHHELD = "It ran. The user sees the rows; you may not."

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
    def max_tokens(self) -> int: ...
    @property
    def schema_tokens(self) -> int: ...
    @property
    def plain_sql(self) -> bool: ...
    def opening(self, overview: Overview, way: Way) -> list[BaseMessage]: ...
    def request(self, brief: Brief, way: Way) -> Request: ...


class Workspace:
    """Without `wants_sentence`, the loop stops at the first sound result and saves a model call.

    It does so too when the sentence came with the query, or the model may not see the rows.
    """

    def __init__(
        self,
        brief: Brief,
        request: Request,
        redactor: Redactor,
        *,
        wants_sentence: bool,
        max_retries: int,
    ) -> None:
        self.brief = brief
        self.options = request.options
        self.citations = Citations(brief)
        self.thought = ""
        self._request = request
        self._redactor = redactor
        self._wants_sentence = wants_sentence
        self._max_retries = max_retries
        self._tried: list[QueryRun] = []
        self._replies: list[AIMessage] = []
        self._refused_a_write = False
        self._sentence: str | None = None
        self._saw_the_rows = True

    @property
    def is_over(self) -> bool:
        if (
            self._refused_a_write
            or self._sentence is not None
            or len(self._replies) >= MAX_MODEL_CALLS
        ):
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
        if reading.ending == Ending.WORDS and not reading.passages:
            may_stand = is_about_shape(self.brief) or reading.words.endswith("?")
            is_sound = may_stand and not ungrounded(reading.words, self.brief, ())
            return not is_sound and self.brief.touches_the_data
        return reading.ending == Ending.FAILED

    def heard(self, reply: AIMessage) -> None:
        self._replies.append(reply)
        self.citations.notice(reply.text, *(str(c["args"].get("answer")) for c in reply.tool_calls))

    def run_query(self, written: str, sentence: str = "", code: str = "") -> str:
        return self._run(written, self._redactor.restore(written), sentence, code)

    def run_saved(self, name: str, values: Sequence[str], sentence: str = "") -> str:
        if not (saved := next((one for one in self.brief.saved if one.name == name), None)):
            return f"Error: there is no saved question {name}."
        try:
            sql, _ = bind(
                saved,
                [self._redactor.restore_value(v) for v in values],
                self.brief.profile.database,
            )
        except SourceError:
            raise
        except AmaError:
            return "Error: those values do not fit. Write the query yourself."
        return self._run(" ".join(values), sql, sentence, "")

    def _run(self, written: str, sql: str, sentence: str, code: str) -> str:
        report(Step("\n".join(filter(None, (sql, code))), kind="action"))
        report(Step(f"{self.thought} (running the query)" if self.thought else "Running the query"))
        started = time.monotonic()
        try:
            review = check_and_run(sql, self.brief, INPUT if code else None)
        except WriteRefusedError as refusal:
            self._refused_a_write = True
            report(Step("Refused, as it would do more than read", kind="observation"))
            return f"Error: {refusal}"
        if code and review.result:
            try:
                review = replace(review, result=calculate(code, review.result))
            except QueryError as error:
                review = QueryRun(review.sql, error=str(error))
        self._tried.append(review)
        _record(review, sql, time.monotonic() - started)
        problems = self._redactor.problems(review, f"{written}\n{code}", self.brief.profile)
        if review.error or not (self._wants_sentence and review.result):
            return _bounded(problems)
        shown = self._redactor.rows(review.result, self.brief.profile)
        self._saw_the_rows = shown is not None
        if not problems:
            self._sentence = fill(sentence, review.result) or (None if shown else "")
        if not shown:
            return _bounded([ROWS_WITHHELD, *problems])
        # A note can name a tied row, so it is kept back with any secret.
        notes = review.notes if shown is review.result else []
        repaired = [f"It ran as: {review.sql}"] if review.sql != sql else []
        return "\n".join([excerpt(shown).text, _bounded([*problems, *notes, *repaired])]).strip()

    def compile_query(self, sql: str) -> str:
        try:
            self.brief.profile.database.compile(self._redactor.restore(sql))
        except QueryError as error:
            failed = QueryRun(sql, error=str(error))
            return _bounded(self._redactor.problems(failed, sql, self.brief.profile))
        return "The query is valid."

    def list_tables(self) -> list[str]:
        schema = self.brief.profile.schema
        self._tried.append(QueryRun(None, result=list_tables(schema)))
        names = ", ".join(table.name for table in schema.tables)
        return [f"{len(schema.tables)} in all: {_bounded([names])}"]

    def describe_tables(self, names: Sequence[str]) -> str:
        schema = self.brief.profile.schema
        tables = [table for name in names if (table := schema.table(name.strip("\"'`[] ")))]
        # A small model sometimes lists the columns where the table's name belongs.
        said = f" {fold(self.brief.first_line)} "
        tables = tables or [t for t in schema.tables if f" {fold(t.bare_name)} " in said]
        if not tables:
            error = f"no such table: {', '.join(names)}"
            self._tried.append(QueryRun(None, error=error))
            return _bounded([f"Error: {error}"])
        self._tried.append(QueryRun(None, result=list_columns(tables)))
        return _bounded([annotated(self.brief.profile, tables, Detail.EXAMPLES)])

    def conclude(self) -> Candidate:
        first = self._replies[0].response_metadata if self._replies else {}
        reading = self._ending()
        return replace(
            reading,
            words=self.citations.without_marks(reading.words),
            passages=self.citations.behind(reading.words, has_rows=bool(reading.review)),
            context=self._request.context,
            confidence=first.get("confidence", 1),
        )

    def _ending(self) -> Candidate:
        tried = tuple(self._tried)
        last = self._replies[-1] if self._replies else AIMessage("")
        words = "" if last.tool_calls else final_words(last)
        if self._refused_a_write:
            return Candidate(Ending.READ_ONLY)
        if fold(OFF_TOPIC)[5:] in fold(words):
            return Candidate(Ending.OFF_TOPIC, tried=tried)
        review = self._best()
        if (marked := _MARKED.search(words)) and (self._wants_sentence or not tried):
            return Candidate(Ending(marked[1]), marked[2].strip(), tried=tried)
        if review and review.result:
            return Candidate(Ending.ROWS, self._sentence_for(words, review.result), review, tried)
        if errors := [review.error for review in tried if review.error]:
            return Candidate(Ending.FAILED, errors[-1], tried=tried)
        return Candidate(Ending.WORDS if words else Ending.FAILED, words)

    def _sentence_for(self, words: str, result: Result) -> str:
        if self._sentence is not None or not self._wants_sentence:
            return self._sentence or ""
        is_a_form = "{" in words or not self._saw_the_rows
        return (fill(words, result) or "") if is_a_form else words

    def _best(self) -> QueryRun | None:
        queries = [review for review in self._tried if review.sql]
        # A look at the schema answers only a question about the schema.
        looks = self._tried if self._request.shows_the_schema or is_about_shape(self.brief) else []
        ran = [review for review in queries or looks if review.result]
        if not self._wants_sentence:
            return min(ran, key=lambda review: len(review.doubts), default=None)
        # Rows from a query before a failed one were a step on the way, not the answer.
        return ran[-1] if ran and not (queries and queries[-1].error) else None


def _record(review: QueryRun, given: str, seconds: float) -> None:
    for finding in review.findings:
        said = finding.advice or finding.fact
        report(Step(f"{finding.check} ({finding.kind}): {said}", kind="check"))
    if review.sql != given:
        report(Step(f"Repaired to: {review.sql}", kind="check"))
    if not (result := review.result):
        outcome = f"Error: {review.error}"
    else:
        size = counted(result.total_rows or len(result.rows), "row") + "+" * (
            result.total_rows is None
        )
        outcome = f"{size}: {shorten(str(list(result.rows[:3]))[1:-1], 200)}"
    report(Step(outcome, kind="observation", seconds=seconds))


def _bounded(lines: Sequence[str]) -> str:
    return shorten("\n".join(lines), MAX_OBSERVATION_CHARACTERS)
