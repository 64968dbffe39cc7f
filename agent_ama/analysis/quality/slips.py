"""Rare values that are one slip of the finger away from common ones."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

from rapidfuzz import process
from rapidfuzz.distance import OSA

from agent_ama.support.text import spoken, written_words

MAX_NAMES_FOR_TYPOS = 5_000
MAX_IN_A_SHORT_LIST = 100
LONG_WORD = 5
TIMES_RARER = 5
TIMES_RARER_IF_SHORT = 20
_MOSTLY = 0.75
_COMMON_SHARE = 0.05
_COMPANY_FORMS = {
    **{form: form for form in ("ltd", "inc", "corp", "co", "llc", "llp", "plc", "gmbh", "ag")},
    **{form: form for form in ("sa", "sarl", "srl", "spa", "bv", "nv", "ab", "oy", "pty")},
    "limited": "ltd",
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
}
_SILENT_MARKS = re.compile(r"['’]|(?<=[^\W\d])\.")
_JOINING_MARKS = re.compile(r"(?<=[^\W\d])[-_,](?=[^\W\d]| )")
_IDLE_SPACES = re.compile(r" (?:(?<!\d )|(?!\d))")  # All but those between digits.
# Iceland and Ireland are two countries.
_CLOSE_BY_NATURE = re.compile(r"country|nation")


def plain(text: str) -> tuple[str, str]:
    """A name without capitals, accents or spacing, and its company form. C++ is still not C."""
    text = text.casefold().replace("&", " and ")
    if not text.isascii():  # In other scripts, a mark makes another letter.
        text = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))
    if not text.replace(" ", "").isalnum():
        text = _JOINING_MARKS.sub(" ", _SILENT_MARKS.sub("", text))
    words = text.split()
    form = _COMPANY_FORMS.get(words[-1], "") if words[1:] else ""
    return _IDLE_SPACES.sub("", " ".join(words[:-1] if form else words)), form


def slips_in_a_short_list(counts: Mapping[str, int], column: str) -> Iterator[tuple[str, str]]:
    """Where rare values are hardly ever anything but near misses, even "yxs" is one for "yes"."""
    if not counts or len(counts) > MAX_NAMES_FOR_TYPOS or _CLOSE_BY_NATURE.search(spoken(column)):
        return
    typical = _typical(counts)
    usual = [text for text, count in counts.items() if TIMES_RARER * count > typical]
    rare = [text for text, count in counts.items() if TIMES_RARER * count <= typical]
    if len(usual) > MAX_IN_A_SHORT_LIST:
        return
    misses = [
        text
        for text in rare
        if any(
            _word_changed(one, text).isalpha() for one in near(text, usual, max(1, len(text) // 3))
        )
    ]
    if not misses or len(misses) < _MOSTLY * len(rare):
        return
    is_crowded = _look_alikes(counts) > 2
    for text in (text for text in misses if not _is_a_code(text, counts[text])):
        for common in sorted(near(text, usual, 1), key=lambda one: -counts[one])[:1]:
            word = _word_changed(common, text)
            is_far_rarer = TIMES_RARER_IF_SHORT * counts[text] <= counts[common]
            is_telling = len(word) > 1 and len(text) == len(common) and is_far_rarer
            is_long = len(word) >= LONG_WORD and TIMES_RARER * counts[text] <= counts[common]
            if word.isalpha() and word.isascii() and (is_long or (is_telling and not is_crowded)):
                yield common, text


def _is_a_code(text: str, count: int) -> bool:
    """VL is a letter from VR, as any code of its series is. One of three letters has to recur."""
    return text.isupper() and (len(text) == 2 or (len(text) == 3 and count >= TIMES_RARER))


def _look_alikes(counts: Mapping[str, int]) -> int:
    """How many common values are a slip from another. Beside fwd and rwd, awd is no surprise."""
    least = max(TIMES_RARER, _COMMON_SHARE * sum(counts.values()))
    common = [text for text, count in counts.items() if count >= least]
    return sum(bool(near(text, common, 1)[1:]) for text in common)


def _typical(counts: Mapping[str, int]) -> float:
    """How often a value occurs, of those that are no rarer than the average."""
    average = sum(counts.values()) / len(counts)
    return median(count for count in counts.values() if count >= average)


def near(text: str, others: Sequence[str], slips: int) -> list[str]:
    found = process.extract(text, others, scorer=OSA.distance, score_cutoff=slips)
    return [other for other, _, _ in found]


def _word_changed(right: str, wrong: str) -> str:
    others = written_words(wrong.lower())
    return "".join(word for word in written_words(right.lower()) if word not in others)


def slips_in_names(counts: Mapping[str, int], column: str) -> Iterator[tuple[str, str]]:
    """A rare name one slip away from a common one. Two companies need not differ in rarity."""
    if not counts or len(counts) > MAX_NAMES_FOR_TYPOS:
        return
    plains = {text: plain(text) for text in counts}
    typical, is_crowded = _typical(counts), bool(_look_alikes(counts))
    for common, *others in _near_each_other(plains):
        for rare in others:
            (words, form), (other_words, other_form) = plains[common], plains[rare]
            slip = _slip(words, other_words) if form == other_form else ""
            if not slip or not _is_in_a_word(common, rare, is_crowded or slip == "changed"):
                continue
            if slip == "changed" and _CLOSE_BY_NATURE.search(spoken(column)):
                continue
            is_rare = TIMES_RARER * counts[rare] <= min(counts[common], typical)
            if is_rare or (form and slip != "changed" and counts[rare] > 1):
                yield common, rare


def _near_each_other(plains: Mapping[str, tuple[str, str]]) -> Iterable[list[str]]:
    """Groups of names that are the same once each has lost at most one letter, not its first."""
    near = defaultdict(list)
    for text, (words, _) in plains.items():
        if len(words) >= 3:
            for shorter in {words, *(words[:n] + words[n + 1 :] for n in range(1, len(words)))}:
                near[shorter].append(text)
    return near.values()


def _is_in_a_word(right: str, wrong: str, must_be_long: bool) -> bool:
    """Plan A is not Plan B, nor Gold Golf, nor N303AA N303AT. A long word is likelier to slip."""
    word = _word_changed(right, wrong)
    return len(word) >= (LONG_WORD if must_be_long else 3) and not re.search(r"\d", word)


def _slip(right: str, wrong: str) -> str:
    """How one letter differs, if that is all that does."""
    if right == wrong or len(right) < 4:
        return ""
    if re.sub(r"[a-z]", "", right) != re.sub(r"[a-z]", "", wrong):
        return ""
    if len(right) != len(wrong):
        return "added or dropped"
    at = [n for n in range(len(right)) if right[n] != wrong[n]]
    if len(at) == 1:
        return "changed"
    is_swap = len(at) == 2 and at[1] == at[0] + 1 and sorted(right) == sorted(wrong)
    return "swapped" if is_swap else ""
