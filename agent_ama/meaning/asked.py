"""Which of the user's own definitions a question calls on. It is all that checks learn of one."""

from dataclasses import dataclass

from agent_ama.meaning.data_model import DataModel
from agent_ama.support.text import stems
from agent_ama.vocabulary.period_names import periods_in


@dataclass(frozen=True)
class Asked:
    """It names these `measures`. Those that are `qualified` may be meant in another sense, as in
    "revenue before discount". It is `of_the_calendar` if it says so, or names a month.
    `schema_words` are its other words that name tables or columns.
    """

    measures: frozenset[str] = frozenset()
    qualified: frozenset[str] = frozenset()
    is_of_the_calendar: bool = False
    schema_words: frozenset[str] = frozenset()


NOTHING_ASKED = Asked()


def asked_in(question: str, model: DataModel) -> Asked:
    if not model.corrections.items:
        return NOTHING_ASKED
    words = stems(question)
    named = [measure for measure in model.defined_measures if stems(measure.name) <= words]
    qualified = (
        measure.name
        for measure in named
        if any(stems(column) <= words - stems(measure.name) for _, column in measure.columns)
    )
    has_a_month = any(one.grain in ("month", "day") for *_, one in periods_in(question.title()))
    return Asked(
        frozenset(measure.name for measure in named),
        frozenset(qualified),
        has_a_month or "calendar" in words,
        frozenset(words & model.profile.words).difference(*(stems(one.name) for one in named)),
    )
