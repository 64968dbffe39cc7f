"""Names that look alike but are of different things, as the rest of their rows shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from agent_ama.analysis.quality.scan import MAX_LISTED, Scan, is_a_stand_in
from agent_ama.analysis.quality.slips import plain
from agent_ama.analysis.quality.tallies import pairs_in
from agent_ama.support.text import stems
from agent_ama.vocabulary.column_words import PLACES

MAX_WITNESSES = 10
_MIN_ROWS = 4


def of_one_thing(scan: Scan, name: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Without such pairs as Clinton, which is always in Maryland, and Clifton, which never is."""
    pairs = list(dict.fromkeys(pairs))
    meaning = scan.meaning
    # A town, or a shop in a list of shops, is in one place however seldom it is named.
    has_a_place = _is_a_place(name) or (name in meaning.labels and name not in meaning.groups)
    places = [n for n in meaning.labels if n != name and _is_a_place(n)] if has_a_place else []
    for other in list(dict.fromkeys((*places, *scan.deciders(name))))[:MAX_WITNESSES]:
        if not (texts := sorted({text for pair in pairs[:MAX_LISTED] for text in pair})):
            break
        beside: dict[str, Counter[str]] = defaultdict(Counter)
        found = pairs_in(scan, name, other, f"{scan.exact(name)} {scan.among(texts)}")
        for pair in found or ():
            if not is_a_stand_in(pair.other):
                beside[pair.one][pair.other] = pair.rows
        pairs = [
            (common, rare)
            for common, rare in pairs
            if not _are_apart(beside[common], beside[rare], are_places=other in places)
        ]
    return pairs


def _is_a_place(name: str) -> bool:
    return bool(stems(name) & PLACES)


def _are_apart(common: Counter[str], rare: Counter[str], *, are_places: bool) -> bool:
    if not (common and rare) or {*map(plain, common)} & {*map(plain, rare)}:
        return False
    ((usual, count),) = common.most_common(1)
    # A careless row may have a slip in the other column too.
    is_a_slip = any(OSA.distance(usual, text) <= len(usual) // 4 for text in rare)
    is_settled = common.total() >= _MIN_ROWS and 2 * count > common.total()
    return (are_places or is_settled) and not (is_a_slip and rare.total() == 1)
