"""Which key runs along the axis, which makes the series, and the values where they cross."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.outputs.charts import keys as key_kinds
from agent_ama.outputs.charts.keys import Key, joined
from agent_ama.outputs.charts.model import Series, position

MAX_SERIES, MAX_PERIOD_SERIES = 8, 12
MAX_CELLS = 1_000_000
_YEAR = r"(?:years?|(?:19|20)\d\d)"
_COMPARES = r"(?:against|vs|versus|compar\w+|side by side)"
_YEARS_COMPARED = re.compile(
    rf"(?i)\b(?:{_COMPARES}(?: \w+){{0,2}}\.? {_YEAR}|{_YEAR} {_COMPARES}"
    r"|year[ -]o(?:n|ver)[ -]year|yoy)\b"
)


@dataclass(frozen=True)
class Layout:
    """`rows` holds, for each series by name, the row at each place along the axis, if any."""

    across: Key
    split: Key | None
    firsts: Sequence[int]
    rows: dict[str, list[int | None]]

    @property
    def names(self) -> list[str]:
        return [self.across.names[row] for row in self.firsts]

    def series(self, label: str, values: Sequence[float | None]) -> list[Series]:
        return [
            Series(name or label, [None if row is None else values[row] for row in rows])
            for name, rows in self.rows.items()
        ]


def arrange(keys: Sequence[Key], question: str, kind: str | None, measures: int) -> Layout:
    keys = _with_years_apart(keys, question, kind, measures)
    across, split = _axes(keys, kind)
    every = range(len(across.names))
    if not split:
        order = _in_order(across, every)
        return Layout(across, None, order, {"": list(order)})
    firsts = _in_order(across, _firsts(across))
    at = {pair: row for row, pair in enumerate(zip(split.names, across.names, strict=True))}
    names = [split.names[row] for row in _in_order(split, _firsts(split))]
    rows = {name: [at.get((name, across.names[row])) for row in firsts] for name in names}
    return Layout(across, split, firsts, rows)


def _firsts(key: Key) -> list[int]:
    return sorted({name: row for row, name in reversed(list(enumerate(key.names)))}.values())


def _in_order(key: Key, rows: Sequence[int]) -> list[int]:
    if not key.places:
        return list(rows)
    return sorted(rows, key=lambda row: (key.places[row] is None, position(key.places[row] or 0)))


def _with_years_apart(
    keys: Sequence[Key], question: str, kind: str | None, measures: int
) -> Sequence[Key]:
    """Years lie over one another if the question compares them, or the month is given first."""
    merged = key_kinds.in_one(keys)
    time = merged[0]
    if merged[1:] or not time.is_dated or time.grain not in ("month", "quarter"):
        return merged
    is_month_first = len(keys) == 2 and keys[1].grain == "year"
    is_asked = measures == 1 and (_YEARS_COMPARED.search(question) or kind in ("stacked", "shares"))
    part, year = key_kinds.by_year(time)
    return [part, year] if (is_month_first or is_asked) and not part.decides(year) else merged


def _axes(keys: Sequence[Key], kind: str | None) -> tuple[Key, Key | None]:
    """The key along the axis, and the one that makes the series, if any."""
    names = [key for key in keys if not key.places]
    has_cohorts = any(key.is_cohort for key in keys)
    ordered = [key for key in keys if key.places and (key.grain or has_cohorts or not names)]
    if not ordered:
        return _axes_of_names(names, kind)
    across = min(ordered, key=lambda k: (k.is_cohort, not k.grain, -k.size, -keys.index(k)))
    others = [key for key in keys if key is not across and not across.decides(key)]
    # A list of things, each with its date, is no series in time.
    if _name_each_row(names) and kind not in ("line", "scatter"):
        is_dated = not others and across.size > 1 and not names[1:]
        return joined([names[0], across]) if is_dated else _naming(names), None
    return _split_by(others, across, keys, kind) if others else (across, None)


def _name_each_row(names: Sequence[Key]) -> bool:
    return bool(names) and joined(names).size == len(names[0].names)


def _split_by(
    others: Sequence[Key], across: Key, keys: Sequence[Key], kind: str | None
) -> tuple[Key, Key | None]:
    """Two periods are too few for an axis, so they stand side by side for each name."""
    split = joined(_telling(others))
    if not _are_crossed(across, split):
        return (across if across.grain else joined(keys[:3])), None
    is_brief = across.size <= 2 and not split.places and kind in (None, "bars")
    return (split, across) if is_brief else (across, split)


def _axes_of_names(names: Sequence[Key], kind: str | None) -> tuple[Key, Key | None]:
    """The last makes the series, if the rows fill enough of a grid or are to be stacked."""
    count, telling = len(names[0].names), _telling(names)
    if telling[1:]:
        across, split = joined(telling[:-1]), telling[-1]
        if split.size > MAX_SERIES and split.size > across.size:
            across, split = split, across
        is_full = 3 * count >= across.size * split.size and split.size <= MAX_SERIES
        repeats = 1.5 * max(across.size, split.size) <= count
        if _are_crossed(across, split) and ((is_full and repeats) or kind in ("stacked", "shares")):
            return across, split
    return _naming(names), None


def _naming(names: Sequence[Key]) -> Key:
    """As few as tell the rows apart, but two, for a first and a last name. Ids come last."""
    worded = [key for key in names if not _is_id(key)]
    choices = (joined(some) for some in (worded[:2], worded[:3], names[:2]) if some)
    return next((key for key in choices if key.size == joined(names).size), joined(names[:3]))


def _telling(keys: Sequence[Key]) -> list[Key]:
    """Without those that add nothing to another, such as a cohort's size or a customer's id."""
    kept: list[Key] = []
    for key in sorted(keys, key=lambda key: bool(key.places and not key.grain) or _is_id(key)):
        if key.size > 1 and not any(one.decides(key) for one in kept):
            kept.append(key)
    return kept or list(keys[:1])


def _is_id(key: Key) -> bool:
    return not key.places and all(map(str.isdecimal, key.names[:20]))


def _are_crossed(across: Key, split: Key) -> bool:
    """Whether they make a grid, with at most one row in each cell."""
    pairs = set(zip(across.names, split.names, strict=True))
    return len(pairs) == len(across.names) and across.size * split.size <= MAX_CELLS
