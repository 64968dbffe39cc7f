"""The notes, saved questions and routines for some data: its own, and those of data like it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from agent_ama.conversation import Run
from agent_ama.errors import StoreError
from agent_ama.knowledge.fingerprints import Sample
from agent_ama.knowledge.kinship import Judge, Kinship
from agent_ama.knowledge.shapes import shape_of
from agent_ama.sources.read_only import Database
from agent_ama.store.store import DataShape, Kept, Saved, Store, Verdict

T = TypeVar("T")
NOT_INHERITED = (
    "What was saved on other data with these columns is not used here, as nothing shows that it "
    "is the same business. If it is, say so once: open this data in a terminal, or with "
    '--ask "/inherit FILE", naming the earlier file.'
)


class Library:
    """An item is kept once, with the data that it was saved on, and read afresh each time."""

    def __init__(self, store: Store, database: Database) -> None:
        self.store = store
        self.database = database
        self._shapes: dict[int, DataShape] = {}
        self._schema, self._judge = database.known_schema, Judge(database)
        with suppress(StoreError):
            store.record_shape(self._shape_now)

    def _shape_now(self) -> DataShape:
        return replace(shape_of(self.database), fingerprint=Sample(self.database).fingerprint())

    def others(self, kinship: Kinship) -> dict[int, str]:
        """The number of each shape that is so related, with its source. Oldest first."""
        if self._schema is not self.database.known_schema:
            self._schema, self._judge = self.database.known_schema, Judge(self.database)
        sources, verdicts = self.store.shapes_of_others(), self.store.verdicts()
        self._shapes = self.store.shapes()
        return {
            number: sources[number]
            for number, shape in self._shapes.items()
            if number in sources
            and self._judge.kinship(sources[number], shape, verdicts) is kinship
        }

    def settle(self, source: str, *, is_same: bool) -> None:
        """Keep the user's word on whether that data is of this business."""
        sources = self.store.shapes_of_others()
        shapes = (shape for n, shape in self.store.shapes().items() if sources.get(n) == source)
        likenesses = filter(None, map(self._judge.likeness, shapes))
        columns = sorted({column for one in likenesses for column in one.disagreeing})
        self.store.keep_verdict(Verdict(self.database.identity, source, is_same, columns))

    def shape_then(self, kept: Kept[T]) -> DataShape:
        return self._shapes.get(kept.shape or 0) or shape_of(self.database)

    def continues(self, kept: Kept[T]) -> bool:
        """Whether this data is an edition of that which it was saved on."""
        return self._judge.continues(kept.source, self.shape_then(kept))

    def origin(self, kept: Kept[T]) -> str:
        """The name of the data that it was saved on, if that is other data. Never its path."""
        if kept.source == self.database.identity:
            return ""
        own, name = (n.rpartition("/")[2] for n in (self.database.name, self.shape_then(kept).name))
        return f"another {name}" if name == own else name

    def notes(self) -> list[Kept[str]]:
        """Each once, in rising order of authority: the data's own come last."""
        found = self.store.notes(self.others(Kinship.SAME))
        last = {note.item: note for note in found}
        return [note for note in found if last[note.item] is note]

    def add_notes(self, *texts: str) -> int:
        return self.store.add_notes(self._shape_now(), *texts)

    def add_note_anew(self, text: str) -> None:
        """Said again, it is the newest, and so outranks whatever was said in between."""
        for own in (kept for kept in self.store.notes() if kept.item == text):
            self.store.change_note(own, None)
        self.add_notes(text)

    def notes_in_doubt(self) -> list[str]:
        """Those that would hold here, if the user said that their data is of this business."""
        found = self.store.notes(self.others(Kinship.IN_DOUBT))
        return [note.item for note in found if self.origin(note)]

    def copies_of(self, note: str) -> list[Kept[str]]:
        return [kept for kept in self.store.notes(self.others(Kinship.SAME)) if kept.item == note]

    def saved(self) -> dict[str, Kept[Saved]]:
        """By name. Of two with one name, the data's own, or else the newer."""
        found = {kept.item.name: kept for kept in self.store.saved(self.others(Kinship.SAME))}
        return dict(sorted(found.items()))

    def save(self, saved: Saved, runs: Sequence[Run] = ()) -> None:
        self.store.save(self._shape_now(), saved, runs)
