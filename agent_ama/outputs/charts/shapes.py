"""The kinds of chart that are not a grid of values: pie, waterfall, histogram and scatter."""

import math
from collections import Counter
from collections.abc import Sequence

from agent_ama.errors import AmaError
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.layout import MAX_SERIES
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import OTHERS, Chart, Panel, Series, position
from agent_ama.support.text import counted

MAX_BARS, MAX_SLICES, BINS = 30, 12, 12
Part = tuple[str, float]


def axis_label(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit and unit.lower() not in label.lower().split() else label


def simple(kind: str, x_label: str, label: str, parts: Sequence[Part], **more: object) -> Chart:
    panel = Panel(label, [Series(label, [value for _, value in parts])])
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
    low, high, floor = min(levels), max(levels), 0.0
    if low > 2 * (high - low) > 0:  # From zero, the steps would be too thin to see.
        unit = 10 ** math.floor(math.log10(high - low))
        floor = math.floor((low - (high - low) / 2) / unit) * unit
    parts = [*start, *steps, end]
    return simple(
        "waterfall",
        x_label,
        label,
        parts,
        totals=frozenset({len(parts) - 1, *range(len(start))}),
        floor=floor,
        notes=[f"The axis starts at {floor:,.10g}, not at zero."] if floor else [],
    )


def tally(key: Key) -> Chart:
    counts = Counter(key.names)
    if max(counts.values()) == 1:
        raise AmaError("These rows hold no numbers to draw. Ask for a count or a total.")
    notes = [f"The {MAX_BARS} largest of {len(counts):,}."] if len(counts) > MAX_BARS else []
    parts = counts.most_common(MAX_BARS)
    return simple("bars", key.label, "rows", parts, notes=notes, is_telling=False)


def histogram(measure: Measure) -> Chart:
    values = [value for value in measure.values if value is not None]
    rough = (max(values) / BINS - min(values) / BINS) or 1
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    counts = Counter(math.floor(round(value / step, 9)) for value in values)
    edges = range(min(counts), max(counts) + 1)
    bins = [(f"{n * step:,.10g} to <{(n + 1) * step:,.10g}", float(counts[n])) for n in edges]
    notes = left_out(len(measure.values) - len(values))
    return simple("histogram", axis_label(measure.label, measure.unit), "rows", bins, notes=notes)


def scatter(across: Key, measure: Measure, groups: Key | None) -> Chart:
    pairs = enumerate(zip(across.places, measure.values, strict=True))
    points = [(row, x, y) for row, (x, y) in pairs if x is not None and y is not None]
    if not points:
        raise AmaError("No row has both of the values to draw. Ask for others.")
    points.sort(key=lambda point: position(point[1]))
    names = groups.names if groups and groups.size <= MAX_SERIES else None
    series = [
        Series(name, [y if not names or names[row] == name else None for row, _, y in points])
        for name in dict.fromkeys(names or [measure.label])
    ]
    return Chart(
        "scatter",
        across.label,
        [across.names[row] for row, _, _ in points],
        [Panel(axis_label(measure.label, measure.unit), [one for one in series if one.known])],
        [x for _, x, _ in points],
        left_out(len(measure.values) - len(points)),
    )


def left_out(blank: int) -> list[str]:
    return [f"Left out {counted(blank, 'row')} with no value."] if blank else []
