"""Why a question that an earlier release saved may give another figure on the same file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.knowledge.changed_columns import columns_read, values_of
from agent_ama.knowledge.shapes import kind_of
from agent_ama.sources.as_read import AsideRow
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Column, Table
from agent_ama.sources.splices import in_place_of, spliced
from agent_ama.store.format import Asking
from agent_ama.support.compare import same_rows
from agent_ama.support.text import counted, listed
from agent_ama.vocabulary.amounts import is_amount
from agent_ama.vocabulary.periods_in_names import periods_of

_FIRST_DAY = "as its first day"
# By what the reader now says of a column, what 0.2.0 did otherwise.
_BY_COMMENT = {
    "local time": "now keeps its local times, which were turned into UTC or left as text",
    _FIRST_DAY: "now holds the first day of each period, where it held its name",
    "a time of day": "now holds times of day, not text",
    "a duration": "now holds durations, not text",
    "R is negative": "now holds numbers with a sign for CR or DR, not text",
    "[円元원￥]": "now holds numbers, not text",
}
_CODE_LIKE_A_NUMBER = re.compile(r"\d+\.\d*0|[\d.,]+m")
_VARIES = re.compile(r"(?i)current_|\b(now|today|age|random|uuid)\(|\bsample\b")
_MAKE_TEXT = (exp.DPipe, exp.Concat, exp.GroupConcat)


def with_periods_as_dates(sql: str, database: Database) -> str:
    """`month = 'October 2026'`, where that column has come to hold 2026-10-01."""
    query = Query.parse(sql, database.known_schema, database.dialect)
    splices = []
    for node, _, column in columns_read(query) if query else ():
        test = node.parent
        if _FIRST_DAY in column.comment and isinstance(test, exp.EQ | exp.NEQ | exp.In):
            for text in (one for one in test.iter_expressions() if one.is_string):
                if day := _first_day(text.name):
                    splices.append(in_place_of(text, text, database.literal(day)))
    return spliced(sql, splices)


def _first_day(text: str) -> str:
    period = periods_of([text]).get(text)
    is_a_day = re.match(r"\d{4}-\d\d-\d\d", text)
    if is_a_day or not (period and period.year and period.unit in ("month", "quarter")):
        return ""
    month = period.number if period.unit == "month" else 3 * period.number - 2
    return f"{period.year}-{month:02}-01"


def read_otherwise(sql: str, database: Database) -> list[str]:
    """A clause for each thing that the query reads, and that 0.2.0 read in another way."""
    if not (query := Query.parse(sql, database.known_schema, database.dialect)):
        return []
    read = list(columns_read(query))
    reasons = [reason for table in query.tables() for reason in _of_table(table, database)]
    reasons += [
        f"{column.name} now holds exact figures, which end in zeros as text"
        for node, table, column in read
        if table.opening and column.declared_type.startswith("DECIMAL") and _is_made_text(node)
    ]
    columns = [(table, column) for _, table, column in read]
    if any(output.is_star for output in query.tree.selects):
        columns += [(table, column) for table in query.tables() for column in table.columns]
    reasons += [
        f"{column.name} {change}"
        for table, column in dict.fromkeys(columns)
        if (change := _of_column(table, column, database))
    ]
    return list(dict.fromkeys(reasons))


def _is_made_text(node: exp.Column) -> bool:
    cast = node.find_ancestor(exp.Cast)
    return bool(
        node.find_ancestor(*_MAKE_TEXT) or (cast and cast.is_type(*exp.DataType.TEXT_TYPES))
    )


def _of_column(table: Table, column: Column, database: Database) -> str:
    if database.dialect == "postgres" and column.declared_type.lower() == "money":
        return "is now given as a number, not as text"
    if not table.opening:
        return ""
    for said, change in _BY_COMMENT.items():
        if re.search(said, column.comment):
            return change
    remarks = [one for one in table.opening.remarks if one.startswith(f"{column.name} ")]
    if any("read as times in UTC" in remark for remark in remarks):
        return "now holds times, not the numbers that stand for them"
    if beside := [other.name for other in table.columns if other.taken_from == column.name]:
        return f"held text, of which some is now in {listed(beside)}"
    if kind_of(column.declared_type) == "text" and _are_codes(table, column, database):
        return "now holds codes as they are written, not numbers"
    return ""


def _are_codes(table: Table, column: Column, database: Database) -> bool:
    """1.10 and 5m; or 02134, where only a workbook's format shows the zero."""
    values = values_of(table, column, database)
    if not all(re.fullmatch(r"[\d.,]+m?", value) for value in values):
        return False
    is_a_workbook = table.opening and re.search(r"(?i)\.(xls.?|ods)$", table.opening.file)
    is_padded = is_a_workbook and any(re.match(r"0\d", value) for value in values)
    return bool(is_padded) or any(map(_CODE_LIKE_A_NUMBER.fullmatch, values))


def _of_table(table: Table, database: Database) -> Iterator[str]:
    """0.2.0 too set aside titles, notes, and a row of totals that is called so or has no name."""
    rows = [row for row in table.aside if row.reason not in ("title", "note")]
    if rows and not (len(rows) == 1 and _is_a_plain_total(rows[0])):
        yield (
            f"totals and headings in {table.name} are told from its records in another way, "
            f"and /aside shows {counted(len(rows), 'such row')}"
        )
    others = [
        other.name
        for other in database.known_schema.tables
        if table.sheet and other.sheet and other is not table and _is_beside(table, other)
    ]
    if others:
        yield f"part of the sheet of {table.name} is now read as {listed(others)}"


def _is_a_plain_total(row: AsideRow) -> bool:
    words = [text.lower() for _, text in row.cells if not is_amount(text)]
    return row.reason == "total" and (not words or "total" in words[0])


def _is_beside(table: Table, other: Table) -> bool:
    one, two = ((t.opening and t.opening.file, t.sheet and t.sheet.name) for t in (table, other))
    return one == two


def why_it_may_differ(
    reasons: list[str], result: Result, asked: Asking | None, database: Database
) -> list[str]:
    """A note, unless it gives what it gave when it was `asked`, or new rows explain why not."""
    if asked and _is_the_same(asked.result, result):
        return []
    if reasons:
        return [f"This was saved by an earlier release, and may differ: {'; '.join(reasons)}."]
    if asked and _should_be_the_same(asked, database):
        return [
            "This differs from what it gave when saved. The file has not changed, but an earlier "
            "release read it in another way; /describe and /aside show how it is read now."
        ]
    return []


def _is_the_same(then: Result, now: Result) -> bool:
    """Only the first rows were stored."""
    kept = replace(now, rows=now.rows[: len(then.rows)])
    return len(then.columns) == len(now.columns) and same_rows(then, kept)


def _should_be_the_same(asked: Asking, database: Database) -> bool:
    """Not if it hangs on the day or on chance, nor if other rows may have come first."""
    then = asked.result
    may_vary = _VARIES.search(then.sql or "") or then.total_rows != len(then.rows)
    return not may_vary and _is_untouched_since(asked.at, database)


def _is_untouched_since(moment: datetime, database: Database) -> bool:
    """False where there is no reading of files that could have changed."""
    if database.dialect != "duckdb":
        return False
    sources = [Path(name) for name in database.identity.split("\n")]
    paths = [
        *sources,
        *(path for source in sources if source.is_dir() for path in source.rglob("*")),
    ]
    # A stored moment is cut to its second.
    return all(path.stat().st_mtime < moment.timestamp() + 1 for path in paths if path.exists())
