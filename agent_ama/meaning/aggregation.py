"""What counts, totals, averages and windows make of a field, and the idioms that pick its rows."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.meaning.arithmetic import is_of_one_row
from agent_ama.shape import Additivity, Field, Filter, Operation

_OPERATIONS: dict[type[exp.Expr], Operation] = {
    exp.Count: "count", exp.Sum: "sum", exp.Avg: "average", exp.Median: "median",
    exp.Min: "lowest", exp.Max: "highest",
}  # fmt: skip
KINDS = tuple(_OPERATIONS)
_ZERO, _ONE = exp.Literal.number(0), exp.Literal.number(1)


def branches(node: exp.Expr) -> tuple[list[exp.Expr], exp.Expr | None]:
    """Those of a CASE or an IF, and what it gives otherwise unless that is NULL."""
    tests = node.args["ifs"] if isinstance(node, exp.Case) else [node]
    otherwise = node.args.get("default") or node.args.get("false")
    return tests, None if isinstance(otherwise, exp.Null) else otherwise


def picked(value: object) -> tuple[exp.Expr, exp.Expr, exp.Expr | None] | None:
    """The test, the value and the alternative of a CASE with one branch."""
    inner = value.unnest() if isinstance(value, exp.Expr) else None
    if isinstance(inner, exp.If) or (isinstance(inner, exp.Case) and not inner.this):
        tests, otherwise = branches(inner)
        if len(tests) == 1:
            return tests[0].this, tests[0].args["true"], otherwise
    return None


def counts_if(node: exp.Expr) -> exp.Expr | None:
    """The test, if `node` is one of the ways to count the rows that pass it."""
    test: exp.Expr | None = None
    choice = picked(node.this)
    if isinstance(node, exp.CountIf):
        test = node.this
    elif isinstance(node, exp.Filter) and isinstance(node.this, exp.Count):
        test = node.expression.this if counts_rows(node.this) else None
    elif isinstance(node, exp.Count) and choice:
        test = choice[0] if isinstance(choice[1], exp.Literal) and not choice[2] else None
    elif isinstance(node, exp.Sum) and choice:
        test = choice[0] if choice[1:] == (_ONE, _ZERO) else None
    elif isinstance(node, exp.Sum) and _is_test(node.this):
        test = node.this
    return test


def counts_rows(count: exp.Count) -> bool:
    return not count.this or isinstance(count.this, exp.Star | exp.Literal)


def _is_test(node: exp.Expr) -> bool:
    return isinstance(node.unnest(), exp.Predicate | exp.Connector | exp.Not)


def count_of(noun: str) -> Field:
    return Field("", "figure", "count", noun, additivity="sums")


def noun_of_key(key: Field) -> str:
    """What each group is: a "customer", or a "month"."""
    return key.grain.partition(" ")[0] or "date" if key.role == "period" else key.subject


def aggregated(call: exp.Expr, inner: Field, rows: Field, is_an_id: bool) -> Field:
    """`rows` counts those that it merges. `is_an_id` if each has its own value of `inner`."""
    operation = _OPERATIONS[type(call)]
    if isinstance(call.this, exp.Distinct):
        return Field("", "figure", "distinct", noun_of_key(inner), inner.origins, parts=(inner,))
    if operation == "count":
        is_every_row = is_an_id and rows.subject in (inner.subject, "record")
        return rows if is_every_row else replace(rows, filters=(Filter("filled", inner),))
    if operation == "sum" and inner.operation in ("sum", "count"):
        return inner
    is_plain = is_of_one_row(inner)
    return replace(
        inner,
        name="",
        role=inner.role if operation in ("lowest", "highest") else "figure",
        operation=operation,
        sign="",
        subject=inner.subject if is_plain else "",
        additivity=_of_a_sum(inner) if operation == "sum" else "never",
        parts=(inner,) if is_plain else (inner, rows),
        filters=inner.filters if is_plain else (),
    )


def _of_a_sum(inner: Field) -> Additivity:
    """Prices that a query has added up by group can be added further. Percentages cannot."""
    if inner.role == "code" or inner.unit in ("percent", "fraction"):
        return "sums" if inner.adds_up else "never"
    return "not over time" if inner.additivity == "not over time" else "sums"


def across_rows(window: exp.Window, inner: Field, within: Sequence[Field]) -> Field:
    """`within` are the fields that it starts afresh for."""
    call, order = window.this, window.args.get("order")
    operation: Operation = "other"
    if isinstance(call, exp.Lag) and order and not call.args.get("offset"):
        operation = "other" if order.expressions[0].args.get("desc") else "previous"
    elif isinstance(call, exp.Sum | exp.Count):
        frame = window.args.get("spec")
        is_from_the_start = not frame or frame.text("start").upper() == "UNBOUNDED"
        operation = ("running" if is_from_the_start else "other") if order else "overall"
    elif type(call) in _OPERATIONS and not order:
        operation = _OPERATIONS[type(call)]
    return Field(
        "", inner.role, operation, "", inner.origins, "never", inner.unit, inner.symbol,
        parts=(inner, *within),
    )  # fmt: skip


def without_numbering(filters: Sequence[Filter]) -> tuple[Filter, ...]:
    """Taking the first row by a key only counts each once. By the latest date, it picks that."""
    found = []
    for one in filters:
        if not (one.field and one.field.operation == "rank" and one.values == (1,)):
            found.append(one)
            continue
        by, *within = one.field.parts
        if by.role == "period":
            end: Operation = "highest" if one.field.rise > 0 else "lowest"
            found.append(Filter("is", by, other=replace(by, operation=end, parts=(by,))))
        elif by not in within:
            found.append(replace(one, test="other"))
    return tuple(found)
