"""Bars and lines: a value for each name and series, cut down to what can be read."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.outputs.charts import shapes
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.layout import MAX_PERIOD_SERIES, MAX_SERIES, Layout
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import OTHERS, Chart, Panel, Series
from agent_ama.outputs.charts.shapes import MAX_BARS, axis_label
from agent_ama.shape import Shape
from agent_ama.support.text import listed, topic_words
from agent_ama.wording.sentences.figures import name_of

MAX_BARS_IN_GROUPS = 60


def grid(
    kind: str, layout: Layout, groups: list[list[Measure]], notes: list[str], shape: Shape
) -> Chart:
    """A panel for each group. The kind "all" keeps every name, however many."""
    panels = [_panel(group, layout, kind, notes, shape) for group in groups]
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
        if _has_no_order(layout.across, shape):
            kept.sort(key=lambda at: -sum(one.values[at] or 0 for one in panels[0].series))
        kept = _fewer_bars(kept, panels[0], layout, kind, notes, shape)
    names, known = layout.names, [p for at in kept if places and (p := places[at]) is not None]
    return Chart(
        kind,
        layout.across.label,
        [names[at] for at in kept],
        [_only_at(kept, panel) for panel in panels],
        known if len(known) == len(kept) else (),
        list(dict.fromkeys(notes)),
    )


def _has_no_order(key: Key, shape: Shape) -> bool:
    """Groups come from an engine in any order. Bands, such as "31-60", have one of their own."""
    names = set(key.names)
    are_bands = 2 * sum(any(map(str.isdigit, name)) for name in names) >= len(names)
    is_grouped = any(field.is_key for field in shape.fields)
    return is_grouped and not (shape.ranking or key.places or are_bands)


def _panel(
    group: Sequence[Measure], layout: Layout, kind: str, notes: list[str], shape: Shape
) -> Panel:
    series = [one for measure in group for one in layout.series(measure.label, measure.values)]
    split_by = ""
    if split := layout.split:
        if _has_no_order(split, shape):
            series.sort(key=lambda one: -_size(one.values))
        series = _fewer_series(series, layout, kind, notes)
        are_clear = all(len(one.name) > 3 and not one.name.isdecimal() for one in series)
        split_by = split.label if split.is_cohort or not (are_clear or split.grain) else ""
    known = [one for one in series if one.known]
    return Panel(_shared_label(group), known, group[0].is_percent, split_by)


def _has_a_value(panels: Sequence[Panel], at: int) -> bool:
    return any(one.values[at] is not None for panel in panels for one in panel.series)


def _only_at(kept: Sequence[int], panel: Panel) -> Panel:
    series = [Series(one.name, [one.values[at] for at in kept]) for one in panel.series]
    return replace(panel, series=series)


def _shared_label(group: Sequence[Measure]) -> str:
    """`revenue 2017` and `revenue 2018` are both revenue."""
    first, *rest = (measure.label.split() for measure in group)
    shared = " ".join(word for word in first if all(word in other for other in rest))
    subjects = {one.field.subject for one in group}
    if rest and len(subjects) == 1 and all(one.is_picked for one in group):  # As in a pivot.
        shared = name_of(group[0].field).removeprefix("total ") or shared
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
    kept: list[int], panel: Panel, layout: Layout, kind: str, notes: list[str], shape: Shape
) -> list[int]:
    is_in_time, ranking = bool(layout.across.grain), shape.ranking
    abreast = len(panel.series) if kind == "bars" else 1
    most = min(MAX_BARS_IN_GROUPS // abreast, MAX_BARS_IN_GROUPS if is_in_time else MAX_BARS)
    if len(kept) <= most:
        return kept
    if is_in_time:
        notes.append(f"The latest {most} of {len(kept):,}.")
        return kept[-most:]
    is_ranked = ranking is not None and ranking.field.is_figure
    if ranking and is_ranked and not ranking.is_descending:  # The least were asked for.
        notes.append(f"The first {most} of {len(kept):,}.")
        return kept[:most]
    has_losses = min(panel.known, default=0) < 0
    notes.append(f"The {most} largest{', up or down,' * has_losses} of {len(kept):,}.")
    largest = sorted(kept, key=lambda at: -_size([one.values[at] for one in panel.series]))[:most]
    return sorted(largest, key=kept.index) if is_ranked or has_losses else largest
