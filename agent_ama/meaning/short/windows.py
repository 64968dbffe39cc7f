"""Figures that set one group against the others: shares, growth, running totals and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.expressions import aggregated, to_sql
from agent_ama.meaning.short.groups import Groups, figures_in
from agent_ama.meaning.short.scope import Scope
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    AGGREGATES,
    PERIODS,
    arguments,
    call,
    function_of,
    own_nodes,
    per,
)

_IN_A_YEAR = {"YEAR": 1, "QUARTER": 4, "MONTH": 12}
_OVER_TIME = ("GROWTH", "CHANGE", "RUNNING", "MOVING")


def is_across_groups(node: exp.Expr) -> bool:
    function = function_of(node)
    return function in ACROSS_GROUPS or (function in AGGREGATES and node not in figures_in(node))


def looks_across_groups(*nodes: exp.Expr) -> bool:
    return any(is_across_groups(one) for node in nodes for one in own_nodes(node))


def runs_over_time(*nodes: exp.Expr) -> bool:
    return any(function_of(one) in _OVER_TIME for node in nodes for one in own_nodes(node))


def serial_number(period: exp.Expr) -> exp.Expr | None:
    """One more for each year, quarter or month, so that a missing one shows."""
    if not (parts := _IN_A_YEAR.get(function_of(period))):
        return None
    year, month = (call(part, period.expressions[0]) for part in ("YEAR", "MONTHNAME"))
    quarter = exp.Floor(this=(month - 1).div(3))
    return call("SERIAL_NUMBER", year if parts == 1 else year * parts + (month if parts == 12 else quarter))


def time_among(keys: Sequence[exp.Expr], scope: Scope) -> exp.Expr | None:
    """The finest period, or else a date, or else the first key."""
    periods = [key for key in keys if function_of(key) in PERIODS]
    finest = max(periods, key=lambda key: PERIODS.index(function_of(key)), default=None)
    return finest or next(iter([*filter(scope.is_date, keys), *keys]), None)


@dataclass(frozen=True)
class Windows:
    """Series run along `time`, one for each of `others`. `serial` is given if some have gaps."""

    scope: Scope
    groups: Groups
    time: exp.Expr | None
    others: Sequence[exp.Expr]
    serial: exp.Expr | None = None

    def sql(self, node: exp.Expr) -> str:
        return to_sql(node, self.scope, self._leaf)

    def _leaf(self, node: exp.Expr) -> str | None:
        if node in self.groups.known or not is_across_groups(node):
            return self.groups.known.get(node)
        function, (figure, *rest) = function_of(node), arguments(node)
        if self.time is None:
            raise ShortQueryError("I could not tell what to break that down by. Say by what.")
        value, within = self.sql(figure), self._partition(per(node))
        if function in AGGREGATES:
            return f"{aggregated(function, value, self.scope)} OVER ()"
        if function == "SHARE":
            whole = exp.Var(this=f"SUM({value}) OVER ({within.strip()})")
            return self.sql((exp.Literal.number(100) * figure).div(whole))
        if function == "RANK":
            order = sorted_by(
                value, self.scope, descends=True, may_be_blank=self.scope.has_blanks(figure)
            )
            return f"RANK() OVER ({within}ORDER BY {order})"
        series = f"{self._partition(self.others)}ORDER BY {self.sql(self.time)}"
        if function == "RUNNING":
            return f"SUM({value}) OVER ({series})"
        if function == "MOVING":
            earlier = max(int(rest[0].name) - 1, 0) if rest and rest[0].is_int else 2
            return f"AVG({value}) OVER ({series} ROWS BETWEEN {earlier} PRECEDING AND CURRENT ROW)"
        return self._against_the_last(function, figure, series)

    def _against_the_last(self, function: str, figure: exp.Expr, series: str) -> str:
        last = f"LAG({self.sql(figure)}) OVER ({series})"
        if self.serial:
            number = self.sql(self.serial)
            last = f"CASE WHEN LAG({number}) OVER ({series}) = {number} - 1 THEN {last} END"
        change = figure - exp.Var(this=last)
        if function == "CHANGE":
            return self.sql(change)
        size = f"ABS({last})" if self.sql(call("SIZE", figure)) != self.sql(figure) else last
        return self.sql((exp.Literal.number(100) * change).div(exp.Var(this=size)))

    def _partition(self, keys: Sequence[exp.Expr]) -> str:
        return f"PARTITION BY {', '.join(map(self.sql, keys))} " if keys else ""


def sorted_by(value: str, scope: Scope, *, descends: bool, may_be_blank: bool) -> str:
    """Blanks come last."""
    plain = f"{value} DESC" if descends else value
    blanks_come_first = {"duckdb": False, "postgres": descends}.get(scope.dialect, not descends)
    if not (may_be_blank and blanks_come_first):
        return plain
    return f"{value} IS NULL, {plain}" if scope.dialect == "mysql" else f"{plain} NULLS LAST"
