"""The lines and dots of a picture."""

import math
import statistics
from itertools import pairwise
from typing import Any

from agent_ama.outputs.charts.axes import legend, mark_places, scale
from agent_ama.outputs.charts.model import MAX_MARKED_POINTS, Chart, Panel, colour, position
from agent_ama.wording.cells import unbroken
from agent_ama.wording.phrase import capitalised

MAX_LARGE_DOTS, MAX_TAGS = 500, 12


def draw_points(axes: Any, chart: Chart, panel: Panel) -> None:
    from matplotlib.lines import Line2D

    places, handles = chart.places, []
    is_few, is_dense = len(places) <= MAX_MARKED_POINTS, len(places) > MAX_LARGE_DOTS
    for number, series in enumerate(panel.series[:2] if panel.has_a_range else panel.series):
        shade = colour(number, series.name)

        def plot(ats: Any, values: Any = series.values, shade: str = shade, **look: Any) -> None:
            axes.plot([places[at] for at in ats], [values[at] for at in ats], color=shade, **look)

        known = [at for at, value in enumerate(series.values) if value is not None]
        if chart.kind == "scatter":
            plot(known, ls="", marker="." if is_dense else "o", alpha=0.6, rasterized=is_dense)
        for stretch in chart.stretches(series) if chart.kind == "line" else ():
            whole = [at for at in stretch if at not in series.partial]
            ahead: Any = {"linestyle": "--", "zorder": 1.5} if panel.has_a_range and number else {}
            plot(whole, linewidth=2.5, marker="o" if is_few or len(whole) == 1 else "", **ahead)
            for pair in filter(series.partial.intersection, pairwise(stretch)):
                plot(pair, linewidth=2, linestyle=":")
        plot(series.partial, ls="", marker="o", markersize=8, markerfacecolor="white")
        handles.append(Line2D([], [], color=shade, marker="o", lw=2.5 * (chart.kind == "line")))
    if panel.has_a_range:
        ats = [at for at, value in enumerate(panel.series[2].values) if value is not None]
        bounds = (one.known for one in panel.series[2:])
        band = {"color": colour(1, ""), "alpha": 0.22, "linewidth": 0}
        handles.append(axes.fill_between([places[at] for at in ats], *bounds, **band))
    mark_places(axes, chart)
    if chart.kind == "line" and panel.known and not panel.series[1:]:
        _mark_the_ends(axes, chart, panel)
    elif chart.tags and not is_dense:
        _name_the_dots(axes, chart, panel)
    if chart.kind == "line" and min(panel.known, default=-1) >= 0:
        axes.set_ylim(0, max(panel.known) * (1.06 + 0.06 * len(chart.panels)) or 1)
    axes.set_xlabel(capitalised(chart.x_label))
    scale(axes.yaxis, chart, panel)
    legend(axes, panel, handles)


def _mark_the_ends(axes: Any, chart: Chart, panel: Panel) -> None:
    """A lone line gets the figures of its peak and of its last point."""
    points = {at: y for at, y in enumerate(panel.series[0].values) if y is not None}
    peak, last = max(points, key=points.__getitem__), max(points)
    top, end = panel.figures([points[peak], points[last]])
    _tag(axes, end, (chart.places[last], points[last]), (8, 0), ha="left", va="center")
    if peak != last:
        _tag(axes, top, (chart.places[peak], points[peak]), (0, 8), ha="center")


def _name_the_dots(axes: Any, chart: Chart, panel: Panel) -> None:
    """Those that stand apart, from the outside in, as long as there is room."""
    points = {at: y for one in panel.series for at, y in enumerate(one.values) if y is not None}
    spots = _on_a_unit_square({at: (position(chart.places[at]), y) for at, y in points.items()})
    middle = [statistics.median(spot[side] for spot in spots.values()) for side in (0, 1)]
    named: list[tuple[float, float]] = []
    for at in sorted(points, key=lambda at: -math.dist(spots[at], middle)):
        x, y = spots[at]
        is_alone = sum(math.dist((x, y), other) < 0.025 for other in spots.values()) == 1
        has_room = all(abs(x - a) > 0.16 or abs(y - b) > 0.06 for a, b in named)
        if is_alone and has_room and len(named) < MAX_TAGS:
            named.append((x, y))
            side = "center" if 0.1 < x < 0.9 else "right" if x > 0.5 else "left"
            _tag(axes, chart.tags[at], (chart.places[at], points[at]), (0, 7), ha=side)


def _tag(axes: Any, text: str, point: object, shift: tuple[int, int], **look: str) -> None:
    axes.annotate(unbroken(text), point, shift, textcoords="offset points", size=11, **look)


def _on_a_unit_square(points: dict[int, tuple[float, float]]) -> dict[int, tuple[float, float]]:
    (left, right), (low, high) = (
        (min(side), max(side)) for side in zip(*points.values(), strict=True)
    )
    return {
        at: ((x - left) / ((right - left) or 1), (y - low) / ((high - low) or 1))
        for at, (x, y) in points.items()
    }
