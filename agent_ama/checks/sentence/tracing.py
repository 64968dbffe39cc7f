"""Trace each figure of a text to the amounts that it stands for."""

from collections.abc import Iterable
from dataclasses import replace

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, order_in_time
from agent_ama.checks.sentence.candidates import Candidates
from agent_ama.checks.sentence.contradictions import contradicts
from agent_ama.checks.sentence.figures import Figure
from agent_ama.checks.sentence.own_numbers import claims_nothing
from agent_ama.checks.sentence.subjects import Subjects, Traced
from agent_ama.checks.sentence.text import Text

MAX_CHANCE = 0.02
"""An amount that the words do not call for counts only if a figure would so seldom fit by luck."""


def trace(text: Text) -> Traced:
    """A figure that claims nothing has no amounts, and one that has no source is left out.

    Cells come first and are gone over twice, since other figures may be worked out from them.
    """
    traced: Traced = {}
    for is_direct in (True, True, False, False):
        for figure in (one for one in text.figures if one not in traced):
            at = Subjects(text, figure.start, figure.end, traced)
            slot = text.slot_at(figure.start, figure.end)
            if slot and slot.amount:
                found = [slot.amount] if _slot_holds(figure, slot.amount, at) else []
            else:
                found = _sources(figure, at, is_direct)
            may_be_free = not (is_direct or (slot and slot.amount))
            if found or (may_be_free and claims_nothing(figure, text)):
                traced[figure] = found
    return traced


def _sources(figure: Figure, at: Subjects, is_direct: bool) -> list[Amount]:
    is_direct |= figure.is_vague
    candidates = Candidates(figure, at)
    amounts = list(candidates.direct())
    if is_direct:
        return _fitting(figure, (one for one in amounts if one.is_likely), at)
    amounts += candidates.worked_out()
    likely = _fitting(figure, (one for one in amounts if one.is_likely), at)
    return likely or (
        _fitting(figure, amounts, at) if _chance(figure, amounts) <= MAX_CHANCE else []
    )


def _fitting(figure: Figure, amounts: Iterable[Amount], at: Subjects) -> list[Amount]:
    is_denied = figure.bound and at.text.says(words.NOT, range(at.clause.start, figure.start))
    meant = replace(figure, bound=-figure.bound) if is_denied else figure
    return [
        amount
        for amount in dict.fromkeys(amounts)
        if any(map(meant.fits, amount.as_written(figure))) and not contradicts(figure, amount, at)
    ]


def _chance(figure: Figure, amounts: Iterable[Amount]) -> float:
    """That a figure as exact as this one, and within half of its size, would fit any of them."""
    size = abs(figure.value)
    if figure.bound or not size or not figure.slack:
        return 1
    numbers = (abs(number) for amount in amounts for number in amount.as_written(figure))
    near = {round(n / figure.slack / 2) for n in numbers if size / 2 <= n <= size * 1.5}
    return len(near) * 2 * figure.slack / size


def _slot_holds(figure: Figure, amount: Amount, at: Subjects) -> bool:
    """Its arithmetic is code's, so only the words around it can be wrong."""
    numbers = amount.as_written(figure)
    shown = replace(figure, bound=0, is_signed=False, value=abs(figure.value))
    has_a_unit = (figure.is_percent or figure.seconds) and amount.kind != "other"
    if has_a_unit and not any(map(shown.fits, numbers)):
        return False
    return not (
        _is_of_other_rows(amount, at)
        or _runs_backwards(amount, at)
        or contradicts(figure, amount, at)
    )


def _is_of_other_rows(amount: Amount, at: Subjects) -> bool:
    """As in "{orders 2} in 2023", where row 2 is of 2022."""
    is_a_comparison = amount.kind in ("difference", "change")
    ends = [end for end in (amount, amount.base if is_a_comparison else None) if end and end.column]
    has_a_part = any(one.column is amount.column for one in at.stated(at.sentence))
    if amount.kind == "total" and (has_a_part or at.text.says(words.WHOLE, at.clause)):
        return False  # "West made {profit}, of {total profit}".
    for dimension in {one.dimension for one in at.own if at.is_bound(one.dimension)}:
        own = [one for one in at.own if one.dimension == dimension]
        if ends and not any(
            end.column and one.allows(end.column, end.rows) for one in own for end in ends
        ):
            return True
    return False


def _runs_backwards(amount: Amount, at: Subjects) -> bool:
    """A change from 2023 to 2022, unless the words compare the earlier with the later."""
    is_backwards = (
        amount.kind == "change" and amount.base and order_in_time(amount, amount.base) < 0
    )
    return bool(is_backwards) and not at.text.says(rf"{words.MORE}|{words.LESS}", at.statement)
