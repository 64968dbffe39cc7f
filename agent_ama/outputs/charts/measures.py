"""The columns that hold figures: what each is made of, its unit, and which can share an axis."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from agent_ama.shape import Field
from agent_ama.support.text import topic_words
from agent_ama.vocabulary.column_words import LEVELS, PRICES
from agent_ama.vocabulary.names import name_hints

MAX_RATIO = 20  # Beyond that, the smaller of two series is a flat line.


@dataclass(frozen=True, eq=False)
class Measure:
    """The result's column at `position`, which `field` describes."""

    label: str
    values: Sequence[float | None]
    field: Field
    position: int = 0
    unit: str = ""

    @cached_property
    def size(self) -> float:
        return max((abs(value) for value in self.values if value), default=0)

    @cached_property
    def inputs(self) -> set[str]:
        return {name for _, name in self.field.origins}

    @property
    def is_picked(self) -> bool:
        """Whether it is of only some of the rows that the others are of."""
        return bool(self.field.filters)

    @property
    def is_scenario(self) -> bool:
        return name_hints(self.label).is_scenario

    @cached_property
    def nature(self) -> str:
        """Only a count, money and an amount can be added up."""
        field = self.field.parts[0] if self.field.operation == "previous" else self.field
        if field.unit in ("percent", "fraction") or "%" in self.label:
            return "percentage"
        if field.operation in ("count", "distinct"):
            return "count"
        if field.additivity != "sums":
            return _why_it_does_not_add_up(field)
        if field.has("count") or any(name_hints(name).is_quantity for name in self.inputs):
            return "money" if field.unit == "money" else "count"
        return "money" if field.unit == "money" or self.is_scenario else "amount"

    @property
    def adds_up(self) -> bool:
        return self.nature in ("count", "money", "amount")

    @property
    def is_percent(self) -> bool:
        return self.nature == "percentage"

    def is_set_against(self, other: "Measure") -> bool:
        """As a budget is against what was spent, or one year's sales against another's."""
        is_the_same = bool(self.inputs) and self.inputs == other.inputs
        are_picked = self.is_picked and other.is_picked
        return self is other or is_the_same or are_picked or self.is_scenario or other.is_scenario

    def is_like(self, other: "Measure") -> bool:
        # A target that was typed in is of the nature of whatever stands beside it.
        has_a_target = any(one.is_scenario and not one.inputs for one in (self, other))
        is_akin = self.nature == other.nature or (
            has_a_target and self.is_percent == other.is_percent
        )
        if not is_akin or len({self.unit, other.unit} - {""}) > 1:
            return False
        small, large = sorted((self.size, other.size))
        if small and large > MAX_RATIO * small:
            return False
        shared = topic_words(self.label) & topic_words(other.label) - LEVELS - PRICES
        are_periods = all(re.search(r"\d|year|month", one.label) for one in (self, other))
        is_same = bool(self.inputs) and self.inputs == other.inputs
        return self.nature in ("count", "money", "percentage") or bool(
            shared or is_same or are_periods or has_a_target
        )


def _why_it_does_not_add_up(field: Field) -> str:
    if field.sign == "÷":
        return "ratio"
    if field.has("running", "overall"):
        return "running or overall total"
    kinds = {"not over time": "balance, which holds for one date", "never": "average or level"}
    return kinds.get(field.additivity, "figure that is not known to be an amount")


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
    if len(family) < 2 or measure.size < 1 or measure.is_picked:
        return False
    pairs = permutations(family, 2) if len(family) == 2 else ()
    is_change = any(_comes_to(measure, (1, a), (-1, b)) for a, b in pairs)
    return is_their_sum(measure, family) or is_change


def is_their_sum(measure: Measure, terms: Sequence[Measure]) -> bool:
    return _comes_to(measure, *((1, term) for term in terms))


def _comes_to(measure: Measure, *terms: tuple[int, Measure]) -> bool:
    are_whole = not any(value % 1 for value in measure.values if value)
    slack = len(terms) * (0.5 if are_whole and measure.size >= 1_000 else 0.01)  # Of rounding.
    return all(
        math.isclose(
            value, sum(sign * (term.values[at] or 0) for sign, term in terms), abs_tol=slack
        )
        for at, value in enumerate(measure.values)
        if value is not None
    )
