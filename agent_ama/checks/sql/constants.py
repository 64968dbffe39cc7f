"""Tell what a query read from the data from what the model simply wrote into it."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.sources.query import Query, within

_MAX_DEPTH = 6
_ARITHMETIC = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.Paren,
    exp.Neg,
    exp.Cast,
    exp.Round,
    exp.Abs,
    exp.Coalesce,
    exp.Nullif,
)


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


def numbered_column(context: CheckContext) -> Iterator[Finding]:
    """SUM(2020), on a sheet that has a column for each year."""
    query = context.query
    found = [
        number
        for select in query.selects()
        for number in within(select, exp.Literal)
        if number.name.isdigit()
        and _names_a_column(query, select, number)
        and _makes_no_sense(context, select, number)
    ]
    for number in found:
        column = exp.column(number.name, quoted=True)
        yield context.repair(
            partial(number.replace, column),
            f"Write {context.text(column)} for the column.",
            f"{number.name} was read as the column of that name, not as a number.",
        )


def _names_a_column(query: Query, select: exp.Select, number: exp.Literal) -> bool:
    """Directly, or through a subquery's `*`."""
    column = exp.column(number.name, quoted=True)
    column.parent = select
    return query.stored_column(column) is not None


def _makes_no_sense(context: CheckContext, select: exp.Select, number: exp.Literal) -> bool:
    """Whether its constant is added up, sorted by, tested, or is the only figure."""
    whole: exp.Expr = number
    while isinstance(whole.parent, _ARITHMETIC) and not whole.parent.find(exp.Column, exp.AggFunc):
        if whole.arg_key != "this" and not isinstance(whole.parent, exp.Binary):
            return False  # The 2 of ROUND(x, 2).
        whole = whole.parent
    user = whole.parent
    is_a_position = whole is number and int(number.name) <= len(select.selects)
    if isinstance(user, exp.AggFunc):
        return whole.arg_key == "this" and not (isinstance(user, exp.Count) and number.name == "1")
    if isinstance(user, exp.Ordered):
        return not is_a_position and not (select.is_star and len(number.name) < 4)
    if isinstance(user, exp.Predicate):
        is_an_idiom = {n.name for n in user.find_all(exp.Literal)} <= {"0", "1"}
        return not (is_an_idiom or user.find(exp.Column, exp.AggFunc, exp.Select))
    if isinstance(user, exp.If) and whole.arg_key == "true":  # SUM(CASE WHEN ... THEN 2020 END)
        return len(number.name) == 4 and bool(user.find_ancestor(exp.Sum, exp.Avg))
    if user is not select and not isinstance(user, exp.Alias):
        return False
    numbers = [n for n in whole.find_all(exp.Literal) if _names_a_column(context.query, select, n)]
    is_a_label = isinstance(user, exp.Alias) or select is not context.query.tree
    if len(numbers) > 1 or not is_a_label:
        return True
    has_a_total = any(output.find(exp.AggFunc) for output in select.selects)
    return select is context.query.tree and not (has_a_total or reads_a_figure(context, select))
