"""Whether a column adds up: over any rows, over those of one date only, or never."""

from dataclasses import dataclass
from itertools import product

from agent_ama.events import Cell
from agent_ama.meaning.columns import Basis
from agent_ama.meaning.snapshots import (
    MIN_TIMES,
    Sample,
    Snapshot,
    carries_over,
    is_their_product,
    series_in,
    snapshot_in,
)
from agent_ama.meaning.tables import TableMeaning
from agent_ama.profile.balances import balance
from agent_ama.profile.columns import SAMPLE_ROWS
from agent_ama.profile.derived import RunningTotal, denominator, running_total
from agent_ama.shape import Additivity
from agent_ama.sources.limits import Limits
from agent_ama.vocabulary.names import name_hints

_MAX_SERIES_COLUMNS = 12
_THINGS_FOLLOWED = 20
_WEEK_DAYS = 7
_FOLLOWING = Limits(timeout_seconds=2, max_rows=SAMPLE_ROWS, counting_seconds=0)


@dataclass(frozen=True)
class Adding:
    """One that does not add up over time is a `ledger`'s running total, or is held at each `time`.

    The `series` columns tell whose balance it is. `why` gives the `basis` in words.
    """

    additivity: Additivity
    basis: Basis
    why: str
    time: str | None = None
    ledger: RunningTotal | None = None
    series: tuple[str, ...] = ()


def adding_of(table: TableMeaning, name: str, snapshot: Snapshot | None) -> Adding:
    column, hints = table.column(name), name_hints(name)
    if column.role == "flag":
        return Adding("sums", column.basis, "adding it up counts the rows with a yes")
    if column.role != "measure":
        additivity: Additivity = "unknown" if column.role in ("text", "secret") else "never"
        return Adding(additivity, column.basis, column.why)
    if said := table.corrections.on_column((table.table.name, name)):
        if said.kind == "balance":
            ledger = None if snapshot else _ledger(table, name)
            return _held(table, "user", "you said that it is a balance", snapshot, ledger)
        return Adding("sums" if said.kind == "amount" else "never", "user", "you said so")
    if found := _over_time(table, name, snapshot):
        return found
    if table.profile and (below := denominator(table.profile, (table.table.name, name))):
        return Adding("never", "values", f"it is another column divided by {below}")
    if hints.is_rate or column.unit in ("percent", "fraction"):
        return Adding("never", "name", "its name is that of a rate or a share")
    if hints.is_level:
        return Adding("never", "name", "its name is that of a price, an average or a level")
    if hints.is_running:
        return _held(table, "name", "its name says a running total", snapshot)
    if hints.is_flow or hints.is_quantity or hints.is_count:
        return Adding("sums", "name", "its name is that of an amount")
    return Adding("sums", "default", "nothing speaks against it")


def _held(
    table: TableMeaning,
    basis: Basis,
    why: str,
    snapshot: Snapshot | None = None,
    ledger: RunningTotal | None = None,
) -> Adding:
    time: str | None
    series: tuple[str, ...]
    if ledger:
        time, series = ledger.time, (ledger.series,) if ledger.series else ()
    elif snapshot:
        time, series = snapshot.time, snapshot.series
    else:  # Things are counted on days of their own. Whatever recurs may tell them apart.
        time, names = table.event_date, table.with_role("label", "code")
        sample = {n: table.held(n).sample for n in (*names, time) if n}
        recurring = [name for name in names if table.held(name).repeats]
        keys = [name for name in recurring if table.is_key(name) or name in table.label]
        told_apart = series_in(sample, time, recurring) if time and sample[time] else None
        series = tuple(dict.fromkeys((*(keys or recurring[:1]), *(told_apart or ()))))
    return Adding("not over time", basis, why, time, ledger, series)


def _ledger(table: TableMeaning, name: str) -> RunningTotal | None:
    if not table.profile:
        return None
    ref = (table.table.name, name)
    found = running_total(table.profile, ref)
    return found if found and found.is_certain else balance(table.profile, ref) or found


def _over_time(table: TableMeaning, name: str, snapshot: Snapshot | None) -> Adding | None:
    hints, ledger = name_hints(name), _ledger(table, name)
    if ledger and ledger.is_certain:
        return _held(table, "values", "it is a running total", ledger=ledger)
    if snapshot and hints.is_balance:
        why = f"the same things are listed for each {snapshot.time}, and its name says a balance"
        return _held(table, "values", why, snapshot)
    if snapshot and not hints.is_level and (held := _valued_balance(table, name, snapshot)):
        return _held(table, "values", f"it is the worth of {held}, which is a balance", snapshot)
    if ledger:
        return _held(table, "name", "it keeps growing", ledger=ledger)
    # From month to month, rent and subscriptions also change little.
    may_be_held = snapshot and snapshot.days_apart <= _WEEK_DAYS
    is_named = hints.is_flow or hints.is_level or hints.is_rate or hints.is_money
    if snapshot and may_be_held and not is_named and carries_over(snapshot, name):
        why = f"each figure carries over from the {snapshot.time} before"
        return _held(table, "values", why, snapshot)
    return None


def _valued_balance(table: TableMeaning, name: str, snapshot: Snapshot) -> str | None:
    """The balance that this column is the product of, with a price: stock at cost."""
    figures = [other for other in table.measures if other != name and other in snapshot.sample]
    balances = [other for other in figures if name_hints(other).is_balance]
    prices = [other for other in figures if name_hints(other).is_per_unit]
    for held, price in product(balances, prices):
        if name in snapshot.sample and is_their_product(snapshot.sample, name, held, price):
            return held
    return None


def snapshot_of(table: TableMeaning) -> Snapshot | None:
    periods = [name for name in table.with_role("period") if not name_hints(name).is_deadline]
    time = table.event_date or (periods[0] if len(periods) == 1 else None)
    if not (time and table.held(time).sample):
        return None
    sample = {name: table.held(name).sample for name in table.kinds if table.held(name).sample}
    labels = [n for n in table.with_role("label", "code", "key") if n in sample and n != time]
    labels = labels[:_MAX_SERIES_COLUMNS]
    if len(set(sample[time])) < MIN_TIMES and not table.held(time).complete:
        sample = _some_things_throughout(table, sample, time, labels) or sample
    return snapshot_in(sample, time, [n for n in labels if len(set(sample[n])) < len(sample[n])])


def _some_things_throughout(
    table: TableMeaning, sample: Sample, time: str, labels: list[str]
) -> dict[str, tuple[Cell, ...]] | None:
    """In a long list of things, the first rows are all of the first day."""
    named = [name for name in labels if name != table.key or not table.is_its_id(name)]
    if not (table.profile and (series := series_in(sample, time, named))):
        return None
    database, finest = table.profile.database, series[-1]
    things = list(dict.fromkeys(filter(None, sample[finest])))[:_THINGS_FOLLOWED]
    rows = database.probe(
        f"SELECT {', '.join(map(database.quote, sample))} FROM {database.quote(table.table.name)} "
        f"WHERE {database.quote(finest)} IN ({', '.join(map(database.literal, things))}) "
        f"LIMIT {SAMPLE_ROWS}",
        _FOLLOWING,
    )
    return (
        dict(zip(sample, zip(*rows.rows, strict=True), strict=True)) if rows and rows.rows else None
    )
