"""A figure that goes by the name of one of the user's measures, and is worked out otherwise."""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.join_edits import add_joins, column_of
from agent_ama.checks.sql.totals import unwrapped
from agent_ama.corrections import ColumnRef
from agent_ama.meaning.formulas import formula_of, measure_in
from agent_ama.meaning.measures import Measure
from agent_ama.meaning.scope import Scope
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import stems, topic_words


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
            if name not in context.asked.qualified and rival:
                yield Finding("repair", f"As you said, {told}.", rival=rival)
            elif effect := context.effect(rival):
                yield Finding("note", f"You said that {told}. This differs, which {effect}.")
            return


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
    if not any(outputs) and _is_what_was_asked(context, values, measure):
        named = values
    return [value for value in values if value in named and _is_of_stored_columns(context, value)]


def _is_what_was_asked(context: CheckContext, values: Sequence[exp.Expr], measure: Measure) -> bool:
    """The query's one sum is, unless as in "the quantity behind our revenue" it is named too."""
    columns = (column for value in values for column in value.find_all(exp.Column))
    is_asked_too = any(stems(column.name) <= context.asked.schema_words for column in columns)
    return measure.name in context.asked.measures and len(set(values)) == 1 and not is_asked_too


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
    found = measure_in(value, "sum", Scope(context.query), context.model)
    is_guarded = len(list(value.find_all(exp.Coalesce))) >= measure.formula.count("COALESCE")
    return found is not None and found.name == measure.name and is_guarded


def _column(draft: CheckContext, select: exp.Select, ref: ColumnRef) -> exp.Expr:
    relations = draft.query.relations(select)
    return column_of(
        draft, next(r for r in relations if r.table and r.table.name == ref[0]), ref[1]
    )
