"""How people ask, in English, what lies ahead."""

import re
from dataclasses import dataclass

from agent_ama.analysis.phrases import POLITE
from agent_ama.checks.sentence.figures import figures_in

_UNIT = r"(?P<unit>day|week|month|quarter|year)s?"
_SPAN = re.compile(
    rf"(?i),? ?\b(?:(?:for|over|in|by) )?(?:the )?(?:(?:next|coming) (?:(?P<count>\w+) )?|"
    rf"(?P<now>this |(?:rest|end) of (?:the |this )?)|(?P<ahead>\d+) (?=\w+ ahead))"
    rf"{_UNIT}(?: ahead)?\b"
)
_FORECASTS = [
    re.compile(rf"(?i){POLITE}{form}(?: please)?[\s?.!]*")
    for form in (
        r"(?:forecast|predict|extrapolate)(?: (?P<subject>.+?))?",
        r"(?:(?:give|show) me |make |what(?:.s| is) )(?:an?|the|our) "
        r"(?:forecast|projection|outlook)(?: (?:of|for) (?P<subject>.+?))?",
        r"(?:what|how much) will (?P<subject>.+?) (?:be|look like|come to)",
    )
]
_TARGET = re.compile(
    rf"(?i)(?:[^?]*\b(?:target|goal|budget|wants?|needs?)\b[^?]*[.,;] )?{POLITE}"
    r"(?:will (?P<subject>.+?) (?:hit|reach|meet|make)|"
    r"(?:are|is|am) (?P<who>.+?) (?:on (?:track|course) (?:for|to \w+)|"
    r"going to (?:hit|reach|meet|make)))"
    r" (?P<rest>[^?]+)[\s?]*"
)
_NOTHING = re.compile(r"(?i)^(?:(?:the|our|my) )?(?:(?:it|that|this|these|them|we|i|things)$)?")


@dataclass(frozen=True)
class Ahead:
    """With no `subject`, it is of the last answer. `arguments` are those of `/forecast`."""

    subject: str
    arguments: tuple[str, ...]

    @property
    def plain_question(self) -> str:
        """What must be asked first, for there to be a series."""
        return f"Show {self.subject} by month" if " by " not in self.subject else self.subject


def ahead_in(text: str) -> Ahead | None:
    span = _SPAN.search(text)
    rest = (text[: span.start()] + text[span.end() :] if span else text).strip()
    unit = [span["unit"].lower()] if span else []
    if found := _TARGET.fullmatch(rest):
        return _of_a_target(rest, found, unit) if not span or span["now"] else None
    if not (found := next(filter(None, (form.fullmatch(rest) for form in _FORECASTS)), None)):
        return None
    subject = _NOTHING.sub("", found["subject"] or "")
    # "Forecast vs actual" is of a stored column, and "what will it be if" of no trend.
    is_stored = re.match(r"(?i)(vs|versus|against|and|by|accuracy|error)\b", subject)
    if is_stored or re.search(r"(?i)\bif\b", text) or (not span and " will " in f" {text}"):
        return None
    counts = figures_in(span["count"] or span["ahead"] or "") if span else []
    return Ahead(subject, (*(f"{count.value:.0f}" for count in counts), *unit))


def _of_a_target(text: str, found: re.Match[str], unit: list[str]) -> Ahead | None:
    if len(figures := figures_in(text)) != 1 or figures[0].is_percent:
        return None
    of = re.search(r"(?i)\b(?:in|of) (?!the\b)([^\W\d][\w ]+)$", found["rest"].strip())
    counted = re.match(r" (?!target|goal|budget|in\b|for\b|by\b)(\w[\w ]*)", text[figures[0].end :])
    subject = _NOTHING.sub("", found["subject"] or found["who"]) or ((of or counted or "  ")[1])
    named = re.search(rf"(?i)\b{_UNIT}", text)
    unit = unit or ([named["unit"].lower()] if named else [])
    return Ahead(
        subject.strip(), ("target", f"{figures[0].value:f}".rstrip("0").rstrip("."), *unit)
    )
