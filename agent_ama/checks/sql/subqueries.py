"""Subqueries that do not test what they seem to."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import loose_relations
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.meaning.rows import merges_rows


def blank_in_list(context: CheckContext) -> Iterator[Finding]:
    """`NOT IN` a list that holds a NULL is true of no row."""
    for test, inner in _memberships(context):
        column = inner.selects[0].unalias()
        may_be_blank = context.column(column).may_be_blank or context.query.is_optional(column)
        if not isinstance(test.parent, exp.Not) or not may_be_blank or inner.args.get("limit"):
            continue
        known = f"{context.text(column)} IS NOT NULL"
        draft = context.draft()
        draft.twin(inner).where(context.expression(known), copy=False)
        rival = context.rival(draft)
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"A blank {context.words(column)} makes the query rule out every row, "
                f"which {effect}.",
                f"NOT IN matches nothing when its list has a NULL. Add {known}.",
                rival,
            )


def unlinked_exists(context: CheckContext) -> Iterator[Finding]:
    """An EXISTS that never mentions the outer row is true of all rows or of none."""
    query = context.query
    for test in query.tree.find_all(exp.Exists):
        outer = test.find_ancestor(exp.Where, exp.Select)
        if not (isinstance(outer, exp.Where) and outer.parent and outer.parent.args.get("from_")):
            continue
        inside = {id(node) for node in test.walk()}
        owners = [query.owner(column) for column in test.find_all(exp.Column)]
        if all(owner and id(owner.node) in inside for owner in owners):
            yield Finding(
                "doubt",
                "Part of the query does not depend on the row that it filters.",
                "The EXISTS subquery is not tied to the outer row. Use IN or NOT IN.",
            )


def outer_column_selected(context: CheckContext) -> Iterator[Finding]:
    """`a.id IN (SELECT a.id FROM b)` compares a row with itself, where `b.id` was meant."""
    query = context.query
    for _, inner in _memberships(context):
        column, relations = inner.selects[0], query.relations(inner)
        owner = query.owner(column) if isinstance(column, exp.Column) else None
        if not owner or not relations or owner.node.parent_select is inner:
            continue
        fact = "Part of the query compares each row with itself."
        holders = [relation for relation in relations if relation.has(column.name)]
        if len(holders) != 1:
            yield Finding("doubt", fact, f"{relations[0].node.name} has no column {column.name}.")
            continue
        meant = context.text(column_of(context, holders[0], column.name))
        rival = context.rival_with([(column, meant)])
        if context.effect(rival):
            yield Finding("doubt", fact, f"Write {meant}, not {context.text(column)}.", rival)


def _memberships(context: CheckContext) -> Iterator[tuple[exp.In, exp.Select]]:
    for test in context.query.tree.find_all(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if isinstance(inner, exp.Select) and len(inner.selects) == 1:
            yield test, inner


def several_for_one(context: CheckContext) -> Iterator[Finding]:
    """Where `= (SELECT ...)` finds several rows, SQLite takes the first and says nothing."""
    for test in context.query.tree.find_all(exp.EQ, exp.NEQ):
        inner = test.expression.unnest()
        if context.query.dialect != "sqlite" or not isinstance(inner, exp.Select):
            continue
        is_one_total = merges_rows(inner) and not any(map(inner.args.get, ("group", "distinct")))
        if is_one_total or inner.args.get("limit") or not loose_relations(context, inner):
            continue
        among = "IN" if isinstance(test, exp.EQ) else "NOT IN"
        meant = f"{context.text(test.this)} {among} ({context.text(inner)})"
        rival = context.rival_with([(test, meant)])
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"More than one {context.words(inner.selects[0])} fits, and only the first was "
                f"used, which {effect}.",
                f"The subquery gives several rows. Use {among}.",
                rival,
            )
