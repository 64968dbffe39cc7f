"""The finding of an answer to one question."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.analysis.quality.scan import is_a_stand_in
from agent_ama.events import Answer, Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headlines import (
    MAX_CHARACTERS,
    count_of,
    headline,
    main_figures,
    own_sentence,
    words_for,
)
from agent_ama.outputs.plain import sentences_of
from agent_ama.outputs.reports.asides import without_asides
from agent_ama.outputs.reports.people import lists_people
from agent_ama.outputs.reports.topic import MAX_SENTENCE_CHARACTERS, WITHHOLDING, Topic, headed
from agent_ama.outputs.trends import extremes, whole_periods
from agent_ama.support.text import stems
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords, is_or_are, named
from agent_ama.wording.summary import cut_notice

NO_NAMES = "Their names and records are left out."
_BOTH_ENDS = re.compile(
    r"(?P<top>.+?[\d%)](?: \w+)?), and (?P<who>.+) (?P<bottom>the (?:\w+est|most), .+)"
)
_LED_BY = re.compile(
    r"The [\d,]+ .+? with the .+? are (?:led by )?(?P<who>.+?) \((?P<figure>[^()]*\d[^()]*)\)"
    r"(?:[,;]| and) (?P<rest>.+\))"
)
_PEAK = re.compile(r".+ was highest (?P<when>.+?) \((?P<figure>[^()]+)\) and lowest (?P<low>.+)")
_LEANING = ("It ", "That ", "Then ", "They ", "Those ")
_ONLY_POINTS = re.compile(r"(Here|Below) (is|are) [^:\d]*")


def of_an_answer(topic: Topic, facts: DataFacts, taken: Sequence[str]) -> Topic:
    """`taken` are the headings of other findings."""
    answer = topic.answer
    if not answer.analysis:
        topic = _with_people_marked(topic, facts)
        answer = topic.answer
    # What was struck from its words would come back in those made from the rows' shape.
    is_open = WITHHOLDING not in answer.notes
    told = words_for(answer.result, facts) if answer.result and not answer.analysis else None
    topic = replace(topic, source=answer.result if told else None)
    if topic.hides_people and any(_are_people(one.evidence[-1:], facts) for one in answer.readings):
        return _without_people(topic, told if is_open else None, facts)
    if told and told.shape.are_records and told.result.total_rows != 1:
        is_bare = not (told.shape.filters or told.shape.ranking)
        topic = replace(topic, is_background=is_bare, is_a_look=is_bare and told.shape.is_cut)
    claim = headline(answer, facts, taken) if is_open else ""
    if answer.analysis:
        topic = without_asides(topic, claim, facts)
    asked = topic.asked
    if asked.endswith("?") and claim != topic.heading and re.match(r"(Yes|No)\b", answer.text):
        topic = replace(topic, lines=[f"{capitalised(asked)} {topic.lines[0]}", *topic.lines[1:]])
    if claim == topic.heading:
        claim = ""
    if told and is_open and answer.result and answer.result.source and not answer.alternatives:
        topic, claim = _in_other_words(topic, claim, told, facts)
    return headed(topic, claim)


def _are_people(evidence: Sequence[Evidence], facts: DataFacts) -> bool:
    return any(one.sql and lists_people(facts.described(one.result)) for one in evidence)


def _with_people_marked(topic: Topic, facts: DataFacts) -> Topic:
    """A list that was only a step on the way can go, and leave the answer whole."""

    def without_steps(answer: Answer) -> Answer:
        steps = (one for one in answer.evidence[:-1] if not _are_people([one], facts))
        others = tuple(map(without_steps, answer.alternatives))
        return replace(answer, evidence=(*steps, *answer.evidence[-1:]), alternatives=others)

    has_people = any(_are_people(one.evidence, facts) for one in topic.answer.readings)
    topic = replace(topic, has_people=has_people)
    return replace(topic, answer=without_steps(topic.answer)) if topic.hides_people else topic


def _without_people(topic: Topic, told: ResultWords | None, facts: DataFacts) -> Topic:
    """What is said of them all together may stay. With nothing such, it is only a look."""
    answer, said = topic.answer, []
    if told and told.result.total_rows != 1 and not answer.alternatives:
        names = stems(" ".join(str(row[at]) for row in told.rows for at in told.keys if row[at]))
        said = sentences_of(answer.text)
        is_own = said[0] == own_sentence(answer.evidence[-1].result, facts)
        if is_own or told.result.rows_cut or names & stems(answer.text):
            said = [capitalised(count)] if (count := count_of(told)) else []
    cuts = [cut for one in answer.evidence for cut in cut_notice(one.result)]
    notes = tuple(note for note in answer.notes if note not in cuts)
    bare = replace(answer, text="", evidence=(), alternatives=(), notes=notes)
    lines = [" ".join([*(f"{sentence}." for sentence in said), NO_NAMES])]
    topic = replace(topic, answer=bare, heading="A list of people", lines=lines, is_a_look=not said)
    return headed(topic, said[0] if said else "")


def _in_other_words(
    topic: Topic, claim: str, told: ResultWords, facts: DataFacts
) -> tuple[Topic, str]:
    """Code's own sentence, where it would say its heading again or make much of a part period.

    It also stands in for one that only points at the rows, or back at an earlier turn.
    """
    first, *rest = topic.lines or [""]
    opening, figures = sentences_of(first)[0], main_figures(told)
    own = own_sentence(topic.answer.evidence[-1].result, facts)
    after = first.strip()[len(opening) + 1 :]
    leans = claim == own and told.result.total_rows == 1 and opening.startswith(_LEANING)
    if leans or _ONLY_POINTS.fullmatch(opening):
        opening, topic = own, replace(topic, lines=[f"{own}.{after}", *rest])
    if opening != own:
        return topic, claim
    claim = "" if topic.choice.title else claim
    if claim and opening.startswith(f"{claim}, including "):  # Its table has them.
        return replace(topic, lines=[after.strip(), *rest]), claim
    if not figures:
        return topic, claim
    if told.result.total_rows == 1 and not told.keys and figures[1:] and not topic.choice.title:
        return _figure_by_figure(topic, claim, told)
    if fairer := extremes(told, figures[0], whole_periods(told, figures[0], facts)):
        return replace(topic, lines=[fairer, *rest]), claim
    if (parts := _after_its_heading(opening, claim)) and len(parts[0]) <= MAX_SENTENCE_CHARACTERS:
        return replace(topic, lines=[parts[1] + after, *rest]), parts[0]
    ends = _BOTH_ENDS.fullmatch(opening)
    is_level = claim.startswith("There is little")
    if not ends or topic.choice.title or is_level or len(ends["top"]) > MAX_SENTENCE_CHARACTERS:
        return topic, claim
    verb = "have" if ends["bottom"].endswith(" each") else "has"
    other = f"{capitalised(ends['who'])} {verb} {ends['bottom']}."
    who = ends["who"].strip("'").lower()
    is_no_group = who.startswith(("(no ", "unknown")) or is_a_stand_in(who)
    return replace(topic, lines=[(other * (not is_no_group) + after).strip(), *rest]), ends["top"]


def _figure_by_figure(topic: Topic, claim: str, told: ResultWords) -> tuple[Topic, str]:
    """Of several figures that are not set against each other, the first is the heading."""
    said, opening = told.narrowing(), topic.lines[0]
    is_a_list = opening.count(" is ") + opening.count(" are ") >= len(told.fields)
    if told.shape.are_records or not is_a_list or said == MATCHING:
        return topic, claim
    if any(field.filters for field in told.fields) or len(told.figures) < len(told.fields):
        return topic, claim

    def stated(at: int, name: str) -> str:
        if name.startswith("total "):
            return f"{name} came to {told.value(told.rows[0], at)}"
        verb = is_or_are(told.name(told.fields[at]))
        verb = {"is": "was", "are": "were"}[verb] if said.is_past else verb
        return f"the {name} {verb} {told.value(told.rows[0], at)}"

    first = capitalised(stated(0, told.figure_of(told.fields[0])))
    others = named([stated(at, told.name(told.fields[at])) for at in told.figures[1:]])
    if len(first) > MAX_CHARACTERS:
        return topic, claim
    return replace(topic, lines=[f"{capitalised(others)}.", *topic.lines[1:]]), first


def _after_its_heading(opening: str, claim: str) -> tuple[str, str] | None:
    """The claim with its figure, and what is left of a sentence that would make it again."""
    if (found := _LED_BY.fullmatch(opening)) and found["who"] in claim:
        rest = found["rest"].replace("; and ", " and ", found["rest"].count(";") == 1)
        return f"{claim} ({found['figure']})", f"Next {'come' if ' and ' in rest else 'is'} {rest}."
    if (found := _PEAK.fullmatch(opening)) and claim.endswith(f" peaked {found['when']}"):
        return f"{claim}, at {found['figure']}", f"It was lowest {found['low']}."
    return None
