"""Hold "highest", "fewest", "second" and "only" to the rows, ties included."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from sqlglot import exp

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import FIGURE, NAME
from agent_ama.checks.grounding.directions import LESS_IS_BETTER, Verdict, movement_in, moves
from agent_ama.checks.grounding.mentions import Mention, select
from agent_ama.checks.grounding.only import only
from agent_ama.checks.grounding.tables import Measure, ResultTable
from agent_ama.checks.grounding.words import HIGHEST, LOWEST, NOT
from agent_ama.vocabulary.calendar_words import ORDINALS

_PLACES = "|".join(word for word, place in ORDINALS.items() if place > 1 and word.isascii())
_WORD = re.compile(
    rf"(?<![a-z])(?:(?:(?P<place>{_PLACES}|next)[ -])?(?:(?P<high>{HIGHEST})|(?P<low>{LOWEST})"
    rf"|(?P<either>f[ua]rthest))|(?:is|was|comes?|came|ranks?|ranked|in) (?P<nth>{_PLACES})"
    r"|(?P<next>followed by|gefolgt von))(?![a-z])"
)
_LARGE = r"expensive|popular|valuable|profitable|common|frequent\w*|active|costly|productive|\w+ed"
_A_TIE = (
    r"tie[sd]?|tying|joint\w*|level|shares? (the|first)|equal\w*|same|along(side| with)|gleich\w*"
)
_A_TIME = r"(?<!that )(?<!this )(?<!the )(year|quarter|month|week|day|weekday)s?|peak\w*"
_AMONG_THESE = rf"(of|among) (these|those|them|the ({NAME}|{FIGURE}))|shown|listed"
Key = TypeVar("Key")


@dataclass(frozen=True)
class _Claim:
    """`sign` is 1 for the highest, -1 for the lowest and 0 where the word may mean either."""

    position: int
    sign: int
    place: int
    may_tie: bool
    is_among_these: bool
    allows_noted_ties: bool = False


def ranks(binding: Binding, *, allow_noted_ties: bool = False) -> Iterator[Verdict]:
    """With `allow_noted_ties`, a tie beyond a LIMIT may be left to the note that names it."""
    clauses = binding.reading.clauses
    for found in _WORD.finditer(clauses.text):
        claim = _claim(found, binding)
        if claim:
            claim = replace(claim, allows_noted_ties=allow_noted_ties)
            verdicts = [
                v for table in binding.reading.tables for v in _judge(claim, table, binding)
            ]
            reason = "another row is ahead or ties with it, or the result does not show that end"
            yield Verdict(found[0], found.start(), any(verdicts) if verdicts else None, reason)
    yield from only(binding)


def _claim(found: re.Match[str], binding: Binding) -> _Claim | None:
    reading, clauses = binding.reading, binding.reading.clauses
    start, end = found.span()
    statement, sentence = clauses.statement(start), clauses.sentence(start)
    word = found["high"] or found["low"] or ""
    is_a_majority = word == "most" and (
        clauses.precedes(r"of|recent\w*|likely", end)
        or clauses.follows(r"^|in|for|and|but|[,;]", start)
    )
    is_vague = clauses.follows(
        rf"(one|some|\w+) of (the|your|our)|among( \w+)?|{NOT}|({NOT}) the", start
    )
    if is_a_majority or is_vague or clauses.precedes(rf"{FIGURE}|to\b", end):
        return None
    sign = 1 if found["high"] else -1 if found["low"] else 0
    is_an_adjective = clauses.follows(r"(is|was|are|were|^)( ?the| ?your| ?our)", start)
    if word in ("most", "least", "le plus", "le moins") and not clauses.precedes(_LARGE, end):
        sign = 0 if is_an_adjective and not clauses.precedes(r"\w+s", end) else sign
    place = ORDINALS.get(found["place"] or found["nth"] or "", 1)
    if found["next"] or found["place"] == "next":
        subject = reading.subject(end)
        earlier = reading.mentions_in(range(start), subject[-1].dimension if subject else "?")
        if not earlier or not clauses.says(f"{HIGHEST}|{LOWEST}", range(start)):
            return None
        place = -len({m.key or m.period for group in earlier for m in group.members}) - 1
    if word in ("best", "worst", "top") and any(
        measure.words & LESS_IS_BETTER or (table.order and not table.order[1] and table.is_limited)
        for table in reading.tables
        for measure in binding.amounts.measures(start, table)
    ):
        sign = 0
    may_tie = clauses.says(_A_TIE, range(len(clauses.text))) or place != 1
    position = end if found["next"] else start
    is_among_these = clauses.says(_AMONG_THESE, range(sentence.start, statement.stop))
    return _Claim(position, sign, place, may_tie, is_among_these)


def _judge(claim: _Claim, table: ResultTable, binding: Binding) -> Iterator[bool]:
    reading, amounts = binding.reading, binding.amounts
    statement = reading.clauses.statement(claim.position)
    owners = [owner for owner in reading.owners(claim.position) if owner.is_in_sentence]
    if claim.place < 0:
        after = reading.mentions_in(range(claim.position, statement.stop))
        subjects = after[:1] or [owner.mentions[0] for owner in owners]
    else:
        subjects = [owner.mentions[0] for owner in owners if owner.is_near]
        subjects = subjects or [mention for owner in owners for mention in owner.mentions]
    # "Peru led in May" ranks countries, and "Peru's best month was May" ranks months.
    is_of_time = reading.clauses.says(_A_TIME, statement)
    ranked = [m for m in subjects if bool(m.members[0].period) == is_of_time]
    if any(m.columns or 0 < len(m.rows.get(table, ())) < len(table.rows) for m in ranked):
        subjects = ranked
    if len(table.rows) == 1 and not any(mention.columns for mention in subjects):
        yield from _by_the_query(claim, table)
        return
    measures = amounts.measures(claim.position, table)
    is_stated = any(amount.table is table for amount in amounts.stated_in(statement))
    if table.ranking and not is_stated and not amounts.named_in(statement, table):
        measures = list(dict.fromkeys([table.ranking, *measures]))
    direction = movement_in(reading, statement)
    ways = (False, True) if direction else ()
    movements = [m for way in ways if (m := moves(table, amounts, claim.position, as_share=way))]
    is_judged = False
    for subject in subjects:
        others = [o.mentions[0] for o in owners if o.mentions[0].dimension != subject.dimension]
        rows, columns = select(table, others)
        if not others and not (claim.allows_noted_ties and table.has_a_tie_note):
            rows += range(len(table.shown), len(table.rows))
        elif not others:
            rows += [row for row in subject.rows.get(table, ()) if row not in rows]
        blank = table.labels.get(subject.dimension, {}).get("", ())
        rows = [row for row in rows if row not in blank]
        if subject.columns & set(columns):
            totals = {m: sum(m.values.get(row, 0) for row in rows) for m in subject.other_columns}
            totals |= {m: sum(m.values.get(row, 0) for row in rows) for m in subject.columns}
            is_judged = True
            yield _is_placed(claim, totals, set(subject.columns), claim.sign)
        own = subject.rows.get(table, frozenset())
        if not own or (len(own) == len(table.rows) and not subject.parts):
            continue
        is_judged = True
        for movement in movements:
            values = {row: movement[row] * direction for row in rows if row in movement}
            yield _is_placed(claim, values, set(own), claim.sign or 1, len(subject.members))
        for measure in () if movements else [m for m in measures if m in columns]:
            yield _leads(claim, table, measure, rows, subject)
        if not measures:
            is_first = min(own) < abs(claim.place) - table.offset
            yield from (is_first and holds for holds in _by_the_query(claim, table))
    for amount in [] if is_judged else amounts.stated_in(statement)[:1]:
        if amount.table is table and amount.is_cell:
            rows = select(table, reading.subject(claim.position))[0]
            level = frozenset(r for r in rows if amount.measure.values.get(r) == amount.number)
            yield _leads(claim, table, amount.measure, rows, Mention(0, 0, "", {table: level}))
            is_judged = True
    if not is_judged and table.is_limited:
        yield from _by_the_query(claim, table)


def _by_the_query(claim: _Claim, table: ResultTable) -> Iterator[bool]:
    """Where the rows cannot be compared, the query says which end it kept."""
    if table.order and (table.is_limited or len(table.rows) > 1):
        column, is_descending = table.order
        is_by_date = column is not None and not table.ranking
        if not is_by_date:
            is_that_end = claim.sign in (0, 1 if is_descending else -1)
            is_that_place = len(table.shown) > 1 or claim.place == table.offset + 1
            yield is_that_end and is_that_place
    elif table.query and claim.sign:
        has_max, has_min = (bool(table.query.tree.find(kind)) for kind in (exp.Max, exp.Min))
        if has_max != has_min and not table.row_periods and not table.query.tree.find(exp.Sum):
            yield has_max == (claim.sign > 0)


def _leads(
    claim: _Claim, table: ResultTable, measure: Measure, rows: Sequence[int], subject: Mention
) -> bool:
    own = set(subject.rows[table])
    values = {row: measure.values[row] for row in rows if row in measure.values}
    signs = [claim.sign] if claim.sign else [1, -1]
    if not table.is_whole and not (claim.is_among_these and table.is_limited):
        if table.ranking is None and table.order and table.order[0] is None:
            is_first = any(row < abs(claim.place) for row in own)
            return is_first and any(_by_the_query(claim, table))
        if not table.order or not _rises_with(measure, table.ranking):
            return False
        signs = [sign for sign in signs if (sign > 0) == table.order[1]]
    if measure.output.rise and claim.place == 1 and not claim.sign:
        signs, values = [1], {row: abs(value) for row, value in values.items()}
    if any(_is_placed(claim, values, own, s, len(subject.members), table.offset) for s in signs):
        return True
    # A year of monthly rows, or a department of many lines, is ranked by its sum.
    sums: dict[Hashable, float] = defaultdict(float)
    for row, value in values.items():
        sums[_group(table, subject, row)] += value
    groups = {_group(table, subject, row) for row in own}
    is_grouped = table.is_whole and len(sums) < len(values) and measure.output.is_additive
    return is_grouped and any(_is_placed(claim, sums, groups, sign) for sign in signs)


def _rises_with(measure: Measure, ranking: Measure | None) -> bool:
    """Whether it is the measure that the rows were picked by, or a share of that."""
    if not ranking or measure is ranking:
        return measure is ranking
    values = [measure.values[row] for row in sorted(measure.values)]
    is_sorted = values in (sorted(values), sorted(values, reverse=True))
    return is_sorted and bool(measure.output.percent_scales)


def _group(table: ResultTable, subject: Mention, row: int) -> Hashable:
    like = subject.members[0].period
    if like and table.periods[row]:
        return table.periods[row][0].as_coarse_as(like)
    columns = table.result.columns
    return (
        table.rows[row][columns.index(subject.dimension)] if subject.dimension in columns else row
    )


def _is_placed(
    claim: _Claim,
    values: Mapping[Key, float],
    own: set[Key],
    sign: int,
    count: int = 0,
    offset: int = 0,
) -> bool:
    """Whether the best `count` of `own` hold the place claimed, and those just after it."""
    mine = sorted((values[key] * sign for key in own if key in values), reverse=True)
    mine = mine[: count or len(mine)]
    if not mine or not sign:
        return bool(mine)
    rivals = [value * sign for key, value in values.items() if key not in own]
    ahead = sum(1 for value in rivals if value > mine[-1]) + offset
    level = sum(1 for value in rivals if value == mine[-1])
    if claim.place < 0:
        return ahead < -claim.place <= ahead + level + 1 or ahead + 1 == -claim.place
    if claim.place > 1:
        return ahead < claim.place <= ahead + level + 1
    return ahead == 0 and (claim.may_tie or not level)
