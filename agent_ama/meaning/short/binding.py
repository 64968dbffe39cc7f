"""Find the stored column, table or measure that each name in a short query means."""

from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.errors import ShortQueryError, UnknownNameError
from agent_ama.meaning.measures import Measure
from agent_ama.meaning.short.scope import ROWS, Scope, column, ref_of, tables_in
from agent_ama.meaning.short.syntax import PERIODS, RECURRING, function_of, own_nodes
from agent_ama.support.text import spoken


def bind(select: exp.Select, scope: Scope, start: str | None = None) -> None:
    """In place. `start` is the table that its FROM names, if any."""
    undecided = []
    for node in [n for n in own_nodes(select) if isinstance(n, exp.Column) and not ref_of(n)]:
        if meant := _plainly_meant(node, scope):
            node.replace(meant)
        else:
            undecided.append(node)
    for node in undecided:
        node.replace(column(_nearest(node, undecided, _anchors(node, select, start), scope)))
    if stars := [node for node in own_nodes(select) if isinstance(node, exp.Star)]:
        table = start or _subject(select, scope)
        for star in stars:
            star.replace(column((table, ROWS)))
    for period in list(own_nodes(select)):
        if function_of(period) in (*PERIODS, *RECURRING) and not period.expressions:
            period.set("expressions", [event_date(start or _subject(select, scope), scope)])


def _plainly_meant(node: exp.Column, scope: Scope) -> exp.Expr | None:
    """None if the name is in several tables."""
    names, word = scope.names, node.name
    table = names.table(node.table) if node.table else None
    if table and (name := ROWS if node.is_star else names.column(table.name, word)):
        return column((table.name, name))
    if node.table and (looked_up := _by_link(node, scope)):
        return looked_up
    whole, refs = names.table(word), names.columns(word)
    is_counted = function_of(node.parent) in ("COUNT", "HAS") and node.index == 0
    if whole and (is_counted or not (refs or names.formula(word))):
        return column((whole.name, ROWS))
    if measure := names.formula(word):
        return formula_of(measure)
    if not refs:
        raise UnknownNameError(spoken(word))
    return None if refs[1:] else column(refs[0])


def _by_link(node: exp.Column, scope: Scope) -> exp.Expr | None:
    """`origin_id.city` is the city of the row that `origin_id` points at."""
    links = filter(None, map(scope.model.link_from, scope.names.columns(node.table)))
    for link in links:
        if name := scope.names.column(link.parent, node.name):
            return column((link.parent, name), link)
    return None


def formula_of(measure: Measure) -> exp.Expr:
    places = [f"c{number}" for number in range(len(measure.columns))]
    tree = exp.Paren(this=sqlglot.parse_one(measure.formula.format(*places)))
    for node in list(tree.find_all(exp.Column)):
        node.replace(column(measure.columns[places.index(node.name)]))
    tree.meta["measure"] = measure.name
    return tree


def _anchors(node: exp.Column, select: exp.Select, start: str | None) -> list[str]:
    """The tables that are known to be in play where this name stands."""
    for has in (one for one in own_nodes(select) if function_of(one) == "HAS"):
        if any(one is node for one in has.walk()):
            return tables_in(has.expressions[0].copy())
    return list(dict.fromkeys([*filter(None, [start]), *_tables_used(select)]))


def _tables_used(select: exp.Select) -> list[str]:
    return tables_in(*select.iter_expressions())


def _nearest(
    node: exp.Column, others: Sequence[exp.Column], anchors: list[str], scope: Scope
) -> ColumnRef:
    """Of the columns of one name, that which needs the fewest joins."""
    named = scope.names.table(node.table) if node.table else None
    anchors = [*anchors, named.name] if named else anchors
    select = node.find_ancestor(exp.Select)
    had = [n.expressions[0] for n in own_nodes(select or node) if function_of(n) == "HAS"]
    avoided = set(tables_in(*(one.copy() for one in had))) - set(anchors)
    order = [*scope.preferred, None]

    def unlikelihood(ref: ColumnRef) -> tuple[object, ...]:
        lacks = sum(not scope.names.column(ref[0], other.name) for other in others)
        distance = scope.routes.distance(list(dict.fromkeys([*anchors, ref[0]])))
        wish = order.index(ref[0] if ref[0] in order else None)
        return ref[0] in avoided, distance, ref[0] not in anchors, lacks, wish

    best, second, *_ = sorted(scope.names.columns(node.name), key=unlikelihood)
    if unlikelihood(best) == unlikelihood(second) and not are_joined_on(best, second, scope):
        scope.doubts.append(
            f"Both {spoken(best[0])} and {spoken(second[0])} have a {spoken(best[1])}. "
            f"This goes by that of {spoken(best[0])}."
        )
        scope.passed_over.append(second[0])
    return best


def are_joined_on(one: ColumnRef, other: ColumnRef, scope: Scope) -> bool:
    """Whether both hold the keys of the same table."""

    def target(ref: ColumnRef) -> ColumnRef:
        link = scope.model.link_from(ref)
        return (link.parent, link.parent_columns[0]) if link else ref

    return target(one) == target(other)


def _subject(select: exp.Select, scope: Scope) -> str:
    """The table whose rows a query is about, where it does not say."""
    figures = [n for n in own_nodes(select) if function_of(n) in ("SUM", "AVG", "COUNT")]
    tables = tables_in(*figures) or _tables_used(select)
    if tables:
        return scope.routes.finest(tables) or tables[0]
    offered = [table.name for table in scope.profile.schema.offered]
    if only := [*scope.preferred[:1], *(offered if len(offered) == 1 else ())]:
        return only[0]
    raise ShortQueryError("I could not tell which of your tables that is about. Name it.")


def event_date(table: str, scope: Scope) -> exp.Column:
    """Its own, or that of the nearest table that it points at: an order line has its order's."""
    for other in scope.routes.from_table(table):
        day = scope.model.table(other).event_date if scope.routes.looks_up(table, other) else None
        if day:
            return column((other, day))
    raise ShortQueryError(f"There are no dates in {spoken(table)} to go by.")
