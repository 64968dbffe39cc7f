"""What one row of a table is called."""

import re
from collections.abc import Sequence

from agent_ama.sources.schema import Schema, Table
from agent_ama.support.text import singular, spoken, stems
from agent_ama.vocabulary.calendar_words import MONTHS
from agent_ama.vocabulary.column_words import ACRONYMS, KEY_WORDS, NO_THINGS, OF_STAFF
from agent_ama.vocabulary.names import name_hints

RECORD = "record"
_MAX_WORDS = 2
_NO_WORD = re.compile(r"\w{2,}(id|no|nr|num|number|key)|[^aeiouy]+")
"""A key's name that was run together, such as EEID, or that cannot be said."""


def thing_in(column: str) -> str:
    """What a column identifies: "booking" for `Booking_ID`. Empty for a bare `id` or `name`."""
    words = [] if re.fullmatch(r"column_\d+", column) else name_hints(column).plain.split()
    kept = [word for word in words if not stems(word) <= KEY_WORDS | {"name"}]
    return singular(" ".join(kept)) if kept != words else " ".join(words)


def noun_of(table: Table, schema: Schema, key: str | None) -> str:
    """A file's name, such as q3_export, says nothing of its rows, but the name of its key may."""
    if lines := table.lines:
        return lines.noun if table.name == lines.orders else f"{lines.noun} line"
    names = [column.name for column in table.columns]
    own, by_key = _own_name(table, schema), thing_in(key) if key else ""
    is_a_word = by_key.lower() in ACRONYMS or (
        len(by_key) > 3 and not (by_key.isascii() and _NO_WORD.fullmatch(by_key.lower()))
    )
    if is_a_word and not stems(by_key) <= NO_THINGS and not _is_short_for(by_key, own):
        return by_key
    if len(stems(" ".join(names)) & OF_STAFF) > 1 and (not own or " " in own):
        return "employee"
    return own or _product_if_priced(names)


def _is_short_for(word: str, name: str) -> bool:
    """As "cust" is for "customer", and "ticket" for "support ticket"."""
    return any(whole.startswith(part) for part in word.split()[-1:] for whole in name.split())


def _own_name(table: Table, schema: Schema) -> str:
    words = spoken(table.bare_name).split()
    firsts = {spoken(other.bare_name).split()[0] for other in schema.tables[:10]}
    if len(firsts) == 1 and len(schema.tables) > 2:
        words = words[1:] or words
    words = [w for w in words if w.isalpha() and singular(w) not in NO_THINGS and w not in MONTHS]
    if not 0 < len(words) <= _MAX_WORDS or words[0] == "has":
        return ""
    name = " ".join(words)
    # A row of `sales` with a column of sales is no sale. Nor is one of `stock.csv` a stock.
    is_a_figure = table.column(name) and name_hints(name).is_amount
    is_named_for_things = singular(name) != name or not table.file
    return singular(name) if is_named_for_things and not is_a_figure else ""


def _product_if_priced(columns: Sequence[str]) -> str:
    """A price list has a name and a price for each, and no dates."""
    hints = [name_hints(name) for name in columns]
    is_named = any(spoken(name) in ("name", "product", "product name") for name in columns)
    is_priced = any(one.is_price for one in hints) and not any(one.is_date for one in hints)
    return "product" if is_named and is_priced else RECORD
