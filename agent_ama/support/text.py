"""Words as people mean and write them, whatever the case, accents or way of joining."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from anyascii import anyascii

# Words that ask rather than name. They never count as a stored value or as a name.
_COMMON = """
a about above across after again against all along alphabetical alphabetically also altogether am
among amount an and another any anyone anything are around as ascending at average based be been
before being below best between bigger biggest both bottom but by calculate called can cannot come
compare compared contain could count currently data database date day days descending describe
details did different display distinct do does done during each earliest either else ever every
exactly except few fewer fewest find first following for found from get give given got greater
greatest group had has have having he her here hers higher highest him his how however i if in
include including information instead into is it its just kind know larger largest last latest
least less let like limit list listed longer longest look lower lowest made make many maximum me
mean meant median minimum month months more most much my name named names near neither never new
newest next no none nor not note nothing now number numbers of off older oldest on once one ones
only or order ordered other others our out over overall own per percent percentage please query
rank recent records result results return row rows same second see she shorter shortest should show
showing shown since smaller smallest so some sorry sort sorted still such sum sure table tables
tell than thank thanks that the their them then there these they third this those three through
time times to today together too top total two type under unfortunately unique until up us use used
using value values very want was way we week were what whats when where whether which while who
whom whose why will with within without would year years yes yet you younger youngest your
"""
COMMON_WORDS = frozenset(_COMMON.split())
NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
"""Text that a float holds exactly: no leading zero, and no more than 15 digits."""
NAMING_WORDS = frozenset({"name", "title"})

_WORD = re.compile(r"[^\W_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def written_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text))


def quoted_phrases(text: str) -> list[str]:
    return re.findall(r"""(?<!\w)["'“‘](.+?)["'”’](?!\w)""", text)


def fold(text: str) -> str:
    """`Côte-de Blaye` and `cote de blaye` fold to the same text."""
    words = " ".join(written_words(text))
    return (words if words.isascii() else anyascii(words)).lower()


@lru_cache(maxsize=20_000)
def spoken(name: str) -> str:
    """`UnitPrice` and `unit_price` are both `unit price`."""
    return " ".join(written_words(_CASE_CHANGE.sub(" ", name))).lower() or name


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def plural(table: str) -> str:
    name = spoken(table.rpartition(".")[2])
    if singular(name) != name or name.endswith(("people", "staff", "children", "data")):
        return name
    if " " in name or name.endswith(("s", "x", "h")):
        return f"{name} rows"
    return re.sub(r"(?<=[^aeiou])y$", "ie", name) + "s"


def pluralised(noun: str) -> str:
    last = re.split(r"[ /-]", noun)[-1]
    if not last.isalpha():
        return f"{noun} values"
    many = "people" if last == "person" else plural(last)
    if not many.isalpha():
        many = f"{last}es" if last.endswith(("s", "x", "ch", "sh")) else f"{last}s"
    return noun.removesuffix(last) + many


def words(name: str) -> str:
    """A heading such as `Growth %` was written for people already."""
    return spoken(name) if re.fullmatch(r"\w+", name) else " ".join(name.split())


def stems(text: str) -> set[str]:
    """The words of a name or a sentence, folded and in the singular."""
    return set(_stems(text) if len(text) < 80 else _stems.__wrapped__(text))


@lru_cache(maxsize=20_000)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(singular, fold(_CASE_CHANGE.sub(" ", text)).split()))


def topic_words(text: str) -> set[str]:
    return stems(text) - _COMMON_STEMS


# "order" asks for sorting, but it is also what half of all businesses keep a table of.
_COMMON_STEMS = {singular(word) for word in COMMON_WORDS} - {"order"}


def is_own_name(column: str, table: str) -> bool:
    """In Products, `Name` and `ProductName` name the product itself; `SupplierName` does not."""
    words = stems(column)
    return bool(words & NAMING_WORDS) and words <= NAMING_WORDS | stems(table)


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """Equal for `Order Details`, `order_detail` and `OrderDetails`."""
    return singular(fold(name).replace(" ", ""))


def shorten(text: str, max_characters: int) -> str:
    return text if len(text) <= max_characters else text[: max_characters - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unique_names(names: Sequence[str]) -> list[str]:
    taken: dict[str, str] = {}
    for position, name in enumerate(names, 1):
        base = candidate = name or f"column_{position}"
        number = 1
        while candidate.lower() in taken:
            number += 1
            candidate = f"{base}_{number}"
        taken[candidate.lower()] = candidate
    return list(taken.values())


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if items[1:] else "".join(items)


def estimate_tokens(text: str) -> int:
    """On the high side: digits and punctuation cost more than prose, other scripts more still."""
    pieces = re.findall(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|\d{1,3}|[^ ]", text)
    return len(pieces) + (len(text.encode(errors="replace")) - len(text)) // 2
