"""The columns by which two kinds of list refer to the same things."""

from itertools import product

from agent_ama.analysis.compare.sides import Pair, Sides
from agent_ama.meaning.codes import are_serial
from agent_ama.meaning.nouns import thing_in
from agent_ama.support.text import name_key, stems


def link_between(sides: Sides) -> list[Pair]:
    """The data model's link, or else the likeliest ids. Empty if there are none."""
    links = []
    for key in sides.profile.foreign_keys:
        ends = {key.table: key.columns, key.parent: key.parent_columns}
        if set(ends) == set(sides.names):
            ours, theirs = (ends[name] for name in sides.names)
            if set(ours) <= set(sides.open[0]) and set(theirs) <= set(sides.open[1]):
                links.append([Pair(sides, names) for names in zip(ours, theirs, strict=True)])
    if links:
        return max(links, key=lambda link: name_key(link[0].names[0]) == name_key(link[0].name))
    one, other = sides.tables
    scores = {
        names: _likelihood(sides, names)
        for names in product(*sides.open)
        if (one.is_key(names[0]) or other.is_key(names[1]))
        or (names[0] == one.key or names[1] == other.key)
        or name_key(names[0]) == name_key(names[1])
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return [Pair(sides, best)] if best and scores[best] else []


def _likelihood(sides: Sides, names: tuple[str, ...]) -> float:
    """Any two lists that are numbered from 1 share their numbers, so those prove nothing."""
    both = list(zip(sides.tables, names, strict=True))
    if any(table.column(name).role in ("measure", "flag", "date") for table, name in both):
        return 0
    held = [table.held(name) for table, name in both]
    ours, theirs = ({str(value).lstrip("0") for value in column.values} for column in held)
    overlap = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    are_counters = any(
        column.kind == "integer" and (are_serial(column.values) or len(column.values) < 6)
        for column in held
    ) and any(len(value) < 4 for value in ours & theirs)
    owners = [table for table, name in both if name == table.key]
    is_named = name_key(names[0]) == name_key(names[1]) and bool(thing_in(names[0]))
    if is_named and not any(table.is_key(name) for table, name in both):
        # Two lists may share names or tickers, which one of them holds once each.
        is_a_list = any(column.texts[5:] and not column.repeats for column in held)
        return overlap if is_a_list and overlap >= 0.5 else 0
    # The `order_id` of payments is the `id` of raw_orders.
    things = [stems(thing_in(name)) for table, name in both if name != table.key]
    is_named |= any(t and t <= stems(own.table.bare_name) for t in things for own in owners)
    if is_named or (owners and overlap >= 0.5 and not are_counters):
        return 2 * bool(owners) + is_named + overlap
    return 0
