"""One result, with the words that every form of sentence needs for it."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.arithmetic import SECONDS_IN, is_of_one_row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.shape import Field, Filter
from agent_ama.sources.query import Query
from agent_ama.support.text import listed, pluralised, stems
from agent_ama.vocabulary.calendar import first_month
from agent_ama.vocabulary.column_words import CLASSES
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import (
    ROUND_FROM,
    is_number,
    is_written_null,
    say,
    say_roughly,
    seconds_in,
)
from agent_ama.wording.describer import Describer
from agent_ama.wording.sentences.comparisons import rate_of
from agent_ama.wording.sentences.figures import (
    ARITHMETIC,
    counted_together,
    is_plural,
    name_of,
    things_counted,
)
from agent_ama.wording.sentences.filters import MATCHING, FilterWords, Narrowing
from agent_ama.wording.sentences.labels import column_labels
from agent_ama.wording.sentences.times import after_its_noun, event_of

MAX_NAMED = 5
MAX_NAME_CHARACTERS = 100
_MAX_CONDITION_CHARACTERS = 60
_NEED_SAYING = CLASSES | stems("ad priority source stage status mode size type plan")


class ResultWords:
    """`keys` and `figures` are positions in the result. `tied` rows rank level with its last."""

    def __init__(self, result: Result, query: Query | None, tied: Sequence[Row]) -> None:
        result = _with_durations_as_numbers(result)
        self.result, self.rows, self.tied = result, result.rows, tied
        self.shape, self._query = shape_of(result), query
        self.fields = self.shape.fields
        self.noun = self.shape.noun or "record"
        self.figures = [at for at in range(len(self.fields)) if self._is_a_figure(at)]
        self.keys = [
            at
            for at, field in enumerate(self.fields)
            if at not in self.figures
            and (field.is_key or not field.has("rank", "lowest", "highest", "previous"))
        ]
        starts = [first_month(one.field.grain) for one in self.shape.filters if one.field]
        self.words = FilterWords(self.noun, self._condition, max([self.shape.year_starts, *starts]))

    def _is_a_figure(self, at: int) -> bool:
        field = self.fields[at]
        is_text = any(isinstance(row[at], str) for row in self.rows[:MAX_NAMED])
        return field.is_figure and field.operation != "rank" and not is_text

    def _condition(self, sql: str) -> str:
        query = self._query
        conditions = query.tree.find_all(exp.Predicate, exp.Connector, exp.Not) if query else ()
        node = next((n for n in conditions if query and n.sql(query.dialect) == sql), None)
        text = Describer(query).value(node) if query and node else ""
        return text if len(text) <= _MAX_CONDITION_CHARACTERS else ""

    @cached_property
    def group_filters(self) -> list[Filter]:
        """The tests of the groups that are shown, such as a total over 100."""
        tests = (one for one in self.shape.filters if one.field and not is_of_one_row(one.field))
        own = [one for one in tests if one.test not in ("filled", "has some", "has none")]
        return own if self.keys and not self.shape.are_records else []

    @cached_property
    def filters(self) -> list[Filter]:
        """Those of the records, but for one that only drops a blank: the first year's growth."""
        merged = [field.origins for field in self.fields if field.is_figure and field.parts]

        def drops_a_blank(one: Filter) -> bool:
            return one.test == "filled" and one.field is not None and one.field.origins in merged

        return [
            f for f in self.shape.filters if f not in self.group_filters and not drops_a_blank(f)
        ]

    def narrowing(self, field: Field | None = None) -> Narrowing:
        """Of all the rows, or of those behind one figure."""
        return self.words([*self.filters, *(field.filters if field else ())])

    def set_apart(self, field: Field) -> tuple[str, "ResultWords"]:
        """An opening such as "among resolved calls, ", and the words for a sentence after it.

        Adjectives alone read best in their place, as in "the most won deals".
        """
        said = self.narrowing()
        are_named = self.is_a_count(field) or self._worth(field)
        if not said or said == MATCHING or (are_named and not said.phrases):
            return "", self
        rest = copy(self)
        rest.filters = []
        things, phrase = said.around(pluralised(self.noun)), said.of_a_figure(self.noun).strip()
        is_of_things = field.operation == "count" or phrase == f"for {things}"
        return f"among {things}, " if is_of_things else f"{phrase}, ", rest

    @cached_property
    def _labels(self) -> list[str]:
        return column_labels(self.result, self._query, prefer_aliases=True)

    def label(self, at: int) -> str:
        """A column's own name, as it reads in a sentence."""
        return name_hints(self._labels[at]).plain

    def name(self, field: Field) -> str:
        """From what it computes. The query's own word is taken for arithmetic, or if need be."""
        if field.called:
            return field.called
        name = self._share(field) if field.operation == "share" else name_of(field)
        if field.subject.startswith("time from ") and self.shape.noun:
            name = re.sub("duration$", f"{self.noun} duration", name)
        at = next((at for at, shown in enumerate(self.fields) if shown is field), None)
        is_plain = name and len(name) <= MAX_NAME_CHARACTERS
        has_a_namesake = any(
            name_of(other) == name and other.origins != field.origins for other in self.fields
        )
        is_plain = is_plain and not has_a_namesake
        is_arithmetic = any(sign in name + field.subject for sign in ARITHMETIC)
        is_arithmetic |= field.operation == "ratio" and " per " not in name
        has_a_word = (
            at is not None and field.name.replace("_", "").isalnum() and len(field.name) > 2
        )
        if at is not None and (not is_plain or (is_arithmetic and has_a_word)):
            return self.label(at)
        return name

    def _share(self, field: Field) -> str:
        part, whole = field.parts
        own = [one for one in part.filters if one not in whole.filters]
        if whole.operation == "overall":
            return name_of(field)
        if part.operation == "sum":
            said = self.words(own)
            return "" if said == MATCHING else f"{name_of(field)}{said.of_a_figure(self.noun)}"
        if len(own) == 1 and (rate := rate_of(own[0])) and not self._is_alone:
            return rate
        verbs = [self.words.predicate(one) for one in own]
        things = self.things(whole)
        return f"share of {things} that {listed(verbs)}" if all(verbs) else ""

    def figure_of(self, field: Field) -> str:
        """Its name with all its filters: "total close value for won deals"."""
        if field.operation in ("count", "distinct"):
            return f"number of {self.things(field)}"
        return self._worth(field) or self.name(field) + self._among(field)

    @property
    def _is_alone(self) -> bool:
        return not self.keys and len(self.fields) == 1

    def _worth(self, field: Field) -> str:
        """The "invoice amount" of some invoices is just their "total value"."""
        *qualifiers, last = self.name(field).removeprefix("total ").split() or [""]
        is_their_own = stems(" ".join(qualifiers)) <= stems(f"{self.noun} close")
        is_money = last == "value" or (last == "amount" and field.unit == "money")
        is_a_value = field.operation == "sum" and is_money
        said = self.narrowing(field)
        things = said.around(pluralised(self.noun))
        are_named = said.of_a_figure(self.noun) == f" for {things}"
        return f"total value of {things}" if is_a_value and is_their_own and are_named else ""

    def _among(self, field: Field) -> str:
        """The name of a share of things says which they are already."""
        is_said = field.operation == "share" and " that " in self.name(field)
        return "" if is_said else self.narrowing(field).of_a_figure(self.noun)

    def is_a_count(self, field: Field) -> bool:
        """Also a total of "units sold" or "conversions", of which there are so many."""
        if field.called:
            return field.called.startswith("number of ")
        is_of_things = field.operation == "sum" and is_plural(field.subject) and not field.unit
        return (
            is_of_things
            or bool(counted_together(field))
            or field.operation in ("count", "distinct")
        )

    def things(self, field: Field) -> str:
        """What a count is of: "won deals in 2017"."""
        said = self.narrowing(field)
        if field.operation == "sum":
            return (counted_together(field) or field.subject) + said.of_a_figure(self.noun)
        if field.operation == "distinct" and not self.noun.startswith(field.subject):
            among = said.of_a_figure(self.noun)
            return things_counted(field) + among.replace(" for ", " among ", bool(said.adjectives))
        # Those counted by their hire date were hired then. They are not all who were there.
        times = [self.fields[at] for at in self.keys if self.fields[at].role == "period"]
        event = event_of(times[0], self.noun) if len(times) == 1 and times[0].is_key else ""
        things = said.around(things_counted(field))
        is_said = event in things or not after_its_noun(event.strip(), things_counted(field))
        return things if is_said else said.around(things_counted(field) + event)

    def most(self, field: Field, *, is_highest: bool) -> str:
        """As in "the most won deals" and "the lowest total profit"."""
        if self.is_a_count(field):
            return f"the {'most' if is_highest else 'fewest'} {self.things(field)}"
        ends = ("longest", "shortest") if field.unit in SECONDS_IN else ("highest", "lowest")
        ends = (
            ("slowest", "fastest")
            if field.unit in SECONDS_IN and "speed" in field.subject
            else ends
        )
        ends = ("latest", "earliest") if field.role == "period" else ends
        if worth := self._worth(field):
            return f"the {ends[not is_highest]} {worth.removeprefix('total ')}"
        among, name = self._among(field), self.name(field)
        name = name.removeprefix(f"{ends[not is_highest]} ").removeprefix(
            f"{('lowest', 'highest')[is_highest]} "
        )
        name = re.sub("^change in ", "growth in ", name)
        among = among.replace(" for ", " among ", field.operation == "stored")
        return f"the {ends[not is_highest]} {name}{among}" if name else ""

    def value(self, row: Row, at: int) -> str:
        """The "number of days late" is 3, and not 3 days."""
        field = self.fields[at]
        is_said = field.unit and f"number of {field.unit}" in name_of(field)
        cell = row[at]
        if is_number(cell) and abs(cell) >= 100 and at in self._in_whole_units:
            cell = round(cell)
        return say_roughly(replace(field, unit="") if is_said else field, cell)

    @cached_property
    def _in_whole_units(self) -> set[int]:
        """A low of 4,519.89 does not stand beside a high of 118,448."""
        return {
            at
            for at, field in enumerate(self.fields)
            if field.unit == "money"
            and field.operation != "stored"
            and any(is_number(cell := row[at]) and abs(cell) >= ROUND_FROM for row in self.rows)
        }

    def by(self, key: int, figure: int) -> "ResultWords":
        """The same figure, added up for each value of just one of the keys."""
        sums: dict[Cell, float] = {}
        for row in self.rows:
            if is_number(cell := row[figure]):
                sums[row[key]] = sums.get(row[key], 0) + cell
        fields = (self.fields[key], self.fields[figure])
        shape = replace(self.shape, fields=fields, ranking=None)
        names = (self.result.columns[key], self.result.columns[figure])
        rows = tuple(sums.items())
        result = replace(self.result, columns=names, rows=rows, total_rows=len(rows), shape=shape)
        merged = ResultWords(result, self._query, ())
        merged._labels = [self._labels[key], self._labels[figure]]
        return merged

    @cached_property
    def naming(self) -> list[int]:
        """The columns that say which thing a row is: its name rather than its id."""
        keys = [at for at in self.keys if self.fields[at].is_key] or self.keys
        # A cohort's size may be grouped by, only so that it can be shown.
        keys = [at for at in keys if not self.fields[at].has("count", "distinct")] or keys
        named = {self.fields[at].subject for at in keys if self.fields[at].role == "label"}
        keys = [
            at
            for at in keys
            if self.fields[at].role != "code" or self.fields[at].subject not in named
        ]
        if any(self.fields[at].is_key for at in keys) or len(keys) == 1:
            return keys[:3]
        return self._naming_a_record(keys)

    def _naming_a_record(self, keys: list[int]) -> list[int]:
        person = [at for at in keys if self.fields[at].subject in ("first", "last")]
        own = [at for at in keys if self.fields[at].subject == self.noun]
        labels = [at for at in keys if self.fields[at].role == "label"]
        return person if len(person) == 2 else (own or labels or keys)[:1]

    def who(
        self, row: Row, positions: Sequence[int] | None = None, *, is_bare: bool = False
    ) -> str:
        """A name speaks for itself. A number or a letter comes with what it is, unless bare."""
        chosen = self.naming if positions is None else positions
        if {self.fields[at].subject for at in chosen} == {"first", "last"}:
            return " ".join(say(self.fields[at], row[at]) for at in chosen)
        names = [self._one_name(row, at, is_bare and not chosen[1:]) for at in chosen]
        if all(self.fields[at].role == "period" for at in chosen):
            if len({self.kind(at) for at in chosen}) < len(chosen):  # A cohort and a later year.
                pairs = zip(chosen, names, strict=True)
                return " / ".join(f"{self.label(at)} {name}" for at, name in pairs)
            return " ".join(sorted(names, key=lambda name: name.replace("/", "").isdecimal()))
        return " / ".join(names)

    def introduced(self, row: Row) -> str:
        """As a sentence opens with it: "the Fall campaign", "the hour from 13:00"."""
        name, (at, *more) = self.who(row), self.naming
        kind = self.kind(at)
        if more or row[at] is None or stems(kind) & stems(name):
            return name
        if self.fields[at].grain == "hour number":
            return f"the hour starting at {name}"
        kind = re.sub(r"(?<=segment|channel) type$", "", kind)
        if self.fields[at].role != "label" or not stems(kind.rpartition(" ")[2]) & _NEED_SAYING:
            return name
        return f"{row[at]} {kind}" if kind == "priority" else f"the {name} {kind}"

    def _one_name(self, row: Row, at: int, is_bare: bool) -> str:
        field, text = self.fields[at], say(self.fields[at], row[at])
        if row[at] is None or is_written_null(row[at]):
            return f"(no {self.kind(at)})"
        if field.role == "flag":
            return f"{self.kind(at)} '{text}'"
        is_a_number = bool(re.fullmatch(r"[-\d.,]+%?", text)) and not isinstance(row[at], str)
        says_little = field.role == "code" or len(text) == 1 or is_a_number
        if says_little and not (is_bare or field.grain.startswith("year")):
            return f"{self.kind(at)} {text}"
        # With no capital, a value such as "partner" would pass for a word of the sentence.
        return f"'{text}'" if field.role == "label" and text.isalpha() and text.islower() else text

    def kind(self, at: int) -> str:
        """What the values of a key are: "region", "month"."""
        field = self.fields[at]
        if field.role == "period":
            return field.grain.partition(" ")[0] or field.subject or "date"
        if field.subject in ("first", "last"):
            return self.noun
        return (field.subject if field.operation == "stored" else "") or self.label(at)

    @property
    def row_noun(self) -> str:
        """What each row of the result is."""
        kinds = {self.kind(at) for at in self.naming}
        kind = kinds.pop() if len(kinds) == 1 else "combination" if kinds else "record"
        if not self.shape.are_records:
            return kind
        is_ranked = self.shape.ranking is not None and self.shape.is_cut
        names_each = self.are_distinct and not self.result.rows_cut and len(self.naming) == 1
        says_more = self.noun == "record" or (is_ranked and not stems(kind) <= stems(self.noun))
        is_a_thing = names_each and self.fields[self.naming[0]].role in ("label", "code")
        return kind if is_a_thing and says_more else self.noun

    @cached_property
    def are_distinct(self) -> bool:
        return len({tuple(row[at] for at in self.naming) for row in self.rows}) == len(self.rows)

    def is_only_called(self, at: int) -> bool:
        """Whether its name may be no noun: it is a flag, or only the query's word is known."""
        field = self.fields[at]
        if field.role == "flag":
            return True
        is_a_count = field.operation in ("count", "distinct")
        return not (
            is_a_count
            or field.operation == "stored"
            or self.name(field) != self.label(at)
            or name_of(field)
        )

    def counted(self, number: int | None, noun: str, said: Narrowing | None = None) -> str:
        """As in "3 won deals". With no number, there were too many to count."""
        things = (said or Narrowing()).around(noun if number == 1 else pluralised(noun))
        things = in_the_singular(things) if number == 1 else things
        return (
            f"more than {len(self.rows):,} {things}" if number is None else f"{number:,} {things}"
        )


def _with_durations_as_numbers(result: Result) -> Result:
    """So that they can be compared, and read out in one unit."""
    shape = shape_of(result)
    if not (result.rows and any(field.unit == "duration" for field in shape.fields)):
        return replace(result, shape=shape)
    fields, columns = list(shape.fields), list(zip(*result.rows, strict=True))
    for at in (at for at, field in enumerate(fields) if field.unit == "duration"):
        seconds = list(map(seconds_in, columns[at]))
        if all(cell is None or is_number(cell) for cell in seconds):
            longest = max(filter(is_number, seconds), default=0)
            fitting = [unit for unit, size in SECONDS_IN.items() if longest >= 2 * size]
            unit = fitting[-1] if fitting else "seconds"
            columns[at] = tuple(s / SECONDS_IN[unit] if is_number(s) else None for s in seconds)
            fields[at] = replace(fields[at], role="figure", unit=unit)
    rows = tuple(zip(*columns, strict=True))
    return replace(result, rows=rows, shape=replace(shape, fields=tuple(fields)))


def is_or_are(name: str) -> str:
    return "are" if is_plural(name) or (name.endswith("sales") and " of " not in name) else "is"


def in_the_singular(phrase: str) -> str:
    return phrase.replace(" that are ", " that is ").replace(" that were ", " that was ")


def named(names: Sequence[str]) -> str:
    """Names that have commas or an "and" of their own are parted by semicolons."""
    if names[2:] and any(", " in name or " and " in name for name in names):
        return f"{'; '.join(names[:-1])}; and {names[-1]}"
    return listed(names)
