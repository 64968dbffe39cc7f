"""Whether data is a later edition of other data, and which table is which."""

import re
from collections.abc import Iterable
from functools import lru_cache

from agent_ama.sources.files.derived.part_names import stem_of
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Table
from agent_ama.store.store import DataShape
from agent_ama.support.text import stems
from agent_ama.vocabulary.calendar_words import FOLDED_MONTHS

# Evidence is counted in shared columns with telling names.
ENOUGH_EVIDENCE = 3
COMMONPLACE_COLUMN = 0.25
_COMMONPLACE = stems("""
id no number key code name first last title label type kind category group status active note
description comment text date time timestamp day weekday week month year created updated at on
amount value total price quantity qty count email phone address city state region country column
a b c x y
""")
_SAY_NOTHING = stems("""
data database db dataset export exported download report result output query table sheet book file
untitled new copy final test main list dump backup
""")
_KINDS = {
    "dates": "DATE|TIMESTAMP",
    "times": "TIME",
    "durations": "INTERVAL",
    "numbers": r"\w*INT|DECIMAL|NUMERIC|DOUBLE|FLOAT|REAL",
    "text": r"\w*CHAR|\w*TEXT|STRING",
}


def shape_of(database: Database) -> DataShape:
    tables = database.known_schema.tables
    return DataShape(
        database.name,
        {table.name: [column.name for column in table.columns] for table in tables},
        kinds={table.name: [kind_of(c.declared_type) for c in table.columns] for table in tables},
    )


@lru_cache(maxsize=1_000)
def kind_of(declared_type: str) -> str:
    """What a column holds, in a word. Empty if its type does not say."""
    return next(
        (kind for kind, name in _KINDS.items() if re.match(name, declared_type.upper())), ""
    )


def has_its_columns(old: DataShape, new: DataShape, *, is_restricted: bool = False) -> bool:
    """Most of the old columns are still there, and chance would not explain that.

    Where `new` `is_restricted` to a part of its data, that part may be found in `old` instead.
    """
    shared = _shared(old, new)
    has_most = 3 * len(shared) >= 2 * _size(old)
    if not has_most and is_restricted:
        shared = _shared(new, old)
        has_most = 3 * len(shared) >= 2 * _size(new)
    evidence = sum(1 if is_telling(name) else COMMONPLACE_COLUMN for name in set(shared))
    if (stem := _stem(old.name)) == _stem(new.name):
        evidence += ENOUGH_EVIDENCE if stems(stem) - _SAY_NOTHING else 1
    return bool(shared) and has_most and evidence >= ENOUGH_EVIDENCE


def are_about_other_things(old: DataShape, new: DataShape) -> bool:
    """By their names, as `refunds` and `sales` are. `export` may be about anything."""
    was, now = _subject(old.name), _subject(new.name)
    return bool(was and now and was.isdisjoint(now))


def _subject(name: str) -> set[str]:
    return {word for word in stems(_stem(name)) - _SAY_NOTHING if len(word) > 2}


def _size(shape: DataShape) -> int:
    return sum(len(_folded(columns)) for columns in shape.tables.values())


def _shared(old: DataShape, new: DataShape) -> list[str]:
    """Each column of an old table that the closest new table has too."""
    tables = {name: _folded(columns) for name, columns in new.tables.items()}
    anywhere = {column for columns in tables.values() for column in columns}
    shared: list[str] = []
    for name, columns in old.tables.items():
        had = _folded(columns)
        if 2 * len(had & anywhere) < len(had):
            continue
        others = [tables[name]] if _fits(had, tables.get(name, set())) else tables.values()
        common = max((had & has for has in others if _fits(had, has)), key=len, default=set())
        shared += [column for column in columns if column.lower() in common]
    return shared


def _folded(names: Iterable[str]) -> set[str]:
    """Without those of columns such as `Jan 2026`, which each edition has its own of."""
    return {name.lower() for name in names if not _is_a_period(name)}


@lru_cache(maxsize=20_000)
def _is_a_period(column: str) -> bool:
    return (column.lower() in FOLDED_MONTHS or bool(re.search(r"\d", column))) and not stem_of(
        column
    )


def _fits(had: set[str], has: set[str]) -> bool:
    return 2 * len(had & has) >= max(len(had), len(has), 1)


def is_telling(column: str) -> bool:
    return bool(stems(re.sub(r"\d", " ", column)) - _COMMONPLACE)


def _stem(name: str) -> str:
    """Without dates, numbers and the file's kind."""
    return stem_of(re.sub(r"\.\w+$", "", name))


def successors(table: str, old: DataShape, new: DataShape) -> list[str]:
    """The tables that may stand for one whose name is gone."""
    had = _folded(old.tables.get(table, ()))

    def likeness(name: str, shape: DataShape) -> tuple[bool, float]:
        has = _folded(shape.tables[name])
        return stem_of(name) == stem_of(table), len(had & has) / (len(had | has) or 1)

    fitting = [n for n in new.tables if n not in old.tables and _fits(had, _folded(new.tables[n]))]
    best = max((likeness(name, new) for name in fitting), default=(False, 0))
    # Of January and February, or of budget and actual, neither is the other's next edition.
    has_a_twin = any(likeness(name, old) >= best for name in old.tables if name != table)
    return [] if has_a_twin else [name for name in fitting if likeness(name, new) == best]


def newer_siblings(table: Table, old: DataShape, new: DataShape) -> list[str]:
    """Tables that have appeared beside this one or its parts, and are not among those parts.

    They differ from it only by a date or a number.
    """
    own = {table.name, *(part for column in table.columns for part, _ in column.origins)}
    columns_by_stem = {stem_of(name): _folded(new.tables.get(name, ())) for name in sorted(own)}
    return [
        name
        for name, columns in new.tables.items()
        if name not in own
        and name not in old.tables
        and _fits(columns_by_stem.get(stem_of(name), set()), _folded(columns))
    ]
