"""A text with its names, dates and figures blanked out, cut into sentences and clauses."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from agent_ama.support.text import COMMON_WORDS

NAME = "□"
FIGURE = "■"
AND = r"and|und|et|y|e|en|och|og|i|и|sowie|as well as"

# Also words of other languages.
_SHARED = "a also am an as be data date do her i in is limit maximum me minimum my name no "
_SHARED += "note of on per second so sort sure table to top total type unique us want was will"
_ENGLISH = re.compile(
    rf"\b({'|'.join(sorted(COMMON_WORDS - set(_SHARED.split())))}|leads?|rose|fell|grew|down)\b"
    r"|\b(of|is|has|was|to)\b(?= [\d□$€£])",
    re.IGNORECASE,
)
_NOT_ENGLISH = re.compile(
    r"\b(de[rnsl]?|die|das|und|mit|im|von|hat|hatte|gibt|les?|la|et|est|avec|el|los|con|en|il|di|"
    r"het|van|em|og|och|w)\b|[^\x00-\u036f\u2000-\u2bff]",
    re.IGNORECASE,
)
# A pronoun carries its subject over, so the two sentences are read as one.
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\bca)(?<!\be\.g)(?<!approx)[.!?](?=\s|$)(?! (it|its|they|their|he|she|that)\b)"
    r"|[。！？\n]"
)
_STATEMENT_END = re.compile(
    rf"[,;，；、|]|(?<!\bvs)\.(?=\s)|(:|：|—| [-–] )(?!\s*{FIGURE})"
    rf"|(?<!between {FIGURE} )\b({AND})\b(?<!\bi)(?<!\ben)"
    r"|\b(but|while|whereas|then|because|so|though|although|aber|während|mais|pero|mientras)\b"
)
_CLAUSE_END = re.compile(
    r"[)）]|\b(against|versus|vs|compared|than|ahead of|behind|followed|gegenüber|contre|frente)\b"
    rf"|(\b(from|to|after|auf|nach|à|a)\b|[至到])(?=\s*(about |around )?{FIGURE})"
)


def is_english(text: str) -> bool:
    return len(_ENGLISH.findall(text)) > len(_NOT_ENGLISH.findall(text))


def blanked(text: str, spans: Iterable[tuple[int, int]], mark: str = NAME) -> str:
    """Of the same length, so that positions hold."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = mark * (end - start)
    return "".join(characters)


class Clauses:
    """A sentence is made of statements ("…, and …"), and those of clauses ("… against …").

    What is handed out has each name and each figure as a single mark.
    """

    def __init__(self, text: str, unbroken: Iterable[tuple[int, int]] = ()) -> None:
        self.text = "".join(character.lower()[0] for character in text)
        whole = blanked(self.text, unbroken)
        self._sentences = [0, *(found.end() for found in _SENTENCE_END.finditer(whole))]
        self._statements = self._cut(self._sentences, _STATEMENT_END, whole)
        self._clauses = self._cut(self._statements, _CLAUSE_END, whole)

    @staticmethod
    def _cut(starts: list[int], ends: re.Pattern[str], text: str) -> list[int]:
        return sorted({*starts, *(found.start() for found in ends.finditer(text))})

    def sentence(self, position: int) -> range:
        return self._around(self._sentences, position)

    def statement(self, position: int) -> range:
        return self._around(self._statements, position)

    def clause(self, position: int) -> range:
        return self._around(self._clauses, position)

    def _around(self, starts: list[int], position: int) -> range:
        index = bisect_right(starts, position)
        return range(starts[index - 1], starts[index] if index < len(starts) else len(self.text))

    def sentences(self) -> list[range]:
        return [self.sentence(start) for start in self._sentences]

    def words(self, span: range) -> str:
        return re.sub(rf"([{NAME}{FIGURE}])\1+", r"\1", self.text[span.start : span.stop])

    def says(self, pattern: str, span: range) -> bool:
        return bool(re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", self.words(span)))

    def follows(self, pattern: str, position: int) -> bool:
        """Whether the words just before `position` are these."""
        before = self.words(range(max(self.sentence(position).start, position - 200), position))
        return bool(re.search(rf"(?<![a-z])(?:{pattern})\s*$", before))

    def precedes(self, pattern: str, position: int) -> bool:
        after = self.words(range(position, position + 200))
        return bool(re.match(rf"\s*(?:{pattern})(?![a-z])", after))
