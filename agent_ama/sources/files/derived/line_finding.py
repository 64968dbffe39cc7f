"""Tell from a table's first rows whether each is a line of an order, and which fields are whose."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from agent_ama.sources.files.derived.catalogue import is_date, is_figure, is_number
from agent_ama.sources.files.derived.keys import look_like_ids
from agent_ama.sources.schema import Column, Table
from agent_ama.support.text import stems
from agent_ama.vocabulary.names import document_in, name_hints

Cells = Sequence[str | None]
Groups = Sequence[Sequence[int]]
"""For each order, the positions of its rows."""
MAX_AVERAGE_LINES = 50
_SHARE_WITH_SEVERAL_LINES = 0.02
_CHANCE = 0.05
# A few orders may share a number, or have been edited on one line.
_STEADY_SHARE = 0.9
_SCOPES_TRIED = 8
_TOTALS = stems("total subtotal shipping freight postage")


@dataclass(frozen=True)
class Fields:
    """An order's own columns. Without those that are its `evidence`, there is no such order.

    Where numbers start again, `key` identifies an order only together with `scope`.
    """

    key: str
    once: Sequence[str]
    repeated: Sequence[str]
    evidence: Sequence[str]
    is_key_once: bool = False
    scope: Sequence[str] = ()

    @property
    def own(self) -> tuple[str, ...]:
        return (*self.once, *self.repeated)

    def amounts(self, table: Table) -> list[str]:
        return [c.name for c in table.columns if c.name in self.own and is_figure(c)]


def carried_down(column: Column, cells: Cells) -> Cells:
    """Ids that are each written once, on a first line, as if they were on every line."""
    written = [cell for cell in cells if cell is not None]
    names_other_things = len(set(written)) < len(written) and not document_in(column.name)
    if not cells or cells[0] is None or names_other_things:
        return cells
    filled: list[str | None] = []
    for cell in cells:
        filled.append(filled[-1] if cell is None else cell)
    return filled


def may_be_key(column: Column, cells: Cells) -> bool:
    values = [cell for cell in dict.fromkeys(cells) if cell is not None]
    most_orders = len(_runs(cells)) if document_in(column.name) else len(values)
    if None in cells or not 2 <= len(values) < len(cells) <= MAX_AVERAGE_LINES * most_orders:
        return False
    return name_hints(column.name).is_key or look_like_ids(column.name, values)


def fields_of_order(key: Column, sample: dict[Column, Cells]) -> Fields | None:
    """By the first way of grouping the rows that shows orders, with their total if one does."""
    could_have_a_total = any(map(is_a_total, sample))
    first = None
    for groups, scope in _groupings(key, sample):
        fields = _fields(key, sample, groups)
        if not fields or set(fields.evidence) <= {scope}:
            continue
        if not could_have_a_total or any(is_a_total(c) for c in sample if c.name in fields.own):
            return fields
        first = first or fields
    return first


def _groupings(key: Column, sample: dict[Column, Cells]) -> Iterator[tuple[Groups, str]]:
    """By the number; and since that may start again, by runs of it, or with another column."""
    by_number = _grouped(sample[key])
    yield by_number, ""
    if not document_in(key.name):
        return
    if len(runs := _runs(sample[key])) > len(by_number):
        yield runs, ""
    for scope in [c for c in sample if c != key and not is_figure(c)][:_SCOPES_TRIED]:
        groups = _grouped(list(zip(sample[key], sample[scope], strict=True)))
        if len(groups) > len(by_number) and None not in sample[scope]:
            yield groups, scope.name


def _grouped(cells: Sequence[object]) -> Groups:
    rows: dict[object, list[int]] = defaultdict(list)
    for position, cell in enumerate(cells):
        rows[cell].append(position)
    return list(rows.values())


def _runs(cells: Cells) -> Groups:
    return [list(run) for _, run in groupby(range(len(cells)), cells.__getitem__)]


def _fields(key: Column, sample: dict[Column, Cells], groups: Groups) -> Fields | None:
    several = [group for group in groups if len(group) > 1]
    if len(several) < _SHARE_WITH_SEVERAL_LINES * len(groups):
        return None
    others = {column: cells for column, cells in sample.items() if column != key and any(cells)}
    once = _filled_once(others, several)
    steady = [c for c in others if c not in once and _is_steady(others[c], several)]
    repeated = [c for c in steady if _belongs_to_the_order(c, others[c], groups)]
    varying = [c for c in others if c not in once + steady and _differs(others[c], several)]
    if not varying:
        return None
    evidence = [c for c in once if _is_on_most_first_lines(others[c], several)]
    if not evidence or len(several) < 2:
        evidence = _signs_of_one_event(key, repeated, varying, sample, groups)
    if not evidence:
        return None
    return Fields(key.name, _names(once), _names(repeated), _names(evidence))


def _names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]


def _belongs_to_the_order(steady: Column, cells: Cells, groups: Groups) -> bool:
    """A quantity that is 1 on every line is steady too, and belongs to the line."""
    if not is_number(steady) or is_a_total(steady):
        return True
    return _chance_of_steadiness(cells, groups) < _CHANCE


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
    steady = sum(all(cells[at] == cells[group[0]] for at in group) for group in several)
    return steady >= _STEADY_SHARE * len(several)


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


def is_a_total(column: Column) -> bool:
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
    dates = [c for c in repeated if is_date(c) and not name_hints(c.name).is_bookkeeping]
    if sum(len(group) > 1 for group in groups) < 2:  # Two rows can share a day by chance.
        dates = []
    if document_in(key.name):
        return [*dates, *filter(is_a_total, repeated)]
    is_together = all(group[-1] - group[0] == len(group) - 1 for group in groups)
    is_a_grid = len({len(group) for group in groups[:-1]}) == 1
    if not is_together or is_a_grid or any(map(is_date, varying)):
        return []
    return [c for c in dates if len({cell[:10] for cell in sample[c] if cell}) > 1]
