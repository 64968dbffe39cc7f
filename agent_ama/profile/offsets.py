"""Negative rows that hide among ordinary ones under one name, as repayments do among purchases."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from agent_ama.events import Result
from agent_ama.profile.profiler import Profile
from agent_ama.profile.signs import MAX_KINDS, NOTABLE_SHARE
from agent_ama.sources.schema import Table
from agent_ama.support.text import stems
from agent_ama.vocabulary.names import name_hints

_LOWEST_ROWS = 200
_NAMES_TRIED = 5
_LEAST_SHARE = 0.03
_OF_EITHER_SIGN = stems("profit margin result variance")


@dataclass(frozen=True)
class Offset:
    """The `rows` whose `column` is `value` are all negative, and come to `total`.

    `share` is its size beside that of all the positive rows.
    """

    column: str
    value: str
    rows: int
    total: float
    share: float


def offset_in(
    profile: Profile, table: Table, amount: str, run: Callable[[str], Result | None]
) -> Offset | None:
    """Not a shop's refunds, which undo its sales, nor a kind that a short list plainly names."""
    hints, quote = name_hints(amount), profile.database.quote
    held = {column.name: profile.held(table, column.name) for column in table.columns}
    secrets = profile.secrets.get(table.name, ())
    names = [n for n, one in held.items() if one.kind == "text" and one.values[MAX_KINDS:]]
    names = [name for name in names if name not in secrets]
    if not (names and hints.may_be_money) or hints.rise or stems(amount) & _OF_EITHER_SIGN:
        return None
    if amount in secrets or held[amount].kind not in ("integer", "number"):
        return None
    number, source = quote(amount), quote(table.name)
    lowest = run(
        f"SELECT {', '.join(map(quote, [amount, *names]))} FROM {source} "
        f"WHERE {number} < 0 ORDER BY {number} LIMIT {_LOWEST_ROWS}"
    )
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for size, *cells in lowest.rows if lowest else ():
        for name, cell in zip(names, cells, strict=True):
            if isinstance(cell, str) and cell.strip():
                weights[name, cell] += float(size or 0)
    if not (likeliest := sorted(weights, key=weights.__getitem__)[:_NAMES_TRIED]):
        return None
    tests = [f"{quote(name)} = {profile.database.literal(value)}" for name, value in likeliest]
    figures = (
        f"{function}(CASE WHEN {test} THEN {number} END)"
        for test in (f"{number} > 0", f"{number} < 0", *tests)
        for function in ("COUNT", "SUM", "MAX")
    )
    if not (found := run(f"SELECT {', '.join(figures)} FROM {source}")):
        return None
    row = [float(cell or 0) for cell in found.rows[0]]
    (ups, spent, _), (downs, _, _), *each = zip(row[::3], row[1::3], row[2::3], strict=True)
    for (name, value), (rows, total, highest) in zip(likeliest, each, strict=True):
        is_apart = highest < 0 and downs <= NOTABLE_SHARE * ups and -total >= _LEAST_SHARE * spent
        if is_apart and profile.stored_secrets.masked([value]) == [value]:
            return Offset(name, value, int(rows), total, -total / spent)
    return None
