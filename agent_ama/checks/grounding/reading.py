"""Which rows and columns each part of a text is about, going by its order and punctuation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ama.checks.grounding.clauses import AND, FIGURE, NAME, Clauses, blanked, is_english
from agent_ama.checks.grounding.figures import Figure, figures_in
from agent_ama.checks.grounding.grounds import Background
from agent_ama.checks.grounding.mentions import Mention, period_mention
from agent_ama.checks.grounding.names import NameFinder
from agent_ama.checks.grounding.places import joined, places_in
from agent_ama.checks.grounding.slots import Filled
from agent_ama.vocabulary.period_names import PeriodName, periods_in

BETWEEN = r"between|rang\w+|zwischen|entre"
_LIMITS_A_PERIOD = (
    r"since|until|through|before|after|by|to|from|as of|(end|start|begin)\w*( on| in)?|"
    r"seit|bis( zum)?|vor|nach|depuis|avant|après|desde|hasta"
)
_NOT_FIGURES = re.compile(
    r"\b\d+(st|nd|rd|th)\b|^\s*\d+[.)](?= )|\b\d\d?:\d\d(:\d\d)?\b", re.MULTILINE
)


@dataclass(frozen=True)
class Owner:
    """What a figure or word may belong to in one dimension, the likeliest first."""

    mentions: tuple[Mention, ...]
    is_near: bool = False
    is_in_sentence: bool = True


class Reading:
    def __init__(self, text: str, background: Background, slots: Sequence[Filled] = ()) -> None:
        self.text = text
        self.background = background
        self.tables = background.tables
        self.slots = [slot for slot in slots if not slot.is_a_choice]
        self._known_owners: dict[int, list[Owner]] = {}
        self.choices = [range(slot.start, slot.end) for slot in slots if slot.is_a_choice]
        numbers = [(slot.start, slot.end) for slot in slots if slot.is_a_quantity]
        finder = NameFinder(self.tables, background.profile)
        self.names = list(finder.find(blanked(text, numbers, FIGURE)))
        rest = blanked(text, _spans(self.names))
        self.is_english = is_english(rest)
        self.periods = list(self._periods(blanked(rest, numbers, FIGURE)))
        rest = blanked(rest, _spans(self.periods))
        self.strangers = [m for m in finder.strangers if NAME not in rest[m.start : m.end]]
        self.rest = blanked(rest, [*_spans(self.strangers), *self._other_digits(rest)])
        figures = figures_in(self.rest, is_english=self.is_english)
        self.places = list(places_in(self.rest, figures, self.tables, self.names))
        self.figures = [f for f in figures if not any(_covers(m, f.start) for m in self.places)]
        marked = blanked(blanked(self.rest, _spans(self.places)), _spans(self.figures), FIGURE)
        single = sorted([*self.names, *self.periods, *self.places], key=lambda m: m.start)
        mentions = joined(marked, single, self.tables)
        self.clauses = Clauses(marked, _spans(mentions))
        self.mentions = [
            mention
            for mention in mentions
            if mention.selects or not self.clauses.follows(_LIMITS_A_PERIOD, mention.start)
        ]

    def _periods(self, text: str) -> Iterator[Mention]:
        found = periods_in(text, is_english=self.is_english)
        years = {period.year for *_, period in found if period.year}
        has_bare_years = len(years) > 1 and any(p == PeriodName(p.year) for *_, p in found)
        for start, end, period in found:
            if period == PeriodName(period.year) and not self.background.knows(period):
                continue  # Then it is read as a figure.
            dated = [(abs(at - start), other.year) for at, _, other in found if other.year]
            mention = period_mention(self.tables, start, end, period)
            if period.month and not period.year and dated and not has_bare_years:
                in_year = period_mention(
                    self.tables, start, end, period._replace(year=min(dated)[1])
                )
                mention = in_year if in_year.selects else mention
            yield mention

    def _other_digits(self, text: str) -> Iterator[tuple[int, int]]:
        for found in re.finditer(r"\b[A-Za-z][\w-]*\d\w*", text):
            if found[0].lower() in self.background.codes:
                yield found.span()
        for found in _NOT_FIGURES.finditer(text):
            if ":" in found[0] or found[0][-1] in ".)":
                yield found.span()
            else:
                yield found.start(), found.end() - 2
        yield from ((slot.start, slot.end) for slot in self.slots if not slot.is_a_quantity)

    def slot_at(self, position: int) -> Filled | None:
        """A figure starts at its sign or currency, which may be just before the slot."""
        if self.text[position : position + 1] in ("$", "€", "£", "¥", "+", "-"):
            position += 1
        return next((slot for slot in self.slots if slot.start <= position < slot.end), None)

    def mentions_in(self, span: range, dimension: str = "") -> list[Mention]:
        return [m for m in self.mentions if m.start in span and dimension in ("", m.dimension)]

    def figures_in(self, span: range) -> list[Figure]:
        return [figure for figure in self.figures if figure.start in span]

    def subject(self, position: int) -> list[Mention]:
        return [owner.mentions[0] for owner in self.owners(position) if owner.is_in_sentence]

    def owners(self, position: int) -> list[Owner]:
        if position not in self._known_owners:
            self._known_owners[position] = self._owners(position)
        return self._known_owners[position]

    def _owners(self, position: int) -> list[Owner]:
        dimensions = dict.fromkeys(mention.dimension for mention in self.mentions)
        found = {d: owner for d in dimensions if (owner := self._owner(position, d))}
        month, year = found.get("period"), found.get("year")
        if month and year:
            # "May 2018" needs no year, and "in 2017" leaves behind a month named earlier.
            own = {m.period.year for m in month.mentions[0].members if m.period}
            is_dated = own != {0}
            if month.is_near and any(year.mentions[0].period == PeriodName(y) for y in own):
                return list(found.values())
            if is_dated and (month.is_near or not year.is_near):
                del found["year"]
            elif is_dated or not month.is_in_sentence:
                del found["period"]
        return list(found.values())

    def _owner(self, position: int, dimension: str) -> Owner | None:
        sentence, clause = self.clauses.sentence(position), self.clauses.clause(position)
        mentions = self.mentions_in(sentence, dimension)
        before = [mention for mention in mentions if mention.start < position]
        after = [mention for mention in mentions if mention.start >= position]
        if not mentions:
            earlier = self.mentions_in(range(sentence.start), dimension)
            return Owner((earlier[0], earlier[-1]), is_in_sentence=False) if earlier else None
        if before and self._is_in_brackets_after(before[-1], position):
            part = [member for member in before[-1].members if member.start < position][-1]
            return Owner((part,), is_near=True)
        in_clause = self.mentions_in(clause, dimension)
        if not in_clause:
            candidates = [*(before[-1:] or after[:1]), *self._without_figures(mentions)[:1]]
        elif not after or after[0] not in in_clause:
            candidates = [before[-1], *self._without_figures(in_clause[:-1])[:1]]
        elif not before or self.figures_in(range(clause.start, in_clause[0].start)):
            candidates = after[:1]
        elif before[-1] not in in_clause or self.figures_in(range(before[-1].end, position)):
            candidates = [after[0], *(m for m in before[-1:] if m in in_clause)]
        else:
            candidates = before[-1:]
        in_order = self._respectively(position, candidates[0], before)
        return Owner(in_order or tuple(dict.fromkeys(candidates)), is_near=bool(in_clause))

    def _is_in_brackets_after(self, mention: Mention, position: int) -> bool:
        part = [member for member in mention.members if member.start < position][-1]
        return bool(re.fullmatch(r"\s*[(（][^()（）□]*", self.clauses.text[part.end : position]))

    def _without_figures(self, mentions: Sequence[Mention]) -> list[Mention]:
        def has_one(mention: Mention) -> bool:
            clause = self.clauses.clause(mention.start)
            own = self.mentions_in(clause, mention.dimension)
            later = [other.start for other in own if other.start > mention.start]
            start = clause.start if mention is own[0] else mention.start
            return bool(self.figures_in(range(start, min(later, default=clause.stop))))

        return [mention for mention in mentions if not has_one(mention)]

    def _respectively(
        self, position: int, owner: Mention, before: Sequence[Mention]
    ) -> tuple[Mention, ...]:
        """In "A and B had 1 and 2", as in "A beat B by 2 to 1", the figures go in order."""
        row = self._row_of_figures(position)
        starts = [figure.start for figure in row]
        if len(row) < 2:
            return ()
        if self.clauses.follows(rf"({BETWEEN})( from)?", starts[0]):
            return (owner,)
        if len(owner.parts) == len(row):
            part = owner.parts[starts.index(position)]
            # In "A and B make up 60% of sales and 54% of orders", both are the pair's.
            is_each_of_a_whole = all(self.clauses.precedes("of", figure.end) for figure in row)
            return (owner, part) if is_each_of_a_whole else (part,)
        is_versus = self.clauses.precedes(r"(\w+ )?(to|against|versus|vs|-|–)", row[0].end)
        is_named_after = self.mentions_in(self.clauses.clause(starts[-1]), owner.dimension)
        if len(row) == 2 and len(before) > 1 and is_versus and not is_named_after:
            is_a_move = self.clauses.follows("from", starts[0])
            if owner.period or not is_a_move:
                return (before[starts.index(position) - 2],)
        return ()

    def _row_of_figures(self, position: int) -> list[Figure]:
        """The figures of one kind that are listed together with the one at `position`."""
        separator = (
            rf"\s*([^\W\d]+ ){{0,2}}?(,|、|,? ?({AND}|to|against|versus|vs\.?|auf|à|a|[-–和])) ?"
        )
        rows: list[list[Figure]] = []
        for figure in self.figures_in(self.clauses.sentence(position)):
            last = rows[-1][-1] if rows else None
            gap = self.clauses.text[last.end : figure.start] if last else ""
            gap = re.sub(r"(?<=\w),", " ,", gap)
            if last and last.is_percent == figure.is_percent and re.fullmatch(separator, gap):
                rows[-1].append(figure)
            else:
                rows.append([figure])
        return next((row for row in rows if any(f.start == position for f in row)), [])


def _spans(items: Sequence[Mention] | Sequence[Figure]) -> list[tuple[int, int]]:
    return [(item.start, item.end) for item in items]


def _covers(mention: Mention, position: int) -> bool:
    return mention.start <= position < mention.end
