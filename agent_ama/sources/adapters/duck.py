"""DuckDB, over read-only copies of the user's files, with no other access to the disk."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import duckdb

from agent_ama.errors import AmaError, QueryError, SourceError, WriteRefusedError
from agent_ama.sources.adapters.duck_export import copy_statement
from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.duck_settings import SETTINGS
from agent_ama.sources.guard import examine, refuse_calls
from agent_ama.sources.limits import READ_ONLY
from agent_ama.sources.schema import Schema
from agent_ama.sources.worker import Cursor, Export

# The other table functions read files, run SQL given as text, or change the engine's state.
_HARMLESS = {"generate_series", "histogram", "json_each", "json_tree", "range", "repeat", "unnest"}
_SIDE_EFFECTS = {"nextval", "setval", "write_log", "sleep_ms"}
Mount = tuple[Path, Sequence[tuple[str, str, str]]]
"""A copy, and for each of its tables: the name to give it, and its namespace and name there."""


class Duck:
    def __init__(self, mounts: Sequence[Mount], scratch: Path) -> None:
        self._spill = str(scratch / f"spill-{os.getpid()}-")  # Made only if memory runs short.
        self._export = Path(self._spill, "export")
        self._db = duckdb.connect(config=SETTINGS | {"temp_directory": self._spill})
        for number, (copy, tables) in enumerate(mounts):
            self._db.execute(f"ATTACH {literal(str(copy))} AS file_{number} (READ_ONLY)")
            for name, *stored in tables:
                source = ".".join([f"file_{number}", *map(DUCKDB.quoted, stored)])
                self._db.execute(f"CREATE VIEW {DUCKDB.quoted(name)} AS FROM {source}")
        self._db.execute(
            "SET enable_progress_bar = false; SET enable_external_access = false; "
            "SET allowed_configs = ['threads']; SET lock_configuration = true"
        )
        self._unsafe: set[str] = set()

    def read_schema(self) -> Schema:
        """The tables are known from loading them; only the engine's own words are not."""
        words = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        return Schema((), reserved_words=frozenset(w for (w,) in self._db.sql(words).fetchall()))

    def version(self) -> object:
        return None

    def admit(self, sql: str) -> str:
        statement = examine(sql, "duckdb")
        if statement.calls and not self._unsafe:
            listing = "SELECT function_name FROM duckdb_functions() WHERE function_type ^@ 'table'"
            names = {name for (name,) in self._db.sql(listing).fetchall()}
            self._unsafe = names - _HARMLESS | _SIDE_EFFECTS
        refuse_calls(statement.calls & self._unsafe)
        return statement.text

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN TRANSACTION READ ONLY")
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                self._db.execute("ROLLBACK")

    @contextmanager
    def rows(self, sql: str, seconds: float, at_most: int | None) -> Iterator[Cursor]:
        with self._transaction():
            cursor = self._db.execute(sql)
            names = [column[0] for column in cursor.description]
            is_span = [str(column[1]) == "INTERVAL" for column in cursor.description]
            if any(is_span):  # Python's timedelta would turn a month into 30 days.
                outputs = (
                    f"#{n}::VARCHAR" if span else f"#{n}" for n, span in enumerate(is_span, 1)
                )
                cursor = self._db.execute(f"SELECT {', '.join(outputs)} FROM ({sql})")
            batches = iter(lambda: cursor.fetchmany(min(at_most or 2_000, 2_000)), [])
            yield names, chain.from_iterable(batches)

    def export(self, sql: str, names: Sequence[str], suffix: str) -> Export | None:
        """Into the folder for spilling, which is the one place where the engine may write."""
        with self._on_one_thread(), self._transaction():
            types = list(map(str, self._db.sql(sql).types))
            if not (statement := copy_statement(sql, names, types, suffix, str(self._export))):
                return None
            self._export.parent.mkdir(exist_ok=True)
            try:
                return self._export, self._db.execute(statement).fetchall()[0][0]
            except BaseException:
                self._export.unlink(missing_ok=True)
                raise

    @contextmanager
    def _on_one_thread(self) -> Iterator[None]:
        """Several would hold their rows in memory until their turn to write."""
        self._db.execute("SET threads = 1")
        try:
            yield
        finally:
            self._db.execute("RESET threads")

    def compile(self, sql: str) -> None:
        with self._transaction():
            self._db.sql(sql)

    def cancel(self) -> None:
        self._db.interrupt()
        with suppress(OSError):  # This process may be ended before the export can tidy up.
            self._export.unlink()

    def close(self) -> None:
        shutil.rmtree(self._spill, ignore_errors=True)

    @staticmethod
    def explain(error: Exception, *_: object) -> AmaError:
        message = re.split(r"\n\s*LINE \d|\n\s*Candidate functions", str(error))[0]
        # A copy that is missing cannot be opened "in read-only mode", which is no attempt to write.
        if "read-only" in message and not isinstance(error, duckdb.IOException):
            return WriteRefusedError(READ_ONLY)
        if isinstance(error, duckdb.PermissionException):
            return QueryError("a query can read only the files that were opened")
        if isinstance(error, duckdb.OutOfMemoryException | MemoryError):
            return QueryError("The query needed too much memory. Ask about less data at once.")
        if isinstance(error, duckdb.IOException | duckdb.SerializationException | OSError):
            return SourceError(
                "The working copy of your data is damaged, or its disk is full. Free some space, "
                "delete the files folder in AMA_HOME, and start again."
            )
        if re.search("Overflow in .* of DECIMAL|Needed scale", message):
            return QueryError("a result has too many digits to be exact; CAST its terms AS DOUBLE")
        if re.search(r"'sum\((INTERVAL|TIME)\)'", message):
            return QueryError("a duration is added up in seconds, as SUM(epoch(x))")
        return QueryError(" ".join(message.split()))
