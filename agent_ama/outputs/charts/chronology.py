"""Put periods that are named without their year, such as December or week 2, in time's order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from sqlglot import exp

from agent_ama.events import Cell
from agent_ama.outputs.charts.keys import Key, dated
from agent_ama.outputs.charts.model import position
from agent_ama.outputs.data_facts import DataFacts
from agent_ama.sources.limits import PROBE
from agent_ama.sources.query import Query
from agent_ama.vocabulary.calendar import MONTHS_IN

_LOOKING = replace(PROBE, max_rows=400)


def in_time(
    key: Key, cells: Sequence[Cell], output: exp.Expr | None, query: Query | None, facts: DataFacts
) -> Key:
    """By the dates behind each period; failing those, by the order that the rows came in."""
    places = {c: position(p) for c, p in zip(cells, key.places, strict=True) if p is not None}
    starts = _starts(output, query, facts) if query and output else {}
    if places.keys() <= starts.keys():
        order = sorted(places, key=starts.__getitem__)
    elif _comes_round(list(places.values())) and not (query and _is_ranked(query)):
        order, starts = list(places), {}
    else:
        return key
    if all(places[earlier] < places[later] for earlier, later in pairwise(order)):
        return key
    if starts and (step := MONTHS_IN.get(key.grain)) and step < 12:
        firsts = {
            cell: datetime(day.year, day.month - (day.month - 1) % step, 1)
            for cell, day in starts.items()
        }
        if len({firsts[cell] for cell in order}) == len(order):
            return dated(key.label, [firsts.get(cell) for cell in cells], key.grain)
    rank = {cell: float(n) for n, cell in enumerate(order)}
    return replace(key, places=[rank.get(cell) for cell in cells])


def _comes_round(places: Sequence[float]) -> bool:
    """As 11, 12, 1, 2 do. Two alone may as well be 2, 1."""
    falls = sum(later < earlier for earlier, later in pairwise(places))
    return len(places) > 2 and falls == 1 and places[-1] < places[0]


def _is_ranked(query: Query) -> bool:
    """Whether its rows are in the order of a figure, or grouped and in no order."""
    if not (order := query.tree.args.get("order")):
        return bool(query.tree.args.get("group"))
    first = order.expressions[0]
    return bool(
        first.args.get("desc") or query.source(first.this).find(exp.Sum, exp.Count, exp.Avg)
    )


def _starts(output: exp.Expr, query: Query, facts: DataFacts) -> dict[Cell, datetime]:
    """When each period starts. Empty if they interleave, as the months of several years do."""
    period = query.source(output)
    select, column = period.parent_select, period.find(exp.Column)
    if not (select and column and facts.dates_among([query.stored_column(column)])):
        return {}
    asking = select.copy()
    for clause in ("group", "having", "qualify", "order", "limit", "offset", "distinct"):
        asking.set(clause, None)
    if steps := query.tree.args.get("with_"):
        asking.set("with_", steps.copy())
    ends = [exp.Min(this=column.copy()), exp.Max(this=column.copy())]
    asking.set("expressions", [period.copy(), *ends])
    found = facts.database.probe(asking.group_by("1").sql(query.dialect), _LOOKING)
    rows = [row for row in found.rows if row[0] is not None] if found and not found.rows_cut else []
    with suppress(ValueError):
        spans = {
            cell: [datetime.fromisoformat(str(end)).replace(tzinfo=None) for end in both]
            for cell, *both in rows
        }
        if all(earlier[1] < later[0] for earlier, later in pairwise(sorted(spans.values()))):
            return {cell: first for cell, (first, _) in spans.items()}
    return {}
