"""Tell from a table's first rows whether each is a line of an order, and which fields are whose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from agent_ama.sources.files.derived.catalogue import is_date, is_number
from agent_ama.sources.files.derived.keys import is_named_as_id, look_like_ids, noun_in
from agent_ama.sources.schema import Column
from agent_ama.support.text import stems

Cells = Sequence[str | None]
Groups = Sequence[Sequence[int]]
"""For each order, the positions of its rows."""
MAX_AVERAGE_LINES = 50
_SHARE_WITH_SEVERAL_LINES = 0.02
_CHANCE = 0.05
_BOOKKEEPING = stems("update updated modified changed imported loaded exported synced")
_TOTALS = stems("total subtotal shipping freight postage")


@dataclass(frozen=True)
class Fields:
    """An order's own columns. Without those that are its `evidence`, there is no such order."""

    key: str
    once: Sequence[str]
    repeated: Sequence[str]
    evidence: Sequence[str]
    is_key_once: bool = False


def carried_down(cells: Cells) -> Cells:
    """Ids that are each written once, on a first line, as if they were on every line."""
    written = [cell for cell in cells if cell is not None]
    if not cells or cells[0] is None or len(set(written)) < len(written):
        return cells
    return list(accumulate(cells, lambda above, cell: above if cell is None else cell))


def may_be_key(column: Column, cells: Cells) -> bool:
    values = [cell for cell in dict.fromkeys(cells) if cell is not None]
    if None in cells or not 2 <= len(values) < len(cells) <= MAX_AVERAGE_LINES * len(values):
        return False
    return is_named_as_id(column.name) or look_like_ids(column.name, values)


def fields_of_order(key: Column, sample: dict[Column, Cells]) -> Fields | None:
    rows: dict[str | None, list[int]] = defaultdict(list)
    for position, cell in enumerate(sample[key]):
        rows[cell].append(position)
    groups = list(rows.values())
    several = [group for group in groups if len(group) > 1]
    if len(several) < _SHARE_WITH_SEVERAL_LINES * len(groups):
        return None
    others = {column: cells for column, cells in sample.items() if column != key and any(cells)}
    once = _filled_once(others, several)
    steady = [c for c in others if c not in once and _is_steady(others[c], several)]
    telling = [c for c in steady if _chance_of_steadiness(others[c], groups) < _CHANCE]
    # A quantity that is 1 on every line is steady too, and belongs to the line.
    repeated = [c for c in steady if not is_number(c) or c in telling or _is_a_total(c)]
    varying = [c for c in others if c not in once + steady and _differs(others[c], several)]
    if not varying:
        return None
    evidence = [c for c in once if _is_on_most_first_lines(others[c], several)]
    if not evidence or len(several) < 2:
        evidence = _signs_of_one_event(key, repeated, varying, sample, groups)
    if not evidence:
        return None
    once_names, repeated_names = [c.name for c in once], [c.name for c in repeated]
    return Fields(key.name, once_names, repeated_names, [c.name for c in evidence])


def _filled_once(sample: dict[Column, Cells], several: Groups) -> list[Column]:
    firsts = [group[0] for group in several]
    later = [position for group in several for position in group[1:]]
    on_first = {column for column, cells in sample.items() if any(cells[at] for at in firsts)}
    on_later = {column for column, cells in sample.items() if any(cells[at] for at in later)}
    once = [column for column in sample if column in on_first - on_later]
    if on_later - on_first and all(map(is_number, on_later - on_first)):
        return [column for column in once if not is_number(column)]  # A debit, then its credit.
    return once


def _is_on_most_first_lines(cells: Cells, several: Groups) -> bool:
    return sum(cells[group[0]] is not None for group in several) >= 0.8 * len(several)


def _is_steady(cells: Cells, several: Groups) -> bool:
    return all(cells[at] == cells[group[0]] for group in several for at in group)


def _differs(cells: Cells, several: Groups) -> bool:
    """In most orders. Where few do, the rows are more likely duplicates with a correction."""
    return 2 * sum(len({cells[at] for at in group}) > 1 for group in several) >= len(several)


def _chance_of_steadiness(cells: Cells, groups: Groups) -> float:
    """That each later line would match its order's first, if it were drawn from any order."""
    counts = Counter(cells[group[0]] for group in groups)
    chance = 1.0
    for group in groups:
        if cells[group[0]] is not None:
            chance *= (counts[cells[group[0]]] / len(groups)) ** (len(group) - 1)
    return chance


def _is_a_total(column: Column) -> bool:
    words = stems(column.name)
    return is_number(column) and bool(words & _TOTALS) and not words & {"line", "item"}


def _signs_of_one_event(
    key: Column,
    repeated: Sequence[Column],
    varying: Sequence[Column],
    sample: dict[Column, Cells],
    groups: Groups,
) -> list[Column]:
    """A customer's or a product's fields repeat on its rows too, but those have many dates."""
    dates = [c for c in repeated if is_date(c) and not stems(c.name) & _BOOKKEEPING]
    if sum(len(group) > 1 for group in groups) < 2:  # Two rows can share a day by chance.
        dates = []
    if noun_in(key.name):
        return [*dates, *filter(_is_a_total, repeated)]
    is_together = all(group[-1] - group[0] == len(group) - 1 for group in groups)
    is_a_grid = len({len(group) for group in groups[:-1]}) == 1
    if not is_together or is_a_grid or any(map(is_date, varying)):
        return []
    return [c for c in dates if len({cell[:10] for cell in sample[c] if cell}) > 1]
