"""What `--tables` and `--hide` mean for derived tables, and for what is said about a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.as_read import Opening
from agent_ama.sources.schema import Caveat, Column, Schema, Table, is_named
from agent_ama.support.text import quoted_phrases


def hidden_everywhere(schema: Schema, hidden: Mapping[str, set[str]]) -> dict[str, set[str]]:
    """A hidden column is also hidden where its values come from, and wherever they go."""
    origins = {
        (table.name, column.name): column.origins or ((table.name, column.name),)
        for table in schema.tables
        for column in table.columns
    }
    stored = {o for table, names in hidden.items() for name in names for o in origins[table, name]}
    stored |= {
        (table.name, column.name)
        for table in schema.tables
        for column in table.columns
        if (table.name, column.taken_from) in stored
    }
    while more := _worked_out_from(schema, stored) - stored:
        stored |= more
    found: dict[str, set[str]] = {}
    for (table, column), sources in origins.items():
        if not stored.isdisjoint(sources):
            found.setdefault(table, set()).add(column)
    return found


def _worked_out_from(schema: Schema, columns: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """The generated columns whose formulas name one of these."""
    return {
        (table.name, column.name)
        for table in schema.tables
        for column in table.columns
        if column.formula
        and _names_any((name for owner, name in columns if owner == table.name), column.formula)
    }


def silent_about(table: Table, hidden: Collection[str]) -> Table:
    def kept(caveats: Iterable[Caveat]) -> tuple[Caveat, ...]:
        return tuple(filter(None, (_without(caveat, hidden) for caveat in caveats)))

    if hidden:  # A title, or a cell beside the table, may belong to any column.
        aside = [
            replace(row, cells=tuple(c for c in row.cells if c[0] and c[0] not in hidden))
            if row.reason not in ("title", "note")
            else replace(row, cells=())
            for row in table.aside
        ]
        table = replace(table, caption="", aside=tuple(aside), opening=_opening(table, hidden))
    lines = (
        None if table.lines and {table.lines.key, *table.lines.scope} & set(hidden) else table.lines
    )
    columns = tuple(
        _undescribed(column) if _names_any(hidden, column.description) else column
        for column in table.columns
    )
    return replace(
        table, columns=columns, caveats=kept(table.caveats), hints=kept(table.hints), lines=lines
    )


def _undescribed(column: Column) -> Column:
    return replace(column, description="", described_in=None)


def _opening(table: Table, hidden: Collection[str]) -> Opening | None:
    """A remark may quote cells only if it is about one column that is on show."""
    if not table.opening:
        return None
    shown = tuple(f"{column.name} " for column in table.columns if column.name not in hidden)
    remarks = [
        remark
        for remark in table.opening.remarks
        if not _names_any(hidden, remark) and (remark.startswith(shown) or not _quotes(remark))
    ]
    return replace(table.opening, remarks=tuple(remarks))


def _names_any(names: Iterable[str], text: str) -> bool:
    return any(is_named(name, text) for name in names)


def _quotes(text: str) -> bool:
    return bool(quoted_phrases(text))


def notes_on(visible: Sequence[Table], whole: Schema, hidden: Collection[str]) -> dict[str, bool]:
    """What opening may still say, and whether each is routine. `hidden` are names of columns.

    What is not about one table is said only if no table is left out, as it may tell of any.
    """
    notes = {
        table.opening.line(table.name, len(table.columns)): not table.opening.remarks
        for table in visible
        if table.opening and not table.is_derived
    }
    others = [note for note in whole.notes if not note.startswith("Read ")]
    if len(visible) < len(whole.tables):
        return notes
    for note in others:
        if not (_names_any(hidden, note) or _quotes(note)):
            notes[note] = False
        elif note.startswith("Left out: "):
            notes["Left out: a file that cannot be read. Without --hide, opening says why."] = False
    return notes


def boxes_beside(schema: Schema, hidden: Collection[str]) -> set[str]:
    """Tables with no header on the sheet of one of these, such as its totals or its top salary."""
    places = {(t.file, t.sheet.name) for t in schema.tables if t.sheet and t.name in hidden}
    return {
        table.name
        for table in schema.tables
        if table.sheet and table.sheet.part and not table.sheet.header
        if (table.file, table.sheet.name) in places and table.name not in hidden
    }


def _without(caveat: Caveat, hidden: Collection[str]) -> Caveat | None:
    """What may still be said once these columns are hidden. Words in quotes may be values."""
    columns = tuple(name for name in caveat.columns if name not in hidden)
    tests_hidden = _names_any(hidden, caveat.condition)
    if (caveat.columns and not columns) or _names_any(hidden, caveat.text):
        return None
    if tests_hidden and _quotes(caveat.text):
        return None
    return replace(caveat, columns=columns, condition="" if tests_hidden else caveat.condition)


def among_themselves(tables: Sequence[Table]) -> tuple[Table, ...]:
    """Those that are still of use, with nothing that points at any other table."""
    usable = [table for table in tables if all(map(table.column, table.needs))]
    names = {table.name for table in usable}
    untitled = {table.name for table in usable if not table.caption}
    shown = {(table.name, column.name) for table in usable for column in table.columns}
    return tuple(
        replace(
            table,
            columns=tuple(c if c.described_in in shown else _undescribed(c) for c in table.columns),
            describes=tuple(name for name in table.describes if name in names),
            caveats=tuple(c for c in table.caveats if names.issuperset(c.others)),
            hints=tuple(hint for hint in table.hints if names.issuperset(hint.others)),
            caption="" if untitled & _sources_of(table) else table.caption,
            covered_by=table.covered_by if names.issuperset(table.covered_by) else (),
        )
        for table in usable
    )


def _sources_of(table: Table) -> set[str]:
    return {source for column in table.columns for source, _ in column.origins}
