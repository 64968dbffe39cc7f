"""Tell passwords, tokens and card numbers by their column's name, or by their look."""

import re
from functools import lru_cache

from agent_ama.support.text import spoken

_SECRET = re.compile(
    r"pass ?w(or)?[dt]|\b(pass ?(phrase|code)|social security|private key|credit ?card$)|"
    r"\b(pwd?|pin|ssn|cv[vc]|secrets?|(api|aws|access|license) ?keys?|(card|cc) ?(number|no|num))\b"
    r"(?! (count|type|id))|^(user |db )?pass$|\btoken( hash)?$|"
    r"^((access|auth|api|refresh) )?tokens$"
)
_CARD = re.compile(r"[2-6](?:[ -]?[0-9]){13,18}")
_TOKEN = re.compile(
    r"\$(2[aby]|argon2\w*|[56])\$|pbkdf2|eyJ[\w-]{10}|(sk|gsk|ghp|xox\w)[-_][\w-]{12}"
)


@lru_cache(maxsize=20_000)
def is_secret(column: str) -> bool:
    return bool(_SECRET.search(spoken(column)))


def looks_secret(value: str) -> bool:
    """A password's hash, a service's token, or a card number, whose last digit is Luhn's check."""
    if not _CARD.fullmatch(value):
        keys = re.findall(r'"(\w+)":', value) if value[:1] in "[{" else ()
        return bool(_TOKEN.match(value)) or any(map(is_secret, keys))
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
