"""What each table and column is for: keys, measures, dates and groups."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from agent_ama.profile.columns import ColumnProfile, Kind
from agent_ama.profile.secret_columns import is_personal, is_secret_column, may_be_secret
from agent_ama.sources.schema import Column, Schema, Table
from agent_ama.support.text import spoken
from agent_ama.vocabulary.names import name_hints

if TYPE_CHECKING:
    from agent_ama.profile.profiler import Profile

_NUMERIC = re.compile(r"(?i)int(?!erval)|real|floa|doub|dec|num|money")
_MEASURES = (
    "revenue|sales|amount|total|turnover",
    "price|cost|value|salary|freight|profit|spend",
    "quantity|qty|units|count|increase",
)
_NO_MEASURE = re.compile(
    r"\b(ids?|code|key|zip|postcode|phone|date|latitude|longitude|lat|lon|lng|isbn|ean|sku|rank)\b|"
    r"(?<!per )\b(year|quarter|month|week|day|time|timestamp|at|by|to|status|type|version)"
    r"( number| no)?$"
)
_ADDS_UP = re.compile(r"\b(revenue|sales|amount|turnover|profit|spend|freight|quantity|qty)$")
_NO_SUM = re.compile(r"\b(unit|per|avg|average|mean|median|min|max|cumulative|running|ytd)\b")
_GROUPS = ("category|type|genre|department|region|product", "country|status|rating", "state|city")
_NO_EVENT = re.compile(r"birth|\bdob\b|born|updat|modif|edited|loaded|sync")
_FREE_TEXT = re.compile(r"\b(note|comment|remark|description|memo|message|text|body|reason)s?\b")
LOOKS_AHEAD = re.compile(
    r"due|expir|requir|plan|schedul|expect|estimat|promis|deadline|renew|next|matur|target|"
    r"\b(end|ends|until|to|thru|through|eta)\b"
)


def own_tables(schema: Schema) -> list[Table]:
    """Each stored row once: a whole stands for its parts, and other derived tables are left out."""
    tables = [table for table in schema.tables if not table.is_view]
    wholes = {t.covered_by[0] for t in tables if len(t.covered_by) == 1}

    def is_own(table: Table) -> bool:
        sources = {source for column in table.columns for source, _ in column.origins}
        return table.name in wholes or not any(map(schema.table, sources))

    return [table for table in tables if len(table.covered_by) != 1 and is_own(table)]


@dataclass(frozen=True)
class Roles:
    """With no `profile`, only names and declared types are gone by. Secrets have no role."""

    table: Table
    schema: Schema
    profile: "Profile | None" = None

    def held(self, name: str) -> ColumnProfile:
        return self.profile.column((self.table.name, name)) if self.profile else ColumnProfile()

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        if not self.profile:
            return {
                column.name: _declared_kind(column)
                for column in self.table.columns
                if not (is_secret_column(self.table, column.name) or may_be_secret(column.name))
            }
        secrets = self.profile.secrets.get(self.table.name, ())
        kinds = {c.name: self._kind(c) for c in self.table.columns}
        return {
            n: k for n, k in kinds.items() if n not in secrets and k not in ("secret", "binary")
        }

    def _kind(self, column: Column) -> Kind:
        """Cells that were set aside as unreadable are text, whatever they look like."""
        kind = self.held(column.name).kind
        return "text" if column.taken_from and kind == "date" else kind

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

    def is_key(self, name: str) -> bool:
        is_a_count = spoken(name).startswith(("num ", "no of ", "number of "))
        is_named = name_hints(name).is_key and not is_a_count and not is_personal(name)
        return name in self.table.primary_key or name in self.links or is_named

    @cached_property
    def measures(self) -> list[str]:
        """The likeliest to be asked about come first."""
        names = [
            name
            for name, kind in self.kinds.items()
            if kind in ("integer", "number")
            and not _NO_MEASURE.search(spoken(name))
            and not (kind == "integer" and self._is_a_code(name))
        ]
        return sorted(names, key=lambda name: _rank(name, _MEASURES))

    def _is_a_code(self, name: str) -> bool:
        if _rank(name, _MEASURES) < len(_MEASURES) and name not in self.links:
            return False
        values = self.held(name).values
        is_a_flag = bool(values) and set(values) <= {0, 1}
        return is_a_flag or self.is_key(name) or is_personal(name)

    @property
    def main_measures(self) -> list[str]:
        named = (name for name in self.measures if _rank(name, _MEASURES) < len(_MEASURES))
        return [name for name in named if len(self.held(name).values) != 1]

    @cached_property
    def amount(self) -> str | None:
        """A measure whose sum means something."""
        names = (n for n in self.measures if _ADDS_UP.search(spoken(n)) or spoken(n) == "total")
        return next((name for name in names if not _NO_SUM.search(spoken(name))), None)

    @cached_property
    def dates(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "date"]

    @cached_property
    def main_date(self) -> str | None:
        """When each row happened."""
        names = (name for name in self.dates if not _NO_EVENT.search(spoken(name)))
        return next((name for name in names if not LOOKS_AHEAD.search(spoken(name))), None)

    @cached_property
    def labels(self) -> list[str]:
        """Text that names or sorts things, unlike notes, keys and contact details."""
        return [
            name
            for name, kind in self.kinds.items()
            if kind == "text"
            and not (self.is_key(name) or is_personal(name) or _FREE_TEXT.search(spoken(name)))
            and not (self.profile and (self.table.name, name) in self.profile.nested)
            and not ((column := self.table.column(name)) and column.taken_from)
        ]

    @cached_property
    def groups(self) -> list[str]:
        """Labels that many rows share, the likeliest first."""
        names = [
            name
            for name in self.labels
            if name.lower() != self.table.name.lower()
            and (
                _is_shared(self.held(name)) if self.profile else _rank(name, _GROUPS) < len(_GROUPS)
            )
        ]
        return sorted(names, key=lambda name: _rank(name, _GROUPS))


def _is_shared(held: ColumnProfile) -> bool:
    filled = [cell for cell in held.sample if cell is not None]
    return len(held.values) > 1 and 2 * len(set(filled)) <= len(filled) >= len(held.sample) / 2


def _rank(name: str, wishes: tuple[str, ...]) -> int:
    fits = (n for n, wish in enumerate(wishes) if re.search(rf"\b({wish})$", spoken(name)))
    return next(fits, len(wishes))


def _declared_kind(column: Column) -> Kind:
    declared = column.declared_type.lower()
    if re.search("date|timestamp", declared) or re.search(r"\bdate$|ed at$", spoken(column.name)):
        return "date"
    if _NUMERIC.search(declared):
        return "integer" if "int" in declared else "number"
    return "text"
