"""The two tables, and the columns that they share."""

from collections.abc import Sequence

from agent_ama.analysis.compare.values import ALIASES, Stored, comparable
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.nouns import RECORD
from agent_ama.meaning.plain_fields import stored_field
from agent_ama.privacy.redaction import touches_a_secret
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field
from agent_ama.sources.schema import Table
from agent_ama.support.text import name_key, pluralised
from agent_ama.vocabulary.names import name_hints


class Pair:
    """A column of the first table and its counterpart in the second, which gives the `name`."""

    def __init__(self, sides: "Sides", names: Sequence[str]) -> None:
        self.names, self.name = names, names[1]
        self.stored = [sides.stored(side, name) for side, name in enumerate(names)]
        self.held = [column.held for column in self.stored]
        self.sql, self.is_number = comparable(self.stored)
        self.is_id = any(column.table.is_key(column.name) for column in self.stored)
        roles = {column.table.column(column.name).role for column in self.stored}
        self.is_measure = self.is_number and "measure" in roles and not self.is_id


class Sides:
    """Side 0 is the older table or the first list, and side 1 the other."""

    def __init__(self, profile: Profile, tables: Sequence[Table]) -> None:
        self.profile, self.database, self.model = profile, profile.database, model_of(profile)
        self.tables = [self.model.table(table.name) for table in tables]
        self.names = [table.name for table in tables]
        self.sources = [
            f"{self.database.quote(name)} AS {alias}"
            for name, alias in zip(self.names, ALIASES, strict=True)
        ]
        self.open = [self._open_columns(side) for side in (0, 1)]
        self.has_unread_columns = sum(map(len, self.open)) < sum(len(t.columns) for t in tables)
        self._counterparts = _counterparts(*([c.name for c in t.columns] for t in tables))
        self.shared = [
            Pair(self, names)
            for names in self._counterparts
            if names[0] in self.open[0] and names[1] in self.open[1]
        ]

    def _open_columns(self, side: int) -> list[str]:
        """A view may show a secret under a harmless name."""
        table, quote = self.tables[side], self.database.quote
        return [
            name
            for name in table.kinds
            if not table.table.is_view
            or not touches_a_secret(f"SELECT {quote(name)} FROM {self.sources[side]}", self.profile)
        ]

    def only_in(self, side: int) -> list[str]:
        paired = {names[side] for names in self._counterparts}
        return [name for name in self.open[side] if name not in paired]

    def stored(self, side: int, name: str) -> Stored:
        return Stored(self.database, self.tables[side], name, side)

    def field(self, side: int, name: str) -> Field:
        return stored_field((self.names[side], name), self.model)

    def amounts(self, side: int) -> list[str]:
        """The columns whose total tells something, the main one first."""

        measures = self.tables[side].measures

        def is_amount(name: str) -> bool:
            hints, adding = name_hints(name), self.model.adding((self.names[side], name))
            is_named = hints.interest or hints.may_be_money or hints.is_flow or hints.is_balance
            adds_up = adding.additivity != "never" and not (adding.time or adding.ledger)
            return adds_up and bool(is_named or adding.basis == "user" or not measures[1:])

        return [n for n in measures if n in self.open[side] and is_amount(n)]


def so_many(count: int, noun: str) -> str:
    noun = "row" if noun == RECORD else noun
    return f"{count:,} {noun if count == 1 else pluralised(noun)}"


def _counterparts(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[str, str]]:
    """A name that both have is never taken for a respelling of another."""
    respelt = {name_key(name): name for name in reversed(theirs) if name not in ours}
    found = ((n, n if n in theirs else respelt.pop(name_key(n), None)) for n in ours)
    return [(one, other) for one, other in found if other]
