"""One table for files or sheets that are its parts, with a column for where each row came from."""

import calendar
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.derived import part_names
from agent_ama.sources.files.derived.catalogue import (
    Catalogue,
    free_name,
    is_added,
    is_date,
    is_number,
    origins_of,
    quoted,
)
from agent_ama.sources.files.derived.lookalikes import relate, warn_of_repeats
from agent_ama.sources.files.derived.overlap import date_columns, row_hash
from agent_ama.sources.files.derived.parts import Parts, families, parts_among
from agent_ama.sources.files.derived.period_cells import cells_of
from agent_ama.sources.files.derived.reconciling import Source, add_if_it_reconciles
from agent_ama.sources.files.derived.recurrence import Recurrence, recurrence_among
from agent_ama.sources.files.derived.relisting import Relisting, recurrence_given, relisting_among
from agent_ama.sources.files.formats.kinds import file_table_name, table_name
from agent_ama.sources.schema import Caveat, Column, Table
from agent_ama.support.text import listed, shorten
from agent_ama.vocabulary.periods_in_names import PeriodInName, periods_of

_WEEKEND_DAYS = 2
Added = dict[str, dict[str, str]]
"""For each part, the SQL of its value in each column that the whole adds."""


def add_wholes(catalogue: Catalogue) -> None:
    for family in families(catalogue.candidates()):
        found = list(parts_among(catalogue, family))
        wholes = [whole for parts in found if (whole := _add_whole(catalogue, parts))]
        taken = {table.name for parts in found for table in parts.tables}
        relate(catalogue, [*(table for table in family if table.name not in taken), *wholes])


def _add_whole(catalogue: Catalogue, parts: Parts) -> Table | None:
    periods = _periods(parts.tables)
    tables = list(parts.tables)
    if periods:
        tables.sort(key=lambda table: periods[table.name].order)
    names = [table.name for table in tables]
    columns = _columns(tables)
    source = free_name(["source", "source_table"], [column.name for column in columns])
    added = _added_cells(tables, columns, source, periods)
    selects = [_select(catalogue, table, columns, added[table.name]) for table in tables]

    name = _name(catalogue, names)
    are_branches = not part_names.are_numbered(names)
    recurrence = recurrence_among(catalogue, tables, parts.extents, are_branches=are_branches)
    if relisting := relisting_among(catalogue, tables, parts.extents):
        recurrence = recurrence_given(catalogue, tables, parts.extents, relisting, recurrence)
    caveats = (
        *_caveats_of_parts(tables, source),
        *_missing_parts(catalogue, parts),
        *_uneven_columns(tables, columns, source),
        *_unlike_titles(tables, columns),
        *_repeats(name, tables, recurrence, source),
        *_unfinished_month(parts, source),
        *_across_parts(added, relisting, is_sure=parts.is_sure),
    )
    comments = {table.comment for table in tables} - {""}
    whole = Table(
        name,
        (*columns, *(Column(extra, "") for extra in added[names[0]])),
        comment=comments.pop() if len(comments) == 1 else "",
        caption=_shared_caption(tables),
        caveats=caveats,
    )
    select, sources = " UNION ALL BY NAME ".join(selects), _sources(tables)
    if objection := add_if_it_reconciles(catalogue, {whole: select}, sources, recurrence).objection:
        if recurrence and recurrence.is_proven:
            warn_of_repeats(catalogue, recurrence)
        else:
            catalogue.tell(f"Did not make {name} of its parts: {objection}.")
        return None
    _announce(catalogue, name, names, source)
    if relisting:
        catalogue.hint(name, "each lists the same things: for a balance or running total, use one")
        for at, part in enumerate(names[1:], 1):
            catalogue.warn(part, Caveat(relisting.text, others=tuple(names[:at]), when="beside"))
    elif not parts.is_sure:
        catalogue.hint(name, "they may hold different things: add them only if all are asked for")
    elif not recurrence:
        for part in names:
            catalogue.change(part, covered_by=(name,))
    return catalogue[name]


def _added_cells(
    tables: Sequence[Table],
    columns: Sequence[Column],
    source: str,
    periods: Mapping[str, PeriodInName],
) -> Added:
    """Each part's name; and the period in that name, if its rows have no dates of their own."""
    added = {table.name: {source: literal(table.name)} for table in tables}
    if not date_columns(tables):
        taken = {column.name.lower() for column in columns}
        for name, period in periods.items():
            added[name] |= {k: cell for k, cell in cells_of(period).items() if k not in taken}
    return added


def _sources(tables: Sequence[Table]) -> list[Source]:
    """A column is to be reconciled if it holds numbers in any of the parts."""
    figures = {c.name.lower() for table in tables for c in table.columns if is_number(c)}
    return [Source(t, [c.name for c in t.columns if c.name.lower() in figures]) for t in tables]


def _announce(catalogue: Catalogue, name: str, names: Sequence[str], source: str) -> None:
    catalogue.hint(name, f"the rows of {len(names)} files or sheets, which {source} names")
    which = listed(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"
    catalogue.tell(f"Also made {name}, with the rows of {which}; {source} says whose each is.")


def _periods(tables: Sequence[Table]) -> dict[str, PeriodInName]:
    """Only if each name has one, and all are of a kind."""
    periods = periods_of([table.name for table in tables])
    forms = {(period.unit, bool(period.year)) for period in periods.values()}
    is_plain = not any(word.isdigit() for p in periods.values() for word in p.rest.split())
    return periods if len(periods) == len(tables) and len(forms) == 1 and is_plain else {}


def _name(catalogue: Catalogue, names: Sequence[str]) -> str:
    files = {catalogue.files[name] for name in names}
    stem = part_names.shared_stem(names)
    if not stem:
        file = min(files)
        stem = file_table_name(file) if len(files) == 1 else table_name(file.parent.name)
    return catalogue.free_name(stem, f"{stem}_all")


def _shared_caption(tables: Sequence[Table]) -> str:
    """The words of their titles that hold for all: the currency, but not the month."""
    captions = [table.caption.split() for table in tables]
    return " ".join(word for word in captions[0] if all(word in each for each in captions))


def _columns(tables: Sequence[Table]) -> list[Column]:
    held: dict[str, list[tuple[Table, Column]]] = defaultdict(list)
    for table in tables:
        for column in table.columns:
            held[column.name.lower()].append((table, column))
    columns = []
    for same in held.values():
        comments = {column.comment for _, column in same} - {""}
        is_described_alike = len({column.description for _, column in same}) == 1
        types = {column.declared_type for _, column in same}
        if any(is_date(c) for _, c in same) and any(is_number(c) for _, c in same):
            types = {"VARCHAR"}  # The only type that holds both.
        columns.append(
            Column(
                same[0][1].name,
                types.pop() if len(types) == 1 else "",
                comments.pop() if len(comments) == 1 else "",
                tuple(o for table, column in same for o in origins_of(table, column.name)),
                description=same[0][1].description if is_described_alike else "",
                described_in=same[0][1].described_in if is_described_alike else None,
            )
        )
    return columns


def _select(
    catalogue: Catalogue, table: Table, columns: Sequence[Column], added: dict[str, str]
) -> str:
    """A column that is empty in one part was read as text, and must not make all of it text."""
    outputs = []
    for column in columns:
        own, name = table.column(column.name), quoted(column.name)
        is_odd = own and not column.declared_type and own.declared_type == "VARCHAR"
        if is_odd and not catalogue.fetch(
            f"FROM {quoted(table.name)} WHERE {name} NOTNULL LIMIT 1"
        ):
            own = None
        cast = "::VARCHAR" if column.declared_type == "VARCHAR" else ""
        outputs.append(f"{name if own else 'NULL'}{cast} AS {name}")
    outputs += [f"{cell} AS {quoted(name)}" for name, cell in added.items()]
    return f"SELECT {', '.join(outputs)} FROM {quoted(table.name)}"


def _from(source: str, names: Sequence[str]) -> str:
    return f"{quoted(source)} IN ({', '.join(map(literal, names))})"


def _caveats_of_parts(tables: Sequence[Table], source: str) -> Iterator[Caveat]:
    holders: dict[Caveat, list[str]] = defaultdict(list)
    for table in tables:
        for caveat in table.caveats:
            holders[caveat].append(table.name)
    tests: dict[Caveat, list[str]] = defaultdict(list)
    for caveat, names in holders.items():
        test = f"({_from(source, names)} AND ({caveat.condition or 'true'}))"
        tests[replace(caveat, condition="")].append(test)
    for caveat, each in tests.items():
        yield replace(caveat, condition=" OR ".join(each))


def _missing_parts(catalogue: Catalogue, parts: Parts) -> Iterator[Caveat]:
    names = {table.name for table in parts.tables}
    stems = set(map(part_names.stem_of, names))
    unread = [f.name for f in catalogue.unread if part_names.stem_of(file_table_name(f)) in stems]
    if unread:
        yield Caveat(f"{{table}} lacks {shorten(listed(unread), 80)}, which could not be read.")
    for other in catalogue.files:
        stem = part_names.stem_of(other)
        if other in parts.left_out or (stem in stems and stem != other and other not in names):
            text = f"{{table}} does not include the rows of {other}."
            yield Caveat(text, others=(other,))


def _uneven_columns(
    tables: Sequence[Table], columns: Sequence[Column], source: str
) -> Iterator[Caveat]:
    for column in columns:
        own = {table.name: table.column(column.name) for table in tables}
        lacking = [name for name, held in own.items() if not held]
        if lacking and not any(is_added(table, column.name) for table in tables):
            text = f"{{rows}} came from parts of {{table}} that have no column {column.name}."
            yield Caveat(text, (column.name,), _from(source, lacking))
        units = {held.comment for held in own.values() if held and is_number(held)} - {""}
        if len(units) > 1:
            text = f"The parts of {{table}} give {column.name} as {listed(sorted(units))}."
            yield Caveat(text, (column.name,), when="added")


def _unlike_titles(tables: Sequence[Table], columns: Sequence[Column]) -> Iterator[Caveat]:
    """A table's comment holds what its title says of its figures, such as EUR or thousands."""
    if len(comments := {table.comment for table in tables} - {""}) > 1:
        said = shorten(listed([f"“{comment}”" for comment in sorted(comments)]), 160)
        figures = tuple(column.name for column in columns)
        yield Caveat(f"The parts of {{table}} may not be alike: {said}.", figures, when="added")


def _repeats(
    name: str, tables: Sequence[Table], recurrence: Recurrence | None, source: str
) -> Iterator[Caveat]:
    if recurrence:
        mark = row_hash(tables, recurrence.columns)
        later = f"SELECT {mark}, min({quoted(source)}) FROM {quoted(name)} GROUP BY 1"
        yield Caveat(
            "The parts of {table} overlap: {rows} counted here also occurred in another part.",
            condition=f"({mark}, {quoted(source)}) NOT IN ({later})",
        )


def _across_parts(added: Added, relisting: Relisting | None, *, is_sure: bool) -> Iterator[Caveat]:
    """For a figure that takes in several parts."""
    names = tuple(added)
    naming_parts = tuple(
        column
        for column in added[names[0]]
        if len({cells.get(column) for cells in added.values()}) == len(names)
    )
    if relisting:
        yield Caveat(relisting.text, naming_parts, others=names, when="across")
    if not is_sure:
        text = "This puts together the rows of {parts}, which are separate sheets or files."
        yield Caveat(text, naming_parts, others=names, when="across")


def _unfinished_month(parts: Parts, source: str) -> Iterator[Caveat]:
    """Where each part is a month, and the last stops further from its end than any other does."""
    ends: list[tuple[date, str]] = []
    for name, span in parts.extents.items():
        if not (span.first and span.last and span.first.replace(day=1) == span.last.replace(day=1)):
            return
        ends.append((span.last, name))
    ends.sort()
    *others, missing = (calendar.monthrange(d.year, d.month)[1] - d.day for d, _ in ends)
    day, name = ends[-1]
    if missing > max(others) + _WEEKEND_DAYS and len({d.replace(day=1) for d, _ in ends}) == len(
        ends
    ):
        text = f"The data ends on {day.day} {day:%B %Y}, so {day:%B %Y} is incomplete."
        yield Caveat(text, (source,), _from(source, [name]))
