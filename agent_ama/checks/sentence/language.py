"""Tell English from other languages, and blank parts of a text out."""

import re
from collections.abc import Iterable

from agent_ama.checks.sentence.words import NAME

_ENGLISH = re.compile(
    r"(?i)\b(the|and|with|from|for|of|is|are|were|has|have|had|at|by|you|your|our|we|what|how|"
    r"which|than|that|it|to|per|each)\b"
)
_NOT_ENGLISH = re.compile(
    r"(?i)\b(de[rnsl]?|die|das|und|mit|im|von|hat|hatte|gibt|wie|ist|les?|la|et|est|avec|el|los|"
    r"con|en|fue|il|di|het|van|em|og|och|w)\b|[\u0400-\u1fff\u3000-\ud7af]"
)


def is_english(text: str) -> bool:
    return len(_ENGLISH.findall(text)) >= len(_NOT_ENGLISH.findall(text))


def blanked(text: str, spans: Iterable[tuple[int, int]], mark: str = NAME) -> str:
    """Of the same length, so that positions hold."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = mark * (end - start)
    return "".join(characters)
