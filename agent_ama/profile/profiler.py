"""Everything learnt about a database once, so that no question has to scan it again."""

import threading
from collections.abc import Collection

from agent_ama.profile.columns import ColumnProfile, ColumnRef, survey
from agent_ama.profile.foreign_keys import infer_foreign_keys
from agent_ama.profile.nested import survey_nested
from agent_ama.profile.stored_secrets import StoredSecrets
from agent_ama.profile.values import ValueIndex
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Table
from agent_ama.support.tasks import holding
from agent_ama.support.text import stems


class Profile:
    """With `private`, what is learnt of stored values stays out of any text for a model.

    With `only`, it is a quick one, of the first rows of just those tables.
    """

    def __init__(
        self, database: Database, *, private: bool = False, only: Collection[str] | None = None
    ) -> None:
        self.database = database
        self.private = private
        self.schema = database.schema()
        self.hints: dict[Table, list[str]] = {}
        # A view can be as slow as any query, and its values are those of its tables.
        tables = [t for t in self.schema.tables if not t.is_view]
        tables = [t for t in tables if only is None or t.name in only]
        tables.sort(key=lambda table: bool(table.covered_by))
        surveyed = survey(database, tables, is_quick=only is not None)
        self.nested = survey_nested(database, surveyed) if only is None else {}
        self.stored_secrets = StoredSecrets(database, self.schema, surveyed, self.nested)
        self._contents = self.stored_secrets.contents
        self.foreign_keys = (
            *self.schema.foreign_keys,
            *infer_foreign_keys(self.schema, self._contents),
        )
        self.linked = {(fk.table, column) for fk in self.foreign_keys for column in fk.columns}
        self.secrets: dict[str, list[str]] = {}
        for table_name, column_name in self.stored_secrets.whole | self.stored_secrets.mixed:
            self.secrets.setdefault(table_name, []).append(column_name)
        self.words = {
            word
            for table in self.schema.tables
            for name in (table.name, *(column.name for column in table.columns))
            for word in stems(name)
        }
        self.values = ValueIndex(self._without_copies(), self.words)

    def _without_copies(self) -> dict[ColumnRef, ColumnProfile]:
        """A value is looked up in the whole, and not again in each of its parts."""
        seen = {table for (table, _), held in self._contents.items() if held.values}
        covered = {t.name for t in self.schema.tables if t.covered_by and seen >= {*t.covered_by}}
        return {ref: held for ref, held in self._contents.items() if ref[0] not in covered}

    def column(self, ref: ColumnRef | None) -> ColumnProfile:
        return self._contents.get(ref, ColumnProfile()) if ref else ColumnProfile()


class Profiler:
    """The profile of a database as it is now, made again only when the database has changed."""

    def __init__(self, database: Database, *, private: bool = False) -> None:
        self.database = database
        self._private = private
        self._lock = threading.Lock()
        self._profile: Profile | None = None

    def __call__(self) -> Profile:
        with holding(self._lock):
            if not self._profile or self._profile.schema is not self.database.schema():
                self._profile = Profile(self.database, private=self._private)
            return self._profile
