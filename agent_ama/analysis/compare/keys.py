"""The columns that tell the rows of two editions apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, zip_longest

from agent_ama.analysis.compare.account import count_of
from agent_ama.analysis.compare.sides import Pair, Sides
from agent_ama.analysis.queries import run
from agent_ama.checks.sql.renumbered import naming_column
from agent_ama.sources.dialects import as_text
from agent_ama.support.text import listed

_MAX_TRIED = 6
_MAX_COLUMNS = 8
_MAX_PARTS = 4
# The share of rows that must differ in a table's own id, in a name, and in other ids.
_OWN_ID, _NAME, _OTHER_IDS = 0.5, 0.8, 0.98
Candidate = tuple[Sequence[Pair], float]


@dataclass(frozen=True)
class Key:
    """With no `parts`, whole rows are compared. It `is_clean` if it is never blank or repeated.

    One that `is_a_name` matches whatever the capitals, spaces and commas. The ids that it
    `replaces` are shown, but not compared.
    """

    parts: Sequence[Pair] = ()
    is_clean: bool = False
    is_a_name: bool = False
    replaces: Sequence[Pair] = ()

    @property
    def name(self) -> str:
        return listed([part.name for part in self.parts])

    def of(self, value: str, dialect: str) -> str:
        text = value if dialect == "mysql" else as_text(value, dialect)
        return f"LOWER(REPLACE(REPLACE({text}, ' ', ''), ',', ''))" if self.is_a_name else value


def find_key(sides: Sides, without: Sequence[Pair] = ()) -> Key:
    """The first rows suggest it, and all rows must bear it out."""
    usable = [pair for pair in sides.shared if pair not in without]
    label = label_of(sides, without)
    likely = (one for one in _candidates(sides, usable, label) if _fits_the_first_rows(*one))
    for parts, share in islice(likely, _MAX_TRIED):
        is_a_name = list(parts) == label and not any(
            part.is_id or _opens_with_codes(sides, part) for part in parts
        )
        counts = [_count(sides, side, Key(parts, is_a_name=is_a_name)) for side in (0, 1)]
        if all(different >= share * rows for rows, different, _ in counts):
            return Key(parts, all(rows == filled for rows, _, filled in counts), is_a_name)
    return Key()


def label_of(sides: Sides, without: Sequence[Pair]) -> list[Pair]:
    """What people know a row by."""
    pairs = {pair.names[0]: pair for pair in sides.shared if pair not in without}
    name = naming_column(sides.tables, {name: pair.name for name, pair in pairs.items()})
    label = sides.tables[0].label
    return [pairs[n] for n in (label if name in label else [name]) if n and n in pairs]


def _candidates(sides: Sides, usable: Sequence[Pair], label: Sequence[Pair]) -> Iterator[Candidate]:
    for side, table in enumerate(sides.tables):
        own = table.table.primary_key or (table.key,)
        if len(parts := [pair for pair in usable if pair.names[side] in own]) == len(own):
            yield parts, _OWN_ID
    columns = sorted((p for p in usable if not p.is_measure), key=lambda pair: not pair.is_id)
    yield from (([pair], _OTHER_IDS) for pair in columns if pair.is_id)
    yield from (([pair], _OTHER_IDS) for pair in columns if _opens_with_codes(sides, pair))
    if label and label[0].names[0] in sides.tables[0].label:
        yield label, _NAME
    for size in range(1, _MAX_PARTS + 1):
        for some in combinations(columns[:_MAX_COLUMNS], size):
            if some[1:] or not some[0].is_id:
                yield some, _OTHER_IDS if some[0].is_id else 1


def _opens_with_codes(sides: Sides, pair: Pair) -> bool:
    """A list often starts with a code that is not named like one, such as a ticker."""
    if pair is not sides.shared[0] or pair.is_id or pair.names[0] in sides.tables[0].label:
        return False
    texts = [text for held in pair.held for text in held.texts]
    return pair.stored[0].kind == "text" and 50 * sum(" " in text for text in texts) < len(texts)


def _fits_the_first_rows(parts: Sequence[Pair], share: float) -> bool:
    samples = [list(zip_longest(*(part.held[side].sample for part in parts))) for side in (0, 1)]
    return all(len(set(rows)) >= share * len(rows) for rows in samples) and any(samples)


def _count(sides: Sides, side: int, key: Key) -> list[int]:
    """Its rows, its different keys, and those of them with no blank."""
    source = sides.sources[side]
    values = [key.of(part.sql[side], sides.database.dialect) for part in key.parts]
    if sides.is_primary_key(side, key.parts) and not key.is_a_name:
        blank = " OR ".join(f"{value} IS NULL" for value in values)  # SQLite allows that.
        sql = (
            f"SELECT n, n AS different, n - blanks FROM (SELECT COUNT(*) AS n FROM {source}) AS t "
            f"CROSS JOIN (SELECT COUNT(*) AS blanks FROM {source} WHERE {blank}) AS u"
        )
    else:
        columns = ", ".join(f"{value} AS k{n}" for n, value in enumerate(values))
        filled = " AND ".join(f"k{n} IS NOT NULL" for n in range(len(values)))
        sql = (
            f"SELECT n, different, filled FROM (SELECT COUNT(*) AS n FROM {source}) AS t "
            f"CROSS JOIN (SELECT COUNT(*) AS different, {count_of(filled)} AS filled "
            f"FROM (SELECT DISTINCT {columns} FROM {source}) AS k) AS u"
        )
    found = run(sides.database, sql, f"Checking that {key.name} tells rows apart")
    return [int(cell or 0) for cell in found.rows[0]]
