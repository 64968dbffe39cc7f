"""One name spelt several ways, which splits its total."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import median

from agent_ama.analysis.quality.scan import EXAMPLES, Fault, Scan, rows
from agent_ama.analysis.quality.tallies import counts_in
from agent_ama.support.text import counted, is_own_name, spoken

MAX_CHARACTERS = 80
MAX_NAMES_FOR_TYPOS = 5_000
MAX_LISTED = 500
MAX_NAMES_IN_HOW = 20
LONG_WORD = 5
TIMES_RARER = 5
_COMPANY_FORMS = {
    **{form: form for form in ("ltd", "inc", "corp", "co", "llc", "llp", "plc", "gmbh", "ag")},
    **{form: form for form in ("sa", "sarl", "srl", "spa", "bv", "nv", "ab", "oy", "pty")},
    "limited": "ltd",
    "incorporated": "inc",
    "corporation": "corp",
    "company": "co",
}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Anne and Anna are two people, as Iceland and Ireland are two countries.
_PERSONS = re.compile(r"\b(first|last|given|family|middle|sur|fore) ?name")
_CLOSE_BY_NATURE = re.compile(r"country|nation")


def find(scan: Scan) -> Iterator[Fault]:
    texts = {
        name: f"CASE WHEN LENGTH({scan.text(name)}) <= {MAX_CHARACTERS} THEN {scan.text(name)} END"
        for name in scan.meaning.labels
        if not _may_differ_slightly(name, scan.name)
    }
    for name, counts, is_cut in counts_in(scan, texts):
        is_its_own = is_own_name(name, scan.name)
        if is_cut:
            scan.notes.append(
                f"Only the {len(counts):,} commonest values of {name} in {scan.name} were "
                "compared for spelling."
            )
        repeats = sum(counts.values()) - len(counts)
        if is_its_own and 0.03 < repeats / max(len(counts), 100) < 1:
            continue  # As with songs, the same name does not make two of these the same thing.
        masked = scan.profile.stored_secrets.masked
        if groups := [group for group in _groups(counts, name) if masked(group) == group]:
            yield _fault(scan, name, groups)


def _may_differ_slightly(name: str, table: str) -> bool:
    is_a_title = is_own_name(name, table) and "title" in spoken(name)
    return is_a_title or bool(_PERSONS.search(spoken(name)))


def _groups(counts: Mapping[str, int], column: str) -> list[list[str]]:
    """The spellings of each name that has several, the commonest first."""
    leaders = {text: text for text in counts}

    def leader(text: str) -> str:
        while leaders[text] != text:
            text = leaders[text]
        return text

    for one, other in (*_same_words(counts), *_typos(counts, column)):
        leaders[leader(other)] = leader(one)
    groups = defaultdict(list)
    for text in counts:
        groups[leader(text)].append(text)
    return [group for group in groups.values() if group[1:]]


def _plain(text: str) -> tuple[str, str]:
    """A name without capitals, accents or spacing, and its company form. C++ is still not C."""
    text = text.casefold().replace("&", " and ")
    if not text.isascii():  # In other scripts, a mark makes another letter.
        text = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))
    text = re.sub(r"['’]|(?<=[^\W\d])\.", "", text)
    words = re.sub(r"(?<=[^\W\d])[-_,](?=[^\W\d]| )", " ", text).split()
    form = _COMPANY_FORMS.get(words[-1], "") if words[1:] else ""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words[:-1] if form else words)), form


def _same_words(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for text in counts:
        for way in {text, text.casefold().translate(_UMLAUTS)} if not text.isascii() else (text,):
            words, form = _plain(way)
            if any(map(str.isalpha, words)):
                alike[words][text] = form
    for forms in alike.values():
        # Acme Ltd and Acme Inc are two companies, and a bare Acme could be either.
        is_one = len(set(forms.values()) - {""}) <= 1
        first: dict[str, str] = {}
        for text, form in forms.items():
            yield first.setdefault("" if is_one else form, text), text


def _typos(counts: Mapping[str, int], column: str) -> Iterator[tuple[str, str]]:
    """A rare name one slip away from a common one. Two companies need not differ in rarity."""
    if not counts or len(counts) > MAX_NAMES_FOR_TYPOS:
        return
    plain = {text: _plain(text) for text in counts}
    total = sum(counts.values())
    typical = median(count for count in counts.values() if count >= total / len(counts))
    for common, *others in _near_each_other(plain):
        for rare in others:
            (words, form), (other_words, other_form) = plain[common], plain[rare]
            slip = _slip(words, other_words) if form == other_form else ""
            if not slip or not _is_in_a_word(common, rare, slip):
                continue
            if slip == "changed" and _CLOSE_BY_NATURE.search(spoken(column)):
                continue
            is_rare = TIMES_RARER * counts[rare] <= min(counts[common], typical)
            if is_rare or (form and slip != "changed" and counts[rare] > 1):
                yield common, rare


def _near_each_other(plain: Mapping[str, tuple[str, str]]) -> Iterable[list[str]]:
    """Groups of names that are the same once each has lost at most one letter, not its first."""
    near = defaultdict(list)
    for text, (words, _) in plain.items():
        if len(words) >= 3:
            for shorter in {words, *(words[:n] + words[n + 1 :] for n in range(1, len(words)))}:
                near[shorter].append(text)
    return near.values()


def _is_in_a_word(right: str, wrong: str, slip: str) -> bool:
    """Plan A is not Plan B, nor is Gold Golf. The longer the word, the likelier a slip."""
    differing = set(right.lower().split()) - set(wrong.lower().split())
    least = LONG_WORD if slip == "changed" else 3
    return sum(map(len, differing)) >= least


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


def _fault(scan: Scan, name: str, groups: list[list[str]]) -> Fault:
    if len(groups) > MAX_LISTED:
        scan.notes.append(f"{name} in {scan.name} has more such names than the {MAX_LISTED} given.")
    groups = groups[:MAX_LISTED]
    spelt = [" / ".join(f'"{_one_line(text)}"' for text in group[:5]) for group in groups]
    shown = ("such as " if groups[EXAMPLES:] else "") + "; ".join(
        sorted(spelt[:MAX_NAMES_IN_HOW], key=len)[:EXAMPLES]
    )
    rarer = [text for group in groups for text in group[1:]]
    return scan.fault(
        f"Spellings of {name}",
        scan.rows_where(f"{scan.exact(name)} {scan.among(rarer)}", scan.quote(name)),
        f"Rows whose {name} looks like another spelling of a commoner one:\n"
        + "\n".join(spelt[:MAX_NAMES_IN_HOW])
        + ("\nAnd more" if spelt[MAX_NAMES_IN_HOW:] else ""),
        3,
        lambda found: (
            f"{name} has {counted(len(groups), 'name')} that {'seem' if groups[1:] else 'seems'} "
            f"to be spelt several ways, with a rarer spelling in {rows(found)} ({shown})."
        ),
    )


def _one_line(text: str) -> str:
    return re.sub(r"\s", " ", text)
