"""Edits to a draft that carry values up through subqueries, and that count a row only once."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import group_keys, unique_keys
from agent_ama.checks.sql.join_edits import column_of, identifier
from agent_ama.checks.sql.rows_read import with_its_ctes
from agent_ama.meaning.rows import merges_rows
from agent_ama.sources.query import Relation
from agent_ama.support.text import unique_names

_ROWS = "each_row"


def export(draft: CheckContext, relation: Relation, value: exp.Expr, name: str) -> exp.Column:
    """Have a subquery also give `value`, and return the column that reads it."""
    select = relation.subquery
    assert isinstance(select, exp.Select) and select.parent
    name = unique_names([*select.named_selects, *select.parent.alias_column_names, name])[-1]
    select.append("expressions", exp.alias_(value.copy(), identifier(draft, name)))
    if select.parent.alias_column_names:
        select.parent.args["alias"].append("columns", identifier(draft, name))
    return column_of(draft, relation, name)


def beside(draft: CheckContext, column: exp.Expr, value: exp.Expr, name: str) -> exp.Expr:
    """Carry `value`, written where `column` has its source, up to where `column` is."""
    query = draft.query
    relation = query.owner(column) if isinstance(column, exp.Column) else None
    behind = query.output_of(relation, column.name) if relation else None
    if not relation or behind is None:
        return value.copy()
    return export(draft, relation, beside(draft, behind.unnest(), value, name), name)


def row_key(context: CheckContext, relation: Relation) -> list[exp.Expr]:
    """Columns that tell the rows of a stored table apart; none if nothing does."""
    if not relation.table:
        return []
    names = next(iter(unique_keys(context, relation)), ())
    if not names and not relation.table.is_view and context.query.dialect in ("sqlite", "duckdb"):
        names = ("rowid",)
    return [column_of(context, relation, name) for name in names]


def identity(draft: CheckContext, column: exp.Column) -> list[exp.Expr]:
    """Values that tell apart the rows that `column` first came from; none if that is unknown."""
    query = draft.query
    relation = query.owner(column)
    inner = relation.subquery if relation else None
    if not relation or not isinstance(inner, exp.Select):
        return row_key(draft, relation) if relation else []
    if inner.args.get("distinct"):
        return [column_of(draft, relation, name) for name in inner.named_selects]
    if merges_rows(inner):
        keys = group_keys(query, inner)
    else:
        behind = query.output_of(relation, column.name)
        parts = [identity(draft, c) for c in behind.find_all(exp.Column)] if behind else []
        keys = [key for part in parts for key in part] if all(parts) else []
    return [export(draft, relation, key, "row_key") for key in dict.fromkeys(keys)]


def spans_groups(draft: CheckContext, select: exp.Select, row: Sequence[exp.Expr]) -> bool:
    """Whether some row, told apart by these values, falls into more than one of its groups."""
    values = [*row, *group_keys(draft.query, select)]
    names = [f"key_{n}" for n in range(len(values))]
    outputs = [value.as_(name) for value, name in zip(values, names, strict=True)]
    select.set("expressions", outputs)
    for clause in ("group", "having", "qualify", "order", "limit", "offset"):
        select.set(clause, None)
    pairs = with_its_ctes(select).distinct().subquery(_ROWS)
    spanning = exp.select("1").from_(pairs).where(f"{names[0]} IS NOT NULL")
    spanning = spanning.group_by(*names[: len(row)]).having("COUNT(*) > 1").limit(1)
    result = draft.prober(draft.text(spanning))
    return bool(result and result.rows)


@dataclass(frozen=True)
class Once:
    """`term` is to count once for each value of `per`, in the first row by `order`."""

    term: exp.Expr
    per: Sequence[exp.Expr]
    order: Sequence[exp.Ordered] = ()


def count_once(draft: CheckContext, select: exp.Select, wanted: Sequence[Once]) -> None:
    """Number the joined rows in a subquery, and let each term count only in the first."""
    keys = group_keys(draft.query, select)
    windows = [_numbering([*keys, *once.per], once) for once in wanted]
    inner = exp.Select(expressions=_lift_columns(draft, select))
    numbers = {w: f"rn{n}" for n, w in enumerate(dict.fromkeys(windows), 1)}
    inner.select(*(window.as_(name) for window, name in numbers.items()), copy=False)
    for clause in ("from_", "joins", "where"):
        moved = select.args.get(clause)
        select.set(clause, None)
        inner.set(clause, moved)
    select.from_(inner.subquery(_ROWS, copy=False), copy=False)
    for once, window in zip(wanted, windows, strict=True):
        first = exp.case().when(exp.column(numbers[window], _ROWS).eq(1), once.term.copy())
        is_whole = isinstance(once.term.parent, exp.AggFunc)
        once.term.replace(first if is_whole else first.else_(exp.Literal.number(0)))


def _numbering(partition: Sequence[exp.Expr], once: Once) -> exp.Window:
    order = once.order or [exp.Ordered(this=once.per[0].copy(), desc=True, nulls_first=False)]
    return exp.Window(
        this=exp.RowNumber(),
        partition_by=[key.copy() for key in dict.fromkeys(partition)],
        order=exp.Order(expressions=[key.copy() for key in order]),
        over="OVER",
    )


def _lift_columns(draft: CheckContext, select: exp.Select) -> list[exp.Expr]:
    """Point the columns used after FROM and WHERE at a subquery, and return what it must give."""
    query = draft.query
    later = [select.args.get(clause) for clause in ("group", "having", "qualify", "order")]
    clauses: list[exp.Expr] = [*select.selects, *filter(None, later)]
    uses: dict[exp.Column, list[exp.Column]] = {}
    for clause in clauses:
        for column in clause.find_all(exp.Column):
            owner = query.owner(column)
            if owner and owner.node.parent_select is select and query.meaning(column) is column:
                original = column_of(draft, owner, column.name)
                if not owner.table:  # Only the query knows whether the name needs its quotes.
                    original.set("this", column.this.copy())
                uses.setdefault(original, []).append(column)
    outputs: list[exp.Expr] = []
    for original, name in zip(uses, unique_names([c.name for c in uses]), strict=True):
        is_renamed = name != original.name
        label = identifier(draft, name) if is_renamed else original.this
        outputs.append(original.as_(label.copy()) if is_renamed else original)
        for column in uses[original]:
            column.set("this", label.copy())
            column.set("table", exp.to_identifier(_ROWS))
            column.set("db", None)
    return outputs
