"""Find passages by their meaning; or, where the search model cannot be had, by their words."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from agent_ama.errors import AmaError
from agent_ama.events import Step
from agent_ama.knowledge.documents import Passage, read_documents
from agent_ama.knowledge.keywords import KeywordIndex
from agent_ama.models.embedded.encoder import Encoder, Vectors, fetch_encoder
from agent_ama.settings import Settings
from agent_ama.support.tasks import report

MIN_LIKENESS = 0.28
MAX_KEPT_INDEXES = 20


class MeaningIndex:
    def __init__(self, passages: Sequence[Passage], encoder: Encoder, folder: Path) -> None:
        self.passages = passages
        self._encoder = encoder
        texts = [f"{passage.section}: {passage.text}" for passage in passages]
        kept = folder / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:24]}.npy"
        try:
            self._vectors: Vectors = np.load(kept)
        except (OSError, ValueError, EOFError):
            self._vectors = self._encode(texts)
            with suppress(OSError):  # Without the copy, the next start is only slower.
                kept.touch(mode=0o600)
                np.save(kept, self._vectors)
                for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-MAX_KEPT_INDEXES]:
                    old.unlink()

    def _encode(self, texts: Sequence[str]) -> Vectors:
        vectors = []
        for done, text in enumerate(texts):
            report(Step("Indexing the documents (needed only once)", done, len(texts)))
            vectors.append(self._encoder.encode(text))
        return np.array(vectors)

    def search(self, words: str, count: int) -> list[Passage]:
        likeness = self._vectors @ self._encoder.encode(words)
        best = np.argsort(-likeness, kind="stable")[:count]
        return [self.passages[position] for position in best if likeness[position] >= MIN_LIKENESS]


def open_documents(
    sources: Sequence[str | Path], settings: Settings
) -> tuple[MeaningIndex | KeywordIndex, list[str]]:
    """The index, and what the user should be told of it."""
    passages, left_out = read_documents(sources)
    try:
        if passages:
            return MeaningIndex(
                passages, fetch_encoder(settings), settings.folder("search")
            ), left_out
    except AmaError as error:
        left_out.append(f"{error} Documents are searched by keyword instead, which finds less.")
    return KeywordIndex(passages), left_out
