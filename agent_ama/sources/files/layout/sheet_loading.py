"""Load the tables of a sheet or text file. A long, regular one goes straight to the engine."""

import csv
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import duckdb

from agent_ama.errors import SourceError
from agent_ama.sources.dialects import literal
from agent_ama.sources.files.layout.corrections import Given, need_every_row, parts_given
from agent_ama.sources.files.layout.figures import Figures
from agent_ama.sources.files.layout.row_source import (
    MAX_LINE_BYTES,
    TAIL_ROWS,
    Body,
    EmptyError,
    RowSource,
)
from agent_ama.sources.files.layout.rows import Row, without_gaps
from agent_ama.sources.files.layout.sheet import read_sheet
from agent_ama.sources.files.layout.sheet_report import as_read, report_on
from agent_ama.sources.files.layout.sheet_table import ColumnCaveat, SheetTable
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.sources.files.references import column_letters
from agent_ama.sources.files.types.column_format import is_row_sql
from agent_ama.sources.files.types.conversion import HIDDEN_ROW
from agent_ama.sources.files.types.typed_table import Field, TypedTable
from agent_ama.support.text import spoken, unique_names
from agent_ama.vocabulary.column_words import AMOUNTS

MIN_CODE_DIGITS = 5
_HIDDEN_COMMENT = "yes if the row is hidden or filtered out in the sheet"
_REFUSAL = (
    "{file} seems to hold totals, headings or further tables among its rows, and is too long to "
    "sort them out. Export it without them, or in smaller parts. If every row is a record, "
    "pass --read totals=keep."
)
_ONLY_THE_HEADER = (
    "{file} is over 30 MB, so only its header can be set, and no range or rows. "
    "Export it in smaller parts."
)
_TOO_LONG = (
    "{table} seems to hold totals, headings or further tables among its rows. It is too long to "
    "sort them out, so they are counted as records."
)


@dataclass(frozen=True)
class Loaded:
    """`columns` gives the name that each column of the source has in the table."""

    name: str
    table: SheetTable
    columns: dict[int, str]


def load_rows(
    context: LoadContext,
    source: RowSource,
    name: str,
    remarks: Sequence[str] = (),
    taken: set[str] | None = None,
    sheets: Collection[str] = (),
) -> list[Loaded]:
    """Further tables get names that are not yet `taken`. `sheets` are the workbook's."""
    given = parts_given(context.options(name), sheets or [name])
    loading = _Loading(context, source, name, remarks, given)
    if need_every_row(given):
        if not source.fits_in_memory:
            raise SourceError(_ONLY_THE_HEADER.format(file=context.name))
    elif not source.is_short and (loaded := loading.by_its_ends()):
        return [loaded]
    return loading.whole(set() if taken is None else taken)


class _Loading:
    def __init__(
        self,
        context: LoadContext,
        source: RowSource,
        name: str,
        remarks: Sequence[str],
        given: Given,
    ) -> None:
        self._given = given
        self._context, self._source, self._name, self._remarks = context, source, name, remarks

    def _tables(self, rows: list[Row]) -> list[SheetTable]:
        file = self._context.name
        if not (filled := without_gaps(rows)):
            raise EmptyError(f"{file} is empty. Save or export it again.")
        options = self._context.options(self._name)
        return read_sheet(filled, options, self._given, self._source, file)

    def whole(self, taken: set[str]) -> list[Loaded]:
        loaded = []
        for table in self._tables(self._source.all_rows()):
            name = _free(f"{self._name}_{table.suffix}", taken) if table.suffix else self._name
            hidden = self._source.hidden_rows
            if any(row.number in hidden for row in table.records):
                marks = {row: "yes" if row.number in hidden else "no" for row in table.records}
                table.add_column(HIDDEN_ROW, _HIDDEN_COMMENT, marks)
            path = self._context.folder / "body.csv"
            with path.open("w", encoding="utf-8", newline="") as body:
                writer = csv.writer(body, lineterminator="\n", quoting=csv.QUOTE_ALL)
                writer.writerows(row.cells for row in table.records)
            rows = f"(FROM {_read_csv(Body(path, ',', len(table.names)))})"
            loaded.append(self._load(name, table, rows, 0))
        return loaded

    def by_its_ends(self) -> Loaded | None:
        """None if the rows between may need more than types, and can be read for that."""
        source, rows = self._source, self._source.ends()
        if source.fits_in_memory and not any(row.filled for row in rows):
            return None
        table, *others = self._tables(rows)
        head = {row.number for row in rows[:-TAIL_ROWS] if row.number > 0}
        if not table.records or table.layout.body[0].number not in head:
            return None
        first, last = table.layout.body[0].number, table.records[-1].number
        is_regular = not others and last not in head and _is_regular(table)
        if source.fits_in_memory and (not is_regular or source.has_breaks(first, last)):
            return None
        if not is_regular:
            is_plain = not (others or table.is_reshaped or table.aside.keys() & table.layout.body)
            if not is_plain and self._context.options(self._name).get("totals") != "keep":
                raise SourceError(_REFUSAL.format(file=self._context.name))
            last = -1
            _leave_as_written(table)
        header = table.layout.levels[-1:]
        width = max(row.length for row in (*header, *table.records) if row.number > 0)
        if source.hidden_rows:
            table.names = [*table.names[: width - table.offset], HIDDEN_ROW]
            table.comments = [*table.comments[: width - table.offset], _HIDDEN_COMMENT]
        with suppress(duckdb.InvalidInputException):  # Uneven rows need a slower way.
            return self._load_body(table, source.body(first, last, width), width)
        if source.fits_in_memory:
            return None
        return self._load_body(table, source.padded_body(first, last, width), width)

    def _load_body(self, table: SheetTable, body: Body, width: int) -> Loaded:
        columns = [f"c{position}" for position in range(table.offset, width)]
        # Files that were joined end to end repeat their header.
        headers = [row.cells for row in table.layout.levels if len(columns) > 1]
        tests = [is_row_sql(cells, columns) for cells in ([""] * len(columns), *headers)]
        rows = f"(FROM {_read_csv(body)} WHERE NOT ({' OR '.join(tests)}))"
        table.names, table.is_whole = table.names[: body.width - table.offset], False
        return self._load(self._name, table, rows, table.offset)

    def _load(self, name: str, table: SheetTable, rows: str, start: int) -> Loaded:
        codes = _guarded_codes(table)
        fields = [
            Field(
                title, f"c{start + position}", table.comments[position], is_text=position in codes
            )
            for position, title in enumerate(table.names)
        ]
        at_hand = [row.cells for row in table.records] if table.is_whole else None
        said = TypedTable(self._context, name, rows, fields, self._source.decimal).build(at_hand)
        kept = [position for position, each in enumerate(fields) if each.is_kept]
        names = dict(zip(kept, unique_names([table.names[p] for p in kept]), strict=True))
        told = report_on(self._context, name, table, names)
        letters = {
            column: column_letters(self._source.place(table.offset + position))
            for position, column in names.items()
            if position < table.width
        }
        self._context.report.sheets[name] = as_read(self._name, table, letters)
        self._context.tell(name, [*told, *self._remarks, *said])
        return Loaded(name, table, {table.offset + p: column for p, column in names.items()})


def _guarded_codes(table: SheetTable) -> set[int]:
    """Columns of digits that the exporter marked as text, as in '50123. Some mark every number."""
    cells = defaultdict(list)
    for row in table.records:
        for column in (place - row.offset for place in row.guarded if place >= row.offset):
            cells[column].append(row.cells[column])
    amounts = {*table.figures.columns} if table.figures else set()
    are_all_marked = amounts <= cells.keys()
    return {
        column
        for column, digits in cells.items()
        if all(map(str.isdecimal, digits))
        and not AMOUNTS.search(spoken(table.names[column]))
        and (not are_all_marked or min(map(len, digits)) >= MIN_CODE_DIGITS)
    }


def _free(name: str, taken: set[str]) -> str:
    free = next(n for n in (name + "_" * more for more in count()) if n not in taken)
    taken.add(free)
    return free


def _is_regular(table: SheetTable) -> bool:
    """Only titles, notes and one closing total were set aside, and no record stands out."""
    if table.is_reshaped or table.doubts or table.caveats:
        return False
    body = [row for row in table.layout.body if row in table.aside]
    if body and (len(body) > 1 or body[0] is not table.layout.body[-1]):
        return False
    figures = Figures(table.records, table.names)
    sizes = [abs(sum(figures.of(row))) for row in table.records]
    return len(sizes) < 10 or max(sizes[0], sizes[-1]) <= sum(sizes) / 2


def _leave_as_written(table: SheetTable) -> None:
    above = {*table.layout.titles, *table.layout.labels}
    table.aside = {row: why for row, why in table.aside.items() if row in above and row.number > 0}
    table.doubts, table.comment = {}, ""
    table.remarks = ["it is too long to sort out its totals, headings or further tables"]
    table.caveats = [ColumnCaveat(_TOO_LONG)]


def _read_csv(body: Body) -> str:
    types = ", ".join(f"c{position}: 'VARCHAR'" for position in range(body.width))
    return (
        f"read_csv({literal(str(body.path))}, auto_detect = false, header = {body.has_header}, "
        f"delim = {literal(body.delimiter)}, new_line = '\\n', quote = '\"', escape = '\"', "
        f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}, "
        f"hive_partitioning = false, compression = 'none', columns = {{{types}}})"
    )
