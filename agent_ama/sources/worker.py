"""The child process's side of an engine: limits and plain values, around any adapter."""

import gc
import json
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from operator import length_hint
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any, Protocol

from agent_ama.errors import AmaError, QueryError, SourceError
from agent_ama.events import Cell, Result, Row, binary_cell
from agent_ama.sources.limits import Limits
from agent_ama.sources.schema import Schema
from agent_ama.support.exact import LongDecimal, as_number

BATCH_ROWS, BATCH_CHARACTERS = 5_000, 2_000_000
MAX_ROWS_AT_ONCE = 500
MOMENT_SECONDS = 0.3
_DIVIDING = re.compile(r"(?i)/|\b(avg|stddev\w*|var\w*|sqrt|power|exp|ln|log) *\(")
Cursor = tuple[Sequence[str], Iterator[Sequence[object]]]
Batch = Sequence[Sequence[Cell]]
"""Some rows, as the cells of each column. Work on a whole column is done at the speed of C."""
Export = tuple[Path, int]
"""A file that an engine wrote in its own scratch folder, and how many rows it has."""


class DroppedError(SourceError):
    """The connection is lost or out of date. A new one may well work."""


class TooSlowError(QueryError):
    """Running it again would take as long."""


class Adapter(Protocol):
    """Making one connects. Any method may raise the driver's own errors, for `explain`.

    One whose engine has a writer of its own may also have `export`, as `Duck` does.
    """

    def admit(self, sql: str) -> str:
        """The text to run, unless it could do more than read."""

    def rows(self, sql: str, seconds: float, at_most: int | None) -> AbstractContextManager[Cursor]:
        """The limits are for engines that can make use of them; the worker enforces both."""

    def compile(self, sql: str) -> None: ...
    def read_schema(self) -> Schema: ...

    def version(self) -> object:
        """Changes when the schema may have."""

    def cancel(self) -> None:
        """Called from another thread."""

    def close(self) -> None: ...

    @staticmethod
    def explain(error: Exception, *arguments: object) -> AmaError:
        """`arguments` are those that the adapter is made with."""


def rows_in(batches: Iterable[Batch]) -> Iterator[Row]:
    return chain.from_iterable(zip(*batch, strict=True) for batch in batches)


def too_slow(seconds: float) -> QueryError:
    return TooSlowError(
        f"The query was stopped after {seconds:g} seconds. Ask about less data at once."
    )


class EngineWorker:
    def __init__(self, adapter: str, *arguments: object) -> None:
        gc.set_threshold(50_000)  # Every few hundred rows would set off the collector.
        self._kind = resolve_name(adapter)
        self._arguments = arguments
        self._adapter: Adapter | None = None
        self._stream = ExitStack()
        self._streaming: Iterator[Sequence[object]] = iter(())
        self._stream_divides = False
        self._is_busy = False

    def do(self, action: str, *arguments: object) -> object:
        """Reads can be repeated, so a dropped connection gets one more try."""
        with suppress(DroppedError):
            return self._attempt(action, arguments)
        self._streaming = iter(())
        with suppress(Exception):
            self._stream.close()
        with suppress(Exception):
            assert self._adapter
            self._adapter.close()
        self._adapter = None
        if action == "next_batch":
            raise SourceError("The connection dropped before all rows had come. Try again.")
        return self._attempt(action, arguments)

    def _attempt(self, action: str, arguments: Sequence[object]) -> object:
        try:
            self._adapter = self._adapter or self._kind(*self._arguments)
            self._is_busy = True
            return getattr(self, f"_{action}")(self._adapter, *arguments)
        except AmaError:
            raise
        except RecursionError:
            raise QueryError("The query is nested too deeply. Write it more simply.") from None
        except Exception as error:
            raise self._kind.explain(error, *self._arguments) from None
        finally:
            self._is_busy = action in ("open_stream", "next_batch")

    def abandon(self) -> None:
        if self._adapter and self._is_busy:
            self._adapter.cancel()
        elif self._adapter:
            self._adapter.close()

    def _version(self, adapter: Adapter) -> object:
        return adapter.version()

    def _read_schema(self, adapter: Adapter) -> Schema:
        return adapter.read_schema()

    def _compile(self, adapter: Adapter, sql: str, seconds: float) -> None:
        with _deadline(adapter, seconds):
            adapter.compile(adapter.admit(sql))

    def _execute(self, adapter: Adapter, sql: str, limits: Limits) -> Result:
        text, seconds = adapter.admit(sql), limits.timeout_seconds
        kept: list[Row] = []
        room, longest = limits.max_result_characters, limits.max_cell_characters
        is_whole, cells_cut, divides = True, False, bool(_DIVIDING.search(text))
        with (
            _deadline(adapter, seconds),
            adapter.rows(text, seconds, limits.max_rows + 1) as (columns, rows),
        ):
            for raw in rows:
                if len(kept) == limits.max_rows or room < 0:
                    is_whole = False
                    break
                row = _plain_row(raw, divides)
                size = _size(row)
                if size > longest and (short := _cut(row, longest)) != row:
                    row, size, cells_cut = short, _size(short), True
                kept.append(row)
                room -= size
        total = len(kept) if is_whole else _count(adapter, text, limits.counting_seconds)
        return Result(sql, tuple(columns), tuple(kept), total, cells_cut)

    def _execute_some(
        self, adapter: Adapter, queries: Sequence[str], limits: Limits
    ) -> list[Result | None]:
        """As many as fit in a moment, and at least one. None stands for one that failed."""
        results: list[Result | None] = []
        until = monotonic() + MOMENT_SECONDS
        for sql in queries:
            try:
                results.append(self._execute(adapter, sql, limits))
            except Exception as error:
                cause = (
                    error
                    if isinstance(error, AmaError)
                    else self._kind.explain(error, *self._arguments)
                )
                if not isinstance(cause, QueryError):
                    raise
                results.append(None)
            if monotonic() > until:
                break
        return results

    def _open_stream(self, adapter: Adapter, sql: str, seconds: float) -> Sequence[str]:
        self._stream.close()
        self._stream_divides = bool(_DIVIDING.search(sql))
        with _deadline(adapter, seconds):
            cursor = adapter.rows(adapter.admit(sql), seconds, None)
            columns, self._streaming = self._stream.enter_context(cursor)
        return columns

    def _next_batch(self, adapter: Adapter, seconds: float) -> Batch:
        batch: list[list[Cell]] = []
        count = size = 0
        with _deadline(adapter, seconds):
            while count < BATCH_ROWS and size < BATCH_CHARACTERS:
                # A few rows at first, in case they are huge.
                rows = list(islice(self._streaming, min(count + 1, MAX_ROWS_AT_ONCE)))
                if not rows:
                    break
                batch = batch or [[] for _ in rows[0]]
                count += len(rows)
                for column, raw in zip(batch, zip(*rows, strict=True), strict=True):
                    column += (cells := _plain_row(raw, self._stream_divides))
                    is_text = isinstance(cells[0], str | None)
                    size += sum(map(length_hint, cells)) if is_text else 8 * len(cells)
        return batch

    def _export(
        self, adapter: Any, sql: str, names: Sequence[str], suffix: str, seconds: float
    ) -> Export | None:
        with _deadline(adapter, seconds):
            export = getattr(adapter, "export", None)
            return export(adapter.admit(sql), names, suffix) if export else None

    def _close_stream(self, _: Adapter) -> None:
        self._stream.close()


@contextmanager
def _deadline(adapter: Adapter, seconds: float) -> Iterator[None]:
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        with suppress(Exception):  # If cancelling fails, the chat kills this process.
            adapter.cancel()

    timer = threading.Timer(seconds, expire)
    timer.start()
    try:
        yield
    except Exception:
        if not expired.is_set():
            raise
    finally:
        timer.cancel()
        timer.join()  # A late cancel must not hit the next query.
    # MySQL ends some cancelled queries with part of a result instead of an error.
    if expired.is_set():
        raise too_slow(seconds)


def _count(adapter: Adapter, sql: str, seconds: float) -> int | None:
    if not seconds:
        return None
    counting = f"SELECT COUNT(*) FROM ({sql}) AS whole"
    try:
        with _deadline(adapter, seconds), adapter.rows(counting, seconds, 1) as (_, rows):
            total = next(rows)[0]
    except Exception:
        return None
    return total if isinstance(total, int) else None


_PLAIN = {str, int, float, bool, type(None)}


def _plain_row(row: Sequence[object], divides: bool) -> Row:
    """A server works a quotient out to 16 digits or more, which nobody stored or wants to read."""
    if _PLAIN.issuperset(map(type, row)):
        return tuple(row)  # type: ignore[arg-type]
    cells = map(_plain, row)
    return tuple(map(_shortened, cells) if divides else cells)


def _shortened(cell: Cell) -> Cell:
    """A float still has the cents of anything this small."""
    return float(cell) if isinstance(cell, LongDecimal) and abs(cell) < 1e12 else cell


def _plain(cell: object) -> Cell:
    if cell is None or isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, Decimal):
        return as_number(cell)
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return f"-{-cell}" if cell < timedelta() else str(cell).removesuffix(", 0:00:00")
    if isinstance(cell, bytes | bytearray | memoryview):
        return binary_cell(len(cell))
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=_plain)
    return str(cell)


def _size(row: Row) -> int:
    return sum([len(cell) if isinstance(cell, str) else 8 for cell in row])


def _cut(row: Row, longest: int) -> Row:
    return tuple(c[:longest] + "…" if isinstance(c, str) and len(c) > longest else c for c in row)
