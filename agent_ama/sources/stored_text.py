"""Times and amounts that a database keeps as text, and so sorts, adds or converts wrongly."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent_ama.sources.files.types.amounts import is_signed_by_side
from agent_ama.sources.files.types.dates import spelling
from agent_ama.sources.files.types.periods import is_period, period_formats
from agent_ama.sources.files.types.reading import MOST_WORDS
from agent_ama.sources.files.types.times import is_time, time_formats
from agent_ama.vocabulary.amounts import is_amount

_UTC = re.compile(r"(?i)Z|UTC|GMT|[-+]00(:?00)?")


@dataclass(frozen=True)
class TextKind:
    holds: str
    advice: str
    sorts_rightly: bool = False


ZONED = TextKind("local times with a zone", "cut the zone off before using a date function", True)
_SPELT_OUT = TextKind("times with a zone, as text", "they do not sort by time")
_PERIODS = TextKind("months or quarters as text", "sort by the year and then the month's number")
_SIDES = TextKind("amounts marked CR or DR", "give one side a minus before adding up")
_TIMES = TextKind("times of day as text", "compare their hours and minutes as numbers")
_DURATIONS = TextKind("durations as text", "turn them into seconds to add up or sort")


def text_kind(name: str, texts: Sequence[str]) -> TextKind | None:
    """`name` is spoken. None for other text."""
    if zoned := _nearly_all(_has_a_zone, texts):
        return ZONED if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in zoned) else _SPELT_OUT
    if (periods := _nearly_all(is_period, texts)) and period_formats(name, periods):
        is_year_first = all(re.match(r"\d{4}\W?[qQ]", text) for text in periods)
        return None if is_year_first else _PERIODS
    if (times := _nearly_all(is_time, texts)) and (formats := time_formats(name, times)):
        kind = _TIMES if formats[0].sql_type == "TIME" else _DURATIONS
        is_padded = all(re.fullmatch(r"\d\d(:\d\d)+(\.\d+)?", text) for text in times)
        return TextKind(kind.holds, "turn them into seconds to add up", True) if is_padded else kind
    if any(map(is_signed_by_side, texts)):
        return (
            _SIDES if _nearly_all(lambda t: is_signed_by_side(t) or is_amount(t), texts) else None
        )
    return None


def _has_a_zone(text: str) -> bool:
    found = spelling(text)
    return bool(found and found["zone"] and not _UTC.fullmatch(found["zone"]))


def _nearly_all(fits: Callable[[str], bool], texts: Sequence[str]) -> list[str]:
    """Those that fit, or none if too many do not."""
    found = []
    for seen, text in enumerate(texts, 1):
        if fits(text):
            found.append(text)
        elif seen - len(found) > MOST_WORDS * len(texts):
            return []
    return found
