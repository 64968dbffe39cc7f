"""Sort a result's columns into keys and measures."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from agent_ama.events import Cell, Result, Row
from agent_ama.outputs.charts import keys
from agent_ama.outputs.charts.chronology import in_time
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.measures import Measure, parts_of
from agent_ama.outputs.data_facts import DataFacts
from agent_ama.outputs.plain import one_line
from agent_ama.sources.query import Query
from agent_ama.support.text import spoken
from agent_ama.wording.cells import LABELS
from agent_ama.wording.summary import column_labels

MIN_PERIODS_ACROSS = 3
_ORDINAL = re.compile(
    r"\b(day|week|month|quarter|year|period)s? (since|after|offset|index)\b|^period$"
)
_PERCENT = re.compile(r"(?i)\b(?:pct|perc|percent|percentage)\b|%")


@dataclass(frozen=True)
class Columns:
    """`time_parts` is all that the periods among the keys are computed from."""

    keys: Sequence[Key]
    measures: Sequence[Measure]
    time_parts: Sequence[exp.Expr] = ()


def labels_of(result: Result, query: Query | None) -> list[str]:
    labels = column_labels(result, query, prefer_aliases=True)
    return [
        one_line(
            _PERCENT.sub("fraction", label)
            if query and output and _PERCENT.search(label) and _is_a_fraction(query, output)
            else re.sub(r"\bpct\b", "%", label)
        )
        for label, output in zip(labels, _outputs(result, query), strict=True)
    ]


def _is_a_fraction(query: Query, output: exp.Expr) -> bool:
    """Whether it is one thing over another, and is nowhere multiplied by a hundred."""
    parts = parts_of(query, output)
    names = [spoken(part.name) for part in parts if isinstance(part, exp.Column)]
    is_scaled = any(part.is_number and float(part.to_py()) not in (0, 1, -1) for part in parts)
    is_divided = any(isinstance(part, exp.Div) for part in parts)
    is_of_flags = not names and any(isinstance(part, exp.Avg) for part in parts)
    return (is_divided or is_of_flags) and not is_scaled and not any(map(_PERCENT.search, names))


def read(result: Result, rows: Sequence[Row], query: Query | None, facts: DataFacts) -> Columns:
    labels = labels_of(result, query)
    outputs = _outputs(result, query)
    has_cohorts = any("cohort" in label.lower() for label in labels)
    found: list[Key] = []
    measures: list[Measure] = []
    time_parts: list[exp.Expr] = []
    periods = []
    for label, output, cells in zip(labels, outputs, zip(*rows, strict=True), strict=True):
        parts = parts_of(query, output) if query and output else []
        is_merged = any(isinstance(part, exp.Sum | exp.Count | exp.Avg) for part in parts)
        filled = [cell for cell in cells if cell is not None]
        if not filled:
            continue
        is_number = all(isinstance(c, int | float) and not isinstance(c, bool) for c in filled)
        is_ordinal = _ORDINAL.search(label)
        is_an_id = LABELS.search(label) or (query and output and _is_a_link(query, output))
        if not is_merged and (key := keys.period(label, cells, has_cohorts=has_cohorts)):
            found.append(key)
            time_parts += parts
            periods.append((key, cells, output))
        elif not is_number or (is_an_id and not (is_merged or is_ordinal)):
            found.append(keys.named(label, cells))
        elif not is_merged and (is_ordinal or _is_grouped_by(parts)):
            found.append(keys.numbered(label, list(map(_finite, cells))))
        else:
            measure = Measure(label, list(map(_finite, cells)), output, parts)
            if query and measure.nature != "percentage":
                unit = facts.unit(query, parts, is_money=measure.nature == "money")
                measure = replace(measure, unit=one_line(unit))
            measures.append(measure)
    if len(periods) == 1 and not (periods[0][0].is_dated or has_cohorts):
        found[found.index(periods[0][0])] = in_time(*periods[0], query, facts)
    return _lengthened(Columns(found, measures, time_parts))


def _outputs(result: Result, query: Query | None) -> Sequence[exp.Expr | None]:
    """Where a `*` hides them, columns of the same names, placed so that they can be traced."""
    if not query:
        return [None] * len(result.columns)
    if (outputs := query.outputs()) and len(outputs) == len(result.columns):
        return outputs
    given = {output.alias_or_name: output for output in query.tree.selects}
    columns = [exp.column(name, quoted=True) for name in result.columns]
    for column in columns:
        column.parent = query.tree
    return [given.get(column.name, column) for column in columns]


def _is_a_link(query: Query, output: exp.Expr) -> bool:
    links = {(key.table, column) for key in query.schema.foreign_keys for column in key.columns}
    return query.stored_column(output) in links


def _finite(cell: Cell) -> float | None:
    return float(cell) if cell is not None and math.isfinite(float(cell)) else None


def _is_grouped_by(parts: Sequence[exp.Expr]) -> bool:
    select = parts[0].parent_select if parts else None
    is_computed = any(isinstance(part, exp.AggFunc | exp.Window | exp.Query) for part in parts)
    return bool(select and select.args.get("group")) and not is_computed


def _lengthened(columns: Columns) -> Columns:
    """A column for each month becomes a row for each, so that time can run along an axis."""
    months = [measure for measure in columns.measures if keys.period("", [measure.label])]
    if len(months) < MIN_PERIODS_ACROSS or any(key.grain for key in columns.keys):
        return columns
    when = keys.period("", [month.label for month in months for _ in month.values])
    if not when:
        return columns
    names = [Key(key.label, [*key.names] * len(months)) for key in columns.keys]
    values = [value for month in months for value in month.values]
    measure = replace(months[0], label=min(months[0].inputs, default="value"), values=values)
    if len({frozenset(month.inputs) for month in months}) > 1 or months[0].has(exp.Count):
        measure = replace(measure, label="number" if months[0].has(exp.Count) else "value")
    return Columns([replace(when, label=when.grain), *names], [measure])
