"""A SELECT with its own FROM and joins. Only its names and functions need translating."""

from sqlglot import exp

from agent_ama.errors import UnknownNameError
from agent_ama.meaning.short.expressions import aggregated, to_sql
from agent_ama.meaning.short.periods import with_periods
from agent_ama.meaning.short.scope import Scope
from agent_ama.meaning.short.syntax import AGGREGATES, condition_of, function_of, operands
from agent_ama.support.text import spoken


def is_full(select: exp.Select, scope: Scope) -> bool:
    source = select.args.get("from_")
    if not source:
        return False
    is_one_table = isinstance(source.this, exp.Table) and not select.args.get("joins")
    is_stored = is_one_table and not source.this.alias and _stored(source.this, scope)
    has_more = select.args.get("with_") or select.find(exp.Window)
    return not is_stored or bool(has_more)


def _stored(table: exp.Table, scope: Scope) -> str | None:
    named = {cte.alias.lower() for cte in table.root().find_all(exp.CTE)}
    found = None if table.name.lower() in named else scope.names.table(table.name)
    return found.name if found else None


def bind_full(tree: exp.Expr, scope: Scope) -> None:
    """Mark the stored tables and columns, while each subquery can still see those round it."""
    for select in [one for one in tree.find_all(exp.Select) if is_full(one, scope)]:
        select.meta["is_full"] = True
        for node in (one for one in select.find_all(exp.Table) if one.parent_select is select):
            node.meta["stored"] = _stored(node, scope)
            named = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
            if not node.meta["stored"] and node.name.lower() not in named:
                raise UnknownNameError(spoken(node.name))
    for column in tree.find_all(exp.Column):
        if column.parent_select and column.parent_select.meta.get("is_full"):
            _bind_column(column, scope)


def _bind_column(node: exp.Column, scope: Scope) -> None:
    select = node.parent_select
    while select:
        for table in select.find_all(exp.Table):
            stored = table.meta.get("stored") if table.parent_select is select else None
            is_named = node.table.lower() in ("", table.alias_or_name.lower())
            if stored and is_named and (name := scope.names.column(stored, node.name)):
                node.meta.update(ref=(stored, name), via=None)
                return
        select = select.parent_select
    if not node.is_star and (refs := scope.names.columns(node.name)):
        aliases = {alias.alias.lower() for alias in node.root().find_all(exp.Alias)}
        if node.name.lower() not in aliases:  # It comes out of a subquery under its stored name.
            node.meta.update(ref=refs[0], via=None)


def full_sql(select: exp.Expr, scope: Scope) -> str:
    quote = scope.database.quote
    select = select.transform(lambda node: with_periods(node, scope))
    for ordered in select.find_all(exp.Ordered):
        ordered.set("nulls_first", False)

    def sql(node: exp.Expr) -> str:
        return to_sql(node, scope, leaf)

    def leaf(node: exp.Expr) -> str | None:
        function = function_of(node)
        if isinstance(node, exp.Table) and (stored := node.meta.get("stored")):
            is_bare = not node.alias and quote(stored) == quote(node.name)
            return quote(stored) + ("" if is_bare else f" {quote(node.alias_or_name.lower())}")
        if isinstance(node, exp.Column) and (ref := node.meta.get("ref")):
            return (f"{quote(node.table.lower())}." if node.table else "") + quote(ref[1])
        if isinstance(node, exp.Identifier):
            return quote(node.name.lower())
        if function == "RANK" and not node.expressions:
            return "RANK()"
        if function in AGGREGATES and node.expressions:
            values, test = list(map(sql, operands(node))), condition_of(node)
            if test:
                distinct = "DISTINCT " * values[0].startswith("DISTINCT ")
                value = values[0].removeprefix(distinct) if values[0] != "*" else "1"
                values[0] = f"{distinct}CASE WHEN {sql(test)} THEN {value} END"
            return aggregated(function, ", ".join(values), scope)
        return None

    for part in list(select.iter_expressions()):
        for child in [part] if part.arg_key == "expressions" else _leaves(part):
            child.replace(exp.Var(this=sql(child)))
    return select.sql(scope.dialect)


def _leaves(clause: exp.Expr) -> list[exp.Expr]:
    """What a clause holds, down to where sqlglot no longer looks inside to write it."""
    holders = (exp.With, exp.CTE, exp.From, exp.Join, exp.Order, exp.Ordered, exp.Where, exp.Group,
               exp.Having, exp.Limit, exp.Offset, exp.Distinct, exp.TableAlias)  # fmt: skip
    if not isinstance(clause, holders):
        return [clause]
    return [leaf for child in clause.iter_expressions() for leaf in _leaves(child)]
