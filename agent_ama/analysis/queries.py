"""The little SQL that differs from engine to engine, and how the analyses run their queries."""

import time
from collections.abc import Sequence

from sqlglot import exp

from agent_ama.events import Cell, Result, Step
from agent_ama.sources.dialects import as_text
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, shorten, unique_names
from agent_ama.wording.phrase import capitalised

TIMEOUT_SECONDS = 120
MAX_HEADING_CHARACTERS = 55  # PostgreSQL cuts a longer name.
BLANK, EMPTY = "(blank)", "(empty)"
_DOUBLE = {"sqlite": "REAL", "postgres": "DOUBLE PRECISION"}


def run(database: Database, sql: str, doing: str, max_rows: int = 1_000) -> Result:
    report(Step(doing))
    report(Step(sql, kind="action"))
    started = time.monotonic()
    result = database.run(sql, Limits(TIMEOUT_SECONDS, max_rows, counting_seconds=0))
    seconds = time.monotonic() - started
    report(Step(counted(len(result.rows), "row"), kind="observation", seconds=seconds))
    return result


def named_columns(
    database: Database, doing: str, columns: Sequence[tuple[str, str]], rest: str, most: int = 100
) -> Result:
    """Runs the query that has these headings and their SQL, and `rest` after its FROM."""
    short = [(shorten(capitalised(name), MAX_HEADING_CHARACTERS), sql) for name, sql in columns]
    return run(database, f"SELECT {headed(database, short)} FROM {rest}", doing, most)


def headed(database: Database, columns: Sequence[tuple[str, str]]) -> str:
    """A query's outputs, from each one's heading and SQL."""
    names = unique_names([heading for heading, _ in columns])
    return ", ".join(
        f"{sql} AS {exp.to_identifier(name, quoted=True).sql(database.dialect)}"
        for (_, sql), name in zip(columns, names, strict=True)
    )


def double(database: Database, sql: str) -> str:
    return f"CAST({sql} AS {_DOUBLE.get(database.dialect, 'DOUBLE')})"


def quick_sum(database: Database) -> str:
    """SQLite's own TOTAL is many times as quick as the exact SUM that it is given for answers."""
    return "TOTAL" if database.dialect == "sqlite" else "SUM"


def text(database: Database, sql: str) -> str:
    written = as_text(sql, database.dialect)
    return f"CASE WHEN LENGTH({written}) = 0 THEN '{EMPTY}' ELSE COALESCE({written}, '{BLANK}') END"


def equals(database: Database, sql: str, value: Cell) -> str:
    return f"{sql} IS NULL" if value is None else f"{sql} = {database.literal(value)}"


def shown(value: Cell) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return (
        BLANK
        if value is None
        else shorten(" ".join(str(value).removesuffix(" 00:00:00").split()), 80) or EMPTY
    )


def number(cell: Cell) -> float:
    return float(cell or 0)
