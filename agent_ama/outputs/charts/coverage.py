"""Find the periods of a chart that the data, or the query's range of dates, covers only in part."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts import partial
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.layout import Layout
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.charts.model import Chart
from agent_ama.shape import Shape
from agent_ama.sources.query import Query


@dataclass(frozen=True)
class Coverage:
    """`axis` has the positions of the result's periods."""

    query: Query
    shape: Shape
    axis: Sequence[int]
    facts: DataFacts

    def marked(self, chart: Chart, layout: Layout, drawn: Sequence[Measure]) -> Chart:
        grain = layout.across.grain
        is_age = layout.split and layout.split.is_cohort and not layout.across.is_dated
        if is_age or bool(chart.places) != bool(grain):
            return chart
        latest = self._latest_year()
        picked = {one.label: partial.year_picked(one.field.filters, latest) for one in drawn}
        names = [series.name for panel in chart.panels for series in panel.series]
        own_years = {name: partial.year_in(name) or picked.get(name) for name in names}
        overall = partial.year_picked(self.shape.filters, latest) if grain else None
        years = {name: year or overall for name, year in own_years.items()}
        if not grain and len({*years.values()} - {None}) < 2:
            return chart
        is_yearless = grain in ("month", "quarter") and not (
            layout.across.is_dated or any(own_years.values())
        )
        if self._stored_parts():  # The query's years cannot be read off its tests of the date.
            if is_yearless and not overall and self._picks_periods(drawn):
                return chart
            is_yearless = is_yearless and not overall
        return self._with_partial_periods(chart, layout.across, years, is_yearless)

    def _stored(self) -> list[ColumnRef]:
        return [ref for at in self.axis for ref in self.shape.fields[at].origins]

    def _stored_parts(self) -> list[ColumnRef]:
        return self.facts.dates_behind(self._stored())

    def _dates(self) -> list[ColumnRef]:
        own = self.facts.dates_among(self._stored()) or self._stored_parts()
        return own or self.facts.dates_in(self.query)[:1]

    def _latest_year(self) -> int | None:
        spans = filter(None, map(self.facts.span, self._dates()))
        return max((span.last.year for span in spans), default=None)

    def _picks_periods(self, drawn: Sequence[Measure]) -> bool:
        filters = (*self.shape.filters, *(f for one in drawn for f in one.field.filters))
        return any(not one.field or one.field.role == "period" for one in filters)

    def _with_partial_periods(
        self, chart: Chart, across: Key, years: dict[str, int | None], is_yearless: bool
    ) -> Chart:
        facts, query, axis = self.facts, self.query, self.axis
        periods = []
        for ref in self._dates():
            spans = facts.spans_in(query, ref, axis)
            span = spans[0] if len(spans) == 1 else None
            if is_yearless and not (span and span.days < partial.YEAR_DAYS):
                return partial.noted_if_uneven(chart, across.grain, span) if span else chart
            ends = (held.first, held.last) if (held := facts.span(ref)) else ()
            for one in spans or (span,):
                periods += [(cut, cut.edge in ends) for cut in facts.partial_periods(ref, one)]
        if across.grain == "week" and not across.is_dated:
            weeks = "week from Sunday" if "%U" in query.sql else "week"
            periods = [pair for pair in periods if pair[0].period.grain == weeks]
        return partial.marked(chart, across.grain, periods, years, is_yearless=is_yearless)
