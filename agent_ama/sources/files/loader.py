"""Load one file into a DuckDB copy. Runs in a child process, so that Ctrl-C stops it at once."""

import csv
import gc
import gzip
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import duckdb

from agent_ama.errors import SourceError
from agent_ama.sources.dialects import DUCKDB
from agent_ama.sources.duck_settings import SETTINGS
from agent_ama.sources.files.formats.decoding import unpack
from agent_ama.sources.files.formats.kinds import file_table_name, kind_of
from agent_ama.sources.files.load_context import COPY, LoadContext, loading_engine
from agent_ama.sources.schema import Schema, Table, assemble
from agent_ama.support.text import shorten

# Each is imported when it is first needed.
_LOADERS = {
    "text": "delimited:load_text",
    "json": "json_records:load_json",
    "workbook": "workbook:load_workbook",
    "parquet": "databases:load_parquet",
    "duckdb": "databases:load_duckdb",
    "sqlite": "sqlite_copy:load_sqlite",
}
SHORT_BYTES = 100_000
_OWN = "WHERE database_name = 'copy'"
_TABLES = f"""
SELECT schema_name, table_name, false, comment, '' FROM duckdb_tables() {_OWN} UNION ALL
SELECT schema_name, view_name, true, comment, sql FROM duckdb_views() {_OWN} AND NOT internal
"""
_COLUMNS = f"""
SELECT schema_name, table_name, column_name, data_type, comment, [], column_default
FROM duckdb_columns() {_OWN} ORDER BY column_index
"""
_KEYS = f"""
SELECT schema_name, table_name, constraint_index, unnest(constraint_column_names),
    schema_name, referenced_table, unnest(referenced_column_names)
FROM duckdb_constraints() {_OWN} AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
"""


class Loader:
    """`loaders` is how many work side by side, and so share the processors."""

    def __init__(self, loaders: int = 1) -> None:
        # A sheet makes millions of objects and no cycles; looking for some would add a tenth.
        gc.set_threshold(200_000)
        self._engine: duckdb.DuckDBPyConnection | None = None
        self._loaders = loaders

    def load(self, path: Path, folder: Path, options: Mapping[str, str]) -> Schema:
        try:
            return self._load(path, folder, options)
        except UnicodeError:
            raise SourceError(
                f"{path.name} is not text, or mixes two encodings. Save it again as UTF-8, or "
                "name its encoding with --read encoding=NAME."
            ) from None
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError):
            raise SourceError(f"{path.name} is damaged or cut short. Get a fresh copy.") from None
        except (duckdb.Error, csv.Error, OSError, MemoryError) as error:
            cause = re.sub(r'^[\w ]*Error: |\n.*|"?\S*[/\\]\S*"?', "", str(error), flags=re.DOTALL)
            if re.search("No space|too large|quota", str(error)):
                raise SourceError(
                    f"The disk is too full to load {path.name}. Free some space, or move AMA_HOME."
                ) from None
            raise SourceError(
                f"{path.name} could not be read ({shorten(' '.join(cause.split()), 160)}). "
                "Mend it, or export it again."
            ) from None

    def _load(self, path: Path, folder: Path, options: Mapping[str, str]) -> Schema:
        self._engine = self._engine or loading_engine(folder.parent, self._loaders)
        try:
            kind = kind_of(path)
            is_small = kind == "text" and path.stat().st_size <= SHORT_BYTES
            context = LoadContext(path.name, folder, options, self._engine, is_small=is_small)
            plain = path
            if kind == "gzip":
                plain = unpack(path, folder)
                kind = kind_of(plain)
            load = _LOADERS.get(kind, _LOADERS["text"])
            resolve_name(f"{__package__}.formats.{load}")(context, plain, file_table_name(path))
            keys = context.fetch(_KEYS) if kind == "duckdb" else ()  # No other copy has any.
            schema = assemble("main", context.fetch(_TABLES), context.fetch(_COLUMNS), keys)
            context.finish()
        except BaseException:
            self._engine.close()  # It may still hold the file, or be unfit for another.
            self._engine = None
            raise
        unreadable = _unreadable_views(schema, folder / COPY)
        tables = tuple(_completed(t, context) for t in schema.tables if t.name not in unreadable)
        foreign_keys = schema.foreign_keys + context.keys.foreign_keys
        return context.report.added_to(Schema(tables, foreign_keys, unreadable))


def _completed(table: Table, context: LoadContext) -> Table:
    comments, original = context.comments.get(table.name, {}), context.keys.table(table.name)
    formulas = {column.name: column.formula for column in (original or table).columns}
    columns = tuple(
        replace(c, comment=comments.get(c.name, c.comment), formula=formulas.get(c.name, ""))
        for c in table.columns
    )
    return replace(table, columns=columns, primary_key=(original or table).primary_key)


def _unreadable_views(schema: Schema, copy: Path) -> tuple[str, ...]:
    """Those that read other files. An engine that is denied them is of no use for loading."""
    if not (views := [table for table in schema.tables if table.is_view]):
        return ()
    unreadable = []
    with duckdb.connect(copy, read_only=True, config=SETTINGS) as db:
        db.execute("SET enable_external_access = false")
        for view in views:
            path = (view.namespace or "main", view.bare_name)
            try:
                db.execute(f"DESCRIBE FROM {'.'.join(map(DUCKDB.quoted, path))}")
            except duckdb.Error:
                unreadable.append(view.name)
    return tuple(unreadable)
