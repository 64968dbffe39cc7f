"""What a sentence may rest on, and what it may repeat from there besides the rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sentence.figures import Figure, figures_in
from agent_ama.checks.sentence.language import blanked, is_english
from agent_ama.checks.sentence.names import NameFinder
from agent_ama.checks.sentence.periods import date_ranges
from agent_ama.checks.sentence.tables import Table, name_key, periods_of, plain_key
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import spoken
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in

MAX_ROWS_READ = 200
_A_BAND = re.compile(r"(?i)(under |over |up to |\W*)[\d.,]+(\W+[\d.,]+)?\W*([a-z ]*)$")
# What a query compares or reckons with, as against the 2 of ROUND(x, 2) or ORDER BY 2.
_OPERANDS = re.compile(
    r"(?i)(?:[<>=*/+]|\s-|\binterval)\s*'?[\d.]+(?![\d-])|\bbetween [\d.]+ and [\d.]+|"
    r"\bin ?\([\d., ]+\)"
    r"|[\d.]+ ?\*|\d+ preceding"
)


@dataclass(frozen=True)
class Grounds:
    """`runs` each have a result, and the last is the main one.

    `said` are the user's instructions and questions, the present one last. `quoted` are cited
    passages and the outputs of a caller's tools, whose figures and names may be repeated.
    """

    profile: Profile
    runs: Sequence[QueryRun] = ()
    said: Sequence[str] = ()
    quoted: Sequence[str] = ()

    @cached_property
    def tables(self) -> list[Table]:
        return [Table(run, run.result) for run in self.runs if run.result]

    @cached_property
    def names(self) -> NameFinder:
        return NameFinder(self.tables, self.profile)

    @property
    def question(self) -> str:
        return self.said[-1] if self.said else ""

    @cached_property
    def queries(self) -> list[str]:
        results = (table.result for table in self.tables)
        return [" ".join((one.sql or "", one.code or "", *one.columns)) for one in results]

    @cached_property
    def notes(self) -> list[str]:
        return [*self.quoted, *(note for run in self.runs for note in run.notes)]

    @cached_property
    def cell_texts(self) -> list[str]:
        """The cells that are no figures: names, codes, bands and dates."""
        return [
            str(cell)
            for table in self.tables
            for position, field in enumerate(table.shape.fields)
            if not (field.is_figure or table.column_at(position))
            for cell in dict.fromkeys(row[position] for row in table.rows[:MAX_ROWS_READ])
        ]

    @cached_property
    def users_figures(self) -> list[Figure]:
        return _figures(self.said)

    @cached_property
    def noted_figures(self) -> list[Figure]:
        return _figures(self.notes)

    @cached_property
    def query_figures(self) -> list[Figure]:
        """Its thresholds and factors, and the numbers that label its rows: 0.3, or "0-30 days"."""
        operands = (found for query in self.queries for found in _OPERANDS.findall(query))
        labels = (
            text for text in self.cell_texts if _A_BAND.match(text) and not parse_period(text)
        )
        return _figures(re.sub(r"[,-]", " ; ", text) for text in (*operands, *labels))

    def has_in_a_query(self, name: str) -> bool:
        return _holds(self.queries, name)

    def has_heard_of(self, name: str) -> bool:
        return _holds((*self.queries, *self.notes, *self.said), name)

    @cached_property
    def _periods(self) -> set[PeriodName]:
        schema, today = self.profile.schema, date.today()
        names = [name for t in schema.tables for name in (t.name, *(c.name for c in t.columns))]
        titled = [spoken(name).title() for name in (*names, *self.queries)]
        texts = [*titled, *map(str.title, self.said), *self.queries, *self.notes, *schema.notes]
        found = {
            p for text in (*texts, *self.cell_texts) for *_, p in periods_in(text, is_english=False)
        }
        for table in self.tables:
            found |= set(table.periods.values())
            found |= {period for one in table.shape.filters for period in periods_of(one) if period}
        found |= {end for ends in date_ranges(self.profile) for end in ends}
        return found | ({PeriodName(today.year, today.month, today.day)} if self.tables else set())

    def knows(self, period: PeriodName) -> bool:
        """A day must be written somewhere. A month or a year need only lie within the data."""
        if period.day:
            return any(own.day and own.agrees(period) for own in self._periods)
        if not period.year or any(own.year and own.agrees(period) for own in self._periods):
            return not (self.quoted and period.month) or any(
                own.month and own.agrees(period) for own in self._periods
            )
        spans = [*date_ranges(self.profile), *(sorted(t.periods.values()) for t in self.tables)]
        return any(span and span[0].year and period.is_between(span[0], span[-1]) for span in spans)


def _figures(texts: Iterable[str]) -> list[Figure]:
    found = []
    for text in texts:
        english = is_english(text)
        dates = [(a, b) for a, b, period in periods_in(text, is_english=english) if period.month]
        found += figures_in(blanked(text, dates), is_english=english)
    return found


def _holds(texts: Iterable[str], name: str) -> bool:
    keys = {f" {plain_key(name)} ", f" {name_key(name)} "}
    lines = (f" {' '.join(map(name_key, text.split()))} " for text in texts)
    return any(key in line for line in lines for key in keys)
