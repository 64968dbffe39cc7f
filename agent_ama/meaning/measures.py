"""Figures that are no one column: the obvious ones, and those that the user has defined."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from agent_ama.corrections import ColumnRef, MeasureIs
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import pluralised, spoken, stems
from agent_ama.vocabulary.column_words import BUYING, REVENUES, SALES
from agent_ama.vocabulary.names import name_hints

REVENUE, UNITS_SOLD = "revenue", "units sold"
_MOSTLY, _SOME = 0.8, 0.1
_OF_A_SALE = stems("sold ordered order line item sale")
_OF_A_LINES_TOTAL = _OF_A_SALE | stems("total subtotal amount net value")
_BOUNDS = stems("min max minimum maximum low high")
_SIGNS = str.maketrans({"*": "×", "/": "÷", "-": "−"})


@dataclass(frozen=True)
class Measure:
    """The sum of `formula`, or the number of its different values. {0} is the first of `columns`.

    One that the user defined has the `note` that did so. Any other is a guess.
    """

    name: str
    formula: str
    columns: tuple[ColumnRef, ...]
    operation: Literal["sum", "distinct"] = "sum"
    note: str = ""

    @property
    def definition(self) -> str:
        """As in "quantity × unit price"."""
        formula = re.sub(r"COALESCE\((\S+), 0\)", r"\1", self.formula)
        words = formula.translate(_SIGNS).format(*(spoken(name) for _, name in self.columns))
        return f"the number of different values of {words}" if self.operation != "sum" else words


def defined(said: MeasureIs) -> Measure:
    return Measure(said.name, said.formula, said.columns, note=said.note)


def obvious_measures(
    lines: TableMeaning, table_named: Callable[[str], TableMeaning]
) -> Iterator[Measure]:
    """Those of a table whose rows are things sold. A quantity in a list of stock sells nothing."""
    name, parents = lines.table.name, list(map(table_named, lines.links.values()))
    sale = next((c for c in lines.kinds if SALES.search(spoken(c)) and lines.is_key(c)), None)
    quantity = next((c for c in lines.measures if _is_a_quantity_sold(c)), None)
    is_bought = stems(" ".join((lines.table.bare_name, sale or ""))) & BUYING
    is_dated = lines.event_date or any(parent.event_date for parent in parents)
    if is_bought or not (quantity and (sale or is_dated)):
        return
    # The price of the day is the line's own. The product's is that of today.
    prices = [(t.table.name, c) for t in (lines, *parents) if (c := _selling_price(t, quantity))]
    if prices and not any(map(_is_revenue, lines.measures)):
        total = _total_after_discounts(lines, quantity, prices[0][1])
        columns = ((name, total),) if total else ((name, quantity), prices[0])
        yield Measure(REVENUE, "{0}" if total else "{0} * {1}", columns)
    if prices or sale:
        yield Measure(UNITS_SOLD, "{0}", ((name, quantity),))
    if sale and (said := SALES.search(spoken(sale))):
        yield Measure(pluralised(said[1]), "{0}", ((name, sale),), "distinct")


def _is_revenue(name: str) -> bool:
    return bool(stems(name) & REVENUES) and not name_hints(name).is_price


def _is_a_quantity_sold(name: str) -> bool:
    hints = name_hints(name)
    return hints.is_quantity and not hints.is_balance and len(stems(name) - _OF_A_SALE) <= 1


def _selling_price(table: TableMeaning, quantity: str) -> str | None:
    """Of several, the one that a stored total bears out, as when packs are sold and not units.

    Else the plainest: "price" before "list price".
    """
    prices = [c for c in table.measures if name_hints(c).is_price and not stems(c) & BUYING]
    prices = [price for price in prices if not stems(price) & _BOUNDS]
    if prices[1:] and quantity in table.measures:
        prices = [price for price in prices if _makes_a_total(table, quantity, price)] or prices
    return min(prices, key=lambda name: len(stems(name) - {"unit", "selling"}), default=None)


def _makes_a_total(table: TableMeaning, quantity: str, price: str) -> bool:
    totals = (name for name in table.measures if not name_hints(name).is_price)
    shares = (_shares_paid(table, quantity, price, total) for total in totals)
    return any(sum(map(_is_all, some)) > _MOSTLY * len(some) for some in shares)


def _total_after_discounts(table: TableMeaning, quantity: str, price: str) -> str | None:
    """A stored total that is the quantity times the price in some rows, and less in the others."""
    for total in table.measures if price in table.measures else ():
        if stems(name_hints(total).plain) <= _OF_A_LINES_TOTAL:
            shares = _shares_paid(table, quantity, price, total)
            in_full = sum(map(_is_all, shares))
            is_never_more = all(0 < share < 1 or _is_all(share) for share in shares)
            if is_never_more and _SOME * len(shares) < in_full < len(shares):
                return total
    return None


def _shares_paid(table: TableMeaning, quantity: str, price: str, total: str) -> list[float]:
    cells = zip(*(table.held(name).sample for name in (quantity, price, total)), strict=False)
    rows = [[float(c) for c in row if isinstance(c, int | float) and c] for row in cells]
    return [row[2] / (row[0] * row[1]) for row in rows if len(row) == 3]


def _is_all(share: float) -> bool:
    return math.isclose(share, 1, rel_tol=0.01)
