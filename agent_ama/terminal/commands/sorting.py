"""Sort a result by one column: here if it holds every row, and else by the engine."""

from dataclasses import replace

import sqlglot

from agent_ama.errors import AmaError
from agent_ama.events import Cell, Result, Step
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.support.text import NUMBER


def sorted_by(result: Result, position: int, descending: bool, database: Database) -> Result:
    """Blanks come last."""
    if result.truncated and result.source:
        return _sorted_by_the_engine(result.source, position, descending, result, database)
    if result.truncated:
        raise AmaError("That calculation gave too many rows to keep. Ask for them sorted.")
    known = [row for row in result.rows if row[position] is not None]
    known.sort(key=lambda row: _sort_key(row[position]), reverse=descending)
    return replace(result, rows=(*known, *(r for r in result.rows if r[position] is None)))


def _sort_key(cell: Cell) -> tuple[bool, float, str]:
    if isinstance(cell, str) and not NUMBER.fullmatch(cell):
        return True, 0, cell.casefold()
    return False, float(cell) if isinstance(cell, str) else cell or 0, ""


def _sorted_by_the_engine(
    sql: str, position: int, descending: bool, result: Result, database: Database
) -> Result:
    report(Step("Sorting every row"))
    # Numbered names stand in for the real ones, which may repeat.
    names = [f"c{number}" for number in range(len(result.columns))]
    outputs = ", ".join(
        f"{n} AS {database.quote(c)}" for n, c in zip(names, result.columns, strict=True)
    )
    last = next(
        t
        for t in reversed(sqlglot.tokenize(sql, database.dialect))
        if t.text != ";" or "STRING" in t.token_type.name
    )
    inner, key = sql[: last.end + 1], f"unsorted.c{position}"
    cells = [row[position] for row in result.rows if row[position] is not None]
    if all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in cells):
        key = f"CAST({key} AS DECIMAL(30, 8))"
    order = f"{key} IS NULL, {key} {'DESC' if descending else 'ASC'}"
    text = f"WITH unsorted ({', '.join(names)}) AS (\n{inner}\n) "
    text += f"SELECT {outputs} FROM unsorted ORDER BY {order}"
    limits = Limits(counting_seconds=0 if result.total_rows else 2)
    ordered = database.run(text, limits)
    return replace(ordered, total_rows=ordered.total_rows or result.total_rows)
