"""Text made fit to show, send or store."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# People paste passwords with @, / or spaces in them. So one runs to the last @ of the first word
# that has any; unless what follows the colon is a port, and the address has ended with no @.
_ADDRESS_PASSWORD = re.compile(
    r"(://[^\s:/@\[]*:)(?!\d{1,5}(?:[/?#][^\s@]*|[.,;)]*)(?:\s|$))(?:[^@\n]*\s)?\S*@"
)


def without_secrets(text: str) -> str:
    """Without the passwords in addresses, and without anything shaped like a service's key."""
    text = _ADDRESS_PASSWORD.sub(r"\1…@", text)
    text = re.sub(r"(?i)([?&;](?:\w*password|passwd|pwd|token)=)[^\s&;]*", r"\1…", text)
    return re.sub(r"\b(gsk_|(?:sk-|AIza)(?=[\w-]{30})|hf_(?=[^\W_]{30}))[\w-]{12,}", r"\1…", text)


def visible(text: str) -> str:
    """With control characters, and those that reverse the direction of text, spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
