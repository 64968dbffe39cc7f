"""The rows of a CSV file or one of its relatives."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from agent_ama.errors import SourceError
from agent_ama.events import Step
from agent_ama.sources.files.formats.decoding import copy_stream
from agent_ama.sources.files.formats.kinds import MAX_COLUMNS
from agent_ama.sources.files.formats.separators import Separators, find_separators
from agent_ama.sources.files.layout.row_source import MAX_LINE_BYTES, TAIL_ROWS, Body, head_rows
from agent_ama.sources.files.layout.rows import Row
from agent_ama.sources.files.layout.sheet_table import too_long
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.support.tasks import report

SHORT_BYTES, MAX_WHOLE_BYTES, TAIL_BYTES = 100_000, 30_000_000, 200_000
SAMPLE_LINES = 1_000


class TextRows:
    """A RowSource."""

    def __init__(self, context: LoadContext, path: Path, encoding: str) -> None:
        csv.field_size_limit(MAX_LINE_BYTES)
        self._name, self._path, self._encoding = context.name, path, encoding
        self._copy = context.folder / "body.csv"
        with self._open() as text:
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), SAMPLE_LINES))
            self._ends_lines_plainly = text.newlines == "\n"
        if re.match(r"(?i)\s*<\?xml|.*[\0-\x08]{3}", "".join(lines[:1])):
            raise SourceError(
                f"{self._name} is not a table of text. Save it again as CSV or .xlsx."
            )
        self._separators = find_separators(lines)
        self.delimiter = self._separators.delimiter
        # Where a decimal comma is usual, so is another separator.
        self.decimal = "point" if self.delimiter == "," else ""
        self._head_rows = head_rows(max((line.count(self.delimiter) for line in lines), default=1))
        size = path.stat().st_size
        self.is_short = size <= SHORT_BYTES or len(lines) <= min(self._head_rows + TAIL_ROWS, 999)
        self.fits_in_memory = size <= MAX_WHOLE_BYTES
        self.hidden_rows: Collection[int] = ()

    def _open(self) -> TextIO:
        return self._path.open(encoding=self._encoding)

    def _parsed(self, separators: Separators) -> Iterator[list[str]]:
        number = 0
        with self._open() as text:
            try:
                for number, cells in enumerate(separators.rows(text), 1):
                    if len(cells) > MAX_COLUMNS:
                        raise SourceError(
                            f"{self._name} is past the limit of {MAX_COLUMNS:,} columns."
                        )
                    if number % 50_000 == 0:
                        report(Step(f"Reading {self._name}, row {number:,}"))
                    yield cells
            except csv.Error:
                raise SourceError(
                    f"Row {number + 1:,} of {self._name} has a double quote that is not closed, or "
                    "a value over 10 MB. Mend it, or export the file again."
                ) from None

    def _first_rows(self, count: int | None) -> list[Row]:
        """Parted in the way that leaves the fewest rows unlike the rest."""
        best: list[list[str]] | None = None
        failure = None
        for separators in (self._separators, *self._separators.others()):
            try:
                rows = list(islice(self._parsed(separators), count))
            except SourceError as error:
                failure = failure or error
                continue
            if best is None or _uneven(rows) < _uneven(best):
                best, self._separators = rows, separators
            if not _uneven(best) or not any("\\" in "".join(r) or ' "' in "".join(r) for r in best):
                break
        if best is None:
            raise failure or SourceError(f"{self._name} could not be read.")
        return [Row.of(number, cells) for number, cells in enumerate(best, 1)]

    def place(self, column: int) -> int:
        return column

    def all_rows(self) -> list[Row]:
        return self._first_rows(None)

    def ends(self) -> list[Row]:
        return [*self._first_rows(self._head_rows), *self._tail()]

    def _tail(self) -> list[Row]:
        with self._path.open("rb") as stream:
            # The first bytes tell the byte order, and the line that they spoil is dropped.
            start = stream.read(4)
            stream.seek(max(self._path.stat().st_size - TAIL_BYTES, 4) // 4 * 4)
            text = (start + stream.read()).decode(self._encoding, errors="ignore")
        lines = re.sub(r"\r\n?", "\n", text).removesuffix("\n").split("\n")[1:][-TAIL_ROWS:]
        # An odd quote belongs to a value that spans lines, so those before it cannot be judged.
        odd = max((i for i, line in enumerate(lines) if line.count('"') % 2), default=-1)
        with suppress(csv.Error):
            rows = list(self._separators.rows(lines[odd + 1 :]))
            return [Row.of(number, cells) for number, cells in enumerate(rows, -len(rows))]
        return []

    def has_breaks(self, first: int, last: int) -> bool:
        with self._open() as text:
            self._skip(text, first)
            rest = text.read().encode()  # Bytes are far quicker to search than text past ASCII.
        records = rest.removesuffix(b"\n").rsplit(b"\n", _count_after(last))[0].lower()
        edge = self.delimiter.encode()
        if re.search(b'\n[%s" ]*\n' % re.escape(edge), records):
            return True
        lines = records.split(b"\n") if b"total" in records else []
        return any(b"total" in line and edge * 2 in edge + line + edge for line in lines)

    def _skip(self, text: TextIO, first: int) -> None:
        deque(islice(self._separators.rows(text), first - 1), 0)

    def body(self, first: int, last: int, width: int) -> Body:
        if self._separators != Separators(self.delimiter):
            return self.padded_body(first, last, width)
        is_plain = self._encoding.lower() in ("ascii", "utf-8") and self._ends_lines_plainly
        has_wildcards = re.search(r"[*?\[]", str(self._path))
        if is_plain and first == 2 and not _count_after(last) and not has_wildcards:
            return Body(self._path, self.delimiter, width, has_header=True)
        with self._open() as text, self._copy.open("w", encoding="utf-8", newline="") as body:
            self._skip(text, first)
            copy_stream(text, body, self._name, self._path.stat().st_size)
        return self._shortened(last, width)

    def padded_body(self, first: int, last: int, width: int) -> Body:
        failures = []
        for separators in (self._separators, *self._separators.others()):
            try:
                self._write(islice(self._parsed(separators), first - 1, None), first, width)
                return self._shortened(last, width)
            except SourceError as error:
                failures.append(error)
        raise failures[0]

    def _write(self, rows: Iterable[list[str]], first: int, width: int) -> None:
        with self._copy.open("w", encoding="utf-8", newline="") as body:
            writer = csv.writer(body, delimiter=self.delimiter, lineterminator="\n")
            for number, cells in enumerate(rows, first):
                if any(map(str.strip, cells[width:])):
                    raise too_long(number, self._name, self.delimiter)
                writer.writerow([*cells, *[""] * (width - len(cells))][:width])

    def _shortened(self, last: int, width: int) -> Body:
        if count := _count_after(last):
            with self._copy.open("r+b") as body:
                start = body.seek(max(self._copy.stat().st_size - 4 * TAIL_BYTES, 0))
                kept = body.read().removesuffix(b"\n").rsplit(b"\n", count)[0]
                body.truncate(start + len(kept) + 1)
        return Body(self._copy, self.delimiter, width)


def _count_after(last: int) -> int:
    """How many lines follow that row; none if it is not near the end."""
    return -last - 1 if last < 0 else 0


def _uneven(rows: Iterable[list[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if cells)
    return widths.total() - max(widths.values(), default=0)
