"""What is remembered of a conversation, and what a memory must offer."""

from dataclasses import dataclass
from typing import Protocol

from agent_ama.events import Cell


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
    """`context` is what the model was told with the question; `reply` is set without `sql`."""

    question: str
    context: str = ""
    sql: str | None = None
    reply: str = ""
    tables: tuple[str, ...] = ()
    entities: tuple[Entity, ...] = ()
    filter: str = ""


@dataclass(frozen=True)
class Mention:
    entity: Entity
    question: str


@dataclass(frozen=True)
class Correction:
    """The user answered the reply to `question` with `words`, and `sql` was the outcome."""

    question: str
    words: str
    sql: str


@dataclass(frozen=True)
class Recall:
    """The part of the conversation that bears on one question."""

    turns: tuple[MemoryRecord, ...] = ()
    latest: tuple[Entity, ...] = ()
    earlier: tuple[Mention, ...] = ()
    corrections: tuple[Correction, ...] = ()
    refers_back: bool = False


class Memory(Protocol):
    def recall(self, question: str) -> Recall: ...
    def remember(self, turn: MemoryRecord) -> None: ...
    def amend(self, turn: MemoryRecord) -> None: ...
    def clear(self) -> None: ...
