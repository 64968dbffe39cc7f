"""Several models in order: when one fails, the next takes over, and the user is told."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from agent_ama.errors import ModelError, NoToolsError
from agent_ama.events import Step
from agent_ama.models.choice import ModelChoice
from agent_ama.support.tasks import report

Agent = TypeVar("Agent")
T = TypeVar("T")
REST_SECONDS = 60


@dataclass
class _Entry(Generic[Agent]):
    model: object
    agent: Agent | None = None
    takes_tools: bool = True
    rests_until: float = 0

    @property
    def title(self) -> str:
        model = self.model
        return model.title if isinstance(model, ModelChoice) else type(model).__name__


class Fallbacks(Generic[Agent]):
    """`build` gets a model and whether it takes tool calls, when that model is first needed."""

    def __init__(self, models: Sequence[object], build: Callable[[Any, bool], Agent]) -> None:
        self._entries: list[_Entry[Agent]] = [_Entry(model) for model in models]
        self._build = build

    def first(self) -> Agent:
        return self._agent(self._entries[0])

    def run(self, work: Callable[[Agent], T]) -> tuple[T, str]:
        """The outcome, and a note if it did not come the usual way. A model that failed rests."""
        *earlier, entry = self._entries
        for preferred in earlier:
            if preferred.rests_until <= time.monotonic():
                try:
                    return self._try(preferred, work)
                except ModelError as error:
                    preferred.rests_until = time.monotonic() + REST_SECONDS
                    report(Step(f"The next model takes over. {error}", is_news=True))
        return self._try(entry, work)

    def _try(self, entry: _Entry[Agent], work: Callable[[Agent], T]) -> tuple[T, str]:
        try:
            outcome = work(self._agent(entry))
        except NoToolsError as error:
            if not entry.takes_tools:
                raise
            report(Step(f"{error} Asking for plain SQL instead.", is_news=True))
            entry.agent, entry.takes_tools = None, False
            outcome = work(self._agent(entry))
        first, notes = self._entries[0], []
        if entry is not first:
            notes.append(f"{entry.title} answered, as {first.title} could not.")
        if not entry.takes_tools:
            notes.append(f"{entry.title} takes no tool calls, so it was asked for plain SQL.")
        return outcome, " ".join(notes)

    def _agent(self, entry: _Entry[Agent]) -> Agent:
        if entry.agent is None:
            entry.agent = self._build(entry.model, entry.takes_tools)
        return entry.agent
