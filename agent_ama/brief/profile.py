"""Everything learnt about a database once, so that no question has to scan it again."""

import threading

from agent_ama.brief.columns import Contents, Place, survey
from agent_ama.brief.links import infer_links
from agent_ama.brief.secrets import is_secret
from agent_ama.brief.values import ValueIndex
from agent_ama.sources.door import Database
from agent_ama.tasks import holding
from agent_ama.text import stems


class Profile:
    """With `private`, what is learnt of stored values stays out of any text for a model."""

    def __init__(self, database: Database, *, private: bool = False) -> None:
        self.database = database
        self.private = private
        self.schema = database.schema()
        # A view can be as slow as any query, and its values are those of its tables.
        self._contents = survey(database, [t for t in self.schema.tables if not t.is_view])
        self.links = (*self.schema.links, *infer_links(self.schema, self._contents))
        self.linked = {(link.table, column) for link in self.links for column in link.columns}
        self.secrets = {
            table.name: names
            for table in self.schema.tables
            if (names := [c.name for c in table.columns if self._is_secret(table.name, c.name)])
        }
        self.words = {
            word
            for table in self.schema.tables
            for name in (table.name, *(column.name for column in table.columns))
            for word in stems(name)
        }
        self.values = ValueIndex(self._contents, self.words)

    def _is_secret(self, table: str, column: str) -> bool:
        return is_secret(column) or self.contents((table, column)).kind == "secret"

    def contents(self, place: Place | None) -> Contents:
        return self._contents.get(place, Contents()) if place else Contents()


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
