"""Whether tables with the same columns hold some of the same records.

A record that recurs may differ in its balance or status, and in a stamp: a column that says the
same in every row of a table, as the week or the day of the export does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ama.sources.files.derived.catalogue import Catalogue, is_added, is_number, quoted
from agent_ama.sources.files.derived.keys import look_like_ids
from agent_ama.sources.files.derived.overlap import (
    MOST,
    Extent,
    Overlap,
    date_columns,
    follow_each_other,
    overlaps,
    rows_in,
    shared_columns,
)
from agent_ama.sources.files.derived.part_names import are_timed
from agent_ama.sources.schema import Table
from agent_ama.vocabulary.names import document_in, name_hints

# Of a table's rows, fewer than this may equal another's by chance.
_NOTABLE = 0.02
SAMPLE_ROWS = 200
# A column with fewer values than this agrees in two rows too often to tell anything.
VARIED = 5


@dataclass(frozen=True)
class Recurrence:
    """Two tables have rows that are equal in `columns`: by chance, perhaps, unless `is_proven`."""

    overlaps: Sequence[Overlap]
    columns: Sequence[str]
    is_proven: bool

    @property
    def text(self) -> str:
        return f"{self.overlaps[0].larger} {self.overlaps[0].text}"


@dataclass(frozen=True)
class _Identity:
    """Columns that tell a record, and the share of rows in common that proves or suggests one.

    With `number`, the share is of the rows that have that in common: numbers that start again
    meet by chance, but then the rest of the row seldom agrees.
    """

    columns: Sequence[str]
    proves: float
    suggests: float = math.inf
    number: Sequence[str] = ()


def recurrence_among(
    catalogue: Catalogue, tables: Sequence[Table], spans: dict[str, Extent], *, are_branches: bool
) -> Recurrence | None:
    """Two branches may each have an invoice 1 on the same day, so they must have more in common."""
    if follow_each_other(list(spans.values())) and any(s.first != s.last for s in spans.values()):
        return None
    suggested, rows = None, rows_in(spans)
    for identity in _identities(catalogue, tables, are_branches=are_branches):
        found = overlaps(catalogue, tables, identity.columns, rows)
        bases = overlaps(catalogue, tables, identity.number, rows) if identity.number else []
        base = {overlap.pair: overlap.share for overlap in bases}
        proven = [o for o in found if o.share >= identity.proves * base.get(o.pair, 1)]
        # With no date and no id, equal rows can be chance, as the rent is the same each month.
        if len(proven) >= (MOST * (len(tables) - 1) if identity.proves == 1 else 1):
            return Recurrence(proven, identity.columns, is_proven=True)
        if found and found[0].share >= identity.suggests:
            suggested = suggested or Recurrence(found, identity.columns, is_proven=False)
    return suggested


class _Columns:
    """What the columns that the tables share are, going by the first rows of the first.

    `names` leave out the stamps. `key` is the number of a `document`, or an id that leads the row.
    """

    def __init__(self, catalogue: Catalogue, tables: Sequence[Table]) -> None:
        first = tables[0]
        shared = [name for name in shared_columns(tables) if not is_added(first, name)]
        names = self.names = _without_stamps(catalogue, tables, shared) or shared
        listing = ", ".join(f"{quoted(name)}::TEXT" for name in names)
        rows = catalogue.fetch(f"SELECT {listing} FROM {quoted(first.name)} LIMIT {SAMPLE_ROWS}")
        self._values = {name: {row[at] for row in rows} - {None} for at, name in enumerate(names)}
        self.ids = list(filter(self._is_an_id, names))
        self.document = next(filter(document_in, self.ids), "")
        self.key = self.document or (names[0] if names[0] in self.ids else "")
        self.day = next((name for name in date_columns(tables) if name in names), "")
        figures = {c.name for c in first.columns if is_number(c)}.difference(self.ids)
        self.labels = [name for name in names if name not in figures]
        # Rows that recur within one table, as sales of one tea do, will recur in any other too.
        self.whole_row = names if 2 * len(set(rows)) > len(rows) else shared

    def _is_an_id(self, name: str) -> bool:
        values = [*self._values[name]]
        return name_hints(name).is_key or bool(values and look_like_ids(name, values))

    def most_varied(self) -> str | None:
        """Other than the key; a label rather than a figure."""
        sizes = {name: len(values) for name, values in self._values.items() if name != self.key}
        varied = [name for name in reversed(sizes) if sizes[name] >= VARIED]
        return max(varied, key=lambda name: (name in self.labels, sizes[name]), default=None)


def _identities(
    catalogue: Catalogue, tables: Sequence[Table], *, are_branches: bool
) -> Iterator[_Identity]:
    """The whole row; then all but its figures; then its number with a date or one other column."""
    columns, is_timed = _Columns(catalogue, tables), are_timed([table.name for table in tables])
    key, day = columns.key, columns.day
    yield _by_whole_row(columns, are_branches=are_branches, is_timed=is_timed)
    if day and (key or is_timed):
        yield _Identity(columns.labels, MOST)
    if are_branches:
        return
    if key and day:
        yield _Identity([key, day], MOST, 0)
    elif columns.document and (other := columns.most_varied()):
        # Numbers may start again, but not with the same customers.
        yield _Identity([key, other], MOST, number=[key])


def _by_whole_row(columns: _Columns, *, are_branches: bool, is_timed: bool) -> _Identity:
    row, day = columns.whole_row, columns.day
    if columns.key and day:
        return _Identity(row, MOST, number=[columns.key, day])
    if columns.document:
        return _Identity(row, MOST, number=[columns.document])
    if columns.ids or day:
        return _Identity(row, MOST, 0 if day and not are_branches else _NOTABLE)
    return _Identity(row, MOST if are_branches else 1, MOST if is_timed else _NOTABLE)


def _without_stamps(catalogue: Catalogue, tables: Sequence[Table], names: list[str]) -> list[str]:
    hashes = [f"hash({quoted(name)})" for name in names]
    tests = ", ".join(f"min({mark}) <> max({mark})" for mark in hashes)
    arms = (f"SELECT [{tests}] AS varies FROM {quoted(table.name)}" for table in tables)
    varies = [row for (row,) in catalogue.fetch(" UNION ALL BY NAME ".join(arms))]
    return [name for at, name in enumerate(names) if any(row[at] for row in varies)]
