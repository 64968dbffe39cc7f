"""The kinds of chart that are not a grid of values: pie, waterfall, histogram and scatter."""

from collections import Counter
from collections.abc import Sequence

from agent_ama.errors import AmaError
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.layout import MAX_SERIES
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import OTHERS, Chart, Panel, Series, figures, position
from agent_ama.support.text import counted

MAX_BARS, MAX_SLICES = 30, 12
THINNEST_STEPS = 0.1
Part = tuple[str, float]


def axis_label(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit and unit.lower() not in label.lower().split() else label


def simple(
    kind: str,
    x_label: str,
    label: str,
    parts: Sequence[Part],
    *,
    is_percent: bool = False,
    **more: object,
) -> Chart:
    panel = Panel(label, [Series(label, [value for _, value in parts])], is_percent)
    return Chart(kind, x_label, [name for name, _ in parts], [panel], **more)  # type: ignore[arg-type]


def folded(parts: Sequence[Part], most: int, rest: float = 0) -> list[Part]:
    """In their order, with the smallest and the `rest` as one."""
    room = most if len(parts) <= most and not rest else most - 1
    kept = set(sorted(range(len(parts)), key=lambda at: -abs(parts[at][1]))[:room])
    if len(kept) == len(parts) and not rest:
        return list(parts)
    rest += sum(value for at, (_, value) in enumerate(parts) if at not in kept)
    return [*(parts[at] for at in sorted(kept)), (OTHERS, rest)]


def waterfall(x_label: str, label: str, steps: Sequence[Part], ends: Sequence[Part]) -> Chart:
    """With no `ends`, from nothing to the total."""
    total = sum(value for _, value in steps)
    *start, end = ends or [("Total", total)]
    level = start[0][1] if start else 0
    rest = end[1] - level - total
    is_rounding = abs(rest) <= 1e-3 * sum(abs(value) for _, value in steps) + 1e-9
    steps = folded(steps, MAX_BARS - 2, 0 if is_rounding else rest)
    levels = [level, *(level := level + value for _, value in steps)]
    notes = []
    if start and max(levels) - min(levels) < THINNEST_STEPS * max(map(abs, levels)):
        # Beside the ends the steps could not be seen, and a cut axis would swell the change.
        before, after = figures([start[0][1], end[1]])
        notes = [f"Only the change is drawn: from {before} ({start[0][0]}) to {after} ({end[0]})."]
        start, end = [], ("Net change", end[1] - start[0][1])
    parts = [*start, *steps, end]
    totals = frozenset({len(parts) - 1, *range(len(start))})
    return simple("waterfall", x_label, label, parts, totals=totals, notes=notes)


def tally(key: Key, things: str) -> Chart:
    counts = Counter(key.names)
    if max(counts.values()) == 1:
        raise AmaError("These rows hold no numbers to draw. Ask for a count or a total.")
    notes = [f"The {MAX_BARS} largest of {len(counts):,}."] if len(counts) > MAX_BARS else []
    parts = counts.most_common(MAX_BARS)
    return simple("bars", key.label, things, parts, notes=notes, is_telling=False)


def scatter(across: Key, measure: Measure, groups: Key | None) -> Chart:
    pairs = enumerate(zip(across.places, measure.values, strict=True))
    points = [(row, x, y) for row, (x, y) in pairs if x is not None and y is not None]
    if not points:
        raise AmaError("No row has both of the values to draw. Ask for others.")
    points.sort(key=lambda point: position(point[1]))
    names_each = groups is not None and groups.size == len(groups.names)
    names = groups.names if groups and groups.size <= MAX_SERIES else None
    series = [
        Series(name, [y if not names or names[row] == name else None for row, _, y in points])
        for name in dict.fromkeys(names or [measure.label])
    ]
    label = axis_label(measure.label, measure.unit)
    return Chart(
        "scatter",
        across.label,
        [across.names[row] for row, _, _ in points],
        [Panel(label, [one for one in series if one.known], measure.is_percent)],
        [x for _, x, _ in points],
        left_out(len(measure.values) - len(points)),
        tags=[groups.names[row] for row, _, _ in points] if groups and names_each else (),
    )


def left_out(blank: int) -> list[str]:
    return [f"Left out {counted(blank, 'row')} with no value."] if blank else []
