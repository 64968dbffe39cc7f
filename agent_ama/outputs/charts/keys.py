"""The columns that say what a row is about: names, and periods however they are written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property

from agent_ama.events import Cell
from agent_ama.meaning.periods import name_in, period_in
from agent_ama.meaning.plain_fields import field_of_cells
from agent_ama.outputs.charts.model import Place
from agent_ama.outputs.plain import one_line
from agent_ama.shape import Field, Unit
from agent_ama.vocabulary.calendar import (
    MONTH_NAMES,
    add_months,
    from_month,
    grain_of_days,
    period_around,
)
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import is_written_null, show_column

BLANK, NOT_GIVEN = "(blank)", "(not given)"
_COHORT = re.compile(r"(?i)\b(cohort|vintage|first|signup|joined)\b")
_NUMBERED = re.compile(r"\D{0,8}(\d{1,4})(?:[^\d.]{1,6}(\d\d?))?")


@dataclass(frozen=True, eq=False)
class Key:
    """A name for each row and, if they have an order, a place. `grain` is a period's length."""

    label: str
    names: Sequence[str]
    places: Sequence[Place | None] = ()
    grain: str = ""

    @cached_property
    def size(self) -> int:
        return len(set(self.names))

    @property
    def is_cohort(self) -> bool:
        return bool(self.grain and _COHORT.search(self.label))

    @property
    def is_dated(self) -> bool:
        return any(isinstance(place, datetime) for place in self.places)

    def decides(self, other: "Key") -> bool:
        return len(set(zip(self.names, other.names, strict=True))) == self.size


def named(label: str, cells: Sequence[Cell], field: Field | None = None) -> Key:
    field = field or field_of_cells(label, cells)
    names = {cell: one_line(show_column(field, [cell])[0]) for cell in set(cells)}
    names |= {cell: NOT_GIVEN for cell in names if is_written_null(cell)}
    return Key(label, [names[cell] or BLANK for cell in cells])


def numbered(label: str, cells: Sequence[Cell], unit: Unit = "") -> Key:
    places = [None if cell is None else float(cell) for cell in cells]
    field = Field(label, "figure", unit=unit if unit in ("percent", "fraction") else "")
    return Key(label, named(label, cells, field).names, places)


def joined(keys: Sequence[Key]) -> Key:
    if len(keys) == 1:
        return keys[0]
    names = [" ".join(parts) for parts in zip(*(key.names for key in keys), strict=True)]
    return Key(" and ".join(key.label for key in keys[:2]), names)


def period(label: str, cells: Sequence[Cell], field: Field | None = None) -> Key | None:
    """None unless the cells are periods."""
    field = field or field_of_cells(label, cells)
    filled = {cell for cell in cells if cell is not None}
    is_known = filled and field.role == "period"
    if is_known and (
        key := _on_the_calendar(label, cells, field) or _in_a_cycle(label, cells, field)
    ):
        return key
    grain = field.grain.partition(" ")[0] or name_hints(label).grain
    return _counted(label, cells, field, grain) if filled and grain else None


def _on_the_calendar(label: str, cells: Sequence[Cell], field: Field) -> Key | None:
    periods = {cell: period_in(field, cell) for cell in set(cells) - {None}}
    known = {cell: one for cell, one in periods.items() if one}
    if len(known) < len(periods):
        return None
    grains = {one.noun for one in known.values()}
    if grains == {"day"}:
        moments = {cell: _moment(str(cell), one.first) for cell, one in known.items()}
        return dated(label, [moments.get(cell) for cell in cells], field.grain or "day")
    names = [known[cell].short_name if cell in known else BLANK for cell in cells]
    starts = [datetime.combine(known[c].first, time()) if c in known else None for c in cells]
    return Key(label, names, starts, min(grains))


def _moment(text: str, day: date) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=None)
    return datetime.combine(day, time())


def _in_a_cycle(label: str, cells: Sequence[Cell], field: Field) -> Key | None:
    """Months, quarters and weekdays with no year."""
    found = {cell: name_in(field, cell) for cell in set(cells) - {None}}
    known = {cell: name for cell, name in found.items() if name and not name.year}
    if len(known) < len(found):
        return None
    grain = next(iter(known.values())).grain or "weekday"
    places = {
        cell: (name.weekday - 2) % 7 + 1 if name.weekday else (name.month - 1) // name.length + 1
        for cell, name in known.items()
    }
    names = named(label, cells, field).names
    if field.grain == "month number":
        names = [MONTH_NAMES[places[cell] - 1][:3] if cell else BLANK for cell in cells]
    return Key(label, names, [places.get(cell) for cell in cells], grain)


def _counted(label: str, cells: Sequence[Cell], field: Field, grain: str) -> Key | None:
    """Periods that are known only by their numbers: week 5, W05, 2024-05, or month 0."""
    found = {c: _NUMBERED.fullmatch(str(c).removesuffix(".0")) for c in set(cells) - {None}}
    numbers = {c: [int(n) for n in match.groups() if n] for c, match in found.items() if match}
    if len(numbers) < len(found) or any(str(cell).startswith("-") for cell in found):
        return None
    places = {cell: own[0] for cell, own in numbers.items()}
    if any(own[1:] for own in numbers.values()):
        if min(places.values()) <= 1000:  # Without a year first, their order is not known.
            return None
        places = {cell: n for n, cell in enumerate(sorted(numbers, key=numbers.__getitem__))}
    return Key(label, named(label, cells, field).names, [places.get(c) for c in cells], grain)


def dated(label: str, moments: Sequence[datetime | None], said: str, year_starts: int = 1) -> Key:
    seen = {one for one in moments if one}
    if any(one.time() != time() for one in seen):
        return Key(label, [str(one) if one else BLANK for one in moments], moments, "moment")
    grain = grain_of_days({one.date() for one in seen}, said)
    grain = from_month(said, year_starts) if year_starts != 1 else grain
    names = {one: period_around(one.date(), grain).short_name for one in seen}
    noun = grain.partition(" ")[0]
    return Key(label, [names[one] if one else BLANK for one in moments], moments, noun)


def in_one(keys: Sequence[Key]) -> list[Key]:
    """With a year, its quarter, month or week, and its day made into one line of time."""
    year = next((key for key in keys if key.grain == "year" and key.is_dated), None)
    parts = {key.grain: key for key in keys if key.grain and not key.is_dated}
    grain = next((grain for grain in ("month", "quarter", "week") if grain in parts), "")
    if not year or year.is_cohort or not grain:
        return list(keys)
    used = [year, parts[grain], *([parts["day"]] if grain == "month" and "day" in parts else [])]
    whole = _line_of_time(used)
    return [whole if key is year else key for key in keys if key is year or key not in used]


def _line_of_time(used: Sequence[Key]) -> Key:
    """Of a year and its parts: on the calendar where they make dates, and otherwise in order."""
    year, grain, finest = used[0], used[1].grain, used[-1]
    rows = [_numbers(row) for row in zip(*(key.places for key in used), strict=True)]
    opens = max(place.month for place in year.places if isinstance(place, datetime))
    if grain == "quarter" or (grain == "month" and opens == 1):
        with suppress(ValueError):
            starts = [_start(grain, opens, *row) if len(row) == len(used) else None for row in rows]
            return dated(finest.label, starts, finest.grain, opens)
    rank = {row: n for n, row in enumerate(sorted(set(rows)))}
    places = [rank[row] if len(row) == len(used) else None for row in rows]
    return Key(finest.label, joined(used).names, places, finest.grain)


def _numbers(places: Sequence[Place | None]) -> tuple[int, ...]:
    return tuple(p.year if isinstance(p, datetime) else int(p) for p in places if p is not None)


def _start(grain: str, opens: int, year: int, part: int, day: int = 1) -> datetime:
    """The first quarter of a year that `opens` in April starts in April."""
    first = date(year, 3 * part - 2 if grain == "quarter" else part, day)
    return datetime.combine(add_months(first, opens - 1), time())


def by_year(key: Key) -> list[Key]:
    """Months or quarters, and their years, so that one year can lie over another."""
    starts = [place if isinstance(place, datetime) else None for place in key.places]
    months = 3 if key.grain == "quarter" else 1
    parts = [(start.month - 1) // months + 1 if start else None for start in starts]
    years = [start.year if start else None for start in starts]
    cycle, year = (
        Field("", "period", grain=f"{key.grain} number"),
        Field("", "period", grain="year"),
    )
    return list(filter(None, (period(key.grain, parts, cycle), period("year", years, year))))
