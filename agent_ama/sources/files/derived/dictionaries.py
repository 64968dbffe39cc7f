"""A table that says what another's columns mean gives them their descriptions.

It is known by its cells, in any language: one column holds the other's column names, each about
once, and another holds prose.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    is_added,
    is_date,
    is_number,
    quoted,
)
from agent_ama.sources.schema import Column, Table
from agent_ama.support.text import counted, listed, name_key, shorten

MAX_ROWS, MAX_COLUMNS, FIRST_ROWS = 5_000, 30, 200
MIN_NAMES = 3
MIN_WORDS = 2.5
MOST = 0.75
_REMARK = re.compile(r"\s*[(\[].*[)\]]$")
_FILE_ENDING = re.compile(r"\.[a-z]{3,7}$")
_FIGURE = re.compile(r"\D{0,4}\d[\d\W]*\D{0,4}")
_UNSPACED_LETTER = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")

Cells = Mapping[str, Sequence[str]]
"""A table's cells as text, by column."""


@dataclass(frozen=True)
class Entry:
    """`owner` is the open table that the dictionary files it under, if any."""

    name: str
    text: str
    owner: str = ""


def add_descriptions(catalogue: Catalogue) -> None:
    tables = list(catalogue.outcome.tables.values())
    known = {key for table in tables for key in _columns_by_key(table)}
    for table in filter(_could_be_one, catalogue.candidates() if tables[1:] else ()):
        first = _cells(catalogue, table, FIRST_ROWS)
        if max(_count_among(known, cells) for cells in first.values()) >= MIN_NAMES:
            _read(catalogue, table, known)


def _could_be_one(table: Table) -> bool:
    """A log of changes also has names and prose, but its rows are dated."""
    is_short = bool(table.opening and table.opening.rows <= MAX_ROWS)
    is_dated = any(map(is_date, table.columns))
    return is_short and 2 <= len(table.columns) <= MAX_COLUMNS and not is_dated


def _read(catalogue: Catalogue, dictionary: Table, known: set[str]) -> None:
    cells = _cells(catalogue, dictionary, MAX_ROWS)
    names = max(cells, key=lambda column: _count_among(known, cells[column]))
    if not (prose := _prose_column(cells, names, known)):
        return
    others = [t for t in catalogue.outcome.tables.values() if t.name != dictionary.name]
    owners = _owners(cells, names, others)
    entries = [Entry(*row) for row in zip(cells[names], cells[prose], owners, strict=True)]
    if _words(prose) > 1 and not _count_among({name_key(names)}, cells[names]):
        entries.append(Entry(names, prose))  # With no header, its first entry was taken for one.
    has_figures = any(_are_figures(cells[column]) for column in cells.keys() - {names})
    found = {
        table.name: texts
        for table in others
        if (texts := _texts_for(table, entries))
        and _is_about(table, texts, entries, has_figures=has_figures)
        and not (len(cells) > 2 and _is_a_series(table, texts))
    }
    for name, texts in found.items():
        columns = tuple(
            replace(column, description=texts[column.name], described_in=(dictionary.name, prose))
            if column.name in texts and not column.description
            else column
            for column in catalogue[name].columns
        )
        catalogue.change(name, columns=columns)
    if found:
        catalogue.change(dictionary.name, describes=tuple(found))
        catalogue.tell(
            f"{dictionary.name} describes {counted(sum(map(len, found.values())), 'column')} of "
            f"{shorten(listed(list(found)), 150)}, so it is used to explain them, and not as data."
        )


def _cells(catalogue: Catalogue, table: Table, most_rows: int) -> Cells:
    names = [column.name for column in table.columns if not is_added(table, column.name)]
    texts = ", ".join(f"{quoted(name)}::VARCHAR" for name in names)
    rows = catalogue.fetch(f"SELECT {texts} FROM {quoted(table.name)} LIMIT {most_rows}")
    return {
        name: [" ".join((row[at] or "").split()) for row in rows] for at, name in enumerate(names)
    }


def _count_among(keys: set[str], cells: Sequence[str]) -> int:
    return len(keys.intersection(map(name_key, set(cells))))


def _columns_by_key(table: Table) -> dict[str, Column]:
    """`Spend (GBP)` also goes by `Spend`. A key that fits two columns names neither."""
    found: dict[str, set[Column]] = defaultdict(set)
    for column in table.columns:
        found[name_key(column.name)].add(column)
    for column in table.columns:
        if (short := name_key(_REMARK.sub("", column.name))) and not table.column(short):
            found[short].add(column)
    return {key: same.pop() for key, same in found.items() if key and len(same) == 1}


def _prose_column(cells: Cells, names: str, known: set[str]) -> str | None:
    """The first that is not far terser than the wordiest, as notes and examples come later."""
    words = {}
    for column in (column for column in cells if column != names):
        texts = [text for text, name in zip(cells[column], cells[names], strict=True) if name]
        is_varied = len(set(texts) - {""}) > len(texts) / 2
        is_a_mapping = _count_among(known, texts) > len(texts) / 2
        if is_varied and not is_a_mapping and (mean := fmean(map(_words, texts))) >= MIN_WORDS:
            words[column] = mean
    return next((column for column in words if words[column] > max(words.values()) / 2), None)


def _words(text: str) -> float:
    """In a script without spaces, a word has about two letters. `unit_price` is one word."""
    spaced = sum(any(map(str.isalpha, part)) for part in text.split())
    return max(spaced, len(_UNSPACED_LETTER.findall(text)) / 2)


def _are_figures(cells: Sequence[str]) -> bool:
    """Amounts or versions, but not the numbering of the rows."""
    filled = list(filter(None, cells))
    counted_on = sum(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(filled))
    figures = sum(bool(_FIGURE.fullmatch(cell)) for cell in filled)
    return figures > MOST * len(filled) and counted_on < len(filled) / 2


def _owners(cells: Cells, names: str, tables: Sequence[Table]) -> list[str]:
    """Each row's table, by a column of tables' names that may be filled only where it changes."""
    by_key = {name_key(t.sheet.name): t for t in tables if t.sheet and not t.sheet.part}
    by_key |= {name_key(table.name): table for table in tables}
    by_key.pop("", None)
    keys = {table.name: _columns_by_key(table) for table in tables}
    for column in (column for column in cells if column != names):
        owners = [
            table.name if (table := by_key.get(name_key(_FILE_ENDING.sub("", cell)))) else ""
            for cell in _filled_down(cells[column])
        ]
        pairs = zip(owners, cells[names], strict=True)
        fit = [name_key(name) in keys[owner] for owner, name in pairs if owner and name]
        if fit and fmean(fit) > 0.5:
            return owners
    return [""] * len(cells[names])


def _filled_down(cells: Sequence[str]) -> Iterator[str]:
    last = ""
    for cell in cells:
        yield (last := cell or last)


def _texts_for(table: Table, entries: Sequence[Entry]) -> dict[str, str]:
    """By column. One that is described in two ways gets neither."""
    by_key = _columns_by_key(table)
    owner = table.name if any(entry.owner == table.name for entry in entries) else ""
    said: dict[str, set[str]] = defaultdict(set)
    for entry in (entry for entry in entries if entry.owner == owner and entry.text):
        if column := table.column(entry.name) or by_key.get(name_key(entry.name)):
            said[column.name].add(entry.text)
    agreed = {name: texts.pop() for name, texts in said.items() if len(texts) == 1}
    return agreed if len(agreed) >= MOST * len(said) else {}


def _is_about(
    table: Table, texts: Mapping[str, str], entries: Sequence[Entry], *, has_figures: bool
) -> bool:
    """Whether enough is named. Figures beside some measures' names are those measures' values."""
    own = [column for column in table.columns if not is_added(table, column.name)]
    if has_figures:
        names_a_label = any(column.name in texts and not is_number(column) for column in own)
        return names_a_label and len(texts) >= max(MIN_NAMES, MOST * len(own))
    if any(entry.owner == table.name for entry in entries):
        return True
    is_of_half = len(texts) >= len(own) / 2
    is_of_nothing_else = len(texts) >= max(2 * MIN_NAMES, MOST * len(entries))
    return len(texts) >= MIN_NAMES and (is_of_half or is_of_nothing_else)


def _is_a_series(table: Table, texts: Mapping[str, str]) -> bool:
    """Like columns after an unnamed first, such as one for each product of a list of products."""
    named = [column for column in table.columns if column.name in texts]
    kinds = {is_number(column) or column.declared_type for column in named}
    return table.columns[0].name not in texts and len(kinds) == 1
