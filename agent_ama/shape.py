"""What a result means. `meaning/describe.py` works it out once, and every feature reads it."""

from dataclasses import dataclass
from typing import Literal

from agent_ama.corrections import ColumnRef

Role = Literal["label", "code", "flag", "period", "text", "figure"]
Operation = Literal[
    "stored", "count", "distinct", "sum", "average", "median", "lowest", "highest", "share",
    "ratio", "change", "difference", "running", "overall", "previous", "rank", "other",
]  # fmt: skip
Additivity = Literal["sums", "not over time", "never", "unknown"]
Unit = Literal[
    "", "money", "percent", "fraction", "seconds", "minutes", "hours", "days", "years", "duration"
]
"""A `fraction` of 0.25 is 25 `percent`. A `duration` is text, as an engine writes an interval."""
Test = Literal[
    "is", "is not", "over", "at least", "under", "at most", "between", "during", "blank", "filled",
    "contains", "starts with", "ends with", "yes", "no", "has none", "has some", "other",
]  # fmt: skip


@dataclass(frozen=True)
class Field:
    """One column of a result, or a part of one.

    `subject` is what it is of, in plain words: "unit price", or for a count "customer". It is
    empty where there are none so plain. `parts` are the fields that the `operation` works on, as
    [part, whole] for a share and [after, before] for a change. `filters` are those that pick its
    rows, and not the other fields'. `origins` are the stored columns that give it its value.

    `grain` is that of a period: as in `vocabulary/calendar.py`, or a "month number" and the like.
    `sign` is the +, −, × or ÷ that joins the parts, if one does.
    `rise` is the sign that means a rise, for a change or a difference. `typed` are numbers that
    were written into the query, which are no figures from the data. A document has it `called` by
    the query's own name for it.
    """

    name: str
    role: Role
    operation: Operation = "other"
    subject: str = ""
    origins: tuple[ColumnRef, ...] = ()
    additivity: Additivity = "unknown"
    unit: Unit = ""
    symbol: str = ""
    grain: str = ""
    is_key: bool = False
    parts: tuple["Field", ...] = ()
    filters: tuple["Filter", ...] = ()
    sign: str = ""
    rise: int = 0
    typed: tuple[float, ...] = ()
    called: str = ""

    @property
    def is_figure(self) -> bool:
        """Not a number that the rows are grouped by, such as a discount or a rating."""
        return self.role == "figure" and not self.is_key

    @property
    def adds_up(self) -> bool:
        return self.is_figure and self.additivity == "sums"

    def has(self, *operations: Operation) -> bool:
        return self.operation in operations or any(part.has(*operations) for part in self.parts)


@dataclass(frozen=True)
class Filter:
    """A test of `field`, against `values` or against the `other` field.

    "during" has the first and last day in ISO form, with None for an open end. "has none" and
    "has some" are of the things that the field counts. Any "other" test has only its `sql`, and
    not even that if it is no single condition.
    """

    test: Test
    field: Field | None = None
    values: tuple[str | int | float | None, ...] = ()
    other: Field | None = None
    sql: str = ""


@dataclass(frozen=True)
class Ranking:
    """What the rows are sorted or picked by, which is the field at `position`, if it is shown.

    With `kept`, only so many of the first were asked for: in all, or `within` each such group.
    """

    field: Field
    is_descending: bool
    position: int | None = None
    kept: int | None = None
    within: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Shape:
    """`noun` is what the rows were before any grouping, such as "order", if that is known.

    The rows `are_records` if nothing merged them. It `is_cut` if a limit may have left some out,
    after the first `skipped`. It `has_totals` if some rows add up others. The user's
    year starts in the month `year_starts`.
    `used` are the user's corrections that bear on it, and `guesses` the measures that were
    guessed, each with its definition.
    """

    fields: tuple[Field, ...]
    filters: tuple[Filter, ...] = ()
    ranking: Ranking | None = None
    noun: str = ""
    are_records: bool = False
    is_cut: bool = False
    skipped: int = 0
    has_totals: bool = False
    year_starts: int = 1
    used: tuple[str, ...] = ()
    guesses: tuple[tuple[str, str], ...] = ()

    def can_total(self, position: int) -> bool:
        """Whether the sum of that column is the figure for all the rows together."""
        return self.fields[position].adds_up and not (self.is_cut or self.has_totals)
