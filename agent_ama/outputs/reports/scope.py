"""A filter that most findings share is said once, under the title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ama.outputs.headlines import words_for
from agent_ama.outputs.reports.document import Finding, KeyFigure, Text
from agent_ama.outputs.reports.finding import Writer
from agent_ama.outputs.reports.topic import WITHHOLDING, Topic
from agent_ama.support.text import listed, pluralised
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING

FEWEST_FINDINGS = 3


@dataclass(frozen=True)
class Scope:
    """The findings of these `numbers` are all of some `things`, which `tail` picks out.

    A chart keeps its whole title, since it may be copied out alone.
    """

    things: str = ""
    tail: str = ""
    numbers: Sequence[int] = ()
    is_of_all: bool = False

    @property
    def texts(self) -> list[Text]:
        numbers = listed(list(map(str, self.numbers))) if self.numbers else ""
        which = "All findings" if self.is_of_all else f"Findings {numbers}"
        return [Text("body", f"{which} cover only {self.things}.")] if numbers else []

    def without_it(self, finding: Finding) -> Finding:
        if finding.number not in self.numbers:
            return finding
        statement = [
            replace(one, text=self._bare(one.text)) if one.style == "body" else one
            for one in finding.statement
        ]
        return replace(finding, heading=self._bare(finding.heading), statement=statement)

    def shortened(self, figures: Sequence[KeyFigure]) -> list[KeyFigure]:
        """Only if no finding is of other rows, or no figure beside them is."""
        are_alike = self.is_of_all or all(self.tail in one.label for one in figures)
        if not (self.numbers and are_alike):
            return list(figures)
        return [replace(one, label=self._bare(one.label)) for one in figures]

    def _bare(self, text: str) -> str:
        """A count still says what it counts."""
        things = re.escape(self.things)
        text = re.sub(rf"^(?:Among|For) {things}, (.+)", lambda m: capitalised(m[1]), text)
        return text.replace(f" for {self.things}", "")


def shared_scope(topics: Sequence[Topic], writer: Writer) -> Scope:
    having: dict[tuple[str, str], list[int]] = {}
    for number, topic in enumerate(topics, 1):
        answer = topic.answer
        if not topic.source or answer.analysis or answer.alternatives:
            continue
        if WITHHOLDING in answer.notes or sum(not one.is_detail for one in answer.evidence) > 1:
            continue
        told = words_for(topic.source, writer.facts)
        said = told.narrowing()
        is_plain = not (told.group_filters or any(field.filters for field in told.fields))
        # Adjectives are short, and dates belong with their figures.
        if is_plain and said.phrases and said != MATCHING and not said.is_past:
            things = writer.read(said.around(pluralised(told.noun)))
            tail = things if said.adjectives else writer.read(said.around("").strip())
            having.setdefault((things, tail), []).append(number)
    shared, numbers = max(having.items(), key=lambda one: len(one[1]), default=(("", ""), []))
    if len(numbers) < FEWEST_FINDINGS:
        return Scope()
    return Scope(*shared, numbers, len(numbers) == len(topics))
