"""What a table and each of its columns are for. Each is worked out when it is first asked about."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from agent_ama.corrections import Corrections
from agent_ama.meaning.columns import ColumnMeaning, Role, Signs, meaning_of
from agent_ama.meaning.nouns import noun_of, thing_in
from agent_ama.meaning.stored_periods import grain_of_an_id, is_part_of
from agent_ama.profile.columns import ColumnProfile, Kind
from agent_ama.profile.secret_columns import is_secret_column, may_be_secret
from agent_ama.profile.units import units_of
from agent_ama.sources.files.derived.keys import look_like_ids
from agent_ama.sources.schema import Column, Schema, Table
from agent_ama.support.text import NAMING_WORDS, is_own_name, name_key, spoken, stems
from agent_ama.vocabulary.column_words import GROUPS, KEY_WORDS, OF_LINES, PARTIES
from agent_ama.vocabulary.names import document_in, name_hints
from agent_ama.vocabulary.period_names import parse_period

if TYPE_CHECKING:  # The prompt is drawn before any profile is made.
    from agent_ama.profile.profiler import Profile
_NUMERIC = re.compile(r"(?i)int(?!erval)|real|floa|doub|dec|num|money")
_TITLE_UNITS = re.compile(r"its title or notes say ([^;]+)")
_MIN_DAYS_OF_EVENTS = 6
_MOSTLY = 0.7


def own_tables(schema: Schema) -> list[Table]:
    """Each stored row once: a whole stands for its parts, and other derived tables are left out."""
    tables = [table for table in schema.tables if not (table.is_view or table.describes)]
    wholes = {t.covered_by[0] for t in tables if len(t.covered_by) == 1}

    def is_own(table: Table) -> bool:
        sources = {source for column in table.columns for source, _ in column.origins}
        return table.name in wholes or not any(map(schema.table, sources))

    return [table for table in tables if len(table.covered_by) != 1 and is_own(table)]


class TableMeaning:
    """With no `profile`, only names and declared types are gone by."""

    def __init__(self, table: Table, schema: Schema, profile: "Profile | None" = None) -> None:
        self.table, self.schema, self.profile = table, schema, profile
        self.corrections = profile.database.corrections if profile else Corrections()
        self._columns: dict[str, ColumnMeaning] = {}

    def held(self, name: str) -> ColumnProfile:
        return self.profile.held(self.table, name) if self.profile else ColumnProfile()

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What each column holds. Secrets are left out."""
        secrets = self.profile.secrets.get(self.table.name, ()) if self.profile else ()
        kinds = {c.name: self._kind(c) for c in self.table.columns if c.name not in secrets}
        return {name: kind for name, kind in kinds.items() if kind not in ("secret", "binary")}

    def _kind(self, column: Column) -> Kind:
        if self.profile and self.profile.has_sampled(self.table):
            kind = self.held(column.name).kind
            # Cells that were set aside as unreadable are text, whatever they look like.
            return "text" if column.taken_from and kind == "date" else kind
        is_secret = is_secret_column(self.table, column.name) or may_be_secret(column.name)
        return "secret" if is_secret else _declared_kind(column)

    @cached_property
    def links(self) -> dict[str, str]:
        """The table that each linking column points at."""
        keys = self.profile.foreign_keys if self.profile else self.schema.foreign_keys
        return {c: key.parent for key in keys if key.table == self.table.name for c in key.columns}

    @cached_property
    def kept_in(self) -> dict[str, str]:
        """For a file's column, the one beside it with the cells that were not of its kind."""
        columns = self.table.columns
        return {c.taken_from: c.name for c in columns if c.taken_from and c.name in self.kinds}

    def column(self, name: str) -> ColumnMeaning:
        if name not in self._columns:
            self._columns[name] = self._read(name)
        return self._columns[name]

    def _read(self, name: str) -> ColumnMeaning:
        column, ref = self.table.column(name), (self.table.name, name)
        if not column or name not in self.kinds:
            return ColumnMeaning(
                "secret", "name", "it may be secret or binary, so is not looked at"
            )
        is_first, said = column is self.table.columns[0], self.corrections.on_column(ref)
        found = meaning_of(Signs(column, self.kinds[name], self.held(name), is_first, said))
        if self.profile and ref in self.profile.nested:
            return ColumnMeaning("text", "values", "it holds lists or records")
        if found.basis == "user" or found.role in ("date", "period"):
            return found
        if name in self.table.primary_key:
            return ColumnMeaning("key", "declared", "it is declared as the key")
        if name in self.links and found.role != "label":
            return ColumnMeaning("code", "values", f"it points at {self.links[name]}")
        dates = (self.held(other) for other, kind in self.kinds.items() if kind == "date")
        if grain := grain_of_an_id(name, self.held(name), dates):
            return ColumnMeaning("period", "values", "it agrees with a date beside it", grain=grain)
        return found

    def date_behind(self, name: str) -> str | None:
        """The main date, if this column holds its year, quarter or month."""
        grain, dated = self.column(name).grain, self.event_date
        is_it = dated and is_part_of(grain, self.held(name), self.held(dated))
        return dated if is_it else None

    def symbol_of(self, name: str) -> str:
        """A measure's currency or unit: its own, its sheet's, or that of a column beside it."""
        column, in_the_title = self.column(name), _TITLE_UNITS.search(self.table.comment)
        if column.symbol or not self.profile:
            return column.symbol
        if in_the_title and (name_hints(name).may_be_money or parse_period(name)):
            return in_the_title[1]
        units = (u.name for u in units_of(self.profile, self.table, name) if u.kind != "scenario")
        alike = (held for held in map(self.held, units) if held.complete and len(held.texts) == 1)
        return next((held.texts[0] for held in alike), "")

    def with_role(self, *roles: Role) -> list[str]:
        return [name for name in self.kinds if self.column(name).role in roles]

    def is_key(self, name: str) -> bool:
        """Whether it identifies a record, of this table or of another."""
        if name in self.table.primary_key or name in self.links:
            return True
        found = self.column(name)
        return found.role == "code" and (found.basis != "name" or name_hints(name).is_key)

    @cached_property
    def key(self) -> str | None:
        """The column that should tell the rows apart, even if it fails to."""
        if self.table.primary_key:
            key, *more = self.table.primary_key
            return key if key in self.kinds and not more else None
        keys = [name for name in self.kinds if self.is_key(name) or self._looks_serial(name)]
        for name in sorted(keys[:3], key=lambda name: not self.is_its_id(name)):
            is_its = self.is_its_id(name) or (name == keys[0] and not self._may_recur(name))
            if is_its and self._is_its_own(name) and _seldom_repeats(self.held(name)):
                return name
        return None

    def is_its_id(self, name: str) -> bool:
        """`id`, or `invoice_no` in Invoices."""
        words = stems(name)
        return bool(words & KEY_WORDS) and words - KEY_WORDS <= stems(self.table.bare_name)

    def _is_its_own(self, name: str) -> bool:
        return name not in self.links and not (self.table.lines and self.table.lines.key == name)

    def _may_recur(self, name: str) -> bool:
        """A customer may come back, and an order may have several lines."""
        if stems(name) & PARTIES:
            return bool(self.event_date and self.amount)
        words = stems(" ".join((self.table.bare_name, *self.kinds)))
        return bool(document_in(name)) and bool(words & OF_LINES) and "total" not in words

    def _looks_serial(self, name: str) -> bool:
        texts = self.held(name).texts[:200]
        return bool(texts) and look_like_ids(name, texts)

    @cached_property
    def pointed_at(self) -> list[str]:
        """Its columns that other tables link to."""
        keys = self.profile.foreign_keys if self.profile else self.schema.foreign_keys
        ours = (key for key in keys if key.parent == self.table.name and not key.columns[1:])
        return list(dict.fromkeys(key.parent_columns[0] for key in ours))

    @cached_property
    def noun(self) -> str:
        """What a row is: "employee"."""
        unique = [name for name in self.kinds if self.is_key(name) and self._is_unique(name)]
        named = (name for name in (*self.pointed_at, self.key, *unique) if name and thing_in(name))
        return noun_of(self.table, self.schema, next(filter(self._is_its_own, named), None))

    def _is_unique(self, name: str) -> bool:
        held = self.held(name)
        return len(held.values) >= _MIN_DAYS_OF_EVENTS and not held.repeats

    @cached_property
    def label(self) -> list[str]:
        """What people know a row by: a name, or a first and a last name."""
        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        person = [n for part in ("firstname", "lastname") for n in texts if name_key(n) == part]
        nouns = (self.table.name, self.noun)
        own = [
            name
            for name in texts
            if any(is_own_name(name, noun) or name_key(name) == name_key(noun) for noun in nouns)
        ]
        # Beside a `Product ID` that is not this table's key, `Product Name` names something else.
        others = {thing_in(n) for n in self.kinds if n != self.key and self.is_key(n)} - {""}
        names = (n for n in texts if stems(n) & NAMING_WORDS and thing_in(n) not in others)
        unique = [name for name in names if _seldom_repeats(self.held(name))]
        return person if len(person) == 2 else (own or unique)[:1]

    @cached_property
    def measures(self) -> list[str]:
        """The likeliest to be asked about come first."""
        names = [
            name
            for name in self.with_role("measure")
            if not (name_hints(name).is_position or name_hints(name).is_period)
        ]
        return sorted(names, key=lambda name: -name_hints(name).interest)

    @property
    def main_measures(self) -> list[str]:
        named = (name for name in self.measures if name_hints(name).interest)
        return [name for name in named if len(self.held(name).values) != 1]

    @cached_property
    def amount(self) -> str | None:
        """The first of the main measures whose name says that it adds up."""
        named = ((name, name_hints(name)) for name in self.measures)
        return next(
            (n for n, h in named if h.interest and (h.is_flow or h.is_quantity or h.is_count)), None
        )

    @cached_property
    def dates(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "date"]

    def dates_events(self, name: str) -> bool:
        """Whether its dates are recorded as things happen, and so end where the data ends."""
        said = self.corrections.on_column((self.table.name, name))
        if name not in self.dates or (said and said.kind == "event date"):
            return name in self.dates
        hints, held = name_hints(name), self.held(name)
        if hints.is_bookkeeping and held.values:  # One load stamps all its rows alike.
            return len({text[:10] for text in held.texts}) >= _MIN_DAYS_OF_EVENTS
        return hints.may_date_events

    @cached_property
    def event_date(self) -> str | None:
        """When each row happened. Of several, the one named for the row, else the fullest."""
        documents = stems(" ".join((self.table.bare_name, *filter(self.is_key, self.kinds))))

        def unlikelihood(name: str) -> tuple[bool, ...]:
            said, cells = (
                self.corrections.on_column((self.table.name, name)),
                self.held(name).sample,
            )
            return (
                not (said and said.kind == "event date"),
                name_hints(name).is_bookkeeping,
                cells.count(None) > (1 - _MOSTLY) * len(cells),
                not stems(name) <= documents | {"date", "created", "at", "on"},
            )

        return min(filter(self.dates_events, self.dates), key=unlikelihood, default=None)

    @cached_property
    def labels(self) -> list[str]:
        """Text that names or sorts things, unlike notes, keys and contact details."""
        texts = (n for n in self.with_role("label", "flag", "period") if self.kinds[n] == "text")
        return [name for name in texts if not self.is_key(name)]

    @cached_property
    def groups(self) -> list[str]:
        """Labels that many rows share, the likeliest first."""

        def is_shared(name: str) -> bool:
            return _is_shared(self.held(name)) if self.profile else group_rank(name) < len(GROUPS)

        names = (name for name in self.labels if name.lower() != self.table.name.lower())
        return sorted(filter(is_shared, names), key=group_rank)


def _seldom_repeats(held: ColumnProfile) -> bool:
    cells = [cell for cell in held.sample if cell is not None]
    return len(set(cells)) > _MOSTLY * len(cells)


def _is_shared(held: ColumnProfile) -> bool:
    filled = [cell for cell in held.sample if cell is not None]
    return len(held.values) > 1 and 2 * len(set(filled)) <= len(filled) >= len(held.sample) / 2


def group_rank(name: str) -> int:
    """The lower, the likelier that rows are split by a column of this name."""
    last_word = stems(spoken(name).rpartition(" ")[2])
    return next((rank for rank, words in enumerate(GROUPS) if last_word & words), len(GROUPS))


def _declared_kind(column: Column) -> Kind:
    declared = column.declared_type.lower()
    if re.search("date|timestamp", declared) or re.search(r"\bdate$|ed at$", spoken(column.name)):
        return "date"
    if _NUMERIC.search(declared):
        return "integer" if "int" in declared else "number"
    return "text"
