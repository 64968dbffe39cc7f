"""A result as a sentence can speak of it: rows that have names and periods, and measures."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlglot import exp

from agent_ama.checks.grounding.outputs import Output, filter_periods, limit_of, order_of, outputs
from agent_ama.checks.grounding.vocabulary import COUNTRIES
from agent_ama.checks.query_run import QueryRun
from agent_ama.events import Cell, Result
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import Table
from agent_ama.support.text import fold, singular, spoken, stems
from agent_ama.vocabulary.amounts import parse_amount
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in

# Chinese, Japanese and Korean put no space after a name, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
MAX_NAME_CHARACTERS = 120
_FILLERS = {"n", "num", "number", "count", "cnt", "sum", "total", "of", "in", "the", "y", "this"}
_FILLERS |= {"last", "year", "previous", "prev", "current", "pct", "percent", "per", "fy"}


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    if len(word) == 1 and word > "\u3000":
        return word
    # Mrs is not the plural of Mr.
    return singular(fold(word)) if len(word) > 3 else fold(word)


def _plain_key(name: str) -> str:
    return " ".join(map(word_key, WORD.findall(name)))


SAME_COUNTRY = {
    _plain_key(name): _plain_key(line.partition(",")[0])
    for line in COUNTRIES.strip().splitlines()
    for name in line.split(",")
}


def name_key(name: str) -> str:
    """Equal for two ways of writing one name."""
    key = _plain_key(name)
    return SAME_COUNTRY.get(key, key)


def measure_words(text: str) -> set[str]:
    return {"average" if word in ("avg", "mean") else word for word in stems(text)} - _FILLERS


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of numbers. `y2017` and `y2018` have the same `words`, and each its `period`.

    `names` are the values that it alone is filtered by.
    """

    position: int
    output: Output
    values: dict[int, float]
    words: frozenset[str]
    period: PeriodName | None
    names: frozenset[str]

    @property
    def family(self) -> tuple[frozenset[str], str]:
        """Equal for the columns that hold one measure for different periods or names."""
        return self.words, "" if self.period or self.names else self.output.name


class ResultTable:
    """`rows` end with those that tie beyond a LIMIT; `shown` are the result's own."""

    def __init__(self, run: QueryRun, result: Result, profile: Profile) -> None:
        self.query = None if result.code else run.query
        self.result = result
        self.rows = [*result.rows, *(row for row in run.tied if len(row) == len(result.columns))]
        self.has_a_tie_note = any(finding.check == "tie_at_the_cut" for finding in run.findings)
        self.shown = range(len(result.rows))
        self.is_limited, self.offset = limit_of(self.query, result)
        self.is_whole = not (self.is_limited or result.rows_cut)
        self.outputs = outputs(self.query, result, profile)
        self.order = order_of(self.query, self.outputs)
        self.filter_periods = filter_periods(run.query) if run.query else []
        self.measures: list[Measure] = []
        self.labels: dict[str, dict[str, set[int]]] = {}
        """For each column of names, the rows that have each name."""
        self.periods: list[list[PeriodName]] = [[] for _ in self.rows]
        self.period_columns: set[str] = set()
        for position, output in enumerate(self.outputs):
            self._add_column(position, output, [row[position] for row in self.rows])
        self.row_periods = {period for periods in self.periods for period in periods}
        self.filter_names = self._filter_names()
        self._date_ranges = date_ranges(profile, self.query.tables() if self.query else ())

    def _add_column(self, position: int, output: Output, cells: Sequence[Cell]) -> None:
        periods = _as_periods(output, cells)
        for held, period in zip(self.periods, periods, strict=False):
            if period and held and not held[0].shares_a_part(period):
                held[0] = PeriodName(*map(max, held[0], period))
            elif period:
                held.append(period)
        if periods:
            self.period_columns.add(output.name)
        numbers = _as_numbers(cells)
        if numbers and not periods:
            found = {row: n for row, n in numbers.items() if abs(n) not in output.typed}
            self.measures.append(_measure(position, output, found))
        is_a_name = output.is_key if numbers else True
        if (is_a_name and not periods) or (periods and numbers and max(numbers.values()) < 100):
            rows = self.labels.setdefault(output.name, defaultdict(set))
            for row, cell in enumerate(cells):
                text = f"{numbers[row]:.15g}" if row in numbers else str(cell or "")
                rows[name_key(text[:MAX_NAME_CHARACTERS])].add(row)

    def _filter_names(self) -> dict[str, str]:
        """The names that the whole result is about, each with its column."""
        filters = self.query.text_filters() if self.query else ()
        found = {
            name_key(text.name): thing.name
            for thing, text in filters
            if isinstance(text.parent, exp.EQ)
            and isinstance(text.find_ancestor(exp.Where, exp.Or, exp.Not, exp.Select), exp.Where)
            and not parse_period(text.name)
        }
        return {key: column for key, column in found.items() if key and not key.isdigit()}

    def is_about(self, period: PeriodName, *, is_range: bool) -> bool | None:
        """Whether the query keeps to a period that its rows and columns do not show, if known."""
        shown = [*self.row_periods, *(m.period for m in self.measures if m.period)]
        if any(own.year for own in shown) or is_range or not self.query:
            return None
        if any(own.month for own in shown):
            period = PeriodName(period.year)
        filters = sorted(own for own in self.filter_periods if own.shares_a_part(period))
        if not filters:
            if not period.year or not self._date_ranges or self.has_a_condition:
                return None
            return any(all(map(period.agrees, ends)) for ends in self._date_ranges)
        is_one_figure = len(self.quantities) == 1 and not self.outputs[-1].has(exp.Sub, exp.Div)
        if period.month and is_one_figure:
            return all(map(period.agrees, filters)) and any(own.month for own in filters)
        if not period.is_between(filters[0], filters[-1]):
            return False
        return None if shown else True

    @property
    def has_a_condition(self) -> bool:
        """Other than the equal keys of a join."""
        conditions = self.query.tree.find_all(exp.Predicate) if self.query else ()
        return any(
            not isinstance(node, exp.EQ)
            or not all(isinstance(side, exp.Column) for side in node.iter_expressions())
            for node in conditions
        )

    @property
    def is_a_series(self) -> bool:
        """Whether time alone tells its rows apart."""
        return bool(self.period_columns) and self.labels.keys() <= self.period_columns

    @property
    def is_in_time_order(self) -> bool:
        return len(self.rows) == 1 or (self.is_a_series and self.periods == sorted(self.periods))

    @cached_property
    def quantities(self) -> list[Measure]:
        """The measures, leaving out those that are numbers only as an ID is."""
        return [m for m in self.measures if m.values and not m.output.is_key]

    @property
    def ranking(self) -> Measure | None:
        """The measure that the query sorts by."""
        return next((m for m in self.measures if self.order and m.position == self.order[0]), None)

    def is_coded(self, row: int) -> bool:
        """Whether a sentence has to put this row's name into its own words, as for M and F."""
        cells = [self.rows[row][i] for i, o in enumerate(self.outputs) if o.name in self.labels]
        return not self.periods[row] and not any(
            isinstance(cell, str) and re.fullmatch(r"\D{4,}|[A-Z]\D\D", cell) for cell in cells
        )


def date_ranges(profile: Profile, tables: Iterable[Table]) -> list[list[PeriodName]]:
    """The first and last day of each column of dates."""
    held = (profile.column((table.name, c.name)) for table in tables for c in table.columns)
    return [list(filter(None, map(parse_period, c.date_range))) for c in held if c.date_range]


def _measure(position: int, output: Output, values: dict[int, float]) -> Measure:
    name = output.name if parse_period(output.name) else spoken(output.name).title()
    named = periods_in(name)
    periods = {period for _, _, period in named} or set(output.periods)
    period = periods.pop() if len(periods) == 1 else None
    for start, end, _ in reversed(named):
        name = f"{name[:start]} {name[end:]}"
    names = frozenset(map(name_key, output.names))
    words = measure_words(re.sub(r"\d+", " ", name) if period else name)
    words -= {word for key in names for word in key.split()}
    return Measure(position, output, values, frozenset(words), period, names)


def _as_numbers(cells: Sequence[Cell]) -> dict[int, float]:
    numbers = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, str):
            if (amount := parse_amount(cell)) is not None:
                numbers[row] = amount
            elif cell not in ("", "N/A", "(withheld)"):
                return {}
        elif cell is not None and abs(cell) < 1e300 and not math.isnan(cell):
            numbers[row] = float(cell)
    return numbers


def _as_periods(output: Output, cells: Sequence[Cell]) -> list[PeriodName | None]:
    """Empty unless every cell that is filled is a period."""
    periods: list[PeriodName | None] = []
    for cell in cells:
        text = str(cell).removesuffix(".0")
        period = None
        if text.isdecimal() and len(text) <= 4:
            period = output.numbered_period(int(text), is_text=isinstance(cell, str))
        elif isinstance(cell, str):
            period = parse_period(cell)
        if period is None and cell not in (None, "", "Total", "(withheld)"):
            return []
        periods.append(period)
    return periods if any(periods) else []
