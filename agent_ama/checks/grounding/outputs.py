"""What a query tells of its result: what each column is, how it is sorted and where it stops."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.meaning.constants import typed_figures
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query
from agent_ama.support.text import spoken
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in

_PERCENT = r"%|\b(pct|perc\w*|pro[zc]ent\w*|pourcent\w*|porcent\w*)\b"
_RATE = r"\b(rate|share|ratio|margin|discount|growth|change|tax|vat|yield|interest|anteil|taux)\b"
_CHANGE = r"\b(change|diff\w*|delta|growth|variance|increase|gain|yoy|mom|gap)\b"
_FALL = r"\b(drop|decrease|decline|fall|reduction)\b"
_MAX_DEFINITIONS = 30


@dataclass(frozen=True)
class Output:
    """One column of a result. `parts` are its expression and those that it is built on.

    `typed` are numbers that the model wrote into the query, which are no figures from the data.
    """

    name: str
    cells_are_small: bool
    parts: tuple[exp.Expr, ...] = ()
    is_grouped_by: bool = False
    typed: frozenset[float] = frozenset()
    dialect: str = ""
    may_overlap: bool = False

    def has(self, *kinds: type[exp.Expr]) -> bool:
        return any(part.find(*kinds) for part in self.parts)

    def is_called(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{spoken(self.name)}{'%' if '%' in self.name else ''}"))

    @cached_property
    def literals(self) -> list[exp.Literal]:
        return [literal for part in self.parts for literal in part.find_all(exp.Literal)]

    @cached_property
    def is_key(self) -> bool:
        if self.has(exp.AggFunc):
            return False
        return self.is_grouped_by or name_hints(self.name).is_code

    @cached_property
    def is_additive(self) -> bool:
        is_an_average = self.has(exp.Avg) or self.is_called(r"\b(avg|average|mean|median)\b")
        is_running = self.is_called(r"\b(running|cumulative)\b")
        is_an_end = any(isinstance(part, exp.Max | exp.Min) for part in self.parts[:1])
        is_no_total = is_an_average or is_running or is_an_end or self._is_a_ratio
        return not (self.is_key or is_no_total or self.may_overlap)

    @property
    def _is_a_ratio(self) -> bool:
        """SUM(profit) / SUM(sales), or a stored margin_pct. SUM(price / rate) is a total."""
        if not self.has(exp.Div):
            return self.is_called(rf"{_PERCENT}|\bratio\b") and not self.has(exp.Sum, exp.Count)
        return any(
            not division.find_ancestor(exp.Sum) and not _is_the_same_for_all(division.expression)
            for part in self.parts
            for division in part.find_all(exp.Div)
        )

    @cached_property
    def percent_scales(self) -> tuple[int, ...]:
        """What a cell may be multiplied by to be written with a percent sign."""
        factors = (n for n in self.literals if n.is_number and n.find_ancestor(exp.Mul))
        if any(n.name in ("100", "100.0", "100.00", "100.") for n in factors):
            return (1,)
        if self.has(exp.Div):
            return (100,)
        if self.is_called(_PERCENT):
            return (100,) if self.cells_are_small and self.has(exp.Avg) else (1,)
        if self.cells_are_small:
            return () if self.has(exp.Count) else (100,)
        if self.is_called(r"\bratio\b"):
            return (100,)
        return (1,) if self.is_called(_RATE) and not self.has(exp.Count, exp.Sum) else ()

    @cached_property
    def rise(self) -> int:
        """For a column of changes, the sign that means a rise. Zero for any other column."""
        for part in self.parts:
            for difference in part.find_all(exp.Sub):
                new, old = (
                    periods_in(side.sql().replace("_", " "))
                    for side in (difference.left, difference.right)
                )
                if new and old and new[0][2] != old[0][2]:
                    return 1 if new[0][2] > old[0][2] else -1
        if self.is_called(_FALL):
            return -1
        return 1 if self.is_called(_CHANGE) else 0

    @cached_property
    def is_a_difference(self) -> bool:
        differences = (node for part in self.parts for node in part.find_all(exp.Sub))
        return bool(self.rise) or any(not node.left.is_number for node in differences)

    @cached_property
    def _compared_with(self) -> list[str]:
        return [n.name for n in self.literals if isinstance(n.parent, exp.EQ | exp.Like)]

    @property
    def periods(self) -> list[PeriodName]:
        return list(filter(None, (parse_period(text.strip("%-")) for text in self._compared_with)))

    @property
    def names(self) -> list[str]:
        names = {text for text in self._compared_with if not re.search(r"^\d|%", text)}
        return list(names) if len(names) == 1 and not self.has(exp.Div, exp.Sub) else []

    @cached_property
    def _unit(self) -> str:
        if self.has(exp.Count, exp.Sum, exp.Avg):
            return ""
        sql = self.parts[0].sql(self.dialect) if self.parts else ""
        if self.dialect in ("mysql", "spark") and re.match(r"(?i)dayofweek|weekday", sql):
            return "weekday from 1" if sql.lower().startswith("day") else "weekday from Monday"
        called = f"{sql} {spoken(self.name).lower()}$"
        units = {
            "weekday": r"'%[wu]'|(?i:\b(iso)?dow\b|day_? ?of_? ?week|weekday)",
            "quarter": r"(?i:quarter[ ($]|\b(qtr|quartal|trimestre)\$)",
            "month": r"'%m'|MONTH[ (]|\b(month( num\w*| no)?|monat|mois|mes)\$",
            "year": r"'%Y'|YEAR[ (]|\b(year|yr|jahr|année|annee|año|ano|anno)\$",
        }
        return next((unit for unit, signs in units.items() if re.search(signs, called)), "")

    def numbered_period(self, number: int, *, is_text: bool) -> PeriodName | None:
        if 1800 <= number < 2100 and (self._unit == "year" or is_text or self.is_grouped_by):
            return PeriodName(number)
        if self._unit == "month" and 1 <= number <= 12:
            return PeriodName(month=number)
        if self._unit == "quarter" and 1 <= number <= 4:
            return PeriodName(month=number * 3 - 2, length=3)
        shifts = {"weekday": 0, "weekday from 1": -1, "weekday from Monday": 1}
        if self._unit in shifts and number <= 7:
            return PeriodName(weekday=(number + shifts[self._unit]) % 7 + 1)
        return None


def _is_the_same_for_all(divisor: exp.Expr) -> bool:
    """A constant, or a grand total, so that the rows' shares of it do add up."""
    for node in divisor.dfs(prune=lambda part: isinstance(part, exp.Window | exp.Select)):
        if isinstance(node, exp.Window):
            varies = bool(node.args.get("partition_by") or node.args.get("order"))
        elif isinstance(node, exp.Select):
            inside = {table.alias_or_name for table in node.find_all(exp.Table)}
            varies = any(c.table not in {"", *inside} for c in node.find_all(exp.Column))
        else:
            varies = isinstance(node, exp.Column | exp.AggFunc)
        if varies:
            return False
    return True


def outputs(query: Query | None, result: Result, profile: Profile) -> list[Output]:
    selects = (query.outputs() if query else None) or []
    found = []
    for position, name in enumerate(result.columns):
        numbers = (row[position] for row in result.rows)
        is_small = all(abs(cell) <= 1 for cell in numbers if isinstance(cell, int | float))
        if not query or len(selects) != len(result.columns):
            found.append(Output(name, is_small))
            continue
        parts = _parts(query, selects[position])
        group = query.tree.args.get("group")
        keys = [query.definition(key) for key in group.expressions] if group else []
        typed = frozenset(typed_figures(query, position, len(result.rows)))
        # The arms of a union differ, so the first says nothing of the whole column.
        parts = parts if isinstance(query.tree, exp.Select) else ()
        is_a_key = bool(parts) and parts[0] in keys
        may_overlap = _may_overlap(query, parts, keys, profile)
        found.append(Output(name, is_small, parts, is_a_key, typed, query.dialect, may_overlap))
    return found


def _may_overlap(
    query: Query, parts: Sequence[exp.Expr], keys: Sequence[exp.Expr], profile: Profile
) -> bool:
    """Whether a distinct count may have the same thing in two groups."""
    grouped = [query.stored_column(c) for key in keys for c in key.find_all(exp.Column)]
    for count in (count for part in parts for count in part.find_all(exp.Count)):
        if isinstance(count.this, exp.Distinct):
            counted = query.stored_column(count.this.expressions[0])
            is_by_its_own = counted and all(key and key[0] == counted[0] for key in grouped)
            if not (grouped and is_by_its_own and profile.column(counted).is_unique):
                return True
    return False


def _parts(query: Query, output: exp.Expr) -> tuple[exp.Expr, ...]:
    parts = [query.definition(output)]
    for part in parts:
        for column in part.find_all(exp.Column):
            behind = query.definition(column)
            is_new = not isinstance(behind, exp.Column) and behind not in parts
            if is_new and len(parts) < _MAX_DEFINITIONS:
                parts.append(behind)
    return tuple(parts)


def limit_of(query: Query | None, result: Result) -> tuple[bool, int]:
    """Whether a LIMIT may have left rows out, and how many an OFFSET skipped."""
    if not query:
        return bool(re.search(r"(?i)\b(limit|fetch first)\s+\d", result.source or "")), 0
    offset = query.tree.args.get("offset")
    skipped = int(offset.expression.name) if offset and offset.expression.is_int else 0
    for limit in query.tree.find_all(exp.Limit, exp.Fetch):
        count = limit.args.get("expression") or limit.args.get("count")
        is_reached = not (count and count.is_int) or int(count.name) == result.total_rows
        is_outermost = limit.parent is query.tree
        if is_reached and (is_outermost or len(result.rows) > 1):
            return True, skipped
    return bool(skipped), skipped


def order_of(query: Query | None, columns: Sequence[Output]) -> tuple[int | None, bool] | None:
    """The column that the rows are sorted by, if it is shown, and whether the largest is first."""
    order = query.tree.args.get("order") if query else None
    if not query or not order:
        return None
    first = order.expressions[0]
    key = query.definition(first.this)
    if isinstance(key, exp.Window) and "RANK" in key.this.sql() and key.args.get("order"):
        first = key.args["order"].expressions[0]
        key = query.definition(first.this)
    shown = (
        position
        for position, column in enumerate(columns)
        if key in column.parts[:1] or first.this.name.lower() == column.name.lower()
    )
    return next(shown, None), bool(first.args.get("desc"))


def filter_periods(query: Query) -> list[PeriodName]:
    """The dates written in a query. `< '2018-01-01'` ends with the day before."""
    periods = []
    for literal in query.tree.find_all(exp.Literal):
        period = parse_period(literal.name.strip("%-"))
        comparison = literal.find_ancestor(exp.Predicate)
        last = comparison.args.get("high") if comparison else None
        is_an_end = isinstance(comparison, exp.LT) or (last and last.find(exp.Literal) is literal)
        if period and period.day == 1 and is_an_end:
            with suppress(ValueError, OverflowError):
                period = parse_period(str(date(*period[:3]) - timedelta(days=1)))
        is_a_month = comparison and re.search(r"'%m'|MONTH|[mM]onth", comparison.sql(query.dialect))
        if is_a_month and re.fullmatch(r"0?[1-9]|1[0-2]", literal.name):
            period = PeriodName(month=int(literal.name))
        if period:
            periods.append(period)
    return periods
