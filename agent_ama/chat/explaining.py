"""From the conversation to the analysis that it calls for."""

from contextlib import suppress
from dataclasses import replace

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.phrases import survey_in, why_in
from agent_ama.conversation import Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Analysis
from agent_ama.profile.profiler import Profiler
from agent_ama.support.text import name_key
from agent_ama.vocabulary.period_names import parse_period


def query_to_explain(turn: Turn | None) -> str:
    answer = turn.answer if turn else None
    if answer and answer.analysis and answer.analysis.sql:
        return answer.analysis.sql
    if not (answer and answer.result):
        raise AmaError(
            'There is no figure to explain yet. Ask for one first, as in "sales by month".'
        )
    if answer.alternatives:
        raise AmaError("That answer has two readings. Type 1 or 2 to choose one first.")
    if not answer.result.source:
        raise AmaError(
            "Only a query's figure can be explained, not a calculation or a list of tables."
        )
    return answer.result.source


def without_a_model(question: Question, last: Turn | None, profiler: Profiler) -> Turn | None:
    """If the question asks for an analysis, and names no figure that has yet to be worked out."""
    if analysis := survey_in(question.text, profiler.database.known_schema):
        return Turn(analyse(analysis, profiler()))
    why = why_in(question.text)
    if not (why and last and last.answer.result) or why.filters or question.hints:
        return None
    results = [one.result for one in last.answer.evidence]
    shown = results[0] if last.answer.analysis else results[-1]
    if why.subject and name_key(why.subject) not in map(name_key, shown.columns[1:]):
        return None
    is_in_time = any(parse_period(str(cell)) for row in shown.rows[:1] for cell in row[:-1])
    if not (why.subject or why.between or is_in_time or len(shown.rows) == 2):
        return None
    with suppress(AmaError):  # A model may find a better query for it.
        arguments = (*why.between, *why.subject.split())
        return Turn(analyse(Analysis("drivers", arguments, query_to_explain(last)), profiler()))
    return None


def explained(turn: Turn, question: str, profiler: Profiler) -> Turn:
    """Where the question was why a figure changed, and the model gave just that figure."""
    answer, why = turn.answer, why_in(question)
    sql = answer.result.source if answer.result else None
    if not (why and sql) or answer.analysis or answer.alternatives or answer.evidence[1:]:
        return turn
    try:
        found = analyse(Analysis("drivers", why.between, sql), profiler())
    except AmaError as error:
        if answer.status == "unsure":  # The doubt is what matters.
            return turn
        return replace(turn, answer=replace(answer, notes=(*answer.notes, str(error))))
    notes = dict.fromkeys((*found.notes, *(answer.notes if answer.status == "unsure" else ())))
    found = replace(
        found,
        status=answer.status,
        notes=tuple(notes),
        used=tuple(dict.fromkeys((*answer.used, *found.used))),
    )
    return replace(turn, answer=found, records=tuple(replace(r, reply="") for r in turn.records))
