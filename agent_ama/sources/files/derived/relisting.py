"""Parts that list the same things again, once each, as payrolls and aged debtors do.

Pay adds up over the months and debts do not, and nothing in the rows need say which they hold.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    is_added,
    is_figure,
    is_number,
    quoted,
)
from agent_ama.sources.files.derived.keys import look_like_ids
from agent_ama.sources.files.derived.overlap import (
    MOST,
    Extent,
    date_columns,
    follow_each_other,
    overlaps,
    row_hash,
    rows_in,
    shared_columns,
)
from agent_ama.sources.files.derived.part_names import are_numbered, are_timed
from agent_ama.sources.files.derived.recurrence import SAMPLE_ROWS, VARIED, Recurrence
from agent_ama.sources.schema import Table
from agent_ama.vocabulary.names import document_in, name_hints

# Two of the staff may have the same name, and one may have no date.
_NEARLY_ALL = 0.9
_MAX_COLUMNS = 30
Sample = dict[str, list[str]]
"""The filled cells of each column, in the first rows of a table."""


@dataclass(frozen=True)
class Relisting:
    """`key` tells the things apart. `dates` are the columns that give nearly every one a date.

    If they `are_documents`, such as invoices, equal rows are the same record even with no date.
    """

    key: Sequence[str]
    dates: Sequence[str]
    are_documents: bool
    things: int
    in_several: int
    in_all: int

    @property
    def text(self) -> str:
        where = "each" if self.in_all == self.in_several else "more than one"
        return (
            f"The same {self.in_several:,} things are in {where} of the files or sheets, "
            "so balances or running totals must not be added across them."
        )


def relisting_among(
    catalogue: Catalogue, tables: Sequence[Table], spans: dict[str, Extent]
) -> Relisting | None:
    """Only of parts that come one after another: the stock of two branches does add up."""
    is_a_series = are_numbered(list(spans)) or follow_each_other(list(spans.values()))
    filled = [table for table in tables if spans[table.name].rows > 1]
    if not is_a_series or len(filled) < 2:
        return None
    # Two pairs stand for all, so that ordinary exports are not read once more.
    for pair in dict.fromkeys([tuple(filled[-2:]), tuple(filled[:2])]):
        sample, rows = _sample(catalogue, pair), min(spans[pair[0].name].rows, SAMPLE_ROWS)
        full = [name for name, cells in sample.items() if len(cells) >= _NEARLY_ALL * rows]
        unique = [name for name in full if len(set(sample[name])) >= _NEARLY_ALL * rows]
        key = _recurring_key(catalogue, pair, sample, unique)
        if not key or not all(table.column(name) for table in tables for name in key):
            continue
        if not any(_numbers_new_records(catalogue, pair, name, sample) for name in unique):
            dates = [name for name in date_columns(tables) if name in full]
            document = document_in(*(name for name in unique if _is_an_id(name, sample)))
            return Relisting(key, dates, bool(document), *_counts(catalogue, filled, key))
    return None


def recurrence_given(
    catalogue: Catalogue,
    tables: Sequence[Table],
    spans: dict[str, Extent],
    relisting: Relisting,
    found: Recurrence | None,
) -> Recurrence | None:
    """The same thing with the same date is one record. With the same pay, it need not be."""
    for day in relisting.dates:
        columns = [*relisting.key, day]
        shared = overlaps(catalogue, tables, columns, rows_in(spans))
        if proven := [overlap for overlap in shared if overlap.share >= MOST]:
            return Recurrence(proven, columns, is_proven=True)
    if not found or set(found.columns) & set(relisting.dates) or relisting.are_documents:
        return found
    if not found.is_proven and not relisting.dates:
        return found  # All that can be said of a month that was saved twice.
    is_timed = are_timed(list(spans)) or follow_each_other(list(spans.values()))
    # An export that keeps growing holds the earlier records, and many more.
    is_steady = relisting.in_several > MOST * relisting.things
    return None if is_timed and is_steady else found


def _sample(catalogue: Catalogue, pair: Sequence[Table]) -> Sample:
    names = [name for name in shared_columns(pair) if not is_added(pair[0], name)][:_MAX_COLUMNS]
    listing = ", ".join(f"{quoted(name)}::TEXT" for name in names)
    rows = catalogue.fetch(f"SELECT {listing} FROM {quoted(pair[0].name)} LIMIT {SAMPLE_ROWS}")
    return {name: [row[at] for row in rows if row[at]] for at, name in enumerate(names)}


def _texts(table: Table, sample: Sample) -> list[str]:
    return [c.name for c in table.columns if c.name in sample and c.declared_type == "VARCHAR"]


def _is_an_id(name: str, sample: Sample) -> bool:
    return name_hints(name).is_key or look_like_ids(name, sample[name])


def _keys(pair: Sequence[Table], sample: Sample, unique: Sequence[str]) -> Iterator[list[str]]:
    """A name or a code; failing that, all the text of a row, as a customer and a currency."""
    texts = _texts(pair[0], sample)
    for at, column in enumerate(pair[0].columns):
        is_a_code = is_number(column) and (at == 0 or not is_figure(column))
        can_name = (is_a_code or column.name in texts) and not name_hints(column.name).is_period
        if can_name and column.name in unique:
            yield [column.name]
    if len(texts) > 1 and not set(texts) & set(unique):
        yield texts


def _recurring_key(
    catalogue: Catalogue, pair: Sequence[Table], sample: Sample, unique: Sequence[str]
) -> list[str] | None:
    """The first whose values stand for the same things in both parts."""
    keys = (key for key in _keys(pair, sample, unique) if _is_listed_again(catalogue, pair, key))
    return next((key for key in keys if not _starts_again(catalogue, pair, key, sample)), None)


def _marks(tables: Sequence[Table], key: Sequence[str], limit: str = "") -> str:
    mark = row_hash(tables, key)
    return " UNION ALL BY NAME ".join(
        f"(SELECT {at} AS part, {mark} AS mark FROM {quoted(table.name)} {limit})"
        for at, table in enumerate(tables)
    )


def _is_listed_again(catalogue: Catalogue, pair: Sequence[Table], key: Sequence[str]) -> bool:
    """Each part has each value once, and most of the smaller's are in the other."""
    for limit in (f"LIMIT {SAMPLE_ROWS}", ""):  # The first rows mostly settle it.
        sizes = catalogue.fetch(
            f"SELECT count(DISTINCT mark), count(*) FROM ({_marks(pair, key, limit)}) GROUP BY part"
        )
        if any(values < _NEARLY_ALL * rows for values, rows in sizes):
            return False
    smaller: int = min(values for values, _ in sizes)
    return _counts(catalogue, pair, key)[1] > MOST * smaller


def _counts(
    catalogue: Catalogue, tables: Sequence[Table], key: Sequence[str]
) -> tuple[int, int, int]:
    """How many values there are, how many are in several tables, and how many in all."""
    ((things, in_several, in_all),) = catalogue.fetch(
        f"SELECT count(*), count(*) FILTER (n > 1), count(*) FILTER (n = {len(tables)}) "
        f"FROM (SELECT count(DISTINCT part) AS n FROM ({_marks(tables, key)}) GROUP BY mark)"
    )
    return things, in_several, in_all


def _serial_numbers(name: str, cells: Sequence[str]) -> list[int]:
    """Of `7` or `INV-007`. Empty unless all the cells are such."""
    if all(map(str.isdecimal, cells)) or look_like_ids(name, cells):
        return [int(re.findall(r"\d+", cell)[-1]) for cell in cells]
    return []


def _starts_again(
    catalogue: Catalogue, pair: Sequence[Table], key: Sequence[str], sample: Sample
) -> bool:
    """As receipts 1 to 40 do each day: the numbers recur, but nothing else goes with them."""
    numbers = _serial_numbers(key[0], sample[key[0]]) if len(key) == 1 else []
    if not numbers:
        return False
    others = [name for name in sample if name not in key and len(set(sample[name])) > 1]
    for name in others:
        cells = sample[name]
        by_chance = sum((count / len(cells)) ** 2 for count in Counter(cells).values())
        if len(cells) >= _NEARLY_ALL * len(numbers) and by_chance <= MOST:
            agreed = _counts(catalogue, pair, [*key, name])[1] / _counts(catalogue, pair, key)[1]
            if agreed > (1 + by_chance) / 2:
                return False
    texts = set(others).intersection(_texts(pair[0], sample))
    return min(numbers) <= 1 or any(len(set(sample[name])) >= VARIED for name in texts)


def _numbers_new_records(
    catalogue: Catalogue, pair: Sequence[Table], name: str, sample: Sample
) -> bool:
    """As when the same customers get new invoices: their numbers lead the row, or run on."""
    is_serial = bool(_serial_numbers(name, sample[name]))
    leads = _is_an_id(name, sample) and name == pair[0].columns[0].name
    if not (is_serial or leads):
        return False
    things, in_both, _ = _counts(catalogue, pair, [name])
    if in_both or leads:
        return not in_both
    number = rf"TRY_CAST(regexp_extract({quoted(name)}::TEXT, '\d+$') AS HUGEINT) AS n"
    numbers = " UNION ALL BY NAME ".join(f"SELECT {number} FROM {quoted(t.name)}" for t in pair)
    ((span,),) = catalogue.fetch(f"SELECT max(n) - min(n) + 1 FROM ({numbers})")
    return bool(span and _NEARLY_ALL * span <= things <= span)
