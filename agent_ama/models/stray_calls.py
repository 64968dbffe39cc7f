"""A query that missed its tool call: written as text, or in a call that would not parse."""

import json
import re

import sqlglot
from sqlglot import exp

from agent_ama.models.typography import plain_sql

_FENCE = re.compile(r"(?s)(`+)(?:[a-z]*\n)?(.*?)\1")
# Prose would start with "Select" or "With".
_QUERY_START = re.compile(r"(--.*\n\s*)*\(?(SELECT|WITH|select|with)\s")
_NAME = re.compile(r'(?:"name"\s*:\s*"|<function=|\bto=)(?:functions[./])?(\w+)')


def intended_query(written: str) -> dict[str, str] | None:
    """The query tool's arguments, if they hold a whole query that reads.

    Other tools have a `query` too: words to search for, or SQL with `code` to run on its rows.
    """
    if sql := _bare_query(written):
        return {"query": sql}
    query = _argument("query", written) or _argument("sql", written) or ""
    if not _bare_query(query) or re.search(r'"code"\s*:', written):
        return None
    answer = _argument("answer", written)
    return {"query": query, "answer": answer} if answer else {"query": query}


def tool_named_in(written: str) -> str | None:
    return found[1] if (found := _NAME.search(written)) else None


def _argument(name: str, written: str) -> str | None:
    found = re.search(rf'"{name}"\s*:\s*("(?:[^"\\]|\\.)*")\s*(?:}}|,\s*"\w+"\s*:|$)', written)
    try:
        # Models escape apostrophes, which JSON does not allow.
        text = re.sub(r"\\(.)", lambda m: "'" if m[1] == "'" else m[0], found[1]) if found else ""
        return str(json.loads(text, strict=False))
    except ValueError:
        return None


def _bare_query(written: str) -> str | None:
    sql = written.strip()
    sql = (fenced[2] if (fenced := _FENCE.fullmatch(sql)) else sql).strip().rstrip(";")
    if not _QUERY_START.match(sql):
        return None
    for dialect in ("duckdb", "mysql", "sqlite"):
        try:
            tree = sqlglot.parse_one(plain_sql(sql), dialect=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        return sql if isinstance(tree, exp.Query) and tree.find(exp.From) else None
    return None
