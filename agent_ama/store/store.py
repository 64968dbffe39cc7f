"""What the user keeps: conversations, typed lines, notes and what was saved, in one SQLite file.

Each write is a transaction of its own, so neither a kill nor a second chat loses a finished one.
The format is described in docs/storage.md; a change to it needs a migration from every release.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from agent_ama.conversation import Routine, Run, Turn
from agent_ama.errors import StoreError
from agent_ama.store.format import (
    FORMAT,
    Asking,
    askings_of,
    decode,
    encode,
    upgrade,
    version_of,
)
from agent_ama.store.saved_format import decode_routine, decode_run, decode_timing, encode_entry
from agent_ama.timing import Timing

MAX_LINES_RECALLED = 1_000
T = TypeVar("T")
_KEPT = ("notes", "saved")
_SHAPES_IN_USE = " UNION ".join(f"SELECT shape FROM {t} WHERE shape IS NOT NULL" for t in _KEPT)


@dataclass(frozen=True)
class Thread:
    id: int
    last_used: datetime
    turns: int
    first_question: str


@dataclass(frozen=True)
class Saved:
    """A question and its query; or a `routine`, which has no `sql` of its own.

    `format` is the store's when it was saved, and so tells how files were read then.
    """

    name: str
    question: str
    sql: str
    timing: Timing | None = None
    routine: Routine | None = None
    format: int = FORMAT


@dataclass(frozen=True)
class Fingerprint:
    """Hashes of some `values` of each column, and of some `rows`."""

    salt: str = ""
    values: dict[str, list[str]] = field(default_factory=dict)
    rows: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DataShape:
    """What some data was called, and the names of each table's columns.

    `kinds` says for each table what its columns held, in their order. Format 3 has none.
    """

    name: str
    tables: dict[str, list[str]]
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    kinds: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Kept(Generic[T]):
    """An `item`, with the `source` that it was saved on, and the number of that data's `shape`."""

    source: str
    shape: int | None
    item: T


@dataclass(frozen=True)
class Verdict:
    """The user said whether two sources are of one business, though some `columns` disagreed."""

    source: str
    other: str
    is_same: bool
    columns: list[str]


class Store:
    """The part of the file that belongs to one `source` of data. It is made on the first write."""

    def __init__(self, path: Path, source: str = "") -> None:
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
                yield self._prepared(db)
        except (sqlite3.Error, OSError, ValueError, LookupError, TypeError) as error:
            raise self._explain(error) from None

    def _prepared(self, db: sqlite3.Connection) -> sqlite3.Connection:
        if (version := version_of(db)) > FORMAT:
            raise StoreError(f"{self.path} is from a newer Agent-AMA. Upgrade this one to use it.")
        try:
            if version < FORMAT:
                upgrade(db)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
            db.rollback()  # A file that cannot be written can still be read.
            db.backup(copy := sqlite3.connect(":memory:"))
            upgrade(copy)
            copy.execute("PRAGMA query_only = ON")
            return copy
        return db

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
        return self._read_all(sql, self._source, *values)

    def _read_all(self, sql: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as db:
            return db.execute(sql, values).fetchall()

    def threads(self) -> list[Thread]:
        """The latest first."""
        rows = self._read(
            "SELECT thread, MAX(at), COUNT(*), (SELECT entry FROM turns first "
            "WHERE first.thread = t.thread ORDER BY id LIMIT 1) FROM turns t WHERE thread IN "
            "(SELECT id FROM threads WHERE source = ?) GROUP BY thread ORDER BY MAX(id) DESC"
        )
        with self._decoding():
            return [
                Thread(number, used, count, decode(first, used.date()).answer.question)
                for number, at, count, first in rows
                for used in [datetime.fromisoformat(at)]
            ]

    def turns(self, thread: int) -> list[Turn]:
        rows = self._read(
            "SELECT entry, at FROM turns JOIN threads ON threads.id = thread "
            "WHERE source = ? AND thread = ? ORDER BY turns.id",
            thread,
        )
        with self._decoding():
            return [decode(text, datetime.fromisoformat(at).date()) for text, at in rows]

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
            if not db.execute("SELECT 1 FROM threads WHERE id = ?", (thread,)).fetchone():
                thread = db.execute(
                    "INSERT INTO threads VALUES (NULL, ?)", (self._source,)
                ).lastrowid
            db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?)", (thread, now, encode(turn)))
        assert thread
        return thread

    def forget(self, thread: int) -> None:
        """With it go its typed lines, any of no conversation, and its figures in any routine."""
        with self._open() as db:
            db.execute("DELETE FROM turns WHERE thread = ?", (thread,))
            db.execute("DELETE FROM runs WHERE thread = ?", (thread,))
            db.execute("DELETE FROM threads WHERE id = ?", (thread,))
            db.execute(
                "DELETE FROM lines WHERE source = ? AND COALESCE(thread, ?) = ?",
                (self._source, thread, thread),
            )

    def forget_all(self) -> None:
        """This source's conversations, typed lines and routines' runs. What was saved stays."""
        if not self.path.exists():
            return
        with self._open() as db:
            own = "(SELECT id FROM threads WHERE source = ?)"
            db.execute(f"DELETE FROM turns WHERE thread IN {own}", (self._source,))
            for table in ("threads", "lines"):
                db.execute(f"DELETE FROM {table} WHERE source = ?", (self._source,))
            db.execute("DELETE FROM runs WHERE ? IN (source, data)", (self._source,))
            db.execute(f"DELETE FROM shapes WHERE id NOT IN ({_SHAPES_IN_USE})")

    def lines(self) -> list[str]:
        """The latest first."""
        sql = "SELECT line FROM lines WHERE source = ? ORDER BY id DESC LIMIT ?"
        return [line for (line,) in self._read(sql, MAX_LINES_RECALLED)]

    def add_line(self, thread: int | None, line: str) -> None:
        with self._open() as db:
            db.execute("INSERT INTO lines VALUES (NULL, ?, ?, ?)", (self._source, thread, line))

    def readings(self) -> list[tuple[str, str]]:
        """Each data file's path, with the corrections of how it is read. Oldest first."""
        return self._read_all("SELECT path, reading FROM readings ORDER BY id")

    def keep_reading(self, path: str, text: str) -> None:
        with self._open() as db:
            db.execute("REPLACE INTO readings VALUES (NULL, ?, ?)", (path, text))

    def drop_reading(self, path: str) -> None:
        if self.path.exists():
            with self._open() as db:
                db.execute("DELETE FROM readings WHERE path = ?", (path,))

    def shapes(self) -> dict[int, DataShape]:
        """Those that anything was saved on, whatever the source."""
        sql = (
            "SELECT id, name, tables, fingerprint, kinds FROM shapes "
            f"WHERE id IN ({_SHAPES_IN_USE}) ORDER BY id"
        )
        with self._decoding():
            return {
                number: DataShape(
                    name, json.loads(tables), _fingerprint(fingerprint), json.loads(kinds)
                )
                for number, name, tables, fingerprint, kinds in self._read_all(sql)
            }

    def shapes_of_others(self) -> dict[int, str]:
        """Each with a source that it was saved on."""
        used = (f"SELECT shape, source FROM {table} WHERE source <> ?1" for table in _KEPT)
        return dict(self._read(" UNION ".join(used)))

    def verdicts(self) -> list[Verdict]:
        """Of every source, oldest first."""
        rows = self._read_all("SELECT source, other, is_same, columns FROM verdicts ORDER BY rowid")
        with self._decoding():
            return [Verdict(a, b, bool(same), json.loads(names)) for a, b, same, names in rows]

    def keep_verdict(self, verdict: Verdict) -> None:
        values = (verdict.source, verdict.other, verdict.is_same, json.dumps(verdict.columns))
        with self._open() as db:
            db.execute("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", values)

    def record_shape(self, shape_now: Callable[[], DataShape]) -> None:
        """For what earlier releases saved on this source."""
        lacking = "WHERE source = ? AND shape IS NULL"
        if any(self._read(f"SELECT 1 FROM {table} {lacking}") for table in _KEPT):
            shape = shape_now()
            with self._open() as db:
                values = (_number_of(db, shape), self._source)
                for table in _KEPT:
                    db.execute(f"UPDATE {table} SET shape = ? {lacking}", values)

    def _kept(self, columns: str, table: str, shapes: Collection[int]) -> list[Any]:
        """This source's, and any saved on one of `shapes`. Oldest first, with its own last."""
        return self._read(
            f"SELECT source, shape, {columns} FROM {table} WHERE source = ?1 "
            f"OR shape IN ({', '.join(map(str, shapes))}) ORDER BY source = ?1, rowid"
        )

    def notes(self, shapes: Collection[int] = ()) -> list[Kept[str]]:
        return [Kept(*row) for row in self._kept("text", "notes", shapes)]

    def has_notes(self) -> bool:
        """On any data."""
        with suppress(StoreError):
            return bool(self._read_all("SELECT 1 FROM notes LIMIT 1"))
        return False

    def add_notes(self, shape: DataShape, *texts: str) -> int:
        """Returns how many were new."""
        with self._open() as db:
            number = _number_of(db, shape)
            rows = [(self._source, text, number) for text in texts]
            sql = "INSERT OR IGNORE INTO notes VALUES (NULL, ?, ?, ?)"
            return db.executemany(sql, rows).rowcount

    def change_note(self, old: Kept[str], new: str | None) -> None:
        """None deletes it."""
        which = "WHERE source = ? AND text = ?"
        with self._open() as db:
            if new is None:
                db.execute(f"DELETE FROM notes {which}", (old.source, old.item))
            else:
                sql = f"UPDATE OR REPLACE notes SET text = ? {which}"
                db.execute(sql, (new, old.source, old.item))

    def saved(self, shapes: Collection[int] = ()) -> list[Kept[Saved]]:
        rows = self._kept("name, question, sql, timing, routine, format", "saved", shapes)
        with self._decoding():
            return [
                Kept(
                    source,
                    shape,
                    Saved(
                        name,
                        question,
                        sql,
                        decode_timing(timing) if timing else None,
                        decode_routine(routine) if routine else None,
                        saved_in,
                    ),
                )
                for source, shape, name, question, sql, timing, routine, saved_in in rows
            ]

    def save(self, shape: DataShape, saved: Saved, runs: Sequence[Run] = ()) -> None:
        entries = [encode_entry(one) if one else None for one in (saved.timing, saved.routine)]
        with self._open() as db:
            db.execute(
                "REPLACE INTO saved VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    self._source,
                    saved.name,
                    saved.question,
                    saved.sql,
                    _number_of(db, shape),
                    *entries,
                    saved.format,
                ),
            )
            _keep_runs(db, self._source, saved.name, runs)

    def asking_of(self, saved: Saved) -> Asking | None:
        """The answer that it was saved from on this source, unless that has been forgotten."""
        with self._open() as db:
            found = askings_of(db, self._source, saved.sql)
            return [None, *(one for one in found if one.format <= saved.format)][-1]

    def runs(self, kept: Kept[Saved]) -> list[Run]:
        """Oldest first."""
        sql = "SELECT entry FROM runs WHERE source = ? AND name = ? ORDER BY id"
        with self._decoding():
            return [decode_run(one) for (one,) in self._read_all(sql, kept.source, kept.item.name)]

    def record_run(self, old: Kept[Saved], new: Routine, runs: Sequence[Run]) -> None:
        """Unless it has been saved anew, or deleted, meanwhile."""
        key, which = (old.source, old.item.name), "WHERE source = ? AND name = ?"
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            (stored,) = db.execute(f"SELECT routine FROM saved {which}", key).fetchone() or [""]
            if stored and decode_routine(stored) == old.item.routine:
                db.execute(f"UPDATE saved SET routine = ? {which}", (encode_entry(new), *key))
                _keep_runs(db, *key, runs)

    def unsave(self, kept: Kept[Saved]) -> None:
        with self._open() as db:
            for table in ("saved", "runs"):
                sql = f"DELETE FROM {table} WHERE source = ? AND name = ?"
                db.execute(sql, (kept.source, kept.item.name))


def _keep_runs(db: sqlite3.Connection, source: str, name: str, runs: Sequence[Run]) -> None:
    db.execute("DELETE FROM runs WHERE source = ? AND name = ?", (source, name))
    rows = [(source, name, run.source, run.thread, encode_entry(run)) for run in runs]
    db.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def _fingerprint(text: str) -> Fingerprint:
    fields = json.loads(text)
    return Fingerprint(fields["salt"], fields["values"], fields["rows"])


def _number_of(db: sqlite3.Connection, shape: DataShape) -> int:
    values = (shape.name, json.dumps(shape.tables), json.dumps(asdict(shape.fingerprint)))
    kinds = json.dumps(shape.kinds)
    db.execute("INSERT OR IGNORE INTO shapes VALUES (NULL, ?, ?, ?, ?)", (*values, kinds))
    sql = "SELECT id FROM shapes WHERE name = ? AND tables = ? AND fingerprint = ?"
    found = db.execute(sql, values)
    return int(found.fetchone()[0])
