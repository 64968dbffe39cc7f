"""The meaning of results that are already in hand, for charts and reports. No chat is needed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice, pairwise

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.meaning.date_filters import ALIAS, date_tests
from agent_ama.meaning.describe import described
from agent_ama.meaning.scope import Scope
from agent_ama.meaning.subqueries import ungrouped
from agent_ama.profile.coverage import PartialPeriod, partial_periods
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.profiler import Profile
from agent_ama.sources.limits import PROBE
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.vocabulary.calendar import Period, iso_period

_MAX_DEFINITIONS = 50
_EVERY_PERIOD = replace(PROBE, max_rows=400)


class DataFacts:
    """Each table is sampled once, and only if it is asked about."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._profiles: dict[frozenset[str], Profile] = {}
        self._dates: dict[ColumnRef, Period | None] = {}

    def query(self, result: Result) -> Query | None:
        return Query.parse(result.source or "", self.database.known_schema, self.database.dialect)

    def model(self, *tables: str) -> DataModel:
        """Of just these tables, or of more if those have been sampled already."""
        sampled = next((names for names in self._profiles if names >= {*tables}), None)
        if sampled is None:
            self._profiles[sampled := frozenset(tables)] = Profile(self.database, only=tables)
        return model_of(self._profiles[sampled])

    def described(self, result: Result) -> Result:
        """An answer of an earlier release has no shape, and a correction may have come since."""
        if result.shape and not self.database.corrections.items:
            return result
        query = self.query(result)
        return described(
            result, query, self.model(*(t.name for t in query.tables()) if query else ())
        )

    def dates_among(self, refs: Iterable[ColumnRef | None]) -> list[ColumnRef]:
        """The columns that say when something happened."""
        return [ref for ref in dict.fromkeys(refs) if ref and self.model(ref[0]).dates_events(ref)]

    def dates_in(self, query: Query) -> list[ColumnRef]:
        return self.dates_among(map(query.stored_column, query.tree.find_all(exp.Column)))

    def dates_behind(self, refs: Iterable[ColumnRef]) -> list[ColumnRef]:
        """Those whose year, quarter or month these columns hold."""
        found = ((table, self.model(table).table(table).date_behind(name)) for table, name in refs)
        return list(dict.fromkeys((table, dated) for table, dated in found if dated))

    def span(self, ref: ColumnRef) -> Period | None:
        if ref not in self._dates:
            self._dates[ref] = date_range(ref, self.database)
        return self._dates[ref]

    def spans_in(self, query: Query, ref: ColumnRef, axis: Sequence[int]) -> list[Period]:
        """The stretches of the dates behind the columns at `axis` that the query picks.

        There are none if it picks by a pattern, such as every Monday.
        """
        if not (whole := self.span(ref)):
            return []
        days = (day for at in axis for day in _stored_behind(query, at))
        tests = next(
            (date_tests(query, day) for day in days if query.stored_column(day) == ref), ""
        )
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
        held, year_starts = (
            self.model(ref[0]).profile.column(ref),
            self.database.corrections.year_starts,
        )
        return partial_periods(held, span or self.span(ref), year_starts)

    def starts(self, query: Query, position: int) -> dict[Cell, datetime]:
        """When each period in that column starts. Empty if they interleave, as the months of
        several years do."""
        scope = Scope(query)
        outputs = scope.outputs(query.tree)[position:]
        period = scope.definition(outputs[0]) if outputs else exp.null()
        select, column = period.parent_select, period.find(exp.Column)
        if not (select and column and self.dates_among([query.stored_column(column)])):
            return {}
        ends: list[exp.Expr] = [exp.Min(this=column.copy()), exp.Max(this=column.copy())]
        asking = ungrouped(scope, select, [period, *ends]).group_by("1")
        found = self.database.probe(asking.sql(query.dialect), _EVERY_PERIOD)
        rows = [r for r in found.rows if r[0] is not None] if found and not found.rows_cut else []
        with suppress(ValueError):
            spans = {
                cell: [datetime.fromisoformat(str(end)).replace(tzinfo=None) for end in both]
                for cell, *both in rows
            }
            if all(earlier[1] < later[0] for earlier, later in pairwise(sorted(spans.values()))):
                return {cell: first for cell, (first, _) in spans.items()}
        return {}


def _stored_behind(query: Query, position: int) -> list[exp.Column]:
    """The stored columns that an output is worked out from, where the query reads them."""
    scope = Scope(query)
    nodes, found = scope.outputs(query.tree)[position : position + 1], []
    for node in islice(nodes, _MAX_DEFINITIONS):
        for column in node.find_all(exp.Column):
            nodes += filter(None, [scope.behind(column)])
            found += [column] if scope.stored(column) else []
    return found
