"""One SELECT of a short query, with its names found and its shorthand spelt out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.binding import bind
from agent_ama.meaning.short.groups import plain_parts
from agent_ama.meaning.short.loose_forms import (
    as_meant,
    picking_one_group,
    ranked_by,
    with_one_time_axis,
    without_tested_shares,
)
from agent_ama.meaning.short.periods import note_empty_periods, with_periods, with_years_named
from agent_ama.meaning.short.scope import Scope
from agent_ama.meaning.short.shorthand import (
    against_all_rows,
    as_a_ratio,
    as_plain_figures,
    with_figures_tested,
    with_subject,
)
from agent_ama.meaning.short.syntax import (
    AGGREGATES,
    GARBLED,
    function_of,
    is_figure,
    own_nodes,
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
    _rewrite(select, lambda node: as_meant(node, select, scope))
    without_tested_shares(select)
    with_one_time_axis(select)
    with_years_named(select)
    _rewrite(select, lambda node: with_stored_values(with_periods(node, scope), scope))
    _rewrite(select, lambda node: with_subject(node, select, scope))
    _rewrite(select, as_plain_figures)
    note_empty_periods(select, scope)
    _rewrite(select, lambda node: as_a_ratio(node, scope))
    tests, having = (list(conjuncts(select.args.get(part))) for part in ("where", "having"))
    of_groups = [test for test in tests if is_figure(test) and not plain_parts(test)]
    of_groups += picking_one_group(tests, select)
    tests = [test for test in tests if test not in of_groups]
    of_rows = [test for test in tests if not is_figure(test)]
    _rewrite(select, lambda node: with_figures_tested(node, of_rows, scope))
    items = [item.unalias() for item in select.expressions]
    order, each, group = (select.args.get(part) for part in ("order", "qualify", "group"))
    return Request(
        items=items,
        tests=[against_all_rows(test, of_rows) for test in tests],
        having=[*of_groups, *(test for test in having if is_figure(test) or plain_parts(test))],
        order=[
            (ranked_by(_item(o.this, items), o, items, scope), bool(o.args.get("desc")))
            for o in _listed(order)
        ],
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
