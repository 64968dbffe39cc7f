"""Which of the user's own definitions a question calls on. It is all that checks learn of one."""

import re
from dataclasses import dataclass

from agent_ama.meaning.data_model import DataModel
from agent_ama.support.text import stems, topic_words
from agent_ama.vocabulary.period_names import periods_in

_MAY_AS_A_VERB = re.compile(r"(?i)\bmay (?=(i|we|be|have|not)\b)")


@dataclass(frozen=True)
class Asked:
    """It names these `measures`, and its other `schema_words` name tables or columns. It is
    `of_the_calendar` if it says so, or names a month."""

    measures: frozenset[str] = frozenset()
    is_of_the_calendar: bool = False
    schema_words: frozenset[str] = frozenset()


NOTHING_ASKED = Asked()


def asked_in(question: str, model: DataModel) -> Asked:
    if not model.corrections.items:
        return NOTHING_ASKED
    words = stems(question)
    named = {measure.name for measure in model.defined_measures if stems(measure.name) <= words}
    periods = periods_in(_MAY_AS_A_VERB.sub("", question).title())
    return Asked(
        frozenset(named),
        "calendar" in words or any(one.grain in ("month", "day") for *_, one in periods),
        frozenset(topic_words(question) & model.profile.words).difference(*map(stems, named)),
    )
