"""One database engine. Its connection lives in a child process, which can be killed."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_ama.errors import AmaError, QueryError, SourceError
from agent_ama.events import Result, Row
from agent_ama.sources.dialects import SQLITE, Dialect
from agent_ama.sources.limits import Limits
from agent_ama.sources.schema import Schema
from agent_ama.sources.worker import too_slow
from agent_ama.support.child import Child

CATALOGUE_SECONDS = 120
# Time for a cancel to take effect; and, for a server, to connect again.
GRACE_SECONDS, SERVER_GRACE_SECONDS = 1, 12


class Engine:
    """`adapter` names a class in `adapters/`, as "module:Class", which is given `arguments`."""

    def __init__(self, dialect: Dialect, adapter: str, *arguments: object) -> None:
        self.dialect = dialect
        self._adapter = f"agent_ama.sources.adapters.{adapter}"
        self._arguments = arguments
        self._child: Child | None = None

    def execute(self, sql: str, limits: Limits) -> Result:
        seconds = limits.timeout_seconds + self.dialect.reply_seconds
        counting = limits.counting_seconds and limits.counting_seconds + self.dialect.reply_seconds
        limits = replace(limits, timeout_seconds=seconds, counting_seconds=counting)
        result: Result = self._query("execute", seconds, sql, limits, spare_seconds=counting)
        return result

    def execute_some(self, queries: Sequence[str], limits: Limits) -> list[Result | None]:
        seconds = limits.timeout_seconds + self.dialect.reply_seconds
        limits = replace(limits, timeout_seconds=seconds)
        return list(self._query("execute_some", seconds, queries, limits, spare_seconds=1))

    def compile(self, sql: str, seconds: float) -> None:
        self._query("compile", seconds, sql, seconds)

    @contextmanager
    def stream(self, sql: str, seconds: float) -> Generator[tuple[Sequence[str], Iterator[Row]]]:
        def rows() -> Iterator[Row]:
            while batch := self._query("next_batch", seconds, seconds):
                yield from batch

        columns = self._query("open_stream", seconds, sql, seconds)
        try:
            yield columns, rows()
        except BaseException:
            self.close()
            raise
        with suppress(AmaError):
            self._query("close_stream", seconds)

    def read_schema(self) -> Schema:
        schema: Schema = self._catalogue("read_schema")
        return schema

    def schema_version(self) -> object:
        return self._catalogue("version")

    def _query(self, action: str, seconds: float, *given: object, spare_seconds: float = 0) -> Any:
        grace = SERVER_GRACE_SECONDS if self.dialect.is_server else GRACE_SECONDS
        try:
            if not (self._child and self._child.alive):
                self._catalogue("version")  # Starting up is not the query's time.
            return self._call(action, seconds + spare_seconds + grace, *given)
        except TimeoutError:
            raise too_slow(seconds) from None
        except EOFError:
            raise QueryError("The database engine stopped, perhaps for lack of memory.") from None

    def _catalogue(self, action: str) -> Any:
        try:
            return self._call(action, CATALOGUE_SECONDS)
        except (TimeoutError, EOFError):
            raise SourceError(
                f"{self.dialect.title} stopped answering while its tables were listed. Try again."
            ) from None

    def _call(self, action: str, seconds: float, *given: object) -> Any:
        if not (self._child and self._child.alive):
            session = "agent_ama.sources.worker:EngineWorker"
            self._child = Child(session, self._adapter, *self._arguments)
        return self._child.call("do", action, *given, timeout_seconds=seconds)

    def close(self) -> None:
        if self._child:
            self._child.close()


def sqlite_engine(path: Path, *, quoted_strings: bool = False) -> Engine:
    """With `quoted_strings`, an unknown "name" is a string, as in many published queries."""
    return Engine(SQLITE, "sqlite:Sqlite", path.resolve(), quoted_strings)
