"""Sort a result's columns into keys and measures."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.arithmetic import SECONDS_IN
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.charts import keys
from agent_ama.outputs.charts.chronology import in_time
from agent_ama.outputs.charts.keys import Key
from agent_ama.outputs.charts.measures import Measure
from agent_ama.outputs.column_names import labels_of as labels_of
from agent_ama.outputs.plain import one_line
from agent_ama.shape import Field
from agent_ama.sources.query import Query
from agent_ama.vocabulary.names import name_hints

MIN_PERIODS_ACROSS = 3
_ORDINAL = re.compile(
    r"\b(day|week|month|quarter|year|period)s? (since|after|offset|index)\b|^period$"
)


@dataclass(frozen=True)
class Columns:
    """`periods` are the positions in the result of the keys that are periods."""

    keys: Sequence[Key]
    measures: Sequence[Measure]
    periods: Sequence[int] = ()


def read(result: Result, rows: Sequence[Row], query: Query | None, facts: DataFacts) -> Columns:
    labels, shape = labels_of(result, query), shape_of(result)
    has_cohorts = any("cohort" in label.lower() for label in labels)
    found: dict[int, Key] = {}
    measures: list[Measure] = []
    columns = list(zip(*rows, strict=True))
    for at, (label, field, cells) in enumerate(zip(labels, shape.fields, columns, strict=True)):
        if has_cohorts and field.grain in ("month number", "quarter number"):
            field = replace(field, role="code")  # Beside cohorts, month 1 is not January.
        if field.is_key and field.has("count", "distinct") and _is_decided(cells, found.values()):
            field = replace(field, is_key=False)  # A cohort's size is grouped by only to be shown.
        if key := _key(label, field, cells):
            found[at] = key
        elif any(cell is not None for cell in cells):
            measures.append(_measure(label, field, at, cells))
    periods = [at for at, key in found.items() if key.grain]
    if len(periods) == 1 and not (found[at := periods[0]].is_dated or has_cohorts):
        starts = facts.starts(query, at) if query else {}
        found[at] = in_time(found[at], columns[at], starts, shape)
    return _lengthened(Columns(list(found.values()), measures, periods))


def _is_decided(cells: Sequence[Cell], by: Iterable[Key]) -> bool:
    return any(len(set(zip(key.names, cells, strict=True))) == key.size for key in by)


def _key(label: str, field: Field, cells: Sequence[Cell]) -> Key | None:
    filled = [cell for cell in cells if cell is not None]
    is_merged = field.has("sum", "count", "distinct", "average")
    if not filled or (is_merged and field.is_figure and not isinstance(filled[0], str)):
        return None
    if key := keys.period(label, cells, field):
        return key
    if not all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in filled):
        return keys.named(label, cells, field)
    if _ORDINAL.search(label) or (field.is_key and field.role != "code"):
        return keys.numbered(label, list(map(_finite, cells)), field.unit)
    return keys.named(label, cells, field) if field.role == "code" else None


def _measure(label: str, field: Field, position: int, cells: Sequence[Cell]) -> Measure:
    """A fraction is drawn as the percentage that the table shows."""
    scale = 100 if field.unit == "fraction" else 1
    values = [value and value * scale for value in map(_finite, cells)]
    unit = "%" if scale == 100 and not name_hints(label).is_percent else one_line(field.symbol)
    if field.unit in SECONDS_IN and not name_hints(label).time_unit:
        unit = field.unit
    return Measure(label, values, field, position, unit)


def _finite(cell: Cell) -> float | None:
    return float(cell) if cell is not None and math.isfinite(float(cell)) else None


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
    is_a_count = months[0].field.has("count", "distinct")
    measure = replace(
        months[0], label=min(months[0].inputs, default="value").lower(), values=values
    )
    if len({frozenset(month.inputs) for month in months}) > 1 or is_a_count:
        measure = replace(measure, label="number" if is_a_count else "value")
    return Columns([replace(when, label=when.grain), *names], [measure])
