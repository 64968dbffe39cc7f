"""Follow-up questions whose query has lost the thread."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import CheckContext, Finding
from agent_ama.support.text import shorten

_OF_THOSE = re.compile(
    r"\b((of|among) (them|those|these)|(list|show|count|name) (them|those|these))\b", re.I
)


def dropped_filter(context: CheckContext) -> Iterator[Finding]:
    """A question about "them", asked of the whole table."""
    query, recall = context.query, context.brief.recall
    if not (
        recall.refers_back and recall.turns[-1].filter and _OF_THOSE.search(context.brief.question)
    ):
        return
    last = recall.turns[-1]
    if not {table.name for table in query.tables()} & set(last.tables):
        return
    before = context.expression(last.filter)
    wanted = {node.name for node in before.find_all(exp.Literal)}
    wanted |= {
        str(part) for e in last.entities for part in (e.value, e.key[1] if e.key else e.value)
    }
    wanted |= {column.name.lower() for column in before.find_all(exp.Column)}
    conditions = query.tree.find_all(exp.Predicate)
    written = {
        name
        for c in conditions
        for n in c.find_all(exp.Literal, exp.Column)
        for name in (n.name, n.name.lower())
    }
    if not wanted & written:
        yield Finding(
            "doubt",
            f"Keep the last filter: {shorten(last.filter, 300)}.",
            "This covers all rows, not only those of the last answer.",
        )


def nothing_else(context: CheckContext) -> Iterator[Finding]:
    """The answer to "what else?" should leave out the one thing that has just been named."""
    query, select = context.query, context.query.tree
    if not isinstance(select, exp.Select) or not re.search(
        r"\b(what|who|which|where) else\b", context.brief.question, re.I
    ):
        return
    if select.find(exp.NEQ, exp.Not, exp.AggFunc):
        return
    filtered = {query.column_ref(thing) for thing, _ in query.text_filters()}
    for turn in reversed(context.brief.recall.turns):
        for output in select.selects:
            named = [e for e in turn.entities if (e.table, e.column) == query.column_ref(output)]
            is_free = query.column_ref(output) not in filtered
            if len(named) == 1 and is_free and query.definition(output) is output.unalias():
                value = context.database.literal(named[0].value)
                other = f"{context.text(output.unalias())} <> {value}"
                edit = partial(select.where, context.expression(other), copy=False)
                yield context.repair(
                    edit, f"Add {other}.", f"This still includes {named[0].value}."
                )
                return
