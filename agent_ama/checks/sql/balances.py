"""Balances and running totals, which a query adds up over their dates."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.latest_edits import Summed, Test, keep_the_latest
from agent_ama.checks.sql.row_edits import beside
from agent_ama.checks.sql.totals import unwrapped
from agent_ama.corrections import ColumnRef
from agent_ama.events import Offer
from agent_ama.meaning.additivity import Adding
from agent_ama.meaning.formulas import factors_of
from agent_ama.sources.query import Query, conjuncts
from agent_ama.support.text import spoken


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
    sums: dict[ColumnRef, list[Summed]] = defaultdict(list)
    for select in context.query.selects():
        for total in aggregates(select, exp.Sum):
            for one in () if _serves_an_average(total) else _balances_in(context, select, total):
                sums[context.ref(one.column) or ("", "")].append(one)
    for ref, found in sums.items():
        draft, is_exact = context.draft(), True
        # A subquery first, since the edit of its query may copy it.
        for _, group in groupby(reversed(found), key=lambda one: id(one.select)):
            is_exact &= keep_the_latest(draft, list(group))
        rival = context.rival(draft)
        if effect := context.effect(rival):
            effect = effect if is_exact else "counts the same amounts again"
            yield _report(ref, context.model.adding(ref), effect, rival if is_exact else None)


def _serves_an_average(total: exp.Expr) -> bool:
    """As in stock over demand. One warehouse's stock over that of all is a share."""
    quotient = total.find_ancestor(exp.Div)
    if not (quotient and quotient.expression.find(exp.Count, exp.Sum)):
        return False
    above, below = (
        {c.name for one in side.find_all(exp.Sum) for c in _summed_columns(one)}
        for side in (quotient.this, quotient.expression)
    )
    return above != below or quotient.expression.find(exp.Count) is not None


def _summed_columns(total: exp.Sum) -> Iterator[exp.Column]:
    for value, _ in _branches(total.this):
        yield from () if value.find(exp.Sum) else value.find_all(exp.Column)


def _branches(
    value: exp.Expr, tests: tuple[Test, ...] = ()
) -> Iterator[tuple[exp.Expr, tuple[Test, ...]]]:
    """Each value that a CASE or an IF may give, with the tests that lead to it."""
    picking = value.unnest()
    if not isinstance(picking, exp.Case | exp.If):
        yield value, tests
        return
    subject = picking.this if isinstance(picking, exp.Case) else None
    failed = []
    for choice in picking.args.get("ifs") or [picking]:
        whole = (
            Test(subject.eq(choice.this), subject) if subject else Test(choice.this, choice.this)
        )
        own = [whole] if subject else [Test(term, term) for term in conjuncts(choice.this)]
        yield from _branches(choice.args["true"], (*tests, *own))
        failed.append(Test(exp.not_(whole.condition), whole.written))
    if otherwise := picking.args.get("default") or picking.args.get("false"):
        yield from _branches(otherwise, (*tests, *failed))


def _balances_in(context: CheckContext, select: exp.Select, total: exp.Expr) -> Iterator[Summed]:
    where = total.parent.expression if isinstance(total.parent, exp.Filter) else None
    for value, tests in _branches(total.this, tuple(Test(term, term) for term in conjuncts(where))):
        for factor in map(unwrapped, factors_of(value)[1]):
            ref = context.ref(factor) if isinstance(factor, exp.Column) else None
            adding = context.model.adding(ref) if ref else None
            if adding and adding.additivity == "not over time" and adding.time:
                assert isinstance(factor, exp.Column)
                yield Summed(select, value, factor, tests)
                break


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
