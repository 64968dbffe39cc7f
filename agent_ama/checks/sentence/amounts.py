"""What a figure can stand for: a cell, or something worked out from cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from agent_ama.checks.sentence.figures import SECONDS_IN, Figure
from agent_ama.checks.sentence.tables import Column, Rows
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import PeriodName

Kind = Literal[
    "cell", "total", "average", "difference", "change", "share", "ratio", "count", "other"
]


@dataclass(frozen=True)
class Amount:
    """It is of those `rows` of that `column`, set against the `base` if it has one.

    `rise` is 1 or -1 if it tells of a rise or a fall. It `is_likely` if the words around the
    figure call for such an amount, and is otherwise only possible. It `is_unnamed` if it is the
    cell of a row that the words do not name.
    """

    value: float
    kind: Kind
    column: Column | None = None
    rows: Rows = frozenset()
    base: "Amount | None" = None
    is_percent: bool = False
    rise: int = 0
    is_likely: bool = True
    is_unnamed: bool = False

    @property
    def is_a_level(self) -> bool:
        return self.kind in ("cell", "total", "average")

    @property
    def adds_up(self) -> bool:
        is_a_part = self.kind in ("cell", "total", "difference")
        return self.column.adds_up and is_a_part if self.column else not self.is_percent

    @property
    def time(self) -> PeriodName | None:
        """When it begins, by its column, its rows or its query."""
        if not self.column:
            return None
        table = self.column.table
        of_rows = min(
            (table.periods[row] for row in self.rows & table.periods.keys()), default=None
        )
        time = self.column.period or of_rows or table.start
        return time if time and (time.year or time.month) else None

    def likely_if(self, condition: object) -> "Amount":
        return self if condition or not self.is_likely else replace(self, is_likely=False)

    def as_written(self, figure: Figure) -> list[float]:
        """The numbers that could be written for it, in the figure's unit."""
        column, is_in_its_unit = self.column, self.is_a_level or self.kind == "difference"
        if self.is_percent:
            without_the_sign = [self.value, self.value / 100] if is_in_its_unit else []
            return [self.value] if figure.is_percent else without_the_sign
        if figure.is_percent:
            return self._as_a_percentage(column) if column and is_in_its_unit else []
        if column and is_in_its_unit and figure.seconds and column.unit_of_time in SECONDS_IN:
            return [self.value * SECONDS_IN[column.unit_of_time] / figure.seconds]
        return [self.value]

    def _as_a_percentage(self, column: Column) -> list[float]:
        """A ratio of 2.71 is 271%. An average of unknown unit may be in percent already."""
        field = column.field
        if field.operation in ("count", "distinct") or (field.operation == "sum" and field.unit):
            return []
        is_unscaled = field.operation == "ratio" and not name_hints(field.name).is_percent
        return [self.value * 100] if is_unscaled else [self.value, self.value * 100]


def sign(number: float) -> int:
    return (number > 0) - (number < 0)


def level(column: Column, rows: Rows) -> Amount | None:
    """The cell of one row, or the total of several if they add up."""
    values = [column.values[row] for row in rows if row in column.values]
    if not values or (len(rows) > 1 and not column.adds_up):
        return None
    kind: Kind = "total" if len(rows) > 1 else "cell"
    rise = sign(sum(values)) * column.field.rise
    return Amount(sum(values), kind, column, rows, is_percent=column.is_percent, rise=rise)


def averages(column: Column, rows: Rows) -> Iterator[Amount]:
    """Of groups' averages or rates only a weighted one is true, unless the groups are periods."""
    table, own = column.table, [row for row in rows if row in column.values]
    weights = [other.values for other in table.columns if other.adds_up and not column.adds_up]
    is_a_series = bool(table.periods) and not table.labels
    if column.adds_up or is_a_series or table.shape.are_records:
        weights.append(dict.fromkeys(own, 1.0))
    for weight in weights:
        if whole := sum(weight.get(row, 0) for row in own):
            mean = sum(column.values[row] * weight.get(row, 0) for row in own) / whole
            yield Amount(mean, "average", column, rows, is_percent=column.is_percent)


def _against(subject: Amount, base: Amount, value: float, kind: Kind) -> Amount:
    is_likely = subject.is_likely and base.is_likely
    return Amount(value, kind, subject.column, subject.rows, base, is_likely=is_likely)


def difference(subject: Amount, base: Amount) -> Amount:
    gap = subject.value - base.value
    found = _against(subject, base, gap, "difference")
    return replace(found, is_percent=subject.is_percent, rise=sign(gap))


def change(subject: Amount, base: Amount) -> Amount:
    percent = 100 * (subject.value - base.value) / abs(base.value)
    return replace(_against(subject, base, percent, "change"), is_percent=True, rise=sign(percent))


def share(part: Amount, whole: Amount) -> Amount:
    return replace(_against(part, whole, 100 * part.value / whole.value, "share"), is_percent=True)


def ratio(subject: Amount, base: Amount) -> Amount:
    return _against(subject, base, subject.value / base.value, "ratio")


def order_in_time(subject: Amount, base: Amount) -> int:
    """1 if the subject is of a later period than the base, -1 if of an earlier, and else 0."""
    first, second = subject.time, base.time
    if not (first and second):
        return 0
    if not (first.year and second.year):
        first, second = first._replace(year=0), second._replace(year=0)
    return (first[:3] > second[:3]) - (first[:3] < second[:3])
