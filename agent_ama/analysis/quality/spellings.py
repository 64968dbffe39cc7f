"""One name spelt several ways, which splits its total."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from agent_ama.analysis.quality.namesakes import of_one_thing
from agent_ama.analysis.quality.scan import EXAMPLES, Fault, Scan, one_line, rows
from agent_ama.analysis.quality.slips import plain, slips_in_a_short_list, slips_in_names
from agent_ama.corrections import DifferentValues
from agent_ama.support.text import counted, is_own_name, spoken

MAX_NAMES_IN_HOW = 20
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Anne and Anna are two people.
PERSONS = re.compile(r"\b(first|last|given|family|middle|sur|fore) ?name")


def find(scan: Scan, name: str, counts: Mapping[str, int]) -> Iterator[Fault]:
    if _may_differ_slightly(name, scan.name, counts):
        return
    is_a_label = name in scan.meaning.labels
    slips = [*slips_in_a_short_list(counts, name)]
    slips += slips_in_names(counts, name) if is_a_label else ()
    alike = list(_same_words(counts)) if is_a_label else []
    # San Jose and San José may be two towns. Leeds and LEEDS are one name, wherever they are.
    pairs = [pair for pair in alike if pair[0].casefold().split() == pair[1].casefold().split()]
    pairs += of_one_thing(scan, name, [*sorted(set(alike) - set(pairs)), *slips])
    apart = {said.values for said in scan.database.corrections.every(DifferentValues)}
    pairs = [pair for pair in pairs if frozenset(pair) not in apart]
    groups = _groups(counts, pairs) if pairs else []
    if groups := [group for group in groups if scan.quotable(group) == group]:
        yield _fault(scan, name, groups)


def _may_differ_slightly(name: str, table: str, counts: Mapping[str, int]) -> bool:
    repeats = sum(counts.values()) - len(counts)
    # As with songs, the same name does not make two of these the same thing.
    are_works = "title" in spoken(name) or 0.03 < repeats / max(len(counts), 100) < 1
    return (is_own_name(name, table) and are_works) or bool(PERSONS.search(spoken(name)))


def _groups(counts: Mapping[str, int], pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The spellings of each name that has several, the commonest first."""
    leaders = {text: text for text in counts}

    def leader(text: str) -> str:
        while leaders[text] != text:
            text = leaders[text]
        return text

    for one, other in pairs:
        leaders[leader(other)] = leader(one)
    groups = defaultdict(list)
    for text in counts:
        groups[leader(text)].append(text)
    return [group for group in groups.values() if group[1:]]


def _same_words(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for text in counts:
        for way in {text, text.casefold().translate(_UMLAUTS)} if not text.isascii() else (text,):
            words, form = plain(way)
            if any(map(str.isalpha, words)):
                alike[words][text] = form
    for forms in (forms for forms in alike.values() if len(forms) > 1):
        # Acme Ltd and Acme Inc are two companies, and a bare Acme could be either.
        is_one = len(set(forms.values()) - {""}) <= 1
        first: dict[str, str] = {}
        for text, form in forms.items():
            if (commoner := first.setdefault("" if is_one else form, text)) != text:
                yield commoner, text


def _fault(scan: Scan, name: str, groups: list[list[str]]) -> Fault:
    spelt = [" / ".join(f'"{one_line(text)}"' for text in group[:5]) for group in groups]
    shown = ("such as " if groups[EXAMPLES:] else "") + "; ".join(
        sorted(spelt[:MAX_NAMES_IN_HOW], key=len)[:EXAMPLES]
    )
    meant = {text: group[0] for group in groups for text in group[1:]}
    fault = scan.fault(
        f"Spellings of {name}",
        scan.rows_with(name, list(meant)),
        f"Rows whose {name} looks like another spelling of a commoner one:\n"
        + "\n".join(spelt[:MAX_NAMES_IN_HOW])
        + ("\nAnd more" if spelt[MAX_NAMES_IN_HOW:] else ""),
        [name],
        lambda found: (
            f"{name} has {counted(len(groups), 'name')} that {'seem' if groups[1:] else 'seems'} "
            f"to be spelt several ways, with a rarer spelling in {rows(found)} ({shown})."
        ),
    )
    return replace(fault, meant=meant)
