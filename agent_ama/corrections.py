"""What the user has said that their data means, in the form that code acts on.

Each is kept as the `note` that said it, and read again against the data by `meaning/statements.py`.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, TypeVar

ColumnRef = tuple[str, str]
"""A table's name and the name of one of its columns."""
ColumnKind = Literal["code", "balance", "amount", "rate", "event date"]


@dataclass(frozen=True)
class Correction:
    note: str


@dataclass(frozen=True)
class SameValue(Correction):
    """In these columns, `written` is read as `meant`."""

    columns: tuple[ColumnRef, ...]
    written: str
    meant: str


@dataclass(frozen=True)
class DifferentValues(Correction):
    values: frozenset[str]


@dataclass(frozen=True)
class ColumnIs(Correction):
    columns: tuple[ColumnRef, ...]
    kind: ColumnKind


@dataclass(frozen=True)
class LinkIs(Correction):
    child: ColumnRef
    parent: ColumnRef


@dataclass(frozen=True)
class MeasureIs(Correction):
    """`formula` is for one row, with {0} and so on for its `columns`."""

    name: str
    formula: str
    columns: tuple[ColumnRef, ...]


@dataclass(frozen=True)
class YearStarts(Correction):
    month: int


@dataclass(frozen=True)
class AsOf(Correction):
    day: date
    data_end: date

    @property
    def has_lapsed(self) -> bool:
        """Next week's export, saved over this one, is no longer as of that day."""
        return self.data_end > self.day


Kind = TypeVar("Kind", bound=Correction)


@dataclass(frozen=True)
class Corrections:
    """Oldest first. Of two about the same thing, the later holds."""

    items: tuple[Correction, ...] = ()

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [item for item in self.items if isinstance(item, kind)]

    def latest(self, kind: type[Kind]) -> Kind | None:
        return next(reversed(self.every(kind)), None)

    @property
    def as_of(self) -> AsOf | None:
        said = self.latest(AsOf)
        return said if said and not said.has_lapsed else None

    def on_column(self, ref: ColumnRef) -> ColumnIs | None:
        return next((one for one in reversed(self.every(ColumnIs)) if ref in one.columns), None)

    @property
    def year_starts(self) -> int:
        return said.month if (said := self.latest(YearStarts)) else 1

    @property
    def today(self) -> date:
        """The day that ages and "last month" are counted from."""
        return self.as_of.day if self.as_of else date.today()

    @cached_property
    def spellings(self) -> dict[ColumnRef, dict[str, str]]:
        """For each column, what each written value is read as. A chain is followed to its end."""
        found: dict[ColumnRef, dict[str, str]] = {}
        for at, said in enumerate(self.items):
            apart = [one.values for one in self.items[at:] if isinstance(one, DifferentValues)]
            if not isinstance(said, SameValue) or {said.written, said.meant} in apart:
                continue
            for ref in said.columns:
                known = found.get(ref, {})
                meant = known.get(said.meant, said.meant)
                meant = said.meant if meant == said.written else meant
                moved = {old: meant if new == said.written else new for old, new in known.items()}
                pairs = (moved | {said.written: meant}).items()
                found[ref] = {old: new for old, new in pairs if old != new}
        return found
