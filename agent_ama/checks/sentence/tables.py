"""A result as a sentence speaks of it: columns of figures, and rows that have names and periods."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sentence.spellings import USUAL_NAMES
from agent_ama.events import Cell, Result
from agent_ama.meaning.periods import name_in
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.shape import Field, Filter
from agent_ama.support.text import COMMON_WORDS, fold, singular, spoken, stems
from agent_ama.vocabulary.amounts import parse_amount
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import PeriodName, parse_period, periods_in
from agent_ama.wording.cells import is_number, seconds_in

Rows = frozenset[int]

# Chinese, Japanese and Korean put no space after a name, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[{_UNSPACED}]|(?!and\b)(?<![^\W_{_UNSPACED}])[^\W_{_UNSPACED}]+")
MAX_NAME_CHARACTERS = 120
_REVENUE = {"revenue", "sale", "taking", "income"}
_FILLERS = {singular(word) for word in COMMON_WORDS} - {"order"} | {"n", "pct", "avg"}


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    if len(word) == 1 and word > "\u3000":
        return word
    return singular(fold(word)) if len(word) > 3 else fold(word)  # Mrs is not the plural of Mr.


def plain_key(name: str) -> str:
    return " ".join(map(word_key, WORD.findall(name[:MAX_NAME_CHARACTERS])))


USUAL_KEYS = {plain_key(name): plain_key(usual) for name, usual in USUAL_NAMES.items()}


def name_key(cell: Cell) -> str:
    """Equal for two ways of writing one name, such as "the US" and "USA"."""
    key = plain_key(f"{cell:.15g}" if isinstance(cell, float) else str(cell))
    return USUAL_KEYS.get(key, key)


def dimension_of(field: Field) -> str:
    """Equal for fields whose values are alternatives to each other, as countries are."""
    return field.origins[0][1] if field.operation == "stored" and field.origins else field.name


def nouns_in(text: str) -> set[str]:
    return {word for word in stems(text) - _FILLERS if not word.isdigit()}


@dataclass(frozen=True, eq=False)
class Column:
    """A column of figures. Its `values` are by row, with fractions made percentages."""

    table: "Table"
    position: int
    field: Field
    values: dict[int, float]

    @property
    def is_percent(self) -> bool:
        return self.field.unit in ("percent", "fraction")

    @property
    def adds_up(self) -> bool:
        """Over the rows in hand, though a limit may have left others out."""
        return replace(self.table.shape, is_cut=False).can_total(self.position)

    @property
    def has_a_total(self) -> bool:
        return self.table.shape.can_total(self.position) and not self.table.result.rows_cut

    @cached_property
    def words(self) -> set[str]:
        """What a sentence may call it."""
        name = nouns_in(self.field.name) or stems(self.field.name) - {"total", "n", "count"}
        words = name | nouns_in(self.field.subject)
        return words | _REVENUE if words & _REVENUE and self.field.unit == "money" else words

    @property
    def is_earnings(self) -> bool:
        """More of it is better, which cannot be said of costs, waits or complaints."""
        return bool(self.words & {"profit", *_REVENUE})

    @cached_property
    def period(self) -> PeriodName | None:
        """The one that it alone is of, as `sales_2019` is."""
        named = [period for *_, period in periods_in(spoken(self.field.name).title())]
        return named[0] if len(named) == 1 else _start_of(self.field.filters)

    @cached_property
    def unit_of_time(self) -> str:
        unit = name_hints(self.field.name).time_unit or self.field.unit
        return "second" if unit == "duration" else unit.removesuffix("s")


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of names, with the rows that have each."""

    field: Field
    rows: dict[str, Rows]

    @cached_property
    def are_paraphrased(self) -> bool:
        """A sentence has its own words for codes, flags, numbers and bands: "Large" for L."""
        is_a_name = self.field.role in ("label", "text") and self.field.operation == "stored"
        return not is_a_name or sum(map(len, self.rows)) <= 3 * len(self.rows)

    @property
    def are_bands(self) -> bool:
        """As discounts are, and "0-30 days": they have an order."""
        has_digits = any(map(str.isdigit, "".join(self.rows)))
        return (
            has_digits and self.are_paraphrased and self.field.is_key and self.field.role != "code"
        )


class Table:
    """`rows` end with those that tie beyond a LIMIT; `shown` are the result's own."""

    def __init__(self, run: QueryRun, result: Result) -> None:
        self.run, self.result, self.shape = run, result, shape_of(result)
        self.rows = [*result.rows, *(row for row in run.tied if len(row) == len(result.columns))]
        self.shown = frozenset(range(len(result.rows)))
        self.is_cut = self.shape.is_cut or result.rows_cut
        self.columns: list[Column] = []
        self.labels: list[Labels] = []
        self.periods: dict[int, PeriodName] = {}
        for position, field in enumerate(self.shape.fields):
            cells = [row[position] for row in self.rows]
            if values := _figures(field, cells):
                self.columns.append(Column(self, position, field, values))
            elif not (field.is_figure or self._add_periods(field, cells)):
                self.labels.append(Labels(field, _rows_by_name(cells)))

    def _add_periods(self, field: Field, cells: Sequence[Cell]) -> bool:
        """A year and a quarter make one period. A second date does not replace the first."""
        periods = {row: name for row, cell in enumerate(cells) if (name := name_in(field, cell))}
        for row, period in periods.items() if not field.has("lowest", "highest") else ():
            earlier = self.periods.get(row, PeriodName())
            if not earlier.shares_a_part(period):
                self.periods[row] = PeriodName(*map(max, earlier, period))
        return bool(periods)

    def column_at(self, position: int | None) -> Column | None:
        return next((column for column in self.columns if column.position == position), None)

    @property
    def has_paraphrased_names(self) -> bool:
        return any(one.are_paraphrased for one in self.labels)

    def counts_of(self, rows: Rows, *, of_years: bool) -> list[int]:
        """How many rows they are, and how many names and periods, or years, they have."""
        periods = {self.periods[row] for row in rows & self.periods.keys()}
        names = (sum(bool(own & rows) for own in one.rows.values()) for one in self.labels)
        years = {period.year for period in periods if of_years}
        counts = (len(rows), *names, len(periods), len(years))
        return [count for count in counts if count > 1]

    @cached_property
    def start(self) -> PeriodName | None:
        return _start_of(self.shape.filters)

    @cached_property
    def _series(self) -> dict[int, list[int]]:
        """For each dated row, those that have the same names, in order of time."""
        names: dict[int, list[str]] = defaultdict(list)
        for labels in self.labels:
            for name, rows in labels.rows.items():
                for row in rows:
                    names[row].append(name)
        series: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row in sorted(self.periods, key=self.periods.__getitem__):
            series[tuple(names[row])].append(row)
        return {row: rows for rows in series.values() for row in rows}

    def just_before(self, rows: Rows) -> Rows:
        """The months of Q1, for those of Q2. Empty unless all of them are there."""
        steps = len({self.periods.get(row) for row in rows})
        places = [(own, own.index(row)) for row in rows if (own := self._series.get(row))]
        found = frozenset(own[place - steps] for own, place in places if place >= steps)
        return found if len(found) == len(rows) else Rows()

    def a_year_before(self, rows: Rows) -> Rows:
        found = frozenset(
            other
            for row in rows & self.periods.keys()
            for other in self._series[row]
            if self.periods[other][:3] == (self.periods[row].year - 1, *self.periods[row][1:3])
        )
        return found if len(found) == len(rows) else Rows()


def _figures(field: Field, cells: Sequence[Cell]) -> dict[int, float]:
    """Leaving out what was typed into the query. Amounts may be stored as text."""
    numbers = [
        parse_amount(cell) if isinstance(cell, str) else cell for cell in map(seconds_in, cells)
    ]
    is_text = field.role in ("text", "label") and not field.is_key
    if not (field.is_figure or (is_text and numbers.count(None) == cells.count(None))):
        return {}
    scale = 100 if field.unit == "fraction" else 1
    return {
        row: float(number) * scale
        for row, number in enumerate(numbers)
        if is_number(number) and abs(number) < 1e300 and abs(number) not in field.typed
    }


def _rows_by_name(cells: Sequence[Cell]) -> dict[str, Rows]:
    rows = defaultdict(set)
    for row, cell in enumerate(cells):
        rows[name_key(cell)].add(row)
    return {name: frozenset(own) for name, own in rows.items()}


def periods_of(one: Filter) -> list[PeriodName | None]:
    """The two ends of a filter's days, or the periods that it lists."""
    if one.test == "during":
        return [parse_period(str(day)) if day else None for day in one.values]
    is_a_list = one.test == "is" and one.field and one.field.role == "period"
    return [name_in(one.field, value) for value in one.values] if one.field and is_a_list else []


def _start_of(filters: Iterable[Filter]) -> PeriodName | None:
    return next((periods[0] for periods in map(periods_of, filters) if periods), None)
