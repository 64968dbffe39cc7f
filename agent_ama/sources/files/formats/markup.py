"""What a workbook shows beyond the values of its cells. Rows and columns count from 0."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_ama.support.text import spoken
from agent_ama.vocabulary.column_words import CODES

Place = tuple[int, int]
HEADER_ROWS = 20
_LITERAL = r'"[^"]*"|\\.|[-() /+]'
_DIGITS_AND_LITERALS = re.compile(rf"(?:[0#]|{_LITERAL})+")


@dataclass
class Markup:
    """`formats` are only those that may make a code of a number.

    `placeholders` are formulas saved with 0 for a result, and `constants` those among them that
    are only a number.
    """

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    indents: dict[Place, int] = field(default_factory=dict)
    formats: dict[Place, str] = field(default_factory=dict)
    placeholders: set[Place] = field(default_factory=set)
    constants: dict[Place, float] = field(default_factory=dict)


def _pattern(code: str) -> str:
    """Excel's format for phone numbers starts with a case for short ones."""
    sections = re.sub(r"\[\$-[^]]*\]", "", code).split(";")
    return sections[-1] if sections[0].startswith(("[<", "[>")) else sections[0]


def makes_a_code(code: str) -> bool:
    """As 00000 and 000-0000 do. A unit after the digits, or a space in the thousands, does not."""
    pattern = _pattern(code)
    if not _DIGITS_AND_LITERALS.fullmatch(pattern) or re.search(r"[0#] ?/ ?[0#]", pattern):
        return False
    digits = re.sub(_LITERAL, "", pattern)
    return digits.startswith("00") or bool(re.search(r'[0#](\\?-|"-")[0#]', pattern))


def has_fixed_decimals(code: str) -> bool:
    return bool(re.fullmatch(r"0\.0+", code))


def is_code_column(cells: Sequence[object]) -> bool:
    """By its name, since 1.10 is as often a price as a version."""
    head = (cell for cell in cells[:HEADER_ROWS] if isinstance(cell, str))
    return any(CODES.search(spoken(cell)) for cell in head)


def as_shown(number: float, code: str) -> str:
    """Empty if the format would hide some of the number."""
    if has_fixed_decimals(code):
        text = f"{number:.{len(code) - 2}f}"
        return text if float(text) == number else ""
    if number < 0 or number != int(number):
        return ""
    pieces = re.findall(rf"[0#]|{_LITERAL}", _pattern(code))
    slots = [position for position, piece in enumerate(pieces) if piece in "0#"]
    digits = str(int(number)).zfill(pieces.count("0"))
    shown = [piece.strip('"').removeprefix("\\") for piece in pieces]
    for slot in reversed(slots):
        taken = len(digits) if slot == slots[0] else 1
        digits, shown[slot] = digits[:-taken], digits[-taken:]
    return "".join(shown).removeprefix("()").strip()
