"""Answers that need no model: the user's own query, and the records behind a result."""

import time
from dataclasses import replace

from agent_ama.answering.evidence import answer_of, evidence_of
from agent_ama.answering.records import records_sql
from agent_ama.checks.sql.as_written import run_as_written
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result, Step
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.support.text import counted


def answer_sql(sql: str, database: Database) -> Answer:
    """Read-only like any other query, with notes on the data but no repairs."""
    started = time.monotonic()
    report(Step("Running the query"))
    try:
        run = run_as_written(sql, database)
    except AmaError as error:
        answer = Answer(sql, "failed", f"The query did not run: {error}", cause=error)
    else:
        answer = replace(answer_of([run], [evidence_of(run)]), question=sql, status="answered")
    steps = (Step(sql, kind="action"),)
    return replace(answer, steps=steps, seconds=time.monotonic() - started)


def answer_records(result: Result, row: int | None, database: Database) -> Answer:
    """The records behind a result, or behind the row at that position."""
    query = Query.parse(result.source or "", database.schema(), database.dialect)
    if not query:
        raise AmaError("Only a plain query can be traced to its records. Ask for them in words.")
    answer = answer_sql(records_sql(query, result, row, database), database)
    if not (records := answer.result):
        return answer
    if records.total_rows is None:
        size = f"More than {len(records.rows):,} records"
    else:
        size = counted(records.total_rows, "record")
    verb = "is" if records.total_rows == 1 else "are"
    return replace(
        answer, text=f"{size} {verb} behind {'the answer' if row is None else 'that row'}."
    )
