"""Entity memory: the last few queries, the things that answers named, and the user's corrections.

It is filled from results, at no model call. Little of it enters any one prompt: an old entity or
correction comes back only when a question's words point at it.
"""

import re
from collections import deque

from agent_ama.conversation import Correction, MemoryRecord, Mention, Recall
from agent_ama.support.text import stems, topic_words

MAX_RECENT_TURNS = 5
TURNS_KEPT_ON_OVERFLOW = 3
MAX_OLDER_TURNS = 200
MAX_RECALLED_ENTITIES = 4
MAX_RECALLED_CORRECTIONS = 3

_POINTS_AT_THE_LAST_ANSWER = re.compile(
    r"\b(it|its|they|them|their|theirs|he|him|his|she|her|hers|this|these|those|else|other|others|"
    r"same|former|latter|(first|second|third|last|that|which) one|"
    r"(of|for|in|from|by|about|is|does|did|was|has|to|with) that)\b",
    re.IGNORECASE,
)
_POINTS_FURTHER_BACK = re.compile(
    r"\b(earlier|before|previous(ly)?|mentioned|talked|discussed|asked|said|told|found|named|again|"
    r"back to|at (the )?(start|beginning)|that|those)\b",
    re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"^\W*(no|nope|wrong|sorry|actually)\b(?! (one|orders?)\b)|"
    r"\b(i meant?|that'?s (not|wrong)|not what i|from now on|instead of|should (be|have))\b",
    re.IGNORECASE,
)


class EntityMemory:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._recent: list[MemoryRecord] = []
        self._turns: deque[MemoryRecord] = deque(maxlen=MAX_OLDER_TURNS)
        self._corrections: list[Correction] = []

    def remember(self, turn: MemoryRecord) -> None:
        if self._recent and turn.sql and _CORRECTS.search(turn.question):
            self._corrections.append(Correction(self._recent[-1].question, turn.question, turn.sql))
        # Old turns leave together, not one at a time: each departure voids the prompt cache.
        if len(self._recent) == MAX_RECENT_TURNS:
            del self._recent[: 1 - TURNS_KEPT_ON_OVERFLOW]
        self._recent.append(turn)
        self._turns.append(turn)

    def amend(self, turn: MemoryRecord) -> None:
        """Replace the last turn, as when the user picks the other reading of their question."""
        self._recent[-1:] = [turn]
        if self._turns:
            self._turns.pop()
        self._turns.append(turn)

    def recall(self, question: str) -> Recall:
        refers_back = bool(self._recent and _POINTS_AT_THE_LAST_ANSWER.search(question))
        answered = [e for e in self._recent[-1].entities if e.in_answer] if refers_back else []
        # A longer list is better picked out by its filter than name by name.
        latest = tuple(answered) if len(answered) <= MAX_RECALLED_ENTITIES else ()
        earlier = tuple(m for m in self._pointed_at(question) if m.entity not in latest)
        return Recall(tuple(self._recent), latest, earlier, self._standing(question), refers_back)

    def _pointed_at(self, question: str) -> list[Mention]:
        """The entities that best fit a phrase such as "that supplier from earlier"."""
        asked, said = topic_words(question), stems(question)
        looks_back = bool(_POINTS_FURTHER_BACK.search(question))
        best, best_score = [], 0.0
        for turn in self._turns if looks_back else ():
            scored = []
            for entity in turn.entities:
                by_name = asked & topic_words(str(entity.value))
                by_kind = asked & (stems(entity.table) | stems(entity.column))
                by_occasion = asked & topic_words(turn.question)
                if topic_words(str(entity.value)) <= said:
                    continue  # Named in full, so the value look-up finds it.
                if by_name or by_kind or len(by_occasion) > 1:
                    score = 3 * len(by_name) + 2 * bool(by_kind) + len(by_occasion)
                    scored.append((score + entity.in_answer / 2, Mention(entity, turn.question)))
            top = max((score for score, _ in scored), default=0)
            if scored and top >= best_score:  # A later turn wins a tie.
                best, best_score = [mention for score, mention in scored if score == top], top
        return best[:MAX_RECALLED_ENTITIES]

    def _standing(self, question: str) -> tuple[Correction, ...]:
        """The corrections that share a subject with this question."""
        asked = topic_words(question) | (stems(question) & {"top", "best", "total", "average"})
        standing = [
            correction
            for correction in self._corrections
            if asked & stems(f"{correction.question} {correction.words}")
        ]
        return tuple(standing[-MAX_RECALLED_CORRECTIONS:])


def create_memory() -> EntityMemory:
    return EntityMemory()
