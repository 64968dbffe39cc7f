"""One expression of a short query, as the engine's SQL."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.arithmetic import SECONDS_IN
from agent_ama.meaning.short.dates import length_of_time, of_dates
from agent_ama.meaning.short.scope import Scope, ref_of
from agent_ama.meaning.short.syntax import (
    DURATIONS,
    GARBLED,
    PERIODS,
    RECURRING,
    call,
    function_of,
)
from agent_ama.support.text import spoken

Leaf = Callable[[exp.Expr], str | None]
Sql = Callable[[exp.Expr], str]
_BINDING_TIGHTLY = (exp.Mul, exp.Div, exp.Sub, exp.Mod, exp.Neg, exp.DPipe)
_INNERMOST = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\([^()]*\)""")
_ON_ENGINES = {
    "STDDEV": {"mysql": "STDDEV_SAMP({0})"},
    "MEDIAN": {"postgres": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {0})", "mysql": ""},
    "CORR": {"mysql": ""},
}


def to_sql(node: exp.Expr, scope: Scope, leaf: Leaf) -> str:
    """`leaf` gives the SQL of columns, and of whatever else the caller knows better."""
    sql = partial(to_sql, scope=scope, leaf=leaf)

    def translated(part: exp.Expr) -> exp.Expr:
        text = leaf(part) or _translated(part, scope, sql)
        if not text:
            return part
        is_operand = isinstance(part.parent, _BINDING_TIGHTLY)
        return exp.Var(this=_bracketed(text) if is_operand else text)

    return node.transform(translated).sql(scope.dialect)


def _bracketed(text: str) -> str:
    outline = text
    while (shorter := _INNERMOST.sub("x", outline)) != outline:
        outline = shorter
    return f"({text})" if re.search(r" [-+*/%|]", outline) else text


def _translated(node: exp.Expr, scope: Scope, sql: Sql) -> str | None:
    function, given = function_of(node), node.expressions
    if isinstance(node, exp.Select | exp.SetOperation):
        return scope.subquery(node, scope)
    if isinstance(node, exp.Div):
        is_a_product = isinstance(node.this.unnest(), exp.Mul)
        top = sql(node.this.unnest()) if is_a_product else _bracketed(sql(node.this))
        return divided(top, sql(node.expression.unnest()))
    if isinstance(node, exp.Not) and isinstance(node.this, exp.Is):
        return f"{sql(node.this.this)} IS NOT {sql(node.this.expression)}"
    if isinstance(node, exp.Like):  # Only some engines ignore capitals by themselves.
        like = exp.ILike if scope.dialect in ("duckdb", "postgres", "spark") else exp.Like
        sides = {side: exp.Var(this=sql(node.args[side])) for side in ("this", "expression")}
        return like(**sides, negate=node.args.get("negate")).sql(scope.dialect)
    if isinstance(node, exp.Add | exp.Sub) and _is_a_day(node.this, scope):
        return _moved(node, scope, sql)
    if (
        isinstance(node, exp.Predicate)
        and scope.declared_type(node.this) == "interval"
        and node.expression
        and node.expression.is_number
    ):
        raise ShortQueryError(
            f"Is that {spoken(node.this.name)} in seconds, minutes or hours? Say which."
        )
    if function in (*PERIODS, *RECURRING, "WEEKDAY_NUMBER", "TODAY"):
        return _period(function, given, scope, sql)
    if function in DURATIONS and given:
        return _duration(function, given, scope, sql)
    if function in ("BAND_NUMBER", "SERIAL_NUMBER"):
        return sql(given[0])
    if function == "BAND":
        return _band(node, sql)
    if function == "SIZE":  # A loss that halves has risen by 50%, and not fallen.
        return f"ABS({sql(given[0])})" if _may_be_negative(given[0], scope) else sql(given[0])
    if function:
        raise ShortQueryError(GARBLED)
    return None


def divided(top: str, bottom: str) -> str:
    """With its fraction, and blank rather than failing where there is nothing to divide by."""
    if re.fullmatch(r"[1-9]\d*(\.\d+)?", bottom):
        return f"{top} / {bottom if '.' in bottom else bottom + '.0'}"
    top = re.sub(r"^100 \*", "100.0 *", top)
    return f"{top if top.startswith('100.0 *') else f'1.0 * {top}'} / NULLIF({bottom}, 0)"


def aggregated(function: str, operands: str, scope: Scope) -> str:
    form = _ON_ENGINES.get(function, {}).get(scope.dialect, function + "({0})")
    if not form:
        wanted = "a median" if function == "MEDIAN" else "a correlation"
        raise ShortQueryError(f"{scope.database.title} has no function for {wanted}.")
    return form.format(operands)


def _may_be_negative(figure: exp.Expr, scope: Scope) -> bool:
    held = (scope.profile.column(ref_of(one)) for one in figure.find_all(exp.Column))
    numbers = (v for column in held for v in column.values if isinstance(v, int | float))
    return bool(figure.find(exp.Sub, exp.Neg)) or any(number < 0 for number in numbers)


def _is_a_day(node: exp.Expr, scope: Scope) -> bool:
    return function_of(node) == "TODAY" or scope.dates_in(node) is not None


def _moved(node: exp.Add | exp.Sub, scope: Scope, sql: Sql) -> str:
    """A date less another is a number of days, and a number moves it by so many."""
    day, other = node.this, node.expression
    if _is_a_day(other, scope):
        return sql(call("DAYS", other, day))
    if isinstance(other, exp.Interval):
        raise ShortQueryError(GARBLED)
    days = sql(exp.Neg(this=other.copy()) if isinstance(node, exp.Sub) else other)
    return of_dates("days after", scope.dialect, _moment(day, scope, sql), days)


def _has_times(node: exp.Expr, scope: Scope) -> bool:
    held = (scope.profile.column(ref_of(one)) for one in node.find_all(exp.Column))
    return any(text[11:].strip("0:.+Z") for column in held for text in column.texts[:50])


def _moment(node: exp.Expr, scope: Scope, sql: Sql) -> str:
    """Only SQLite and MySQL take text for a date."""
    is_text = node.is_string or bool(re.search("char|text|string", scope.declared_type(node)))
    if not is_text or scope.dialect in ("sqlite", "mysql"):
        return sql(node)
    is_clock = ref_of(node) and not scope.is_date(node) and scope.dialect != "spark"
    return f"CAST({sql(node)} AS {'TIME' if is_clock else 'TIMESTAMP'})"


def _period(function: str, given: list[exp.Expr], scope: Scope, sql: Sql) -> str:
    if function == "TODAY":
        return of_dates(function, scope.dialect)
    if not given:
        raise ShortQueryError(GARBLED)
    day, ref = given[0], ref_of(given[0])
    if ref and not scope.is_date(day) and scope.model.column(ref).role == "period":
        is_its_own = scope.model.column(ref).grain.startswith(function.lower().removesuffix("name"))
        if is_its_own or function == "WEEKDAY_NUMBER":  # The year of a column of years.
            return sql(day)
    if function == "DAY" and scope.declared_type(day) == "date" and not _has_times(day, scope):
        return sql(day)
    return of_dates(function, scope.dialect, _moment(day, scope, sql))


def _duration(unit: str, ends: list[exp.Expr], scope: Scope, sql: Sql) -> str:
    """Days are whole unless both ends have a time of day."""
    if not ends[1:] and _is_a_day(ends[0], scope):
        ends = [ends[0], call("TODAY")]
    if not ends[1:] and not _holds_durations(ends[0], scope):
        return _converted(unit, ends[0], scope, sql)
    if unit == "DAYS" and ends[1:] and not all(_has_times(end, scope) for end in ends):
        days = (sql(end if function_of(end) == "TODAY" else call("DAY", end)) for end in ends)
        return of_dates("days between", scope.dialect, *days)
    moments = [_moment(end, scope, sql) for end in ends[:2]]
    if unit in ("YEARS", "MONTHS"):
        return of_dates(unit, scope.dialect, *moments)
    if ends[1:] and scope.dialect in ("duckdb", "postgres"):  # Two dates differ by a bare number.
        moments = [
            text if "time" in scope.declared_type(end) else f"CAST({text} AS TIMESTAMP)"
            for end, text in zip(ends, moments, strict=False)
        ]
    return length_of_time(unit, scope.dialect, *moments)


def _holds_durations(node: exp.Expr, scope: Scope) -> bool:
    return bool(ref_of(node)) and scope.profile.column(ref_of(node)).kind not in (
        "integer",
        "number",
    )


def _converted(unit: str, number: exp.Expr, scope: Scope, sql: Sql) -> str:
    """`HOURS(minutes_spent)`, where the column's name says what it is in."""
    seconds = {str(name): count for name, count in SECONDS_IN.items()}
    ref = ref_of(number)
    stored = scope.model.column(ref).unit if ref else ""
    if not ref or stored not in seconds or unit.lower() not in seconds:
        raise ShortQueryError(f"I could not tell how to turn that into {unit.lower()}.")
    own, wanted = seconds[stored], seconds[unit.lower()]
    if own == wanted:
        return sql(number)
    return (
        f"{sql(number)} * {own // wanted}" if own > wanted else f"{sql(number)} / {wanted // own}.0"
    )


def _band(node: exp.Expr, sql: Sql) -> str:
    """With one number, where each band of that width starts. With more, its name."""
    value, *cuts = node.expressions
    if not cuts or not all(cut.is_number for cut in cuts):
        raise ShortQueryError("I could not tell where the bands should start. Give their limits.")
    subject, edges = sql(value), [sql(cut) for cut in sorted(cuts, key=lambda cut: cut.to_py())]
    if not edges[1:]:
        return f"FLOOR({divided(_bracketed(subject), edges[0])}) * {edges[0]}"
    middle = (f"'{low} to under {high}'" for low, high in pairwise(edges))
    names = [f"'under {edges[0]}'", *middle, f"'{edges[-1]} or more'"]
    tests = [*(f"{subject} < {edge}" for edge in edges), f"{subject} >= {edges[-1]}"]
    cases = (f"WHEN {test} THEN {name}" for test, name in zip(tests, names, strict=True))
    return f"CASE {' '.join(cases)} END"
