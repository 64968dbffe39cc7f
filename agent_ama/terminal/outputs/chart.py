"""Choose the chart that fits a result, apart from how it is drawn."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.events import Cell, Result, Row
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.safe_text import visible
from agent_ama.support.text import counted, shorten, spoken
from agent_ama.wording.cells import LABELS, show_cell
from agent_ama.wording.summary import column_labels

KINDS = ("bars", "line", "scatter", "histogram")
MAX_POINTS = 200_000
MAX_BARS, MAX_SERIES, BINS = 30, 8, 12
MAX_STEPS_BRIDGED = 4.5  # A long weekend, in daily figures.
_PERIOD = re.compile(r"\b(year|month|quarter|week|day|hour)$|^(year|month) of")
Point = tuple[float | datetime, float]


@dataclass(frozen=True)
class Chart:
    """Bars and a histogram have `bars`; the others have `series`, by name."""

    kind: str
    title: str
    x_label: str
    y_label: str
    bars: list[tuple[str, float]] = field(default_factory=list)
    series: dict[str, list[Point]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_telling: bool = True


def stretches(points: Sequence[Point]) -> list[list[Point]]:
    """A line is broken where rows are missing, so as not to draw values that nobody recorded."""
    steps = [position(b) - position(a) for (a, _), (b, _) in pairwise(points)]
    longest = MAX_STEPS_BRIDGED * statistics.median(steps or [0])
    parts = [[points[0]]]
    for step, point in zip(steps, points[1:], strict=True):
        if step > longest:
            parts.append([])
        parts[-1].append(point)
    return parts


def position(x: float | datetime) -> float:
    return (x - datetime.min).total_seconds() if isinstance(x, datetime) else x


def plan(
    question: str, result: Result, rows: Sequence[Row], kind: str | None, database: Database
) -> Chart:
    if not rows or (len(rows) == 1 and len(rows[0]) == 1):
        raise AmaError("A chart needs several values. Ask for them by month or by kind, say.")
    query = (
        None
        if result.code
        else Query.parse(result.sql or "", database.known_schema, database.dialect)
    )
    labels = [visible(label) for label in column_labels(result, query, prefer_aliases=True)]
    title = visible(question) if not re.match(r"/|\d$", question) else ""
    title = re.sub(r"(?i)^(show|list|give)( me)?( the)? (.)", lambda found: found[4].upper(), title)
    outputs = (query.outputs() if query else None) or ()
    totals = {
        i
        for i, o in enumerate(outputs)
        if query and query.definition(o).find(exp.Sum, exp.Count, exp.Avg)
    }
    return _Planner(title, labels, rows, totals).plan(kind)


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell)


def _moment(cell: Cell) -> datetime | None:
    if not (isinstance(cell, str) and re.match(r"\d{4}-\d\d", cell)):
        return None
    try:
        return datetime.fromisoformat(f"{cell}-01" if len(cell) == 7 else cell).replace(tzinfo=None)
    except ValueError:
        return None


class _Planner:
    def __init__(
        self, title: str, labels: Sequence[str], rows: Sequence[Row], totals: set[int]
    ) -> None:
        """`totals` are sums, counts and averages, which are figures whatever they are called."""
        self._title, self._labels, self._rows = title, labels, rows
        self._notes: list[str] = []
        filled = [[c for c in column if c is not None] for column in zip(*rows, strict=True)]
        self._times = [
            i
            for i, cells in enumerate(filled)
            if cells and i not in totals and self._is_time(i, cells)
        ]
        numbers = [i for i, cells in enumerate(filled) if cells and all(map(_is_number, cells))]
        ids = [i for i in numbers if i not in totals and LABELS.search(labels[i])]
        self._measures = [i for i in numbers if i not in self._times + ids]
        self._names = [i for i in range(len(labels)) if i not in numbers + self._times] or [
            i for i in ids if i not in self._times
        ]

    def _is_time(self, position: int, cells: Sequence[Cell]) -> bool:
        if all(map(_moment, cells)):
            return True
        are_whole = all(re.fullmatch(r"\d{1,4}", str(cell)) for cell in cells)
        return (
            are_whole
            and bool(_PERIOD.search(self._labels[position]))
            and not self._labels[position].startswith(("number", "total", "average"))
        )

    def plan(self, kind: str | None) -> Chart:
        measures = self._measures
        if not measures:
            return self._tally()
        if len(self._rows) == 1:
            bars = [(self._labels[i], float(self._rows[0][i] or 0)) for i in measures]
            return self._chart("bars", "", "value", bars=bars)
        kind = kind or self._fitting_kind()
        if kind == "histogram":
            return self._histogram(measures[-1])
        if kind == "bars":
            return self._bars(measures[-1], self._times + self._names or measures[:-1])
        if self._times and (kind == "line" or not measures[1:]):
            return self._over_time(kind, measures[-1])
        if not measures[1:]:
            raise AmaError(
                f"A {kind} chart needs dates or a second column of numbers. Try /chart bars."
            )
        across = measures[-2]
        return self._points(
            kind, self._labels[across], [across], lambda row: float(row[across] or 0), measures[-1]
        )

    def _fitting_kind(self) -> str:
        if self._times and None not in (
            moments := [self._when(row) for row in self._complete(*self._times, says_so=False)]
        ):
            groups = {self._name(row, self._names) for row in self._rows}
            places = {
                (self._name(row, self._names), *(row[i] for i in self._times)) for row in self._rows
            }
            if len(set(moments)) > 2 and len(groups) <= MAX_SERIES:
                return "line" if len(places) == len(self._rows) else "scatter"
        if self._names or self._times:
            return "bars"
        if not self._measures[1:]:
            return "histogram"
        firsts = {row[self._measures[0]] for row in self._rows}
        is_grouped = len(firsts) == len(self._rows) <= MAX_BARS and all(
            isinstance(c, int) for c in firsts
        )
        return "bars" if is_grouped else "scatter"

    def _when(self, row: Row) -> float | datetime | None:
        """One place in time from all the columns that tell it; None if they make none."""
        cells = [row[i] for i in self._times]
        if moments := list(filter(None, map(_moment, cells))):
            return (
                moments[0] if len(set(moments)) == 1 or len(moments) == len(cells) else max(moments)
            )
        if len(cells) == 1:
            return float(cells[0] or 0)
        kinds = [(_PERIOD.search(self._labels[i]) or " ")[0].split()[0] for i in self._times]
        parts = {kind: int(cell or 0) for kind, cell in zip(kinds, cells, strict=True)}
        if not {"year"} < parts.keys() <= {"year", "quarter", "month", "day"}:
            return None
        month = parts.get("month", 3 * parts.get("quarter", 0) - 2)
        return _moment(f"{parts['year']:04}-{month:02}-{parts.get('day', 1):02}")

    def _over_time(self, kind: str, measure: int) -> Chart:
        label = " and ".join(self._labels[i] for i in self._times)
        return self._points(kind, label, self._times, self._when, measure)

    def _complete(self, *positions: int, says_so: bool = True) -> list[Row]:
        rows = [row for row in self._rows if all(row[i] is not None for i in positions)]
        if says_so and (blank := len(self._rows) - len(rows)):
            self._notes.append(f"Left out {counted(blank, 'row')} with no value.")
        if not rows:
            raise AmaError("No row has both of the values to draw. Ask for others.")
        return rows

    def _name(self, row: Row, positions: Sequence[int]) -> str:
        parts = (show_cell(self._labels[i], row[i]) for i in positions[:3])
        return shorten(visible(" ".join(" ".join(parts).split())), 40)

    def _bars(self, measure: int, naming: Sequence[int]) -> Chart:
        bars = [
            (self._name(row, naming), float(row[measure] or 0)) for row in self._complete(measure)
        ]
        return self._chart(
            "bars",
            self._labels[naming[0]] if naming else "",
            self._labels[measure],
            bars=self._fewer(bars),
        )

    def _fewer(self, bars: list[tuple[str, float]]) -> list[tuple[str, float]]:
        if len(bars) <= MAX_BARS:
            return bars
        self._notes.append(f"The {MAX_BARS} largest of {len(bars):,}.")
        return sorted(bars, key=lambda bar: -bar[1])[:MAX_BARS]

    def _tally(self) -> Chart:
        position = (self._times + self._names)[0]
        counts = Counter(self._name(row, [position]) for row in self._rows)
        if max(counts.values()) == 1:
            raise AmaError("These rows hold no numbers to draw. Ask for a count or a total.")
        bars = self._fewer([(name, float(count)) for name, count in counts.most_common()])
        return self._chart("bars", self._labels[position], "rows", bars=bars, is_telling=False)

    def _histogram(self, measure: int) -> Chart:
        values = [float(row[measure] or 0) for row in self._complete(measure)]
        rough = (max(values) / BINS - min(values) / BINS) or 1
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        counts = Counter(math.floor(round(value / step, 9)) for value in values)
        edges = range(min(counts), max(counts) + 1)
        bars = [(f"{n * step:,.10g} to <{(n + 1) * step:,.10g}", float(counts[n])) for n in edges]
        return self._chart("histogram", self._labels[measure], "rows", bars=bars)

    def _points(
        self,
        kind: str,
        label: str,
        across: Sequence[int],
        place: Callable[[Row], float | datetime | None],
        measure: int,
    ) -> Chart:
        series: dict[str, list[Point]] = defaultdict(list)
        is_split = len({self._name(row, self._names) for row in self._rows}) <= MAX_SERIES
        for row in self._complete(*across, measure):
            if (x := place(row)) is None:
                raise AmaError("These rows cannot be put in order of time. Try /chart bars.")
            name = self._name(row, self._names) if is_split else ""
            series[name].append((x, float(row[measure] or 0)))
        if kind == "line" and any(len(dict(points)) < len(points) for points in series.values()):
            raise AmaError(
                f"A line needs one value for each {label}. Ask for totals, or try /chart scatter."
            )
        ordered = {name: sorted(points) for name, points in series.items()}
        return self._chart(kind, label, self._labels[measure], series=ordered)

    def _chart(self, kind: str, x_label: str, y_label: str, **content: object) -> Chart:
        subject = f"{y_label} by {x_label}" if x_label else y_label
        title = shorten(" ".join((self._title or spoken(subject).capitalize()).split()), 110)
        return Chart(kind, title, x_label, y_label, notes=self._notes, **content)  # type: ignore[arg-type]
