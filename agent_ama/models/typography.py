"""Some models, gpt-oss above all, typeset what they write. The checks and engines read ASCII."""

import re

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
    """Only a date. A name may be stored with any of these characters."""
    is_a_date = re.fullmatch(rf"\d{{4}}[{_HYPHENS}]\d\d([{_HYPHENS}].*|%)?", value)
    return value.translate(_ALL) if is_a_date else value


def unless_copied(written: str, seen: str) -> str:
    """With each lookalike between two words made plain, unless the model has `seen` it there."""

    def plain(found: re.Match[str]) -> str:
        return found[0] if found[0].casefold() in seen.casefold() else found[0].translate(_ALL)

    return re.sub(rf"\w+(?:[{_SPACES}{_HYPHENS}]\w+)+", plain, written)


def _plain_token(found: re.Match[str]) -> str:
    """A quoted name is left as it was copied from the schema."""
    if not (quoted := found["quoted"]):
        return found[0].translate(_ALL)
    return plain_value(quoted) if quoted.startswith("'") else quoted
