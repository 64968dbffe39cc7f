"""Dates that cannot be right: not in the calendar, far from all others, or out of order."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise, permutations

from agent_ama.analysis.quality.gaps import gaps
from agent_ama.analysis.quality.scan import STAND_INS, Fault, Scan, examples, rows
from agent_ama.analysis.quality.tallies import counts_in
from agent_ama.support.text import spoken
from agent_ama.vocabulary.names import name_hints

RARE_SHARE = 0.1
MAX_LISTED = 1_000
_YEAR = 365
_MONTH = 31
_DEFAULTS = {date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1), date(1970, 1, 1)}
_STAGES = (
    "birth|born|dob",
    "order|creat|open|start|begin|hire|issue|invoice|book|placed|sign|join|rental|admi|^date$",
    "ship|sent|dispatch|check in",
    r"deliver|clos|\bend|finish|complet|resolv|return|terminat|discharg|\bdue|paid|check out|expir",
)


def find(scan: Scan) -> Iterator[Fault]:
    sound = {}
    for name, found, is_cut in counts_in(scan, {n: day_of(scan, n) for n in scan.meaning.dates}):
        day = day_of(scan, name)
        if is_cut:
            scan.notes.append(f"{name} in {scan.name} has too many different dates to check.")
            continue
        days, wrong = _sound_and_wrong(found, looks_ahead=name_hints(name).is_deadline)
        if len(wrong) > MAX_LISTED:
            scan.notes.append(f"{name} in {scan.name} has more wrong dates than were counted.")
            del wrong[MAX_LISTED:]
        if wrong:
            yield _impossible(scan, name, wrong)
        if days:
            ends = (scan.database.literal(end.isoformat()) for end in (min(days), max(days)))
            sound[name] = f"{day} BETWEEN {' AND '.join(ends)}"
            sound[name] += f" AND {day} NOT {scan.among(wrong)}" if wrong else ""
        if name == scan.meaning.event_date and not scan.is_sample:
            yield from gaps(scan, name, day, days)
    yield from _in_the_wrong_order(scan, sound)


def _sound_and_wrong(
    found: Mapping[str, int], *, looks_ahead: bool
) -> tuple[dict[date, int], list[str]]:
    """The rows on each sound day, and the texts that are neither such a day nor a blank."""
    harmless = (*STAND_INS, "infinity") if looks_ahead else STAND_INS
    counts = {t: n for t, n in found.items() if t.strip().lower() not in harmless}
    days = {parsed: count for text, count in counts.items() if (parsed := _parsed(text))}
    strays = _strays(days, looks_ahead=looks_ahead)
    days = {day: count for day, count in days.items() if day not in strays}
    return days, [text for text in counts if _parsed(text) not in days]


def _in_the_wrong_order(scan: Scan, sound: Mapping[str, str]) -> Iterator[Fault]:
    """`sound` has, for each column, the condition that its date is sound."""
    stages = {name: stage for name in sound if (stage := _stage(name)) > -1}
    for earlier, later in permutations(stages, 2):
        if stages[earlier] < stages[later]:
            fault = _out_of_order(scan, earlier, later, f"{sound[earlier]} AND {sound[later]}")
            # If many rows are like that, the names were misread.
            if fault.count <= max(1, RARE_SHARE * scan.size):
                yield fault


def day_of(scan: Scan, name: str) -> str:
    return f"SUBSTR({scan.text(name)}, 1, 10)"


def _parsed(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _strays(counts: Mapping[date, int], *, looks_ahead: bool) -> set[date]:
    """The few days that a long emptiness cuts off from the rest."""
    # The year 9999 is how many systems say "no end".
    days = sorted(day for day in counts if not (looks_ahead and day.year == date.max.year))
    if len(days) < 4:
        return set()
    few = max(1, RARE_SHARE * sum(counts.values()))
    tenth = max(1, len(days) // 10)
    far = max(5 * _YEAR, (days[-1 - tenth] - days[tenth]).days)
    today, strays = date.today(), set()
    for position, (before, after) in enumerate(pairwise(days), 1):
        apart = (after - before).days
        if apart <= _MONTH:
            continue
        is_early = apart > far or (before in _DEFAULTS and apart > _YEAR)
        is_future = not looks_ahead and before <= today < after
        is_future &= apart > 10 * (before - days[0]).days / position
        is_late = is_future or (apart > far and after > today)
        for is_cut_off, side in ((is_early, days[:position]), (is_late, days[position:])):
            if is_cut_off and sum(counts[day] for day in side) <= few:
                strays.update(side)
    return strays


def _impossible(scan: Scan, name: str, wrong: list[str]) -> Fault:
    return scan.fault(
        f"Impossible {name}",
        scan.rows_where(f"{day_of(scan, name)} {scan.among(wrong)}", scan.quote(name)),
        f"Rows whose {name} is not in the calendar, is in the future, or is years from all others",
        [name],
        lambda found: (
            f"{name} is impossible or far from all other dates in {rows(found)} "
            f"(such as {examples(found, name)})."
        ),
    )


def _stage(name: str) -> int:
    """Where in the life of an order or a person the name puts a date; -1 if it does not say."""
    fits = (n for n, words in enumerate(_STAGES) if re.search(words, spoken(name)))
    return max(fits, default=-1)


def _out_of_order(scan: Scan, earlier: str, later: str, are_sound: str) -> Fault:
    return scan.fault(
        f"{later} before {earlier}",
        scan.rows_where(f"{day_of(scan, later)} < {day_of(scan, earlier)} AND {are_sound}"),
        f"Rows whose {later} is on an earlier day than their {earlier}",
        [earlier, later],
        lambda found: f"{later} is before {earlier} in {rows(found)}{scan.which(found)}.",
    )
