"""Look through a result or the tables, with no model."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent_ama.analysis.first_look import row_counts
from agent_ama.answering.direct import answer_records, answer_sql
from agent_ama.chat.freshness import has_changed, last_with_rows
from agent_ama.chat.view import rows_of
from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result, Step
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, listed, name_key, shorten
from agent_ama.terminal.commands.freshness import view_as_of_now
from agent_ama.terminal.commands.sorting import sorted_by
from agent_ama.terminal.render import PAGE_ROWS, first_page
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION, page, plain_page

ROWS_CHANGED = "The earlier rows, or their order, have changed, so the list starts again."
RECORDS_CHANGED = (
    "That answer has changed since it was given. These are the records as they are now, which "
    "may not add up to its figures."
)
_DIRECTION = re.compile(r"(?i)(?:by )?(.+?)(?: (asc(?:ending)?|desc(?:ending)?))?")


def more(session: Session) -> None:
    _, result = session.last_result()
    start, end = session.rows_shown, session.rows_shown + PAGE_ROWS
    if end > len(result.rows) and result.rows_cut and result.source:
        held = result.rows
        is_recounted = session.transcript.may_be_stale(last_with_rows(session.transcript))
        work = partial(_longer, result, end + 1_000, is_recounted, session.database)
        session.rearrange(result := session.screen.run(work))
        if result.rows[:start] != held[:start]:
            start, end = 0, PAGE_ROWS
            session.screen.say(ROWS_CHANGED, CAUTION)
    if not (rows := result.rows[start:end]):
        session.screen.draw("There are no more rows.")
        return
    session.rows_shown = end
    total = f" of {result.total_rows:,}" if result.total_rows else ""
    position = f"Rows {start + 1:,} to {start + len(rows):,}{total}."
    session.screen.draw(*page(result, rows, session.screen.width), position)


def _longer(result: Result, count: int, is_recounted: bool, database: Database) -> Result:
    report(Step("Fetching more rows"))
    if is_recounted:
        return replace(database.run(result.sql or "", Limits(max_rows=count)), shape=result.shape)
    longer = database.run(result.sql or "", Limits(max_rows=count, counting_seconds=0))
    return replace(longer, total_rows=longer.total_rows or result.total_rows, shape=result.shape)


def sort(session: Session, argument: str) -> None:
    answer, result = session.last_result()
    said = _DIRECTION.fullmatch(" ".join(argument.split()))
    assert said
    position = pick(said[1], result.columns, "column")
    descending = (said[2] or "").lower().startswith("d")
    notes = answer.notes
    if result.truncated:  # The engine sorts the rows as they are now, so all else must be too.
        evidence, note = session.screen.run(partial(view_as_of_now, session, is_sorted=False))
        if note:
            result, notes = evidence.result, (note, *evidence.notes)
            position = pick(answer.evidence[-1].columns[position], result.columns, "column")
    sorting = partial(sorted_by, result, position, descending, session.database)
    result = replace(session.screen.run(sorting), shape=replace(shape_of(result), ranking=None))
    session.sorted_by = position, descending
    text = f"Sorted by {result.columns[position]}, {'highest' if descending else 'lowest'} first."
    session.rearrange(result)
    session.rows_shown = len(rows := first_page(result))
    shown = list(page(result, rows, session.screen.width)) if rows else []
    if len(rows) != result.total_rows:
        shown.append("/more shows the next rows.")
    session.screen.draw(text, *notes, "", *shown)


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
            session.screen.draw(*plain_page(names, rows, session.screen.width))
    if not schema.tables:
        session.screen.draw("There are no tables.")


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
        if survey := _survey_in_view(session):
            work = partial(_rows_of_a_finding, survey, number, session)
        else:
            work = partial(_records, *_row_meant(session, number), session)
        answer = session.screen.run(work)
    except AmaError as error:
        answer = Answer("", "failed", str(error), cause=error)
    session.add(Turn(replace(answer, question=f"/rows {number}".strip())))


def _records(result: Result, row: int | None, session: Session) -> Answer:
    answer, subject = answer_records(result, row, session.database), session.transcript.current
    if answer.result and subject and has_changed(session.transcript, subject):
        return replace(answer, notes=(RECORDS_CHANGED, *answer.notes))
    return answer


def _survey_in_view(session: Session) -> Turn | None:
    """What an analysis has listed, unless another answer has come since."""
    for turn in reversed(session.transcript.turns):
        if analysis := turn.answer.analysis:
            return turn if analysis.lists_findings else None
        if not turn.is_an_aside:
            break
    return None


def _rows_of_a_finding(survey: Turn, number: str, session: Session) -> Answer:
    if not (faults := survey.answer.evidence[:-1]):
        raise AmaError("Nothing was found, so there are no rows to show.")
    number = number or ("" if faults[1:] else "1")
    if not (number.isdecimal() and 0 < int(number) <= len(faults)):
        raise AmaError(f"Give a finding's number, from 1 to {len(faults)}, as in /rows 1.")
    fault = faults[int(number) - 1]
    report(Step("Fetching the rows"))
    result = session.database.run(fault.sql or "")
    is_recounted = result.total_rows not in (None, fault.result.total_rows)
    size = "" if result.total_rows is None else f": {counted(result.total_rows, 'row')}"
    notes = (RECORDS_CHANGED,) if is_recounted and session.transcript.may_be_stale(survey) else ()
    return Answer("", "answered", f"{fault.title}{size}.", (replace(fault, result=result),), notes)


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
