"""The schema as the model reads it, in two unlike forms so that a second try errs differently."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum

from agent_ama.corrections import ColumnRef
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.hints import hints_on
from agent_ama.profile.profiler import Profile
from agent_ama.profile.secret_columns import is_personal
from agent_ama.profile.type_text import MAX_LIST_CHARACTERS, MAX_LISTED_VALUES, type_text
from agent_ama.sources.dialects import literal
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Column, ForeignKey, Table
from agent_ama.support.text import shorten, spoken

MAX_EXAMPLE_CHARACTERS = 24
MAX_COMMENT_CHARACTERS = 100
_ABOUT_A_PERSON = re.compile(r"(first|last|full|sur|given|family|user|contact) ?name|note|comment")
_WRITTEN_DATE = re.compile(r"\b\d{1,4}[/.-]\w{1,3}[/.-]\d{2,4}\b")
_LONG_CODE = re.compile(r"(?=(.*\d){4})[\w .+/-]{9,}")


class Detail(IntEnum):
    NAMES = 0
    LISTS = 1
    EXAMPLES = 2


def annotated(
    profile: Profile,
    tables: Sequence[Table],
    detail: Detail,
    *,
    shapes: bool = False,
    descriptions: Mapping[ColumnRef, str] | None = None,
) -> str:
    """One line a table, with what its columns hold, then the joins.

    With `shapes`, for text that leaves the computer, no one record's value serves as an example.
    """
    lines = []
    for table in tables:
        columns = ", ".join(
            _annotated_column(profile, table, column, detail, shapes)
            + _comment(column.comment, detail)
            + _comment((descriptions or {}).get((table.name, column.name), ""), detail)
            for column in table.columns
        )
        name = profile.database.quote(table.name)
        if table.is_view:
            name = f"view {name}"
        lines.append(f"{name}({columns}){_comment(table.comment, detail)}")
        if not profile.private:
            lines[-1] += _comment(table.caption, detail)
        if hints := hints_on(profile, table):
            lines[-1] += f" /* {'; '.join(hints)} */"
    if foreign_keys := _foreign_keys_among(profile, tables):
        lines += ["Joins:", *(join_condition(profile.database, fk) for fk in foreign_keys)]
    return "\n".join(lines)


def _comment(text: str, detail: Detail) -> str:
    words = " ".join(text.replace("*/", "").split())
    return f" /* {shorten(words, MAX_COMMENT_CHARACTERS)} */" if words and detail else ""


def as_definitions(profile: Profile, tables: Sequence[Table]) -> str:
    """CREATE TABLE statements: the form that models have seen most."""
    quote = profile.database.quote
    foreign_keys = _foreign_keys_among(profile, tables)
    statements = []
    for table in tables:
        parts = []
        for column in table.columns:
            part = f"{quote(column.name)} {column.declared_type.partition('(')[0]}".rstrip()
            if table.primary_key == (column.name,):
                part += " PRIMARY KEY"
            for fk in foreign_keys:
                if fk.table == table.name and column.name in fk.columns:
                    target = fk.parent_columns[fk.columns.index(column.name)]
                    part += f" REFERENCES {quote(fk.parent)}({quote(target)})"
            parts.append(part)
        statements.append(f"CREATE TABLE {quote(table.name)} ({', '.join(parts)});")
    return "\n".join(statements)


def join_condition(database: Database, fk: ForeignKey) -> str:
    quote = database.quote
    return " AND ".join(
        f"{quote(fk.table)}.{quote(column)} = {quote(fk.parent)}.{quote(target)}"
        for column, target in zip(fk.columns, fk.parent_columns, strict=True)
    )


def _foreign_keys_among(profile: Profile, tables: Sequence[Table]) -> list[ForeignKey]:
    names = {table.name for table in tables}
    return [fk for fk in profile.foreign_keys if fk.table in names and fk.parent in names]


def _annotated_column(
    profile: Profile, table: Table, column: Column, detail: Detail, shapes: bool
) -> str:
    name = profile.database.quote(column.name)
    if table.primary_key == (column.name,):
        name += " PK"
    held = profile.column((table.name, column.name))
    may_list = detail != Detail.NAMES and not profile.private
    if held.kind != "secret" and (kind := type_text(profile, table, column, may_list=may_list)):
        return f"{name} {kind}"
    if detail == Detail.NAMES or is_personal(column.name):
        return name
    if profile.private:
        return f"{name} {held.kind}" if held.kind in ("date", "text", "numeric text") else name
    if held.kind == "binary":
        return f"{name} blob"
    if held.kind == "date":
        if not held.date_range:
            return f"{name} [{literal(held.texts[0])}, ...]"
        first, last = held.date_range
        return f"{name} [{literal(first)} to {literal(last[:10])}]"
    if held.kind == "integer" and held.complete and set(held.values) == {0, 1} and held.repeats:
        return f"{name} [0, 1]"
    is_link = (table.name, column.name) in profile.linked
    if held.kind not in ("text", "numeric text") or is_link:
        return name
    example = next(text for text in held.texts if text not in held.stand_ins)
    # The look of a date decides how to filter on it, so that example is always given.
    is_a_date = bool(re.search(r"date|time", spoken(column.name)))
    is_private = shapes and not is_a_date and _tells_of_one_record(column, held, example)
    short = held.complete and len(held.values) <= (MAX_LISTED_VALUES if held.kind == "text" else 2)
    if short and not (is_private and _is_a_code(example) and _LONG_CODE.fullmatch(example)):
        listing = ", ".join(sorted(map(literal, held.values)))
        if len(listing) <= MAX_LIST_CHARACTERS:
            return f"{name} [{listing}]"
    if detail != Detail.EXAMPLES and not is_a_date:
        return name
    if is_private:
        return f"{name} like {_shape(example)}" if _is_a_code(example) else name
    return f"{name} [{literal(shorten(example, MAX_EXAMPLE_CHARACTERS))}, ...]"


def _tells_of_one_record(column: Column, held: ColumnProfile, example: str) -> bool:
    """A value that many rows share is a category, and shows how the others are spelt."""
    cells = [cell for cell in held.sample if cell is not None]
    is_a_category = len(set(cells)) <= len(cells) / 2
    if _WRITTEN_DATE.search(example):
        return False
    return not is_a_category or bool(_ABOUT_A_PERSON.search(spoken(column.name)))


def _is_a_code(text: str) -> bool:
    return sum(map(str.isdigit, text)) > len(text) / 3


def _shape(code: str) -> str:
    """`DE-0412` is `AA-9999`."""
    shape = re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "A", code))
    return shorten(shape, MAX_EXAMPLE_CHARACTERS)
