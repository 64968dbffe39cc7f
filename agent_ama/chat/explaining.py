"""From the conversation to the analysis that it calls for."""

from contextlib import suppress
from dataclasses import replace

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.main_figure import main_figure
from agent_ama.analysis.phrases import survey_in, why_in
from agent_ama.analysis.phrases_ahead import Ahead, ahead_in
from agent_ama.conversation import Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, Answer
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.profile.profiler import Profiler
from agent_ama.support.text import name_key, stems
from agent_ama.vocabulary.period_names import parse_period


def query_to_explain(turn: Turn | None) -> str:
    answer = turn.answer if turn else None
    if answer and answer.analysis and answer.analysis.sql:
        return answer.analysis.sql
    if not (answer and answer.result):
        raise AmaError(
            'There is no figure to work on yet. Ask for one first, as in "sales by month".'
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
    if (ahead := ahead_in(question.text)) and (sql := _series_in_hand(ahead, last, profiler)):
        return Turn(analyse(Analysis("forecast", ahead.arguments, sql), profiler()))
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
        arguments = (*why.between, *(why.subject or _asked_about(last.answer)).split())
        return Turn(analyse(Analysis("drivers", arguments, query_to_explain(last)), profiler()))
    return None


def _asked_about(answer: Answer) -> str:
    """Of several figures, "it" is a rate, unless the question named only the others."""
    fields = shape_of(answer.result).fields if answer.result and not answer.analysis else ()
    figures = [field for field in fields if field.is_figure]
    ratios = [field for field in figures if field.operation in ("ratio", "share")]
    named = [field for field in figures if stems(field.name) & stems(answer.question)]
    is_meant = len(ratios) == 1 and figures[1:] and (ratios[0] in named or not named)
    return ratios[0].name if is_meant else ""


def _series_in_hand(ahead: Ahead, last: Turn | None, profiler: Profiler) -> str | None:
    """The last answer's, if the question names no figure. A target is of a total, such as sales."""
    if ahead.subject:
        return None
    answer = last.answer if last else None
    if answer and answer.alternatives and "target" not in ahead.arguments:
        return query_to_explain(last)
    fields = shape_of(answer.result).fields if answer and answer.result else ()
    is_a_total = any(field.operation == "sum" for field in fields)
    is_carried_on = answer and answer.analysis and answer.analysis.sql
    if is_carried_on or (fields and (is_a_total or "target" not in ahead.arguments)):
        with suppress(AmaError):
            return query_to_explain(last)
    return main_figure(model := model_of(profiler())).sql(model)


def for_the_model(question: Question) -> Question:
    """Asked what lies ahead, a model need only give the figure so far."""
    ahead = ahead_in(question.text)
    return replace(question, text=ahead.plain_question) if ahead else question


def explained(turn: Turn, question: str, profiler: Profiler) -> Turn:
    """Where the question was why a figure changed or where it is going, and the model gave just
    that figure."""
    answer, why, ahead = turn.answer, why_in(question), ahead_in(question)
    wanted = (
        Analysis("forecast", ahead.arguments) if ahead else why and Analysis("drivers", why.between)
    )
    sql = answer.result.source if answer.result else None
    if not (wanted and sql) or answer.analysis or answer.alternatives or answer.evidence[1:]:
        return turn
    try:
        found = analyse(replace(wanted, sql=sql), profiler())
    except AmaError as error:
        if answer.status == "unsure":  # The doubt is what matters.
            return turn
        return replace(turn, answer=replace(answer, notes=(*answer.notes, str(error))))
    notes = dict.fromkeys((*found.notes, *(answer.notes if answer.status == "unsure" else ())))
    found = replace(
        found,
        status=answer.status if found.status == "answered" else found.status,
        notes=tuple(notes),
        used=tuple(dict.fromkeys((*answer.used, *found.used))),
    )
    return replace(turn, answer=found, records=tuple(replace(r, reply="") for r in turn.records))
