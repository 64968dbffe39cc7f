"""Columns that name the currency, the unit or the scenario of the amounts beside them."""

from dataclasses import dataclass
from typing import Literal

from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import Table
from agent_ama.support.text import stems

_CURRENCY_CODES = """
usd eur gbp jpy chf cad aud nzd cny rmb hkd sgd inr krw sek nok dkk isk pln czk huf ron bgn rub uah
try ils aed sar qar kwd egp zar ngn kes ghs mad brl mxn ars clp cop pen thb idr myr php vnd twd pkr
bdt lkr btc eth usdt
"""
_UNIT_NAMES = """
kg kgs g mg t kilo kilogram gram ton tonne lb lbs oz l ml cl litre liter gal gallon m cm mm km metre
meter ft inch mile m2 m3 sqm sqft each ea pc pcs piece unit box case pack pallet bag bottle dozen
roll hour hr h day week min minute second s ms kwh mwh percent thousand million ths mio nr number
"""
_CODES = frozenset(_CURRENCY_CODES.split())
_SIGNS = frozenset("$€£¥₹₩₽₺")
_UNITS = stems(_UNIT_NAMES)
_CURRENCY = stems("currency ccy wahrung waehrung devise moneda moeda valuta")
_UNIT = stems("unit measure uom einheit unite unidad unidade eenheid")
_MONEY = stems("""
amount amt total subtotal price gross net fee cost revenue sale income expense balance value salary
pay paid payment debit credit spend spent tax discount refund charge budget profit shipping freight
betrag montant importe valor bedrag
""")
_QUANTITY = stems(
    "quantity qty amount value volume weight stock usage reading result menge cantidad"
)
_NO_AMOUNT = stems("id code no number count rate fx pct percent percentage year month day")
_CONVERTED = stems("base home converted reporting functional")
_SCENARIOS = stems("budget actual forecast plan target")
_MOST = 0.8


@dataclass(frozen=True)
class UnitColumn:
    name: str
    kind: Literal["currency", "unit", "scenario"]


def unit_columns(profile: Profile, table: Table) -> list[UnitColumn]:
    found = []
    for column in table.columns:
        held, words = profile.column((table.name, column.name)), stems(column.name)
        texts = [text.strip().lower() for text in held.texts[:200]]
        codes = sum(text in _CODES or text in _SIGNS for text in texts)
        units = sum(map(_names_a_unit, texts))
        is_a_label = held.kind == "text" or (held.kind == "integer" and "id" in words)
        if is_a_label and (words & _CURRENCY or codes > _MOST * len(texts) > 0):
            found.append(UnitColumn(column.name, "currency"))
        elif held.kind == "text" and words & _UNIT and ("uom" in words or 2 * units >= len(texts)):
            found.append(UnitColumn(column.name, "unit"))
        elif len(texts) > 1 and all(stems(text) & _SCENARIOS for text in texts):
            found.append(UnitColumn(column.name, "scenario"))
    return found


def _names_a_unit(text: str) -> bool:
    words = stems(text) - {"per", "of"}
    return text == "%" or (bool(words & _UNITS) and words <= _UNITS | _CODES)


def is_money(name: str) -> bool:
    """By its name, an amount of money whose currency that name does not give."""
    words = stems(name)
    is_of_things = bool(words & {"quantity", "qty", "weight"})
    return bool(words & _MONEY) and not is_of_things and not _is_settled(name)


def _is_settled(name: str) -> bool:
    return bool(stems(name) & (_NO_AMOUNT | _CONVERTED | _CODES) or _SIGNS.intersection(name))


def units_of(profile: Profile, table: Table, amount: str) -> list[UnitColumn]:
    """Of several of a kind, the one that shares a word with the amount, or else the nearest."""
    held = profile.column((table.name, amount))
    if held.kind not in ("integer", "number") or _is_settled(amount):
        return []
    places = {column.name: at for at, column in enumerate(table.columns)}

    def distance(unit: UnitColumn) -> int:
        return abs(places[unit.name] - places[amount])

    units = unit_columns(profile, table)
    fitting = [unit for unit in units if _governs(unit, amount, held, distance(unit) == 1)]
    fitting.sort(key=lambda unit: (not stems(unit.name) & stems(amount), distance(unit)))
    return list({unit.kind: unit for unit in reversed(fitting)}.values())


def _governs(unit: UnitColumn, amount: str, held: ColumnProfile, is_beside: bool) -> bool:
    words = stems(amount)
    if unit.kind == "scenario":
        return True
    if unit.kind == "currency":  # Where the name says nothing, cents do.
        return is_money(amount) or (is_beside and held.kind == "number" and not words & _QUANTITY)
    if words & (_MONEY - _QUANTITY - {"total", "net", "gross"}):
        return False
    if words & {"amount", "value"}:  # On an invoice, that is money.
        return is_beside and len(words - {"obs", "data"}) == 1
    return bool(words & _QUANTITY) or (is_beside and not words & _MONEY)
