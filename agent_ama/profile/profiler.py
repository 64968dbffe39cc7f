"""Everything learnt about a database once, so that no question has to scan it again."""

import threading
from collections.abc import Callable, Collection, Hashable
from copy import copy
from functools import cache
from typing import Any, TypeVar

from agent_ama.corrections import ColumnRef, LinkIs
from agent_ama.profile.columns import ColumnProfile, survey
from agent_ama.profile.foreign_keys import infer_foreign_keys
from agent_ama.profile.kept_format import Contents, Facts, decode, encode
from agent_ama.profile.nested import nested_from, nested_to_keep, survey_nested
from agent_ama.profile.stored_secrets import StoredSecrets
from agent_ama.profile.values import ValueIndex, index_values
from agent_ama.sources.kept import KeptFile
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import ForeignKey, Table
from agent_ama.support.tasks import holding
from agent_ama.support.text import stems

T = TypeVar("T")
UNREAD = "the query for the first rows failed, or took more than the few seconds allowed"


class Profile:
    """With `private`, what is learnt of stored values stays out of any text for a model.

    With `only`, it is a quick one, of the first rows of just those tables. Any other is
    taken from `kept` if it is there, and else put in it. Of the tables in `unread`, nothing was
    learnt: their first rows did not come.
    """

    def __init__(
        self,
        database: Database,
        *,
        private: bool = False,
        only: Collection[str] | None = None,
        kept: KeptFile | None = None,
    ) -> None:
        self.database = database
        self.private = private
        self.schema = database.schema()
        self._facts: dict[object, Any] = {}
        self.unread: set[str] = set()
        self._only = only
        self._views = cache(lambda view: survey(database.as_stored(), [view], is_quick=True))
        body = kept.read() if kept else None
        if not (body and self._restore(*decode(body))):
            self._learn(only, kept)
        self.secrets: dict[str, list[str]] = {}
        for table_name, column_name in self.stored_secrets.whole | self.stored_secrets.mixed:
            self.secrets.setdefault(table_name, []).append(column_name)
        self.values = ValueIndex(self._index, self.as_stored, self.words)

    def _learn(self, only: Collection[str] | None, kept: KeptFile | None) -> None:
        # A view can be as slow as any query, and its values are those of its tables.
        tables = [t for t in self.schema.tables if not t.is_view]
        tables = [t for t in tables if only is None or t.name in only]
        tables.sort(key=lambda table: bool(table.covered_by))
        surveyed = survey(self.database.as_stored(), tables, is_quick=only is not None)
        self.unread = {
            t.name for t in tables for c in t.columns if (t.name, c.name) not in surveyed
        }
        self.nested = survey_nested(self.database, surveyed) if only is None else {}
        self.stored_secrets = secrets = StoredSecrets(self.database, dict(surveyed))
        secrets.search(self.schema, self.nested)
        self._contents = Contents({})
        self._contents.update(secrets.contents)
        inferred = list(infer_foreign_keys(self.schema, self._contents))
        self._links = (*self.schema.foreign_keys, *inferred)
        self.words = {
            word
            for table in self.schema.tables
            for name in (table.name, *(column.name for column in table.columns))
            for word in stems(name)
        }
        self._index = index_values(self._without_copies())
        # A table that was missed in a busy moment must not stay unknown.
        if kept and not self.unread:
            facts = {
                "secrets": secrets.to_keep(),
                "nested": nested_to_keep(self.nested, secrets.whole | secrets.mixed),
                "links": [vars(fk) for fk in inferred],
                "words": list(self.words),
                "index": self._index,
            }
            kept.write(lambda: encode(facts, self._contents, secrets.known))

    def _restore(self, facts: Facts, contents: Contents) -> bool:
        self._contents = contents
        self.stored_secrets = StoredSecrets(self.database, contents)
        self.nested = nested_from(facts["nested"], self.database)
        inferred = (
            ForeignKey(fk["table"], (*fk["columns"],), fk["parent"], (*fk["parent_columns"],))
            for fk in facts["links"]
        )
        self._links = (*self.schema.foreign_keys, *inferred)
        self.words, self._index = set(facts["words"]), facts["index"]
        return self.stored_secrets.restore(facts["secrets"])

    def _without_copies(self) -> dict[ColumnRef, ColumnProfile]:
        """A value is looked up in the whole, and not again in each of its parts."""
        seen = {table for (table, _), held in self._contents.items() if held.values}
        covered = {t.name for t in self.schema.tables if t.covered_by and seen >= {*t.covered_by}}
        return {ref: held for ref, held in self._contents.items() if ref[0] not in covered}

    def uncorrected(self) -> "Profile":
        """Of the data as it is stored, against which each correction is read."""
        other = copy(self)
        other.database = self.database.as_stored()
        return other

    def fact(self, find: Callable[..., T], *about: Hashable) -> T:
        """What `find(profile, *about)` gives, worked out once while the corrections stay."""
        key = (find, about, self.database.corrections)
        if key not in self._facts:
            self._facts[key] = find(self, *about)
        found: T = self._facts[key]
        return found

    @property
    def foreign_keys(self) -> tuple[ForeignKey, ...]:
        """Those declared and those found, except where the user has named another."""
        return self.fact(Profile._with_told_links)

    def _with_told_links(self) -> tuple[ForeignKey, ...]:
        told = {
            said.child: ForeignKey(said.child[0], said.child[1:], said.parent[0], said.parent[1:])
            for said in self.database.corrections.every(LinkIs)
        }
        others = (fk for fk in self._links if (fk.table, *fk.columns) not in told)
        return (*others, *told.values())

    @property
    def linked(self) -> set[ColumnRef]:
        return self.fact(Profile._linked)

    def _linked(self) -> set[ColumnRef]:
        return {(fk.table, column) for fk in self.foreign_keys for column in fk.columns}

    def has_sampled(self, table: Table) -> bool:
        return self._only is None or table.name in self._only

    def as_stored(self, ref: ColumnRef | None) -> ColumnProfile:
        return self._contents[ref] if ref else ColumnProfile()

    def column(self, ref: ColumnRef | None) -> ColumnProfile:
        """As queries see it: with each value that the user has corrected read as they said."""
        if ref in self.database.corrections.spellings:
            return self.fact(Profile._respelt, ref)
        return self.as_stored(ref)

    def _respelt(self, ref: ColumnRef) -> ColumnProfile:
        return self.as_stored(ref).respelt(self.database.corrections.spellings[ref])

    def held(self, table: Table, name: str) -> ColumnProfile:
        """As `column`, but a view is sampled when it is first asked about.

        Its values are searched for no secrets, so they are for judging, and not for quoting.
        """
        if name in self.secrets.get(table.name, ()):
            return ColumnProfile("secret")
        if table.is_view and self.has_sampled(table):
            return self._views(table).get((table.name, name), ColumnProfile())
        return self.column((table.name, name))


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
                database = self.database
                kept = KeptFile((database.identity, database.restricted_to), database.stamp)
                self._profile = Profile(database, private=self._private, kept=kept)
            return self._profile
