"""One finding, before it is laid out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ama.arrangement import Choice
from agent_ama.events import Answer, Result
from agent_ama.outputs.headlines import MAX_CHARACTERS
from agent_ama.outputs.plain import one_line, sentences_of
from agent_ama.support.text import stems
from agent_ama.wording.summary import cut_notice

WITHHOLDING = "What may be a password, a key or a card number is withheld."
MAX_SENTENCE_CHARACTERS = 125


@dataclass(frozen=True)
class Topic:
    """`lines` are what its heading leaves to be said, and `items` are a list after them.

    `number` is its place as found, by which the user knows it. Unless it `is_a_claim`, its heading
    only says what it is about. One that `is_background` is about the data itself, and one that
    `is_a_look` adds nothing to other findings. `source` is its query's result, shown or not.
    `asked` is the user's question, if that stands alone. `asides` go with its workings.
    """

    choice: Choice
    answer: Answer
    heading: str
    lines: Sequence[str] = ()
    items: Sequence[str] = ()
    is_background: bool = False
    has_people: bool = False
    number: int = 0
    is_a_look: bool = False
    is_a_claim: bool = False
    source: Result | None = None
    asked: str = ""
    asides: Sequence[str] = ()

    @property
    def is_sure(self) -> bool:
        """Whether its figures may stand apart from it. A part period is never one of them."""
        notes = (
            note for note in self.answer.notes if not (is_of_a_part_period(note) or says_when(note))
        )
        cuts = [cut for one in self.answer.evidence for cut in cut_notice(one.result)]
        return self.answer.status == "answered" and all(note in cuts for note in notes)

    @property
    def hides_people(self) -> bool:
        return self.has_people and not self.choice.with_people

    @property
    def is_left_out(self) -> bool:
        return self.choice.is_dropped


def says_when(note: str) -> bool:
    """A routine says which days each answer is of, which is no doubt."""
    return note.startswith(("As of ", "Period: ", "The period is counted from "))


def is_of_a_part_period(note: str) -> bool:
    return note.endswith(" is incomplete.")


def headed(topic: Topic, claim: str) -> Topic:
    """A short sentence that makes the same claim, with its figures, is not said beside it."""
    if topic.choice.title or not 0 < len(claim) <= MAX_SENTENCE_CHARACTERS:
        return topic
    first, *rest = topic.lines or [""]
    opening = sentences_of(first)[0]
    bare = re.sub(r" \(.*\)$", "", claim) if topic.answer.analysis else claim
    if opening == claim or (
        len(opening) <= MAX_CHARACTERS and stems(bare) <= stems(f"the against for in {opening}")
    ):
        first = first.strip()[len(opening) + 1 :].strip()
        claim = claim if opening == claim else opening + claim.removeprefix(bare)
    lines = [*filter(None, [first]), *rest]
    return replace(topic, heading=one_line(claim), lines=lines, is_a_claim=True)
