"""A line on what the data holds, and three questions that fit it. No model is asked."""

from collections.abc import Mapping, Sequence

from agent_ama.analysis.gist import Gist
from agent_ama.analysis.questions import questions_about
from agent_ama.events import Result
from agent_ama.meaning.tables import TableMeaning, own_tables
from agent_ama.settings import Settings
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema, Table
from agent_ama.support.text import counted, shorten, spoken
from agent_ama.vocabulary.calendar import day_in, spelt

MAX_COUNTED_TABLES = 40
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


def main_tables(schema: Schema, sizes: Mapping[str, int]) -> list[TableMeaning]:
    return Gist(schema, sizes).tables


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


def suggestions(schema: Schema, sizes: Mapping[str, int]) -> list[str]:
    """Those of `/overview`, as far as names and declared links tell."""
    return questions_about(Gist(schema, sizes))
