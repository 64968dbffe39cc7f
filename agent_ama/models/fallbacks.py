"""Several models in order: when one fails, the next takes over, and the user is told."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from agent_ama.errors import ModelError, NoToolsError
from agent_ama.events import Step
from agent_ama.support.tasks import report

Agent = TypeVar("Agent")
T = TypeVar("T")
REST_SECONDS = 60


@dataclass
class Runner(Generic[Agent]):
    """`build` is told whether to ask for plain SQL, and is called only when the model is needed."""

    title: str
    build: Callable[[bool], Agent]
    rests_until: float = 0
    _agents: dict[bool, Agent] = field(default_factory=dict)
    _plain_sql: bool = False

    @property
    def agent(self) -> Agent:
        if self._plain_sql not in self._agents:
            self._agents[self._plain_sql] = self.build(self._plain_sql)
        return self._agents[self._plain_sql]

    def run(self, work: Callable[[Agent], T]) -> T:
        try:
            return work(self.agent)
        except NoToolsError:
            if self._plain_sql:
                raise
            report(Step(f"{self.title} takes no tool calls; asking for plain SQL", is_news=True))
            self._plain_sql = True
            return work(self.agent)


def relay(runners: Sequence[Runner[Agent]], work: Callable[[Agent], T]) -> tuple[T, str]:
    """The outcome, and a note if it is not the first model's. One that failed rests for a while."""
    *earlier, last = runners
    ready = [*(runner for runner in earlier if runner.rests_until <= time.monotonic()), last]
    for position, runner in enumerate(ready):
        try:
            outcome = runner.run(work)
            break
        except ModelError as error:
            if runner is last:
                raise
            runner.rests_until = time.monotonic() + REST_SECONDS
            cause = str(error).partition(". ")[0]
            report(Step(f"{cause}. {ready[position + 1].title} takes over.", is_news=True))
    note = f"{runner.title} answered, as {runners[0].title} could not."
    return outcome, "" if runner is runners[0] else note
