"""What a sentence may rest on, and what it may repeat from there besides the rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from agent_ama.checks.grounding.clauses import blanked, is_english
from agent_ama.checks.grounding.figures import Figure, figures_in
from agent_ama.checks.grounding.tables import WORD, ResultTable, date_ranges, name_key, word_key
from agent_ama.checks.query_run import QueryRun
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import singular, spoken, stems
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in


@dataclass(frozen=True)
class Grounds:
    """`runs` each have a result, and the last is the main one.

    `said` are the user's questions, notes and hints. `quoted` are cited passages and the outputs
    of a caller's tools, whose figures and names may be repeated.
    """

    profile: Profile
    runs: Sequence[QueryRun] = ()
    said: Sequence[str] = ()
    quoted: Sequence[str] = ()


class Background:
    """The figures, periods and names that are known without being cells."""

    def __init__(self, grounds: Grounds) -> None:
        self.profile = grounds.profile
        runs = grounds.runs
        self.tables = [ResultTable(run, run.result, self.profile) for run in runs if run.result]
        self._queries = [run.query for run in runs if run.query]
        self._said = list(grounds.said)
        self._quoted = [*grounds.quoted, *(note for run in runs for note in run.notes)]
        self._sources = [
            text
            for table, run in zip(self.tables, runs, strict=False)
            for text in (run.sql or "", table.result.code or "", *table.result.columns)
        ]
        self._schema_names = [
            name
            for table in self.profile.schema.tables
            for name in (table.name, *(column.name for column in table.columns))
        ]

    @cached_property
    def said_figures(self) -> list[Figure]:
        return [figure for text in self._said for figure in _figures(text)]

    @cached_property
    def quoted_figures(self) -> list[Figure]:
        return [figure for text in self._quoted for figure in _figures(text)]

    @cached_property
    def filter_figures(self) -> list[Figure]:
        places = (exp.Predicate, exp.Limit, exp.Interval, exp.WindowSpec)
        literals = (n for query in self._queries for n in query.tree.find_all(exp.Literal))
        return [
            figure
            for literal in literals
            if literal.find_ancestor(*places)
            and not isinstance(literal.parent, exp.Round | exp.Substring)
            and not parse_period(literal.name.strip("%-"))
            for figure in figures_in(literal.name)
        ]

    @cached_property
    def query_figures(self) -> list[Figure]:
        """Also those of the queries' arithmetic, which an account of the method may give."""
        steps = (n for query in self._queries for n in query.tree.find_all(exp.Mul, exp.Div))
        factors = (side for step in steps for side in step.iter_expressions() if side.is_number)
        return [*self.filter_figures, *(f for side in factors for f in figures_in(side.sql()))]

    @cached_property
    def codes(self) -> set[str]:
        """Names with digits in them, such as B2B, whose digits are no figure."""
        texts = (*self._said, *self._quoted, *self._sources, *self._schema_names)
        words = (word for text in texts for word in re.findall(r"\b[A-Za-z][\w-]*\d\w*", text))
        return {word.lower() for word in words}

    @cached_property
    def _date_ranges(self) -> list[list[PeriodName]]:
        return date_ranges(self.profile, self.profile.schema.tables)

    @cached_property
    def date_ends(self) -> set[PeriodName]:
        """Where the data begins and ends, by the profile and by the findings."""
        noted = {period for text in self._quoted for *_, period in periods_in(text)}
        return noted | {end for ends in self._date_ranges for end in ends}

    @cached_property
    def periods(self) -> set[PeriodName]:
        columns = (column for table in self.tables for column in table.result.columns)
        names = [name.replace("_", " ").title() for name in (*columns, *self._schema_names)]
        texts = ["; ".join(names), *self._said, *self._quoted, *self.profile.schema.notes]
        found = {p for text in texts for *_, p in periods_in(text, is_english=is_english(text))}
        found |= {p for text in self._said for *_, p in periods_in(text.title())}
        found |= {p for text in self._sources for *_, p in periods_in(text)}
        for table in self.tables:
            found |= {*table.row_periods, *table.filter_periods}
        return found | self.date_ends

    def knows(self, period: PeriodName) -> bool:
        spans = [table.filter_periods for table in self.tables]
        if not period.day:
            spans += [list(table.row_periods) for table in self.tables]
        if not period.month:
            spans += self._date_ranges
        for span in ([own for own in span if own.year] for span in spans):
            if span and period.year and period.is_between(min(span), max(span)):
                return True
        return any(
            own.agrees(period)
            and own.shares_a_part(period)
            and (own.day or not period.day)
            and (own.month or not period.month)
            and (own.year or not period.year or self.knows(PeriodName(period.year)))
            for own in self.periods
        )

    def is_in_a_query(self, key: str) -> bool:
        return _holds(self._sources, key)

    def is_quoted(self, key: str) -> bool:
        return _holds(self._quoted, key)

    def is_said(self, key: str) -> bool:
        return _holds(self._said, key)

    @cached_property
    def earlier_words(self) -> set[str]:
        """Those of the queries, their notes and the questions before the present one."""
        return stems(" ".join([*self._sources, *self._quoted, *self._said[:-1]]))

    def schema_counts(self, nouns: str, text: str) -> Iterator[int]:
        """How many there are of what `nouns` begins with, where the schema or profile tells."""
        tables = self.profile.schema.tables
        words = [singular(word) for word in re.findall(r"\w+", nouns.lower())[:2]]
        views = sum(table.is_view for table in tables)
        if "table" in words:
            yield from (len(tables), len(tables) - views)
        if "view" in words:
            yield views
        named = stems(" ".join([text, *self._said[-3:]]))
        for table in tables:
            is_named = stems(table.bare_name) <= named or len(tables) == 1
            if is_named and {"column", "field"} & set(words):
                yield len(table.columns)
            is_its_noun = singular(spoken(table.bare_name)) in (*words, " ".join(words))
            counts_its_rows = is_its_noun or (is_named and {"row", "record"} & set(words))
            for column in table.columns:
                held = self.profile.column((table.name, column.name))
                last_word = singular(spoken(column.name).rpartition(" ")[2])
                if held.complete and (last_word in words or (counts_its_rows and held.is_unique)):
                    yield len(held.values)


def repeats(figure: Figure, sources: Sequence[Figure]) -> bool:
    for source in sources:
        if figure.is_percent and not source.is_percent:
            if figure.value in (source.value, round(source.value * 100, 9)):
                return True
        elif figure.value == source.value or (not figure.bound and figure.fits(source.value)):
            return True
    return False


def _figures(text: str) -> list[Figure]:
    english = is_english(text)
    dates = [(a, b) for a, b, period in periods_in(text, is_english=english) if period.month]
    found = figures_in(blanked(text, dates), is_english=english)
    return [*found, *(figure.otherwise for figure in found if figure.otherwise)]


def _holds(texts: Sequence[str], key: str) -> bool:
    for text in texts:
        words = WORD.findall(text)
        if f" {key} " in f" {' '.join(map(word_key, words))} ":
            return True
        phrases = (" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words)))
        if len(words) < 200 and key in map(name_key, phrases):
            return True
    return False
