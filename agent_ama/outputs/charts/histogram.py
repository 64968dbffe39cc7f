"""How one figure is spread. A long tail gets one bar, so that it does not crush the rest."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import Chart, figures
from agent_ama.outputs.charts.shapes import axis_label, left_out, simple
from agent_ama.wording.phrase import capitalised

BINS = 12
_MIN_VALUES_WITH_A_TAIL = 20


def histogram(measure: Measure, things: str, which: str) -> Chart:
    """`which` are the things with all their filters, or empty if those cannot be said."""
    values = sorted(value for value in measure.values if value is not None)
    are_whole = not any(value % 1 for value in values)
    low, high = _body(values)
    step = _round_step(high / BINS - low / BINS, least=1 if are_whole else 0)
    first, last = (math.floor(round(end / step, 9)) for end in (low, high))
    counts = Counter(
        min(max(math.floor(round(value / step, 9)), first - 1), last + 1) for value in values
    )
    bins = [(_name(n, step, are_whole), float(counts[n])) for n in range(first, last + 1)]
    notes, tails = left_out(len(measure.values) - len(values)), set()
    least, most = figures([values[0], values[-1]])
    if under := counts[first - 1]:
        bins.insert(0, (f"under {first * step:,.10g}", float(under)))
        notes.append(f"The first bar holds everything down to {least}.")
        tails.add(0)
    if over := counts[last + 1]:
        bins.append((f"{(last + 1) * step:,.10g} or more", float(over)))
        notes.append(f"The last bar holds everything up to {most}.")
        tails.add(len(bins) - 1)
    label = axis_label(measure.label, measure.unit)
    chart = simple("histogram", label, things, bins, notes=notes, totals=frozenset(tails))
    return replace(chart, finding=_finding(measure, values, which)) if which else chart


def _finding(measure: Measure, values: Sequence[float], which: str) -> str:
    middle = values[(len(values) - 1) // 2]
    share = bisect_right(values, middle) / len(values)
    figure = figures([middle], is_percent=measure.is_percent)[0] + " or less" * (middle > values[0])
    label = axis_label(capitalised(measure.label), measure.unit)
    return f"{label}: {figure} for {share:.0%} of {which}"


def _body(values: Sequence[float]) -> tuple[float, float]:
    """The ends of the sorted values; or, where those lie far out, of most of them."""
    least, most = values[0], values[-1]
    if len(values) < _MIN_VALUES_WITH_A_TAIL:
        return least, most
    for outside in (0.1, 0.01):  # Nine in ten may be one value, such as zero.
        shares = (outside, 0.25, 0.75, 1 - outside)
        low, lower, upper, high = (values[int(share * (len(values) - 1))] for share in shares)
        reach = 1.5 * (upper - lower)
        low, high = max(least, min(low, lower - reach)), min(most, max(high, upper + reach))
        if high > low:
            return (low, high) if most - least > 3 * (high - low) else (least, most)
    return least, most


def _round_step(rough: float, least: float) -> float:
    rough = max(rough, least) or 1
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)


def _name(number: int, step: float, are_whole: bool) -> str:
    start, end = number * step, (number + 1) * step
    if are_whole and step <= 10:
        return f"{start:,.0f}" if step == 1 else f"{start:,.0f} to {end - 1:,.0f}"
    return f"{start:,.10g} to <{end:,.10g}"
