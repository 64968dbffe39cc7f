"""A chart as a picture, sized for a slide."""

import math
import textwrap
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from agent_ama.events import Step
from agent_ama.support.tasks import report
from agent_ama.terminal.outputs.chart import Chart, stretches
from agent_ama.wording.cells import show_column

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Otherwise a label with two dollar signs is read as a formula.
    "font.size": 13,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "date.converter": "concise",
}
MAX_MARKED_POINTS = 60


def save(chart: Chart, target: Path | BytesIO, file_format: str) -> str:
    report(Step("Drawing the chart"))
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(12.8, 7.2), dpi=150, layout="constrained")
        figure.get_layout_engine().set(w_pad=0.2, h_pad=0.15)  # type: ignore[union-attr, call-arg]
        axes = figure.subplots()
        (_bars if chart.bars else _points)(axes, chart)
        figure.suptitle(textwrap.fill(chart.title, 80), fontsize=20, fontweight="bold")
        if chart.notes:
            figure.supxlabel(" ".join(chart.notes), fontsize=11, color="dimgrey")
        figure.savefig(target, format=file_format)
    return "the chart"


def _capital(label: str) -> str:
    return label[:1].upper() + label[1:]


def _bars(axes: Any, chart: Chart) -> None:
    names, values = zip(*chart.bars, strict=True)
    places, figures = range(len(names)), show_column("amount", values)
    if chart.kind == "histogram":
        bars = axes.bar(places, values, width=0.97)
        axes.set_xticks(places, [name.replace(" to ", "\nto ") for name in names], fontsize=11)
        naming, measuring = axes.xaxis, axes.yaxis
    else:
        bars = axes.barh(places, values)
        axes.set_yticks(places, names)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.margins(x=0.12)
        naming, measuring = axes.yaxis, axes.xaxis
    axes.bar_label(bars, figures, padding=4, fontsize=11)
    naming.set_label_text(_capital(chart.x_label))
    measuring.set_label_text(_capital(chart.y_label))
    measuring.set_major_formatter("{x:,.12g}")


def _points(axes: Any, chart: Chart) -> None:
    drawn = []
    for points in chart.series.values():
        is_few = len(points) <= MAX_MARKED_POINTS
        look = (
            {"linewidth": 2.5, "marker": "o" if is_few else ""}
            if chart.kind == "line"
            else {
                "linestyle": "",
                "marker": "o" if is_few else ".",
                "alpha": 0.6,
                "rasterized": not is_few,
            }
        )
        broken = [p for part in stretches(points) for p in (*part, (part[-1][0], math.nan))]
        drawn += axes.plot(*zip(*broken, strict=True), **look)
    xs, ys = zip(*(point for points in chart.series.values() for point in points), strict=True)
    if not isinstance(xs[0], datetime):
        are_whole = all(x == int(x) for x in xs)
        axes.xaxis.get_major_locator().set_params(integer=are_whole)
        axes.xaxis.set_major_formatter(
            "{x:.12g}" if are_whole and max(xs) < 10_000 else "{x:,.12g}"
        )
    if chart.kind == "line" and min(ys) >= 0:
        axes.set_ylim(0, max(ys) * 1.08 or 1)
    axes.yaxis.set_major_formatter("{x:,.12g}")
    axes.grid(axis="y", alpha=0.3)
    axes.set(xlabel=_capital(chart.x_label), ylabel=_capital(chart.y_label))
    if any(chart.series):
        axes.legend(
            drawn, list(chart.series), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
