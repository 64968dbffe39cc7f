"""Follow a SELECT down to the stored columns that it works on, and bring others up from there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import conditions, group_keys
from agent_ama.checks.sql.row_edits import export
from agent_ama.checks.sql.rows_read import with_its_ctes
from agent_ama.events import Row
from agent_ama.meaning.rows import merges_rows
from agent_ama.sources.query import Query, Relation
from agent_ama.sources.schema import Table

_MAX_DEPTH = 8


@dataclass(frozen=True)
class Stored:
    """A column of a stored table, as one FROM item reads it."""

    relation: Relation
    table: Table
    name: str


def stored_in(
    query: Query, nodes: Iterable[exp.Expr], *, past_merges: bool = False, depth: int = 0
) -> Iterator[Stored]:
    """Not those behind a subquery that merges rows, unless asked: its rows are other things."""
    for node in nodes if depth < _MAX_DEPTH else ():
        for column in node.dfs(prune=lambda part: isinstance(part, exp.Query)):
            relation = query.owner(column) if isinstance(column, exp.Column) else None
            if not relation:
                continue
            inner = relation.subquery
            if relation.table and (found := relation.table.column(column.name)):
                yield Stored(relation, relation.table, found.name)
            elif isinstance(inner, exp.Select) and (past_merges or not merges_rows(inner)):
                behind = filter(None, [query.output_of(relation, column.name)])
                yield from stored_in(query, behind, past_merges=past_merges, depth=depth + 1)


def selects_under(query: Query, select: exp.Select, depth: int = 0) -> Iterator[exp.Select]:
    """Itself, and the subqueries whose rows it takes one for one."""
    yield select
    for relation in query.relations(select) if depth < _MAX_DEPTH else ():
        if isinstance(relation.subquery, exp.Select) and not merges_rows(relation.subquery):
            yield from selects_under(query, relation.subquery, depth + 1)


def choosing_columns(query: Query, select: exp.Select) -> list[Stored]:
    """Those that decide which rows a SELECT takes, and into which group."""
    tests = [term for each in selects_under(query, select) for term in conditions(each)]
    return list(stored_in(query, [*tests, *group_keys(query, select)]))


def values_in(node: exp.Expr) -> list[exp.Column]:
    """The columns that give an expression its value, and do not only decide whether it counts."""
    nodes = node.dfs(prune=lambda part: isinstance(part, exp.Predicate | exp.Query))
    return [part for part in nodes if isinstance(part, exp.Column)]


def carry(
    draft: CheckContext, select: exp.Select, item: exp.Expr, value: exp.Expr
) -> exp.Expr | None:
    """`value` is written where the FROM item `item` is in reach. Give it to `select`, above."""
    for relation in draft.query.relations(select):
        if relation.node is item:
            return value
        below = relation.subquery
        if isinstance(below, exp.Select) and (inner := carry(draft, below, item, value)):
            return export(draft, relation, inner, "carried")
    return None


def first_group(
    draft: CheckContext, select: exp.Select, figures: list[exp.Expr], test: exp.Expr
) -> Row | None:
    """These figures, for the first of the SELECT's groups that passes the test."""
    select.select(*(figure.copy() for figure in figures), copy=False).having(test, copy=False)
    for clause in ("order", "offset"):
        select.set(clause, None)
    result = draft.prober(draft.text(with_its_ctes(select).limit(1)))
    return result.rows[0][-len(figures) :] if result and result.rows else None
