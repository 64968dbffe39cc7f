"""Read a note as corrections that code can act on, such as "sku is a code".

Each form counts only if the data bears it out: the columns must exist, and the values be stored.
Any other wording stays a note for the model, which can also restate it in one of these forms.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date

from agent_ama.corrections import (
    AsOf,
    ColumnIs,
    ColumnKind,
    ColumnRef,
    Correction,
    DifferentValues,
    LinkIs,
    SameValue,
    YearStarts,
)
from agent_ama.meaning.data_end import last_day
from agent_ama.meaning.definitions import measures_defined
from agent_ama.meaning.references import columns_named, stored_as, stored_beside, with_their_copies
from agent_ama.profile.profiler import Profile
from agent_ama.profile.values import Stored
from agent_ama.support.text import stems, topic_words
from agent_ama.vocabulary.names import name_hints
from agent_ama.vocabulary.period_names import parse_period

Said = Mapping[str, str]
"""The parts of a clause, by their names in its form."""
Reader = Callable[[str, Said, Profile], Sequence[Correction]]
_KINDS: dict[ColumnKind, str] = {
    "code": r"code|id|identifier|label|category|reference",
    "balance": r"balance|snapshot|(?:stock )?level|running total",
    "amount": r"amount|measure|quantit(?:y|ie)|flow",
    "rate": r"rate|ratio|percentage|price|average",
    "event date": r"(?:event|main) date|date that (?:counts|matters)|date to (?:use|go by)",
}
_KIND = "|".join(f"(?P<{kind.replace(' ', '_')}>{words})" for kind, words in _KINDS.items())
_IS = r"(?:is|are)"
_YEAR = (
    r"(?:our |the |my )?"
    r"(?:fy|(?:(?:fiscal|financial|business|tax|accounting|academic|school) )?years?)"
)
_PAIR = r"(?P<one>.+) and (?P<other>.+?)"


def _same_value(note: str, said: Said, profile: Profile) -> list[Correction]:
    """The first is read as the second, unless only the first is in a list that is linked to.

    Where neither is said to be the right one, the commoner is.
    """
    ones, others = stored_as(said["one"], profile), stored_as(said["other"], profile)
    ones = ones or stored_beside(said["one"], others, profile)
    others = others or stored_beside(said["other"], ones, profile)
    if not (ones and others):
        return []
    lists = {(link.parent, *link.parent_columns) for link in profile.foreign_keys}
    ranks = [(bool(lists & _columns(side)), _rows_with(side, profile)) for side in (ones, others)]
    if ranks[0][0] > ranks[1][0] or (said.get("both") and ranks[0] > ranks[1]):
        ones, others = others, ones
    meant = min(others, key=lambda one: (_column(one) not in lists, len(one.value))).value
    # To merge two rows of the list itself would count each of their sales twice.
    doubled = lists & _columns([one for one in others if one.value == meant])
    written = [one for one in ones if one.value != meant and _column(one) not in doubled]
    written = [one for one in written if _is_beside(one, others, profile)] or written
    columns: dict[str, set[ColumnRef]] = defaultdict(set)
    for one in written:
        columns[one.value].add(_column(one))
    return [
        SameValue(note, with_their_copies(sorted(own), profile.schema), value, meant)
        for value, own in columns.items()
    ]


def _rows_with(stored: Sequence[Stored], profile: Profile) -> int:
    return sum(profile.as_stored(_column(one)).sample.count(one.value) for one in stored)


def _column(stored: Stored) -> ColumnRef:
    return stored.table, stored.column


def _columns(stored: Sequence[Stored]) -> set[ColumnRef]:
    return set(map(_column, stored))


def _is_beside(one: Stored, others: Sequence[Stored], profile: Profile) -> bool:
    """In a column of the same name, or one that links to theirs. Paris may also be a customer."""
    links = (fk for fk in profile.foreign_keys if (fk.table, *fk.columns) == _column(one))
    is_linked = any((fk.parent, *fk.parent_columns) in _columns(others) for fk in links)
    return is_linked or any(one.column.lower() == other.column.lower() for other in others)


def _different_values(note: str, said: Said, profile: Profile) -> list[Correction]:
    ones, others = (stored_as(said[side], profile) for side in ("one", "other"))
    pairs = (frozenset((one.value, other.value)) for one in ones for other in others)
    return [DifferentValues(note, pair) for pair in dict.fromkeys(pairs) if len(pair) == 2]


def _column_is(note: str, said: Said, profile: Profile) -> list[Correction]:
    kind = next(kind for kind in _KINDS if said[kind.replace(" ", "_")])
    names = [said["names"]]
    if not columns_named(names[0], profile.schema):
        names = re.split(r",? and |, ", said["names"])
    named = [columns_named(name, profile.schema) for name in names]
    fitting = {"event date": ("date",), "code": ()}.get(kind, ("integer", "number"))
    columns = [
        ref
        for refs in named
        for ref in refs
        if not fitting or profile.as_stored(ref).kind in (*fitting, "unknown")
    ]
    is_whole = all(named) and columns
    return [ColumnIs(note, with_their_copies(columns, profile.schema), kind)] if is_whole else []


def _link(note: str, said: Said, profile: Profile) -> list[Correction]:
    """It points at whichever column holds each value once."""
    ones, others = (columns_named(said[side], profile.schema) for side in ("one", "other"))
    pairs = [(one, other) for one in ones for other in others if one != other]
    pairs = [pair for pair in pairs if pair[0][0] != pair[1][0]] or pairs
    for choices in (pairs, [(other, one) for one, other in pairs]):
        if links := [pair for pair in choices if not profile.as_stored(pair[1]).repeats]:
            is_clear = len({parent for _, parent in links}) == 1
            return [LinkIs(note, *pair) for pair in links] if is_clear else []
    return []


def _year_starts(note: str, said: Said, _: Profile) -> list[Correction]:
    """Only with a month's first day: the periods of a year from 6 April are no whole months."""
    period = parse_period(said["day"])
    if not (period and period.month and period.length == 1):
        return []
    if said["verb"].lower().startswith("end"):
        return [YearStarts(note, period.month % 12 + 1)] if not 0 < period.day < 28 else []
    return [YearStarts(note, period.month)] if period.day <= 1 else []


def _as_of(note: str, said: Said, profile: Profile) -> list[Correction]:
    """With no year, the one that puts it nearest to where the data ends."""
    period = parse_period(said["day"])
    if not (period and period.month and period.day):
        return []
    last = last_day(profile)
    end = last or date.today()
    years = [period.year] if period.year else range(end.year - 1, end.year + 2)
    try:
        days = [date(year, period.month, period.day) for year in years]
    except ValueError:
        return []
    return [AsOf(note, min(days, key=lambda day: abs(day - end)), last or date.min)]


def _measure(note: str, said: Said, profile: Profile) -> Sequence[Correction]:
    if stems(said["name"]) - topic_words(said["name"]) - {"total", "value"}:
        return []  # "What is quantity * price" defines nothing.
    if said["the"] and not name_hints(said["name"]).is_amount:
        return []  # Nor does "the answer is revenue".
    return measures_defined(note, said["name"], said["formula"], profile)


_FORMS: tuple[tuple[str, Reader], ...] = (
    (rf"{_YEAR} (?P<verb>start|begin|run|end)s? (?:(?:in|on|from) )?(?:the )?"
     r"(?P<day>.+?)(?: to .+)?", _year_starts),
    (r"(?:this|the|my|our) (?:export|data|file|extract|report|sheet|spreadsheet|snapshot) "
     r"(?:is|was) (?:as (?:of|at)|from|dated|(?:taken|made|run|exported|saved) on) "
     r"(?:the )?(?P<day>.+)", _as_of),
    (r"(?:assume|pretend) (?:that )?today is (?:the )?(?P<day>.+)", _as_of),
    (rf"(?P<names>.+?) {_IS} (?:just |really |only )?(?:an? |the |our )?(?:{_KIND})s?"
     r"(?:,? (?:and )?not .+)?", _column_is),
    (r"(?P<one>.+?) (?:(?:is )?link(?:s|ed) (?:to|with)|points (?:to|at)|refers to"
     r"|joins (?:to|with)|matches|is the same as|=) (?P<other>.+)", _link),
    (r"(?:link|join|match) (?P<one>.+?) (?:to|with|and) (?P<other>.+)", _link),
    (rf"{_PAIR} are (?:linked|the same(?: \w+)?)", _link),
    (rf"{_PAIR} are (?:different|not the same)(?: \w+){{0,2}}", _different_values),
    (rf"{_PAIR} (?P<both>are) (?:both )?(?:one and )?the same(?: \w+){{0,2}}", _same_value),
    (r"(?P<one>.+?) (?:is the same(?: \w+)? as|is (?:a typo|a misspelling|short|another name) "
     r"(?:of|for)|is really|should be) (?P<other>.+)", _same_value),
    (r"(?:treat|read|count) (?P<one>.+?) as (?P<other>.+)", _same_value),
    (r"(?:our |(?P<the>the ))?(?P<name>[^\W\d][\w ]{1,40}?) ?(?:(?:is|are) (?:defined|calculated|"
     r"worked out) as | is | are | means | equals |=|:) ?(?P<formula>.+)", _measure),
)  # fmt: skip
_PATTERNS = [(re.compile(form, re.IGNORECASE), read) for form, read in _FORMS]
_QUOTE_OR_CUT = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)|(?P<cut>;|(?<=[\w'"]{3})\. (?=[A-Z]))""")
_TREATED = re.compile(rf"(?i)(?:treat|read|use) (.+?) as ((?:an? |the )?(?:{_KIND})s?)")
OFFERED = re.compile(
    r"treat '.*' as '.*'|'.*' and '.*' are different|.+\..+ is an? (balance|amount)"
)
"""The notes that picking an offer keeps. Their words came from the data, and not from the user."""


def clauses_of(note: str) -> list[str]:
    """It is cut at each semicolon and full stop that stands outside quotes."""
    cuts = [found for found in _QUOTE_OR_CUT.finditer(note) if found["cut"]]
    edges = [0, *(edge for cut in cuts for edge in cut.span()), len(note)]
    parts = (note[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [clause for part in parts if (clause := part.strip().rstrip(".!"))]


def corrections_in(clause: str, profile: Callable[[], Profile]) -> Sequence[Correction]:
    """The profile is asked for only if the words have one of the forms."""
    words = f"{told[1]} is {told[2]}" if (told := _TREATED.fullmatch(clause)) else clause
    return next(filter(None, _readings(clause, words, profile)), ())


def _readings(
    clause: str, words: str, profile: Callable[[], Profile]
) -> Iterator[Sequence[Correction]]:
    for pattern, read in _PATTERNS:
        if found := pattern.fullmatch(words):
            yield from (read(clause, said, profile()) for said in _partings(found))


def _partings(found: re.Match[str]) -> Iterator[Said]:
    """Only the data tells which "and" parts "Food and Drink and Food & Drink"."""
    if "other" not in found.re.groupindex:
        yield found.groupdict("")
        return
    both = found.string[found.start("one") : found.end("other")]
    for joint in re.finditer(
        re.escape(found.string[found.end("one") : found.start("other")]), both
    ):
        yield found.groupdict("") | {"one": both[: joint.start()], "other": both[joint.end() :]}
