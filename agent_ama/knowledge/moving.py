"""Move a saved query's relative periods on to today, the data's end, or the export's day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from sqlglot import exp

from agent_ama.errors import AmaError, QueryError
from agent_ama.knowledge.changed_columns import cause_of, emptied
from agent_ama.knowledge.divisors import redivided
from agent_ama.knowledge.export_day import export_now
from agent_ama.knowledge.labels import dated_labels, relabelled, unfounded_labels
from agent_ama.knowledge.older_readings import with_periods_as_dates
from agent_ama.knowledge.retarget import retarget, table_now
from agent_ama.knowledge.week_ranges import is_missed, with_ranges
from agent_ama.profile.date_ranges import PATIENT, date_range, stray_day
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.splices import Splice, in_place_of, spliced
from agent_ama.store.store import DataShape
from agent_ama.timing import MovingPeriod, Timing, has_a_year, written
from agent_ama.vocabulary.calendar import Period


def literals_of(query: Query) -> list[exp.Literal]:
    """In the order written, which neither a new name for a table nor a new value changes."""
    found = (node for node in query.tree.find_all(exp.Literal) if "start" in node.meta)
    kept = (node for node in found if not isinstance(node.parent, exp.Group))
    return sorted(kept, key=lambda node: node.meta["start"])


def brought_up_to_date(
    sql: str, timing: Timing | None, old: DataShape, database: Database
) -> tuple[str, Timing | None, list[str]]:
    """The query for this data and this day, its timing now, and any notes.

    Raises AmaError with a clause that says why it does not fit.
    """
    sql, notes = retarget(sql, old, database)
    sql = with_periods_as_dates(sql, database)
    query = Query.parse(sql, database.known_schema, database.dialect)
    try:
        database.compile(sql)
    except QueryError as error:
        raise AmaError(cause_of(error, sql, database)) from None
    held = None
    if timing and timing.column:
        column = (table_now(timing.column[0], old, database).name, timing.column[1])
        held = date_range(column, database, PATIENT) if timing.anchor else None
        timing = replace(timing, column=column, end=held.last if held else None)
    if timing and timing.anchor:
        if timing.export:
            timing = replace(timing, export=export_now(timing.export, database))
        if not (anchor := _anchor_of(timing, database)):
            unknown = "its period is counted from the data's last day, which cannot be found"
            raise AmaError((query and emptied(query, database)) or unknown)
        if not query:
            raise AmaError("its dates cannot be found in its query")
        spans = tuple(span.moved(anchor) for span in timing.spans)
        if any(map(is_missed, spans)):
            query, spans = _by_days(query, spans)
            sql = query.sql
        splices, doubts = _moved(query, timing.spans, spans, database)
        notes += [*doubts, *_other_years(spans, held)]
        timing = replace(timing, spans=spans)
    elif query and not timing:
        counts_back = any(map(is_an_anchor, query.tree.walk()))
        labels = (dated_labels if counts_back else unfounded_labels)(query, literals_of(query))
        splices = list(relabelled(query, labels, [], database))
    else:
        splices = []
    splices += _without_strays(query, database) if query else ()
    return spliced(sql, splices), timing, notes


def _anchor_of(timing: Timing, database: Database) -> date | None:
    if timing.export:
        return timing.export.day
    if timing.anchor == "data":
        return timing.end
    return said.day if (said := database.corrections.as_of) else date.today()


def _by_days(query: Query, spans: Sequence[MovingPeriod]) -> tuple[Query, tuple[MovingPeriod, ...]]:
    """With its weeks as ranges of days, whose literals are yet to be filled in."""
    sql, marked = with_ranges(query, literals_of(query), spans)
    rewritten = Query.parse(sql, query.schema, query.dialect)
    assert rewritten
    at = {node.name: position for position, node in enumerate(literals_of(rewritten))}
    return rewritten, tuple(
        replace(span, slots=tuple(replace(s, position=at[str(s.position)]) for s in span.slots))
        for span in marked
    )


def _other_years(spans: Sequence[MovingPeriod], held: Period | None) -> Iterator[str]:
    """`WEEK(day) = 1` is the first week of every year."""
    forms = [slot.form for span in spans for slot in span.slots]
    last = max(span.last_named for span in spans)
    if held and not any(map(has_a_year, forms)) and (last - held.first).days >= 364:
        yield "The query names no year, so it also covers that period in earlier years."


def _without_strays(query: Query, database: Database) -> Iterator[Splice]:
    """A query that finds the data's last day for itself must not take a mistyped one."""
    for node in filter(is_an_anchor, query.tree.find_all(exp.Max)):
        column = node.find(exp.Column)
        ref = query.stored_column(column) if column and not node.find(exp.CurrentDate) else None
        if column and ref and stray_day(ref, database):
            name = column.sql(query.dialect)
            past = f"CASE WHEN {name} <= CURRENT_DATE THEN {name} END"
            yield in_place_of(column.parts[0], column.parts[-1], past)


def is_an_anchor(node: exp.Expr) -> bool:
    """Whether it is today, or a subquery's overall MAX, which may be the data's last day."""
    if isinstance(node, exp.Max):
        select = node.parent_select
        return bool(select and select.parent and not select.args.get("group"))
    is_now = isinstance(node, exp.Literal | exp.Anonymous) and node.name.lower() == "now"
    is_now |= isinstance(node, exp.CurrentDate | exp.CurrentTimestamp)
    return is_now and not isinstance(node.find_ancestor(exp.Max, exp.Select), exp.Max)


def has_its_dates(sql: str, timing: Timing | None, database: Database) -> bool:
    """Not if the user has put others in their place."""
    query = timing and Query.parse(sql, database.known_schema, database.dialect)
    if not (timing and query):
        return False
    literals = literals_of(query)
    return all(literals[position].name == text for position, text in _texts(timing.spans).items())


def _texts(spans: Sequence[MovingPeriod]) -> dict[int, str]:
    return {s.position: written(span.day_of(s), s.form) for span in spans for s in span.slots}


def _moved(
    query: Query, old: Sequence[MovingPeriod], new: Sequence[MovingPeriod], database: Database
) -> tuple[list[Splice], list[str]]:
    literals = literals_of(query)
    texts = _texts(new)
    splices = [
        in_place_of(node, node, database.literal(text) if node.is_string else text)
        for position, text in texts.items()
        if (node := literals[position]).name != text
    ]
    moves = list(zip(old, new, strict=True))
    if splices:
        others = [node for position, node in enumerate(literals) if position not in texts]
        splices += relabelled(query, dated_labels(query, others), moves, database)
    lengths, notes = redivided(literals, moves)
    return [*splices, *lengths], notes
