"""Times of day, durations, and moments that are kept as a count."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.sources.epochs import (
    APPLE_SECONDS,
    SURELY_UNIX,
    UNIX_SECONDS,
    Epoch,
    could_be_apples,
    epoch_of,
)
from agent_ama.sources.files.types.column_format import Format, if_it_matches, number_in
from agent_ama.vocabulary.column_words import DURATIONS, REFERENCES
from agent_ama.vocabulary.names import name_hints

_SIXTIETHS, _FRACTION = r":[0-5]\d", r"(?:\.\d{1,9})?"
_CLOCK = re.compile(
    rf"(?i)(?:[01]?\d|2[0-3]){_SIXTIETHS}(?:{_SIXTIETHS}{_FRACTION})?|"
    rf"(?:0?[1-9]|1[0-2])(?:{_SIXTIETHS}){{0,2}} ?[ap]\.?m\.?",
    re.ASCII,
)
_DAYS = r"(?:-?\d{1,5} days?,? \+?|-)?"
_THREE_PARTS = re.compile(rf"{_DAYS}\d{{1,6}}{_SIXTIETHS}{_SIXTIETHS}{_FRACTION}", re.ASCII)
_TWO_PARTS = re.compile(rf"-?\d{{1,4}}{_SIXTIETHS}{_FRACTION}", re.ASCII)
_COLONS = re.compile(f"{_THREE_PARTS.pattern}|{_TWO_PARTS.pattern}", re.ASCII)
_UNITS = {
    "d(?:ays?)?": 86_400,
    "h(?:ours?|rs?)?": 3_600,
    "m(?:inutes?|ins?)?": 60,
    "s(?:econds?|ecs?)?": 1,
}
_FIGURE = r"\d{1,6}(?:\.\d+)?"
_SPELT = re.compile(
    rf"(?:{_FIGURE} ?(?:{'|'.join(_UNITS)}),? ?)+|P(?:\d{{1,5}}D)?T(?:{_FIGURE}[HMS])+", re.ASCII
)
_IN_MINUTES = re.compile(r"\b(min|mins|minutes|mm ss|lap|pace|song|track)\b")
_NO_TIMES = re.compile(rf"{REFERENCES.pattern}|\b(ratio|scale|verse|score|odds|size)\b")
_COUNT = re.compile(r"[1-9]\d{7,18}(?:\.\d+)?|0(?:\.0+)?", re.ASCII)
_NAMED_TICKS = {"ms": 10**3, "millis": 10**3, "us": 10**6, "ns": 10**9, "nanos": 10**9}
HOW_TO_ADD = "a duration; add up with SUM(epoch(x)) / 3600 for hours"


def is_time(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text) or _COLONS.fullmatch(text) or _SPELT.fullmatch(text))


def time_formats(name: str, values: Sequence[str]) -> list[Format]:
    if _NO_TIMES.search(name):
        return []
    has_colons = all(map(_COLONS.fullmatch, values))
    if all(map(_CLOCK.fullmatch, values)) and not (has_colons and DURATIONS.search(name)):
        return [_time_of_day()]
    if has_colons:
        return [_with_colons(name, values)]
    # With one unit throughout they are numbers of it, and 5m may well be five million.
    if all(map(_SPELT.fullmatch, values)):
        units = set(re.findall(r"\d ?([a-z])", " ".join(values).lower()))
        if len(units) > 1 or values[0].startswith("P"):
            terms = (
                f"coalesce({number_in(f'(?i)({_FIGURE}) ?{unit}', 'DOUBLE')}, 0) * {seconds}"
                for unit, seconds in _UNITS.items()
            )
            return [_duration(_SPELT.pattern, " + ".join(terms))]
    return []


def _time_of_day() -> Format:
    hour, minute = number_in(r"^(\d+)"), number_in(r":(\d+)")
    second = number_in(r":\d+:(\d+(?:\.\d{1,6})?)", "DOUBLE")
    hours = (
        f"CASE regexp_extract(lower(«tidy»), '[ap]') WHEN 'a' THEN {hour} % 12 "
        f"WHEN 'p' THEN {hour} % 12 + 12 ELSE {hour} END"
    )
    general = if_it_matches(
        _CLOCK.pattern, f"make_time({hours}, coalesce({minute}, 0), coalesce({second}, 0))"
    )
    is_plain = r"regexp_full_match(«raw», '([01]?\d|2[0-3])(:[0-5]\d){1,2}')"
    value = f"CASE WHEN {is_plain} THEN «raw»::TIME ELSE {general} END"
    return Format("TIME", value, unit="a time of day")


def _with_colons(name: str, values: Sequence[str]) -> Format:
    short = [value for value in values if _TWO_PARTS.fullmatch(value)]
    # A stopwatch shows 59:30 and then 1:02:10.
    is_a_stopwatch = len(short) < len(values) or any("." in value for value in short)
    in_hours = bool(re.search(r"\b(hours?|hrs|hh? mm)\b", name))
    in_minutes = not in_hours and bool(is_a_stopwatch or _IN_MINUTES.search(name))
    first, second = number_in(r"(\d+):", "BIGINT"), number_in(r":([\d.]+)", "DOUBLE")
    third, days = number_in(r":\d+:([\d.]+)", "DOUBLE"), number_in(r"^(-?\d+) day", "BIGINT")
    two_parts = f"({first} * 60 + {second})"
    size = f"coalesce({two_parts} * 60 + {third}, {two_parts} * {1 if in_minutes else 60})"
    sign = "CASE WHEN prefix(«tidy», '-') THEN -1 ELSE 1 END"
    seconds = f"coalesce({days} * 86400 + {size}, {sign} * {size})"
    if not short:
        return _duration(_THREE_PARTS.pattern, seconds)
    parts = "minutes and seconds" if in_minutes else "hours and minutes"
    form = replace(_duration(_COLONS.pattern, seconds), remark=f"is read as {parts}")
    if in_hours or _IN_MINUTES.search(name):
        return form
    return replace(form, caveat=f"A figure such as 1:30 in {{column}} was read as {parts}.")


def _duration(pattern: str, seconds: str) -> Format:
    value = if_it_matches(pattern, f"to_microseconds((({seconds}) * 1e6)::BIGINT)")
    return Format("INTERVAL", value, unit=HOW_TO_ADD)


def named_epoch(name: str, numbers: Sequence[float], *, is_core_data: bool) -> Epoch | None:
    """Any large number could be a time, so the column's name must say that it is."""
    if not numbers or not name_hints(name).is_moment:
        return None
    epoch = epoch_of(sorted(numbers), is_core_data=is_core_data)
    ticks = {_NAMED_TICKS[word] for word in name.split() if word in _NAMED_TICKS}
    return epoch if epoch and ticks <= {epoch.ticks} else None


def epoch_formats(name: str, values: Sequence[str]) -> list[Format]:
    """Two, where Apple's seconds could as well be Unix times of thirty years before."""
    if not all(map(_COUNT.fullmatch, values)):
        return []
    numbers = [number for number in map(float, values) if number]
    is_open = could_be_apples(numbers) and not SURELY_UNIX.search(name)
    epoch = named_epoch(name, numbers, is_core_data=is_open)
    if not epoch or any(epoch.is_absurd(epoch.seconds(number)) for number in numbers):
        return []
    if epoch != APPLE_SECONDS:
        return [_in_utc(epoch, values)]
    if UNIX_SECONDS.is_absurd(max(numbers)):  # So small a number is as likely a time of day.
        return []
    readings = {"apple": epoch, "unix": replace(UNIX_SECONDS, since=1970)}
    return [_in_utc(one, values, ("epoch", choice)) for choice, one in readings.items()]


def _in_utc(epoch: Epoch, values: Sequence[str], choice: tuple[str, str] | None = None) -> Format:
    remark = f"holds {epoch.name}, read as times in UTC"
    return Format("TIMESTAMP", _moment(epoch, values), choice, "UTC", remark)


def _moment(epoch: Epoch, values: Sequence[str]) -> str:
    is_whole = all(map(str.isdecimal, values))
    kind = "BIGINT" if is_whole else "DECIMAL(28, 6)"
    count = f"coalesce(TRY_CAST(«raw» AS {kind}), TRY_CAST(«tidy» AS {kind}))"
    # As in `could_be_apples`, so that a later row can settle what the first ones left open.
    span = epoch.span(years_ahead=1) if epoch == APPLE_SECONDS else epoch.span()
    low, high = ((seconds - epoch.origin) * epoch.ticks for seconds in span)
    if epoch.ticks > 10**6:
        micros = f"{count}::BIGINT // {epoch.ticks // 10**6}"
    else:
        micros = f"({count} * {10**6 // epoch.ticks})::BIGINT"
    moment = f"make_timestamp({micros} + {epoch.origin * 10**6})"
    return f"CASE WHEN {count} BETWEEN {low} AND {high} THEN {moment} END"
