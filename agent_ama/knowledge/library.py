"""The notes, saved questions and routines for some data: its own, and those of data like it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import TypeVar

from agent_ama.errors import StoreError
from agent_ama.knowledge.fingerprints import Sample
from agent_ama.knowledge.shapes import has_its_columns, has_its_values, shape_of
from agent_ama.sources.read_only import Database
from agent_ama.store import Kept, Saved, Shape, Store

T = TypeVar("T")


class Library:
    """An item is kept once, with the data that it was saved on, and read afresh each time."""

    def __init__(self, store: Store, database: Database) -> None:
        self.store = store
        self.database = database
        self._shapes: dict[int, Shape] = {}
        self._related: list[int] = []
        self._schema = database.known_schema
        with suppress(StoreError):
            store.record_shape(self._shape_now)

    def _shape_now(self) -> Shape:
        return replace(shape_of(self.database), fingerprint=Sample(self.database).fingerprint())

    def _related_shapes(self) -> list[int]:
        shapes, database = self.store.shapes(), self.database
        if shapes != self._shapes or self._schema is not database.known_schema:
            own, sample, others = (
                shape_of(database),
                Sample(database),
                self.store.shapes_of_others(),
            )
            self._related = [
                number
                for number, shape in shapes.items()
                if number in others
                and has_its_columns(shape, own, is_restricted=database.is_restricted)
                and has_its_values(
                    shape,
                    own.name,
                    sample.fingerprint(like=shape.fingerprint),
                    is_beside=PurePath(others[number]).parent == PurePath(database.identity).parent,
                )
            ]
            self._shapes, self._schema = shapes, database.known_schema
        return self._related

    def shape_then(self, kept: Kept[T]) -> Shape:
        return self._shapes.get(kept.shape or 0) or shape_of(self.database)

    def origin(self, kept: Kept[T]) -> str:
        """The name of the data that it was saved on, if that is other data."""
        if kept.source == self.database.identity:
            return ""
        name = self.shape_then(kept).name
        return kept.source.replace("\n", ", ") if name == self.database.name else name

    def notes(self) -> list[Kept[str]]:
        """Each once, in rising order of authority: the data's own come last."""
        found = self.store.notes(self._related_shapes())
        last = {note.item: note for note in found}
        return [note for note in found if last[note.item] is note]

    def add_notes(self, *texts: str) -> int:
        return self.store.add_notes(self._shape_now(), *texts)

    def change_note(self, old: str, new: str | None) -> None:
        """None deletes it. Every copy goes, or the next would take its place."""
        for note in self.store.notes(self._related_shapes()):
            if note.item == old:
                self.store.change_note(note, new)

    def saved(self) -> dict[str, Kept[Saved]]:
        """By name. Of two with one name, the data's own, or else the newer."""
        found = {kept.item.name: kept for kept in self.store.saved(self._related_shapes())}
        return dict(sorted(found.items()))

    def save(self, saved: Saved) -> None:
        self.store.save(self._shape_now(), saved)
