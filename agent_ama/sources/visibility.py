"""What `--tables` and `--hide` mean for derived tables, and for what is said about a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from agent_ama.sources.schema import Caveat, Schema, Table, is_named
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
    found: dict[str, set[str]] = {}
    for (table, column), sources in origins.items():
        if not stored.isdisjoint(sources):
            found.setdefault(table, set()).add(column)
    return found


def silent_about(table: Table, hidden: Collection[str]) -> Table:
    def kept(caveats: Iterable[Caveat]) -> tuple[Caveat, ...]:
        return tuple(filter(None, (_without(caveat, hidden) for caveat in caveats)))

    if hidden:  # A title, or a cell beside the table, may belong to any column.
        aside = [
            replace(row, cells=tuple(c for c in row.cells if c[0] and c[0] not in hidden))
            for row in table.aside
        ]
        table = replace(table, caption="", aside=tuple(aside))
    lines = None if table.lines and table.lines.key in hidden else table.lines
    return replace(table, caveats=kept(table.caveats), hints=kept(table.hints), lines=lines)


def _without(caveat: Caveat, hidden: Collection[str]) -> Caveat | None:
    """What may still be said once these columns are hidden. Words in quotes may be values."""
    columns = tuple(name for name in caveat.columns if name not in hidden)
    tests_hidden = any(is_named(name, caveat.condition) for name in hidden)
    if (caveat.columns and not columns) or any(is_named(name, caveat.text) for name in hidden):
        return None
    if tests_hidden and quoted_phrases(caveat.text):
        return None
    return replace(caveat, columns=columns, condition="" if tests_hidden else caveat.condition)


def among_themselves(tables: Sequence[Table]) -> tuple[Table, ...]:
    """Those that are still of use, with nothing that points at any other table."""
    usable = [table for table in tables if all(map(table.column, table.needs))]
    names = {table.name for table in usable}
    untitled = {table.name for table in usable if not table.caption}
    return tuple(
        replace(
            table,
            caveats=tuple(c for c in table.caveats if names.issuperset(c.others)),
            hints=tuple(hint for hint in table.hints if names.issuperset(hint.others)),
            caption="" if untitled & _sources_of(table) else table.caption,
            covered_by=table.covered_by if names.issuperset(table.covered_by) else (),
        )
        for table in usable
    )


def _sources_of(table: Table) -> set[str]:
    return {source for column in table.columns for source, _ in column.origins}
