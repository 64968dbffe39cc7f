"""What the names of tables say about whether they are parts of one whole."""

from collections.abc import Sequence

from agent_ama.sources.files.derived.period_names import MONTHS, words_of
from agent_ama.support.text import singular, stems

# Tables that differ by one of these words hold different things, or one thing twice.
_KINDS = stems("""
budget budgeted actual forecast plan planned target estimate projected projection scenario soll ist
presupuesto real prevision realise income revenue expense expenditure cost spend spending sale
purchase refund return asset liability import export in out debit credit gross net min max
old new before after previous prior current latest copy backup bak draft final revised version v rev
raw clean cleaned original updated corrected adjusted train test sample template
total totals summary all combined master overall overview consolidated ytd cumulative
snapshot stock inventory balance
""")
# Of these, each table is the state of things on one day, so no two are added up.
_STATES = stems("snapshot inventory stock balances roster headcount backup version v rev")
_COUNTERS = stems("week wk w kw q h fy m part page batch sheet month day")
_PLACES = stems("""
north south east west central northeast northwest southeast southwest midwest northern southern
eastern western emea apac amer americas latam europe asia africa uk us usa eu
""")


def kind_words(name: str) -> frozenset[str]:
    return frozenset(map(singular, words_of(name))) & _KINDS


def is_counter(word: str) -> bool:
    return word.isdigit() or word in MONTHS or word in _COUNTERS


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
    return all(is_counter(word) for words in own_words(names) for word in words)


def are_places(names: Sequence[str]) -> bool:
    return all(_PLACES.intersection(words) for words in own_words(names))


def are_kinds_of_thing(names: Sequence[str]) -> bool:
    """As `customers` and `suppliers` are, however alike their columns."""
    labels = [[word for word in words if not is_counter(word)] for words in own_words(names)]
    return all(words and singular(words[-1]) != words[-1] for words in labels)


def are_states(names: Sequence[str]) -> bool:
    return are_numbered(names) and bool(_STATES.intersection(map(singular, words_of(names[0]))))
