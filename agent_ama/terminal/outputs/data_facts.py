"""What the data itself adds to a chart or a report: the dates that it covers, and its units."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.knowledge.days import date_range
from agent_ama.profile.columns import ColumnRef
from agent_ama.profile.coverage import Period, partial_periods
from agent_ama.profile.profiler import Profile
from agent_ama.profile.units import units_of
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken, stems

_NOT_AN_EVENT = re.compile(r"birth|\b(dob|born|founded|released?|expir\w*|updated?|modified)\b")
_TITLE_UNITS = re.compile(r"its title or notes say ([^;]+)")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}\b")
_COLUMN_UNIT = re.compile(rf"(?:^|, )({_CURRENCY.pattern}|%|k?g|[kcm]?m|m?l|lbs?|kWh)$")


class DataFacts:
    """Each table is sampled once, and only if it is asked about."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._profiles: dict[str, Profile] = {}
        self._dates: dict[ColumnRef, tuple[date, date] | None] = {}

    def query(self, result: Result) -> Query | None:
        return Query.parse(result.source or "", self.database.known_schema, self.database.dialect)

    def _profile(self, table: str) -> Profile:
        if table not in self._profiles:
            self._profiles[table] = Profile(self.database, only={table})
        return self._profiles[table]

    def dates_among(self, refs: Iterable[ColumnRef | None]) -> list[ColumnRef]:
        """The columns that say when something happened."""
        return [
            ref
            for ref in dict.fromkeys(refs)
            if ref
            and not _NOT_AN_EVENT.search(spoken(ref[1]))
            and self._profile(ref[0]).column(ref).kind == "date"
        ]

    def dates_in(self, query: Query) -> list[ColumnRef]:
        return self.dates_among(map(query.stored_column, query.tree.find_all(exp.Column)))

    def span(self, ref: ColumnRef) -> tuple[date, date] | None:
        if ref not in self._dates:
            self._dates[ref] = date_range(ref, self.database)
        return self._dates[ref]

    def partial_periods(self, refs: Sequence[ColumnRef]) -> list[Period]:
        return [
            period
            for ref in refs
            for period in partial_periods(self._profile(ref[0]).column(ref), self.span(ref))
        ]

    def unit(self, query: Query, parts: Sequence[exp.Expr], *, is_money: bool) -> str:
        """The one unit of the stored amounts, unless the query may have converted them."""
        columns = [part for part in parts if isinstance(part, exp.Column)]
        if (
            any(isinstance(part, exp.Div | exp.Count) for part in parts)
            or any(part.is_number and part.name not in ("0", "1") for part in parts)
            or any(stems(column.name) & {"rate", "fx", "factor"} for column in columns)
        ):
            return ""
        refs = filter(None, map(query.stored_column, columns))
        units = {self._stored_unit(ref, is_money) for ref in refs} - {""}
        is_product = any(isinstance(part, exp.Mul) for part in parts)
        unit = units.pop() if len(units) == 1 else ""
        # A price times a quantity is still money. Kilograms times anything may not be kilograms.
        return "" if is_product and not (is_money and _CURRENCY.match(unit)) else unit

    def _stored_unit(self, ref: ColumnRef, is_money: bool) -> str:
        table = self.database.known_schema.table(ref[0])
        column = table.column(ref[1]) if table else None
        if not (table and column):
            return ""
        if found := _COLUMN_UNIT.search(column.comment):
            return found[1]
        if is_money and (found := _TITLE_UNITS.search(table.comment)):
            return found[1]
        profile = self._profile(table.name)
        for unit in units_of(profile, table, column.name):
            held = profile.column((table.name, unit.name))
            if unit.kind != "scenario" and held.complete and len(held.texts) == 1:
                return held.texts[0]
        return ""
