"""Run one of the model's queries through the checks, and report each step of that."""

import time
from dataclasses import replace

from langchain_core.messages import AIMessage

from agent_ama.answering.sandbox import INPUT, calculate
from agent_ama.answering.typed_figures import has_typed_figure
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sql.run import check_and_run
from agent_ama.errors import QueryError
from agent_ama.events import Step
from agent_ama.meaning.asked import asked_in
from agent_ama.meaning.data_model import model_of
from agent_ama.models.replies import thought_in
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, fold, shorten


def run_and_record(
    sql: str, code: str, brief: Brief, reply: AIMessage, *, to_analyse: bool = False
) -> QueryRun:
    """With `code`, the result is what that Python makes of the rows.

    A query `to_analyse` may well be the last one again, as it is not itself the answer.
    """
    report(Step(f"{sql}\n{code}".strip(), kind="action"))
    thought = thought_in(reply)
    report(Step(f"{thought} (running the query)" if thought else "Running the query"))
    started = time.monotonic()
    profile = brief.profile
    asked = asked_in(brief.question.text, model_of(profile))
    if code:
        run = _calculated(check_and_run(sql, profile, limits=INPUT, asked=asked), code, brief)
    else:
        previous = None if to_analyse else _previous_sql(brief)
        run = check_and_run(sql, profile, previous_sql=previous, asked=asked)
    for finding in run.findings:
        said = f"{finding.fact} {finding.advice}".strip()
        report(Step(f"{finding.check} ({finding.kind}): {said}", kind="check"))
    if run.sql != sql:
        report(Step(f"Repaired to: {run.sql}", kind="check"))
    if run.result and not run.findings:
        report(Step("No check found anything wrong.", kind="check"))
    report(Step(_outcome(run), kind="observation", seconds=time.monotonic() - started))
    return replace(run, written=sql)


def _calculated(run: QueryRun, code: str, brief: Brief) -> QueryRun:
    if not run.result:
        return run
    try:
        output = calculate(code, run.result)
    except QueryError as error:
        return QueryRun(run.sql, error=str(error))
    questions = (brief.question, *(turn.question for turn in brief.recall.turns))
    if has_typed_figure(run.result, output, "\n".join(q.in_full for q in questions)):
        return QueryRun(
            run.sql, error="Every figure must be worked out from rows; a constant is no answer."
        )
    return replace(run, result=output, tied=())


def _previous_sql(brief: Brief) -> str | None:
    """The same question may well get the same query."""
    last = brief.recall.turns[-1] if brief.recall.turns else None
    return last.sql if last and fold(last.question.text) != fold(brief.question.text) else None


def _outcome(run: QueryRun) -> str:
    if not (result := run.result):
        return f"Error: {run.error}"
    size = counted(len(result.rows) if result.total_rows is None else result.total_rows, "row")
    more = "+" if result.total_rows is None else ""
    return f"{size}{more}: {shorten(', '.join(map(str, result.rows[:3])), 200)}"
