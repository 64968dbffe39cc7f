"""Which rows and columns the words around a position may be about.

A name in the same statement binds. Without one, the subject may be an earlier name, the whole, or
a row that goes unnamed. Whatever the sentence leaves open is allowed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, averages, level
from agent_ama.checks.sentence.figures import Figure
from agent_ama.checks.sentence.mentions import Mention, Selection, columns_of, rows_of, together
from agent_ama.checks.sentence.tables import Column, Rows, Table, nouns_in
from agent_ama.checks.sentence.text import Text

MAX_SELECTIONS = 60
FEW_ROWS = 6
MAX_BANDS = 30
MAX_CARRIED = 3
_OUT_OF = (
    rf"(of|across|among|from) (the|all|your|our|its|a total of|{words.NAME}['’]s)( \w+)?|out of|"
    rf"{words.FIGURE}( \w+)? (of|sur|von|de)|across|^of"
)

Traced = dict[Figure, list[Amount]]
"""What each figure has been found to stand for."""


def selections_among(mentions: Sequence[Mention]) -> list[Selection]:
    """Each way to take one mention of each dimension, or none of it."""
    options: dict[str, list[Mention | None]] = {}
    for one in mentions:
        options.setdefault(one.dimension, [None]).extend(dict.fromkeys((one, *one.members)))
    return _combinations(list(options.values()))


def _combinations(options: Sequence[Sequence[Mention | None]]) -> list[Selection]:
    return [tuple(filter(None, chosen)) for chosen in islice(product(*options), MAX_SELECTIONS)]


class Subjects:
    def __init__(self, text: Text, start: int, end: int, traced: Traced) -> None:
        self.text, self.start, self.end, self._traced = text, start, end, traced
        self.clause, self.statement = text.clause_at(start), text.statement_at(start)
        self.sentence = text.sentence_at(start)
        self.tables = text.grounds.tables

    def stated(self, span: range) -> list[Amount]:
        """What the other figures there stand for."""
        figures = (one for one in self.text.figures_in(span) if one.start != self.start)
        return [amount for figure in figures for amount in self._traced.get(figure, ())]

    @cached_property
    def own(self) -> list[Mention]:
        """In "A and B had 77 and 83", A alone is the first figure's own."""
        own = self.text.mentions_in(self.statement)
        for figures in self.text.figure_lists:
            starts = [figure.start for figure in figures]
            if self.start in starts:
                lists = (m for m in self.text.mentions_in(self.sentence) if not m.is_range)
                paired = [
                    m.parts[starts.index(self.start)] for m in lists if len(m.parts) == len(starts)
                ]
                own = [m for m in own if m.dimension not in {p.dimension for p in paired}] + paired
        return own

    @cached_property
    def is_a_base(self) -> bool:
        """As 95 is in "Cybersecurity has 25 of the 95"."""
        return self.text.follows(_OUT_OF, self.start)

    @cached_property
    def speaks_of_others(self) -> bool:
        return self.text.says(words.OTHER_ROWS, self.statement)

    def is_bound(self, dimension: str) -> bool:
        """Whether a figure here must be of a name here. In "ahead of East by 5" it need not."""
        text = self.text
        if not any(one.is_sure for one in self.own if one.dimension == dimension):
            return False
        is_a_rivals = (
            text.precedes(rf"(vs\.?|versus|against) {words.FIGURE}\)", self.end)
            or text.follows(r"beats?|overtook|outsold|trail\w+", self.statement.start)
            or text.follows(rf"(ahead of|behind) {words.NAME} by( only| just)?", self.start)
            or text.follows(rf"than {words.NAME} (on|with|for)( only| just)?", self.start)
            or text.follows(rf"with {words.FIGURE}( \w+)? to", self.start)
        )
        return not (self.is_a_base or self.speaks_of_others or is_a_rivals)

    @cached_property
    def selections(self) -> list[Selection]:
        dimensions = dict.fromkeys(
            one.dimension for one in self._mentions if one.rows or one.rules_out
        )
        return _combinations([self._options(dimension) for dimension in dimensions])

    @cached_property
    def _mentions(self) -> list[Mention]:
        """With those of the question, which a reply may call "it"."""
        grounds = self.text.grounds
        asked = [replace(one, start=-1, end=-1) for one in grounds.names.find(grounds.question)]
        return [*asked, *self.text.mentions]

    def _options(self, dimension: str) -> list[Mention | None]:
        alike = [one for one in self._mentions if one.dimension == dimension]
        chosen = [one for one in self.own if one.dimension == dimension]
        so_far = [one for one in alike if one.start < self.statement.stop]
        if not self.is_bound(dimension):
            chosen += self._carried(alike)
        is_a_sum = self.text.says(r"together|combined", self.statement) and self.is_bound(dimension)
        options: list[Mention | None] = [
            *chosen,
            *(m for one in chosen for m in one.members if not is_a_sum),
        ]
        if (
            so_far[1:]
            and not any(one.parts for one in self.own)
            and self.text.says(rf"{words.TOGETHER}|add\w*|plus|the {words.FIGURE}", self.sentence)
        ):
            options += [
                together(so_far[-count:]) for count in range(2, min(len(so_far), FEW_ROWS) + 1)
            ]
        return list(dict.fromkeys(options if self.is_bound(dimension) else [None, *options]))

    def _carried(self, alike: Sequence[Mention]) -> list[Mention]:
        """The sentence's subject and its latest name; failing those, the next or earlier ones."""
        before = [one for one in alike if one.start < self.statement.start]
        here = [one for one in before if one.start in self.sentence]
        after = [one for one in alike if self.statement.stop <= one.start < self.sentence.stop]
        so_far = range(self.sentence.start, self.statement.stop)
        if before and self.text.says(r"he|she|it|they", so_far):
            return [*here[:1], *before[-MAX_CARRIED:]]
        if here:
            return [here[0], here[-1], *(after[:1] if self._opens_with(words.FROM) else ())]
        return [*before[-MAX_CARRIED:], *after[:1]]

    def _opens_with(self, pattern: str) -> bool:
        return self.text.says(rf"^\W*({pattern})", self.statement)

    @cached_property
    def focus(self) -> list[Column]:
        """The columns that the nearest words name or give figures of. All, if none do."""
        text = self.text
        named = text.columns_named(text.next_words(self.end, 3))
        if named and text.precedes("of|more|less|fewer", self.end):
            return named  # "9% of orders" and "9% more orders", whatever else is named.
        every = [column for table in self.tables for column in table.columns]
        so_far = range(self.sentence.start, self.statement.stop)
        if text.says("margins?", so_far) and not text.columns_named("margin"):
            return every  # It takes two columns, and names neither.
        has_own_words = text.is_english and any(
            not re.fullmatch(words.CHANGE, noun) for noun in nouns_in(text.words(self.statement))
        )
        for span in (self.statement,) if has_own_words else (self.statement, so_far):
            stated = [amount.column for amount in self.stated(span) if amount.column]
            named = text.columns_named(text.words(span))
            if stated or named:
                return [*stated, *named]
        return every

    @cached_property
    def levels(self) -> list[Amount]:
        """Cells, totals and averages."""
        found: dict[Amount, None] = {}
        for selection, table in product(self.selections, self.tables):
            rows = rows_of(table, selection)
            names = (one for one in selection if not one.period and self.is_bound(one.dimension))
            if any(table not in one.rows and any(one.rows.values()) for one in names):
                continue  # The name has figures of its own, in another result.
            for column in columns_of(table, selection) if rows else ():
                if len(rows) == 1:
                    found |= dict.fromkeys(filter(None, [level(column, rows)]))
                else:
                    found |= dict.fromkeys(self._of_several(column, rows, selection))
        return list(found)

    def _of_several(self, column: Column, rows: Rows, selection: Selection) -> Iterator[Amount]:
        table, text = column.table, self.text
        is_a_part = table.is_cut and rows == table.shown
        may_average = text.says(
            rf"{words.AVERAGE}|{words.WHOLE}|per|each|an? {words.TIME}|(dai|week|month|year)ly",
            self.sentence,
        )
        is_whole_enough = not is_a_part or text.says(words.SOME_ROWS, self.sentence)
        totalled = {one.rows for one in self.stated(self.statement) if one.kind == "total"}
        for group in (*([rows] if is_whole_enough else ()), *self._groups(column, rows)):
            if total := level(column, group):
                yield total.likely_if(column in self.focus or self.is_a_base or group in totalled)
            if len(group) > 1:
                yield from (
                    a.likely_if(may_average and column in self.focus)
                    for a in averages(column, group)
                )
        if not any(one.parts and not one.is_range and table in one.rows for one in selection):
            yield from self._unnamed(column, rows)

    def _groups(self, column: Column, rows: Rows) -> Iterator[Rows]:
        """As "the top three", "the rest", "those that lost money", "30% and up", "since May"."""
        text, table = self.text, column.table
        in_order = sorted(rows & column.values.keys())
        by_size = sorted(in_order, key=column.values.__getitem__)
        for figure in text.figures_in(self.sentence):
            count = int(figure.value) if figure.is_whole and figure.start != self.start else 0
            is_a_group = text.follows(words.A_FEW, figure.start)
            if 1 < count < len(rows) and is_a_group:
                if not text.follows("bottom|last", figure.start):
                    yield from (Rows(by_size[-count:]), Rows(in_order[:count]))
                if not text.follows("top|first", figure.start):
                    yield from (Rows(by_size[:count]), Rows(in_order[-count:]))
        if self.speaks_of_others:
            yield from (rest for rest in self._unmentioned(table, rows) if rest != rows)
        if losses := Rows(row for row in in_order if column.values[row] < 0):
            yield from (losses, rows - losses)
        is_since = any(one.period and not one.is_sure for one in text.mentions_in(self.sentence))
        if len(rows) <= MAX_BANDS and (is_since or any(one.are_bands for one in table.labels)):
            for cut in range(1, len(in_order)):
                yield from (Rows(in_order[:cut]), Rows(in_order[cut:]))

    def _unmentioned(self, table: Table, rows: Rows) -> list[Rows]:
        """Those not named so far: in this sentence, and in the whole reply."""
        spans = (range(start, self.statement.stop) for start in (self.sentence.start, 0))
        named = ([m.rows.get(table, rows) for m in self.text.mentions_in(span)] for span in spans)
        return [rows.difference(*(own for own in each if not rows <= own)) for each in named]

    def _unnamed(self, column: Column, rows: Rows) -> Iterator[Amount]:
        """Cells of rows that go by no name here: "the lowest is 43", "up from 228", "for Large"."""
        table, text = column.table, self.text
        is_paraphrased = not text.is_english or table.has_paraphrased_names
        if not self._may_be_among(column, rows, is_paraphrased):
            return
        is_a_range = text.says(r"rang\w+", self.sentence) and not text.mentions_in(self.sentence)
        is_beside_the_point = is_a_range and column not in self.focus
        expected = set() if is_beside_the_point else self._expected_rows(column, rows)
        is_any = not is_a_range and (is_paraphrased or not table.periods or self.speaks_of_others)
        are_few = len(rows) <= (MAX_BANDS if is_paraphrased else FEW_ROWS)
        for row in rows:
            cell = level(column, Rows([row]))
            if cell and (row in expected or is_any):
                yield replace(cell, is_unnamed=True).likely_if(row in expected or are_few)

    def _may_be_among(self, column: Column, rows: Rows, is_paraphrased: bool) -> bool:
        """After "Austria", a figure is Austria's, unless that has been given or the words turn."""
        table, text = column.table, self.text
        is_ranked = text.says(words.RANK, self.statement)
        is_of_the_last = text.says(r"^\W*(it|its|he|she|you)", self.sentence) and not is_ranked
        start = 0 if is_of_the_last else self.sentence.start
        before = text.mentions_in(range(start, self.statement.start))
        is_an_end = self._opens_with(rf"{words.FROM}|{words.TO}") and not self.own
        if (
            is_an_end
            and any(one.is_range for one in before)
            and not text.says(r"rang\w+", self.sentence)
        ):
            return False  # "Between January and March it fell from 82 to 80" is of those two.
        if all(rows <= one.rows.get(table, rows) for one in before):
            return True
        openings = [words.CONTRAST, ";"]
        openings += [words.FROM, words.TO] if table.periods and not table.labels else []
        openings += [words.TO] if text.says(r"rang\w+", self.sentence) else []
        openings += [words.AND] if is_paraphrased else []
        turns = is_ranked or self.speaks_of_others or self._opens_with("|".join(openings))
        return turns or (self._has_given(column) and not self._opens_with(words.TO))

    def _has_given(self, column: Column) -> bool:
        given = (self._traced.get(one) for one in self.text.figures_in(self.sentence))
        return any(own and all(one.column is column for one in own) for own in given)

    def _expected_rows(self, column: Column, rows: Rows) -> set[int]:
        """The ends, by size and by order, and the periods that a named one is set against."""
        table, expected = column.table, set()
        for group in (rows, *self._unmentioned(table, rows)):
            if own := group & column.values.keys():
                expected |= {end(own, key=column.values.__getitem__) for end in (min, max)}
        named = [
            m.rows[table]
            for m in self.text.mentions_in(self.sentence)
            if m.period and table in m.rows
        ]
        if table.periods and self.text.follows(rf"(up|down) ({words.FROM})", self.start) and named:
            expected = set()
        elif table.periods:
            expected |= {min(rows), max(rows)}
            named.append(Rows([max(rows)]))
        for own in named:
            expected |= table.just_before(own & rows) | table.a_year_before(own & rows)
        return expected
