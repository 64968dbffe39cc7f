"""A chart as a picture, sized for a slide or for a page."""

import textwrap
import warnings
from datetime import datetime
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from agent_ama.events import Step
from agent_ama.outputs.charts.model import (
    GREY,
    MAX_MARKED_POINTS,
    Chart,
    Panel,
    Series,
    colour,
    figures,
    layers,
    percentages,
    position,
)
from agent_ama.support.tasks import report
from agent_ama.wording.phrase import capitalised

_INK = "#1c2430"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Otherwise a label with two dollar signs is read as a formula.
    "font.size": 13,
    "text.color": _INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": "#5a6472",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e8ed",
    "hatch.color": "white",
    "date.converter": "concise",
}
NO_FONT = (
    "Some letters in the chart are drawn as boxes, since no font on this computer has them. "
    "Install one for their script, such as Noto Sans, or save as .svg or .html."
)
MAX_TICKS = 12
MAX_LARGE_DOTS = 500
MAX_FIGURES_ACROSS = 14
_NUMBER = "{x:,.12g}"


def save(chart: Chart, target: Path | BytesIO, file_format: str, *, on_a_page: bool = False) -> str:
    """On a page, the heading and the notes are the page's own, and the height is what it needs."""
    report(Step("Drawing the chart"))
    import matplotlib
    from matplotlib.figure import Figure

    from agent_ama.outputs.charts.fonts import fonts_for

    fonts, lacking = fonts_for(_words_of(chart))
    style: dict[Any, Any] = _STYLE | {"font.family": fonts}
    if lacking and file_format == "svg":  # Kept as text, it is drawn with the reader's own fonts.
        style |= {"svg.fonttype": "none", "font.family": [*fonts, "sans-serif"]}
    elif lacking:
        report(Step(NO_FONT, is_news=True))
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Of a glyph that the font lacks.
        size = (11, _height(chart)) if on_a_page else (12.8, 7.2)
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        figure.get_layout_engine().set(w_pad=0.2, h_pad=0.12)  # type: ignore[union-attr, call-arg]
        count = len(chart.panels)
        if chart.is_upright:
            grid = figure.subplots(count, 1, sharex=True, squeeze=False)
        else:
            grid = figure.subplots(1, count, sharey=True, squeeze=False)
        for axes, panel in zip(grid.flat, chart.panels, strict=True):
            _KINDS.get(chart.kind, _bars)(axes, chart, panel)
            axes.label_outer()
        if not on_a_page:
            title = chart.title or capitalised(chart.panels[0].label)
            figure.suptitle(textwrap.fill(title, 72), fontsize=20, fontweight="bold")
        if chart.notes and not on_a_page:
            figure.supxlabel(
                textwrap.fill("  ".join(chart.notes), 140), fontsize=11, color="dimgrey"
            )
        figure.savefig(target, format=file_format)
    return "the chart"


def _words_of(chart: Chart) -> str:
    labels = [word for panel in chart.panels for word in (panel.label, *panel.legend)]
    return "".join([chart.title, chart.x_label, *chart.names, *chart.notes, *labels])


def _height(chart: Chart) -> float:
    if chart.is_upright or chart.kind == "pie":
        return 3.2 + 1.6 * len(chart.panels)
    abreast = max(len(panel.series) for panel in chart.panels) if chart.kind == "bars" else 1
    return min(1.5 + len(chart.names) * (0.14 + 0.22 * abreast), 10)


def _frame(axes: Any, chart: Chart, panel: Panel) -> None:
    """The names and the scale of any kind of bars."""
    names = chart.starred_names
    if chart.is_upright:
        naming, measuring = axes.xaxis, axes.yaxis
        if chart.kind == "histogram":
            axes.set_xticks(range(len(names)), [n.replace(" to ", "\nto ") for n in names], size=10)
        else:
            _some_ticks(axes, range(len(names)), names)
        axes.margins(y=0.1)
    else:
        naming, measuring = axes.yaxis, axes.xaxis
        axes.set_yticks(range(len(names)), names, size=13 if len(names) <= 20 else 10)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.margins(x=0.14 * len(chart.panels))
        axes.locator_params(axis="x", nbins=7 // len(chart.panels))
    naming.set_tick_params(length=0)
    naming.set_label_text(capitalised(chart.x_label) if chart.kind != "waterfall" else "")
    _scale(measuring, chart, panel)


def _scale(axis: Any, chart: Chart, panel: Panel) -> None:
    axis.set_label_text(textwrap.fill(capitalised(panel.label), 60 // len(chart.panels)))
    axis.set_major_formatter(_NUMBER)
    axis.get_major_locator().set_params(integer=not any(value % 1 for value in panel.known))
    axis.grid(True)


def _some_ticks(axes: Any, places: Any, names: list[str]) -> None:
    """Counted back from the last, which is the one that matters most."""
    room = max(min(MAX_TICKS, 84 // (max(map(len, names)) + 1)), 1)
    spots = list(map(position, places))
    kept = [len(spots) - 1]
    for at in reversed(range(kept[0])):
        if spots[kept[-1]] - spots[at] >= (spots[-1] - spots[0]) / room:
            kept.append(at)
    axes.set_xticks([places[at] for at in kept], [names[at] for at in kept])


def _legend(axes: Any, panel: Panel, handles: list[Any]) -> None:
    if len(panel.series) < 2:
        return
    names = panel.legend
    if len(names) <= 4 and sum(map(len, names)) <= 50:
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": len(names)}
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 11}
    axes.legend(handles, names, frameon=False, columnspacing=1.2, handlelength=1.4, **place)


def _bars(axes: Any, chart: Chart, panel: Panel) -> None:
    from matplotlib.patches import Patch

    draw = _stacked_bars if chart.kind in ("stacked", "shares") else _bars_abreast
    draw(axes, chart, panel)
    _legend(axes, panel, [Patch(color=colour(n, one.name)) for n, one in enumerate(panel.series)])


def _bars_abreast(axes: Any, chart: Chart, panel: Panel) -> None:
    abreast, count = len(panel.series), len(chart.names)
    thickness = (0.97 if chart.kind == "histogram" else 0.76) / abreast
    shown = figures([value for series in panel.series for value in series.values])
    for number, series in enumerate(panel.series):
        shift = (number - (abreast - 1) / 2) * thickness
        bars = _draw_bars(axes, chart, number, series, [0] * count, thickness, shift)
        if _has_room_for_figures(chart, abreast):
            size = 11 if count * abreast <= 24 else 9
            axes.bar_label(bars, shown[number * count :][:count], padding=4, size=size)
    _frame(axes, chart, panel)


def _stacked_bars(axes: Any, chart: Chart, panel: Panel) -> None:
    stacks, has_room = layers(panel), _has_room_for_figures(chart, abreast=1)
    for number, series in enumerate(panel.series):
        bars = _draw_bars(axes, chart, number, series, [tops[number] for tops in stacks], 0.76)
        if chart.kind == "shares" and has_room:
            labels = [f"{value:.0f}%" if value and value >= 5 else "" for value in series.values]
            axes.bar_label(bars, labels, label_type="center", size=10, color="white")
    _frame(axes, chart, panel)
    sums = [tops[-1] for tops in stacks]
    limit = axes.set_ylim if chart.is_upright else axes.set_xlim
    limit(0, 100 if chart.kind == "shares" else 1.13 * max(sums))
    if chart.kind == "stacked" and has_room:
        axes.bar_label(bars, figures(sums), padding=4, size=11)


def _draw_bars(
    axes: Any,
    chart: Chart,
    number: int,
    series: Series,
    bases: list[float],
    thickness: float,
    shift: float = 0,
) -> Any:
    draw = axes.bar if chart.is_upright else axes.barh
    places = [at + shift for at in range(len(chart.names))]
    lengths = [value or 0 for value in series.values]
    bars = draw(places, lengths, thickness, bases, color=colour(number, series.name))
    for at in series.partial:
        bars[at].set(hatch="//", alpha=0.6, hatchcolor="white")
    return bars


def _has_room_for_figures(chart: Chart, abreast: int) -> bool:
    most = MAX_FIGURES_ACROSS if chart.is_upright else 36 + 4 * abreast
    return len(chart.names) * abreast <= most


def _waterfall(axes: Any, chart: Chart, panel: Panel) -> None:
    lows, highs, shown, shades = zip(*chart.falls(), strict=True)
    widths = [high - low for low, high in zip(lows, highs, strict=True)]
    axes.bar_label(axes.barh(range(len(lows)), widths, 0.7, lows, color=shades), shown, padding=4)
    level = 0.0
    for at, value in enumerate(panel.series[0].known[:-1]):
        level = value if at in chart.totals else level + value
        axes.plot([level, level], [at + 0.35, at + 0.65], color=_INK, linewidth=0.8)
    _frame(axes, chart, panel)
    axes.set_xlim(min(lows), max(highs) + 0.15 * ((max(highs) - min(lows)) or 1))
    axes.set_xlabel("")  # The steps and the ends have no one name.


def _pie(axes: Any, chart: Chart, panel: Panel) -> None:
    values = panel.known
    shares = percentages(values)
    wedges, *_ = axes.pie(
        values,
        labels=[s if v >= 0.03 * sum(values) else "" for s, v in zip(shares, values, strict=True)],
        colors=[colour(n, name) for n, name in enumerate(chart.names)],
        startangle=90,
        counterclock=False,
        wedgeprops={"edgecolor": "white", "linewidth": 1.5},
    )
    entries = zip(chart.names, figures(values), shares, strict=True)
    axes.set_anchor((0.15 if max(map(len, chart.names)) < 20 else 0, 0.5))
    axes.legend(
        wedges,
        [f"{name}: {figure} ({share})" for name, figure, share in entries],
        title=capitalised(panel.label),
        alignment="left",
        fontsize=12,
        frameon=False,
        loc="center left",
        bbox_to_anchor=(1.05, 0.5),
    ).set_in_layout(False)


def _points(axes: Any, chart: Chart, panel: Panel) -> None:
    from matplotlib.lines import Line2D

    places, handles = chart.places, []
    is_few, is_dense = len(places) <= MAX_MARKED_POINTS, len(places) > MAX_LARGE_DOTS
    for number, series in enumerate(panel.series):
        shade = colour(number, series.name)

        def plot(ats: Any, values: Any = series.values, shade: str = shade, **look: Any) -> None:
            axes.plot([places[at] for at in ats], [values[at] for at in ats], color=shade, **look)

        known = [at for at, value in enumerate(series.values) if value is not None]
        if chart.kind == "scatter":
            plot(known, ls="", marker="." if is_dense else "o", alpha=0.6, rasterized=is_dense)
        for stretch in chart.stretches(series) if chart.kind == "line" else ():
            whole = [at for at in stretch if at not in series.partial]
            plot(whole, linewidth=2.5, marker="o" if is_few or len(whole) == 1 else "")
            for pair in filter(series.partial.intersection, pairwise(stretch)):
                plot(pair, linewidth=2, linestyle=":")
        plot(series.partial, ls="", marker="o", markersize=8, markerfacecolor="white")
        handles.append(Line2D([], [], color=shade, marker="o", lw=2.5 * (chart.kind == "line")))
    _mark_places(axes, chart)
    if chart.kind == "line" and min(panel.known, default=-1) >= 0:
        axes.set_ylim(0, max(panel.known) * 1.08 or 1)
    axes.set_xlabel(capitalised(chart.x_label))
    _scale(axes.yaxis, chart, panel)
    _legend(axes, panel, handles)


def _mark_places(axes: Any, chart: Chart) -> None:
    """Days are left to matplotlib. Other periods go by their names, and numbers are plain."""
    places = chart.places
    is_dated = isinstance(places[0], datetime)
    if chart.kind == "line" and not (is_dated and chart.names[0][:5].endswith("-")):
        _some_ticks(axes, places, chart.starred_names)
    elif not is_dated:
        are_whole = not any(isinstance(x, float) and x % 1 for x in places)
        axes.xaxis.get_major_locator().set_params(integer=are_whole)
        axes.xaxis.set_major_formatter(_NUMBER if "," in chart.names[-1] else "{x:.12g}")


_KINDS = {"line": _points, "scatter": _points, "pie": _pie, "waterfall": _waterfall}
