"""One short SELECT as SQL: a list of rows, or figures with what they are grouped by."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp
from sqlglot.optimizer.simplify import simplify

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.ending import finished, sort_key
from agent_ama.meaning.short.groups import (
    Grouping,
    Groups,
    figures_in,
    grouped,
    plain_parts,
    telling_apart,
)
from agent_ama.meaning.short.reading import for_reading
from agent_ama.meaning.short.request import Request
from agent_ama.meaning.short.rows import rows_for
from agent_ama.meaning.short.scope import Scope, column, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    GARBLED,
    IN_THEIR_OWN_ORDER,
    PERIODS,
    function_of,
    is_figure,
    operands,
    own_nodes,
    per,
)
from agent_ama.meaning.short.things import keys_of_things
from agent_ama.meaning.short.windows import (
    Windows,
    serial_number,
    time_among,
)
from agent_ama.support.text import spoken


def select_sql(request: Request, scope: Scope, *, is_shown: bool, is_by_value: bool = False) -> str:
    """One that `is_shown` is the answer itself. Unless `is_by_value`, namesakes are kept apart."""
    if not request.items:
        raise ShortQueryError(GARBLED)
    if counted := _counted_groups(request, scope):
        return f"SELECT COUNT(*) FROM ({select_sql(counted, scope, is_shown=False)}) t"
    if (
        request.within
        and set(request.plain_items) <= set(request.within)
        and any(map(is_figure, request.items))
    ):
        raise ShortQueryError("I could not tell what to rank within each of those. Name it.")
    if _lets_none_pass(request.having):
        request = _with_linked_things(request, scope)
    is_grouped = any(map(is_figure, request.outputs))
    if not is_grouped:
        request = replace(request, tests=[*request.tests, *request.having], having=[])
    if is_shown:
        request = for_reading(request, scope, is_grouped=is_grouped)
    if not is_grouped:
        return _list(request, scope)
    shown = [*request.plain_items, *request.within, *request.also_by]
    keys = [one for key in shown for one in telling_apart(key, scope)]
    keys += [part for node in request.outputs if is_figure(node) for part in plain_parts(node)]
    keys += [part for key, _ in request.order for part in plain_parts(key)]
    keys += [
        key
        for node in request.outputs
        for one in own_nodes(node)
        if function_of(one) in ACROSS_GROUPS
        for key in per(one)
    ]
    if request.having and not keys:
        raise ShortQueryError("I could not tell which things must pass that test. Name them.")
    figures = figures_in(*request.outputs)
    if not is_by_value:
        summed = {scope.routes.finest(tables_in(*operands(figure))) for figure in figures}
        keys = [*keys_of_things(shown, summed, scope), *keys]
    return _summary(request, list(dict.fromkeys(keys)), figures, scope)


def _counted_groups(request: Request, scope: Scope) -> Request | None:
    """`SELECT COUNT(DISTINCT client) HAVING ...` counts the clients who pass."""
    (item, *others), plain = request.items, request.plain_items
    if not request.having or plain or others or function_of(item) != "COUNT":
        return None
    counted = operands(item)[0]
    thing = counted.expressions[0] if isinstance(counted, exp.Distinct) else counted
    keys = request.also_by or telling_apart(thing, scope)
    inner = Request(keys, request.tests, request.having, start=request.start)
    inner = _with_linked_things(inner, scope) if _lets_none_pass(request.having) else inner
    filled = [key.is_(exp.null()).not_() for key in inner.items if scope.has_blanks(key)]
    return replace(inner, tests=[*inner.tests, *filled])


def _list(request: Request, scope: Scope) -> str:
    shown = [*request.outputs, *request.within]
    tables = tables_in(*shown) or tables_in(*request.tests) or [*filter(None, [request.start])]
    if not tables:
        raise ShortQueryError("I could not tell which of your tables that is about. Name it.")
    table = scope.routes.finest([*filter(None, [request.start]), *tables]) or tables[0]
    rows = rows_for(scope, table, shown, request.tests)
    for node in shown:
        rows.sql(node)  # Makes its joins.
    rows.keep(request.tests)
    return finished(request, Groups(rows.clauses()), rows.sql, scope)


def _summary(
    request: Request, keys: list[exp.Expr], figures: Sequence[exp.Expr], scope: Scope
) -> str:
    is_ranked = bool(request.limit) and not any(
        function_of(node) == "SHARE" for item in request.outputs for node in own_nodes(item)
    )
    dated = [key for key in request.plain_items if function_of(key) in IN_THEIR_OWN_ORDER]
    filled = request.plain_items if is_ranked else dated
    grouping = Grouping(
        keys,
        [*request.tests, *_without_blanks(filled, request.tests, scope)],
        required=tables_in(*filled),
        start=request.start,
        every=_table_with_empty_groups(request, keys, figures, scope),
    )
    time = time_among(request.plain_items, scope)
    others = [key for key in keys if key != time and function_of(key) not in PERIODS]
    serial = _serial_if_gaps(request, time, others, grouping, scope)
    time = time and sort_key(time)
    hidden = [
        *filter(None, [time, serial]),
        *(sort_key(key) for key, _ in request.order if key in keys),
    ]
    hidden = [one for key in hidden for one in telling_apart(key, scope)]
    groups = grouped(figures, replace(grouping, keys=list(dict.fromkeys([*keys, *hidden]))), scope)
    return finished(
        request, groups, Windows(scope, groups, grouping, time, others, serial).sql, scope
    )


def _without_blanks(
    keys: Sequence[exp.Expr], tests: Sequence[exp.Expr], scope: Scope
) -> list[exp.Expr]:
    """A blank is no month, and cannot be the best customer."""
    tested = {node for test in tests if not test.find(exp.Or) for node in test.find_all(exp.Column)}
    columns = [
        one
        for key in keys
        if not key.find(exp.Case, exp.Coalesce, exp.Is)
        for one in key.find_all(exp.Column)
        if one not in tested and scope.has_blanks(one)
    ]
    scope.notes += [f"Rows with no {spoken(one.name)} are left out." for one in columns]
    return [one.is_(exp.null()).not_() for one in dict.fromkeys(columns)]


def _lets_none_pass(having: Sequence[exp.Expr]) -> bool:
    """Customers with fewer than three orders include those with none."""

    def with_no_rows(node: exp.Expr) -> exp.Expr:
        return exp.Literal.number(0) if function_of(node) in ("COUNT", "SUM") else node

    return bool(having) and simplify(exp.and_(*having).transform(with_no_rows)) == exp.true()


def _with_linked_things(request: Request, scope: Scope) -> Request:
    """Agents with no deals are not in the deals' own column of agents, but in the list of them."""

    def in_its_list(item: exp.Expr) -> exp.Expr:
        ref = ref_of(item)
        link = scope.model.link_from(ref) if ref else None
        return column((link.parent, link.parent_columns[0])) if link else item

    return replace(request, items=list(map(in_its_list, request.items)))


def _table_with_empty_groups(
    request: Request, keys: Sequence[exp.Expr], figures: Sequence[exp.Expr], scope: Scope
) -> str | None:
    if not (keys and _lets_none_pass(request.having)):
        return None
    table = scope.routes.finest(tables_in(*keys))
    return None if table in tables_in(*(v for one in figures for v in operands(one))) else table


def _serial_if_gaps(
    request: Request,
    time: exp.Expr | None,
    others: Sequence[exp.Expr],
    grouping: Grouping,
    scope: Scope,
) -> exp.Expr | None:
    """Where February is missing, March must not be set against January."""
    nodes = (node for output in request.outputs for node in own_nodes(output))
    compared = [node for node in nodes if function_of(node) in ("GROWTH", "CHANGE", "MOVING")]
    if not (compared and time and scope.is_date(time.expressions[0] if time.expressions else time)):
        return None
    if not (serial := serial_number(time)):
        return None
    keys = [*others, serial]
    groups = grouped(figures_in(*compared), replace(grouping, keys=[time, *keys]), scope)
    names = [f"key_{n}" for n in range(len(others))]
    outputs = [f"{groups.known[k]} AS {n}" for k, n in zip(keys, [*names, "n"], strict=True)]
    by = f" GROUP BY {', '.join(names)}" if names else ""
    gaps = f"SELECT MAX(n) - MIN(n) + 1 - COUNT(n) FROM ({groups.select(outputs)}) t{by}"
    found = scope.database.probe(f"{gaps} ORDER BY 1 DESC LIMIT 1")
    return serial if not found or any(row[0] for row in found.rows) else None
