"""Salted hashes of some of the data's values, which show whether other data shares them."""

import hashlib
import re
import secrets
from collections import Counter
from dataclasses import replace
from functools import cached_property

from agent_ama.events import Result
from agent_ama.sources.files.derived.period_names import MONTHS
from agent_ama.sources.limits import PROBE
from agent_ama.sources.read_only import Database
from agent_ama.store import Fingerprint

MAX_TABLES, MAX_ROWS, MAX_KEPT = 5, 1_000, 30
_SAMPLING = replace(PROBE, max_rows=MAX_ROWS, max_cell_characters=100)
# The hash of a short secret can be guessed, so these columns are not read at all.
_MAY_BE_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|hash|pin\b|card|cv[vc]|ssn|answer")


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
        return list(filter(None, self._database.probe_each(queries, _SAMPLING)))

    @cached_property
    def _names(self) -> dict[str, Counter[str]]:
        """For each column, its values in words. Numbers, dates and codes tell nothing of whose."""
        found: dict[str, Counter[str]] = {}
        for result in self._results:
            for position, column in enumerate(result.columns):
                texts = [
                    str(row[position]).strip().casefold() for row in result.rows if row[position]
                ]
                words = [
                    text for text in texts if not re.search(r"\d|^$", text) and text not in MONTHS
                ]
                if 2 * len(words) > len(texts):
                    found.setdefault(column.lower(), Counter()).update(words)
        return found

    def fingerprint(self, like: Fingerprint | None = None) -> Fingerprint:
        """A short one to keep; or a full one, to compare with the one that it is `like`."""
        salt, most = (like.salt, None) if like else (secrets.token_hex(16), MAX_KEPT)

        def hashed(text: str) -> str:
            return hashlib.sha256(f"{salt}{text}".encode(errors="replace")).hexdigest()[:10]

        return Fingerprint(
            salt,
            {
                column: sorted(hashed(value) for value, _ in counts.most_common(most))
                for column, counts in self._names.items()
            },
            [column for column, counts in self._names.items() if counts.total() >= 3 * len(counts)],
            [hashed(repr(row)) for result in self._results for row in result.rows[:most]],
        )
