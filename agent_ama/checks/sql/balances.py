"""Balances and running totals, which a query adds up over their dates."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, group_keys
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import Once, beside, count_once
from agent_ama.checks.sql.totals import unwrapped
from agent_ama.corrections import ColumnRef
from agent_ama.events import Offer
from agent_ama.meaning.additivity import Adding
from agent_ama.meaning.formulas import factors_of
from agent_ama.sources.query import Query, Relation
from agent_ama.support.text import spoken

_STORED_ORDER = {"sqlite": "rowid", "duckdb": "stored_order"}


def summed_running_total(context: CheckContext) -> Iterator[Finding]:
    """Each day's total so far already holds all the days before it."""
    query = context.query
    for select in query.selects():
        sums = aggregates(select, exp.Sum)
        for total in dict.fromkeys(sums):
            if isinstance(total.this, exp.Column) and (step := _step_of_window(query, total.this)):
                yield from _over_a_window(context, [s.this for s in sums if s == total], step)


def _step_of_window(query: Query, column: exp.Column) -> exp.Expr | None:
    """What a running SUM in the query adds at each row."""
    window = unwrapped(query.source(column))
    if not (isinstance(window, exp.Window) and window.args.get("order")):
        return None
    frame = window.args.get("spec")
    if frame and (frame.text("start").upper(), frame.text("end_side")) != ("UNBOUNDED", ""):
        return None
    if isinstance(window.this, exp.Count):
        return exp.Literal.number(1)
    return window.this.this if isinstance(window.this, exp.Sum) else None


def _over_a_window(
    context: CheckContext, columns: list[exp.Column], step: exp.Expr
) -> Iterator[Finding]:
    draft = context.draft()
    meant = beside(draft, draft.twin(columns[0]), step, "step")
    for column in columns:
        draft.twin(column).replace(meant.copy())
    rival = context.rival(draft)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"A running total is added up, so earlier amounts count again, which {effect}.",
            f"{columns[0].name} is a running total. Add up the amounts, or take its last value.",
            rival,
        )


def summed_balance(context: CheckContext) -> Iterator[Finding]:
    """Each day's stock is largely the day before's, so a total takes only the latest."""
    for select in context.query.selects():
        sums: dict[ColumnRef, list[tuple[exp.Expr, exp.Column]]] = {}
        for total in aggregates(select, exp.Sum):
            if (column := _balance_in(context, total)) and (ref := context.ref(column)):
                sums.setdefault(ref, []).append((total, column))
        for ref, found in sums.items():
            adding, (totals, columns) = context.model.adding(ref), zip(*found, strict=True)
            draft = context.draft()
            is_exact = _on_the_last_date(draft, select, totals, columns[0]) or _last_of_each(
                draft, select, totals, columns[0]
            )
            rival = context.rival(draft)
            if effect := context.effect(rival):
                effect = effect if is_exact else "counts the same amounts again"
                yield _report(ref, adding, effect, rival if is_exact else None)


def _balance_in(context: CheckContext, total: exp.Expr) -> exp.Column | None:
    """The column of SUM(stock) or SUM(stock * cost), unless the sum only serves an average."""
    quotient = total.find_ancestor(exp.Div)
    is_averaged = quotient is not None and quotient.expression.find(exp.Count, exp.Sum) is not None
    if is_averaged or isinstance(total.parent, exp.Filter):
        return None
    for factor in map(unwrapped, factors_of(total.this)[1]):
        ref = context.ref(factor) if isinstance(factor, exp.Column) else None
        adding = context.model.adding(ref) if ref else None
        if adding and adding.additivity == "not over time" and adding.time:
            assert isinstance(factor, exp.Column)
            return factor
    return None


def _report(ref: ColumnRef, adding: Adding, effect: str, rival: str | None) -> Finding:
    name, time, column = spoken(ref[1]), spoken(adding.time or ""), ".".join(ref)
    advice = (
        f"If {ref[1]} is a balance or is cumulative, take its value at the latest {adding.time}"
    )
    if adding.ledger and adding.ledger.increase:
        advice += f", or add up {adding.ledger.increase}"
    if adding.basis == "user" and rival:
        return Finding(
            "repair", f"The {name} is a balance, so its latest {time} counts.", "", rival
        )
    seems = "keeps growing, like" if adding.basis == "name" else "is"
    kind = "running total" if adding.ledger or adding.basis == "name" else f"balance at each {time}"
    offers = (
        Offer(f"Treat {name} as a balance, from now on", f"{column} is a balance"),
        Offer(f"Add {name} up, from now on", f"{column} is an amount"),
    )
    return Finding(
        "note" if adding.basis == "name" else "doubt",
        f"The {name} column {seems} a {kind}. Adding up every row, and not just the latest, "
        f"{effect}.",
        f"{advice}.",
        rival,
        offers=offers if adding.basis != "user" else (),
    )


def _on_the_last_date(
    draft: CheckContext, select: exp.Select, totals: Sequence[exp.Expr], column: exp.Column
) -> bool:
    """Where all things are listed on each date, keep the last of each period that is grouped by."""
    query, ref = draft.query, draft.ref(column := draft.twin(column))
    snapshot, owner = draft.model.snapshot(ref[0]) if ref else None, query.owner(column)
    if not (ref and snapshot and owner and owner.table) or draft.model.adding(ref).ledger:
        return False
    select, time = draft.twin(select), column_of(draft, owner, snapshot.time)
    latest = exp.select(exp.Max(this=time.copy()))
    for clause in ("from_", "joins", "where"):
        latest.set(clause, deepcopy(select.args.get(clause)))
    periods = [
        key.copy()
        for key in group_keys(query, select)
        if any(_tells_the_time(draft, part, ref[0]) for part in key.find_all(exp.Column))
    ]
    is_latest = (
        time.isin(query=latest.group_by(*periods)) if periods else time.eq(latest.subquery())
    )
    if len(aggregates(select)) == len(totals):
        select.where(is_latest, copy=False)
    else:
        for value in [draft.twin(total).this for total in totals]:
            value.replace(exp.case().when(is_latest.copy(), value.copy()))
    return True


def _tells_the_time(context: CheckContext, column: exp.Column, table: str) -> bool:
    """A date, or a period such as a calendar table has."""
    ref = context.ref(column)
    role = context.model.column(ref).role if ref else ""
    return role == "period" or (role == "date" and ref is not None and ref[0] == table)


def _last_of_each(
    draft: CheckContext, select: exp.Select, totals: Sequence[exp.Expr], column: exp.Column
) -> bool:
    """Keep each account's last row. False if nothing tells which of a day's rows that is."""
    first = draft.twin(column)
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
    count_once(draft, draft.twin(select), [Once(draft.twin(t).this, per, order) for t in totals])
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
