"""Fields of stored columns, and of results of which only names and cells are known."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell, Result
from agent_ama.meaning.columns import ColumnMeaning, Signs, meaning_of
from agent_ama.meaning.columns import Role as ColumnRole
from agent_ama.meaning.nouns import RECORD, thing_in
from agent_ama.meaning.periods import grain_in
from agent_ama.profile.columns import describe
from agent_ama.shape import Additivity, Field, Role, Shape
from agent_ama.sources.schema import Column
from agent_ama.vocabulary.names import name_hints

if TYPE_CHECKING:  # The prompt is drawn before any profile is made.
    from agent_ama.meaning.data_model import DataModel
_ROLES: dict[ColumnRole, Role] = {
    "key": "code", "code": "code", "label": "label", "flag": "flag", "measure": "figure",
    "date": "period", "period": "period",
}  # fmt: skip
_CELLS_LOOKED_AT = 200


def stored_field(ref: ColumnRef, model: "DataModel") -> Field:
    column = model.column(ref)
    field = replace(_field(ref[1], column), operation="stored", origins=(ref,))
    if column.role == "measure":
        additivity, rise = model.adding(ref).additivity, name_hints(ref[1]).rise
        symbol = model.table(ref[0]).symbol_of(ref[1])
        return replace(field, additivity=additivity, rise=rise, symbol=symbol)
    if column.role == "date":
        return replace(field, subject=re.sub(r"(.*ed) (at|on)$", r"date \1", field.subject))
    return replace(field, subject=_thing_named_by(ref, model) or field.subject)


def _field(name: str, column: ColumnMeaning) -> Field:
    role = _ROLES.get(column.role, "text")
    return Field(
        name,
        role,
        subject=name_hints(name).plain,
        unit=column.unit,
        symbol=column.symbol,
        grain=column.grain,
    )


def _thing_named_by(ref: ColumnRef, model: "DataModel") -> str:
    """A customer, for "Customer Name" and for the `name` or the `id` of a table of customers."""
    table, name = model.table(ref[0]), ref[1]
    if table.column(name).role not in ("key", "code", "label"):
        return ""
    if name == table.key or [name] == table.label or name in table.pointed_at:
        return thing_in(name) if table.noun == RECORD else table.noun
    parent = model.table(table.links[name]).noun if name in table.links else ""
    by_name = thing_in(name)
    is_short_for_it = parent.startswith(by_name) or len(by_name) < 4
    return parent if parent not in ("", RECORD) and is_short_for_it else by_name


def field_of_cells(name: str, cells: Sequence[Cell], *, is_first: bool = False) -> Field:
    """Judged as a stored column would be. It adds up only if its name says so."""
    sample = tuple(cells[:_CELLS_LOOKED_AT])
    filled = [cell for cell in sample if cell is not None]
    values = tuple(dict.fromkeys(filled))
    held = replace(describe(values, True, len(values) < len(filled)), sample=sample)
    column = meaning_of(Signs(Column(name, ""), held.kind, held, is_first))
    hints = name_hints(name)
    additivity: Additivity = "unknown"
    if (
        hints.is_rate
        or hints.is_level
        or hints.is_running
        or column.unit in ("percent", "fraction")
    ):
        additivity = "never"
    elif hints.is_flow or hints.is_quantity or hints.is_count:
        additivity = "sums"
    field = replace(_field(name, column), subject="", additivity=additivity, rise=hints.rise)
    return fitted(field, sample)


def fitted(field: Field, cells: Sequence[Cell]) -> Field:
    """What the cells show outranks what was expected of them."""
    filled = [cell for cell in cells[:_CELLS_LOOKED_AT] if cell is not None]
    if not filled or field.role in ("code", "flag") or (field.role == "period" and field.grain):
        return field
    if not any(isinstance(cell, str) for cell in filled):
        return replace(field, role="figure") if field.role in ("text", "label") else field
    if field.role == "figure" and field.unit in ("days", "duration"):
        return replace(field, unit="duration")  # Between two times, engines give an interval.
    if (grain := grain_in(cells, name_hints(field.name).grain)) is not None:
        return replace(field, role="period", grain=grain)
    return field


def shape_of(result: Result) -> Shape:
    """Its own; or, where no query was read, what its names and cells show."""
    if result.shape and len(result.shape.fields) == len(result.columns):
        return result.shape
    return Shape(
        tuple(
            field_of_cells(name, [row[at] for row in result.rows], is_first=at == 0)
            for at, name in enumerate(result.columns)
        )
    )
