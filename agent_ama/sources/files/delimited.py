"""CSV and its relatives: which rows are records, and what to say of the others."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import duckdb

from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.files import totals
from agent_ama.sources.files.body import MAX_LINE_BYTES, Body
from agent_ama.sources.files.decoding import encoding_of
from agent_ama.sources.files.formats import is_row_sql
from agent_ama.sources.files.layout import Cells
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.sources.files.typed_table import Field, TypedTable
from agent_ama.support.text import counted, shorten

# Up to this size every row is parsed in Python, which forgives more and reports better.
SMALL_BYTES = 1_000_000
# Subtotals are looked for throughout only if some label in this many first cells suggests them.
SUBTOTAL_CELLS = 100_000


def load_text(context: LoadContext, path: Path, table: str) -> None:
    encoding = context.options(table).get("encoding") or encoding_of(path)
    remarks = [] if re.match("(?i)utf|ascii", encoding) else [f"read with encoding={encoding}"]
    DelimitedFile(context, path, table, encoding).load(remarks)


class DelimitedFile:
    def __init__(
        self, context: LoadContext, path: Path, table: str, encoding: str, delimiter: str = ""
    ):
        self._context, self._table = context, table
        self._is_small = path.stat().st_size <= SMALL_BYTES
        self._body = Body(context, path, encoding, delimiter)
        self._layout = self._body.layout
        self._aside: list[str] = []
        self._remarks: list[str] = []

    def load(self, remarks: Sequence[str] = ()) -> None:
        if not self._is_small:
            self._body.copy()
            with suppress(duckdb.InvalidInputException):  # Uneven rows need the slower way.
                return self._build(remarks)
        self._body.rewrite()
        return self._build(remarks)

    def _build(self, remarks: Sequence[str]) -> None:
        layout, title = self._layout, self._layout.title
        self._aside = [f"the title {_quoted(title[0])}"] if len(title) == 1 else []
        if len(title) > 1:
            self._aside.append(f"{len(title)} rows above the header")
        self._remarks = [] if layout.header else ["it has no header, so the columns are numbered"]
        if layout.header_rows > 1:
            self._remarks.append(f"its header has {layout.header_rows} rows")
        closing, notes = totals.split_tail(self._body.tail(), len(layout.names))
        if self._context.options(self._table).get("totals") == "keep":
            said = self._make_table(notes)
        else:
            self._remove_subtotals(closing)
            said = self._make_table_without_totals(notes)
        if notes := [row for row in notes if "```" not in max(row)]:
            self._aside.append(
                f"{counted(len(notes), 'line')} below the table, from {_quoted(notes[0])}"
            )
        set_aside = [f"set aside {', '.join(self._aside)}"] if self._aside else []
        self._context.tell(self._table, [*set_aside, *self._remarks, *remarks, *said])

    def _remove_subtotals(self, closing: Sequence[Cells]) -> None:
        first = islice(self._body.rows(), SUBTOTAL_CELLS // self._body.width)
        if not any(totals.mark_of(row) and row not in closing for row in first):
            return
        found = totals.find_subtotals(self._body.rows())
        doubtful = [one for one in found if one.verdict == "doubtful" and one.row not in closing]
        positions = {one.position for one in found if one.verdict == "total"}
        if doubtful and self._ask_if_total(totals.mark_of(doubtful[0].row)):
            positions |= {one.position for one in doubtful}
        if kept := [
            one.row for one in found if one.position not in positions and one.row not in closing
        ]:
            self._remarks.append(f"kept {shorten(totals.mark_of(kept[0]), 40)!r}, which is no sum")
        if positions:
            self._body.remove(positions)
            self._aside.append(f"{counted(len(positions), 'row')} of totals and subtotals")

    def _make_table_without_totals(self, notes: Sequence[Cells]) -> list[str]:
        tail = self._body.tail()
        closing, _ = totals.split_tail(tail, len(self._layout.names))
        said = self._make_table([*closing, *notes])
        if closing and self._are_totals(closing, tail):
            self._aside += [f"the closing row {_quoted(row)}" for row in closing]
        elif closing:
            self._remarks.append(f"kept {_quoted(closing[0])}, which is no sum")
            return self._make_table(notes)
        elif (
            last := [row for row in tail if any(row) and row not in notes]
        ) and self._last_row_is_the_sum(last[-1]):
            if last[-1][0]:
                self._remarks.append(
                    f"kept {_quoted(last[-1])}, although it is the sum of the rest"
                )
            else:
                table = DUCKDB.quoted(self._table)
                self._context.fetch(
                    f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})"
                )
                self._aside.append("a closing row of totals")
        return said

    def _rows(self, left_out: Sequence[Cells]) -> str:
        columns = [f"c{position}" for position in range(self._body.width)]
        types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
        source = (
            f"read_csv({literal(str(self._body.path))}, auto_detect = false, header = false, "
            f"delim = {literal(self._body.delimiter)}, new_line = '\\n', "
            "quote = '\"', escape = '\"', "
            f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}, "
            f"hive_partitioning = false, columns = {{{types}}})"
        )
        # Files that were joined end to end repeat their header.
        header = [self._layout.header] if self._layout.header and self._body.width > 1 else []
        tests = [is_row_sql(row, columns) for row in ([""] * self._body.width, *header, *left_out)]
        return f"(FROM {source} WHERE NOT ({' OR '.join(tests)}))"

    def _make_table(self, left_out: Sequence[Cells]) -> list[str]:
        blank = ("",) * self._body.width
        named = zip(self._layout.names + blank, self._layout.comments + blank, strict=False)
        self._fields = [
            Field(n, f"c{i}", c) for i, (n, c) in enumerate(islice(named, self._body.width))
        ]
        # Where a decimal comma is usual, so is another separator.
        decimal = "point" if self._body.delimiter == "," else ""
        rows = self._rows(left_out)
        return TypedTable(self._context, self._table, rows, self._fields, decimal).build()

    def _sums(self) -> list[float]:
        """Of each column of the file; zero where it holds no numbers."""
        table = DUCKDB.quoted(self._table)
        made = iter(self._context.fetch(f"DESCRIBE {table}"))
        sums = []
        for each in self._fields:
            name, kind, *_ = next(made) if each.is_kept else ("", "")
            sums.append(
                f"sum({DUCKDB.quoted(name)})::DOUBLE"
                if kind.startswith(("BIGINT", "DOUBLE", "DECIMAL"))
                else "0"
            )
        return [
            total or 0
            for total in self._context.fetch(f"SELECT {', '.join(sums)}, count(*) FROM {table}")[0]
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
        return self._ask_if_total(label)

    def _ask_if_total(self, label: str) -> bool:
        question = (
            f"A row of {self._context.name} is called {label}, but is not the sum of the others."
        )
        meanings = {"skip": "it is a total", "keep": "it is a record"}
        return self._context.options(self._table).require("totals", question, meanings) == "skip"

    def _last_row_is_the_sum(self, row: Cells) -> bool:
        *sums, count = self._sums()
        matches = totals.adds_up(row, [[total / 2] for total in sums])
        return count >= 4 and bool(matches) and all(matches)


def _quoted(row: Cells) -> str:
    return repr(shorten(next(filter(None, row)), 40))
