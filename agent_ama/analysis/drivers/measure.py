"""A figure of a query as what each row adds to it: a total, or one total divided by another."""

from dataclasses import dataclass, replace
from decimal import Decimal

from sqlglot import exp

from agent_ama.meaning.aggregation import counts_if, counts_rows, picked
from agent_ama.meaning.scope import Scope
from agent_ama.meaning.subqueries import bracketed

ONE = exp.Literal.number(1)


@dataclass(frozen=True)
class Total:
    """The sum of `value` over the rows; or, with `distinct`, `value` for each different one."""

    value: exp.Expr
    distinct: exp.Expr | None = None

    @property
    def key(self) -> exp.Expr | None:
        """What is counted once, without any test on which of them count."""
        choice = self.distinct and picked(self.distinct)
        return choice[1] if choice and not choice[2] else self.distinct

    def times(self, factor: Decimal) -> "Total":
        if factor == 1:
            return self
        # With a fraction, no engine overflows an integer or divides as one.
        number = exp.Literal.number(f"{factor:f}" if factor % 1 else f"{factor:.1f}")
        return replace(self, value=bracketed(self.value) * bracketed(number))


@dataclass(frozen=True)
class Measure:
    top: Total
    bottom: Total | None = None

    @property
    def totals(self) -> list[Total]:
        return [self.top, self.bottom] if self.bottom else [self.top]

    @property
    def key(self) -> exp.Expr | None:
        return next((total.key for total in self.totals if total.key), None)

    @property
    def is_count(self) -> bool:
        return not self.bottom and not self.top.value.find(exp.Column)


class NoPartsError(Exception):
    """Its text completes "The figure ..."."""


def measure_of(node: exp.Expr, scope: Scope) -> Measure:
    found = _read(node, scope)
    if isinstance(found, Decimal):
        raise NoPartsError("is the same for all rows")
    if len({total.key for total in found.totals if total.key}) > 1:
        raise NoPartsError("counts two different things once each")
    return found


def condition_of(node: exp.Expr) -> tuple[exp.Expr, Measure] | None:
    """For a total of just some rows: the test that picks them, and the same total of all rows."""
    while inner := _undressed(node):
        node = inner
    if test := counts_if(node):
        return test, Measure(Total(ONE))
    if isinstance(node, exp.Filter) and isinstance(node.this, exp.Sum):
        return node.expression.this, Measure(Total(node.this.this))
    choice = picked(node.this) if isinstance(node, exp.Sum) else None
    if choice and (not choice[2] or (choice[2].is_number and not choice[2].to_py())):
        return choice[0], Measure(Total(choice[1]))
    return None


def _undressed(node: exp.Expr) -> exp.Expr | None:
    """What is inside, if `node` only names, rounds or converts it, or guards against zero."""
    is_guard = (isinstance(node, exp.Nullif) and node.expression.name in ("0", "0.0")) or (
        isinstance(node, exp.Coalesce) and [e.name for e in node.expressions] in (["0"], ["0.0"])
    )
    is_dress = isinstance(node, exp.Alias | exp.Paren | exp.Round | exp.Cast)
    return node.this if is_guard or is_dress else None


def _read(node: exp.Expr, scope: Scope) -> Measure | Decimal:
    if node.is_number and not isinstance(node, exp.Neg):
        return Decimal(node.name)
    if inner := _undressed(node) or (isinstance(node, exp.Column) and scope.output(node)):
        return _read(inner, scope)
    if isinstance(node, exp.Neg):
        return _product(_read(node.this, scope), Decimal(-1))
    if not isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _aggregate(node)
    left, right = _read(node.this, scope), _read(node.expression, scope)
    if isinstance(node, exp.Mul):
        return _product(left, right)
    if isinstance(node, exp.Div):
        return _quotient(left, right)
    return _sum(left, _product(right, Decimal(-1)) if isinstance(node, exp.Sub) else right)


def _aggregate(node: exp.Expr) -> Measure:
    if test := counts_if(node):
        return Measure(Total(one_if(test)))
    test = node.expression.this if isinstance(node, exp.Filter) else None
    call = node.this if test else node

    def kept(value: exp.Expr) -> exp.Expr:
        if isinstance(value.unnest(), exp.Predicate | exp.Connector | exp.Not):
            value = exp.case().when(value, "1").when(exp.not_(value), "0")
        return exp.case().when(test, value) if test else value

    if isinstance(call, exp.Count) and counts_rows(call):
        return Measure(Total(ONE))
    if isinstance(call.this, exp.Distinct):
        if isinstance(call, exp.Count) and len(call.this.expressions) == 1:
            return Measure(Total(ONE, kept(call.this.expressions[0])))
        raise NoPartsError("leaves out repeated values")
    if isinstance(call, exp.Count):
        return Measure(Total(_one_if_filled(kept(call.this))))
    if isinstance(call, exp.Sum):
        return Measure(Total(kept(call.this)))
    if isinstance(call, exp.Anonymous) and call.name.lower() == "total":
        return Measure(Total(kept(call.expressions[0])))
    if isinstance(call, exp.Avg):
        return Measure(Total(kept(call.this)), Total(_one_if_filled(kept(call.this))))
    if isinstance(call, exp.Min | exp.Max):
        raise NoPartsError("is a highest or lowest value, which comes from one row")
    if isinstance(call, exp.Window):
        raise NoPartsError("is worked out from the other rows of the result")
    raise NoPartsError("is not a total, a count, an average or a ratio of totals")


def one_if(test: exp.Expr) -> exp.Expr:
    return exp.case().when(test, "1").else_("0")


def _one_if_filled(value: exp.Expr) -> exp.Expr:
    return exp.case().when(bracketed(value).is_(exp.null()), "0").else_("1")


def _product(left: Measure | Decimal, right: Measure | Decimal) -> Measure | Decimal:
    if isinstance(left, Decimal):
        return left * right if isinstance(right, Decimal) else _product(right, left)
    if isinstance(right, Decimal):
        return replace(left, top=left.top.times(right))
    raise NoPartsError("multiplies one total by another")


def _quotient(left: Measure | Decimal, right: Measure | Decimal) -> Measure | Decimal:
    if isinstance(right, Decimal) and right:
        return _product(left, Decimal(repr(1 / float(right))))
    if (
        isinstance(left, Measure)
        and isinstance(right, Measure)
        and not (left.bottom or right.bottom)
    ):
        return Measure(left.top, right.top)
    raise NoPartsError("is not one total divided by another")


def _sum(left: Measure | Decimal, right: Measure | Decimal) -> Measure | Decimal:
    if isinstance(left, Decimal):
        return left + right if isinstance(right, Decimal) else _sum(right, left)
    if isinstance(right, Decimal) and left.bottom:  # As in 1 - cost / sales.
        right = Measure(left.bottom.times(right), left.bottom)
    if isinstance(right, Decimal) or left.bottom != right.bottom:
        raise NoPartsError("adds up figures of different kinds")
    if left.top.distinct or right.top.distinct:
        raise NoPartsError("adds up counts that may overlap")
    first, second = (exp.func("COALESCE", one.top.value, 0) for one in (left, right))
    return Measure(Total(first + second), left.bottom)
