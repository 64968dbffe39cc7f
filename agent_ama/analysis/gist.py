"""What the data is mainly about: which tables, and which figure.

The greeting cannot wait for a profile, so all this also works from names and declarations alone.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from agent_ama.meaning.measures import Measure, obvious_measures
from agent_ama.meaning.tables import TableMeaning
from agent_ama.sources.schema import Schema
from agent_ama.support.text import name_key, spoken
from agent_ama.vocabulary.names import name_hints

if TYPE_CHECKING:
    from agent_ama.meaning.data_model import DataModel

MAX_MAIN_TABLES = 20
_SMALL_SHARE = 0.005
_LINKS_FOLLOWED = 2  # From a line to its order, and on to the customer.


class Gist:
    """`sizes` are the rows of those tables that were counted."""

    def __init__(
        self, schema: Schema, sizes: Mapping[str, int], model: "DataModel | None" = None
    ) -> None:
        self.schema, self.sizes, self._model = schema, sizes, model
        self.table = model.table if model else cache(self._by_its_names)

    def _by_its_names(self, name: str) -> TableMeaning:
        table = self.schema.table(name)
        assert table
        return TableMeaning(table, self.schema)

    @cached_property
    def tables(self) -> list[TableMeaning]:
        """The one with the main figure; then dated amounts, and what is large and well linked."""
        sizes, keys = self.sizes, (self._model.schema if self._model else self.schema).foreign_keys
        tables = [t for t in self.schema.offered if not t.is_view and sizes.get(t.name, 1)]
        reshaped = {source for t in tables for column in t.columns for source, _ in column.origins}
        links = Counter(name for key in keys for name in (key.table, key.parent))
        names = [table.name for table in tables if table.name not in reshaped]
        names.sort(key=lambda name: (-sizes.get(name, 0), -links[name]))
        least = _SMALL_SHARE * max(sizes.values(), default=0)

        def interest(one: TableMeaning) -> int:
            signs = (one.event_date, one.main_measures, one.measures or one.groups)
            return -1 if sizes.get(one.table.name, least) < least else sum(map(bool, signs))

        def has_the_main_figure(one: TableMeaning) -> tuple[bool, int]:
            is_dated = any(t.event_date for t in (one, *map(self.table, one.links.values())))
            return is_dated, importance(amount.name)[0] if (amount := self.amount(one)) else -1

        ranked = sorted(map(self.table, names[:MAX_MAIN_TABLES]), key=interest, reverse=True)
        return list(dict.fromkeys([max(ranked, key=has_the_main_figure), *ranked] if names else []))

    @cached_property
    def _columns(self) -> set[str]:
        """A guessed formula gives way to any column of its name."""
        return {name_key(column.name) for table in self.schema.tables for column in table.columns}

    def amount(self, table: TableMeaning) -> Measure | None:
        """What each row adds to the table's main total: revenue before other amounts."""
        own, model = table.table.name, self._model
        formulas = model.measures(own) if model else obvious_measures(table, self.table)
        found = [
            one
            for one in formulas
            if one.columns[0][0] == own
            if one.note or (one.columns[1:] and name_key(one.name) not in self._columns)
        ]
        found += [
            Measure(name, "{0}", ((own, name),))
            for name in table.measures
            if self._is_an_amount(table, name)
        ]
        first = max(found, key=lambda one: importance(one.name), default=None)
        rank = importance(first.name)[0] if first else 0
        return next((one for one in found if one.note and importance(one.name)[0] == rank), first)

    def _is_an_amount(self, table: TableMeaning, name: str) -> bool:
        """Bookings are better counted than their guests, and calls than their seconds."""
        hints, is_named = name_hints(name), bool(importance(name)[0])
        if not self._model:
            return is_named and not (hints.is_level or hints.is_rate or hints.is_running)
        is_a_flow = hints.is_flow and hints.time_unit in ("", "hours")
        is_told = table.column(name).basis == "user"
        if not (is_named or is_a_flow or is_told or (hints.is_count and not table.key)):
            return False
        return self._model.adding((table.table.name, name)).additivity == "sums"

    def around(self, table: TableMeaning) -> list[TableMeaning]:
        """The table, and those that its links lead to."""
        found = [table]
        for _ in range(_LINKS_FOLLOWED):
            found += [self.table(parent) for one in found for parent in one.links.values()]
        return list(dict.fromkeys(found))


def importance(name: str) -> tuple[int, bool, int]:
    """Of a measure. "Total" is more than "Total discount amount", and money more than a count."""
    hints, words = name_hints(name), spoken(name).split()
    is_a_part = any(name_hints(word).may_be_a_share for word in words)
    is_money_moved = hints.is_flow and hints.may_be_money
    rank = min(hints.interest, 1) if is_a_part else hints.interest or 2 * is_money_moved
    return rank, not is_a_part, -len(words) if hints.interest == 3 else 0
