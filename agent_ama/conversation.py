"""The turns of a conversation, what is remembered of them, and what a memory must offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

from agent_ama.arrangement import Arrangement
from agent_ama.events import Analysis, Answer, Cell
from agent_ama.timing import Timing


@dataclass(frozen=True)
class Question:
    """What the user asked. `hints` explain its terms: notes, passages, or a caller's guidance."""

    text: str
    hints: tuple[str, ...] = ()

    @property
    def in_full(self) -> str:
        """As a model reads it."""
        return f"{self.text}\nHint: {'; '.join(self.hints)}" if self.hints else self.text

    def with_hints(self, hints: Sequence[str]) -> "Question":
        return Question(self.text, (*self.hints, *hints))


@dataclass(frozen=True)
class Entity:
    """A thing that a question or its answer named. `key` is its row's key column and value."""

    table: str
    column: str
    value: Cell
    key: tuple[str, Cell] | None = None
    in_answer: bool = True


@dataclass(frozen=True)
class MemoryRecord:
    """What later prompts may be told of one answer.

    `context` is what the model was told with the question. `reply` is the answer's words, if a
    model may see them. `filter` is the WHERE clause of `sql`, which ran after `earlier_sql`.
    `short` is the short query that it was expanded from, if any. An answer `is_unsure` until the
    user picks a reading.
    """

    question: Question
    context: str = ""
    sql: str | None = None
    reply: str = ""
    tables: tuple[str, ...] = ()
    entities: tuple[Entity, ...] = ()
    filter: str = ""
    earlier_sql: tuple[str, ...] = ()
    short: str = ""
    is_unsure: bool = False


@dataclass(frozen=True)
class Turn:
    """An answer, with a record for each of its readings. One that `revises` replaces the last.

    `timings` say, for each query with dates in it, what they meant on the `day` of asking. The
    transcript fills them in.
    """

    answer: Answer
    records: tuple[MemoryRecord, ...] = ()
    revises: bool = False
    day: date = field(default_factory=date.today)
    timings: dict[str, Timing] = field(default_factory=dict)

    @property
    def is_an_aside(self) -> bool:
        """Thanks, a look at some records, or a fault: the answer before it is still the subject."""
        return not self.records and (self.answer.status == "answered" or bool(self.answer.cause))


@dataclass(frozen=True)
class RoutineQuery:
    """`code` is Python that works on its rows. `chart` is the kind that the user chose for it.

    It filters by the `borrowed` values because an earlier result gave them, not the user.
    """

    sql: str
    title: str = ""
    code: str = ""
    chart: str = ""
    timing: Timing | None = None
    borrowed: Sequence[str] = ()


@dataclass(frozen=True)
class KeptSentence:
    """A model's sentence, with slots for all that it took from the rows.

    It holds only while each result in `row_counts`, given by its position, has so many rows.
    """

    text: str
    row_counts: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class RoutineStep:
    """One answer of a routine: that of its `queries`, or of an `analysis` of the first, if any.

    With no `heading`, one is made from the query. A query `is_verbatim` if the user wrote it.
    `target_for` is the period that a forecast's target was given for.
    """

    question: str
    heading: str = ""
    queries: tuple[RoutineQuery, ...] = ()
    analysis: Analysis | None = None
    is_verbatim: bool = False
    is_unsure: bool = False
    sentences: tuple[KeptSentence, ...] = ()
    target_for: str = ""


@dataclass(frozen=True)
class Progress:
    """How far the data had come on a `day`: its `end`, and a `digest` of the figures it gave."""

    day: date
    end: date | None = None
    digest: str = ""
    was_run: bool = False
    start: date | None = None


@dataclass(frozen=True)
class Routine:
    steps: tuple[RoutineStep, ...]
    progress: Progress
    arrangement: Arrangement = field(default_factory=Arrangement)


@dataclass(frozen=True)
class SeenRow:
    """`key` is a hash of what tells it apart, if its `name` may not."""

    name: str
    key: str
    figures: tuple[float | None, ...]


@dataclass(frozen=True)
class Seen:
    """What is kept of one result, for a later run to be set against.

    Its rows are known by the columns of `keys`, and have the figures of `columns`, as the `whole`
    does. It `is_complete` if no row was left out. `period` is what its moving dates covered, for
    so many `days` from the `first`. Of a ranking that was cut, only the `top` rows were shown.
    """

    keys: tuple[str, ...]
    columns: tuple[str, ...]
    whole: tuple[float | None, ...]
    rows: tuple[SeenRow, ...] = ()
    count: int | None = None
    is_complete: bool = False
    period: str = ""
    first: date | None = None
    days: int = 0
    top: int = 0


@dataclass(frozen=True)
class Run:
    """What each result of each step of a routine was, on the data at `source`, called `name`.

    `state` is equal for the very same data. It `is_apart` if that data may be of another branch or
    client than the routine's own. `thread` is the conversation that it came from, if any.
    """

    progress: Progress
    steps: tuple[tuple[Seen | None, ...], ...]
    source: str
    name: str
    state: str = ""
    is_apart: bool = False
    thread: int | None = None


@dataclass(frozen=True)
class Mention:
    entity: Entity
    question: str


@dataclass(frozen=True)
class FollowUp:
    """After the answer to `question`, the user said `words`. That may have been a correction."""

    question: str
    words: str


@dataclass(frozen=True)
class Recall:
    """The part of the conversation that may bear on one question.

    `latest` are the things in the last answer, and `filter` picks them out where they are many.
    """

    turns: tuple[MemoryRecord, ...] = ()
    latest: tuple[Entity, ...] = ()
    earlier: tuple[Mention, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
    filter: str = ""


class Memory(Protocol):
    def recall(self, question: str) -> Recall: ...
    def remember(self, record: MemoryRecord) -> None: ...
    def amend(self, record: MemoryRecord) -> None: ...
    def clear(self) -> None: ...
