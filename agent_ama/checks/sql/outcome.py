"""Results that are not what they seem: nothing at all, or a "top" that is not the top."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.errors import QueryError
from agent_ama.events import Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.sources.limits import Limits
from agent_ama.sources.worker import TooSlowError
from agent_ama.support.text import listed
from agent_ama.wording.cells import show_row

MAX_TIES_SEEN = 20
MAX_TIES_NAMED = 3
MAX_RANKED_AT_ONCE = 500
_LAST_LIMIT = re.compile(r"(?is)(.*\sLIMIT\s+)(\d+)[\s;]*")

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


def run_with_ties(context: CheckContext, limits: Limits | None) -> tuple[Result, tuple[Row, ...]]:
    """The result and its tied rows. Where it can, one run with a longer LIMIT gives both."""

    def run(sql: str) -> Result:
        started = time.monotonic()
        result = context.database.run(sql, limits)
        context.prober.allow_for(time.monotonic() - started)
        return result

    sql, select = context.query.sql, context.query.tree
    ending, positions = _LAST_LIMIT.fullmatch(sql), _sorted_positions(context, select)
    count = int(ending[2]) if ending and positions and not re.search("--|#", sql) else 0
    if ending and 0 < count <= MAX_RANKED_AT_ONCE:
        try:
            longer = run(f"{ending[1]}{count + MAX_TIES_SEEN}")
        except TooSlowError:
            raise
        except QueryError:  # It may lie in a row that was not asked for.
            longer = None
        if longer and not longer.truncated and len(longer.columns) == len(select.expressions):
            rows = longer.rows[:count]
            ranks = [tuple(row[position] for position in positions) for row in longer.rows]
            result = replace(longer, sql=sql, rows=rows, total_rows=len(rows))
            return result, _level_with_the_last(result, longer.rows, ranks)
    result = run(sql)
    return result, tied_rows(replace(context, result=result))


def _sorted_positions(context: CheckContext, select: exp.Expr) -> list[int]:
    """Those of the outputs that a top-N query sorts by, if it sorts by nothing else."""
    if not isinstance(select, exp.Select) or select.is_star or select.find(exp.Columns, exp.Rand):
        return []
    keys, outputs = _sort_keys(context, select), [output.unalias() for output in select.selects]
    is_plain = not select.args.get("offset") and all(key in outputs for key in keys)
    return list(map(outputs.index, keys)) if is_plain else []


def _level_with_the_last(
    result: Result, rows: Sequence[Row], ranks: Sequence[Row]
) -> tuple[Row, ...]:
    count = len(result.rows)
    if len(rows) <= count or ranks[count] != ranks[count - 1]:
        return ()
    level = [row for row, rank in zip(rows, ranks, strict=True) if rank == ranks[count]]
    return tuple(row for row in dict.fromkeys(level) if row not in result.rows)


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
    rows = longer.rows if longer else ()
    return _level_with_the_last(result, [r[:width] for r in rows], [r[width:] for r in rows])


def tie_at_the_cut(context: CheckContext, tied: tuple[Row, ...]) -> Finding:
    assert context.result
    named = [
        show_row(shape_of(context.result).fields[:2], row[:2]) for row in tied[:MAX_TIES_NAMED]
    ]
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
