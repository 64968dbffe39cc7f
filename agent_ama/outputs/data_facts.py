"""What the data itself adds to a chart or a report: the dates that it covers, and its units."""

import re
from collections.abc import Iterable, Sequence

from sqlglot import exp

from agent_ama.events import Result, Row
from agent_ama.outputs.date_tests import ALIAS, date_tests
from agent_ama.profile.columns import ColumnRef
from agent_ama.profile.coverage import PartialPeriod, partial_periods
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.profiler import Profile
from agent_ama.profile.units import units_of
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken, stems
from agent_ama.vocabulary.calendar import Period, iso_period

_NOT_AN_EVENT = re.compile(r"birth|\b(dob|born|founded|released?|expir\w*|updated?|modified)\b")
_TITLE_UNITS = re.compile(r"its title or notes say ([^;]+)")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}\b")
_COLUMN_UNIT = re.compile(rf"(?:^|, )({_CURRENCY.pattern}|%|k?g|[kcm]?m|m?l|lbs?|kWh)$")


class DataFacts:
    """Each table is sampled once, and only if it is asked about."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._profiles: dict[str, Profile] = {}
        self._dates: dict[ColumnRef, Period | None] = {}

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

    def span(self, ref: ColumnRef) -> Period | None:
        if ref not in self._dates:
            self._dates[ref] = date_range(ref, self.database)
        return self._dates[ref]

    def spans_in(self, query: Query, ref: ColumnRef, axis: Sequence[exp.Expr]) -> list[Period]:
        """The stretches of the dates behind `axis` that the query picks.

        There are none if it picks by a pattern, such as every Monday.
        """
        if not (whole := self.span(ref)):
            return []
        days = (query.source(part) for part in axis if query.stored_column(part) == ref)
        tests = next((date_tests(query, day) for day in days if isinstance(day, exp.Column)), "")
        found = self._stretches(query, ref, tests) if tests else None
        if found is None:
            return [whole]
        alternatives = len(list(query.tree.find_all(exp.Or, exp.Not))) + 1
        ends = [(iso_period(str(first)), iso_period(str(last))) for first, last in found]
        return [
            Period(max(start.first, whole.first), min(end.last, whole.last))
            for start, end in (ends if len(ends) <= alternatives else ())
            if start and end
        ]

    def _stretches(self, query: Query, ref: ColumnRef, tests: str) -> Sequence[Row] | None:
        """The first and last date of each run of dates that pass. None if that was not learnt."""
        table, name = map(self.database.quote, ref)
        table, day = f"{table} AS {ALIAS}", f"{ALIAS}.{name}"
        ctes = query.tree.args.get("with_")
        opening = ctes.sql(query.dialect) if ctes else ""
        first, last = (
            f"(SELECT {end}({day}) FROM {table} WHERE {tests})" for end in ("MIN", "MAX")
        )
        between = f"{day} BETWEEN {first} AND {last}"
        skipped = f"SELECT COUNT(*) FROM {table} WHERE {between} AND NOT ({tests})"
        found = self.database.probe(f"{opening} SELECT {first}, {last}, ({skipped})")
        if not (found and found.rows[0][2]):
            return [found.rows[0][:2]] if found else None
        # Only now is it worth sorting every date. Those of one run have as many misses before them.
        judged = (
            f"SELECT DISTINCT {day} AS d, CASE WHEN {tests} THEN 0 ELSE 1 END AS miss FROM {table}"
        )
        runs = f"SELECT d, miss, SUM(miss) OVER (ORDER BY d) AS run FROM ({judged}) AS judged"
        found = self.database.probe(
            f"{opening} SELECT MIN(d), MAX(d) FROM ({runs}) AS runs WHERE miss = 0 "
            "GROUP BY run ORDER BY 1"
        )
        return found.rows if found else ()

    def partial_periods(self, ref: ColumnRef, span: Period | None) -> list[PartialPeriod]:
        return partial_periods(self._profile(ref[0]).column(ref), span or self.span(ref))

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
