"""A chat's turns, kept in step with the memory and the store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agent_ama.conversation import Memory, MemoryRecord, Turn
from agent_ama.errors import AmaError, StoreError
from agent_ama.events import Answer
from agent_ama.routines.timing import timings_of
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema
from agent_ama.store import Store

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
        self._database = database
        self._store = store

    @property
    def current(self) -> Turn | None:
        """The turn that a number, `/verify` or `/rows` refers to."""
        return next((turn for turn in reversed(self.turns) if not turn.is_an_aside), None)

    def add(self, turn: Turn) -> None:
        if self._store:  # What "last month" meant can only be told now.
            with suppress(AmaError):
                timings = timings_of(turn, self.turns, self._database)
                turn = replace(turn, timings=timings) if timings else turn
        self.turns.append(turn)
        if turn.records:
            self._remember(turn.records[0], turn.revises)
        if not self._store:
            del self.turns[:-MAX_UNSAVED_TURNS]  # A server's conversation never ends.
            return
        try:
            self.thread, self.store_trouble = self._store.append(self.thread, turn), ""
        except StoreError as error:
            self.store_trouble = str(error)

    def final_answers(self) -> list[Answer]:
        """Without failures. A choice of reading, or a `/verify`, replaces the answer before it."""
        answers: list[Answer] = []
        revisable = None
        for turn in self.turns:
            if turn.revises and revisable is not None:
                answers[revisable] = replace(turn.answer, question=answers[revisable].question)
            elif turn.answer.status != "failed":
                if turn.records:
                    revisable = len(answers)
                answers.append(turn.answer)
        return answers

    def findings(self) -> list[Answer]:
        """The latest answers that rest on data or documents."""
        asides = {id(turn.answer) for turn in self.turns if turn.is_an_aside}
        answers = (answer for answer in self.final_answers() if id(answer) not in asides)
        found = [answer for answer in answers if answer.evidence or answer.used]
        return found[-MAX_FINDINGS:]

    def resume(self, thread: int | None) -> None:
        """Go on with a stored conversation, or with None start a new one."""
        turns = self._store.turns(thread) if self._store and thread else []
        self.restore(thread, list(map(_hidden, turns)) if self._database.is_restricted else turns)

    def restore(self, thread: int | None, turns: Sequence[Turn]) -> None:
        self.thread, self.turns = thread, list(turns)
        self.memory.clear()
        schema = self._database.schema() if turns else self._database.known_schema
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
