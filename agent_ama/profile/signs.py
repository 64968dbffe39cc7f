"""Amounts whose positive and negative rows are of different kinds, and cancel in a sum."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.events import Cell
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import Table

NOTABLE_SHARE = 0.1
_MIRRORED_SHARE = 0.1
_MAX_KINDS = 30
_ROWS_APART = (1, 2)


@dataclass(frozen=True)
class Netting:
    """`kind` is the column that tells the two sorts of row apart, if one does."""

    kind: str | None


def netting(profile: Profile, table: Table, amount: str) -> Netting | None:
    """A profit or a temperature has both signs too, but no kind of row decides which."""
    cells = profile.column((table.name, amount)).sample
    amounts = [cell if isinstance(cell, int | float) else 0 for cell in cells]
    sides = sum(a for a in amounts if a > 0), -sum(a for a in amounts if a < 0)
    if min(sides) <= NOTABLE_SHARE * max(sides):
        return None
    for column in table.columns:
        held = profile.column((table.name, column.name))
        if held.kind == "text" and _decides_the_sign(held.sample, amounts, is_mirrored(amounts)):
            return Netting(column.name)
    return Netting(None) if is_mirrored(amounts) else None


def is_mirrored(amounts: Sequence[float]) -> bool:
    """Whether many amounts are undone by a row beside them, as a payment is by its funding."""
    undone = [
        abs(amount)
        for apart in _ROWS_APART
        for amount, later in zip(amounts, amounts[apart:], strict=False)
        if amount and amount == -later
    ]
    is_varied = len(set(undone)) >= max(2, len(undone) / 10)  # Not votes of 1 and -1.
    has_size = any(amount >= 10 for amount in undone)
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
    has_evidence = rows - len(signs) >= (1 if is_likely else max(3, rows / 2))
    is_clean = odd <= NOTABLE_SHARE * min(negative, rows - negative)
    return None not in signs and len(signs) <= _MAX_KINDS and has_evidence and is_clean
