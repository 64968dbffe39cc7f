"""Which tables are parts of one whole."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.sources.files.derived import part_names
from agent_ama.sources.files.derived.catalogue import Catalogue, is_added, quoted
from agent_ama.sources.files.derived.keys import is_named_as_id
from agent_ama.sources.files.derived.overlap import (
    MOST,
    Extent,
    date_column,
    extents,
    follow_each_other,
    have_the_same_labels,
    overlaps,
    record_columns,
    rows_in,
    shared_columns,
    totals,
)
from agent_ama.sources.schema import Table

_FAR = 50
# Of their columns, that two parts must have in common.
_SHARE, _SHARE_IN_A_SERIES = 0.75, 0.6


@dataclass(frozen=True)
class Parts:
    """With `repeats`, a few records are in two parts; these columns then identify a record.

    Those `left_out` may well be parts too, but could not be shown to be.
    """

    tables: Sequence[Table]
    extents: dict[str, Extent]
    repeats: Sequence[str] = ()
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
    for kind in _split(family, part_names.kind_words):
        found = [
            parts for tables in _series(catalogue, kind) if (parts := _parts(catalogue, tables))
        ]
        taken = {table.name for parts in found for table in parts.tables}
        left_out = [table.name for table in kind if table.name not in taken]
        yield from (replace(parts, left_out=left_out) for parts in found)


def _series(catalogue: Catalogue, kind: Sequence[Table]) -> Iterator[Sequence[Table]]:
    """`sales_mar_final` is no other version of anything if only it has the days of March."""
    words = part_names.version_words([table.name for table in kind])
    versions = [kind]
    if any(words.values()) and not follow_each_other(list(extents(catalogue, kind).values())):
        versions = [*_split(kind, words.get)]
    for tables in versions:
        if _belong_together(catalogue, tables):
            yield tables
        else:
            series = _split(tables, part_names.stem_of)
            yield from (each for each in series if _belong_together(catalogue, each))


def _parts(catalogue: Catalogue, tables: Sequence[Table]) -> Parts | None:
    if part_names.are_states([table.name for table in tables]):
        return None
    tables = _without_their_sum(catalogue, tables)
    if parts := _unless_repeated(catalogue, tables):
        return parts
    # A table that goes by the bare name may be the whole already.
    numbered = [table for table in tables if part_names.stem_of(table.name) != table.name]
    return _unless_repeated(catalogue, numbered) if 1 < len(numbered) < len(tables) else None


def _split(tables: Sequence[Table], key: Callable[[str], Hashable]) -> list[list[Table]]:
    groups = defaultdict(list)
    for table in tables:
        groups[key(table.name)].append(table)
    return [group for group in groups.values() if len(group) > 1 and shared_columns(group)]


def _belong_together(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    names = [table.name for table in tables]
    is_one_file = len({catalogue.files[name] for name in names}) == 1
    is_numbered = part_names.are_numbered(names)
    # Table 1 and Table 2 of a report, or `milk` and `milk_by_farm`, tell of different things.
    is_a_report = is_numbered and is_one_file and part_names.are_only_counted(names)
    if is_a_report or (not is_numbered and not all(part_names.own_words(names))):
        return follow_each_other(list(extents(catalogue, tables).values()))
    if is_numbered:
        return True
    if part_names.are_places(names) or _each_holds_its_name(catalogue, tables):
        return True
    has_stem = bool(part_names.shared_stem(names))
    if part_names.are_kinds_of_thing(names) or not (has_stem or is_one_file):
        return False
    if not have_the_same_labels(catalogue, tables):
        return True
    # Two sheets are then more often two versions; and figures far apart are of different things.
    sizes = list(filter(None, totals(catalogue, tables)))
    return (has_stem or len(tables) > 2) and max(sizes, default=0) <= _FAR * min(sizes, default=0)


def _without_their_sum(catalogue: Catalogue, tables: Sequence[Table]) -> Sequence[Table]:
    """A sheet for the whole company may stand beside those of its branches, under any name."""
    if len(tables) < 3 or part_names.are_numbered([table.name for table in tables]):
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


def _unless_repeated(catalogue: Catalogue, tables: Sequence[Table]) -> Parts | None:
    spans = extents(catalogue, tables)
    if follow_each_other(list(spans.values())):
        return Parts(tables, spans)
    is_series = part_names.are_numbered([table.name for table in tables])
    # Two branches may each have an invoice 1 on the same day.
    names = record_columns(tables) if is_series else shared_columns(tables)
    found = overlaps(catalogue, tables, names, rows_in(spans))
    has_id, is_dated = any(map(is_named_as_id, names)), bool(date_column(tables))
    most = [overlap for overlap in found if overlap.share >= MOST]
    # With no date and no id, equal rows can be chance, as the rent is the same each month.
    if is_series and not (has_id or is_dated):
        most = [overlap for overlap in most if overlap.share == 1]
        most = most if len(most) >= MOST * (len(tables) - 1) else []
    if most:
        return None
    is_chance = not is_dated or not (is_series or has_id)
    return Parts(tables, spans, () if is_chance or not found else names)
