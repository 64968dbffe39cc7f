"""A name or a period in a text, with the rows and columns that it picks out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_ama.checks.grounding.tables import Measure, ResultTable
from agent_ama.vocabulary.period_names import PeriodName

TIME = ("year", "period")


@dataclass(frozen=True, eq=False)
class Mention:
    """Mentions of one `dimension` are alternatives to each other, as two countries are.

    A table is in `rows` only if the mention tells its rows apart or describes them all.
    `columns` are those it names and `other_columns` their siblings. A list or range has `parts`.
    """

    start: int
    end: int
    dimension: str
    rows: dict[ResultTable, frozenset[int]] = field(default_factory=dict)
    columns: frozenset[Measure] = frozenset()
    other_columns: frozenset[Measure] = frozenset()
    key: str = ""
    period: PeriodName | None = None
    parts: tuple["Mention", ...] = ()
    is_range: bool = False

    @property
    def members(self) -> tuple["Mention", ...]:
        return self.parts or (self,)

    @property
    def selects(self) -> bool:
        return bool(self.columns) or any(self.rows.values())

    def misses(self, table: ResultTable, measure: Measure) -> bool:
        """Whether it has cells of its own, and this column of this table holds none of them."""
        return self.selects and table not in self.rows and measure not in self.columns


def period_mention(
    tables: Sequence[ResultTable],
    start: int,
    end: int,
    first: PeriodName,
    last: PeriodName | None = None,
) -> Mention:
    def holds(period: PeriodName) -> bool:
        return period.is_between(first, last) if last else period.agrees(first)

    rows = {}
    for table in tables:
        if any(period.shares_a_part(first) for period in table.row_periods):
            rows[table] = frozenset(
                i for i, own in enumerate(table.periods) if any(map(holds, own))
            )
        is_about_it = table.is_about(first, is_range=last is not None)
        if is_about_it is False or (is_about_it and table not in rows):
            rows[table] = frozenset(table.shown if is_about_it else ())
    dated = {
        measure: holds(measure.period)
        for table in tables
        for measure in table.measures
        if measure.period and measure.period.shares_a_part(first)
    }
    columns = frozenset(measure for measure, is_held in dated.items() if is_held)
    dimension = "period" if first.month else "year" if first.year else "weekday"
    return Mention(start, end, dimension, rows, columns, frozenset(dated) - columns, period=first)


def select(table: ResultTable, mentions: Sequence[Mention]) -> tuple[list[int], list[Measure]]:
    """The rows and columns that all the mentions allow. A tied row has to be named."""
    named = [mention.rows[table] for mention in mentions if table in mention.rows]
    rows = sorted(frozenset.intersection(*named)) if named else list(table.shown)
    others = frozenset().union(*(mention.other_columns for mention in mentions))
    return rows, [measure for measure in table.measures if measure not in others]
