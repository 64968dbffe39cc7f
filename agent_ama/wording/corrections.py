"""What was understood of a correction, and which corrections and guesses an answer rests on."""

from collections.abc import Iterable, Sequence

from agent_ama.corrections import (
    AsOf,
    ColumnIs,
    ColumnRef,
    Correction,
    DifferentValues,
    LinkIs,
    MeasureIs,
    SameValue,
    YearStarts,
)
from agent_ama.events import Evidence
from agent_ama.meaning.measures import defined
from agent_ama.support.text import listed, stems
from agent_ama.vocabulary.calendar import MONTH_NAMES, spelt

CORRECTION = "your correction"
_MAX_COLUMNS_NAMED = 3
_KINDS = {
    "code": "a code: it is shown as it is written, and never added up",
    "balance": "a balance: a total takes its latest date, and does not add the dates up",
    "amount": "an amount, which adds up",
    "rate": "a rate, which does not add up",
    "event date": "the date on which each row happened",
}


def understood(said: Correction) -> str:
    match said:
        case SameValue():
            return f"'{said.written}' is read as '{said.meant}' in {_columns(said.columns)}."
        case DifferentValues():
            return "'{}' and '{}' are kept apart.".format(*sorted(said.values))
        case ColumnIs():
            return f"I take {_columns(said.columns)} for {_KINDS[said.kind]}."
        case LinkIs():
            return f"I link {_columns([said.child])} to {_columns([said.parent])}."
        case MeasureIs():
            tables = listed(list(dict(said.columns)))
            return (
                f"{said.name.capitalize()} is {defined(said).definition}, added up over {tables}."
            )
        case YearStarts():
            return f"Years and quarters are counted from 1 {MONTH_NAMES[said.month - 1]}."
        case AsOf() if said.has_lapsed:
            end = spelt(said.data_end)
            return f"This is not used, as the data runs on past that day, to {end}."
        case AsOf():
            return f"Today is taken to be {spelt(said.day)}, until the data runs past that day."
    raise AssertionError(said)


def _columns(columns: Sequence[ColumnRef]) -> str:
    names = [f"{name} of {table}" for table, name in columns[:_MAX_COLUMNS_NAMED]]
    more = len(columns) - len(names)
    return listed([*names, f"{more} more"] if more else names)


def as_used(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(f'{CORRECTION} "{note}"' for note in dict.fromkeys(notes))


def used_in(evidence: Sequence[Evidence], text: str) -> tuple[str, ...]:
    """A guess that is just one column needs its definition only if the text gives it the name."""
    shapes = [one.result.shape for one in evidence if one.result.shape]
    guesses = (
        f"my guess that {name} means {definition}"
        for shape in shapes
        for name, definition in shape.guesses
        if "×" in definition or stems(name) <= stems(text)
    )
    return (*as_used(note for shape in shapes for note in shape.used), *dict.fromkeys(guesses))
