"""Whether a first row of words shows itself to be names of columns, or a record like the rest."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from agent_ama.sources.files.layout.rows import FIGURES, Row, usual_kinds
from agent_ama.support.text import COMMON_WORDS, NAMING_WORDS, spoken
from agent_ama.vocabulary.column_words import AMOUNTS, COLUMN_NOUNS, REFERENCES, THINGS
from agent_ama.vocabulary.names import name_hints

SAMPLE_ROWS, MANY_ROWS = 200, 12
_ADDRESS = re.compile(r"\S+@\S+\.\w+|https?://\S+")


def is_a_record(row: Row, below: Sequence[Row]) -> bool:
    """No column is named like the addresses or codes in it, or after one of its own values."""
    others = [other for other in below[:SAMPLE_ROWS] if not _is_repeated(row, other)]
    if len(others) < len(below[:SAMPLE_ROWS]) / 2:
        return True
    for cell, *cells in zip(row.cells, *(other.cells for other in others), strict=True):
        if _ADDRESS.fullmatch(cell) and all(map(_ADDRESS.fullmatch, cells[:20])):
            return True
        shapes = {re.sub(r"\d", "0", each) for each in (cell, *cells[:20])}
        if cells and len(shapes) == 1 and "000" in min(shapes):
            return True
        # A name that is merged down stands in the next row too.
        if cell and cell in cells[1:] and not is_a_header(row, others):
            return True
    return False


def _is_repeated(header: Row, other: Row) -> bool:
    """As on each page, perhaps with a cell changed."""
    same = sum(header.cells[column] == other.cells[column] for column in header.filled)
    return same >= max(len(header.filled) - 1, min(len(header.filled), 3))


def is_a_header(row: Row, below: Sequence[Row]) -> bool:
    """Without this it is only taken for one, as "Ann Lee, asthma" above "Bo Orr, gout" would be."""
    sample = below[:SAMPLE_ROWS]
    if row.is_names or not sample:
        return True
    figures = [c for c, kind in enumerate(usual_kinds(sample)) if kind in FIGURES]
    over_figures = [row.kinds[c] for c in figures if row.kinds[c] not in ("", "mark")]
    if over_figures and len(over_figures) >= len(figures) / 2:
        return True
    columns = [(row.cells[c], [r.cells[c] for r in sample if r.cells[c]]) for c in row.filled]
    if any(_names_a_column(name) or _looks_unlike(name, cells) for name, cells in columns):
        return True
    return sum(_is_none_of_the_categories(name, cells) for name, cells in columns) > 1


def _names_a_column(cell: str) -> bool:
    """As "First name", "Customer" and "Order no" do."""
    name = spoken(cell)
    words = name.split()
    if len(words) > 3 or name in ("no", "by"):
        return False
    is_one_word = any(known.fullmatch(name) for known in (COLUMN_NOUNS, THINGS, AMOUNTS))
    is_a_reference = REFERENCES.search(name) and words[-1] not in COMMON_WORDS - {"number"}
    return bool(
        is_one_word or name_hints(name).is_date or is_a_reference or words[-1] in NAMING_WORDS
    )


def _looks_unlike(name: str, cells: Sequence[str]) -> bool:
    """Every value has digits, an @, or capitals in one way, and it has not."""
    looks: list[Callable[[str], bool]] = [
        lambda text: any(map(str.isdigit, text)),
        lambda text: bool(_ADDRESS.fullmatch(text)),
        str.islower,
        lambda text: not text.islower(),
        lambda text: not (text.isupper() and len(text) > 3),
        lambda text: "_" not in text,
    ]
    return len(cells) > 1 and any(all(map(has, cells)) and not has(name) for has in looks)


def _is_none_of_the_categories(name: str, cells: Sequence[str]) -> bool:
    counts = Counter(cells)
    return len(cells) >= MANY_ROWS and name not in counts and min(counts.values()) > 1
