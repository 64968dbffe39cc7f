"""Read a note as corrections that code can act on, such as "sku is a code".

Each form counts only if the data bears it out: the columns must exist, and the values be stored.
Any other wording stays a note for the model, which can also restate it in one of these forms.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date

from agent_ama.corrections import (
    AsOf,
    ColumnIs,
    ColumnKind,
    Correction,
    DifferentValues,
    LinkIs,
    SameValue,
    YearStarts,
)
from agent_ama.meaning.data_end import last_day
from agent_ama.meaning.definitions import measures_defined
from agent_ama.meaning.references import (
    columns_named,
    further_places,
    places_holding,
    with_their_copies,
)
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.period_names import parse_period

Reader = Callable[[str, re.Match[str], Profile], Sequence[Correction]]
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
    r"(?:our |the |my )?(?:(?:fiscal|financial|business|tax|accounting|academic|school) )?years?"
)
_PAIR = r"(?P<one>.+) and (?P<other>.+?)"


def _same_value(note: str, said: re.Match[str], profile: Profile) -> list[Correction]:
    """Of two spellings that "are the same", the one that stays is that of the list of them."""
    one, other = (places_holding(said[side], profile) for side in ("one", "other"))
    one = one or further_places(said["one"], other, profile)
    other = other or further_places(said["other"], one, profile)
    if not one or not other or set(one.values()) == set(other.values()):
        return []
    parents = {(link.parent, *link.parent_columns) for link in profile.foreign_keys}
    if " and " in said[0].lower() and parents & set(one) and not parents & set(other):
        one, other = other, one
    # To merge two rows of the list itself would count each of their sales twice.
    places = [ref for ref in one if not (ref in parents and ref in other)]
    linked = {(link.table, *link.columns): link for link in profile.foreign_keys}
    related = [
        ref
        for ref in places
        if any(ref[1].lower() == column.lower() for _, column in other)
        or (ref in linked and (linked[ref].parent, *linked[ref].parent_columns) in other)
    ]
    if not (places := related or places):
        return []
    columns = with_their_copies(places, profile.schema)
    return [SameValue(note, columns, one[places[0]], next(iter(other.values())))]


def _different_values(note: str, said: re.Match[str], profile: Profile) -> list[Correction]:
    values = [value for side in said.groups() for value in places_holding(side, profile).values()]
    return [DifferentValues(note, frozenset(values))] if len(set(values)) == 2 else []


def _column_is(note: str, said: re.Match[str], profile: Profile) -> list[Correction]:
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


def _link(note: str, said: re.Match[str], profile: Profile) -> list[Correction]:
    """It points at whichever column holds each value once."""
    ones, others = (columns_named(said[side], profile.schema) for side in ("one", "other"))
    pairs = [(one, other) for one in ones for other in others if one != other]
    pairs = [pair for pair in pairs if pair[0][0] != pair[1][0]] or pairs
    for choices in (pairs, [(other, one) for one, other in pairs]):
        if links := [pair for pair in choices if not profile.as_stored(pair[1]).repeats]:
            is_clear = len({parent for _, parent in links}) == 1
            return [LinkIs(note, *pair) for pair in links] if is_clear else []
    return []


def _year_starts(note: str, said: re.Match[str], _: Profile) -> list[Correction]:
    """Only with a month's first day: the periods of a year from 6 April are no whole months."""
    period = parse_period(said["day"])
    if not (period and period.month and period.length == 1):
        return []
    if said["verb"].lower().startswith("end"):
        return [YearStarts(note, period.month % 12 + 1)] if not 0 < period.day < 28 else []
    return [YearStarts(note, period.month)] if period.day <= 1 else []


def _as_of(note: str, said: re.Match[str], profile: Profile) -> list[Correction]:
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


def _measure(note: str, said: re.Match[str], profile: Profile) -> Sequence[Correction]:
    return measures_defined(note, said["name"], said["formula"], profile)


_FORMS: tuple[tuple[str, Reader], ...] = (
    (rf"{_YEAR} (?P<verb>start|begin|run|end)s? (?:(?:in|on|from) )?(?:the )?"
     r"(?P<day>.+?)(?: to .+)?", _year_starts),
    (r"(?:this|the|my|our) (?:export|data|file|extract|report|sheet|spreadsheet|snapshot) "
     r"(?:is|was) (?:as (?:of|at)|from|dated|(?:taken|made|run|exported|saved) on) "
     r"(?:the )?(?P<day>.+)", _as_of),
    (rf"(?P<names>.+?) {_IS} (?:just |really |only )?(?:an? |the |our )?(?:{_KIND})s?"
     r"(?:,? (?:and )?not .+)?", _column_is),
    (r"(?P<one>.+?) (?:(?:is )?link(?:s|ed) (?:to|with)|points (?:to|at)|refers to"
     r"|joins (?:to|with)|matches|is the same as|=) (?P<other>.+)", _link),
    (r"(?:link|join|match) (?P<one>.+?) (?:to|with|and) (?P<other>.+)", _link),
    (rf"{_PAIR} are (?:linked|the same(?: \w+)?)", _link),
    (rf"{_PAIR} are (?:different|not the same)(?: \w+){{0,2}}", _different_values),
    (rf"{_PAIR} are (?:both )?(?:one and )?the same(?: \w+){{0,2}}", _same_value),
    (r"(?P<one>.+?) (?:is the same(?: \w+)? as|is (?:a typo|a misspelling|short|another name) "
     r"(?:of|for)|is really|should be) (?P<other>.+)", _same_value),
    (r"(?:treat|read|count) (?P<one>.+?) as (?P<other>.+)", _same_value),
    (r"(?:our |the )?(?P<name>[^\W\d][\w ]{1,40}?) ?(?:(?:is|are) (?:defined|calculated|"
     r"worked out) as | is | are | means | equals |=|:) ?(?P<formula>.+)", _measure),
)  # fmt: skip
_PATTERNS = [(re.compile(form, re.IGNORECASE), read) for form, read in _FORMS]
_TREATED = re.compile(rf"(?i)(?:treat|read|use) (.+?) as ((?:an? |the )?(?:{_KIND})s?)")


def clauses_of(note: str) -> list[str]:
    parts = re.split(r";\s*|(?<=[\w'\"]{3})\. (?=[A-Z])", note)
    return [clause for part in parts if (clause := part.strip().rstrip(".!"))]


def corrections_in(clause: str, profile: Callable[[], Profile]) -> Sequence[Correction]:
    """The profile is asked for only if the words have one of the forms."""
    words = f"{told[1]} is {told[2]}" if (told := _TREATED.fullmatch(clause)) else clause
    return next(filter(None, _readings(clause, words, profile)), ())


def _readings(
    clause: str, words: str, profile: Callable[[], Profile]
) -> Iterator[Sequence[Correction]]:
    for pattern, read in _PATTERNS:
        if said := pattern.fullmatch(words):
            yield read(clause, said, profile())
