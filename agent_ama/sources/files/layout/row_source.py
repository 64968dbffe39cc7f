"""Where rows come from. A long file shows only its ends, and leaves the rest to the engine."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_ama.errors import SourceError
from agent_ama.sources.files.layout.rows import Row

HEAD_CELLS, MIN_HEAD_ROWS, MAX_HEAD_ROWS, TAIL_ROWS = 5_000, 60, 500, 40
MAX_LINE_BYTES = 10_000_000


class EmptyError(SourceError):
    """There is nothing in it."""


@dataclass(frozen=True)
class Body:
    """Records as UTF-8 that DuckDB can read without guessing."""

    path: Path
    delimiter: str
    width: int
    has_header: bool = False


class RowSource(Protocol):
    """`is_short` means that reading it whole costs nothing; `fits_in_memory`, that it can be.

    `decimal` is the mark to assume where nothing tells.
    """

    delimiter: str
    decimal: str
    is_short: bool
    fits_in_memory: bool
    hidden_rows: Collection[int]

    def place(self, column: int) -> int:
        """Its position in the file, where hidden columns count too."""

    def all_rows(self) -> list[Row]: ...

    def ends(self) -> list[Row]:
        """The first rows and then the last, which do not overlap."""

    def has_breaks(self, first: int, last: int) -> bool:
        """Whether there seems to be an empty row or a subtotal between these two."""

    def body(self, first: int, last: int, width: int) -> Body:
        """With one more column, which says yes or no, if there are `hidden_rows`."""

    def padded_body(self, first: int, last: int, width: int) -> Body:
        """Slower, but it pads short rows and names bad ones."""


def head_rows(width: int) -> int:
    return min(max(HEAD_CELLS // max(width, 1), MIN_HEAD_ROWS), MAX_HEAD_ROWS)
