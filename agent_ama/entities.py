"""Pick out the things that a query and its result named, for the memory."""

from collections.abc import Iterator

from agent_ama.brief.columns import MAX_VALUE_CHARACTERS, Place
from agent_ama.brief.profile import Profile
from agent_ama.checks.finding import Review
from agent_ama.conversation import Entity, Turn
from agent_ama.events import Cell, Result
from agent_ama.privacy.secrets import secret_positions
from agent_ama.query import Query
from agent_ama.sources.limits import Limits

MAX_ROWS = 10
MAX_COLUMNS = 2
_KEY_LOOK_UP = Limits(timeout_seconds=0.5, max_rows=2, counting_seconds=0)


def turn_for(question: str, context: str, review: Review, profile: Profile) -> Turn:
    query, result = review.query, review.result
    if not (query and result):
        return Turn(question, context, review.sql)
    filters = [
        Entity(*place, text.name, in_answer=False)
        for thing, text in query.text_filters()
        if (place := query.place(thing))
    ]
    entities = (*_in_rows(query, result, profile), *filters[:MAX_ROWS])
    tables = tuple(table.name for table in query.tables())
    where = query.tree.args.get("where")
    condition = where.this.sql(query.dialect) if where else ""
    return Turn(question, context, review.sql, tables=tables, entities=entities, filter=condition)


def _in_rows(query: Query, result: Result, profile: Profile) -> Iterator[Entity]:
    if len(result.rows) > MAX_ROWS or result.code:
        return
    secret = secret_positions(query.sql, result.columns, profile)
    outputs = query.outputs()
    places = map(query.place, outputs) if outputs else (_by_name(query, c) for c in result.columns)
    naming = [
        (position, place)
        for position, place in enumerate(places)
        if place
        and position not in secret
        and (profile.contents(place).kind == "text" or _key_column(profile, place) == place[1])
    ]
    for row in result.rows:
        for position, place in naming[:MAX_COLUMNS]:
            cell = row[position]
            if cell is not None and len(str(cell)) <= MAX_VALUE_CHARACTERS:
                # Keys cost a query each, and only a single answer is ever just "it".
                key = _key(profile, place, cell) if len(result.rows) == 1 else None
                yield Entity(*place, cell, key)


def _by_name(query: Query, column: str) -> Place | None:
    return next(((table.name, column) for table in query.tables() if table.column(column)), None)


def _key_column(profile: Profile, place: Place) -> str | None:
    table = profile.schema.table(place[0])
    return table.primary_key[0] if table and len(table.primary_key) == 1 else None


def _key(profile: Profile, place: Place, value: Cell) -> tuple[str, Cell] | None:
    key = _key_column(profile, place)
    if not key or key == place[1]:
        return None
    column, table, named = map(profile.database.quote, (key, *place))
    sql = f"SELECT {column} FROM {table} WHERE {named} = {profile.database.literal(value)} LIMIT 2"
    found = profile.database.probe(sql, _KEY_LOOK_UP)
    return (key, found.rows[0][0]) if found and len(found.rows) == 1 else None
