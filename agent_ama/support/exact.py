"""Decimals with more digits than a float holds, and JSON that keeps them."""

import json
from decimal import Decimal
from typing import Any, Self


class LongDecimal(float):
    """A float in arithmetic and to `json.dumps`, which is written out with all of its digits."""

    exact: Decimal

    def __new__(cls, exact: Decimal) -> Self:
        number = super().__new__(cls, exact)
        number.exact = exact
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[Decimal]]:
        return type(self), (self.exact,)

    def __repr__(self) -> str:
        return f"{self.exact:f}".rstrip("0")

    def __format__(self, spec: str) -> str:
        return format(self.exact, spec) if spec else repr(self)

    def is_integer(self) -> bool:
        return False


def as_number(exact: Decimal) -> int | float:
    """The plainest number that loses none of its digits."""
    if not exact.is_finite():
        return float(exact)
    if exact == exact.to_integral_value():
        return int(exact)
    near = float(exact)
    return near if Decimal(repr(near)) == exact else LongDecimal(exact)


def to_json(value: object, *, ensure_ascii: bool = True) -> str:
    """As `json.dumps`, which would write only the float. Keys must be text."""
    if not _has_long_decimal(value):
        return json.dumps(value, ensure_ascii=ensure_ascii)
    if isinstance(value, dict):
        pairs = (
            f"{to_json(key, ensure_ascii=ensure_ascii)}: {to_json(item, ensure_ascii=ensure_ascii)}"
            for key, item in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(to_json(item, ensure_ascii=ensure_ascii) for item in value)}]"
    return repr(value)


def _has_long_decimal(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_long_decimal, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_has_long_decimal, value))
    return isinstance(value, LongDecimal)


def from_json(text: str) -> Any:
    return json.loads(text, parse_float=_fraction)


def _fraction(text: str) -> float:
    return float(text) if repr(float(text)) == text else as_number(Decimal(text))
