"""Move a saved query's relative periods on to today, or to the data's end."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from sqlglot import exp

from agent_ama.errors import AmaError, QueryError
from agent_ama.knowledge.retarget import Splice, in_place_of, retarget, spliced, table_now
from agent_ama.periods import DAY, MONTHS_IN, Span, Timing, add_months, written
from agent_ama.sources.limits import PROBE, Limits
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.store import Shape

PATIENT = Limits(counting_seconds=0)
_MONTHS = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
_PERIOD = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<name>{_MONTHS})|q(?P<quarter>[1-4])|(?P<week>(?:week|wk|w)[ _]?\d\d?))"
    r"(?![a-z])|(?<!\d)(?P<year>(?:19|20)\d\d)(?:[-_](?P<month>[01]\d))?(?!\d)"
)


def literals_of(query: Query) -> list[exp.Literal]:
    """In the order written, which neither a new name for a table nor a new value changes."""
    found = (node for node in query.tree.find_all(exp.Literal) if "start" in node.meta)
    kept = (node for node in found if not isinstance(node.parent, exp.Group))
    return sorted(kept, key=lambda node: node.meta["start"])


def date_range(
    column: tuple[str, str], database: Database, limits: Limits = PROBE
) -> tuple[date, date] | None:
    """The first and last day in a column of dates, months or years."""
    table, name = map(database.quote, column)
    # In SQLite, text such as 'N/A' sorts after every date.
    dated = f" WHERE {name} GLOB '[12][0-9][0-9][0-9]*'" if database.dialect == "sqlite" else ""
    found = database.probe(f"SELECT MIN({name}), MAX({name}) FROM {table}{dated}", limits)
    first, last = (days_of(str(cell)) for cell in found.rows[0]) if found else (None, None)
    return (first[0], last[1] - DAY) if first and last else None


def days_of(text: str) -> tuple[date, date] | None:
    """The first day of an ISO year, month or day, and the day after it."""
    parts = re.fullmatch(r"((?:19|2\d)\d\d)(?:[-/]?(\d\d)(?:[-/]?(\d\d)(?:[ T].*)?)?)?", text)
    if not parts:
        return None
    try:
        first = date(int(parts[1]), int(parts[2] or 1), int(parts[3] or 1))
    except ValueError:
        return None
    return first, first + DAY if parts[3] else add_months(first, 1 if parts[2] else 12)


def brought_up_to_date(
    sql: str, timing: Timing | None, old: Shape, database: Database
) -> tuple[str, Timing | None, list[str]]:
    """The query for this data and this day, its timing now, and any notes.

    Raises AmaError with a clause that says why it does not fit.
    """
    sql, notes = retarget(sql, old, database)
    try:
        database.compile(sql)
    except QueryError as error:
        raise AmaError(f"its tables have changed ({error})") from None
    if timing and timing.column:
        column = (table_now(timing.column[0], old, database).name, timing.column[1])
        held = date_range(column, database, PATIENT) if timing.anchor else None
        timing = replace(timing, column=column, end=held[1] if held else None)
    if timing and timing.anchor:
        if not (anchor := date.today() if timing.anchor == "today" else timing.end):
            raise AmaError("its period is counted from the data's last day, which cannot be found")
        spans = tuple(span.moved(anchor) for span in timing.spans)
        sql = _rewritten(sql, timing.spans, spans, database)
        timing = replace(timing, spans=spans)
    elif not timing and _PERIOD.search(sql):
        query = Query.parse(sql, database.known_schema, database.dialect)
        if query and any(map(is_an_anchor, query.tree.walk())):
            sql = spliced(sql, _labels(query, literals_of(query), [], database))
    return sql, timing, notes


def is_an_anchor(node: exp.Expr) -> bool:
    """Whether it is today, or a subquery's overall MAX, which may be the data's last day."""
    if isinstance(node, exp.Max):
        select = node.parent_select
        return bool(select and select.parent and not select.args.get("group"))
    is_now = isinstance(node, exp.Literal | exp.Anonymous) and node.name.lower() == "now"
    return is_now or isinstance(node, exp.CurrentDate | exp.CurrentTimestamp)


def has_its_dates(sql: str, timing: Timing | None, database: Database) -> bool:
    """Not if the user has put others in their place."""
    query = timing and Query.parse(sql, database.known_schema, database.dialect)
    if not (timing and query):
        return False
    literals = literals_of(query)
    return all(literals[position].name == text for position, text in _texts(timing.spans).items())


def _texts(spans: Sequence[Span]) -> dict[int, str]:
    return {s.position: written(span.day_of(s), s.form) for span in spans for s in span.slots}


def _rewritten(sql: str, old: Sequence[Span], new: Sequence[Span], database: Database) -> str:
    if not (query := Query.parse(sql, database.known_schema, database.dialect)):
        raise AmaError("its dates cannot be found in its query")
    literals = literals_of(query)
    texts = _texts(new)
    splices = [
        in_place_of(node, node, database.literal(text) if node.is_string else text)
        for position, text in texts.items()
        if (node := literals[position]).name != text
    ]
    if splices:
        others = [node for position, node in enumerate(literals) if position not in texts]
        splices += _labels(query, others, list(zip(old, new, strict=True)), database)
    return spliced(sql, splices)


def _labels(
    query: Query, others: list[exp.Literal], moves: list[tuple[Span, Span]], database: Database
) -> Iterator[Splice]:
    """A column called `sales_2026`, or a row called 'November', must not keep that name."""
    aliases = {
        alias.alias.lower()
        for alias in query.tree.find_all(exp.Alias)
        if not any(table.column(alias.alias) for table in query.tables())
    }
    names = [n for n in query.tree.find_all(exp.Identifier) if n.name.lower() in aliases]
    shown = {
        n.name for n in others if isinstance(n.parent, exp.Alias | exp.If | exp.Case | exp.Select)
    }
    labels = [*names, *(node for node in others if node.is_string and node.name in shown)]
    dated = [node for node in labels if "start" in node.meta and _PERIOD.search(node.name)]
    dated.sort(key=lambda node: node.meta["start"])
    order = list(dict.fromkeys(node.name.lower() for node in dated))
    for node in dated:
        text = _relabelled(node.name, moves) or f"period {order.index(node.name.lower()) + 1}"
        if text != node.name:
            quoted = database.literal(text) if node.is_string else database.quote(text)
            yield in_place_of(node, node, quoted)


def _relabelled(label: str, moves: list[tuple[Span, Span]]) -> str | None:
    """With the period that has taken the place of the one it names; None if that is unclear."""
    parts = list(_PERIOD.finditer(label))

    def as_of(part: re.Match[str], day: date) -> str:
        if part["name"]:
            name = day.strftime("%b" if len(part[0]) == 3 else "%B")
            return name.lower() if part[0].islower() else name
        if part["week"]:
            return re.sub(r"\d+", day.strftime("%V"), part[0])
        month = f"{part[0][4]}%m" if part["month"] else ""
        return written(day, f"{part[0][0]}%q" if part["quarter"] else f"%Y{month}")

    has_days = re.search(r"\d", _PERIOD.sub("", label))
    is_monthly = any(part["name"] or part["month"] for part in parts)
    for old, new in moves:
        was, now = old.edges[0], new.edges[0]
        if all(as_of(part, was.day).lower() == part[0].lower() for part in parts):
            if was.unit and (has_days or (is_monthly and was.unit not in MONTHS_IN)):
                return None
            return _PERIOD.sub(lambda part, day=now.day: as_of(part, day), label)  # type: ignore[misc]
    return None
