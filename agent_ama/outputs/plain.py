"""Text that any document can hold."""

import re

from agent_ama.support.safe_text import visible


def printable(text: str) -> str:
    """XML forbids two more characters than a terminal minds."""
    return re.sub("[\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], visible(text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
