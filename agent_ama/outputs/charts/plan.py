"""Choose the chart that fits a result, or make the kind that was asked for if it would be true."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.events import Evidence, Row
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.total_rows import grouped_by, total_rows
from agent_ama.outputs.charts import columns, keys, shapes, wholes
from agent_ama.outputs.charts.ahead import forecast_chart
from agent_ama.outputs.charts.choice import Choice
from agent_ama.outputs.charts.coverage import Coverage
from agent_ama.outputs.charts.grid import grid
from agent_ama.outputs.charts.histogram import histogram
from agent_ama.outputs.charts.kinds import in_place_of, kind_named
from agent_ama.outputs.charts.layout import Layout, arrange
from agent_ama.outputs.charts.measures import Measure, families
from agent_ama.outputs.charts.model import Chart, layers
from agent_ama.outputs.charts.shapes import MAX_BARS, MAX_SLICES, axis_label
from agent_ama.outputs.column_names import labels_of
from agent_ama.outputs.plain import one_line
from agent_ama.support.text import pluralised, shorten
from agent_ama.wording.sentences.result_words import ResultWords

MAX_POINTS = 200_000
MAX_KEYS_OF_A_SUMMARY = 4  # With more, the rows are records, which a table shows better.
MAX_NAME_CHARACTERS = 40


def plan(
    title: str, evidence: Evidence, rows: Sequence[Row], kind: str | None, facts: DataFacts
) -> Chart:
    """The `title` should be the user's question, since its words pick among the measures.

    The `kind` may be any word that `kinds.py` knows.
    """
    kind, wanted = kind_named(kind) if kind else (None, "")
    if evidence.ends and kind in (None, "waterfall"):
        chart = _from_end_to_end(evidence, rows)
    elif evidence.past and kind in (None, "line"):
        chart = forecast_chart(evidence)
    elif not rows or (len(rows) == 1 and len(rows[0]) == 1):
        raise AmaError("A chart needs several values. Ask for them by month or by kind, say.")
    else:
        chart = _Planner(title, evidence, rows, facts).plan(kind)
    panels = [
        replace(panel, series=[replace(one, name=_short(one.name)) for one in panel.series])
        for panel in chart.panels
    ]
    return replace(
        chart,
        title=shorten(one_line(title), 110),
        names=list(map(_short, chart.names)),
        tags=list(map(_short, chart.tags)),
        panels=panels,
        notes=(*chart.notes, in_place_of(wanted, chart.kind)) if wanted else chart.notes,
    )


def _short(name: str) -> str:
    return shorten(name, MAX_NAME_CHARACTERS)


def _from_end_to_end(evidence: Evidence, rows: Sequence[Row]) -> Chart:
    labels = labels_of(evidence.result, None)
    names = keys.named(labels[0], [row[0] for row in rows]).names
    steps = [(name, float(row[-1] or 0)) for name, row in zip(names, rows, strict=True)]
    ends = [(one_line(name), float(figure)) for name, figure in evidence.ends]
    return shapes.waterfall(labels[0], labels[-1], steps, ends)


def _may_name_groups(values: Sequence[float | None]) -> bool:
    """A few whole numbers, each given once, as ratings of 1 to 5 are."""
    are_whole = not any(value is None or value % 1 for value in values)
    return are_whole and len({*values}) == len(values) <= MAX_BARS


def _line_or_bars(layout: Layout, groups: Sequence[Sequence[Measure]]) -> str:
    """Weekdays come round again, and rises and falls read best against zero."""
    measures = [one for group in groups for one in group]
    are_changes = all(one.field.operation == "change" for one in measures)
    is_few = not (layout.split or measures[1:]) and layout.across.size <= MAX_BARS
    if is_few and (are_changes or layout.across.grain == "weekday"):
        return "bars"
    is_in_time = layout.across.grain or (layout.split and layout.split.is_cohort)
    is_long = layout.across.size > (2 if is_in_time else MAX_BARS)
    return "line" if layout.across.places and is_long else "bars"


class _Planner:
    def __init__(
        self, question: str, evidence: Evidence, rows: Sequence[Row], facts: DataFacts
    ) -> None:
        self._question, self._facts = question, facts
        self._query = None if evidence.ends else facts.query(evidence.result)
        result = evidence.result if evidence.ends else facts.described(evidence.result)
        self._result, self._shape = result, shape_of(result)
        totals = total_rows(self._shape, rows)
        rows = [row for number, row in enumerate(rows) if number not in totals] or rows
        if totals and len(grouped_by(self._shape)) == 1:  # With more, a subtotal may be left.
            self._shape = replace(self._shape, has_totals=False)
        self._count, self._had_totals = len(rows), bool(totals)
        self._things = pluralised((self._shape.are_records and self._shape.noun) or "row")
        self._columns = columns.read(result, rows, self._query, facts)
        self._keys = list(self._columns.keys)
        self._measures = [m for m in self._columns.measures if {*m.values} - {None}]
        self._choice = Choice(question, self._shape, self._keys, self._measures)

    def plan(self, kind: str | None) -> Chart:
        measures = self._measures
        if not measures and not self._keys:
            raise AmaError("These rows hold no values to draw. Ask for others.")
        if not measures:
            return shapes.tally(self._keys[0], self._things)
        if len(measures[0].values) == 1:
            return self._one_row(kind)
        if kind == "histogram" or not (kind or self._keys or measures[1:]):
            return histogram(self._choice.main(measures), self._things, self._which_things())
        if kind == "scatter" or not (kind or self._keys or _may_name_groups(measures[0].values)):
            return self._scatter()
        if not self._keys:
            self._keys = [self._take_key()]
        return self._by_keys(kind)

    def _which_things(self) -> str:
        told = ResultWords(self._result, self._query, ())
        is_known = self._shape.are_records and self._shape.noun and not self._shape.is_cut
        return told.narrowing().around(self._things) if is_known else ""

    def _take_key(self) -> keys.Key:
        """For rows of numbers alone: the first of several columns, or else each row's place."""
        if not self._measures[1:]:
            return keys.named("row", range(1, len(self._measures[0].values) + 1))
        first = self._measures.pop(0)
        return keys.numbered(first.label, first.values)

    def _by_keys(self, kind: str | None) -> Chart:
        layout = arrange(self._keys, self._question, kind, len(self._measures))
        repeats = layout.across.size < len(layout.firsts)
        if not kind and layout.across.grain and layout.across.size > 2 and repeats:
            return self._scatter()
        if kind in ("pie", "shares", "stacked", "waterfall"):
            return self._parts(kind, layout)
        if kind == "line" and not layout.across.places:
            raise AmaError("A line needs dates or periods to run along. Try /chart bars.")
        if kind == "line" and repeats:
            raise AmaError(
                f"A line needs one value for each {layout.across.label}. "
                "Ask for totals, or try /chart scatter."
            )
        groups = self._choice.panels(layout)
        chart = self._grid(kind or _line_or_bars(layout, groups), layout, groups)
        return replace(chart, is_telling=len(self._keys) <= MAX_KEYS_OF_A_SUMMARY)

    def _scatter(self) -> Chart:
        measures, times = self._measures, [key for key in keys.in_one(self._keys) if key.places]
        names = [key for key in self._keys if not key.places]
        asked = list(filter(self._choice.is_asked_for, measures))
        measures = asked if asked[1:] else measures
        if measures[1:] and not (times and times[0].grain and times[0].size < self._count):
            across = keys.numbered(
                axis_label(measures[-2].label, measures[-2].unit), measures[-2].values
            )
        elif times:
            across = times[0]
        else:
            raise AmaError(
                "A scatter chart needs dates or a second column of numbers. Try /chart bars."
            )
        return shapes.scatter(across, measures[-1], keys.joined(names) if names else None)

    def _one_row(self, kind: str | None) -> Chart:
        """Its figures side by side."""
        asked = self._choice.is_asked_for
        family = max(
            families(self._measures), key=lambda f: (bool(f[1:]) and any(map(asked, f)), len(f))
        )
        if not family[1:]:
            raise AmaError(
                "A chart needs several figures of one kind. Ask for them by month or by kind, say."
            )
        parts = [(one.label, one.values[0] or 0) for one in family]
        label, notes = axis_label("value", family[0].unit), self._choice.not_drawn(family)
        if kind in ("pie", "shares", "stacked"):
            for one in family:
                wholes.check_parts(one, [sum(v for _, v in parts)], [name for name, _ in parts])
            wholes.check_no_total(parts, self._shape, None)
            if notes or any(
                one.field.operation != "stored" and not one.is_picked for one in family
            ):
                raise AmaError("These figures may not be the parts of one whole. Try /chart bars.")
            return shapes.simple("pie", "", label, parts)
        if kind not in (None, "bars"):
            raise AmaError(f"A {kind} chart needs several rows. Try /chart bars.")
        return shapes.simple("bars", "", label, parts, is_percent=family[0].is_percent, notes=notes)

    def _parts(self, kind: str, layout: Layout) -> Chart:
        summable = [one for one in self._measures if one.adds_up] or self._measures
        if kind in ("stacked", "shares"):
            summable = [one for one in summable if not self._choice.is_a_total(one)]
        measure = self._choice.main(summable, 0)
        alike = [
            one for one in summable if (one.nature, one.unit) == (measure.nature, measure.unit)
        ]
        family = next((f for f in families(alike) if measure in f and f[1:]), alike)
        if kind == "stacked" and not (layout.split or family[1:]):
            raise AmaError(
                "Stacked bars need parts to stack. Ask for a second breakdown, such as by month "
                "and by region, or try /chart pie."
            )
        if kind != "waterfall" and (layout.split or (family[1:] and kind != "pie")):
            stack = [measure] if layout.split else family
            return self._stacked("stacked" if kind == "stacked" else "shares", layout, stack)
        if layout.split:
            raise AmaError("A waterfall needs one figure for each step. Try /chart stacked.")
        return self._pie_or_waterfall(kind, layout, measure)

    def _pie_or_waterfall(self, kind: str, layout: Layout, measure: Measure) -> Chart:
        chart = self._grid("all", layout, [[measure]])
        values = chart.panels[0].series[0].values
        parts = [(n, v) for n, v in zip(chart.starred_names, values, strict=True) if v]
        sizes = replace(measure, values=[abs(value) for _, value in parts])
        checked = sizes if kind == "waterfall" else measure
        wholes.check_parts(checked, [sum(filter(None, sizes.values))], layout.names)
        wholes.check_no_total(parts, self._shape, None if self._had_totals else self._query)
        rest = wholes.remainder(measure, self._query, self._facts.database)
        label = chart.panels[0].label
        if kind == "waterfall":
            fall = shapes.waterfall(chart.x_label, label, shapes.folded(parts, MAX_BARS, rest), ())
            return replace(fall, notes=chart.notes)
        if not layout.across.places:
            parts.sort(key=lambda part: -part[1])
        slices = shapes.folded(parts, MAX_SLICES, rest)
        return shapes.simple("pie", chart.x_label, label, slices, notes=chart.notes)

    def _stacked(self, kind: str, layout: Layout, stack: list[Measure]) -> Chart:
        chart = self._grid(kind, layout, [stack])
        panel = chart.panels[0]
        sums = [tops[-1] for tops in layers(panel)]
        for measure in stack:
            wholes.check_parts(measure, sums, [series.name for series in panel.series])
        wholes.check_no_total(
            [(one.name, sum(one.known)) for one in panel.series], self._shape, self._query
        )
        wholes.check_apart(stack)
        is_split = layout.split and not wholes.are_shares(stack[0], sums)
        if is_split and wholes.remainder(stack[0], self._query, self._facts.database):
            raise AmaError(
                "These rows are only some of the parts, so a stack would fall short. "
                "Try /chart bars."
            )
        if kind == "stacked":
            return chart
        series = [
            replace(one, values=[v and 100 * v / s for v, s in zip(one.values, sums, strict=True)])
            for one in panel.series
        ]
        label = f"share of {stack[0].label if layout.split else 'the total'} (%)"
        return replace(chart, panels=[replace(panel, label=label, series=series, is_percent=True)])

    def _grid(self, kind: str, layout: Layout, groups: list[list[Measure]]) -> Chart:
        drawn = [measure for group in groups for measure in group]
        chart = grid(kind, layout, groups, self._choice.not_drawn(drawn), self._shape)
        if not self._query:
            return chart
        axis = self._columns.periods
        return Coverage(self._query, self._shape, axis, self._facts).marked(chart, layout, drawn)
