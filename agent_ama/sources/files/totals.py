"""Rows that are not records: totals, which would double every sum, and notes below the table."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_ama.sources.files.amounts import is_amount, possible_values
from agent_ama.sources.files.layout import Cells

_WORDS = (
    "totals?|totaal|totalt|totale|totaux|sum|summe|(?:ins)?gesamt|gesamtsumme|suma|somme|合計|合计"
)
PLAINLY_TOTAL = re.compile(rf"(?i)(grand |sub-? ?|overall )?({_WORDS}|average|mean):?")
MAYBE_TOTAL = re.compile(
    rf"(?i)(grand |sub-? ?)?({_WORDS}|all|overall)([ :].*)?|.* (sub-? ?)?total:?"
)
_NOTE = re.compile(
    r"(?i)(sources?|notes?|quelle):|(generated|exported|printed) (on|by|at|from)|copyright |"
    r"[*©] ?\w|# |```|\(?\d+ (rows?|records?)"
)
SENTENCE_WORDS = 5
NEARLY = 0.05


@dataclass
class Marked:
    """A row whose label could mark a total."""

    position: int
    row: Cells
    verdict: Literal["total", "doubtful", "record"]


def mark_of(row: Cells) -> str:
    marks = (cell for cell in row if MAYBE_TOTAL.fullmatch(cell))
    return next(marks, "") if any(map(is_amount, row)) else ""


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
    apart = next((i for i in range(len(notes)) if _starts_the_notes(notes[i:])), len(notes))
    notes = notes[0 if any(map(any, totals)) else apart :]
    return [r for r in totals if any(r)], [r for r in notes if any(r) and not is_amount(max(r))]


def _starts_the_notes(rows: Sequence[Cells]) -> bool:
    text = max(next(filter(any, rows), [""]))
    return bool(
        _NOTE.match(text)
        if any(rows[0])
        else _NOTE.match(text) or len(text.split()) >= SENTENCE_WORDS
    )


def adds_up(row: Cells, sums: Sequence[Sequence[float]], tolerance: float = 5e-4) -> list[bool]:
    """For each figure in `row`, whether it is one of its column's possible `sums`."""
    return [
        any(
            math.isclose(value, total, rel_tol=tolerance)
            for value in possible_values(cell)
            for total in totals
            if total
        )
        for cell, totals in zip(row, sums, strict=False)
        if is_amount(cell)
    ]


def find_subtotals(rows: Iterable[Cells]) -> list[Marked]:
    """A marked row is a total if it adds up the records since the start or since an earlier total,
    or, standing first, all of those below it."""
    found: list[Marked] = []
    running: list[list[float]] = []
    starts: list[tuple[int, list[list[float]]]] = []
    records, fullest, longest = 0, 0, 0
    for position, row in enumerate(rows):
        if not running:
            running = [[0, 0] for _ in row]
            starts.append((0, running))
        if mark := mark_of(row):
            spans = [(records - n, _less(running, at)) for n, at in (starts[0], *starts[-50:])]
            exact = [count for count, sums in spans if _mostly(adds_up(row, sums))]
            is_near = any(
                count > 1 and _mostly(adds_up(row, sums, NEARLY)) for count, sums in spans
            )
            has_gaps = sum(map(bool, row)) < fullest and PLAINLY_TOTAL.fullmatch(mark)
            is_doubtful = is_near or has_gaps or re.match("(?i)sub-? ?total|grand ", mark)
            found.append(
                Marked(position, row, "total" if exact else "doubtful" if is_doubtful else "record")
            )
            longest = max(longest, 0, *exact)
            if exact or is_doubtful or (not records and not found[1:]):
                starts.append((records, running))
                continue
        if any(row):
            running = _plus(running, row)
            records, fullest = records + 1, max(fullest, sum(map(bool, row)))
    # One row that repeats the figure above it is chance, and so are a few matches among many.
    if longest < 2 or sum(one.verdict != "record" for one in found) < len(found) / 2:
        found = [replace(one, verdict="record") if one.verdict == "total" else one for one in found]
    if found and not found[0].position and records > 1 and _mostly(adds_up(found[0].row, running)):
        found[0].verdict = "total"
    return found


def _mostly(matches: Sequence[bool]) -> bool:
    return any(matches) and sum(matches) >= len(matches) / 3


def _plus(sums: list[list[float]], row: Cells) -> list[list[float]]:
    pairs = zip(sums, map(possible_values, row), strict=True)
    return [[a + b for a, b in zip(*pair, strict=True)] for pair in pairs]


def _less(sums: list[list[float]], earlier: list[list[float]]) -> list[list[float]]:
    return [[a - b for a, b in zip(*pair, strict=True)] for pair in zip(sums, earlier, strict=True)]
