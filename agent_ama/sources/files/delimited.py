"""CSV and its relatives, as people really save them."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import duckdb

from agent_ama.errors import SourceError
from agent_ama.events import Step
from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.files import totals
from agent_ama.sources.files.amounts import is_amount
from agent_ama.sources.files.decoding import copy_stream, encoding_of
from agent_ama.sources.files.formats import tidy, tidy_sql
from agent_ama.sources.files.kinds import MAX_COLUMNS
from agent_ama.sources.files.layout import (
    HEAD_ROWS,
    Cells,
    Layout,
    find_delimiter,
    find_layout,
    read_rows,
)
from agent_ama.sources.files.typed_table import Field, TypedTable
from agent_ama.sources.files.workshop import Workshop
from agent_ama.tasks import report
from agent_ama.text import counted, shorten

MAX_LINE_BYTES = 10_000_000
TAIL_BYTES, TAIL_ROWS = 200_000, 30
# Up to this size every row is parsed in Python, which forgives more and reports better.
SMALL_BYTES = 1_000_000
SUBTOTAL_ROWS = 2_000


class EmptyError(SourceError):
    """There is nothing in it."""


def load_text(shop: Workshop, path: Path, table: str) -> None:
    encoding = shop.options(table).get("encoding") or encoding_of(path)
    remarks = [] if re.match("(?i)utf|ascii", encoding) else [f"read with encoding={encoding}"]
    DelimitedFile(shop, path, table, encoding).load(remarks)


class DelimitedFile:
    def __init__(self, shop: Workshop, path: Path, table: str, encoding: str, delimiter: str = ""):
        csv.field_size_limit(MAX_LINE_BYTES)
        self._shop, self._path, self._table, self._encoding = shop, path, table, encoding
        self._body = shop.folder / "body.csv"
        with self._open() as text:
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), 10 * HEAD_ROWS))
        if re.match(r"(?i)\s*<(!doctype|html|table|\?xml)|.*[\0-\x08]{3}", "".join(lines[:1])):
            raise SourceError(f"{shop.name} is not a table of text. Save it again as CSV or .xlsx.")
        self._delimiter = delimiter or find_delimiter(lines[:HEAD_ROWS])
        head = [_tidy(row) for row in islice(read_rows(iter(lines), self._delimiter), HEAD_ROWS)]
        if not any(map(any, head)):
            raise EmptyError(f"{shop.name} is empty. Save or export it again.")
        if max(map(len, head)) > MAX_COLUMNS:
            raise SourceError(f"{shop.name} is past the limit of {MAX_COLUMNS:,} columns.")
        self._layout: Layout = find_layout(head)
        # Cells under no heading may be filled further down.
        self._width = max(
            len(self._layout.names), *map(len, head[max(self._layout.skipped - 1, 0) :])
        )

    def _open(self) -> TextIO:
        return self._path.open(encoding=self._encoding)

    def load(self, remarks: Sequence[str] = ()) -> None:
        if self._path.stat().st_size > SMALL_BYTES:
            self._copy_body()
            try:
                return self._build(remarks)
            except duckdb.InvalidInputException:
                pass  # Uneven rows, which the slower way pads or names.
        self._rewrite_body()
        return self._build(remarks)

    def _copy_body(self) -> None:
        with self._open() as text, self._body.open("w", encoding="utf-8", newline="") as body:
            for _ in islice(read_rows(text, self._delimiter), self._layout.skipped):
                pass
            copy_stream(text, body, self._shop.name, self._path.stat().st_size)

    def _rewrite_body(self) -> None:
        name, width = self._shop.name, self._width
        last_named = max((i for i, n in enumerate(self._layout.names) if n), default=width)
        header_cells = self._header_cells()
        with self._open() as text, self._body.open("w", encoding="utf-8", newline="") as body:
            for _ in islice(read_rows(text, self._delimiter), self._layout.skipped):
                pass
            # Spaces after a closing quote are the one slip that the strict reader should forgive.
            spaces = re.compile(
                f'(?<=[^"{re.escape(self._delimiter)}]") +(?={re.escape(self._delimiter)}|$)'
            )
            rows = read_rows((spaces.sub("", line) for line in text), self._delimiter, strict=True)
            writer = csv.writer(body, delimiter=self._delimiter, lineterminator="\n")
            number = self._layout.skipped
            try:
                for number, row in enumerate(rows, self._layout.skipped + 1):
                    if any(map(str.strip, row[max(header_cells, last_named + 1) :])):
                        raise SourceError(
                            f"Row {number:,} of {name} has more cells than its header. If a value "
                            f"there holds {self._delimiter!r}, put it in double quotes."
                        )
                    writer.writerow([*row, *[""] * (width - len(row))][:width])
                    if number % 50_000 == 0:
                        report(Step(f"Reading {name}, row {number:,}"))
            except csv.Error:
                raise SourceError(
                    f"Row {number + 1:,} of {name} has a double quote that is not closed, or a "
                    "value over 10 MB. Mend it, or export the file again."
                ) from None

    def _header_cells(self) -> int:
        """A header that ends in separators leaves room for cells; a shorter one does not."""
        if not self._layout.header:
            return self._width
        with self._open() as text:
            return max(map(len, islice(read_rows(text, self._delimiter), self._layout.skipped)))

    def _tail(self) -> list[Cells]:
        with self._body.open("rb") as body:
            start = body.seek(max(self._body.stat().st_size - TAIL_BYTES, 0))
            lines = (
                body.read().decode(errors="ignore").removesuffix("\n").split("\n")[bool(start) :]
            )
        # An odd quote belongs to a value that spans lines, so those before it cannot be judged.
        odd = max((i for i, line in enumerate(lines) if line.count('"') % 2), default=-1)
        rows = read_rows(iter(lines[odd + 1 :][-TAIL_ROWS:]), self._delimiter)
        return [_tidy([*row, *[""] * self._width][: self._width]) for row in rows]

    def _build(self, remarks: Sequence[str]) -> None:
        layout, tail = self._layout, self._tail()
        closing, notes = totals.split_tail(tail, len(layout.names))
        choice = self._shop.options(self._table).get("totals")
        closing = [] if choice == "keep" else closing
        subtotals = None if choice == "keep" else self._subtotal_column([*closing, *notes])
        said = self._make_table([*closing, *notes], subtotals)
        if closing and subtotals is None and not self._are_totals(closing, tail):
            closing, said = [], self._make_table(notes, None)
        aside = [f"the title {_quoted(layout.title[0])}"] if len(layout.title) == 1 else []
        aside += [f"{len(layout.title)} rows above the header"] * (len(layout.title) > 1)
        aside += ["the subtotal rows"] * (subtotals is not None)
        aside += [f"the closing row {_quoted(row)}" for row in closing]
        if choice != "keep" and not closing and self._drop_bare_total(tail):
            aside.append("a closing row of totals")
        if notes := [row for row in notes if "```" not in max(row)]:
            aside.append(f"{counted(len(notes), 'line')} below the table")
        set_aside = [f"set aside {', '.join(aside)}"] * bool(aside)
        headless = ["it has no header, so the columns are numbered"] * (not layout.header)
        self._shop.tell(self._table, [*set_aside, *headless, *remarks, *said])

    def _rows(self, left_out: Sequence[Cells], subtotals: int | None) -> str:
        columns = [f"c{position}" for position in range(self._width)]
        types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
        source = (
            f"read_csv({literal(str(self._body))}, auto_detect = false, header = false, "
            f"delim = {literal(self._delimiter)}, quote = '\"', escape = '\"', new_line = '\\n', "
            f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}, "
            f"hive_partitioning = false, columns = {{{types}}})"
        )
        # Files that were joined end to end repeat their header.
        header = [self._layout.header] if self._layout.header and self._width > 1 else []
        tests = [_is_row(row, columns) for row in ([""] * self._width, *header, *left_out)]
        if subtotals is not None:
            pattern = literal(totals.MAYBE_TOTAL.pattern)
            tests.append(f"coalesce(regexp_full_match(trim(c{subtotals}), {pattern}), false)")
        return f"(FROM {source} WHERE NOT ({' OR '.join(tests)}))"

    def _subtotal_column(self, left_out: Sequence[Cells]) -> int | None:
        count = min(SUBTOTAL_ROWS, 50_000 // self._width)
        first = self._shop.fetch(f"FROM {self._rows(left_out, None)} LIMIT {count}")
        return totals.subtotal_column([[(cell or "").strip() for cell in row] for row in first])

    def _make_table(self, left_out: Sequence[Cells], subtotals: int | None) -> list[str]:
        blank = ("",) * self._width
        named = zip(self._layout.names + blank, self._layout.comments + blank, strict=False)
        self._fields = [Field(n, f"c{i}", c) for i, (n, c) in enumerate(islice(named, self._width))]
        # Where a decimal comma is usual, so is another separator.
        decimal = "point" if self._delimiter == "," else ""
        rows = self._rows(left_out, subtotals)
        return TypedTable(self._shop, self._table, rows, self._fields, decimal).build()

    def _sums(self) -> list[float]:
        """Of each column of the file; zero where it holds no numbers."""
        table = DUCKDB.quoted(self._table)
        made = iter(self._shop.fetch(f"DESCRIBE {table}"))
        sums = []
        for each in self._fields:
            name, kind, *_ = next(made) if each.is_kept else ("", "")
            sums.append(f"sum({DUCKDB.quoted(name)})" if kind in ("BIGINT", "DOUBLE") else "0")
        return [
            total or 0
            for total in self._shop.fetch(f"SELECT {', '.join(sums)}, count(*) FROM {table}")[0]
        ]

    def _are_totals(self, closing: Sequence[Cells], tail: Sequence[Cells]) -> bool:
        """A company, too, can be called Total."""
        *sums, count = self._sums()
        if not count:
            return False
        if any(any(totals.adds_up(row, [[total] for total in sums])) for row in closing):
            return True
        row, label = closing[0], totals.label_of(closing[0])
        if not totals.PLAINLY_TOTAL.fullmatch(label):
            return False
        before = tail[: tail.index(row)]
        has_gaps = any(
            not cell and all(r[i] for r in before if any(r)) for i, cell in enumerate(row)
        )
        if has_gaps or self._fields[row.index(label)].formats[0].sql_type != "VARCHAR":
            return True
        question = f"The last row of {self._shop.name} is called {label}, but is not the sum of the others."
        options = self._shop.options(self._table)
        return options.require("totals", question, "it is a total", "it is a record") == "skip"

    def _drop_bare_total(self, tail: Sequence[Cells]) -> bool:
        """A last row with no label, and only figures that are each the sum of those above."""
        row = next(filter(any, reversed(tail)), None)
        if not row or row[0] or not all(is_amount(cell) for cell in row if cell):
            return False
        *sums, count = self._sums()
        if count < 4 or not all(totals.adds_up(row, [[total / 2] for total in sums])):
            return False
        table = DUCKDB.quoted(self._table)
        self._shop.fetch(f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})")
        return True


def _tidy(row: Cells) -> list[str]:
    return [tidy(cell) for cell in row]


def _quoted(row: Cells) -> str:
    return repr(shorten(next(filter(None, row)), 40))


def _is_row(row: Cells, columns: Sequence[str]) -> str:
    """Cell by cell, so that most rows are cleared by their first."""
    first, *rest = (
        f"coalesce({tidy_sql(column)}, '') = {literal(cell)}"
        for column, cell in zip(columns, row, strict=False)
    )
    return f"CASE WHEN {first} THEN {' AND '.join(rest) or 'true'} ELSE false END"
