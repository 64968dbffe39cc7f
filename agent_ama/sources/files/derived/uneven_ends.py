"""Two tables of one form that start together, of which one stops sooner: actuals and a budget."""

from collections import defaultdict
from datetime import date
from itertools import permutations

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.derived.catalogue import Catalogue, is_date, is_number, quoted
from agent_ama.sources.schema import Caveat, Table

MAX_COMPARED = 6


def warn_of_uneven_ends(catalogue: Catalogue) -> None:
    alike: dict[str, list[Table]] = defaultdict(list)
    for table in catalogue.candidates():
        if not table.covered_by and (time := _time_of(table)):
            labels = {c.name.lower() for c in table.columns if not is_number(c)}
            alike[repr((time.lower(), sorted(labels)))].append(table)
    for tables in alike.values():
        if 2 <= len(tables) <= MAX_COMPARED:
            spans = {table: _months(catalogue, table) for table in tables}
            for short, long in permutations(tables, 2):
                (start, end), (other_start, other_end) = spans[short], spans[long]
                if start and start == other_start and end < other_end:
                    _warn(catalogue, short, long, end)


def _time_of(table: Table) -> str | None:
    times = (c.name for c in table.columns if is_date(c) or c.name == "month_number")
    return next(times, None)


def _month_sql(table: Table) -> str:
    time = _time_of(table) or ""
    if time == "month_number":
        return "make_date(1, month_number, 1)"
    return f"date_trunc('month', {quoted(time)})::DATE"


def _months(catalogue: Catalogue, table: Table) -> tuple[date, date]:
    """The first and last that have a figure other than 0."""
    month = _month_sql(table)
    figures = [c.name for c in table.columns if is_number(c) and c.name != "month_number"]
    filled = " OR ".join(f"{quoted(name)} <> 0" for name in figures) or "false"
    ((first, last),) = catalogue.fetch(
        f"SELECT min({month}), max({month}) FROM {quoted(table.name)} WHERE {filled}"
    )
    return first, last


def _warn(catalogue: Catalogue, short: Table, long: Table, end: date) -> None:
    month = f"{end:%B %Y}" if end.year > 1 else f"{end:%B}"
    catalogue.warn(
        long.name,
        Caveat(
            f"{short.name} stops at {month}, but later months of {{table}} are included.",
            condition=f"{_month_sql(long)} > DATE {literal(end.isoformat())}",
            others=(short.name,),
            when="beside",
        ),
    )
    hint = f"stops sooner than {long.name}: compare only the months that both have"
    catalogue.hint(short.name, hint, long.name)
