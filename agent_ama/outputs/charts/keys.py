"""The columns that say what a row is about: names, and periods however they are written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from itertools import pairwise

from agent_ama.events import Cell
from agent_ama.outputs.charts.model import Place
from agent_ama.outputs.plain import one_line
from agent_ama.wording.cells import show_cell
from agent_ama.wording.dates import MONTHS

BLANK = "(blank)"
_PERIOD = re.compile(
    r"(?i)\b(year|month|quarter|week|day|hour)( (?:number|num|no|name))?$|^(year|month) of"
)
_COHORT = re.compile(r"(?i)\b(cohort|vintage|first|signup|joined)\b")
_MONTHS = {name.lower()[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, 9)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {name[:size]: n for n, name in enumerate(_WEEKDAYS, 1) for size in (3, 9)}
_FORMS = {"year": "{0.year}", "quarter": "Q{1} {0.year}", "month": "{2} {0.year}"}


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


def named(label: str, cells: Sequence[Cell]) -> Key:
    names = {cell: one_line(show_cell(label, cell)) for cell in set(cells)} | {None: ""}
    return Key(label, [names[cell] or BLANK for cell in cells])


def numbered(label: str, cells: Sequence[Cell], grain: str = "") -> Key:
    places = [None if cell is None else float(cell) for cell in cells]
    return Key(label, named(label, cells).names, places, grain)


def joined(keys: Sequence[Key]) -> Key:
    if len(keys) == 1:
        return keys[0]
    names = [" ".join(parts) for parts in zip(*(key.names for key in keys), strict=True)]
    return Key(" and ".join(key.label for key in keys[:2]), names)


def period(label: str, cells: Sequence[Cell], *, has_cohorts: bool = False) -> Key | None:
    """None unless the cells are periods. Beside cohorts, month 1 is not January."""
    found = _PERIOD.search(label)
    unit = (found[1] or found[3]).lower() if found else ""
    texts = {cell: str(cell).strip().lower().removesuffix(".0") for cell in {*cells} - {None}}
    if not texts:
        return None
    if unit != "week" or all(len(text) >= 10 for text in texts.values()):
        moments = {cell: moment(text) for cell, text in texts.items() if isinstance(cell, str)}
        if len(moments) == len(texts) and all(moments.values()):
            unit = "quarter" if all("q" in text for text in texts.values()) else unit
            return dated(label, [moments.get(str(cell)) for cell in cells], unit)
    for grain, known in (("month", _MONTHS), ("weekday", _DAYS)):
        if all(text in known for text in texts.values()):
            places = [known[texts[cell]] if cell else None for cell in cells]
            return Key(label, named(label, cells).names, places, grain)
    if not unit or label.lower().startswith(("number", "total", "average")):
        return None
    if not all(re.fullmatch(r"\D{0,8}\d{1,4}(\D{1,6}\d\d?)?", text) for text in texts.values()):
        return None
    digits = {cell: list(map(int, re.findall(r"\d+", text))) for cell, text in texts.items()}
    if not all(text.isdecimal() for text in texts.values()) and any(d[1:] for d in digits.values()):
        if not all(d[0] > 1000 for d in digits.values()) or any("." in t for t in texts.values()):
            return None
        rank = {cell: n for n, cell in enumerate(sorted(digits, key=digits.__getitem__))}
        return Key(label, named(label, cells).names, [rank.get(cell) for cell in cells], unit)
    numbers = [None if cell is None else digits[cell][0] for cell in cells]
    whole = {number for number in numbers if number is not None}
    if unit == "year" and min(whole) > 1000 and all(map(str.isdecimal, texts.values())):
        return dated(label, [datetime(n, 1, 1) if n else None for n in numbers], unit)
    if unit == "month" and whole <= set(range(1, 13)) and not has_cohorts:
        return Key(label, [MONTHS[n - 1][:3] if n else BLANK for n in numbers], numbers, unit)
    if unit == "quarter" and whole <= {1, 2, 3, 4} and not has_cohorts:
        return Key(label, [f"Q{n}" if n else BLANK for n in numbers], numbers, unit)
    if any(isinstance(cell, int | float) and (cell < 0 or cell % 1) for cell in texts):
        return None
    return Key(label, named(label, cells).names, numbers, unit)


def moment(text: str) -> datetime | None:
    """The start of 2026-03-01, 2026-03, Mar 2026, 2026-Q1 or Q1 2026."""
    text = text.lower()
    with suppress(ValueError, KeyError):
        if re.match(r"\d{4}-\d\d(-|$)", text):
            whole = f"{text}-01" if len(text) == 7 else text.upper()
            return datetime.fromisoformat(whole).replace(tzinfo=None)
        if found := re.fullmatch(r"(\d{4})\W?q([1-4])|q([1-4])\W(\d{4})", text):
            return datetime(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
        if found := re.fullmatch(r"([a-z]+)\W(\d{4})", text):
            return datetime(int(found[2]), _MONTHS[found[1]], 1)
    return None


def dated(label: str, moments: Sequence[datetime | None], unit: str) -> Key:
    seen = sorted({one for one in moments if one})
    grain = _grain(seen, unit)
    form = _FORMS.get(grain, "{0:%Y-%m-%d}" if grain != "moment" else "{0}")
    names = {one: form.format(one, (one.month + 2) // 3, MONTHS[one.month - 1][:3]) for one in seen}
    return Key(label, [names[one] if one else BLANK for one in moments], moments, grain)


def _grain(seen: Sequence[datetime], unit: str) -> str:
    if any(one.time() != time() for one in seen):
        return "moment"
    if all(one.day == 1 for one in seen) and unit not in ("day", "week"):
        months, is_evident = {one.month for one in seen}, len(seen) > 2 and unit != "month"
        if months == {1} and (unit == "year" or (is_evident and unit != "quarter")):
            return "year"
        if months <= {1, 4, 7, 10} and (unit == "quarter" or is_evident):
            return "quarter"
        return "month"
    steps = {(later - earlier).days % 7 for earlier, later in pairwise(seen)}
    return "week" if steps == {0} and (unit == "week" or len(seen) > 2) else "day"


def in_one(keys: Sequence[Key]) -> list[Key]:
    """With a year, its quarter, month or week, and its day made into one line of time."""
    year = next((key for key in keys if key.grain == "year" and key.is_dated), None)
    parts = {key.grain: key for key in keys if key.grain and not key.is_dated}
    grain = next((grain for grain in ("month", "quarter", "week") if grain in parts), "")
    if not year or year.is_cohort or not grain:
        return list(keys)
    used = [year, parts[grain], *([parts["day"]] if grain == "month" and "day" in parts else [])]
    rows = [
        [p.year if isinstance(p, datetime) else int(p) for p in row if p is not None]
        for row in zip(*(key.places for key in used), strict=True)
    ]
    rank = {row: n for n, row in enumerate(sorted({tuple(row) for row in rows}))}
    places = [rank[tuple(row)] if len(row) == len(used) else None for row in rows]
    whole = Key(used[-1].label, joined(used).names, places, used[-1].grain)
    if grain != "week":
        with suppress(ValueError):
            starts = [_start(grain, *row) if len(row) == len(used) else None for row in rows]
            whole = dated(whole.label, starts, whole.grain)
    return [whole if key is year else key for key in keys if key is year or key not in used]


def _start(grain: str, year: int, part: int, day: int = 1) -> datetime:
    return datetime(year, 3 * part - 2 if grain == "quarter" else part, day)


def by_year(key: Key) -> list[Key]:
    """Months or quarters, and their years, so that one year can lie over another."""
    starts = [place if isinstance(place, datetime) else None for place in key.places]
    months = 3 if key.grain == "quarter" else 1
    parts = [(start.month - 1) // months + 1 if start else None for start in starts]
    years = [start.year if start else None for start in starts]
    return list(filter(None, (period(key.grain, parts), period("year", years))))
