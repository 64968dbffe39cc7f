"""Some models, gpt-oss above all, typeset what they write. The checks and engines read ASCII."""

import re

# These two look exactly like a hyphen and a space, and are all but unknown in stored text.
_LOOKALIKES = str.maketrans({"\u2011": "-", "\u202f": " "})
_SPACES = "\u00a0\u2007\u2009\u202f"
_HYPHENS = "\u2010\u2011\u2012\u2212"
_ALL = str.maketrans(dict.fromkeys(_SPACES, " ") | dict.fromkeys(f"{_HYPHENS}\u2013", "-"))
_IN_PROSE = re.compile(
    rf"(?P<kept>{{[^{{}}]*}}|(?<=\d)[{_SPACES}](?=\d{{3}}\b))"  # A slot, or a thousands separator.
    rf"|[{_SPACES}{_HYPHENS}]"
    r"|\d+\u2013\d+\u2013\d+"  # An en dash in a date, or as a minus sign; but not in a range.
    r"|(?<![\w}%)])\u2013(?=[$€£¥]?[\d{])"
)
_IN_SQL = re.compile(r"""(?P<quoted>'[^']*'|"[^"]*"|`[^`]*`|\[[^\]']*])|--.*|[^\x00-\x7f]""")


def plain_prose(text: str) -> str:
    return _IN_PROSE.sub(lambda found: found["kept"] or found[0].translate(_ALL), text)


def plain_sql(sql: str) -> str:
    return _IN_SQL.sub(_plain_token, sql)


def plain_value(value: str) -> str:
    """A lone space is there to be replaced, and a stored name may well have an en dash."""
    if re.search(r"\d{4}\W\d\d\W\d\d", value):
        return value.translate(_ALL)
    return value.translate(_LOOKALIKES) if re.search(r"\w", value) else value


def _plain_token(found: re.Match[str]) -> str:
    """A quoted name is left as it was copied from the schema."""
    if not (quoted := found["quoted"]):
        return found[0].translate(_ALL)
    return plain_value(quoted) if quoted.startswith("'") else quoted
