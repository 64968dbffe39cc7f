"""Amounts whose positive and negative rows are of different kinds, and cancel in a sum."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from agent_ama.events import Cell
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import Table

NOTABLE_SHARE = 0.1
_MIRRORED_SHARE = 0.1
_PAID_OUT_SHARE = 0.25
_LEAST_SIZE = 10
_HALF_A_CENT = 0.005
MAX_KINDS = 30
_ROWS_APART = (1, 2)


@dataclass(frozen=True)
class Netting:
    """`kind` is the column that tells the two sorts of row apart, if one does."""

    kind: str | None


def netting(profile: Profile, table: Table, amount: str) -> Netting | None:
    labels = {c.name: profile.held(table, c.name) for c in table.columns}
    kinds = {name: held.sample for name, held in labels.items() if held.kind == "text"}
    return netting_in(labels[amount].sample, kinds)


def netting_in(cells: Sequence[Cell], kinds: Mapping[str, Sequence[Cell]]) -> Netting | None:
    """A profit or a temperature has both signs too, but no kind of row decides which."""
    amounts = [cell if isinstance(cell, int | float) else 0 for cell in cells]
    sides = sum(a for a in amounts if a > 0), -sum(a for a in amounts if a < 0)
    if min(sides) <= NOTABLE_SHARE * max(sides):
        return None
    is_undone = _is_mirrored(amounts) or _is_paid_out(amounts)
    for name, kind in kinds.items():
        if _decides_the_sign(kind, amounts, is_undone):
            return Netting(name)
    return Netting(None) if is_undone else None


def _is_paid_out(amounts: Sequence[float]) -> bool:
    """Whether rows are undone together by the one after or before them: 35, 52 and -87."""
    runs = [list(run) for _, run in groupby(filter(None, amounts), lambda amount: amount > 0)]
    undone = sum(
        len(run)
        for first, second in pairwise(runs)
        for run, other in ((first, second[0]), (second, first[-1]))
        if len(run) > 1 and abs(other) >= _LEAST_SIZE and abs(sum(run) + other) < _HALF_A_CENT
    )
    return undone >= _PAID_OUT_SHARE * len(amounts)


def _is_mirrored(amounts: Sequence[float]) -> bool:
    """Whether many amounts are undone by a row beside them, as a payment is by its funding."""
    undone = [
        abs(amount)
        for apart in _ROWS_APART
        for amount, later in zip(amounts, amounts[apart:], strict=False)
        if amount and amount == -later
    ]
    is_varied = len(set(undone)) >= max(2, len(undone) / 10)  # Not votes of 1 and -1.
    has_size = any(amount >= _LEAST_SIZE for amount in undone)
    return is_varied and has_size and len(undone) >= _MIRRORED_SHARE * len(amounts)


def _decides_the_sign(kinds: Sequence[Cell], amounts: Sequence[float], is_likely: bool) -> bool:
    signs = defaultdict(list)
    for kind, amount in zip(kinds, amounts, strict=False):
        if amount:
            signs[kind].append(amount > 0)
    rows = sum(map(len, signs.values()))
    odd = sum(min(sum(each), len(each) - sum(each)) for each in signs.values())
    negative = sum(each.count(False) for each in signs.values())
    # With few rows of each kind, any column would seem to decide.
    has_evidence = rows - len(signs) >= (1 if is_likely else max(2, rows / 2))
    is_clean = odd <= NOTABLE_SHARE * min(negative, rows - negative)
    return None not in signs and len(signs) <= MAX_KINDS and has_evidence and is_clean
