"""What a table and each of its columns are taken to be, and why, for the user to check."""

from collections.abc import Iterator

from agent_ama.meaning.columns import Role
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.measures import Measure
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import counted, listed

_ROLES: dict[Role, str] = {
    "key": "the key", "code": "a code", "label": "a name", "text": "text",
    "contact": "a personal detail", "flag": "yes or no", "date": "a date", "period": "a period",
    "secret": "withheld",
}  # fmt: skip
_MEASURES = {"sums": "an amount", "not over time": "a balance", "never": "a rate or level"}
_MAX_KEYS_NAMED = 3


def column_account(model: DataModel, table: str, name: str) -> tuple[str, str]:
    """What it is taken for, and why."""
    column, meaning = model.column((table, name)), model.table(table)
    if column.role == "measure":
        adding, unit = model.adding((table, name)), meaning.symbol_of(name) or column.unit
        return _MEASURES[adding.additivity] + (f" ({unit})" if unit else ""), adding.why
    if name == meaning.event_date:
        is_told = model.corrections.on_column((table, name))
        return "the event date", "you said so" if is_told else "it best dates what happened"
    return "the key" if name == meaning.key else _ROLES[column.role], column.why


def table_account(model: DataModel, name: str) -> Iterator[str]:
    table = model.table(name)
    known_by = f", known by {listed(table.label)}" if table.label else ""
    dated_by = f", dated by {table.event_date}" if table.event_date else ""
    yield f"Each row is one {table.noun}{known_by}{dated_by}."
    if (snapshot := model.snapshot(name)) and snapshot.series:
        yield f"Each {listed(snapshot.series)} is listed again for each {snapshot.time}."
    yield from (_link(model, link) for link in model.profile.foreign_keys if link.table == name)
    yield from map(measure_line, model.measures(name))


def measure_line(measure: Measure) -> str:
    basis = "as you said" if measure.note else "at a guess"
    return f"{measure.name.capitalize()} means {measure.definition}, {basis}."


def _link(model: DataModel, link: ForeignKey) -> str:
    said = f"{listed(link.columns)} points to {link.parent}"
    if not (unmatched := model.unmatched(link)):
        return f"{said}."
    keys = [
        f"{key.value} (nearly {key.nearly})" if key.nearly else str(key.value)
        for key in unmatched[:_MAX_KEYS_NAMED]
    ]
    rows = counted(sum(key.rows for key in unmatched), "row")
    return f"{said}, but not in {rows}, such as {listed(keys)}."
