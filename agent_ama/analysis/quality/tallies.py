"""The values of many columns, each counted or ranked.

DuckDB prepares every column of a table for each query, so a query for each of thousands of columns
would take the square of their number. Where rows are few beside that, they are fetched instead.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_ama.analysis.quality.scan import Scan
from agent_ama.analysis.queries import double
from agent_ama.events import Cell

MAX_ROWS_A_COLUMN = 10
MAX_CELLS_AT_ONCE = 500_000


def counts_in(scan: Scan, texts: Mapping[str, str]) -> Iterator[tuple[str, dict[str, int], bool]]:
    """For each name and its SQL: how often each text occurs, the commonest first, and whether rarer
    ones are left out."""
    if _is_quicker_to_fetch(scan):
        for name, cells in _fetched(scan, texts):
            counts = Counter(sorted(str(cell) for cell in cells if cell is not None))
            yield name, dict(counts.most_common()), False
        return
    for name, text in texts.items():
        found = scan.run(
            f"SELECT MIN(v), COUNT(*) FROM (SELECT {text} AS v FROM {scan.source}) AS texts "
            f"WHERE v IS NOT NULL GROUP BY {scan.exactly('v')} ORDER BY 2 DESC, 1"
        )
        yield name, {str(value): int(n or 0) for value, n in found.rows}, found.rows_cut


def largest_in(
    scan: Scan, numbers: Mapping[str, str], most: int
) -> Iterator[tuple[str, list[float]]]:
    """For each name and its SQL: the numbers other than zero, the furthest from it first."""
    if _is_quicker_to_fetch(scan):
        floats = {name: double(scan.database, sql) for name, sql in numbers.items()}
        for name, cells in _fetched(scan, floats):
            yield name, sorted(_numbers(cells), key=abs, reverse=True)[:most]
        return
    for name, number in numbers.items():
        found = scan.run(
            f"SELECT {number} FROM {scan.source} WHERE {number} <> 0 "
            f"ORDER BY ABS({number}) DESC LIMIT {most}"
        )
        yield name, _numbers([cell for (cell,) in found.rows])


def _numbers(cells: Sequence[Cell]) -> list[float]:
    return [cell for cell in cells if cell and not isinstance(cell, str)]


def _is_quicker_to_fetch(scan: Scan) -> bool:
    has_few_rows = scan.size <= MAX_ROWS_A_COLUMN * len(scan.meaning.kinds)
    return scan.database.dialect == "duckdb" and scan.is_wide and has_few_rows


def _fetched(scan: Scan, values: Mapping[str, str]) -> Iterator[tuple[str, Sequence[Cell]]]:
    names, step = list(values), MAX_CELLS_AT_ONCE // scan.size
    for start in range(0, len(names), step):
        some = names[start : start + step]
        sql = f"SELECT {', '.join(values[name] for name in some)} FROM {scan.source}"
        found = scan.run(sql, scan.size)
        yield from zip(some, zip(*found.rows, strict=True), strict=True)


class Pair(NamedTuple):
    """Two texts that stand together in so many `rows`. With no main date, the days are empty."""

    one: str
    other: str
    rows: int
    first_day: str
    last_day: str


def pairs_in(scan: Scan, name: str, other: str, condition: str) -> list[Pair] | None:
    """The commonest first. None if there are too many."""
    dated_by = scan.meaning.event_date
    day = f"SUBSTR({scan.text(dated_by)}, 1, 10)" if dated_by else "''"
    found = scan.run(
        f"SELECT MIN(a), MIN(b), COUNT(*), MIN(d), MAX(d) FROM (SELECT {scan.text(name)} AS a, "
        f"{scan.text(other)} AS b, {day} AS d FROM {scan.source} WHERE {condition}) AS pairs "
        f"WHERE b IS NOT NULL GROUP BY {scan.exactly('a')}, {scan.exactly('b')} "
        "ORDER BY 3 DESC, 1, 2"
    )
    if found.truncated:
        return None
    return [
        Pair(str(a), str(b), int(count or 0), str(first or ""), str(last or ""))
        for a, b, count, first, last in found.rows
    ]
