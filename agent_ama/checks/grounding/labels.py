"""What a figure is said to be of: a currency, or a kind of record."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.grounds import Grounds
from agent_ama.checks.query_run import QueryRun
from agent_ama.profile.units import units_of
from agent_ama.support.text import spoken, stems

# Each sign, the words that may follow a figure in its place, and other words that show it is meant.
_CURRENCIES = {
    "$": ("USD|dollars?", "CAD|AUD|NZD|SGD|HKD|MXN|BRL|ARS|CLP|COP|pesos?"),
    "€": ("EUR|euros?", "EUR"),
    "£": ("GBP", "pounds?|sterling|pence"),
    "¥": ("JPY|CNY|yen|yuan", "RMB"),
}


def without_guessed_currency(written: str, grounds: Grounds) -> str:
    """A model puts $ before any amount. It stays only if the data or the user names it."""
    for sign, (words, others) in _CURRENCIES.items():
        mark = re.escape(sign)
        used = rf"(?:\bUS)?{mark} ?(?=[\d{{])|(?<=[\d}}kKmM]) ?{mark}|(?<=[\d}}]) (?:{words})\b"
        named = re.compile(rf"(?i){mark}|\b({words}|{others})\b")
        if re.search(used, written) and not any(map(named.search, _statements(grounds))):
            written = re.sub(used, "", written)
    return written


def _statements(grounds: Grounds) -> Iterator[str]:
    yield from (*grounds.said, *grounds.quoted)
    for run in grounds.runs:
        yield from (*_texts(run), *run.notes)
        for table in run.query.tables() if run.query else ():
            yield from (table.comment, table.caption)
            for column in table.columns:
                yield from (column.name, spoken(column.name), column.comment)
                for unit in units_of(grounds.profile, table, column.name):
                    yield from grounds.profile.column((table.name, unit.name)).texts


def _texts(run: QueryRun) -> Iterator[str]:
    yield from (run.sql or "", spoken(run.sql or ""))
    if run.result:
        yield from run.result.columns
        yield from (cell for row in run.result.rows for cell in row if isinstance(cell, str))


def wrong_records(binding: Binding, grounds: Grounds) -> Iterator[str]:
    """As in "93 orders", where the query counted customers and never read the orders."""
    reading = binding.reading
    tables = {frozenset(stems(table.bare_name)) for table in grounds.profile.schema.tables}
    for figure in binding.found:
        noun = re.match(r" ([a-z]+s)\b", reading.text[figure.end :])
        if noun and (words := frozenset(stems(noun[1]))) in tables:
            read = (text for run in grounds.runs for text in _texts(run))
            if not any(words <= stems(text) for text in read):
                yield f"No query counted {noun[1]}."
