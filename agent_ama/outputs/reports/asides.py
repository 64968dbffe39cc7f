"""An analysis of one answer, as someone who did not ask for it would have it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from agent_ama.events import Answer, Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.claims import is_only_dated
from agent_ama.outputs.headlines import words_for
from agent_ama.outputs.plain import sentences_of
from agent_ama.outputs.reports.topic import Topic
from agent_ama.support.text import spoken
from agent_ama.wording.phrase import capitalised

_OF_METHOD = re.compile(
    r"\b[Cc]hance\b| moves? from \w+ to \w+|, and their size for |^A shift in the mix "
    r"|^Such a range |^It allows for |^There is a (lasting|steady) |no one part leads"
)
_NARROWED = ("Only where ", "Only in ")
_FORECAST = re.compile(
    r".+? will likely be about \S+ \((?P<range>between [^)]+)\) "
    r"[^,]+?(?:, and then (?P<later>.+))?\."
)


def without_asides(topic: Topic, claim: str, facts: DataFacts) -> Topic:
    """How it came to its view is for whoever checks it, and so is what its chart shows anyway."""
    answer = topic.answer
    is_dated, has_a_cause = is_only_dated(answer, facts), "What stands out is " in answer.text

    def is_aside(line: str) -> bool:
        is_said = is_dated and line.startswith(_NARROWED)
        is_drawn = has_a_cause and line.startswith("The largest parts")
        return bool(_OF_METHOD.search(line) or is_said or is_drawn)

    said = [f"{sentence}." for line in topic.lines for sentence in sentences_of(line)]
    first, *rest = [line for line in said if not is_aside(line)] or said
    found = _FORECAST.fullmatch(first)
    if found and " will likely be " in claim and not topic.choice.title:
        first = f"It should lie {found['range']}."
        first += f" After that, expect about {found['later']}." if found["later"] else ""
    notes = tuple(note for note in answer.notes if not is_aside(note))
    return replace(
        topic,
        answer=replace(answer, notes=notes),
        lines=[first, *rest],
        asides=list(filter(is_aside, (*said, *answer.notes))),
    )


def names_given(answer: Answer, facts: DataFacts) -> dict[str, str]:
    """What its query calls each stored column that it is grouped by."""
    if answer.analysis or not (answer.result and answer.result.source):
        return {}
    keys = (one for one in words_for(answer.result, facts).fields if one.role == "label")
    return {
        spoken(one.origins[0][1]).lower(): one.subject
        for one in keys
        if one.operation == "stored" and one.origins and spoken(one.name) == one.subject
    }


def with_names(answer: Answer, names: Mapping[str, str]) -> Answer:
    """So that a group has one name throughout."""
    if not (names and answer.analysis and answer.analysis.name == "drivers"):
        return answer
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))

    def name(found: re.Match[str]) -> str:
        return names.get(found[1].lower(), found[1])

    def renamed(text: str) -> str:
        text = re.sub(rf"(?<=\bout is )(?i:{known}) (?=[A-Z][a-z])", "", text)
        text = re.sub(rf"(?i)^In ({known}), (?=')", lambda found: f"The {name(found)} ", text)
        return re.sub(rf"(?i)(?<=\bby )({known})(?=[:,]|$)", name, text)

    def shown(one: Evidence) -> Evidence:
        columns = (capitalised(names.get(name.lower(), name)) for name in one.columns[:1])
        result = replace(one.result, columns=(*columns, *one.columns[1:]))
        return replace(one, title=renamed(one.title), result=result)

    evidence, notes = tuple(map(shown, answer.evidence)), tuple(map(renamed, answer.notes))
    return replace(answer, text=renamed(answer.text), notes=notes, evidence=evidence)
