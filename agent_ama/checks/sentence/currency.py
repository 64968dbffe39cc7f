"""A model puts $ before any amount. A currency stays only if the data or the user names it."""

import re
from collections.abc import Iterator

from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.profile.units import units_of
from agent_ama.support.text import spoken, stems

# Each sign, the words that may follow a figure in its place, and other words that show it is meant.
_CURRENCIES = {
    "$": ("USD|(?:US )?dollars?", "CAD|AUD|NZD|SGD|HKD|MXN|BRL|ARS|CLP|COP|pesos?"),
    "€": ("EUR|euros?", "EUR"),
    "£": ("GBP", "pounds?|sterling|pence"),
    "¥": ("JPY|CNY|yen|yuan", "RMB"),
}


def without_guessed_currency(written: str, grounds: Grounds) -> str:
    if grounds.quoted:  # A passage or a caller's tool may imply one.
        return written
    for sign, (words, others) in _CURRENCIES.items():
        mark = re.escape(sign)
        before = rf"(?:\b[A-Z]{{1,2}})?{mark} ?(?=-?[\d{{])"
        used = (
            rf"{before}|(?:(?<=[\d}}])|(?<=\d[kKmM])|(?<=Mio\.)) ?{mark}|(?<=[\d}}]) (?:{words})\b"
        )
        named = re.compile(rf"(?i){mark}|\b({words}|{others})\b")
        if re.search(used, written) and not any(map(named.search, _statements(grounds))):
            written = re.sub(used, "", written)
    return written


def _statements(grounds: Grounds) -> Iterator[str]:
    profile = grounds.profile
    yield from (*grounds.said, *grounds.notes, *grounds.queries, *map(spoken, grounds.queries))
    for result in grounds.tables:
        yield from (cell for row in result.rows for cell in row if isinstance(cell, str))
        yield from (field.symbol for field in result.shape.fields)
        origins = {ref for field in result.shape.fields for ref in field.origins}
        read = {name for name, _ in origins}
        read |= {link.parent for link in profile.foreign_keys if link.table in read}
        for table in filter(None, map(profile.schema.table, read)):
            yield from (table.comment, table.caption)
            for column in table.columns:
                if (table.name, column.name) in origins:
                    yield from (column.comment, column.description)
                if "currency" in stems(column.name):
                    yield from profile.column((table.name, column.name)).texts
                for unit in units_of(profile, table, column.name):
                    yield from profile.column((table.name, unit.name)).texts
