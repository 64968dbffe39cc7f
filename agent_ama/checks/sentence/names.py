"""Find the names in a text: those of the results' rows and filters, and other stored values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from agent_ama.checks.sentence.mentions import Mention
from agent_ama.checks.sentence.tables import (
    USUAL_KEYS,
    WORD,
    Rows,
    Table,
    dimension_of,
    name_key,
    word_key,
)
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Filter
from agent_ama.support.text import COMMON_WORDS, stems

MAX_NAME_WORDS = 16
MAX_STORED_NAME_WORDS = 6
ELSEWHERE = "a column that no query shows"
"""The dimension of a stored value that has nothing to do with the results."""
_ORDINARY = COMMON_WORDS | {"high", "low", "true", "false", "won", "lost", "open", "full"}


class NameFinder:
    def __init__(self, tables: Sequence[Table], profile: Profile) -> None:
        self._tables, self._profile = tables, profile
        self._dimensions: dict[str, str] = {}
        for table in tables:
            filters = [*table.shape.filters, *(f for c in table.columns for f in c.field.filters)]
            for dimension, keys in _kept_names(filters).items():
                self._dimensions |= dict.fromkeys(keys, dimension)
            for labels in table.labels:
                if labels.field.role != "flag":
                    self._dimensions |= dict.fromkeys(labels.rows, dimension_of(labels.field))
        self._keys_with: dict[str, set[str]] = defaultdict(set)
        for key in self._dimensions:
            for word in key.split():
                self._keys_with[word].add(key)
        columns = (column for table in tables for column in table.columns)
        self._nouns = profile.words.union(*(column.words for column in columns))

    def find(self, text: str) -> Iterator[Mention]:
        """The longest that starts at each word."""
        words, index = list(WORD.finditer(text)), 0
        while index < len(words):
            lengths = range(min(MAX_NAME_WORDS, len(words) - index), 0, -1)
            found = ((n, self._named(text, words[index : index + n])) for n in lengths)
            length, mention = next((pair for pair in found if pair[1]), (1, None))
            yield from filter(None, [mention])
            index += length

    def _named(self, text: str, words: Sequence[re.Match[str]]) -> Mention | None:
        start, end = words[0].start(), words[-1].end()
        written, key = text[start:end], " ".join(word_key(word[0]) for word in words)
        whole = USUAL_KEYS.get(key, key)
        if whole not in self._dimensions and whole.removesuffix("ly") in self._dimensions:
            whole = whole.removesuffix("ly")  # "Remotely" names the row Remote.
        if re.search(r"\n|[a-z]{3}\. [A-Z]", written) and whole not in self._dimensions:
            return None
        if not any(map(str.isalpha, written)):
            is_a_label = whole in self._dimensions and self._is_a_code(text, start, end, whole)
            return self.mention(whole, start, end) if is_a_label else None
        is_distinct = self._is_distinct(text, start, end)
        if whole in self._dimensions:
            is_a_word = len(written) < 3 and written.isascii() and not is_distinct
            noun = stems(" ".join(text[end:].split()[:1]))  # As in "low priority".
            is_distinct |= bool(noun & stems(self._dimensions[whole]))
            if re.match(r"\.( [a-z(]|[^\s\d])", text[end:]):  # As in "Acme Inc. sold most".
                end += 1
            return None if is_a_word else self.mention(whole, start, end, is_sure=is_distinct)
        is_a_name = is_distinct and written[0].isupper()
        if is_a_name and len(words) <= MAX_STORED_NAME_WORDS and (stored := self._stored(written)):
            return self.mention(whole, start, end, stored)
        holders = [
            own for own in self._keys_with.get(key.split()[0], ()) if f" {key} " in f" {own} "
        ]
        if len(holders) == 1 and len(key) > 3 and written.split()[0].lower() not in _ORDINARY:
            return self.mention(holders[0], start, end, is_sure=is_a_name)
        return None

    def _is_distinct(self, text: str, start: int, end: int) -> bool:
        """ "Sales" or "Other" is a name only with its capital, and inside a sentence."""
        written = text[start:end]
        has_a_capital = written[0].isupper() and re.search(r"[\w,(□] ?$", text[:start])
        if len(written) < 3 and written.isascii():
            is_a_title = written.istitle() and text[end : end + 1] == "." and len(written) == 2
            return is_a_title or (
                written.isupper() and written != "I" and bool(has_a_capital or written != "A")
            )
        is_ordinary = written.lower() in _ORDINARY or stems(written) <= self._nouns
        return bool(has_a_capital) or not is_ordinary

    def _is_a_code(self, text: str, start: int, end: int, key: str) -> bool:
        """Digits name a row in "product 103", "#103" and "10-50". Elsewhere they are a figure."""
        if re.search(r"\d[.,]$", text[:start]) or re.match(r"[.,]\d|\s?%", text[end:]):
            return False
        labels = (one for table in self._tables for one in table.labels if key in one.rows)
        nouns = stems(" ".join(f"{one.field.name} {one.field.subject}" for one in labels))
        before = stems(" ".join(text[:start].split()[-1:]))
        is_named = bool(before & nouns) or text[:start].endswith("#")
        return is_named or bool(re.fullmatch(r"\d{5,}|\d+[-–]\d+", text[start:end]))

    def _stored(self, written: str) -> str:
        """The dimension of a stored value that the results do not hold, if it is one."""
        if re.search(r"[;:(]", written) or written.lower() in _ORDINARY:
            return ""
        stored = self._profile.values.exactly(written)
        columns = [held.column for held in stored if len(written) > 3 or held.value == written]
        known = set(self._dimensions.values())
        known |= {dimension_of(one.field) for table in self._tables for one in table.labels}
        is_a_noun = stems(written) <= self._nouns
        return next(
            (c for c in columns if c in known), ELSEWHERE if columns and not is_a_noun else ""
        )

    def mention(
        self, key: str, start: int, end: int, dimension: str = "", *, is_sure: bool = True
    ) -> Mention:
        dimension = dimension or self._dimensions.get(key, ELSEWHERE)
        rows, rules_out = {}, set()
        for table in self._tables:
            own = [
                labels.rows.get(key, Rows())
                for labels in table.labels
                if key in labels.rows or dimension_of(labels.field) == dimension
            ]
            if own:
                rows[table] = Rows().union(*own)
            elif kept := _kept_names(table.shape.filters).get(dimension):
                rows[table] = table.shown if key in kept else Rows()
            for column in table.columns:
                if key not in _kept_names(column.field.filters).get(dimension, {key}):
                    rules_out.add(column)
        return Mention(start, end, dimension, rows, frozenset(rules_out), is_sure)


def _kept_names(filters: Iterable[Filter]) -> dict[str, set[str]]:
    return {
        dimension_of(one.field): set(map(name_key, one.values))
        for one in filters
        if one.field and one.test == "is" and one.field.role in ("label", "text", "code")
        if one.values
    }
