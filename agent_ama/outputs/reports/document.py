"""The parts of a report, whatever its format. All their text is printable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_ama.events import Cell, Row
from agent_ama.outputs.charts.model import Chart
from agent_ama.outputs.plain import printable
from agent_ama.shape import Field
from agent_ama.support.text import shorten
from agent_ama.vocabulary.calendar import MONTH_NAMES, day_in
from agent_ama.wording.cells import show_column, unbroken

MAIN, BEHIND, FURTHER = (
    "Main findings",
    "Behind the main findings",
    "Further findings",
)
MAX_CELL_CHARACTERS = 300
MAX_SHORT_ROWS = 10
PAGE_CHARACTERS, WIDEST = 96, 32


@dataclass(frozen=True)
class Text:
    """A `remark` is the user's own. A `warning` says that a finding, or the whole, is in doubt."""

    style: Literal["body", "bullet", "remark", "warning", "caveat", "caption", "how", "code"]
    text: str


@dataclass(frozen=True)
class Table:
    """One that `is_folded` is there to be looked up, and not to be read."""

    title: str
    labels: Sequence[str]
    rows: Sequence[Row]
    total_rows: int | None
    fields: Sequence[Field]
    is_folded: bool = False
    columns_left_out: int = 0

    @property
    def rows_in_view(self) -> int:
        """A long table shows how it starts. It is not cut for the sake of a row or two."""
        return len(self.rows) if len(self.rows) <= MAX_SHORT_ROWS + 2 else MAX_SHORT_ROWS

    @property
    def in_view(self) -> "Table":
        """With the columns that fit across a page. The first comes first, then the figures."""
        texts = zip(self.labels, *self.shown(self.rows_in_view), strict=True)
        widths = [
            3 + min(max(map(len, (*label.split(), *cells, ""))), WIDEST) for label, *cells in texts
        ]
        kept: list[int] = []
        for at in sorted(
            range(len(widths)), key=lambda at: (at > 1, not self.fields[at].is_figure)
        ):
            kept += [at] if sum(widths[n] for n in (*kept, at)) <= PAGE_CHARACTERS else []
        kept.sort()
        return replace(
            self,
            labels=[self.labels[at] for at in kept],
            rows=[tuple(row[at] for at in kept) for row in self.rows[: self.rows_in_view]],
            fields=[self.fields[at] for at in kept],
            columns_left_out=len(widths) - len(kept),
        )

    @property
    def is_all_in_view(self) -> bool:
        is_small = self.rows_in_view == len(self.rows) and not self.in_view.columns_left_out
        return is_small and not self.is_folded

    def columns(self, most: int) -> list[Sequence[Cell]]:
        return list(zip(*self.rows[:most], strict=True))

    def are_numbers(self) -> list[bool]:
        return [
            field.role not in ("period", "code")
            and {*cells} != {None}
            and not any(isinstance(cell, str) for cell in cells)
            for field, cells in zip(self.fields, self.columns(len(self.rows)), strict=True)
        ]

    def shown(self, most: int) -> list[list[str]]:
        """The first rows, as text."""
        columns = [
            [
                "–" if cell is None else _fit(text, is_number=not isinstance(cell, str))
                for cell, text in zip(cells, show_column(field, cells), strict=True)
            ]
            for field, cells in zip(self.fields, self.columns(most), strict=True)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    def cut_note(self, most: int) -> str:
        count = min(most, len(self.rows))
        total = f" of {self.total_rows:,} rows" if self.total_rows else " rows; there are more"
        parts = [f"the first {count:,}{total}"] * (count != self.total_rows)
        if self.columns_left_out:
            shown = len(self.labels)
            parts.insert(0, f"{shown} of {shown + self.columns_left_out} columns")
        return f"The table shows {' and '.join(parts)}." if parts else ""


Block = Text | Table | Chart


@dataclass(frozen=True)
class Finding:
    """The `statement` is given once, with every doubt. `blocks` bear it out, and `workings` are
    for whoever wants to check it. The block at `in_front` is on the first page."""

    number: int
    heading: str
    statement: Sequence[Text]
    blocks: Sequence[Block]
    workings: Sequence[Text]
    in_front: int | None = None

    @property
    def title(self) -> str:
        gap = "\u2002" * self.heading[:1].isdigit()  # Or "3. 6 joined" reads as 3.6.
        return f"{self.number}. {gap}{self.heading}"

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def in_view(self) -> list[Block]:
        later = (one for at, one in enumerate(self.blocks) if at != self.in_front)
        return [one for one in later if not (isinstance(one, Table) and one.is_folded)]


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    change: str = ""


@dataclass(frozen=True)
class Report:
    """The first page has all down to the `exhibit`, and of the `main` findings their statements.

    `moves` are those since a routine's last run, the largest first. `left_out` is for whoever
    writes it, and says what they did not drop themselves.
    """

    title: str
    about: Sequence[tuple[str, str]]
    opening: Sequence[Text]
    figures: Sequence[KeyFigure]
    moves_heading: str
    moves: Sequence[Text]
    main: Sequence[Finding]
    exhibit: Chart | Table | None
    further: Sequence[Finding]
    fills_its_page: bool = True
    is_one_page: bool = False
    with_sql: bool = False
    left_out: Sequence[str] = ()

    @property
    def about_in_lines(self) -> str:
        """A long name of the data goes on a line of its own."""
        parts = [f"{name}: {text}" for name, text in self.about]
        if len(line := "     ".join(parts)) <= PAGE_CHARACTERS + 15:
            return line
        longest = max(parts, key=len)
        return "     ".join(part for part in parts if part != longest) + f"\n{longest}"

    @property
    def findings(self) -> list[Finding]:
        return [*self.main, *self.further]

    @property
    def later_parts(self) -> list[tuple[str, Sequence[Finding]]]:
        """What follows the first page, each part with its heading."""
        parts = (BEHIND, [one for one in self.main if one.in_view]), (FURTHER, self.further)
        return [] if self.is_one_page else [part for part in parts if part[1]]

    def told_later(self, finding: Finding) -> list[Block]:
        is_main = finding.number <= len(self.main)
        said = [one for one in finding.statement if one.style == "warning" or not is_main]
        return [*said, *finding.in_view]


def _fit(text: str, *, is_number: bool) -> str:
    if len(text) == len("2024-03-05") and text[4] == "-" and (day := day_in(text)):
        return f"{day.day} {MONTH_NAMES[day.month - 1][:3]} {day.year}"
    return unbroken(text) if is_number else shorten(printable(text), MAX_CELL_CHARACTERS)


def captions(chart: Chart) -> list[str]:
    notes = " ".join(note for note in chart.notes if not note.startswith("Not drawn"))
    return [notes] if notes else []
