"""A year, a quarter or a month that is stored beside the date that it is of."""

from collections.abc import Callable, Iterable
from datetime import date

from agent_ama.profile.columns import ColumnProfile
from agent_ama.support.text import spoken
from agent_ama.vocabulary.calendar import day_in
from agent_ama.vocabulary.names import name_hints

_PARTS: dict[str, Callable[[date], int]] = {
    "year": lambda day: day.year,
    "quarter number": lambda day: (day.month + 2) // 3,
    "month number": lambda day: day.month,
}


def is_part_of(grain: str, numbers: ColumnProfile, dates: ColumnProfile) -> bool:
    """Going by the first rows."""
    if not (part := _PARTS.get(grain)):
        return False
    pairs = zip(map(day_in, dates.sample), numbers.sample, strict=False)
    return {part(day) == number for day, number in pairs if day and number} == {True}


def grain_of_an_id(name: str, numbers: ColumnProfile, dates: Iterable[ColumnProfile]) -> str:
    """A month_id is the month itself if a date bears that out. Else it is a key to a calendar."""
    unit, _, last = spoken(name).rpartition(" ")
    if last != "id" or not numbers.repeats or not (grain := name_hints(unit).grain):
        return ""
    grain = grain if grain == "year" else f"{grain} number"
    return grain if any(is_part_of(grain, numbers, one) for one in dates) else ""
