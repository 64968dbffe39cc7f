"""One thing with two values, where nearly every such thing has one: a product in two categories."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from agent_ama.analysis.quality.scan import MAX_LISTED, Fault, Scan, is_a_stand_in, quoted, rows
from agent_ama.analysis.quality.spellings import PERSONS
from agent_ama.analysis.quality.tallies import Pair, pairs_in
from agent_ama.events import Cell
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import counted, shorten, spoken, stems
from agent_ama.vocabulary.column_words import PLACES, STATES
from agent_ama.vocabulary.names import document_in

MAX_COLUMNS = 30
MAX_OWNERS = 2
MIN_THINGS = 5
MIN_REPEATS = 20
STRAY_SHARE = 0.1
STRAY_SHARE_OF_NAMES = 0.05
TIMES_BEYOND_CHANCE = 5
_POSTCODES = stems("zip postal postcode")


def find(scan: Scan) -> Iterator[Fault]:
    meaning = scan.meaning
    names = meaning.with_role("code", "label", "contact", "period")[:MAX_COLUMNS]
    cells = {name: _sample(scan, name) for name in names}
    owners = [name for name in names if _names_things(meaning, name, cells[name])]
    for name in names:
        if stems(name) & STATES or (meaning.is_key(name) and document_in(name)):
            continue  # A status moves on, and a customer may order again.
        fitting = [o for o in owners if o != name and _decides(meaning, o, cells[o], cells[name])]
        # Two things may share a name, so a code is the better witness.
        codes = [owner for owner in fitting if _is_a_code(meaning, owner)]
        fitting = codes or ([] if meaning.is_key(name) else fitting)
        for owner in sorted(fitting, key=lambda owner: len(set(cells[owner])))[:MAX_OWNERS]:
            if things := _conflicts(scan, owner, name):
                yield _fault(scan, owner, name, things)
                break


def _sample(scan: Scan, name: str) -> list[Cell]:
    held = scan.meaning.held(name)
    unknown = {*scan.named[name], *filter(is_a_stand_in, set(held.sample))}
    return [None if cell in unknown else cell for cell in held.sample]


def _is_a_code(meaning: TableMeaning, name: str) -> bool:
    """F12 is one, and 6:10 is not."""
    texts = meaning.held(name).texts[:100]
    are_codes = all(t[:1].isalpha() and " " not in t and any(map(str.isdigit, t)) for t in texts)
    return meaning.is_key(name) or (bool(texts) and are_codes)


def _names_things(meaning: TableMeaning, name: str, cells: Sequence[Cell]) -> bool:
    """There is a Springfield in many a state, and a postcode may cover several towns."""
    if name == meaning.key or stems(name) & _POSTCODES or len(set(cells) - {None}) < MIN_THINGS:
        return False
    has_namesakes = stems(name) & PLACES or PERSONS.search(spoken(name))
    are_figures = all(text[:1].isdigit() for text in meaning.held(name).texts[:100])
    is_a_name = meaning.column(name).role == "label" and not (has_namesakes or are_figures)
    return is_a_name or _is_a_code(meaning, name)


def _most_strays(meaning: TableMeaning, owner: str) -> float:
    return STRAY_SHARE if _is_a_code(meaning, owner) else STRAY_SHARE_OF_NAMES


def _decides(
    meaning: TableMeaning, owner: str, things: Sequence[Cell], cells: Sequence[Cell]
) -> bool:
    """Whether, in the profile's sample, a thing's later rows nearly always agree with it."""
    pairs = Counter(zip(things, cells, strict=False))
    most: dict[Cell, int] = {}
    values = Counter[Cell]()
    for (thing, cell), count in pairs.items():
        if thing is not None and cell is not None:
            most[thing] = max(most.get(thing, 0), count)
            values[cell] += count
    if (repeats := values.total() - len(most)) < MIN_REPEATS:
        return False
    strays = (values.total() - sum(most.values())) / repeats
    by_chance = 1 - max(values.values()) / values.total()
    is_telling = by_chance * repeats >= MIN_REPEATS / 2 and by_chance > TIMES_BEYOND_CHANCE * strays
    return is_telling and strays <= _most_strays(meaning, owner)


def _conflicts(scan: Scan, owner: str, name: str) -> list[list[Pair]]:
    """For each thing with several values, those, the commonest first."""
    thing = scan.exact(owner)
    several = (
        f"SELECT {thing} FROM {scan.source} GROUP BY {thing} "
        f"HAVING COUNT(DISTINCT {scan.exact(name)}) > 1"
    )
    by_thing = defaultdict(list)
    for pair in pairs_in(scan, owner, name, f"{thing} IN ({several})") or ():
        is_named = pair.one in scan.named[owner] or pair.other in scan.named[name]
        if not (is_named or is_a_stand_in(pair.one) or is_a_stand_in(pair.other)):
            by_thing[pair.one].append(pair)
    found = [pairs for pairs in by_thing.values() if pairs[1:]]
    things = [pairs for pairs in found if not _has_changed(pairs)]
    if 2 * len(things) <= len(found):
        return []
    (repeats,) = scan.totals([f"COUNT({thing}) - COUNT(DISTINCT {thing})"])
    strays = [sum(pair.rows for pair in pairs[1:]) for pairs in found]
    if sum(strays) > _most_strays(scan.meaning, owner) * int(repeats or 0):
        return []
    # Where many rows go each way, as an album's songs do to genres, there is no rule.
    split = sum(n for n, pairs in zip(strays, found, strict=True) if n > max(2, pairs[0].rows / 5))
    if 3 * split > sum(strays) and not _is_its_name(scan.meaning, owner, name):
        return []
    if not _is_a_code(scan.meaning, owner):
        things = [pairs for pairs in things if pairs[0].rows >= MIN_THINGS]
    texts = [[text for pair in pairs for text in (pair.one, pair.other)] for pairs in things]
    quotable = set(scan.quotable(text for own in texts for text in own))
    return [pairs for pairs, own in zip(things, texts, strict=True) if quotable.issuperset(own)]


def _is_its_name(meaning: TableMeaning, owner: str, name: str) -> bool:
    """Nearly each thing has a value of its own."""
    things, values = (len(set(meaning.held(one).sample)) for one in (owner, name))
    return _is_a_code(meaning, owner) and 2 * values > things


def _has_changed(pairs: Sequence[Pair]) -> bool:
    """Each value has its own stretch of time, as when a customer moves."""
    spans = sorted((pair.first_day, pair.last_day) for pair in pairs)
    return all("" < end < start for (_, end), (start, _) in pairwise(spans))


def _fault(scan: Scan, owner: str, name: str, things: Sequence[Sequence[Pair]]) -> Fault:
    strays = [f"{pair.one}|{pair.other}" for pairs in things for pair in pairs[1:]]
    if strays[MAX_LISTED:]:
        scan.notes.append(f"{name} in {scan.name} has more conflicts than were counted.")
    parts = (scan.text(owner), "'|'", scan.text(name))
    is_mysql = scan.database.dialect == "mysql"
    both = f"CONCAT({', '.join(parts)})" if is_mysql else f"({' || '.join(parts)})"
    usual, stray, *_ = things[0]
    shown = f"{shorten(usual.one, 40)} has {quoted([usual.other])} and {quoted([stray.other])}"
    is_a_stray = f"{scan.exactly(both)} {scan.among(strays[:MAX_LISTED])}"
    fault = scan.fault(
        f"Conflicting {name}",
        scan.rows_where(is_a_stray, scan.quote(owner)),
        f"Rows whose {name} is not the commonest for their {owner}, which nearly always decides it",
        [name],
        lambda found: (
            f"{name} differs within one {owner} in {counted(len(things), 'case')}, "
            f"with a rarer value in {rows(found)} ({shown})."
        ),
    )
    return replace(fault, meant=_other_names(scan, owner, name, things))


def _is_a_rewording(one: str, other: str) -> bool:
    """As "Mug, blue" is of "Blue mug 300 ml", and "Red mug" is not."""
    shorter, longer = sorted((stems(one), stems(other)), key=len)
    return len(shorter) > 1 and shorter <= longer


def _other_names(
    scan: Scan, owner: str, name: str, things: Sequence[Sequence[Pair]]
) -> dict[str, str]:
    """A rarer name that no other thing has can be read as the usual one, wherever it stands."""
    if scan.meaning.kinds[name] != "text" or scan.meaning.is_key(name):
        return {}
    meant = {
        stray.other: usual.other
        for usual, *strays in things[:MAX_LISTED]
        for stray in strays
        if stray.rows < usual.rows and _is_a_rewording(usual.other, stray.other)
    }
    if not meant:
        return {}
    beside = pairs_in(scan, name, owner, f"{scan.exact(name)} {scan.among(list(meant))}")
    owners = Counter(pair.one for pair in beside or ())
    return {written: usual for written, usual in meant.items() if owners[written] == 1}
