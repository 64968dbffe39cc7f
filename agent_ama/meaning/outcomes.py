"""What a table is often kept to find out: who left, which deals were won."""

from dataclasses import dataclass

from agent_ama.events import Cell
from agent_ama.meaning.columns import YES
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import spoken, stems
from agent_ama.vocabulary.column_words import OUTCOMES, RATE_NAMES, STATES

_OPPOSITES = {"won": "lost", "approved": "rejected"}


@dataclass(frozen=True)
class Outcome:
    """The rows whose `column` has this `value`. Its `name` goes before "rate".

    If it has an `opposite`, rows with any other value are still open, and no part of that rate.
    """

    column: str
    value: Cell
    name: str
    opposite: Cell = None


def outcome_of(table: TableMeaning) -> Outcome | None:
    """A flag that is named for one; or else a status with a value that is."""
    for name in table.with_role("flag"):
        yes = [value for value in table.held(name).values if str(value).lower() in YES]
        if yes and OUTCOMES.search(spoken(name)):
            word = spoken(name).removeprefix("is ").removesuffix(" flag")
            return Outcome(name, yes[0], RATE_NAMES.get(word, word))
    for name in (name for name in table.groups if stems(name) & STATES):
        values = {spoken(value): value for value in table.held(name).texts}
        for word in filter(OUTCOMES.fullmatch, values):
            opposite = values.get(_OPPOSITES.get(word, ""))
            return Outcome(name, values[word], RATE_NAMES.get(word, word), opposite)
    return None
