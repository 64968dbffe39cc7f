"""A sentence built from the rows alone, so that it cannot say anything they do not."""

import re

from agent_ama.events import Result
from agent_ama.sources.query import Query
from agent_ama.support.text import NAMING_WORDS, counted, listed, spoken, stems
from agent_ama.wording.cells import show_in_sentence, show_row
from agent_ama.wording.how import Describer

MAX_NAMED_ROWS = 5
MAX_NAMED_COLUMNS = 4
MAX_LABEL_CHARACTERS = 60


def summarise(result: Result, query: Query | None) -> str:
    # A value such as "Acme Inc." brings its own full stop.
    return re.sub(r"(?<!\.)\.\.$", ".", _sentence(result, query))


def _sentence(result: Result, query: Query | None) -> str:
    if result.sql is None:
        return _summarise_shape(result)
    if not result.rows:
        return "Nothing in the data matches that."
    if result.total_rows == 1 and len(result.columns) <= MAX_NAMED_COLUMNS:
        (row,) = result.rows
        if all(cell is None for cell in row):
            return "The data has no value for that."
        facts = [
            f"the {label} is {show_in_sentence(column, cell)}"
            for label, column, cell in zip(
                column_labels(result, query), result.columns, row, strict=True
            )
        ]
        return f"T{listed(facts)[1:]}."
    count = f"{result.total_rows:,}" if result.total_rows else f"more than {len(result.rows):,}"
    found = f"I found {count} row{'' if result.total_rows == 1 else 's'}"
    if len(result.columns) > 2 and not any(isinstance(cell, str) for cell in result.rows[0]):
        return f"{found}."  # Bare figures would say nothing.
    telling = _telling_columns(result)
    columns = [result.columns[position] for position in telling]
    named = [show_row(columns, [row[p] for p in telling]) for row in result.rows[:MAX_NAMED_ROWS]]
    if len(named) == result.total_rows:
        return f"{found}: {listed(named)}."
    return f"{found}, starting with {listed(named[:3])}."


def cut_notice(result: Result) -> list[str]:
    notices = ["Very long values are cut short."] if result.cells_cut else []
    if result.rows_cut:
        total = f" of {result.total_rows:,}" if result.total_rows else "; there are more"
        notices.append(f"This result is cut to its first {len(result.rows):,} rows{total}.")
    return notices


def _telling_columns(result: Result) -> list[int]:
    """Of a wide row: its name, and its last figure, which is normally what was asked for."""
    row = result.rows[0]
    if len(row) <= 2:
        return list(range(len(row)))
    names = [p for p, name in enumerate(result.columns) if stems(name) & NAMING_WORDS]
    texts = [position for position, cell in enumerate(row) if isinstance(cell, str)]
    figures = [
        p
        for p, cell in enumerate(row)
        if isinstance(cell, int | float) and "id" not in stems(result.columns[p])
    ]
    narrow = len(row) <= MAX_NAMED_COLUMNS
    return list(dict.fromkeys([(names or texts or [0])[0], *(figures[-1:] if narrow else ())]))


def column_labels(
    result: Result, query: Query | None, *, prefer_aliases: bool = False
) -> list[str]:
    """From what each column computes; an alias is only the model's word for it."""
    outputs = query.outputs() if query else None
    if not (query and outputs and len(outputs) == len(result.columns)):
        return [spoken(column) for column in result.columns]
    labels = [Describer(query).value(output) for output in outputs]
    return [
        label
        if len(label) <= MAX_LABEL_CHARACTERS and not (prefer_aliases and len(output.alias) > 2)
        else spoken(output.alias or "result")
        for label, output in zip(labels, outputs, strict=True)
    ]


def _summarise_shape(result: Result) -> str:
    if "kind" not in result.columns:
        tables = list(dict.fromkeys(str(row[0]) for row in result.rows))
        verb = "has" if len(tables) == 1 else "have"
        return f"{listed(tables)} {verb} {counted(len(result.rows), 'column')}."
    tables, views = ([str(r[0]) for r in result.rows if r[1] == kind] for kind in ("table", "view"))
    names = f": {listed(tables)}" if 0 < len(tables) <= 30 else ""
    also = f" It also has {counted(len(views), 'view')}." if views else ""
    return f"The database has {counted(len(tables), 'table')}{names}.{also}"


def title(result: Result, query: Query | None) -> str:
    """A short heading for one result among several."""
    text = listed(column_labels(result, query, prefer_aliases=True)[:MAX_NAMED_COLUMNS])
    return text[:1].upper() + text[1:]
