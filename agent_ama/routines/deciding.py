"""Which of a query's periods move, and with what, going by where they lie and by the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from agent_ama.routines.literals import Found
from agent_ama.routines.units import UNITS, Calendar
from agent_ama.routines.words import Words
from agent_ama.timing import Anchor, MovingPeriod, Timing
from agent_ama.vocabulary.period_names import PeriodName

STALE_AFTER_DAYS = 45
_LOOKS_BACK = "last|previous|prior|before|ago|until"
FOLLOWS_ON = (
    r"(before|after|earlier)(?! (?!that|then|it\b)\w)|previous|prior|same|then"
    r"|(that|those) (day|week|month|quarter|year|period|time)s?"
)
AN_EVENT = (
    r"(since|during|throughout)(?! (the )?(that|then|those|this|last|past|previous|prior|current"
    r"|latest|most|same|start|beginning|first|yesterday|today|\d+|\w+day|day|week|month|year)\b)"
)


def decide(found: Found, timing: Timing, inherited: Anchor | None = None) -> Timing:
    words = Words(timing.words)
    stuck = replace(timing, is_stuck=words.is_relative)
    finest = min(map(UNITS.index, found.grains.values()), default=0)
    if found.is_unread or finest > min(map(UNITS.index, words.units), default=finest):
        return stuck
    readings = _readings(found, timing, words, inherited)
    if not readings:
        return timing
    if not (words.may_be_relative or inherited):  # All that can move is an end at the anchor.
        return replace(timing, spans=readings[0].spans, anchor=readings[0].anchor)
    fitting = _fitting(readings, found, words)
    if not fitting and (inherited or (words.is_relative and words.has(f"ago|{FOLLOWS_ON}"))):
        is_stale = timing.end and (timing.asked - timing.end).days > STALE_AFTER_DAYS
        fitting = sorted(readings, key=lambda reading: bool(is_stale) and reading.anchor != "data")
    if not fitting:
        return timing if words.names_a_period else stuck
    return replace(timing, spans=fitting[0].spans, anchor=fitting[0].anchor)


@dataclass(frozen=True)
class _Reading:
    """`offset` counts periods from the anchor's to the latest span. None if that is far off."""

    anchor: Anchor
    spans: tuple[MovingPeriod, ...]
    offset: int | None


def _readings(
    found: Found, timing: Timing, words: Words, inherited: Anchor | None
) -> list[_Reading]:
    """From the day that stands for today first, unless the words speak of the data."""
    anchors: dict[Anchor, date | None] = {"export": timing.export.day if timing.export else None}
    anchors |= {"today": timing.asked, "data": timing.end}
    if words.has("data|file|latest|newest|most recent|available"):
        anchors = dict(reversed(anchors.items()))
    return [
        reading
        for anchor, day in anchors.items()
        if day and inherited in (None, anchor) and (reading := _read(found, words, anchor, day))
    ]


def _fitting(readings: Sequence[_Reading], found: Found, words: Words) -> list[_Reading]:
    """Those that put the period where the words do, best first: "this month" holds its anchor."""
    fitting = [reading for reading in readings if reading.offset is not None]
    is_open = not any(span.after for span in found.grains)
    if is_open or words.is_up_to_now or words.has("this|current|today"):
        fitting.sort(key=lambda reading: reading.offset != 0)
    if words.has("(this|current) (week|month|quarter|year)") and not words.has(_LOOKS_BACK):
        return [reading for reading in fitting if reading.offset == 0 or words.named]
    return fitting


def _read(found: Found, words: Words, anchor: Anchor, day: date) -> _Reading | None:
    """The spans as they would move with this anchor; None if the words leave none to move."""
    calendar = Calendar(words, day, is_data=anchor == "data")
    spans = tuple(found.grains)
    free = {span: part for span in spans if (part := _unnamed(span, spans, words, calendar))}
    named = [span for span in found.grains if span not in free]
    if all(any(_is_before(span, other) for other in named) for span in free):
        return None  # The year before a named one is as fixed as that is.
    parts = {part: found.grains[span] for span, part in free.items()}
    moving, offset = calendar.set_moving(parts)
    spans = tuple(
        replace(span, first=new.first or span.first, after=new.after)
        if (new := moving.get(free[span]) if span in free else None)
        else span
        for span in found.grains
    )
    return _Reading(anchor, spans, offset)


def _is_before(span: MovingPeriod, named: MovingPeriod) -> bool:
    """Whether it is an earlier period of about the same length, or leads up to the named one."""
    length, other = ((s.edges[-1].day - s.edges[0].day).days for s in (span, named))
    is_alike = abs(length - other) <= 3 or not (length and other)
    return is_alike and span.last_named <= named.last_named and bool(named.after)


def _is_unrelated(span: MovingPeriod, spans: Sequence[MovingPeriod]) -> bool:
    """Whether it neither leads up to a later one, nor is that one some months or years before."""
    later = [other for other in spans if other.last_named > span.last_named and other.first]
    if not (later and span.first and span.after):
        return False
    first, after = span.first.day, span.after.day
    starts = [other.edges[0].day for other in later]
    return not any(
        (start - after).days <= 2 or start.day == first.day or (start - first).days % 364 <= 2
        for start in starts
    )


def _unnamed(
    span: MovingPeriod, spans: Sequence[MovingPeriod], words: Words, calendar: Calendar
) -> MovingPeriod | None:
    """The span without any edge that the user named, or gave no sign of meaning as relative."""
    starts, ends = _names_of_edges(span, words)
    is_an_event = words.has(AN_EVENT) and not (starts or spans[1:] or span.is_a_reference)
    if is_an_event or not words.may_be_relative:
        return _edge_at_the_anchor(span, words, calendar)
    if words.relative_periods == 1 and not words.has("ago|same") and _is_unrelated(span, spans):
        return None  # Last week against the week of the sale.
    if "year" in words.units and not any(period.year for period in starts + ends):
        return span  # March of last year
    is_named = starts if span.first else ends
    if not is_named:
        return span if words.is_relative or not words.names_a_period else None
    return replace(span, first=None) if _has_a_relative_end(span, spans, words, calendar) else None


def _names_of_edges(span: MovingPeriod, words: Words) -> tuple[list[PeriodName], list[PeriodName]]:
    """The named periods that give it its start, and its end.

    A lone edge may be at either side of one: "from March" or "after February".
    """
    if span.first and span.after:
        return words.starts(span.first.day), words.ends(span.after.day)
    day = span.edges[0].day
    names = words.starts(day) + words.ends(day)
    return (names, []) if span.first else ([], names)


def _edge_at_the_anchor(
    span: MovingPeriod, words: Words, calendar: Calendar
) -> MovingPeriod | None:
    """All that can move without relative words."""
    starts, ends = _names_of_edges(span, words)
    if span.first and span.after and not span.is_a_reference:  # Since the launch, or since March.
        runs_on = words.has("since|seit|depuis|desde") and calendar.ends_at(span.after.day)
        return replace(span, first=None) if runs_on and not ends else None
    is_now = calendar.ends_at(span.edges[0].day) and not (calendar.is_data or starts or ends)
    return span if is_now else None  # Due before today, or from today on.


def _has_a_relative_end(
    span: MovingPeriod, spans: Sequence[MovingPeriod], words: Words, calendar: Calendar
) -> bool:
    """From March to last month. If another period ends later, the relative words are about that."""
    _, ends = _names_of_edges(span, words)
    if not span.after or ends or any(other.last_named > span.last_named for other in spans):
        return False
    return words.is_relative or calendar.ends_at(span.after.day)
