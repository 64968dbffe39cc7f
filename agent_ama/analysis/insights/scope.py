"""What `/insights` looks at: the main table, with its figures and whatever its keys lead to."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.analysis.drivers.by_period import period_sql, periods_from
from agent_ama.analysis.drivers.dating import dating_of
from agent_ama.analysis.drivers.dimensions import Dimension, dimensions_of, sale_of
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.scope import Figure, Scope, few_valued
from agent_ama.analysis.drivers.subject import subject_of
from agent_ama.analysis.drivers.timeline import Timeline
from agent_ama.analysis.first_look import number_sql
from agent_ama.analysis.main_figure import MainFigure
from agent_ama.analysis.queries import double, equals
from agent_ama.analysis.series.patterns import MIN_PERIODS
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.nouns import RECORD
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.meaning.short.names import names_of
from agent_ama.shape import Field
from agent_ama.support.text import pluralised, stems
from agent_ama.vocabulary.column_words import PARTIES
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import is_number

MAX_FIGURES, MAX_PERIODS, MANY = 5, 120, 20
SIDE_WEIGHT, MIN_SHARE_FILLED = 0.7, 0.25


def scope_of(main: MainFigure, model: DataModel) -> Scope:
    fields = Fields(subject_of(main.sql(model), (), model.database)[0], model.profile)
    dated = dating_of(fields)
    sale = sale_of(fields, dated.source if dated else None)
    every = dimensions_of(fields, sale)
    scope = Scope(
        fields,
        sale,
        _figures(main, fields),
        few_valued(every),
        things="rows" if main.table.noun == RECORD else pluralised(main.table.noun),
        customer=_many_of(every),
    )
    timeline = Timeline(fields, dated, ()) if dated else None
    for grain in ("month", "week", "day") if timeline and timeline.shown else ():
        assert timeline
        whole = [one for one in timeline.by(grain) if timeline.is_whole(one)][-MAX_PERIODS:]
        if grain in timeline.grains and len(whole) >= MIN_PERIODS:
            return replace(
                scope,
                periods=periods_from(whole[0], whole[-1])[-MAX_PERIODS:],
                period=period_sql(timeline, grain)[1],
                date=timeline.sql,
                is_daily=not timeline.is_monthly,
                has_totals=timeline.has_totals,
                things="rows" if timeline.has_totals else scope.things,
            )
    return scope


def _many_of(dimensions: Sequence[Dimension]) -> Dimension | None:
    """The customers; else the suppliers, the products, or whatever else has many names."""
    named = [one for one in dimensions if one.is_customer or (one.stored and one.size >= MANY)]
    return min(
        named,
        key=lambda one: (
            not one.is_customer,
            name_hints(one.column).is_key,
            not stems(one.name) & PARTIES,
        ),
        default=None,
    )


def _figures(main: MainFigure, fields: Fields) -> list[Figure]:
    """The main amount, the outcome, and then the other measures of the same rows."""
    model, table, database = fields.model, main.table, fields.database
    source = next(one for one in fields.sources if one.table.name == table.table.name)
    names, found = names_of(model), []
    if main.amount in names.formulas(table.table.name):
        value = fields.subject.measure.top.value
        sql, origins = double(database, fields.expose(value)), frozenset(fields.stored_in(value))
        found.append(Figure(fields.subject.name, sql, main.amount, fields.figure, origins, True))
    if outcome := outcome_of(table):
        test = equals(database, source.sql(outcome.column), outcome.value)
        other = f"NOT ({test})"
        if outcome.opposite:
            other = equals(database, source.sql(outcome.column), outcome.opposite)
        sql = f"CASE WHEN {test} THEN 1 WHEN {other} THEN 0 END"
        field = Field("", "figure", unit="fraction")
        origins = frozenset({(table.table.name, outcome.column)})
        name = f"the {outcome.name} rate"
        found.append(Figure(name, sql, "", field, origins, False, True))
    for column in sorted(
        table.measures, key=lambda c: names.written((source.table.name, c)) != main.amount
    ):
        ref, meaning = (source.table.name, column), table.column(column)
        cells = list(filter(is_number, table.held(column).sample))
        sizes = [abs(cell) for cell in cells if cell]
        short = names.written(ref)
        # That dear things have high prices is no news where there is revenue.
        is_a_factor = any(ref in one.origins for one in found) and name_hints(column).is_price
        is_rare = len(sizes) < MIN_SHARE_FILLED * len(table.held(column).sample)
        is_main = short == main.amount or not (main.amount or any(one.short for one in found))
        is_told = any(one.origins == {ref} for one in found)
        is_wanted = is_main or not (is_a_factor or is_rare or is_told)
        if is_wanted and len(set(sizes)) > 1 and len(found) < MAX_FIGURES:
            found.append(
                Figure(
                    name_hints(column).plain,
                    double(
                        database, number_sql(database, source.table, column, source.sql(column))
                    ),
                    short,
                    Field("", "figure", unit=meaning.unit, symbol=meaning.symbol),
                    frozenset({ref}),
                    adds_up=(is_main or meaning.unit == "money")
                    and model.adding(ref).additivity == "sums",
                    typical=statistics.median(sizes) if min(cells) < 0 else 0,
                    weight=1 if is_main else SIDE_WEIGHT,
                )
            )
    return found
