"""Results that are not what they seem: nothing at all, or a "top" that is not the top."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import CheckContext, Finding
from agent_ama.checks.grounding.figures import figures_in
from agent_ama.events import Result
from agent_ama.support.text import listed
from agent_ama.wording.cells import show_row
from agent_ama.wording.how import Describer

MAX_TIES_SEEN = 20
MAX_TIES_NAMED = 3
SEEKS_BLANKS = re.compile(r"\b(no|without|missing|blank|never)\b", re.IGNORECASE)


def blanks_ranked_first(context: CheckContext) -> Iterator[Finding]:
    """A product with no price is not the cheapest. But whoever bought nothing did spend least."""
    if re.search(r"\bnulls\s+first\b", context.query.sql, re.IGNORECASE):
        return
    for select in context.query.selects():
        keys = _sort_keys(context, select)
        if not keys or not (first := select.args["order"].expressions[0]).args.get("nulls_first"):
            continue
        if keys[0].find(exp.AggFunc) or SEEKS_BLANKS.search(context.brief.question):
            continue
        top = context.probe(select.select(keys[0].copy()).limit(1))
        if top and top.rows and top.rows[0][-1] is None:
            blanks = f"Rows with no {Describer(context.query).value(keys[0])}"
            mended = context.repair(
                partial(first.set, "nulls_first", False),
                "Rows with no value sort first. Add NULLS LAST.",
                f"{blanks} were ranked first.",
            )
            yield replace(mended, fact=mended.fact or f"{blanks} are ranked last.")


def is_blank(result: Result) -> bool:
    return all(cell is None for row in result.rows for cell in row)


def empty_result(context: CheckContext, result: Result) -> Iterator[Finding]:
    if is_blank(result):
        yield Finding("nudge", "Nothing came back. Are the filters and joins right?")


def tie_at_the_cut(context: CheckContext, result: Result) -> Iterator[Finding]:
    select, count = context.query.tree, len(result.rows)
    if not isinstance(select, exp.Select) or not _fills_its_limit(select, result):
        return
    if not (keys := [key.copy() for key in _sort_keys(context, select)]):
        return
    longer = context.probe(select.select(*keys).limit(count + MAX_TIES_SEEN))
    if not longer or len(longer.rows) <= count:
        return
    width = len(result.columns)
    level = [row[:width] for row in longer.rows if row[width:] == longer.rows[count - 1][width:]]
    left_out = [row for row in dict.fromkeys(level) if row not in result.rows]
    if left_out:
        named = [show_row(result.columns[:2], row[:2]) for row in left_out[:MAX_TIES_NAMED]]
        rest = ["more"] if left_out[MAX_TIES_NAMED:] else []
        ref = "first place" if count == 1 else "the last place shown"
        yield Finding("note", fact=f"There is a tie for {ref} with {listed(named + rest)}.")


def unasked_limit(context: CheckContext, result: Result) -> Iterator[Finding]:
    """Ten orders are not all the orders just because the query stopped at ten."""
    select, count = context.query.tree, len(result.rows)
    if not isinstance(select, exp.Select) or not _fills_its_limit(select, result):
        return
    asked = any(figure.value == count for figure in figures_in(context.brief.question))
    if asked or (count == 1 and select.args.get("order")):
        return
    if (more := context.probe(select.limit(1).offset(count))) and more.rows:
        yield Finding("note", fact=f"The query stopped at {count:,}; more rows match.")


def _fills_its_limit(select: exp.Select, result: Result) -> bool:
    limit = select.args.get("limit")
    filled = limit and result.rows and limit.expression.name == str(len(result.rows))
    return bool(filled and not select.args.get("offset"))


def _sort_keys(context: CheckContext, select: exp.Select) -> list[exp.Expr]:
    """What a top-N query sorts by; nothing if that is a position within `*`."""
    if not (select.args.get("order") and select.args.get("limit")):
        return []
    keys = []
    for ordered in select.args["order"].expressions:
        meaning = context.query.definition(ordered.this)
        keys.append(meaning if meaning.find_ancestor(exp.Select) is select else ordered.this)
    return [] if any(key.is_int or key.is_star for key in keys) else keys
