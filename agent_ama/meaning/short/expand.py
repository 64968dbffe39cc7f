"""Turn a short query into ordinary SQL for the user's engine. See docs/short-queries.md."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.corrections import ColumnRef
from agent_ama.errors import ShortQueryError
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.full import bind_full, full_sql
from agent_ama.meaning.short.request import request_of
from agent_ama.meaning.short.scope import Scope
from agent_ama.meaning.short.select import select_sql
from agent_ama.meaning.short.syntax import GARBLED, parse


@dataclass(frozen=True)
class Expansion:
    """`notes` and `doubts` are for the user. Had the tables in `passed_over` been preferred, the
    query would differ. `unknown_values` are compared with a column that does not hold them."""

    sql: str
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    unknown_values: tuple[tuple[ColumnRef, str], ...] = ()


def expand(short: str, model: DataModel, preferred: Sequence[str] = ()) -> Expansion:
    """A name that several tables would fit equally goes to the first of `preferred`.

    Raises ShortQueryError, whose words are for the user.
    """
    scope = scope_for(model, preferred)
    tree = parse(short, scope.names.words)
    try:
        bind_full(tree, scope)
        sql = _query_sql(tree, scope, is_shown=True)
    except (SqlglotError, RecursionError) as error:
        raise ShortQueryError(GARBLED) from error
    return Expansion(
        sql,
        tuple(dict.fromkeys(scope.notes)),
        tuple(dict.fromkeys(scope.doubts)),
        tuple(scope.passed_over),
        tuple(dict.fromkeys(scope.unknown_values)),
    )


def scope_for(model: DataModel, preferred: Sequence[str] = ()) -> Scope:
    return Scope(model, _query_sql, preferred)


def _query_sql(query: exp.Expr, scope: Scope, *, is_shown: bool = False) -> str:
    if isinstance(query, exp.SetOperation):
        return _combined(query, scope)
    if not isinstance(query, exp.Select):
        return _query_sql(query.this, scope)
    if query.meta.get("is_full"):
        return full_sql(query, scope)
    request = request_of(query.copy(), scope)
    if isinstance(query.parent, exp.Subquery) and isinstance(query.parent.parent, exp.In):
        request.items = request.items[:1]  # The rest is what it was ranked by.
        # One blank in the list would make NOT IN true of nothing.
        blanks = filter(scope.has_blanks, request.plain_items[:1])
        request.tests += [key.is_(exp.null()).not_() for key in blanks]
    is_by_value = bool(query.meta.get("is_by_value"))
    sql = select_sql(request, scope, is_shown=is_shown, is_by_value=is_by_value)
    is_a_list = query.parent and isinstance(query.parent.parent, exp.In)
    if is_a_list and request.limit and scope.dialect == "mysql":  # It takes no LIMIT there.
        return f"SELECT * FROM ({sql}) listed"
    return sql


def _combined(query: exp.SetOperation, scope: Scope) -> str:
    def side(part: exp.Expr) -> str:
        sql = _query_sql(part, scope)
        is_whole = sql.startswith("WITH") or isinstance(part, exp.Subquery)
        return f"SELECT * FROM ({sql}) t" if is_whole else sql

    word = query.key.upper() + ("" if query.args.get("distinct") else " ALL")
    ending = (query.args.get(part) for part in ("order", "limit"))
    rest = "".join(f" {clause.sql(scope.dialect)}" for clause in ending if clause)
    return f"{side(query.this)} {word} {side(query.expression)}{rest}"
