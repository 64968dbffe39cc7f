"""A reply with its names and figures found, cut into sentences and clauses."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent_ama.checks.sentence.figures import Figure, figures_in
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.language import blanked, is_english
from agent_ama.checks.sentence.mentions import Mention, together
from agent_ama.checks.sentence.periods import hour_mentions, mention_of, period_mentions
from agent_ama.checks.sentence.slots import Slot
from agent_ama.checks.sentence.tables import Column, dimension_of, name_key
from agent_ama.checks.sentence.words import AND, CONTRAST, FIGURE, FROM, NAME, OUTDOES, TO, WHOLE
from agent_ama.meaning.periods import name_in
from agent_ama.support.text import stems

_LIST_NUMBER = re.compile(r"(?m)^ *\d\d?[.)](?= )")
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\bca)(?<!\be\.g)(?<!\bi\.e)(?<!approx)(?<!\bInc)(?<!\bLtd)[.!?]['\"”)]* +"
    r"(?![a-z(])"
    r"|[。！？]|\s*\n\s*"
)
_CLAUSE_START = re.compile(
    rf"[,;:，；：、|—]| [-–] |(?<=[)）])|\b({AND}|{CONTRAST}|then|because|so|although|though)\b"
    rf"|(\b({FROM}|{TO})\b|[至到])(?= ?{FIGURE})|\bto(?= {NAME}+['’]s)"
)
_A_TAIL = re.compile(
    rf"(?!.*\b({WHOLE}|average of|for|across)\b)(\W*(with|at|to|or|which|who|mit|avec|con)\b|"
    rf"\W*{FIGURE}|[:：—])|\W*$"
)
_BEFORE_A_RIVAL = rf"({OUTDOES})(?= (the )?{NAME})"
_IN_A_LIST = re.compile(rf"(?:, ?|,? (?:{AND}|or|&) |、|和)(?:the |in )?")


class Text:
    """Spans are ranges of positions. Patterns are matched with each name and figure as one mark."""

    def __init__(self, text: str, grounds: Grounds, slots: Sequence[Slot] = ()) -> None:
        self.text, self.grounds, self.slots = text, grounds, slots
        filled = [(slot.start, slot.end) for slot in slots if slot.cell or slot.fault]
        rest = blanked(text, [*filled, *(found.span() for found in _LIST_NUMBER.finditer(text))])
        self.is_english = is_english(rest)
        found = self._find_mentions(blanked(rest, ((s.start, s.end) for s in slots if s.amount)))
        rest = blanked(rest, ((one.start, one.end) for one in found))
        self.figures = figures_in(rest, is_english=self.is_english)
        self.mentions = self._with_lists_joined(found)
        marked = blanked(rest, ((one.start, one.end) for one in self.figures), FIGURE)
        self._sentences = sorted({0, *(end.end() for end in _SENTENCE_END.finditer(marked))})
        self.marked = "".join(character.lower()[0] for character in marked)
        self.figure_lists = self._figure_lists()
        self._clauses = sorted({*self._sentences, *self._clause_starts()})

    def _find_mentions(self, text: str) -> list[Mention]:
        """The longer wins: "Plan 2020" is a name, and "May 2020" a period."""
        tables = self.grounds.tables
        typed = [
            *self.grounds.names.find(text),
            *period_mentions(text, tables, is_english=self.is_english),
            *hour_mentions(text, tables),
        ]
        found = [self._mention_in(slot) for slot in self.slots if slot.cell]
        for one in sorted(typed, key=lambda one: (one.start - one.end, not one.rows)):
            if not any(one.start < other.end and other.start < one.end for other in found):
                found.append(one)
        return sorted(found, key=lambda one: one.start)

    def _mention_in(self, slot: Slot) -> Mention:
        assert slot.cell
        table, row, position = slot.cell
        field, cell = table.shape.fields[position], table.rows[row][position]
        if row < 0:
            return Mention(
                slot.start, slot.end, dimension_of(field), {table: table.shown}, is_sure=False
            )
        period = name_in(field, cell)
        if period and table.periods.get(row, period).agrees(period):
            return mention_of(self.grounds.tables, slot.start, slot.end, period)
        return self.grounds.names.mention(name_key(cell), slot.start, slot.end, dimension_of(field))

    def _with_lists_joined(self, mentions: Sequence[Mention]) -> list[Mention]:
        """ "A, B and C" is one mention. In "10 for A, B has 8" the comma ends a clause."""
        lists: list[list[Mention]] = []
        is_open = False
        for one, following in reversed(list(pairwise([*mentions, None]))):
            assert one
            between = self.text[one.end : following.start] if following else ""
            is_alike = following and following.dimension == one.dimension
            if is_alike and _IN_A_LIST.fullmatch(between) and (is_open or between.strip(", ")):
                lists[-1].insert(0, one)
                is_open = True
            else:
                lists.append([one])
                is_open = False
        return [together(own) if own[1:] else own[0] for own in reversed(lists)]

    def _figure_lists(self) -> list[list[Figure]]:
        """As in "77, 80 and 83"."""
        one = rf"{FIGURE}+(?: [a-z]+)?"
        lists = re.finditer(
            rf"{one}(?:, {FIGURE}+)*,? (?:{AND}) {FIGURE}+(?! (in|for|at|from) )", self.marked
        )
        after_names = [
            found
            for found in lists
            if any(m.parts for m in self.mentions_in(self.sentence_at(found.start())))
        ]
        return [self.figures_in(range(*found.span())) for found in after_names]

    def _clause_starts(self) -> Iterator[int]:
        lists = [(own[0].start, own[-1].end) for own in self.figure_lists]
        whole = blanked(self.marked, [*lists, *((m.start, m.end) for m in self.mentions)], FIGURE)
        yield from (figure.end for figure in self.figures if figure.is_multiple)
        yield from (found.end() for found in self.find(_BEFORE_A_RIVAL))
        for found in _CLAUSE_START.finditer(self.marked):
            is_an_article = found[0] in ("a", "e", "de") and self.is_english
            is_inside = (
                found.start() > 0 and whole[found.start() - 1 : found.start() + 1] == FIGURE * 2
            )
            if not (is_an_article or is_inside):
                yield found.start()

    def _around(self, starts: list[int], position: int) -> range:
        index = bisect_right(starts, position)
        return range(starts[index - 1], starts[index] if index < len(starts) else len(self.text))

    @property
    def sentences(self) -> list[range]:
        return [span for start in self._sentences if (span := self.sentence_at(start))]

    def sentence_at(self, position: int) -> range:
        return self._around(self._sentences, position)

    def clause_at(self, position: int) -> range:
        return self._around(self._clauses, position)

    def statement_at(self, position: int) -> range:
        """A clause with its tails, which have no name of their own: "West leads, with 108"."""
        sentence, clause = self.sentence_at(position), self.clause_at(position)
        start, stop = clause.start, clause.stop
        while start > sentence.start and self._is_a_tail(start):
            start = self.clause_at(start - 1).start
        while stop < sentence.stop and self._is_a_tail(stop):
            stop = self.clause_at(stop).stop
        return range(start, stop)

    def _is_a_tail(self, start: int) -> bool:
        clause = self.clause_at(start)
        ends_a_span = self.says(rf"^({TO})", clause) and self.follows(
            rf"({FROM}) ?{FIGURE}[^,;{FIGURE}]*", start
        )
        is_a_tail = _A_TAIL.match(self.words(clause)) and not self.words(clause).startswith(";")
        follows_a_rival = self.says(
            r"^(than|ahead of|behind|against|versus|vs|compared)", self.clause_at(start - 1)
        )
        return bool(is_a_tail) and not (ends_a_span or follows_a_rival or self.mentions_in(clause))

    def words(self, span: range) -> str:
        return re.sub(rf"([{NAME}{FIGURE}])\1+", r"\1", self.marked[span.start : span.stop])

    def find(self, pattern: str, span: range | None = None) -> Iterator[re.Match[str]]:
        span = range(len(self.text)) if span is None else span
        return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])").finditer(
            self.marked, span.start, span.stop
        )

    def says(self, pattern: str, span: range) -> bool:
        return bool(re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", self.words(span)))

    def follows(self, pattern: str, position: int) -> bool:
        """Whether the words just before `position` are these."""
        before = self.words(range(max(self.sentence_at(position).start, position - 200), position))
        return bool(re.search(rf"(?<![a-z])(?:{pattern})\s*$", before))

    def precedes(self, pattern: str, position: int) -> bool:
        after = self.words(range(position, position + 200))
        return bool(re.match(rf"\s*(?:{pattern})(?![a-z])", after))

    def next_words(self, position: int, count: int) -> str:
        """Up to the next mark or stop."""
        run = re.match(r"[\w '’-]*", self.marked[position : position + 100])
        return " ".join(run[0].split()[:count]) if run else ""

    def mentions_in(self, span: range) -> list[Mention]:
        return [one for one in self.mentions if one.start in span]

    def figures_in(self, span: range) -> list[Figure]:
        return [one for one in self.figures if one.start in span]

    def columns_named(self, words: str) -> list[Column]:
        """By their first six letters, so that "cancellations" names `cancel_pct`."""
        nouns = {word[:6] for word in stems(words)}
        columns = (column for table in self.grounds.tables for column in table.columns)
        return [column for column in columns if any(word[:6] in nouns for word in column.words)]

    def slot_at(self, start: int, end: int) -> Slot | None:
        filled = (slot for slot in self.slots if not slot.is_a_choice)
        return next((slot for slot in filled if slot.start < end and start < slot.end), None)

    def quote(self, start: int, end: int) -> str:
        """As the model wrote it, since it may not be allowed to see what a slot holds."""
        slots = [slot.written for slot in self.slots if slot.start < end and start < slot.end]
        return " ".join(slots) or self.text[start:end].strip()
