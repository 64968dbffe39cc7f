"""A value as a person would write it, in a table or in a sentence."""

import math
import re
from collections.abc import Sequence
from typing import TypeGuard

from agent_ama.events import Cell
from agent_ama.meaning.periods import name_in, period_in
from agent_ama.shape import Field
from agent_ama.support.exact import LongDecimal
from agent_ama.support.text import shorten
from agent_ama.vocabulary.calendar import MONTH_NAMES, WEEKDAY_NAMES
from agent_ama.vocabulary.names import name_hints

MAX_CHARACTERS_IN_A_SENTENCE = 80
FIGURE = Field("", "figure")
_MAX_STORED_DECIMALS = 4
ROUND_FROM = 10_000
_NOISE = 1e-12
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?(\+00(:00)?)?")
_INTERVAL = re.compile(r"(?:(\d+) days?,? ?)?(?:(\d+):(\d\d):(\d\d(?:\.\d+)?))?")
_MINUS = re.compile(r"(?<![^\s(\[:])-(?=[$€£¥₹]?\d)")
_SIGNS = {"GBP": "£", "EUR": "€"}  # Unlike $, each stands for one currency.
_TIME_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))


def show_column(field: Field, cells: Sequence[Cell]) -> list[str]:
    """For a table: with the same decimals all the way down, and a blank as a blank."""
    if field.role == "period":
        has_times = any(len(str(c)) > 10 and not _MIDNIGHT.fullmatch(str(c)) for c in cells)
        is_a_moment = has_times and field.grain in ("", "day")
        return [_plain(cell) if is_a_moment else _period(field, cell) for cell in cells]
    if field.unit == "duration" or (field.unit == "seconds" and not _names_its_unit(field)):
        return [_duration(cell) or _plain(cell) for cell in cells]
    if field.role != "figure":
        return list(map(_plain, cells))
    scale = 100 if field.unit == "fraction" else 1
    is_long = any(isinstance(cell, LongDecimal) for cell in cells)
    decimals = None if is_long else _decimals(field, [scale * c for c in cells if is_number(c)])
    return [_figure(field, cell, decimals) if is_number(cell) else _plain(cell) for cell in cells]


def is_written_null(cell: Cell) -> bool:
    """Some exports spell out a blank."""
    return cell in ("NULL", "null")


def show_number(number: Cell) -> str:
    return show_column(FIGURE, [number])[0]


def say(field: Field, cell: Cell) -> str:
    """For a sentence: as exact as in the table, with periods in full."""
    if cell is None or not str(cell).strip():
        return "blank"
    is_a_moment = len(str(cell)) > 10 and str(cell)[10] in " T" and not _MIDNIGHT.match(str(cell))
    if field.role == "period" and not is_a_moment and (period := period_in(field, cell)):
        return period.short_name if period.noun == "year" else period.name
    return shorten(" ".join(show_column(field, [cell])[0].split()), MAX_CHARACTERS_IN_A_SENTENCE)


def say_roughly(field: Field, cell: Cell) -> str:
    """As someone would read a figure out: 817,860 and 3.9 days, with its currency or unit."""
    if field.role != "figure" or not is_number(cell):
        return say(field, cell)
    if field.unit in ("percent", "fraction"):
        percent = cell * (100 if field.unit == "fraction" else 1)
        decimals = 1 if abs(percent) >= 1 else _decimals_for_two_digits(percent)
        return f"{percent:,.{decimals}f}".removesuffix(".0") + "%"
    is_worked_out = field.operation != "stored"
    if is_worked_out and (abs(cell) >= ROUND_FROM or field.unit != "money"):
        decimals = 0 if abs(cell) >= 1_000 else 1 if abs(cell) >= 10 else 2
        cell = round(cell, decimals if abs(cell) >= 0.01 else _decimals_for_two_digits(cell))
    text = say_with_its_unit(field, cell)
    return text if field.unit == "money" else re.sub(r"(?<=\.\d)0\b", "", text)


def say_with_its_unit(field: Field, cell: Cell) -> str:
    if is_number(cell) and field.unit in ("seconds", "minutes", "hours", "days", "years"):
        return f"{show_number(cell)} {field.unit.removesuffix('s' if cell == 1 else '')}"
    text = say(field, cell)
    if not (field.symbol and is_number(cell)):
        return text
    symbol = _SIGNS.get(field.symbol, field.symbol)
    if symbol[-1].isalnum() or len(symbol) > 3:
        return f"{text} {symbol}"
    return f"{'-' * (cell < 0)}{symbol}{text.removeprefix('-')}"


def unbroken(text: str) -> str:
    """With a true minus for each negative number: a page may break a line after a hyphen."""
    text = _MINUS.sub("−", text)
    return re.sub(r"−(?=[$€£¥₹]\d)", "−\u2060", text)  # A joiner keeps it by a currency's sign.


def show_row(fields: Sequence[Field], row: Sequence[Cell]) -> str:
    first, *rest = map(say, fields, row)
    return f"{first} ({', '.join(rest)})" if rest else first


def is_number(cell: Cell) -> TypeGuard[float]:
    return isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell)


def _plain(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15
    return "" if cell is None else str(cell).removesuffix(".0") if is_whole else str(cell)


def _period(field: Field, cell: Cell) -> str:
    if cell is None:
        return ""
    if period := period_in(field, cell):
        return period.short_name
    if field.grain == "hour number" and _plain(cell).isdecimal():
        return f"{int(_plain(cell)):02}:00"
    name = name_in(field, cell) if _plain(cell).isdecimal() else None
    if name and name.weekday:
        return WEEKDAY_NAMES[name.weekday - 2]
    if name and name.month:
        return f"Q{(name.month + 2) // 3}" if name.length == 3 else MONTH_NAMES[name.month - 1]
    return _plain(cell)


def seconds_in(cell: Cell) -> Cell:
    """Those of an interval as an engine writes it. Any other cell stays as it is."""
    if not (parts := _INTERVAL.fullmatch(cell) if cell and isinstance(cell, str) else None):
        return cell
    sizes = (size for size, _ in _TIME_UNITS)
    return sum(float(part or 0) * size for part, size in zip(parts.groups(), sizes, strict=True))


def _duration(cell: Cell) -> str:
    """In its two largest units: "2 min 23 s"."""
    cell = seconds_in(cell)
    if not isinstance(cell, int | float) or not 0 <= cell < math.inf:
        return ""
    if cell < 60:
        return f"{cell:.3g} s"
    (large, first), (small, second) = [unit for unit in _TIME_UNITS if unit[0] <= cell][:2]
    count, rest = divmod(round(cell / small) * small, large)
    return f"{count:,} {first}" + (f" {rest // small} {second}" if rest else "")


def _names_its_unit(field: Field) -> bool:
    return field.operation == "stored" or name_hints(field.name).time_unit == field.unit


def _decimals(field: Field, numbers: Sequence[float]) -> int | None:
    """None where each is best left with its own: they are very small, or very exact."""
    exact = [_decimals_in(number) for number in numbers]
    largest = max(map(abs, numbers), default=0)
    # What is left of 0.1 + 0.2 - 0.3 is no small number, but zero.
    sizes = [abs(number) for number in numbers if abs(number) > _NOISE * largest]
    if not any(exact):
        return 0
    if field.unit == "money" and max(sizes) >= 1:
        return 2
    if field.unit in ("percent", "fraction"):
        return max(exact) if max(exact) <= 2 else max(1, _decimals_for_two_digits(max(sizes)))
    if min(sizes) < 0.01 and max(exact) > _MAX_STORED_DECIMALS:
        decimals = max(_decimals_for_two_digits(min(sizes)), _MAX_STORED_DECIMALS)
        return decimals if decimals <= 5 and largest < 1 else None
    # Up to four decimals are what someone stored; more come from arithmetic.
    is_stored = max(exact) <= _MAX_STORED_DECIMALS and (
        field.operation == "stored" or max(sizes) < 100
    )
    return max(*exact, 2) if is_stored else 2 if max(sizes) >= 1 else 4


def _decimals_in(number: float) -> int:
    fits = (n for n in range(6) if math.isclose(round(number, n), number, rel_tol=1e-12))
    return 0 if isinstance(number, int) else next(fits, 6)


def _decimals_for_two_digits(number: float) -> int:
    return max(0, 1 - math.floor(math.log10(abs(number)))) if number else 0


def _figure(field: Field, number: float, decimals: int | None) -> str:
    if field.unit == "fraction":
        number *= 100
    if decimals is None:
        is_exact = isinstance(number, LongDecimal)
        text = f"{number:,f}".rstrip("0") if is_exact else _alone(number)
    elif isinstance(number, int):  # It may be too long for a float.
        text = f"{number:,}" + ("." + "0" * decimals if decimals else "")
    else:
        text = f"{number:,.{decimals}f}"
        text = text if text.strip("-0.") else text.removeprefix("-")
    if field.unit in ("percent", "fraction"):
        return f"{'+' if field.operation == 'change' and number > 0 else ''}{text}%"
    is_unnamed = field.unit in ("minutes", "hours", "days", "years") and not _names_its_unit(field)
    return f"{text} {field.unit}" if is_unnamed and field.name else text


def _alone(number: float) -> str:
    return f"{number:.4g}" if abs(number) < 1 else show_number(float(number))
