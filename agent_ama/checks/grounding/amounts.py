"""The numbers that a part of a sentence can be about, and the pairs that it can compare."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agent_ama.checks.grounding.clauses import FIGURE
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.mentions import TIME, Mention, period_mention, select
from agent_ama.checks.grounding.reading import Reading
from agent_ama.checks.grounding.tables import Measure, ResultTable, measure_words
from agent_ama.checks.grounding.words import ABOVE, BELOW
from agent_ama.vocabulary.period_names import PeriodName

_AGAINST = rf"than|{ABOVE}|{BELOW}|over|under|against|versus|vs\.?|compared (?:with|to)|als|que"
_TO = r"(to|auf)( (?!from|von)\w+| (a|the|den|einen) \w+ (of|von))?"
_DEGREE = r" (well|far|just|much|slightly|about|around|roughly|nearly|almost|only)"


@dataclass(frozen=True)
class Amount:
    """A cell, or the sum of several. For a change, `rise` is its sign where that is known."""

    number: float
    table: ResultTable
    rows: tuple[int, ...]
    measure: Measure
    is_cell: bool = True
    rise: float = 0

    @property
    def when(self) -> tuple[int, ...]:
        own = self.table.periods[self.rows[0]][:1] if len(self.rows) == 1 else []
        periods = [PeriodName(), *own, self.measure.period or PeriodName()]
        return tuple(max(period[part] for period in periods) for part in range(3))


@dataclass(frozen=True)
class Pair:
    """Without `is_ordered`, either may be the one that the other is measured against."""

    new: Amount
    old: Amount
    is_ordered: bool = True


class Amounts:
    """`stated` and `derived` grow as the figures of the text are traced."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.stated: dict[Figure, Amount] = {}
        self.derived: dict[Figure, Amount] = {}
        self._clauses = reading.clauses

    def stated_in(self, span: range) -> list[Amount]:
        return [self.stated[f] for f in self.reading.figures_in(span) if f in self.stated]

    def named_in(self, span: range, table: ResultTable) -> list[Measure]:
        words = measure_words(self._clauses.words(span))
        return [measure for measure in table.quantities if measure.words & words]

    def measures(self, position: int, table: ResultTable) -> list[Measure]:
        """The columns meant at `position`: those stated or named closest to it."""
        statement, sentence = self._clauses.statement(position), self._clauses.sentence(position)
        after = self.named_in(range(position, min(position + 25, statement.stop)), table)
        if not after and any(
            f.start == position and f.is_distinctive for f in self.reading.figures
        ):
            return table.quantities
        for amount in self._spoken_of(position, table):
            if alike := [m for m in table.quantities if m.family == amount.measure.family]:
                return alike
        for span in (statement, range(sentence.start, statement.stop), sentence):
            families = {amount.measure.family for amount in self.stated_in(span)}
            stated = [measure for measure in table.quantities if measure.family in families]
            named = self.named_in(span, table)
            found = [m for m in stated if m in (after or named)] or after or stated or named
            if found:
                return found
        return table.quantities

    def _spoken_of(self, position: int, table: ResultTable) -> list[Amount]:
        """The figure that a word goes with: "leads with 5", "trails by 5", "5, more than Peru"."""
        statement, sentence = self._clauses.statement(position), self._clauses.sentence(position)
        for figure in self.reading.figures_in(range(position, statement.stop))[:1]:
            amount = self.stated.get(figure) or self.derived.get(figure)
            is_next = self._clauses.follows("with|by", figure.start)
            between = range(position, figure.start)
            is_anothers = figure in self.stated and self.reading.mentions_in(between)
            if amount and is_next and not is_anothers and not self.named_in(between, table):
                return [amount]
        goes_on = self._clauses.follows(rf"(,|\w*,{_DEGREE})( {FIGURE})?", position)
        if goes_on and not self.named_in(statement, table):
            return self.stated_in(range(sentence.start, position))[-1:]
        return []

    def of(self, mentions: Sequence[Mention], position: int | None = None) -> Iterator[Amount]:
        """For each measure, the sum of the cells that the mentions pick out."""
        for table in self.reading.tables:
            rows, columns = select(table, mentions)
            meant = table.quantities if position is None else self.measures(position, table)
            for family in dict.fromkeys(measure.family for measure in meant):
                kept = [m for m in columns if m.family == family]
                kept = [m for m in kept if not any(x.misses(table, m) for x in mentions[-1:])]
                cells = [m.values[row] for m in kept for row in rows if row in m.values]
                if len(cells) == 1 or (cells and kept[0].output.is_additive):
                    yield Amount(sum(cells), table, tuple(rows), kept[0], len(cells) == 1)

    def base(self, position: int) -> Mention | None:
        """What the statement measures against: the B of "more than B"."""
        for mention in self.reading.mentions_in(self._clauses.statement(position)):
            pattern = rf"({_AGAINST})( [^\W\d]+){{0,3}}( {FIGURE}( \w+){{0,2}})?"
            if mention.start > position and self._clauses.follows(pattern, mention.start):
                return mention
        opening = self.reading.mentions_in(range(self._clauses.sentence(position).start, position))
        if opening[1:] and self._clauses.follows(
            r"^\W*compared (with|to)( the)?", opening[0].start
        ):
            return opening[0]
        return None

    def against(self, position: int, base: Mention, part: Mention) -> list[Pair]:
        sentence = self._clauses.sentence(position)
        before = range(sentence.start, max(base.start, position))
        rivals = [m for m in self.reading.mentions_in(before, base.dimension) if m is not base]
        if not rivals and part.period:
            rivals = self._timeline(part.period)[-1:]
        subjects = rivals[-1].members if rivals and not self._is_summed(rivals[-1]) else rivals[-1:]
        return [pair for new in subjects for pair in self._between(new, part, position)]

    def _is_summed(self, mention: Mention) -> bool:
        return mention.is_range or self._clauses.precedes("combined|together", mention.end)

    def parts(self, base: Mention) -> Sequence[Mention]:
        return [base] if self._is_summed(base) else base.members

    def pairs(self, position: int) -> list[Pair]:
        """What a change at `position` is between. Never more than the sentence names or implies."""
        if base := self.base(position):
            return [p for part in self.parts(base) for p in self.against(position, base, part)]
        return (
            self.from_and_to(position)
            or self.against_a_column(position)
            or self.over_time(position)
            or self._side_by_side(position)
        )

    def from_and_to(self, position: int) -> list[Pair]:
        statement, sentence = self._clauses.statement(position), self._clauses.sentence(position)
        figures = [f for f in self.reading.figures_in(sentence) if f in self.stated]
        levels = [f for f in figures if not self.stated[f].rise]
        found = []
        for old in levels:
            is_old = self._clauses.follows(r"(from|von|than( the)?)( about| around)?", old.start)
            if not is_old or self._clauses.follows(_TO, old.start):
                continue
            alike = [f for f in levels if f is not old and f.is_percent == old.is_percent]
            later = [f for f in alike if f.start > old.start]
            to = [f for f in later[:1] if self._clauses.follows(_TO, f.start)]
            for new in to or [f for f in alike if f.start < old.start][-1:]:
                is_here = old.start in statement or new.start in statement
                found.append(
                    (is_here, old.start < position, Pair(self.stated[new], self.stated[old]))
                )
        if self.reading.mentions_in(statement):
            return [pair for is_here, _, pair in found if is_here]
        here = [pair for is_here, _, pair in found if is_here]
        return here or [pair for _, is_before, pair in found if is_before][-1:]

    def against_a_column(self, position: int) -> list[Pair]:
        """As in "over budget"."""
        statement = self._clauses.statement(position)
        start = max(statement.start, position - 30)
        found = re.search(
            rf"\b({_AGAINST}) (its |their |the |an? )?(?P<word>\w+)",
            self._clauses.text[start : statement.stop],
        )
        words = measure_words(found["word"]) if found else set()
        amounts = list(self.of(self.reading.subject(position))) if words else []
        levels = [a for a in amounts if not a.measure.output.is_a_difference]
        return [
            Pair(new, old)
            for old in levels
            if words & old.measure.words
            for new in levels
            if new.table is old.table and not words & new.measure.words
        ]

    def over_time(self, position: int) -> list[Pair]:
        statement, sentence = self._clauses.statement(position), self._clauses.sentence(position)
        by_count = []
        for dimension in TIME:
            here, before, after = (
                [m for group in self.reading.mentions_in(span, dimension) for m in group.members]
                for span in (
                    statement,
                    range(sentence.start, statement.start),
                    range(statement.stop, sentence.stop),
                )
            )
            if len(here) > 1:
                by_count.append((0, [*pairwise(here), (here[0], here[-1])]))
            elif here and before:
                by_count.append((1, [(before[-1], here[0])]))
            elif len(named := before[-2:] if len(before) > 1 else [*before, *here, *after]) > 1:
                by_count.append((2, [(named[0], named[1])]))
            for mention in (here or before[-1:]) if len(here) < 2 else ():
                earlier = [(m, mention) for m in self._other_end(mention, position)]
                by_count.append((1 if here and before else 3, earlier))
        ends = self._timeline(None, self.reading.subject(position))
        if len(ends) > 1:
            by_count.append((4, [(ends[0], ends[-1])]))
        for rank in range(5):
            ordered = (
                sorted(ends, key=lambda mention: mention.period or PeriodName())
                for own_rank, candidates in by_count
                for ends in candidates
                if own_rank == rank
            )
            pairs = [pair for old, new in ordered for pair in self._between(new, old, position)]
            if pairs:
                return pairs
        return []

    def _other_end(self, mention: Mention, position: int) -> list[Mention]:
        """The period that one named alone is set against."""
        period = mention.period or PeriodName()
        clauses = self._clauses
        if clauses.follows(r"since|seit|depuis|desde", mention.start):
            return self._timeline(period)[-1:]
        is_yearly = clauses.says(r"year.(on|over).year|yoy", clauses.sentence(position))
        if period.year and (is_yearly or clauses.says("year", clauses.statement(position))):
            step = 1 if clauses.says("following|next", clauses.statement(position)) else -1
            other = period._replace(year=period.year + step)
            return [period_mention(self.reading.tables, 0, 0, other)]
        return self._timeline(period, before=period)[-1:]

    def _timeline(
        self,
        like: PeriodName | None,
        within: Sequence[Mention] = (),
        before: PeriodName | None = None,
    ) -> list[Mention]:
        """The first and last of the results' periods, made as coarse as `like`."""
        periods: set[PeriodName] = set()
        for table in self.reading.tables:
            rows, columns = select(table, within)
            own = {measure.period for measure in columns if measure.period}
            periods |= own or {table.periods[row][0] for row in rows if table.periods[row]}
        if like:
            periods = {p.as_coarse_as(like) for p in periods if p.shares_a_part(like)}
        kept = sorted(p for p in periods if (p.year or p.month) and (not before or p < before))
        ends = dict.fromkeys(kept[:1] + kept[-1:])
        return [period_mention(self.reading.tables, 0, 0, period) for period in ends]

    def _between(self, new: Mention, old: Mention, position: int) -> list[Pair]:
        same = TIME if new.period and new.period.year and new.period.month else (new.dimension,)
        others = [m for m in self.reading.subject(position) if m.dimension not in same]
        news, olds = (list(self.of([*others, end], position)) for end in (new, old))
        return [
            Pair(a, b)
            for a in news
            for b in olds
            if a != b and a.measure.words == b.measure.words and not a.measure.output.rise
        ]

    def _side_by_side(self, position: int) -> list[Pair]:
        """The last two things named or stated, or the only two that there are."""
        sentence = self._clauses.sentence(position)
        span = range(sentence.start, self._clauses.statement(position).stop)
        named = [m for group in self.reading.mentions_in(span) for m in group.members]
        distinct = {m.key or m.period: m for m in named if m.dimension == named[-1].dimension}
        alike = list(distinct.values())[-2:]
        pairs = self._between(alike[0], alike[1], position) if len(alike) == 2 else []
        stated = [amount for amount in self.stated_in(sentence) if not amount.rise][-2:]
        if not pairs and len(stated) == 2:
            pairs = [Pair(stated[0], stated[1])]
        for table in () if pairs else self.reading.tables:
            rows = select(table, self.reading.subject(position))[0]
            if len(table.quantities) == 1 and table.is_whole:
                rows = list(table.shown)
            cells = [
                Amount(m.values[row], table, (row,), m)
                for m in table.quantities
                for row in rows[:3]
                if row in m.values
            ]
            pairs += [Pair(cells[0], cells[1])] if len(cells) == 2 else []
        return [Pair(pair.new, pair.old, is_ordered=False) for pair in pairs]
