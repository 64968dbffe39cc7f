"""Words that were written for the chat, as a document has them."""

import re
from collections.abc import Callable

from agent_ama.meaning.tables import own_tables
from agent_ama.outputs.plain import printable
from agent_ama.sources.schema import Schema
from agent_ama.support.text import spoken
from agent_ama.vocabulary.calendar import day_in, spelt
from agent_ama.wording.cells import unbroken
from agent_ama.wording.phrase import capitalised

# Neither is part of a file's name, an address or a longer code.
_WORD = re.compile(r"(?<![\w./@-])\w+(?![\w/@-]|\.\w)")
_COMMAND = re.compile(r"(^|: |and )/[a-z]{3,}( [A-Za-z]|\.?$)")
_DAY = re.compile(r"(?<![\w/-])\d{4}-\d\d-\d\d( 00:00:00)?(?![\w/-]| \d\d:)")
MILLION = 1_000_000
_SIZES = ((MILLION**2, "trillion"), (1_000 * MILLION, "billion"), (MILLION, "million"))
_LARGE = re.compile(r"(?<![\w,.])(\d{2,3}|\d(?=,\d{3},))(,\d{3})+(\.\d+)?(?![\w%]|[,.]\d)")
_NETTED = re.compile(r"The sum of .* is the net of positive and negative rows\.")
_TOLD_APART = re.compile(r" The [^.]* tells them apart\.$")


def for_a_reader(note: str) -> str:
    """Less what only helps someone to ask again."""
    note = _TOLD_APART.sub("", without_commands(note))
    return _NETTED.sub("These totals are net: negative entries have been taken off.", note)


def without_commands(text: str) -> str:
    """Hints are kept apart from notes, except in an error and in a note of an earlier release."""
    parts = re.split(r"(?<=[.;]) ", re.sub(r" \(--[a-z][^)]*\)", "", text))
    return re.sub(";$", ".", " ".join(part for part in parts if not _COMMAND.search(part)))


def reader_of(schema: Schema) -> Callable[[str], str]:
    """Spells out days, and such names of tables and columns as `close_value` and `DaysLate`."""
    names = {name for t in schema.tables for name in (t.name, *(c.name for c in t.columns))}
    raw = {name for name in names if " " in spoken(name) and " " not in name}

    # A lone table is named for its file, which may have been called anything.
    only = {t.name for t in own if t.file} if len(own := own_tables(schema)) == 1 else set()

    def word(found: re.Match[str]) -> str:
        if found[0] not in raw:
            return found[0]
        is_first = not found.start() or found.string[: found.start()].endswith(". ")
        said = "the data" if found[0] in only else spoken(found[0])
        return capitalised(said) if is_first else said

    def day(found: re.Match[str]) -> str:
        return spelt(known) if (known := day_in(found[0])) else found[0]

    return lambda text: unbroken(printable(shortened(_DAY.sub(day, _WORD.sub(word, text)))))


def shortened(text: str) -> str:
    """As in "14.6 billion", with as many digits as tell its figures apart. Tables have them all."""

    def value(written: str) -> float:
        return float(written.replace(",", ""))

    numbers = {round(value(found[0])) for found in _LARGE.finditer(text)}
    apart = (n for n in range(3, 7) if len({_short(one, n) for one in numbers}) == len(numbers))
    digits = next(apart, 0)
    return _LARGE.sub(lambda found: _short(value(found[0]), digits), text) if digits else text


def _short(number: float, digits: int) -> str:
    rounded = float(f"{number:.{digits}g}")
    for size, name in _SIZES if number >= MILLION else ():
        if rounded >= size:
            return f"{rounded / size:,g} {name}"
    return f"{number:,.0f}"
