"""One table under examination, and what is found wrong with it."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from agent_ama.analysis.first_look import number_sql, readable
from agent_ama.events import Cell, Evidence, Result
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import as_text
from agent_ama.sources.files.types.column_format import MISSING
from agent_ama.sources.limits import Limits
from agent_ama.sources.worker import TooSlowError
from agent_ama.support.text import counted, shorten
from agent_ama.wording.cells import say

QUERY_SECONDS = 20
MAX_VALUES = 50_000
MAX_CHARACTERS = 50_000_000
FEW_ROWS = 200
EXAMPLE_ROWS = 5
EXAMPLES = 3
WIDE_COLUMNS = 100
MAX_DECIDERS = 20
MAX_LISTED = 500
TOTALS_AT_ONCE = 500
# Among names, NA may be North America, and "none" an answer.
STAND_INS = ("", *sorted(mark for mark in MISSING - {"na", "none"} if mark.isascii()))


@dataclass(frozen=True)
class Fault:
    """`evidence` holds the first of the rows at fault, and their number as its `total_rows`.

    With no `columns`, whole rows are at fault. `meant` is what each wrong value should be read as.
    `lost` is the share of the table that is not there at all, or of a total that is cancelled.
    """

    sentence: str
    evidence: Evidence
    columns: tuple[str, ...]
    meant: Mapping[str, str] = field(default_factory=dict)
    lost: float = 0

    @property
    def count(self) -> int:
        return self.evidence.result.total_rows or 0


@dataclass
class Scan:
    """`size` is the number of rows examined: with `is_sample`, only the first of the table.

    `named` has each column's values that a finding is about, which later checks leave alone.
    """

    profile: Profile
    meaning: TableMeaning
    size: int
    is_sample: bool
    deadline: float
    notes: list[str] = field(default_factory=list)
    named: dict[str, set[Cell]] = field(default_factory=lambda: defaultdict(set))
    often_blank: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.database = self.profile.database
        self.name = self.meaning.table.name
        self.quote = self.database.quote
        self.columns = ", ".join(map(self.quote, self.meaning.kinds))
        self.is_wide = len(self.meaning.kinds) > WIDE_COLUMNS
        self.source = self.source_with(())

    def source_with(self, others: Sequence[str]) -> str:
        """The rows examined, with these columns beside those that are."""
        table, columns = self.quote(self.name), map(self.quote, (*self.meaning.kinds, *others))
        first_rows = f"(SELECT {', '.join(columns)} FROM {table} LIMIT {self.size})"
        return f"{first_rows if self.is_sample else table} AS t"

    def run(self, sql: str, max_rows: int = MAX_VALUES) -> Result:
        seconds = min(QUERY_SECONDS, self.deadline - time.monotonic())
        if seconds <= 0:
            raise TooSlowError("The check was stopped after its time ran out.")
        return self.database.run(
            sql, Limits(seconds, max_rows, max_result_characters=MAX_CHARACTERS, counting_seconds=0)
        )

    def count(self, sql: str) -> int:
        return int(self.run(f"SELECT COUNT(*) FROM ({sql}) AS found").rows[0][0] or 0)

    def totals(self, aggregates: Sequence[str], source: str = "") -> list[Cell]:
        found: list[Cell] = []
        for start in range(0, len(aggregates), TOTALS_AT_ONCE):
            some = ", ".join(aggregates[start : start + TOTALS_AT_ONCE])
            found += self.run(f"SELECT {some} FROM {source or self.source}").rows[0]
        return found

    def rows_where(self, condition: str, order: str = "") -> str:
        if not order:
            return f"SELECT {self.columns} FROM {self.source} WHERE {condition}"
        columns = ", ".join(map(self.quote, filter(self.is_sortable, self.meaning.kinds)))
        return f"SELECT {columns} FROM {self.source} WHERE {condition} ORDER BY {order}"

    def is_sortable(self, name: str) -> bool:
        """MySQL runs out of memory when it sorts rows that hold a long JSON value."""
        column = self.meaning.table.column(name)
        return not (self.database.dialect == "mysql" and column and column.declared_type == "json")

    def deciders(self, name: str = "") -> list[str]:
        """The other columns whose value may decide what this one holds, the likeliest first."""
        others = dict.fromkeys((*self.meaning.links, *self.meaning.groups[:MAX_DECIDERS]))
        return [other for other in others if other != name and other in self.meaning.kinds]

    def text(self, name: str) -> str:
        """A column as text, whatever its type."""
        return as_text(readable(self.database, self.meaning.table, name), self.database.dialect)

    def number(self, name: str) -> str:
        return number_sql(self.database, self.meaning.table, name)

    def exact(self, name: str) -> str:
        """As `text`, but told apart by capitals and accents even where the engine would not."""
        return self.exactly(self.text(name))

    def exactly(self, text: str) -> str:
        if self.database.dialect == "mysql":
            return f"CAST({text} AS BINARY)"
        return text + (" COLLATE BINARY" if self.database.dialect == "sqlite" else "")

    def among(self, values: Sequence[Cell]) -> str:
        return f"IN ({', '.join(map(self.database.literal, values))})"

    def quotable(self, values: Iterable[str]) -> list[str]:
        """Those that hold no secret, since a finding's query shows them."""
        values = list(values)
        masked = self.profile.stored_secrets.masked(values)
        return [value for value, shown in zip(values, masked, strict=True) if value == shown]

    def rows_with(self, name: str, values: Sequence[str]) -> str:
        """The rows with one of these texts, which no later check then reports."""
        self.named[name].update(values)
        if values[MAX_LISTED:]:
            self.notes.append(f"{name} in {self.name} has more such values than were counted.")
        condition = f"{self.exact(name)} {self.among(values[:MAX_LISTED])}"
        return self.rows_where(condition, self.quote(name))

    def fault(
        self, title: str, sql: str, how: str, columns: Sequence[str], say: Callable[[Result], str]
    ) -> Fault:
        found = self.run(sql, EXAMPLE_ROWS if self.is_wide else FEW_ROWS)
        total = found.total_rows if found.total_rows is not None else self.count(sql)
        found = Result(sql, found.columns, found.rows[:EXAMPLE_ROWS], total, found.cells_cut)
        if self.is_sample:
            how += f"\nAmong its first {self.size:,} rows"
        # The profile has seen only some values, so a secret may yet lie among the examples.
        sentence, how = self.profile.stored_secrets.masked([one_line(say(found)), how])
        evidence = Evidence(f"{title} in {self.name}", found, how)
        return Fault(sentence, evidence, tuple(columns))

    def which(self, found: Result) -> str:
        """A few of these rows, by what identifies them."""
        meaning = self.meaning
        keys = [n for n in meaning.kinds if meaning.is_key(n) and meaning.held(n).values[1:]]
        others = sorted(
            (*meaning.labels, *meaning.dates), key=lambda n: -len(meaning.held(n).values)
        )
        for name in (*keys, *others):
            if name in found.columns and (shown := examples(found, name)):
                return (
                    f" ({'such as ' if (found.total_rows or 0) > EXAMPLES else ''}{name} {shown})"
                )
        return ""

    def unexplained(self, odd: Mapping[str, str]) -> list[str]:
        """Of columns, each with a condition: those where no other column's value decides it.

        Open orders have no courier, and one product may cost far more than the others.
        """
        left = dict(odd)
        for other in self.deciders():
            if not (names := [name for name in left if name != other][:WIDE_COLUMNS]):
                continue
            counts = (f"COUNT(CASE WHEN {left[n]} THEN 1 END) AS n{i}" for i, n in enumerate(names))
            groups = (
                f"(SELECT MIN({self.text(other)}) AS v, COUNT(*) AS n, {', '.join(counts)} "
                f"FROM {self.source} GROUP BY {self.exact(other)}) AS alike"
            )
            is_shared = f"n > 1 AND LOWER(TRIM(v)) NOT {self.among(STAND_INS)}"
            sums = [
                (f"SUM(n{i})", f"SUM(CASE WHEN n{i} = n AND {is_shared} THEN n END)")
                for i in range(len(names))
            ]
            found = self.totals([one for both in sums for one in both], groups)
            for name, every, decided in zip(names, found[::2], found[1::2], strict=True):
                if int(decided or 0) >= max(3, 0.75 * int(every or 0)):
                    del left[name]
        return list(left)


def is_a_stand_in(cell: Cell) -> bool:
    return cell is None or str(cell).strip().lower() in STAND_INS


def one_line(text: str) -> str:
    return re.sub(r"\s", " ", text)


def quoted(values: Sequence[str]) -> str:
    shown = ", ".join(f'"{shorten(text, 40)}"' for text in values[:EXAMPLES])
    return f"such as {shown}" if values[EXAMPLES:] else shown


def rows(found: Result) -> str:
    return counted(found.total_rows or 0, "row")


def examples(found: Result, name: str) -> str:
    cells = [row[found.columns.index(name)] for row in found.rows]
    field = shape_of(found).fields[found.columns.index(name)]
    shown = (say(field, cell) for cell in cells if cell is not None and cell != "")
    return ", ".join(shorten(text, 40) for text in list(dict.fromkeys(shown))[:EXAMPLES])
