"""Choose the two periods to compare, so that neither is set against a longer one unawares."""

import statistics
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from agent_ama.analysis.drivers.sides import MAX_EARLIER_PERIODS, Side, Sides
from agent_ama.analysis.drivers.subject import refusal
from agent_ama.analysis.drivers.timeline import Timeline
from agent_ama.errors import AmaError
from agent_ama.support.text import counted
from agent_ama.vocabulary.calendar import DAY, Period, period_around, spelt
from agent_ama.vocabulary.period_names import PeriodName
from agent_ama.wording.phrase import capitalised

UNEVEN_LENGTH, FAR_LONGER = 0.05, 1.2
BUSY_ROWS, ROWS_OF_A_BATCH = 4, 20


def latest_periods(timeline: Timeline, grain: str = "", *, so_far: bool = False) -> Sides:
    """The last two complete ones of the answer; or its only one, and the one before.

    `so_far` takes the very last, complete or not.
    """
    periods = timeline.periods()
    if grain and not (periods and periods[0].noun == grain):
        periods = timeline.by(grain)
    periods = periods or _likely_periods(timeline)
    whole = [one for one in periods if timeline.is_whole(one) and is_shown(timeline, one)]
    if periods[2:] and not periods[-1].grain and periods[-1].days < 0.9 * periods[-2].days:
        whole = whole[:-1]
    if len(whole) < 2 or so_far:
        after = periods[-1] if periods[1:] or not timeline.days_cut(periods[0]) else timeline.window
        assert after
        return between(timeline, periods[-2] if periods[1:] else after.previous(), after)
    notes = []
    if (last := periods[-1]) != whole[-1]:
        cause = "the answer has only part of it"
        if timeline.is_unfinished(last):
            cause = f"the data ends on {spelt(timeline.extent.last)}"
        elif timeline.is_thin(last):
            cause = "it has far fewer rows than the months before"
        notes.append(f"{capitalised(last.name)} is left out as incomplete: {cause}.")
    return between(timeline, whole[-2], whole[-1], notes, whole[:-2] if not last.grain else ())


def is_shown(timeline: Timeline, span: Period) -> bool:
    """A filter often loses the last day by accident, which should not lose the period."""
    return timeline.days_cut(span) <= UNEVEN_LENGTH * span.days


def _likely_periods(timeline: Timeline) -> list[Period]:
    """For an answer that is not by period: the one it is filtered to, or else months."""
    if window := timeline.window:
        for grain in timeline.grains:
            span = period_around(window.first, grain)
            if span.holds(window.last) and is_shown(timeline, span):
                return [span]
        return [window]
    likely = [grain for grain in ("month", "week", "day") if grain in timeline.grains]
    options = [timeline.by(grain) for grain in likely or timeline.grains[:1]]
    return next((one for one in options if sum(map(timeline.is_whole, one)) > 1), options[0])


def named_periods(timeline: Timeline, named: Sequence[PeriodName], in_weeks: bool) -> Sides:
    """One period is set against the one before it."""
    shown = timeline.periods()
    grain = shown[0].grain if shown and shown[0].noun == "week" else "week" if in_weeks else "day"
    first, last = named[0], named[-1]

    def resolved(name: PeriodName, latest: date) -> Period:
        period = name.resolve(latest, timeline.fields.model.corrections.year_starts)
        return period_around(period.first, grain) if name.day else period

    try:
        latest = min(timeline.shown[-1], timeline.extent.last)
        after = resolved(last._replace(year=last.year or first.year), latest)
        before = resolved(first, after.first - DAY) if named[1:] else after.previous()
    except (ValueError, OverflowError):
        raise AmaError(
            "There is no such date. Write periods as 2024-05, Q2 2024 or 2024."
        ) from None
    if before.first <= after.last and after.first <= before.last:
        raise AmaError("Those periods overlap. Name two separate ones, as in /drivers May June.")
    return between(timeline, before, after)


def between(
    timeline: Timeline,
    before: Period,
    after: Period,
    notes: Sequence[str] = (),
    earlier: Sequence[Period] = (),
) -> Sides:
    extent, unit, notes = timeline.extent, after.noun, list(notes)
    for span in (before, after):
        if span.last < extent.first or span.first > extent.last:
            covers = f"the data runs from {spelt(extent.first)} to {spelt(extent.last)}"
            raise refusal(f"{covers}, and so has nothing for {span.name}", "Name other periods.")
    timeline.lift_filter()
    if before.grain == after.grain and before < after and not earlier:
        earlier = _earlier(timeline, before) if after.previous() == before else []
    warning, spans = _like_for_like(timeline, [*earlier, before, after])
    *earlier, before, after = spans
    open_days = _open_days(timeline, before, after)
    is_uneven = abs(after.days - before.days) > UNEVEN_LENGTH * before.days
    if is_uneven and not timeline.is_monthly and 2 * sum(open_days) > before.days + after.days:
        days = f"{capitalised(after.name)} has {counted(after.days, 'day')}"
        if max(after.days, before.days) > FAR_LONGER * min(after.days, before.days):
            warning = f"{warning} {days}, and {before.name} has {before.days:,}.".strip()
        else:
            notes.append(f"{days}, and {before.name} has {before.days:,}.")
    warning = f"{warning} {_missing_days(timeline, before, after)}".strip()
    if timeline.is_thin(after):
        warning = (
            f"{warning} {capitalised(after.name)} has few rows, and may be incomplete.".strip()
        )
    notes += filter(None, [timeline.ends_early(after)])
    if timeline.undated:
        notes.append(f"Left out: {counted(timeline.undated, 'row')} with no {timeline.name}.")

    side, opening = partial(Side.of, date=timeline.sql), period_around(extent.first, "month")
    return Sides(
        side(before),
        side(after),
        tuple(map(side, earlier)),
        unit if after.grain else "period",
        timeline.refs,
        f"{capitalised(after.name)} against {before.name}, by {timeline.name}",
        warning,
        tuple(notes),
        (before, after),
        Period(extent.first if timeline.starts_late(opening) else opening.first, extent.last),
        open_days,
        timeline.is_monthly,
    )


def _open_days(timeline: Timeline, before: Period, after: Period) -> tuple[int, ...]:
    """Where rows come in batches, as weekly figures do, only the days with a whole one count."""
    was, now = map(timeline.busy_days, (before, after))
    usual = statistics.fmean([*was, *now]) if was and now else 0
    if timeline.is_monthly or not (usual >= ROWS_OF_A_BATCH or (usual and timeline.has_totals)):
        return before.days, after.days
    return tuple(max(sum(rows >= usual / 4 for rows in some), 1) for some in (was, now))


def _missing_days(timeline: Timeline, before: Period, after: Period) -> str:
    """Where a day with rows has several, one with none is closed or missing, and not just quiet."""
    was, now = map(timeline.busy_days, (before, after))
    low, high = sorted((len(was) / before.days, len(now) / after.days))
    is_busy = statistics.median([*was, *now, 0]) >= BUSY_ROWS
    if not is_busy or high <= FAR_LONGER * low or not low or timeline.is_monthly:
        return ""
    has = f"{capitalised(after.name)} has rows on {counted(len(now), 'day')}"
    return f"{has}, and {before.name} on {len(was):,}."


def _earlier(timeline: Timeline, span: Period) -> list[Period]:
    found: list[Period] = []
    while len(found) < MAX_EARLIER_PERIODS:
        span = span.previous()
        if not (timeline.is_whole(span) and timeline.busy_days(span)):
            break
        found.insert(0, span)
    return found


def _limits(timeline: Timeline, span: Period) -> Iterator[tuple[date, bool, str]]:
    """Each day inside it on which its rows start or end, with which of those, and why."""
    if (window := timeline.window) and timeline.days_cut(span):
        if span.holds(window.first) and timeline.days_cut(Period(span.first, window.first)):
            yield window.first, False, "the answer starts"
        if span.holds(window.last) and timeline.days_cut(Period(window.last, span.last)):
            yield window.last, True, "the answer stops"
    if timeline.starts_late(span):
        yield timeline.extent.first, False, "the data starts"
    if timeline.is_unfinished(span):
        yield timeline.extent.last, True, "the data ends"


def _like_for_like(timeline: Timeline, spans: list[Period]) -> tuple[str, list[Period]]:
    """If either of the last two is incomplete, all are cut to the days that it has."""
    reasons, cut = [], spans
    for span in spans[-2:]:
        for day, is_the_end, reason in _limits(timeline, span):
            reasons.append(f"{span.name} is incomplete: {reason} on {spelt(day)}")
            same = [one.like(day, span) for one in spans]
            cut = [
                Period(c.first, min(c.last, day))
                if is_the_end
                else Period(max(c.first, day), c.last)
                for c, day in zip(cut, same, strict=True)
            ]
    said = "".join(f"{capitalised(reason)}. " for reason in reasons)
    if cut[-2:] == [Period(one.first, one.last) for one in spans[-2:]]:
        cut = spans
    if cut == spans or spans[-1].grain != spans[-2].grain:
        return said.strip(), spans
    if any(span.days < 1 for span in cut[-2:]):
        raise refusal("; ".join(reasons), "Try shorter periods, such as weeks.")
    return f"{said}So the same days of each are compared.", cut
