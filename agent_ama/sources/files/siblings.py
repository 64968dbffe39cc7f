"""A file whose dates can be read in two ways is read like others that have the same header."""

from collections.abc import Sequence
from pathlib import Path

from agent_ama.errors import AmbiguityError
from agent_ama.sources.files.cache import Cache, Copy
from agent_ama.sources.schema import Table

_DATES = ".dates"


def is_about_dates(error: AmbiguityError) -> bool:
    return error.option.endswith(_DATES)


def read_like_siblings(
    cache: Cache, file: Path, doubt: AmbiguityError, siblings: Sequence[Copy]
) -> Copy:
    """Raises the doubt unless they settle it. Its header is known only once it has been read."""
    proven = [table for copy in siblings for table in copy.schema.tables if table.date_order]
    for order in sorted({table.date_order for table in proven} & doubt.choices.keys()):
        settled = cache.with_option(doubt.option, order)
        (outcome,) = settled.copies_of([file])
        if isinstance(outcome, AmbiguityError) and outcome.option != doubt.option:
            if not is_about_dates(outcome):
                raise outcome
            outcome = read_like_siblings(settled, file, outcome, siblings)  # Another of its sheets.
        if not isinstance(outcome, Copy):
            break
        table = outcome.schema.table(doubt.option.removesuffix(_DATES))
        alike = [other for other in proven if table and _header(other) == _header(table)]
        if {other.date_order for other in alike} == {order}:
            return outcome
    raise doubt


def _header(table: Table) -> list[str]:
    from agent_ama.sources.files.derived.catalogue import is_added  # It brings DuckDB.

    return [column.name.lower() for column in table.columns if not is_added(table, column.name)]
