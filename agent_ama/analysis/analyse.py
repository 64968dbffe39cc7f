"""The one way into the analyses, for the chat, routines and other agents alike."""

from collections.abc import Iterator
from dataclasses import replace
from pkgutil import resolve_name

from agent_ama.events import Analysis, Answer
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.use import corrections_used
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query
from agent_ama.wording.corrections import as_used

_ANALYSES = {
    "compare": "compare.compare:compare",
    "drivers": "drivers.explain:explain",
    "forecast": "forecast.forecast:forecast",
    "insights": "insights.insights:insights",
    "overview": "overview:overview",
    "quality": "quality.survey:quality",
}


def analyse(analysis: Analysis, profile: Profile) -> Answer:
    """Raises AmaError, with the reason, if it cannot be done."""
    answer: Answer = resolve_name(f"{__package__}.{_ANALYSES[analysis.name]}")(analysis, profile)
    used = as_used(_corrections_behind(answer, profile))
    return replace(answer, analysis=answer.analysis or analysis, used=(*answer.used, *used))


def _corrections_behind(answer: Answer, profile: Profile) -> Iterator[str]:
    database = profile.database
    queries = [answer.analysis.sql if answer.analysis else "", *(e.sql for e in answer.evidence)]
    for sql in queries if database.corrections.items else ():
        if sql and (query := Query.parse(sql, profile.schema, database.dialect)):
            yield from corrections_used(query, model_of(profile))
