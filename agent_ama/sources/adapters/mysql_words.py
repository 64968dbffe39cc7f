"""Which names need quotes. Each version reserves its own, and MariaDB does not say which."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pymysql
import sqlglot
from sqlglot import exp
from sqlglot.dialects.mysql import MySQL

from agent_ama.sources.schema import Schema

# Reserved nearly everywhere, so the server need not be asked.
_USUAL = """
asc both by call change character column condition current_user database databases dec decimal
desc describe div double dual each exit explain fetch float for force function grant groups if
ignore int integer interval key keys kill lead leading leave lines load lock long loop mod numeric
offset option out over partition precision procedure range rank read real release rename repeat
replace require return row rows schema separator show signal sql system trigger usage use while
window write
"""
_REJECTED = (pymysql.OperationalError, pymysql.ProgrammingError, sqlglot.errors.SqlglotError)


class ReservedWords:
    def __init__(self, fetch: Callable[[str], list[Any]]) -> None:
        self._fetch = fetch
        self._reserved = set(_USUAL.split())
        self._tried = set(self._reserved)

    def of(self, schema: Schema) -> frozenset[str]:
        names = {
            name.lower()
            for table in schema.tables
            for name in (table.namespace or "", table.bare_name, *(c.name for c in table.columns))
            if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        }
        if new := names - self._tried:
            self._tried |= new
            with suppress(*_REJECTED):  # MySQL 5.7 has no such table.
                rows = self._fetch("SELECT word FROM information_schema.keywords")
                keywords = {word.upper() for (word,) in rows} | set(MySQL.Tokenizer.KEYWORDS)
                new = {name for name in new if name.upper() in keywords or name.startswith("_")}
            self._reserved.update(self._needing_quotes(sorted(new)))
        return frozenset(self._reserved)

    def _needing_quotes(self, names: list[str]) -> list[str]:
        """Tried together, then in halves."""
        if not names or self._are_read_as_columns(names):
            return []
        if not (half := len(names) // 2):
            return names
        return self._needing_quotes(names[:half]) + self._needing_quotes(names[half:])

    def _are_read_as_columns(self, names: list[str]) -> bool:
        """By the guard and by the server. Some, such as utc_date, would run as a function."""
        row = ", ".join(f"7 AS `{name}`" for name in names)
        sql = f"SELECT {', '.join(names)}, 7 FROM (SELECT {row}) AS t"
        try:
            parsed = sqlglot.parse_one(sql, dialect="mysql").expressions[:-1]
            if [part.name for part in parsed if isinstance(part, exp.Column)] != names:
                return False
            return self._fetch(sql) == [(7,) * (len(names) + 1)]
        except _REJECTED:
            return False
