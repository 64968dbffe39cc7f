"""Forms whose literal reading nobody can have meant, such as a share that is always 100%."""

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.columns import YES
from agent_ama.meaning.short.binding import bind
from agent_ama.meaning.short.groups import plain_parts
from agent_ama.meaning.short.scope import Scope, is_rows, ref_of
from agent_ama.meaning.short.shorthand import only
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    AGGREGATES,
    DURATIONS,
    GARBLED,
    arguments,
    call,
    function_of,
    is_figure,
    own_nodes,
    per,
)
from agent_ama.meaning.short.windows import runs_over_time
from agent_ama.profile.values import is_a_flag
from agent_ama.sources.query import conjuncts

_KEEP_THEIR_UNIT = ("SUM", "AVG", "MIN", "MAX", "MEDIAN")


def as_meant(node: exp.Expr, select: exp.Select, scope: Scope) -> exp.Expr:
    function = function_of(node)
    _refuse_nonsense(node, scope)
    if isinstance(node, exp.Subquery) and node.find_ancestor(exp.Having):
        return _average_group(node, scope)
    if isinstance(node, exp.Is) and is_rows(node.this):  # `orders IS NULL`
        return exp.Not(this=call("HAS", node.this))
    if isinstance(node, exp.Not) and isinstance(node.this, exp.Not):
        return next(node.this.iter_expressions())
    if not (function and function != "PER" and arguments(node)):
        return node
    first, *rest = node.expressions
    if function in DURATIONS and not rest and function_of(first) in _KEEP_THEIR_UNIT:
        value, *tests = first.expressions
        is_a_length = not (scope.is_date(value) or is_figure(value))
        return call(function_of(first), call(function, value), *tests) if is_a_length else node
    if function in ("GROWTH", "CHANGE") and _runs_backwards(rest, scope):
        return call(function, first, *reversed(rest))
    if function in ("SUM", "AVG") and (yes := _yes_of(first, scope)):
        first.replace(exp.case().when(first.eq(yes), "1").when(first.neq(yes), "0"))
    is_of_totals = function in AGGREGATES and per(node) and not node.find_ancestor(exp.Predicate)
    if (function in ACROSS_GROUPS or is_of_totals) and not is_figure(first):
        first.replace(call("COUNT" if is_rows(first) else "SUM", first))
    is_nested = function in AGGREGATES and per(node) and is_figure(node.expressions[0])
    return _per_its_own_groups(node, select) if is_nested else node


def _refuse_nonsense(node: exp.Expr, scope: Scope) -> None:
    """A figure over itself, an amount taken for a test, or a table taken for a value."""
    tests = arguments(node)[1:] if function_of(node) in ("SHARE", "COUNT", "SUM") else []
    amounts = [ref for ref in map(ref_of, tests) if ref and scope.model.column(ref).role != "flag"]
    is_constant = isinstance(node, exp.Div) and node.expression in (node.this, node.this.expression)
    is_compared = isinstance(node.parent, exp.Predicate) and not isinstance(node.parent, exp.Is)
    if amounts or is_constant or (is_rows(node) and is_compared):
        raise ShortQueryError(GARBLED)


def _average_group(subquery: exp.Subquery, scope: Scope) -> exp.Expr:
    """`(SELECT AVG(SUM(x)))` has no groups of its own, so it is of the outer query's."""
    inner = subquery.this
    item: exp.Expr | None = (
        inner.expressions[0] if isinstance(inner, exp.Select) and inner.expressions else None
    )
    if not (item and function_of(item) in AGGREGATES and is_figure(item.expressions[0])):
        return subquery
    if per(item) or inner.args.get("where") or inner.args.get("from_"):
        return subquery
    bind(inner, scope)
    return item


def _runs_backwards(tests: list[exp.Expr], scope: Scope) -> bool:
    """ "2013 against 2012" is the growth from 2012."""
    dated = [test for test in tests if isinstance(test, exp.EQ) and scope.is_date(test.this)]
    if len(dated) != 2 or dated[0].this != dated[1].this:
        return False
    texts: list[str] = [test.expression.name for test in dated]
    if all(text[:4].isdecimal() for text in texts):
        return texts[0] > texts[1]
    return texts[0].startswith("this ") and texts[1].startswith("last ")


def _yes_of(node: exp.Expr, scope: Scope) -> exp.Expr | None:
    """Where a column spells yes and no as text."""
    held = scope.profile.column(ref_of(node))
    texts = held.texts if held.kind == "text" and is_a_flag(held) else ()
    return next((exp.Literal.string(text) for text in texts if text.lower() in YES), None)


def _per_its_own_groups(node: exp.Expr, select: exp.Select) -> exp.Expr:
    """By region, `AVG(SUM(x) PER region)` would set each region against itself."""
    keys = [
        part for item in select.expressions if not is_figure(item) for part in plain_parts(item)
    ]
    total, tables = node.expressions[0], {key.text("table") for key in per(node) if is_rows(key)}
    named = [key for key in keys if key in per(node) or key.text("table") in tables]
    if keys and named == keys and len(per(node)) <= len(keys):
        return total if node.parent is select else call(function_of(node), total)
    is_against_itself = node.parent and any(one == total for one in node.parent.iter_expressions())
    if keys and is_against_itself and node.parent is not select:
        raise ShortQueryError("I cannot compare with each group's own average. Ask for one group.")
    return node


def without_tested_shares(select: exp.Select) -> None:
    """A share of rows that the filter has already picked would always be 100."""
    shares = [node for node in own_nodes(select) if function_of(node) == "SHARE"]
    picked = [[term for test in arguments(one)[1:] for term in conjuncts(test)] for one in shares]
    tests = conjuncts(select.args.get("where"))
    lifted = next((terms for terms in picked if terms and all(t in tests for t in terms)), None)
    if not lifted:
        return
    kept = [test for test in tests if test not in lifted]
    select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
    for item in list(select.expressions):
        if is_figure(item) and not any(node in shares for node in item.walk()):
            item.replace(only(item, exp.and_(*lifted)))


def with_one_time_axis(select: exp.Select) -> None:
    """A series by year and then by the month's name runs on from December to January."""
    items = select.expressions
    for month in [item for item in items if function_of(item) == "MONTHNAME"]:
        if call("YEAR", *month.expressions) in items and runs_over_time(*items):
            month.replace(call("MONTH", *month.expressions))


def picking_one_group(tests: list[exp.Expr], select: exp.Select) -> list[exp.Expr]:
    """The South's rank or share is among all regions, so it is picked out only afterwards."""
    among = [
        n
        for item in select.expressions
        for n in own_nodes(item)
        if function_of(n) in ("SHARE", "RANK")
    ]
    keys = [item for item in select.expressions if not is_figure(item)]
    if not among or keys[1:]:
        return []
    return [test for test in tests if isinstance(test, exp.EQ) and test.this in keys]


def ranked_by(key: exp.Expr, ordered: exp.Expr, items: list[exp.Expr], scope: Scope) -> exp.Expr:
    """A top few by a name, beside a figure that goes unused, has miscounted the positions."""
    select, is_text = ordered.parent_select, scope.profile.column(ref_of(key)).kind == "text"
    is_a_top = (
        ordered.this.is_int and ordered.args.get("desc") and select and select.args.get("limit")
    )
    return items[-1] if is_a_top and is_text and is_figure(items[-1]) else key
