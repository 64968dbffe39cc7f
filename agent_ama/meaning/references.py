"""The columns and stored values that a user's words name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from agent_ama.corrections import ColumnRef
from agent_ama.profile.profiler import Profile
from agent_ama.profile.values import Stored
from agent_ama.sources.schema import Schema
from agent_ama.support.text import name_key, stems, topic_words
from agent_ama.vocabulary.names import name_hints

_QUOTES = "'\"`‘’“”"
_OF_A_TABLE = (
    re.compile(r"(?P<table>.+)(?:\.|['’]s? )(?P<column>.+)"),
    re.compile(r"(?i)(?P<column>.+) (?:in|of|on|from) (?P<table>.+)"),
)


def columns_named(words: str, schema: Schema) -> list[ColumnRef]:
    """`sku` in every table that has it, or in one: `sales.sku`, "the sku column in sales"."""
    readings = [("", words)]
    readings += [(m["table"], m["column"]) for form in _OF_A_TABLE if (m := form.fullmatch(words))]
    for is_bare, (table_words, column_words) in product((False, True), readings):
        tables = [t for t in schema.tables if _is_called(t.name, table_words)]
        found = [
            (table.name, column.name)
            for table in (tables if table_words else schema.offered)
            for column in table.columns
            if _is_called(_without_its_unit(column.name) if is_bare else column.name, column_words)
        ]
        if found:
            return found
    return []


def _without_its_unit(name: str) -> str:
    return name_hints(name).without_its_unit


def _is_called(name: str, words: str) -> bool:
    bare = re.sub(r"(?i)^(the|our) |^(column|table) | (column|field|table|sheet|file)$", "", words)
    return name_key(name) in (name_key(words), name_key(bare)) and bool(name_key(name))


def stored_as(words: str, profile: Profile) -> list[Stored]:
    """Wherever this value is stored. Its exact spelling wins, though a note cannot show spaces."""
    bare, after_its_noun = words.strip(_QUOTES), words.partition(" ")[2].strip(_QUOTES)
    for text in filter(None, (words, bare, after_its_noun)):
        stored = profile.values.exactly(text)
        exact = [one for one in stored if one.value.split() == text.split()]
        if exact or (stored and text == bare):
            return exact or stored
    return []


def stored_beside(words: str, others: Iterable[Stored], profile: Profile) -> list[Stored]:
    """A rare spelling may be missing from the index of their columns, or of the links to those."""
    database, value = profile.database, words.strip(_QUOTES)
    beside = [(one.table, one.column) for one in others]
    links = (link for link in profile.foreign_keys if (link.parent, *link.parent_columns) in beside)
    found = []
    for ref in dict.fromkeys((*beside, *((link.table, link.columns[0]) for link in links))):
        table, column = map(database.quote, ref)
        sql = f"SELECT 1 FROM {table} WHERE {column} = {database.literal(value)} LIMIT 1"
        if not profile.as_stored(ref).complete and (rows := database.probe(sql)) and rows.rows:
            found.append(Stored(*ref, value))
    return found


def with_their_copies(columns: Sequence[ColumnRef], schema: Schema) -> tuple[ColumnRef, ...]:
    """And the same columns in the views on them, and in the tables made from or into them."""
    found = dict.fromkeys(columns)
    for table, name in columns:
        own = (stored := schema.table(table)) and stored.column(name)
        found |= dict.fromkeys(ref for ref in (own.origins if own else ()) if schema.table(ref[0]))
    for other in schema.tables:
        for column in other.columns:
            tables = [table for table, name in found if name == column.name]
            is_shown = other.is_view and other.reads_any(tables)
            if is_shown or any(origin in found for origin in column.origins):
                found[other.name, column.name] = None
    return tuple(found)


@dataclass(frozen=True)
class Touched:
    """The `words` of a text that are names in the schema or stored values, and their tables."""

    words: set[str]
    tables: set[str]


def touched_by(profile: Profile, text: str) -> Touched:
    said, offered = topic_words(text), profile.schema.offered
    values = [match for match in profile.values.look_up(text) if match.exact]
    tables = {stored.table for match in values for stored in match.stored}
    for table in offered:
        names = (topic_words(name) for name in (table.bare_name, *(c.name for c in table.columns)))
        if len(offered) == 1 or any(words & said for words in names):
            tables.add(table.name)
    words = (said & profile.words).union(*(stems(match.words) for match in values))
    return Touched(words, tables)
