"""Keyword search over passages: SQLite's full-text index, in memory, ranked by BM25."""

import sqlite3
from collections.abc import Sequence
from itertools import pairwise

from agent_ama.knowledge.documents import Passage
from agent_ama.support.text import COMMON_WORDS, fold

SECTION_WEIGHT = 2
MAX_WORDS = 40


class KeywordIndex:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("CREATE VIRTUAL TABLE p USING fts5(section, body, tokenize = porter)")
        rows = [(i, fold(p.section), fold(p.text)) for i, p in enumerate(passages)]
        self._db.executemany("INSERT INTO p (rowid, section, body) VALUES (?, ?, ?)", rows)

    def search(self, words: str, count: int) -> list[Passage]:
        said = [word for word in fold(words).split() if word.isalnum()][:MAX_WORDS]
        terms = [word for word in said if word not in COMMON_WORDS or word == "order"]
        # Two words side by side, as in "key account", say more than the same words apart.
        pairs = [f"{a} {b}" for a, b in pairwise(said) if a in terms and b in terms]
        if not terms:
            return []
        found = self._db.execute(
            f"SELECT rowid FROM p WHERE p MATCH ? ORDER BY bm25(p, {SECTION_WEIGHT}, 1) LIMIT ?",
            (" OR ".join(f'"{term}"' for term in dict.fromkeys(terms + pairs)), count),
        )
        return [self.passages[position] for (position,) in found]
