"""Arithmetic in a form that does not depend on how it was written."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import sqlglot
from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.filters import constant
from agent_ama.meaning.measures import Measure
from agent_ama.meaning.scope import Scope
from agent_ama.shape import Operation


def factors_of(node: exp.Expr) -> tuple[float, list[exp.Expr], list[exp.Expr]]:
    """`100.0 * a / NULLIF(b, 0)` is 100, [a] and [b]. There is always something above the line."""
    factor, above, below = _factors(node)
    return factor, above or [exp.Literal.number(1)], below


def _factors(node: exp.Expr) -> tuple[float, list[exp.Expr], list[exp.Expr]]:
    if isinstance(number := constant(node), int | float) and number:
        return number, [], []
    if isinstance(node, exp.Paren | exp.Cast | exp.Nullif):
        return _factors(node.this)
    if isinstance(node, exp.Neg):
        factor, above, below = _factors(node.this)
        return -factor, above, below
    if not isinstance(node, exp.Mul | exp.Div):
        return 1, [node], []
    left, (factor, above, below) = _factors(node.this), _factors(node.expression)
    if isinstance(node, exp.Div):
        factor, above, below = 1 / factor, below, above
    return left[0] * factor, left[1] + above, left[2] + below


def formula_of(measure: Measure, column: Callable[[ColumnRef], exp.Expr]) -> exp.Expr:
    """Its formula, with each column as that function writes it."""
    names = [f"c{n}" for n in range(len(measure.columns))]
    refs = dict(zip(names, measure.columns, strict=True))
    return sqlglot.parse_one(measure.formula.format(*names)).transform(
        lambda node: column(refs[node.name]) if isinstance(node, exp.Column) else node
    )


def measure_in(
    value: exp.Expr, operation: Operation, scope: Scope, model: DataModel
) -> Measure | None:
    """The measure that this operation on this value is, if it is one."""
    written = _canonical(value, partial(_stored, scope))
    for measure, formula in _known(scope, model):
        if (measure.operation, _canonical(formula, lambda node: node)) == (operation, written):
            return measure
    return None


def product_in(factors: Sequence[exp.Expr], scope: Scope, model: DataModel) -> Measure | None:
    """The measure that is the product of these factors, if one is."""
    written = sorted(_canonical(factor, partial(_stored, scope)) for factor in factors)
    for measure, formula in _known(scope, model):
        scale, above, below = factors_of(formula)
        if (scale, below) == (1, []) and written == sorted(
            _canonical(factor, lambda node: node) for factor in above
        ):
            return measure
    return None


def _known(scope: Scope, model: DataModel) -> Iterator[tuple[Measure, exp.Expr]]:
    for table in scope.query.tables():
        yield from ((one, formula_of(one, _placeholder)) for one in model.measures(table.name))


def _stored(scope: Scope, node: exp.Expr) -> exp.Expr:
    node = scope.definition(node)
    return _placeholder(ref) if (ref := scope.stored(node)) else node


def _placeholder(ref: ColumnRef) -> exp.Expr:
    return exp.var(".".join(ref))


def _canonical(node: exp.Expr, resolve: Callable[[exp.Expr], exp.Expr]) -> str:
    """The same for `a * b` and `(b * a)`."""
    node = resolve(node)
    if isinstance(node, exp.Paren | exp.Cast | exp.Coalesce):
        return _canonical(node.this, resolve)
    if isinstance(node, exp.Add | exp.Mul):
        return f"{node.key}({sorted(_canonical(part, resolve) for part in node.flatten())})"
    if isinstance(node, exp.Sub | exp.Div):
        return f"{node.key}({[_canonical(part, resolve) for part in node.iter_expressions()]})"
    return str(float(node.to_py())) if node.is_number else node.sql()
