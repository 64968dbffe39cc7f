"""The keys of a link that match nothing, and what each may be a misspelling of."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from agent_ama.events import Cell
from agent_ama.profile.profiler import Profile
from agent_ama.sources.collations import key_matches
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import fold

_LETTERS_FOR_A_SLIP = 6
_ENFORCING = ("postgres",)


@dataclass(frozen=True)
class Unmatched:
    """So many `rows` have this key, which the parent lacks. It has one spelt `nearly` so."""

    value: Cell
    rows: int
    nearly: str | None = None


def matches_nothing(database: Database, link: ForeignKey, alias: str) -> str:
    """SQL for the rows of the child, under that alias, whose key is not in the parent."""
    quote = database.quote
    own = [f"{alias}.{quote(name)}" for name in link.columns]
    filled = " AND ".join(f"{column} IS NOT NULL" for column in own)
    if database.dialect == "sqlite":  # It would scan the parent again for each row.
        theirs = list(map(quote, link.parent_columns))
        known = " AND ".join(f"{name} IS NOT NULL" for name in theirs)
        parents = f"SELECT {', '.join(theirs)} FROM {quote(link.parent)} WHERE {known}"
        return f"{filled} AND ({', '.join(own)}) NOT IN ({parents})"
    match = key_matches(database, link, lambda name: f"{alias}.{quote(name)}", "its_parent")
    return (
        f"{filled} AND NOT EXISTS (SELECT 1 FROM {quote(link.parent)} AS its_parent WHERE {match})"
    )


def unmatched_keys(link: ForeignKey, profile: Profile) -> list[Unmatched]:
    """The commonest first. Empty too if the link has several columns, or counting took too long."""
    database, quote = profile.database, profile.database.quote
    child = profile.column((link.table, link.columns[0]))
    parent = profile.column((link.parent, link.parent_columns[0]))
    is_enforced = database.dialect in _ENFORCING and link in profile.schema.foreign_keys
    is_whole = child.complete and set(child.values) <= set(parent.values)
    if link.columns[1:] or is_enforced or is_whole or "secret" in (child.kind, parent.kind):
        return []
    key = f"t.{quote(link.columns[0])}"
    found = database.probe(
        f"SELECT {key}, COUNT(*) FROM {quote(link.table)} AS t "
        f"WHERE {matches_nothing(database, link, 't')} GROUP BY {key} ORDER BY 2 DESC, 1"
    )
    rows = [row for row in found.rows if str(row[0]).strip()] if found else []
    nearly = near_spellings((value for value, _ in rows), parent.texts)
    return [Unmatched(value, int(count or 0), nearly.get(value)) for value, count in rows]


def near_spellings(values: Iterable[Cell], known: Sequence[str]) -> dict[Cell, str]:
    """For each value, the only known one that differs just in spaces, case, marks or a slip.

    Digits are never slips: A101 is not A102. Nor is the last letter of "Plan A".
    """
    texts = [value for value in values if isinstance(value, str)]
    keys = [_squashed(text) for text in known] if texts else []
    found: dict[Cell, str] = {}
    for text in texts:
        key = _squashed(text)
        slips = min(len(key) // _LETTERS_FOR_A_SLIP, 2)
        near = process.extract(key, keys, scorer=DamerauLevenshtein.distance, score_cutoff=slips)
        fitting = [
            (distance, known[at])
            for _, distance, at in near
            if not distance or _marks_in(known[at]) == _marks_in(text)
        ]
        if fitting and [distance for distance, _ in fitting].count(fitting[0][0]) == 1:
            found[text] = fitting[0][1]
    return found


def _squashed(text: str) -> str:
    return fold(text).replace(" ", "")


def _marks_in(text: str) -> list[str]:
    """The numbers and lone letters that tell one of a range from the next."""
    return re.findall(r"\d+|\b[a-z]{1,2}\b", fold(text))
