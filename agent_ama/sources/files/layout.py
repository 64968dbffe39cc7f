"""Find the table among a file's first rows: past the title, and under one or more headings."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from agent_ama.sources.files.amounts import is_amount
from agent_ama.sources.files.dates import spelling
from agent_ama.sources.files.formats import MISSING, narrow

HEAD_ROWS = 200
MAX_TITLE_ROWS = 30
MAX_HEADER_ROWS = 3
Cells = Sequence[str]
_UNIT_LIKE = re.compile(r"[(\[].*[)\]]|.{1,3}")


@dataclass(frozen=True)
class Layout:
    """`skipped` rows come before the data. A name is empty where the heading is."""

    skipped: int
    names: tuple[str, ...]
    comments: tuple[str, ...]
    title: tuple[Cells, ...]
    header: Cells | None
    header_rows: int = 0


def read_rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_delimiter(lines: Sequence[str]) -> str:
    """The one that gives most rows the same number of cells, the header among them."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', "".join(lines[:1]), re.IGNORECASE):
        return declared[1]

    def evenness(delimiter: str) -> float:
        rows = [row for row in islice(read_rows(iter(lines), delimiter), HEAD_ROWS) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        ((width, count),) = widths.most_common(1) or [(0, 0)]
        first = next((row for row in rows if len(row) == width), None)
        # One column of "1,5" or "Smith, Ann" under a heading with no comma is not two columns.
        if first and width == 2 and delimiter == "," and len(rows[0]) == 1:
            is_split = all(map(is_amount, first)) or all(", " in line for line in lines[1:4])
            count *= not (is_split and any(lines[1].strip()))
        return count / len(rows) if count else 0

    # Commas also occur inside cells, so they lose a tie.
    best = max("\t;|,", key=evenness)
    return best if evenness(best) > 0.3 else "\x1f"


def _kind(cell: str) -> str:
    if not cell or cell.lower() in MISSING:
        return ""
    if re.fullmatch(r"(19|20)\d\d", cell):
        return "year"
    return "number" if is_amount(narrow(cell)) else "date" if spelling(cell) else "text"


def _filled(row: Cells) -> int:
    return sum(map(bool, row))


def find_layout(head: Sequence[Cells]) -> Layout:
    """`head` holds tidy cells, and at least one that is not empty."""
    width = max(max((i + 1 for i, cell in enumerate(row) if cell), default=0) for row in head)
    rows = [[*row, *[""] * width][:width] for row in head]
    start = _first_full_row(rows)
    body = [row for row in rows[start + 1 :] if any(row)]
    usual = [_usual_kind([row[i] for row in body]) for i in range(width)]
    above = rows[start - 1] if start else []
    if _is_data(rows[start], usual):
        is_headed = any(cell for cell, kind in zip(above, usual, strict=False) if kind != "text")
        first, end = start - is_headed, start
    else:
        first, end = start - _groups_columns(above, rows[start]), start + 1
        while end < min(len(rows), first + MAX_HEADER_ROWS):
            if not _is_heading(rows[end], rows[end - 1], usual):
                break
            end += 1
    title = tuple(r for r in rows[:first] if any(r) and not re.match("(?i)sep=|```", r[0]))
    if first == end:
        return Layout(end, ("",) * width, ("",) * width, title, None)
    return Layout(end, *_names(rows[first:end]), title, rows[end - 1], end - first)


def _first_full_row(rows: Sequence[Cells]) -> int:
    fullest = max(map(_filled, rows))
    lengths = Counter(_filled(row) for row in rows if any(row))
    usual = max(lengths, key=lambda length: (lengths[length], length))
    enough = min(fullest, max(usual, 2) * 1.5) / 2
    start = 0
    for position, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if any(row) or not (below := [r for r in rows[position:] if any(r)]):
            continue
        # A block that ends in an empty row, and is narrower than the table, holds export details.
        narrowest = min(map(_filled, below[:2]))
        is_details = all(
            _filled(r) <= 2 and (_filled(r) < narrowest or next(filter(None, r)).endswith(":"))
            for r in rows[start:position]
        )
        # But records under a header that is further up go on after a gap.
        has_a_header = _filled(below[0]) > 2 and {_kind(cell) for cell in below[0]} <= {
            "text",
            "year",
            "",
        }
        is_a_title = all(
            _filled(r) < 2 or max(r).endswith(":") or r[0].endswith(":")
            for r in rows[start:position]
        )
        if is_details and (has_a_header or is_a_title):
            start = position + 1
    full = (
        position
        for position, row in enumerate(rows[start:], start)
        if _filled(row) > enough
        and not re.match("(?i)sep=|```", row[0])
        and not (row[0].startswith("# ") and _filled(row) < usual)
    )
    return next(full, start)


def _usual_kind(cells: Cells) -> str:
    kinds = Counter(filter(None, map(_kind, cells)))
    if kinds["number"]:
        kinds["number"] += kinds.pop("year", 0)
    return max(kinds, key=lambda kind: (kinds[kind], kind != "text"), default="text")


def _typed_cells(row: Cells, usual: Sequence[str]) -> list[tuple[str, str]]:
    pairs = zip(map(_kind, row), usual, strict=True)
    return [(kind, wanted) for kind, wanted in pairs if wanted != "text"]


def _is_data(row: Cells, usual: Sequence[str]) -> bool:
    """Headings can be numbers too: years, or a run such as 1 to 12."""
    typed = [(kind, wanted) for kind, wanted in _typed_cells(row, usual) if kind]
    numbers = [int(cell) for cell in row if re.fullmatch("[0-9]{1,4}", cell)]
    is_a_run = len(numbers) > 2 and all(b == a + 1 for a, b in pairwise(numbers))
    return bool(typed) and not is_a_run and all(kind == wanted for kind, wanted in typed)


def _is_heading(row: Cells, above: Cells, usual: Sequence[str]) -> bool:
    """A row of units, or of names under a row of groups. A record may say TBD for a number."""
    typed = _typed_cells(row, usual)
    labels = [cell for cell, kind in zip(row, usual, strict=True) if kind == "text"]
    if any(row) and all(re.fullmatch(r"-*|:?--+:?", cell) for cell in row):
        return True  # A rule under the header, or a row that says that nothing has a unit.
    if all(not cell or cell[0] in "([" for cell in labels) and any(
        kind == "text" for kind, _ in typed
    ):
        return all(kind in ("text", "") for kind, _ in typed)
    used = [cell for cell, name in zip(above, row, strict=True) if name]
    is_under_groups = len(set(filter(None, used))) < len(used)
    are_names = all(
        kind == "text" or (kind, wanted) == ("year", "number") for kind, wanted in typed
    )
    return is_under_groups and len(typed) > 1 and are_names


def _groups_columns(above: Cells, header: Cells) -> bool:
    """A sparse row of names for groups of columns, as merged cells leave; not a title."""
    beyond_the_first = [
        i for i, cell in enumerate(above) if cell and i > header.index(max(header, key=bool))
    ]
    return bool(beyond_the_first) and not above[0].endswith(":")


def _names(block: Sequence[Cells]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names, and what else the headings say of each column."""
    main = len(block) - 1
    is_units = all(_UNIT_LIKE.fullmatch(cell) for cell in block[main] if cell)
    if main and _filled(block[main - 1]) >= _filled(block[main]) + (not is_units):
        is_plain = len(set(filter(None, block[main - 1]))) == _filled(block[main - 1])
        main -= is_plain and all(a for a, b in zip(*block[-2:], strict=True) if b)
    spread = [_spread(row) for row in block[:main]]
    repeats = Counter(cell.lower() for cell in block[main])
    names, comments = [], []
    for position, name in enumerate(block[main]):
        groups = [row[position] for row in spread if row[position] not in ("", name)]
        if not name or repeats[name.lower()] > 1:
            name, groups = " ".join([*groups, name]), []
        units = [
            row[position]
            for row in block[main + 1 :]
            if row[position].strip("-:") not in ("", name)
        ]
        names.append(" ".join(name.split()))
        comments.append(", ".join(filter(None, (*groups, *units))))
    return tuple(names), tuple(comments)


def _spread(row: Cells) -> list[str]:
    """A merged cell's text is saved in its first column only."""
    spread = list(row)
    for position in range(1, len(spread)):
        spread[position] = spread[position] or spread[position - 1]
    return spread
