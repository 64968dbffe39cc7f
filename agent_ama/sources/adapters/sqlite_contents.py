"""What a SQLite column holds where its type cannot say. The file is read in place, so the model is
told instead. No comment quotes a value."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.sources.dialects import SQLITE
from agent_ama.sources.epochs import APPLE_SECONDS, UNIX_SECONDS, could_be_apples, epoch_of
from agent_ama.sources.files.types.times import named_epoch
from agent_ama.sources.schema import Table
from agent_ama.sources.stored_text import text_kind
from agent_ama.support.text import spoken
from agent_ama.vocabulary.column_words import AMOUNTS, REFERENCES

SAMPLE_ROWS, MAX_CHARACTERS = 50, 60
MIN_UNNAMED_TIMES = 3
_YEAR_2005 = 1_104_537_600


def with_comments(db: sqlite3.Connection, table: Table) -> Table:
    cells = (
        f"iif(length({name}) <= {MAX_CHARACTERS}, {name}, NULL)"
        for name in (SQLITE.quoted(column.name) for column in table.columns)
    )
    rows = db.execute(
        f"SELECT {', '.join(cells)} FROM {SQLITE.quoted(table.name)} LIMIT {SAMPLE_ROWS}"
    ).fetchall()
    columns = [
        replace(column, comment=_comment(table, spoken(column.name), [row[n] for row in rows]))
        for n, column in enumerate(table.columns)
    ]
    return replace(table, columns=tuple(columns))


def _comment(table: Table, name: str, cells: Sequence[object]) -> str:
    if texts := [cell for cell in cells if isinstance(cell, str) and cell]:
        kind = text_kind(name, texts)
        return f"{kind.holds}; {kind.advice}" if kind else ""
    numbers = [cell for cell in cells if isinstance(cell, int | float) and cell]
    epoch = named_epoch(name, numbers, is_core_data=bool(table.column("Z_PK")))
    if not epoch:
        return _unnamed_epoch(name, numbers)
    if epoch != UNIX_SECONDS:
        return f"{epoch.name}; its Unix time is {epoch.in_seconds('x')}"
    if could_be_apples(numbers):
        return f"Unix time, or {APPLE_SECONDS.name} if it is from an Apple device"
    return f"Unix time, in {epoch.name}"


def _unnamed_epoch(name: str, numbers: Sequence[float]) -> str:
    """Few other things all lie where the times of this century do."""
    if len(set(numbers)) < MIN_UNNAMED_TIMES or REFERENCES.search(name) or AMOUNTS.search(name):
        return ""
    epoch = epoch_of(sorted(numbers))
    if not epoch or not all(_YEAR_2005 < epoch.seconds(n) < time.time() for n in numbers):
        return ""
    return f"probably a time, in {epoch.name}"
