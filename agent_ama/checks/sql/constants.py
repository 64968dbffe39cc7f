"""Tell what a query read from the data from what the model simply wrote into it."""

from sqlglot import exp

from agent_ama.sources.query import Query

_MAX_DEPTH = 6


def reads_no_data(query: Query) -> bool:
    relations = [relation for select in query.selects() for relation in query.relations(select)]
    if not any(
        isinstance(relation.node, exp.Table) and not relation.subquery for relation in relations
    ):
        return True
    return all(_is_constant(query, output) for arm in _arms(query.tree) for output in arm.selects)


def has_a_constant_figure(query: Query) -> bool:
    """A number typed straight into the select list. In a union it may be a rank for sorting."""
    outputs = query.tree.selects if isinstance(query.tree, exp.Select) else ()
    return any(
        query.definition(output).is_number and _is_constant(query, output) for output in outputs
    )


def _arms(node: exp.Expr) -> list[exp.Query]:
    node = node.unnest()
    if isinstance(node, exp.SetOperation):
        return _arms(node.this) + _arms(node.expression)
    return [node] if isinstance(node, exp.Query) else []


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
