"""Results that are not what they seem: nothing at all, or a "top" that is not the top."""

import re
from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.events import Result, Row
from agent_ama.support.text import listed
from agent_ama.wording.cells import show_row

MAX_TIES_SEEN = 20
MAX_TIES_NAMED = 3

SAME_QUERY = Finding(
    "note",
    "This is the same query that answered the last question.",
    "The user has asked something else since. Change the query, unless it answers that too.",
    check="same_query",
)


def is_blank(result: Result) -> bool:
    return all(cell is None for row in result.rows for cell in row)


def empty_result(context: CheckContext) -> Iterator[Finding]:
    if context.result and is_blank(context.result):
        fact = "The query found no value." if context.result.rows else "No rows match the query."
        yield Finding("note", fact, "Are the filters and joins right?")


def blanks_ranked_first(context: CheckContext) -> Iterator[Finding]:
    """A product with no price is not the cheapest. But whoever bought nothing did spend least."""
    if re.search(r"\bnulls\s+first\b", context.query.sql, re.IGNORECASE):
        return
    for order in context.query.tree.find_all(exp.Order):
        first, user = order.expressions[0], order.parent
        is_a_ranking = isinstance(user, exp.Window) and isinstance(
            user.this, exp.RowNumber | exp.Rank | exp.DenseRank
        )
        picks_the_top = is_a_ranking or (user and user.args.get("limit"))
        if not (picks_the_top and first.args.get("nulls_first")):
            continue
        key = context.query.definition(first.this)
        if isinstance(key, exp.Count | exp.Coalesce):
            continue
        columns = list(key.find_all(exp.Column))
        is_optional = any(map(context.query.is_optional, [*columns, first.this]))
        if not is_optional and not any(context.column(c).may_be_blank for c in columns):
            continue
        draft = context.draft()
        draft.twin(first).set("nulls_first", False)
        rival = context.rival(draft)
        if effect := context.effect(rival):
            named = first.this if isinstance(first.this, exp.Column) else key
            yield Finding(
                "note" if is_optional else "doubt",
                f"Rows with no {context.words(named)} are ranked first, which {effect}.",
                "Add NULLS LAST, unless rows with no value should come first.",
                rival,
            )


def tied_rows(context: CheckContext) -> tuple[Row, ...]:
    """The rows that a LIMIT left out, although they rank level with the last one shown."""
    select, result = context.query.tree, context.result
    if not (isinstance(select, exp.Select) and result and _fills_its_limit(select, result)):
        return ()
    keys = [key.copy() for key in _sort_keys(context, select)]
    if not keys or any(key.find(exp.Rand) for key in keys):
        return ()
    count, width = len(result.rows), len(result.columns)
    longer = context.probe(select.select(*keys).limit(count + MAX_TIES_SEEN))
    if not longer or len(longer.rows) <= count:
        return ()
    level = [row[:width] for row in longer.rows if row[width:] == longer.rows[count - 1][width:]]
    if longer.rows[count][width:] != longer.rows[count - 1][width:]:
        return ()
    return tuple(row for row in dict.fromkeys(level) if row not in result.rows)


def tie_at_the_cut(context: CheckContext, tied: tuple[Row, ...]) -> Finding:
    assert context.result
    named = [show_row(context.result.columns[:2], row[:2]) for row in tied[:MAX_TIES_NAMED]]
    if tied[MAX_TIES_NAMED:]:
        named.append("more")
    place = "the last place shown" if context.result.rows[1:] else "first place"
    others = "" if context.reads_secrets else f" with {listed(named)}"
    return Finding("note", f"There is a tie for {place}{others}.", check="tie_at_the_cut")


def arbitrary_rows(context: CheckContext) -> Iterator[Finding]:
    """Ten orders in no order are neither all the orders nor the top ten."""
    select, result = context.query.tree, context.result
    if not (isinstance(select, exp.Select) and result and _fills_its_limit(select, result)):
        return
    count = len(result.rows)
    more = None if select.args.get("order") else context.probe(select.limit(1).offset(count))
    if more and more.rows:
        yield Finding("note", f"The query stopped at {count:,}, in no set order; more rows match.")


def _fills_its_limit(select: exp.Select, result: Result) -> bool:
    limit = select.args.get("limit")
    count = limit and (limit.expression or limit.args.get("count"))
    filled = count and result.rows and count.name == str(len(result.rows))
    return bool(filled and not select.args.get("offset"))


def _sort_keys(context: CheckContext, select: exp.Select) -> list[exp.Expr]:
    """What a top-N query sorts by; nothing if that is a position within `*`."""
    if not (select.args.get("order") and select.args.get("limit")):
        return []
    keys = [context.query.meaning(ordered.this) for ordered in select.args["order"].expressions]
    return [] if any(key.is_int or key.is_star for key in keys) else keys
