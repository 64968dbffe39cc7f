"""The next step for each finding that no correction can mend."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from agent_ama.analysis.quality.scan import Fault
from agent_ama.sources.schema import Schema
from agent_ama.support.text import listed

_COPIES = "if the extra rows are copies, delete them. Until then, every total counts them"
_MISSING = "fill in the values. Until then, a figure that needs them goes without those rows"
_STAND_INS = "fill in the real values, or clear those cells. Until then, they count as they stand"
_DOUBTFUL = "check those rows against your records, and put right any that are wrong"
# By the first word of a finding's title.
_STEPS = {
    "Duplicate": _COPIES,
    "Repeated": "give each row a value of its own, or delete the one that is out of date",
    "Blank": _MISSING,
    "Unreadable": "write those cells as plain numbers or dates",
    "Placeholder": _STAND_INS,
    "Zero": _STAND_INS,
    "Gaps": "if something did happen then, export those days again",
    "Garbled": "export the data again as UTF-8",
    "Unknown": "add what is missing to the other table. Until then, a join leaves those rows out",
}
_OF_ROWS_TO_DROP = ("Duplicate", "Repeated", "Extreme")


def next_steps(
    faults: Sequence[tuple[str, Fault]], mended: Collection[int], schema: Schema
) -> Iterator[str]:
    """`mended` are the numbers of the findings that have an offer."""
    by_step, can_skip = defaultdict(list), False
    for number, (name, fault) in enumerate(faults, 1):
        kind, table = fault.evidence.title.split()[0], schema.table(name)
        if number not in mended:
            by_step[_STEPS.get(kind, _DOUBTFUL)].append(str(number))
            can_skip |= kind in _OF_ROWS_TO_DROP and bool(table and table.sheet)
    for step, numbers in by_step.items():
        yield f"For finding{'s' if numbers[1:] else ''} {listed(numbers)}: {step}."
    if can_skip:
        yield "/read skip N leaves out the sheet's row N, and does not change the file."
