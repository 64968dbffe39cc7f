"""Bars and lines: a value for each name and series, cut down to what can be read."""

from collections.abc import Sequence

from agent_ama.errors import AmaError
from agent_ama.outputs.charts import shapes
from agent_ama.outputs.charts.layout import MAX_PERIOD_SERIES, MAX_SERIES, Layout
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import OTHERS, Chart, Panel, Series
from agent_ama.outputs.charts.shapes import MAX_BARS, axis_label
from agent_ama.support.text import listed, topic_words

MAX_BARS_IN_GROUPS = 60


def grid(kind: str, layout: Layout, groups: list[list[Measure]], notes: list[str]) -> Chart:
    """A panel for each group. The kind "all" keeps every name, however many."""
    panels = [_panel(group, layout, kind, notes) for group in groups]
    places = [layout.across.places[row] for row in layout.firsts if layout.across.places]
    kept = [
        at
        for at in range(len(layout.firsts))
        if _has_a_value(panels, at) and (kind != "line" or places[at] is not None)
    ]
    if not kept:
        raise AmaError("No row has both of the values to draw. Ask for others.")
    notes += shapes.left_out(len(layout.firsts) - len(kept))
    if kind not in ("line", "all"):
        kept = _fewer_bars(kept, panels[0], bool(layout.across.grain), kind, notes)
    names, known = layout.names, [p for at in kept if places and (p := places[at]) is not None]
    return Chart(
        kind,
        layout.across.label,
        [names[at] for at in kept],
        [_only_at(kept, panel) for panel in panels],
        known if len(known) == len(kept) else (),
        list(dict.fromkeys(notes)),
    )


def _panel(group: Sequence[Measure], layout: Layout, kind: str, notes: list[str]) -> Panel:
    series = [one for measure in group for one in layout.series(measure.label, measure.values)]
    if layout.split:
        series = _fewer_series(series, layout, kind, notes)
    return Panel(_shared_label(group), [one for one in series if one.known])


def _has_a_value(panels: Sequence[Panel], at: int) -> bool:
    return any(one.values[at] is not None for panel in panels for one in panel.series)


def _only_at(kept: Sequence[int], panel: Panel) -> Panel:
    return Panel(panel.label, [Series(s.name, [s.values[at] for at in kept]) for s in panel.series])


def _shared_label(group: Sequence[Measure]) -> str:
    """`revenue 2017` and `revenue 2018` are both revenue."""
    first, *rest = (measure.label.split() for measure in group)
    shared = " ".join(word for word in first if all(word in other for other in rest))
    if rest and not topic_words(shared):
        shared = listed([one.label for one in group]) if len(group) <= 3 else "value"
    units = {measure.unit for measure in group}
    return axis_label(shared, units.pop() if len(units) == 1 else "")


def _size(values: Sequence[float | None]) -> float:
    return sum(abs(value) for value in values if value)


def _fewer_series(
    series: list[Series], layout: Layout, kind: str, notes: list[str]
) -> list[Series]:
    is_stack = kind in ("stacked", "shares")
    are_periods = bool(layout.split and layout.split.grain) and not is_stack
    most = MAX_PERIOD_SERIES if are_periods else MAX_SERIES
    if len(series) <= most:
        return series
    if are_periods:
        notes.append(f"The latest {most} of {len(series):,} series.")
        return series[-most:]
    ranked = sorted(series, key=lambda one: -_size(one.values))
    if not is_stack:
        notes.append(f"The {most} largest of {len(series):,} series.")
        return ranked[:most]
    rest = zip(*(one.values for one in ranked[most - 1 :]), strict=True)
    return [*ranked[: most - 1], Series(OTHERS, [sum(filter(None, values)) for values in rest])]


def _fewer_bars(
    kept: list[int], panel: Panel, is_in_time: bool, kind: str, notes: list[str]
) -> list[int]:
    abreast = len(panel.series) if kind == "bars" else 1
    most = min(MAX_BARS_IN_GROUPS // abreast, MAX_BARS_IN_GROUPS if is_in_time else MAX_BARS)
    if len(kept) <= most:
        return kept
    if is_in_time:
        notes.append(f"The latest {most} of {len(kept):,}.")
        return kept[-most:]
    notes.append(f"The {most} largest of {len(kept):,}.")
    return sorted(kept, key=lambda at: -_size([one.values[at] for one in panel.series]))[:most]
