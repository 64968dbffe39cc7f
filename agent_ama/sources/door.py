"""The only way to the data, for the model, the user and the checks alike.

Engines enforce read-only themselves. The door adds the limits and the friendly refusals.
"""

import re
import threading
from dataclasses import dataclass
from typing import Protocol

from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.events import Cell, Result
from agent_ama.sources.schema import Schema
from agent_ama.tasks import holding

READ_ONLY = (
    "Agent-AMA only reads your data. It cannot add, change or delete anything, "
    "so nothing was changed."
)
MAX_SQL_CHARACTERS = 100_000
WRITING_VERBS = (
    "alter|analyze|attach|begin|commit|create|delete|detach|drop|grant|insert|merge|reindex|"
    "replace|revoke|rollback|savepoint|truncate|update|vacuum"
)
_STARTS_AS_A_WRITE = re.compile(rf"\s*({WRITING_VERBS})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Limits:
    """`counting_seconds` is spent on counting the rows past `max_rows`; zero skips that."""

    timeout_seconds: float = 30
    max_rows: int = 1_000
    max_cell_characters: int = 10_000
    max_result_characters: int = 10_000_000
    counting_seconds: float = 2


PROBE = Limits(timeout_seconds=2, max_rows=50, counting_seconds=0)


class Engine(Protocol):
    dialect: str
    """The engine's name in sqlglot."""
    title: str

    def execute(self, sql: str, limits: Limits) -> Result: ...
    def compile(self, sql: str, limits: Limits) -> None: ...
    def quote(self, name: str) -> str: ...
    def read_schema(self) -> Schema: ...
    def schema_version(self) -> object: ...
    def close(self) -> None: ...


class Database:
    def __init__(self, name: str, engine: Engine, limits: Limits | None = None) -> None:
        self.name = name
        self.dialect = engine.dialect
        self.title = engine.title
        self.quote = engine.quote
        self._engine = engine
        self._limits = limits or Limits()
        self._lock = threading.Lock()
        self._known: tuple[object, Schema] | None = None

    def schema(self) -> Schema:
        """The same object for as long as the database keeps its shape."""
        with holding(self._lock):
            version = self._engine.schema_version()
            if self._known is None or self._known[0] != version:
                self._known = (version, self._engine.read_schema())
            return self._known[1]

    def run(self, sql: str, limits: Limits | None = None) -> Result:
        _screen(sql)
        with holding(self._lock):
            return self._engine.execute(sql, limits or self._limits)

    def compile(self, sql: str) -> None:
        """Raise what `run` would raise for a malformed query, without running it."""
        _screen(sql)
        with holding(self._lock):
            self._engine.compile(sql, self._limits)

    def probe(self, sql: str, limits: Limits = PROBE) -> Result | None:
        """A quick look of our own. None means that it failed or took too long: nothing is known."""
        try:
            return self.run(sql, limits)
        except QueryError:
            return None

    def close(self) -> None:
        self._engine.close()


def literal(value: Cell) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def _screen(sql: str) -> None:
    if len(sql) > MAX_SQL_CHARACTERS:
        raise QueryError(f"The query is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
    if _STARTS_AS_A_WRITE.match(sql):
        raise WriteRefusedError(READ_ONLY)
