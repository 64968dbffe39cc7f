"""The end of a SELECT: its outputs, which groups are kept, their order, and where it is cut."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.groups import (
    Groups,
)
from agent_ama.meaning.short.headings import headings, named, names_for
from agent_ama.meaning.short.request import Request
from agent_ama.meaning.short.scope import Scope
from agent_ama.meaning.short.syntax import (
    IN_THEIR_OWN_ORDER,
    call,
    function_of,
)
from agent_ama.meaning.short.windows import (
    looks_across_groups,
    runs_over_time,
    sorted_by,
)


def sort_key(key: exp.Expr) -> exp.Expr:
    """Monday comes before Friday, and "under 18" before "18 to under 30"."""
    function = function_of(key)
    is_named = function == "WEEKDAY" or (function == "BAND" and key.expressions[2:])
    return call(f"{function}_NUMBER", *key.expressions) if is_named else key


def finished(request: Request, groups: Groups, sql: Callable[[exp.Expr], str], scope: Scope) -> str:
    """A window sees every group, so any picking among them is left to an outer query."""
    has_windows = looks_across_groups(*request.outputs)
    has_hidden_order = any(sort_key(key) not in request.items for key, _ in request.order)
    is_wrapped = bool(request.within and request.limit) or bool(
        has_windows and (request.having or has_hidden_order)
    )
    are_all_named = is_wrapped or has_windows or groups.is_derived
    names = headings(request.items, request.names, scope, for_all=are_all_named)
    quoted = dict(zip(request.items, (n and scope.database.quote(n) for n in names), strict=True))
    outputs = [named(sql(item), name) for item, name in quoted.items()]
    if request.is_distinct:
        outputs[0] = f"DISTINCT {outputs[0]}"
    if is_wrapped:
        return _wrapped(request, groups, sql, scope, quoted, outputs)
    tests = " AND ".join(sql(exp.paren(t) if isinstance(t, exp.Or) else t) for t in request.having)
    # MySQL takes no alias inside an expression that it sorts by.
    shown = {} if scope.dialect == "mysql" else quoted
    order = _order(request.order, lambda key: shown.get(key) or sql(key), scope)
    picked = f" {groups.filter} {tests}" if tests else ""
    return groups.select(outputs) + picked + order + _cut(request)


def _wrapped(
    request: Request,
    groups: Groups,
    sql: Callable[[exp.Expr], str],
    scope: Scope,
    names: dict[exp.Expr, str],
    outputs: list[str],
) -> str:
    shown = ", ".join(names.values())

    def passed_out(node: exp.Expr) -> str:
        if node not in names:
            names[node] = [*names_for([*names, node], scope).values()][-1]
            outputs.append(f"{sql(node)} AS {names[node]}")
        return names[node]

    def outer(node: exp.Expr) -> exp.Expr:
        is_value = not isinstance(node, exp.Predicate | exp.Connector | exp.Not | exp.Paren)
        return exp.Var(this=passed_out(node)) if is_value and node.find(exp.Column) else node

    inner_tests = [test for test in request.having if not looks_across_groups(*request.outputs)]
    tests = [exp.paren(t).transform(outer) for t in request.having if t not in inner_tests]
    order, cut = list(request.order), _cut(request)
    if request.within and request.limit:
        within = ", ".join(sql(key) for key in request.within)
        if looks_across_groups(*(key for key, _ in order)) or not order:
            raise ShortQueryError("I cannot rank by that within each group. Ask for one group.")
        outputs.append(f"RANK() OVER (PARTITION BY {within}{_order(order, sql, scope)}) AS place_")
        first, last = request.offset + 1, request.offset + request.limit
        tests.append(
            exp.Var(
                this=f"place_ <= {last}" if first == 1 else f"place_ BETWEEN {first} AND {last}"
            )
        )
        order, cut = [*((key, False) for key in request.within), *order], ""
    sorting = _order(order, passed_out, scope)
    picked = f" {groups.filter} {sql(exp.and_(*inner_tests))}" if inner_tests else ""
    terms = (sql(t if isinstance(t.unnest(), exp.Or) else t.unnest()) for t in tests)
    where = f" WHERE {' AND '.join(terms)}" if tests else ""
    return f"SELECT {shown} FROM ({groups.select(outputs)}{picked}) t{where}{sorting}{cut}"


def _order(
    order: Sequence[tuple[exp.Expr, bool]], sql: Callable[[exp.Expr], str], scope: Scope
) -> str:
    def may_be_blank(key: exp.Expr) -> bool:
        if function_of(key) == "COUNT" or function_of(key) in IN_THEIR_OWN_ORDER:
            return False
        return (
            bool(key.find(exp.Div, exp.Predicate)) or runs_over_time(key) or scope.has_blanks(key)
        )

    keys = [
        sorted_by(sql(sort_key(key)), scope, descends=descends, may_be_blank=may_be_blank(key))
        for key, descends in dict(order).items()
    ]
    return f" ORDER BY {', '.join(keys)}" if keys else ""


def _cut(request: Request) -> str:
    if request.limit is None:
        return ""
    return f" LIMIT {request.limit}" + (f" OFFSET {request.offset}" if request.offset else "")
