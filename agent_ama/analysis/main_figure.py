"""The figure that the data is mainly about, for a question that names none."""

from dataclasses import dataclass

from agent_ama.analysis.first_look import row_counts
from agent_ama.analysis.gist import Gist
from agent_ama.analysis.named_tables import table_named
from agent_ama.errors import AmaError
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.names import names_of, snake_case
from agent_ama.meaning.tables import TableMeaning


@dataclass(frozen=True)
class MainFigure:
    """`amount` is what each row of `table` adds to it, in a short query's words; or else empty."""

    table: TableMeaning
    amount: str

    def sql(self, model: DataModel) -> str:
        rows = names_of(model).of_table[self.table.table.name]
        figure = f"SUM({self.amount})" if self.amount else f"COUNT({rows})"
        return expand(f"SELECT {figure}", model, [self.table.table.name]).sql


def main_figure(model: DataModel, table: str = "") -> MainFigure:
    """Revenue before other amounts, and a dated table before a list of things."""
    schema = model.profile.schema
    gist = Gist(schema, {} if table else row_counts(model.database), model)
    if not (table or gist.tables):
        raise AmaError("There are no rows here to look at. /tables lists what there is.")
    main = model.table(table_named(schema, table).name) if table else gist.tables[0]
    if not (amount := gist.amount(main)):
        return MainFigure(main, "")
    names = names_of(model)
    if snake_case(amount.name) in names.formulas(main.table.name):
        return MainFigure(main, snake_case(amount.name))
    return MainFigure(main, names.written(amount.columns[0]))
