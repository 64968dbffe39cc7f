"""Exports written by DuckDB itself, which is ten times as quick as handing each row to Python."""

import csv
import io
import json
import re
from collections.abc import Sequence

from agent_ama.sources.dialects import literal
from agent_ama.support.text import unique_names

# A decimal that is all fraction would be written as .5, which is no JSON.
_EXACT = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\((\d+), ?(?!\2\))\d+\)")
_SPELT = {"DATE", "TIME", "TIMESTAMP", "UUID"}
_OTHERS = {"VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE"}
# As in outputs/exports.py, with Python's idea of a space and a digit spelt out.
_FORMULA = r"^([\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@＝＋－＠]|[\t\r])"
_NEGATIVE = r"-[\p{Nd}.]*"


def copy_statement(
    sql: str, names: Sequence[str], types: Sequence[str], suffix: str, target: str
) -> str | None:
    """None if some column is of a type that DuckDB would write in a way of its own."""
    is_plain = all(kind in _SPELT | _OTHERS or _EXACT.fullmatch(kind) for kind in types)
    if not is_plain or len(names) != len(types):
        return None
    columns = [(f"#{number}", kind) for number, kind in enumerate(types, 1)]
    if suffix == ".csv":
        outputs = ", ".join(_csv_cell(*column) for column in columns)
        if not columns[1:]:  # An empty line would be skipped by whatever reads it.
            outputs = f"COALESCE(({outputs})::VARCHAR, '')"
        csv.writer(heading := io.StringIO()).writerow(names)
        options = {"PREFIX": f"\ufeff{heading.getvalue()}", "NEW_LINE": "\r\n", "SUFFIX": "\r\n"}
    else:
        keys = (json.dumps(name, ensure_ascii=False) for name in unique_names(names))
        pairs = (
            f"{literal(f'{key}: ')}, COALESCE({_json_cell(*column)}, 'null')"
            for key, column in zip(keys, columns, strict=True)
        )
        outputs = "concat('{', " + ", ', ', ".join(pairs) + ", '}')"
        options = {"PREFIX": "[\n", "NEW_LINE": ",\n", "SUFFIX": "\n]\n"}
        options |= {"QUOTE": "", "ESCAPE": "", "DELIMITER": "\n"}
    given = ", ".join(f"{option} {literal(value)}" for option, value in options.items())
    return (
        f"COPY (SELECT {outputs} FROM (\n{sql}\n)) TO {literal(target)} "
        f"(FORMAT csv, HEADER false, USE_TMP_FILE false, {given})"
    )


def _csv_cell(column: str, kind: str) -> str:
    if kind == "VARCHAR":
        # Most text starts with a letter, which is far quicker to see than the pattern.
        return (
            f"CASE WHEN ascii({column}) BETWEEN 65 AND 122 THEN {column} "
            f"WHEN regexp_matches({column}, '{_FORMULA}') "
            f"AND NOT regexp_full_match({column}, '{_NEGATIVE}') THEN '''' || {column} "
            f"ELSE {column} END"
        )
    if kind == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return f"{column}::DOUBLE" if kind == "FLOAT" else column


def _json_cell(column: str, kind: str) -> str:
    if kind == "VARCHAR":
        return f"to_json({column})::VARCHAR"
    if kind in ("FLOAT", "DOUBLE"):  # JSON has no number for infinity.
        text = f"{column}::DOUBLE::VARCHAR"
        return f"""CASE WHEN isfinite({column}) THEN {text} ELSE '"' || {text} || '"' END"""
    return f"""'"' || {column}::VARCHAR || '"'""" if kind in _SPELT else f"{column}::VARCHAR"
