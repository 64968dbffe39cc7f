"""Every amount that a typed figure could stand for, given the words around it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, permutations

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
from agent_ama.checks.sentence.pairs import Pairs, are_comparable
from agent_ama.checks.sentence.subjects import Subjects
from agent_ama.checks.sentence.tables import Column, Table

MAX_STATED = 12
_PER = rf"per|each|every|apiece|{words.AVERAGE}|{words.FIGURE}( \w+)? an? \w+|pro|je|par|por|cada"
_COUNTED = (
    r"of|(?!and|for|in\b)(\w+[ -]){0,2}(\w+[^\Wsi]s|people|staff|are|were|have)(?<!was)(?<!has)"
)
"""A plural noun or verb, as in "six small countries" and "three are late"."""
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
        self._is_a_gap = text.precedes(
            rf"(?!days ahead)(\w+ )?({words.MORE}|{words.LESS})|off", figure.end
        ) or text.follows(rf"({words.UP}|{words.DOWN})( by| of)?", figure.start)
        self._is_against_a_name = text.precedes(rf"\w+ than {words.NAME}", figure.end)

    def direct(self) -> Iterator[Amount]:
        """Neither "14 more" nor "the top three" is the cell of some row that goes unnamed."""
        text, figure = self._text, self._figure
        counts_rows = figure.is_whole and text.follows(r"top|bottom|over the", figure.start)
        for one in self._at.levels:
            is_loose = one.is_unnamed or one.kind == "average" or self._is_against_a_name
            is_ruled_out = is_loose and (self._is_a_gap or counts_rows)
            if one.rise or not (is_ruled_out or self._is_repeated(one)):
                yield one

    def _is_repeated(self, amount: Amount) -> bool:
        """A figure that has been given is not also a gap, or the other end of a range."""
        at, column = self._at, amount.column
        is_varied = column and len(set(column.values.values())) > 1
        if not (self._is_a_gap or (is_varied and self._text.says(r"rang\w+", at.sentence))):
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
            yield from self._sums_across()
            yield from self._counts()
        yield from self._from_stated()
        yield from self._what_ifs()

    @cached_property
    def _may_compare(self) -> bool:
        at, figure = self._at, self._figure
        if self._is_a_gap or figure.is_signed or figure.is_multiple or "halved" in figure.text:
            return True
        if figure.is_percent:
            is_worded = self._text.says(words.CHANGE, at.sentence) or self._has_two_periods
            return is_worded and not self._is_of_something
        return self._text.says(rf"{words.CHANGE}|than", at.clause)

    @cached_property
    def _has_two_periods(self) -> bool:
        mentions = self._text.mentions_in(self._at.sentence)
        return sum(len(one.members) for one in mentions if one.period) > 1

    def _may_be_base(self, base: Amount) -> bool:
        """In "31 more than Offline", no other row will do."""
        if not (base.column and self._is_against_a_name):
            return True
        named = self._text.mentions_in(range(self._figure.end, self._at.sentence.stop))[:1]
        return all(one.allows(base.column, base.rows) for one in named)

    def _comparisons(self) -> Iterator[Amount]:
        for subject, base in self._pairs.compared:
            if not self._may_be_base(base):
                continue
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
        """Of the column's total, or of a like column: late shipments of all shipments."""
        for part in self._pairs.subjects:
            wholes = list(self._pairs.wholes(part))
            for other in self._pairs.in_other_columns(part):
                if part.value != other.value and abs(part.value) < abs(other.value) * 2:
                    wholes.append(other)
            found = [share(part, whole) for whole in wholes if self._may_be_whole(part, whole)]
            found += [part] if part.is_percent and not part.is_unnamed else []
            for one in found:
                yield one.likely_if(self._is_of_something or not self._is_a_gap)
                if self._is_the_rest(one):
                    yield replace(one, value=100 - one.value, kind="share")

    @cached_property
    def _given_wholes(self) -> Sequence[Figure]:
        text, end = self._text, self._figure.end
        is_given = text.precedes(rf"of( the| all| your| our)? {words.FIGURE}", end)
        return text.figures_in(range(end, self._at.clause.stop))[:1] if is_given else []

    def _may_be_whole(self, part: Amount, whole: Amount) -> bool:
        """In "27% of the 1,441", no other whole will do."""
        is_another = any(
            one.value > part.value and not one.fits(whole.value) for one in self._given_wholes
        )
        return bool(whole.value) and not is_another

    def _is_the_rest(self, amount: Amount) -> bool:
        """As 95% is in "5% are late, so 95% are on time" and in "95% are not late"."""
        stated = self._at.stated(range(len(self._text.text)))
        so_far = range(self._at.sentence.start, self._at.statement.stop)
        is_worded = self._text.says(rf"{words.NOT}|rest|remain\w+", so_far)
        return is_worded or any(one.value == amount.value for one in stated)

    def _quotients(self) -> Iterator[Amount]:
        """As "$70 per customer", and "40%, or 205 bookings"."""
        is_worded = self._text.says(_PER, self._at.sentence)
        is_worded |= self._figure.is_multiple and not self._has_two_periods
        for subject in self._pairs.subjects:
            for other in self._pairs.beside(subject):
                if other.is_percent and other in self._at.stated(self._at.sentence):
                    yield Amount(subject.value * other.value / 100, "other")
                elif other.value and not other.is_percent:
                    yield ratio(replace(subject, is_likely=True), other).likely_if(is_worded)

    def _sums_across(self) -> Iterator[Amount]:
        """As "1,858 deals in all" is of a row's won and lost."""
        if self._text.precedes(r"(\w+ )?(in all|in total|altogether)", self._figure.end):
            for one in (one for one in self._pairs.subjects if not one.is_unnamed):
                for other in self._pairs.in_other_columns(one):
                    if one.adds_up and other.adds_up and one.value != other.value:
                        yield Amount(one.value + other.value, "other")

    def _counts(self) -> Iterator[Amount]:
        """Of rows: "six countries", "the other twelve", "three of them lost money"."""
        text, figure = self._text, self._figure
        noun = text.next_words(figure.end, 1)
        is_a_place = text.follows(rf"{words.A_FEW}|other|all", figure.start)
        is_counted = is_a_place or figure.is_spelt or text.precedes(_COUNTED, figure.end)
        for table in self._at.tables if figure.is_whole and is_counted else ():
            kinds = " ".join(f"{one.field.name} {one.field.subject}" for one in table.labels)
            are_rows = table.shape.are_records or noun.rstrip("s") in kinds.lower()
            if are_rows or is_a_place or not text.columns_named(noun):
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
        """How many rows are over a stated bound, or equal one, or rose, or are below zero."""
        text, sentence, values = self._text, self._at.sentence, list(column.values.values())
        for other in (one for one in text.figures_in(sentence) if one is not self._figure):
            passing = sum(map(other.admits if other.bound else other.fits, values))
            if passing > 1 or other.bound:
                yield passing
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
        """Arithmetic on two of the reply's other figures: "475 of the 797, or 60%"."""
        text, sentence = self._text, self._at.sentence
        stated = self._stated(sentence)
        if len(stated) < 2:
            stated = self._stated(range(sentence.stop))
        is_a_sum = text.says(rf"{words.TOGETHER}|{words.WHOLE}|add|plus", self._at.statement)
        is_a_sum &= not any(one.parts for one in self._at.own)  # A list has a total of its own.
        is_a_rate = text.says(r"per|each|every|apiece", self._at.statement)
        for first, second in permutations(stated, 2):
            if is_a_sum and _add_up(first, second):
                yield Amount(first.value + second.value, "other", is_percent=first.is_percent)
            yield from self._gaps_between(first, second)
            if first.is_percent or second.is_percent or not second.value:
                continue
            if self._figure.is_percent:
                yield from self._shares_between(first, second)
            else:
                yield replace(ratio(first, second), is_likely=is_a_rate)

    def _gaps_between(self, first: Amount, second: Amount) -> Iterator[Amount]:
        if (
            self._may_compare
            and _are_alike(first, second)
            and order_in_time(first, second) >= 0
            and self._may_be_base(second)
        ):
            is_named = self._at.own and first.column is second.column
            is_meant = not is_named and (not first.column or first.column in self._at.focus)
            yield from (one.likely_if(is_meant) for one in self._set_against(first, second))

    def _shares_between(self, part: Amount, other: Amount) -> Iterator[Amount]:
        """Of the other, or of both, as a win rate is of won and lost."""
        wholes = [other] if abs(part.value) < abs(other.value) else []
        if _add_up(part, other) and self._text.says("rate", self._at.statement):
            wholes.append(replace(other, value=part.value + other.value))
        for whole in wholes:
            if self._may_be_whole(part, whole):
                yield replace(share(part, whole), is_likely=not self._may_compare)

    def _is_a_premise(self, other: Figure) -> bool:
        """As 5% is in "A 5% rise would add 40,000"."""
        sentence = self._text.sentence_at(other.start)
        is_supposed = self._text.says(rf"{words.SUPPOSING}|{words.ADVICE}", sentence)
        is_found = any(one.is_a_level for one in self._at.stated(range(other.start, other.end)))
        return other is not self._figure and other.is_round and is_supposed and not is_found

    def _what_ifs(self) -> Iterator[Amount]:
        """A figure from the rows, with one of the user's or a factor such as twelve months."""
        text = self._text
        premises = (*text.grounds.users_figures, *filter(self._is_a_premise, text.figures))
        given = {(one.value, one.is_percent) for one in premises if one.value}
        said = f"{text.words(self._at.sentence)} {text.grounds.question.lower()}"
        factors = {
            n for cue, own in _FACTORS.items() if re.search(rf"\b({cue})\b", said) for n in own
        }
        stated = self._stated(range(len(text.text)))
        named = [one for one in self._pairs.subjects if not one.is_unnamed]
        is_supposed = re.search(rf"\b({words.SUPPOSING}|target|goal|budget|quota)\b", said)
        for amount in (*stated, *named):
            found = [one for premise in given for one in _with_a_number(amount, *premise)]
            found += [one for factor in factors for one in _scaled(amount, factor)]
            yield from (one.likely_if(is_supposed or amount in stated) for one in found)
        for target in (number for number, is_percent in given if is_percent):
            yield from _shortfalls(stated, target)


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


def _add_up(one: Amount, other: Amount) -> bool:
    return one.adds_up and other.adds_up and _are_alike(one, other)


def _scaled(amount: Amount, factor: float) -> Iterator[Amount]:
    for value in (amount.value * factor, amount.value / factor):
        yield Amount(value, "other", is_percent=amount.is_percent)


def _shortfalls(stated: Sequence[Amount], percent: float) -> Iterator[Amount]:
    """With 3,001 of 6,598, half would take 298 more."""
    for part, whole in permutations((one for one in stated if one.is_a_level), 2):
        if part.value < whole.value and _add_up(part, whole):
            missing = whole.value * percent / 100 - part.value
            yield from (Amount(value, "other") for value in (missing, math.ceil(missing)))


def _with_a_number(amount: Amount, number: float, is_percent: bool) -> Iterator[Amount]:
    value = amount.value
    if amount.is_percent and is_percent:
        yield Amount(value - number, "difference", is_percent=True)
    elif amount.is_percent:
        yield Amount(value * number / 100, "other")
    elif is_percent:
        yield from (Amount(value * (base + number / 100), "other") for base in (0, 1, -1))
    elif value:
        results = [value * number, value / number, value + number, value - number, number / value]
        yield from (Amount(result, "other") for result in results)
        shares = [value / number, number / value, value / number - 1, number / value - 1]
        yield from (Amount(100 * result, "other", is_percent=True) for result in shares)
