"""Conversations about a theme's data, from the patterns."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent_ama.sources.read_only import Database
from training.render import MARKERS, Conversation, Turn
from training.slots import Slots
from training.themes import Dataset

LABELLED = Path(__file__).parent / "labelled"
FOLLOW_UP_SHARE, SLIP_SHARE = 0.22, 0.1


def paragraphs(file: Path) -> list[str]:
    text = re.sub(r"(?m)^# .*\n", "", file.read_text(encoding="utf-8"))
    return text.strip().split("\n\n")


@dataclass(frozen=True)
class Pattern:
    weight: int
    wordings: list[str]
    reply: str


PATTERNS = {
    heading.split()[0]: Pattern(int(heading.split()[1]), wordings.split(" | "), reply)
    for heading, wordings, reply in map(str.splitlines, paragraphs(LABELLED / "patterns.txt"))
}
# After a pattern: what may be said next, and the pattern that then answers, with the same slots.
_NEXT = {
    "total": [("Break that down by {d} | and by {d}? | Split it by {d}", "by"),
              ("Show it by {p} | per {p}?", "over_time"), ("Which {d} was highest?", "best")],
    "count": [("List them | Show me those | Which ones?", "list"),
              ("How do they split by {d}?", "count_by"),
              ("How many different {es} is that?", "distinct")],
    "list": [("How many is that? | count them", "count"), ("What is their {m}?", "total")],
    "by": [("Just the top one | Which is highest?", "best"), ("Sort it the other way", "ascending"),
           ("And overall? | What is it altogether?", "total")],
    "best": [("And the lowest? | Which was worst?", "worst"), ("Show all of them", "by"),
             ("And the next one? | Which came second?", "second")],
    "top": [("And the bottom {n}? | Now the lowest {n}", "bottom")],
    "over_time": [("Which was the highest? | When was the peak?", "peak")],
}  # fmt: skip
_SWAPS = {
    "m": "What about {m}? | No, I meant {m} | Same for {m} | use {m} instead",
    "d": "By {d} instead | And by {d}? | Sorry, I meant {d} | Now do {ds}",
    "n": "Make it {n} | Show {n} instead",
}


def conversations(data: Dataset, database: Database, rng: random.Random) -> Iterator[Conversation]:
    names, weights = list(PATTERNS), [pattern.weight for pattern in PATTERNS.values()]
    while True:
        name, slots = rng.choices(names, weights)[0], Slots(data, rng)
        turns: list[Turn] = []
        with suppress(LookupError):  # The data lacks what the pattern needs.
            wording = rng.choice(PATTERNS[name].wordings)
            slots.is_series = bool(re.search("{(P|MONTH|WEEKDAY)}", PATTERNS[name].reply))
            (wording + PATTERNS[name].reply).format_map(slots)  # Filters take what this leaves.
            if slot := re.search(r"{([fgu])}", wording):
                for _ in range(rng.choice((1, 1, 2) if slot[1] == "g" else (0, 0, 0, 1, 1, 1, 2))):
                    slots.filters.append(slots.new_filter(may_be_dated=slot[1] != "u"))
            turns.append(_turn(wording, name, slots, database))
            may_go_on = slot and slot[1] != "u" and not turns[0].reply.startswith(MARKERS)
            while may_go_on and len(turns) < 3 and rng.random() < FOLLOW_UP_SHARE:
                wording, name = _follow_up(name, slots)
                turns.append(_turn(wording, name, slots, database))
            if name == "vague":
                slots.filled |= {"D": slots["E"], "M": (total := f"SUM({slots['S']})"), "O": total}
                turns.append(_turn("total {s}", "best", slots, database))
        if turns:
            yield turns


def _follow_up(name: str, slots: Slots) -> tuple[str, str]:
    rng, reply = slots.rng, PATTERNS[name].reply
    swappable = [slot for slot in _SWAPS if f"{{{slot.upper()}}}" in reply]
    luck = rng.random()
    if name in _NEXT and luck < 0.45:
        wordings, name = rng.choice(_NEXT[name])
    elif swappable and luck < 0.6:
        before = slots[slot := rng.choice(swappable)]
        slots.refill(slot)
        if slots[slot] == before:
            raise LookupError(slot)
        wordings = _SWAPS[slot]
    elif slots.filters and luck < 0.85:
        old = slots.filters.pop()
        slots.filters.append(new := slots.new_filter(like=old.column))
        if new.sql == old.sql:
            raise LookupError(new.sql)
        wordings = "And @? | What about @? | No, I meant @ | same but @".replace("@", new.words)
    else:
        slots.filters.append(new := slots.new_filter())
        wordings = "Only @ | Now just @ | The same, but @".replace("@", new.words)
    return rng.choice(wordings.split(" | ")), name


def _turn(wording: str, name: str, slots: Slots, database: Database) -> Turn:
    question, _, hint = wording.format_map(slots).partition(" ## ")
    reply = slots.data.resolved(PATTERNS[name].reply.format_map(slots), database)
    return Turn(_as_typed(question, slots.rng), reply, hint)


def _as_typed(question: str, rng: random.Random) -> str:
    if rng.random() < SLIP_SHARE and (words := list(re.finditer(r"[a-z]{6,}", question))):
        word = rng.choice(words)
        at = rng.randrange(word.start() + 2, word.end() - 1)
        slip = rng.choice((question[at + 1] + question[at], question[at + 1]))
        question = question[:at] + slip + question[at + 2 :]
    return (
        question.lower().rstrip("?.") if rng.random() < 0.15 else question[0].upper() + question[1:]
    )
