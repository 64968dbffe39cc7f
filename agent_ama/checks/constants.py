"""Tell what a query read from the data from what the model simply wrote into it."""

from sqlglot import exp

from agent_ama.query import Query

_MAX_DEPTH = 6


def reads_no_data(query: Query) -> bool:
    sources = [source for select in query.selects() for source in query.sources(select)]
    if not any(isinstance(source.node, exp.Table) and not source.subquery for source in sources):
        return True
    if isinstance(query.tree, exp.SetOperation):
        return False
    return all(_is_constant(query, output) for output in query.tree.selects)


def _is_constant(query: Query, node: exp.Expr, depth: int = 0) -> bool:
    node = query.definition(node)
    inside_a_union = depth and node.find_ancestor(exp.SetOperation)
    if isinstance(node, exp.Column) or node.is_star or depth > _MAX_DEPTH or inside_a_union:
        return False
    if isinstance(node, exp.Select):
        return all(_is_constant(query, output, depth + 1) for output in node.selects)
    if isinstance(node, exp.Count | exp.Window | exp.Exists):
        return False
    return all(_is_constant(query, part, depth + 1) for part in node.iter_expressions())


def written_constants(query: Query) -> set[str]:
    """Literals that a select list could pass straight into the result."""
    return {
        literal.name
        for select in query.selects()
        for output in select.selects
        for literal in output.find_all(exp.Literal)
        if not literal.find_ancestor(exp.Predicate, exp.Round, exp.Limit, exp.Count)
    }
