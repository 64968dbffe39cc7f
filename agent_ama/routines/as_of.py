"""Which date of a query stood for "when this was exported", and so moves with the file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from agent_ama.conversation import Turn
from agent_ama.knowledge.export_day import MAX_DAYS_APART, exported_on
from agent_ama.routines.words import Words
from agent_ama.sources.read_only import Database
from agent_ama.timing import Edge, ExportDay, MovingPeriod, Timing
from agent_ama.vocabulary.calendar import DAY
from agent_ama.vocabulary.period_names import PeriodName, periods_in

_THE_FILE = r"(?:the|this|my|our) (?:export|extract|download|report|snapshot|file|data)"
_TAKEN = "exported|extracted|downloaded|pulled"
# "What have we exported since 10 June?" is no sign of when the file was.
_OF_THE_EXPORT = re.compile(
    rf"(?i)\b(?:(?:i|we) (?:{_TAKEN}|ran|did|made|took|saved) {_THE_FILE}"
    rf"|(?:i|we) (?:{_TAKEN}) (?:it|this(?! (?:week|month|quarter|year)))"
    rf"|{_THE_FILE} (?:is|was) (?:{_TAKEN}|run|made|taken|from|dated|as (?:of|at))"
    rf"|(?:date|day) of {_THE_FILE}|(?:the|this|my|our) export(?:['’]s)? (?:date|day)"
    r"|today is|(?:as|for) today)\b"
)
_MAY_BE_OF_IT = re.compile(r"(?i)\b(export|esport|extra[ci]t|download|snapshot|stand\b)")
_LEADS_IN = re.compile(r"(?i)[\s,]*\b(?:(?P<as_of>as (?:of|at|on))|on|at|by|to|until)( the)? $")
_CLAUSE = re.compile(r"[^,;:.?!()—]+[;:.?!)]?")
_AGES = (0, 7, 14, 15, 28, 30, 45, 60, 90, 120, 180, 365)


def known_export(earlier: Sequence[Turn], database: Database) -> ExportDay | None:
    """The day that the user has given for this data, in a note or in an earlier question."""
    if said := database.corrections.as_of:
        return exported_on(said.day, database)
    timings = (timing for turn in reversed(earlier) for timing in turn.timings.values())
    if not (last := next((timing.export for timing in timings if timing.export), None)):
        return None
    now = exported_on(last.day, database)
    return now if now.end == last.end else None  # The file may since have been saved over.


def stated_export(
    text: str, spans: Sequence[MovingPeriod], known: ExportDay | None, database: Database
) -> ExportDay | None:
    """The day that the words give as the export's. Looser words count if the data ends by then."""
    named = [(start, period) for start, _, period in _periods(text) if period.day]
    near = max((span.last_named for span in spans), default=date.today())
    for start, period in named:
        if not (day := _nearest(period, near)):
            continue
        if _OF_THE_EXPORT.search(text) and len({one[1:3] for _, one in named}) == 1:
            return exported_on(day, database)
        opening = _LEADS_IN.search(text[:start])
        if (opening and opening["as_of"]) or (_MAY_BE_OF_IT.search(text) and holds(spans, day)):
            export = known if known and known.day == day else exported_on(day, database)
            is_at_the_end = export.end and 0 <= (day - export.end).days <= MAX_DAYS_APART
            if export is known or is_at_the_end:
                return export
    return None


def _nearest(period: PeriodName, near: date) -> date | None:
    days = []
    for year in [period.year] if period.year else range(near.year - 1, near.year + 2):
        with suppress(ValueError):
            days.append(date(year, period.month, period.day))
    return min(days, key=lambda day: abs(day - near), default=None)


def implied_export(timing: Timing, database: Database) -> ExportDay | None:
    """A model that has seen where the data ends may count from that day, unasked."""
    words = Words(timing.words)
    unnamed = [
        span
        for span in _open(timing.spans)
        if not any(words.starts(edge.day) or words.ends(edge.day) for edge in span.edges)
    ]
    if not (days := _days_of(unnamed)):
        return None
    export = exported_on(days[0], database)
    return replace(export, day=export.end) if export.end and export.end in days else None


def holds(spans: Sequence[MovingPeriod], day: date) -> bool:
    """Whether the query counts from that day, or tests what lies before or after it."""
    return day in _days_of(_open(spans))


def _open(spans: Sequence[MovingPeriod]) -> list[MovingPeriod]:
    return [span for span in spans if span.is_a_reference or not (span.first and span.after)]


def _days_of(spans: Sequence[MovingPeriod]) -> list[date]:
    """Each that is written as a day, and the day before one that ends a period. Latest first."""
    days = {span.day_of(slot) for span in spans for slot in span.slots if "d" in slot.form}
    return sorted(days | {span.after.day - DAY for span in spans if span.after}, reverse=True)


def _periods(text: str) -> list[tuple[int, int, PeriodName]]:
    """People type months in lower case too."""
    cased = text.title() if len(text.title()) == len(text) else text
    readings = periods_in(cased), periods_in(text, is_english=False)
    return max(readings, key=lambda found: sum(bool(period.day) for *_, period in found))


def without_the_day(text: str, day: date) -> str:
    """ "What is due as of 23 June? That's when I ran the export" is "What is due?"."""
    for start, end in reversed([one[:2] for one in _periods(text) if _nearest(one[2], day) == day]):
        opening = _LEADS_IN.search(text[:start])
        text = text[: opening.start() if opening else start] + text[end:]
    text = _CLAUSE.sub(lambda clause: "" if _OF_THE_EXPORT.search(clause[0]) else clause[0], text)
    return re.sub(r"[\s,;(—]+(?=[?.]|$)", "", text).lstrip(" ,;:.")


def moved_by_the_day(timing: Timing, export: ExportDay, ages: Sequence[int] = _AGES) -> Timing:
    """With each bound that is the export's day, or a usual age back from it, moving with that."""
    words = Words(timing.words)
    near = {n + slip for n in (*ages, *words.numbers) for slip in (-1, 0, 1)}

    def is_counted(edge: Edge) -> bool:
        is_named = words.starts(edge.day) or words.ends(edge.day)
        return abs((edge.day - export.day).days) in near and not is_named

    def moving(edge: Edge | None) -> Edge | None:
        return edge and Edge(edge.day, "day", days=(edge.day - export.day).days)

    spans = tuple(
        replace(span, first=moving(span.first), after=moving(span.after))
        if all(map(is_counted, span.edges)) and not (words.units and span.moves)
        else span
        for span in timing.spans
    )
    if not any(span.moves for span in spans):
        return timing
    is_stuck = timing.is_stuck and not all(span.moves for span in spans)
    return replace(timing, spans=spans, anchor="export", export=export, is_stuck=is_stuck)
