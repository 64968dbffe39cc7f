"""A figure that goes by the name of one of the user's measures, and is worked out otherwise."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.join_edits import add_joins, column_of
from agent_ama.checks.sql.totals import unwrapped
from agent_ama.corrections import ColumnRef
from agent_ama.meaning.formulas import factors_of, formula_of, measure_in, product_in
from agent_ama.meaning.measures import Measure
from agent_ama.meaning.scope import Scope
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import stems, topic_words
from agent_ama.vocabulary.names import name_hints


def other_formula(context: CheckContext) -> Iterator[Finding]:
    """`SUM(quantity * price) AS revenue`, where the user has said that the discount comes off."""
    for name in dict.fromkeys(measure.name for measure in context.model.defined_measures):
        choices = [one for one in context.model.defined_measures if one.name == name]
        for select in context.query.selects():
            measure, route = _within_reach(context, select, choices)
            if not (measure and (values := _standing_for(context, select, measure))):
                continue
            draft = context.draft()
            add_joins(draft, draft.twin(select), route)
            formula = formula_of(measure, partial(_column, draft, draft.twin(select)))
            for value in values:
                draft.twin(value).replace(formula.copy())
            rival, told = context.rival(draft), f"{name} is {measure.definition}"
            if rival and not _may_be_meant(context, values, measure):
                yield Finding("repair", f"As you said, {told}.", rival=rival)
            elif effect := context.effect(rival):
                yield Finding("note", f"You said that {told}. This differs, which {effect}.")
            return


def _may_be_meant(context: CheckContext, values: Sequence[exp.Expr], measure: Measure) -> bool:
    """As in "revenue before discount" and "profit if costs fell by a tenth": the question names a
    part of either formula, or the query reckons with a number or a case of its own."""
    parts = [column for value in values for column in value.find_all(exp.Column)]
    others = (c for c in context.query.tree.find_all(exp.Column) if c not in parts)
    elsewhere = [*(column.name for column in others), *(t.name for t in context.query.tables())]
    named = context.asked.schema_words - stems(" ".join(elsewhere))
    words = stems(" ".join((*(c.name for c in parts), *(name for _, name in measure.columns))))
    numbers = {float(n.name) for v in values for n in v.find_all(exp.Literal) if n.is_number}
    own = {0, 1, 100, *map(float, re.findall(r"(?<![{\d.])[\d.]+", measure.formula))}
    return bool(named & words or numbers - own or any(value.find(exp.Case) for value in values))


def _within_reach(
    context: CheckContext, select: exp.Select, choices: Sequence[Measure]
) -> tuple[Measure | None, list[ForeignKey]]:
    """The one whose tables it reads, or can join with no row repeated but by the measure's own."""
    present = {r.table.name for r in context.query.relations(select) if r.table}
    for measure in sorted(choices, key=lambda one: len(set(dict(one.columns)) - present)):
        route: list[ForeignKey] = []
        for table in dict(measure.columns):
            reached = present.union(*((link.table, link.parent) for link in route))
            routes = (
                [()]
                if table in reached
                else shortest_routes(context.profile.foreign_keys, reached, table, 1)
            )
            if len(routes) != 1:
                break
            route += routes[0]
        else:
            adds_rows = any(link.table not in present for link in route)
            if not adds_rows or len(set(aggregates(select))) == 1:
                return measure, route
    return None, []


def _standing_for(context: CheckContext, select: exp.Select, measure: Measure) -> list[exp.Expr]:
    """The values that it adds up under the measure's name, or with no name when that was asked."""
    sums = aggregates(select, exp.Sum)
    values = list(map(_summed, sums))
    if any(_is_it(context, value, measure) for value in values):
        return []
    outputs = {
        o.alias: _summed(total)
        for o in select.selects
        if isinstance(total := unwrapped(o.unalias()), exp.Sum)
    }
    own = stems(measure.name)
    named = [v for alias, v in outputs.items() if own <= stems(alias) and topic_words(alias) <= own]
    # A column of that name gives way, unless a margin would then be half of each.
    stored = [c for v in values for c in v.find_all(exp.Column) if stems(c.name) == own]
    named += stored if all(any(column is v for v in values) for column in stored) else ()
    if all(map(_says_nothing, outputs)) and _is_what_was_asked(context, values, measure):
        named = values
    return [value for value in values if value in named and _is_of_stored_columns(context, value)]


def _says_nothing(alias: str) -> bool:
    return len(alias) <= 1 or stems(alias) <= stems("total sum amount value")


def _is_what_was_asked(context: CheckContext, values: Sequence[exp.Expr], measure: Measure) -> bool:
    """The query's one sum is, unless it answers "how many did we sell at a profit?" or the like."""
    columns = [column.name for value in values for column in value.find_all(exp.Column)]
    is_asked_too = any(stems(name) <= context.asked.schema_words for name in columns)
    is_a_number = all(name_hints(name).is_quantity or name_hints(name).is_count for name in columns)
    is_the_only = measure.name in context.asked.measures and len(set(values)) == 1
    return is_the_only and not (is_asked_too or is_a_number)


def _is_of_stored_columns(context: CheckContext, value: exp.Expr) -> bool:
    """Not a total from a subquery, which is put right where it is worked out."""
    sources = [context.query.owner(column) for column in value.find_all(exp.Column)]
    return bool(sources) and all(source and source.table for source in sources)


def _summed(total: exp.Expr) -> exp.Expr:
    """Without the CASE that picks its rows."""
    value: exp.Expr = total.this
    cases = value.args["ifs"] if isinstance(value, exp.Case) else []
    return cases[0].args["true"] if len(cases) == 1 else value


def _is_it(context: CheckContext, value: exp.Expr, measure: Measure) -> bool:
    """A blank discount must not make the whole line blank."""
    scope, (scale, above, below) = Scope(context.query), factors_of(value)
    if found := measure_in(value, "sum", scope, context.model):
        is_guarded = len(list(value.find_all(exp.Coalesce))) >= measure.formula.count("COALESCE")
        return found.name == measure.name and is_guarded
    # In thousands, or with a sign for returns, it is still that measure.
    factors = [part for part in above if not _is_a_sign(part)]
    is_scaled = not below and (scale != 1 or factors != above)
    found = product_in(factors, scope, context.model) if is_scaled else None
    return found is not None and found.name == measure.name


def _is_a_sign(factor: exp.Expr) -> bool:
    if not isinstance(factor, exp.Case):
        return False
    choices = (*(one.args["true"] for one in factor.args["ifs"]), factor.args.get("default"))
    return not any(choice.find(exp.Column) for choice in choices if choice)


def _column(draft: CheckContext, select: exp.Select, ref: ColumnRef) -> exp.Expr:
    relations = draft.query.relations(select)
    return column_of(
        draft, next(r for r in relations if r.table and r.table.name == ref[0]), ref[1]
    )
