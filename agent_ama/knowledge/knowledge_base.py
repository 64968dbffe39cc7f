"""All that is known about one database, as the brief asks for it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Protocol

from agent_ama.errors import AmaError, StoreError
from agent_ama.knowledge.documents import Passage
from agent_ama.knowledge.library import NOT_INHERITED, Library
from agent_ama.knowledge.notes import NoteIndex
from agent_ama.knowledge.saved import MAX_SIMILAR, changes_since, fitted, similar
from agent_ama.settings import Settings
from agent_ama.store.store import Saved
from agent_ama.timing import has_a_week

PASSAGES_SHOWN = 3
SHORT_SECTION = 5


class DocumentIndex(Protocol):
    passages: Sequence[Passage]

    def search(self, words: str, count: int) -> list[Passage]: ...


def index_of(
    docs: Sequence[str | Path | DocumentIndex], settings: Settings
) -> DocumentIndex | None:
    """The documents at these paths or addresses; or an index that is already open."""
    if docs and not isinstance(docs[0], str | Path):
        return docs[0]
    if not (sources := [source for source in docs if isinstance(source, str | Path)]):
        return None
    from agent_ama.knowledge.search import open_documents  # It brings numpy.

    return open_documents(sources, settings)[0]


def _has_doubtful_dates(saved: Saved) -> bool:
    """They cannot move on, or are weeks whose numbering 0.3.0 guessed."""
    if not saved.timing:
        return False
    forms = "".join(slot.form for span in saved.timing.spans for slot in span.slots)
    return saved.timing.is_stuck or (saved.format == 3 and has_a_week(forms))


class KnowledgeBase:
    """`shared` notes come from a file. Those in `library` are read afresh for each question."""

    def __init__(
        self,
        library: Library | None = None,
        shared: Sequence[str] = (),
        documents: DocumentIndex | None = None,
    ) -> None:
        self.shared = shared
        self.documents = documents
        self._library = library
        self._index = NoteIndex(())
        self._leads: dict[Passage, Passage] = {}
        for _, group in groupby(documents.passages if documents else (), lambda p: p.citation):
            lead, *rest = group
            if len(rest) < SHORT_SECTION and not re.fullmatch(r"|page \d+", lead.section):
                self._leads |= dict.fromkeys(rest, lead)

    def notes_for(self, question: str, schema_words: set[str]) -> list[str]:
        notes = list(self.shared)
        with suppress(StoreError):  # The chat says so when it cannot keep the answer.
            notes += [note.item for note in self._library.notes()] if self._library else ()
        if notes != self._index.notes:
            self._index = NoteIndex(notes)
        return self._index.relevant(question, schema_words)

    def remarks_on(self, question: str, schema_words: set[str]) -> list[str]:
        """For its answer, if a note that may or may not be this business's speaks of it."""
        with suppress(StoreError):
            withheld = self._library.notes_in_doubt() if self._library else []
            withheld = [note for note in withheld if note not in self._index.notes]
            if NoteIndex(withheld).relevant(question, schema_words):
                return [NOT_INHERITED]
        return []

    def saved_like(self, question: str) -> list[Saved]:
        """One that no longer fits, or whose dates are out of date, would be a bad example."""
        if not self._library:
            return []
        working: list[Saved] = []
        with suppress(StoreError):
            known = self._library.saved()
            plain = [kept.item for kept in known.values() if not kept.item.routine]
            for saved in similar(question, plain)[:MAX_SIMILAR]:
                with suppress(AmaError):
                    now, _ = fitted(known[saved.name], self._library)
                    if not (
                        _has_doubtful_dates(saved) or changes_since(now, self._library.database)
                    ):
                        working.append(now)
        return working

    def passages_for(self, words: str) -> list[Passage]:
        """The best passage of each of the best sections."""
        best: dict[Passage, Passage] = {}
        for passage in self.documents.search(words, 4 * PASSAGES_SHOWN) if self.documents else ():
            best.setdefault(self.lead_of(passage), passage)
        return list(best.values())[:PASSAGES_SHOWN]

    def lead_of(self, passage: Passage) -> Passage:
        """How a short section opens, which is where it defines its term or states its rule."""
        return self._leads.get(passage, passage)
