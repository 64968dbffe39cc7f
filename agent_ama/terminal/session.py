"""What the terminal has open: the data, the models, and the conversation so far."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ama.conversation import Memory, MemoryRecord
from agent_ama.errors import AmaError, ModelLoadError, StoreError
from agent_ama.events import Answer, Event, Result, Step
from agent_ama.models.choice import ModelChoice
from agent_ama.settings import Settings
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema
from agent_ama.store import Store, Turn
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import Task
from agent_ama.terminal.render import PAGE_ROWS
from agent_ama.terminal.screen import Screen
from agent_ama.terminal.tables import CAUTION
from agent_ama.terminal.welcome import open_data

if TYPE_CHECKING:
    from agent_ama.chat.chat import Chat


@dataclass(frozen=True)
class Parts:
    """What `main.py` builds, and the flags that the session must know of."""

    open_database: Callable[[Sequence[str], dict[str, str]], Database]
    open_chat: Callable[[Database, Sequence[ModelChoice]], "Chat"]
    memory: Memory
    private: bool = False
    shared_notes: Sequence[str] = ()
    inputs: Sequence[str] = ()
    """Documents and other files that were given, which an export must not replace."""
    observers: Sequence[Callable[[Event], None]] = ()


class Session:
    def __init__(self, screen: Screen, settings: Settings, parts: Parts, sources: Sequence[str]):
        self.screen, self.settings, self.parts = screen, settings, parts
        self.models: Sequence[ModelChoice] = ()
        self.is_live = False
        self.usage: Counter[str] = Counter()
        self.sent: list[str] = []
        self.has_failed = False
        self.awaited_chart = ""
        self.history_edition = 0
        self._opening: Task[Chat] | None = None
        self._store_trouble = ""
        self._use(open_data(screen, partial(parts.open_database, sources)))

    def _use(self, database: Database) -> None:
        self.database, self._told = database, database.known_schema
        self.store = Store(self.settings.store_path, database.identity)
        self.history_edition += 1
        self.start_thread(None)

    def open(self, sources: Sequence[str]) -> None:
        """If the new data cannot be opened, the old stays as it is."""
        database = open_data(self.screen, partial(self.parts.open_database, sources))
        self.close()
        self._use(database)

    def use_models(self, models: Sequence[ModelChoice]) -> None:
        self._close_chat()
        self.models = models
        self._is_ahead_of_the_chat = True

    def start_thread(self, thread: int | None) -> None:
        """A stored conversation, or with None a new one."""
        entries = self.store.entries(thread) if thread else []
        if self.database.is_restricted:  # They may show what is now hidden.
            hidden = "An earlier answer is not shown under --tables or --hide."
            entries = [
                replace(e, answer=Answer(e.answer.question, "declined", hidden)) for e in entries
            ]
        self.thread, self.entries = thread, entries
        self._make_last(entries[-1] if entries else None)
        self._is_ahead_of_the_chat = True
        memory = self.parts.memory
        memory.clear()
        schema = self.database.schema() if entries else self.database.known_schema
        for entry in entries:
            if entry.turn and self._still_applies(entry.turn, schema):
                (memory.amend if entry.revises else memory.remember)(
                    replace(entry.turn, context="")
                )

    @staticmethod
    def _still_applies(turn: MemoryRecord, schema: Schema) -> bool:
        """Its tables and columns may since have been dropped, or hidden."""
        has_columns = ((t := schema.table(e.table)) and t.column(e.column) for e in turn.entities)
        return all(map(schema.table, turn.tables)) and all(has_columns)

    def prepare(self) -> None:
        """Start on the slow imports and the model, so that they happen while the user types."""
        if not self._opening:
            self._opening = Task(partial(self._open_chat, self.database, self.models))

    def _open_chat(self, database: Database, models: Sequence[ModelChoice]) -> "Chat":
        chat = self.parts.open_chat(database, models)
        with suppress(AmaError):  # The first question will meet it again, and a fallback may help.
            chat.prepare(warm_up=self.is_live)
        return chat

    def chat(self) -> "Chat":
        self.prepare()
        assert self._opening
        return self.screen.wait_for(self._opening)

    def ask(self, question: str) -> Answer:
        previous = self.entries[-1] if self.entries and self._is_ahead_of_the_chat else None
        if previous and previous.answer.alternative and question in ("1", "2"):
            return self._settle(previous, question)
        if previous:
            question = {str(n): c for n, c in enumerate(previous.answer.choices, 1)}.get(
                question, question
            )
        chat = self.chat()
        if self._is_ahead_of_the_chat:
            chat.drop_last()
        self._is_ahead_of_the_chat = False
        self.sent = []
        with closing(chat.stream(question)) as events:
            answer = self.screen.follow(self._observed(events))
        if isinstance(answer.cause, ModelLoadError) and not self.is_live:
            raise answer.cause
        assert chat.last_entry
        self._finish(chat.last_entry)
        return answer

    def _settle(self, entry: Turn, number: str) -> Answer:
        """A choice between two readings that this chat did not work out itself."""
        chosen = entry.answer if number == "1" else entry.answer.alternative
        assert chosen and chosen.result and entry.turn
        turn = (
            entry.turn
            if number == "1"
            else replace(entry.turn, sql=chosen.result.sql, entities=(), filter="")
        )
        self.parts.memory.amend(turn)
        answer = replace(chosen, question=number, status="answered", alternative=None)
        self._finish(Turn(answer, turn, revises=True))
        return answer

    def _observed(self, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Step) and event.kind == "request":
                self.sent.append(event.text)
            elif isinstance(event, Step) and event.kind == "thought":
                self.usage.update(calls=1, tokens=event.tokens)
            for observe in self.parts.observers:
                observe(event)
            yield event

    def add(self, answer: Answer, turn: MemoryRecord | None = None) -> None:
        """An answer that needed no model."""
        self.sent = []
        if turn:
            self.parts.memory.remember(turn)
            self._is_ahead_of_the_chat = True
        self._finish(Turn(answer, turn))

    def _finish(self, entry: Turn) -> None:
        """Kept before it is shown, so that whatever the user has seen survives a kill."""
        answer = entry.answer
        self.has_failed |= answer.status == "failed"
        self.entries.append(entry)
        self._make_last(entry)
        trouble = ""
        try:
            self.thread = self.store.append(self.thread, entry)
        except StoreError as error:
            trouble = str(error)
        self._tell_of_a_new_reading()
        self.screen.show(answer)
        if trouble not in ("", self._store_trouble):
            self.screen.say(f"This conversation is not being saved. {trouble}", CAUTION)
        self._store_trouble = trouble

    def _make_last(self, entry: Turn | None) -> None:
        """After an answer with no rows, older ones must not pass for its own."""
        answer = entry.answer if entry and entry.answer.result else None
        if answer and entry and entry.revises and entry.turn:
            answer = replace(answer, question=entry.turn.question.partition("\n")[0])
        self.last: Answer | None = answer
        self.rows_shown = PAGE_ROWS

    def _tell_of_a_new_reading(self) -> None:
        schema = self.database.known_schema
        if schema.edition != self._told.edition:
            self.screen.say("Your data has changed, and was read again.", "dim")
            for note in (note for note in schema.notes if note not in self._told.notes):
                self.screen.say(note, "dim")
        self._told = schema

    def keep_line(self, line: str) -> None:
        with suppress(StoreError):
            self.store.add_line(self.thread, without_secrets(line))

    def last_result(self) -> tuple[Answer, Result]:
        if not (self.last and self.last.result):
            raise AmaError("There are no rows to work on. Ask a question that gives some.")
        if self.last.alternative:
            raise AmaError("That answer has two readings. Type 1 or 2 to choose one first.")
        return self.last, self.last.result

    def words(self) -> list[str]:
        """The names worth completing, the last result's columns first."""
        names = list(self.last.result.columns if self.last and self.last.result else ())
        with suppress(AmaError):
            tables = self.database.known_schema.tables
            names += [saved.name for saved in self.store.saved()] + [table.name for table in tables]
            names += [column.name for table in tables for column in table.columns]
        return list(dict.fromkeys(names))

    def protected_files(self) -> list[Path]:
        sources = [] if self.database.is_server else self.database.identity.split("\n")
        return [Path(name).expanduser() for name in (*sources, *self.parts.inputs)]

    def _close_chat(self) -> None:
        opening, self._opening = self._opening, None
        if opening:
            opening.cancel()
            if chat := opening.result_if_ready():
                chat.close()

    def close(self) -> None:
        self._close_chat()
        self.database.close()
