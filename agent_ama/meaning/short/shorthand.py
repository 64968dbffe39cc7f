"""Shares, changes, "has none" and "above average", spelt out in plainer figures and tests."""

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.groups import figures_in, plain_parts, telling_apart
from agent_ama.meaning.short.headings import heading_of
from agent_ama.meaning.short.scope import ROWS, Scope, column, is_rows, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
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


def with_subject(node: exp.Expr, select: exp.Select, scope: Scope) -> exp.Expr:
    """`HAS(orders)` is told whose orders: those of the thing that is counted, or else shown."""
    if function_of(node) != "HAS" or node.meta.get("has_subject"):
        return node
    rows, *tests = node.expressions
    if not is_rows(rows):
        raise ShortQueryError(GARBLED)
    shown = [one for item in select.expressions for one in own_nodes(item) if ref_of(one)]
    shown = [one for one in shown if function_of(one.parent) != "HAS"]
    shown.sort(key=lambda one: not isinstance(one.parent, exp.Distinct))
    subject = next((one for one in shown if tables_in(one.copy()) != [rows.table]), None)
    if not subject:
        if shown and not is_rows(shown[0]):
            return _among(shown[0], tests, [])
        return exp.Paren(this=exp.and_(*tests)) if tests else exp.true()
    (table,) = tables_in(subject.copy())
    has = call("HAS", column((table, ROWS)), rows, *tests)
    has.meta["has_subject"] = True
    # On a sheet of orders, a customer is only a name that several of them share.
    is_shared = scope.model.table(table).table.lines and subject not in scope.identity(table)
    return _among(subject, [has], []) if is_shared and not is_rows(subject) else has


def _among(key: exp.Expr, tests: list[exp.Expr], having: list[exp.Expr]) -> exp.Expr:
    those = exp.Select(expressions=[key.copy()]).where(key.is_(exp.null()).not_(), *tests)
    return key.isin(query=those.having(*having) if having else those)


def only(figure: exp.Expr, test: exp.Expr) -> exp.Expr:
    """The figure, of just the rows that pass."""
    aggregates = figures_in(figure)

    def narrowed(node: exp.Expr) -> exp.Expr:
        return call(function_of(node), *node.expressions, test) if node in aggregates else node

    done = figure.transform(narrowed)
    return done if function_of(figure) else exp.Paren(this=done)


def as_plain_figures(node: exp.Expr) -> exp.Expr:
    """A share of some rows, or a change from some to others, needs no other group."""
    function = function_of(node)
    figure, *tests = arguments(node) if function in ("SHARE", "GROWTH", "CHANGE") else [node]
    hundred = exp.Literal.number(100)
    done: exp.Expr
    if function == "SHARE" and tests:
        done = (hundred * only(figure, exp.and_(*tests))).div(figure.copy())
    elif len(tests) == 2:
        before, after = (only(figure, test) for test in tests)
        done = after - before
        if function == "GROWTH":
            done = (hundred * done).div(call("SIZE", before))
    elif tests:
        raise ShortQueryError("I could not tell what to compare that with. Name both.")
    else:
        return node
    done.meta["function"] = function
    return exp.Paren(this=done) if isinstance(node.parent, exp.Binary) else done


def as_a_ratio(node: exp.Expr, scope: Scope) -> exp.Expr:
    """`AVG(SUM(x) PER order)` is a total over a count, a form that the analyses can take apart."""
    total, keys = next(iter(node.expressions), node), per(node) if function_of(node) else []
    if function_of(node) != "AVG" or len(keys) != 1 or function_of(total) not in ("SUM", "COUNT"):
        return node
    values, key = arguments(total), keys[0]
    table = scope.routes.finest(tables_in(*values))
    if not table or values[1:] or per(total) or total.find(exp.Distinct) or arguments(node)[1:]:
        return node
    if is_rows(key):
        step, *further = scope.routes.between(table, key.text("table")) or [None]
        if not step or further or step.repeats or step.rival or step.link.columns[1:]:
            return node
        key = column((table, step.link.columns[0]))
    if tables_in(key) != [table] or scope.has_blanks(key) or scope.has_blanks(total):
        return node
    ratio = total.div(call("COUNT", exp.Distinct(expressions=[key.copy()])))
    ratio.meta["heading"] = heading_of(node, scope)
    return exp.Paren(this=ratio) if isinstance(node.parent, exp.Binary) else ratio


def with_figures_tested(node: exp.Expr, tests: list[exp.Expr], scope: Scope) -> exp.Expr:
    """`COUNT(clients, SUM(paid) > 900)` counts those clients whose own total passes."""
    test = condition_of(node) if function_of(node) in AGGREGATES else None
    if not (test and is_figure(test)):
        return node
    if plain_parts(test):
        return call(function_of(node), *operands(node), against_all_rows(test, []))
    (counted, *_) = operands(node)
    thing = counted.expressions[0] if isinstance(counted, exp.Distinct) else counted
    key = telling_apart(thing, scope)[0]
    return call(function_of(node), counted, _among(key, tests, [test]))


def against_all_rows(test: exp.Expr, others: list[exp.Expr]) -> exp.Expr:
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
