"""What a chart shows, apart from how it is drawn."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise

from agent_ama.wording.cells import FIGURE, show_column
from agent_ama.wording.phrase import capitalised

KINDS = ("bars", "stacked", "shares", "line", "pie", "scatter", "histogram", "waterfall")
# No series is red, which is kept for losses.
COLOURS = ("#2b6cb0", "#e08a1e", "#2f9e77", "#7d5fb2", "#3bb1cf", "#8c6340", "#d877b5", "#1b365d",
           "#9aa825", "#5c6773", "#0f6b6b", "#e3c13b")  # fmt: skip
RISE, FALL, GREY, INK = COLOURS[2], "#c8475a", "#a3abb5", "#1c2430"
_LIGHT = {*(COLOURS[number] for number in (1, 4, 6, 8, 11)), GREY}
OTHERS = "All others"
MAX_MARKED_POINTS = 60
MAX_STEPS_BRIDGED = 4.5  # A long weekend, in daily figures.
Place = float | datetime


@dataclass(frozen=True)
class Series:
    """One value for each of the chart's names. Those at `partial` are of incomplete periods."""

    name: str
    values: Sequence[float | None]
    partial: frozenset[int] = frozenset()

    @property
    def known(self) -> list[float]:
        return [value for value in self.values if value is not None]


@dataclass(frozen=True)
class Panel:
    """Series that may share an axis. `split_by` says what their names are, if those do not.

    If it `has_a_range`, they are what was, a forecast, and its low and high.
    """

    label: str
    series: Sequence[Series]
    is_percent: bool = False
    split_by: str = ""
    has_a_range: bool = False

    def figures(self, values: Sequence[float | None]) -> list[str]:
        return figures(values, is_percent=self.is_percent)

    @property
    def known(self) -> list[float]:
        return [value for series in self.series for value in series.known]

    @property
    def legend(self) -> list[str]:
        """Where the data has both North and north, they must stay apart."""
        names = [series.name for series in self.series]
        return list(map(capitalised, names)) if "".join(names).islower() else names


@dataclass(frozen=True)
class Chart:
    """`places` put the names along an axis, where they have an order.

    The bars at `totals` are unlike the rest: a waterfall's ends, or a histogram's tails.
    `tags` name the points of a scatter chart. A `finding` is one that only the chart brings out.
    """

    kind: str
    x_label: str
    names: Sequence[str]
    panels: Sequence[Panel]
    places: Sequence[Place] = ()
    notes: Sequence[str] = ()
    title: str = ""
    totals: frozenset[int] = frozenset()
    finding: str = ""
    tags: Sequence[str] = ()
    is_telling: bool = True

    @property
    def is_upright(self) -> bool:
        """Time runs across. Names go down the side, where there is room to read them."""
        return bool(self.places) or self.kind == "histogram"

    @property
    def starred_names(self) -> list[str]:
        starred = {at for panel in self.panels for one in panel.series for at in one.partial}
        if self.kind == "waterfall" or self.places or not self.panels[0].series[1:]:
            return [f"{name}*" if at in starred else name for at, name in enumerate(self.names)]
        return list(self.names)

    def stretches(self, series: Series) -> list[list[int]]:
        """A line is broken where rows are missing, so as not to draw what nobody recorded."""
        known = [at for at, value in enumerate(series.values) if value is not None]
        steps = [position(self.places[b]) - position(self.places[a]) for a, b in pairwise(known)]
        longest = MAX_STEPS_BRIDGED * statistics.median(steps or [0])
        parts = [known[:1]] if known else []
        for step, at in zip(steps, known[1:], strict=True):
            skips = at - parts[-1][-1] > 1 and len(self.names) <= MAX_MARKED_POINTS
            if step > longest or skips:
                parts.append([])
            parts[-1].append(at)
        return parts

    def shade(self, panel: Panel, number: int, at: int) -> str:
        """Of one bar. Where colours do not tell series apart, a loss has its own."""
        series = panel.series[number]
        if at in self.totals:
            return GREY
        is_a_loss = (series.values[at] or 0) < 0 and not panel.series[1:]
        return FALL if is_a_loss else colour(number, series.name)

    def falls(self) -> list[tuple[float, float, str, str]]:
        """Each bar of a waterfall: its low end, its high end, its figure and its colour."""
        values, level, bars = self.panels[0].series[0].known, 0.0, []
        for at, (value, figure) in enumerate(zip(values, figures(values), strict=True)):
            if at in self.totals:
                start, level, colour = 0.0, value, COLOURS[0] if value >= 0 else FALL
            else:
                start, level, colour = level, level + value, RISE if value > 0 else FALL
                figure = f"+{figure}" if value > 0 else figure
            bars.append((min(start, level), max(start, level), figure, colour))
        return bars


def position(place: Place) -> float:
    return (place - datetime.min).total_seconds() if isinstance(place, datetime) else place


def colour(number: int, name: str) -> str:
    return GREY if name == OTHERS else COLOURS[number % len(COLOURS)]


def ink_on(shade: str) -> str:
    return INK if shade in _LIGHT else "white"


def figures(values: Sequence[float | None], *, is_percent: bool = False) -> list[str]:
    """Short enough to stand beside a bar: among thousands, cents say nothing."""
    sizes = [abs(value) for value in values if value]
    least, most = min(sizes, default=0), max(sizes, default=0)
    if is_percent:
        digits = 0 if not any(size % 1 for size in sizes) else 1 if most >= 1 else 2
        return ["" if value is None else f"{value:,.{digits}f}%" for value in values]
    if most >= 10_000 or (most >= 1000 and least >= 100):
        return ["" if value is None else f"{round(value):,}" for value in values]
    return show_column(FIGURE, values)


def percentages(values: Sequence[float]) -> list[str]:
    whole = sum(values)
    return [f"{value / whole:.1%}" for value in values]


def layers(panel: Panel) -> list[list[float]]:
    """For each name, where each series of a stack starts, and lastly where the stack ends."""
    stacks = zip(*(series.values for series in panel.series), strict=True)
    return [list(accumulate((value or 0 for value in stack), initial=0.0)) for stack in stacks]


def part_figures(chart: Chart, panel: Panel) -> list[list[str]]:
    """For each series of a stack, the figures of those parts that are large enough to hold one."""
    values = [value for series in panel.series for value in series.values]
    texts = panel.figures(
        [value and round(value) for value in values] if chart.kind == "shares" else values
    )
    longest, count = max(tops[-1] for tops in layers(panel)), len(chart.names)
    fitting = [
        text if (value or 0) >= longest * (0.05 if chart.is_upright else 0.013 * len(text)) else ""
        for value, text in zip(values, texts, strict=True)
    ]
    return [fitting[start : start + count] for start in range(0, len(fitting), count)]
