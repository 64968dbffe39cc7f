"""What columns of arrays and JSON hold inside."""

import csv
import json
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.secret_columns import may_be_secret
from agent_ama.profile.secret_values import find_secrets
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database

SAMPLED_CELLS = 300
SURVEY_SECONDS = 5
_SAMPLING = Limits(2, SAMPLED_CELLS + 1, counting_seconds=0)
_STARTS_NESTED = re.compile(r'\[\s*([\]\[{"\d-]|true|false|null)|\{')

Path = tuple[str, ...]
"""The keys that lead to a value. An array's elements have the array's own path."""


@dataclass(frozen=True)
class Nested:
    """`values` has every path, with each plain value found there. `lists` are those of arrays."""

    values: dict[Path, list[Cell]]
    lists: set[Path]
    complete: bool

    def holds_numbers(self, path: Path) -> bool:
        values = self.values.get(path, [])
        is_plain = bool(values) and path not in self.lists
        return is_plain and all(type(value) in (int, float) for value in values)


def survey_nested(
    database: Database, contents: Mapping[ColumnRef, ColumnProfile]
) -> dict[ColumnRef, Nested]:
    """A second look, since the first keeps only the start of each cell."""
    deadline, found = time.monotonic() + SURVEY_SECONDS, {}
    for ref, held in contents.items():
        first = [text for text in held.values[:20] if isinstance(text, str) and text]
        if not first or not all(map(_STARTS_NESTED.match, first)) or time.monotonic() > deadline:
            continue
        if inside := _sampled(database, ref):
            found[ref] = inside
    return found


def _sampled(database: Database, ref: ColumnRef) -> Nested | None:
    table, column = map(database.quote, ref)
    sql = f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT {SAMPLED_CELLS + 1}"
    if not (sample := database.probe(sql, _SAMPLING)):
        return None
    whole = len(sample.rows) <= SAMPLED_CELLS and not sample.truncated
    inside = read_nested((row[0] for row in sample.rows), database.dialect, whole)
    return inside if inside.values else None


def nested_to_keep(nested: Mapping[ColumnRef, Nested], closed: Collection[ColumnRef]) -> list[Any]:
    """Of a column that is `closed`, or may hold a secret, only the name."""

    def is_open(inside: Nested) -> bool:
        keys = {key for path in inside.values for key in path}
        texts = {str(value) for values in inside.values.values() for value in values}
        return not (any(map(may_be_secret, keys)) or any(map(find_secrets, keys | texts)))

    return [
        (ref, list(inside.values.items()), list(inside.lists), inside.complete)
        if ref not in closed and is_open(inside)
        else (ref,)
        for ref, inside in nested.items()
    ]


def nested_from(kept: Iterable[Any], database: Database) -> dict[ColumnRef, Nested]:
    found = {}
    for (table, column), *fields in kept:
        if fields:
            values, lists, complete = fields
            paths = {tuple(path): cells for path, cells in values}
            found[table, column] = Nested(paths, set(map(tuple, lists)), complete)
        elif inside := _sampled(database, (table, column)):
            found[table, column] = inside
    return found


def read_nested(cells: Iterable[Cell], dialect: str, complete: bool) -> Nested:
    inside = Nested({}, set(), complete)
    for cell in cells:
        for path, value in _walk(_parsed(str(cell), dialect), ()):
            values = inside.values.setdefault(path, [])
            if isinstance(value, list):
                inside.lists.add(path)
            elif isinstance(value, str | int | float):
                values.append(value)
    return inside


def _parsed(text: str, dialect: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        # The driver leaves an array of enums as PostgreSQL writes it: {a,"b c"}.
        if dialect == "postgres" and text.startswith("{") and text.endswith("}"):
            return next(csv.reader([text[1:-1]], escapechar="\\"), [])
        return None


def _walk(value: object, path: Path) -> Iterator[tuple[Path, object]]:
    if path or isinstance(value, list | dict):
        yield path, value
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _walk(part, (*path, key))
    elif isinstance(value, list):
        for part in value:
            yield from _walk(part, path) if isinstance(part, list | dict) else [(path, part)]
