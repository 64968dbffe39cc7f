"""The two tables, and the columns that they share."""

from collections.abc import Sequence

from agent_ama.analysis.compare.values import ALIASES, Stored, comparable
from agent_ama.analysis.gist import importance
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.plain_fields import stored_field
from agent_ama.privacy.redaction import touches_a_secret
from agent_ama.profile.profiler import Profile
from agent_ama.profile.units import units_of
from agent_ama.shape import Field
from agent_ama.sources.schema import Table
from agent_ama.support.text import name_key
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
        self.is_loose = False

    def is_as_stored(self, side: int) -> bool:
        column = self.stored[side]
        is_respelt = (column.table.table.name, column.name) in column.database.corrections.spellings
        return self.sql[side].removesuffix(" COLLATE BINARY") == column.sql and not is_respelt

    def loosen(self) -> None:
        """Lets inv-7 match INV-7, if the first rows show that more would then match."""
        ours, theirs = ({*held.texts} for held in self.held)
        known = {text.strip().lower() for text in theirs}
        strays = (text for text in ours - theirs if text.strip().lower() in known)
        if not self.is_number and any(strays):
            self.sql = [column.as_text(is_text=False, is_loose=True) for column in self.stored]
            self.is_loose = True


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

    def is_primary_key(self, side: int, pairs: Sequence[Pair]) -> bool:
        """Whether the engine keeps these columns unique, as they are compared."""
        table = self.tables[side].table
        return {pair.names[side] for pair in pairs} == set(table.primary_key) and all(
            pair.is_as_stored(side) for pair in pairs
        )

    def field(self, side: int, name: str) -> Field:
        return stored_field((self.names[side], name), self.model)

    def amounts(self, side: int) -> list[str]:
        """The columns whose total tells something, the main one first."""
        table = self.tables[side]

        def is_amount(name: str) -> bool:
            hints, adding = name_hints(name), self.model.adding((self.names[side], name))
            is_money = hints.may_be_money or table.column(name).unit == "money"
            is_named = hints.interest or is_money or hints.is_flow or hints.is_balance
            is_the_only_one = hints.is_amount and not table.measures[1:]
            adds_up = adding.additivity != "never" and not (adding.time or adding.ledger)
            return adds_up and bool(is_named or is_the_only_one or adding.basis == "user")

        def rank(name: str) -> tuple[object, ...]:
            return table.column(name).basis == "user", importance(name)

        names = (name for name in table.measures if name in self.open[side] and is_amount(name))
        return sorted(names, key=rank, reverse=True)

    def mixed_units(self, amounts: Sequence[str]) -> list[str]:
        """A remark on each side's amount whose total adds up unlike things."""
        remarks = (
            f"The totals of {amount} take no account of {unit.name}, which differs from row to row."
            for table, amount in zip(self.tables, amounts, strict=False)
            for unit in units_of(self.profile, table.table, amount)
            if table.held(unit.name).texts[1:]
        )
        return list(dict.fromkeys(remarks))


def _counterparts(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[str, str]]:
    """A name that both have is never taken for a respelling of another."""
    respelt = {name_key(name): name for name in reversed(theirs) if name not in ours}
    found = ((n, n if n in theirs else respelt.pop(name_key(n), None)) for n in ours)
    return [(one, other) for one, other in found if other]
