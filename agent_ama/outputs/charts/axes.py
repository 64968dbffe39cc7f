"""The axes of a picture: their names, scales, ticks and legends."""

import re
import textwrap
from datetime import datetime
from typing import Any

from agent_ama.outputs.charts.model import INK, Chart, Panel, position
from agent_ama.wording.cells import unbroken
from agent_ama.wording.phrase import capitalised

MAX_TICKS = 12
_NUMBER = "{x:,.12g}"
_SIZES = ((1e9, "bn"), (1e6, "M"))
# For ticks that are years, months, days, hours, minutes and seconds apart.
_DATES = ["%Y", "%b %Y", "%d %b\n%Y", "%H:%M", "%H:%M", "%H:%M:%S"]


def frame(axes: Any, chart: Chart, panel: Panel) -> None:
    """The names and the scale of any kind of bars."""
    names = chart.starred_names
    if chart.is_upright:
        naming, measuring = axes.xaxis, axes.yaxis
        if chart.kind == "histogram":
            lines = [re.sub(r" (?=to |or )|(?<=under) ", "\n", unbroken(name)) for name in names]
            axes.set_xticks(range(len(names)), lines, size=11 if len(names) <= 12 else 10)
        else:
            _some_ticks(axes, range(len(names)), names)
        axes.margins(y=0.1 * len(chart.panels))
    else:
        naming, measuring = axes.yaxis, axes.xaxis
        axes.set_yticks(range(len(names)), names, size=13 if len(names) <= 20 else 10)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.margins(x=0.14 * len(chart.panels))
        axes.locator_params(axis="x", nbins=max(8 // len(chart.panels), 3))
    naming.set_tick_params(length=0)
    naming.set_label_text(capitalised(chart.x_label) if chart.kind != "waterfall" else "")
    scale(measuring, chart, panel)


def scale(axis: Any, chart: Chart, panel: Panel) -> None:
    axis.set_label_text(textwrap.fill(capitalised(panel.label), 60 // len(chart.panels)))
    is_large = max(map(abs, panel.known), default=0) >= _SIZES[-1][0] and not panel.is_percent
    axis.set_major_formatter(_briefly if is_large else _NUMBER + "%" * panel.is_percent)
    if min(panel.known, default=0) < 0:
        across = axis.axes.axhline if axis.axis_name == "y" else axis.axes.axvline
        across(0, color=INK, linewidth=0.9)
    axis.get_major_locator().set_params(integer=not any(value % 1 for value in panel.known))
    axis.grid(True)


def _briefly(tick: float, _: object) -> str:
    """In full, millions would run into each other."""
    size, letter = next((one for one in _SIZES if abs(tick) >= one[0]), _SIZES[-1])
    return f"{tick / size:,.9g}{letter * bool(tick)}"


def _some_ticks(axes: Any, places: Any, names: list[str]) -> None:
    """Counted back from the last, which is the one that matters most."""
    room = max(min(MAX_TICKS, 84 // (max(map(len, names)) + 1)), 1)
    spots = list(map(position, places))
    kept = [len(spots) - 1]
    for at in reversed(range(kept[0])):
        if spots[kept[-1]] - spots[at] >= (spots[-1] - spots[0]) / room:
            kept.append(at)
    axes.set_xticks([places[at] for at in kept], [names[at] for at in kept])


def legend(axes: Any, panel: Panel, handles: list[Any]) -> None:
    if len(panel.series) < 2:
        return
    names = [*panel.legend[:2], "Likely range"] if panel.has_a_range else panel.legend
    if len(names) <= 4 and sum(map(len, names)) <= 50:
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": len(names)}
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 11}
    title = capitalised(panel.split_by) or None
    axes.legend(
        handles,
        names,
        title=title,
        alignment="left",
        frameon=False,
        columnspacing=1.2,
        handlelength=1.4,
        **place,
    )


def mark_places(axes: Any, chart: Chart) -> None:
    """Days are placed by matplotlib, with their year. Other periods go by their names."""
    places = chart.places
    is_dated = isinstance(places[0], datetime)
    if chart.kind == "line" and not (is_dated and chart.names[0][:5].endswith("-")):
        _some_ticks(axes, places, chart.starred_names)
    elif is_dated:
        import matplotlib.dates

        dates: Any = matplotlib.dates  # It has no types.
        locator = dates.AutoDateLocator(minticks=min(len({*places}) - 1, 4) or 1, maxticks=9)
        starts = [*_DATES[:3], _DATES[2], *_DATES[4:]]  # Midnight is given as its day.
        offsets = ["", "", "", *["%d %b %Y"] * 3]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(
            dates.ConciseDateFormatter(locator, None, _DATES, offsets, starts)
        )
    else:
        are_whole = not any(isinstance(x, float) and x % 1 for x in places)
        axes.xaxis.get_major_locator().set_params(integer=are_whole)
        axes.xaxis.set_major_formatter(_NUMBER if "," in chart.names[-1] else "{x:.12g}")
