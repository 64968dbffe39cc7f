"""A sentence on a chart's own values, for an answer that came with none worth reading."""

from agent_ama.outputs.charts.model import OTHERS, Chart, Panel, Series
from agent_ama.wording.cells import show_column
from agent_ama.wording.phrase import capitalised

MAX_SERIES = 3


def gist(chart: Chart) -> str:
    """It speaks only of what is drawn, since the query may have kept only some rows."""
    if chart.kind in ("scatter", "histogram", "shares") or not chart.is_telling:
        return ""
    pairs = [(panel, series) for panel in chart.panels for series in panel.series]
    if chart.places and len(pairs) <= MAX_SERIES:
        sentences = [_course(chart, panel, series) for panel, series in pairs]
    elif all(len(panel.series) <= MAX_SERIES for panel in chart.panels) and not chart.places:
        sentences = [_range(chart, _subject(panel, one), [one]) for panel, one in pairs]
    else:
        sentences = [_range(chart, panel.label, list(panel.series)) for panel in chart.panels]
    return "\n".join(map(capitalised, sentences)) if all(sentences) else ""


def _subject(panel: Panel, series: Series) -> str:
    name = series.name.removesuffix("*")
    if not panel.series[1:]:
        return panel.label
    return name if {*name.split()} & {*panel.label.split()} else f"{panel.label} for {name}"


def _course(chart: Chart, panel: Panel, series: Series) -> str:
    shown = show_column("amount", series.values)
    values = {
        at: value
        for at, value in enumerate(series.values)
        if value is not None and at not in series.partial
    }
    if len(values) < 2:
        return ""
    first, last, high = min(values), max(values), max(values, key=values.__getitem__)
    start, end, peak = (f"{shown[at]} ({chart.names[at]})" for at in (first, last, high))
    subject = _subject(panel, series)
    if len({*values.values()}) == 1:
        return (
            f"{subject} stayed at {shown[first]} from {chart.names[first]} to {chart.names[last]}."
        )
    between = "" if values[high] in (values[first], values[last]) else f", with a high of {peak}"
    aside = ", counting whole periods only" if series.partial else ""
    return f"{subject} went from {start} to {end}{between}{aside}."


def _range(chart: Chart, subject: str, series: list[Series]) -> str:
    named = [
        (f"{one.name}, {name}" if series[1:] else name, value)
        for one in series
        for at, (name, value) in enumerate(zip(chart.names, one.values, strict=True))
        if value is not None and OTHERS not in (name, one.name) and at not in chart.totals
    ]
    values = [value for _, value in named]
    if len({*values}) < 2:
        return ""
    shown = show_column("amount", values)

    def holder(value: float) -> str:
        at, ties = values.index(value), values.count(value) - 1
        return f"{shown[at]} ({named[at][0]}{f' and {ties} more' if ties else ''})"

    high, low = holder(max(values)), holder(min(values))
    return f"Among those shown, {subject} ranged from {high} down to {low}."
