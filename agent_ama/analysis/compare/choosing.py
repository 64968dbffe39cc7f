"""Which two tables are meant, and which of them is the older."""

from collections.abc import Sequence
from itertools import combinations

from agent_ama.analysis.named_tables import choice_of, stored_tables, table_named
from agent_ama.errors import AmaError
from agent_ama.sources.files.derived.part_names import is_counter
from agent_ama.sources.schema import Schema, Table
from agent_ama.support.text import singular, stems
from agent_ama.vocabulary.column_words import NEWER, NO_THINGS, OLDER
from agent_ama.vocabulary.periods_in_names import periods_of, words_of

_MAX_TABLES = 200


def chosen(schema: Schema, names: Sequence[str]) -> list[Table]:
    stored = stored_tables(schema)
    if len(schema.tables) < 2:
        raise AmaError("It takes two tables to compare. Open both files, with --db before each.")
    if len(names) == 2:
        tables = [table_named(schema, name) for name in names]
        if tables[0] is tables[1]:
            raise AmaError(f"Both names are of {tables[0].name}. {choice_of(stored)}")
        return tables
    pairs = list(combinations(stored[:_MAX_TABLES], 2))
    if pairs[1:]:
        pairs = [(one, other) for one, other in pairs if are_named_alike(one.name, other.name)]
    if names or len(pairs) != 1:
        raise AmaError(f"Name two tables, the older first: /compare A B. {choice_of(stored)}")
    return older_first(pairs[0])


def are_named_alike(one: str, other: str) -> bool:
    """Whether nothing but a date, a number or a word such as "old" tells them apart."""
    ours, theirs = (
        {singular(word) for word in words_of(name) if not is_counter(word)} for name in (one, other)
    )
    return ours ^ theirs <= NO_THINGS | OLDER | NEWER


def older_first(tables: Sequence[Table]) -> list[Table]:
    periods = periods_of([table.name for table in tables])

    def age(table: Table) -> tuple[object, ...]:
        words = stems(table.name)
        return (
            periods[table.name].order if len(periods) == 2 else (),
            bool(words & NEWER) - bool(words & OLDER),
            [int(word) for word in words_of(table.name) if word.isdecimal()],
            table.file.stat().st_mtime if table.file and table.file.exists() else 0,
        )

    return sorted(tables, key=age)
