"""Everything learnt about a database once, so that no question has to scan it again."""

from agent_ama.brief.columns import Contents, Place, survey
from agent_ama.brief.links import infer_links
from agent_ama.brief.values import ValueIndex
from agent_ama.sources.door import Database
from agent_ama.text import stems


class Profile:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.schema = database.schema()
        # A view can be as slow as any query, and its values are those of its tables.
        self._contents = survey(database, [t for t in self.schema.tables if not t.is_view])
        self.links = (*self.schema.links, *infer_links(self.schema, self._contents))
        self.words = {
            word
            for table in self.schema.tables
            for name in (table.name, *(column.name for column in table.columns))
            for word in stems(name)
        }
        self.values = ValueIndex(self._contents, self.words)

    def contents(self, place: Place | None) -> Contents:
        return self._contents.get(place, Contents()) if place else Contents()
