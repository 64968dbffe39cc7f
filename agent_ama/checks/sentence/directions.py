"""Hold "rose", "fell", "more than" and "less than" to the rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, level, order_in_time, sign
from agent_ama.checks.sentence.mentions import Mention, Selection, columns_of, rows_of
from agent_ama.checks.sentence.pairs import are_comparable
from agent_ama.checks.sentence.subjects import Subjects, Traced
from agent_ama.checks.sentence.tables import Column, Rows
from agent_ama.checks.sentence.text import Text

_UPWARD = (
    rf"{words.ROSE}|{words.MORE}|(?<=is )up|(?<=was )up|(?<=were )up|up(?= from)|rise|"
    rf"over(?= budget| target)"
)
_DOWNWARD = (
    rf"{words.FELL}|{words.LESS}|(?<=was )down|(?<=were )down|down(?= from)|fall|under(?= budget|"
    rf" target)"
)
NOT_A_COLUMN = (
    r"margins?|rates?|ratios?|shares?|averages?|per|percentages?|proportion\w*|returns?|relative\w*"
)
"""With these, a claim may be about a figure that the reader is to work out."""
EITHER_WAY = r"(?!expensive|profitable|valuable|frequent)\w+(ive|ent|able|ly|al)\b|in need|at risk"
"""The most efficient may well have the lowest figure."""


@dataclass(frozen=True)
class Claim:
    """A word of direction or rank. It `holds`, or not, or the rows cannot tell."""

    start: int
    word: str
    holds: bool | None


def directions(text: Text, traced: Traced) -> Iterator[Claim]:
    for direction, pattern in ((1, _UPWARD), (-1, _DOWNWARD)):
        for found in text.find(pattern):
            at = Subjects(text, *found.span(), traced)
            is_denied = text.says(words.NOT, range(at.clause.start, at.start))
            is_bare = found[0] in ("rise", "fall") and not text.precedes("from", at.end)
            if not (is_denied or is_bare or text.precedes(EITHER_WAY, at.end)):
                yield Claim(at.start, found[0], _holds(found[0], direction, at, traced))


def _holds(word: str, direction: int, at: Subjects, traced: Traced) -> bool | None:
    text = at.text
    is_a_trend = not re.fullmatch(rf"{words.MORE}|{words.LESS}|over|under", word)
    if is_a_trend and (steps := _from_and_to(at, traced)):
        return any(_goes(direction, start, to) for start, to in steps)
    is_typed = not any(slot.amount and slot.start in at.clause for slot in text.slots)
    if any(one.rise and (one.is_a_level or is_a_trend or is_typed) for one in at.stated(at.clause)):
        return True  # The figure was traced with its direction.
    is_of_own_numbers = any(traced.get(figure) == [] for figure in text.figures_in(at.clause))
    if is_of_own_numbers or text.says(rf"{words.SUPPOSING}|{words.ADVICE}|{words.RANK}", at.clause):
        return None
    return _agrees(direction, at, _trends if is_a_trend else _gaps)


def _agrees(
    direction: int, at: Subjects, readings: Callable[[Column, Subjects], Iterator[list[int]]]
) -> bool | None:
    """Each reading is a list of signs. One sign will do, unless the words say "every"."""
    signs = [own for column in _columns(at) for own in readings(column, at) if own]
    is_of_all = at.text.says(r"(every|each) \w+|^\W*all", at.clause)
    has_exceptions = at.text.says(r"almost|nearly|except|but|since\W*$", at.sentence)
    enough = all if is_of_all and not has_exceptions else any
    return any(enough(one == direction for one in own) for own in signs) if signs else None


def _goes(direction: int, start: Amount, to: Amount) -> bool:
    is_that_way = sign(to.value - start.value) == direction or _is_a_loss(start, to)
    return is_that_way and order_in_time(to, start) >= 0


def _is_a_loss(start: Amount, to: Amount) -> bool:
    """A loss that "grew" has fallen."""
    return start.value < 0 and to.value < 0


def _from_and_to(at: Subjects, traced: Traced) -> list[tuple[Amount, Amount]]:
    """The two ends of "rose from 84 to 228", "rose to 228 from 84" and "228, up from 84"."""
    text, ends = at.text, {}
    others = text.find(
        rf"{words.ROSE}|{words.FELL}|{words.CONTRAST}|rang\w+|;", range(at.end, at.sentence.stop)
    )
    stop = next((found.start() for found in others), at.sentence.stop)
    for figure in reversed(text.figures_in(range(at.end, stop))):
        if text.follows(rf"({words.TO})( (an?|den|einen) \w+ (of|von))?", figure.start):
            ends["to"] = traced.get(figure, [])
        elif text.follows(words.FROM, figure.start):
            ends["from"] = traced.get(figure, [])
    earlier = at.stated(range(at.sentence.start, at.start))
    steps = product(ends.get("from", ()), ends.get("to", earlier))
    return [
        (start, to)
        for start, to in steps
        if start.column and to.column and start.kind == to.kind
        if are_comparable(start.column, to.column)
    ]


def _columns(at: Subjects) -> list[Column]:
    """Those that the clause names or gives figures of. All, if it could be about any."""
    text = at.text
    span = at.statement
    named = text.columns_named(text.words(span))
    if text.says(NOT_A_COLUMN, span) and all(column.field.adds_up for column in named):
        return []
    stated = [one.column for one in at.stated(span) if one.column]
    return [*named, *stated] if named else [c for table in at.tables for c in table.columns]


def _gaps(column: Column, at: Subjects) -> Iterator[list[int]]:
    """The subject against the name that follows "than" or "beat"."""
    text = at.text
    after = text.mentions_in(range(at.end, at.sentence.stop))
    lead_in = rf"(than( in| for| on| at)?|ahead of|behind|{words.OUTDOES})( the)?"
    base = next((one for one in after[:2] if text.follows(lead_in, one.start)), None)
    if not base or at.speaks_of_others:
        yield from _against_a_plan(at)
        return
    before = text.mentions_in(range(at.sentence.start, base.start))
    context = _latest(one for one in (*before, *at.own) if one.dimension != base.dimension)
    alike = [one for one in before if one.dimension == base.dimension and one.is_sure]
    for subject in alike[:1] + alike[-1:]:
        for first, second in _levels(column, (*context, subject), (*context, base)):
            yield [1, -1] if _is_a_loss(first, second) else [sign(first.value - second.value)]


def _against_a_plan(at: Subjects) -> Iterator[list[int]]:
    """As in "Support is over budget"."""
    is_a_plan = at.text.precedes(r"budget|target", at.end)
    plans = at.text.columns_named(at.text.next_words(at.end, 1)) if is_a_plan else []
    for plan in (column for column in plans if not column.field.sign):
        for own in plan.table.columns:
            if own is not plan and are_comparable(own, plan) and not own.field.rise:
                yield _row_by_row(own, plan, rows_of(plan.table, _latest(at.own)))


def _row_by_row(column: Column, base: Column, rows: Rows) -> list[int]:
    filled = rows & column.values.keys() & base.values.keys()
    return [sign(column.values[row] - base.values[row]) for row in filled]


def _latest(mentions: Iterable[Mention]) -> Selection:
    return tuple({one.dimension: one for one in mentions if one.is_sure}.values())


def _levels(column: Column, subject: Selection, base: Selection) -> Iterator[tuple[Amount, Amount]]:
    """The base is in other rows of the column, or else has a column of its own, as a year may."""
    table = column.table
    first, others = level(column, rows_of(table, subject)), columns_of(table, base)
    if first and column in columns_of(table, subject):
        for other in [column] if column in others else others:
            second = level(other, rows_of(table, base))
            if second and second != first and are_comparable(column, other):
                yield first, second


def _trends(column: Column, at: Subjects) -> Iterator[list[int]]:
    """Each way to read "rose": by a column of changes, an earlier column, or earlier rows."""
    mentions = at.text.mentions_in(range(at.sentence.start, at.statement.stop))
    names = _latest(one for one in at.own or mentions if not one.period)
    periods = _latest(one for one in at.own if one.period)
    rows = rows_of(column.table, (*names, *periods)) & column.values.keys()
    if column.field.rise:
        yield [sign(column.values[row]) * column.field.rise for row in rows]
        return
    yield from _since_earlier_rows(column, Rows(rows))
    yield from _since_earlier_columns(column, Rows(rows), names, at)


def _since_earlier_columns(
    column: Column, rows: Rows, names: Selection, at: Subjects
) -> Iterator[list[int]]:
    now = level(column, rows)
    for other in (one for table in at.tables for one in table.columns):
        is_beside = other.table is column.table
        then = level(other, rows if is_beside else rows_of(other.table, names))
        if now and then and are_comparable(other, column) and order_in_time(now, then) > 0:
            yield _row_by_row(column, other, rows) if is_beside else [sign(now.value - then.value)]


def _since_earlier_rows(column: Column, rows: Rows) -> Iterator[list[int]]:
    """Since the period before, since a year before, and step by step."""
    table, now = column.table, level(column, rows)
    for earlier in (table.just_before(rows), table.a_year_before(rows)):
        if now and (then := level(column, earlier)):
            yield [sign(now.value - then.value)]
    steps = ((row, before) for row in rows for before in table.just_before(Rows([row])) & rows)
    yield [sign(column.values[row] - column.values[before]) for row, before in steps]
