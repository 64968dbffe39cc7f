"""What an analysis of one answer found, in a line."""

import re

from agent_ama.events import Answer, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.headings import side_named
from agent_ama.outputs.plain import sentences_of
from agent_ama.outputs.retelling import covered_by
from agent_ama.wording.heading import scope_of
from agent_ama.wording.phrase import capitalised

_MOVED = re.compile(
    r"(?P<claim>.+? (?:(?:rose|fell) by .+?|did not change)), from "
    r"|(?P<gap>.+? is .+? (?:higher|lower)) for "
)


def is_only_dated(answer: Answer, facts: DataFacts) -> bool:
    """Whether all that narrows a change over time is dates, which its two ends say better."""
    analysis = answer.analysis
    if not (analysis and any(map(_MOVED.match, sentences_of(answer.text)))):
        return False
    days = covered_by(Result(analysis.sql, (), (), 0), facts)
    is_in_time = re.search(r" (rose|fell) by .*, from ", answer.text)
    return bool(is_in_time and days and days.are_all and days.is_unbroken)


def claim_of(answer: Answer, facts: DataFacts) -> str:
    assert answer.analysis
    sentences, claim = sentences_of(answer.text), ""
    ends = [side_named(name) for one in answer.evidence for name, _ in one.ends]
    if answer.analysis.name == "forecast":
        # The ranges are in the text, which follows.
        claim = re.sub(r" \(between [^)]*\)|^[^:]*: (?=\w+.* will likely end)", "", sentences[0])
        claim = capitalised(claim.partition(", and ")[0])
    elif ends and (found := next(filter(None, map(_MOVED.match, sentences)), None)):
        is_of_days = re.match(r"\d\d? ", ends[-1])
        claim = f"{found['claim']} {'for' if is_of_days else 'in'} {ends[-1]}, against {ends[0]}"
        claim = f"{found['gap']} for {ends[-1]} than for {ends[0]}" if found["gap"] else claim
    subject = Result(answer.analysis.sql, (), (), 0)
    query = facts.query(subject) if claim and not is_only_dated(answer, facts) else None
    scope = [part for part in (scope_of(query) if query else ()) if part not in claim]
    return f"{claim} ({', '.join(scope)})" if scope else claim
