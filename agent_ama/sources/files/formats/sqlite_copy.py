"""A SQLite file beside other files, copied so that it answers as it does alone."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

from agent_ama.errors import SourceError
from agent_ama.events import Step, binary_cell
from agent_ama.sources.adapters.sqlite import Sqlite
from agent_ama.sources.dialects import DUCKDB, SQLITE, literal
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.sources.files.types import conversion
from agent_ama.sources.files.types.amounts import EXACT_PLACES, exact_type
from agent_ama.sources.files.types.reading import MOST_WORDS
from agent_ama.sources.schema import Column, Table
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, listed, spoken, unique_names
from agent_ama.vocabulary.column_words import AMOUNTS, REFERENCES

# A view can run for ever. SQLite takes about a minute over this many steps.
MAX_VIEW_STEPS = 2_000_000_000
_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_IS_NUMBER = "typeof({0}) IN ('integer', 'real') AND {0} BETWEEN -9e15 AND 9e15"
# The first type that all of a column's values have. A SQLite column can mix them.
_TYPES = {
    "BIGINT": "typeof({0}) = 'integer'",
    **{
        exact_type(places): f"{_IS_NUMBER} AND abs({{0}}) < 1e{15 - places} "
        f"AND {{0}} = round({{0}} * 1e{places}) / 1e{places}"
        for places in EXACT_PLACES
    },
    "DOUBLE": f"typeof({{0}}) = 'real' OR {_IS_NUMBER}",
    "DATE": "{0} = date({0}, '+0 days') AND {0} GLOB '" + _DAY + "'",
    "TIMESTAMP": "substr({0}, 1, 19) = datetime({0}, '+0 days') AND length({0}) IN (19, 23)",
}
_DECLARED = {"INT": "BIGINT", "REAL": "DOUBLE", "FLOA": "DOUBLE", "DOUB": "DOUBLE",
             "NUM": "DOUBLE", "DEC": "DOUBLE", "TIME": "TIMESTAMP", "DATE": "DATE"}  # fmt: skip


def load_sqlite(context: LoadContext, path: Path, _: str) -> None:
    failed = []
    try:
        with closing(Sqlite(path.resolve())) as source:
            context.keys = source.read_schema()
            tables = context.keys.tables
            for done, table in enumerate(tables):
                report(Step(f"Reading {context.name}", done, len(tables)))
                steps = MAX_VIEW_STEPS if table.is_view else 0
                source.db.set_progress_handler(lambda: 1, steps)
                try:
                    _copy_table(context, source.db, table)
                except sqlite3.OperationalError:
                    if not table.is_view:
                        raise
                    failed.append(table.name)
    except sqlite3.Error as error:
        raise SourceError(str(Sqlite.explain(error, path))) from None
    aside = f"; set aside {listed(failed)}, which could not be run" if failed else ""
    size = counted(len(tables) - len(failed), "table")
    context.report.notes.append(f"Read {size} from {context.name}{aside}.")


def _copy_table(context: LoadContext, source: sqlite3.Connection, table: Table) -> None:
    name, names = SQLITE.quoted(table.name), [column.name for column in table.columns]
    outputs, strays = [], []
    for position, column in enumerate(table.columns):
        kind, has_words = _type_of(source, name, column)
        cell = f"substr(c{position}, 2)"
        value = f"TRY_CAST({cell} AS {kind})"
        if kind == "VARCHAR" and _ignores_case(source, name, column):
            value = f"{cell} COLLATE NOCASE"
        outputs.append(f"{value} AS {DUCKDB.quoted(column.name)}")
        if has_words:
            names = unique_names([*names, column.name + conversion.TEXT_SUFFIX])
            text = f"CASE WHEN {value} IS NULL THEN nullif({cell}, '') END"
            strays.append(f"{text} AS {DUCKDB.quoted(names[-1])}")
            context.report.taken_from[table.name, names[-1]] = column.name
            context.report.caveats[table.name].append(conversion.left_out(column.name, names[-1]))
    columns = ", ".join(SQLITE.quoted(column.name) for column in table.columns)
    # A mark before each value tells an empty text from a NULL.
    with (rows := context.folder / "rows.csv").open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        for row in source.execute(f"SELECT {columns} FROM {name}"):
            writer.writerow("" if cell is None else f"={_text(cell)}" for cell in row)
    texts = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(table.columns)))
    context.fetch(
        f"CREATE TABLE {name} AS SELECT {', '.join(outputs + strays)} "
        f"FROM read_csv({literal(str(rows))}, "
        "auto_detect = false, header = false, quote = '\"', escape = '\"', new_line = '\\r\\n', "
        f"max_line_size = 20000000, hive_partitioning = false, columns = {{{texts}}})"
    )
    for column in table.columns:
        if column.comment:
            target = f"{name}.{DUCKDB.quoted(column.name)}"
            context.fetch(f"COMMENT ON COLUMN {target} IS {literal(column.comment)}")


def _type_of(source: sqlite3.Connection, table: str, column: Column) -> tuple[str, bool]:
    """DuckDB's type for it, and whether it has words that do not fit. Empty text is a blank."""
    cell = SQLITE.quoted(column.name)
    is_word = f"typeof({cell}) = 'text' AND {cell} NOT GLOB '*[0-9]*'"
    # SQLite adds up '1.50' as it does 1.5, but a code such as '007' is no amount.
    is_figure = (
        f"typeof({cell}) = 'text' AND ltrim({cell}, '-') NOT GLOB '*[^0-9.]*' "
        f"AND ltrim({cell}, '-') NOT GLOB '0[0-9]*' AND {cell} NOT GLOB '*.*.*' "
        f"AND {cell} NOT GLOB '--*' AND length({cell}) <= 16"
    )
    value = cell
    if AMOUNTS.search(spoken(column.name)) and not REFERENCES.search(spoken(column.name)):
        value = f"iif({is_figure}, CAST({cell} AS NUMERIC), {cell})"
    tests = ", ".join(f"min(is_word OR coalesce({t.format('value')}, 0))" for t in _TYPES.values())
    filled, words, *fits = source.execute(
        f"SELECT count(*), total(is_word), {tests} FROM (SELECT {value} AS value, "
        f"{is_word} AS is_word FROM {table} WHERE {cell} <> '')"
    ).fetchone()
    if not filled:
        declared = column.declared_type.upper()
        return next(
            (kind for word, kind in _DECLARED.items() if word in declared), "VARCHAR"
        ), False
    kind = next((kind for kind, fit in zip(_TYPES, fits, strict=True) if fit), "VARCHAR")
    is_declared = any(word in column.declared_type.upper() for word in _DECLARED)
    are_few = words <= MOST_WORDS * filled or (is_declared and words < filled)
    if kind == "VARCHAR" or not are_few or (words and REFERENCES.search(spoken(column.name))):
        return "VARCHAR", False
    return kind, bool(words)


def _ignores_case(source: sqlite3.Connection, table: str, column: Column) -> bool:
    cell = SQLITE.quoted(column.name)
    found = source.execute(
        f"SELECT {cell} = upper({cell}) AND {cell} = lower({cell}) FROM {table} "
        f"WHERE upper({cell}) <> lower({cell}) LIMIT 1"
    ).fetchone()
    return bool(found and found[0])


def _text(cell: object) -> str:
    return binary_cell(len(cell)) if isinstance(cell, bytes) else str(cell)
