"""The series that an answer stands for: whole periods with no gaps, and any unfinished one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from agent_ama.analysis.chance import Array
from agent_ama.analysis.drivers.by_period import by_period, periods_from
from agent_ama.analysis.drivers.choice import periods_and_groups
from agent_ama.analysis.drivers.dating import dating_of
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.subject import WholeAnswerError, subject_of
from agent_ama.analysis.drivers.timeline import MAX_DAYS, Timeline
from agent_ama.analysis.queries import run
from agent_ama.errors import AmaError
from agent_ama.events import Cell, Evidence, Row
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.meaning.periods import name_in, period_in
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.profile.coverage import partial_periods
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field
from agent_ama.sources.query import Query
from agent_ama.support.text import counted, words
from agent_ama.vocabulary.calendar import MONTHS_IN, Period, period_around
from agent_ama.wording.cells import is_number
from agent_ama.wording.how import how
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.figures import name_of

MAX_GROUPS = 12
MIN_SHARE_WITH_ROWS = 0.5
ASK_BY_PERIOD = 'Ask for a figure by period, such as "sales by month", then try again.'


@dataclass(frozen=True)
class History:
    """`figures` are by group and period, and `groups` name the columns of the groups.

    `grain` is that of the answer. If the figure `adds_up`, its periods here may be finer.
    `starts` and `ends` are the first and last day that the rows cover. The data's own `last_day`
    may be a little sooner.
    """

    name: str
    field: Field
    adds_up: bool
    grain: str
    groups: tuple[str, ...]
    figures: Mapping[Row, Mapping[Period, float]]
    starts: date
    ends: date
    evidence: Evidence
    notes: tuple[str, ...] = ()
    last_day: date | None = None

    @property
    def periods(self) -> list[Period]:
        """The whole ones."""
        seen = {period for some in self.figures.values() for period in some}
        if not seen:
            return []
        every = periods_from(min(seen), period_around(self.ends, min(seen).grain))
        return [one for one in every if self.starts <= one.first and one.last <= self.ends]

    def values(self, group: Row) -> Array:
        """From the group's first period on. One with no rows has a total of 0, but no average."""
        own = self.figures[group]
        found = np.array([own.get(one, np.nan) for one in self.periods if one >= min(own)])
        known = np.flatnonzero(np.isfinite(found))
        if len(known) < MIN_SHARE_WITH_ROWS * len(found):
            return np.zeros(0)
        if self.field.operation in ("sum", "count", "distinct") or not len(known):
            return np.where(np.isfinite(found), found, 0)
        return np.asarray(np.interp(np.arange(len(found)), known, found[known]))


def history_of(sql: str, profile: Profile, grain: str = "") -> History:
    """From the rows behind the answer if it can be taken apart, since they say more."""
    with suppress(WholeAnswerError):
        fields = Fields(subject_of(sql, (), profile.database)[0], profile)
        if found := _of_the_rows(fields, grain):
            return found
    return _as_shown(sql, profile, grain)


def _of_the_rows(fields: Fields, grain: str) -> History | None:
    (times, keys), subject = periods_and_groups(fields), fields.subject
    if not (dated := dating_of(fields)) or not (timeline := Timeline(fields, dated, times)).shown:
        return None
    shown = timeline.periods()
    grain = timeline.as_told(grain) if grain else (shown and shown[0].grain) or "month"
    noun, finest = grain.partition(" ")[0], timeline.grains[0]
    if noun not in (one.partition(" ")[0] for one in timeline.grains):
        grain = finest
    adds_up = not (subject.measure.bottom or subject.measure.key)
    if subject.measure.key and grain not in ("day", "week", "month"):
        return None
    # A total is carried on by months, which show its season, and those are then added up.
    step = ("month" if finest in ("day", "week") else finest) if noun in MONTHS_IN else grain
    step = step if adds_up else grain
    found, notes = by_period(timeline, step, keys), []
    wanted = subject.groups_shown(keys)
    figures = {g: some for g, some in found.figures.items() if some and (not wanted or g in wanted)}
    if len(figures) > MAX_GROUPS or found.result.rows_cut:
        notes.append(f"This is for all {counted(len(figures), 'group')} together.")
        keys, found = [], by_period(timeline, step)
        figures = found.figures
    last = timeline.last_day
    first, final = (period_around(day, step) for day in (timeline.days[0], last))
    if timeline.is_thin(final):
        notes.append(
            f"{capitalised(final.name)} is left out: it has few rows, and may be incomplete."
        )
        figures = {g: {p: x for p, x in some.items() if p != final} for g, some in figures.items()}
        last = (final := final.previous()).last
    notes += filter(None, [timeline.ends_early(final)])
    is_cut = timeline.is_unfinished(final) or timeline.days_cut(Period(last, final.last))
    with timeline.filter_lifted():
        filters, method = subject.filters(), [*subject.how(), f"By {timeline.name}"]
    title = f"{capitalised(subject.name)} by {found.result.columns[0].lower()}"
    history = History(
        subject.name,
        fields.figure,
        adds_up,
        grain,
        found.result.columns[1 : 1 + len(keys)],
        figures,
        timeline.extent.first if timeline.starts_late(first) else first.first,
        last if is_cut else final.last,
        Evidence(title, found.result, "\n".join(method), is_detail=True),
        (*filters, *notes),
        None if timeline.is_monthly else last,
    )
    # A filter may pick one month of each year, say.
    return history if any(len(history.values(group)) for group in figures) else None


def _as_shown(sql: str, profile: Profile, grain: str) -> History:
    query = Query.parse(sql, profile.schema, profile.database.dialect)
    result = run(profile.database, sql, "Reading the series", MAX_DAYS)
    fields = shape_of(result := described(result, query, model_of(profile))).fields
    times = [at for at, field in enumerate(fields) if field.role == "period"]
    measured = next((at for at, field in enumerate(fields) if field.is_figure), None)
    keys = [at for at, field in enumerate(fields) if not field.is_figure and at not in times]
    figures: dict[Row, dict[Period, float]] = defaultdict(dict)
    for row in result.rows if measured is not None else ():
        assert measured is not None
        period = _period([fields[at] for at in times], [row[at] for at in times])
        if period and is_number(figure := row[measured]):
            if period in (own := figures[tuple(row[at] for at in keys)]):
                raise refusal(f"it has several figures for {period.name}")
            own[period] = figure
    periods = {period for some in figures.values() for period in some}
    if measured is None or len({period.grain for period in periods}) != 1:
        raise refusal("it is not a figure by period")
    if result.rows_cut or len(figures) > MAX_GROUPS:
        raise refusal(f"it has more than {MAX_GROUPS} series, or {MAX_DAYS:,} rows")
    first, last, field = min(periods), max(periods), fields[measured]
    name = (
        words(result.columns[measured]) if "(" not in result.columns[measured] else name_of(field)
    )
    title = f"{capitalised(name or 'figure')} by {first.noun}"
    history = History(
        name or "the figure",
        field,
        field.adds_up,
        grain
        if grain and field.adds_up and period_around(first.first, grain).days > first.days
        else first.grain,
        tuple(result.columns[at] for at in keys),
        figures,
        first.first,
        last.last,
        Evidence(title, result, how(query) if query else None, is_detail=True),
    )
    for ref in fields[times[0]].origins[:1]:
        for cut in partial_periods(profile.column(ref)):
            if cut.is_at_the_end and cut.period == last:
                history = replace(history, ends=cut.edge)
            elif not cut.is_at_the_end and cut.period == first:
                history = replace(history, starts=cut.edge)
    return history


def _period(fields: Sequence[Field], cells: Sequence[Cell]) -> Period | None:
    """Its year and its month may be in two columns."""
    pairs = list(zip(fields, cells, strict=True))
    dated = [period for field, cell in pairs if (period := period_in(field, cell))]
    if not dated:
        return None
    finest = min(dated, key=lambda period: period.days)
    names = (name_in(field, cell) for field, cell in pairs)
    part = next((name for name in names if name and name.month and not name.year), None)
    if part and finest.grain == "year":
        return part._replace(year=finest.first.year).resolve(date.max, 1)
    return finest


def refusal(reason: str, step: str = ASK_BY_PERIOD) -> AmaError:
    return AmaError(f"I cannot forecast that: {reason}. {step}")
