"""A query's result, with its title, its How and its notes."""

from collections.abc import Sequence

from agent_ama.checks.query_run import QueryRun
from agent_ama.events import Answer, Evidence, Offer, Status
from agent_ama.wording.corrections import used_in
from agent_ama.wording.how import how
from agent_ama.wording.summary import cut_notice, summarise, title


def evidence_of(run: QueryRun, heading: str = "") -> Evidence:
    result = run.result
    assert result
    steps = how(run.query, result.shape.noun if result.shape else "") if run.query else None
    if steps and result.code:
        steps += "\nThen the calculation below"
    heading = heading or run.purpose or title(result, None if result.code else run.query)
    return Evidence(heading, result, steps, (*run.notes, *cut_notice(result)))


def answer_of(runs: Sequence[QueryRun], evidence: Sequence[Evidence], words: str = "") -> Answer:
    """With code's sentence for each result, unless there are `words`. A doubt makes it unsure."""
    labels = [f"{one.title}: " if evidence[1:] else "" for one in evidence]
    pairs = zip(labels, runs, strict=True)
    text = words or "\n".join(label + plain_sentence(run) for label, run in pairs)
    notes = [a + note for a, one in zip(labels, evidence, strict=True) for note in one.notes]
    status: Status = "unsure" if any(run.doubts for run in runs) else "answered"
    return Answer("", status, text, tuple(evidence), tuple(notes), used=used_in(evidence, text))


def offers_of(runs: Sequence[QueryRun]) -> list[Offer]:
    return [offer for run in runs for finding in run.findings for offer in finding.offers]


def plain_sentence(run: QueryRun) -> str:
    """Built from the rows alone, so that it cannot say anything they do not."""
    assert run.result
    return summarise(run.result, None if run.result.code else run.query, run.tied)
