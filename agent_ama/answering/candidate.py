"""One attempt at a question, and how a strategy asks for one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Protocol

from langchain_core.messages import BaseMessage

from agent_ama.brief.briefer import Brief, Overview
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Question
from agent_ama.events import Answer
from agent_ama.knowledge.documents import Passage
from agent_ama.profile.profiler import Profile
from agent_ama.support.compare import same_rows


class Ending(Enum):
    ROWS = auto()
    DOCUMENT = auto()
    CHAT = auto()
    ASK = auto()
    REMEMBER = auto()
    MISSING = auto()
    OFF_TOPIC = auto()
    READ_ONLY = auto()
    UNBACKED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Candidate:
    """`words` are the model's, if they passed their check; or, after a failure, its cause.

    `runs` are the queries that it rests on, the main one last. `confidence` is its weight in the
    vote, where 1 is enough to be sure. `probability` is what the model gave to its query, or to the
    way any other reply began, where it reports that.
    `reservations` say why the confidence was lowered.
    """

    ending: Ending
    words: str = ""
    runs: tuple[QueryRun, ...] = ()
    choices: tuple[str, ...] = ()
    passages: tuple[Passage, ...] = ()
    confidence: float = 1
    probability: float = 1
    reservations: tuple[str, ...] = ()
    corrects: tuple[Finding, ...] = ()
    """The findings whose rival query this is. Empty if the model wrote it."""
    context: str = ""
    wording: str = ""
    """`words` as the model wrote them, with their slots unfilled."""
    sees_a_wish: bool = False
    """The model said that the user wants something made."""
    analysis: Answer | None = None
    forks: tuple[tuple[float, str], ...] = ()
    """Where the model wavered: the probability of each other start to its reply, and that start."""

    @property
    def main(self) -> QueryRun | None:
        return self.runs[-1] if self.runs else None

    @property
    def doubts(self) -> list[Finding]:
        return [doubt for run in self.runs for doubt in run.doubts]

    def rival(self, finding: Finding, brief: Brief) -> "Candidate | None":
        """This candidate as it would be if the finding's suspicion were right."""
        if not (finding.rival and self.main and self.main.result and self.main.result.source):
            return None
        run = check_and_run(finding.rival, brief.profile)
        if not run.result or same_rows(run.result, self.main.result):  # It must not second itself.
            return None
        runs = (*self.runs[:-1], replace(run, purpose=self.main.purpose, short=finding.short_rival))
        return replace(self, words="", analysis=None, runs=runs, corrects=(*self.corrects, finding))


@dataclass(frozen=True)
class Request:
    """`options` go to the model with each call; `context` is kept in memory with the turn."""

    messages: list[BaseMessage]
    options: dict[str, object] = field(default_factory=dict)
    context: str = ""


@dataclass(frozen=True)
class Approach:
    """How one candidate is drawn from the loop.

    Without `needs_words`, the loop stops at the first sound result, which saves a model call.
    `tells` picks the findings that are worth a call. `max_retries` bounds the failed queries.
    If it `is_short`, the model writes short queries, which are expanded before they run.
    """

    prompt: Callable[[Brief], Request]
    needs_words: bool
    max_retries: int
    tells: Callable[[Finding], bool] = lambda _: True
    is_short: bool = False


Run = Callable[[Brief, Approach], Candidate]


class Prompt(Protocol):
    """Two unlike requests for one question, so that their errors differ."""

    @property
    def schema_tokens(self) -> int: ...
    @property
    def instructions(self) -> str: ...
    def first(self, brief: Brief) -> Request: ...
    def second(self, brief: Brief) -> Request: ...


class Strategy(Protocol):
    """All that depends on the kind of model."""

    schema_tokens: int
    most_tables: int
    instructions: str

    def reworded(self, question: Question) -> Question:
        """The question as this kind of model should be asked it."""

    def candidates(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        """Each is worked out only when the vote asks for it."""

    def second_opinion(self, brief: Brief, run: Run) -> Candidate: ...
    def warm_up(self, profile: Profile, overview: Overview) -> None: ...
