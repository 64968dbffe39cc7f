"""What moved since the last run, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent_ama.events import Move
from agent_ama.support.text import counted, listed
from agent_ama.wording.cells import say, say_roughly
from agent_ama.wording.phrase import capitalised

MAX_FIGURES_TOLD = 3
MAX_ROWS_TOLD = 2
MAX_NAMES_TOLD = 5
FIRST_OF_MANY = 3
A_FEW = 20


@dataclass
class Differences:
    """`noun` is what a row is, and `place` what rows come to and leave.

    It `is_of_the_shown` if those below a cut are not known, and may have moved more.
    """

    wholes: list[Move] = field(default_factory=list)
    rows: list[Move] = field(default_factory=list)
    came: list[str] = field(default_factory=list)
    went: list[str] = field(default_factory=list)
    noun: str = ""
    turnover: float = 0
    are_periods: bool = False
    place: str = "the list"
    is_of_the_shown: bool = False


def not_like_for_like(found: Differences, before: str, days_then: int, days: int) -> str:
    """A month so far grows. When the next one starts, it has not fallen."""
    length = counted(days_then, "day")
    said = f"Not compared with {before}, which had {length} to this period's {days:,}."
    figures = [f"{one.name} {_figures(one)[0]}" for one in found.wholes[:MAX_FIGURES_TOLD]]
    return f"{said} Its figures: {listed(figures)}." if figures else said


def told(found: Differences, *, is_named: bool) -> str:
    wholes = [one for one in found.wholes if has_moved(one)][:MAX_FIGURES_TOLD]
    rows = [one for one in found.rows if has_moved(one)]
    if not (found.wholes or rows or found.came or found.went):
        return f"{found.rows[0].name} is the same for each {found.noun} that both runs have."
    if found.wholes and not has_moved(found.wholes[0]):
        wholes = [found.wholes[0], *wholes][:MAX_FIGURES_TOLD]
    sentences = ["; ".join(map(_change, wholes))]
    if rows and not (wholes and found.turnover):  # Or it would be too much.
        unnamed = f"{rows[0].name} changed for {counted(len(rows), found.noun)}"
        among = f"of those in {found.place} both times, " * found.is_of_the_shown
        sentences.append(among + (_rows(rows) if is_named else unnamed))
    if found.came and found.are_periods:
        sentences.append(
            f"{listed(found.came[-MAX_NAMES_TOLD:])} {'are' if found.came[1:] else 'is'} new"
        )
    for verb, names in () if found.are_periods else (("joined", found.came), ("left", found.went)):
        sentences += [_names(verb, names, found, is_named=is_named)] if names else []
    first, *rest = filter(None, sentences)
    return " ".join(f"{one.removesuffix('.')}." for one in (first, *map(capitalised, rest)))


def _rows(rows: Sequence[Move]) -> str:
    verb = "moved most for" if rows[MAX_ROWS_TOLD:] else "moved for"
    moves = (f"{one.label} ({_from_and_to(one)})" for one in rows[:MAX_ROWS_TOLD])
    return f"{rows[0].name} {verb} {listed(list(moves))}"


def _names(verb: str, names: Sequence[str], found: Differences, *, is_named: bool) -> str:
    said = f"{counted(len(names), found.noun)} {verb} {found.place}"
    if not is_named:
        return said
    if names[MAX_NAMES_TOLD:]:
        names = [*names[:FIRST_OF_MANY], f"{len(names) - FIRST_OF_MANY:,} more"]
    return f"{said}: {listed(names)}"


def has_moved(move: Move) -> bool:
    """By enough to show."""
    return len(set(_figures(move))) > 1


def _from_and_to(move: Move) -> str:
    before, now = _figures(move)
    return f"{before} to {now}"


def _figures(move: Move) -> tuple[str, str]:
    """As exact as it takes to tell them apart."""
    is_said = move.field.unit in move.name.split()
    shown = replace(move.field, unit="") if is_said and move.field.unit != "percent" else move.field
    before, now = (say_roughly(shown, figure) for figure in (move.before, move.now))
    if before == now and move.change:
        return say(move.field, move.before), say(move.field, move.now)
    return before, now


def _change(move: Move) -> str:
    name = f"the {move.name}" if move.name.startswith("number of") else move.name
    if not has_moved(move):
        return f"{name} stayed at {_figures(move)[1]}"
    percent = f"{abs(move.percent or 0):,.1f}".removesuffix(".0")
    is_a_few = move.field.operation in ("count", "distinct") and move.before < A_FEW
    by = "" if percent == "0" or is_a_few or not move.now else f" by {percent}%,"
    return f"{name} {'rose' if move.change > 0 else 'fell'}{by} from {_from_and_to(move)}"
