"""Trace each figure to the cell that the sentence gives it, or to arithmetic on such cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from statistics import fmean, median

from agent_ama.checks.grounding.amounts import Amount, Amounts
from agent_ama.checks.grounding.arithmetic import derived, is_a_change
from agent_ama.checks.grounding.clauses import FIGURE
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.mentions import Mention, select
from agent_ama.checks.grounding.reading import BETWEEN, Owner, Reading
from agent_ama.checks.grounding.tables import Measure, ResultTable, measure_words
from agent_ama.checks.grounding.words import BELOW, DOWN, HIGHEST, LESS, LOWEST, UP

MAX_READINGS = 48
MAX_CODED_ROWS = 8
TOTAL = r"total\w*|together|combined|overall|altogether|in all|sum\w*|across|adds? up|between them"
OF_THESE = r"these|those|together|combined|between them|their|they|shown|listed|top"
_OF_ALL = rf"(of|von|des?|sur)( \w+){{1,3}}|({FIGURE}( \w+){{0,2}}|out|share) (of|von|des?|sur)"
_AVERAGE = r"averag\w+|mean|median|typical\w*|(per|an?) (day|week|month|quarter|year)"
_AN_END = rf"{BETWEEN}|{HIGHEST}|{LOWEST}|high|low|up to|as \w+ as|from {FIGURE}.* to {FIGURE}"
_ANOTHER_ROW = (
    r"from|to|against|versus|vs|compared|than|next|previous|prior|before|earlier|second|other|"
    r"runner|latest|last|first|start\w*|end\w*|reach\w*|now"
)
_NO_UNIT = r"per|an?|the|its|for|from|to|on|by|with|against|versus|vs|over|under|above|below|than"
_NEGATIVE = rf"{DOWN}|{UP}|{LESS}|{BELOW}|under\w*|los[st]\w*|short\w*|deficit|negative|minus|early"


class Binding:
    """`found` holds, for each figure that the rows bear out, the amounts that it can be."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.amounts = Amounts(reading)
        self.found: dict[Figure, list[Amount]] = {}
        self._clauses = reading.clauses
        self._given: dict[Mention, set[object]] = {}
        # Cells go first, since what a figure is derived from may be stated after it.
        for may_derive in (False, False, True):
            for figure in reading.figures:
                if figure not in self.found:
                    self._trace(figure, may_derive)

    def has_a_figure(self, mention: Mention) -> bool:
        return any(member in self._given for member in (mention, *mention.parts))

    def _trace(self, figure: Figure, may_derive: bool) -> None:
        owners = self.reading.owners(figure.start)
        choices = [(*owner.mentions, None) for owner in owners]
        for chosen in islice(product(*choices), MAX_READINGS):
            mentions = [mention for mention in chosen if mention]
            dropped = [owner for owner, mention in zip(owners, chosen, strict=True) if not mention]
            found = [a for a in self._cells(figure, mentions, dropped) if self._fits(figure, a)]
            if found:
                self.found[figure] = found
                self.amounts.stated[figure] = found[0]
                for mention in mentions:
                    self._given.setdefault(mention, set()).add(found[0].measure.family)
                return
        if may_derive and (found := list(derived(figure, self.amounts))):
            self.found[figure] = found
            self.amounts.derived[figure] = found[0]

    def _fits(self, figure: Figure, amount: Amount) -> bool:
        slot = self.reading.slot_at(figure.start)
        if (
            slot
            and slot.table
            and (slot.table, slot.column) != (amount.table, amount.measure.position)
        ):
            return False
        if amount.number < 0 and not figure.is_signed and self.reading.is_english:
            sentence = self._clauses.sentence(figure.start)
            if not self._clauses.says(_NEGATIVE, sentence):
                return False
        if self._changes_column(figure, amount):
            return False
        scales = amount.measure.output.percent_scales if figure.is_percent else (1,)
        return any(figure.fits(amount.number * scale) for scale in scales)

    def _changes_column(self, figure: Figure, amount: Amount) -> bool:
        """In "A has 5 and B has 6", both are of one column unless a word says otherwise."""
        if figure.is_percent or figure.is_distinctive or self.reading.slot_at(figure.start):
            return False
        before = range(self._clauses.sentence(figure.start).start, figure.start)
        earlier = [
            other
            for earlier_figure in self.reading.figures_in(before)
            for other in self.found.get(earlier_figure, ())
            if other.table is amount.table and other.is_cell and not earlier_figure.is_percent
        ]
        if not earlier or any(
            o.rows == amount.rows or o.measure.family == amount.measure.family for o in earlier
        ):
            return False
        named = self.amounts.named_in(self._clauses.sentence(figure.start), amount.table)
        return amount.is_cell and amount.measure not in named

    def _cells(
        self, figure: Figure, mentions: Sequence[Mention], dropped: Sequence[Owner]
    ) -> Iterator[Amount]:
        must_differ = is_a_change(figure, self._clauses) and self.amounts.pairs(figure.start)
        stop = self._clauses.statement(figure.start).stop
        for table in reversed(self.reading.tables):
            rows, columns = select(table, mentions)
            for measure in columns:
                output = measure.output
                is_a_level = not (output.is_a_difference or output.percent_scales)
                if (must_differ and is_a_level) or self._names_another(figure, table, measure):
                    continue
                missed = [m for m in mentions if m.misses(table, measure) and m.start < stop]
                if any(not self.has_a_figure(m) and (is_a_level or not m.period) for m in missed):
                    continue
                filled = [row for row in rows if row in measure.values]
                if filled and all(self._may_leave(owner, measure) for owner in dropped):
                    for row in self._rows_meant(figure, table, measure, filled, mentions):
                        number = measure.values[row]
                        rise = number * (output.rise or (1 if number < 0 else 0))
                        yield Amount(number, table, (row,), measure, rise=rise)
                if filled and all(self._may_leave(owner, None, figure) for owner in dropped):
                    alike = [other for other in columns if other.family == measure.family]
                    yield from self._summaries(figure, table, alike, filled, mentions, dropped)

    def _may_leave(
        self, owner: Owner, measure: Measure | None, figure: Figure | None = None
    ) -> bool:
        """A name that already has its figure need not own the next one as well."""
        if not owner.is_in_sentence:
            return True
        mention = owner.mentions[0]
        if measure:
            return any(measure.family in self._given.get(m, ()) for m in owner.mentions)
        if not figure or self.has_a_figure(mention):
            return self.has_a_figure(mention)
        return self._clauses.follows(_OF_ALL, figure.start) or self._comes_later(owner, figure)

    def _comes_later(self, owner: Owner, figure: Figure) -> bool:
        """Whether the name is in a later statement, which has a figure of its own."""
        statement = self._clauses.statement(owner.mentions[0].start)
        return statement.start > figure.start and bool(self.reading.figures_in(statement))

    def _names_another(self, figure: Figure, table: ResultTable, measure: Measure) -> bool:
        """Whether the words beside the figure are the name of a different column."""
        if figure.is_percent or len(table.quantities) < 2 or measure.output.is_a_difference:
            return False
        clause = self._clauses.statement(figure.start)
        before = self._clauses.words(range(clause.start, figure.start)).rpartition(FIGURE)[2]
        after = self._clauses.words(range(figure.end, clause.stop)).partition(FIGURE)[0]
        following = re.match(rf" (?:in |of )?(?!(?:{_NO_UNIT})\b)\w+( \w+)?", after)
        preceding = re.search(r"(\w+ )?\w+(:| of| was| were| is| at| total+ed| reached) $", before)
        own = measure.words & measure_words(f"{before} {after}")
        for beside in filter(None, (following, preceding)):
            words = measure_words(beside[0])
            named = [other for other in table.quantities if other.words and other.words <= words]
            if named:
                return any(own < other.words for other in named)
        return False

    def _rows_meant(
        self,
        figure: Figure,
        table: ResultTable,
        measure: Measure,
        rows: list[int],
        mentions: Sequence[Mention],
    ) -> list[int]:
        """Among several rows some cell would fit by chance, so the words have to single one out."""
        slot = self.reading.slot_at(figure.start)
        if slot and slot.row is not None:
            return [slot.row] if slot.row in rows else []
        values = measure.values
        sentence, statement = (
            self._clauses.sentence(figure.start),
            self._clauses.statement(figure.start),
        )
        if all(figure.fits(values[row]) for row in rows) or len({values[r] for r in rows}) == 1:
            return (
                [] if rows[1:] and self._clauses.says("together|combined", statement) else rows[:1]
            )
        is_a_list = any(m.parts and not m.is_range and table in m.rows for m in mentions)
        if is_a_list and not self._clauses.says(BETWEEN, sentence):
            return []
        found = []
        has_ends = table.ranking or not table.result.rows_cut
        is_meant = figure.is_percent or measure in self.amounts.measures(figure.start, table)
        if has_ends and is_meant and self._has(_AN_END, sentence):
            ends = (min(rows, key=values.__getitem__), max(rows, key=values.__getitem__))
            taken = [a.number for a in self.amounts.stated_in(statement) if a.measure is measure]
            found += [row for row in ends if values[row] not in taken]
        if self._has(_ANOTHER_ROW, statement) and not self._clauses.says(BETWEEN, statement):
            found += self._next_rows(figure, table, measure, rows)
        if self._clauses.says(rf"{TOTAL}|{BETWEEN}", statement):
            return found
        is_named = any(m.key and table in m.rows for m in mentions)
        if is_named and not any(output.is_grouped_by for output in table.outputs):
            found += rows if figure.is_distinctive or len(rows) <= MAX_CODED_ROWS else []
        coded = list(islice(filter(table.is_coded, rows), MAX_CODED_ROWS + 1))
        if len(coded) <= MAX_CODED_ROWS:
            found += coded
        return found

    def _next_rows(
        self, figure: Figure, table: ResultTable, measure: Measure, rows: list[int]
    ) -> list[int]:
        """As in "up from 5" and "the runner-up has 5", or for a name that has been translated."""
        stated = [a.rows[-1] for a in self.amounts.stated.values() if a.measure is measure][-1:]
        if not table.is_a_series:
            return rows if figure.is_distinctive else [r for r in rows if r - 1 in (stated or [-1])]
        in_order = sorted(rows, key=table.periods.__getitem__)
        if not stated or stated[0] not in rows:
            return [in_order[0], in_order[-1]]
        at, statement = in_order.index(stated[0]), self._clauses.statement(figure.start)
        if self._clauses.says("start|first|beginning", statement):
            return in_order[:1]
        if self._clauses.follows("to|then", figure.start):
            return [*in_order[at + 1 : at + 2], in_order[-1]]
        is_a_year_back = self._clauses.says("year", statement) and table.periods[stated[0]][0].month
        return in_order[:at][-12:][:1] if is_a_year_back else in_order[:at][-1:]

    def _has(self, cue: str, span: range) -> bool:
        """The cues are English, so in another language any of them may be there."""
        return not self.reading.is_english or self._clauses.says(cue, span)

    def _summaries(
        self,
        figure: Figure,
        table: ResultTable,
        columns: Sequence[Measure],
        rows: list[int],
        mentions: Sequence[Mention],
        dropped: Sequence[Owner],
    ) -> Iterator[Amount]:
        cells = [m.values[row] for m in columns for row in rows if row in m.values]
        if len(cells) < 2 or columns[0].output.is_key:
            return
        statement = self._clauses.statement(figure.start)
        if not table.is_whole and not self._owns_to_a_part(figure, table, mentions):
            return
        total = Amount(sum(cells), table, tuple(rows), columns[0], is_cell=False)
        is_an_average = self._clauses.says(_AVERAGE, statement)
        is_of_all = self._clauses.follows(r"of( \w+){0,2}", figure.start)
        is_of_all = is_of_all or all(self._comes_later(owner, figure) for owner in dropped)
        is_a_total = is_of_all or self._has(TOTAL, statement)
        is_each = self._clauses.says("each|apiece|tie[sd]?", statement)
        is_a_total = is_a_total and (not is_an_average or self._clauses.says(TOTAL, statement))
        if columns[0].output.is_additive and is_a_total and not is_each:
            yield total
        if self._clauses.says("median", statement):
            yield replace(total, number=median(cells))
        elif self._has(_AVERAGE, statement) and columns[0].output.is_additive:
            yield replace(total, number=fmean(cells))

    def _owns_to_a_part(
        self, figure: Figure, table: ResultTable, mentions: Sequence[Mention]
    ) -> bool:
        """Whether a sum over a result that stops short is said to be of just these rows."""
        if any(table in m.rows and (m.parts or not (m.key or m.period)) for m in mentions):
            return True
        sentence = self._clauses.sentence(figure.start)
        return not table.result.rows_cut and self._clauses.says(OF_THESE, sentence)
