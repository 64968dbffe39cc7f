"""How each engine writes names and text."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from agent_ama.events import Cell

_RESERVED = """
add all alter and as autoincrement between case cast check collate commit constraint create cross
current_date current_time current_timestamp default deferrable delete distinct drop else end escape
except exists false foreign from full glob group having in index inner insert intersect into is
isnull join left like limit match natural not nothing notnull null on or order outer primary raise
references regexp returning right select set table then to transaction true union unique update
using values when where with
"""
_RESERVED_EVERYWHERE = frozenset(_RESERVED.split())


@dataclass(frozen=True)
class Dialect:
    """`name` is sqlglot's. `reply_seconds` is how long even a trivial query may take."""

    name: str
    title: str
    quote_mark: str = '"'
    bare_name: str = "[A-Za-z_][A-Za-z0-9_]*"
    escapes_with_backslash: bool = False
    is_server: bool = False
    reply_seconds: float = 0

    def quote(self, name: str, reserved: Collection[str] = ()) -> str:
        word = name.lower()
        is_reserved = word in _RESERVED_EVERYWHERE or word in reserved
        if re.fullmatch(self.bare_name, name) and not is_reserved:
            return name
        return self.quoted(name)

    def quoted(self, name: str) -> str:
        mark = self.quote_mark
        return mark + name.replace(mark, mark * 2) + mark

    def literal(self, value: Cell) -> str:
        if isinstance(value, str) and self.escapes_with_backslash:
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return literal(value)


def literal(value: Cell) -> str:
    """In standard SQL. Text for the user's own engine comes from `Database.literal`."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def as_text(sql: str, dialect: str) -> str:
    kind = {"mysql": "CHAR", "spark": "STRING"}.get(dialect, "TEXT")
    return f"CAST({sql} AS {kind})"


SQLITE = Dialect("sqlite", "SQLite")
DUCKDB = Dialect("duckdb", "DuckDB")
POSTGRES = Dialect("postgres", "PostgreSQL", bare_name="[a-z_][a-z0-9_]*", is_server=True)
MYSQL = Dialect("mysql", "MySQL", "`", escapes_with_backslash=True, is_server=True)
SPARK = Dialect(
    "spark", "Spark SQL", "`", escapes_with_backslash=True, is_server=True, reply_seconds=8
)
