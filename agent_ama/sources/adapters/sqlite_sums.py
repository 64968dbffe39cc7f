"""A SUM in which 1.10 + 2.20 - 3.30 is 0, although SQLite keeps them as binary fractions."""

import math
import re
import sqlite3
from collections.abc import Sequence
from typing import Any

_SUFFIX = "__exact"
_DIGITS = 15
_STEPS_BETWEEN_ADDING = 10_000
_LEADING_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"\s*[-+]?\d{1,18}\s*", re.ASCII)
# Python's sqlite3 crashes when a window's frame is empty, which only these words can bring about.
_FRAMING = {"preceding", "following", "current", "exclude", "filter"}
_FROM_THE_START = re.compile(r"(between )?unbounded preceding( and current row)?")


def add_exact_sum(db: sqlite3.Connection) -> None:
    running: set[_Sum] = set()

    def add_up() -> None:
        for one in running:
            one.add_up()

    db.create_window_function(f"sum{_SUFFIX}", 1, lambda: _Sum(running))  # type: ignore[arg-type,return-value]
    db.set_progress_handler(add_up, _STEPS_BETWEEN_ADDING)


def with_exact_sums(sql: str, tokens: Sequence[re.Match[str]]) -> str:
    """Under its own name it would replace SQLite's SUM in every window."""
    words = [token[0].lower() for token in tokens]
    if "over" in words and _FRAMING.intersection(_FROM_THE_START.sub("", " ".join(words)).split()):
        return sql
    ends = [
        token.end()
        for token, word, following in zip(tokens, words, words[1:], strict=False)
        if (word, following) == ("sum", "(")
    ]
    parts = zip([0, *ends], [*ends, len(sql)], strict=True)
    return _SUFFIX.join(sql[start:end] for start, end in parts)


def name_as_written(column: str) -> str:
    return re.sub(f"(?i)(?<=sum){_SUFFIX}", "", column)


class _Sum:
    """Each float is right to 15 digits, so their sum is right to 15 digits of their joint size.

    Python code for each row would double a query's time. So cells are only put in a list, and
    every one that is `running` is added up now and then.
    """

    def __init__(self, running: set["_Sum"]) -> None:
        self._whole: int | None = None
        self._has_floats = False
        self._total = self._lost = self._size = 0.0
        self._cells: list[Any] = []
        self.step = self._cells.append
        self._running = running
        running.add(self)

    def add_up(self) -> None:
        cells = self._cells
        try:
            size = sum(map(abs, cells))
        except TypeError:
            cells = [_as_sqlite_reads(cell) for cell in cells if cell is not None]
            size = sum(map(abs, cells))
        if isinstance(size, float):
            part = math.fsum(cells) if math.isfinite(size) else sum(cells)
            total = self._total + part
            added = total - self._total  # Knuth's two-sum finds what the addition rounded away.
            self._lost += (self._total - (total - added)) + (part - added)
            self._total = total
            self._size += size
            self._has_floats = True
        elif cells:
            self._whole = (self._whole or 0) + sum(cells)
        self._cells.clear()

    def value(self) -> float | None:
        self.add_up()
        if not self._has_floats:
            is_too_large = self._whole is not None and abs(self._whole) >= 2**63
            return float(self._whole or 0) if is_too_large else self._whole
        whole = self._whole or 0
        size = self._size + abs(whole)
        if not size or not math.isfinite(size):
            return self._total
        total = math.fsum((self._total, self._lost, whole))
        places = _DIGITS - 1 - math.floor(math.log10(size))
        near = round(total, places) + 0.0  # Adding zero turns -0.0 into 0.0.
        # Where the gap is more than the floats' own error, those digits are real.
        return near if abs(near - total) <= 2 * size * math.ulp(1) else total

    def finalize(self) -> float | None:
        self._running.discard(self)
        return self.value()


def _as_sqlite_reads(cell: float | str | bytes) -> float:
    if not isinstance(cell, str | bytes):
        return cell
    text = cell if isinstance(cell, str) else cell.decode("latin-1")
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    found = _LEADING_NUMBER.match(text)
    return float(found[0]) if found else 0.0
