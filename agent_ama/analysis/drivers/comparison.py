"""The rows of the two sides, each with what it adds to the figure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent_ama.analysis.drivers.dimensions import Dimension, Sale
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.measure import Measure, Total
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.queries import double, equals, shown
from agent_ama.events import Cause, Cell
from agent_ama.sources.read_only import Database


@dataclass(frozen=True)
class Part:
    """The rows that have a value in one column, or a value in each of two."""

    dimensions: tuple[Dimension, ...]
    values: tuple[Cell, ...]

    @property
    def label(self) -> str:
        return ", ".join(map(shown, self.values))

    @property
    def name(self) -> str:
        pairs = zip(self.dimensions, self.values, strict=True)
        return " with ".join(_named(one, value) for one, value in pairs)

    def condition(self, database: Database) -> str:
        pairs = zip(self.dimensions, self.values, strict=True)
        return " AND ".join(equals(database, one.sql, value) for one, value in pairs)


def _named(column: Dimension, value: Cell) -> str:
    """ "Region North"; for a flag, "trial (no)"."""
    if (answer := str(value).lower()) not in ("true", "false"):
        return f"{column.name} {shown(value)}"
    name = re.sub(r"(?i)^is | flag$", "", column.name)
    return f"{name} ({'yes' if answer == 'true' else 'no'})"


def claimed(*parts: Part | None) -> tuple[Cause, ...]:
    """A band of numbers is no stored value, so a program could not use it."""
    return tuple(
        {
            one.column or one.name: value
            for one, value in zip(part.dimensions, part.values, strict=True)
        }
        for part in parts
        if part and not any(one.is_a_band for one in part.dimensions)
    )


@dataclass(frozen=True)
class Comparison:
    """One that `is_small` is worth the dearer tests, which large ones have no need of.

    It has a `known_cause` if the sides were chosen for that part's movement. It `has_totals`
    if each row sums up a week or a month.
    """

    fields: Fields
    sides: Sides
    dimensions: tuple[Dimension, ...]
    sale: Sale
    quantity: str
    is_small: bool = False
    known_cause: Part | None = None
    has_totals: bool = False

    @property
    def counts_sales(self) -> bool:
        return self.is_small and bool(self.sale.key) and not self.measure.key

    @property
    def database(self) -> Database:
        return self.fields.database

    @property
    def measure(self) -> Measure:
        return self.fields.subject.measure

    def units(
        self,
        columns: Mapping[str, str],
        sides: Sequence[Side] = (),
        without: Sequence[Part] = (),
    ) -> str:
        """A query with these columns, `side` counted from 0, `x`, and any `w`, `q` and `s`.

        `x` is added up, and divided by the sum of `w`. `q` is the quantity that it is the price of,
        and `s` the row's share of its sale.

        Where the figure counts something once, there is a row for each such thing. So a column in
        which one thing has several values gives more rows than there are things, and is found out.
        """
        sides, measure = sides or self.sides.pair, self.measure
        choices, anywhere = _sorting(sides)
        cases = " ".join(f"WHEN {test} THEN {n}" for n, test in enumerate(choices))
        keys, tests = {"side": f"CASE {cases} END", **columns}, [anywhere]
        if left_out := " OR ".join(f"({part.condition(self.database)})" for part in without):
            tests.append(f"CASE WHEN {left_out} THEN 0 ELSE 1 END = 1")
        totals = dict(zip("xw", map(self._added, measure.totals), strict=False))
        totals |= {"q": self.quantity} if self.quantity else {}
        if self.counts_sales:
            lines = f"COUNT(*) OVER (PARTITION BY {keys['side']}, {self.sale.key})"
            totals["s"] = f"1 / {double(self.database, lines)}"
        outputs = [f"{sql} AS {name}" for name, sql in (keys | totals).items()]
        if not measure.key:
            return self.fields.rows(outputs, tests)
        rows = self.fields.rows([*outputs, f"{self.fields.expose(measure.key)} AS k"], tests)
        return f"{rows} GROUP BY {', '.join(str(n + 1) for n in (*range(len(keys)), len(outputs)))}"

    def _added(self, total: Total) -> str:
        value = self.fields.expose(total.value)
        if "money" in self.fields.types_in(total.value):  # PostgreSQL's goes with no other number.
            value = f"CAST({value} AS NUMERIC)"
        if total.distinct:
            return f"COUNT(DISTINCT {self.fields.expose(total.distinct)}) * {value}"
        return f"SUM({value})" if self.measure.key else value


def _sorting(sides: Sequence[Side]) -> tuple[list[str], str]:
    """The test for each side in turn, and that for any. One stretch of dates is far quicker."""
    are_periods = all(one.ends for one in sides)
    if are_periods and all(one.ends[1] == other.ends[0] for one, other in pairwise(sides)):
        date, (start, _), (_, end) = sides[0].date, sides[0].ends, sides[-1].ends
        tests = [f"{date} < '{side.ends[1]}'" for side in sides]
        return tests, f"{date} >= '{start}' AND {date} < '{end}'"
    tests = [side.condition for side in sides]
    return tests, f"({' OR '.join(f'({test})' for test in tests)})"
