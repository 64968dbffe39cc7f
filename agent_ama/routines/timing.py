"""Decide, when a question is asked, which of its query's dates are relative, and to what."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agent_ama.conversation import Turn
from agent_ama.corrections import Corrections
from agent_ama.knowledge.retarget import retarget
from agent_ama.profile.date_ranges import date_range
from agent_ama.routines.as_of import (
    holds,
    implied_export,
    known_export,
    moved_by_the_day,
    stated_export,
    without_the_day,
)
from agent_ama.routines.deciding import AN_EVENT, FOLLOWS_ON, decide
from agent_ama.routines.literals import Found, periods_of
from agent_ama.routines.words import Words
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.store.store import DataShape
from agent_ama.timing import Timing

MAX_WORDS_CHARACTERS = 3_000


def timings_of(turn: Turn, earlier: Sequence[Turn], database: Database) -> dict[str, Timing]:
    """For each of its queries that has dates in it. Those that it has already are kept."""
    answer, timings = turn.answer, dict(turn.timings)
    if answer.analysis:
        queries = [answer.analysis.sql]
    else:
        queries = [one.sql or "" for reading in answer.readings for one in reading.evidence]
    is_asked = not (turn.revises or answer.analysis or answer.question.startswith("/"))
    for sql in queries:
        known = (t.timings[sql] for t in reversed(earlier) if sql in t.timings)
        if sql in timings or not re.search(r"\d|'", sql):
            continue
        if not is_asked and not answer.question.startswith("/sql") and (same := next(known, None)):
            timings[sql] = same
        elif query := Query.parse(sql, database.known_schema, database.dialect):
            found = periods_of(query, turn.day, database)
            if found.grains or found.is_unread:
                timings[sql] = _timing(found, turn, earlier, database)
    return timings


def as_read_now(
    sql: str, timing: Timing | None, old: DataShape, database: Database
) -> Timing | None:
    """0.3.0 took a week's numbering from how it looked, so what it recorded of one is not used."""
    if not timing or timing.export or not re.search(r"(?i)week|%[uvw]|[iw]w'|-W\d", sql):
        return timing
    query = Query.parse(retarget(sql, old, database)[0], database.known_schema, database.dialect)
    found = periods_of(query, timing.asked, database) if query else None
    if not found or {s.slots for s in found.grains} == {s.slots for s in timing.spans}:
        return timing
    fresh = replace(timing, spans=tuple(found.grains), anchor=None, is_stuck=False)
    if timing.words.startswith("/sql"):
        return fresh
    decided = decide(found, fresh, timing.anchor)
    return replace(decided, is_stuck=decided.is_stuck or bool(timing.anchor and not decided.anchor))


def with_the_clock_stopped(
    sql: str, turn: Turn, earlier: Sequence[Turn], database: Database
) -> tuple[str, Timing] | None:
    """Where the export's day is taken for today. That lapses on newer data, so it is written in."""
    said, dialect = database.corrections.as_of, database.dialect
    if not said or (dated := database.corrected(sql, Corrections((said,)))) == sql:
        return None
    query = Query.parse(dated, database.known_schema, dialect)
    if not (query and (found := periods_of(query, said.day, database)).grains):
        return dated, Timing(turn.day, is_stuck=True)
    return dated, _timing(found, turn, earlier, database)


def _timing(found: Found, turn: Turn, earlier: Sequence[Turn], database: Database) -> Timing:
    is_verbatim = turn.answer.question.startswith("/sql")
    text = turn.records[0].question.in_full if turn.records else turn.answer.question
    timing = Timing(turn.day, text, tuple(found.grains), column=found.column)
    known = known_export(earlier, database)
    if is_verbatim:  # The user chose those dates.
        timing = replace(timing, words=turn.answer.question)
        if not (known and holds(timing.spans, known.day)):
            return timing
        return moved_by_the_day(replace(timing, words="/sql"), known, ages=(0,))
    stated = stated_export(text, timing.spans, known, database)
    words = without_the_day(text, stated.day) if stated else text
    timing = replace(timing, words=words, export=stated or known)
    before = next((t for t in reversed(earlier) if t.records), None)
    decided = _by_its_words(found, timing, before, database)
    export = timing.export or (None if decided.anchor else implied_export(timing, database))
    if export and (stated or holds(timing.spans, export.day)):
        if decided.anchor != "export":
            fixed = replace(decided, spans=timing.spans, anchor=None, is_stuck=False, export=export)
            decided = decide(found, fixed, "export") if decided.anchor else decided
        decided = moved_by_the_day(decided, export)
    if decided.anchor == "export":
        return decided
    is_cut_short = stated and any(span.last_named == stated.day for span in decided.spans)
    return replace(decided, export=None, is_stuck=decided.is_stuck or bool(is_cut_short))


def _by_its_words(found: Found, timing: Timing, before: Turn | None, database: Database) -> Timing:
    text, own = timing.words, Words(timing.words)
    ends = [span.after.day for span in found.grains if span.first and span.after]
    if own.names_a_period and not own.is_relative and all(map(own.ends, ends)):
        return timing  # On a large table, finding the data's end takes a while.
    held = date_range(found.column, database) if found.column else None
    timing = replace(timing, end=held.last if held else None)
    if before and before.answer.status == "clarify":
        timing = replace(timing, words=f"{text}\n{before.records[0].question.in_full}")
    decided = decide(found, timing)
    last = next(reversed(list(before.timings.values())), None) if before else None
    if last and _carries_on(own, timing, last, has_anchor=bool(decided.anchor)):
        return _inherited(found, timing, last)
    return decided


def _carries_on(own: Words, timing: Timing, last: Timing, *, has_anchor: bool) -> bool:
    """Whether a question takes its period from the last one, as "and by region?" does."""
    if own.names_a_period or (own.has(AN_EVENT) and not own.is_relative):
        return False
    days, last_days = set(_days(timing)), set(_days(last))
    adds_a_period = last_days < days
    if adds_a_period or own.has(FOLLOWS_ON):
        return True
    if own.is_relative:
        return bool(days & last_days) and not has_anchor
    return days == last_days


def _days(timing: Timing) -> list[date]:
    return [edge.day for span in timing.spans for edge in span.edges]


def _inherited(found: Found, timing: Timing, last: Timing) -> Timing:
    timing = replace(timing, words=f"{timing.words}\n{last.words}"[:MAX_WORDS_CHARACTERS])
    if not last.anchor and not Words(last.words).is_relative:
        return timing
    timing = replace(timing, export=timing.export or last.export)
    return decide(found, timing, last.anchor)
