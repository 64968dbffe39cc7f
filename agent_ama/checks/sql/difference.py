"""Say by how much one result differs from another."""

from collections import Counter
from collections.abc import Sequence

from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.support.text import NUMBER, counted
from agent_ama.vocabulary.amounts import CURRENCY_SIGNS
from agent_ama.wording.cells import say, show_row

_MAX_PAIRS_TRIED = 50


def difference(ours: Result, theirs: Result, *, ordered: bool, may_quote: bool) -> str | None:
    """Words that follow "which". None if the two agree, or are too long to compare."""
    if ours.rows_cut or theirs.rows_cut:
        return None if ours.rows_cut == theirs.rows_cut else "changes the number of rows"
    only_ours, only_theirs = _missing(ours.rows, theirs.rows), _missing(theirs.rows, ours.rows)
    if not only_ours and not only_theirs:
        is_reordered = list(map(_plain, ours.rows)) != list(map(_plain, theirs.rows))
        return "changes the order" if ordered and is_reordered else None
    if len(ours.rows) != len(theirs.rows):
        return f"gives {counted(len(ours.rows), 'row')} instead of {len(theirs.rows):,}"
    if not may_quote:
        return "changes the result"
    row = only_ours[0]
    for other in only_theirs[:_MAX_PAIRS_TRIED]:
        if figures := _changed_figure(ours, row, other):
            return figures
    fields = shape_of(ours).fields[:3]
    shown, instead = show_row(fields, row), show_row(fields, only_theirs[0])
    return "changes the result" if shown == instead else f"gives {shown} instead of {instead}"


def _changed_figure(result: Result, row: Row, other: Row) -> str | None:
    """For two rows that are about the same thing, the first figure on which they differ."""
    changed = [
        i for i, (a, b) in enumerate(zip(_plain(row), _plain(other), strict=False)) if a != b
    ]
    if not changed or any(isinstance(r[i], str) for r in (row, other) for i in changed):
        return None
    at, fields = changed[0], shape_of(result).fields
    if fields[at].role != "figure":
        return None
    has_label = at > 0 and len(result.rows) > 1
    if at == 0 and len(row) > 1 and isinstance(row[0], int) and len(changed) > 1:
        return None  # The first number may well be an id.
    blank = "0" if fields[at].operation == "sum" else "a blank"
    ours, theirs = (blank if r[at] is None else say(fields[at], r[at]) for r in (row, other))
    if ours == theirs:
        ours, theirs = str(row[at]), str(other[at])
    label = f" for {say(fields[0], row[0])}" if has_label else ""
    return f"makes {ours} instead of {theirs}{label}"


def _missing(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    left = Counter(map(_plain, others))
    missing = []
    for row in rows:
        left[_plain(row)] -= 1
        if left[_plain(row)] < 0:
            missing.append(row)
    return missing


def _plain(row: Row) -> Row:
    return tuple(map(_plain_cell, row))


def _plain_cell(cell: Cell) -> Cell:
    """7, 7.0, '7' and '7%' are one value, and a sum's last digits depend on the order of adding."""
    if isinstance(cell, str) and NUMBER.fullmatch(bare := cell.strip(f"%{CURRENCY_SIGNS}")):
        cell = float(bare)
    if isinstance(cell, float) and cell != cell:
        return "NaN"
    return float(f"{cell:.10g}") if isinstance(cell, float) and not cell.is_integer() else cell
