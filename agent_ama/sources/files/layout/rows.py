"""The rows of a sheet or a text file, with the look of each cell: a figure, a date or words."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from agent_ama.sources.files.types.amounts import is_signed_by_side
from agent_ama.sources.files.types.column_format import MISSING, narrow, tidy
from agent_ama.sources.files.types.dates import is_date
from agent_ama.sources.files.types.periods import is_period
from agent_ama.sources.files.types.reading import FLAG
from agent_ama.sources.files.types.times import is_time
from agent_ama.vocabulary.amounts import is_amount

TIMES = frozenset({"year", "period", "date"})
FIGURES = TIMES | {"number"}
SAMPLE_ROWS = 200
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NUMBERED_MONTH = re.compile(r"(19|20)\d\d(-| ?M)(0[1-9]|1[0-2])")
_DIGIT = re.compile(r"\d")
# What stands in a record where its figure would.
_PLACEHOLDER = re.compile(
    r"(?i)tb[acd]|pending|unknown|missing|absent|nil|free|x|\[[a-z]\]|[.*:…]+|[<>≤≥] ?[\d.,]+"
)


@lru_cache(maxsize=100_000)
def kind_of_cell(cell: str) -> str:
    """One of FIGURES, "mark" for a figure that is missing, "text", or "" for an empty cell."""
    if not cell:
        return ""
    if _PLAIN_NUMBER.fullmatch(cell):
        return (
            "year" if len(cell) == 4 and cell[:2] in ("19", "20") and cell.isdigit() else "number"
        )
    if cell.lower() in MISSING or _PLACEHOLDER.fullmatch(cell):
        return "mark"
    if not _DIGIT.search(cell):
        return "text"
    text = narrow(cell)
    if is_date(text):
        return "date"
    if is_period(text) or _NUMBERED_MONTH.fullmatch(text):
        return "period"
    if is_amount(text) or is_signed_by_side(text) or is_time(text):
        return "number"
    bare = FLAG.sub("", text)
    return kind_of_cell(bare) if bare and bare != text else "text"


@dataclass(eq=False)
class Row:
    """`number` is the row's in the file; near the end of a long text it counts back from -1.

    `length` is how many cells were written, `indents` how far in their text starts, and `spans`
    the last column that a merged cell reaches. A row with `is_title` names the rows below it.
    `offset` counts the empty columns that were dropped on its left. With `is_names`, its figures
    name columns. `guarded` are the columns, counted in the file, whose cells it marks as text.
    """

    number: int
    cells: list[str]
    length: int = 0
    indents: Mapping[int, int] = field(default_factory=dict)
    spans: Mapping[int, int] = field(default_factory=dict)
    is_after_gap: bool = False
    is_title: bool = False
    offset: int = 0
    is_names: bool = False
    guarded: Collection[int] = ()

    @classmethod
    def of(cls, number: int, written: Sequence[str]) -> "Row":
        cells = list(map(tidy, written))
        indents = {
            column: len(cell) - len(cell.lstrip())
            for column, cell in enumerate(written)
            if cell[:1].isspace() and cells[column]
        }
        guarded = [
            column
            for column, cell in enumerate(written)
            if cell.startswith(("'", '="')) and cells[column] != cell
        ]
        return cls(number, cells, len(cells), indents, guarded=guarded)

    @cached_property
    def kinds(self) -> list[str]:
        if self.is_names:
            return ["text" if cell else "" for cell in self.cells]
        return list(map(kind_of_cell, self.cells))

    @cached_property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @cached_property
    def words(self) -> tuple[tuple[int, str], ...]:
        """Its cells of text, with their columns."""
        return tuple((c, self.cells[c]) for c, kind in enumerate(self.kinds) if kind == "text")

    @property
    def first(self) -> str:
        return self.cells[self.filled[0]]

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @cached_property
    def has_figures(self) -> bool:
        """Years and months do not count, since they name columns as often as not."""
        return "number" in self.kinds or "date" in self.kinds

    @property
    def is_name_and_value(self) -> bool:
        """As "Account:, 12345" is. Some people end every name of a header with a colon."""
        return self.first.endswith(":") and not self.cells[self.filled[-1]].endswith(":")

    def take_as_names(self) -> None:
        self.is_names = True
        self._look_again()

    def put(self, column: int, text: str) -> None:
        self.cells[column] = text
        self._look_again()

    def _look_again(self) -> None:
        for name in ("kinds", "filled", "has_figures", "words"):
            vars(self).pop(name, None)


def without_gaps(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold anything, equally long, each knowing whether an empty one came before."""
    kept, is_gap = [], False
    for row in rows:
        if row.filled:
            row.is_after_gap |= is_gap
            kept.append(row)
        is_gap = not row.filled
    width = max((len(row.cells) for row in kept), default=0)
    for row in kept:
        row.cells += [""] * (width - len(row.cells))
    return kept


def only_cells(rows: Iterable[Row], is_wanted: Callable[[Row, int], bool]) -> list[Row]:
    """With all other cells emptied, so that those which are left keep their positions."""
    return without_gaps(
        replace(row, cells=[cell if is_wanted(row, c) else "" for c, cell in enumerate(row.cells)])
        for row in rows
    )


def moved_left(rows: list[Row]) -> list[Row]:
    """So that a table starts in the first column, wherever it stood."""
    shift = min(row.filled[0] for row in rows)
    return [moved_to(row, row.offset + shift) for row in rows] if shift else rows


def moved_to(row: Row, offset: int) -> Row:
    """As a row of a table that starts in that column. Cells to the left of it are lost."""
    shift, width = offset - row.offset, len(row.cells)
    cells = [*[""] * -shift, *row.cells[max(shift, 0) :], *[""] * shift]
    return replace(
        row,
        cells=cells[:width],
        indents={column - shift: size for column, size in row.indents.items()},
        spans={first - shift: last - shift for first, last in row.spans.items()},
        offset=offset,
    )


def usual_kinds(rows: Sequence[Row]) -> list[str]:
    """What most cells of each column are, from the first rows; "" where there are none."""
    return list(map(_usual_kind, zip(*(row.kinds for row in rows[:SAMPLE_ROWS]), strict=True)))


def _usual_kind(kinds: Sequence[str]) -> str:
    counts = Counter(kind for kind in kinds if kind not in ("", "mark"))
    for wider in ("number", "period"):
        if counts[wider]:
            counts[wider] += counts.pop("year", 0)
    return max(+counts, key=lambda kind: (counts[kind], kind != "text"), default="")


def columns_of(kinds: Sequence[str], wanted: Iterable[str]) -> list[int]:
    chosen = set(wanted)
    return [column for column, kind in enumerate(kinds) if kind in chosen]


def fits(kind: str, usual: str) -> bool:
    """Whether a cell is a figure of the kind that its column holds."""
    if kind == "year" and usual in ("number", "period"):
        return True
    return kind in FIGURES and kind == usual
