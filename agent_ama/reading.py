"""One way of working out a question: what was tried, and how it ended."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from agent_ama.checks.finding import Review

OFF_TOPIC = "I am Sorry, I only answer questions related to the database"


class Way(IntEnum):
    FIRST = 0
    SECOND = 1


class Ending(Enum):
    """The last four values are the markers with which a model's reply starts."""

    ROWS = "rows"
    WORDS = "words"
    FAILED = "failed"
    OFF_TOPIC = "OFFTOPIC"
    READ_ONLY = "READONLY"
    ASK = "ASK"
    MISSING = "MISSING"


@dataclass(frozen=True)
class Reading:
    """`words` are the model's own, as yet unchecked; or, after a failure, its cause.

    `review` holds the rows, and `tried` every query in order. `confidence` is the model's least
    sure step, from 0 to 1, where the model reports that.
    """

    ending: Ending
    words: str = ""
    review: Review | None = None
    tried: tuple[Review, ...] = ()
    confidence: float | None = None
    context: str = ""
