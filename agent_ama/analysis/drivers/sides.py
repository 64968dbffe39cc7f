"""The two sets of rows that are compared, and the earlier periods that show what is usual."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.corrections import ColumnRef

MAX_EARLIER_PERIODS = 6


@dataclass(frozen=True)
class Side:
    """A period also has the SQL for its `date`, and as `ends` its first day and the one after."""

    name: str
    condition: str
    date: str = ""
    ends: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sides:
    """`unit` is the kind of period, and empty for groups. `made_of` are the columns they go by.

    `warning` is what must be known before any figure is read.
    """

    before: Side
    after: Side
    earlier: tuple[Side, ...] = ()
    unit: str = ""
    made_of: frozenset[ColumnRef] = frozenset()
    how: str = ""
    warning: str = ""
    notes: tuple[str, ...] = ()

    @property
    def pair(self) -> Sequence[Side]:
        return self.before, self.after
