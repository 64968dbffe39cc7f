"""The one way into the analyses, for the chat, routines and other agents alike."""

from dataclasses import replace
from pkgutil import resolve_name

from agent_ama.events import Analysis, Answer
from agent_ama.profile.profiler import Profile

_ANALYSES = {
    "drivers": "drivers.explain:explain",
    "overview": "overview:overview",
    "quality": "quality.survey:quality",
}


def analyse(analysis: Analysis, profile: Profile) -> Answer:
    """Raises AmaError, with the reason, if it cannot be done."""
    answer: Answer = resolve_name(f"{__package__}.{_ANALYSES[analysis.name]}")(analysis, profile)
    return replace(answer, analysis=answer.analysis or analysis)
