"""The amounts that a subject may be set against: in other rows, in other columns, and its whole."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, averages, level, order_in_time
from agent_ama.checks.sentence.mentions import columns_of, rows_of
from agent_ama.checks.sentence.subjects import Subjects, selections_among
from agent_ama.checks.sentence.tables import Column, Rows

MAX_SUBJECTS = 150
Pair = tuple[Amount, Amount]
"""A subject and its base."""


def are_comparable(one: Column, other: Column) -> bool:
    """Budget and actual are, and the sales of two years. Sales and orders are not."""
    if one.period and other.period and one.period != other.period:
        return one.field.origins == other.field.origins
    is_counted = [column.field.operation in ("count", "distinct") for column in (one, other)]
    units = {column.field.unit for column in (one, other)}
    if all(is_counted) or one.field.origins == other.field.origins != ():
        return len(units) == 1
    is_one_unit = len(units) == 1 or (units == {"", "money"} and not any(is_counted))
    return is_one_unit and one.field.adds_up == other.field.adds_up


class Pairs:
    def __init__(self, subjects: Subjects) -> None:
        self._at, self._text = subjects, subjects.text

    @cached_property
    def subjects(self) -> list[Amount]:
        likely = [one for one in self._at.levels if one.is_likely or one.kind == "total"]
        if self._text.says(rf"(top|bottom) {words.FIGURE}", self._at.clause):
            likely = [one for one in likely if not one.is_unnamed]  # The group, not one of it.
        likely.sort(key=lambda one: one.is_unnamed)
        return [one.likely_if(one.column in self._at.focus) for one in likely[:MAX_SUBJECTS]]

    @cached_property
    def _named(self) -> list[Amount]:
        """All that the sentence names or states; or, if that is one thing, the reply so far."""
        at, found = self._at, []
        mentions = self._text.mentions_in(at.sentence)
        is_alone = len([member for one in mentions for member in one.members]) < 2
        span = range(0 if is_alone else at.sentence.start, at.sentence.stop)
        for selection in selections_among(self._text.mentions_in(span)):
            for table in at.tables:
                rows = rows_of(table, selection)
                found += [level(column, rows) for column in columns_of(table, selection)]
        return [*filter(None, found), *(one for one in at.stated(span) if one.is_a_level)]

    @cached_property
    def compared(self) -> list[Pair]:
        """Later comes before earlier, unless the words say which is the subject."""
        is_worded = self._text.says(rf"{words.MORE}|{words.LESS}|\w+er|as|of", self._at.statement)
        return [
            (subject, base)
            for subject in self.subjects
            for base in (*self._in_other_rows(subject), *self.in_other_columns(subject))
            if is_worded or order_in_time(subject, base) >= 0
        ]

    def _in_other_rows(self, subject: Amount) -> Iterator[Amount]:
        column, at = subject.column, self._at
        assert column
        named = [one for one in self._named if one.column is column and not one.rows & subject.rows]
        if not (subject.is_unnamed and len({one.rows for one in named}) > 1):
            yield from named
        if rest := column.table.shown - subject.rows:
            yield from self._implied(subject, column, is_needed=not named or at.speaks_of_others)
            if self._text.says(words.AVERAGE, at.sentence):
                yield from (*averages(column, column.table.shown), *averages(column, rest))
            if self._text.says(words.OTHER_ROWS, at.sentence):
                yield from filter(None, [level(column, rest)])

    def _implied(self, subject: Amount, column: Column, *, is_needed: bool) -> Iterator[Amount]:
        """What goes without saying: "up 5% in March" is on February, or on the March before."""
        table, is_alone = column.table, self._is_alone(subject)
        is_dated = sum(bool(m.period and m.is_sure and not m.parts) for m in self._at.own) == 1
        for rows in (table.just_before(subject.rows), table.a_year_before(subject.rows)):
            if earlier := level(column, rows):
                yield earlier.likely_if(is_alone and (is_needed or is_dated))
        if subject.kind == "cell":
            yield from (
                one.likely_if(is_needed and is_alone) for one in self._landmarks(subject, column)
            )

    def _is_alone(self, subject: Amount) -> bool:
        """Where the sentence names its rows, one that it does not name is no subject."""
        table = subject.column.table if subject.column else None
        mentions = self._text.mentions_in(self._at.sentence)
        names_a_row = any(len(one.rows.get(table, ())) == 1 for one in mentions if table)
        return not (subject.is_unnamed and names_a_row) or len(table.shown if table else ()) <= 3

    def _landmarks(self, subject: Amount, column: Column) -> Iterator[Amount]:
        """The first row, the highest, the lowest, and the subject's neighbours by size."""
        by_size = sorted(column.values, key=column.values.__getitem__)
        place = by_size.index(min(subject.rows))
        rows = {by_size[0], by_size[-1], 0}
        if not column.table.periods:
            rows |= set(by_size[max(place - 1, 0) : place + 2])
        elif not subject.is_unnamed and not self._text.says(
            rf"{words.RANK}|since|start\w*|first|low", self._at.sentence
        ):
            return
        yield from filter(None, (level(column, Rows([row])) for row in rows - subject.rows))

    def in_other_columns(self, subject: Amount) -> Iterator[Amount]:
        for other in self.beside(subject):
            if subject.column and other.column and are_comparable(subject.column, other.column):
                yield other

    def beside(self, subject: Amount) -> Iterator[Amount]:
        """The same rows in other columns, and what other results give."""
        assert subject.column
        table = subject.column.table
        if subject.kind != "average":
            yield from filter(
                None, (level(c, subject.rows) for c in table.columns if c is not subject.column)
            )
        yield from (one for one in self._named if one.column and one.column.table is not table)

    def wholes(self, part: Amount) -> Iterator[Amount]:
        """The totals that it is a part of: of all the rows, or of its own year or group."""
        column = part.column
        assert column
        table = column.table
        if table.shape.has_totals and column.field.adds_up:
            yield replace(part, value=max(column.values.values()), rows=table.shown)
        owns_to_a_part = self._text.says(
            rf"of ({words.TOGETHER}|the (top|{words.FIGURE}))|combined", self._at.sentence
        )
        if not (column.has_a_total or owns_to_a_part):
            return
        groups = [table.shown, *(one.rows for one in self._named if one.column is column)]
        if len(table.labels) + bool(table.periods) > 1:
            groups += [rows for one in table.labels for rows in one.rows.values()]
        for rows in dict.fromkeys(groups):
            if part.rows < rows and (whole := level(column, rows)):
                yield whole
