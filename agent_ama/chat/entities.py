"""Pick out the things that a query and its result named, for the memory."""

from collections.abc import Iterator

from agent_ama.checks.query_run import QueryRun
from agent_ama.conversation import Entity, MemoryRecord, Question
from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell, Result
from agent_ama.privacy.lineage import secret_positions
from agent_ama.profile.columns import MAX_VALUE_CHARACTERS
from agent_ama.profile.profiler import Profile
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query

MAX_ROWS = 10
MAX_COLUMNS = 2
_KEY_LOOK_UP = Limits(timeout_seconds=0.5, max_rows=2, counting_seconds=0)


def record_of(run: QueryRun, question: Question, profile: Profile) -> MemoryRecord:
    query, result = run.query, run.result
    if not (query and result):
        return MemoryRecord(question, sql=run.sql)
    filters = [
        Entity(*ref, text.name, in_answer=False)
        for thing, text in query.text_filters()
        if (ref := query.column_ref(thing))
    ]
    entities = (*_in_rows(query, result, profile), *filters[:MAX_ROWS])
    tables = tuple(table.name for table in query.tables())
    where = query.tree.args.get("where")
    condition = where.this.sql(query.dialect) if where else ""
    return MemoryRecord(question, sql=run.sql, tables=tables, entities=entities, filter=condition)


def _in_rows(query: Query, result: Result, profile: Profile) -> Iterator[Entity]:
    if len(result.rows) > MAX_ROWS or result.code:
        return
    secret = secret_positions(query.sql, result.columns, profile)
    outputs = query.outputs()
    refs = (
        map(query.column_ref, outputs) if outputs else (_by_name(query, c) for c in result.columns)
    )
    naming = [
        (position, ref)
        for position, ref in enumerate(refs)
        if ref
        and position not in secret
        and (profile.column(ref).kind == "text" or _key_column(profile, ref) == ref[1])
    ]
    for row in result.rows:
        for position, ref in naming[:MAX_COLUMNS]:
            cell = row[position]
            if cell is not None and len(str(cell)) <= MAX_VALUE_CHARACTERS:
                # Keys cost a query each, and only a single answer is ever just "it".
                key = _key(profile, ref, cell) if len(result.rows) == 1 else None
                yield Entity(*ref, cell, key)


def _by_name(query: Query, column: str) -> ColumnRef | None:
    return next(((table.name, column) for table in query.tables() if table.column(column)), None)


def _key_column(profile: Profile, ref: ColumnRef) -> str | None:
    table = profile.schema.table(ref[0])
    key = table.primary_key[0] if table and len(table.primary_key) == 1 else None
    return None if key in profile.secrets.get(ref[0], ()) else key


def _key(profile: Profile, ref: ColumnRef, value: Cell) -> tuple[str, Cell] | None:
    key = _key_column(profile, ref)
    if not key or key == ref[1]:
        return None
    column, table, named = map(profile.database.quote, (key, *ref))
    sql = f"SELECT {column} FROM {table} WHERE {named} = {profile.database.literal(value)} LIMIT 2"
    found = profile.database.probe(sql, _KEY_LOOK_UP)
    return (key, found.rows[0][0]) if found and len(found.rows) == 1 else None
