"""Look through a result or the tables, with no model."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sqlglot

from agent_ama.analysis.glance import row_counts
from agent_ama.answering.direct import answer_records, answer_sql
from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Cell, Evidence, Result, Row, Step
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.support.text import NUMBER, counted, listed, name_key, shorten
from agent_ama.terminal.render import PAGE_ROWS, first_page
from agent_ama.terminal.session import Session, rows_of
from agent_ama.terminal.tables import page

_DIRECTION = re.compile(r"(?i)(?:by )?(.+?)(?: (asc(?:ending)?|desc(?:ending)?))?")


def more(session: Session) -> None:
    _, result = session.last_result()
    start, end = session.rows_shown, session.rows_shown + PAGE_ROWS
    if end > len(result.rows) and result.rows_cut and result.source:
        result = session.screen.run(partial(_longer, result, end + 1_000, session.database))
        session.rearrange(result)
    if not (rows := result.rows[start:end]):
        session.screen.draw("There are no more rows.")
        return
    session.rows_shown = end
    total = f" of {result.total_rows:,}" if result.total_rows else ""
    position = f"Rows {start + 1:,} to {start + len(rows):,}{total}."
    session.screen.draw(*page(result.columns, rows, session.screen.width), position)


def _longer(result: Result, count: int, database: Database) -> Result:
    report(Step("Fetching more rows"))
    longer = database.run(result.sql or "", Limits(max_rows=count, counting_seconds=0))
    return replace(longer, total_rows=longer.total_rows or result.total_rows)


def sort(session: Session, argument: str) -> None:
    answer, result = session.last_result()
    said = _DIRECTION.fullmatch(" ".join(argument.split()))
    assert said
    position = pick(said[1], result.columns, "column")
    descending = (said[2] or "").lower().startswith("d")
    if result.truncated and not result.source:
        raise AmaError("That calculation gave too many rows to keep. Ask for them sorted.")
    if result.truncated and result.source:
        work = partial(
            _sorted_by_the_engine, result.source, position, descending, result, session.database
        )
        result = session.screen.run(work)
    else:
        known = [row for row in result.rows if row[position] is not None]
        known.sort(key=lambda row: _sort_key(row[position]), reverse=descending)
        result = replace(result, rows=(*known, *(r for r in result.rows if r[position] is None)))
    text = f"Sorted by {result.columns[position]}, {'highest' if descending else 'lowest'} first."
    session.rearrange(result)
    session.rows_shown = len(rows := first_page(result))
    shown = list(page(result.columns, rows, session.screen.width)) if rows else []
    if len(rows) != result.total_rows:
        shown.append("/more shows the next rows.")
    session.screen.draw(text, *answer.notes, "", *shown)


def _sort_key(cell: Cell) -> tuple[bool, float, str]:
    if isinstance(cell, str) and not NUMBER.fullmatch(cell):
        return True, 0, cell.casefold()
    return False, float(cell) if isinstance(cell, str) else cell or 0, ""


def _sorted_by_the_engine(
    sql: str, position: int, descending: bool, result: Result, database: Database
) -> Result:
    report(Step("Sorting every row"))
    # Numbered names stand in for the real ones, which may repeat.
    names = [f"c{number}" for number in range(len(result.columns))]
    outputs = ", ".join(
        f"{n} AS {database.quote(c)}" for n, c in zip(names, result.columns, strict=True)
    )
    last = next(
        t
        for t in reversed(sqlglot.tokenize(sql, database.dialect))
        if t.text != ";" or "STRING" in t.token_type.name
    )
    inner, key = sql[: last.end + 1], f"unsorted.c{position}"
    cells = [row[position] for row in result.rows if row[position] is not None]
    if all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in cells):
        key = f"CAST({key} AS DECIMAL(30, 8))"
    order = f"{key} IS NULL, {key} {'DESC' if descending else 'ASC'}"
    text = f"WITH unsorted ({', '.join(names)}) AS (\n{inner}\n) "
    text += f"SELECT {outputs} FROM unsorted ORDER BY {order}"
    limits = Limits(counting_seconds=0 if result.total_rows else 2)
    ordered = database.run(text, limits)
    return replace(ordered, total_rows=ordered.total_rows or result.total_rows)


def pick(given: str, names: Sequence[str], noun: str) -> int:
    """By its name, a part of that, or its number."""
    key = name_key(given)
    keys = [name_key(name) for name in names]
    for found in (
        [i for i, name in enumerate(names) if name == given][:1],
        [i for i, other in enumerate(keys) if other == key][:1],
        [int(given) - 1] if given.isdecimal() and 0 < int(given) <= len(names) else [],
        [i for i, other in enumerate(keys) if key and key in other],
    ):
        if len(found) == 1:
            return found[0]
    close = [names[keys.index(near)] for near in difflib.get_close_matches(key, keys, 1)]
    advice = f"Did you mean {close[0]}?" if close else f"There are: {shorten(listed(names), 300)}."
    raise AmaError(f"There is no {noun} {given}. {advice}")


def tables(session: Session) -> None:
    schema = session.screen.run(session.database.schema)
    sizes = session.screen.run(partial(row_counts, session.database, Limits(timeout_seconds=2)))
    for kind in ("table", "view"):
        names = (kind, "columns", "rows")[: 3 if sizes and kind == "table" else 2]
        chosen = [table for table in schema.tables if table.is_view == (kind == "view")]
        if rows := [(t.name, len(t.columns), sizes.get(t.name))[: len(names)] for t in chosen]:
            session.screen.draw(*page(names, rows, session.screen.width))
    if not schema.tables:
        session.screen.draw("There are no tables.")


def describe(session: Session, name: str) -> None:
    schema = session.screen.run(session.database.schema)
    table = schema.tables[pick(name.strip("\"'`"), [t.name for t in schema.tables], "table")]
    parents = {c: k.parent for k in schema.foreign_keys if k.table == table.name for c in k.columns}
    rows: list[Row] = []
    for column in table.columns:
        about = ["key"] if column.name in table.primary_key else []
        if column.name in parents:
            about.append(f"points to {parents[column.name]}")
        rows.append(
            (
                column.name,
                column.declared_type.lower() or "any",
                "; ".join(filter(None, (*about, column.comment))) or "-",
            )
        )
    said = "; ".join(filter(None, (table.caption, table.comment)))
    heading = f"{table.name} has {counted(len(rows), 'column')}. {said}".strip()
    session.screen.draw(heading, "", *page(("column", "type", "about"), rows, session.screen.width))


def sql(session: Session, query: str) -> None:
    answer = session.screen.run(partial(answer_sql, query, session.database))
    add_query(session, replace(answer, question=f"/sql {query}"), "Run my query")


def add_query(session: Session, answer: Answer, asked_as: str) -> None:
    """So that a follow-up can build on it."""
    if not (answer.result and answer.result.sql):
        session.add(Turn(answer))
        return
    database = session.database
    query = Query.parse(answer.result.sql, database.known_schema, database.dialect)
    names = tuple(table.name for table in query.tables()) if query else ()
    session.add(
        Turn(answer, (MemoryRecord(Question(asked_as), sql=answer.result.sql, tables=names),))
    )


def rows(session: Session, number: str = "") -> None:
    try:
        if (faults := _faults_in_view(session)) is not None:
            work = partial(_rows_at_fault, faults, number, session.database)
        else:
            work = partial(answer_records, *_row_meant(session, number), session.database)
        answer = session.screen.run(work)
    except AmaError as error:
        answer = Answer("", "failed", str(error), cause=error)
    session.add(Turn(replace(answer, question=f"/rows {number}".strip())))


def _faults_in_view(session: Session) -> Sequence[Evidence] | None:
    """What `/quality` found, unless another answer has come since."""
    for turn in reversed(session.transcript.turns):
        if analysis := turn.answer.analysis:
            return turn.answer.evidence[:-1] if analysis.name == "quality" else None
        if not turn.is_an_aside:
            break
    return None


def _rows_at_fault(faults: Sequence[Evidence], number: str, database: Database) -> Answer:
    if not faults:
        raise AmaError("No faults were found, so there are no rows to show.")
    number = number or ("" if faults[1:] else "1")
    if not (number.isdecimal() and 0 < int(number) <= len(faults)):
        raise AmaError(f"Give a finding's number, from 1 to {len(faults)}, as in /rows 1.")
    fault = faults[int(number) - 1]
    report(Step("Fetching the rows"))
    result = database.run(fault.sql or "")
    size = "" if result.total_rows is None else f": {counted(result.total_rows, 'row')}"
    return Answer("", "answered", f"{fault.title}{size}.", (replace(fault, result=result),))


def _row_meant(session: Session, number: str) -> tuple[Result, int | None]:
    """A number counts rows as they are shown, so after `/sort` in the new order."""
    current = session.transcript.current
    _, result = rows_of(current.answer if current else None)
    if not number:
        return result, None
    _, shown = rows_of(session.subject)
    if not (number.isdecimal() and 0 < int(number) <= len(shown.rows)):
        raise AmaError(f"Give a row's number, from 1 to {len(shown.rows):,}, or none for all rows.")
    row = shown.rows[int(number) - 1]
    position = next((n for n, other in enumerate(result.rows) if other is row), None)
    return (shown, int(number) - 1) if position is None else (result, position)
