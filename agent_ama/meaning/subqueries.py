"""Lift a part of a query out, so that it can run by itself."""

from typing import TypeVar

from sqlglot import exp

from agent_ama.meaning.scope import Scope, visible_ctes
from agent_ama.sources.query import Relation

Node = TypeVar("Node", bound=exp.Expr)
_AFTER_THE_ROWS = ("group", "having", "qualify", "distinct", "order", "limit", "offset", "windows")


def expanded(scope: Scope, node: exp.Expr) -> exp.Expr:
    """A copy that does not depend on the outputs of its query: no aliases and no positions."""
    if output := scope.output(node):
        return expanded(scope, output.unalias())
    copy, select = node.copy(), node.parent_select
    for original, twin in list(zip(node.walk(), copy.walk(), strict=True)):
        if isinstance(original, exp.Column | exp.Literal) and original.parent_select is select:
            owner = scope.owner(original)
            if output := scope.output(original):
                twin.replace(bracketed(expanded(scope, output.unalias())))
            elif owner and not original.text("table") and original.find_ancestor(exp.Ordered):
                twin.set("table", alias_of(owner))  # Or a new output of that name would win.
    return copy


def alias_of(relation: Relation) -> exp.Expr | None:
    alias = relation.node.args.get("alias")
    name = alias.this if alias else relation.node.this
    return name.copy() if isinstance(name, exp.Identifier) else None


def standalone(query: Node) -> Node:
    """A copy of a subquery, with the CTEs that it needs."""
    return _with_ctes(query.copy(), query)


def ungrouped(
    scope: Scope, select: exp.Select, columns: list[exp.Expr], *, keeps_order: bool = False
) -> exp.Select:
    """The rows that `select` reads, as a query of its own with other columns."""
    copy = select.copy()
    copy.set("expressions", [column.copy() for column in columns])
    for clause in ("where", "qualify", "distinct", "order"):
        if isinstance(select.args.get(clause), exp.Expr):
            copy.set(clause, expanded(scope, select.args[clause]))
    for join, twin in zip(
        select.args.get("joins") or (), copy.args.get("joins") or (), strict=True
    ):
        if join.args.get("on"):
            twin.set("on", expanded(scope, join.args["on"]))
    for clause in () if keeps_order else _AFTER_THE_ROWS:
        copy.set(clause, None)
    return _with_ctes(copy, select)


def _with_ctes(copy: Node, original: exp.Expr) -> Node:
    copy.set("with_", None)
    needed: list[exp.CTE] = []
    for cte in reversed(visible_ctes(original)):
        readers: list[exp.Expr] = [copy, *needed]
        tables = [table for part in readers for table in part.find_all(exp.Table)]
        if any(table.name.lower() == cte.alias.lower() for table in tables):
            needed.insert(0, cte)
    if needed:
        is_recursive = any(cte.parent and cte.parent.args.get("recursive") for cte in needed)
        copy.set("with_", exp.With(expressions=[c.copy() for c in needed], recursive=is_recursive))
    return copy


def bracketed(node: exp.Expr) -> exp.Expr:
    is_whole = isinstance(node, exp.Column | exp.Func | exp.Paren | exp.Literal)
    return node.copy() if is_whole and not isinstance(node, exp.Binary) else exp.paren(node)
