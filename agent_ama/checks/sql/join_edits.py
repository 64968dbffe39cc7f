"""Read and write the joins of a SELECT, for repairs and for rivals."""

from collections.abc import Sequence

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.sources.query import Query, Relation, within
from agent_ama.sources.schema import ForeignKey

LONGEST_ROUTE = 4


def identifier(context: CheckContext, name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=context.database.quote(name) != name)


def column_of(context: CheckContext, relation: Relation, name: str) -> exp.Column:
    stored = relation.table.column(name) if relation.table else None
    alias = relation.node.args.get("alias")
    table = (alias or relation.node).this if relation.alias else None
    return exp.Column(
        this=identifier(context, stored.name if stored else name), table=table and table.copy()
    )


def bare_name(context: CheckContext, table: str) -> str:
    found = context.query.schema.table(table)
    return found.bare_name if found else table


def table_node(context: CheckContext, name: str) -> exp.Table:
    table = context.query.schema.table(name)
    namespace = identifier(context, table.namespace) if table and table.namespace else None
    return exp.Table(this=identifier(context, bare_name(context, name)), db=namespace)


def joined_columns(query: Query, select: exp.Select) -> list[tuple[exp.Column, exp.Column]]:
    """Each `a.x = b.y` in the ON and WHERE clauses."""
    return [
        (equal.this, equal.expression)
        for equal in within(select, exp.EQ)
        if isinstance(equal.this, exp.Column)
        and isinstance(equal.expression, exp.Column)
        and isinstance(equal.find_ancestor(exp.Join, exp.Where, exp.Select), exp.Join | exp.Where)
    ]


def condition_for(context: CheckContext, select: exp.Select, fk: ForeignKey) -> exp.Expr:
    present = {r.table.name: r for r in context.query.relations(select) if r.table}

    def column(table: str, name: str) -> exp.Column:
        if table in present:
            return column_of(context, present[table], name)
        return exp.column(identifier(context, name), identifier(context, bare_name(context, table)))

    pairs = zip(fk.columns, fk.parent_columns, strict=True)
    return exp.and_(*(column(fk.table, a).eq(column(fk.parent, b)) for a, b in pairs))


def add_joins(
    context: CheckContext,
    select: exp.Select,
    route: Sequence[ForeignKey],
    before: exp.Join | None = None,
) -> None:
    query = context.query
    # A new table may have columns of the same names, so bare ones are pinned to their table first.
    for column in within(select, exp.Column):
        sorts_by_output = query.definition(column) is not column and isinstance(
            column.parent, exp.Ordered
        )
        if (
            not column.table
            and not sorts_by_output
            and (owner := query.owner(column))
            and owner.alias
        ):
            column.set("table", column_of(context, owner, column.name).args["table"])
    for fk in route:
        present = {relation.table.name for relation in query.relations(select) if relation.table}
        looks_up = fk.parent not in present
        join = exp.Join(
            this=table_node(context, fk.parent if looks_up else fk.table),
            on=condition_for(context, select, fk),
            # Looking something up must not lose the rows that have nothing to look up.
            side="LEFT" if (before.side == "LEFT" if before else looks_up) else None,
        )
        joins = list(select.args.get("joins") or ())
        position = next((i for i, other in enumerate(joins) if other is before), len(joins))
        select.set("joins", [*joins[:position], join, *joins[position:]])


def only_way_to_join(context: CheckContext, select: exp.Select) -> list[ForeignKey] | None:
    """The links that connect all of a SELECT's tables, if each has one shortest route."""
    names = [
        relation.table.name if relation.table else ""
        for relation in context.query.relations(select)
    ]
    if "" in names or len(set(names)) < len(names):
        return None
    reached = {names[0]}
    foreign_keys: list[ForeignKey] = []
    while left := [name for name in names if name not in reached]:
        options = [
            shortest_routes(context.profile.foreign_keys, reached, name, LONGEST_ROUTE)
            for name in left
        ]
        routes = min(filter(None, options), key=lambda found: len(found[0]), default=[])
        if len(routes) != 1:
            return None
        foreign_keys += routes[0]
        reached |= {name for fk in routes[0] for name in (fk.table, fk.parent)}
    return foreign_keys


def join_afresh(
    context: CheckContext, select: exp.Select, foreign_keys: Sequence[ForeignKey]
) -> None:
    """Each table keeps its alias, and whether its rows are optional."""
    add_joins(context, select, ())
    first, *others = context.query.relations(select)
    known = {relation.table.name: relation.node for relation in others if relation.table}
    sides = {name: node.parent.text("side") for name, node in known.items() if node.parent}
    reached = {first.table.name if first.table else ""}
    select.set("joins", [])
    for fk in foreign_keys:
        name = fk.parent if fk.table in reached else fk.table
        reached.add(name)
        join = exp.Join(
            this=known.get(name) or table_node(context, name), side=sides.get(name) or None
        )
        select.append("joins", join)
        join.set("on", condition_for(context, select, fk))
