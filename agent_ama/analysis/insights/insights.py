"""`/insights`: try every figure by every column and by period, and tell the best five."""

import math
from collections.abc import Sequence

import numpy as np

from agent_ama.analysis.drivers.comparison import Part
from agent_ama.analysis.drivers.movements import Movement, movements_in
from agent_ama.analysis.drivers.pinpoint import pinpointed
from agent_ama.analysis.drivers.remarks import some
from agent_ama.analysis.drivers.scope import Figure, Scope
from agent_ama.analysis.drivers.tally import Tally, tally
from agent_ama.analysis.insights.odd_groups import RISK, OddGroup, odd_groups, reason_for
from agent_ama.analysis.insights.scope import scope_of
from agent_ama.analysis.insights.telling import Insight, of_a_group, of_a_movement, of_few_customers
from agent_ama.analysis.main_figure import main_figure
from agent_ama.analysis.queries import named_columns, number
from agent_ama.errors import AmaError, QueryError
from agent_ama.events import Analysis, Answer, Evidence
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.names import names_of
from agent_ama.profile.profiler import UNREAD, Profile
from agent_ama.support.text import counted
from agent_ama.wording.phrase import capitalised

MOST = 5
FOR_ANOTHER_OF_A_KIND = 0.75


def insights(analysis: Analysis, profile: Profile) -> Answer:
    model = model_of(profile)
    main = main_figure(model, " ".join(analysis.arguments))
    if main.table.table.name in profile.unread:
        raise AmaError(f"For {main.table.table.name}, {UNREAD}. Start again, and try once more.")
    try:
        scope = scope_of(main, model)
        with np.errstate(all="ignore"):
            tallies = [sums for one in (None, *scope.columns) if (sums := tally(scope, one))]
            found, tried = _search(scope, tallies)
        every = f"({scope.fields.rows(['1 AS one'], [])}) u"
        size = named_columns(profile.database, "Counting", [(scope.things, "COUNT(*)")], every)
        rows = number(size.rows[0][0])
        told = _told(found, scope, tallies, rows)
    except QueryError as error:
        raise AmaError(f"The database would not run a query for that ({error}).") from error
    looked_at = f"{rows:,.0f} {scope.things}"
    headline = f"{counted(len(told), 'thing')} worth knowing in {looked_at}, best first:"
    lines = [headline, *(f"{n}. {one.sentence}" for n, one in enumerate(told, 1))]
    if not told:
        lines = [f"Nothing stands out in {looked_at} by more than chance."]
    over_time = f", and by {scope.periods[0].noun}" if scope.periods else ""
    how = (
        f"{counted(tried, 'comparison')}, allowing for their number\n"
        f"Figures: {some([f'the number of {scope.things}', *(f.name for f in scope.figures)])}\n"
        f"By: {some([one.name for one in scope.columns]) or 'no column'}{over_time}"
    )
    formulas = names_of(model).formulas(main.table.table.name).items()
    guessed = [one for name, one in formulas if name == main.amount and told and not one.note]
    causes = [cause for one in told for cause in one.causes]
    return Answer(
        "",
        "answered",
        "\n".join(lines if told else [*lines, *how.splitlines()[1:]]),
        (*(one.evidence for one in told), Evidence("What was looked at", size, how)),
        tuple(f"{capitalised(one.name)} is taken to be {one.definition}." for one in guessed),
        causes=tuple(cause for at, cause in enumerate(causes) if cause not in causes[:at]),
    )


def _search(scope: Scope, tallies: Sequence[Tally]) -> tuple[list[Movement | OddGroup], int]:
    """What is beyond chance, and the number of comparisons."""
    in_time, tried = movements_in(scope, tallies)
    groups = [group for one in tallies if one.column for group in odd_groups(scope, one)]
    pairs = max(len(scope.columns) * len(scope.figures), 1)
    sure: list[Movement | OddGroup] = [
        *_once_each(in_time),
        *(group for group in groups if group.surprise > math.log(pairs / RISK)),
    ]
    return sure, tried + pairs


def _once_each(movements: Sequence[Movement]) -> list[Movement]:
    """A part says more of an event than the whole does."""
    kept: list[Movement] = []
    for one in sorted(movements, key=lambda one: not one.part):
        if not any(map(one.repeats, kept)):
            kept.append(one)
    return kept


def _told(
    found: Sequence[Movement | OddGroup], scope: Scope, tallies: Sequence[Tally], rows: float
) -> list[Insight]:
    """The best, where each makes another like it worth less."""
    chosen: list[Movement | OddGroup] = []

    def worth(one: Movement | OddGroup) -> float:
        alike = [other for other in chosen if type(other) is type(one)]
        is_told = any(
            other.own == one.own or (one.part and other.part == one.part) for other in alike
        )
        of_its_figure = sum(other.figure == one.figure for other in alike)
        return one.worth * FOR_ANOTHER_OF_A_KIND ** (len(alike) + of_its_figure) * (not is_told)

    told, left = list(of_few_customers(scope)), list(found)
    while left and len(chosen) < MOST and (now := worth(best := max(left, key=worth))):
        left.remove(best)
        if isinstance(best, Movement):
            if not worth(best := pinpointed(best, scope, tallies)):
                continue
            insight = of_a_movement(best, scope)
        else:
            reason = reason_for(best, scope, rows)
            if reason and reason.is_by_mix and _is_told(reason.part, best.figure, chosen):
                continue
            insight = of_a_group(best, reason, scope)
        chosen.append(best)
        told.append(Insight(insight.sentence, insight.evidence, now, insight.causes))
    return sorted(told, key=lambda one: -one.worth)[:MOST]


def _is_told(part: Part, figure: Figure, chosen: Sequence[Movement | OddGroup]) -> bool:
    """A group that only has more of an odd one's rows says the same again."""
    groups = (one for one in chosen if isinstance(one, OddGroup))
    told = {(one.part.dimensions[0].origins, one.figure) for one in groups}
    return (part.dimensions[0].origins, figure) in told
