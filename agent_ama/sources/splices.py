"""Edits to the text of a query, which leave the rest of it exactly as it was written."""

from collections.abc import Iterable

from sqlglot import exp

from agent_ama.errors import QueryError
from agent_ama.sources.dialects import Dialect
from agent_ama.sources.schema import Table

Splice = tuple[int, int, str]


def spliced(sql: str, splices: Iterable[Splice]) -> str:
    for start, end, text in sorted(splices, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def in_place_of(first: exp.Expr, last: exp.Expr, text: str) -> Splice:
    return first.meta["start"], last.meta["end"] + 1, text


def table_as(node: exp.Expr, table: Table, outputs: str, dialect: Dialect) -> Splice:
    """The table where `node` names it, or with `outputs` a subquery that gives those.

    The name is written out exactly, so that the engine cannot take it for another table.
    """
    first, last = node.args.get("db") or node.this, node.this
    if "start" not in first.meta or "end" not in last.meta:
        raise QueryError(f"write the name {table.name} without single quotes")
    stored = ".".join(dialect.quoted(part) for part in (table.namespace, table.bare_name) if part)
    if outputs:
        alias = "" if node.alias else f" AS {last.sql(dialect.name)}"
        stored = f"(SELECT {outputs} FROM {stored}){alias}"
    return in_place_of(first, last, stored)


def is_a_cte(table: exp.Expr, dialect: Dialect) -> bool:
    """Only within reach of the WITH that defines it; elsewhere the name means the stored table."""

    def key(name: exp.Identifier) -> str:
        return name.name.lower() if dialect.name != "mysql" and not name.quoted else name.name

    in_reach: list[exp.Expr] = []
    node = table
    while (parent := node.parent) and not table.text("db"):
        if isinstance(parent, exp.With):
            in_reach += parent.expressions[: node.index]
            # Inside its own definition, a name means the CTE only after the UNION.
            later_arm = node.this.expression if isinstance(node.this, exp.Union) else exp.null()
            if parent.args.get("recursive") and any(part is table for part in later_arm.walk()):
                in_reach.append(node)
        elif (clause := parent.args.get("with_")) and clause is not node:
            in_reach += clause.expressions
        node = parent
    return any(key(cte.args["alias"].this) == key(table.this) for cte in in_reach)
