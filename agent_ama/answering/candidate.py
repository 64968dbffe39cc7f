"""One way of working out a question: what was tried, and how it ended."""

from dataclasses import dataclass
from enum import Enum, auto

from agent_ama.checks.finding import QueryRun
from agent_ama.knowledge.documents import Passage

OFF_TOPIC = "I am Sorry, I only answer questions related to the database"


class Way(Enum):
    """INSISTING is the first way again, with a small model not allowed to give up."""

    FIRST = auto()
    SECOND = auto()
    INSISTING = auto()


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
class Candidate:
    """`words` are the model's own, as yet unchecked; or, after a failure, its cause.

    `review` holds the rows, and `tried` every query in order. `confidence` is the probability
    that the model gave to the way its reply began, where it reports that. `passages` are those
    of the user's documents that it relied on.
    """

    ending: Ending
    words: str = ""
    review: QueryRun | None = None
    tried: tuple[QueryRun, ...] = ()
    confidence: float = 1
    context: str = ""
    overruled_a_refusal: bool = False
    passages: tuple[Passage, ...] = ()

    @property
    def is_sound(self) -> bool:
        """It has rows, and no check objects to them."""
        return bool(self.review and not self.review.hints)
