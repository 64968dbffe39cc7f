"""What a figure is said to be of: a currency, or a kind of record."""

import re
from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.figures import Figure
from agent_ama.checks.grounding.grounds import Grounds
from agent_ama.checks.query_run import QueryRun
from agent_ama.profile.units import units_of
from agent_ama.sources.schema import Schema
from agent_ama.support.text import spoken, stems

# Each sign, the words that may follow a figure in its place, and other words that show it is meant.
_CURRENCIES = {
    "$": ("USD|(?:US )?dollars?", "CAD|AUD|NZD|SGD|HKD|MXN|BRL|ARS|CLP|COP|pesos?"),
    "€": ("EUR|euros?", "EUR"),
    "£": ("GBP", "pounds?|sterling|pence"),
    "¥": ("JPY|CNY|yen|yuan", "RMB"),
}


def without_guessed_currency(written: str, grounds: Grounds) -> str:
    """A model puts $ before any amount. It stays only if the data or the user names it."""
    if grounds.quoted:  # A passage or a caller's tool may imply one.
        return written
    for sign, (words, others) in _CURRENCIES.items():
        mark = re.escape(sign)
        before = rf"(?:\b[A-Z]{{1,2}})?{mark} ?(?=[\d{{])"
        used = rf"{before}|(?<=[\d}}kKmM]) ?{mark}|(?<=[\d}}]) (?:{words})\b"
        named = re.compile(rf"(?i){mark}|\b({words}|{others})\b")
        if re.search(used, written) and not any(map(named.search, _statements(grounds))):
            written = re.sub(used, "", written)
    return written


def _statements(grounds: Grounds) -> Iterator[str]:
    yield from grounds.said
    for run in grounds.runs:
        yield from (*_texts(run), *run.notes)
        if not run.query:
            continue
        profile, read = grounds.profile, {table.name for table in run.query.tables()}
        read |= {fk.parent for fk in profile.foreign_keys if fk.table in read}
        named = {column.name.lower() for column in run.query.tree.find_all(exp.Column)}
        for table in filter(None, map(profile.schema.table, read)):
            yield from (table.comment, table.caption)
            for column in table.columns:
                if column.name.lower() in named:
                    yield from (column.comment, column.description)
                if "currency" in stems(column.name):
                    yield from profile.column((table.name, column.name)).texts
                for unit in units_of(profile, table, column.name):
                    yield from profile.column((table.name, unit.name)).texts


def _texts(run: QueryRun) -> Iterator[str]:
    yield from (run.sql or "", spoken(run.sql or ""))
    if run.result:
        yield from run.result.columns
        yield from (cell for row in run.result.rows for cell in row if isinstance(cell, str))


def wrong_records(binding: Binding, grounds: Grounds) -> Iterator[str]:
    """As in "93 orders", where the query counted customers and never read the orders."""
    if not all(map(_only_counts_rows, grounds.runs)):
        return
    for figure in binding.found:
        if noun := records_after(figure, binding.reading.text, grounds.profile.schema):
            read = (text for run in grounds.runs for text in _texts(run))
            if not any(stems(noun) <= stems(text) for text in read):
                yield f"No query counted {noun}."


def records_after(figure: Figure, text: str, schema: Schema) -> str:
    """The plural that follows a figure, if it is a table's name."""
    noun = re.match(r" ([a-z]+s)\b", text[figure.end :])
    tables = (stems(table.bare_name) for table in schema.tables)
    return noun[1] if noun and stems(noun[1]) in tables else ""


def _only_counts_rows(run: QueryRun) -> bool:
    """A sum, a distinct count or a view may be of anything."""
    if not run.query or any(table.is_view for table in run.query.tables()):
        return False
    calls = list(run.query.tree.find_all(exp.AggFunc))
    return bool(calls) and all(isinstance(c, exp.Count) and c.this.is_star for c in calls if c.this)
