"""All that is known about one database, as the brief asks for it."""

import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Protocol

from agent_ama.corrections import AsOf, Correction, Corrections, MeasureIs
from agent_ama.errors import AmaError, StoreError
from agent_ama.knowledge.documents import Passage
from agent_ama.knowledge.library import NOT_INHERITED, Library
from agent_ama.knowledge.notes import NoteIndex, tidy_note
from agent_ama.knowledge.saved import MAX_SIMILAR, changes_since, fitted, similar
from agent_ama.meaning.references import touched_by
from agent_ama.meaning.statements import OFFERED, clauses_of, corrections_in
from agent_ama.profile.profiler import Profile, Profiler
from agent_ama.settings import Settings
from agent_ama.sources.schema import is_named
from agent_ama.store.store import Saved
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.tasks import holding
from agent_ama.support.text import spoken
from agent_ama.timing import has_a_week

PASSAGES_SHOWN = 3
SHORT_SECTION = 5
MAX_REMARKS = 2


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
    """`shared` notes come from a file. Those in `library` are read afresh for each question.

    What it is told goes into the library if it `may_store`, and else lasts as long as it does.
    """

    def __init__(
        self,
        library: Library | None = None,
        shared: Sequence[str] = (),
        documents: DocumentIndex | None = None,
        *,
        may_store: bool = False,
    ) -> None:
        self.may_store = may_store and library is not None
        self._lock = threading.Lock()
        self._told: list[str] = []
        self._read_on: object = None
        self._corrections: dict[str, Sequence[Correction]] = {}
        self.shared = shared
        self.documents = documents
        self._library = library
        self._index = NoteIndex(())
        self._leads: dict[Passage, Passage] = {}
        for _, group in groupby(documents.passages if documents else (), lambda p: p.citation):
            lead, *rest = group
            if len(rest) < SHORT_SECTION and not re.fullmatch(r"|page \d+", lead.section):
                self._leads |= dict.fromkeys(rest, lead)

    def _notes(self) -> list[str]:
        """In rising order of authority."""
        notes = list(self.shared)
        with suppress(StoreError):  # The chat says so when it cannot keep the answer.
            notes += [note.item for note in self._library.notes()] if self._library else ()
        return notes + self._told

    def correct(self, profiler: Profiler) -> None:
        """Have the database see the data as the notes now say. Each is read once for the data."""
        notes, database = self._notes(), profiler.database
        with holding(self._lock):  # The chat also gets ready in the background.
            if notes and (data := (database.schema(), database.known_state())) != self._read_on:
                self._read_on, self._corrections = data, {}
            found = tuple(one for note in notes for one in self._corrections_in(note, profiler))
            if found != database.corrections.items:
                database.corrections = Corrections(found)

    def _corrections_in(self, note: str, profiler: Profiler) -> list[Correction]:
        def profile() -> Profile:
            return profiler().uncorrected()

        for clause in (clauses := clauses_of(note)):
            if clause not in self._corrections:
                self._corrections[clause] = corrections_in(clause, profile)
        return [one for clause in clauses for one in self._corrections[clause]]

    def remember(self, note: str, profiler: Profiler) -> tuple[str, list[Correction]]:
        """The note as it was kept, and what code makes of it. A day is kept with its year."""
        note = tidy_note(without_secrets(note))
        for said in self._corrections_in(note, profiler):
            if isinstance(said, AsOf) and str(said.day.year) not in said.note:
                note = note.replace(said.note, f"{said.note} {said.day.year}")
        if self._library and self.may_store:
            self._library.add_note_anew(note)
        else:
            self._told = [*(other for other in self._told if other != note), note]
        self.correct(profiler)
        return note, self._corrections_in(note, profiler)

    def notes_for(
        self, question: str, profile: Profile, needs: Callable[[], set[str]] = set
    ) -> list[str]:
        """Those that bear on the question's words, and then on the tables that it `needs`."""
        index = self._index_for(profile)
        chosen = index.relevant(question, profile.words)
        remarks = index.remarks(lambda text: profile.fact(touched_by, text).words)
        tables = needs() if remarks else set()
        more = (r for r in remarks if profile.fact(touched_by, r).tables & tables)
        return list(dict.fromkeys([*chosen, *islice(more, MAX_REMARKS)]))

    def few_notes(self, profile: Profile) -> list[str]:
        """All of them, if they are few: a rule on the wage bill bears on the cost of a rise."""
        return self._index_for(profile).all_if_few()

    def _index_for(self, profile: Profile) -> NoteIndex:
        hidden = list(map(spoken, profile.database.hidden_columns))
        notes = [note for note in map(self._for_a_model, self._notes()) if note]
        notes = [note for note in notes if not any(is_named(name, spoken(note)) for name in hidden)]
        if notes != self._index.notes:
            self._index = NoteIndex(notes)
        return self._index

    def _for_a_model(self, note: str) -> str:
        """Without the clauses that code sees to. A model still has to write a measure."""
        clauses = clauses_of(note)
        kept = [
            clause
            for clause in clauses
            if all(isinstance(one, MeasureIs) for one in self._corrections.get(clause, ()))
            and not OFFERED.fullmatch(clause)
        ]
        return note if kept == clauses else "; ".join(kept)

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
