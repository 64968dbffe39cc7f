"""The corrections that would mend findings. Only one value can be read as another."""

from collections.abc import Sequence
from itertools import islice

from agent_ama.analysis.quality.scan import Fault, one_line
from agent_ama.corrections import ColumnRef, SameValue
from agent_ama.events import Offer
from agent_ama.knowledge.notes import MAX_NOTE_CHARACTERS
from agent_ama.meaning.statements import clauses_of, corrections_in
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import listed

MAX_TRIED = 50
MAX_NAMED = 3


def offers_for(faults: Sequence[tuple[str, Fault]], profile: Profile) -> dict[int, Offer]:
    """By the number of the finding."""
    offers = {}
    for number, (table, fault) in enumerate(faults, 1):
        pairs: list[str] = []
        for written, meant in islice(fault.meant.items(), MAX_TRIED):
            pair = f"'{written}' as '{meant}'"
            has_room = len(_note([*pairs, pair])) <= MAX_NOTE_CHARACTERS
            if has_room and _works(pair, (table, fault.columns[0]), {written, meant}, profile):
                pairs.append(pair)
        if pairs:
            more = [f"{len(pairs) - MAX_NAMED} more likewise"] if pairs[MAX_NAMED:] else []
            label = f"Treat {listed([*pairs[:MAX_NAMED], *more])}, from now on (finding {number})"
            offers[number] = Offer(one_line(label), _note(pairs))
    return offers


def _note(pairs: Sequence[str]) -> str:
    return "; ".join(" ".join(f"treat {pair}".split()) for pair in pairs)


def _works(pair: str, column: ColumnRef, values: set[str], profile: Profile) -> bool:
    """Whether the note, once it is kept, will be read as just this."""
    clause = _note([pair])
    is_whole = clauses_of(f"{clause}; {clause}") == [clause, clause]
    if not is_whole or profile.stored_secrets.masked([clause]) != [clause]:
        return False
    said = corrections_in(clause, profile.uncorrected)
    read = (one for one in said if isinstance(one, SameValue))
    return any(column in one.columns and {one.written, one.meant} == values for one in read)
