"""One way to write each short query, in the names that the prompt shows."""

import re

from sqlglot import exp

from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.binding import are_joined_on, bind, formula_of
from agent_ama.meaning.short.expand import expand, scope_for
from agent_ama.meaning.short.full import bind_full
from agent_ama.meaning.short.request import start_of
from agent_ama.meaning.short.scope import ROWS, Scope, column, ref_of
from agent_ama.meaning.short.syntax import function_of, parse, written


def canonical(label: str, model: DataModel) -> str:
    """A key that several tables share is left bare, where that means the same."""
    careful, bare = (_respelt(label, scope_for(model), is_bare) for is_bare in (False, True))
    return bare if bare == careful or expand(bare, model) == expand(careful, model) else careful


def _respelt(label: str, scope: Scope, leaves_keys_bare: bool) -> str:
    tree = parse(label, scope.names.words)
    bind_full(tree, scope)
    lines = next((table for table in scope.profile.schema.offered if table.lines), None)
    for select in list(tree.find_all(exp.Select)):
        if not select.meta.get("is_full"):
            if lines:
                _as_orders_and_lines(select, scope)
            bind(select, scope, start_of(select, scope))
    for table in scope.profile.schema.offered:
        for name, measure in scope.names.formulas(table.name).items():
            formula = formula_of(measure).this
            swapped = type(formula)(this=formula.expression.copy(), expression=formula.this.copy())
            for node in [n for n in tree.find_all(exp.Mul) if n in (formula, swapped)]:
                (node.parent if isinstance(node.parent, exp.Paren) else node).replace(exp.var(name))
    for truth in list(tree.find_all(exp.Boolean)):
        truth.replace(_as_stored(truth, scope))
    for node in list(tree.find_all(exp.Column)):
        if ref_of(node):
            node.replace(exp.Var(this=_name(node, scope, leaves_keys_bare)))
    for node in tree.find_all(exp.Table):
        if table := scope.names.table(node.name):
            node.set("this", exp.var(scope.names.of_table[table.name]))
    return re.sub(r"((?:FROM|JOIN) \w+) AS ", r"\1 ", written(tree))


def _as_stored(truth: exp.Boolean, scope: Scope) -> exp.Expr:
    """A file holds TRUE as text, and SQLite as 1."""
    held = scope.profile.column(ref_of(truth.parent.this))
    if spelt := [text for text in held.texts if text.lower() == str(truth.this).lower()]:
        return exp.Literal.string(spelt[0])
    return exp.Literal.number(int(truth.this)) if scope.dialect == "sqlite" else truth


def _as_orders_and_lines(select: exp.Select, scope: Scope) -> None:
    """The label is of one sheet, which the loader has made into orders and their lines."""
    orders, lines = sorted(scope.profile.schema.offered, key=lambda t: t.name != t.lines.orders)[:2]
    for star in list(select.find_all(exp.Star)):
        star.replace(column((lines.name, ROWS)))
    for distinct in list(select.find_all(exp.Distinct)):
        counted = [scope.names.column(orders.name, one.name) for one in distinct.expressions]
        if counted == [orders.lines.key]:
            distinct.replace(column((orders.name, ROWS)))


def _name(node: exp.Column, scope: Scope, leaves_keys_bare: bool) -> str:
    names, ref, via = scope.names, ref_of(node), node.meta["via"]
    if ref[1] == ROWS:
        if len(scope.profile.schema.offered) == 1:
            return ROWS
        return names.of_table[ref[0]] + ("" if function_of(node.parent) else ".*")
    name = names.of_column[ref]
    if node.parent_select.meta.get("is_full"):
        return f"{node.table.lower()}.{name}".lstrip(".")
    if via:
        return f"{names.of_column[via.table, via.columns[0]]}.{name}"
    is_a_key = all(are_joined_on(ref, other, scope) for other in names.columns(name))
    return name if leaves_keys_bare and is_a_key else names.written(ref)
