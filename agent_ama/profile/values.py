"""Find the stored values that a question names, forgiving case, accents and typing slips."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from operator import itemgetter
from typing import TypedDict

from rapidfuzz import process
from rapidfuzz.distance import OSA

from agent_ama.corrections import ColumnRef
from agent_ama.profile.columns import MAX_VALUE_CHARACTERS, ColumnProfile
from agent_ama.support.text import (
    COMMON_WORDS,
    fold,
    is_own_name,
    quoted_phrases,
    singular,
    stems,
    topic_words,
    written_words,
)

MAX_PHRASE_WORDS = 8
MAX_MATCHES = 6
MAX_QUESTION_WORDS = 80
_MAX_VALUES_SHARING_A_WORD = 2
_MIN_UNMARKED_SLIP_LETTERS = 8
YES, NO = ("t", "y", "yes", "true", "1"), ("f", "n", "no", "false", "0")
_PAIRS = tuple(map(set, zip(YES, NO, strict=True)))


@dataclass(frozen=True)
class Stored:
    table: str
    column: str
    value: str


@dataclass(frozen=True)
class Match:
    """`exact` is false for a slip or part of a value; `marked` words had quotes or capitals."""

    words: str
    stored: tuple[Stored, ...]
    exact: bool
    marked: bool
    is_near: bool = False
    """It only resembles the words, as against a yes that they imply."""


class Index(TypedDict):
    """Plain lists, which are quick to keep and to load.

    `keys` are the folded values, sorted. Each has a place: its position among its column's values,
    times the number of `columns`, plus that column's number. `flags` hold each flag's yes.
    """

    columns: list[ColumnRef]
    keys: list[str]
    places: list[int]
    flags: list[tuple[str, str, str]]


def is_a_flag(held: ColumnProfile) -> bool:
    return held.complete and {text.lower() for text in held.texts} in _PAIRS


def index_values(contents: Mapping[ColumnRef, ColumnProfile]) -> Index:
    flags = [
        (*ref, next(text for text in held.texts if text.lower() in YES))
        for ref, held in contents.items()
        if is_a_flag(held)
    ]
    columns = [ref for ref, held in contents.items() if held.kind == "text"]
    entries = [
        (key, position * len(columns) + number)
        for number, ref in enumerate(columns)
        for position, value in enumerate(contents[ref].values)
        if isinstance(value, str) and len(value) <= MAX_VALUE_CHARACTERS and (key := fold(value))
    ]
    entries.sort(key=itemgetter(0))
    keys, places = [key for key, _ in entries], [place for _, place in entries]
    return Index(columns=columns, keys=keys, places=places, flags=flags)


class ValueIndex:
    def __init__(
        self, index: Index, column: Callable[[ColumnRef], ColumnProfile], schema_words: set[str]
    ) -> None:
        self._index, self._keys = index, index["keys"]
        self._column = column
        self._schema_words = schema_words
        self._flags = [
            (topic_words(name) - stems(table) - {"yn", "flag"}, Stored(table, name, yes))
            for table, name, yes in index["flags"]
        ]
        self._with_initial = cache(self._find_with_initial)
        self._with_word = cache(self._find_with_word)

    def _find_with_initial(self, initial: str) -> list[str]:
        start, end = (bisect_left(self._keys, chr(ord(initial) + step)) for step in (0, 1))
        return list(dict.fromkeys(self._keys[start:end]))

    def _find_with_word(self, word: str) -> list[str]:
        keys = dict.fromkeys([key for key in self._keys if word in key])
        return [key for key in keys if 0 < key.count(" ") < 5]

    def _stored_as(self, key: str) -> list[Stored]:
        columns, found = self._index["columns"], []
        start, end = bisect_left(self._keys, key), bisect_right(self._keys, key)
        for place in self._index["places"][start:end]:
            position, number = divmod(place, len(columns))
            table, name = columns[number]
            found.append(Stored(table, name, str(self._column((table, name)).values[position])))
        return found

    def count_with_word(self, word: str) -> int:
        """How many short values of several words have this one, as "Oak table" has "table"."""
        return sum(word in stems(key) for key in self._with_word(word))

    def shared_start(self, word: str) -> Stored | None:
        """A word with which several names begin, as a brand is; spelt as they have it."""
        # The keys are sorted, and "!" is the character after a space.
        start, end = (bisect_left(self._keys, word + after) for after in " !")
        keys = list(dict.fromkeys(self._keys[start:end]))
        # A letter or two is the prefix of a code, or the end of "customer's".
        if len(word) < 3 or len(keys) <= _MAX_VALUES_SHARING_A_WORD:
            return None
        stored = self._stored_as(keys[0])[0]
        spelt = (one for one in written_words(stored.value) if fold(one) == word)
        return replace(stored, value=next(spelt, word))

    def exactly(self, text: str) -> list[Stored]:
        return self._stored_as(fold(text))

    def nearly(self, text: str) -> list[Stored]:
        """Values one slip away (two, in long text). Digits are never slips: A101 is not A102."""
        key = fold(text)
        if len(key) < 5:
            return []
        near = process.extract(
            key,
            self._with_initial(key[0]),
            scorer=OSA.distance,
            score_cutoff=1 + (len(key) > 11),
        )
        digits = re.findall(r"\d", key)
        return [
            stored
            for other, distance, _ in near
            if distance == near[0][1] and re.findall(r"\d", other) == digits
            for stored in self._stored_as(other)
        ]

    def look_up(self, question: str) -> list[Match]:
        asked = stems(question)
        # "official" is how people say IsOfficial = 'T'.
        flags = [
            Match(" ".join(sorted(name)), (yes,), exact=False, marked=False)
            for name, yes in self._flags
            if name and name <= asked
        ]
        matches = [replace(m, stored=_likeliest(m.stored, asked)) for m in self._phrases(question)]
        return sorted(matches + flags, key=lambda match: not match.marked)[:MAX_MATCHES]

    def _phrases(self, question: str) -> Iterator[Match]:
        """Longer phrases and exact spellings go first, and each word is used once."""
        # Capitals single out a name only where the rest is not in capitals too.
        shouted = question.isupper() and " " in question
        words = written_words(question.lower() if shouted else question)[:MAX_QUESTION_WORDS]
        quoted = set(map(fold, quoted_phrases(question)))
        used: set[int] = set()
        for exact, span in product((True, False), _spans(len(words))):
            phrase = " ".join(words[span.start : span.stop])
            in_quotes = fold(phrase) in quoted
            marked = in_quotes or any(words[i][0].isupper() for i in span if i)
            if used.intersection(span) or not (
                in_quotes or self._could_name_a_value(phrase, marked)
            ):
                continue
            found = self._spelt_as(phrase, in_quotes) if exact else self._resembling(phrase, marked)
            if found:
                used.update(span)
                yield Match(phrase, tuple(found), exact, marked, is_near=not exact)

    def _could_name_a_value(self, phrase: str, marked: bool) -> bool:
        words = [word for word in fold(phrase).split() if word not in COMMON_WORDS]
        if not words:
            return marked and (" " in phrase or (phrase.isupper() and len(phrase) > 1))
        if all(word.isdigit() for word in words):
            return False
        return marked or not {singular(word) for word in words} <= self._schema_words

    def _spelt_as(self, phrase: str, in_quotes: bool) -> list[Stored]:
        stored = self.exactly(phrase)
        if len(phrase) <= 3 and not in_quotes:
            # Short codes collide with ordinary words: "age" and "car" are not AGE and CAR.
            return [s for s in stored if phrase.isupper() or not s.value.strip().isupper()]
        return stored

    def _resembling(self, phrase: str, marked: bool) -> list[Stored]:
        words = fold(phrase).split()
        if not words or words[-1] in COMMON_WORDS or stems(phrase) <= self._schema_words:
            return []
        near = self.nearly(phrase)
        # "Asian" is a form of Asia rather than a slip for Asan.
        forms = [s for s in near if _is_a_form_of(fold(phrase), fold(s.value))]
        # Most short ordinary words are one letter away from some town or surname.
        if forms or (near and (marked or len(phrase) >= _MIN_UNMARKED_SLIP_LETTERS)):
            return forms or near
        if not marked or len(phrase) <= 3:
            return []
        part = f" {fold(phrase)} "
        containing = [key for key in self._with_word(max(words, key=len)) if part in f" {key} "]
        is_distinctive = len(containing) <= _MAX_VALUES_SHARING_A_WORD
        return [s for key in containing for s in self._stored_as(key)] if is_distinctive else []


def holds_words(value: str, text: str) -> bool:
    """ "Port of Leith" holds "leith", and "Fruits & Vegetables" holds "fruit and veg"."""
    own, wanted = stems(value), topic_words(text) or stems(text)

    def is_held(word: str) -> bool:
        is_a_start = len(word) > 2 and word.isalpha()
        return word in own or (is_a_start and any(one.startswith(word) for one in own))

    return all(map(is_held, wanted))


def _likeliest(places: tuple[Stored, ...], asked: set[str]) -> tuple[Stored, ...]:
    """A column that the question names; else the place where the value is a thing's name."""

    def likelihood(stored: Stored) -> tuple[bool, bool, int]:
        table, column = stems(stored.table), stems(stored.column)
        is_a_name = is_own_name(stored.column, stored.table)
        return column <= asked and not is_a_name, is_a_name, len((column | table) & asked)

    best = max(map(likelihood, places))
    return tuple(stored for stored in places if likelihood(stored) == best)


def _is_a_form_of(word: str, value: str) -> bool:
    return singular(word) == singular(value) or word == f"{value}n"


def _spans(count: int) -> Iterator[range]:
    for length in range(min(count, MAX_PHRASE_WORDS), 0, -1):
        for start in range(count - length + 1):
            yield range(start, start + length)
