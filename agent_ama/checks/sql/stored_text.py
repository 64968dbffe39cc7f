"""Times and amounts that are kept as text, so that the engine sorts or adds them wrongly."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.numbers import RANKING
from agent_ama.sources.stored_text import ZONED, TextKind, text_kind
from agent_ama.support.text import spoken

SEEN = 200
_DATE_FUNCTIONS = {"date", "datetime", "time", "strftime"}


def misread_text(context: CheckContext) -> Iterator[Finding]:
    """As text, Feb-25 comes before Jan-25, and 9:05 after 12:00."""
    for column in context.query.tree.find_all(exp.Column):
        is_added = isinstance(column.parent, exp.Sum | exp.Avg)
        if not (is_added or isinstance(column.parent, RANKING)):
            continue
        kind = _kind(context, column)
        if kind and (is_added or not kind.sorts_rightly):
            fault = "added up rightly" if is_added else "put in their true order"
            yield Finding(
                "doubt",
                f"The {spoken(column.name)} holds {kind.holds}, which were not {fault}.",
                f"{column.name} holds {kind.holds}; {kind.advice}.",
            )


def moved_to_utc(context: CheckContext) -> Iterator[Finding]:
    """SQLite's date functions put an evening order in California on the next day."""
    if context.query.dialect != "sqlite":
        return
    columns = [
        column
        for column in context.query.tree.find_all(exp.Column)
        if _is_converted(column) and _kind(context, column) == ZONED
    ]
    if not columns:
        return
    rival = context.rival_with((column, _local(context, column)) for column in columns)
    if effect := context.effect(rival, ordered=True):
        name = columns[0].name
        yield Finding(
            "doubt",
            f"The {spoken(name)} was moved from its local time to UTC, which {effect}.",
            f"{name} holds {ZONED.holds}. Unless UTC is meant, {ZONED.advice}.",
            rival,
        )


def summed_duration(context: CheckContext) -> Iterator[Finding]:
    """DuckDB can average an INTERVAL, but not add it up."""
    if context.query.dialect != "duckdb":
        return
    for total in list(context.query.tree.find_all(exp.Sum)):
        if context.declared_type(total.this) == "interval":
            yield context.repair(
                partial(_add_seconds, total), f"Add up epoch({total.this.name}), its seconds."
            )


def _add_seconds(total: exp.Sum) -> None:
    total.set("this", exp.Anonymous(this="epoch", expressions=[total.this]))
    whole: exp.Expr = total
    while isinstance(whole.parent, exp.Filter | exp.Window):
        whole = whole.parent
    whole.replace(exp.Anonymous(this="to_seconds", expressions=[whole.copy()]))


def _kind(context: CheckContext, column: exp.Column) -> TextKind | None:
    is_text = re.search("char|text|string", context.declared_type(column))
    if context.query.dialect != "sqlite" and not is_text:
        return None
    texts = [text for text in context.column(column).texts[:SEEN] if text]
    return text_kind(spoken(column.name), texts)


def _is_converted(column: exp.Column) -> bool:
    user = column.parent
    if isinstance(user, exp.Anonymous):
        return user.name.lower() in _DATE_FUNCTIONS
    return isinstance(user, exp.Date | exp.TsOrDsToTimestamp | exp.TimeToStr)


def _local(context: CheckContext, column: exp.Column) -> str:
    has_seconds = all(text[16:17] == ":" for text in context.column(column).texts[:SEEN] if text)
    return f"SUBSTR({context.text(column)}, 1, {19 if has_seconds else 16})"
