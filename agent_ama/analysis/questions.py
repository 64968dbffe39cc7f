"""What a manager would ask first: of the main figure, and of the outcome."""

from collections.abc import Iterator

from agent_ama.analysis.main_figure import MainFigure
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.support.text import pluralised, spoken
from agent_ama.vocabulary.column_words import CUSTOMERS


def main_questions(main: MainFigure, model: DataModel) -> Iterator[str]:
    tables = [main.table]
    for _ in range(2):  # From a line to its order, and on to the customer.
        tables = list(
            dict.fromkeys([*tables, *(model.table(p) for t in tables for p in t.links.values())])
        )
    groups = [spoken(name) for table in tables for name in table.groups]
    amount = spoken(main.amount.rpartition(".")[2]).removeprefix("total ")
    if amount and any(table.event_date for table in tables):
        yield f"Plot the total {amount} by month"
    if (outcome := outcome_of(main.table)) and (
        others := [group for group in groups if group != spoken(outcome.column)]
    ):
        yield f"What is the {outcome.name} rate for each {others[0]}?"
    if amount and groups:
        yield f"What is the total {amount} for each {groups[0]}?"
    columns = (spoken(name) for table in tables for name in table.kinds)
    if amount and (buyer := next(filter(None, map(CUSTOMERS.search, columns)), None)):
        yield f"Which 5 {pluralised(buyer[1])} have the highest total {amount}?"
