"""Strike known values out of text, however a sentence or a label has respelt them."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from agent_ama.profile.secret_values import Secret
from agent_ama.support.text import NUMBER
from agent_ama.vocabulary.amounts import CURRENCY_SIGNS

MIN_CHARACTERS = 3
MIN_CHARACTERS_OF_A_START = 6
MIN_DIGITS = 12  # A shorter number may as well be a figure.
_WORD = re.compile(r"[^\W_]+")
_FIGURE = re.compile(
    r"(?<!\w)(?<!\d[.,])"
    rf"(?:\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+\.\d+|(?<=[{CURRENCY_SIGNS}])\d+)"
    r"(?![.,]?\d)"
)
_IN_A_LIST = re.compile(r"(?i)\bIN\s*\([^()]*$")


def _key(text: str) -> str:
    return "".join(_WORD.findall(text)).casefold()


def _is_of(figure: re.Match[str], found: Secret) -> bool:
    """Whether it is a short run of digits, some of which are the figure's."""
    is_short = re.fullmatch(r"[\d., ]+", found.text) and len(_key(found.text)) < MIN_DIGITS
    return bool(is_short) and found.start < figure.end() and figure.start() < found.end


class KnownValues:
    """`tulip-garden` is found as "Tulip garden" and as "tulip-gar…", and 4821 as "4,821".

    If `is_exact`, a value is found only as it is spelt. It is never found inside a word,
    nor inside a figure: 2,968.05 is not the card that ends in 2968.
    """

    def __init__(self, values: Iterable[str], *, is_exact: bool = False) -> None:
        self._is_exact = is_exact
        self._spellings: dict[str, list[str]] = {}
        self._of_signs: list[str] = []
        for value in {value.removesuffix("…") for value in values}:
            if len(key := _key(value)) >= MIN_CHARACTERS:
                self._spellings.setdefault(key, []).append(value)
            elif len(value) > MIN_CHARACTERS and len(key) < len(value) / 2:
                self._of_signs.append(value)
        self._keys = sorted(self._spellings)
        spelt = (value for values in self._spellings.values() for value in values)
        self._numbers = {abs(float(value)) for value in spelt if NUMBER.fullmatch(value)}

    def find(self, text: str) -> Iterator[Secret]:
        found = list(self._anywhere(text))
        for figure in _FIGURE.finditer(text) if found else ():
            inside = [one for one in found if _is_of(figure, one)]
            if not inside or self._is_a_list(figure, inside):
                continue
            found = [one for one in found if one not in inside]
            if float(figure[0].replace(",", "")) in self._numbers:
                found.append(Secret(figure.start(), figure[0], "key"))
        yield from found

    def _is_a_list(self, figure: re.Match[str], inside: Sequence[Secret]) -> bool:
        """123,456 may be two values, as in a query."""
        parts = figure[0].split(",")
        is_each = bool(parts[1:]) and set(parts) <= {one.text for one in inside}
        return is_each or bool(_IN_A_LIST.search(figure.string, 0, figure.start()))

    def _anywhere(self, text: str) -> Iterator[Secret]:
        for value in self._of_signs:
            for found in re.finditer(re.escape(value), text):
                yield Secret(found.start(), value, "key")
        words = list(_WORD.finditer(text)) if self._keys else []
        for first, word in enumerate(words):
            key = ""
            for last in range(first, len(words)):
                key += words[last][0].casefold()
                if not self._starts_a_value(key):
                    break
                yield from self._at(text, word.start(), words[last].end(), key)

    def _starts_a_value(self, key: str) -> bool:
        at = bisect_left(self._keys, key)
        return at < len(self._keys) and self._keys[at].startswith(key)

    def _at(self, text: str, start: int, end: int, key: str) -> Iterator[Secret]:
        for value in self._spellings.get(key, ()):  # With any signs that it starts or ends in.
            found = text.find(value, max(0, end - len(value)), start + len(value))
            if found >= 0:
                yield Secret(found, value, "key")
        is_cut = len(key) >= MIN_CHARACTERS_OF_A_START and "…" in text[end : end + 2]
        if is_cut or (key in self._spellings and not self._is_exact):
            yield Secret(start, text[start:end], "key")
