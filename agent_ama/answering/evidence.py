"""A query's result, with its title, its How and its notes."""

from agent_ama.checks.query_run import QueryRun
from agent_ama.events import Evidence
from agent_ama.wording.how import how
from agent_ama.wording.summary import cut_notice, summarise, title


def evidence_of(run: QueryRun, heading: str = "") -> Evidence:
    result = run.result
    assert result
    steps = how(run.query) if run.query else None
    if steps and result.code:
        steps += "\nThen the calculation below"
    heading = heading or run.purpose or title(result, None if result.code else run.query)
    return Evidence(heading, result, steps, (*run.notes, *cut_notice(result)))


def plain_sentence(run: QueryRun) -> str:
    """Built from the rows alone, so that it cannot say anything they do not."""
    assert run.result
    return summarise(run.result, None if run.result.code else run.query, run.tied)
