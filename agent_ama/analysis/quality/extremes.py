"""Values that stand far apart from the rest, and minus signs where there can be none.

A long tail is no fault: a break in it counts only if the tail's own spacing cannot explain it.
"""

import re
from collections.abc import Iterator, Sequence
from math import isfinite, log

from agent_ama.analysis.first_look import number_sql
from agent_ama.analysis.quality.scan import Fault, Scan, examples, rows
from agent_ama.analysis.quality.tallies import largest_in
from agent_ama.support.text import spoken
from agent_ama.wording.cells import show_number

MIN_VALUES = 12
MIN_RATIO = 4
SPACINGS = 7
RARE_SHARE = 0.03
LARGEST_READ = 2_000
LEAST_EXTREME_COUNT = 20
_TAIL = 40
_INTO_THE_BREAK = 2  # So that no rounding can move a row across the line.
_NEVER_NEGATIVE = re.compile(
    r"\b(price|quantity|qty|units|age|weight|height|salary|duration|hours|minutes|distance|stock|"
    r"cost|fee|amount|revenue|sales|total)$"
)


def find(scan: Scan) -> Iterator[Fault]:
    names = scan.meaning.measures if scan.size >= MIN_VALUES else []
    numbers = {name: number_sql(scan.database, scan.meaning.table, name) for name in names}
    for name, largest in largest_in(scan, numbers, LARGEST_READ):
        number, values = numbers[name], list(map(abs, filter(isfinite, largest)))
        filled = scan.size if len(largest) == LARGEST_READ else len(values)
        limit = _end_of_the_rest(values, max(min(5, 1 + filled // 20), int(RARE_SHARE * filled)))
        is_negative = f"{number} < 0"
        if limit and _is_a_fault(
            scan, name, f"ABS({number}) > {_INTO_THE_BREAK * limit}", values[0]
        ):
            yield _extreme(scan, name, f"ABS({number})", limit)
            is_negative += f" AND ABS({number}) <= {_INTO_THE_BREAK * limit}"
        may_have_negatives = len(largest) == LARGEST_READ or any(n < 0 for n in largest)
        if may_have_negatives and _NEVER_NEGATIVE.search(spoken(name)):
            fault = _negative(scan, name, is_negative)
            is_rare = (fault.evidence.result.total_rows or 0) <= max(1, RARE_SHARE * scan.size)
            if is_rare and not scan.is_explained(name, lambda cell: str(cell).startswith("-")):
                yield fault


def _end_of_the_rest(values: Sequence[float], most: int) -> float | None:
    """The largest ordinary value, if up to `most` of these, which descend, are not ordinary.

    In a smooth tail, the step in logarithms times its rank is about the same all the way down.
    """
    for rank in range(min(most, len(values) - MIN_VALUES + 1), 0, -1):
        if (ratio := values[rank - 1] / values[rank]) < MIN_RATIO:
            continue
        tail = values[rank : rank + min(_TAIL, (len(values) - rank) // 2)]
        spacing = sum(log(value / tail[-1]) for value in tail) / (len(tail) - 1)
        # A spacing that was learnt from few values may be too small.
        if min(rank, 3) * log(ratio) > SPACINGS * spacing * (1 + 3 / len(tail)):
            return values[rank]
    return None


def _is_a_fault(scan: Scan, name: str, is_extreme: str, largest: float) -> bool:
    if scan.meaning.kinds[name] == "integer" and largest < LEAST_EXTREME_COUNT:
        return False
    return not _is_decided(scan, name, is_extreme)


def _is_decided(scan: Scan, name: str, is_odd: str) -> bool:
    """Whether another column's value decides it, as for a product that always costs more.

    The engine is asked, since such rows are too rare to be counted on in the profile's sample.
    """
    for other in map(scan.quote, scan.deciders(name)):
        counts = scan.run(
            f"SELECT COUNT(*), COUNT(CASE WHEN {is_odd} THEN 1 END) FROM {scan.source} WHERE "
            f"{other} IN (SELECT {other} FROM {scan.source} WHERE {is_odd}) GROUP BY {other}"
        )
        pairs = [(int(every or 0), int(odd or 0)) for every, odd in counts.rows]
        explained = sum(odd for every, odd in pairs if odd == every > 1)
        if explained >= max(3, 0.75 * sum(odd for _, odd in pairs)):
            return True
    return False


def _extreme(scan: Scan, name: str, size: str, limit: float) -> Fault:
    rest = show_number(limit)
    return scan.fault(
        f"Extreme {name}",
        scan.rows_where(f"{size} > {_INTO_THE_BREAK * limit}", f"{size} DESC"),
        f"Rows whose {name} is {MIN_RATIO} or more times the size of any other",
        4.5,
        lambda found: (
            f"{name} is extreme in {rows(found)} (such as {examples(found, name)}), "
            f"while the rest go no higher than {rest}."
        ),
    )


def _negative(scan: Scan, name: str, condition: str) -> Fault:
    return scan.fault(
        f"Negative {name}",
        scan.rows_where(condition, scan.quote(name)),
        f"Rows whose {name} is below zero, as few are",
        2.5,
        lambda found: f"{name} is negative in {rows(found)} (such as {examples(found, name)}).",
    )
