"""Names that look alike but are of different things, as the rest of their rows shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from agent_ama.analysis.quality.scan import MAX_LISTED, Scan, is_a_stand_in
from agent_ama.analysis.quality.tallies import pairs_in

MAX_WITNESSES = 10
_MIN_ROWS = 4


def of_one_thing(scan: Scan, name: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Without such pairs as Clinton, which is always in Maryland, and Clifton, which never is."""
    pairs = list(dict.fromkeys(pairs))
    for other in scan.deciders(name)[:MAX_WITNESSES]:
        if not (texts := sorted({text for pair in pairs[:MAX_LISTED] for text in pair})):
            break
        beside: dict[str, Counter[str]] = defaultdict(Counter)
        found = pairs_in(scan, name, other, f"{scan.exact(name)} {scan.among(texts)}")
        for pair in found or ():
            if not is_a_stand_in(pair.other):
                beside[pair.one][pair.other] = pair.rows
        pairs = [pair for pair in pairs if not _are_apart(*(beside[text] for text in pair))]
    return pairs


def _are_apart(common: Counter[str], rare: Counter[str]) -> bool:
    if common.total() < _MIN_ROWS or not rare or common.keys() & rare.keys():
        return False
    ((usual, count),) = common.most_common(1)
    # A careless row may have a slip in the other column too.
    is_a_slip = any(OSA.distance(usual, text) <= len(usual) // 4 for text in rare)
    return 2 * count > common.total() and not (is_a_slip and rare.total() == 1)
