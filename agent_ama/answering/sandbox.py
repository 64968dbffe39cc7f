"""Run a model's Python over a query's rows, in Monty: an interpreter of its own, in another
process, with no files, network or environment."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_ama.errors import QueryError
from agent_ama.events import Cell, Result, Row
from agent_ama.sources.limits import Limits
from agent_ama.support.text import NUMBER, shorten

INPUT = Limits(max_rows=200_000, max_result_characters=50_000_000, counting_seconds=0)
MAX_SECONDS, MAX_BYTES = 10, 500_000_000
MAX_CODE_CHARACTERS = 5_000
MAX_OUTPUT_ROWS = 1_000


def calculate(code: str, rows: Result) -> Result:
    """The value of the code's last line, as a table. Raises QueryError, for the model to see."""
    if rows.truncated:
        raise QueryError(f"Python can take {INPUT.max_rows:,} rows. Add up in the query first.")
    if len(code) > MAX_CODE_CHARACTERS:
        raise QueryError(f"The code is over the limit of {MAX_CODE_CHARACTERS:,} characters.")
    columns, output = _as_table(_run(code, rows.columns, rows.rows))
    return replace(
        rows,
        columns=columns,
        rows=output[:MAX_OUTPUT_ROWS],
        total_rows=len(output),
        code=code,
        shape=None,
    )


def _run(code: str, columns: Sequence[str], rows: Sequence[Row]) -> object:
    from pydantic_monty import CollectString, Monty, MontyError

    printed = CollectString(100_000)
    inputs = {"rows": [dict(zip(columns, row, strict=True)) for row in rows]}
    try:
        with (
            Monty(request_timeout=MAX_SECONDS + 5) as pool,
            pool.checkout(
                limits={"max_feed_duration_secs": MAX_SECONDS, "max_memory": MAX_BYTES}
            ) as session,
        ):
            value = session.feed_run(code, inputs=inputs, print_callback=printed)
    except MontyError as error:
        raise QueryError(shorten(str(error), 300)) from None
    if value is None and not printed.output.strip():
        raise QueryError("The code's last line must be the result.")
    return printed.output.strip().splitlines() if value is None else value


def _as_table(value: Any) -> tuple[tuple[str, ...], tuple[Row, ...]]:
    items = list(value) if isinstance(value, list | tuple) else [value]
    if items and all(isinstance(item, dict) for item in items):
        names = list(dict.fromkeys(name for item in items for name in item))
        return tuple(map(str, names)), tuple(tuple(_cell(i.get(n)) for n in names) for i in items)
    if items and all(isinstance(i, list | tuple) and len(i) == len(items[0]) > 0 for i in items):
        names = [f"value {number + 1}" for number in range(len(items[0]))]
        return tuple(names), tuple(tuple(map(_cell, item)) for item in items)
    return ("result",), tuple((_cell(item),) for item in items)


def _cell(value: object) -> Cell:
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)  # It was printed.
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e300):
        return value
    return shorten(str(value), 10_000) if not isinstance(value, int) else math.inf
