"""A number such as a discount or an age, as a few bands that rows can be grouped by."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field
from agent_ama.sources.limits import PROBE
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import FIGURE, is_number, say_roughly, show_number

BANDS, MAX_LISTED, WIDE = 5, 50, 100


def is_banded(table: TableMeaning, column: str, model: DataModel) -> bool:
    """Amounts and prices are not: they would only explain one sum of money by another."""
    if column not in table.measures:
        return False
    if table.column(column).unit in ("percent", "fraction"):
        return True
    hints = name_hints(column)
    if hints.is_price or hints.is_quantity or (hints.is_money and not hints.is_rate):
        return False
    # Whatever its name, a number that spans orders of magnitude is an amount.
    sizes = sorted(abs(cell) for cell in table.held(column).sample if is_number(cell) and cell)
    is_wide = bool(sizes) and sizes[len(sizes) * 19 // 20] > WIDE * sizes[len(sizes) // 20]
    return not is_wide and model.adding((table.table.name, column)).additivity != "sums"


def banded(table: TableMeaning, column: str, sql: str, model: DataModel) -> tuple[str, int] | None:
    """The SQL for a row's band, and how many there are. Each holds about a fifth of the rows."""
    held = table.held(column)
    cells = sorted(filter(is_number, held.sample))
    cuts = sorted(
        {cells[len(cells) * n // BANDS] for n in range(1, BANDS) if cells} - {*cells[-1:]}
    )
    if not cuts:
        return None
    is_few = len(set(cells)) <= MAX_LISTED
    values = model.profile.fact(_every_value, table.table.name, column) if is_few else []
    ends: Sequence[float | None] = [None, *cuts, None]
    field = Field("", "figure", unit=table.column(column).unit)
    say = partial(say_roughly, field if field.unit in ("percent", "fraction") else FIGURE)
    names = [_name(low, high, values, say) for low, high in pairwise(ends)]
    if len(set(names)) < len(names):  # Rounding has made two alike.
        names = [_name(low, high, values, show_number) for low, high in pairwise(ends)]
    names = list(map(model.database.literal, names))
    tests = [*(f"{sql} <= {cut}" for cut in cuts), f"{sql} > {cuts[-1]}"]
    cases = " ".join(f"WHEN {test} THEN {name}" for test, name in zip(tests, names, strict=True))
    return f"CASE {cases} END", len(names)


def _every_value(profile: Profile, table: str, column: str) -> list[float]:
    """None, if there are many or they are slow to find."""
    name, source = map(profile.database.quote, (column, table))
    found = profile.database.probe(
        f"SELECT DISTINCT {name} FROM {source}", replace(PROBE, max_rows=MAX_LISTED)
    )
    rows = found.rows if found and not found.rows_cut else ()
    return sorted(cell for (cell,) in rows if is_number(cell))


def _name(
    low: float | None, high: float | None, values: Sequence[float], say: Callable[[float], str]
) -> str:
    """By the values that it holds, where all are known."""
    own = [v for v in values if (low is None or v > low) and (high is None or v <= high)]
    if own:
        return " to ".join(dict.fromkeys(map(say, (own[0], own[-1]))))
    bounds = (("over", low), ("up to", high))
    return ", ".join(f"{word} {say(end)}" for word, end in bounds if end is not None)
