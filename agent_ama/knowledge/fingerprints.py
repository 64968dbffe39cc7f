"""Salted hashes of some of the data's values, which show whether other data shares them."""

import hashlib
import re
import secrets
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import groupby

from agent_ama.events import Result
from agent_ama.knowledge.shapes import is_telling
from agent_ama.sources.files.derived.part_names import is_counter
from agent_ama.sources.limits import PROBE
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Fingerprint
from agent_ama.support.text import spoken
from agent_ama.vocabulary.calendar_words import FOLDED_MONTHS
from agent_ama.vocabulary.column_words import CUSTOMERS, ID_ENDING

MAX_TABLES, MAX_ROWS, MAX_KEPT = 5, 1_000, 30
MANY = 8
_SAMPLING = replace(PROBE, max_rows=MAX_ROWS, max_cell_characters=100)
# The hash of a short secret can be guessed, so these columns are not read at all.
_MAY_BE_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|hash|pin\b|card|cv[vc]|ssn|answer")
_OTHER_PARTY = re.compile(
    r"^(payer|payee|debtor|creditor|supplier|vendor|tenant|company|account name|"
    rf"(bill|billed|sold|invoiced) to){ID_ENDING}"
)


@dataclass(frozen=True)
class Likeness:
    """What the values say of whose data it is.

    Any two firms may have regions, statuses, countries or products in common. So those can only
    speak against, by being among the `disagreeing` columns.
    """

    disagreeing: frozenset[str]
    has_its_rows: bool
    has_its_customers: bool


@dataclass(frozen=True)
class _Overlap:
    """Of the `most` values that a column could share with the commonest of another's, how many
    are `shared`. `shared_at_all` counts the rarer ones too, where those were kept.
    """

    column: str
    values: list[str]
    shared: int
    most: int
    shared_at_all: int

    @property
    def is_of_customers(self) -> bool:
        return bool(CUSTOMERS.match(spoken(self.column)))

    @property
    def has_only_strangers(self) -> bool:
        """One name among dozens is "Cash sale" or "Unknown", which any firm has."""
        return self.shared_at_all <= (1 if self.most > 2 * MANY else 0)

    @property
    def agrees(self) -> bool:
        return 2 * self.shared >= self.most

    @property
    def disagrees(self) -> bool:
        """Values that come back within a file come back in the next, yet hardly any has."""
        # One day's file has its own day or status throughout.
        is_a_label = len({*self.values}) == 1 and not is_telling(self.column)
        return 5 * self.shared < self.most and _come_back(self.values) and not is_a_label


def _names_parties(column: str) -> bool:
    """Those whom a business deals with. Unlike remarks or products, not all are new each week."""
    return bool(CUSTOMERS.match(spoken(column)) or _OTHER_PARTY.match(spoken(column)))


def _come_back(values: list[str]) -> bool:
    """A customer who is only on the lines of one order, one below the other, has not."""
    runs = [value for value, _ in groupby(values)]
    are_lines = len(runs) > MAX_KEPT / 2 and runs != sorted(runs)
    distinct = len({*values})
    return len(runs if are_lines else values) - distinct >= max(2, distinct / 2)


class Sample:
    """The first rows of the widest tables, read when they are first needed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @cached_property
    def _results(self) -> list[Result]:
        quote, queries = self._database.quote, []
        tables = [t for t in self._database.known_schema.tables if not (t.is_view or t.covered_by)]
        for table in sorted(tables, key=lambda table: -len(table.columns))[:MAX_TABLES]:
            names = (c.name for c in table.columns if not _MAY_BE_SECRET.search(c.name))
            listed = ", ".join(map(quote, sorted(names, key=str.lower)))
            queries.append(f"SELECT {listed} FROM {quote(table.name)} LIMIT {MAX_ROWS}")
        return [one for one in self._database.probe_each(queries, _SAMPLING) if one and one.rows]

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        """The values of each column that most rows fill with words."""
        found: dict[str, list[str]] = {}
        for result in self._results:
            for position, column in enumerate(result.columns):
                cells = (row[position] for row in result.rows)
                words = [text for c in cells if isinstance(c, str) and (text := _words_in(c))]
                if 2 * len(words) > len(result.rows):
                    found.setdefault(column, []).extend(words)
        return found

    def fingerprint(self) -> Fingerprint:
        """Each column's values run from the commonest to the rarest."""
        salt = secrets.token_hex(16)
        commonest = {
            column.lower(): Counter(words).most_common(
                MAX_ROWS if _names_parties(column) else MAX_KEPT
            )
            for column, words in self._words.items()
        }
        return Fingerprint(
            salt,
            {name: [_hashed(salt, v) for v, _ in top] for name, top in commonest.items()},
            [_hashed(salt, repr(row)) for one in self._results for row in one.rows[:MAX_KEPT]],
        )

    def likeness_to(self, old: Fingerprint) -> Likeness:
        overlaps = []
        for column, words in self._words.items():
            if then := old.values.get(column.lower()):
                now = {_hashed(old.salt, word) for word in {*words}}
                usual = {*then[:MAX_KEPT]}
                shared, most = len(usual & now), min(len(usual), len(now))
                overlaps.append(_Overlap(column, words, shared, most, len(now & {*then})))
        # Where it has customers they decide, since campaigns and the like may well be new.
        customers = [one for one in overlaps if one.is_of_customers]
        agreeing = [one for one in customers if one.agrees and one.shared > 1]
        judged = customers if agreeing else overlaps
        disagreeing = [one for one in judged if one.disagrees]
        parties = customers or [one for one in overlaps if _names_parties(one.column)]
        if all(one.has_only_strangers for one in parties):
            disagreeing += parties
        return Likeness(
            disagreeing=frozenset(one.column.lower() for one in disagreeing),
            has_its_rows=self._has_rows_of(old),
            has_its_customers=any(one.shared >= MANY for one in agreeing),
        )

    def _has_rows_of(self, old: Fingerprint) -> bool:
        """In every table, since two firms may have the same list of countries beside their own."""
        kept, telling = {*old.rows}, 0
        for result in self._results:
            rows = {repr(row): row for row in result.rows}
            shared = [row for text, row in rows.items() if _hashed(old.salt, text) in kept]
            if len(shared) < min(MANY, len(rows) / 2, len(kept) / 2):
                return False
            # Rows such as (North, Paid, 1) recur by chance, within a file as between two.
            if len(rows) >= 0.9 * len(result.rows):
                telling += sum(any(map(_is_a_figure, row)) for row in shared if row[2:])
        return telling > 1


def _is_a_figure(cell: object) -> bool:
    """Two copies of one blank form have their labels and zeros in common."""
    return isinstance(cell, int | float | Decimal) and cell not in (0, 1)


def _words_in(cell: str) -> str:
    """Numbers, dates and codes tell nothing of whose data it is."""
    text = cell.strip().casefold()
    if re.search(r"\d", text):
        return " ".join(word for word in text.split() if word.isalpha() and not is_counter(word))
    return "" if text in FOLDED_MONTHS else text


def _hashed(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode(errors="replace")).hexdigest()[:10]
