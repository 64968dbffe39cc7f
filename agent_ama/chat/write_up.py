"""The findings of a report on the data itself, for when nobody has asked anything."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.main_figure import MainFigure, main_figure
from agent_ama.answering.direct import answer_sql
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, AnalysisName, Answer
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.names import names_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.date_ranges import date_range
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.names import name_hints

MAX_SPLITS = 2
MAX_GROUPS = 12
_GRAINS = {6 * 365: "YEAR", 150: "MONTH", 42: "WEEK", 2: "DAY"}
"""By the fewest days that each takes."""


def own_findings(profile: Profile) -> list[Answer]:
    """The main figure over time and by group, the insights, the main faults and the overview."""
    model, answers = model_of(profile), []
    main = main_figure(model)
    for short in _short_queries(main, model):
        with suppress(AmaError):  # The others will do.
            sql = expand(short, model, [main.table.table.name]).sql
            answer = replace(answer_sql(sql, profile.database), question=f"/sql {sql}")
            answers += [answer] if answer.result and answer.result.rows else []
    names: tuple[AnalysisName, ...] = ("insights", "quality", "overview")
    for name in names:
        with suppress(AmaError):
            answers.append(analyse(Analysis(name), profile))
    return answers


def _short_queries(main: MainFigure, model: DataModel) -> Iterator[str]:
    names, table = names_of(model), main.table
    own, tables = table.table.name, _within_reach(table, model)
    count = f"COUNT({names.of_table[own]})"
    amounts = [main.amount] if main.amount else []
    amounts += [
        names.written((own, name))
        for name in table.main_measures
        if name_hints(name).is_flow and model.adding((own, name)).additivity == "sums"
    ]
    figures = [f"SUM({amount})" for amount in list(dict.fromkeys(amounts))[:2]] + [count]
    rate = []
    if outcome := outcome_of(table):
        test = f"{names.written((own, outcome.column))} = {model.database.literal(outcome.value)}"
        rate = [f"SHARE(COUNT(*), {test})"]
    period = _period(tables, model)
    yield f"SELECT {', '.join([*period, *figures, *rate])}"
    groups = [
        names.written((one.table.name, name))
        for one in tables
        for name in one.groups
        if len(one.held(name).values) <= MAX_GROUPS and not (outcome and name == outcome.column)
    ]
    for figure, group in zip(
        (figures[0], *rate, *figures[1:-1], figures[0]), groups[:MAX_SPLITS], strict=False
    ):
        yield f"SELECT {group}, {figure}"


def _within_reach(table: TableMeaning, model: DataModel) -> list[TableMeaning]:
    """From a line to its order, and on to the customer."""
    tables = [table]
    for _ in range(2):
        parents = [model.table(name) for one in tables for name in one.links.values()]
        tables = list(dict.fromkeys([*tables, *parents]))
    return tables


def _period(tables: list[TableMeaning], model: DataModel) -> list[str]:
    for ref in ((one.table.name, one.event_date) for one in tables if one.event_date):
        span = date_range(ref, model.database)
        grains = [grain for days, grain in _GRAINS.items() if span and span.days >= days]
        return [f"{grain}({names_of(model).written(ref)})" for grain in grains[:1]]
    return []
