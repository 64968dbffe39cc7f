"""What each column really holds, learnt from a bounded look at its rows. Declared types lie."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Literal

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell, Result, Step
from agent_ama.profile.secret_columns import is_secret
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Table
from agent_ama.support.tasks import report
from agent_ama.support.text import NUMBER

SAMPLE_ROWS = 1_000
MIN_SAMPLE_ROWS = 200
MAX_SAMPLE_CELLS = 500_000
CELLS_A_SECOND = 25_000  # Slow enough for a busy machine.
MAX_SCANNED_ROWS = 500_000
MAX_SCANNED_SERVER_ROWS = 50_000
MAX_SCANNED_COLUMNS = 100  # Of one table. In a wide one, each costs a look at all the others.
MAX_VALUES_PER_COLUMN = 50_000
MAX_VALUES = 500_000
MAX_VALUE_CHARACTERS = 100
SCANNING_SECONDS = 15

Kind = Literal["integer", "number", "numeric text", "date", "text", "binary", "secret", "unknown"]

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_NO_VALUE = {"", "null", "na", "n/a", "none", "-", "?"}
_SAMPLING = Limits(2, SAMPLE_ROWS + 1, MAX_VALUE_CHARACTERS, counting_seconds=0)
_SCANNING = replace(_SAMPLING, max_rows=MAX_VALUES_PER_COLUMN)


@dataclass(frozen=True)
class ColumnProfile:
    """`values` are distinct; `complete` says that the column holds no others.

    `sample` is its cells in the table's first rows, so the samples of one table line up.
    """

    kind: Kind = "unknown"
    values: tuple[Cell, ...] = ()
    complete: bool = False
    repeats: bool = False
    date_range: tuple[str, str] | None = None
    is_unique: bool = False
    may_be_blank: bool = True
    sample: tuple[Cell, ...] = field(default=(), repr=False)

    def respelt(self, meant: Mapping[str, str]) -> "ColumnProfile":
        def read(cell: Cell) -> Cell:
            return meant.get(cell, cell) if isinstance(cell, str) else cell

        values = tuple(dict.fromkeys(map(read, self.values)))
        has_merged = len(values) < len(self.values)
        return replace(
            self,
            values=values,
            sample=tuple(map(read, self.sample)),
            repeats=self.repeats or has_merged,
            is_unique=self.is_unique and not has_merged,
        )

    @cached_property
    def texts(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]

    @cached_property
    def has_zero_dates(self) -> bool:
        """MySQL's way to say "none"."""
        seen = (*self.texts, *(self.date_range or ())) if self.kind == "date" else ()
        return any(text.startswith("0000-00-00") for text in seen)

    @cached_property
    def stand_ins(self) -> list[str]:
        """Text such as 'N/A' that stands where a value is missing."""
        return [text for text in self.texts if text.strip().lower() in _NO_VALUE]


def survey(
    database: Database, tables: Sequence[Table], *, is_quick: bool = False
) -> dict[ColumnRef, ColumnProfile]:
    """Sample every table, then look further into the large ones while time and room last."""
    deadline = time.monotonic() + SCANNING_SECONDS
    found: dict[ColumnRef, ColumnProfile] = {}
    samples = _samples(database, tables)
    for done, table in enumerate(tables):
        report(Step("Looking through the tables", done, len(tables)))
        if time.monotonic() < deadline:
            found |= _sampled(table, next(samples))
    room, scanned = MAX_VALUES, Counter[str]()
    for done, (ref, contents) in enumerate(found.items()):
        wanted = contents.kind in ("text", "date", "numeric text") and not contents.complete
        if is_quick:  # DuckDB keeps the range of a column's dates, so that costs nothing.
            wanted = wanted and contents.kind == "date" and database.dialect == "duckdb"
        scanned[ref[0]] += wanted
        has_room = room > 0 and scanned[ref[0]] <= MAX_SCANNED_COLUMNS
        if wanted and has_room and time.monotonic() < deadline:
            report(Step("Indexing stored values", done, len(found)))
            found[ref] = _scan(database, ref, contents)
            room -= len(found[ref].values)
    return found


def sample_rows(table: Table) -> int:
    """Fewer of a table with over 500 columns."""
    return max(MIN_SAMPLE_ROWS, min(SAMPLE_ROWS, MAX_SAMPLE_CELLS // max(len(table.columns), 1)))


def _samples(database: Database, tables: Sequence[Table]) -> Iterator[Result | None]:
    for limits, alike in groupby(tables, _sampling_limits):
        yield from database.probe_each([_sampling_query(database, t) for t in alike], limits)


def _sampling_limits(table: Table) -> Limits:
    seconds = sample_rows(table) * len(table.columns) // CELLS_A_SECOND
    return replace(_SAMPLING, timeout_seconds=max(seconds, _SAMPLING.timeout_seconds))


def _open_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if not is_secret(column.name)]


def _sampling_query(database: Database, table: Table) -> str:
    columns = ", ".join(map(database.quote, _open_columns(table)))
    return f"SELECT {columns} FROM {database.quote(table.name)} LIMIT {sample_rows(table) + 1}"


def _sampled(table: Table, sample: Result | None) -> dict[ColumnRef, ColumnProfile]:
    names = _open_columns(table)
    found = {
        (table.name, c.name): ColumnProfile("secret") for c in table.columns if is_secret(c.name)
    }
    if sample:
        whole = len(sample.rows) <= sample_rows(table) and not sample.rows_cut
        columns = list(zip(*sample.rows, strict=True)) or [()] * len(names)
        for name, every_cell in zip(names, columns, strict=True):
            cells = [cell for cell in every_cell if cell is not None]
            values = tuple(dict.fromkeys(cells))
            held = describe(values, whole, repeats=len(values) < len(cells))
            is_unique = whole and len(values) == len(sample.rows)
            found[table.name, name] = replace(
                held,
                is_unique=is_unique,
                may_be_blank=not whole or None in every_cell,
                sample=every_cell if held.values else (),
            )
    return found


def _scan(database: Database, ref: ColumnRef, sampled: ColumnProfile) -> ColumnProfile:
    table, column = map(database.quote, ref)
    most = MAX_SCANNED_SERVER_ROWS if database.is_server else MAX_SCANNED_ROWS
    beyond = database.probe(f"SELECT 1 FROM {table} LIMIT 1 OFFSET {most}")
    is_small = beyond is not None and not beyond.rows
    if sampled.kind == "date":
        if database.is_server and not is_small:
            return sampled
        filled = f" WHERE {column} <> ''" if database.dialect == "sqlite" else ""
        span = database.probe(f"SELECT MIN({column}), MAX({column}) FROM {table}{filled}")
        ends = tuple(map(str, span.rows[0])) if span else ()
        known = ends and all(map(_DATE.fullmatch, ends))
        return replace(sampled, date_range=(ends[0], ends[1]) if known else None)
    first_rows = f"(SELECT {column} FROM {table} LIMIT {most}) AS t"
    # Sorted, since a parallel engine's order varies, and with it the prompt.
    order = " ORDER BY 1" if database.dialect == "duckdb" else ""
    scan = database.probe(f"SELECT DISTINCT {column} FROM {first_rows}{order}", _SCANNING)
    if not scan:
        return sampled
    whole = not scan.rows_cut and is_small
    values = dict.fromkeys((*sampled.values, *(row[0] for row in scan.rows if row[0] is not None)))
    held = describe(tuple(values), whole, sampled.repeats)
    may_be_blank = not whole or (None,) in scan.rows
    return replace(held, may_be_blank=may_be_blank, sample=sampled.sample if held.values else ())


def describe(values: tuple[Cell, ...], complete: bool, repeats: bool) -> ColumnProfile:
    kind = _kind(values)
    dates = sorted(v for v in map(str, values) if _DATE.fullmatch(v)) if kind == "date" else []
    date_range = (dates[0], dates[-1]) if dates and complete else None
    return ColumnProfile(kind, () if kind == "binary" else values, complete, repeats, date_range)


def _kind(values: Sequence[Cell]) -> Kind:
    real = [v for v in values if not (isinstance(v, str) and v.strip().lower() in _NO_VALUE)]
    texts = [value for value in real if isinstance(value, str)]
    if not real:
        return "unknown"
    if not texts:
        return "integer" if all(isinstance(value, int) for value in real) else "number"
    if any(text.startswith("<binary, ") for text in texts):
        return "binary"
    if all(map(NUMBER.fullmatch, texts)):
        return "numeric text"
    return "date" if sum(bool(_DATE.fullmatch(t)) for t in texts) > 0.9 * len(real) else "text"
