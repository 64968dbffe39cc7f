"""A short query from the model, on its way to the checks as ordinary SQL."""

from contextlib import suppress
from dataclasses import replace

from langchain_core.messages import AIMessage

from agent_ama.answering.other_grains import other_grains
from agent_ama.answering.queries import run_and_record
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.errors import ShortQueryError, UnknownNameError, WriteRefusedError
from agent_ama.events import Step
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.expand import Expansion, expand
from agent_ama.meaning.short.names import names_of
from agent_ama.support.tasks import report
from agent_ama.support.text import stems, topic_words


def run_short(short: str, brief: Brief, reply: AIMessage) -> QueryRun:
    report(Step(f"Short query: {short}", kind="check"))
    try:
        expansion = expand(short, model_of(brief.profile), _preferred(brief))
    except ShortQueryError as error:
        report(Step(f"Error: {error}", kind="observation"))
        name = error.name if isinstance(error, UnknownNameError) else ""
        is_asked_for = topic_words(name) & brief.unexplained_words
        return QueryRun(None, error=str(error), lacking=name if is_asked_for else "")
    try:
        run = run_and_record(expansion.sql, "", brief, reply)
    except WriteRefusedError as refusal:  # It can only be a function that is not known to be safe.
        return QueryRun(None, error=str(refusal))
    return _with_expansion(run, short, expansion, brief)


def _preferred(brief: Brief) -> list[str]:
    """The tables that the question names, and then those of the last answer."""
    said, names = stems(brief.question.text), names_of(model_of(brief.profile))
    shown = (table.name for table in (*brief.picked, *brief.overview.tables))
    named = [table for table in shown if stems(names.of_table[table]) <= said]
    last = brief.recall.turns[-1].tables if brief.recall.turns else ()
    return [*named, *last, *(table.name for table in brief.picked)]


def _with_expansion(run: QueryRun, short: str, expansion: Expansion, brief: Brief) -> QueryRun:
    """With what the user must know of it. Another table's column of the same name is a rival."""
    rival = None
    if expansion.passed_over:
        with suppress(ShortQueryError):
            rival = expand(short, model_of(brief.profile), expansion.passed_over).sql
    findings = (
        *(Finding("note", note, check="expand") for note in expansion.notes),
        *(Finding("doubt", doubt, rival=rival, check="expand") for doubt in expansion.doubts),
        *other_grains(run, short, brief),
        *run.findings,
    )
    return replace(run, findings=findings, short=short, unknown_values=expansion.unknown_values)
