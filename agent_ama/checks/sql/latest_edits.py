"""Edit a query so that a balance counts on its latest date only."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, group_keys
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import Once, beside, count_once
from agent_ama.corrections import ColumnRef
from agent_ama.sources.query import Relation, conjuncts

_STORED_ORDER = {"sqlite": "rowid", "duckdb": "stored_order"}


@dataclass(frozen=True)
class Test:
    """A `condition` may be built, as for an ELSE. Its columns are those `written` in the query."""

    condition: exp.Expr
    written: exp.Expr


@dataclass(frozen=True)
class Summed:
    """A `value`, such as `stock * cost`, that `select` adds up in the rows that pass `tests`."""

    select: exp.Select
    value: exp.Expr
    column: exp.Column
    tests: tuple[Test, ...]


def keep_the_latest(draft: CheckContext, sums: Sequence[Summed]) -> bool:
    """They are of one balance, in one SELECT. False if the latest rows can only be guessed."""
    return _on_the_last_date(draft, sums) or _last_of_each(draft, sums)


def _on_the_last_date(draft: CheckContext, sums: Sequence[Summed]) -> bool:
    """Where all things are listed on each date, keep the last of each period that is grouped by.

    Only filters on time bear on which that is. Stock that was overdue in June may not be now.
    """
    query, ref = draft.query, draft.ref(column := draft.twin(sums[0].column))
    snapshot, owner = draft.model.snapshot(ref[0]) if ref else None, query.owner(column)
    if not (ref and snapshot and owner and owner.table) or draft.model.adding(ref).ledger:
        return False
    select, time = draft.twin(sums[0].select), column_of(draft, owner, snapshot.time)
    dates = (ref[0], snapshot.time)
    periods = [key.copy() for key in group_keys(query, select) if _is_a_period(draft, key, dates)]
    latest = exp.select(exp.Max(this=time.copy()))
    for clause in ("from_", "joins"):
        latest.set(clause, deepcopy(select.args.get(clause)))
    terms = conjuncts(select.args.get("where"))
    latest = latest.where(
        *(t.copy() for t in terms if _picks_dates(draft, t, dates) or _is_a_link(t))
    )

    def is_latest(tests: Sequence[exp.Expr]) -> exp.Expr:
        own = latest.where(*(test.copy() for test in tests))
        return time.isin(query=own.group_by(*periods)) if periods else time.eq(own.subquery())

    picks = [_own_dates(draft, one, dates) for one in sums]
    totals = {id(one.value.find_ancestor(exp.Sum)) for one in sums}
    if len(aggregates(select)) == len(totals) and not any(picks):
        select.where(is_latest(()), copy=False)
    else:
        for value, tests in zip([draft.twin(one.value) for one in sums], picks, strict=True):
            value.replace(exp.case().when(is_latest(tests), value.copy()))
    return True


def _is_a_link(term: exp.Expr) -> bool:
    sides = list(term.iter_expressions())
    return isinstance(term, exp.EQ) and all(isinstance(side, exp.Column) for side in sides)


def _is_a_period(context: CheckContext, key: exp.Expr, time: ColumnRef) -> bool:
    """Of the balance's own `time` column, or such as a calendar table has."""
    refs = filter(None, map(context.ref, key.find_all(exp.Column)))
    return any(ref == time or context.model.column(ref).role == "period" for ref in refs)


def _picks_dates(context: CheckContext, test: exp.Expr, time: ColumnRef) -> bool:
    """A test of a calendar table's date does too. One of a thing's last sale does not."""
    refs = filter(None, map(context.ref, test.find_all(exp.Column)))
    is_joined = any(r[0] != time[0] and context.model.column(r).role == "date" for r in refs)
    return is_joined or _is_a_period(context, test, time)


def _own_dates(context: CheckContext, summed: Summed, time: ColumnRef) -> list[exp.Expr]:
    return [one.condition for one in summed.tests if _picks_dates(context, one.written, time)]


def _last_of_each(draft: CheckContext, sums: Sequence[Summed]) -> bool:
    """Keep each account's last row. False if nothing tells which of a day's rows that is."""
    first, select = draft.twin(sums[0].column), draft.twin(sums[0].select)
    ref, source = draft.ref(first), draft.query.source(first)
    owner = draft.query.owner(source) if isinstance(source, exp.Column) else None
    if not (ref and owner):
        return False
    adding = draft.model.adding(ref)
    time, *series = (
        beside(draft, first, column_of(draft, owner, name), name)
        for name in (adding.time or "", *adding.series)
    )
    order = [exp.Ordered(this=time, desc=True, nulls_first=False)]
    ledger = adding.ledger if adding.ledger and adding.ledger.has_ties else None
    stored = _stored_order(draft, owner) if ledger else None
    if stored and ledger:
        place = beside(draft, first, stored, "place")
        order.append(exp.Ordered(this=place, desc=not ledger.is_newest_first))
    per = [*series, first.is_(exp.null())]
    wanted = []
    for one in sums:
        tests = _own_dates(draft, one, (ref[0], adding.time or ""))
        picks = [exp.case().when(test, "1") for test in tests]
        wanted.append(Once(draft.twin(one.value), [*per, *picks], order))
    count_once(draft, select, wanted)
    if stored and stored.name == _STORED_ORDER["duckdb"]:
        _number_rows(owner.node)
    return bool(stored or not ledger)


def _stored_order(context: CheckContext, relation: Relation) -> exp.Column | None:
    """A column that rises through the table in the order in which it was sampled."""
    table = relation.table
    if table and len(table.primary_key) == 1:
        cells = context.profile.column((table.name, table.primary_key[0])).sample
        numbers = [cell for cell in cells if isinstance(cell, int)]
        if numbers and numbers == sorted(numbers):
            return column_of(context, relation, table.primary_key[0])
    name = _STORED_ORDER.get(context.query.dialect)
    return column_of(context, relation, name) if name else None


def _number_rows(table: exp.Expr) -> None:
    """DuckDB's tables are read through views, which have no rowid but keep the rows' order."""
    bare = table.copy()
    bare.set("alias", None)
    numbered = exp.select("*", f"ROW_NUMBER() OVER () AS {_STORED_ORDER['duckdb']}").from_(bare)
    alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
    table.replace(exp.Subquery(this=numbered, alias=alias))
