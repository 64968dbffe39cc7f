"""Files that already have types: Parquet, DuckDB, and SQLite beside other files."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb

from agent_ama.errors import SourceError
from agent_ama.events import Step, binary_cell
from agent_ama.sources.adapters.sqlite import Sqlite
from agent_ama.sources.dialects import DUCKDB, SQLITE, literal
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.sources.schema import Table
from agent_ama.support.tasks import report
from agent_ama.support.text import counted

_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
# The first type that all of a column's values have. A SQLite column can mix them.
_TYPES = {
    "BIGINT": "typeof({0}) = 'integer'",
    "DOUBLE": "typeof({0}) = 'real' OR typeof({0}) = 'integer' AND {0} BETWEEN -9e15 AND 9e15",
    "DATE": "{0} = date({0}, '+0 days') AND {0} GLOB '" + _DAY + "'",
    "TIMESTAMP": "substr({0}, 1, 19) = datetime({0}, '+0 days') AND length({0}) IN (19, 23)",
}


def load_parquet(context: LoadContext, path: Path, table: str) -> None:
    # DuckDB reads [ and * in a name as a pattern, so the file goes by another.
    shutil.copyfile(path, plain := context.folder / "rows.parquet")
    source = f"read_parquet({literal(str(plain))}, hive_partitioning = false)"
    context.work("Loading", f"CREATE TABLE {DUCKDB.quoted(table)} AS FROM {source}")
    context.tell(table)


def load_duckdb(context: LoadContext, path: Path, _: str) -> None:
    try:
        context.fetch(f"ATTACH {literal(str(path))} AS original (READ_ONLY)")
    except duckdb.IOException as error:
        if "lock" in str(error):
            raise SourceError(
                f"{context.name} is open in another program. Close it there."
            ) from None
        raise
    context.work("Loading", "COPY FROM DATABASE original TO copy")
    context.fetch("DETACH original")
    ((count,),) = context.fetch("SELECT count(*) FROM duckdb_tables()")
    context.notes.append(f"Read {counted(count, 'table')} from {context.name}.")


def load_sqlite(context: LoadContext, path: Path, _: str) -> None:
    try:
        with closing(Sqlite(path.resolve())) as source:
            context.keys = source.read_schema()
            tables = [table for table in context.keys.tables if not table.is_view]
            for done, table in enumerate(tables):
                report(Step(f"Reading {context.name}", done, len(tables)))
                _copy_table(context, source.db, table)
    except sqlite3.Error as error:
        raise SourceError(str(Sqlite.explain(error, path))) from None
    views = len(context.keys.tables) - len(tables)
    aside = f"; set aside its {counted(views, 'view')}" if views else ""
    context.notes.append(f"Read {counted(len(tables), 'table')} from {context.name}{aside}.")


def _copy_table(context: LoadContext, source: sqlite3.Connection, table: Table) -> None:
    name, columns = SQLITE.quoted(table.name), [SQLITE.quoted(c.name) for c in table.columns]
    types = []
    for column in columns:
        tests = ", ".join(f"min(coalesce({test.format(column)}, 0))" for test in _TYPES.values())
        fits = source.execute(f"SELECT {tests} FROM {name} WHERE {column} NOT NULL").fetchone()
        types.append(next((kind for kind, fit in zip(_TYPES, fits, strict=True) if fit), "VARCHAR"))
    # A mark before each value tells an empty text from a NULL.
    with (rows := context.folder / "rows.csv").open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        for row in source.execute(f"SELECT {', '.join(columns)} FROM {name}"):
            writer.writerow("" if cell is None else f"={_text(cell)}" for cell in row)
    texts = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(columns)))
    outputs = ", ".join(
        f"substr(c{position}, 2)::{kind} AS {column}"
        for position, (column, kind) in enumerate(zip(columns, types, strict=True))
    )
    context.fetch(
        f"CREATE TABLE {name} AS SELECT {outputs} FROM read_csv({literal(str(rows))}, "
        "auto_detect = false, header = false, quote = '\"', escape = '\"', new_line = '\\r\\n', "
        f"max_line_size = 20000000, hive_partitioning = false, columns = {{{texts}}})"
    )


def _text(cell: object) -> str:
    return binary_cell(len(cell)) if isinstance(cell, bytes) else str(cell)
