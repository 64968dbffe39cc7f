"""Rows that a join leaves out because they point at nothing: their key is blank."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, links, owners, thing, things
from agent_ama.sources.query import Relation, conjuncts


def failed_lookup(context: CheckContext) -> Iterator[Finding]:
    """Sales by region leave out the sales that have no region, and so do not add up."""
    query = context.query
    for select in query.selects():
        relations = query.relations(select)
        where = select.args.get("where")
        filtered = {r.alias for r in owners(query, where.find_all(exp.Column))} if where else set()
        used = {r.alias for o in select.selects for r in owners(query, o.find_all(exp.Column))}
        for join, parent in zip(select.args.get("joins") or (), relations[1:], strict=True):
            is_plain = not join.side and len(conjuncts(join.args.get("on"))) <= 1
            # A table that is only filtered on, or not used at all, is there to leave rows out.
            if not is_plain or parent.alias in filtered or parent.alias not in used:
                continue
            if not (child := _child_with_blanks(context, select, parent)):
                continue
            if child.alias not in used and not aggregates(select):
                continue
            draft = context.draft()
            draft.twin(join).set("side", "LEFT")
            draft.twin(join).set("kind", None)
            rival = context.rival(draft)
            if effect := context.effect(rival):
                yield Finding(
                    "note",
                    f"{things(query, child).capitalize()} with no known {thing(query, parent)} "
                    f"are left out, which {effect}.",
                    rival=rival,
                )


def _child_with_blanks(
    context: CheckContext, select: exp.Select, parent: Relation
) -> Relation | None:
    """The earlier relation that points at `parent`, if the profile has seen a blank there."""
    pairs = [set(pair) for pair in links(context.query, select)]
    for child in context.query.relations(select):
        if child.node is parent.node or not (child.table and parent.table):
            return None
        for fk in context.profile.foreign_keys:
            column, key = fk.columns[0], fk.parent_columns[0]
            link = {(child.alias.lower(), column.lower()), (parent.alias.lower(), key.lower())}
            if (fk.table, fk.parent) != (child.table.name, parent.table.name) or link not in pairs:
                continue
            held = context.profile.column((fk.table, column))
            if None in held.sample:
                return child
    return None
