"""Say which of a query's periods move on, and which days they now cover."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import get_args

from sqlglot import exp

from agent_ama.events import Answer
from agent_ama.knowledge.moving import is_an_anchor, literals_of
from agent_ama.meaning.date_parts import grain_of
from agent_ama.profile.date_ranges import date_range, stray_day
from agent_ama.routines.as_of import holds
from agent_ama.routines.literals import date_columns, periods_of
from agent_ama.routines.words import Words
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import listed
from agent_ama.timing import AS_GIVEN, Anchor, ExportDay, MovingPeriod, Timing, Unit
from agent_ama.vocabulary.calendar import (
    DAY,
    Period,
    add_months,
    period_around,
    period_between,
    spelt,
)
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import say

_ANCHORS = {"today": "today's date", "data": "the data's last day", "export": "the export's day"}
_DATE_IN_CODE = re.compile(r"(?<![\w.])(?:19|20)\d\d(?:-\d\d){0,2}(?![\d.])")


def days_in(span: MovingPeriod) -> str:
    if span.is_a_reference:
        return f"counted from {spelt(span.edges[0].day)}"
    if not span.after:
        return f"from {spelt(span.edges[0].day)}"
    last = span.after.day - DAY
    if not span.first:
        return f"up to {spelt(last)}"
    first = span.first.day
    if first.day == 1 and span.after.day == add_months(first, 1):
        return f"{first:%B %Y}"
    if (first.day, first.month) == (1, 1) and span.after.day == add_months(first, 12):
        return str(first.year)
    return spelt(first) if first == last else f"{spelt(first)} to {spelt(last)}"


def _periods(timing: Timing | None, *, moving: bool) -> str:
    spans = sorted(timing.spans if timing else (), key=lambda span: span.last_named)
    return "; ".join(dict.fromkeys(days_in(span) for span in spans if span.moves == moving))


def is_as_of_a_day(timing: Timing) -> bool:
    """Whether all that moves is counted from the export's day, as the ages of debts are."""
    spans = [span for span in timing.spans if span.moves]
    are_ages = not any(span.first for span in spans)
    is_by_day = all(edge.unit == "day" for span in spans for edge in span.edges)
    return bool(timing.export and is_by_day and (are_ages or holds(spans, timing.export.day)))


def moving_days(timing: Timing) -> str:
    if timing.export and is_as_of_a_day(timing):
        return spelt(timing.export.day)
    return _periods(timing, moving=True)


def own_anchors(query: Query | None) -> dict[Anchor, tuple[str, str] | None]:
    """What the query itself counts from, with the column of dates that it sets that against."""
    found: dict[Anchor, tuple[str, str] | None] = {}
    if not query:
        return found
    for node in filter(is_an_anchor, query.tree.walk()):
        if not isinstance(node, exp.Max):
            test = node.find_ancestor(exp.Predicate)
            refs = map(query.stored_column, test.find_all(exp.Column) if test else ())
            dated = (ref for ref in refs if ref and ref in date_columns(query))
            found["today"] = found.get("today") or next(dated, None)
        elif (column := node.find(exp.Column)) and (ref := query.stored_column(column)):
            found |= {"data": ref} if ref in date_columns(query) else {}
    return found


def unrecorded(sql: str, question: str, database: Database) -> Timing | None:
    """For what an earlier release saved, with no record of the day."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    found = periods_of(query, date.today(), database) if query else None
    if not (found and (found.grains or found.is_unread) and Words(question).is_relative):
        return None
    return Timing(date.today(), question, tuple(found.grains), is_stuck=True)


def what_moves(sql: str, timing: Timing | None, database: Database) -> str:
    """For the one who saves it. Empty if it has no period."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    said = [f"Its period moves on with {_ANCHORS[anchor]}." for anchor in own_anchors(query)]
    if timing and timing.anchor:
        said.append(f"Moves on with {_ANCHORS[timing.anchor]}: {moving_days(timing)}.")
    if fixed := _periods(timing, moving=False):
        said.append(f"Stays: {fixed}." if not (timing and timing.is_stuck) else "")
    if timing and timing.is_stuck:
        said.append(
            "Its dates cannot be moved on, and stay as they are. To have them move, ask again "
            "for a period counted from today or from the data's last day."
        )
    return " ".join(filter(None, said))


def what_is_compared(arguments: Sequence[str]) -> str:
    """Those of `/drivers` may be periods, groups, or only a kind of period, such as weeks."""
    given = " ".join(arguments)
    if Words(given).names_a_period:
        return f"Stays: {given}."
    is_in_time = not given or Words(given).has(f"({'|'.join(get_args(Unit))})s?")
    return "Compares the latest periods that it covers." if is_in_time else ""


def period_of_target(answer: Answer) -> str:
    """Empty unless it is a forecast against one."""
    analysis, result = answer.analysis, answer.result
    if not (analysis and analysis.name == "forecast" and result and result.code and result.shape):
        return ""
    has_one = "target" in " ".join(analysis.arguments).lower()
    return say(result.shape.fields[0], result.rows[0][0]) if has_one else ""


def period_notes(sql: str, timing: Timing | None, database: Database) -> Iterator[str]:
    """For the one who reads the figures of a later run."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    for anchor, column in own_anchors(query).items():
        held = date_range(column, database) if column else None
        if anchor == "today" and (said := database.corrections.as_of):
            yield f"The period is counted from {_ANCHORS['export']}, {spelt(said.day)}."
            continue
        if day := date.today() if anchor == "today" else held and held.last:
            yield f"The period is counted from {_ANCHORS[anchor]}, {spelt(day)}."
        if column and held:
            yield from _lag(held.last, column) if anchor == "today" else _strays(column, database)
    if not timing:
        return
    if timing.is_stuck:
        yield "Its dates have not moved on: they are those that it was saved with."
    if fixed := _periods(timing, moving=False):
        yield f"Fixed period: {fixed}."
    if timing.export:
        yield from _export_notes(timing, timing.export)
    elif timing.anchor:
        yield f"Period: {_periods(timing, moving=True)}, going by {_ANCHORS[timing.anchor]}."
        yield from _coverage(timing, database)


def days_compared(
    sql: str, timing: Timing | None, end: date | None, database: Database
) -> tuple[str, date | None, int]:
    """The name of the latest period that moves, its first day, and how many of its days are in."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    if query and (period := _period_so_far(query, timing, end)):
        return period.name, period.first, period.days
    if timing and timing.export and is_as_of_a_day(timing):
        return spelt(timing.export.day), None, 0
    if spans := [span for span in (timing.spans if timing else ()) if span.moves]:
        latest = max(spans, key=lambda span: (span.last_named, span.edges[0].day))
        end = (timing and (timing.export.day if timing.export else timing.end)) or end
        if not latest.first or latest.is_a_reference:
            return spelt(latest.last_named) * latest.is_a_reference, None, 0
        first, last = latest.first.day, latest.last_named if latest.after else end
        if last and end and first <= end:
            # A last day or two may have had no business.
            last = end if (last - end).days > 2 else last
            return period_between(first, last).name, first, (last - first).days + 1
        return days_in(latest), first, 0
    return "", None, 0


def _period_so_far(query: Query, timing: Timing | None, end: date | None) -> Period | None:
    """Where a query finds the start of this month, say, for itself."""
    starts = [(node, end) for node in query.tree.walk() if is_an_anchor(node)]
    days = {
        str(s.last_named): s.last_named
        for s in (timing.spans if timing else ())
        if s.is_a_reference and s.moves
    }
    starts += [
        (node, days[node.name[:10]]) for node in literals_of(query) if node.name[:10] in days
    ]
    for node, day in starts:
        test = node.find_ancestor(exp.EQ, exp.GTE)
        if day and test and not test.find(exp.Sub, exp.DateSub, exp.Interval):
            grains = (grain_of(part, query.dialect) for part in test.walk())
            periods = [period_around(day, found[0]) for found in grains if found]
            if first := max((period.first for period in periods), default=None):
                return period_between(first, day)
    return None


def _export_notes(timing: Timing, export: ExportDay) -> Iterator[str]:
    day = spelt(export.day)
    if not export.basis:
        yield f"It is still as of {day}: nothing in this data shows that it was exported later."
    else:
        yield (
            f"As of {day}."
            if export.basis == AS_GIVEN
            else f"As of {day}, going by {export.basis}."
        )
    if not is_as_of_a_day(timing):
        yield f"Period: {moving_days(timing)}."


def _coverage(timing: Timing, database: Database) -> Iterator[str]:
    """Where the data's end bears on the latest period that moves."""
    if not (timing.end and timing.column):
        return
    yield from _strays(timing.column, database) if timing.anchor == "data" else ()
    latest = max((span for span in timing.spans if span.moves), key=lambda span: span.last_named)
    if latest.first and not latest.is_a_reference and timing.end < latest.first.day:
        yield f"The data ends on {spelt(timing.end)}, before that period starts."
    elif latest.is_a_reference or not latest.after:
        yield from _lag(timing.end, timing.column) if timing.anchor == "today" else ()
    elif latest.first and timing.end < latest.last_named - 2 * DAY:
        yield f"The data ends on {spelt(timing.end)}, before that period does."


def _lag(end: date, column: tuple[str, str]) -> Iterator[str]:
    """For a period that is counted from today, and whose own end only the engine knows."""
    days = (date.today() - end).days
    if days > 1 and name_hints(column[1]).may_date_events:
        yield f"The data ends on {spelt(end)}, {days:,} days ago, and may not cover the period."


def _strays(column: tuple[str, str], database: Database) -> Iterator[str]:
    if day := stray_day(column, database):
        yield f"A date in the future, {spelt(day)}, was not taken for the data's last day."


def dates_in_code(code: str) -> str:
    """Python can hold a date in too many ways for one to be moved safely."""
    found = list(dict.fromkeys(_DATE_IN_CODE.findall(code)))
    return f"Its calculation names {listed(found[:4])}, and that does not move on." if found else ""
