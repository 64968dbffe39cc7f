"""The table that a user's word stands for."""

import difflib
from collections.abc import Sequence

from agent_ama.errors import AmaError
from agent_ama.sources.schema import Schema, Table
from agent_ama.support.text import listed, name_key, shorten


def stored_tables(schema: Schema) -> list[Table]:
    return [t for t in schema.tables if not (t.is_view or t.is_derived or t.describes)]


def table_named(schema: Schema, typed: str) -> Table:
    """By its own name or its file's, however that is written."""
    name = typed.strip("\"'` ")
    if table := schema.table(name):
        return table
    stored = stored_tables(schema)
    key, file = name_key(name), name_key(name.replace("\\", "/").rpartition("/")[2])
    found = (
        [t for t in stored if t.file and file == name_key(t.file.name)]
        or [t for t in schema.tables if key in (name_key(t.name), name_key(t.bare_name))]
        or [t for t in stored if t.file and file == name_key(t.file.stem)]
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise AmaError(f"{name} stands for several tables. {choice_of(found)}")
    close = difflib.get_close_matches(name, [table.name for table in schema.tables], 1)
    advice = f"Did you mean {close[0]}?" if close else choice_of(stored or schema.tables)
    raise AmaError(f"There is no table {shorten(name, 80)}. {advice}")


def choice_of(tables: Sequence[Table]) -> str:
    return f"Choose from {shorten(listed([table.name for table in tables]), 300)}."
