"""Which tables are parts of one whole.

The whole is sure if the names differ only in a period, if each table holds its own name, or if
numbered tables hold records of their own. It then stands in for its parts. Weaker signs, such as
the names of regions, make it a guess, and the model is shown the parts too.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.sources.files.derived import part_names
from agent_ama.sources.files.derived.catalogue import Catalogue, is_added, quoted
from agent_ama.sources.files.derived.overlap import (
    Extent,
    date_columns,
    extents,
    follow_each_other,
    have_the_same_labels,
    shared_columns,
    totals,
)
from agent_ama.sources.schema import Table
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.periods_in_names import UNITS, periods_of

_FAR = 50
# Of their columns, that two parts must have in common.
_SHARE, _SHARE_IN_A_SERIES = 0.75, 0.6


@dataclass(frozen=True)
class Parts:
    """Unless it `is_sure`, their whole is a guess: they may not hold the same kind of thing.

    Those `left_out` may well be parts too, but could not be shown to be.
    """

    tables: Sequence[Table]
    extents: dict[str, Extent]
    is_sure: bool
    left_out: Sequence[str] = ()


def families(tables: Sequence[Table]) -> list[list[Table]]:
    """Tables with the same columns; or nearly the same, if their names start alike."""
    found: list[list[Table]] = []
    by_columns: dict[frozenset[str], list[Table]] = {}
    by_start: dict[str, list[list[Table]]] = defaultdict(list)
    for table in tables:
        names, start = _column_names(table), part_names.stem_of(table.name).partition("_")[0]
        near = (family for family in by_start[start] if _are_alike(table, family[0]))
        if not (family := by_columns.get(names) or next(near, [])):
            found.append(family)
            by_start[start].append(family)
        family.append(table)
        by_columns.setdefault(names, family)
    return [family for family in found if len(family) > 1]


def _are_alike(one: Table, other: Table) -> bool:
    ours, theirs = _column_names(one), _column_names(other)
    share = _SHARE_IN_A_SERIES if part_names.are_numbered([one.name, other.name]) else _SHARE
    return len(ours & theirs) >= share * len(ours | theirs)


def _column_names(table: Table) -> frozenset[str]:
    """Without those that were added in reading it, which only some parts may have needed."""
    return frozenset(c.name.lower() for c in table.columns if not is_added(table, c.name))


def parts_among(catalogue: Catalogue, family: Sequence[Table]) -> Iterator[Parts]:
    """The same columns are no evidence: what is owed to us is laid out like what we owe."""
    found = _find(catalogue, family)
    taken = {table.name for parts in found for table in parts.tables}
    possible = part_names.possible_parts(_names(family))
    left_out = [
        name
        for name in _names(family)
        if name not in taken and (name in possible or _extends_one_of(name, taken))
    ]
    for parts in found:
        yield replace(parts, left_out=left_out)


def _extends_one_of(name: str, others: Collection[str]) -> bool:
    return any(name.startswith(f"{other}_") for other in others)


def _names(tables: Sequence[Table]) -> list[str]:
    return [table.name for table in tables]


def _find(catalogue: Catalogue, family: Sequence[Table]) -> list[Parts]:
    names = _names(family)
    by_stem = defaultdict(list)
    for table in family:
        by_stem[part_names.stem_of(table.name)].append(table)
    series = [
        tables
        for tables in by_stem.values()
        if len(tables) > 1 and part_names.are_numbered(_names(tables))
    ]
    if not part_names.are_numbered(names) and shared_columns(family):
        if _each_holds_its_name(catalogue, family):
            return [_parts(catalogue, _without_their_sum(catalogue, family), is_sure=True)]
        # `sales_mar_final` is no other version of anything if only it has the days of March.
        if part_names.shared_stem(names) or not series:
            spans = extents(catalogue, family)
            if follow_each_other(list(spans.values())):
                is_sure = bool(series) and all(map(part_names.is_timed, names))
                return [Parts(family, spans, is_sure)]
        if not series or part_names.are_places(names):
            parts = _likely_parts(catalogue, family)
            return [parts] if parts else []
    return [parts for tables in series if (parts := _series(catalogue, tables))]


def _parts(catalogue: Catalogue, tables: Sequence[Table], *, is_sure: bool) -> Parts:
    return Parts(tables, extents(catalogue, tables), is_sure)


def _series(catalogue: Catalogue, tables: Sequence[Table]) -> Parts | None:
    """Of tables whose names differ only in a period or a number."""
    if part_names.are_states(_names(tables)) or not shared_columns(tables):
        return None
    spans = extents(catalogue, tables)
    if follow_each_other(list(spans.values())):
        return Parts(tables, spans, is_sure=True)
    tables = _of_the_finest_period([t for t in tables if not _is_a_further_table(catalogue, t)])
    if len(names := _names(tables)) < 2:
        return None
    if part_names.are_timed(names):
        return _parts(catalogue, tables, is_sure=True)
    # Table 1 and Table 2 of a report tell of different things.
    if _are_in_one_file(catalogue, tables) and part_names.are_only_counted(names):
        return None
    # A number tells nothing of its own. Batches of one export hold records, and each has others.
    are_records = bool(date_columns(tables)) or any(
        name_hints(name).is_key for name in shared_columns(tables)
    )
    is_sure = are_records and not have_the_same_labels(catalogue, tables)
    return _parts(catalogue, _without_their_sum(catalogue, tables), is_sure=is_sure)


def _is_a_further_table(catalogue: Catalogue, table: Table) -> bool:
    """`pay_2` stands under `pay` on one sheet, and as often as not restates it."""
    first = re.sub(r"_[1-9]\d?$", "", table.name)
    return first != table.name and catalogue.files.get(first) == catalogue.files[table.name]


def _of_the_finest_period(tables: Sequence[Table]) -> Sequence[Table]:
    """Beside the months, a table for a quarter or for no period at all may hold them again."""
    periods = periods_of(_names(tables))
    for unit in UNITS:
        alike = [t for t in tables if t.name in periods and periods[t.name].unit == unit]
        if len(alike) > 1:
            return alike
    timed = [table for table in tables if part_names.is_timed(table.name)]
    return [] if len({period.unit for period in periods.values()}) > 1 else timed or tables


def _likely_parts(catalogue: Catalogue, family: Sequence[Table]) -> Parts | None:
    """Regions; or three or more that share a workbook or a word, as branches do."""
    possible = part_names.possible_parts(_names(family))
    tables = _without_their_sum(catalogue, [table for table in family if table.name in possible])
    if len(tables) < 2:
        return None
    names = _names(tables)
    if not part_names.are_places(names):
        is_a_set = part_names.shared_stem(names) or _are_in_one_file(catalogue, tables)
        if len(tables) < 3 or not is_a_set:
            return None
        # For the same rows, figures far apart are of different things.
        sizes = list(filter(None, totals(catalogue, tables)))
        if sizes and max(sizes) > _FAR * min(sizes) and have_the_same_labels(catalogue, tables):
            return None
    return _parts(catalogue, tables, is_sure=False)


def _are_in_one_file(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    return len({catalogue.files[table.name] for table in tables}) == 1


def _without_their_sum(catalogue: Catalogue, tables: Sequence[Table]) -> Sequence[Table]:
    """A sheet for the whole company may stand beside those of its branches, under any name."""
    if len(tables) < 3:
        return tables
    sizes = totals(catalogue, tables)
    if not max(sizes) or not math.isclose(2 * max(sizes), sum(sizes), rel_tol=1e-4):
        return tables
    rest = [table for table, size in zip(tables, sizes, strict=True) if size != max(sizes)]
    return rest if len(rest) > 1 and have_the_same_labels(catalogue, tables) else tables


def _each_holds_its_name(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    """As when every row of `leeds` has Leeds for its branch."""
    for table in tables:
        rows = catalogue.fetch(f"SELECT COLUMNS(*)::TEXT FROM {quoted(table.name)} LIMIT 20")
        constants = [cells[0] for cells in zip(*rows, strict=True) if len(set(cells)) == 1]
        if table.name not in {part_names.stem_of(cell) for cell in constants if cell}:
            return False
    return True
