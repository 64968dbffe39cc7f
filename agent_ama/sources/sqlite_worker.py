"""Holds the read-only SQLite connection, in a process that can be killed mid-query.

Run as a script by `sqlite.py`. It imports only the standard library, so it starts in milliseconds.
"""

import json
import os
import queue
import re
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

LOCK_WAIT_SECONDS = 5
MAX_VALUE_BYTES = 200_000_000
MAX_HEAP_BYTES = 1_000_000_000

# These take a table or index to describe. Any other pragma with an argument changes a setting.
DESCRIBING_PRAGMAS = re.compile(
    r"table_(x?info|list)|index_(x?info|list)|foreign_key_(list|check)|(integrity|quick)_check"
)
REPORTING_PRAGMAS = re.compile(
    r"(data|schema|user)_version|page_(size|count)|freelist_count|application_id|encoding|"
    r"journal_mode|foreign_keys|compile_options|(collation|database|function|module|pragma)_list"
)
UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?(?:\*/|\Z)|\w+|\S""", re.S
)


class Reader:
    def __init__(self, path: Path) -> None:
        self.identity = _identity(path)
        self.refused = False
        self.frozen_at: int | None = None
        # as_uri percent-encodes: a bare "#" or "?" in the name would cut off mode=ro.
        uri = f"{path.as_uri()}?mode=ro"
        try:
            self._connect(uri)
        except sqlite3.OperationalError as error:
            cannot_make_wal = error.sqlite_errorcode in (
                sqlite3.SQLITE_CANTOPEN,
                sqlite3.SQLITE_READONLY_DIRECTORY,
            )
            if not cannot_make_wal or Path(f"{path}-wal").exists():
                raise
            # A WAL database in a read-only folder. With no -wal file, the main file is all of it.
            self.frozen_at = path.stat().st_mtime_ns
            self._connect(f"{uri}&immutable=1")

    def _connect(self, uri: str) -> None:
        self.db = sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        self.db.text_factory = lambda data: data.decode(errors="replace")
        self.db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # Also stops VACUUM INTO.
        self.db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self.db.execute(f"PRAGMA hard_heap_limit = {MAX_HEAP_BYTES}")
        self.db.execute("PRAGMA query_only = ON")
        self.version = self._schema_version()
        # R-Tree prepares its INSERTs on first use, which the authorizer would refuse.
        virtual = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0"
        for (name,) in self.db.execute(virtual).fetchall():
            with suppress(sqlite3.Error):
                self.db.execute("SELECT 1 FROM `{}` LIMIT 0".format(name.replace("`", "``")))
        self.db.set_authorizer(self._authorize)

    def _schema_version(self) -> int:
        return int(self.db.execute("PRAGMA schema_version").fetchall()[0][0])

    def is_current(self, path: Path) -> bool:
        if self.frozen_at and (
            self.frozen_at != path.stat().st_mtime_ns or Path(f"{path}-wal").exists()
        ):
            return False
        return self.identity == _identity(path) and self.version == self._schema_version()

    def _authorize(self, action: int, first: str | None, second: str | None, *_: object) -> int:
        name = (first or "").lower()
        if action == sqlite3.SQLITE_FUNCTION:
            allowed = (second or "").lower() not in UNSAFE_FUNCTIONS
        elif action == sqlite3.SQLITE_PRAGMA:
            reports = second is None and REPORTING_PRAGMAS.fullmatch(name)
            allowed = bool(reports or DESCRIBING_PRAGMAS.fullmatch(name))
        elif action == sqlite3.SQLITE_UPDATE:
            # Asked when json_each or a full-text table is first used; nothing is written.
            allowed = name == "sqlite_master"
        else:
            reads = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
            allowed = action in reads
        self.refused |= not allowed
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def serve(self, request: dict[str, Any]) -> dict[str, Any]:
        self.refused = False
        if "sql" not in request:
            return {"version": [*self.identity, self.version]}
        sql = _one_statement(request["sql"])
        # SQLite reads an unknown "name" as a string. It never does so with `name`.
        strict = sql if request["quoted_strings"] else TOKEN.sub(_with_backticks, sql)
        if request["compile_only"] or strict != sql:
            explains = sql[:7].lower() == "explain"
            self.db.execute(strict if explains else f"EXPLAIN {strict}").close()
        return {} if request["compile_only"] else self._fetch(sql, request["limits"])

    def _fetch(self, sql: str, limits: dict[str, Any]) -> dict[str, Any]:
        rows: list[list[object]] = []
        longest, room, cells_cut = (
            limits["max_cell_characters"],
            limits["max_result_characters"],
            False,
        )
        with closing(self.db.execute(sql)) as cursor:
            columns = [column[0] for column in cursor.description or ()]
            total: int | None = 0
            for row in cursor:
                if len(rows) == limits["max_rows"] or room < 0:
                    total = self._count(cursor, len(rows) + 1, limits["counting_seconds"])
                    break
                cells_cut |= any(isinstance(cell, str) and len(cell) > longest for cell in row)
                rows.append([_portable(cell, longest) for cell in row])
                room -= sum(len(cell) if isinstance(cell, str) else 8 for cell in rows[-1])
                total = len(rows)
        return {"columns": columns, "rows": rows, "total_rows": total, "cells_cut": cells_cut}

    def _count(self, cursor: sqlite3.Cursor, seen: int, seconds: float) -> int | None:
        if not seconds:
            return None
        deadline = time.monotonic() + seconds
        self.db.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
        try:
            return seen + sum(1 for _ in cursor)
        except sqlite3.Error:
            return None
        finally:
            self.db.set_progress_handler(None, 0)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _one_statement(sql: str) -> str:
    """The text without the comments and semicolons around it."""
    tokens = [t for t in TOKEN.finditer(sql) if not t[0].startswith(("--", "/*"))]
    words = [token for token in tokens if token[0] != ";"]
    if not words:
        raise ValueError("the query is empty")
    start, end = words[0].start(), words[-1].end()
    if any(token[0] == ";" and start < token.start() < end for token in tokens):
        raise ValueError("only one statement can run at a time")
    return sql[start:end]


def _with_backticks(token: re.Match[str]) -> str:
    if len(token[0]) < 2 or not token[0].startswith('"'):
        return token[0]
    return "`" + token[0][1:-1].replace('""', '"').replace("`", "``") + "`"


def _portable(cell: object, longest: int) -> object:
    if isinstance(cell, bytes):
        return f"<binary, {len(cell):,} bytes>"
    return cell[:longest] + "…" if isinstance(cell, str) and len(cell) > longest else cell


def _read_requests(requests: "queue.SimpleQueue[bytes]") -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)  # The chat is gone; do not finish its query.


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests,), daemon=True).start()
    reader: Reader | None = None
    while True:
        request = json.loads(requests.get())
        path = Path(request["path"])
        try:
            if reader and not reader.is_current(path):
                reader.db.close()
                reader = None
            reader = reader or Reader(path)
            reply = reader.serve(request)
        except (sqlite3.Error, OSError, ValueError, OverflowError, MemoryError) as error:
            code = getattr(error, "sqlite_errorname", type(error).__name__)
            refused = bool(reader and reader.refused)
            reply = {"error": str(error), "code": "SQLITE_AUTH" if refused else code}
            if reader:
                reader.refused = False
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
