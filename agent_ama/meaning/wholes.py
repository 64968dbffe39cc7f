"""The whole that the rows of a result are parts of, by asking the engine for it."""

from sqlglot import exp

from agent_ama.sources.query import Query


def leaves_out_groups(query: Query | None) -> bool:
    """Whether the query may have kept only its largest groups, or only its first rows."""
    if not query:
        return False
    limits = query.tree.find_all(exp.Limit, exp.Fetch)
    # One row in a subquery is a value to compare with, such as the latest date.
    has_limit = any(
        limit.text("expression") != "1" or limit.parent is query.tree for limit in limits
    )
    names = {w.parent.alias for w in query.tree.find_all(exp.Window) if w.parent} - {""}
    filtered = (column for w in query.tree.find_all(exp.Where) for column in w.find_all(exp.Column))
    return (
        has_limit
        or bool(query.tree.find(exp.Having, exp.Qualify))
        or any(c.name in names or query.source(c).find(exp.Sum, exp.Count) for c in filtered)
    )


def is_united(query: Query | None) -> bool:
    return bool(query and query.tree.find(exp.Union))


def is_rounded(query: Query) -> bool:
    return bool(query.tree.find(exp.Round))


def whole_sql(query: Query, position: int) -> str:
    """That column's figure over all the rows; empty if a subquery has already dropped some."""
    tree, outputs = query.tree.copy(), query.outputs()
    if not (isinstance(tree, exp.Select) and outputs and query.survives_rendering()):
        return ""
    figure = outputs[position].unalias().copy()
    if not tree.args.get("group"):
        if query.tree.find(exp.Distinct) or figure.find(exp.Window):
            return ""
        figure = exp.Sum(this=figure)
    for clause in ("group", "having", "qualify", "order", "limit", "offset"):
        tree.set(clause, None)
    tree.set("expressions", [figure])
    rest = Query("", tree, query.schema, query.dialect)
    return "" if leaves_out_groups(rest) or not figure.find(exp.AggFunc) else rest.render()
