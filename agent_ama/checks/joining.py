"""Read and write the joins of a SELECT, for the checks that repair them."""

from collections.abc import Sequence

from sqlglot import exp

from agent_ama.brief.links import shortest_routes
from agent_ama.checks.finding import Subject
from agent_ama.query import Query, within
from agent_ama.sources.schema import Link

LONGEST_ROUTE = 4


def identifier(subject: Subject, name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=subject.database.quote(name) != name)


def bare_name(subject: Subject, table: str) -> str:
    found = subject.query.schema.table(table)
    return found.bare_name if found else table


def table_node(subject: Subject, name: str) -> exp.Table:
    table = subject.query.schema.table(name)
    namespace = identifier(subject, table.namespace) if table and table.namespace else None
    return exp.Table(this=identifier(subject, bare_name(subject, name)), db=namespace)


def joined_columns(query: Query, select: exp.Select) -> list[tuple[exp.Column, exp.Column]]:
    """Each `a.x = b.y` in the ON and WHERE clauses."""
    return [
        (equal.this, equal.expression)
        for equal in within(select, exp.EQ)
        if isinstance(equal.this, exp.Column)
        and isinstance(equal.expression, exp.Column)
        and isinstance(equal.find_ancestor(exp.Join, exp.Where, exp.Select), exp.Join | exp.Where)
    ]


def condition_for(subject: Subject, select: exp.Select, link: Link) -> exp.Expr:
    aliases = {s.table.name: s.alias for s in subject.query.sources(select) if s.table}

    def column(table: str, name: str) -> exp.Column:
        alias = aliases.get(table) or bare_name(subject, table)
        return exp.column(identifier(subject, name), identifier(subject, alias))

    pairs = zip(link.columns, link.parent_columns, strict=True)
    return exp.and_(*(column(link.table, a).eq(column(link.parent, b)) for a, b in pairs))


def add_joins(
    subject: Subject, select: exp.Select, route: Sequence[Link], before: exp.Join | None = None
) -> None:
    query = subject.query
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
            column.set("table", identifier(subject, owner.alias))
    for link in route:
        present = {source.table.name for source in query.sources(select) if source.table}
        looks_up = link.parent not in present
        join = exp.Join(
            this=table_node(subject, link.parent if looks_up else link.table),
            on=condition_for(subject, select, link),
            # Looking something up must not lose the rows that have nothing to look up.
            side="LEFT" if (before.side == "LEFT" if before else looks_up) else None,
        )
        joins = list(select.args.get("joins") or ())
        position = next((i for i, other in enumerate(joins) if other is before), len(joins))
        select.set("joins", [*joins[:position], join, *joins[position:]])


def only_way_to_join(subject: Subject, select: exp.Select) -> list[Link] | None:
    """The links that connect all of a SELECT's tables, if each has one shortest route."""
    names = [source.table.name if source.table else "" for source in subject.query.sources(select)]
    if "" in names or len(set(names)) < len(names):
        return None
    reached = {names[0]}
    links: list[Link] = []
    while left := [name for name in names if name not in reached]:
        options = [
            shortest_routes(subject.profile.links, reached, name, LONGEST_ROUTE) for name in left
        ]
        routes = min(filter(None, options), key=lambda found: len(found[0]), default=[])
        if len(routes) != 1:
            return None
        links += routes[0]
        reached |= {name for link in routes[0] for name in (link.table, link.parent)}
    return links


def join_afresh(subject: Subject, select: exp.Select, links: Sequence[Link]) -> None:
    """Each table keeps its alias, and whether its rows are optional."""
    add_joins(subject, select, ())
    first, *others = subject.query.sources(select)
    known = {source.table.name: source.node for source in others if source.table}
    sides = {name: node.parent.text("side") for name, node in known.items() if node.parent}
    reached = {first.table.name if first.table else ""}
    select.set("joins", [])
    for link in links:
        name = link.parent if link.table in reached else link.table
        reached.add(name)
        join = exp.Join(
            this=known.get(name) or table_node(subject, name), side=sides.get(name) or None
        )
        select.append("joins", join)
        join.set("on", condition_for(subject, select, link))
