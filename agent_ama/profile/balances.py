"""A balance: a running total that goes both up and down, by each row's own amount."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.derived import RunningTotal, number_columns, sampled_columns, time_columns
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.names import name_hints

_MIN_DIFFERENT_STEPS = 3
_MAX_COLUMNS_TRIED = 12
_SHARE_OF_GAPS = 0.05
_HALF_A_CENT = 0.005


def balance(profile: Profile, ref: ColumnRef) -> RunningTotal | None:
    return profile.fact(_balance, ref)


def _balance(profile: Profile, ref: ColumnRef) -> RunningTotal | None:
    columns = sampled_columns(profile, ref[0])
    numbers = number_columns(columns)
    if ref[1] not in numbers:
        return None
    # Each month's sales also differ from the last by their "change", and yet they add up.
    amounts = [
        [_number(cell) for cell in columns[name].sample]
        for name in numbers
        if name != ref[1] and (name_hints(ref[1]).is_balance or not name_hints(name).rise)
    ][:_MAX_COLUMNS_TRIED]
    cells, with_gaps = columns[ref[1]].sample, None
    for found, pairs in _arrangements(columns, ref[1]) if amounts else ():
        steps = {
            later: abs(after - before)
            for earlier, later in pairs
            if isinstance(before := cells[earlier], int | float)
            and isinstance(after := cells[later], int | float)
        }
        if len(set(steps.values()) - {0}) < _MIN_DIFFERENT_STEPS or 2 * len(steps) < len(cells):
            continue
        if _are_explained(steps, amounts, 0):
            return found
        moves = sum(step > 0 for step in steps.values())
        if not with_gaps and _are_explained(steps, amounts, int(_SHARE_OF_GAPS * moves)):
            with_gaps = found
    return with_gaps


def _arrangements(
    columns: dict[str, ColumnProfile], figure: str
) -> Iterator[tuple[RunningTotal, list[tuple[int, int]]]]:
    """Each way that the rows might follow one another, with the positions of successive rows."""
    times = time_columns(columns, figure)
    labels = [n for n, held in columns.items() if held.repeats and held.kind != "number"]
    for time in times:
        when = {p: cell for p, cell in enumerate(columns[time].sample) if cell is not None}
        if len({isinstance(cell, str) for cell in when.values()}) != 1:
            continue
        forwards = sorted(when, key=when.__getitem__)
        backwards = sorted(when, key=when.__getitem__, reverse=True)[::-1]
        orders = [(False, forwards), (True, backwards)]
        if forwards[0] > forwards[-1]:  # The likelier first, as both fit if no two share a time.
            orders.reverse()
        for series in (None, *(name for name in labels if name not in (figure, *times))):
            for is_newest_first, order in orders:
                runs: dict[Cell, list[int]] = defaultdict(list)
                for position in order:
                    runs[columns[series].sample[position] if series else None].append(position)
                pairs = [pair for run in runs.values() for pair in pairwise(run)]
                has_ties = not columns[figure].complete or any(when[a] == when[b] for a, b in pairs)
                yield RunningTotal(time, series, None, True, has_ties, is_newest_first), pairs


def _are_explained(steps: dict[int, float], amounts: Sequence[Sequence[float]], gaps: int) -> bool:
    """By one column, or one less another. Signs are ignored: a third column may give them."""
    nothing = [0.0] * len(amounts[0])
    for one, other in combinations([nothing, *amounts], 2):
        for sign in (-1, 1):  # Money out may be written with a minus already.
            misses = 0
            for position, step in steps.items():
                if abs(abs(one[position] + sign * other[position]) - step) > _HALF_A_CENT:
                    misses += 1
                if misses > gaps:
                    break
            else:
                return True
    return False


def _number(cell: Cell) -> float:
    return cell if isinstance(cell, int | float) else 0
