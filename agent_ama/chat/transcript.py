"""A chat's turns, kept in step with the memory and the store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from agent_ama.chat.findings import findings
from agent_ama.conversation import Memory, MemoryRecord, Turn
from agent_ama.corrections import Corrections
from agent_ama.errors import AmaError, StoreError
from agent_ama.events import Answer
from agent_ama.routines.timing import timings_of
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema
from agent_ama.store.store import Store

MAX_FINDINGS = 10
MAX_UNSAVED_TURNS = 50
HIDDEN = "An earlier answer is not shown under --tables or --hide."


class Transcript:
    """With no `store`, nothing is saved. `store_trouble` says why the last turn was not."""

    def __init__(self, database: Database, memory: Memory, store: Store | None) -> None:
        self.memory = memory
        self.thread: int | None = None
        self.turns: list[Turn] = []
        self.store_trouble = ""
        self.database = database
        self._store = store
        self._state = self._state_now()
        self._first_fresh = 0

    @property
    def current(self) -> Turn | None:
        """The turn that a number, `/verify` or `/rows` refers to."""
        return next((turn for turn in reversed(self.turns) if not turn.is_an_aside), None)

    def add(self, turn: Turn) -> None:
        if self._store:  # What "last month" meant can only be told now.
            with suppress(AmaError):
                turn.timings.update(timings_of(turn, self.turns, self.database))
        state = self._state_now()
        rests_on_older = turn.revises and not (self.current and self._is_recent(self.current))
        self.turns.append(turn)
        if state != self._state or rests_on_older:  # The change may have come after its query.
            self._state, self._first_fresh = state, len(self.turns)
        if turn.records:
            self._remember(turn.records[0], turn.revises)
        if not self._store:
            del self.turns[:-MAX_UNSAVED_TURNS]  # A server's conversation never ends.
            return
        try:
            self.thread, self.store_trouble = self._store.append(self.thread, turn), ""
        except StoreError as error:
            self.store_trouble = str(error)

    def findings(self) -> list[Answer]:
        """The latest answers that rest on data or documents, and were not corrected."""
        kept = findings(self.turns, self.database).turns
        return [turn.answer for turn in kept if not turn.is_an_aside][-MAX_FINDINGS:]

    def may_be_stale(self, turn: Turn) -> bool:
        """False only if it was answered today, in this run, from data known not to have changed."""
        try:
            self.database.schema()  # A file that has changed is read again.
        except AmaError:
            return True
        state = self._state_now()
        is_unchanged = state[0] is not None and state == self._state
        return not (is_unchanged and turn.day == date.today() and self._is_recent(turn))

    def _state_now(self) -> tuple[object, Corrections]:
        """A correction changes what a query gives, as new rows do."""
        return self.database.known_state(), self.database.corrections

    def _is_recent(self, turn: Turn) -> bool:
        later = self.turns[self._first_fresh :]
        return any(other.answer.evidence is turn.answer.evidence for other in later)

    def resume(self, thread: int | None) -> None:
        """Go on with a stored conversation, or with None start a new one."""
        turns = self._store.turns(thread) if self._store and thread else []
        self.restore(thread, list(map(_hidden, turns)) if self.database.is_restricted else turns)

    def restore(self, thread: int | None, turns: Sequence[Turn]) -> None:
        self.thread, self.turns = thread, list(turns)
        self._first_fresh = len(turns)
        self.memory.clear()
        schema = self.database.schema() if turns else self.database.known_schema
        for turn in turns:
            if turn.records and _still_applies(turn.records[0], schema):
                self._remember(replace(turn.records[0], context=""), turn.revises)

    def _remember(self, record: MemoryRecord, revises: bool) -> None:
        if revises:
            self.memory.amend(record)
        else:
            self.memory.remember(record)


def _hidden(turn: Turn) -> Turn:
    """Its rows and its sentence may show what is now hidden."""
    records = tuple(replace(record, reply="") if record.sql else record for record in turn.records)
    return replace(turn, answer=Answer(turn.answer.question, "declined", HIDDEN), records=records)


def _still_applies(record: MemoryRecord, schema: Schema) -> bool:
    """Its tables and columns may since have been dropped, or hidden."""
    has_columns = ((t := schema.table(e.table)) and t.column(e.column) for e in record.entities)
    return all(map(schema.table, record.tables)) and all(has_columns)
