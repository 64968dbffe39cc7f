"""What one column is, going by the user, then the schema, then its values, and last its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_ama.corrections import ColumnIs
from agent_ama.events import Cell
from agent_ama.meaning.codes import are_serial, sign_of_codes
from agent_ama.profile.columns import ColumnProfile, Kind
from agent_ama.profile.secret_columns import is_personal
from agent_ama.shape import Unit
from agent_ama.sources.schema import Column
from agent_ama.support.text import spoken
from agent_ama.vocabulary.amounts import CURRENCY, MEASURES
from agent_ama.vocabulary.calendar import day_in, grain_of_days
from agent_ama.vocabulary.column_words import FREE_TEXT, SORTING
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import parse_period

Role = Literal[
    "key", "code", "label", "text", "contact", "flag", "measure", "date", "period", "secret"
]
Basis = Literal["user", "declared", "values", "name", "default"]
YES, NO = frozenset({"1", "true", "yes", "y", "t"}), frozenset({"0", "false", "no", "n", "f"})
# A file's reader leaves the sign that stood beside the numbers at the end of the comment.
_SYMBOL = re.compile(rf"(?:^|, )({CURRENCY}|[A-Z]{{3}}|{MEASURES})$")
_TIME_UNITS: dict[str, Unit] = {"h": "hours", "min": "minutes", "s": "seconds", "days": "days"}
_MANY_ROWS = 30
_PERIODS_LOOKED_AT = 50
_NUMBERED = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24, "weekday": 7}


@dataclass(frozen=True)
class ColumnMeaning:
    """`why` gives the `basis` in words. `symbol` is a currency or a unit, as the data writes it.

    A guess from a name may give a note. Only a firmer basis may give a doubt.
    """

    role: Role
    basis: Basis
    why: str
    unit: Unit = ""
    symbol: str = ""
    grain: str = ""


@dataclass(frozen=True)
class Signs:
    """All that there is to go by. `held` is empty where the rows have not been looked at."""

    column: Column
    kind: Kind
    held: ColumnProfile
    is_first: bool = False
    said: ColumnIs | None = None


def meaning_of(seen: Signs) -> ColumnMeaning:
    kind = seen.said.kind if seen.said else None
    if kind == "code":
        return ColumnMeaning("code", "user", "you said so")
    if kind in ("amount", "balance", "rate") and seen.kind in ("integer", "number"):
        return _with_its_unit(ColumnMeaning("measure", "user", "you said so"), seen)
    if seen.kind == "date":
        return _date(seen)
    if flag := _flag(seen):
        return flag
    if seen.kind == "integer" and (found := _numbered_period(seen) or _code(seen)):
        return found
    if seen.kind in ("integer", "number"):
        return _with_its_unit(ColumnMeaning("measure", "default", "it holds numbers"), seen)
    return _text(seen)


def _date(seen: Signs) -> ColumnMeaning:
    """Dates that all open a month or a quarter stand for those."""
    days = {day for text in seen.held.texts if (day := day_in(text))}
    has_times = any(text[11:].strip("0:.+Z") for text in seen.held.texts)
    said = re.match(r"a (month|quarter), as its first day", seen.column.comment)
    grain = grain_of_days(days, said[1] if said else name_hints(seen.column.name).grain)
    grain = "" if has_times else said[1] if said else grain
    why = f"it holds {grain if grain not in ('', 'day') else 'date'}s"
    return ColumnMeaning("date", "values", why, grain=grain)


def _flag(seen: Signs) -> ColumnMeaning | None:
    if seen.column.declared_type.lower() in ("bool", "boolean"):
        return ColumnMeaning("flag", "declared", "its type is true or false")
    answers = {str(value).lower() for value in seen.held.values[:3]}
    if not (seen.held.repeats and answers <= YES | NO and len(seen.held.values) <= 2):
        return None
    hints = name_hints(seen.column.name)
    if seen.kind == "integer" and (hints.interest or hints.is_count or hints.is_flow):
        return None  # So far, nobody has bought two.
    # F alone may as well be for female, and 1 alone is any constant.
    is_plain = (answers & YES and answers & NO) or all(len(answer) > 1 for answer in answers)
    return ColumnMeaning("flag", "values", "it holds only yes and no") if is_plain else None


def _numbered_period(seen: Signs) -> ColumnMeaning | None:
    hints = name_hints(seen.column.name)
    numbers = [value for value in seen.held.values if isinstance(value, int)]
    low, high = min(numbers, default=0), max(numbers, default=0)
    if hints.grain == "year" and high < 3000:
        return ColumnMeaning("period", "name", "its name says years", grain="year")
    if hints.grain and 0 <= low <= high <= _NUMBERED.get(hints.grain, 0):
        grain = f"{hints.grain} number"
        return ColumnMeaning("period", "name", f"its name says {hints.grain}s", grain=grain)
    if hints.grain:
        return ColumnMeaning("code", "name", f"its name says {hints.grain}s")
    are_close = 2 < len(numbers) > (high - low) / 3
    if are_close and 1950 <= low < high <= 2050 and not (hints.is_amount or hints.is_code):
        return ColumnMeaning("period", "values", "its values are all years", grain="year")
    return None


def _code(seen: Signs) -> ColumnMeaning | None:
    name, cells = seen.column.name, seen.held.sample
    hints = name_hints(name)
    if not hints.is_amount:
        # A short list of scores or ages may also run 1, 2, 3.
        is_likely = seen.is_first or hints.is_code or len(cells) > _MANY_ROWS or _are_long(cells)
        if is_likely and are_serial(cells):
            return ColumnMeaning("code", "values", "its values are serial numbers")
        if sign := sign_of_codes(cells, is_first_column=seen.is_first):
            return ColumnMeaning("code", "values", sign)
    if hints.is_code or SORTING.search(spoken(name)) or (is_personal(name) and not hints.is_amount):
        return ColumnMeaning("code", "name", "its name is that of a code")
    return None


def _are_long(cells: Sequence[Cell]) -> bool:
    return all(cell >= 1000 for cell in cells if isinstance(cell, int))


def _with_its_unit(meaning: ColumnMeaning, seen: Signs) -> ColumnMeaning:
    found = _SYMBOL.search(seen.column.comment)
    symbol = found[1] if found else ""
    if symbol == "%" or symbol in _TIME_UNITS:
        return replace(meaning, unit=_TIME_UNITS.get(symbol, "percent"))
    is_money = bool(re.fullmatch(CURRENCY, symbol)) or seen.column.declared_type == "money"
    symbol = symbol or name_hints(seen.column.name).currency
    return replace(meaning, unit="money" if is_money else _unit_by_name(seen), symbol=symbol)


def _unit_by_name(seen: Signs) -> Unit:
    hints = name_hints(seen.column.name)
    sizes = [abs(value) for value in seen.held.values if isinstance(value, int | float)]
    are_small = seen.kind == "number" and max(sizes, default=2) <= 1
    if hints.is_percent:
        return "" if are_small else "percent"  # 0.5 may be half a percent, or half.
    if hints.may_be_a_share and are_small:
        return "fraction"
    return "money" if hints.is_money else hints.time_unit


def _text(seen: Signs) -> ColumnMeaning:
    name, texts = seen.column.name, seen.held.texts[:_PERIODS_LOOKED_AT]
    hints = name_hints(name)
    if seen.column.declared_type.lower() == "interval":
        return ColumnMeaning("text", "declared", "it holds lengths of time", unit="duration")
    if seen.column.taken_from or (FREE_TEXT.search(spoken(name)) and not hints.is_key):
        return ColumnMeaning("text", "name", "its name is that of free text")
    if is_personal(name):
        return ColumnMeaning("contact", "name", "its name is that of a personal detail")
    if hints.is_key or (hints.is_code and seen.kind != "text"):
        return ColumnMeaning("code", "name", "its name is that of a code")
    periods = [parse_period(text) for text in texts]
    if texts[1:] and all(periods):
        return ColumnMeaning("period", "values", "its values all name periods")
    if seen.kind != "text":
        return ColumnMeaning("text", "default", "it is blank, or holds numbers as text")
    return ColumnMeaning("label", "default", "it holds names")
