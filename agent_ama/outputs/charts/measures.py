"""The columns that hold figures: what each is made of, its unit, and which can share an axis."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from sqlglot import exp

from agent_ama.profile.units import lacks_its_currency
from agent_ama.sources.query import Query
from agent_ama.support.text import stems, topic_words

MAX_PARTS = 400
MAX_RATIO = 20  # Beyond that, the smaller of two series is a flat line.
_PERCENT = stems("pct percent percentage perc")
_RATIO = stems("rate ratio share")
_LEVEL = stems("avg average mean median min max minimum maximum price score rating age per")
_RUNNING = stems("running cumulative")
_COUNT = stems("count number num qty quantity units")
_SCENARIOS = stems("budget actual forecast plan target")


@dataclass(frozen=True, eq=False)
class Measure:
    """`parts` is all that its value is computed from, and `output` how the query gives it."""

    label: str
    values: Sequence[float | None]
    output: exp.Expr | None = None
    parts: Sequence[exp.Expr] = ()
    unit: str = ""

    def has(self, *kinds: type[exp.Expr]) -> bool:
        return any(isinstance(part, kinds) for part in self.parts)

    @cached_property
    def size(self) -> float:
        return max((abs(value) for value in self.values if value), default=0)

    @cached_property
    def inputs(self) -> set[str]:
        return {part.name.lower() for part in self.parts if isinstance(part, exp.Column)}

    @property
    def is_scenario(self) -> bool:
        return is_scenario(self.label)

    @cached_property
    def nature(self) -> str:
        """Only a count, money and an amount can be added up."""
        words = stems(self.label)
        if "%" in self.label or words & _PERCENT:
            return "percentage"
        divisors = [part.expression for part in self.parts if isinstance(part, exp.Div)]
        if words & _RATIO or not all(divisor.is_number for divisor in divisors):
            return "ratio"
        windows = [part for part in self.parts if isinstance(part, exp.Window)]
        if any(isinstance(w.this, exp.Sum | exp.Count) for w in windows) or words & _RUNNING:
            return "running or overall total"
        merged = next((part for part in self.parts if isinstance(part, exp.AggFunc)), None)
        if isinstance(merged, exp.Lag | exp.Lead):
            merged = next((p for p in self.parts if isinstance(p, exp.Sum | exp.Count)), None)
        if not isinstance(merged, exp.Sum | exp.Count) and (merged or words & _LEVEL):
            return "average or level"
        if self.has(exp.Count) or words & _COUNT:
            return "count"
        names = (*self.inputs, *(words - {"total", "net", "gross", "value"}))
        return "money" if self.is_scenario or any(map(lacks_its_currency, names)) else "amount"

    @property
    def adds_up(self) -> bool:
        return self.nature in ("count", "money", "amount")

    def is_like(self, other: "Measure") -> bool:
        if self.nature != other.nature or len({self.unit, other.unit} - {""}) > 1:
            return False
        small, large = sorted((self.size, other.size))
        if small and large > MAX_RATIO * small:
            return False
        shared = topic_words(self.label) & topic_words(other.label) - _LEVEL
        are_periods = all(re.search(r"\d|year|month", one.label) for one in (self, other))
        is_same = bool(self.inputs) and self.inputs == other.inputs
        return self.nature in ("count", "money", "percentage") or bool(
            shared or is_same or are_periods
        )


def is_scenario(name: str) -> bool:
    return bool(stems(name) & _SCENARIOS)


def parts_of(query: Query, output: exp.Expr) -> list[exp.Expr]:
    """Through every subquery, outermost first, without the tests that only pick rows."""
    parts: list[exp.Expr] = []
    waiting = [output]
    while waiting and len(parts) < MAX_PARTS:
        node = query.source(waiting.pop(0))
        if isinstance(node, exp.Column) and not query.stored_column(node):
            node = query.definition(node)
        if any(node is part for part in parts):
            continue
        parts.append(node)
        if isinstance(node, exp.Query):
            waiting += node.selects[:1]
        elif isinstance(node, exp.Case):
            waiting += filter(None, (*node.args["ifs"], node.args.get("default")))
        elif isinstance(node, exp.If):
            waiting += filter(None, (node.args.get("true"), node.args.get("false")))
        elif isinstance(node, exp.Filter | exp.Round | exp.Window | exp.Cast):
            waiting.append(node.this)
        elif not isinstance(node, exp.Column):
            waiting += node.iter_expressions()
    return parts


def families(measures: Sequence[Measure]) -> list[list[Measure]]:
    """Those that may share an axis. A difference or a total stands apart from its terms."""
    found: list[list[Measure]] = []
    for measure in measures:
        fits = (family for family in found if all(map(measure.is_like, family)))
        family = next(fits, None)
        if family is None or _follows_from(measure, family):
            found.append([measure])
        else:
            family.append(measure)
    return found


def _follows_from(measure: Measure, family: Sequence[Measure]) -> bool:
    def matches(*terms: tuple[int, Measure]) -> bool:
        return all(
            math.isclose(
                value, sum(sign * (term.values[at] or 0) for sign, term in terms), abs_tol=0.02
            )
            for at, value in enumerate(measure.values)
            if value is not None
        )

    if len(family) < 2 or measure.size < 1:
        return False
    is_total = matches(*((1, term) for term in family))
    pairs = permutations(family, 2) if len(family) == 2 else ()
    is_change = any(matches((1, a), (-1, b)) for a, b in pairs)
    return is_total or is_change
