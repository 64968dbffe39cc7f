"""A week that its numbers do not pick out, as at a new year, is tested as a range of days."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.knowledge.date_forms import call_form
from agent_ama.sources.query import Query
from agent_ama.timing import MovingPeriod, Slot, days_written, has_a_week, has_a_year, written
from agent_ama.vocabulary.calendar import DAY

_ISO = "%Y-%m-%d"
# A literal is known by such a number once the query has been written anew.
_MARK = 987_000_000
_CANNOT = "its week meets a new year, where the numbers that the query tests pick other days"


def is_missed(span: MovingPeriod) -> bool:
    """Whether its literals would leave out some of its days, or take in others.

    29 December 2025 is in ISO's week 1, and so is 1 January 2025.
    """
    forms = "".join(slot.form for slot in span.slots)
    is_bounded = any(slot.is_at_the_end for slot in span.slots)
    if not (span.first and span.after and has_a_week(forms)) or is_bounded:
        return False
    first = span.first.day
    texts = [(slot.form, written(first, slot.form)) for slot in span.slots]
    picked = days_written(texts, first, 371 if has_a_year(forms) else 14)
    return picked != [first + n * DAY for n in range((span.after.day - first).days)]


def with_ranges(
    query: Query, literals: Sequence[exp.Literal], spans: Sequence[MovingPeriod]
) -> tuple[str, list[MovingPeriod]]:
    """The query with marks for its dates, and the spans with those marks for positions.

    Each week is a range of days. Raises AmaError if one cannot be. The query is used up.
    """
    if not query.survives_rendering():
        raise AmaError(_CANNOT)
    marked = []
    for span in spans:
        nodes = [literals[slot.position] for slot in span.slots]
        marks = [_MARK + 2 * slot.position for slot in span.slots]
        if _is_one_week(span, nodes):
            slots = [Slot(marks[0], _ISO), Slot(marks[0] + 1, _ISO, is_at_the_end=True, days=-1)]
            _test_days(query, nodes, *(exp.Literal.string(slot.position) for slot in slots))
        else:
            slots = [replace(s, position=mark) for s, mark in zip(span.slots, marks, strict=True)]
            for node, mark in zip(nodes, marks, strict=True):
                node.set("this", str(mark))
        marked.append(replace(span, slots=tuple(slots)))
    return query.render(), marked


def _is_one_week(span: MovingPeriod, nodes: Sequence[exp.Literal]) -> bool:
    is_a_test = all(isinstance(node.parent, exp.EQ | exp.In) for node in nodes)
    return is_missed(span) or (is_a_test and any(has_a_week(slot.form) for slot in span.slots))


def _test_days(query: Query, nodes: Sequence[exp.Literal], low: exp.Expr, high: exp.Expr) -> None:
    """The first test becomes the range, and those beside it go."""
    tests: list[exp.Expr] = [
        node.parent for node in nodes if isinstance(node.parent, exp.EQ | exp.In)
    ]
    dates = [_date_in(test, query.dialect) for test in tests]
    if len(tests) < len(nodes) or not dates[0] or any(one != dates[0] for one in dates):
        raise AmaError(_CANNOT)
    first, *others = tests
    for test in others:
        while isinstance(test.parent, exp.Paren):
            test = test.parent
        if not isinstance(both := test.parent, exp.And):
            raise AmaError(_CANNOT)
        both.replace(both.right if test is both.left else both.left)
    days: exp.Expr = exp.Between(this=exp.cast(dates[0], "date"), low=low, high=high)
    if isinstance(first, exp.In) and first.expressions[1:]:
        nodes[0].pop()
        first.replace(either := exp.Paren())
        either.set("this", exp.Or(this=days, expression=first))
    else:
        first.replace(days)


def _date_in(test: exp.Expr, dialect: str) -> exp.Expr | None:
    """None if the number was worked out in an earlier step, and its date is out of reach."""
    calls = filter(None, (call_form(node, dialect) for node in test.walk()))
    dates = {_bare(whole) for _, whole in calls}
    return dates.pop() if len(dates) == 1 else None


def _bare(node: exp.Expr) -> exp.Expr:
    """Without the conversions that sqlglot puts round a function's argument."""
    implied = (exp.TsOrDsToTimestamp, exp.TsOrDsToDate, exp.TimeStrToTime)
    while isinstance(node, implied) and not node.args.get("format"):
        node = node.this
    return node
