"""Words for one expression, with how tightly they hold together, so that brackets fall right."""

from dataclasses import dataclass
from enum import IntEnum


class Binding(IntEnum):
    OR = 0
    AND = 1
    TEST = 2  # price is over 5
    CLAUSE = 3  # price, rounded
    SUFFIX = 4  # price as text
    SUM = 5
    PRODUCT = 6
    TIGHT = 7  # the total price


@dataclass(frozen=True)
class Phrase:
    text: str
    binding: Binding = Binding.TIGHT

    def within(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
