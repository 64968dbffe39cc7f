"""The findings that some answers give, each with its heading, as the user has arranged them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.arrangement import Arrangement, Choice
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headings import heading
from agent_ama.outputs.headlines import MAX_CHARACTERS, count_of, headline, sentences_of, words_for
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.people import lists_people
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.support.text import counted
from agent_ama.wording.phrase import capitalised

WITHHOLDING = "What may be a password, a key or a card number is withheld."
NO_NAMES = "Their names and records are left out."
MAX_FAULTS = 3
_NUMBERED = re.compile(r"\d+\. (.*)")


@dataclass(frozen=True)
class Topic:
    """One finding. `lines` are what its heading leaves to be said, and `items` are a list.

    `number` is its place as found, by which the user knows it. One that `is_background` is about
    the data itself, or only a look at it. One that `has_people` lists their records.
    """

    choice: Choice
    answer: Answer
    heading: str
    lines: Sequence[str] = ()
    items: Sequence[str] = ()
    is_background: bool = False
    has_people: bool = False
    number: int = 0

    @property
    def hides_people(self) -> bool:
        return self.has_people and not self.choice.with_people

    @property
    def is_left_out(self) -> bool:
        """Without its people, a list may have nothing to say."""
        says_nothing = self.hides_people and not (self.lines or self.answer.movement)
        return self.choice.is_dropped or says_nothing


def topics_of(answers: Sequence[Answer], facts: DataFacts, arrangement: Arrangement) -> list[Topic]:
    """In the order of the report, with those that are left out."""
    chosen = {(one.answer, one.part): one for one in arrangement.choices}
    found = [
        replace(topic, number=number)
        for number, topic in enumerate(
            (t for at, answer in enumerate(answers) for t in _topics(at, answer, facts, chosen)), 1
        )
    ]

    def place(topic: Topic) -> tuple[int, bool]:
        key = topic.choice.answer, topic.choice.part
        return list(chosen).index(key) if key in chosen else len(chosen), topic.is_background

    return sorted(found, key=place)


def _topics(
    at: int, answer: Answer, facts: DataFacts, chosen: dict[tuple[int, str], Choice]
) -> Iterator[Topic]:
    name = answer.analysis.name if answer.analysis else ""
    items = [found[1] for line in answer.text.splitlines() if (found := _NUMBERED.match(line))]
    if name == "insights" and items:
        for sentence, evidence in zip(items, answer.evidence, strict=False):
            own = replace(answer, text=sentence, evidence=(evidence,), movement=None)
            choice = chosen.get((at, evidence.title), Choice(at, evidence.title))
            yield _insight(Topic(choice, own, one_line(evidence.title), [sentence]))
        return
    topic = Topic(chosen.get((at, ""), Choice(at)), answer, heading(answer, facts))
    lines = answer.text.splitlines()
    if name == "overview":  # The rest tells what might be asked.
        spans = sum(one.title.startswith("Dates of") for one in answer.evidence)
        own = replace(answer, evidence=answer.evidence[spans:])
        yield replace(topic, answer=own, lines=[" ".join(lines[: 1 + spans])], is_background=True)
    elif name == "quality":
        yield _faults(replace(topic, lines=lines[:1], items=items, is_background=True))
    elif name == "compare":
        yield _differences(
            replace(topic, lines=[x for x in lines if not _NUMBERED.match(x)]), items
        )
    elif name == "insights":
        yield replace(
            topic, answer=replace(answer, evidence=()), lines=lines[:1], is_background=True
        )
    else:
        yield _plain(replace(topic, lines=lines), facts)


def _insight(topic: Topic) -> Topic:
    """Its sentence gives the claim, and then the particulars."""
    claim, *rest = re.split(r"[:;] |, (?=led by )", topic.answer.text.removesuffix("."), maxsplit=1)
    if topic.choice.title or len(claim) > MAX_CHARACTERS:
        return topic
    return replace(topic, heading=one_line(claim), lines=[f"{capitalised(x)}." for x in rest])


def _faults(topic: Topic) -> Topic:
    """Their evidence is whole records, which nobody asked to pass on."""
    answer, count = replace(topic.answer, evidence=()), len(topic.items)
    if not count:
        return replace(topic, answer=answer)
    where = " ".join(answer.analysis.arguments[:1]) if answer.analysis else ""
    said = re.match(r"[\d,]+", topic.lines[0])
    total = int(said[0].replace(",", "")) if said else count
    claim = f"{capitalised(where or 'the data')} has {counted(total, 'possible fault')}"
    lines = [f"The {MAX_FAULTS} that matter most:"] if total > MAX_FAULTS else []
    return replace(topic, answer=answer, heading=claim, lines=lines, items=topic.items[:MAX_FAULTS])


def _differences(topic: Topic, items: Sequence[str]) -> Topic:
    """Each difference ends with examples, which may be people."""
    answer = topic.answer
    topic = replace(topic, has_people=any(lists_people(one.result) for one in answer.evidence))
    if topic.hides_people:
        answer = replace(answer, evidence=answer.evidence[-1:])
        items = [re.sub(r"(, such as|:) .*", ".", item) for item in items]
    return _headed(replace(topic, answer=answer, items=items), sentences_of(answer.text)[0])


def _plain(topic: Topic, facts: DataFacts) -> Topic:
    answer = topic.answer
    results = [one.result for reading in answer.readings for one in reading.evidence]
    if not answer.analysis:
        results = [facts.described(result) if result.sql else result for result in results]
        topic = replace(topic, has_people=any(map(lists_people, results)))
    # What was struck from its words would come back in those made from the rows' shape.
    is_open = WITHHOLDING not in answer.notes
    told = words_for(answer.result, facts) if answer.result and not answer.analysis else None
    if topic.hides_people:
        is_counted = told and is_open and told.result.total_rows != 1 and not answer.alternatives
        count = capitalised(count_of(told)) if told and is_counted else ""
        bare = replace(answer, text="", evidence=(), alternatives=())
        lines = [f"{count}.", NO_NAMES] if count else []
        return _headed(replace(topic, answer=bare, lines=lines), count)
    if told and told.shape.are_records and told.result.total_rows != 1:
        topic = replace(topic, is_background=not (told.shape.filters or told.shape.ranking))
    claim = headline(answer, facts) if is_open else ""
    asked = standing_alone(one_line(answer.question))
    if asked.endswith("?") and claim != topic.heading and re.match(r"(Yes|No)\b", answer.text):
        topic = replace(topic, lines=[f"{capitalised(asked)} {topic.lines[0]}", *topic.lines[1:]])
    return _headed(topic, claim)


def _headed(topic: Topic, claim: str) -> Topic:
    """A sentence that has become the heading is not said again."""
    if topic.choice.title or not 0 < len(claim) <= MAX_CHARACTERS:
        return topic
    first, *rest = topic.lines or [""]
    if sentences_of(first)[0] == claim:
        first = first.strip()[len(claim) + 1 :].strip()
    return replace(topic, heading=one_line(claim), lines=[*filter(None, [first]), *rest])
