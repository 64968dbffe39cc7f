"""A chart drawn with characters."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

import plotille
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from agent_ama.terminal.outputs.chart import Chart, Point, position, stretches
from agent_ama.terminal.tables import CAUTION, inert
from agent_ama.wording.cells import show_cell, show_column

WIDEST = 110
PLOT_ROWS, SMALL_PLOT_ROWS = 12, 5
COLOUR = "dodger_blue1"
_EIGHTHS = " ▏▎▍▌▋▊▉"


def draw(chart: Chart, width: int, *, is_plain: bool) -> Iterator[Text]:
    width = min(width, WIDEST)
    measure = chart.y_label.capitalize()
    yield inert(f"{measure} by {chart.x_label}" if chart.x_label else measure, "bold")
    if chart.bars:
        yield from _bars(chart, width, is_plain)
    # Each series has a plot of its own, on shared scales, so that none needs a colour.
    everything = [point for points in chart.series.values() for point in points]
    for name, points in chart.series.items():
        if name:
            yield inert(name, "bold")
        rows = SMALL_PLOT_ROWS if len(chart.series) > 1 else PLOT_ROWS
        yield from _plot(chart, points, everything, width, rows, is_plain)
    yield from (inert(note, CAUTION) for note in chart.notes)


def _bars(chart: Chart, width: int, is_plain: bool) -> Iterator[Text]:
    values = [value for _, value in chart.bars]
    figures = show_column("amount", values)
    name_width = min(max(cell_len(name) for name, _ in chart.bars), width // 3)
    figure_width = max(map(len, figures))
    low, high = min(0, *values), max(0, *values)
    scale = max(width - name_width - figure_width - 4, 5) / ((high - low) or 1)
    for (name, value), figure in zip(chart.bars, figures, strict=True):
        whole, part = divmod(round(abs(value) * scale * 8), 8)
        bar = "#" * whole if is_plain else "█" * whole + _EIGHTHS[part if value > 0 else 0].strip()
        indent = " " * (round(-low * scale) - (whole if value < 0 else 0))
        label = (
            set_cell_size(name, name_width - 1) + "…"
            if cell_len(name) > name_width
            else set_cell_size(name, name_width)
        )
        yield Text.assemble(f"{label}  {figure:>{figure_width}} {indent}", (bar, COLOUR))


def _plot(
    chart: Chart,
    points: list[Point],
    everything: list[Point],
    width: int,
    rows: int,
    is_plain: bool,
) -> Iterator[Text]:
    first, last = min(x for x, _ in everything), max(x for x, _ in everything)
    low, high = min(y for _, y in everything), max(y for _, y in everything)
    marks = dict(zip((0, rows - 1), show_column("amount", [high, low]), strict=True))
    margin = max(map(len, marks.values()))
    columns = max(width - margin - 3, 10)
    canvas = plotille.Canvas(columns, rows, xmin=0, ymin=0, xmax=2 * columns, ymax=4 * rows)
    span = (position(last) - position(first)) or 1
    for stretch in stretches(points):
        across = (
            round((position(x) - position(first)) / span * (2 * columns - 1)) for x, _ in stretch
        )
        up = (round((y - low) / ((high - low) or 1) * (4 * rows - 1)) for _, y in stretch)
        dots = list(dict.fromkeys(zip(across, up, strict=True)))
        for dot in dots:
            canvas.point(*dot)
        for before, dot in pairwise(dots) if chart.kind == "line" else ():
            canvas.line(*before, *dot)
    for row, line in enumerate(canvas.plot("\n").split("\n")):
        drawn = "".join(" " if c == "\u2800" else "*" if is_plain else c for c in line).rstrip()
        yield Text.assemble(f"{marks.get(row, ''):>{margin}} |", (drawn, COLOUR))
    left, right = (
        f"{x:%Y-%m-%d}" if isinstance(x, datetime) else show_cell(chart.x_label, x)
        for x in (first, last)
    )
    yield Text(f"{'':{margin}} +{'-' * columns}")
    yield Text(f"{'':{margin}}  {left}{right:>{max(columns - len(left), 0)}}")
