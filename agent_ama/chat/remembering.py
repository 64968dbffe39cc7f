"""What the user says of their data in the course of a chat, and the corrections that they pick."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent_ama.analysis.analyse import analyse
from agent_ama.answering.evidence import answer_of, evidence_of, offers_of
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Turn
from agent_ama.corrections import Correction
from agent_ama.events import Answer, Offer, Step
from agent_ama.knowledge.notes import REMEMBER
from agent_ama.meaning.statements import clauses_of, corrections_in
from agent_ama.profile.profiler import Profile
from agent_ama.support.tasks import report
from agent_ama.wording.corrections import understood

_LASTING = r"(?:from now on|from here on|in (?:the )?future|going forward)"
_FIX = r"(?:please )?(?:fix|correct|remember|use|apply|keep|do) (?:that|this|it)"
_FIX_FOR_GOOD = rf"(?:{_FIX},? {_LASTING}|(?:please )?remember (?:that|this))\W*"
_FIX_THAT = re.compile(_FIX_FOR_GOOD, re.IGNORECASE)
_FOR_GOOD = (REMEMBER, re.compile(rf"(?i)(?P<text>[^?]+?)[.,;!]+ (?:and |so )?{_FIX_FOR_GOOD}"))
_ASIDES = re.compile(rf"(?i)^((no|actually|note|by the way|{_LASTING})[,:]? )+|,? {_LASTING}\W*$")
# Said with no "remember", these may ask for a change to the data.
_AN_ORDER = re.compile(r"(?i)\bshould be\b|^(count|match|join)\b")
NOTHING_TO_FIX = (
    'What should I take differently from now on? Say it as in "remember that sku is a code".'
)


def note_in(message: str, profile: Callable[[], Profile]) -> str | None:
    """What a message asks to have remembered, or states of the data in a form that code reads."""
    if said := next(filter(None, (form.fullmatch(message) for form in _FOR_GOOD)), None):
        return said["text"]
    text = _ASIDES.sub("", message)
    if "?" in text or (text == message and _AN_ORDER.search(text)):
        return None
    clauses = clauses_of(text)
    return text if clauses and all(corrections_in(one, profile) for one in clauses) else None


def asks_to_fix_that(message: str) -> bool:
    return bool(_FIX_THAT.fullmatch(message))


def acknowledgement(note: str, corrections: Sequence[Correction], *, is_stored: bool) -> str:
    lasting = "for this data" if is_stored else "in this chat"
    lines = [f"I will remember, {lasting}: {note}", *map(understood, corrections)]
    return "\n".join(dict.fromkeys(lines))


def findings_to_mend(turns: Sequence[Turn]) -> Turn | None:
    """An analysis is an aside, but a number still picks its offers until another answer comes."""
    last = next((t for t in reversed(turns) if t.answer.analysis or not t.is_an_aside), None)
    return last if last and last.answer.analysis and last.answer.offers else None


def answered_again(last: Turn, offer: Offer, said: str, profile: Profile) -> Turn:
    """The same queries, or the same analysis, on the corrected data, which needs no model."""
    if (analysis := last.answer.analysis) and analysis.lists_findings:
        report(Step(said.partition("\n")[2], is_news=True))
        return Turn(analyse(analysis, profile))
    results = [one.result for one in last.answer.evidence]
    if not (results and all(result.source for result in results)):
        return Turn(Answer("", "answered", said, is_a_note=True))
    report(Step(said.rpartition("\n")[2], is_news=True))
    queries = [result.source or "" for result in results]
    runs = []
    for sql in (*queries[:-1], offer.sql or queries[-1]):
        report(Step(sql, kind="action"))
        runs.append(check_and_run(sql, profile))
    if not all(run.result for run in runs):
        return Turn(Answer("", "answered", said, is_a_note=True))
    pairs = zip(runs, last.answer.evidence, strict=True)
    answer = answer_of(runs, [evidence_of(run, old.title) for run, old in pairs])
    answer = answer.offering(offers_of(runs))
    records = tuple(
        replace(
            one, sql=runs[-1].sql, short="" if offer.sql else one.short, reply="", is_unsure=False
        )
        for one in last.records[:1]
    )
    return Turn(answer, records, revises=True)
