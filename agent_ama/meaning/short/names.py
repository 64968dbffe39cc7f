"""What a short query calls each table and column: plain small words, the same on every engine."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.measures import REVENUE, Measure
from agent_ama.meaning.nouns import RECORD
from agent_ama.sources.schema import Table
from agent_ama.support.text import pluralised, spoken, unique_names

_MAX_TABLES_NAMED_BY_NOUN = 12


def snake_case(name: str) -> str:
    """`Disc %` is `disc_pct`, and `2024` is `_2024`."""
    text = re.sub(r"\W+", "_", spoken(name.replace("%", " pct ").replace("#", " no "))).strip("_")
    return f"_{text}" if not text or text[0].isdigit() else text


def _key(name: str) -> str:
    return snake_case(name).replace("_", "")


class Names:
    """A stored name is understood too, so that a query can be copied from a note."""

    def __init__(self, model: DataModel) -> None:
        self._model, tables = model, model.profile.schema.tables
        self.of_table = dict(zip((t.name for t in tables), self._table_names(), strict=True))
        self._tables = {_key(t.name): t for t in tables}
        self._tables |= {self.of_table[t.name]: t for t in tables}
        self.of_column: dict[ColumnRef, str] = {}
        self._columns: dict[str, dict[str, str]] = defaultdict(dict)
        for table in tables:
            own = unique_names([snake_case(column.name) for column in table.columns])
            for column, name in zip(table.columns, own, strict=True):
                self.of_column[table.name, column.name] = name
                self._columns[_key(name)].setdefault(table.name, column.name)
                self._columns[name][table.name] = column.name
        self.words = {*self.of_table.values(), *self.of_column.values()}

    def _table_names(self) -> list[str]:
        """A file's name, such as q3_export, says less than what its rows are."""
        schema = self._model.profile.schema
        files = [t for t in schema.offered if t.file and not t.lines]
        few = files if len(files) <= _MAX_TABLES_NAMED_BY_NOUN else []
        nouns = {t.name: self._model.table(t.name).noun for t in few}
        wished = {t: snake_case(pluralised(noun)) for t, noun in nouns.items() if noun != RECORD}
        own = {t.name: snake_case(t.name) for t in schema.tables}
        claims = Counter([*wished.values(), *(name for t, name in own.items() if t not in wished)])
        free = {table: name for table, name in wished.items() if claims[name] == 1}
        return unique_names(list((own | free).values()))

    def table(self, word: str) -> Table | None:
        return self._tables.get(word) or self._tables.get(_key(word))

    def column(self, table: str, word: str) -> str | None:
        return self._holders(word).get(table)

    def _holders(self, word: str) -> dict[str, str]:
        return self._columns.get(_key(word), {}) | self._columns.get(word, {})

    def columns(self, word: str) -> list[ColumnRef]:
        """Each that it may mean. One in a view, or in a part of a whole, is a last resort."""

        def is_a_copy(ref: ColumnRef) -> bool:
            table = self._model.table(ref[0]).table
            return bool(table.is_view or table.covered_by or table.describes)

        found = list(self._holders(word).items())
        return [ref for ref in found if not is_a_copy(ref)] or found

    def written(self, ref: ColumnRef) -> str:
        """With its table's name, if another table has such a column."""
        name = self.of_column[ref]
        return name if self.columns(name) == [ref] else f"{self.of_table[ref[0]]}.{name}"

    def words_of(self, table: Table) -> list[str]:
        own = (self.of_column[table.name, column.name] for column in table.columns)
        return [*own, *self.formulas(table.name)]

    def formulas(self, table: str) -> dict[str, Measure]:
        """The table's measures that are written as if they were columns, such as `revenue`."""
        return {
            snake_case(one.name): one
            for one in self._model.measures(table)
            if one.note or (one.name == REVENUE and not self.columns(one.name))
        }

    def formula(self, word: str) -> Measure | None:
        """The user's own comes before a column of its name, and a guess after."""
        told = {_key(one.name): one for one in self._model.defined_measures}
        if _key(word) in told or self.columns(word):
            return told.get(_key(word))
        every = (self.formulas(table.name) for table in self._model.profile.schema.offered)
        return next((found[word] for found in every if word in found), None)


names_of = lru_cache(maxsize=4)(Names)
