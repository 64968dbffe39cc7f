"""Every amount that a typed figure could stand for, given the words around it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise, permutations

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import (
    Amount,
    change,
    difference,
    order_in_time,
    ratio,
    share,
    sign,
)
from agent_ama.checks.sentence.figures import Figure
from agent_ama.checks.sentence.mentions import rows_of
from agent_ama.checks.sentence.pairs import Pair, Pairs, are_comparable
from agent_ama.checks.sentence.subjects import Subjects
from agent_ama.checks.sentence.tables import Column, Table

MAX_STATED = 12
_PER = rf"per|each|every|apiece|{words.AVERAGE}|{words.FIGURE}( \w+)? an? \w+|pro|je|par|por|cada"
_FACTORS = {
    r"(an?|per|each|every|full) year|annual\w*|yearly": (4, 12, 52, 365),
    r"(an?|per|each|every) (month|quarter)|monthly": (3, 4, 12),
    r"(an?|per|each|every) (week|day)|weekly|daily": (7, 30, 31, 52, 90, 365),
    r"halv\w+|doubling": (2,),
    r"kg|kilo\w*|tonnes?|km": (1_000,),
    r"paise|cents|pence": (100,),
}


class Candidates:
    def __init__(self, figure: Figure, subjects: Subjects) -> None:
        self._figure, self._at, self._text = figure, subjects, subjects.text
        self._pairs = Pairs(subjects)
        text = self._text
        self._is_of_something = text.precedes(
            r"(of|der|des|du|del?|share)(?! (each|plus|moins|más|menos))", figure.end
        )
        self._is_a_gap = (
            text.precedes(rf"(\w+ )?({words.MORE}|{words.LESS})", figure.end)
            or text.follows(rf"({words.UP}|{words.DOWN})( by| of)?", figure.start)
            or (figure.is_percent and figure.text.startswith("+"))
        )

    def direct(self) -> Iterator[Amount]:
        """Neither "14 more" nor "the top three" is the cell of some row that goes unnamed."""
        is_no_level = self._is_a_gap or self._is_a_number_of_rows()
        is_against_a_name = self._text.precedes(rf"\w+ than {words.NAME}", self._figure.end)
        for one in self._at.levels:
            is_loose = one.is_unnamed or one.kind == "average" or is_against_a_name
            if one.rise or not ((is_loose and is_no_level) or self._is_repeated(one)):
                yield one

    def _is_a_number_of_rows(self) -> bool:
        figure, tables = self._figure, self._at.tables
        may_be = any(figure.value <= len(t.shown) or (figure.seconds and t.periods) for t in tables)
        is_worded = self._text.follows(r"the|top|bottom|first|last", figure.start)
        return figure.is_whole and is_worded and may_be

    def _is_repeated(self, amount: Amount) -> bool:
        """A figure that has been given is not also a gap, or the other end of a range."""
        at, column = self._at, amount.column
        is_an_end = column and self._text.says(r"rang\w+", at.sentence)
        if not (self._is_a_gap or (column and is_an_end and len(set(column.values.values())) > 1)):
            return False
        stated = (one for one in at.stated(at.sentence) if one.is_a_level)
        return any(one.column is column and one.value == amount.value for one in stated)

    def worked_out(self) -> Iterator[Amount]:
        if self._may_compare or not (self._figure.is_percent and self._is_of_something):
            yield from self._comparisons()
        if self._figure.is_percent:
            yield from self._shares()
        else:
            yield from self._quotients()
            yield from self._counts()
        yield from self._from_stated()
        yield from self._what_ifs()

    @cached_property
    def _may_compare(self) -> bool:
        at, figure = self._at, self._figure
        if self._is_a_gap or figure.is_signed or figure.is_multiple or "halved" in figure.text:
            return True
        if figure.is_percent:
            has_two_periods = (
                sum(len(m.members) for m in self._text.mentions_in(at.sentence) if m.period) > 1
            )
            is_worded = self._text.says(words.CHANGE, at.sentence) or has_two_periods
            return is_worded and not self._is_of_something
        ahead = range(figure.end, at.clause.stop + len("ahead of"))
        return (
            "within" in self._text.text[figure.start : figure.end]
            or self._text.says(words.CHANGE, at.clause)
            or self._text.says(r"than|ahead of|behind", ahead)
        )

    def _comparisons(self) -> Iterator[Amount]:
        for subject, base in self._pairs.compared:
            yield from (
                one.likely_if(self._may_compare) for one in self._set_against(subject, base)
            )
            is_of_a_name = self._text.precedes(
                rf"(of|as \w+ as) (the |what |that of )?{words.NAME}", self._figure.end
            )
            if self._figure.is_percent and base.value and not self._is_a_gap:
                yield share(subject, base).likely_if(is_of_a_name or self._figure.is_spelt)

    def _set_against(self, subject: Amount, base: Amount) -> Iterator[Amount]:
        figure = self._figure
        if figure.is_multiple:
            yield from [ratio(subject, base)] if base.value else ()
            return
        if subject.value != base.value and (subject.is_percent or not figure.is_percent):
            yield difference(subject, base)
        if figure.is_percent and base.value:
            yield change(subject, base)

    def _shares(self) -> Iterator[Amount]:
        text, at = self._text, self._at
        is_of_all = text.precedes(r"of (the |all )?total", self._figure.end)
        is_over_time = (
            any(one.is_range for one in text.mentions_in(at.sentence)) and not text.is_english
        )
        for part in self._pairs.subjects:
            assert part.column
            found = [share(part, whole) for whole in self._pairs.wholes(part) if whole.value]
            for other in self._pairs.beside(part):
                assert other.column
                may_be_a_part = part.value != other.value and abs(part.value) < abs(other.value) * 2
                if may_be_a_part and are_comparable(part.column, other.column):
                    is_in_one_row = other.rows == part.rows and len(part.column.table.shown) > 1
                    rate = share(self._as_a_part_of(part, other), other)
                    found.append(rate.likely_if(not (is_of_all and is_in_one_row)))
            found += [part] if part.is_percent and not part.is_unnamed else []
            for one in found:
                yield one.likely_if(self._is_of_something or not (self._is_a_gap or is_over_time))
                if self._is_the_rest(one):
                    yield replace(one, value=100 - one.value, kind="share")

    def _as_a_part_of(self, part: Amount, whole: Amount) -> Amount:
        """ "12% of listings" names only the whole, and the part is any count of some of them."""
        is_named = whole.column in self._at.focus and part.column and part.column.field.filters
        return replace(part, is_likely=True) if is_named else part

    def _is_the_rest(self, amount: Amount) -> bool:
        """As 95% is in "5% are late, so 95% are on time" and in "95% are not late"."""
        stated = self._at.stated(range(len(self._text.text)))
        is_stated = any(one.value == amount.value for one in stated)
        return is_stated or self._text.says(rf"{words.NOT}|{words.OTHER_ROWS}", self._at.statement)

    def _quotients(self) -> Iterator[Amount]:
        """As "$70 per customer"."""
        is_worded = self._text.says(_PER, self._at.sentence) or self._figure.is_multiple
        for subject in self._pairs.subjects:
            for other in self._pairs.beside(subject):
                if other.value and not other.is_percent:
                    yield ratio(replace(subject, is_likely=True), other).likely_if(is_worded)

    def _counts(self) -> Iterator[Amount]:
        """Of rows: "six countries", "the other twelve", "three of them lost money"."""
        text, figure = self._text, self._figure
        noun = text.next_words(figure.end, 1)
        is_a_place = text.follows(
            r"the|top|bottom|first|last|next|other|these|those|all", figure.start
        )
        has_a_noun = text.precedes(
            r"of|(\w+[ -]){0,2}(\w+[^\Wsi]s|people|staff|are|were|have)(?<!was)(?<!has)", figure.end
        )
        has_a_noun = noun not in ("and", "for", "in", "from") and (
            has_a_noun or bool(noun and text.text[figure.end + 1 :][:1].isupper())
        )
        if not figure.is_whole or not (is_a_place or figure.is_spelt or has_a_noun):
            return
        for table in self._at.tables:
            kinds = " ".join(f"{one.field.name} {one.field.subject}" for one in table.labels)
            is_a_measure = (
                text.columns_named(noun)
                and not table.shape.are_records
                and noun.rstrip("s") not in kinds.lower()
            )
            if not is_a_measure or is_a_place:
                yield from (Amount(count, "count") for count in self._counts_in(table))

    def _counts_in(self, table: Table) -> Iterator[int]:
        text, at = self._text, self._at
        owns_to_a_part = text.says(words.SOME_ROWS, at.sentence)
        is_a_list = table.labels or table.periods or len(table.shown) > 1
        if table.result.total_rows and is_a_list and (owns_to_a_part or not table.shape.is_cut):
            yield table.result.total_rows
        if table.is_cut and not owns_to_a_part:
            return
        if text.follows(words.A_FEW, self._figure.start) and owns_to_a_part:
            yield from range(2, len(table.shown))
        if at.speaks_of_others:
            yield len(table.shown) - 1
            named = [one.rows[table] for one in text.mentions if table in one.rows]
            for count in range(len(named) + 1):
                yield len(table.shown.difference(*named[:count]))
        for rows in {rows_of(table, selection) for selection in at.selections}:
            yield from table.counts_of(
                rows, of_years=text.precedes(r"(\w+ )?years", self._figure.end)
            )
        for column in table.columns:
            yield from self._counts_that_pass(column)

    def _counts_that_pass(self, column: Column) -> Iterator[int]:
        """How many rows are over a stated bound, or tie, or rose, or are below zero."""
        text, sentence, values = self._text, self._at.sentence, list(column.values.values())
        for other in (one for one in text.figures_in(sentence) if one is not self._figure):
            passing = sum(map(other.admits if other.bound else other.fits, values))
            if passing > 1 or other.bound:
                yield passing
        if text.says(r"tie[ds]?|joint|share", sentence):
            yield values.count(max(values))
        if text.says(rf"{words.CHANGE}|{words.LOSS}|{words.NOT}|profit\w*", sentence):
            for gaps in _gaps_of(column):
                yield from Counter(map(sign, gaps)).values()

    def _stated(self, span: range) -> list[Amount]:
        """One amount for each of the nearest figures."""
        distinct = {
            one.value: one for one in reversed(self._at.stated(span)) if one.kind != "count"
        }
        return list(distinct.values())[:MAX_STATED]

    def _from_stated(self) -> Iterator[Amount]:
        """Arithmetic on the reply's other figures, which the reader can follow."""
        stated = self._stated(range(self._at.sentence.stop))
        here = {one.value for one in self._at.stated(self._at.sentence)}
        for first, second in permutations(stated, 2):
            are_here = {first.value, second.value} <= here
            compared = self._stated_against(first, second)
            yield from (one.likely_if(are_here or len(here) < 2) for one in compared)
            yield from (one.likely_if(are_here) for one in self._stated_over(first, second))
        is_a_sum = self._text.says(rf"{words.TOGETHER}|{words.WHOLE}|add|plus", self._at.sentence)
        for parts in (*combinations(stated, 2), *combinations(stated, 3)):
            if all(one.adds_up and _are_alike(one, parts[0]) for one in parts):
                values = [one.value for one in parts]
                total = Amount(sum(values), "other", is_percent=parts[0].is_percent)
                yield total.likely_if(is_a_sum and len(parts) == 2 and here & set(values))

    def _stated_against(self, first: Amount, second: Amount) -> Iterator[Amount]:
        if self._figure.is_percent and not self._may_compare:
            return
        is_in_order = order_in_time(first, second) >= 0
        if _are_alike(first, second) and is_in_order and not self._is_of_others((first, second)):
            # Between two rows, a name in the statement says which is the subject.
            is_settled = first.is_a_level and first.column is second.column and self._at.own
            for one in self._set_against(first, second):
                yield replace(one, is_likely=self._may_compare and not is_settled)

    def _stated_over(self, first: Amount, second: Amount) -> Iterator[Amount]:
        if not second.value or first.is_percent or second.is_percent:
            return
        if self._figure.is_percent:
            is_a_part = abs(first.value) < abs(second.value) and not self._may_compare
            yield replace(share(first, second), is_likely=is_a_part)
        else:
            is_worded = self._text.says(r"per|each|every|apiece", self._at.statement)
            yield replace(ratio(first, second), is_likely=is_worded)

    def _is_of_others(self, pair: Pair) -> bool:
        bound = [one for one in self._at.own if self._at.is_bound(one.dimension)]
        return bool(bound) and not any(
            not end.column or one.allows(end.column, end.rows) for end in pair for one in bound
        )

    def _is_a_premise(self, other: Figure) -> bool:
        """As 5% is in "A 5% rise would add 40,000"."""
        sentence = self._text.sentence_at(other.start)
        is_supposed = self._text.says(rf"{words.SUPPOSING}|{words.ADVICE}", sentence)
        return other is not self._figure and other.is_round and is_supposed

    def _what_ifs(self) -> Iterator[Amount]:
        """A figure from the rows, with one of the user's or a factor such as twelve months."""
        text = self._text
        premises = (*text.grounds.users_figures, *filter(self._is_a_premise, text.figures))
        given = {(one.value, one.is_percent) for one in premises if one.value}
        said = f"{text.words(self._at.sentence)} {text.grounds.question.lower()}"
        for pattern, factors in _FACTORS.items():
            given |= {(n, False) for n in factors if re.search(rf"\b({pattern})\b", said)}
        stated = self._stated(range(len(text.text)))
        named = [one for one in self._pairs.subjects if not one.is_unnamed]
        is_supposed = bool(re.search(rf"\b({words.SUPPOSING}|target|goal|budget|quota)\b", said))
        for amount in (*stated, *named) if given else ():
            for number, is_percent in given:
                for found in _with_a_number(amount, number, is_percent):
                    yield found.likely_if(is_supposed or amount in stated)


def _gaps_of(column: Column) -> Iterator[list[float]]:
    """Each row against zero, the average, the row before, and each column like it."""
    values = list(column.values.values())
    yield values
    yield [value - sum(values) / len(values) for value in values]
    if column.table.periods:
        yield [later - earlier for earlier, later in pairwise(values)]
    for other in column.table.columns:
        if other is not column and are_comparable(column, other):
            yield [value - other.values.get(row, value) for row, value in column.values.items()]


def _are_alike(one: Amount, other: Amount) -> bool:
    if one.is_percent or other.is_percent or not (one.column and other.column):
        return one.is_percent == other.is_percent
    return are_comparable(one.column, other.column)


def _with_a_number(amount: Amount, number: float, is_percent: bool) -> Iterator[Amount]:
    value = amount.value
    if amount.is_percent:
        results = [value - number] if is_percent else []
        yield from (Amount(result, "other", is_percent=True) for result in results)
        yield from [] if is_percent else [Amount(value * number / 100, "other")]
    elif is_percent:
        yield from (Amount(value * (base + number / 100), "other") for base in (0, 1, -1))
    elif value:
        results = [value * number, value / number, value + number, value - number, number / value]
        yield from (Amount(result, "other") for result in results)
        shares = [value / number, number / value, value / number - 1, number / value - 1]
        yield from (Amount(100 * result, "other", is_percent=True) for result in shares)
