"""A chart drawn with characters. Each series has a mark of its own, so none needs a colour."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import plotille
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from agent_ama.outputs.charts.model import (
    COLOURS,
    MAX_MARKED_POINTS,
    Chart,
    Panel,
    Series,
    colour,
    layers,
    part_figures,
    percentages,
    position,
)
from agent_ama.terminal.tables import CAUTION, inert
from agent_ama.wording.phrase import capitalised

WIDEST = 110
PLOT_ROWS, SMALL_PLOT_ROWS = 13, 7
_EIGHTHS = " ▏▎▍▌▋▊▉"
_FILLS, _PLAIN_FILLS = "█▒▓░▚▄▞▀#=+x", "#=+:%o@x&~$/"
_MARKS, _PLAIN_MARKS = "●■▲◆○□△◇x+o#", "ox+#@%&=abcd"
Line = tuple[Sequence[str], str, Text]
"""What stands to the left of a bar, its figure, and the bar."""
Dot = tuple[int, int]
"""Across and up, where a character is two dots wide and four high."""
Stretch = dict[int, Dot]
"""The dots of an unbroken run of values, by their places in the series."""


def draw(chart: Chart, width: int, *, is_plain: bool) -> Iterator[Text]:
    width = min(width, WIDEST)
    fills, marks = (_PLAIN_FILLS, _PLAIN_MARKS) if is_plain else (_FILLS, _MARKS)
    for panel in chart.panels:
        if panel is not chart.panels[0]:
            yield Text()
        by = f" by {chart.x_label}" if chart.x_label else ""
        yield inert(capitalised(panel.label + by), "bold")
        if chart.kind in ("line", "scatter"):
            yield from _plot(chart, panel, width, marks)
            yield from _legend(panel, marks, width)
        else:
            yield from _bars(chart, panel, width, fills)
    yield from (inert(note, CAUTION) for note in chart.notes)


def _legend(panel: Panel, marks: str, width: int) -> Iterator[Text]:
    if len(panel.series) < 2:
        return
    line = inert(f"{capitalised(panel.split_by)}:") if panel.split_by else Text()
    for number, series in enumerate(panel.series):
        entry = Text.assemble((marks[number], colour(number, series.name)), f" {series.name}")
        if line and line.cell_len + entry.cell_len + 3 > width:
            yield line
            line = Text()
        line = Text("   ").join([line, entry]) if line else entry
    yield line


def _bars(chart: Chart, panel: Panel, width: int, fills: str) -> Iterator[Text]:
    # The room for the bars is known only once their names and figures are.
    drafts = list(_lines(chart, panel, 1, fills))
    columns = list(zip(*(names for names, _, _ in drafts), strict=True))
    sizes = [min(max(map(cell_len, names)), width // (2 + len(columns))) for names in columns]
    figure_width = max(len(figure) for _, figure, _ in drafts)
    room = max(width - sum(sizes) - 2 * len(sizes) - figure_width - 2, 5)
    for names, figure, bar in _lines(chart, panel, room, fills):
        fitted = (
            set_cell_size(name, size - 1) + "…"
            if cell_len(name) > size
            else set_cell_size(name, size)
            for name, size in zip(names, sizes, strict=True)
        )
        yield Text.assemble(f"{'  '.join(fitted)}  {figure:>{figure_width}} ", bar)
    if chart.kind in ("stacked", "shares"):
        yield from _legend(panel, fills, width)


def _lines(chart: Chart, panel: Panel, room: int, fills: str) -> Iterator[Line]:
    names = chart.starred_names
    if chart.kind == "waterfall":
        falls = chart.falls()
        least = min(low for low, *_ in falls)
        scale = room / ((max(high for _, high, *_ in falls) - least) or 1)
        for at, (low, high, figure, shade) in enumerate(falls):
            start, end = (round((edge - least) * scale) for edge in (low, high))
            fill = fills[0 if at in chart.totals else 1 if figure.startswith("-") else 2]
            yield [names[at]], figure, Text(" " * start + (fill * (end - start) or "|"), shade)
    elif chart.kind in ("stacked", "shares"):
        stacks = layers(panel)
        sums = [tops[-1] for tops in stacks]
        parts = part_figures(chart, panel)
        for at, (name, tops, figure) in enumerate(
            zip(names, stacks, panel.figures(sums), strict=True)
        ):
            edges = [round(top * room / max(sums)) for top in tops]
            pieces = (
                (_part(parts[n][at], fills[n], end - start), colour(n, panel.series[n].name))
                for n, (start, end) in enumerate(pairwise(edges))
            )
            yield [name], figure if chart.kind == "stacked" else "", Text.assemble(*pieces)
    else:
        yield from _side_by_side(chart, panel, room, fills)


def _part(figure: str, fill: str, length: int) -> str:
    """With its figure, if enough of the fill is left to tell the series by."""
    return (
        f" {figure} ".center(length, fill)
        if figure and len(figure) + 6 <= length
        else fill * length
    )


def _side_by_side(chart: Chart, panel: Panel, room: int, fills: str) -> Iterator[Line]:
    low, high = min([0, *panel.known]), max([0, *panel.known])
    scale, names = room / ((high - low) or 1), chart.starred_names
    cells = [(at, n, one) for at in range(len(names)) for n, one in enumerate(panel.series)]
    shown = panel.figures([one.values[at] for at, _, one in cells])
    if chart.kind == "pie":
        shares = percentages(panel.known)
        shown = [f"{figure} {share:>6}" for figure, share in zip(shown, shares, strict=True)]
    for (at, number, series), figure in zip(cells, shown, strict=True):
        value = series.values[at] or 0
        whole, part = divmod(round(abs(value) * scale * 8), 8)
        fill = fills[3 if at in series.partial else 1 if value < 0 or at in chart.totals else 0]
        bar = fill * whole + (_EIGHTHS[part].strip() if fill == "█" and value > 0 else "")
        indent = " " * (round(-low * scale) - (whole if value < 0 else 0))
        labels = ["" if number else names[at], series.name] if panel.series[1:] else [names[at]]
        yield labels, figure, Text(indent + bar, chart.shade(panel, number, at))


def _plot(chart: Chart, panel: Panel, width: int, marks: str) -> Iterator[Text]:
    rows = SMALL_PLOT_ROWS if chart.panels[1:] else PLOT_ROWS
    low, high = min(panel.known, default=0), max(panel.known, default=0)
    low = min(low, 0) if chart.kind == "line" else low
    levels = panel.figures([high, high / 2 + low / 2, low])
    scale = dict(zip((0, rows // 2, rows - 1), levels, strict=True))
    margin = max(map(len, levels))
    columns = max(width - margin - 3, 10)
    first, last = position(chart.places[0]), position(chart.places[-1])
    across = [
        round((position(x) - first) / ((last - first) or 1) * (2 * columns - 1))
        for x in chart.places
    ]

    def dot_of(at: int, series: Series) -> Dot:
        up = ((series.values[at] or 0) - low) / ((high - low) or 1)
        return across[at], round(up * (4 * rows - 1))

    cells: dict[tuple[int, int], tuple[str, str]] = {}
    marked, warning = {}, "!" if marks.isascii() else "*"
    for number, series in enumerate(panel.series):
        shade = colour(number, series.name)
        stretches = [{at: dot_of(at, series) for at in one} for one in chart.stretches(series)]
        for cell, dots in _braille(stretches, columns, rows, is_joined=chart.kind == "line"):
            cells[cell] = "*" if marks.isascii() else dots, shade
        for at, (x, y) in _to_mark(chart, panel, series, stretches):
            mark = warning if at in series.partial else marks[number]
            marked[rows - 1 - y // 4, x // 2] = mark, shade
    cells |= marked
    for row in range(rows):
        drawn = Text.assemble(*(cells.get((row, at), (" ", COLOURS[0])) for at in range(columns)))
        drawn.rstrip()
        yield Text.assemble(f"{scale.get(row, ''):>{margin}} |", drawn)
    yield Text(f"{'':{margin}} +{'-' * columns}")
    yield Text(f"{'':{margin}}  {_ticks(chart.starred_names, across, columns)}")


def _braille(
    stretches: Sequence[Stretch], columns: int, rows: int, *, is_joined: bool
) -> Iterator[tuple[tuple[int, int], str]]:
    """The row and column of each character that has dots, and that character."""
    canvas = plotille.Canvas(columns, rows, xmin=0, ymin=0, xmax=2 * columns, ymax=4 * rows)
    for stretch in stretches:
        dots = dict.fromkeys(stretch.values())
        for dot in dots:
            canvas.point(*dot)
        for before, dot in pairwise(dots) if is_joined else ():
            canvas.line(*before, *dot)
    for row, line in enumerate(canvas.plot("\n").split("\n")):
        for column, character in enumerate(line):
            if character not in " \u2800":
                yield (row, column), character


def _to_mark(
    chart: Chart, panel: Panel, series: Series, stretches: Sequence[Stretch]
) -> Iterator[tuple[int, Dot]]:
    """All of a few points. Of many, incomplete periods, and enough to tell the series apart."""
    has_several = len(panel.series) > 1
    marks_all = len(chart.places) <= MAX_MARKED_POINTS or (chart.kind == "scatter" and has_several)
    for stretch in stretches:
        for at, dot in stretch.items():
            if marks_all or at in series.partial or (has_several and at == next(reversed(stretch))):
                yield at, dot


def _ticks(names: Sequence[str], across: Sequence[int], columns: int) -> str:
    """The first and the last name, and as many between as fit under their places."""
    line, end = names[0], columns - cell_len(names[-1])
    for name, x in zip(names[1:-1], across[1:-1], strict=True):
        start = x // 2 - len(name) // 2
        if len(line) + 3 <= start <= end - len(name) - 3:
            line = line.ljust(start) + name
    return f"{line} ".ljust(end) + names[-1] if names[1:] else line
