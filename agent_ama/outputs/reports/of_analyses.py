"""The findings of the analyses that answer no one question."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agent_ama.analysis.first_look import sizes_in, span_in
from agent_ama.events import Answer
from agent_ama.outputs.plain import one_line, sentences_of
from agent_ama.outputs.reports.people import lists_people
from agent_ama.outputs.reports.topic import MAX_SENTENCE_CHARACTERS, Topic, headed
from agent_ama.support.text import counted
from agent_ama.wording.phrase import capitalised

MAX_FAULTS = 3
NO_FAULTS = "No faults were found in the data"
_NUMBERED = re.compile(r"\d+\. (.*)")
_EXAMPLES_OF_BLANKS = re.compile(r"( is blank in .*?) \(such as .*\)\.$")


def each_insight(answer: Answer) -> Iterator[tuple[str, Answer]]:
    """As an answer of its own, with what it is about."""
    for sentence, evidence in zip(_items(answer), answer.evidence, strict=False):
        group = sentence.partition(", ")[0] if sentence.startswith("For ") else ""
        own = replace(answer, text=sentence, evidence=(evidence,), movement=None)
        yield f"{evidence.title}. {group}", own


def of_an_analysis(topic: Topic) -> Topic:
    assert topic.answer.analysis
    return _TELLERS[topic.answer.analysis.name](topic)


def _items(answer: Answer) -> list[str]:
    return [found[1] for line in answer.text.splitlines() if (found := _NUMBERED.match(line))]


def _overview(topic: Topic) -> Topic:
    """How much there is, and of when. The rest of it tells what might be asked."""
    answer = topic.answer
    spans = [span_in(one.result) for one in answer.evidence if one.title.startswith("Dates of")]
    counts = tuple(one for one in answer.evidence if one.title == "Tables")
    sizes = sizes_in(counts[0].result) if counts and not answer.notes else {}
    claim = f"The data has {counted(sum(sizes.values()), 'row')}" if sizes else ""
    claim += f" in {len(sizes)} tables" if len(sizes) > 1 else ""
    own = replace(answer, evidence=counts if len(sizes) != 1 else ())
    topic = replace(topic, answer=own, lines=[" ".join(spans)], is_background=True, is_a_look=True)
    return headed(topic, claim)


def _insight(topic: Topic) -> Topic:
    """Its sentence gives the claim, and then the particulars."""
    answer = topic.answer
    if answer.text.startswith("Nothing stands out"):
        return _found_nothing(topic)
    claim, *rest = re.split(r"[:;] |, (?=led by )", answer.text.removesuffix("."), maxsplit=1)
    if topic.choice.title or len(claim) > MAX_SENTENCE_CHARACTERS:
        return replace(topic, heading=one_line(answer.evidence[-1].title))
    lines = [f"{capitalised(part)}." for part in rest]
    return replace(topic, heading=one_line(claim), lines=lines, is_a_claim=True)


def _found_nothing(topic: Topic) -> Topic:
    bare = replace(topic.answer, evidence=())
    topic = replace(topic, answer=bare, lines=topic.lines[:1], is_background=True)
    claim = sentences_of(bare.text)[0]
    if claim.startswith("No faults found") and not (bare.analysis and bare.analysis.arguments):
        topic = replace(topic, lines=[topic.lines[0].replace(claim, NO_FAULTS)])
        claim = NO_FAULTS
    return headed(topic, claim)


def _faults(topic: Topic) -> Topic:
    """Their evidence is whole records, which nobody asked to pass on."""
    answer, topic = topic.answer, replace(topic, is_background=True)
    if not (items := _items(answer)):
        return _found_nothing(topic)
    where = " ".join(answer.analysis.arguments[:1]) if answer.analysis else ""
    said = re.match(r"[\d,]+", answer.text)
    total = int(said[0].replace(",", "")) if said else len(items)
    return replace(
        topic,
        answer=replace(answer, evidence=()),
        heading=f"{capitalised(where or 'the data')} has {counted(total, 'possible fault')}",
        lines=[f"The {MAX_FAULTS} that matter most:"] if total > MAX_FAULTS else [],
        items=[_EXAMPLES_OF_BLANKS.sub(r"\1.", item) for item in items[:MAX_FAULTS]],
    )


def _differences(topic: Topic) -> Topic:
    """Each ends with examples, which may be people."""
    answer, items = topic.answer, _items(topic.answer)
    topic = replace(topic, has_people=any(lists_people(one.result) for one in answer.evidence))
    if topic.hides_people:
        answer = replace(answer, evidence=answer.evidence[-1:])
        items = [re.sub(r"(, such as|:) .*", ".", item) for item in items]
    lines = [line for line in topic.lines if not _NUMBERED.match(line)]
    topic = replace(topic, answer=answer, lines=lines, items=items)
    return headed(topic, sentences_of(answer.text)[0])


_TELLERS = {
    "overview": _overview,
    "insights": _insight,
    "quality": _faults,
    "compare": _differences,
}
