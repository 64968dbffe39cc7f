"""A chart as a picture, sized for a slide or for a page."""

import textwrap
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

from agent_ama.events import Step
from agent_ama.outputs.charts.axes import frame, legend
from agent_ama.outputs.charts.model import (
    FALL,
    GREY,
    INK,
    Chart,
    Panel,
    colour,
    figures,
    ink_on,
    layers,
    part_figures,
    percentages,
)
from agent_ama.outputs.charts.points import draw_points
from agent_ama.support.tasks import report
from agent_ama.wording.cells import unbroken
from agent_ama.wording.phrase import capitalised

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Otherwise a label with two dollar signs is read as a formula.
    "font.size": 13,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": "#5a6472",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e8ed",
    "hatch.color": "white",
}
NO_FONT = (
    "Some letters in the chart are drawn as boxes, since no font on this computer has them. "
    "Install one for their script, such as Noto Sans, or save as .svg or .html."
)
MAX_FIGURES_ACROSS = 14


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
            figure.suptitle(_wrapped(title, 68), fontsize=20, fontweight="bold")
        if chart.notes and not on_a_page:
            figure.supxlabel(_wrapped("  ".join(chart.notes), 140), fontsize=11, color="dimgrey")
        figure.savefig(target, format=file_format)
    return "the chart"


def _wrapped(text: str, width: int) -> str:
    """In lines of about one length, so that no word is left alone."""
    even = len(text) // (len(text) // width + 1) + 10
    return textwrap.fill(unbroken(text), min(even, width), break_on_hyphens=False)


def _words_of(chart: Chart) -> str:
    labels = [
        word for panel in chart.panels for word in (panel.label, panel.split_by, *panel.legend)
    ]
    return "".join([chart.title, chart.x_label, *chart.names, *chart.tags, *chart.notes, *labels])


def _height(chart: Chart) -> float:
    if chart.is_upright or chart.kind == "pie":
        return 2.7 + 1.6 * len(chart.panels)
    abreast = max(len(panel.series) for panel in chart.panels) if chart.kind == "bars" else 1
    return min(1.3 + len(chart.names) * (0.1 + 0.2 * abreast), 10)


def _bars(axes: Any, chart: Chart, panel: Panel) -> None:
    from matplotlib.patches import Patch

    draw = _stacked_bars if chart.kind in ("stacked", "shares") else _bars_abreast
    draw(axes, chart, panel)
    legend(axes, panel, [Patch(color=colour(n, one.name)) for n, one in enumerate(panel.series)])


def _bars_abreast(axes: Any, chart: Chart, panel: Panel) -> None:
    abreast, count = len(panel.series), len(chart.names)
    thickness = (0.97 if chart.kind == "histogram" else 0.76) / abreast
    shown = panel.figures([value for series in panel.series for value in series.values])
    for number, series in enumerate(panel.series):
        shift = (number - (abreast - 1) / 2) * thickness
        bars = _draw_bars(axes, chart, panel, number, [0] * count, thickness, shift)
        if _has_room_for_figures(chart, abreast):
            size = 11 if count * abreast <= 24 else 9
            own = list(map(unbroken, shown[number * count :][:count]))
            labels = axes.bar_label(bars, own, padding=4, size=size)
            for label, value in zip(labels, series.values, strict=True):
                label.set_color(FALL if (value or 0) < 0 else INK)
    frame(axes, chart, panel)


def _stacked_bars(axes: Any, chart: Chart, panel: Panel) -> None:
    stacks, has_room = layers(panel), _has_room_for_figures(chart, abreast=1)
    shown = part_figures(chart, panel)
    for number in range(len(panel.series)):
        bars = _draw_bars(axes, chart, panel, number, [tops[number] for tops in stacks], 0.76)
        if has_room:
            shade = ink_on(colour(number, panel.series[number].name))
            labels = axes.bar_label(bars, shown[number], label_type="center", size=10, color=shade)
            for at in panel.series[number].partial:
                labels[at].set_color(INK)
    frame(axes, chart, panel)
    sums = [tops[-1] for tops in stacks]
    limit = axes.set_ylim if chart.is_upright else axes.set_xlim
    limit(0, 100 if chart.kind == "shares" else 1.13 * max(sums))
    if chart.kind == "stacked" and has_room:
        axes.bar_label(bars, panel.figures(sums), padding=4, size=11)


def _draw_bars(
    axes: Any,
    chart: Chart,
    panel: Panel,
    number: int,
    bases: list[float],
    thickness: float,
    shift: float = 0,
) -> Any:
    draw, series = axes.bar if chart.is_upright else axes.barh, panel.series[number]
    places = [at + shift for at in range(len(chart.names))]
    lengths = [value or 0 for value in series.values]
    shades = [chart.shade(panel, number, at) for at in range(len(lengths))]
    bars = draw(places, lengths, thickness, bases, color=shades)
    for at in series.partial:
        bars[at].set(hatch="//", alpha=0.6, hatchcolor="white")
    return bars


def _has_room_for_figures(chart: Chart, abreast: int) -> bool:
    most = MAX_FIGURES_ACROSS if chart.is_upright else 36 + 4 * abreast
    return len(chart.names) * abreast <= most


def _waterfall(axes: Any, chart: Chart, panel: Panel) -> None:
    lows, highs, shown, shades = zip(*chart.falls(), strict=True)
    widths = [high - low for low, high in zip(lows, highs, strict=True)]
    bars = axes.barh(range(len(lows)), widths, 0.7, lows, color=shades)
    axes.bar_label(bars, list(map(unbroken, shown)), padding=4, size=11)
    level = 0.0
    for at, value in enumerate(panel.series[0].known[:-1]):
        level = value if at in chart.totals else level + value
        axes.plot([level, level], [at + 0.35, at + 0.65], color=INK, linewidth=0.8)
    frame(axes, chart, panel)
    reach = (max(highs) - min(lows)) or 1
    axes.set_xlim(min(lows) - 0.02 * reach * (min(lows) < 0), max(highs) + 0.15 * reach)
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
    has_room = max(map(len, chart.names)) < 20
    axes.set_anchor((0.15 if has_room else 0, 0.5))
    axes.legend(
        wedges,
        [f"{name}: {figure} ({share})" for name, figure, share in entries],
        title=capitalised(panel.label),
        alignment="left",
        fontsize=12,
        frameon=False,
        loc="center left",
        bbox_to_anchor=(1.17 if has_room else 1.05, 0.5),
    ).set_in_layout(False)


_KINDS = {"line": draw_points, "scatter": draw_points, "pie": _pie, "waterfall": _waterfall}
