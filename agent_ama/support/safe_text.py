"""Text made fit to show, send or store."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def without_secrets(text: str) -> str:
    """Without the passwords in addresses, and without anything shaped like a service's key."""
    text = re.sub(r"(://[^\s:/@]*:).*@", r"\1…@", text)
    text = re.sub(r"(?i)([?&;](?:\w*password|passwd|pwd|token)=)[^\s&;]*", r"\1…", text)
    return re.sub(r"\b(gsk_|sk-(?=[\w-]{30}))[\w-]{12,}", r"\1…", text)


def visible(text: str) -> str:
    """With control characters, and those that reverse the direction of text, spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
