"""Hold "highest", "lowest", "leads", "second" and "most of" to the rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, level
from agent_ama.checks.sentence.directions import EITHER_WAY, NOT_A_COLUMN, Claim
from agent_ama.checks.sentence.mentions import Mention, rows_of
from agent_ama.checks.sentence.subjects import Subjects, Traced, selections_among
from agent_ama.checks.sentence.tables import Column, Rows, Table, dimension_of
from agent_ama.checks.sentence.text import Text
from agent_ama.meaning.total_rows import total_rows
from agent_ama.vocabulary.calendar_words import ORDINALS

_EITHER = (1, -1)
_NEXT = r"followed by|gefolgt von"
_WORDS = rf"{words.HIGHEST}|{words.LOWEST}|{words.BEST}|{words.WORST}|(fast|slow)est|{_NEXT}"
_HEDGES = (
    rf"{words.NOT}|{words.ADVICE}|{words.SUPPOSING}|(one of|among|near|close to|to|than|of|"
    rf"from) the( \w+)? ?$|"
    r"next|other|rest|remaining|after|apart|aside|except|excluding|outside|also|usually|often"
)
_EXCEPT = r"after|apart from|except|excluding|outside|of the (rest|others|remaining)"
_OF_THOSE_SHOWN = rf"(of|among) (th[eo]se|them|the (top|{words.FIGURE}))|shown|listed|here"
_A_WORRY = (
    r"(problem|concern|worry|risk|issue|opportunit|priorit|room|help|attention|bet|case|option|"
    r"choice|place|full|complete)\w*"
)
_TIED = r"tie[ds]?|joint\w*|share[ds]?|each|both|equal\w*|level|along(side| with)?|apiece"
_MAJORITY = r"(?<!the )most of|majority"


def ranks(text: Text, traced: Traced, *, saw_rows: bool) -> Iterator[Claim]:
    for found in text.find(_WORDS):
        rank = _Rank(found[0], Subjects(text, *found.span(), traced), saw_rows)
        yield Claim(found.start(), found[0], rank.holds())
    for found in text.find(_MAJORITY):
        yield Claim(found.start(), found[0], _is_a_majority(Subjects(text, *found.span(), traced)))


def _is_a_majority(at: Subjects) -> bool | None:
    """ "Drinks bring in most of the revenue" needs half of it, if nothing else is named."""
    names = at.text.mentions_in(at.sentence)
    if (
        len(names) != 1
        or names[0].period
        or at.text.says(rf"{words.CHANGE}|{words.NOT}", at.clause)
    ):
        return None
    shares = [
        part.value / whole.value
        for table, rows in names[0].rows.items()
        for column in table.columns
        if column.has_a_total and (whole := level(column, table.shown)) and whole.value
        if (part := level(column, rows))
    ]
    return max(shares) >= 0.5 if shares else None


class _Rank:
    """It holds if it does for any subject, column and scope that the words leave open."""

    def __init__(self, word: str, at: Subjects, saw_rows: bool) -> None:
        self._word, self._at, self._text, self._saw_rows = word, at, at.text, saw_rows
        self._is_next = bool(re.fullmatch(_NEXT, word))
        self._stated = [one for one in at.stated(at.statement) if one.column]

    def holds(self) -> bool | None:
        if self._is_hedged():
            return None
        verdicts = [
            self._holds_for(subject, column, direction)
            for subject in self._subjects()
            for column in self._columns()
            if column.table in subject.rows and not self._is_of_another_period(column)
            for direction in self._directions(column)
        ]
        if not verdicts:
            return self._fits_a_lone_answer()
        return True if any(verdicts) else None if None in verdicts else False

    def _is_of_another_period(self, column: Column) -> bool:
        periods = [one for one in self._at.own if one.period and one.is_sure]
        return bool(periods) and all(column in one.rules_out for one in periods)

    def _is(self, pattern: str) -> bool:
        return bool(re.compile(pattern).match(self._text.marked, self._at.start))

    def _is_hedged(self) -> bool:
        """As "one of the highest", "fell most" and "the biggest worry" are."""
        at, text = self._at, self._text
        is_of_a_change = text.says(
            rf"{words.UP}|{words.DOWN}|chang\w+|gap|over|under|gain\w*|improv\w+", at.clause
        )
        is_worked_out = self._stated and not any(one.is_a_level for one in self._stated)
        return (
            bool(is_of_a_change or is_worked_out)
            or text.says(_HEDGES, range(at.clause.start, at.start))
            or text.says(_EXCEPT, at.sentence)
            or text.precedes(_A_WORRY, at.end)
        )

    def _subjects(self) -> list[Mention]:
        """Its names; or its finest period; or else the row whose figure it gives."""
        at, text = self._at, self._text
        own = [one for one in at.own if one.is_sure and one.rows]
        names = [one for one in own if not one.period and any(table.labels for table in one.rows)]
        if self._is_next:
            leaders = {one.dimension for one in text.mentions_in(range(at.start))}
            is_of_a_name = text.precedes(rf"(the )?{words.NAME}", at.end)
            return [one for one in names[:1] if is_of_a_name and one.dimension in leaders]
        periods = [one for one in own if one.period and not one.is_range]
        finest = [one for one in periods if one.dimension != "year"] or periods
        if not names:
            return [*finest, *self._rows_with_a_figure(finest)]
        is_about_time = text.says(rf"{words.TIME}|peak\w*", at.statement)
        return [*names, *finest] if is_about_time else names

    def _rows_with_a_figure(self, periods: Sequence[Mention]) -> Iterator[Mention]:
        if any(len(rows) == 1 for one in periods for rows in one.rows.values()):
            return
        for cell in (one for one in self._stated if one.kind == "cell"):
            column = cell.column
            if column and len(column.table.shown) > 1 and not column.field.has("highest", "lowest"):
                yield Mention(self._at.start, self._at.end, "", {column.table: cell.rows})

    def _columns(self) -> list[Column]:
        """Those named after the word, or else those of its figures and of the sort, or else any."""
        at, following = self._at, self._text.next_words(self._at.end, 3)
        named = self._text.columns_named(following)
        stated = [one.column for one in self._stated if one.column]
        every = [column for table in at.tables for column in table.columns]
        if re.search(rf"\b({NOT_A_COLUMN})\b", following) and not (
            stated or any(not c.field.adds_up for c in named)
        ):
            return [column for column in every if not column.field.adds_up]
        sorted_by = list(filter(_is_sorted_by, every))
        return [*(named or sorted_by), *stated] if named or stated else every

    def _directions(self, column: Column) -> Sequence[int]:
        """ "Best" is highest for revenue. For a cost, a wait or a loss it may be either end."""
        is_of_losses = min(column.values.values()) < 0 and self._text.says(
            rf"{words.LOSS}|{words.DOWN}|unprofitable|drain|drag", self._at.sentence
        )
        if self._is_next or self._is("fastest|slowest") or is_of_losses:
            return _EITHER
        if self._is("best|worst|strongest|weakest") and not column.is_earnings:
            return _EITHER
        if self._is(r"lead\w*|led|top") and not column.field.adds_up:  # "Leads on speed".
            return _EITHER
        if self._is(rf"(most|least) ({EITHER_WAY})"):
            return _EITHER
        return (1,) if self._is(rf"{words.HIGHEST}|{words.BEST}") else (-1,)

    def _holds_for(self, subject: Mention, column: Column, direction: int) -> bool | None:
        table, ranking = column.table, column.table.shape.ranking
        if not subject.rows[table] or self._is_beyond_the_cut(column, direction):
            return False
        if ranking and ranking.within:
            return True if ranking.kept == 1 else None
        is_of_each_group = len(table.labels) + bool(table.periods) > 1 and self._text.says(
            words.EVERY, self._at.sentence
        )
        if is_of_each_group or (len(table.shown) == 1 and not _is_sorted_by(column)):
            return None
        totals = total_rows(table.shape, table.rows) - subject.rows[table]
        groupings = (
            groups
            for scope in self._scopes(subject, table)
            for groups in _rivals(table, scope - totals, subject)
        )
        return any(self._is_placed(subject, column, direction, groups) for groups in groupings)

    def _is_beyond_the_cut(self, column: Column, direction: int) -> bool:
        """The cheapest product is not among the three dearest."""
        table, ranking = column.table, column.table.shape.ranking
        if not table.is_cut or self._text.says(_OF_THOSE_SHOWN, self._at.sentence):
            return False
        if ranking and _is_sorted_by(column):
            return (direction > 0) != ranking.is_descending
        return table.result.rows_cut

    def _scopes(self, subject: Mention, table: Table) -> Iterator[Rows]:
        """ "In 2022 the USA led" is among the rows of 2022."""
        mentions = self._text.mentions_in(self._at.sentence)
        alike = (subject.rows[table], None)
        others = [
            m
            for m in mentions
            if m.dimension != subject.dimension and m.rows.get(table) not in alike
        ]
        fixed = {m.dimension for m in others if m in self._at.own and m.is_sure and not m.is_range}
        for selection in selections_among(others):
            if fixed <= {one.dimension for one in selection}:
                yield rows_of(table, selection) if selection else Rows(range(len(table.rows)))

    def _is_placed(
        self, subject: Mention, column: Column, direction: int, groups: list[Rows]
    ) -> bool:
        """None may be ahead of it but those that were named before it, or that its place allows."""
        table = column.table
        scores = {
            rows: direction * found.value for rows in groups if (found := level(column, rows))
        }
        own = [scores.pop(rows) for rows in list(scores) if rows <= subject.rows[table]]
        if not own:
            return False
        score = min(own) if len(own) == len(subject.members) else max(own)
        ahead = [rows for rows, other in scores.items() if other > score]
        tied = [rows for rows, other in scores.items() if other == score]
        first = len(ahead) + table.shape.skipped + 1
        if place := self._place():
            return first <= -place or first <= place <= first + len(tied)
        earlier = self._named_rows(
            subject, table, range(0 if self._is_next else self._at.sentence.start, subject.start)
        )
        is_first = not table.shape.skipped and all(rows <= earlier for rows in ahead)
        return is_first and self._owns_to(tied, subject, table)

    def _named_rows(self, subject: Mention, table: Table, span: range) -> Rows:
        alike = (one for one in self._text.mentions_in(span) if one.dimension == subject.dimension)
        return Rows().union(*(one.rows.get(table, ()) for one in alike))

    def _owns_to(self, tied: Sequence[Rows], subject: Mention, table: Table) -> bool:
        """A tie must be named, said or given its figure, or left to a note that the model saw."""
        at, text = self._at, self._text
        named = self._named_rows(subject, table, range(at.sentence.start, at.statement.stop))
        named = named.union(*(one.rows for one in at.stated(at.sentence) if _is_a_named_cell(one)))
        is_noted = self._saw_rows and any(f.check == "tie_at_the_cut" for f in table.run.findings)
        is_one_of_several = subject.parts or self._is_next or not subject.dimension
        is_said = is_noted or bool(is_one_of_several) or text.says(_TIED, at.sentence)
        return is_said or all(rows <= named for rows in tied)

    def _place(self) -> int:
        """2 for "second highest", and -5 for any of "the top five"."""
        at, text = self._at, self._text
        before = re.findall(r"\w+", text.marked[at.clause.start : at.start])[-1:]
        if before and ORDINALS.get(before[0], 0) > 1:
            return ORDINALS[before[0]]
        beside = (f for f in text.figures if at.start - 1 == f.end or at.end + 1 == f.start)
        return next((-int(f.value) for f in beside if f.is_whole and 1 < f.value <= 100), 0)

    def _fits_a_lone_answer(self) -> bool | None:
        """A name alone, picked by a figure that is not shown: sorted by it, or equal to its MAX."""
        table = self._at.tables[-1] if self._at.tables else None
        if not table or table.columns or not any(table in one.rows for one in self._at.own):
            return None
        ranking = table.shape.ranking
        ends = {
            one.other.operation for one in table.shape.filters if one.other and one.other.is_figure
        }
        if ranking and ranking.field.is_figure and table.is_cut:
            ends = {"highest" if ranking.is_descending else "lowest"}
        is_plain = not self._text.precedes(rf"{EITHER_WAY}|{words.LOSS}", self._at.end)
        meant = "lowest" if self._is(words.LOWEST) else "highest" if self._is(words.HIGHEST) else ""
        return meant in ends if meant and is_plain and ends & {"highest", "lowest"} else None


def _is_a_named_cell(amount: Amount) -> bool:
    return amount.kind == "cell" and not amount.is_unnamed


def _is_sorted_by(column: Column) -> bool:
    ranking = column.table.shape.ranking
    return ranking is not None and ranking.position == column.position


def _rivals(table: Table, scope: Rows, subject: Mention) -> Iterator[list[Rows]]:
    """Row by row; and where the subject has several rows, name by name or period by period."""
    yield [Rows([row]) for row in scope]
    if subject.period:
        periods = defaultdict(set)
        for row in scope & table.periods.keys():
            periods[table.periods[row].as_coarse_as(subject.period)].add(row)
        yield [Rows(rows) for rows in periods.values()]
    for labels in table.labels:
        if dimension_of(labels.field) == subject.dimension:
            yield [rows & scope for rows in labels.rows.values() if rows & scope]
