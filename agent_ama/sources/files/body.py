"""A delimited file's rows, as plain UTF-8 that DuckDB can read without guessing."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from agent_ama.errors import SourceError
from agent_ama.events import Step
from agent_ama.sources.files.decoding import copy_stream
from agent_ama.sources.files.formats import tidy
from agent_ama.sources.files.kinds import MAX_COLUMNS
from agent_ama.sources.files.layout import (
    HEAD_ROWS,
    Cells,
    Layout,
    find_delimiter,
    find_layout,
    read_rows,
)
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.support.tasks import report

MAX_LINE_BYTES = 10_000_000
TAIL_BYTES, TAIL_ROWS = 200_000, 30


class EmptyError(SourceError):
    """There is nothing in it."""


class _QuoteError(SourceError):
    pass


class Body:
    """The rows under a file's header, written out as UTF-8 at `path`."""

    def __init__(
        self, context: LoadContext, original: Path, encoding: str, delimiter: str = ""
    ) -> None:
        csv.field_size_limit(MAX_LINE_BYTES)
        self._context, self._original, self._encoding = context, original, encoding
        self.path = context.folder / "body.csv"
        with self._open() as text:
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), 10 * HEAD_ROWS))
        if re.match(r"(?i)\s*<(!doctype|html|table|\?xml)|.*[\0-\x08]{3}", "".join(lines[:1])):
            raise SourceError(
                f"{context.name} is not a table of text. Save it again as CSV or .xlsx."
            )
        self.delimiter = delimiter or find_delimiter(lines[:HEAD_ROWS])
        head = [tidy_row(row) for row in islice(read_rows(iter(lines), self.delimiter), HEAD_ROWS)]
        if not any(map(any, head)):
            raise EmptyError(f"{context.name} is empty. Save or export it again.")
        if max(map(len, head)) > MAX_COLUMNS:
            raise SourceError(f"{context.name} is past the limit of {MAX_COLUMNS:,} columns.")
        self.layout: Layout = find_layout(head)
        # Cells under no heading may be filled further down.
        self.width = max(len(self.layout.names), *map(len, head[max(self.layout.skipped - 1, 0) :]))

    def _open(self) -> TextIO:
        return self._original.open(encoding=self._encoding)

    def copy(self) -> None:
        with self._open() as text, self.path.open("w", encoding="utf-8", newline="") as body:
            for _ in islice(read_rows(text, self.delimiter), self.layout.skipped):
                pass
            copy_stream(text, body, self._context.name, self._original.stat().st_size)

    def rewrite(self) -> None:
        """Slower than `copy`, but it pads short rows and names bad ones."""
        try:
            self._rewrite(csv.QUOTE_MINIMAL)
        except _QuoteError:
            if self.delimiter != "\t":
                raise
            self._rewrite(csv.QUOTE_NONE)  # Many programs put no quotes around tabbed values.

    def _rewrite(self, quoting: Any) -> None:
        name, width = self._context.name, self.width
        last_named = max((i for i, n in enumerate(self.layout.names) if n), default=width)
        header_cells = self._header_cells()
        with self._open() as text, self.path.open("w", encoding="utf-8", newline="") as body:
            for _ in islice(read_rows(text, self.delimiter), self.layout.skipped):
                pass
            # Spaces after a closing quote are the one slip that the strict reader should forgive.
            spaces = re.compile(
                f'(?<=[^"{re.escape(self.delimiter)}]") +(?={re.escape(self.delimiter)}|$)'
            )
            lines = (spaces.sub("", line) for line in text) if quoting != csv.QUOTE_NONE else text
            rows = csv.reader(
                lines, delimiter=self.delimiter, skipinitialspace=True, strict=True, quoting=quoting
            )
            writer = csv.writer(body, delimiter=self.delimiter, lineterminator="\n")
            number = self.layout.skipped
            try:
                for number, row in enumerate(rows, self.layout.skipped + 1):
                    if any(map(str.strip, row[max(header_cells, last_named + 1) :])):
                        raise SourceError(
                            f"Row {number:,} of {name} has more cells than its header. If a value "
                            f"there holds {self.delimiter!r}, put it in double quotes."
                        )
                    writer.writerow([*row, *[""] * (width - len(row))][:width])
                    if number % 50_000 == 0:
                        report(Step(f"Reading {name}, row {number:,}"))
            except csv.Error:
                raise _QuoteError(
                    f"Row {number + 1:,} of {name} has a double quote that is not closed, or a "
                    "value over 10 MB. Mend it, or export the file again."
                ) from None

    def _header_cells(self) -> int:
        """A header that ends in separators leaves room for cells; a shorter one does not."""
        if not self.layout.header:
            return self.width
        with self._open() as text:
            return max(map(len, islice(read_rows(text, self.delimiter), self.layout.skipped)))

    def tail(self) -> list[Cells]:
        with self.path.open("rb") as body:
            start = body.seek(max(self.path.stat().st_size - TAIL_BYTES, 0))
            lines = (
                body.read().decode(errors="ignore").removesuffix("\n").split("\n")[bool(start) :]
            )
        # An odd quote belongs to a value that spans lines, so those before it cannot be judged.
        odd = max((i for i, line in enumerate(lines) if line.count('"') % 2), default=-1)
        rows = read_rows(iter(lines[odd + 1 :][-TAIL_ROWS:]), self.delimiter)
        return [tidy_row([*row, *[""] * self.width][: self.width]) for row in rows]

    def rows(self) -> Iterator[Cells]:
        with self.path.open(encoding="utf-8", newline="") as body:
            for number, row in enumerate(read_rows(body, self.delimiter), 1):
                if number % 50_000 == 0:
                    report(Step(f"Looking for totals in {self._context.name}, row {number:,}"))
                yield tidy_row([*row, *[""] * self.width][: self.width])

    def remove(self, positions: Collection[int]) -> None:
        with (shorter := self.path.with_suffix(".shorter")).open(
            "w", encoding="utf-8", newline=""
        ) as body:
            kept = (row for position, row in enumerate(self.rows()) if position not in positions)
            csv.writer(body, delimiter=self.delimiter, lineterminator="\n").writerows(kept)
        shorter.replace(self.path)


def tidy_row(row: Cells) -> list[str]:
    return [tidy(cell) for cell in row]
