"""Pick the user's definitions that bear on a question, and share them as a plain file."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.support.text import fold, stems, topic_words

MAX_NOTE_CHARACTERS = 1_000
MAX_CHOSEN, MAX_CHOSEN_CHARACTERS = 4, 600
FEW_CHARACTERS = 800
HEADING = "# Agent-AMA notes, format 1"
PLEASE = r"(?i)(?:(?:please|now|ok|and|can you|could you),? )*"
REMEMBER = re.compile(rf"{PLEASE}remember(?: that |: ?)(?P<text>[^?]+)")
_DEFINES = re.compile(
    r"(?i)\s+(?:refers? to|means?|stands? for|(?:is|are) defined as|counts? as)\s+|\s*[=:]\s+"
)
_IS = re.compile(r"(?i)\s+(?:is|are)\s+")
_NAMES_A_THING = re.compile(r"([A-Z][\w.-]* )+is ")
_FILLER = stems(
    "a an the of is are was were be that who which with has have had in for to by our we"
)


@dataclass(frozen=True)
class Clause:
    """One definition within a note. `term` holds the words of what it defines, if that is plain."""

    text: str
    term: frozenset[str]
    words: frozenset[str]
    note_words: frozenset[str]


def tidy_note(text: str) -> str:
    if not (note := " ".join(text.split())) or len(note) > MAX_NOTE_CHARACTERS:
        raise AmaError(f"A note needs from 1 to {MAX_NOTE_CHARACTERS:,} characters.")
    return note


def _roots(words: set[str]) -> frozenset[str]:
    """So that "churned" finds a note on churn."""
    return frozenset(re.sub(r"(?<=\w{3})(ing|ed|e)$", "", word) for word in words - _FILLER)


def _clauses(note: str) -> Iterator[Clause]:
    parts: list[str] = []
    for part in filter(None, map(str.strip, note.split(";"))):
        if parts and not (_DEFINES.search(part) or _NAMES_A_THING.match(part)):
            parts[-1] += f"; {part}"  # It only qualifies the definition before it.
        else:
            parts.append(part)
    for part in parts:
        verb = _DEFINES.search(part) or _IS.search(part)
        term = _roots(stems(part[: verb.start()])) if verb else frozenset()
        yield Clause(part, term, _roots(topic_words(part)), _roots(topic_words(note)))


class NoteIndex:
    def __init__(self, notes: Sequence[str]) -> None:
        self.notes = notes
        clauses = {fold(c.text): c for note in notes for c in _clauses(note)}
        self._with: dict[str, list[Clause]] = defaultdict(list)
        self._age = {clause: -position for position, clause in enumerate(clauses.values())}
        for clause in clauses.values():
            for word in clause.term | clause.words:
                self._with[word].append(clause)
        uses = Counter({word: len(found) for word, found in self._with.items()})
        self._weight = {word: math.log(2 + len(clauses) / count) for word, count in uses.items()}

    def relevant(self, question: str, schema_words: set[str]) -> list[str]:
        """Definitions of the question's words; of two for the same words, the closer or newer."""
        asked, ordinary = _roots(stems(question)), _roots(schema_words)
        candidates = {clause for word in asked for clause in self._with.get(word, ())}
        scored = [(self._cover(clause, asked, ordinary), clause) for clause in candidates]
        scored.sort(
            key=lambda pair: (
                -self._weigh(pair[0]),
                -self._weigh(pair[1].note_words & asked),
                self._age[pair[1]],
            )
        )
        chosen: list[str] = []
        explained: set[str] = set()
        for covered, clause in scored:
            has_room = not chosen or len("".join(chosen) + clause.text) <= MAX_CHOSEN_CHARACTERS
            if covered - explained and has_room and len(chosen) < MAX_CHOSEN:
                chosen.append(clause.text)
                explained |= covered & clause.term
        return chosen

    def all_if_few(self) -> list[str]:
        """Oldest first, without a definition that a newer one replaces. None if they are long."""
        standing = {
            clause.term if clause.term and _DEFINES.search(clause.text) else clause: clause.text
            for clause in self._age
        }
        texts = list(standing.values())
        return texts if len("".join(texts)) <= FEW_CHARACTERS else []

    def remarks(self, data_words: Callable[[str], set[str]]) -> list[str]:
        """The clauses that define no word of their own, newest first: "Amounts are in thousands".

        `data_words` gives those of a clause that are names in the schema or stored values.
        """
        return [
            clause.text
            for clause in sorted(self._age, key=self._age.__getitem__)
            if not _DEFINES.search(clause.text)
            and clause.term & clause.words <= _roots(data_words(clause.text))
        ]

    def _weigh(self, words: frozenset[str]) -> float:
        return sum(self._weight.get(word, 0) for word in sorted(words))

    def _cover(
        self, clause: Clause, asked: frozenset[str], ordinary: frozenset[str]
    ) -> frozenset[str]:
        """The question's words that `clause` explains; none if it is about something else."""
        if clause.term:
            # "Who is active?" needs the note on active customers; "How many customers?" does not.
            special = (clause.term & clause.words) - ordinary
            if clause.term <= asked or (special and special <= asked):
                return clause.term & asked
            is_plain = _DEFINES.search(clause.text) or _NAMES_A_THING.match(clause.text)
            if is_plain or len(clause.term) < 3:
                return frozenset()
        shared = clause.words & asked
        is_telling = shared - ordinary or len(shared) > 1 or (shared and not clause.term)
        return shared if is_telling else frozenset()


def as_file(notes: Sequence[str]) -> str:
    return "".join([f"{HEADING}\n\n", *(f"- {note}\n" for note in notes)])


def read_notes(path: Path) -> list[str]:
    """One note a line. Lines that start with # are headings."""
    from agent_ama.sources.files.formats.decoding import read_text

    text = read_text(path)
    if (version := re.search(r"^# Agent-AMA notes, format (\d+)", text)) and version[1] != "1":
        raise AmaError(f"{path.name} is from a newer Agent-AMA. Upgrade this one to use it.")
    lines = (
        re.sub(r"^\s*[-*•]\s+", "", line) for line in text.splitlines() if not line.startswith("#")
    )
    return [tidy_note(line) for line in lines if line.strip()]
