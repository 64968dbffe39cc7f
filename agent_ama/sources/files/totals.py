"""Rows that are not records: totals, which would double every sum, and notes below the table."""

import math
import re
from collections.abc import Sequence

from agent_ama.sources.files.amounts import is_amount, possible_values
from agent_ama.sources.files.layout import Cells

_WORDS = (
    "totals?|totaal|totalt|totale|totaux|sum|summe|gesamt|gesamtsumme|suma|somme|итого|合計|合计"
)
PLAINLY_TOTAL = re.compile(rf"(?i)(grand |sub-? ?|overall )?({_WORDS}|average|mean):?")
MAYBE_TOTAL = re.compile(rf"(?i)(grand |sub-? ?)?({_WORDS})([ :].*)?|.* (sub-? ?)?total:?")
_NOTE = re.compile(
    r"(?i)(sources?|notes?|generated|exported|printed|copyright)\b|[*©#]|```|\(?\d+ (rows?|records?)"
)


def label_of(row: Cells) -> str:
    """The row's first filled cell, if that could mark a total and figures follow."""
    first = next(filter(None, row), "")
    is_marked = PLAINLY_TOTAL.fullmatch(first) or MAYBE_TOTAL.fullmatch(first)
    return first if is_marked and any(map(is_amount, row)) else ""


def split_tail(tail: Sequence[Cells], width: int) -> tuple[list[Cells], list[Cells]]:
    """Of a table's last rows: those that may be totals, and the notes below them."""
    rows = list(tail)
    notes: list[Cells] = []
    while rows and sum(map(bool, rows[-1])) <= (width > 1 or "```" in "".join(rows[-1])):
        notes.insert(0, rows.pop())
    totals: list[Cells] = []
    while rows and (label_of(rows[-1]) or not any(rows[-1])):
        totals.insert(0, rows.pop())
    # A record may have one cell filled too. A note stands apart, or reads as one.
    apart = next(
        (i for i, row in enumerate(notes) if not any(row) or _NOTE.match(max(row))), len(notes)
    )
    notes = notes[0 if any(map(any, totals)) else apart :]
    return [r for r in totals if any(r)], [r for r in notes if any(r) and not is_amount(max(r))]


def adds_up(row: Cells, sums: Sequence[Sequence[float]]) -> list[bool]:
    """For each figure in `row`, whether it is one of its column's possible `sums`."""
    return [
        any(
            math.isclose(value, total, rel_tol=5e-4)
            for value in possible_values(cell)
            for total in totals
            if total
        )
        for cell, totals in zip(row, sums, strict=False)
        if is_amount(cell)
    ]


def subtotal_column(rows: Sequence[Cells]) -> int | None:
    """The column that labels subtotals, if each such row adds up those since the one before."""
    since: list[Cells] = []
    columns, longest_run = set(), 0
    for row in rows:
        marked = [i for i, cell in enumerate(row) if MAYBE_TOTAL.fullmatch(cell)]
        if not marked:
            since.append(row)
        elif since:
            figures = (
                [possible_values(cell) for cell in cells] for cells in zip(*since, strict=True)
            )
            sums = [[sum(way) for way in zip(*column, strict=True)] for column in figures]
            if not any(adds_up(row, sums)):
                return None
            columns.add(marked[0])
            since, longest_run = [], max(longest_run, len(since))
    return columns.pop() if len(columns) == 1 and longest_run > 1 else None
