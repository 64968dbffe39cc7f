"""The only way to the data, for the model, the user and the checks alike.

Engines enforce read-only themselves. This adds the limits, the friendly refusals, and the
user's choice of what may be seen.
"""

import re
import shutil
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ama.corrections import Corrections
from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.events import Result, Row
from agent_ama.sources.engine import Engine
from agent_ama.sources.limits import (
    MAX_SQL_CHARACTERS,
    MAX_SQL_DEPTH,
    PROBE,
    READ_ONLY,
    WRITING_VERBS,
    Limits,
)
from agent_ama.sources.schema import Schema, with_namesakes
from agent_ama.sources.worker import Batch, rows_in
from agent_ama.support.tasks import holding

if TYPE_CHECKING:  # It brings sqlglot, which is slow to import.
    from agent_ama.sources.restriction import Restriction

STREAM_SILENCE_SECONDS = 600
_BRACKETS = re.compile(r"'[^']*'|([()])")
_STARTS_AS_A_WRITE = re.compile(rf"\s*({WRITING_VERBS})\b", re.IGNORECASE)


class Database:
    """`identity` is the same whenever the same data is opened, and holds no password.

    Every query sees the data with the user's `corrections`. The data itself stays as it is.
    """

    def __init__(
        self,
        name: str,
        engine: Engine,
        *,
        identity: str = "",
        restriction: "Restriction | None" = None,
    ) -> None:
        self.name = name
        self.identity = identity or name
        self.dialect = engine.dialect.name
        self.title = engine.dialect.title
        self.is_server = engine.dialect.is_server
        self.is_restricted = restriction is not None
        self.restricted_to = restriction.names if restriction else ()
        self.hidden_columns = restriction.hidden_columns if restriction else []
        self.literal = engine.dialect.literal
        self._engine = engine
        self._limits = Limits()
        self._restriction = restriction
        self._lock = threading.Lock()
        self._version: object = self
        self.known_schema = Schema(())
        self.corrections = Corrections()

    def as_stored(self) -> "Database":
        """The same connection, for a look at the values before any correction."""
        if not self.corrections.items:
            return self
        other = copy(self)
        other.corrections = Corrections()
        return other

    def schema(self) -> Schema:
        """The same object for as long as the database keeps its shape."""
        with holding(self._lock):
            version = self._engine.schema_version()
            if version != self._version:
                schema = self._engine.read_schema()
                if self._restriction:
                    schema = self._restriction.narrow(schema, self._engine.dialect)
                if self.is_server:
                    schema = with_namesakes(schema)
                self._version = version
                if schema != self.known_schema:
                    self.known_schema = schema
            return self.known_schema

    def stamp(self) -> object:
        """Equal only while every row is as it was, even in another run. None if that is unknown."""
        with holding(self._lock):
            return self._engine.stamp()

    def known_state(self) -> object:
        """As `stamp`, but it reads no file again: of copied files, it names the copies in use."""
        return self.known_schema.edition or self._engine.stamp()

    def forget(self) -> None:
        """Delete any working copy of this data. The next query makes it again."""
        with holding(self._lock):
            self._engine.forget()

    def quote(self, name: str) -> str:
        """A table's or a column's name as it must be written."""
        table = self.known_schema.table(name) if "." in name else None
        parts = (table.namespace, table.bare_name) if table and table.namespace else (name,)
        return ".".join(
            self._engine.dialect.quote(p, self.known_schema.reserved_words) for p in parts
        )

    def run(self, sql: str, limits: Limits | None = None) -> Result:
        self.schema()  # A file that has changed is read again.
        return self._execute(sql, limits or self._limits)

    def probe(self, sql: str, limits: Limits = PROBE) -> Result | None:
        """A quick look of our own. None means that it failed or took too long: nothing is known."""
        try:
            return self._execute(sql, limits)
        except QueryError:
            return None

    def probe_each(self, queries: Sequence[str], limits: Limits) -> Iterator[Result | None]:
        """`probe`, with far fewer trips to the engine's process."""
        if self.is_restricted or self.corrections.spellings:
            yield from (self.probe(sql, limits) for sql in queries)
            return
        done = 0
        while done < len(queries):
            try:
                with holding(self._lock):
                    results = self._engine.execute_some(queries[done:], limits)
            except QueryError:
                results = [self.probe(queries[done], limits)]
            done += len(results)
            yield from results

    def _execute(self, sql: str, limits: Limits) -> Result:
        admitted = self._admit(sql)
        with holding(self._lock):
            return replace(self._engine.execute(admitted, limits), sql=sql)

    def compile(self, sql: str) -> None:
        """Raise what `run` would raise for a malformed query, without running it."""
        admitted = self._admit(sql)
        with holding(self._lock):
            self._engine.compile(admitted, self._limits.timeout_seconds)

    @contextmanager
    def batches(self, sql: str) -> Generator[tuple[Sequence[str], Iterator[Batch]]]:
        """The column names and every row, uncut, a few thousand in memory at a time."""
        self.schema()
        admitted = self._admit(sql)
        with holding(self._lock), self._engine.stream(admitted, STREAM_SILENCE_SECONDS) as cursor:
            yield cursor

    @contextmanager
    def stream(self, sql: str) -> Generator[tuple[Sequence[str], Iterator[Row]]]:
        with self.batches(sql) as (columns, batches):
            yield columns, rows_in(batches)

    def export(self, sql: str, names: Sequence[str], suffix: str, target: Path) -> int | None:
        """How many rows the engine's own writer wrote. None if it has none that suits."""
        self.schema()
        admitted = self._admit(sql)
        with holding(self._lock):
            exported = self._engine.export(admitted, names, suffix, STREAM_SILENCE_SECONDS)
            if not exported:
                return None
            try:
                shutil.move(exported[0], target)
            finally:
                exported[0].unlink(missing_ok=True)
        return exported[1]

    def _admit(self, sql: str) -> str:
        if len(sql) > MAX_SQL_CHARACTERS and len(sql) > (most := self._longest_query()):
            raise QueryError(f"The query is over the limit of {most:,} characters.")
        brackets = (1 if mark == "(" else -1 for mark in _BRACKETS.findall(sql) if mark)
        if max(accumulate(brackets), default=0) > MAX_SQL_DEPTH:
            raise QueryError(f"The query is past the limit of {MAX_SQL_DEPTH} levels of brackets.")
        if _STARTS_AS_A_WRITE.match(sql):
            raise WriteRefusedError(READ_ONLY)
        sql = self.corrected(sql, self.corrections)
        if self._restriction:
            return self._restriction.confine(sql, self.known_schema, self._engine.dialect)
        return sql

    def corrected(self, sql: str, corrections: Corrections) -> str:
        """The text that would run under these corrections."""
        if not (corrections.spellings or corrections.as_of):
            return sql
        from agent_ama.sources.corrected import corrected

        return corrected(sql, corrections, self.known_schema, self._engine.dialect)

    def _longest_query(self) -> int:
        """There is always room to name each column of the widest table a few times over."""
        rooms = (sum(4 * len(c.name) + 100 for c in t.columns) for t in self.known_schema.tables)
        return max([MAX_SQL_CHARACTERS, *rooms])

    def close(self) -> None:
        self._engine.close()
