"""JSON and JSON Lines. Nested objects become columns, and lists stay as JSON text."""

from pathlib import Path

from agent_ama.errors import SourceError
from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.files.decoding import copy_stream, encoding_of
from agent_ama.sources.files.kinds import table_name
from agent_ama.sources.files.typed_table import Field, TypedTable
from agent_ama.sources.files.workshop import Workshop
from agent_ama.text import listed

MAX_OBJECT_BYTES = 200_000_000
# Left to itself, DuckDB guesses whether 01-02-2026 starts with the day.
_NO_DATES = "dateformat = 'never %Y', timestampformat = 'never %Y'"


def load_json(shop: Workshop, path: Path, table: str) -> None:
    text, size = shop.folder / "body.json", path.stat().st_size
    encoding = shop.options(table).get("encoding") or encoding_of(path)
    with path.open(encoding=encoding) as source, text.open("w", encoding="utf-8") as target:
        copy_stream(source, target, shop.name, size)
    with text.open("rb") as whole:
        is_a_list = whole.read(1_000).lstrip().startswith(b"[")
        whole.seek(max(text.stat().st_size - 1_000, 0))
        if is_a_list and not whole.read().rstrip().endswith(b"]"):  # DuckDB would not notice.
            raise SourceError(f"{shop.name} is cut short. Get a fresh copy.")
    largest = min(max(3 * size, 1_000_000), MAX_OBJECT_BYTES)
    shop.work(
        "Loading",
        f"CREATE TEMP TABLE staged AS FROM read_json({literal(str(text))}, sample_size = -1, "
        f"maximum_object_size = {largest}, map_inference_threshold = -1, "
        f"field_appearance_threshold = 0, hive_partitioning = false, {_NO_DATES})",
    )
    ((count,),) = shop.fetch("SELECT count(*) FROM temp.staged")
    if not count:
        raise SourceError(f"{shop.name} holds no records. Export it again.")
    flat = _flattened("temp.staged")
    columns = _columns(shop, flat)
    lists = [
        name for name, kind in columns.items() if kind.startswith("STRUCT") and kind.endswith("[]")
    ]
    if count > 1 or not lists:
        _make_table(shop, table, flat, [])
        return
    # One object around the records, as web services send them: {"count": 2, "results": [...]}.
    others = [name for name in columns if name not in lists]
    for name in lists:
        items = (
            f"(SELECT unnest(item) FROM (SELECT unnest({DUCKDB.quoted(name)}) AS item FROM {flat}))"
        )
        aside = [f"set aside {listed(others)}, outside the list"] * bool(others)
        _make_table(shop, table_name(name) if lists[1:] else table, _flattened(items), aside)


def _flattened(rows: str) -> str:
    whole = f"SELECT struct_pack(*COLUMNS(*)) AS whole FROM {rows}"
    return f"(SELECT unnest(whole, recursive := true, keep_parent_names := true) FROM ({whole}))"


def _columns(shop: Workshop, rows: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in shop.fetch(f"DESCRIBE FROM {rows}")}


def _make_table(shop: Workshop, table: str, rows: str, remarks: list[str]) -> None:
    columns = _columns(shop, rows)
    texts = ", ".join(
        f"{_as_text(DUCKDB.quoted(name), kind)} AS c{position}"
        for position, (name, kind) in enumerate(columns.items())
    )
    fields = [Field(name.replace(".", "_"), f"c{i}") for i, name in enumerate(columns)]
    said = TypedTable(shop, table, f"(SELECT {texts} FROM {rows})", fields, "point").build()
    shop.tell(table, remarks + said)


def _as_text(column: str, kind: str) -> str:
    if kind == "DOUBLE":  # The added zero stops 1.234 from looking like a thousand.
        return rf"regexp_replace({column}::VARCHAR, '\.\d{{3}}$', '\00')"
    return (
        f"to_json({column}) ->> '$'"
        if kind == "JSON" or kind.endswith("]")
        else f"{column}::VARCHAR"
    )
