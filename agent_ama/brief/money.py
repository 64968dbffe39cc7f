"""Where "revenue" most likely is, in a schema that does not use the word."""

import re

from agent_ama.brief.briefer import Brief
from agent_ama.sources.schema import Table
from agent_ama.support.text import stems

_INCOME = {"revenue", "sale", "income", "turnover", "earning", "earn", "earned", "taking"}
_LEDGER = re.compile(r"(?i)payment|invoice|order|sale|transaction|receipt|booking")


def with_revenue_explained(brief: Brief) -> Brief | None:
    """None unless the question asks for it, and just one table plainly holds it."""
    if not (asked := sorted(brief.unexplained_words & _INCOME)):
        return None
    ledgers = [t for t in brief.profile.schema.tables if not t.is_view and _LEDGER.search(t.name)]
    for find in (_amount, _price_times_quantity):
        if len(found := [sql for table in ledgers if (sql := find(table, brief))]) == 1:
            meaning = f"{asked[0]} means SUM({found[0]})"
            return brief.with_hints([meaning], [f"my assumption that {meaning}"])
    return None


def _column(table: Table, brief: Brief, *words: str) -> str | None:
    quote = brief.profile.database.quote
    fitting = [
        c.name
        for c in table.columns
        if stems(c.name) - {"unit", *stems(table.name)} <= {*words} and stems(c.name) & {*words}
    ]
    return f"{quote(table.name)}.{quote(fitting[0])}" if len(fitting) == 1 else None


def _amount(table: Table, brief: Brief) -> str | None:
    return _column(table, brief, "amount", "total")


def _price_times_quantity(table: Table, brief: Brief) -> str | None:
    price, quantity = _column(table, brief, "price"), _column(table, brief, "quantity", "qty")
    return price and quantity and f"{price} * {quantity}"
