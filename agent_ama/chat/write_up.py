"""The findings of a report on the data itself, for when nobody has asked anything."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.main_figure import MainFigure, main_figure
from agent_ama.analysis.queries import number
from agent_ama.answering.direct import answer_sql
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, AnalysisName, Answer, Evidence
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.meaning.nouns import RECORD
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.names import names_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.profiler import Profile
from agent_ama.profile.signs import netting
from agent_ama.support.text import fold, spoken, stems
from agent_ama.vocabulary.column_words import GROUPS
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import is_number
from agent_ama.wording.sentences.figures import is_plural

MAX_GROUPS, MAX_TRIED, MAX_AMOUNTS, MAX_INSIGHTS = 20, 6, 3, 4
LEAST_SPREAD, MOSTLY, FEWEST_ROWS = 0.1, 0.8, 30
_OF_AN_AVERAGE = re.compile(r"\d+\. For .*, (the )?average (?!.* is -\d)")
"""Unless it is a loss."""
_OPPOSITES = (
    ("debit", "credit"), ("dr", "cr"), ("db", "cr"), ("income", "expense"), ("income", "expenses"),
    ("deposit", "withdrawal"), ("inflow", "outflow"), ("in", "out"),
)  # fmt: skip
_GRAINS = {6 * 365: "YEAR", 150: "MONTH", 42: "WEEK", 2: "DAY"}
"""By the fewest days that each takes."""


def own_findings(profile: Profile) -> list[Answer]:
    """The main figure over time and by group, the insights, the main faults and the overview."""
    model = model_of(profile)
    questions = _Questions(main_figure(model), model)
    answers = [*questions.overall(), *questions.by_group()]
    # The insights would add one side to the other.
    insights = [] if questions.sides else _analysed("insights", profile)
    news = [one for found in insights for one in _news(found, answers)]
    # The insights have tried the outcome by every group, and with a test for chance.
    answers += news or questions.rate_by_group()
    return [*answers, *_analysed("quality", profile), *_analysed("overview", profile)]


def _analysed(name: AnalysisName, profile: Profile) -> list[Answer]:
    try:
        return [analyse(Analysis(name), profile)]
    except AmaError:  # The other findings will do.
        return []


class _Questions:
    """What a manager would ask first, as short queries."""

    def __init__(self, main: MainFigure, model: DataModel) -> None:
        self._model, self._names, self._table = model, names_of(model), main.table
        self._own = own = main.table.table.name
        flows = [
            self._names.written((own, name))
            for name in main.table.measures
            if name_hints(name).is_flow and (name_hints(name).interest or is_plural(spoken(name)))
            if model.adding((own, name)).additivity == "sums"
        ]
        found = filter(None, [main.amount, *flows]) if main.amount or flows else self._totals()
        self._amounts = list(dict.fromkeys(found))[:MAX_AMOUNTS]
        self._figures = [f"SUM({amount})" for amount in self._amounts]
        if not self._figures or main.table.noun != RECORD:
            self._figures.append(f"COUNT({self._names.of_table[own]})")
        self._rate: list[str] = []
        self.sides = _sides(main.table, self._amounts[0], model) if self._amounts else []
        if not self.sides and (outcome := outcome_of(main.table)):
            column, literal = self._names.written((own, outcome.column)), model.database.literal
            hit = f"{column} = {literal(outcome.value)}"
            self._rate = [f"SHARE(COUNT(*), {hit})"]
            if outcome.opposite is not None:  # Those that are still open are no part of it.
                ends = f"{literal(outcome.value)}, {literal(outcome.opposite)}"
                self._rate = [f"SHARE(COUNT(*), {hit}) WHERE {column} IN ({ends})"]
        measures = [] if self._amounts else main.table.measures
        levels = [name for name in measures if model.adding((own, name)).additivity == "never"]
        # A percentage of 0.26 may be a quarter, or a quarter of one percent.
        levels = [n for n in levels if main.table.column(n).unit or not name_hints(n).is_percent]
        self._averages = [f"AVG({self._names.written((own, name))})" for name in levels[:2]]
        self._tables = [main.table]
        for _ in range(2):  # From a line to its order, and on to the customer.
            parents = [model.table(name) for one in self._tables for name in one.links.values()]
            self._tables = list(dict.fromkeys([*self._tables, *parents]))

    def _totals(self) -> list[str]:
        """Columns that say that they add up, or that count something where a row is no thing."""
        are_tallies = self._table.noun == RECORD
        return [
            self._names.written((self._own, name))
            for name in self._table.measures
            if spoken(name).lower().startswith("total ")
            or (are_tallies and is_plural(spoken(name)))
            if self._model.adding((self._own, name)).additivity in ("sums", "unknown")
        ]

    def _ask(self, *items: str, side: int = 0) -> list[Answer]:
        where = f" WHERE {self.sides[side]}" if self.sides else ""
        try:
            sql = expand(f"SELECT {', '.join(items)}{where}", self._model, [self._own]).sql
        except AmaError:
            return []
        answer = replace(answer_sql(sql, self._model.database), question=f"/sql {sql}")
        return [answer] if answer.result and answer.result.rows else []

    def overall(self) -> list[Answer]:
        """The main figure over time. Its details give the other key figures."""
        first, *others = self._figures
        others += self._averages
        period = self._period()
        if series := self._ask(period, first) if period else []:
            behind = [*(self._ask(period, *others) if others else ()), *self._ask(first, *others)]
        elif series := self._ask(first):
            behind = self._ask(*others) if others else []
        else:
            return []
        behind += self._ask(*self._rate) if self._rate else []  # It may be of fewer rows.
        sure = [one for one in behind if {*one.notes} <= {*series[0].notes}]
        details = (replace(one.evidence[-1], notes=(), is_detail=True) for one in sure)
        sides = (one for at in range(1, len(self.sides)) for one in self._ask(first, side=at))
        return [replace(series[0], evidence=(*details, *series[0].evidence)), *sides]

    def _period(self) -> str:
        """A close value goes by the close date, whatever date its rows go by."""
        amount = stems(self._amounts[0].rpartition(".")[2]) if self._amounts else set()
        dates = filter(self._table.dates_events, self._table.dates)
        refs = [(self._own, name) for name in dates if stems(name) & amount]
        refs += [(one.table.name, one.event_date) for one in self._tables if one.event_date]
        span = date_range(refs[0], self._model.database) if refs else None
        grains = (grain for days, grain in _GRAINS.items() if span and span.days >= days)
        return next((f"{grain}({self._names.written(refs[0])})" for grain in grains), "")

    @cached_property
    def _groups(self) -> list[str]:
        """The likeliest to matter come first."""
        outcome = outcome_of(self._table)
        groups = [
            (table, name)
            for table in self._tables
            for name in table.groups
            if table.column(name).role == "label" and len(table.held(name).values) <= MAX_GROUPS
            if not (outcome and name == outcome.column)
        ]
        groups.sort(key=lambda one: not any(stems(one[1]) & words for words in GROUPS))
        return [self._names.written((t.table.name, name)) for t, name in groups[:MAX_TRIED]]

    def by_group(self) -> Iterator[Answer]:
        """Two splits that show some difference, the second of any second amount."""
        figures = [self._figures[0], self._figures[bool(self._amounts[1:])]]
        for group in self._groups:
            for answer in self._ask(group, figures[0]) if figures else ():
                numbers = _numbers(answer.evidence[-1])
                if numbers and max(numbers) - min(numbers) > LEAST_SPREAD * abs(max(numbers)):
                    yield answer
                    del figures[0]

    def rate_by_group(self) -> list[Answer]:
        """Of groups that are all named, and large enough to have a rate."""
        for group in self._groups if self._rate else ():
            rows = [row for one in self._ask(group, "COUNT(*)") for row in one.evidence[-1].rows]
            if rows and all(r[0] is not None and number(r[-1]) >= FEWEST_ROWS for r in rows):
                return self._ask(group, *self._rate)
        return []


def _sides(table: TableMeaning, amount: str, model: DataModel) -> list[str]:
    """Tests that part the money that came in from what went out, the main side first."""
    own, written = table.table.name, names_of(model).written
    name = next((name for name in table.measures if written((own, name)) == amount), None)
    netted = netting(model.profile, table.table, name) if name else None
    for kind in table.labels if name else ():
        values = table.held(kind).texts
        are_opposites = any({*map(fold, values)} == {*pair} for pair in _OPPOSITES)
        if are_opposites or (netted and netted.kind == kind and len(values) == 2):
            ranked = sorted(values, key=table.held(kind).sample.count, reverse=True)
            if netted:  # A peak of negative amounts would be their least.
                pairs = list(zip(*(table.held(n).sample for n in (kind, name or "")), strict=False))
                ranked.sort(key=lambda value: -sum(number(a) for k, a in pairs if k == value))
            return [f"{written((own, kind))} = {model.database.literal(one)}" for one in ranked]
    return [f"{amount} > 0", f"{amount} < 0"] if netted else []


def _numbers(evidence: Evidence) -> set[float]:
    return {float(f"{cell:.5g}") for row in evidence.rows for cell in row[1:] if is_number(cell)}


def _is_among(numbers: set[float], known: set[float]) -> bool:
    """All but for a part period or two."""
    return len(numbers & known) > MOSTLY * len(numbers)


def _news(insights: Answer, told: Sequence[Answer]) -> list[Answer]:
    """Less any that only tells of the same figures again.

    One group's average row says little, so it stands only where nothing else does.
    """
    known = [_numbers(answer.evidence[-1]) for answer in told]
    opening, *lines = insights.text.splitlines()
    *each, summary = insights.evidence
    pairs = zip(lines, each, strict=False)
    new = [
        (line, one) for line, one in pairs if not any(_is_among(_numbers(one), k) for k in known)
    ]
    new = [(line, one) for line, one in new if not _OF_AN_AVERAGE.match(line)] or new[:1]
    del new[MAX_INSIGHTS:]
    text = "\n".join([opening, *(line for line, _ in new)])
    evidence = (*(one for _, one in new), summary)
    return [replace(insights, text=text, evidence=evidence)] if new else []
