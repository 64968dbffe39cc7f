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

    return lambda text: unbroken(printable(_DAY.sub(day, _WORD.sub(word, text))))
