"""What is searched for a movement: rows, their figures, columns to split them by, and periods."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.analysis.drivers.dimensions import Dimension, Sale
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.corrections import ColumnRef
from agent_ama.shape import Field
from agent_ama.vocabulary.calendar import Period

MAX_COLUMNS, MAX_VALUES = 20, 150


@dataclass(frozen=True)
class Figure:
    """What each row holds, as `sql` and in a `short` query. `typical` is its usual size,
    and is given only if it may be negative.

    `weight` is how much a finding about it is worth, beside one about the main figure.
    """

    name: str
    sql: str
    short: str
    field: Field
    origins: frozenset[ColumnRef]
    adds_up: bool = False
    is_an_outcome: bool = False
    typical: float = 0
    weight: float = 1


@dataclass(frozen=True)
class Scope:
    """`periods` are the whole ones, and `period` is the SQL for a row's.

    It `has_totals` if each row sums up a week or a month.
    """

    fields: Fields
    sale: Sale
    figures: list[Figure]
    columns: list[Dimension]
    periods: Sequence[Period] = ()
    period: str = "NULL"
    date: str = ""
    is_daily: bool = False
    things: str = "rows"
    customer: Dimension | None = None
    has_totals: bool = False

    @property
    def amount(self) -> Figure | None:
        """The main figure, if it adds up."""
        return next((one for one in self.figures if one.adds_up and one.weight == 1), None)


def few_valued(dimensions: Sequence[Dimension]) -> list[Dimension]:
    few = [one for one in dimensions if 1 < one.size <= MAX_VALUES and not one.is_of_the_calendar]
    return sorted(few, key=lambda one: one.is_a_band)[:MAX_COLUMNS]
