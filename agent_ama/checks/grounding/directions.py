"""Hold "rose", "fell" and "more than" to the rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

from agent_ama.checks.grounding.amounts import Amounts, Pair
from agent_ama.checks.grounding.arithmetic import may_be_a_change
from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import FIGURE, NAME
from agent_ama.checks.grounding.mentions import TIME, Mention, select
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.tables import ResultTable, measure_words
from agent_ama.checks.grounding.words import ABOVE, BELOW, DOWN, EVERY, LESS, MORE, NOT, UP

_A_PLAN = r"(?= (?:its |their |the )?(?:budget|target|plan|forecast|quota))"
_WORD = re.compile(
    rf"(?<![a-z])(?:(?P<up>{UP})|(?P<down>{DOWN})|(?P<better>improved|worsened)"
    rf"|(?P<more>{MORE}|{ABOVE}|over{_A_PLAN})|(?P<less>{LESS}|{BELOW}|under{_A_PLAN})"
    r"|(?P<profit>(?<!most )(?<!least )(?<!more )(?<!less )profitable|(?:made|turned) a profit)"
    r"|(?P<loss>unprofitable|lost|(?:made|at|posted) a loss|loss-making))(?![a-z])"
)
_DID_NOT = r"not|\w+n['’]t"
_EXCEPT = r"except|but|apart from|other than"
_PROFIT = {"profit", "net", "margin", "earning"}
_SIGNS = {"up": 1, "down": -1, "more": 1, "less": -1}
LESS_IS_BETTER = {"cost", "delay", "late", "time", "day", "error", "return", "churn", "defect"}
LESS_IS_BETTER |= {"rank", "wait", "duration", "price", "loss", "complaint", "expense", "hour"}


@dataclass(frozen=True)
class Verdict:
    """On one word. `holds` is None where the rows cannot tell."""

    word: str
    position: int
    holds: bool | None
    reason: str = ""


def directions(binding: Binding) -> Iterator[Verdict]:
    reading, clauses = binding.reading, binding.reading.clauses
    for found in _WORD.finditer(clauses.text):
        position, kind = found.start(), found.lastgroup or ""
        is_a_place = found[0] in ("below", "above") and clauses.precedes(
            r"[.,:]|$|is|are", found.end()
        )
        if is_a_place or _is_a_bound(found, reading):
            continue
        sign = _SIGNS.get(kind, 1 if found[0] == "improved" or kind == "profit" else -1)
        is_of_every = clauses.says(EVERY, clauses.statement(position))
        if kind in ("up", "down") and not is_of_every and clauses.follows(_DID_NOT, position):
            sign = -sign
        elif clauses.says(
            rf"{NOT}|if|whether|would", range(clauses.statement(position).start, position)
        ):
            yield Verdict(found[0], position, None)
            continue
        if kind in ("profit", "loss"):
            holds = _has_the_sign(binding, position, sign)
        elif kind in ("more", "less"):
            holds = _compares(binding, position, sign)
        elif kind == "better" and measure_words(clauses.text) & LESS_IS_BETTER:
            holds = None
        else:
            holds = _moves(binding, position, sign)
        yield Verdict(found[0], position, holds, "the rows go the other way, or not all of them do")


def movement_in(reading: Reading, span: range) -> int:
    words = _WORD.finditer(reading.clauses.text, span.start, span.stop)
    found = next((word for word in words if not _is_a_bound(word, reading)), None)
    return _SIGNS.get(found.lastgroup or "", 0) if found else 0


def _is_a_bound(word: re.Match[str], reading: Reading) -> bool:
    """As in "more than 5", which is checked with its figure."""
    is_by_a_figure = reading.clauses.precedes(rf"(than )?{FIGURE}", word.end())
    figures = reading.figures_in(range(word.end(), word.end() + 8))
    return word.lastgroup in ("more", "less") and is_by_a_figure and any(f.bound for f in figures)


def _agree(pairs: list[Pair], sign: int) -> bool | None:
    changes = [pair.new.number - pair.old.number for pair in pairs if pair.is_ordered]
    return any(change * sign > 0 for change in changes) if changes else None


def _by_its_figure(binding: Binding, position: int, sign: int) -> bool | None:
    """By the sign of the change that the statement gives, as in "fell by 5"."""
    reading, clauses = binding.reading, binding.reading.clauses
    statement = clauses.statement(position)
    figures = reading.figures_in(statement)
    if not figures and clauses.precedes(rf", by( \w+)? {FIGURE}", statement.stop):
        figures = reading.figures_in(clauses.statement(statement.stop))
    changes = [figure for figure in figures if may_be_a_change(figure, clauses)]
    for figure in sorted(changes, key=lambda figure: abs(figure.start - position))[:1]:
        slot = reading.slot_at(figure.start)
        rises = [amount.rise for amount in binding.found.get(figure, ()) if amount.rise]
        if figure.is_signed and figure.value * sign < 0:
            return False
        if rises:
            return any(rise * sign > 0 for rise in rises)
        if slot and slot.rise:
            return slot.rise * sign > 0
        if slot and slot.is_computed and any(position in choice for choice in reading.choices):
            return True
    return None


def _has_the_sign(binding: Binding, position: int, sign: int) -> bool | None:
    """As in "was profitable in every month" and "lost 20", where a column holds the profit."""
    reading, clauses = binding.reading, binding.reading.clauses
    is_of_every = clauses.says(EVERY, clauses.statement(position))
    if clauses.says(_EXCEPT, clauses.sentence(position)) and is_of_every:
        return None
    subject = reading.subject(position)
    for table in reversed(reading.tables):
        rows, columns = select(table, subject)
        meant = [m for m in binding.amounts.measures(position, table) if m in columns]
        for measure in (m for m in meant if m.words & _PROFIT and not m.output.rise):
            values = [measure.values[row] * sign for row in rows if row in measure.values]
            if values:
                return min(values) > 0 if is_of_every else max(values) > 0
    return None


def _compares(binding: Binding, position: int, sign: int) -> bool | None:
    amounts, clauses = binding.amounts, binding.reading.clauses
    if base := amounts.base(position):
        each = [_agree(amounts.against(position, base, part), sign) for part in amounts.parts(base)]
        if None not in each:
            return all(each) and _by_its_figure(binding, position, sign) is not False
    by_figure = _by_its_figure(binding, position, sign)
    every = _of_every_row(binding, position, sign)
    if every is not None or by_figure is not None:
        return every is not False and by_figure is not False
    statement = clauses.statement(position)
    if clauses.says(r"than (the )?(year|month|quarter|last|previous|before|a year)", statement):
        return _agree(amounts.over_time(position), sign)
    return _agree(amounts.from_and_to(position) or amounts.against_a_column(position), sign)


def _moves(binding: Binding, position: int, sign: int) -> bool | None:
    amounts, reading = binding.amounts, binding.reading
    stated = amounts.from_and_to(position)
    if any(pair.new.when < pair.old.when for pair in stated):
        return False
    every = _of_every_row(binding, position, sign)
    checks = [_agree(stated, sign), _by_its_figure(binding, position, sign), every]
    if checks != [None, None, None]:
        return False not in checks
    lists = [m for m in reading.subject(position) if m.parts and m.dimension not in TIME]
    for table in reading.tables:
        movements = moves(table, amounts, position)
        rows = [row for m in lists for row in m.rows.get(table, ()) if row in movements]
        if rows:
            return all(movements[row] * sign > 0 for row in rows)
    holds = _agree(amounts.pairs(position), sign)
    if holds is None:
        subject = reading.subject(position)
        changes = [a for a in amounts.of([]) if a.measure.output.rise]
        own = [
            sum(a.measure.values.get(row, 0) for row in select(a.table, subject)[0])
            * a.measure.output.rise
            for a in changes
        ]
        return any(change * sign > 0 for change in own) if own else None
    return holds


def _of_every_row(binding: Binding, position: int, sign: int) -> bool | None:
    """As in "grew every month", "all are under budget" and "only May fell"."""
    reading, clauses = binding.reading, binding.reading.clauses
    statement = clauses.statement(position)
    is_only = clauses.says(rf"only (in )?{NAME}|the only", statement)
    if not is_only and not clauses.says(
        rf"(?<!in )(?<!across )({EVERY})|in every|in each", statement
    ):
        return None
    periods: list[Mention] = []
    for dimension, span in product(("period", "year"), (statement, clauses.sentence(position))):
        if len(periods) < 2:
            periods = [m for group in reading.mentions_in(span, dimension) for m in group.members]
    since = [m for m in reading.mentions_in(statement) if clauses.follows("since", m.start)]
    verdicts = []
    for table in reading.tables:
        movements = moves(table, binding.amounts, position)
        rows = set(select(table, reading.subject(position))[0])
        ends = [row for mention in periods for row in mention.rows.get(table, ())]
        if since and (first := since[0].period):
            later = (row for row in table.shown if table.periods[row])
            rows = {row for row in later if table.periods[row][0].as_coarse_as(first) > first}
        elif len(periods) > 1 and ends:
            rows = set(range(min(ends), max(ends) + 1))
            if not any(m.output.rise or m.period for m in table.measures):
                rows.discard(min(rows, key=lambda row: table.periods[row]))
        elif not is_only:
            rows = set(select(table, reading.mentions_in(statement))[0])
            if clauses.says(_EXCEPT, clauses.sentence(position)):
                return None
        agreeing = {row for row, move in movements.items() if move * sign > 0}
        if movements:
            verdicts.append(agreeing == rows if is_only else rows & set(movements) <= agreeing)
    return any(verdicts) if verdicts else None


def moves(
    table: ResultTable, amounts: Amounts, position: int, *, as_share: bool = False
) -> dict[int, float]:
    """How far each row rose: by its own columns, or else since the row before it in time."""

    def move(old: float, new: float) -> float:
        return (new - old) / abs(old) if as_share and old else new - old

    pair = next((p for p in amounts.against_a_column(position) if p.new.table is table), None)
    dated = sorted((m for m in table.quantities if m.period), key=lambda m: m.period or ())
    changes = [measure for measure in table.quantities if measure.output.rise]
    if pair or len(dated) == 2:
        old, new = (pair.old.measure, pair.new.measure) if pair else dated
        return {row: move(old.values.get(row, 0), new.values[row]) for row in new.values}
    for change in changes[-1:] if as_share else changes[:1]:
        return {row: value * change.output.rise for row, value in change.values.items()}
    for measure in amounts.measures(position, table)[:1] if table.is_a_series else ():
        rows = sorted(measure.values, key=lambda row: table.periods[row])
        return {b: move(measure.values[a], measure.values[b]) for a, b in pairwise(rows)}
    return {}
