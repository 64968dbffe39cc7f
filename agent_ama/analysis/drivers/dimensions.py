"""The columns that could explain a change, and those that stand for a sale or a quantity."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from agent_ama.analysis.drivers.bands import banded, is_banded
from agent_ama.analysis.drivers.fields import Fields, Source
from agent_ama.analysis.first_look import readable
from agent_ama.corrections import ColumnRef
from agent_ama.meaning.nouns import RECORD, thing_in
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.columns import ColumnProfile
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import (
    pluralised,
    singular,
    spoken,
    stems,
    words,
)
from agent_ama.vocabulary.column_words import (
    CALENDAR,
    CUSTOMERS,
    ID_ENDING,
    NO_THINGS,
    PRODUCTS,
    SALES,
)
from agent_ama.vocabulary.names import document_in, name_hints
from agent_ama.wording.names import rows_of

MAX_LEVELS_OF_A_NUMBER = 12
MAX_NAME_CHARACTERS = 60
MAX_DOCUMENTS = 1_000
MIN_LINES, MAX_LINES = 1.3, 50
UNKNOWN_SIZE = 1_000_000


@dataclass(frozen=True)
class Dimension:
    """`size` is about how many values it has. `stored` are some of those. `column` is its name
    in its table."""

    name: str
    sql: str
    size: int
    stored: tuple[str, ...] = ()
    origins: frozenset[ColumnRef] = frozenset()
    column: str = ""
    is_a_band: bool = False

    @property
    def is_of_the_calendar(self) -> bool:
        """Known from the date alone, so that one period has more of it than another by nature."""
        return name_hints(self.column).grain in ("weekday", "day") or bool(
            CALENDAR.search(self.name.lower())
        )

    @property
    def is_customer(self) -> bool:
        return bool(CUSTOMERS.search(self.name.lower()))

    @property
    def is_product(self) -> bool:
        return bool(PRODUCTS.search(self.name.lower()))


@dataclass(frozen=True)
class Sale:
    """What is counted when more is told from larger. With no `key`, each row is one.

    `table` has a row for each, if the figure is of their lines. `id` is what one is known by.
    """

    noun: str
    key: str = ""
    table: str = ""
    origins: frozenset[ColumnRef] = frozenset()
    id: str = ""
    lines: float = 1


def dimensions_of(fields: Fields, sale: Sale) -> list[Dimension]:
    """Not those that the figure is made of, which would only explain it by itself."""
    in_figure = {ref for t in fields.subject.measure.totals for ref in fields.stored_in(t.value)}
    found = [
        (d, source.via) for source in fields.sources for d in _of_a_table(fields, source, sale)
    ]
    for key in fields.subject.keys:
        origins, kinds = fields.stored_in(key), fields.kinds_in(key)
        is_worked_out = not fields.subject.scope.query.stored_column(key)
        if is_worked_out and not kinds & {"date", "secret"}:
            name = words(key.parent.alias if key.parent else "") or words(key.name or "group")
            one = Dimension(name, fields.expose(key), UNKNOWN_SIZE, (), frozenset(origins))
            found.append((one, None))
    found = [(one, via) for one, via in found if one.origins.isdisjoint(in_figure | sale.origins)]
    times = Counter(one.name for one, _ in found)
    return [_told_apart(one, via) if via and times[one.name] > 1 else one for one, via in found]


def _told_apart(dimension: Dimension, via: ForeignKey) -> Dimension:
    role = re.sub(ID_ENDING, "", spoken(via.columns[0]), count=1)
    owner = singular(spoken(via.table)) if role in dimension.name else role
    return replace(dimension, name=f"{owner} {dimension.name}")


def _of_a_table(fields: Fields, source: Source, sale: Sale) -> Iterator[Dimension]:
    table = source.table
    links, pointed_at = _keys_in_reach(fields, table.name)
    meaning = fields.model.table(table.name)
    thing = singular(spoken(table.bare_name)) if meaning.noun == RECORD else meaning.noun
    is_a_thing = bool(pointed_at) and table.name != sale.table and not SALES.search(thing)
    names = [c for c in meaning.label if c in source.columns] if is_a_thing else []
    if names:
        yield _by_name(fields, source, thing, names, pointed_at[0])
    for column in source.columns:
        is_key = (column,) in pointed_at
        if column in names or (column in links and not is_key) or _is_of_time(meaning, column):
            continue
        if _is_better_named(meaning, column, source.columns):
            continue
        if is_key and is_a_thing and not names:  # With no name, a thing goes by its number.
            yield _by_column(fields, source, thing, column)
        elif not is_key and _sorts_rows(meaning, column):
            owner = f"{thing} " if is_a_thing and thing not in spoken(column) else ""
            yield _by_column(fields, source, owner + words(column), column)
        elif is_banded(meaning, column, fields.model) and (
            bands := banded(meaning, column, source.sql(column), fields.model)
        ):
            origins = frozenset({(table.name, column)})
            yield Dimension(words(column), *bands, (), origins, column, is_a_band=True)


def _is_better_named(table: TableMeaning, column: str, others: Sequence[str]) -> bool:
    """A supplier's number beside its name, or the number of a mere transaction."""
    if not name_hints(column).is_key:
        return False
    # Customers are counted, so namesakes must be few.
    least = 0.98 if CUSTOMERS.search(spoken(column)) else 0.7
    thing, count = stems(thing_in(column)), len(table.held(column).values)
    is_serial = bool(thing) and thing <= NO_THINGS and column not in table.links
    return (
        is_serial
        or (bool(document_in(column)) and count > MAX_DOCUMENTS)
        or any(
            thing
            and thing <= stems(other)
            and least < len(table.held(other).values) / (count or 1) < 1.4
            for other in others
            if table.column(other).role == "label"
        )
    )


def _keys_in_reach(fields: Fields, table: str) -> tuple[set[str], list[tuple[str, ...]]]:
    """Its columns that point at other tables in reach, and its keys that those point at."""
    keys, in_reach = fields.profile.foreign_keys, {other.table.name for other in fields.sources}
    links = {c for k in keys if k.table == table and k.parent in in_reach for c in k.columns}
    return links, [k.parent_columns for k in keys if k.parent == table and k.table in in_reach]


def _by_name(
    fields: Fields, source: Source, thing: str, names: Sequence[str], key: Sequence[str]
) -> Dimension:
    """A customer, say, by a first and a last name. That stands for its key, wherever that is."""
    table, keys = source.table, fields.profile.foreign_keys
    parts = [source.sql(name) for name in names]
    sql = parts[0] if len(parts) == 1 else _joined_text(parts, fields.database.dialect)
    held = fields.held(table, names[0])
    origins = {(table.name, c) for c in (*names, *key)}
    origins |= {(k.table, c) for k in keys if k.parent == table.name for c in k.columns}
    size, column = _size(held) * len(names), " ".join(names)
    return Dimension(thing, sql, size, tuple(held.texts), frozenset(origins), column)


def _by_column(fields: Fields, source: Source, name: str, column: str) -> Dimension:
    table, held = source.table, fields.held(source.table, column)
    sql = readable(fields.database, table, column, source.sql(column))
    return Dimension(
        name, sql, _size(held), tuple(held.texts), frozenset({(table.name, column)}), column
    )


def _is_telling(held: ColumnProfile) -> bool:
    cells = [cell for cell in held.sample if cell is not None]
    return len(set(cells)) > 0.8 * len(cells)


def _joined_text(parts: list[str], dialect: str) -> str:
    pieces = f"COALESCE({parts[0]}, '')", "' '", f"COALESCE({parts[1]}, '')"
    return f"({' || '.join(pieces)})" if dialect == "sqlite" else f"CONCAT({', '.join(pieces)})"


def _is_of_time(table: TableMeaning, column: str) -> bool:
    hints = name_hints(column)
    is_a_period = table.column(column).role == "period" or hints.grain or hints.is_date
    return bool(is_a_period or hints.is_period) and hints.grain not in ("weekday", "day", "hour")


def _sorts_rows(table: TableMeaning, column: str) -> bool:
    """Whether rows share its values, and those are labels rather than amounts."""
    name, held = spoken(column), table.held(column)
    if held.kind in ("text", "numeric text", "integer") and CUSTOMERS.search(name):
        return True
    is_one_each = held.complete and len(held.values) > 20 and _is_telling(held)
    is_constant = held.complete and _size(held) < 2
    if not held.repeats or is_one_each or is_constant:
        return False
    if held.kind in ("integer", "numeric text"):
        has_few = len(held.values) <= MAX_LEVELS_OF_A_NUMBER and not name_hints(column).is_amount
        return has_few or table.column(column).role == "code" or bool(PRODUCTS.search(name))
    lengths = sorted(map(len, held.texts))
    return held.kind == "text" and lengths[len(lengths) // 2] <= MAX_NAME_CHARACTERS


def _size(held: ColumnProfile) -> int:
    return len(held.values) + held.may_be_blank


def sale_of(fields: Fields, dated: Source | None) -> Sale:
    """Several rows make one sale if they take their date from it, or share an order's number."""
    if not (finest := _finest(fields)):
        return Sale("rows")
    table, keys = finest.table, fields.profile.foreign_keys
    links = {k.columns[0]: k.parent for k in keys if k.table == table.name and not k.columns[1:]}
    for column in finest.columns:
        header = links.get(column, "") if dated and dated.table.name == links.get(column) else ""
        said = SALES.search(spoken(column))
        lines = _lines_each(fields.held(table, column)) if header or said else 1
        if MIN_LINES < lines < MAX_LINES:
            noun = pluralised(said[1]) if said else rows_of(header) or "rows"
            key = finest.sql(column)
            return Sale(noun, key, header, frozenset({(table.name, column)}), key, lines)
    meaning = fields.model.table(table.name)
    known_by = finest.sql(meaning.key) if meaning.key and meaning.key in finest.columns else ""
    return Sale("rows" if meaning.noun == RECORD else pluralised(meaning.noun), id=known_by)


def _finest(fields: Fields) -> Source | None:
    """The first of the query's own tables that none of them points at."""
    own = [source for source in fields.sources if not source.via]
    names = {source.table.name for source in own}
    parents = {key.parent for key in fields.profile.foreign_keys if key.table in names}
    return next((source for source in own if source.table.name not in parents), None)


def _lines_each(held: ColumnProfile) -> float:
    """How many rows have a row's value, on average."""
    cells = Counter(cell for cell in held.sample if cell is not None)
    return sum(n * n for n in cells.values()) / (cells.total() or 1)


def quantity_of(fields: Fields) -> str:
    """The column that the figure is a price times, or that stands beside it in its table."""
    value = fields.subject.measure.top.value
    used = fields.stored_in(value)
    for source in () if fields.subject.measure.key else fields.sources:
        for column in source.columns:
            ref = (source.table.name, column)
            is_number = fields.held(source.table, column).kind in ("integer", "number")
            if not (is_number and name_hints(column).is_quantity):
                continue
            is_a_factor = ref in used and used != {ref}
            is_beside = ref not in used and {table for table, _ in used} == {ref[0]}
            is_a_price = any(fields.model.adding(one).additivity == "never" for one in used)
            if (is_a_factor or (is_beside and not is_a_price)) and not value.find(exp.Case):
                return source.sql(column)
    return ""
