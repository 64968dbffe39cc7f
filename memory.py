"""Entity memory: the last few turns, the things that answers named, and what the user added.

It is filled from results, at no model call. An old entity or follow-up comes back only when it
shares words with the question. Whether the question refers to it is for the model to decide.
"""

from collections import deque
from itertools import pairwise

from agent_ama.conversation import FollowUp, MemoryRecord, Mention, Recall
from agent_ama.support.text import stems, topic_words

MAX_RECENT_TURNS = 5
TURNS_KEPT_ON_OVERFLOW = 3
MAX_OLDER_TURNS = 200
MAX_RECALLED_ENTITIES = 4
MAX_RECALLED_FOLLOW_UPS = 3


class EntityMemory:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._recent: list[MemoryRecord] = []
        self._records: deque[MemoryRecord] = deque(maxlen=MAX_OLDER_TURNS)

    def remember(self, record: MemoryRecord) -> None:
        self._records.append(record)
        self._recent.append(record)
        # Old turns leave together, not one at a time: each departure voids the prompt cache.
        if len(self._recent) > MAX_RECENT_TURNS:
            self._recent = self._recent[-TURNS_KEPT_ON_OVERFLOW:]

    def amend(self, record: MemoryRecord) -> None:
        """Replace the last record, as when the user picks the other reading of their question."""
        if self._records:
            self._records.pop()
            self._recent.pop()
        self.remember(record)

    def recall(self, question: str) -> Recall:
        if not self._recent:
            return Recall()
        latest = tuple(entity for entity in self._recent[-1].entities if entity.in_answer)
        if len(latest) > MAX_RECALLED_ENTITIES:
            latest = ()  # A longer list is better picked out by its query than name by name.
        earlier = tuple(m for m in self._mentions(question) if m.entity not in latest)
        return Recall(tuple(self._recent), latest, earlier, self._follow_ups(question))

    def _mentions(self, question: str) -> list[Mention]:
        """The entities that best fit a phrase such as "that supplier from earlier"."""
        asked, said = topic_words(question), stems(question)
        best, best_score = [], 0.0
        for record in self._records:
            scored = []
            by_occasion = asked & topic_words(record.question.text)
            for entity in record.entities:
                by_name = asked & topic_words(str(entity.value))
                by_kind = asked & (stems(entity.table) | stems(entity.column))
                if topic_words(str(entity.value)) <= said:
                    continue  # Named in full, so the value look-up finds it.
                if by_name or by_kind or len(by_occasion) > 1:
                    score = 3 * len(by_name) + len(by_occasion) + (2 if by_kind else 0)
                    mention = Mention(entity, record.question.text)
                    scored.append((score + 0.5 if entity.in_answer else score, mention))
            top = max((score for score, _ in scored), default=0)
            if scored and top >= best_score:  # A later turn wins a tie.
                best, best_score = [mention for score, mention in scored if score == top], top
        return best[:MAX_RECALLED_ENTITIES]

    def _follow_ups(self, question: str) -> tuple[FollowUp, ...]:
        """What the user said next after similar questions, which is where corrections are."""
        asked = topic_words(question) | (stems(question) & {"top", "best", "total", "average"})
        in_view = {question, *(record.question.text for record in self._recent)}
        scores: dict[FollowUp, tuple[bool, int, int]] = {}
        for position, (first, then) in enumerate(pairwise(self._records)):
            before, words = first.question.text, then.question.text
            shared = asked & stems(f"{before} {words}")
            is_on_subject = not first.sql or set(first.tables) & set(then.tables)
            if shared and then.sql and is_on_subject and words not in in_view:
                # Words that name none of their query's tables cannot have stood alone.
                leans_on_it = not stems(words) & stems(" ".join(then.tables))
                scores[FollowUp(before, words)] = (leans_on_it, len(shared), position)
        best = sorted(scores, key=scores.__getitem__)[-MAX_RECALLED_FOLLOW_UPS:]
        return tuple(sorted(best, key=lambda follow_up: scores[follow_up][-1]))


def create_memory() -> EntityMemory:
    return EntityMemory()
