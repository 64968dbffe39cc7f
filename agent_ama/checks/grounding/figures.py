"""Read the figures in a sentence, and decide which of them a set of numbers can account for."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

MAX_COMBINED = 6

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9,
           "trillion": 1e12}  # fmt: skip
_DIGITS = re.compile(
    r"(?P<minus>(?<![\w)%])[-−](?=[$€£]?\d))?[$€£]?"
    r"(?P<digits>\d{1,3}(?:[,\u202f\u00a0]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)?(?P<percent>\s?(?:%|per ?cent))?",
    re.IGNORECASE,
)
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: number for number, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * number for number, word in enumerate(_TENS.split())
}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_ANY_WORD = "|".join([*NUMBER_WORDS, *(f"{word}s?" for word in _MULTIPLES)])
_SPELT = re.compile(rf"\b(?:{_ANY_WORD})(?:[ -](?:and )?(?:{_ANY_WORD}))*\b", re.IGNORECASE)
_PROPORTIONS = {"half": 0.5, "twice": 2, "doubled": 2, "tripled": 3}
_ROUGHLY = re.compile(r"(about|around|roughly|approximately|nearly|almost|~|≈)\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class Figure:
    """`slack` is how far the true value may be from `value` and still be written as `text`."""

    text: str
    value: float
    slack: float = 0
    is_percent: bool = False

    def fits(self, number: float) -> bool:
        # "fell by 5" is a fair way to say -5, but -5 is no way to say 5.
        number = abs(number) if self.value >= 0 else number
        return abs(number - self.value) <= self.slack + abs(number) * 1e-12


def figures_in(text: str) -> Iterator[Figure]:
    for found in _DIGITS.finditer(text):
        digits = re.sub(r"[^\d.]", "", found["digits"])
        scale = _SCALES.get((found["scale"] or "").lower(), 1)
        unit = 10.0 ** -len(digits.partition(".")[2])
        if "." not in digits and _ROUGHLY.search(text[: found.start()]):
            unit = 10.0 ** min(len(digits) - len(digits.rstrip("0")), len(digits) - 1, 15)
        value = float(digits) * scale * (-1 if found["minus"] else 1)
        yield Figure(found[0].strip(), value, unit * scale / 2, bool(found["percent"]))
    rest = _DIGITS.sub(" ", text)
    for found in _SPELT.finditer(rest):
        # "The one with most orders" counts nothing.
        is_pronoun = found[0].lower() == "one" and not re.search(
            r"\b(only|just|exactly|is|was|has|have|had)\s+$", rest[: found.start()], re.IGNORECASE
        )
        if not is_pronoun:
            yield Figure(found[0], _spelt_value(found[0]))
    for word in re.findall(rf"\b({'|'.join(_PROPORTIONS)})\b", rest.lower()):
        yield Figure(word, _PROPORTIONS[word], _PROPORTIONS[word] / 20)


def _spelt_value(words: str) -> float:
    total = current = 0.0
    for word in re.findall(_ANY_WORD.replace("|", r"\b|") + r"\b", words.lower()):
        if word in NUMBER_WORDS:
            current += NUMBER_WORDS[word]
        elif (multiple := _MULTIPLES[word.removesuffix("s")]) < 1000:
            current = (current or 1) * multiple
        else:
            total, current = total + (current or 1) * multiple, 0
    return total + current


class Numbers:
    """What the evidence states, and what simple arithmetic makes of it."""

    def __init__(self) -> None:
        self._plain: set[float] = set()
        self._percents: set[float] = set()

    def add(self, numbers: Iterable[float]) -> None:
        for number in filter(math.isfinite, numbers):
            self._plain.add(number)
            self._percents |= {number, number * 100} if abs(number) <= 1 else {number}

    def add_series(self, numbers: Sequence[float]) -> None:
        """A whole column: its total, its mean and each value's share."""
        if numbers:
            total = sum(numbers)
            self.add([total, total / len(numbers)])
            if total and len(numbers) <= MAX_COMBINED:
                self._percents |= {number / total * 100 for number in numbers}

    def add_pairs(self, numbers: Sequence[float]) -> None:
        """Only among a few numbers: among many, some pair would account for anything."""
        for one, other in permutations(numbers if len(numbers) <= MAX_COMBINED else (), 2):
            self._plain |= {one + other, one - other}
            if other:
                self._plain.add(one / other)
                self._percents |= {one / other * 100, (one - other) / other * 100}

    def account_for(self, figure: Figure) -> bool:
        return any(map(figure.fits, self._percents if figure.is_percent else self._plain))
