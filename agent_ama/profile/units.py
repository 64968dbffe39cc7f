"""Columns that name the currency, the unit or the scenario of the amounts beside them."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Literal

from agent_ama.profile.columns import ColumnProfile
from agent_ama.sources.schema import Table
from agent_ama.support.text import stems
from agent_ama.vocabulary.amounts import CURRENCY_CODES, CURRENCY_SIGNS
from agent_ama.vocabulary.names import name_hints

if TYPE_CHECKING:  # The prompt is drawn before any profile is made.
    from agent_ama.profile.profiler import Profile
# These mean nothing else. A size can be M or L, a parcel a box, and a plan by the week.
_PLAIN_UNIT_NAMES = """
kg kgs mg kilo kilogram gram ton tonne lb lbs oz ml cl litre liter gal gallon cm mm km metre meter
ft inch mile m2 m3 sqm sqft kwh mwh pcs
"""
_UNIT_NAMES = f"""{_PLAIN_UNIT_NAMES}
g t l m each ea pc piece unit box case pack pallet bag bottle dozen roll hour hr h day week min
minute second s ms percent thousand million ths mio nr number
"""
_UNITS = stems(_UNIT_NAMES)
_PLAIN_UNITS = stems(_PLAIN_UNIT_NAMES)
_CURRENCY = stems("currency ccy wahrung waehrung devise moneda moeda valuta")
_UNIT = stems("unit measure uom einheit unite unidad unidade eenheid")
_QUANTITY = stems(
    "quantity qty amount value volume weight stock usage reading result menge cantidad"
)
# An amount so named could be of anything, and a column so named says of what.
_ANY_FIGURE = stems(
    "value result reading measurement wert ergebnis valor resultado valeur resultat"
)
_METRIC = stems("metric indicator parameter variable measure kpi kennzahl indicador indicateur")
_KIND = stems("type kind name typ art tipo de")
_MOST = 0.8
_TIMES_APART = 20


@dataclass(frozen=True)
class UnitColumn:
    name: str
    kind: Literal["currency", "unit", "scenario", "metric"]


def unit_columns(profile: "Profile", table: Table) -> list[UnitColumn]:
    return profile.fact(_unit_columns, table)


def _unit_columns(profile: "Profile", table: Table) -> list[UnitColumn]:
    found = []
    for column in table.columns:
        held, words = profile.held(table, column.name), stems(column.name)
        texts = [text.strip().lower() for text in held.texts[:200]]
        codes = sum(text in CURRENCY_CODES or text in list(CURRENCY_SIGNS) for text in texts)
        is_a_label = held.kind == "text" or (held.kind == "integer" and "id" in words)
        if is_a_label and (words & _CURRENCY or codes > _MOST * len(texts) > 0):
            found.append(UnitColumn(column.name, "currency"))
        elif held.kind == "text" and _are_units(words, texts):
            found.append(UnitColumn(column.name, "unit"))
        elif len(texts) > 1 and all(name_hints(text).is_scenario for text in texts):
            found.append(UnitColumn(column.name, "scenario"))
        elif held.kind == "text" and words and words <= _METRIC | _KIND | _ANY_FIGURE:
            found.append(UnitColumn(column.name, "metric"))
    return found


def _are_units(words: Set[str], texts: Sequence[str]) -> bool:
    """By the values alone if they leave no doubt, as kg and litre do; else with the name's help."""
    units = list(filter(_names_a_unit, texts))
    if words & _UNIT:
        return "uom" in words or 2 * len(units) >= len(texts)
    return len(units) > _MOST * len(texts) and any(stems(text) & _PLAIN_UNITS for text in units)


def _names_a_unit(text: str) -> bool:
    words = stems(text) - {"per", "of"}
    return text == "%" or (bool(words & _UNITS) and words <= _UNITS | CURRENCY_CODES)


def lacks_its_currency(name: str) -> bool:
    """By its name, an amount of money whose currency that name does not give."""
    hints = name_hints(name)
    return hints.may_be_money and not hints.names_its_currency


def _needs_no_unit(name: str) -> bool:
    hints = name_hints(name)
    is_no_amount = hints.is_code or hints.is_count or hints.is_rate or hints.grain
    return bool(is_no_amount) or hints.names_its_currency


def units_of(profile: "Profile", table: Table, amount: str) -> list[UnitColumn]:
    """Of several of a kind, the one that shares a word with the amount, or else the nearest."""
    held, units = profile.held(table, amount), unit_columns(profile, table)
    if not units or held.kind not in ("integer", "number") or _needs_no_unit(amount):
        return []
    places = {column.name: at for at, column in enumerate(table.columns)}

    def distance(unit: UnitColumn) -> int:
        return abs(places[unit.name] - places[amount])

    def governs(unit: UnitColumn) -> bool:
        if unit.kind == "metric":
            return _says_what_it_is(unit.name, profile.held(table, unit.name), amount, held)
        return _governs(unit, amount, held, distance(unit) == 1)

    fitting = list(filter(governs, units))
    fitting.sort(key=lambda unit: (not stems(unit.name) & stems(amount), distance(unit)))
    return list({unit.kind: unit for unit in reversed(fitting)}.values())


def _says_what_it_is(label: str, labels: ColumnProfile, amount: str, held: ColumnProfile) -> bool:
    """Results of 41,000 and 12 are of two things, if the result type tells them apart."""
    if not stems(amount) or not stems(amount) <= _ANY_FIGURE | _METRIC:
        return False
    sizes = defaultdict(list)
    for kind, cell in zip(labels.sample, held.sample, strict=False):
        if kind and cell and not isinstance(cell, str):
            sizes[kind].append(abs(cell))
    usual = sorted(map(median, sizes.values()))
    are_far_apart = bool(usual) and usual[-1] >= _TIMES_APART * usual[0]
    is_its_kind = bool(stems(label) & stems(amount)) or (
        labels.repeats and "name" not in stems(label)
    )
    return bool(stems(label) & _METRIC) or (is_its_kind and are_far_apart)


def _governs(unit: UnitColumn, amount: str, held: ColumnProfile, is_beside: bool) -> bool:
    words, hints = stems(amount), name_hints(amount)
    if unit.kind == "scenario":
        return True
    if unit.kind == "currency":  # Where the name says nothing, cents do.
        has_cents = is_beside and held.kind == "number" and not words & _QUANTITY
        return hints.may_be_money or has_cents
    if name_hints(" ".join(words - _QUANTITY)).is_money:
        return False
    if words & {"amount", "value"}:  # On an invoice, that is money.
        return is_beside and len(words - {"obs", "data"}) == 1
    return bool(words & _QUANTITY) or (is_beside and not hints.may_be_money)
