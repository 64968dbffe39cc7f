"""A chart as Excel's own, drawn from cells that hold its values."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from agent_ama.outputs.charts.model import (
    MAX_MARKED_POINTS,
    Chart,
    Panel,
    Series,
    colour,
    ink_on,
    part_figures,
)
from agent_ama.outputs.sheets import FIRST_EXCEL_DAY, write_text
from agent_ama.wording.phrase import capitalised

WIDTH, HEIGHT = 760, 380
MAX_LABELLED_BARS = 30
_GRID = {"visible": True, "line": {"color": "#e4e8ed"}}
_AXIS = {"name_font": {"bold": False, "color": "#5a6472"}, "line": {"color": "#a3abb5"}}


class ChartData:
    """One sheet with the values of every chart. Names reach a chart only by way of its cells,
    since xlsxwriter takes a name that looks like a formula for one."""

    def __init__(self, book: Any, sheet: Any) -> None:
        self._book, self._sheet, self._column = book, sheet, 0
        self._stamp = book.add_format({"num_format": "yyyy-mm-dd"})

    def _add(self, name: str, cells: Sequence[object] = ()) -> tuple[list[object], list[object]]:
        """A new column. Gives the references to its name and to its cells."""
        column, self._column = self._column, self._column + 1
        self._sheet.set_column(column, column, 18)
        for row, cell in enumerate([name or " ", *cells]):
            if isinstance(cell, str):
                write_text(self._sheet, row, column, cell.replace("<r>", "< r>", 1))
            elif isinstance(cell, datetime):
                stamp = cell if cell >= FIRST_EXCEL_DAY else cell.date()
                self._sheet.write_datetime(row, column, stamp, self._stamp)
            elif cell is not None:
                self._sheet.write_number(row, column, cell)
        return [self._sheet.name, 0, column], [self._sheet.name, 1, column, len(cells), column]

    def charts(self, chart: Chart) -> Iterator[tuple[Any, int]]:
        """One for each panel, with its height in pixels."""
        rows = _with_gaps(chart)
        across = chart.places if chart.kind == "scatter" else chart.starred_names
        x_name, names = self._add(
            capitalised(chart.x_label), [None if at is None else across[at] for at in rows]
        )
        for panel in chart.panels:
            native = self._book.add_chart(_type(chart))
            draw = self._waterfall if chart.kind == "waterfall" else self._series
            for options in draw(chart, panel, rows):
                native.add_series({"categories": names, "gap": 45, **options})
            by = f" by {chart.x_label}" if chart.x_label else ""
            title = self._add(capitalised(panel.label + by))[0]
            native.set_title({"name": title, "name_font": {"size": 13, "color": "#1c2430"}})
            has_legend = chart.kind == "pie" or panel.series[1:]
            side = "right" if chart.kind == "pie" else "bottom"
            native.set_legend({"position": side} if has_legend else {"none": True})
            if chart.kind != "pie":
                _set_axes(native, chart, panel, x_name, self._add(capitalised(panel.label))[0])
            native.set_chartarea({"border": {"color": "#d5dae1"}})
            native.set_size({"width": WIDTH, "height": (height := _height(chart, panel))})
            yield native, height
        self._column += 1

    def _series(
        self, chart: Chart, panel: Panel, rows: Sequence[int | None]
    ) -> Iterator[dict[str, object]]:
        for number, series in enumerate(panel.series):
            cells = [None if at is None else series.values[at] for at in rows]
            name, values = self._add(panel.legend[number], cells)
            look = _look(chart, panel, number, rows)
            yield {"name": name, "values": values, **look}

    def _waterfall(self, chart: Chart, _: Panel, __: object) -> Iterator[dict[str, object]]:
        """Stacked bars on a base that is not seen. A bar that crosses zero has two parts."""
        falls = chart.falls()
        bases = [max(low, 0) + min(high, 0) for low, high, *_ in falls]
        name, values = self._add("base", bases)
        yield {"name": name, "values": values, "fill": {"none": True}, "border": {"none": True}}
        above = [max(high, 0) - max(low, 0) for low, high, *_ in falls]
        below = [min(low, 0) - min(high, 0) for low, high, *_ in falls]
        for label, sizes in (("above zero", above), ("below zero", below)):
            if any(sizes):
                name, values = self._add(label, sizes)
                points = [{"fill": {"color": shade}} for *_, shade in falls]
                yield {"name": name, "values": values, "points": points}
        # One more that is not seen carries the figures, just past the end of each bar.
        reach = max(high for _, high, *_ in falls) - min(low for low, *_ in falls)
        name, values = self._add("room for the figure", [reach / 6] * len(falls))
        custom = [{"value": figure} for _, _, figure, _ in falls]
        labels = {"value": True, "custom": custom, "position": "inside_base"}
        yield {"name": name, "values": values, "fill": {"none": True}, "data_labels": labels}


def _with_gaps(chart: Chart) -> list[int | None]:
    """A blank row breaks a line where time is missing."""
    every = range(len(chart.names))
    if chart.kind != "line":
        return list(every)
    stretches = chart.stretches(Series("", [0] * len(every)))
    return [at for stretch in stretches for at in (*stretch, None)][:-1]


def _type(chart: Chart) -> dict[str, str]:
    if chart.kind in ("line", "pie", "scatter"):
        return {"type": chart.kind}
    bars = {"type": "column" if chart.is_upright else "bar"}
    return bars if chart.kind in ("bars", "histogram") else {**bars, "subtype": "stacked"}


def _height(chart: Chart, panel: Panel) -> int:
    if chart.is_upright or chart.kind == "pie":
        return HEIGHT
    abreast = len(panel.series) if chart.kind == "bars" else 1
    return max(300, 130 + len(chart.names) * (8 + 14 * abreast))


def _number_format(panel: Panel) -> str:
    shown = (text.rstrip("%") for text in panel.figures(panel.known[:200]))
    decimals = min(max((len(text.partition(".")[2]) for text in shown), default=0), 4)
    return f"#,##0{'.' * bool(decimals)}{'0' * decimals}" + '"%"' * panel.is_percent


def _look(chart: Chart, panel: Panel, number: int, rows: Sequence[int | None]) -> dict[str, object]:
    series = panel.series[number]
    shade = colour(number, series.name)
    solid = {"fill": {"color": shade}, "border": {"color": shade}}
    hollow = {"fill": {"color": "white"}, "border": {"color": shade}}
    if chart.kind == "pie":
        slices = [{"fill": {"color": colour(*pair)}} for pair in enumerate(chart.names)]
        labels = {"percentage": True, "num_format": "0.0%", "position": "outside_end"}
        return {"points": slices, "data_labels": labels}
    if panel.has_a_range and number > 1:
        return {"line": {"color": colour(1, ""), "width": 1, "dash_type": "dash"}}
    points = [hollow if at in series.partial else None for at in rows]
    if chart.kind in ("line", "scatter"):
        is_few = len(rows) <= MAX_MARKED_POINTS
        marker = {"type": "circle", "size": 6 if is_few else 3, **solid}
        line = {"color": shade, "width": 2.25} if chart.kind == "line" else {"none": True}
        return {"marker": marker, "line": line, "points": points}
    gap = {"gap": 4} if chart.kind == "histogram" else {}
    fills = [
        {"color": chart.shade(panel, number, at), "transparency": 55 * (at in series.partial)}
        for at in range(len(chart.names))
    ]
    bars = [{"fill": fill, "border": {"color": fill["color"]}} for fill in fills]
    return {**solid, "points": bars, "data_labels": _bar_labels(chart, panel, number), **gap}


def _bar_labels(chart: Chart, panel: Panel, number: int) -> dict[str, object]:
    room = MAX_LABELLED_BARS // (2 if chart.is_upright else 1)
    labels: dict[str, object] = {"value": True, "num_format": _number_format(panel)}
    if chart.kind in ("bars", "histogram"):
        return labels if len(panel.known) <= room else {}
    fitting = [None if text else {"delete": True} for text in part_figures(chart, panel)[number]]
    inside = {
        "custom": fitting,
        "font": {"color": ink_on(chart.shade(panel, number, 0)), "size": 9},
    }
    return labels | inside if len(chart.names) <= room else {}


def _set_axes(native: Any, chart: Chart, panel: Panel, x_name: object, y_name: object) -> None:
    naming: dict[str, object] = {**_AXIS, "label_position": "low"}
    is_large = max(map(abs, panel.known), default=0) >= 100
    form = ("#,##0" if is_large else "General") + '"%"' * panel.is_percent
    measuring: dict[str, object] = {**_AXIS, "major_gridlines": _GRID, "num_format": form}
    if chart.kind != "waterfall":
        naming["name"], measuring["name"] = x_name if chart.x_label else None, y_name
    lowest = (
        min(low for low, *_ in chart.falls())
        if chart.kind == "waterfall"
        else min(panel.known, default=0)
    )
    if chart.kind != "scatter" and lowest >= 0:
        measuring["min"] = 0  # Excel would otherwise cut the bars short.
    if chart.kind == "shares":
        measuring["max"] = 100
    if chart.is_upright:
        native.set_x_axis(naming)
        native.set_y_axis(measuring)
    else:
        native.set_y_axis({**naming, "reverse": True, "interval_unit": 1, "crossing": "max"})
        native.set_x_axis(measuring)
