"""One account of what a database means: its profile, read with the user's corrections."""

from dataclasses import replace
from functools import cached_property, lru_cache

from agent_ama.corrections import ColumnRef, Corrections, MeasureIs
from agent_ama.meaning.additivity import Adding, adding_of, snapshot_of
from agent_ama.meaning.columns import ColumnMeaning
from agent_ama.meaning.links import Unmatched, unmatched_keys
from agent_ama.meaning.measures import Measure, defined, obvious_measures
from agent_ama.meaning.snapshots import Snapshot
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import ForeignKey, Schema


class DataModel:
    """Each part is worked out when it is first asked about, and then kept."""

    def __init__(self, profile: Profile, corrections: Corrections) -> None:
        self.profile, self.corrections = profile, corrections
        self.database = profile.database
        self._tables: dict[str, TableMeaning] = {}
        self._snapshots: dict[str, Snapshot | None] = {}
        self._adding: dict[ColumnRef, Adding] = {}
        self._measures: dict[str, list[Measure]] = {}
        self._unmatched: dict[ForeignKey, tuple[object, list[Unmatched]]] = {}

    @cached_property
    def schema(self) -> Schema:
        """With every link, whether it was declared, found or told."""
        return replace(self.profile.schema, foreign_keys=self.profile.foreign_keys)

    def table(self, name: str) -> TableMeaning:
        if name not in self._tables:
            table = self.profile.schema.table(name)
            assert table
            self._tables[name] = TableMeaning(table, self.profile.schema, self.profile)
        return self._tables[name]

    def column(self, ref: ColumnRef) -> ColumnMeaning:
        return self.table(ref[0]).column(ref[1])

    def dates_events(self, ref: ColumnRef) -> bool:
        return self.table(ref[0]).dates_events(ref[1])

    def snapshot(self, table: str) -> Snapshot | None:
        if table not in self._snapshots:
            self._snapshots[table] = snapshot_of(self.table(table))
        return self._snapshots[table]

    def adding(self, ref: ColumnRef) -> Adding:
        if ref not in self._adding:
            snapshot = self.snapshot(ref[0]) if self.column(ref).role == "measure" else None
            self._adding[ref] = adding_of(self.table(ref[0]), ref[1], snapshot)
        return self._adding[ref]

    @cached_property
    def defined_measures(self) -> list[Measure]:
        said = self.corrections.every(MeasureIs)
        latest = {one.name: one.note for one in said}
        return [defined(one) for one in said if latest[one.name] == one.note]

    def measures(self, table: str) -> list[Measure]:
        """Those that draw on this table: the user's, then any guesses under other names."""
        if table not in self._measures:
            own = [one for one in self.defined_measures if table in dict(one.columns)]
            taken = {one.name.lower() for one in self.defined_measures}
            guesses = obvious_measures(self.table(table), self.table)
            self._measures[table] = [*own, *(one for one in guesses if one.name not in taken)]
        return self._measures[table]

    def link_from(self, child: ColumnRef) -> ForeignKey | None:
        links = self.profile.foreign_keys
        return next((link for link in links if (link.table, *link.columns) == child), None)

    def unmatched(self, link: ForeignKey) -> list[Unmatched]:
        state = self.database.known_state()
        if link not in self._unmatched or self._unmatched[link][0] != state:
            self._unmatched[link] = state, unmatched_keys(link, self.profile)
        return self._unmatched[link][1]


def model_of(profile: Profile) -> DataModel:
    """The same object until the profile or the corrections change."""
    return _model(profile, profile.database.corrections)


_model = lru_cache(maxsize=4)(DataModel)
