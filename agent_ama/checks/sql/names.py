"""Wrong names: a table spelt otherwise, or a column looked for in the wrong place."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import (
    add_joins,
    bare_name,
    identifier,
    joined_columns,
    table_node,
)
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.profile.schema_text import join_condition
from agent_ama.sources.query import Query, Relation, within
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import listed, name_key, shorten


def misspelt_table(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    for relation in [s for select in query.selects() for s in query.relations(select)]:
        written = relation.node.name
        if relation.table or relation.subquery or not written:
            continue
        space = relation.node.text("db")
        full_name = (
            written if space in ("", query.schema.default_namespace) else f"{space}.{written}"
        )
        if space.lower() in query.schema.closed_namespaces or full_name in query.schema.unreadable:
            continue  # It exists, so a table of a like name is not what was meant.
        meant = [t.name for t in query.schema.tables if name_key(t.bare_name) == name_key(written)]
        if len(meant) == 1:
            edit = partial(_rename_table, context, relation, meant[0])
            yield context.repair(edit, f"The table is {context.database.quote(meant[0])}.")
        else:
            names = ", ".join(context.database.quote(table.name) for table in query.schema.tables)
            yield Finding("doubt", advice=f"The tables are {shorten(names, 300)}.")


def _rename_table(context: CheckContext, relation: Relation, name: str) -> None:
    for column in context.query.tree.find_all(exp.Column):
        if not relation.node.alias and column.table.lower() == relation.alias.lower():
            column.set("table", identifier(context, bare_name(context, name)))
    meant = table_node(context, name)
    relation.node.set("this", meant.this)
    relation.node.set("db", meant.args["db"])


def shared_alias(context: CheckContext) -> Iterator[Finding]:
    """`song s JOIN singer s ON s.singer_id = s.singer_id`."""
    for select in context.query.selects():
        for one, other in combinations(context.query.relations(select), 2):
            if one.alias == other.alias and one.table and other.table and one.table != other.table:
                edit = partial(_separate, context, select, one, other)
                yield context.repair(edit, f"Two tables are both called {one.alias}.")


def _separate(context: CheckContext, select: exp.Select, one: Relation, other: Relation) -> None:
    alias = identifier(context, f"{other.alias}2")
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


def quoted_text(context: CheckContext) -> Iterator[Finding]:
    """`country = "France"`, where no table has such a column."""
    query = context.query
    known = {name_key(column.name) for table in query.schema.tables for column in table.columns}
    for column in list(query.tree.find_all(exp.Column)):
        if column.table or not column.this.args.get("quoted") or not is_lost(query, column):
            continue
        test = column.parent
        if not isinstance(test, exp.Predicate) or column.arg_key == "this":
            continue
        is_a_value = context.profile.values.exactly(column.name) or "%" in column.name
        # In an ON clause, an unknown name is more likely a key that was guessed.
        may_be_a_column = name_key(column.name) in known or isinstance(test.parent, exp.Join)
        is_in_double_quotes = f'"{column.name}"' in query.sql
        if is_a_value or (is_in_double_quotes and not may_be_a_column):
            edit = partial(column.replace, exp.Literal.string(column.name))
            yield context.repair(edit, "Text goes in single quotes.")


def is_lost(query: Query, column: exp.Column) -> bool:
    return not column.is_star and not query.owner(column) and query.definition(column) is column


def misplaced_column(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    if query.tree.find(exp.Pivot):  # It makes columns that no table has.
        return
    for select in query.selects():
        for column in within(select, exp.Column):
            holders = [
                relation for relation in query.relations(select) if relation.has(column.name)
            ]
            if is_lost(query, column):
                yield _find_column(context, select, column, holders)
            elif not column.table and len(holders) > 1:
                if _held_equal(context, select, column, holders):
                    yield _move(context, column, holders[0], column.name)
                elif query.definition(column) is column and "using" not in query.sql.lower():
                    choices = listed(
                        [f"{relation.alias}.{column.name}" for relation in holders], "or"
                    )
                    yield Finding("note", advice=f"Write {choices}.")


def _find_column(
    context: CheckContext, select: exp.Select, column: exp.Column, holders: list[Relation]
) -> Finding:
    relations = context.query.relations(select)
    named = [s for s in relations if s.alias.lower() == column.table.lower()]
    for candidates in (named, [] if holders else relations):
        respelt = [(s, name) for s in candidates for name in _spellings(s, column.name)]
        if len(respelt) == 1:
            return _move(context, column, *respelt[0])
    if len(holders) == 1 or (holders and _held_equal(context, select, column, holders)):
        return _move(context, column, holders[0], column.name)
    if holders:
        return Finding("doubt", advice=f"{column.name} is in {listed([s.alias for s in holders])}.")
    return _bring_table(context, select, column)


def _spellings(relation: Relation, written: str) -> list[str]:
    """`first_name` for FirstName; in Products, `Name` for ProductName and the other way round."""
    if not relation.table:
        return []
    key, prefix = name_key(written), name_key(relation.table.bare_name)
    return [
        column.name
        for column in relation.table.columns
        if (own := name_key(column.name)) in (key, prefix + key) or prefix + own == key
    ]


def _held_equal(
    context: CheckContext, select: exp.Select, column: exp.Column, holders: list[Relation]
) -> bool:
    """Inner joins on this very column make it all one which table it is taken from."""
    if any(join.side for join in select.args.get("joins") or ()):
        return False
    equated = {
        side.table.lower()
        for pair in joined_columns(context.query, select)
        if all(side.name.lower() == column.name.lower() for side in pair)
        for side in pair
    }
    return {relation.alias.lower() for relation in holders} <= equated


def _move(context: CheckContext, column: exp.Column, relation: Relation, name: str) -> Finding:
    meant = exp.column(identifier(context, name), identifier(context, relation.alias))
    hint = f"Write {context.text(meant)}, not {context.text(column)}."
    return context.repair(partial(column.replace, meant), hint)


def _bring_table(context: CheckContext, select: exp.Select, column: exp.Column) -> Finding:
    query = context.query
    present = {relation.table.name for relation in query.relations(select) if relation.table}
    homes = [t.name for t in query.schema.tables if t.column(column.name) and not t.is_view]
    homes = [home for home in homes if home.lower() == column.table.lower()] or homes
    routes = [
        (h, r) for h in homes[:8] for r in shortest_routes(context.profile.foreign_keys, present, h)
    ]
    if not routes:
        columns = "; ".join(
            f"{table.name}({', '.join(c.name for c in table.columns)})" for table in query.tables()
        )
        where = (
            f"{column.name} is in {listed(homes[:4])}" if homes else f"No table has {column.name}"
        )
        return Finding("doubt", advice=f"{where}. You used {shorten(columns, 400)}.")
    home, route = min(routes, key=lambda found: len(found[1]))
    conditions = listed([join_condition(context.database, fk) for fk in route])
    hint = f"{column.name} is in {context.database.quote(home)}. Join it on {conditions}."
    only_way = len(routes) == 1 and len(present) == len(query.relations(select))
    if not (only_way and _adds_no_rows(context, present, route)):
        return Finding("doubt", advice=hint)

    def join_it() -> None:
        add_joins(context, select, route)
        column.set("table", identifier(context, bare_name(context, home)))

    return context.repair(join_it, hint)


def _adds_no_rows(context: CheckContext, present: set[str], route: tuple[ForeignKey, ...]) -> bool:
    reached = set(present)
    for fk in route:
        held = context.profile.column((fk.table, fk.columns[0]))
        if fk.table not in reached and (held.repeats or not held.complete):
            return False
        reached |= {fk.table, fk.parent}
    return True
