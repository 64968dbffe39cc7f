"""Results that are not what they seem: nothing at all, or a "top" that is not the top."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import Finding, Subject
from agent_ama.events import Result
from agent_ama.text import listed, spoken
from agent_ama.wording.cells import show_row

MAX_TIES_SEEN = 20
MAX_TIES_NAMED = 3


def blanks_ranked_first(subject: Subject) -> Iterator[Finding]:
    """A product with no price is not the cheapest."""
    for select in subject.query.selects():
        order = select.args.get("order")
        if not (
            order and select.args.get("limit") and order.expressions[0].args.get("nulls_first")
        ):
            continue
        first = order.expressions[0]
        top = subject.probe(_with_sort_keys(subject, select).limit(1))
        if top and top.rows and top.rows[0][-len(order.expressions)] is None:
            yield subject.mend(
                partial(first.set, "nulls_first", False),
                "Rows with no value sort first. Add NULLS LAST.",
                f"Rows with no {spoken(first.this.name or 'value')} were ranked first.",
            )


def is_blank(result: Result) -> bool:
    return all(cell is None for row in result.rows for cell in row)


def empty_result(subject: Subject, result: Result) -> Iterator[Finding]:
    if is_blank(result):
        yield Finding("nudge", "Nothing came back. Are the filters and joins right?")


def tie_at_the_cut(subject: Subject, result: Result) -> Iterator[Finding]:
    select, count = subject.query.tree, len(result.rows)
    if (
        not isinstance(select, exp.Select)
        or select.args.get("offset")
        or not select.args.get("order")
    ):
        return
    limit = select.args.get("limit")
    if not count or not limit or limit.expression.name != str(count):
        return
    longer = subject.probe(_with_sort_keys(subject, select).limit(count + MAX_TIES_SEEN))
    if not longer or len(longer.rows) <= count:
        return
    width = len(result.columns)
    level = [row[:width] for row in longer.rows if row[width:] == longer.rows[count - 1][width:]]
    left_out = [row for row in dict.fromkeys(level) if row not in result.rows]
    if left_out:
        named = [show_row(result.columns[:2], row[:2]) for row in left_out[:MAX_TIES_NAMED]]
        rest = ["more"] if left_out[MAX_TIES_NAMED:] else []
        place = "first place" if count == 1 else "the last place shown"
        yield Finding("note", for_user=f"There is a tie for {place} with {listed(named + rest)}.")


def _with_sort_keys(subject: Subject, select: exp.Select) -> exp.Select:
    """A copy that also returns what it sorts by, as its last columns."""
    keys = []
    for ordered in select.args["order"].expressions:
        meaning = subject.query.definition(ordered.this)
        keys.append(meaning if meaning.find_ancestor(exp.Select) is select else ordered.this)
    return select.select(*(key.copy() for key in keys))
