"""Run a model's Python over a query's rows, in Monty: an interpreter of its own, in another
process, with no files, network or environment."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
    if _is_made_up(code, rows, output):
        raise QueryError("Every figure must be worked out from rows; a constant is no answer.")
    return replace(
        rows, columns=columns, rows=output[:MAX_OUTPUT_ROWS], total_rows=len(output), code=code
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


def _is_made_up(code: str, rows: Result, output: Sequence[Row]) -> bool:
    """Whether some figure stays as it is when the code is given other numbers."""
    altered = [
        tuple(c * (3 + i % 5) + 7 * i + 1 if isinstance(c, int | float) else c for c in row)
        for i, row in enumerate(rows.rows[:2_000])
    ]
    changed: Sequence[Row] = output  # Code that runs on nothing else proves nothing.
    for other in ([*altered, *altered[:3]], altered):
        with suppress(QueryError):
            changed = _as_table(_run(code, rows.columns, other))[1]
            break
    # Figures in the rows' own text are labels, such as years. So are the first few whole numbers.
    labels = _figures(str(c) for row in rows.rows[:2_000] for c in row if isinstance(c, str))
    before, after = (_figures(str(c) for row in table for c in row) for table in (output, changed))
    fixed = (before & after) - labels - {"0", "0.0"}
    if list(changed) == list(output):
        return bool(fixed)
    is_one_row = len(output) == 1
    suspects = {f for f in fixed if float(f) > 12 or not float(f).is_integer()}
    return bool(
        suspects if is_one_row else {f for f in suspects & _figures([code]) if float(f) > 100}
    )


def _figures(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", " ".join(texts)))
