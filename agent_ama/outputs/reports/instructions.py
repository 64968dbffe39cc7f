"""The few words with which the user arranges a report: "drop 2", "title 1 Sales are up"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.arrangement import Arrangement, Choice
from agent_ama.errors import AmaError
from agent_ama.outputs.reports.topic import Topic
from agent_ama.support.text import shorten

MAX_TITLE_CHARACTERS, MAX_REMARK_CHARACTERS = 150, 1_000
HELP = (
    ("drop 2 4", "Leave findings out. keep 2 puts one back, and only 1 3 drops the rest."),
    ("order 3 1", "Put these first."),
    ("title 2 WORDS", "Retitle a finding; or with no number, the report."),
    ("remark 2 WORDS", "Add your own words to a finding; or with no number, to the report."),
    ("include 2", "Put in a list of people's records."),
    ("one page", "Only the first page. all pages undoes it."),
    ("sql", "Show the SQL and the full tables. no sql undoes it."),
    ("reset", "Start again."),
)
_VERBS = {"remove": "drop", "delete": "drop", "leave out": "drop", "first": "order",
          "reorder": "order", "keep only": "only", "retitle": "title", "rename": "title",
          "note": "remark", "comment": "remark"}  # fmt: skip
_OF_NUMBERS = re.compile(
    r"(?i)(drop|remove|delete|leave out|keep only|keep|only|order|reorder|first|include)\b(.*)"
)
_OF_WORDS = re.compile(
    r"(?i)(title|retitle|rename|remark|note|comment)\b(?: +(\d{1,2})\b(?![.,]\d))?:?(.*)"
)
_SWITCHES = {
    r"(?:one|1|a single)[ -]page": ("is_one_page", True),
    r"all pages|full": ("is_one_page", False),
    r"(?:with |add |include )?(?:the )?(?:sql|tables)": ("with_sql", True),
    r"(?:no|without|drop) (?:the )?(?:sql|tables)": ("with_sql", False),
}


def is_an_instruction(line: str) -> bool:
    forms = (_OF_NUMBERS.pattern, _OF_WORDS.pattern, *_SWITCHES, "reset")
    return any(re.fullmatch(form, line.strip().lower()) for form in forms)


def rearranged(arrangement: Arrangement, topics: Sequence[Topic], line: str) -> Arrangement:
    """`topics` are as `arrangement` has them. Raises AmaError if the line cannot be followed."""
    line = " ".join(line.split())
    if line.lower() == "reset":
        return Arrangement()
    for form, (name, is_on) in _SWITCHES.items():
        if re.fullmatch(form, line.lower()):
            return replace(arrangement, **{name: is_on})  # type: ignore[arg-type]
    choices = {topic.number: topic.choice for topic in topics}
    if said := _OF_NUMBERS.fullmatch(line):
        choices = _picked(choices, _verb(said[1]), _numbers(said[2], len(topics)))
    elif said := _OF_WORDS.fullmatch(line):
        change = _words(_verb(said[1]), said[3])
        if not said[2]:
            return replace(arrangement, **change)  # type: ignore[arg-type]
        (number,) = _numbers(said[2], len(topics))
        choices[number] = replace(choices[number], is_dropped=False, **change)  # type: ignore[arg-type]
    else:
        raise AmaError(f'"{shorten(line, 60)}" is none of these. Type help to see them all.')
    return replace(arrangement, choices=tuple(choices.values()))


def _verb(word: str) -> str:
    return _VERBS.get(word.lower(), word.lower())


def _words(verb: str, text: str) -> dict[str, str]:
    """With no words, the user's own are taken back."""
    text = re.sub(r'^"(.*)"$', r"\1", text.strip())
    most = MAX_TITLE_CHARACTERS if verb == "title" else MAX_REMARK_CHARACTERS
    if len(text) > most:
        raise AmaError(f"A {verb} can have {most:,} characters, and that has {len(text):,}.")
    return {verb: text}


def _numbers(text: str, count: int) -> list[int]:
    """As in "1, 3 and 5-7"."""
    parts = re.sub(
        r"(?i),|\band\b|\bfindings?\b", " ", re.sub(r" ?(-|\bto\b) ?", "-", text)
    ).split()
    if not parts or not all(re.fullmatch(r"[0-9]{1,4}(-[0-9]{1,4})?", part) for part in parts):
        raise AmaError("Give the findings' numbers, as in: drop 2 4")
    ends = [sorted(map(int, part.split("-"))) for part in parts]
    if wrong := [number for pair in ends for number in pair if not 1 <= number <= count]:
        raise AmaError(f"There is no finding {wrong[0]}. They go from 1 to {count}.")
    return list(dict.fromkeys(n for pair in ends for n in range(pair[0], pair[-1] + 1)))


def _picked(choices: dict[int, Choice], verb: str, numbers: Sequence[int]) -> dict[int, Choice]:
    if verb == "only":
        choices = {number: replace(one, is_dropped=True) for number, one in choices.items()}
    picked = {number: replace(choices[number], is_dropped=verb == "drop") for number in numbers}
    if verb in ("include", "drop"):
        picked = {n: replace(one, with_people=verb == "include") for n, one in picked.items()}
    # A merged dict keeps the order of its left side.
    return picked | choices | picked if verb in ("order", "only") else choices | picked
