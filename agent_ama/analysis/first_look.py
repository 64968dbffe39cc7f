"""A line on what the data holds, and three questions that fit it. No model is asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from agent_ama.events import Result
from agent_ama.meaning.nouns import RECORD
from agent_ama.meaning.tables import TableMeaning, own_tables
from agent_ama.settings import Settings
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema, Table
from agent_ama.support.text import counted, pluralised, shorten, spoken
from agent_ama.vocabulary.calendar import day_in, spelt

if TYPE_CHECKING:
    from agent_ama.profile.profiler import Profile

MAX_COUNTED_TABLES = 40
MAX_MAIN_TABLES = 20
_SMALL_SHARE = 0.005
# SQLite's dates are text, among which a blank or a word would sort first or last. So would
# MySQL's zero dates.
_IS_A_REAL_DATE = {"sqlite": "LIKE '____-__-__%'", "mysql": ">= '0001-01-01'"}
AT_A_GLANCE = Limits(timeout_seconds=0.15, counting_seconds=0)


def row_counts(database: Database, limits: Limits = AT_A_GLANCE) -> dict[str, int]:
    """Empty where counting would be slow, or a burden on a server."""
    tables = [table for table in database.schema().tables if not table.is_view]
    if database.is_server or not 0 < len(tables) <= MAX_COUNTED_TABLES:
        return {}
    return sizes_in(database.probe(counting_sql(database, tables), limits))


def counting_sql(database: Database, tables: Sequence[Table], at_most: int = 0) -> str:
    """A row for each table, with its name and its number of rows."""

    def count(name: str) -> str:
        rows = database.quote(name)
        rows = f"(SELECT 1 AS one FROM {rows} LIMIT {at_most}) AS t" if at_most else rows
        label = f"{database.literal(name)} AS {database.quote('Table')}"
        return f"SELECT {label}, COUNT(*) AS {database.quote('Row count')} FROM {rows}"

    return "\nUNION ALL ".join(count(table.name) for table in tables)


def sizes_in(counts: Result | None) -> dict[str, int]:
    return {str(name): int(size or 0) for name, size in counts.rows} if counts else {}


def summary(schema: Schema, sizes: Mapping[str, int]) -> str:
    names = [table.name for table in schema.tables if not table.is_view]
    names.sort(key=lambda name: -sizes.get(name, 0))
    text = counted(len(names), "table")
    if sizes:
        rows = sum(sizes.get(table.name, 0) for table in own_tables(schema))
        text += f", {counted(rows, 'row')}"
    return text + shorten(f": {', '.join(names)}", 150) if names else text


def main_tables(
    schema: Schema, sizes: Mapping[str, int], profile: "Profile | None" = None
) -> list[TableMeaning]:
    """Those best to ask about come first: dated amounts, then what is large and well linked."""
    tables = [t for t in schema.offered if not t.is_view and sizes.get(t.name, 1)]
    reshaped = {source for t in tables for column in t.columns for source, _ in column.origins}
    keys = profile.foreign_keys if profile else schema.foreign_keys
    links = Counter(name for key in keys for name in (key.table, key.parent))
    tables.sort(key=lambda table: (-sizes.get(table.name, 0), -links[table.name]))
    chosen = [
        TableMeaning(table, schema, profile)
        for table in [table for table in tables if table.name not in reshaped][:MAX_MAIN_TABLES]
    ]
    least = _SMALL_SHARE * max(sizes.values(), default=0)

    def interest(meaning: TableMeaning) -> int:
        if sizes.get(meaning.table.name, least) < least:
            return -1
        return sum(
            map(
                bool,
                (meaning.event_date, meaning.main_measures, meaning.measures or meaning.groups),
            )
        )

    return sorted(chosen, key=interest, reverse=True)


def readable(database: Database, table: Table, name: str, sql: str = "") -> str:
    """A column, or `sql` that stands for it, fit to be made text. MySQL makes a BIT a raw byte."""
    column, sql = table.column(name), sql or database.quote(name)
    is_bit = database.dialect == "mysql" and column and column.declared_type == "bit"
    return f"({sql} + 0)" if is_bit else sql


def number_sql(database: Database, table: Table, name: str, sql: str = "") -> str:
    """A measure, or `sql` for it, fit for arithmetic. SQLite lets words stand among numbers."""
    quoted, column = sql or database.quote(name), table.column(name)
    if database.dialect == "sqlite":
        return f"CASE WHEN TYPEOF({quoted}) <> 'text' THEN {quoted} END"
    return f"CAST({quoted} AS NUMERIC)" if column and column.declared_type == "money" else quoted


def span_sql(database: Database, table: str, column: str) -> str:
    quote = database.quote
    test = _IS_A_REAL_DATE.get(database.dialect)
    real = f" WHERE {quote(column)} {test}" if test else ""
    return (
        f"SELECT {database.literal(table)} AS {quote('Table')}, "
        f"{database.literal(column)} AS {quote('Dated by')}, "
        f"MIN({quote(column)}) AS {quote('Earliest')}, MAX({quote(column)}) AS {quote('Latest')} "
        f"FROM {quote(table)}{real}"
    )


def span_in(result: Result | None) -> str:
    """As in "Orders runs from 4 July 1996 to 6 May 1998, by OrderDate."."""
    if not result or result.rows[0][2] is None:
        return ""
    table, column, *ends = result.rows[0]
    first, last = (spelt(day) if (day := day_in(end)) else str(end) for end in ends)
    if spoken(str(column)) == "month" and first.startswith("1 ") and last.startswith("1 "):
        first, last = first[2:], last[2:]
    when = f"is all of {first}" if first == last else f"runs from {first} to {last}"
    return f"{table} {when}{'' if str(column).lower() == 'date' else f', by {column}'}."


def are_suggestions_wanted() -> bool:
    return not Settings().is_off("AMA_SUGGESTIONS")


def suggestions(
    schema: Schema, sizes: Mapping[str, int], profile: "Profile | None" = None
) -> list[str]:
    tables = main_tables(schema, sizes, profile)
    questions = [next(kind(tables), "") for kind in (_by_group, _highest, _by_month)]
    for first in tables[:1]:
        questions += [
            f"How many {_rows(first)} are there?",
            f"Show some {_rows(first)}",
            f"Describe the {first.table.name} table",
        ]
    return list(filter(None, questions))[:3]


def _rows(meaning: TableMeaning) -> str:
    is_a_thing = meaning.noun != RECORD
    return pluralised(meaning.noun) if is_a_thing else f"rows of {meaning.table.name}"


def _figure(meaning: TableMeaning) -> str:
    """A total where one has a meaning, else a count of things, else an average."""
    rows = _rows(meaning)
    is_a_thing = not rows.startswith("rows of ")
    where = f" of {rows}" if is_a_thing else f" in {meaning.table.name}"
    where = where if meaning.schema.offered[1:] else ""
    if meaning.amount:
        name = spoken(meaning.amount)
        return f"the total {'amount' if name == 'total' else name.removeprefix('total ')}{where}"
    if meaning.main_measures and not is_a_thing:
        return f"the average {spoken(meaning.main_measures[0])}{where}"
    return f"the number of {rows}"


def _by_group(tables: Sequence[TableMeaning]) -> Iterator[str]:
    for meaning in tables:
        for group in (spoken(name) for name in meaning.groups if not name.startswith("column_")):
            if (figure := _figure(meaning)).startswith("the number of"):
                yield f"How many {_rows(meaning)} are there for each {group}?"
            else:
                yield f"What is {figure} for each {group}?"


def _highest(tables: Sequence[TableMeaning]) -> Iterator[str]:
    for meaning in tables:
        for measure in meaning.main_measures:
            yield f"Which 5 {_rows(meaning)} have the highest {spoken(measure)}?"


def _by_month(tables: Sequence[TableMeaning]) -> Iterator[str]:
    for meaning in tables:
        if not meaning.event_date:
            continue
        ends = meaning.held(meaning.event_date).date_range
        if not ends or ends[0][:7] != ends[1][:7]:
            yield f"Plot {_figure(meaning)} by month"
