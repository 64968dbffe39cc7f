"""Which of the user's corrections bear on a query."""

from sqlglot import exp

from agent_ama.corrections import AsOf, ColumnIs, Correction, LinkIs, SameValue, YearStarts
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.date_parts import grain_of, is_today
from agent_ama.sources.query import Query
from agent_ama.vocabulary.calendar import first_month


def corrections_used(query: Query, model: DataModel) -> tuple[str, ...]:
    """Their notes. A measure counts as used where a field turns out to be it."""
    return tuple(one.note for one in model.corrections.items if _bears_on(one, query))


def _bears_on(said: Correction, query: Query) -> bool:
    tables = {table.name for table in query.tables()}
    names = {name.name.lower() for name in query.tree.find_all(exp.Identifier)}
    has_all = any(not isinstance(star.parent, exp.Count) for star in query.tree.find_all(exp.Star))
    if isinstance(said, SameValue | ColumnIs):
        return any(table in tables and (has_all or c.lower() in names) for table, c in said.columns)
    if isinstance(said, LinkIs):
        return {said.child[0], said.parent[0]} <= tables and said.child[1].lower() in names
    if isinstance(said, YearStarts):
        grains = [found[0] for n in query.tree.walk() if (found := grain_of(n, query.dialect))]
        if "quarter" in grains and said.month % 3 == 1:
            return True
        days = (text.name[4:] for text in query.tree.find_all(exp.Literal) if text.is_string)
        return said.month in map(first_month, grains) or f"-{said.month:02}-01" in days
    return isinstance(said, AsOf) and not said.has_lapsed and any(map(is_today, query.tree.walk()))
