"""The SQLite adapter. The connection itself lives in `sqlite_worker.py`."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from agent_ama.child import Child
from agent_ama.errors import AmaError, QueryError, SourceError, WriteRefusedError
from agent_ama.events import Result
from agent_ama.sources.door import READ_ONLY, Limits, literal
from agent_ama.sources.schema import Column, Link, Schema, Table

_CATALOGUE = Limits(max_rows=1_000_000)
_RESERVED = """
add all alter and as autoincrement between case cast check collate commit constraint create cross
current_date current_time current_timestamp default deferrable delete distinct drop else end escape
except exists false foreign from full glob group having in index inner insert intersect into is
isnull join left like limit match natural not nothing notnull null on or order outer primary raise
references regexp returning right select set table then to transaction true union unique update
using values when where with
"""
_RESERVED_WORDS = frozenset(_RESERVED.split())
# The tables in which full-text and R-Tree tables keep their workings.
_SHADOW = re.compile(
    r"(.+)_(config|content|data|docsize|idx|node|parent|rowid|segdir|segments|stat)"
)
# SQLite turns these writes away before it asks the authorizer.
_UNMODIFIABLE = re.compile(r"cannot modify |table .* may not be (modified|altered|dropped)")
_UNREADABLE_BECAUSE = {
    "SQLITE_NOTADB": "is not a SQLite database, or it is encrypted. Pass a SQLite file to --db.",
    "SQLITE_CORRUPT": "is damaged. Open a backup, or a fresh copy of it.",
    "SQLITE_BUSY": "is locked by another program. Try again when that has finished writing.",
    "SQLITE_CANTOPEN": "cannot be opened. Check that you may read it, or open a copy of it.",
    "SQLITE_READONLY_": "was left in mid-write. Open it once in the program that made it.",
    "SQLITE_IOERR": "could not be read from disk. Check the drive that it is on.",
    "FileNotFoundError": "is no longer there. Put it back, or start again with its new path.",
    "PermissionError": "cannot be opened. Check that you may read it.",
}


class SqliteEngine:
    """With `quoted_strings`, an unknown "name" is a string, as in many published queries."""

    dialect = "sqlite"
    title = "SQLite"

    def __init__(self, path: Path, *, quoted_strings: bool = False) -> None:
        self._path = path.resolve()
        self._quoted_strings = quoted_strings
        self._worker: Child | None = None

    def execute(self, sql: str, limits: Limits) -> Result:
        reply = self._send(limits, sql=sql, compile_only=False)
        rows = tuple(tuple(row) for row in reply["rows"])
        return Result(sql, tuple(reply["columns"]), rows, reply["total_rows"], reply["cells_cut"])

    def compile(self, sql: str, limits: Limits) -> None:
        self._send(limits, sql=sql, compile_only=True)

    def schema_version(self) -> object:
        return self._send(_CATALOGUE)["version"]

    def quote(self, name: str) -> str:
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _RESERVED_WORDS:
            return name
        return '"' + name.replace('"', '""') + '"'

    def read_schema(self) -> Schema:
        listing = self._rows(
            "SELECT name, type = 'view', type = 'table' AND rootpage = 0 FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_'"
        )
        virtual = {name for name, _, is_virtual in listing if is_virtual}
        tables, unreadable = [], []
        for name, is_view, _ in listing:
            if (shadow := _SHADOW.fullmatch(name)) and shadow[1] in virtual:
                continue
            try:
                tables.append(self._read_table(name, bool(is_view)))
            except QueryError:
                unreadable.append(name)
        unlinked = Schema(tuple(tables))
        links = dict.fromkeys(link for t in tables for link in self._read_links(t, unlinked))
        return Schema(unlinked.tables, tuple(links), tuple(unreadable))

    def _read_table(self, name: str, is_view: bool) -> Table:
        self.compile(f"SELECT * FROM {self.quote(name)}", _CATALOGUE)
        rows = self._rows(
            f"SELECT name, type, pk FROM pragma_table_xinfo({literal(name)}) WHERE hidden <> 1"
        )
        key = tuple(row[0] for row in sorted(rows, key=lambda row: row[2]) if row[2])
        return Table(name, tuple(Column(row[0], row[1]) for row in rows), key, is_view)

    def _read_links(self, table: Table, schema: Schema) -> Iterator[Link]:
        rows = self._rows(f"PRAGMA foreign_key_list({literal(table.name)})")
        for (_, parent_name), group in groupby(rows, key=lambda row: (row[0], row[2])):
            pairs = [(row[3], row[4]) for row in group]
            # SQLite accepts keys that name tables and columns which do not exist.
            if not (parent := schema.table(parent_name)):
                continue
            wanted = parent.primary_key if pairs[0][1] is None else [to for _, to in pairs]
            targets = tuple(column.name for name in wanted if (column := parent.column(name)))
            if len(targets) == len(pairs):
                yield Link(table.name, tuple(source for source, _ in pairs), parent.name, targets)

    def _rows(self, sql: str) -> tuple[Any, ...]:
        return self.execute(sql, _CATALOGUE).rows

    def _send(self, limits: Limits, **request: object) -> dict[str, Any]:
        if not (self._worker and self._worker.alive):
            self._worker = Child(Path(__file__).with_name("sqlite_worker.py"))
        request |= {
            "path": str(self._path),
            "limits": asdict(limits),
            "quoted_strings": self._quoted_strings,
        }
        try:
            reply = self._worker.ask(request, limits.timeout_seconds)
        except TimeoutError:
            raise QueryError(
                f"The query was stopped after {limits.timeout_seconds:g} seconds. "
                "Ask about less data at once."
            ) from None
        except EOFError:
            raise QueryError("The database engine stopped during the query.") from None
        if "error" in reply:
            raise self._explain(reply["code"], reply["error"])
        return reply

    def _explain(self, code: str, message: str) -> AmaError:
        if code in ("SQLITE_AUTH", "SQLITE_READONLY") or _UNMODIFIABLE.match(message):
            return WriteRefusedError(READ_ONLY)
        for prefix, cause in _UNREADABLE_BECAUSE.items():
            if code.startswith(prefix):
                return SourceError(f"{self._path.name} {cause}")
        return QueryError(message or "The query needed too much memory.")

    def close(self) -> None:
        if self._worker:
            self._worker.close()
