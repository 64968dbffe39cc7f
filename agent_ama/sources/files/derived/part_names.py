"""What the names of tables say about whether they are parts of one whole."""

import re
from collections.abc import Sequence

from agent_ama.support.text import fold, singular, stems
from agent_ama.vocabulary.calendar_words import FOLDED_MONTHS
from agent_ama.vocabulary.periods_in_names import words_of

# These stand beside the parts of a whole, and are none of them.
_NO_PARTS = stems("budget actual forecast plan target total summary all")
# Of these, each table is the state of things on one day, so no two are added up.
_STATES = stems("snapshot inventory stock balances roster headcount backup version v rev")
_TIMES = stems("week wk w kw q h fy m month day")
_COUNTERS = _TIMES | stems("part page batch sheet")
_PLACES = stems("""
north south east west central northeast northwest southeast southwest midwest northern southern
eastern western emea apac amer americas latam europe asia africa uk us usa eu
""")


def possible_parts(names: Sequence[str]) -> list[str]:
    """Without `summary`, and without `austin_old` beside `austin`."""
    own = [set(words) for words in own_words(names)]
    return [
        name
        for name, words in zip(names, own, strict=True)
        if not _NO_PARTS.intersection(map(singular, words))
        and not any(other < words for other in own)
    ]


def is_counter(word: str) -> bool:
    return word.isdigit() or word in FOLDED_MONTHS or word in _COUNTERS


def stem_of(name: str) -> str:
    """`takings` for `takings_2026_01`."""
    return "_".join(word for word in words_of(name) if not is_counter(word))


def shared_stem(names: Sequence[str]) -> str:
    """The words that they all have, other than periods and numbers, as the first writes them."""
    common = set.intersection(*(set(words_of(name)) for name in names))
    kept = [
        piece
        for piece in names[0].split("_")
        if not any(map(is_counter, words_of(piece))) and common.issuperset(words_of(piece))
    ]
    return "_".join(kept or [w for w in words_of(names[0]) if w in common and not is_counter(w)])


def own_words(names: Sequence[str]) -> list[list[str]]:
    """For each name, the words that tell it from the others."""
    words = [words_of(name) for name in names]
    common = set.intersection(*map(set, words))
    return [[word for word in each if word not in common] for each in words]


def are_numbered(names: Sequence[str]) -> bool:
    """Whether only periods or numbers tell them apart."""
    in_other_scripts = {re.sub(r"[\x00-\x7f]", "", fold(name)) for name in names}
    words = [word for words in own_words(names) for word in words]
    return len(in_other_scripts) == 1 and all(map(is_counter, words))


def are_only_counted(names: Sequence[str]) -> bool:
    """`table_1` and `table_2`, or `report` and `report_2`: the number stands for nothing."""
    numbers = [word for words in own_words(names) for word in words]
    stem = shared_stem(names)
    is_bare = stem in names or set(words_of(stem)) <= {"table", "tab", "figure", "data"}
    return is_bare and all(len(word) <= 2 for word in numbers) and not are_timed(names)


def are_timed(names: Sequence[str]) -> bool:
    """Whether each names a period, as `week_50` and `sales_jan` do."""
    return are_numbered(names) and all(map(is_timed, names))


def is_timed(name: str) -> bool:
    words = words_of(name)
    return any(
        word in _TIMES or word in FOLDED_MONTHS or (word.isdigit() and word[3:]) for word in words
    )


def are_places(names: Sequence[str]) -> bool:
    return all(_PLACES.intersection(words) for words in own_words(names))


def are_states(names: Sequence[str]) -> bool:
    return are_numbered(names) and bool(_STATES.intersection(map(singular, words_of(names[0]))))
