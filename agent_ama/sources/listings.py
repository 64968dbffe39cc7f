"""The schema as rows, for questions about the data's shape."""

from collections.abc import Sequence

from agent_ama.events import Result
from agent_ama.sources.schema import Schema, Table


def list_tables(schema: Schema) -> Result:
    ordered = sorted(schema.tables, key=lambda table: table.is_view)
    rows = tuple((t.name, "view" if t.is_view else "table", len(t.columns)) for t in ordered)
    return Result(None, ("name", "kind", "columns"), rows, len(rows))


def list_columns(tables: Sequence[Table]) -> Result:
    rows = tuple((t.name, c.name, c.declared_type) for t in tables for c in t.columns)
    return Result(None, ("table", "column", "type"), rows, len(rows))
