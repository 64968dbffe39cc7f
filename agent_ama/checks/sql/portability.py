"""Habits from SQLite, which models write best, that fail on other engines."""

from collections.abc import Iterator
from functools import partial

import sqlglot
from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import identifier
from agent_ama.sources.query import within


def unquoted_name(context: CheckContext) -> Iterator[Finding]:
    """PostgreSQL reads a bare UnitPrice as unitprice; MySQL minds the case of a table's name."""
    query = context.query
    if query.dialect not in ("postgres", "mysql"):
        return
    edits = []
    for relation in (s for select in query.selects() for s in query.relations(select)):
        if relation.table:
            edits.append((relation.node, "this", relation.table.bare_name))
    for column in query.tree.find_all(exp.Column):
        if (owner := query.owner(column)) and owner.table:
            if column.table and not owner.node.alias:
                edits.append((column, "table", owner.table.bare_name))
            if (found := owner.table.column(column.name)) and query.dialect == "postgres":
                edits.append((column, "this", found.name))
    for node, part, name in edits:
        meant, written = identifier(context, name), node.args[part]
        folds = query.dialect == "postgres" and not written.args.get("quoted")
        if (written.name.lower() if folds else written.name) != name:
            yield context.repair(partial(node.set, part, meant), f"Write {context.text(meant)}.")


def sqlite_function(context: CheckContext) -> Iterator[Finding]:
    """`strftime('%Y', day)`, which each engine spells in its own way."""
    query = context.query
    for call in list(query.tree.find_all(exp.Anonymous)) if query.dialect != "sqlite" else ():
        column = call.find(exp.Column)
        if call.name.lower() != "strftime" or len(call.expressions) != 2 or not column:
            continue
        if context.column(column).kind == "date" and call.expressions[0].is_string:
            meant = sqlglot.parse_one(call.sql("sqlite"), "sqlite")
            hint = f"Use {context.text(meant)}."
            yield context.repair(partial(call.replace, meant), hint)


def pattern_on_date(context: CheckContext) -> Iterator[Finding]:
    """`day LIKE '2020-07%'` needs the date as text."""
    for test in list(context.query.tree.find_all(exp.Like, exp.ILike, exp.Substring)):
        if isinstance(test.this, exp.Column) and context.is_typed_date(test.this):
            meant = exp.cast(test.this.copy(), "TEXT")
            yield context.repair(partial(test.set, "this", meant), f"Use {context.text(meant)}.")


def loose_grouping(context: CheckContext) -> Iterator[Finding]:
    """`SELECT name ... GROUP BY id`. One id has one name, so grouping by both changes nothing."""
    query = context.query
    for select in query.selects() if query.dialect != "sqlite" else ():
        if not (group := select.args.get("group")):
            continue
        keys = [query.definition(key) for key in group.expressions]
        fixed = {
            owner.alias
            for key in keys
            if isinstance(key, exp.Column)
            and (owner := query.owner(key))
            and _is_unique(context, key)
        }
        for column in within(select, exp.Column):
            ref = column.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Group, exp.Select)
            owner = query.owner(column)
            is_new = not column.is_star and column not in group.expressions
            if ref is select and owner and owner.alias in fixed and is_new:
                edit = partial(group.append, "expressions", column.copy())
                yield context.repair(edit, f"Also group by {context.text(column)}.")


def _is_unique(context: CheckContext, column: exp.Column) -> bool:
    ref, held = context.query.column_ref(column), context.column(column)
    table = context.query.schema.table(ref[0]) if ref else None
    return bool(ref and table and (table.primary_key == (ref[1],) or held.is_unique))
