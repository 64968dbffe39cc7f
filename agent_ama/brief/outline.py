"""The data as the embedded model reads it: in a short query's names, and in few tokens."""

import re
from collections.abc import Sequence

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.names import names_of
from agent_ama.profile.hints import hints_on
from agent_ama.profile.schema_text import MAX_COMMENT_CHARACTERS, Detail
from agent_ama.profile.secret_columns import is_personal
from agent_ama.profile.type_text import type_text
from agent_ama.sources.schema import Column, Table
from agent_ama.support.text import shorten

MAX_LISTED_VALUES = 14
MAX_LIST_CHARACTERS = 200
MAX_EXAMPLE_CHARACTERS = 20
_CLOCK = re.compile(r"\d\d:\d\d(:\d\d)?")


def outline(model: DataModel, tables: Sequence[Table], detail: Detail) -> str:
    """A line for each table: `orders(id key, client > clients, placed date*, status [New|Sent])`.

    The star marks the date on which each row happened.
    """
    return "\n".join(_line(model, table, detail) for table in tables)


def _line(model: DataModel, table: Table, detail: Detail) -> str:
    names = names_of(model)
    parts = [
        f"{names.of_column[table.name, column.name]} {_about(model, table, column, detail)}".strip()
        for column in table.columns
    ]
    for name, measure in names.formulas(table.name).items():
        if measure.columns[0][0] == table.name:
            parts.append(
                f"{name} = {measure.formula.format(*map(names.of_column.get, measure.columns))}"
            )
    caption = "" if model.profile.private else table.caption
    remarks = [*(() if table.lines else (table.comment, caption)), *hints_on(model.profile, table)]
    remark = "; ".join(_short(text) for text in remarks if text and detail)
    return f"{names.of_table[table.name]}({', '.join(parts)})" + (f" -- {remark}" if remark else "")


def _about(model: DataModel, table: Table, column: Column, detail: Detail) -> str:
    ref, names = (table.name, column.name), names_of(model)
    held, declared = model.profile.column(ref), column.declared_type.lower()
    meaning = model.table(table.name)
    if parent := meaning.links.get(column.name):
        return f"> {names.of_table[parent]}"
    if held.kind == "secret" or table.is_view:
        return ""
    if held.kind == "date":
        return "date*" if column.name == meaning.event_date and meaning.dates[1:] else "date"
    if declared == "interval":
        return "duration"
    if declared == "time" or (held.texts and all(map(_CLOCK.fullmatch, held.texts[:20]))):
        return "time"
    if column.name == meaning.key and meaning.label != [column.name]:
        return "key"
    kind = _values(model, table, column, detail) or _as_a_measure(model, ref)
    return f"{kind} ({_short(column.comment)})" if column.comment and detail else kind


def _as_a_measure(model: DataModel, ref: ColumnRef) -> str:
    found = (one for one in model.measures(ref[0]) if one.columns == (ref,) and not one.note)
    measure = next(found, None)
    if not measure:
        return ""
    return f"({measure.name})" if measure.operation == "sum" else "(repeats)"


def _values(model: DataModel, table: Table, column: Column, detail: Detail) -> str:
    profile, ref = model.profile, (table.name, column.name)
    held = profile.column(ref)
    if listed := listed_values(model, ref, detail):
        return f"[{'|'.join(listed)}]"
    may_list = bool(detail) and not profile.private
    if kind := type_text(profile, table, column, may_list=may_list):
        return "[TRUE|FALSE]" if kind.startswith("bool") else kind
    if held.kind == "integer" and held.complete and set(held.values) == {0, 1} and held.repeats:
        return "[0|1]"
    if held.kind != "text" or is_personal(column.name):
        return ""
    if detail != Detail.EXAMPLES or profile.private or model.table(table.name).is_key(column.name):
        return ""
    example = next(text for text in held.texts if text not in held.stand_ins)
    return f"[{' '.join(example.split())[:MAX_EXAMPLE_CHARACTERS]}|...]"


def listed_values(model: DataModel, ref: ColumnRef, detail: Detail) -> list[str]:
    """All the values of a column that has few, if they are to be shown. Else none."""
    held = model.profile.column(ref)
    is_open = detail and not (model.profile.private or is_personal(ref[1]))
    if not (is_open and held.kind == "text" and held.complete) or ref in model.profile.linked:
        return []
    most = MAX_LISTED_VALUES if held.repeats else MAX_LISTED_VALUES // 2
    text = "".join(held.texts[: most + 1])
    is_short = len(held.values) <= most and len(text) <= MAX_LIST_CHARACTERS
    return sorted(held.texts) if is_short and not re.search(r"[|\n]", text) else []


def _short(text: str) -> str:
    return shorten(" ".join(text.split()), MAX_COMMENT_CHARACTERS)
