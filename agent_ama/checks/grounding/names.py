"""Find the names in a text: those of the results' rows, and other stored values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ama.checks.grounding.mentions import Mention
from agent_ama.checks.grounding.tables import SAME_COUNTRY, WORD, ResultTable, word_key
from agent_ama.checks.grounding.vocabulary import CODES
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import COMMON_WORDS, stems

MAX_NAME_WORDS = 16
# The point of "Acme Inc. sold most" ends no sentence.
_GOES_ON = re.compile(r"\.(?: [a-z(]|[^\s\d*])")


class NameFinder:
    """Finds the results' names in a text, and `strangers`: stored values that they do not hold."""

    def __init__(self, tables: Sequence[ResultTable], profile: Profile) -> None:
        self._tables = tables
        self._profile = profile
        self._dimensions: dict[str, str] = {}
        for table in tables:
            for column, names in table.labels.items():
                self._dimensions = dict.fromkeys(names, column) | self._dimensions
        for table in tables:
            of_columns = {key: "column" for measure in table.measures for key in measure.names}
            self._dimensions = of_columns | table.filter_names | self._dimensions
        self._by_word: dict[str, set[str]] = defaultdict(set)
        for key in self._dimensions:
            for word in key.split():
                self._by_word[word].add(key)
        self._codes = {
            word: key
            for code, words in CODES.items()
            for key in (code, *words.split())
            if key in self._dimensions
            for word in words.split()
        }
        self.strangers: list[Mention] = []

    def find(self, text: str) -> Iterator[Mention]:
        words = list(WORD.finditer(text))
        keys = [word_key(word[0]) for word in words]
        index = 0
        while index < len(words):
            length, mention = self._longest(text, words[index:][:MAX_NAME_WORDS], keys[index:])
            if mention and _GOES_ON.match(text, mention.end):
                mention = replace(mention, end=mention.end + 1)
            if mention and mention.dimension:
                yield mention
            elif mention:
                self.strangers.append(mention)
            index += length

    def _longest(
        self, text: str, words: list[re.Match[str]], keys: list[str]
    ) -> tuple[int, Mention | None]:
        start = words[0].start()
        for length in range(len(words), 0, -1):
            end = words[length - 1].end()
            written, key = text[start:end], " ".join(keys[:length])
            key = SAME_COUNTRY.get(key, key)
            if written.lower() in self._codes:
                return length, self.mention(self._codes[written.lower()], start, end)
            if key in self._dimensions and self._is_meant(key, text, start, end):
                return length, self.mention(key, start, end)
            if length <= 6 and self._is_stored(written, key):
                return length, Mention(start, end, "", key=key)
            holders = [k for k in self._by_word.get(keys[0], ()) if length <= 3 and key in k]
            if len(holders) == 1 and self._is_part_of_a_name(written, key, holders[0]):
                return length, self.mention(holders[0], start, end)
        return 1, None

    def _is_meant(self, key: str, text: str, start: int, end: int) -> bool:
        """A label such as 7, IN or Other is usually just a number or a word."""
        written = text[start:end]
        if re.fullmatch(r"[\d ]+", key):
            if re.search(r"\d[.,]$", text[:start]) or re.match(r"[.,]\d|\s?%", text[end:]):
                return False
            tables = " ".join(table.name for table in self._profile.schema.tables)
            column = stems(f"{self._dimensions[key]} {tables} id no number")
            before = stems(" ".join(text[:start].split()[-1:]))
            is_named = bool(before & column) or text[:start].endswith("#")
            return is_named or len(key) > 4 or not re.fullmatch(r"[\d.,]+", written)
        if written.lower() in COMMON_WORDS - {"total"} or (len(key) <= 2 and key.isascii()):
            is_first = not re.search(r"[\w,] $", text[:start])
            is_a_word = written.istitle() and written.lower() in COMMON_WORDS
            is_spelt_so = written.isupper() or len(key) > 2 or self._is_a_cell(written)
            return written[0].isupper() and is_spelt_so and not (is_first and is_a_word)
        return True

    def _is_a_cell(self, written: str) -> bool:
        cells = (cell for table in self._tables for row in table.rows for cell in row)
        return any(cell in (written, f"{written}.") for cell in cells)

    def _is_part_of_a_name(self, written: str, key: str, name: str) -> bool:
        is_whole_words = f" {key} " in f" {name} "
        return is_whole_words and len(key) > 3 and written[0].isupper() and self._is_rare(written)

    def _is_rare(self, written: str) -> bool:
        words = stems(written) - self._profile.words - COMMON_WORDS
        return written.lower() not in COMMON_WORDS and any(word.isalpha() for word in words)

    def _is_stored(self, written: str, key: str) -> bool:
        # In lower case, a single word that happens to be stored somewhere is just a word.
        if (written.islower() and " " not in written) or re.search(r"[,;:]|\. ", written):
            return False
        stored = self._profile.values.exactly(key if key in SAME_COUNTRY else written)
        if len(written) <= 3 and written.isascii():
            stored = [held for held in stored if held.value == written and len(written) > 1]
        return bool(stored) and self._is_rare(written)

    def mention(self, key: str, start: int, end: int) -> Mention:
        dimension = self._dimensions[key]
        rows = {}
        for table in self._tables:
            held = [names[key] for names in table.labels.values() if key in names]
            if held:
                rows[table] = frozenset().union(*held)
            elif key in table.filter_names:
                rows[table] = frozenset(table.shown)
            elif dimension in table.labels or dimension in table.filter_names.values():
                rows[table] = frozenset()
        named = {m for table in self._tables for m in table.measures if m.names}
        columns = frozenset(measure for measure in named if key in measure.names)
        others = frozenset(named - columns if columns else ())
        return Mention(start, end, dimension, rows, columns, others, key)
