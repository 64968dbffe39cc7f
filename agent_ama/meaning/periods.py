"""The period that a cell of a result names."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from agent_ama.events import Cell
from agent_ama.shape import Field
from agent_ama.vocabulary.calendar import (
    Period,
    day_in,
    first_month,
    grain_of_days,
    iso_period,
    period_around,
)
from agent_ama.vocabulary.period_names import PeriodName, parse_period

# What each way of numbering weekdays calls Monday.
_MONDAYS = {"weekday from Sunday 0": 1, "weekday from Sunday 1": 2, "weekday from Monday 1": 1,
            "weekday from Monday 0": 0}  # fmt: skip


def name_in(field: Field, cell: Cell) -> PeriodName | None:
    """Also for one that comes round again, such as month 7 or a Friday."""
    text = str(cell).strip().removesuffix(".0")
    if cell is None or field.role != "period":
        return None
    if not (text.isdecimal() and len(text) < 3):
        period = period_in(field, cell)
        if period and period.grain in ("year", "quarter", "month"):
            month = 0 if period.grain == "year" else period.first.month
            return PeriodName(period.first.year, month, length=3 if period.noun == "quarter" else 1)
        return parse_period(text)
    number = int(text)
    if field.grain == "month number" and 1 <= number <= 12:
        return PeriodName(month=number)
    if field.grain.startswith("quarter number") and 1 <= number <= 4:
        return PeriodName(month=3 * number - 2, length=3)
    if field.grain in _MONDAYS and number <= 7:
        return PeriodName(weekday=(number - _MONDAYS[field.grain] + 1) % 7 + 1)
    return None


def period_in(field: Field, cell: Cell) -> Period | None:
    """Its days, if the cell says which year it is of."""
    text = str(cell).strip().removesuffix(".0")
    if field.grain == "week label":  # 2024-05 is no month there.
        return None
    if day := day_in(text):
        is_a_start = field.grain and " number" not in field.grain
        whole = period_around(day, field.grain if is_a_start else "day")
        return whole if whole.first == day else period_around(day, "day")
    name = parse_period(text)
    with suppress(ValueError):
        if name and name.year:
            return name.resolve(date.max, first_month(field.grain))
    return iso_period(text) if field.grain == "month" else None


def grain_in(cells: Sequence[Cell], said: str) -> str | None:
    """That of texts which all name periods, or else None. `said` is the grain that a name gives."""
    texts = {cell for cell in cells if cell is not None}
    if not texts or not all(isinstance(text, str) for text in texts):
        return None
    if all(days := {day_in(text) for text in texts}):
        has_times = any(str(text)[11:].strip("0:.+Z") for text in texts)
        return "" if has_times else grain_of_days({day for day in days if day}, said)
    if said == "week" and all(str(text)[:4].isdecimal() for text in texts):
        return "week label"
    grains = set()
    for text in texts:
        if not (name := parse_period(str(text))):
            return None
        grains.add(name.grain if name.year else f"{name.grain or 'weekday'} name")
    return grains.pop() if len(grains) == 1 else None
