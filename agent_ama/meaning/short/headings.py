"""A name for each column of a result that the engine would name by its SQL."""

from collections.abc import Sequence

from sqlglot import exp

from agent_ama.meaning.short.names import snake_case
from agent_ama.meaning.short.scope import ROWS, Scope, ref_of
from agent_ama.meaning.short.syntax import (
    AGGREGATES,
    DURATIONS,
    arguments,
    function_of,
    operands,
    per,
)
from agent_ama.support.text import singular, unique_names

_WORDS = {
    "MONTHNAME": "month", "SHARE": "percent", "GROWTH": "growth_percent", "RANK": "place",
    "RUNNING": "running_total", "MOVING": "moving_average", "SUM": "total", "AVG": "average",
    "MIN": "lowest", "MAX": "highest", "STDDEV": "deviation", "CORR": "correlation",
}  # fmt: skip


def headings(
    items: Sequence[exp.Expr], given: dict[exp.Expr, str], scope: Scope, *, for_all: bool
) -> list[str]:
    """Empty where the engine's own will do, unless `for_all`. None hides another stored column."""
    tables = {ref[0] for item in items for one in item.walk() if (ref := ref_of(one))}
    stored = [ref[1] for item in items if (ref := ref_of(item))]
    found = []
    for item in items:
        name, ref = given.get(item), ref_of(item)
        if ref and not name:
            is_shared = stored.count(ref[1]) > 1
            owner = (
                item.meta["via"].columns[0] if item.meta["via"] else scope.model.table(ref[0]).noun
            )
            name = snake_case(f"{owner} {ref[1]}") if is_shared else ref[1] * for_all
        elif not name and (for_all or not _is_plain(item)):
            name = heading_of(item, scope)
            if any(scope.model.table(table).table.column(name) for table in tables):
                name = f"the_{name}"
        found.append(name or "")
    return [new if old else "" for old, new in zip(found, unique_names(found), strict=True)]


def names_for(items: Sequence[exp.Expr], scope: Scope) -> dict[exp.Expr, str]:
    """For the columns of a subquery, which "How" speaks of by these names."""
    names = map(snake_case, headings(items, {}, scope, for_all=True))
    return dict(zip(items, map(scope.database.quote, unique_names(list(names))), strict=True))


def named(sql: str, name: str) -> str:
    return f"{sql} AS {name}" if name and sql != name else sql


def _is_plain(item: exp.Expr) -> bool:
    """The table's heading for it comes from what it is, as in "Total sales"."""
    if function_of(item) in AGGREGATES and not per(item):
        return not arguments(item)[1:] and isinstance(operands(item)[0], exp.Column | exp.Distinct)
    return False


def heading_of(item: exp.Expr, scope: Scope) -> str:
    function = function_of(item) or item.meta.get("function", "")
    if measure := item.meta.get("measure") or item.meta.get("heading"):
        return snake_case(measure)
    if isinstance(item, exp.Distinct):
        return heading_of(item.expressions[0], scope)
    if ref := ref_of(item):
        return scope.names.of_table[ref[0]] if ref[1] == ROWS else scope.names.of_column[ref]
    if function == "BAND":
        return heading_of(item.expressions[0], scope) + (
            "_band" if item.expressions[2:] else "_from"
        )
    if function in ("YEARS", "MONTHS"):  # As a heading, either would be taken for a period.
        return (
            "age"
            if function == "YEARS" and function_of(item.expressions[-1]) == "TODAY"
            else f"whole_{function.lower()}_between"
        )
    if function not in AGGREGATES:
        is_a_ratio = isinstance(item, exp.Div) and not function
        return _WORDS.get(function, function.lower()) or ("ratio" if is_a_ratio else "amount")
    operand = operands(item)[0]
    subject = heading_of(operand, scope).removeprefix("total_").removeprefix("number_of_")
    if function == "SUM" and (operand.meta.get("measure") or function_of(operand) in DURATIONS):
        return subject
    word = "number_of" if function == "COUNT" else _WORDS.get(function, function.lower())
    return "_".join(
        [word, subject, *(f"per_{singular(heading_of(key, scope))}" for key in per(item)[:1])]
    )
