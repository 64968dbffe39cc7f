"""For a capable model: one candidate, which has heard every finding, and is trusted."""

from collections.abc import Iterator
from dataclasses import replace

from agent_ama.answering.candidate import Approach, Candidate, Prompt, Run
from agent_ama.brief.briefer import Brief, Overview
from agent_ama.conversation import Question
from agent_ama.profile.profiler import Profile

MAX_RETRIES = 3


class ToolCalling:
    most_tables = 40

    def __init__(self, prompt: Prompt) -> None:
        self.schema_tokens, self.instructions = prompt.schema_tokens, prompt.instructions
        self._first = Approach(prompt.first, needs_words=True, max_retries=MAX_RETRIES)
        self._second = Approach(prompt.second, needs_words=False, max_retries=MAX_RETRIES)

    def reworded(self, question: Question) -> Question:
        return question

    def candidates(self, brief: Brief, run: Run) -> Iterator[Candidate]:
        candidate = run(brief, self._first)
        yield candidate
        # The model stood by its query, so a rival is only offered to the user, and never wins.
        for doubt in candidate.main.doubts if candidate.main else ():
            if rival := candidate.rival(doubt, brief):
                yield replace(rival, confidence=0)

    def second_opinion(self, brief: Brief, run: Run) -> Candidate:
        return run(brief, self._second)

    def warm_up(self, profile: Profile, overview: Overview) -> None:
        """A service keeps its own prompt cache."""
