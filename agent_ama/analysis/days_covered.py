"""Which days a query's rows are of, however it picks them and however the data stores them."""

from dataclasses import dataclass

from sqlglot import exp

from agent_ama.analysis.drivers.dating import dating_of
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.subject import subject_of
from agent_ama.corrections import ColumnRef
from agent_ama.errors import AmaError
from agent_ama.events import Cell
from agent_ama.meaning.scope import Scope
from agent_ama.meaning.subqueries import ungrouped
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query, conjuncts
from agent_ama.vocabulary.calendar import Period, day_in, period_around


@dataclass(frozen=True)
class DaysCovered:
    """`held` are the days of the data, by the columns `refs`, and `picked` those of the query.

    `tests` are the conditions that pick them, as SQL. They `are_all` if it has no others, and
    `is_unbroken` if they skip no row between their ends, as a test for Mondays would.
    """

    refs: frozenset[ColumnRef]
    held: Period
    picked: Period
    tests: tuple[str, ...]
    are_all: bool
    is_unbroken: bool
    is_by_months: bool


def days_covered(query: Query, profile: Profile) -> DaysCovered | None:
    """None if its rows have no date, or come from several queries."""
    selects = [one for one in query.selects() if not one.find_ancestor(exp.Where)]
    readers = [one for one in selects if any(r.table for r in query.relations(one))]
    if len(readers) != 1:
        return None
    counting = ungrouped(Scope(query), readers[0], [exp.Count(this=exp.Star())])
    try:
        fields = Fields(subject_of(counting.sql(query.dialect), (), profile.database)[0], profile)
        dating = dating_of(fields)
    except AmaError:
        return None
    if not dating:
        return None
    select = fields.subject.select
    terms = list(conjuncts(select.args.get("where")))
    tests = [one for one in terms if (stored := fields.stored_in(one)) and stored <= dating.refs]

    def days(kept: list[exp.Expr]) -> str:
        select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
        return f"({fields.rows([f'{dating.sql} AS d'], [])})"

    picked, every = days(tests), days([])
    found = profile.database.probe(
        "SELECT MIN(e.d), MAX(e.d), MIN(p.lo), MIN(p.hi), "
        "SUM(CASE WHEN e.d BETWEEN p.lo AND p.hi THEN 1 ELSE 0 END) - MIN(p.n) "
        f"FROM {every} e CROSS JOIN "
        f"(SELECT MIN(d) AS lo, MAX(d) AS hi, COUNT(d) AS n FROM {picked} q) p"
    )
    if not (found and found.rows):
        return None
    row = found.rows[0]
    is_by_months = any(fields.held(dating.source.table, c).kind != "date" for c in dating.columns)
    held, own = (_period(*ends, is_by_months=is_by_months) for ends in (row[:2], row[2:4]))
    clauses = ("where", "having", "qualify", "joins")
    narrowings = sum(bool(one.args.get(clause)) for one in selects for clause in clauses)
    are_all = len(tests) == len(terms) and narrowings == bool(tests)
    written = tuple(one.sql(query.dialect) for one in tests)
    if not (held and own):
        return None
    return DaysCovered(dating.refs, held, own, written, are_all, not row[4], is_by_months)


def _period(start: Cell, end: Cell, *, is_by_months: bool) -> Period | None:
    first, last = day_in(str(start)[:10]), day_in(str(end)[:10])
    if not (first and last):
        return None
    return Period(first, period_around(last, "month").last if is_by_months else last)
