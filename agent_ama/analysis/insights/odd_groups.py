"""A group whose average, or whose rate of an outcome, is unlike that of the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from agent_ama.analysis.chance import as_normal, surprise
from agent_ama.analysis.drivers import cube as cubes
from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.dimensions import dimensions_of, sale_of
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.odd_group import FOR_THE_HIGHER
from agent_ama.analysis.drivers.scope import Figure, Scope, few_valued
from agent_ama.analysis.drivers.search import Search
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.drivers.subject import subject_of
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.analysis.drivers.tally import Sum, Tally, mean_and_variance
from agent_ama.meaning.short.expand import expand

MIN_ROWS, MIN_GAP, MIN_SHARE = 8, 0.2, 0.03
RISK = 0.01
# Past this correlation, one column only says the other again.
RESTATES = 0.9
WORTH_OF_AN_OUTCOME, WORTH_OF_THE_KNOWN = 0.3, 0.6
NEARLY_ALL, MOST, OTHER_MIX = 0.97, 0.7, 0.2


@dataclass(frozen=True)
class OddGroup:
    """A part whose average is unlike that of the `rest`."""

    part: Part
    figure: Figure
    own: float
    rest: float
    worth: float
    surprise: float


def odd_groups(scope: Scope, tally: Tally) -> Iterator[OddGroup]:
    """For each figure, the value that tells most about it."""
    assert tally.column
    for figure, by_period in zip(scope.figures, tally.sums, strict=True):
        # That large houses have more bathrooms is no news.
        if figure.weight < 1 and figure.field.unit != "money" and not figure.typical:
            continue
        if figure.adds_up and scope.has_totals:  # Nor that large branches have large totals.
            continue
        # Rows with a blank belong to no group, and may differ just for being unfinished.
        own = by_period.sum(axis=2) * np.array([value is not None for value in tally.values])
        rest, whole = own.sum(axis=1, keepdims=True) - own, own.sum(axis=1)
        (mean, variance), (other, theirs) = mean_and_variance(own), mean_and_variance(rest)
        overall, share = mean_and_variance(whole)[1], own[Sum.SIZED] / whole[Sum.SIZED]
        noise = np.maximum(variance, overall) / own[Sum.SIZED] + theirs / rest[Sum.SIZED]
        z = as_normal(
            (mean - other) / np.sqrt(noise * scope.sale.lines), own[Sum.SIZED].clip(2) * 2
        )
        correlation = abs(mean - other) * np.sqrt(share * (1 - share) / overall)
        average, usual = own[Sum.X] / own[Sum.N], rest[Sum.X] / rest[Sum.N]
        is_fit = (np.minimum(own[Sum.SIZED], rest[Sum.SIZED]) >= MIN_ROWS) & (
            (average - usual) * z > 0
        )
        is_fit &= abs(average - usual) >= MIN_GAP * abs(usual)
        # The mean of a handful of skewed amounts strays further than the test allows for.
        is_fit &= np.isfinite(correlation) & (
            (share >= MIN_SHARE) | (own[Sum.SIZED] >= MIN_ROWS**2)
        )
        # A call that nobody took is not resolved.
        is_by_definition = (
            (average == 0) & (own[Sum.N] >= MIN_ROWS**2) & figure.is_an_outcome
        ).any()
        is_said_again = figure.is_an_outcome and np.nanmax(correlation, initial=0) > RESTATES
        if is_by_definition or is_said_again or figure.origins & tally.column.origins:
            continue
        if not is_fit.any():
            continue
        # The one that moves the whole most. Of two halves, the smaller is the odd one.
        pull = abs(average - usual) * np.sqrt(share * (1 - share)) * (1 - share / 100)
        pull *= np.where(average > usual, FOR_THE_HIGHER, 1)
        at = int(np.argmax(np.where(is_fit, pull, 0)))
        worth = (
            correlation[is_fit].max() + WORTH_OF_AN_OUTCOME * figure.is_an_outcome
        ) * figure.weight
        if figure.adds_up and tally.column.is_product:  # Each has its price.
            worth *= WORTH_OF_THE_KNOWN
        paid = surprise(z[at]) - math.log(len(tally.values))
        part = Part((tally.column,), (tally.values[at],))
        yield OddGroup(part, figure, float(average[at]), float(usual[at]), float(worth), paid)


@dataclass(frozen=True)
class Reason:
    """A `part` in which a group's gap lies, and its `shares` of the rest's rows and the group's."""

    part: Part
    shares: tuple[float, float]

    @property
    def is_by_mix(self) -> bool:
        return abs(self.shares[1] - self.shares[0]) > OTHER_MIX


def reason_for(group: OddGroup, scope: Scope, rows: float) -> Reason | None:
    """Where its gap lies, as `/drivers` would find."""
    model, (column,) = scope.fields.model, group.part.dimensions
    if not group.figure.short:
        return None
    sql = expand(f"SELECT AVG({group.figure.short})", model).sql
    fields = Fields(subject_of(sql, (), model.database)[0], model.profile)
    every = dimensions_of(fields, sale := sale_of(fields, None))
    if not (same := next((one for one in every if one.origins == column.origins), None)):
        return None
    test = Part((same,), group.part.values).condition(model.database)
    sides = Sides(Side("the rest", f"NOT ({test})"), Side(group.part.name, test))
    # That only won deals have a value explains nothing.
    outcomes = [figure.origins for figure in scope.figures if figure.is_an_outcome]
    others = tuple(
        one for one in few_valued(every) if one is not same and one.origins not in outcomes
    )
    comparison = Comparison(fields, sides, others, sale, "")
    if not (survey := Survey(comparison, rows)).columns:
        return None
    for cause in Search(comparison, survey, (group.rest, group.own)).verdict().causes[:1]:
        cube = survey.columns[cause.dimensions[0]]
        rest, own = (
            cube.sums[cube.keys.index(cause.values[:1]), :, cubes.Sum.N]
            / cube.total[:, cubes.Sum.N]
        )
        reason = Reason(cause, (float(rest), float(own)))
        # That a state lies in its region says nothing; nor that a gap lies where most rows do.
        is_readable = reason.is_by_mix or not cause.dimensions[0].is_a_band
        if (
            is_readable
            and not cause.dimensions[1:]
            and own < (NEARLY_ALL if reason.is_by_mix else MOST)
        ):
            return reason
    return None
