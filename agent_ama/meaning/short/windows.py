"""Figures that set one group against the others: shares, growth, running totals and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.expressions import aggregated, to_sql
from agent_ama.meaning.short.groups import Grouping, Groups, figures_in
from agent_ama.meaning.short.scope import Scope, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    AGGREGATES,
    PERIODS,
    arguments,
    call,
    function_of,
    operands,
    own_nodes,
    per,
)

_IN_A_YEAR = {"YEAR": 1, "QUARTER": 4, "MONTH": 12}
_A_MONDAY = "1900-01-01"
_OVER_TIME = ("GROWTH", "CHANGE", "RUNNING", "MOVING")


def is_across_groups(node: exp.Expr) -> bool:
    function = function_of(node)
    return function in ACROSS_GROUPS or (function in AGGREGATES and node not in figures_in(node))


def looks_across_groups(*nodes: exp.Expr) -> bool:
    return any(is_across_groups(one) for node in nodes for one in own_nodes(node))


def runs_over_time(*nodes: exp.Expr) -> bool:
    return any(function_of(one) in _OVER_TIME for node in nodes for one in own_nodes(node))


def serial_number(period: exp.Expr) -> exp.Expr | None:
    """One more for each year, quarter, month or week, so that a missing one shows."""
    if function_of(period) == "WEEK":
        days = call("DAYS", exp.Literal.string(_A_MONDAY), period.expressions[0])
        return call("SERIAL_NUMBER", exp.Floor(this=days.div(7)))
    if not (parts := _IN_A_YEAR.get(function_of(period))):
        return None
    year, month = (call(part, period.expressions[0]) for part in ("YEAR", "MONTHNAME"))
    quarter = exp.Floor(this=(month - 1).div(3))
    return call(
        "SERIAL_NUMBER", year if parts == 1 else year * parts + (month if parts == 12 else quarter)
    )


def _is_a_period(key: exp.Expr, scope: Scope) -> bool:
    ref = ref_of(key)
    return ref is not None and scope.model.column(ref).role in ("date", "period")


def time_among(keys: Sequence[exp.Expr], scope: Scope) -> exp.Expr | None:
    """The finest period, or else a date, or else the first key."""
    periods = [key for key in keys if function_of(key) in PERIODS]
    finest = max(periods, key=lambda key: PERIODS.index(function_of(key)), default=None)
    return finest or next(
        iter([*(key for key in keys if function_of(key) or _is_a_period(key, scope)), *keys]), None
    )


@dataclass(frozen=True)
class Windows:
    """Series run along `time`, one for each of `others`. `serial` is given if some have gaps."""

    scope: Scope
    groups: Groups
    grouping: Grouping
    time: exp.Expr | None
    others: Sequence[exp.Expr]
    serial: exp.Expr | None = None

    def sql(self, node: exp.Expr) -> str:
        return to_sql(node, self.scope, self._leaf)

    def _leaf(self, node: exp.Expr) -> str | None:
        if node in self.groups.known or not is_across_groups(node):
            return self.groups.known.get(node)
        function, figure = function_of(node), node.expressions[0]
        if self.time is None:
            raise ShortQueryError("I could not tell what to break that down by. Say by what.")
        if function in AGGREGATES:
            return f"{aggregated(function, self.sql(figure), self.scope)} OVER ()"
        if function == "SHARE":
            return self._share(figure, per(node))
        if function == "RANK":
            may_be_blank = self.scope.has_blanks(figure)
            order = sorted_by(
                self.sql(figure), self.scope, descends=True, may_be_blank=may_be_blank
            )
            return f"RANK() OVER ({self._partition(per(node))}ORDER BY {order})"
        return self._along_time(node, self.time)

    def _share(self, figure: exp.Expr, within: Sequence[exp.Expr]) -> str:
        whole = f"SUM({self.sql(figure)}) OVER ({self._partition(within).strip()})"
        if self._groups_may_overlap(figure):
            if within:
                raise ShortQueryError(
                    "Those groups overlap. Ask for the shares within one of them."
                )
            of_all = exp.Select(expressions=[figure.copy()]).where(*self.grouping.tests)
            whole = f"({self.scope.subquery(of_all, self.scope)})"
        return self.sql((exp.Literal.number(100) * figure).div(exp.Var(this=whole)))

    def _along_time(self, node: exp.Expr, time: exp.Expr) -> str:
        function, (figure, *rest) = function_of(node), arguments(node)
        if self.scope.profile.column(ref_of(time)).kind == "text" and not _is_a_period(
            time, self.scope
        ):
            raise ShortQueryError("I could not tell which periods to compare. Name them.")
        within = self._partition(list(dict.fromkeys([*self.others, *per(node)])))
        value, series = self.sql(figure), f"{within}ORDER BY {self.sql(time)}"
        if function == "RUNNING":
            if function_of(figure) not in ("SUM", "COUNT") or self._groups_may_overlap(figure):
                raise ShortQueryError("That figure does not add up, so it has no running total.")
            return f"SUM({value}) OVER ({series})"
        if function == "MOVING":
            earlier = max(int(rest[0].name) - 1, 0) if rest and rest[0].is_int else 2
            frame = (
                f"{within}ORDER BY {self.sql(self.serial)} RANGE"
                if self.serial
                else f"{series} ROWS"
            )
            return f"AVG({value}) OVER ({frame} BETWEEN {earlier} PRECEDING AND CURRENT ROW)"
        return self._against_the_last(function, figure, series)

    def _groups_may_overlap(self, figure: exp.Expr) -> bool:
        """A customer can be in two categories, so the groups' counts add up to more than all."""
        routes, keys = self.scope.routes, tables_in(*self.grouping.keys)
        tables = (routes.finest(tables_in(*operands(one))) for one in figures_in(figure))
        return bool(figure.find(exp.Distinct)) or any(t and routes.repeats(t, keys) for t in tables)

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
