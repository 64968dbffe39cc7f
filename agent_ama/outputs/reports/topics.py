"""The findings that some answers give, each with its heading, as the user has arranged them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.analysis.first_look import sizes_in, span_in
from agent_ama.arrangement import Arrangement, Choice
from agent_ama.events import Answer, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headings import heading
from agent_ama.outputs.headlines import (
    MAX_CHARACTERS,
    count_of,
    headline,
    main_figures,
    own_sentence,
    sentences_of,
    words_for,
)
from agent_ama.outputs.plain import one_line
from agent_ama.outputs.reports.people import lists_people
from agent_ama.outputs.trends import extremes, whole_periods
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.support.text import counted, stems
from agent_ama.wording.cells import is_number
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.result_words import ResultWords
from agent_ama.wording.summary import cut_notice

WITHHOLDING = "What may be a password, a key or a card number is withheld."
NO_NAMES = "Their names and records are left out."
MAX_FAULTS = 3
MAX_SENTENCE_CHARACTERS = 125
_BOTH_ENDS = re.compile(
    r"(?P<top>.+?[\d%)](?: \w+)?), and (?P<who>.+) (?P<bottom>the (?:\w+est|most), .+)"
)
_ONLY_POINTS = re.compile(r"(Here|Below) (is|are) [^:\d]*")
_NUMBERED = re.compile(r"\d+\. (.*)")


@dataclass(frozen=True)
class Topic:
    """One finding. `lines` are what its heading leaves to be said, and `items` are a list.

    `number` is its place as found, by which the user knows it. Unless it `is_a_claim`, its heading
    only says what it is about. One that `is_background` is about
    the data itself. One that `is_a_look` is just some rows, and one that `has_people` lists their
    records. `source` is its query's result, even if the rows are not to be shown.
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

    @property
    def is_sure(self) -> bool:
        """Whether its figures may stand apart from it. A part period is never one of them."""
        notes = (note for note in self.answer.notes if not is_of_a_part_period(note))
        cuts = [cut for one in self.answer.evidence for cut in cut_notice(one.result)]
        return self.answer.status == "answered" and all(note in cuts for note in notes)

    @property
    def hides_people(self) -> bool:
        return self.has_people and not self.choice.with_people

    @property
    def is_left_out(self) -> bool:
        """Without its people, a list may have nothing to say."""
        says_nothing = self.hides_people and not (self.lines or self.answer.movement)
        return self.choice.is_dropped or says_nothing


def is_of_a_part_period(note: str) -> bool:
    return note.endswith(" is incomplete.")


def topics_of(answers: Sequence[Answer], facts: DataFacts, arrangement: Arrangement) -> list[Topic]:
    """In the order of the report, with those that are left out."""
    chosen = {(one.answer, one.part): one for one in arrangement.choices}
    made = [t for at, answer in enumerate(answers) for t in _topics(at, answer, facts, chosen)]
    found = []
    for at, topic in enumerate(made):
        is_spare = _repeats(topic, made[:at]) or (
            topic.is_a_look and not all(other.is_a_look or other.is_left_out for other in made)
        )
        if is_spare and topic.choice not in arrangement.choices:
            topic = replace(topic, choice=replace(topic.choice, is_dropped=True))
        found.append(replace(topic, number=at + 1))

    def place(topic: Topic) -> tuple[int, bool]:
        key = topic.choice.answer, topic.choice.part
        return list(chosen).index(key) if key in chosen else len(chosen), topic.is_background

    return sorted(found, key=place)


def _repeats(topic: Topic, earlier: Sequence[Topic]) -> bool:
    """Whether an earlier finding has its heading and all its figures."""

    def figures(one: Topic) -> set[float]:
        rows = one.answer.result.rows if one.answer.result else ()
        return {round(cell, 2) for row in rows for cell in row if is_number(cell)}

    alike = [one for one in earlier if one.heading == topic.heading and not one.is_left_out]
    return any(figures(topic) and figures(topic) <= figures(one) for one in alike)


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
    if name == "overview":
        yield _overview(replace(topic, is_background=True))
    elif name == "quality":
        yield _faults(replace(topic, lines=lines[:1], items=items, is_background=True))
    elif name == "compare":
        yield _differences(
            replace(topic, lines=[x for x in lines if not _NUMBERED.match(x)]), items
        )
    elif name == "insights":
        bare = replace(topic, answer=replace(answer, evidence=()), is_background=True)
        yield _headed(replace(bare, lines=lines[:1]), sentences_of(answer.text)[0])
    else:
        yield _plain(replace(topic, lines=lines), facts)


def _overview(topic: Topic) -> Topic:
    """How much there is, and of when. The rest of it tells what might be asked."""
    answer = topic.answer
    lines = [span_in(one.result) for one in answer.evidence if one.title.startswith("Dates of")]
    counts = [one for one in answer.evidence if one.title == "Tables"]
    sizes = sizes_in(counts[0].result) if counts and not answer.notes else {}
    claim = f"The data has {counted(sum(sizes.values()), 'row')}" if sizes else ""
    claim += f" in {len(sizes)} tables" if len(sizes) > 1 else ""
    own = replace(answer, evidence=tuple(counts if len(sizes) != 1 else ()))
    return _headed(replace(topic, answer=own, lines=[" ".join(lines)], is_a_look=True), claim)


def _insight(topic: Topic) -> Topic:
    """Its sentence gives the claim, and then the particulars."""
    claim, *rest = re.split(r"[:;] |, (?=led by )", topic.answer.text.removesuffix("."), maxsplit=1)
    if topic.choice.title or len(claim) > MAX_SENTENCE_CHARACTERS:
        return topic
    lines = [f"{capitalised(part)}." for part in rest]
    return replace(topic, heading=one_line(claim), lines=lines, is_a_claim=True)


def _faults(topic: Topic) -> Topic:
    """Their evidence is whole records, which nobody asked to pass on."""
    answer, count = replace(topic.answer, evidence=()), len(topic.items)
    if not count:
        return _headed(replace(topic, answer=answer), sentences_of(answer.text)[0])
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
    topic = replace(topic, source=answer.result if told else None)
    if topic.hides_people:
        is_counted = told and is_open and told.result.total_rows != 1 and not answer.alternatives
        count = capitalised(count_of(told)) if told and is_counted else ""
        bare = replace(answer, text="", evidence=(), alternatives=())
        lines = [f"{count}.", NO_NAMES] if count else []
        return _headed(replace(topic, answer=bare, lines=lines), count)
    if told and told.shape.are_records and told.result.total_rows != 1:
        is_bare = not (told.shape.filters or told.shape.ranking)
        topic = replace(topic, is_background=is_bare, is_a_look=is_bare and told.shape.is_cut)
    claim = headline(answer, facts) if is_open else ""
    asked = standing_alone(one_line(answer.question))
    if asked.endswith("?") and claim != topic.heading and re.match(r"(Yes|No)\b", answer.text):
        topic = replace(topic, lines=[f"{capitalised(asked)} {topic.lines[0]}", *topic.lines[1:]])
    if claim == topic.heading:
        claim = ""
    if told and is_open and answer.result and answer.result.source and not answer.alternatives:
        topic, claim = _in_other_words(topic, claim, told, facts)
    return _headed(topic, claim)


def _in_other_words(
    topic: Topic, claim: str, told: ResultWords, facts: DataFacts
) -> tuple[Topic, str]:
    """Code's own sentence, where it would say its heading again or make much of a part period.

    It also stands in for one that only points at the rows.
    """
    first, *rest = topic.lines or [""]
    opening, figures = sentences_of(first)[0], main_figures(told)
    own, after = (
        own_sentence(topic.answer.evidence[-1].result, facts),
        first.strip()[len(opening) + 1 :],
    )
    if _ONLY_POINTS.fullmatch(opening):
        opening, topic = own, replace(topic, lines=[f"{own}.{after}", *rest])
    if opening != own:
        return topic, claim
    claim = "" if topic.choice.title else claim
    if claim and opening.startswith(f"{claim}, including "):  # Its table has them.
        return replace(topic, lines=[after.strip(), *rest]), claim
    if not figures:
        return topic, claim
    if fairer := extremes(told, figures[0], whole_periods(told, figures[0], facts)):
        return replace(topic, lines=[fairer, *rest]), claim
    ends = _BOTH_ENDS.fullmatch(opening)
    if (
        not (ends and claim)
        or len(ends["top"]) > MAX_CHARACTERS
        or claim.startswith("There is little")
    ):
        return topic, claim
    verb = "have" if ends["bottom"].endswith(" each") else "has"
    other = f"{capitalised(ends['who'])} {verb} {ends['bottom']}."
    return replace(topic, lines=[other + after, *rest]), ends["top"]


def _headed(topic: Topic, claim: str) -> Topic:
    """A short sentence that makes the same claim, with its figures, is not said beside it."""
    if topic.choice.title or not 0 < len(claim) <= MAX_SENTENCE_CHARACTERS:
        return topic
    first, *rest = topic.lines or [""]
    opening = sentences_of(first)[0]
    bare = re.sub(r" \(.*\)$", "", claim) if topic.answer.analysis else claim
    if opening == claim or (
        len(opening) <= MAX_CHARACTERS and stems(bare) <= stems(f"the {opening}")
    ):
        first = first.strip()[len(opening) + 1 :].strip()
        claim = claim if opening == claim else opening + claim.removeprefix(bare)
    lines = [*filter(None, [first]), *rest]
    return replace(topic, heading=one_line(claim), lines=lines, is_a_claim=True)
