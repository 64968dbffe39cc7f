"""Tell what a query read from the data from what the model simply wrote into it."""

import re

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.sources.query import Query

_MAX_DEPTH = 6


def invents_its_figures(context: CheckContext) -> bool:
    """Whether nothing is read from a table, or every figure is typed into the select list."""
    query = context.query
    relations = [relation for select in query.selects() for relation in query.relations(select)]
    if not any(isinstance(r.node, exp.Table) and not r.subquery for r in relations):
        return True
    if all(_is_constant(query, output) for arm in _arms(query.tree) for output in arm.selects):
        return True
    if not isinstance(query.tree, exp.Select):  # In a union, a number may be a rank for sorting.
        return False
    typed = [query.definition(o) for o in query.tree.selects if _is_constant(query, o)]
    # The 2020 of a filter is a label for what was read.
    filters = " ".join(map(context.text, query.tree.find_all(exp.Where, exp.Having)))
    labels = set(re.findall(r"\d+(?:\.\d+)?", filters))
    is_invented = any(node.is_number and context.text(node) not in labels for node in typed)
    return is_invented and not reads_a_figure(context, query.tree)


def reads_a_figure(context: CheckContext, select: exp.Select) -> bool:
    return any(
        not _is_constant(context.query, output) and context.column(output).kind != "text"
        for output in select.selects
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
