"""Wrong names: a table spelt otherwise, or a column looked for in the wrong place."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from sqlglot import exp

from agent_ama.brief.links import shortest_routes
from agent_ama.brief.schema_text import join_condition
from agent_ama.checks.finding import Finding, Subject
from agent_ama.checks.joining import add_joins, bare_name, identifier, joined_columns, table_node
from agent_ama.query import Query, Source, within
from agent_ama.sources.schema import Link
from agent_ama.text import listed, name_key, shorten


def misspelt_table(subject: Subject) -> Iterator[Finding]:
    query = subject.query
    for source in [s for select in query.selects() for s in query.sources(select)]:
        written = source.node.name
        if source.table or source.subquery or not written:
            continue
        meant = [t.name for t in query.schema.tables if name_key(t.bare_name) == name_key(written)]
        if len(meant) == 1:
            edit = partial(_rename_table, subject, source, meant[0])
            yield subject.mend(edit, f"The table is {subject.database.quote(meant[0])}.", "")
        else:
            names = ", ".join(subject.database.quote(table.name) for table in query.schema.tables)
            yield Finding("doubt", f"The tables are {shorten(names, 300)}.")


def _rename_table(subject: Subject, source: Source, name: str) -> None:
    for column in subject.query.tree.find_all(exp.Column):
        if not source.node.alias and column.table.lower() == source.alias.lower():
            column.set("table", identifier(subject, bare_name(subject, name)))
    meant = table_node(subject, name)
    source.node.set("this", meant.this)
    source.node.set("db", meant.args["db"])


def shared_alias(subject: Subject) -> Iterator[Finding]:
    """`song s JOIN singer s ON s.singer_id = s.singer_id`."""
    for select in subject.query.selects():
        for one, other in combinations(subject.query.sources(select), 2):
            if one.alias == other.alias and one.table and other.table and one.table != other.table:
                edit = partial(_separate, subject, select, one, other)
                yield subject.mend(edit, f"Two tables are both called {one.alias}.", "")


def _separate(subject: Subject, select: exp.Select, one: Source, other: Source) -> None:
    alias = identifier(subject, f"{other.alias}2")
    other.node.set("alias", exp.TableAlias(this=alias))
    for column in within(select, exp.Column):
        is_right_side = (
            column.arg_key == "expression" and column.parent and column.parent.this == column
        )
        if (
            column.table == one.alias
            and other.has(column.name)
            and (is_right_side or not one.has(column.name))
        ):
            column.set("table", alias.copy())


def outer_column_selected(subject: Subject) -> Iterator[Finding]:
    """`a.id IN (SELECT a.id FROM b)` compares a row with itself, where `b.id` was meant."""
    query = subject.query
    for test in query.tree.find_all(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if not isinstance(inner, exp.Select) or not isinstance(
            column := inner.selects[0], exp.Column
        ):
            continue
        sources, owner = query.sources(inner), query.owner(column)
        if not owner or not sources or any(owner.node is source.node for source in sources):
            continue
        caveat = "Part of the query compares each row with itself."
        if len(holders := [source for source in sources if source.has(column.name)]) == 1:
            yield _move(subject, column, holders[0], column.name, caveat)
        else:
            yield Finding("doubt", f"{sources[0].node.name} has no column {column.name}.", caveat)


def quoted_text(subject: Subject) -> Iterator[Finding]:
    """`country = "France"`, where no such column exists but such a value does."""
    for column in list(subject.query.tree.find_all(exp.Column)):
        if column.table or not column.this.args.get("quoted") or not is_lost(subject.query, column):
            continue
        compared = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
        if compared and (subject.profile.values.exactly(column.name) or "%" in column.name):
            edit = partial(column.replace, exp.Literal.string(column.name))
            yield subject.mend(edit, "Text goes in single quotes.", "")


def is_lost(query: Query, column: exp.Column) -> bool:
    return not column.is_star and not query.owner(column) and query.definition(column) is column


def misplaced_column(subject: Subject) -> Iterator[Finding]:
    query = subject.query
    for select in query.selects():
        for column in within(select, exp.Column):
            holders = [source for source in query.sources(select) if source.has(column.name)]
            if is_lost(query, column):
                yield _find_column(subject, select, column, holders)
            elif not column.table and len(holders) > 1:
                if _held_equal(subject, select, column, holders):
                    yield _move(subject, column, holders[0], column.name)
                elif query.definition(column) is column and "using" not in query.sql.lower():
                    choices = listed([f"{source.alias}.{column.name}" for source in holders], "or")
                    yield Finding("nudge", f"Write {choices}.")


def _find_column(
    subject: Subject, select: exp.Select, column: exp.Column, holders: list[Source]
) -> Finding:
    sources = subject.query.sources(select)
    named = [s for s in sources if s.alias.lower() == column.table.lower()]
    for candidates in (named, [] if holders else sources):
        respelt = [(s, name) for s in candidates for name in _spellings(s, column.name)]
        if len(respelt) == 1:
            return _move(subject, column, *respelt[0])
    if len(holders) == 1 or (holders and _held_equal(subject, select, column, holders)):
        return _move(subject, column, holders[0], column.name)
    if holders:
        return Finding("doubt", f"{column.name} is in {listed([s.alias for s in holders])}.")
    return _bring_table(subject, select, column)


def _spellings(source: Source, written: str) -> list[str]:
    """`first_name` for FirstName; in Products, `Name` for ProductName and the other way round."""
    if not source.table:
        return []
    key, prefix = name_key(written), name_key(source.table.bare_name)
    return [
        column.name
        for column in source.table.columns
        if (own := name_key(column.name)) in (key, prefix + key) or prefix + own == key
    ]


def _held_equal(
    subject: Subject, select: exp.Select, column: exp.Column, holders: list[Source]
) -> bool:
    """Inner joins on this very column make it all one which table it is taken from."""
    if any(join.side for join in select.args.get("joins") or ()):
        return False
    equated = {
        side.table.lower()
        for pair in joined_columns(subject.query, select)
        if all(side.name.lower() == column.name.lower() for side in pair)
        for side in pair
    }
    return {source.alias.lower() for source in holders} <= equated


def _move(
    subject: Subject, column: exp.Column, source: Source, name: str, caveat: str = ""
) -> Finding:
    meant = exp.column(identifier(subject, name), identifier(subject, source.alias))
    hint = f"Write {subject.text(meant)}, not {subject.text(column)}."
    return subject.mend(partial(column.replace, meant), hint, caveat)


def _bring_table(subject: Subject, select: exp.Select, column: exp.Column) -> Finding:
    query = subject.query
    present = {source.table.name for source in query.sources(select) if source.table}
    homes = [t.name for t in query.schema.tables if t.column(column.name) and not t.is_view]
    homes = [home for home in homes if home.lower() == column.table.lower()] or homes
    routes = [(h, r) for h in homes[:8] for r in shortest_routes(subject.profile.links, present, h)]
    if not routes:
        columns = "; ".join(
            f"{table.name}({', '.join(c.name for c in table.columns)})" for table in query.tables()
        )
        where = (
            f"{column.name} is in {listed(homes[:4])}" if homes else f"No table has {column.name}"
        )
        return Finding("doubt", f"{where}. You used {shorten(columns, 400)}.")
    home, route = min(routes, key=lambda found: len(found[1]))
    conditions = listed([join_condition(subject.database, link) for link in route])
    hint = f"{column.name} is in {subject.database.quote(home)}. Join it on {conditions}."
    only_way = len(routes) == 1 and len(present) == len(query.sources(select))
    if not (only_way and _adds_no_rows(subject, present, route)):
        return Finding("doubt", hint)

    def join_it() -> None:
        add_joins(subject, select, route)
        column.set("table", identifier(subject, bare_name(subject, home)))

    return subject.mend(join_it, hint, "")


def _adds_no_rows(subject: Subject, present: set[str], route: tuple[Link, ...]) -> bool:
    reached = set(present)
    for link in route:
        held = subject.profile.contents((link.table, link.columns[0]))
        if link.table not in reached and (held.repeats or not held.complete):
            return False
        reached |= {link.table, link.parent}
    return True
