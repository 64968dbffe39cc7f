"""The figure that the data is mainly about, for a question that names none."""

from dataclasses import dataclass

from agent_ama.analysis import first_look
from agent_ama.errors import AmaError
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.names import names_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import shorten
from agent_ama.vocabulary.names import name_hints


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
    profile = model.profile
    if table:
        if not (named := profile.schema.table(table)):
            raise AmaError(f"There is no table {shorten(table, 80)}. /tables lists them.")
        meaning = model.table(named.name)
        return MainFigure(meaning, _amount(meaning, model)[1])
    ranked = first_look.main_tables(profile.schema, first_look.row_counts(model.database), profile)
    if not (tables := [model.table(one.table.name) for one in ranked]):
        raise AmaError("There are no rows here to look at. /tables lists what there is.")

    def interest(meaning: TableMeaning) -> tuple[bool, int]:
        parents = map(model.table, meaning.links.values())
        is_dated = any(one.event_date for one in (meaning, *parents))
        return is_dated, _amount(meaning, model)[0]

    best = max(tables, key=interest)
    return MainFigure(best, _amount(best, model)[1])


def _amount(table: TableMeaning, model: DataModel) -> tuple[int, str]:
    names, own = names_of(model), table.table.name
    found = [
        (name_hints(name).interest, name)
        for name, measure in names.formulas(own).items()
        if measure.columns[0][0] == own
    ]
    found += [
        (name_hints(name).interest, names.written((own, name)))
        for name in table.measures
        if name_hints(name).interest or name_hints(name).is_flow or name_hints(name).is_count
        if model.adding((own, name)).additivity == "sums"
    ]
    return max(found, key=lambda one: one[0], default=(-1, ""))
