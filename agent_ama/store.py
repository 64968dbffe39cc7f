"""What the user keeps: conversations, typed lines, notes and saved questions, in one SQLite file.

Each write is a transaction of its own, so neither a kill nor a second chat loses a finished one.
The format is described in docs/storage.md; a change to it needs a migration from every release.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from agent_ama.conversation import Turn
from agent_ama.errors import StoreError
from agent_ama.store_format import FORMAT, decode, encode

MAX_LINES_RECALLED = 1_000
_TABLES = (
    "threads (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL)",
    "turns (id INTEGER PRIMARY KEY, thread INTEGER NOT NULL, at TEXT NOT NULL, "
    "entry TEXT NOT NULL)",
    "lines (id INTEGER PRIMARY KEY, source TEXT NOT NULL, thread INTEGER, line TEXT NOT NULL)",
    "notes (id INTEGER PRIMARY KEY, source TEXT NOT NULL, text TEXT NOT NULL, "
    "UNIQUE (source, text))",
    "saved (source TEXT, name TEXT, question TEXT NOT NULL, sql TEXT NOT NULL, "
    "PRIMARY KEY (source, name))",
)


@dataclass(frozen=True)
class Thread:
    id: int
    last_used: datetime
    turns: int
    first_question: str


@dataclass(frozen=True)
class Saved:
    name: str
    question: str
    sql: str


class Store:
    """The part of the file that belongs to one `source` of data. It is made on the first write."""

    def __init__(self, path: Path, source: str) -> None:
        self.path = path
        self._source = source

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=10)) as db, db:
                db.execute("PRAGMA secure_delete = ON")  # What is forgotten is overwritten.
                self._prepare(db)
                yield db
        except (sqlite3.Error, OSError, ValueError, LookupError, TypeError) as error:
            raise self._explain(error) from None

    def _prepare(self, db: sqlite3.Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise StoreError(f"{self.path} is from a newer Agent-AMA. Upgrade this one to use it.")
        if not version:
            db.execute("BEGIN IMMEDIATE")
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            db.execute("CREATE INDEX IF NOT EXISTS turns_by_thread ON turns (thread)")
            db.execute(f"PRAGMA user_version = {FORMAT}")
            db.commit()

    def _explain(self, error: Exception) -> StoreError:
        if isinstance(error, OSError | sqlite3.OperationalError):
            cause = getattr(error, "strerror", None) or error
            return StoreError(
                f"Cannot keep anything in {self.path} ({cause}). Free some space, or set "
                "AMA_HOME to a folder that you can write to."
            )
        return StoreError(
            f"{self.path} is damaged, and has been left as it is. Restore it from a backup, or "
            "move it away to start a new one."
        )

    def _read(self, sql: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as db:
            return db.execute(sql, (self._source, *values)).fetchall()

    def _write(self, sql: str, *values: object) -> int:
        with self._open() as db:
            return db.execute(sql, (self._source, *values)).rowcount

    def threads(self) -> list[Thread]:
        """The latest first."""
        rows = self._read(
            "SELECT thread, MAX(at), COUNT(*), (SELECT entry FROM turns first "
            "WHERE first.thread = t.thread ORDER BY id LIMIT 1) FROM turns t WHERE thread IN "
            "(SELECT id FROM threads WHERE source = ?) GROUP BY thread ORDER BY MAX(id) DESC"
        )
        with self._decoding():
            return [
                Thread(number, datetime.fromisoformat(at), count, decode(first).answer.question)
                for number, at, count, first in rows
            ]

    def turns(self, thread: int) -> list[Turn]:
        rows = self._read(
            "SELECT entry FROM turns JOIN threads ON threads.id = thread "
            "WHERE source = ? AND thread = ? ORDER BY turns.id",
            thread,
        )
        with self._decoding():
            return [decode(text) for (text,) in rows]

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError) as error:
            raise self._explain(error) from None

    def append(self, thread: int | None, turn: Turn) -> int:
        """Returns the thread's number. None starts a thread, as does a forgotten one."""
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            # An older release must refuse the file from now on, rather than call it damaged.
            db.execute(f"PRAGMA user_version = {FORMAT}")
            if not db.execute("SELECT 1 FROM threads WHERE id = ?", (thread,)).fetchone():
                thread = db.execute(
                    "INSERT INTO threads VALUES (NULL, ?)", (self._source,)
                ).lastrowid
            db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?)", (thread, now, encode(turn)))
        assert thread
        return thread

    def forget(self, thread: int) -> None:
        """With it go its typed lines, and any that belong to no conversation."""
        with self._open() as db:
            db.execute("DELETE FROM turns WHERE thread = ?", (thread,))
            db.execute("DELETE FROM threads WHERE id = ?", (thread,))
            db.execute(
                "DELETE FROM lines WHERE source = ? AND COALESCE(thread, ?) = ?",
                (self._source, thread, thread),
            )

    def lines(self) -> list[str]:
        """The latest first."""
        sql = "SELECT line FROM lines WHERE source = ? ORDER BY id DESC LIMIT ?"
        return [line for (line,) in self._read(sql, MAX_LINES_RECALLED)]

    def add_line(self, thread: int | None, line: str) -> None:
        self._write("INSERT INTO lines VALUES (NULL, ?, ?, ?)", thread, line)

    def notes(self) -> list[str]:
        return [
            text for (text,) in self._read("SELECT text FROM notes WHERE source = ? ORDER BY id")
        ]

    def add_notes(self, *texts: str) -> int:
        """Returns how many were new."""
        with self._open() as db:
            rows = [(self._source, text) for text in texts]
            return db.executemany("INSERT OR IGNORE INTO notes VALUES (NULL, ?, ?)", rows).rowcount

    def change_note(self, old: str, new: str) -> None:
        self._write(
            "UPDATE OR REPLACE notes SET text = ?3 WHERE source = ?1 AND text = ?2", old, new
        )

    def delete_note(self, text: str) -> None:
        self._write("DELETE FROM notes WHERE source = ? AND text = ?", text)

    def saved(self) -> list[Saved]:
        sql = "SELECT name, question, sql FROM saved WHERE source = ? ORDER BY name"
        return [Saved(*row) for row in self._read(sql)]

    def save(self, saved: Saved) -> None:
        self._write("REPLACE INTO saved VALUES (?, ?, ?, ?)", saved.name, saved.question, saved.sql)

    def unsave(self, name: str) -> bool:
        return bool(self._write("DELETE FROM saved WHERE source = ? AND name = ?", name))
