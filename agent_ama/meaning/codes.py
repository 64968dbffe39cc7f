"""Whole numbers that behave as codes, whatever their column is called."""

from collections.abc import Sequence
from itertools import pairwise

from agent_ama.events import Cell

_MIN_SERIALS = 6
_MIN_DIGITS, _MANY_DIGITS = 5, 9
_MIN_RECURRENCES = 2
_ROUND_SHARE = 0.7  # Of random numbers, three in ten end in 0, 5 or 9.


def are_serial(cells: Sequence[Cell]) -> bool:
    """Each is used once, and they leave few gaps: 1001, 1002, 1003, in any order."""
    numbers = sorted(cell for cell in cells if isinstance(cell, int))
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if len(numbers) < _MIN_SERIALS or 0 in steps:
        return False
    return steps.count(1) >= 0.8 * len(steps)


def sign_of_codes(cells: Sequence[Cell], *, is_first_column: bool) -> str:
    """What shows that they are codes, in words; empty if nothing does.

    Amounts vary in length, or are round, or seldom come out the same twice.
    """
    numbers = [cell for cell in cells if isinstance(cell, int)]
    distinct = set(numbers)
    lengths = {len(str(number)) for number in distinct}
    if len(distinct) < 3 or len(lengths) > 1 or min(distinct) < 0:
        return ""
    (digits,) = lengths
    if sum(number % 10 in (0, 5, 9) for number in distinct) > _ROUND_SHARE * len(distinct):
        return ""
    if digits >= _MIN_DIGITS and len(numbers) >= _MIN_RECURRENCES * len(distinct):
        return f"the same few numbers of {digits} digits recur"
    if len(distinct) < len(numbers) or len(numbers) < _MIN_SERIALS:
        return ""
    if digits >= _MANY_DIGITS or (is_first_column and digits >= _MIN_DIGITS - 1):
        return f"each row has its own number of {digits} digits"
    return ""
