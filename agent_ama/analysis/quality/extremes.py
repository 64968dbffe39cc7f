"""Values that stand far apart from the rest, and minus signs where there can be none.

A long tail is no fault: a break in it counts only if the tail's own spacing cannot explain it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite, log

from agent_ama.analysis.quality.scan import Fault, Scan, examples, rows
from agent_ama.analysis.quality.tallies import largest_in
from agent_ama.profile.offsets import Offset, offset_in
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
    numbers = {name: _known(scan, name) for name in names}
    negatives: list[str] = []
    offsets: set[tuple[str, str]] = set()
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
            is_rare = 0 < fault.count <= max(1, RARE_SHARE * scan.size)
            if is_rare and _is_news(scan, name, is_negative, negatives):
                negatives.append(is_negative)
                yield fault
        if may_have_negatives and not (negatives or scan.is_sample):
            offset = offset_in(scan.profile, scan.meaning.table, name, scan.run)
            if offset and (offset.column, offset.value) not in offsets:
                offsets.add((offset.column, offset.value))
                yield _offsetting(scan, name, offset)


def _is_news(scan: Scan, name: str, condition: str, earlier: Sequence[str]) -> bool:
    """A negative quantity makes a negative total, which is the same fault."""
    others = f"CASE WHEN {' OR '.join(earlier)} THEN 0 ELSE 1 END = 1"
    if earlier and not scan.count(scan.rows_where(f"{condition} AND {others}")):
        return False
    return bool(scan.unexplained({name: condition}))


def _known(scan: Scan, name: str) -> str:
    """The column without its placeholders."""
    number = scan.number(name)
    named = sorted(value for value in scan.named[name] if isinstance(value, int))
    return f"CASE WHEN {number} NOT {scan.among(named)} THEN {number} END" if named else number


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
    return bool(scan.unexplained({name: is_extreme}))


def _extreme(scan: Scan, name: str, size: str, limit: float) -> Fault:
    rest = show_number(limit)
    return scan.fault(
        f"Extreme {name}",
        scan.rows_where(f"{size} > {_INTO_THE_BREAK * limit}", f"{size} DESC"),
        f"Rows whose {name} is {MIN_RATIO} or more times the size of any other",
        [name],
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
        [name],
        lambda found: f"{name} is negative in {rows(found)} (such as {examples(found, name)}).",
    )


def _offsetting(scan: Scan, name: str, offset: Offset) -> Fault:
    whose = f'whose {offset.column} is "{offset.value}"'
    fault = scan.fault(
        f"Negative {name}",
        scan.rows_where(
            f"{scan.quote(offset.column)} {scan.among([offset.value])} AND {scan.number(name)} < 0",
            scan.quote(name),
        ),
        f"Rows {whose}, which never have a positive {name}",
        [name],
        lambda found: (
            f"{name} is negative in the {rows(found)} {whose} (such as {examples(found, name)}). "
            f"That takes {show_number(-offset.total)} off its total."
        ),
    )
    return replace(fault, lost=offset.share)
