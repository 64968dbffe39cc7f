"""Call each figure and group what the query called it, unless that belies what it computes."""

import re
from dataclasses import replace

from agent_ama.shape import Field, Shape
from agent_ama.sources.query import Query
from agent_ama.support.text import singular, stems
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.sentences.figures import is_plural

_OPERATIONS = {
    "sum": "total|sum( of)?",
    "count": "total( number of)?|number of|num|n|count( of)?",
    "distinct": "total( number of)?|number of|num|n|count( of)?|distinct|unique",
    "average": "average|avg|mean",
    "median": "median",
    "lowest": "lowest|min|minimum",
    "highest": "highest|max|maximum",
}
_ANY_OPERATION = re.compile(r"\b(total|sum|average|avg|mean|median|min(imum)?|max(imum)?|per)\b")
_SAY_NOTHING = stems("total sum count cnt num number value val result name label key row record")
_LITTLE = 2


def with_aliases(shape: Shape, query: Query) -> Shape:
    outputs = query.outputs() or []
    if len(outputs) != len(shape.fields):
        return shape
    stored = {
        frozenset(stems(column.name)): (table.name, column.name)
        for table in query.tables()
        for column in table.columns
    }
    things = {frozenset(stems(table.bare_name)) for table in query.schema.tables}
    if len(own_tables := query.tables()) == 1:
        things.discard(frozenset(stems(own_tables[0].bare_name)))
    has_codes = any(field.role == "code" for field in shape.fields)

    def called(field: Field, alias: str) -> Field:
        name = name_hints(alias).plain if re.fullmatch(r"[^\W\d][\w ]+", alias) else ""
        if len(name) <= _LITTLE or stems(name) <= _SAY_NOTHING or field.filters:
            return field
        if field.role == "label" and field.operation == "stored":
            is_free = not has_codes and field.subject not in ("first", "last")
            is_new = all(stems(name) != stems(column) for _, column in field.origins)
            kind = re.sub(r" name$", "", name)
            return replace(field, subject=singular(kind)) if is_free and is_new else field
        if not field.is_figure:
            return field
        if field.operation not in _OPERATIONS:
            is_a_rate = field.unit in ("percent", "fraction") and field.operation != "stored"
            bare = re.sub(r" (percent(age)?|pct)$", "", name)
            return replace(field, called=bare) if is_a_rate and " " in bare else field
        own = _OPERATIONS[field.operation]
        bare = re.sub(rf"^({own}) | ({own})$", "", name)
        words = frozenset(stems(bare))
        is_another = words in stored and stored[words] not in field.origins
        if field.operation in ("count", "distinct"):
            is_another = words in things and words != stems(field.subject)
            is_another &= field.subject not in ("", "record") and not words & stems(field.subject)
        if is_another or _ANY_OPERATION.search(bare) or re.search(r"\b\d", bare):
            return field
        return _as(field, bare)

    aliases = (output.alias for output in outputs)
    return replace(shape, fields=tuple(map(called, shape.fields, aliases)))


def _as(field: Field, bare: str) -> Field:
    """The operation is always said, by code: an `AVG` called "price" is the average price."""
    hints, (first, *_), last = name_hints(bare), bare.split(), bare.rpartition(" ")[2]
    are_things = singular(last) != last or (singular(first) != first and last.endswith(("d", "en")))
    if field.operation in ("count", "distinct"):
        is_new = are_things and stems(bare) != stems(field.subject)
        return replace(field, called=f"number of {bare}") if is_new else field
    if field.operation != "sum":
        return replace(field, subject=bare) if field.subject else field
    if hints.is_rate or hints.is_percent or stems(bare) <= _SAY_NOTHING:
        return field
    if field.unit in bare.split():  # "Delay minutes" need no "minutes" after each.
        return replace(field, subject=bare, called=f"total {bare}", unit="")
    if not are_things or field.unit or hints.is_money:
        return replace(field, subject=bare)
    # Only the column can say that "grants" are so many, and not so much.
    own = name_hints(field.subject)
    are_counted = own.is_count or own.is_quantity or is_plural(field.subject)
    return replace(field, subject=bare, called=f"{'number of' if are_counted else 'total'} {bare}")
