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


def _identities(
    catalogue: Catalogue, tables: Sequence[Table], *, are_branches: bool
) -> Iterator[_Identity]:
    shared = [name for name in shared_columns(tables) if not is_added(tables[0], name)]
    names = _without_stamps(catalogue, tables, shared) or shared
    listing = ", ".join(f"{quoted(name)}::TEXT" for name in names)
    rows = catalogue.fetch(f"SELECT {listing} FROM {quoted(tables[0].name)} LIMIT {SAMPLE_ROWS}")
    values = {name: {row[at] for row in rows} - {None} for at, name in enumerate(names)}
    ids = [
        n for n in names if name_hints(n).is_key or (values[n] and look_like_ids(n, [*values[n]]))
    ]
    document = next(filter(document_in, ids), "")
    day = next((name for name in date_columns(tables) if name in names), "")
    key = document or (ids[0] if ids and ids[0] == names[0] else "")
    figures = {c.name for c in tables[0].columns if is_number(c)}.difference(ids)
    is_timed = are_timed([table.name for table in tables])

    # Rows that recur within one table, as sales of one tea do, will recur in any other too.
    whole_row = names if 2 * len(set(rows)) > len(rows) else shared
    if key and day:
        yield _Identity(whole_row, MOST, number=[key, day])
    elif document:
        yield _Identity(whole_row, MOST, number=[document])
    elif ids or day:
        yield _Identity(whole_row, MOST, 0 if day and not are_branches else _NOTABLE)
    else:
        yield _Identity(whole_row, MOST if are_branches else 1, MOST if is_timed else _NOTABLE)
    labels = [name for name in names if name not in figures]
    if (key and day) or (day and is_timed):
        yield _Identity(labels, MOST)
    if key and day and not are_branches:
        yield _Identity([key, day], MOST, 0)
    elif document and not are_branches:  # Numbers may start again, but not with the same customers.
        varied = [name for name in names if name != key and len(values[name]) >= VARIED]
        most_varied = sorted(varied, key=lambda name: (name in labels, len(values[name])))[-1:]
        if most_varied:
            yield _Identity([key, *most_varied], MOST, number=[key])


def _without_stamps(catalogue: Catalogue, tables: Sequence[Table], names: list[str]) -> list[str]:
    hashes = [f"hash({quoted(name)})" for name in names]
    tests = ", ".join(f"min({mark}) <> max({mark})" for mark in hashes)
    arms = (f"SELECT [{tests}] AS varies FROM {quoted(table.name)}" for table in tables)
    varies = [row for (row,) in catalogue.fetch(" UNION ALL BY NAME ".join(arms))]
    return [name for at, name in enumerate(names) if any(row[at] for row in varies)]
