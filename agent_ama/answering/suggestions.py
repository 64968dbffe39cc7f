"""A line on what the data holds, and three questions that fit it. No model is asked."""

import re
from collections.abc import Mapping

from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Column, Schema, Table
from agent_ama.support.text import counted, plural, shorten, singular, spoken

MAX_COUNTED_TABLES = 40
_AT_A_GLANCE = Limits(timeout_seconds=0.15, counting_seconds=0)
_NUMERIC = re.compile(r"(?i)int|real|floa|doub|dec|num|money")
_MEASURES = (
    "revenue|sales|amount|total",
    "price|cost|value|salary|freight",
    "quantity|count|increase",
)
_GROUPS = ("category|type|genre|status|rating|department", "country|region|state|city")
_NO_MEASURE = re.compile(r"\b(id|code|key|no|number|year|zip|phone|date|time|latitude|longitude)\b")


def row_counts(database: Database, limits: Limits = _AT_A_GLANCE) -> dict[str, int]:
    """Empty where counting would be slow, or a burden on a server."""
    names = [table.name for table in database.schema().tables if not table.is_view]
    if database.is_server or not 0 < len(names) <= MAX_COUNTED_TABLES:
        return {}
    counts = ", ".join(f"(SELECT COUNT(*) FROM {database.quote(name)})" for name in names)
    found = database.probe(f"SELECT {counts}", limits)
    return {n: int(c or 0) for n, c in zip(names, found.rows[0], strict=True)} if found else {}


def summary(schema: Schema, sizes: Mapping[str, int]) -> str:
    names = [table.name for table in schema.tables if not table.is_view]
    names.sort(key=lambda name: -sizes.get(name, 0))
    text = counted(len(names), "table")
    if sizes:
        rows = sum(sizes.get(table.name, 0) for table in schema.tables if not table.is_derived)
        text += f", {counted(rows, 'row')}"
    return text + shorten(f": {', '.join(names)}", 150) if names else text


def suggestions(schema: Schema, sizes: Mapping[str, int]) -> list[str]:
    parents = {fk.parent for fk in schema.foreign_keys}
    tables = [t for t in schema.offered if not t.is_view and sizes.get(t.name, 1)]
    tables = sorted(tables, key=lambda table: -sizes.get(table.name, len(table.columns)))[:20]
    things = sorted(tables, key=lambda table: table.name not in parents)

    def named(table: Table) -> str:
        """A file's name, such as q3_export, says nothing of what a row is."""
        is_a_thing = schema.foreign_keys or singular(table.name) != table.name
        return plural(table.bare_name) if is_a_thing else f"rows of {table.name}"

    questions = [
        next(
            (
                f"How many {named(t)} are there for each {spoken(c.name)}?"
                for t in things
                if (c := _group(t))
            ),
            "",
        ),
        next(
            (
                f"Which 5 {named(t)} have the highest {spoken(c.name)}?"
                for t in things
                if (c := _measure(t))
            ),
            "",
        ),
        next((f"Plot the number of {named(t)} by month" for t in tables if _has_a_date(t)), ""),
        *(f"How many {named(table)} are there?" for table in things[:1]),
        *(f"Show some {named(table)}" for table in things[:1]),
        *(f"Describe the {table.name} table" for table in things[:1]),
    ]
    return list(filter(None, questions))[:3]


def _best(columns: list[Column], wishes: tuple[str, ...]) -> Column | None:
    fits = (c for wish in wishes for c in columns if re.search(rf"\b({wish})$", spoken(c.name)))
    return next(fits, None)


def _group(table: Table) -> Column | None:
    return _best([c for c in table.columns if c.name.lower() != table.name.lower()], _GROUPS)


def _measure(table: Table) -> Column | None:
    numbers = [
        c
        for c in table.columns
        if _NUMERIC.search(c.declared_type) and not _NO_MEASURE.search(spoken(c.name))
    ]
    return _best(numbers, _MEASURES)


def _has_a_date(table: Table) -> bool:
    names = (spoken(column.name) for column in table.columns)
    return any(re.search(r"\bdate$|\b(created|placed) at$", n) and "birth" not in n for n in names)
