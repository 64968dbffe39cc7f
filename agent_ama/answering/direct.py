"""Run a query that the user wrote: read-only like any other, with no model and no repairs."""

import time
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Step
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report
from agent_ama.wording.how import how
from agent_ama.wording.summary import cut_notice, summarise


def answer_sql(sql: str, database: Database) -> Answer:
    started = time.monotonic()
    report(Step("Running the query"))
    try:
        result = database.run(sql)
        query = Query.parse(sql, database.known_schema, database.dialect)
    except AmaError as error:
        answer = Answer(sql, "failed", f"The query did not run: {error}", cause=error)
    else:
        text, notes = summarise(result, query), tuple(cut_notice(result))
        answer = Answer(sql, "answered", text, result, how(query) if query else None, notes)
    return replace(answer, seconds=time.monotonic() - started)
