"""Whether the figures of one row are the sums of others."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from agent_ama.sources.files.layout.rows import TIMES, Row, columns_of, usual_kinds
from agent_ama.sources.files.types.column_format import narrow
from agent_ama.sources.files.types.reading import FLAG
from agent_ama.support.text import spoken
from agent_ama.vocabulary.amounts import possible_values
from agent_ama.vocabulary.column_words import CODES, REFERENCES

ROUNDED, EXACT = 2e-3, 1e-9
Sums = Sequence[float]


@lru_cache(maxsize=100_000)
def _readings(cell: str) -> Sequence[float]:
    if re.fullmatch(r"-?\d+(\.\d\d?)?", cell):
        return (float(cell),) * 2
    if clock := re.fullmatch(r"(\d+):(\d\d)(?::(\d\d))?", cell):
        return (int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600,) * 2
    return possible_values(FLAG.sub("", narrow(cell)))


def _number_an_outline(cells: Sequence[str]) -> bool:
    """1, 1.1, 1.2, 2, 2.1: each part follows its whole."""
    parts = [(above, cell) for above, cell in pairwise(["", *cells]) if "." in cell]
    return bool(parts) and all(a.partition(".")[0] == b.partition(".")[0] for a, b in parts)


class Figures:
    """`columns` hold amounts, and `keys` hold the dates or ids that records have of their own."""

    def __init__(self, rows: Sequence[Row], names: Sequence[str]) -> None:
        records = [row for row in rows if row.has_figures or "year" in row.kinds]
        self.usual = usual_kinds(records or rows)
        numbers = columns_of(self.usual, ["number"])
        ids = [c for c in numbers if len(numbers) > 1 and self._is_id(c, names[c], records)]
        self.columns = [column for column in numbers if column not in ids]
        self.keys = [*ids, *columns_of(self.usual, TIMES)]
        cells = " ".join(row.cells[column] for row in records[:200] for column in self.columns)
        has_a_comma = re.search(r"\d,(\d\d?|\d{4,})\b(?![,.])|\.\d{3}[.,]\d", cells)
        # Where every mark is followed by three digits, all are taken to part thousands.
        are_thousands = not re.search(r"\.(\d\d?|\d{4,})\b|,|\b0\.", cells)
        self._reading = 1 if has_a_comma or are_thousands else 0

    def _is_id(self, column: int, name: str, rows: Sequence[Row]) -> bool:
        cells = [row.cells[column] for row in rows if row.kinds[column] in ("number", "year")]
        if not any(self.usual[:column]) and _number_an_outline(cells):
            return True
        if not all(cell.isdecimal() and len(cell) < 30 for cell in cells):
            return False
        if CODES.search(spoken(name)):
            return True
        is_rising = list(map(int, cells)) == sorted(map(int, cells))
        if REFERENCES.search(spoken(name)) or name == "#":  # "No." may head a count too.
            return is_rising or len(set(map(len, cells))) == 1
        return is_rising and not any(self.usual[:column])

    def has_any(self, row: Row) -> bool:
        return any(row.kinds[column] in ("number", "year") for column in self.columns)

    def of(self, row: Row) -> list[float]:
        return [_readings(row.cells[column])[self._reading] for column in self.columns]

    def sums(self, rows: Sequence[Row]) -> list[float]:
        return [math.fsum(column) for column in zip(*map(self.of, rows), strict=True)]

    def matches(self, row: Row, parts: Sequence[Row], tolerance: float = ROUNDED) -> int:
        """How many of its figures are the sums of `parts`; 0 if any figure speaks against it.

        A rate or an average is no sum, but it lies among those of the parts.
        """
        matching = given = 0
        columns = zip(*map(self.of, parts), strict=True)
        for value, values in zip(self.of(row), columns, strict=False):
            if not value:
                continue
            given += 1
            if math.isclose(value, math.fsum(values), rel_tol=tolerance):
                matching += 1
            elif any(values) and not min(values) <= value <= max(values):
                return 0
        return matching if matching >= given / 4 else 0


def any_equal(values: Sums, sums: Sums, tolerance: float = ROUNDED) -> bool:
    pairs = zip(values, sums, strict=True)
    return any(value and math.isclose(value, total, rel_tol=tolerance) for value, total in pairs)


def plus(one: Sums, other: Sums) -> list[float]:
    return [a + b for a, b in zip(one, other, strict=True)]


def minus(one: Sums, other: Sums) -> list[float]:
    return [a - b for a, b in zip(one, other, strict=True)]
