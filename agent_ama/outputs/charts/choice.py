"""Which of a result's measures to draw: those that were asked about, or that tell the most."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.layout import MAX_PERIOD_SERIES, Layout
from agent_ama.outputs.charts.measures import Measure, families, is_their_sum
from agent_ama.shape import Shape
from agent_ama.support.text import listed, shorten, topic_words

MAX_PANELS = 3


class Choice:
    def __init__(
        self, question: str, shape: Shape, keys: Sequence[Key], measures: Sequence[Measure]
    ) -> None:
        self._measures = measures
        keyed = {word for key in keys for word in topic_words(key.label)}
        self._asked = topic_words(question) - keyed
        self._sorted_by = shape.ranking.position if shape.ranking else None

    def is_asked_for(self, measure: Measure) -> bool:
        """By its own name, or for a plain total, by that of what it adds up."""
        field = measure.field
        is_plain = field.operation == "sum" and not (field.filters or field.origins[1:])
        return bool(topic_words(f"{measure.label} {field.subject * is_plain}") & self._asked)

    def main(self, measures: Sequence[Measure], otherwise: int = -1) -> Measure:
        named = (one for one in measures if self.is_asked_for(one))
        ranked = (one for one in measures if one.position == self._sorted_by)
        return next(named, next(ranked, measures[otherwise]))

    def panels(self, layout: Layout) -> list[list[Measure]]:
        """Those that the question names; or else those that vary along the axis."""
        if layout.split and layout.split.is_cohort and (kept := self._retention(layout)):
            return [[kept]]
        measures = [one for one in self._measures if not self.is_a_total(one)]
        groups = [[one] for one in measures] if layout.split else families(measures)
        groups = [g for g in groups if any(_varies(one, layout) for one in g)] or groups
        if any(self.is_asked_for(one) for group in groups for one in group):
            groups = list(filter(None, map(self._wanted_of, groups)))
        groups = groups[: 2 if layout.split else MAX_PANELS]
        return [group[:MAX_PERIOD_SERIES] for group in groups]

    def _wanted_of(self, family: list[Measure]) -> list[Measure]:
        """Profit is drawn without the sales that would dwarf it, but with last year's, or its
        budget. What the rows are sorted by explains their order."""
        named = [m for m in family if self.is_asked_for(m) or m.position == self._sorted_by]
        return [one for one in family if any(one.is_set_against(other) for other in named)]

    def _retention(self, layout: Layout) -> Measure | None:
        """The share of each cohort that is left. Its size alone would be a flat line."""
        varied = [one for one in self._measures if _varies(one, layout)]
        if shares := [one for one in varied if one.nature in ("percentage", "ratio")]:
            return self.main(shares)
        sizes = [one for one in self._measures if one not in varied and one.nature == "count"]
        if len(sizes) != 1 or len(varied) != 1 or varied[0].nature != "count":
            return None
        pairs = list(zip(varied[0].values, sizes[0].values, strict=True))
        if not all(size and (left or 0) <= size for left, size in pairs):
            return None
        values = [left and 100 * left / (size or 1) for left, size in pairs]
        label = f"{varied[0].label}, as % of {sizes[0].label}"
        return replace(varied[0], label=label, values=values)

    def is_a_total(self, measure: Measure) -> bool:
        """Of a pivot's other columns, beside which it would pass for one more of them."""
        parts = [one for one in self._measures if one.is_picked and one.inputs == measure.inputs]
        return not measure.is_picked and bool(parts[1:]) and is_their_sum(measure, parts)

    def not_drawn(self, drawn: Sequence[Measure]) -> list[str]:
        shown = {one.position for one in drawn}
        others = [
            one.label
            for one in self._measures
            if one.position not in shown
            and not self.is_a_total(one)
            and not any(m.label.endswith(f"% of {one.label}") for m in drawn)
        ]
        return [f"Not drawn: {shorten(listed(others), 120)}."] if others else []


def _varies(measure: Measure, layout: Layout) -> bool:
    return any(len({*one.known}) > 1 for one in layout.series("", measure.values))
