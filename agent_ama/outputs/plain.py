"""Text that any document can hold."""

import re

from agent_ama.support.safe_text import visible

# A short word before a full stop may be an abbreviation: "St. Louis", "Acme Inc. leads".
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bInc)(?<!\bLtd)\. (?=[A-Z])|\n")


def printable(text: str) -> str:
    """XML forbids two more characters than a terminal minds."""
    return re.sub("[\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], visible(text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def sentences_of(text: str) -> list[str]:
    """Without their full stops."""
    return [part.removesuffix(".") for part in _SENTENCE_END.split(text.strip())]
