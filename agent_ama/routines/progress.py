"""Which days a routine's data covers, and whether it has come further than the last time."""

import hashlib
from collections.abc import Sequence
from datetime import date

from agent_ama.conversation import Progress
from agent_ama.events import Answer
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.date_ranges import PATIENT, date_range
from agent_ama.routines.literals import date_columns
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.vocabulary.calendar import Period, spelt

MAX_COLUMNS = 4


def days_covered(answers: Sequence[Answer], database: Database) -> Period | None:
    columns = _columns_of_dates(_queries_of(answers, database), database)[:MAX_COLUMNS]
    ranges = [held for column in columns if (held := date_range(column, database, PATIENT))]
    # Not the days that bills are due.
    past = [held for held in ranges if held.last <= date.today()]
    return max(past or ranges, key=lambda held: held.last, default=None)


def _queries_of(answers: Sequence[Answer], database: Database) -> list[Query]:
    texts = [a.analysis.sql for a in answers if a.analysis]
    texts += [one.sql for a in answers if not a.analysis for one in a.evidence if one.sql]
    parsed = (Query.parse(sql, database.known_schema, database.dialect) for sql in texts if sql)
    return [query for query in parsed if query]


def _columns_of_dates(queries: Sequence[Query], database: Database) -> list[tuple[str, str]]:
    """The event dates of the queries' tables, and any like them that the queries use."""
    used = [column for query in queries for column in date_columns(query)]
    tables = [t for query in queries for t in query.tables()] or database.known_schema.offered
    meanings = {table.name: TableMeaning(table, database.known_schema) for table in tables}
    events = [ref for ref in used if ref[0] in meanings and meanings[ref[0]].dates_events(ref[1])]
    events += [(name, one.event_date) for name, one in meanings.items() if one.event_date]
    return list(dict.fromkeys(events or used))


def progress_of(answers: Sequence[Answer], covered: Period | None) -> Progress:
    """A stored turn keeps only its first rows, and an engine may give rows in any order."""
    figures = [
        (one.result.total_rows, sorted(map(repr, one.rows)) if len(one.rows) < 200 else [])
        for answer in answers
        for one in answer.evidence
    ]
    digest = hashlib.sha256(repr(figures).encode(errors="replace")).hexdigest()[:16]
    start, end = (covered.first, covered.last) if covered else (None, None)
    return Progress(date.today(), end, digest, start=start)


def standstill(then: Progress, now: Progress) -> str:
    """What to say if the data has not advanced."""
    when = f"the routine was {'last run' if then.was_run else 'saved'}, on {spelt(then.day)}"
    if then.end and now.end and now.end < then.end:
        return (
            f"The data has not advanced: it is older than when {when}. It ends on "
            f"{spelt(now.end)}, and then ended on {spelt(then.end)}."
        )
    if now.end and now.end == then.end:
        return f"The data has not advanced since {when}: it still ends on {spelt(now.end)}."
    if not now.end and now.digest == then.digest:
        return f"The data has not advanced since {when}: every figure is the same."
    return ""
