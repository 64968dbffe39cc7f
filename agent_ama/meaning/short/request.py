"""One SELECT of a short query, with its names found and its shorthand spelt out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.binding import bind
from agent_ama.meaning.short.groups import figures_in, plain_parts, telling_apart
from agent_ama.meaning.short.periods import with_periods
from agent_ama.meaning.short.scope import ROWS, Scope, column, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    AGGREGATES,
    GARBLED,
    arguments,
    call,
    condition_of,
    function_of,
    is_figure,
    operands,
    own_nodes,
    per,
)
from agent_ama.meaning.short.values import with_stored_values
from agent_ama.sources.query import conjuncts


@dataclass
class Request:
    """`tests` pick rows, and `having` groups. `order` pairs each key with whether it descends.

    The `limit` holds within each of `within`. `names` are those that items were given with AS.
    """

    items: list[exp.Expr]
    tests: list[exp.Expr] = field(default_factory=list)
    having: list[exp.Expr] = field(default_factory=list)
    order: list[tuple[exp.Expr, bool]] = field(default_factory=list)
    limit: int | None = None
    offset: int = 0
    within: list[exp.Expr] = field(default_factory=list)
    also_by: list[exp.Expr] = field(default_factory=list)
    is_distinct: bool = False
    start: str | None = None
    names: dict[exp.Expr, str] = field(default_factory=dict)

    @property
    def outputs(self) -> list[exp.Expr]:
        return [*self.items, *self.having, *(key for key, _ in self.order)]

    @property
    def plain_items(self) -> list[exp.Expr]:
        return [item for item in self.items if not is_figure(item) and plain_parts(item)]


def start_of(select: exp.Select, scope: Scope) -> str | None:
    source = select.args.get("from_")
    table = scope.names.table(source.this.name) if source else None
    return table.name if table else None


def request_of(select: exp.Select, scope: Scope) -> Request:
    """Changes `select`."""
    start = start_of(select, scope)
    _spell_out_aliases(select)
    bind(select, scope, start)
    _check_calls(select)
    _without_tested_shares(select)
    _rewrite(select, lambda node: with_stored_values(with_periods(node, scope), scope))
    _rewrite(select, lambda node: _with_subject(node, select, scope))
    _rewrite(select, _as_plain_figures)
    tests, having = (list(conjuncts(select.args.get(part))) for part in ("where", "having"))
    of_groups = [test for test in tests if is_figure(test) and not plain_parts(test)]
    tests = [test for test in tests if test not in of_groups]
    of_rows = [test for test in tests if not is_figure(test)]
    _rewrite(select, lambda node: _with_figures_tested(node, of_rows, scope))
    items = [item.unalias() for item in select.expressions]
    order, each, group = (select.args.get(part) for part in ("order", "qualify", "group"))
    return Request(
        items=items,
        tests=[_against_all_rows(test, of_rows) for test in tests],
        having=[*of_groups, *(test for test in having if is_figure(test) or plain_parts(test))],
        order=[(_item(o.this, items), bool(o.args.get("desc"))) for o in _listed(order)],
        limit=_number(select.args.get("limit")),
        offset=_number(select.args.get("offset")) or 0,
        within=[_item(key, items) for key in _listed(each.this if each else None)],
        also_by=[_item(key, items) for key in _listed(group)],
        is_distinct=bool(select.args.get("distinct")),
        start=start,
        names={item.unalias(): item.alias for item in select.expressions if item.alias},
    )


def _listed(clause: exp.Expr | None) -> list[exp.Expr]:
    return clause.expressions if clause else []


def _item(key: exp.Expr, items: list[exp.Expr]) -> exp.Expr:
    if not key.is_int:
        return key
    if not 1 <= int(key.name) <= len(items):
        raise ShortQueryError(GARBLED)
    return items[int(key.name) - 1]


def _number(clause: exp.Expr | None) -> int | None:
    if clause and not (clause.expression and clause.expression.is_int):
        raise ShortQueryError(GARBLED)
    return int(clause.expression.to_py()) if clause else None


def _rewrite(select: exp.Select, change: Callable[[exp.Expr], exp.Expr]) -> None:
    """Innermost first."""
    for node in reversed(list(own_nodes(select))):
        if node is not select and (changed := change(node)) is not node:
            node.replace(changed)


def _spell_out_aliases(select: exp.Select) -> None:
    named = {item.alias.lower(): item.unalias() for item in select.expressions if item.alias}
    for clause in filter(None, map(select.args.get, ("having", "order", "group", "qualify"))):
        for node in [one for one in own_nodes(clause) if isinstance(one, exp.Column)]:
            is_free = not (node.table or function_of(node.parent) in AGGREGATES)
            if is_free and node.name.lower() in named:
                node.replace(named[node.name.lower()].copy())


def _check_calls(select: exp.Select) -> None:
    for node in own_nodes(select):
        function, given = function_of(node), arguments(node) if function_of(node) else []
        is_of_totals = (
            function in AGGREGATES and per(node) and not node.find_ancestor(exp.Predicate)
        )
        if (function in ACROSS_GROUPS or is_of_totals) and not is_figure(given[0]):
            given[0].replace(call("COUNT" if _is_rows(given[0]) else "SUM", given[0]))
        if function == "HAS" and not _is_rows(given[0]):
            raise ShortQueryError(GARBLED)


def _is_rows(node: exp.Expr) -> bool:
    ref = ref_of(node)
    return ref is not None and ref[1] == ROWS


def _without_tested_shares(select: exp.Select) -> None:
    """A share of rows that the filter has already picked would always be 100."""
    shares = [arguments(node) for node in own_nodes(select) if function_of(node) == "SHARE"]
    tests = list(conjuncts(select.args.get("where")))
    kept = [test for test in tests if not any(given[1:] == [test] for given in shares)]
    if kept != tests:
        select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)


def _with_subject(node: exp.Expr, select: exp.Select, scope: Scope) -> exp.Expr:
    """`HAS(orders)` is told whose orders: those of the first thing that is shown or counted."""
    if function_of(node) != "HAS" or node.meta.get("has_subject"):
        return node
    rows, *tests = node.expressions
    shown = [one for item in select.expressions for one in own_nodes(item) if ref_of(one)]
    shown = [one for one in shown if function_of(one.parent) != "HAS"]
    if others := [t for t in tables_in(*(one.copy() for one in shown)) if t != rows.table]:
        has = call("HAS", column((others[0], ROWS)), rows, *tests)
        has.meta["has_subject"] = True
        return has
    if not shown or _is_rows(shown[0]):
        return exp.Paren(this=exp.and_(*tests)) if tests else exp.true()
    return _among(shown[0], tests, [])


def _among(key: exp.Expr, tests: list[exp.Expr], having: list[exp.Expr]) -> exp.Expr:
    those = exp.Select(expressions=[key.copy()]).where(key.is_(exp.null()).not_(), *tests)
    return key.isin(query=those.having(*having) if having else those)


def _only(figure: exp.Expr, test: exp.Expr) -> exp.Expr:
    holder = exp.Paren(this=figure.copy())
    aggregates = [node for node in own_nodes(holder) if function_of(node) in AGGREGATES]
    for node in aggregates:
        if not any(map(is_figure, operands(node))):
            node.append("expressions", test.copy())
    return holder.this if function_of(figure) else holder


def _as_plain_figures(node: exp.Expr) -> exp.Expr:
    """A share of some rows, or a change from some to others, needs no other group."""
    function = function_of(node)
    figure, *tests = arguments(node) if function in ("SHARE", "GROWTH", "CHANGE") else [node]
    hundred = exp.Literal.number(100)
    done: exp.Expr
    if function == "SHARE" and tests:
        done = (hundred * _only(figure, exp.and_(*tests))).div(figure.copy())
    elif len(tests) == 2:
        before, after = (_only(figure, test) for test in tests)
        done = after - before
        if function == "GROWTH":
            done = (hundred * done).div(call("SIZE", before))
    elif tests:
        raise ShortQueryError("I could not tell what to compare that with. Name both.")
    else:
        return node
    done.meta["function"] = function
    return exp.Paren(this=done) if isinstance(node.parent, exp.Binary) else done


def _with_figures_tested(node: exp.Expr, tests: list[exp.Expr], scope: Scope) -> exp.Expr:
    """`COUNT(clients, SUM(paid) > 900)` counts those clients whose own total passes."""
    test = condition_of(node) if function_of(node) in AGGREGATES else None
    if not (test and is_figure(test)):
        return node
    if plain_parts(test):
        return call(function_of(node), *operands(node), _against_all_rows(test, []))
    (counted, *_) = operands(node)
    thing = counted.expressions[0] if isinstance(counted, exp.Distinct) else counted
    key = telling_apart(thing, scope)[0]
    return call(function_of(node), counted, _among(key, tests, [test]))


def _against_all_rows(test: exp.Expr, others: list[exp.Expr]) -> exp.Expr:
    """In `price > AVG(price)` the average is of all rows. A MIN or MAX is of those picked."""
    figures = [
        figure for figure in figures_in(test) if not per(figure) or is_figure(operands(figure)[0])
    ]

    def as_subquery(node: exp.Expr) -> exp.Expr:
        if node not in figures:
            return node
        select = exp.Select(expressions=[node.copy()])
        is_extreme = function_of(node) in ("MIN", "MAX")
        return (select.where(*others) if is_extreme and others else select).subquery()

    return test.transform(as_subquery)
