"""A name or a period in a text, with the rows and columns that it picks out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from agent_ama.checks.sentence.tables import Column, Rows, Table
from agent_ama.vocabulary.period_names import PeriodName


@dataclass(frozen=True, eq=False)
class Mention:
    """Mentions of one `dimension` are alternatives to each other, as two countries are.

    A table is in `rows` if the mention tells its rows apart, or is true of all or none of them.
    It `rules_out` the columns that are of another name or period. One that is not `sure`, such as
    the word "other" where a row is called Other, can bear a figure out but cannot fail it.
    A list or a range has `parts`.
    """

    start: int
    end: int
    dimension: str
    rows: dict[Table, Rows] = field(default_factory=dict)
    rules_out: frozenset[Column] = frozenset()
    is_sure: bool = True
    period: PeriodName | None = None
    parts: tuple["Mention", ...] = ()
    is_range: bool = False

    @property
    def members(self) -> tuple["Mention", ...]:
        return self.parts or (self,)

    @property
    def is_of_no_row(self) -> bool:
        return bool(self.rows) and not any(self.rows.values())

    def allows(self, column: Column, rows: Rows) -> bool:
        return column not in self.rules_out and rows <= self.rows.get(column.table, rows)


Selection = tuple[Mention, ...]
"""Mentions of different dimensions, which narrow each other: Germany, in 2022."""


def together(mentions: Sequence[Mention]) -> Mention:
    """Germany and France, as one."""
    parts = tuple(member for mention in mentions for member in mention.members)
    tables = {table for mention in mentions for table in mention.rows}
    return replace(
        mentions[0],
        end=mentions[-1].end,
        rows={t: Rows().union(*(one.rows.get(t, ()) for one in mentions)) for t in tables},
        rules_out=frozenset.intersection(*(one.rules_out for one in mentions)),
        is_sure=any(one.is_sure for one in mentions),
        parts=parts if parts[1:] else (),
    )


def rows_of(table: Table, selection: Iterable[Mention]) -> Rows:
    named = [mention.rows[table] for mention in selection if table in mention.rows]
    return Rows.intersection(*named) if named else table.shown


def columns_of(table: Table, selection: Selection) -> list[Column]:
    return [c for c in table.columns if not any(c in mention.rules_out for mention in selection)]
