"""The two sets of rows that are compared, and the earlier periods that show what is usual."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.corrections import ColumnRef
from agent_ama.vocabulary.calendar import DAY, Period

MAX_EARLIER_PERIODS = 6


@dataclass(frozen=True)
class Side:
    """A period also has the SQL for its `date`, and as `ends` its first day and the one after.

    A side that `pools` several periods or groups stands for their average.
    """

    name: str
    condition: str
    date: str = ""
    ends: tuple[str, ...] = ()
    pools: int = 1

    @classmethod
    def of(cls, span: Period, date: str) -> "Side":
        start, end = str(span.first), str(span.last + DAY)
        return cls(span.name, f"{date} >= '{start}' AND {date} < '{end}'", date, (start, end))


@dataclass(frozen=True)
class Sides:
    """`unit` is the kind of period, and empty for groups. `made_of` are the columns they go by.

    `warning` is what must be known before any figure is read. `spans` are the two periods, and
    `extent` the days that the data covers. `open_days` are how many each period had to make its
    figure in. It `is_monthly` if each row stands for a month.
    `pattern` says what stood out, if they were chosen for that.
    """

    before: Side
    after: Side
    earlier: tuple[Side, ...] = ()
    unit: str = ""
    made_of: frozenset[ColumnRef] = frozenset()
    how: str = ""
    warning: str = ""
    notes: tuple[str, ...] = ()
    spans: tuple[Period, ...] = ()
    extent: Period | None = None
    open_days: tuple[int, ...] = ()
    is_monthly: bool = False
    pattern: str = ""
    is_a_trend: bool = False

    @property
    def are_pooled(self) -> bool:
        return self.before.pools * self.after.pools > 1

    @property
    def pair(self) -> Sequence[Side]:
        return self.before, self.after
