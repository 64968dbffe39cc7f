"""`/forecast`: from an answer's query to the periods that follow it."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.analysis.forecast.history import History, history_of, refusal
from agent_ama.analysis.forecast.method import MIN_PERIODS
from agent_ama.analysis.forecast.projection import Projection, projection, steps_to
from agent_ama.analysis.forecast.request import Request, request_in
from agent_ama.analysis.forecast.sentences import Wording, rounded
from agent_ama.analysis.queries import shown
from agent_ama.events import Analysis, Answer, Cell, Evidence, Result, Row
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field, Shape
from agent_ama.support.text import counted, listed
from agent_ama.vocabulary.calendar import DAY, Period, period_around
from agent_ama.wording.cells import say_roughly
from agent_ama.wording.phrase import capitalised

MAX_PAST_DRAWN = 60
METHOD = (
    "The mean of the Theta method and a damped trend, after taking out any season\n"
    "Low and high are from its errors on this series' own past"
)


def forecast(analysis: Analysis, profile: Profile) -> Answer:
    request = request_in(analysis.arguments)
    history = history_of(analysis.sql, profile, request.unit)
    if request.unit and not history.grain.startswith(request.unit):
        raise refusal(f"it is not known by {request.unit}")
    current = period_around(history.ends, history.grain)
    if request.target is not None:
        if not history.adds_up or history.groups:
            raise refusal("only one total can be set against a target")
        if current.last == history.ends:
            return _finished(history, current, request.target)
    wanted = _wanted(history, current, request)
    found = {group: projection(history, group, wanted) for group in history.figures}
    if not (projections := [one for one in found.values() if one]):
        return _too_short(history, wanted[-1])
    wording, notes = Wording(history), list(history.notes)
    if request.target is None:
        lines = wording.ahead(projections)
    else:
        lines = wording.against(request.target, projections[0].estimates[0])
    if left_out := [" ".join(map(shown, group)) for group, one in found.items() if not one]:
        notes.append(f"Left out, with too little history: {listed(left_out)}.")
    text = "\n".join((*lines, wording.track_record(projections)))
    return Answer("", "answered", text, (history.evidence, _table(history, projections)), (*notes,))


def _wanted(history: History, current: Period, request: Request) -> list[Period]:
    """Any unfinished period comes before those that were asked for."""
    periods = [current]
    for _ in range(request.periods if request.target is None else 0):
        periods.append(period_around(periods[-1].last + DAY, history.grain))
    return [period for period in periods if period.last > history.ends]


def _too_short(history: History, last: Period) -> Answer:
    whole = history.periods
    have = max(len(history.values(group)) for group in history.figures) if whole else 0
    noun = whole[-1].noun if whole else last.noun
    needed = max(MIN_PERIODS, len(steps_to(history, last)) if whole else 0)
    step = "Ask for fewer periods" if have >= MIN_PERIODS else "Try shorter periods, or more data"
    reason = f"it takes {counted(needed, f'whole {noun}')} of history, and this has {have}"
    if whole and not have:
        reason, step = f"most of its {noun}s have no rows", "Try longer periods"
    return Answer("", "declined", str(refusal(reason, f"{step}.")))


def _finished(history: History, period: Period, target: float) -> Answer:
    total = sum(x for one, x in history.figures[()].items() if period.holds(one.first))
    figure, goal = (say_roughly(history.field, number) for number in (total, target))
    text = (
        f"The data has all of {period.name}, and nothing later. {capitalised(history.name)} came "
        f"to {figure}, which {'meets' if total >= target else 'is short of'} a target of {goal}."
    )
    return Answer("", "answered", text, (history.evidence,), history.notes)


def _table(history: History, projections: Sequence[Projection]) -> Evidence:
    rows: list[Row] = [
        (
            _label(one.period),
            *found.group,
            *(rounded(n, one) for n in (one.likely, one.low, one.high)),
        )
        for found in projections
        for one in found.estimates
    ]
    first = projections[0].estimates[0].period
    figure = replace(history.field, operation="other", parts=(), filters=(), origins=())
    fields = (
        Field(first.noun, "period", grain=history.grain, is_key=True),
        *(Field(name, "label", is_key=True) for name in history.groups),
        *(replace(figure, name=name) for name in ("forecast", "low", "high")),
    )
    columns = tuple(field.name for field in fields)
    # As a calculation on the history's query, it is withheld from a model wherever that would be.
    sql, code = history.evidence.sql, "# Carried on by /forecast"
    result = Result(sql, columns, tuple(rows), len(rows), code=code, shape=Shape(fields))
    past = tuple(row for one in projections for row in _past(history, one.group, first))
    return Evidence(f"Forecast of {history.name}", result, METHOD, past=past)


def _past(history: History, group: Row, until: Period) -> list[Row]:
    """Whole periods, of the same length as those to come."""
    totals: dict[Period, float] = {}
    for one, figure in sorted(history.figures[group].items()):
        period = period_around(one.first, history.grain)
        if history.starts <= period.first < until.first:
            totals[period] = totals.get(period, 0) + figure
    return [(_label(period), *group, x) for period, x in totals.items()][-MAX_PAST_DRAWN:]


def _label(period: Period) -> Cell:
    """As `expand` gives a period."""
    if period.grain == "year":
        return period.first.year
    return f"{period.first:%Y-%m}" if period.grain == "month" else str(period.first)
