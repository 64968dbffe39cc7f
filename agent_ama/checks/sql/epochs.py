"""Times kept as a count since some origin, and read on the wrong scale or from the wrong one."""

import operator
from collections.abc import Callable, Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.sources.epochs import Epoch, epoch_of
from agent_ama.support.text import spoken

_ARITHMETIC: dict[type[exp.Expr], Callable[[float, float], float]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: operator.truediv,
    exp.IntDiv: operator.floordiv,
}
_SQLITE_FUNCTIONS = {"date", "datetime", "time", "julianday", "strftime"}
_TICKS = {
    "timestamp_seconds": 1,
    "timestamp_millis": 10**3,
    "timestamp_micros": 10**6,
    "make_timestamp_ns": 10**9,
}
_WANTS_A_DATE = (exp.Year, exp.Month, exp.Day, exp.Quarter, exp.Extract, exp.TimeToStr,
                 exp.TimestampTrunc, exp.DateTrunc, exp.Date, exp.TsOrDsToTimestamp)  # fmt: skip


def misread_epoch(context: CheckContext) -> Iterator[Finding]:
    """Milliseconds read as seconds put every order in the year 55,000."""
    for column in list(context.query.tree.find_all(exp.Column)):
        held = context.column(column)
        if held.kind not in ("integer", "number"):
            continue
        value = column.parent if isinstance(column.parent, exp.Min | exp.Max) else column
        whole: exp.Expr = value
        while isinstance(whole.parent, (*_ARITHMETIC, exp.Paren)) or _is_numeric_cast(whole.parent):
            assert whole.parent
            whole = whole.parent
        ticks = _ticks_expected(context, whole)
        numbers = sorted(n for n in held.values if isinstance(n, int | float) and n)
        if ticks is None or not numbers or not (epoch := _epoch_of(context, column, numbers)):
            continue
        typical = numbers[len(numbers) // 2]
        read = _evaluate(whole, value, typical)
        if read is None or (ticks and not epoch.is_absurd(read / ticks)):
            continue
        seconds = epoch.in_seconds(context.text(value))
        yield context.repair(
            partial(_read_as, context, whole, seconds, ticks),
            f"{column.name} holds {epoch.name}.",
            f"The {spoken(column.name)} was read as {epoch.name}, since the query's own reading "
            "gave impossible dates.",
        )


def _is_numeric_cast(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.NUMERIC_TYPES)


def _ticks_expected(context: CheckContext, number: exp.Expr) -> int | None:
    """How many make a second where it stands; 0 where a date is expected, None if no time is."""
    user = number.parent
    if isinstance(user, exp.UnixToTime | exp.UnixToStr):
        return int(10 ** int(user.text("scale") or 0))
    if isinstance(user, exp.Anonymous):
        name, words = user.name.lower(), {part.name.lower() for part in user.expressions}
        if name in _SQLITE_FUNCTIONS and context.query.dialect == "sqlite":
            return 1 if words & {"unixepoch", "auto"} else 0
        return 0 if name == "date_part" else _TICKS.get(name)
    if isinstance(user, exp.Date) and user.text("zone") == "unixepoch":
        return 1
    if isinstance(user, exp.Cast):
        return 0 if user.to.is_type(*exp.DataType.TEMPORAL_TYPES) else None
    if isinstance(user, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
        bound = user.args.get("low") or user.expression
        if bound.is_string and bound.name[:4].isdigit() and bound.name[4:5] == "-":
            return 0
        bound = bound.this if _is_numeric_cast(bound) else bound
        return 1 if _gives_unix_seconds(bound) else None
    return 0 if isinstance(user, _WANTS_A_DATE) else None


def _gives_unix_seconds(call: exp.Expr) -> bool:
    if isinstance(call, exp.Anonymous):
        is_formatted = call.expressions and call.expressions[0].name == "%s"
        return bool(is_formatted) or call.name.lower() in ("unixepoch", "unix_timestamp")
    return isinstance(call, exp.TimeToUnix) or call.text("format") == "%s"


def _epoch_of(context: CheckContext, column: exp.Column, numbers: list[float]) -> Epoch | None:
    ref = context.ref(column)
    table = context.query.schema.table(ref[0]) if ref else None
    return epoch_of(numbers, is_core_data=bool(table and table.column("Z_PK")))


def _evaluate(node: exp.Expr, value: exp.Expr, number: float) -> float | None:
    """What the arithmetic gives when `value` is `number`; None if more than constants go in."""
    if node is value:
        return number
    if node.is_number:
        return float(node.to_py())
    if isinstance(node, exp.Paren | exp.Cast):
        return _evaluate(node.this, value, number)
    if type(node) not in _ARITHMETIC:
        return None
    left, right = (_evaluate(side, value, number) for side in (node.this, node.expression))
    return None if left is None or not right else _ARITHMETIC[type(node)](left, right)


def _read_as(context: CheckContext, whole: exp.Expr, seconds: str, ticks: int) -> None:
    dialect = context.query.dialect
    if ticks and dialect == "sqlite":
        # Without a cast, SQLite would not compare the number with strftime's text.
        meant = f"CAST({seconds} AS INTEGER)"
    elif ticks:
        meant = seconds if ticks == 1 else f"CAST(({seconds}) * {ticks} AS BIGINT)"
    elif dialect == "sqlite":
        meant = f"DATETIME({seconds}, 'unixepoch')"
    elif dialect == "duckdb":
        meant = f"EPOCH_MS(CAST(({seconds}) * 1000 AS BIGINT))"
    else:
        meant = context.text(exp.UnixToTime(this=context.expression(seconds)))
    whole.replace(context.expression(meant))
