"""Decide whether a model's words may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.checks.grounding.figures import Numbers, figures_in
from agent_ama.checks.grounding.slots import fill
from agent_ama.checks.query_run import QueryRun
from agent_ama.profile.profiler import Profile

SLOTS = "{column} stands for that column's value, and {rows} for the number of rows."


@dataclass(frozen=True)
class Grounds:
    profile: Profile
    runs: Sequence[QueryRun] = ()
    said: Sequence[str] = ()
    quoted: Sequence[str] = ()


@dataclass(frozen=True)
class Sentence:
    text: str
    faults: tuple[str, ...]


def check_sentence(written: str, grounds: Grounds, *, saw_rows: bool) -> Sentence:
    result = grounds.runs[-1].result if grounds.runs else None
    if result and (not saw_rows or "{" in written):
        filled = fill(written, result)
        return Sentence(filled or written, () if filled else ("It does not fit the rows.",))
    return check_reply(written, grounds)


def check_reply(written: str, grounds: Grounds) -> Sentence:
    numbers = Numbers()
    for text in (*grounds.said, *grounds.quoted):
        numbers.add(figure.value for figure in figures_in(text))
    for run in grounds.runs:
        for row in run.result.rows if run.result else ():
            numbers.add(cell for cell in row if isinstance(cell, int | float))
    unknown = [figure for figure in figures_in(written) if not numbers.account_for(figure)]
    return Sentence(written, tuple(f"{figure.text} is not in the rows." for figure in unknown))
