"""Where the records are in a JSON value that is not simply a list of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from agent_ama.sources.files.types.dates import is_date
from agent_ama.support.text import unique_names
from agent_ama.vocabulary.amounts import is_amount

# An object with more keys than this, and nothing nested, is a table of keys and values.
MOST_FIELDS = 200
MANY_ROWS = 10
HEADERS = ("columns", "fields", "header", "headers", "column_names", "cols")
Records = list[dict[str, Any]]


def records_in(outer: dict[str, Any]) -> dict[str, Records]:
    """By the keys that lead to them. Lists of plain values count only if nothing else does."""
    return dict(_objects_in(outer)) or dict(_lists_in(outer))


def _objects_in(outer: dict[str, Any]) -> Iterator[tuple[str, Records]]:
    """Lists of records inside one object, as web services send them; or records by key."""
    values = list(outer.values())
    if _are_alike(values):
        rows = dict.fromkeys(key for value in values for key in value)
        if all(map(str.isdecimal, rows)):  # By column, as pandas writes them.
            yield "", [{name: column.get(row) for name, column in outer.items()} for row in rows]
        else:
            yield "", [{"_key": key, **record} for key, record in outer.items()]
        return
    for name, value in outer.items():
        if isinstance(value, dict):
            yield from ((f"{name} {inner}", records) for inner, records in _objects_in(value))
        elif _is_list_of(value, dict):
            yield name, value


def _are_alike(values: Sequence[Any]) -> bool:
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return False
    uses = Counter(key for value in values for key in value)
    if uses and min(uses.values()) == len(values):
        return True
    # A few sections, each with its own list of records, are tables rather than records.
    if len(values) < MANY_ROWS and any(
        _is_list_of(v, dict) for one in values for v in one.values()
    ):
        return False
    return max(uses.values(), default=0) > len(values) / 2


def _lists_in(outer: dict[str, Any]) -> Iterator[tuple[str, Records]]:
    lists = {name: value for name, value in outer.items() if isinstance(value, list)}
    if grids := {name: value for name, value in lists.items() if _is_list_of(value, list)}:
        header = next((lists[name] for name in HEADERS if name in lists), None)
        for name, rows in grids.items():
            records = from_rows(rows, header)
            if len(lists.get("index", ())) == len(records):
                labelled = zip(lists["index"], records, strict=True)
                records = [{"_key": key, **record} for key, record in labelled]
            yield name, records
    elif _are_columns(list(lists.values()), len(outer)):
        across = zip(*lists.values(), strict=True)
        yield "", [dict(zip(lists, row, strict=True)) for row in across]
    elif len(outer) > MOST_FIELDS and not any(isinstance(v, dict) for v in outer.values()):
        yield "", [{"_key": key, "value": value} for key, value in outer.items()]
    else:
        for name, value in outer.items():
            if isinstance(value, dict) and not _is_a_detail(value, outer):
                yield from ((f"{name} {inner}", records) for inner, records in _lists_in(value))


def _are_columns(lists: Sequence[list[Any]], keys: int) -> bool:
    """One record, too, may have two short lists of the same length among its fields."""
    lengths = set(map(len, lists))
    if len(lengths) != 1 or not max(lengths):
        return False
    return len(lists) == keys or (len(lists) > 1 and max(lengths) >= MANY_ROWS)


def _is_a_detail(value: dict[str, Any], outer: dict[str, Any]) -> bool:
    """One record's {"tags": {"colours": [...]}} is no table."""
    return len(value) == 1 and len(outer) > 1 and not isinstance(next(iter(value.values())), dict)


def from_rows(rows: Sequence[list[Any]], header: Sequence[Any] | None = None) -> Records:
    """With no `header`, the first row is one if it is all words."""
    if header is None and rows[1:] and any(rows[0]) and all(map(_is_a_name, rows[0])):
        header, rows = rows[0], rows[1:]
    given = [str(name) for name in header or ()]
    names = unique_names(given + [""] * (max(map(len, rows)) - len(given)))
    return [dict.fromkeys(names) | dict(zip(names, row, strict=False)) for row in rows]


def _is_a_name(cell: object) -> bool:
    if not isinstance(cell, str):
        return False
    is_year = len(cell) == 4 and cell.isdecimal() and cell.startswith(("19", "20"))
    return is_year or not (is_amount(cell) or is_date(cell))


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
