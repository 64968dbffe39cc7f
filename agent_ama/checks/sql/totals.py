"""Figures that mean nothing once they are added up or averaged: averages, rates and codes."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import beside
from agent_ama.events import Offer
from agent_ama.meaning.scope import Scope
from agent_ama.meaning.subqueries import ungrouped
from agent_ama.profile.derived import denominator
from agent_ama.support.text import spoken
from agent_ama.vocabulary.column_words import CODES


def average_of_averages(context: CheckContext) -> Iterator[Finding]:
    """Each country's average freight counts the same, however many orders it stands for."""
    query = context.query
    for select in query.selects():
        averages = [a for a in aggregates(select, exp.Avg) if not isinstance(a.parent, exp.Filter)]
        for average in dict.fromkeys(averages):
            source = query.source(average.this)
            if not (size := _size_behind(context, source)):
                continue
            draft = context.draft()
            weight = context.text(beside(draft, draft.twin(average.this).unnest(), size, "size"))
            value = context.text(average.this)
            meant = (
                f"(SUM(1.0 * ({value}) * ({weight})) / "
                f"NULLIF(SUM(CASE WHEN ({value}) IS NOT NULL THEN {weight} END), 0))"
            )
            for same in (other for other in averages if other == average):
                draft.twin(same).replace(context.expression(meant))
            rival = context.rival(draft)
            if effect := context.effect(rival):
                parts = "averages" if source.find(exp.Avg) else "ratios"
                yield Finding(
                    "note",
                    f"This is an average of {parts}, in which small and large count the same. "
                    f"Against the overall figure, that {effect}.",
                    f"The query averages {parts}. Unless that is what was asked "
                    "for, work it out over all the rows at once.",
                    rival,
                )


def _size_behind(context: CheckContext, node: exp.Expr) -> exp.Expr | None:
    """How much an average or a ratio stands for: its count, or what it was divided by."""
    node = unwrapped(node)
    if isinstance(node, exp.Avg) and not isinstance(node.this, exp.Distinct):
        return exp.Count(this=node.this.copy())
    if isinstance(node, exp.Div) and node.expression.find(exp.Column, exp.Count):
        return None if node.expression.find(exp.Select, exp.Window) else node.expression
    if isinstance(node, exp.Column) and (owner := context.query.owner(node)) and owner.table:
        ref = context.ref(node)
        below = denominator(context.profile, ref) if ref else None
        return column_of(context, owner, below) if below else None
    return None


def unwrapped(node: exp.Expr) -> exp.Expr:
    """Without rounding, casts and constant factors."""
    if isinstance(node, exp.Paren | exp.Round | exp.Cast | exp.Coalesce):
        return unwrapped(node.this)
    if isinstance(node, exp.Mul | exp.Div) and node.expression.is_number:
        return unwrapped(node.this)
    if isinstance(node, exp.Mul) and node.this.is_number:
        return unwrapped(node.expression)
    return node


def mostly_blank_average(context: CheckContext) -> Iterator[Finding]:
    """The average length of a subscription is that of the few that have ended."""
    select = context.query.tree
    if not isinstance(select, exp.Select) or any(join.side for join in select.find_all(exp.Join)):
        return
    for average in dict.fromkeys(aggregates(select, exp.Avg)):
        columns = [c for c in average.find_all(exp.Column) if None in context.column(c).sample]
        picks_rows = isinstance(average.parent, exp.Filter) or average.find(exp.Case, exp.Distinct)
        if picks_rows or not columns:
            continue
        counts: list[exp.Expr] = [exp.Count(this=average.this.copy()), exp.Count(this=exp.Star())]
        result = context.probe(ungrouped(Scope(context.query), select, counts))
        filled, rows = (int(str(count)) for count in result.rows[0]) if result else (0, 0)
        if 0 < filled < rows / 2:
            yield Finding(
                "note",
                f"Only {filled:,} of {rows:,} rows count towards the average. "
                f"The others have no {context.words(*columns)}.",
            )


def summed_non_amount(context: CheckContext) -> Iterator[Finding]:
    """Product codes and margins do not add up."""
    for total in context.query.tree.find_all(exp.Sum, exp.Avg):
        if not (ref := context.ref(total.this)):
            continue
        column, adding = context.model.column(ref), context.model.adding(ref)
        is_firm, name = adding.basis in ("user", "declared", "values"), spoken(ref[1])
        is_a_rate = column.role == "measure" and (is_firm or column.unit in ("percent", "fraction"))
        # Of the names of codes, "citation num" and the like may as well be those of counts.
        is_a_code = column.role == "code" and (is_firm or CODES.search(name))
        if is_a_code and context.column(total.this).kind == "integer":
            fact = f"The {name} is taken for a code, as {adding.why}, and codes do not add up."
        elif is_a_rate and adding.additivity == "never" and isinstance(total, exp.Sum):
            fact = f"The {name} does not add up, as {adding.why}."
        else:
            continue
        offer = Offer(f"Treat {name} as an amount, from now on", f"{'.'.join(ref)} is an amount")
        offers = () if adding.basis == "user" else (offer,)
        if not _is_of_single_rows(context, total):
            yield Finding("doubt" if is_firm else "note", fact, offers=offers)


def _is_of_single_rows(context: CheckContext, total: exp.Expr) -> bool:
    """The sum of one margin is that margin."""
    highest = context.text(exp.Max(this=total.this.copy()))
    rival = context.rival_with([(total, highest)])
    return rival is not None and not context.effect(rival)


def counted_zeros(context: CheckContext) -> Iterator[Finding]:
    """COUNT(CASE WHEN paid THEN 1 ELSE 0 END) counts the unpaid too."""
    defaults = [
        default
        for count in context.query.tree.find_all(exp.Count)
        if isinstance(count.this, exp.Case)
        and (default := count.this.args.get("default"))
        and default.is_number
    ]
    rival = context.rival_with((default, "NULL") for default in defaults)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"A count takes in the rows that fail its condition too, which {effect}.",
            "COUNT counts every value but NULL. Drop the ELSE from its CASE.",
            rival,
        )
