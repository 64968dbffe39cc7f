"""What the data itself adds to a chart or a report: the dates that it covers, and its units."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.knowledge.days import date_range, days_of
from agent_ama.periods import DAY
from agent_ama.profile.columns import ColumnRef
from agent_ama.profile.coverage import Period, partial_periods
from agent_ama.profile.profiler import Profile
from agent_ama.profile.units import units_of
from agent_ama.sources.query import Query, conjuncts
from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken, stems

_NOT_AN_EVENT = re.compile(r"birth|\b(dob|born|founded|released?|expir\w*|updated?|modified)\b")
_TITLE_UNITS = re.compile(r"its title or notes say ([^;]+)")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}\b")
_COLUMN_UNIT = re.compile(rf"(?:^|, )({_CURRENCY.pattern}|%|k?g|[kcm]?m|m?l|lbs?|kWh)$")


def _columns_in(query: Query, node: exp.Expr) -> set[ColumnRef | None]:
    return set(map(query.stored_column, node.find_all(exp.Column)))


def _is_a_range(term: exp.Expr) -> bool:
    """Of days, not of a part such as the month, which would cut every year alike."""
    is_a_bound = isinstance(term, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between)
    return is_a_bound and isinstance(term.this, exp.Column | exp.Date | exp.Cast)


def _unqualified(node: exp.Expr) -> exp.Expr:
    return exp.Column(this=node.this) if isinstance(node, exp.Column) else node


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

    def span_in(
        self, query: Query, ref: ColumnRef, *, ranges_only: bool
    ) -> tuple[date, date] | None:
        """As the query's tests of that date alone narrow it."""
        wheres = [w for w in query.tree.find_all(exp.Where) if ref in _columns_in(query, w)]
        tests = [
            term.transform(_unqualified).sql(query.dialect)
            for term in (conjuncts(wheres[0]) if len(wheres) == 1 else ())
            if _columns_in(query, term) == {ref} and (_is_a_range(term) or not ranges_only)
        ]
        table, name = map(self.database.quote, ref)
        whole, where = self.span(ref), " AND ".join(f"({test})" for test in tests)
        sql = f"SELECT MIN({name}), MAX({name}) FROM {table} WHERE {where}"
        found = self.database.probe(sql) if tests and whole else None
        first, last = (days_of(str(cell)) for cell in found.rows[0]) if found else (None, None)
        if not (whole and first and last):
            return whole
        return max(first[0], whole[0]), min(last[1] - DAY, whole[1])

    def partial_periods(self, ref: ColumnRef, span: tuple[date, date] | None) -> list[Period]:
        return partial_periods(self._profile(ref[0]).column(ref), span)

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
