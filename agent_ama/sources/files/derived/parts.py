"""Which tables are parts of one whole, and how those that only look like parts relate."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from agent_ama.sources.files.derived import part_names
from agent_ama.sources.files.derived.catalogue import Catalogue, is_added, is_number, quoted
from agent_ama.sources.files.derived.keys import is_named_as_id
from agent_ama.sources.files.derived.overlap import (
    Extent,
    Overlap,
    date_column,
    extents,
    follow_each_other,
    overlaps,
    record_columns,
    shared_columns,
)
from agent_ama.sources.schema import Caveat, Table
from agent_ama.support.text import listed

MOST = 0.5
MAX_RELATED = 6
_SHARE_OF_COLUMNS = 0.6


@dataclass(frozen=True)
class Parts:
    """With `repeats`, a few records are in two parts; these columns then identify a record."""

    tables: Sequence[Table]
    extents: dict[str, Extent]
    repeats: Sequence[str] = ()


def families(tables: Sequence[Table]) -> list[list[Table]]:
    """Tables with the same columns; or nearly the same, if their names are of one series."""
    found: list[list[Table]] = []
    by_columns: dict[frozenset[str], list[Table]] = {}
    by_stem: dict[str, list[Table]] = {}
    for table in tables:
        names, stem = _column_names(table), part_names.stem_of(table.name)
        family = by_columns.get(names)
        if family is None and stem in by_stem:
            theirs = _column_names(by_stem[stem][0])
            if len(names & theirs) >= _SHARE_OF_COLUMNS * len(names | theirs):
                family = by_stem[stem]
        if family is None:
            found.append(family := [])
        family.append(table)
        by_columns.setdefault(names, family)
        by_stem.setdefault(stem, family)
    return [family for family in found if len(family) > 1]


def _column_names(table: Table) -> frozenset[str]:
    """Without those that were added in reading it, which only some parts may have needed."""
    return frozenset(c.name.lower() for c in table.columns if not is_added(table, c.name))


def parts_among(catalogue: Catalogue, family: Sequence[Table]) -> Iterator[Parts]:
    for kind in _split(family, part_names.kind_words):
        series = [kind] if _belong_together(catalogue, kind) else _split(kind, part_names.stem_of)
        for tables in series:
            if part_names.are_states([table.name for table in tables]):
                continue
            # A table that goes by the bare name may be the whole already.
            numbered = [t for t in tables if part_names.stem_of(t.name) != t.name] or tables
            parts = _unless_repeated(catalogue, tables)
            if not parts and 1 < len(numbered) < len(tables):
                parts = _unless_repeated(catalogue, numbered)
            if parts:
                yield parts


def _split(tables: Sequence[Table], key: Callable[[str], Hashable]) -> list[list[Table]]:
    groups = defaultdict(list)
    for table in tables:
        groups[key(table.name)].append(table)
    return [group for group in groups.values() if len(group) > 1 and shared_columns(group)]


def _belong_together(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    names = [table.name for table in tables]
    if part_names.are_numbered(names) or part_names.are_places(names):
        return True
    if part_names.are_kinds_of_thing(names):
        return False
    if part_names.shared_stem(names) or _each_holds_its_name(catalogue, tables):
        return True
    if len({catalogue.files[name] for name in names}) > 1:
        return False
    # Two sheets with figures for the same labels are more often two versions than two parts.
    return len(tables) > 2 or not _have_the_same_labels(catalogue, tables)


def _each_holds_its_name(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    """As when every row of `leeds` has Leeds for its branch."""
    for table in tables:
        rows = catalogue.fetch(f"SELECT COLUMNS(*)::TEXT FROM {quoted(table.name)} LIMIT 20")
        constants = [cells[0] for cells in zip(*rows, strict=True) if len(set(cells)) == 1]
        if table.name not in {part_names.stem_of(cell) for cell in constants if cell}:
            return False
    return True


def _have_the_same_labels(catalogue: Catalogue, tables: Sequence[Table]) -> bool:
    figures = {c.name.lower() for table in tables for c in table.columns if is_number(c)}
    labels = [name for name in shared_columns(tables) if name.lower() not in figures]
    found = overlaps(catalogue, tables, labels, _rows(extents(catalogue, tables))) if labels else []
    return bool(found) and found[0].share >= MOST


def _rows(spans: dict[str, Extent]) -> int:
    return sum(span.rows for span in spans.values())


def _unless_repeated(catalogue: Catalogue, tables: Sequence[Table]) -> Parts | None:
    spans = extents(catalogue, tables)
    if follow_each_other(list(spans.values())):
        return Parts(tables, spans)
    is_series = part_names.are_numbered([table.name for table in tables])
    # Two branches may each have an invoice 1 on the same day.
    names = record_columns(tables) if is_series else shared_columns(tables)
    found = overlaps(catalogue, tables, names, _rows(spans))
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


def relate(catalogue: Catalogue, tables: Sequence[Table]) -> None:
    """Say how tables with the same columns, which do not form one table, relate."""
    if len(tables) < 2 or not shared_columns(tables):
        return
    found = overlaps(catalogue, tables, record_columns(tables), _rows(extents(catalogue, tables)))
    repeats = [overlap for overlap in found if overlap.share >= MOST]
    for overlap in repeats:
        _warn_of_repeats(catalogue, overlap)
    names = [table.name for table in tables]
    if repeats:
        return
    if part_names.are_states(names):
        hint = "one of several versions or dates of the same records: use one, never add them"
        catalogue.hint(names[-1], hint)
    elif len(tables) <= MAX_RELATED and _have_the_same_labels(catalogue, tables):
        hint = f"other figures for the same rows as {listed(names[:-1])}: compare, never add them"
        catalogue.hint(names[-1], hint, *names[:-1])


def _warn_of_repeats(catalogue: Catalogue, overlap: Overlap) -> None:
    smaller, larger = overlap.smaller, overlap.larger
    repeats = f"repeats {'all' if overlap.share == 1 else 'most'} of the records of {smaller}"
    catalogue.hint(larger, f"{repeats}: never add the two", smaller)
    text = f"{larger} {repeats}, so adding the two counts those twice."
    catalogue.warn(larger, Caveat(text, others=(smaller,), when="beside"))
    catalogue.tell(f"{larger} {repeats}, so they do not form one table.")
