"""Put periods that are named without their year, such as December or week 2, in time's order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from agent_ama.events import Cell
from agent_ama.outputs.charts.keys import Key, dated
from agent_ama.outputs.charts.model import position
from agent_ama.shape import Shape
from agent_ama.vocabulary.calendar import MONTHS_IN


def in_time(key: Key, cells: Sequence[Cell], starts: Mapping[Cell, datetime], shape: Shape) -> Key:
    """By when each period `starts`; failing that, by the order that the rows came in."""
    places = {c: position(p) for c, p in zip(cells, key.places, strict=True) if p is not None}
    if places.keys() <= starts.keys():
        order = sorted(places, key=starts.__getitem__)
    elif _comes_round(list(places.values())) and not _is_ranked(shape):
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


def _is_ranked(shape: Shape) -> bool:
    """Whether its rows are in the order of a figure, or grouped and in no order."""
    if not (ranking := shape.ranking):
        return any(field.is_key for field in shape.fields)
    return ranking.is_descending or ranking.field.has("sum", "count", "distinct", "average")
