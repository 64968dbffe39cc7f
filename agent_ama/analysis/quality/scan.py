"""One table under examination, and what is found wrong with it."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agent_ama.analysis.first_look import readable
from agent_ama.events import Cell, Evidence, Result
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import as_text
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
STAND_INS = ("", "n/a", "#n/a", "null", "?", "-")


@dataclass(frozen=True)
class Fault:
    """`evidence` holds the first of the rows at fault, and their number as its `total_rows`."""

    sentence: str
    evidence: Evidence
    severity: float


@dataclass
class Scan:
    """`size` is the number of rows examined: with `is_sample`, only the first of the table."""

    profile: Profile
    meaning: TableMeaning
    size: int
    is_sample: bool
    deadline: float
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.database = self.profile.database
        self.name = self.meaning.table.name
        self.quote = self.database.quote
        self.columns = ", ".join(map(self.quote, self.meaning.kinds))
        self.is_wide = len(self.meaning.kinds) > WIDE_COLUMNS
        table = self.quote(self.name)
        first_rows = f"(SELECT {self.columns} FROM {table} LIMIT {self.size})"
        self.source = f"{first_rows if self.is_sample else table} AS t"

    def run(self, sql: str, max_rows: int = MAX_VALUES) -> Result:
        seconds = min(QUERY_SECONDS, self.deadline - time.monotonic())
        if seconds <= 0:
            raise TooSlowError("The check was stopped after its time ran out.")
        return self.database.run(
            sql, Limits(seconds, max_rows, max_result_characters=MAX_CHARACTERS, counting_seconds=0)
        )

    def count(self, sql: str) -> int:
        return int(self.run(f"SELECT COUNT(*) FROM ({sql}) AS found").rows[0][0] or 0)

    def rows_where(self, condition: str, order: str = "") -> str:
        if not order:
            return f"SELECT {self.columns} FROM {self.source} WHERE {condition}"
        columns = ", ".join(map(self.quote, filter(self.is_sortable, self.meaning.kinds)))
        return f"SELECT {columns} FROM {self.source} WHERE {condition} ORDER BY {order}"

    def is_sortable(self, name: str) -> bool:
        """MySQL runs out of memory when it sorts rows that hold a long JSON value."""
        column = self.meaning.table.column(name)
        return not (self.database.dialect == "mysql" and column and column.declared_type == "json")

    def deciders(self, name: str) -> list[str]:
        """The other columns whose value may decide what this one holds, the likeliest first."""
        others = dict.fromkeys((*self.meaning.links, *self.meaning.groups[:MAX_DECIDERS]))
        return [other for other in others if other != name and other in self.meaning.kinds]

    def text(self, name: str) -> str:
        """A column as text, whatever its type."""
        return as_text(readable(self.database, self.meaning.table, name), self.database.dialect)

    def exact(self, name: str) -> str:
        """As `text`, but told apart by capitals and accents even where the engine would not."""
        return self.exactly(self.text(name))

    def exactly(self, text: str) -> str:
        if self.database.dialect == "mysql":
            return f"CAST({text} AS BINARY)"
        return text + (" COLLATE BINARY" if self.database.dialect == "sqlite" else "")

    def among(self, values: Sequence[Cell]) -> str:
        return f"IN ({', '.join(map(self.database.literal, values))})"

    def fault(
        self, title: str, sql: str, how: str, weight: float, say: Callable[[Result], str]
    ) -> Fault:
        """`weight` is how much this kind of fault matters; its share of the rows adds up to 2."""
        found = self.run(sql, EXAMPLE_ROWS if self.is_wide else FEW_ROWS)
        total = found.total_rows if found.total_rows is not None else self.count(sql)
        found = Result(sql, found.columns, found.rows[:EXAMPLE_ROWS], total, found.cells_cut)
        if self.is_sample:
            how += f"\nAmong its first {self.size:,} rows"
        # The profile has seen only some values, so a secret may yet lie among the examples.
        sentence, how = self.profile.stored_secrets.masked([say(found), how])
        evidence = Evidence(f"{title} in {self.name}", found, how)
        return Fault(sentence, evidence, weight + 2 * (total / self.size) ** 0.5)

    def which(self, found: Result) -> str:
        """A few of these rows, by what identifies them."""
        meaning = self.meaning
        keys = [name for name in meaning.kinds if meaning.is_key(name)]
        others = sorted(
            (*meaning.labels, *meaning.dates), key=lambda n: -len(meaning.held(n).values)
        )
        for name in (*keys, *others):
            if name in found.columns and (shown := examples(found, name)):
                return (
                    f" ({'such as ' if (found.total_rows or 0) > EXAMPLES else ''}{name} {shown})"
                )
        return ""

    def is_explained(self, name: str, is_odd: Callable[[Cell], bool]) -> bool:
        """Whether, in the profile's sample, another column's value decides which cells are odd.

        Open orders have no courier, and one product may cost far more than the others.
        """
        odd = list(map(is_odd, self.meaning.held(name).sample))
        for other in self.deciders(name):
            by_value: dict[Cell, list[bool]] = defaultdict(list)
            for value, flag in zip(self.meaning.held(other).sample, odd, strict=False):
                by_value[value].append(flag)
            decided = [
                flags for value, flags in by_value.items() if value is not None and all(flags)
            ]
            explained = sum(len(flags) for flags in decided if flags[1:])
            if explained >= max(3, 0.75 * sum(odd)):
                return True
        return False


def rows(found: Result) -> str:
    return counted(found.total_rows or 0, "row")


def examples(found: Result, name: str) -> str:
    cells = [row[found.columns.index(name)] for row in found.rows]
    field = shape_of(found).fields[found.columns.index(name)]
    shown = (say(field, cell) for cell in cells if cell is not None and cell != "")
    return ", ".join(shorten(text, 40) for text in list(dict.fromkeys(shown))[:EXAMPLES])
