"""One short SELECT as SQL: what it is grouped by, how it is sorted, and where it is cut."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.groups import (
    Grouping,
    Groups,
    figures_in,
    grouped,
    plain_parts,
    telling_apart,
)
from agent_ama.meaning.short.headings import headings, names_for
from agent_ama.meaning.short.request import Request
from agent_ama.meaning.short.rows import rows_for
from agent_ama.meaning.short.scope import ROWS, Scope, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    GARBLED,
    PERIODS,
    RECURRING,
    call,
    function_of,
    is_figure,
    operands,
    own_nodes,
)
from agent_ama.meaning.short.things import keys_of_things, with_names
from agent_ama.meaning.short.windows import (
    Windows,
    looks_across_groups,
    runs_over_time,
    serial_number,
    sorted_by,
    time_among,
)
from agent_ama.support.text import spoken

_IN_THEIR_OWN_ORDER = (*PERIODS, *RECURRING, "BAND")


def select_sql(request: Request, scope: Scope, *, is_shown: bool, is_by_value: bool = False) -> str:
    """One that `is_shown` is the answer itself. Unless `is_by_value`, namesakes are kept apart."""
    if not request.items:
        raise ShortQueryError(GARBLED)
    if counted := _counted_groups(request, scope):
        return f"SELECT COUNT(*) FROM ({select_sql(counted, scope, is_shown=False)}) t"
    is_grouped = any(map(is_figure, request.outputs))
    if not is_grouped:
        request = replace(request, tests=[*request.tests, *request.having], having=[])
    if is_shown:
        request = _for_reading(request, scope, is_grouped=is_grouped)
    if not is_grouped:
        return _list(request, scope)
    shown = [*request.plain_items, *request.within, *request.also_by]
    keys = [one for key in shown for one in telling_apart(key, scope)]
    keys += [part for node in request.outputs if is_figure(node) for part in plain_parts(node)]
    keys += [part for key, _ in request.order for part in plain_parts(key)]
    figures = figures_in(*request.outputs)
    if not is_by_value:
        own = [t for f in figures if function_of(f) == "COUNT" for t in tables_in(*operands(f))]
        keys = [*keys_of_things(shown, own if figures == figures[:1] else [], scope), *keys]
    return _summary(request, list(dict.fromkeys(keys)), figures, scope)


def _counted_groups(request: Request, scope: Scope) -> Request | None:
    """`SELECT COUNT(DISTINCT client) HAVING ...` counts the clients who pass."""
    (item, *others), plain = request.items, request.plain_items
    if not request.having or plain or others or function_of(item) != "COUNT":
        return None
    counted = operands(item)[0]
    thing = counted.expressions[0] if isinstance(counted, exp.Distinct) else counted
    keys = request.also_by or telling_apart(thing, scope)
    filled = [key.is_(exp.null()).not_() for key in keys if scope.has_blanks(key)]
    return Request(keys, [*request.tests, *filled], request.having, start=request.start)


def _for_reading(request: Request, scope: Scope, *, is_grouped: bool) -> Request:
    """With names for ids, the figure that it is ranked or picked by, and a natural order."""
    items = [key for key in (*request.within, *request.also_by) if key not in request.items]
    items = with_names([*items, *request.items], scope, is_grouped=is_grouped)
    if not any((ref := ref_of(item)) and ref[1] == ROWS for item in items):
        ranked = [key for key, _ in request.order[:1] if request.limit and not request.is_distinct]
        bases = [i.expressions[0] for i in items if function_of(i) in ACROSS_GROUPS]
        tested = [t.this for t in request.having if isinstance(t, exp.Binary) and is_figure(t.this)]
        has_figure = any(map(is_figure, items))
        at = next((n for n, item in enumerate(items) if is_figure(item)), len(items))
        items[at:at] = bases
        items = list(dict.fromkeys([*items, *ranked, *([] if has_figure else tested[:1])]))
    request = replace(request, items=items)
    if request.order or not (is_grouped and request.plain_items):
        return request
    figures = [item for item in items if is_figure(item)]
    if not figures or runs_over_time(*items) or any(_has_own_order(i, scope) for i in items):
        return replace(request, order=[(key, False) for key in request.plain_items])
    outer = [(key, False) for key in request.plain_items[:-1] if not _is_a_label(key, scope)]
    return replace(request, order=[*outer, (figures[0], True)])


def _is_a_label(key: exp.Expr, scope: Scope) -> bool:
    ref = ref_of(key)
    return ref is not None and ref[1] in scope.model.table(ref[0]).label


def _has_own_order(key: exp.Expr, scope: Scope) -> bool:
    ref = ref_of(key)
    is_a_period = ref and ref[1] != ROWS and scope.model.column(ref).role in ("date", "period")
    return bool(is_a_period) or function_of(key) in _IN_THEIR_OWN_ORDER


def _sort_key(key: exp.Expr) -> exp.Expr:
    """Monday comes before Friday, and "under 18" before "18 to under 30"."""
    function = function_of(key)
    is_named = function == "WEEKDAY" or (function == "BAND" and key.expressions[2:])
    return call(f"{function}_NUMBER", *key.expressions) if is_named else key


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
    return _finished(request, Groups(rows.clauses()), rows.sql, scope)


def _summary(
    request: Request, keys: list[exp.Expr], figures: Sequence[exp.Expr], scope: Scope
) -> str:
    is_ranked = bool(request.limit) and not any(
        function_of(node) == "SHARE" for item in request.outputs for node in own_nodes(item)
    )
    dated = [key for key in request.plain_items if function_of(key) in _IN_THEIR_OWN_ORDER]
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
    time = time and _sort_key(time)
    hidden = [
        *filter(None, [time, serial]),
        *(_sort_key(key) for key, _ in request.order if key in keys),
    ]
    hidden = [one for key in hidden for one in telling_apart(key, scope)]
    groups = grouped(figures, replace(grouping, keys=list(dict.fromkeys([*keys, *hidden]))), scope)
    return _finished(request, groups, Windows(scope, groups, time, others, serial).sql, scope)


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


def _table_with_empty_groups(
    request: Request, keys: Sequence[exp.Expr], figures: Sequence[exp.Expr], scope: Scope
) -> str | None:
    """Customers with fewer than three orders include those with none."""

    def lets_none_pass(test: exp.Expr) -> bool:
        is_small = isinstance(test, exp.LT | exp.LTE)
        is_zero = isinstance(test, exp.EQ) and test.expression.name == "0"
        return (is_small or is_zero) and function_of(test.this) in ("COUNT", "SUM")

    table = scope.routes.finest(tables_in(*keys)) if keys else None
    if not (table and any(map(lets_none_pass, request.having))):
        return None
    counted = tables_in(*(value for one in figures for value in operands(one)))
    return None if table in counted else table


def _serial_if_gaps(
    request: Request,
    time: exp.Expr | None,
    others: Sequence[exp.Expr],
    grouping: Grouping,
    scope: Scope,
) -> exp.Expr | None:
    """Where February is missing, March must not be set against January."""
    nodes = (node for output in request.outputs for node in own_nodes(output))
    compared = [node for node in nodes if function_of(node) in ("GROWTH", "CHANGE")]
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


def _finished(
    request: Request, groups: Groups, sql: Callable[[exp.Expr], str], scope: Scope
) -> str:
    """A window sees every group, so any picking among them comes after it, in a query round this."""
    has_windows = looks_across_groups(*request.outputs)
    has_hidden_order = any(_sort_key(key) not in request.items for key, _ in request.order)
    is_wrapped = bool(request.within and request.limit) or bool(
        has_windows and (request.having or has_hidden_order)
    )
    are_all_named = is_wrapped or has_windows or groups.is_derived
    names = headings(request.items, request.names, scope, for_all=are_all_named)
    quoted = dict(zip(request.items, (n and scope.database.quote(n) for n in names), strict=True))
    outputs = [
        f"{text} AS {name}" if name and text != name else text
        for text, name in ((sql(item), name) for item, name in quoted.items())
    ]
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
        if function_of(key) == "COUNT" or function_of(key) in _IN_THEIR_OWN_ORDER:
            return False
        return (
            bool(key.find(exp.Div, exp.Predicate)) or runs_over_time(key) or scope.has_blanks(key)
        )

    keys = [
        sorted_by(sql(_sort_key(key)), scope, descends=descends, may_be_blank=may_be_blank(key))
        for key, descends in dict(order).items()
    ]
    return f" ORDER BY {', '.join(keys)}" if keys else ""


def _cut(request: Request) -> str:
    if request.limit is None:
        return ""
    return f" LIMIT {request.limit}" + (f" OFFSET {request.offset}" if request.offset else "")
