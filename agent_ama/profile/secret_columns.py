"""The words that label a secret, whether they name a column, head a row or stand in text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent_ama.events import Cell
from agent_ama.sources.schema import Table
from agent_ama.support.text import fold, singular, spoken, stems

_OTHER_SCRIPTS = "пароль|密码|密碼|密钥|口令|パスワード|暗証番号|비밀번호|كلمة.?المرور|סיסמה"
# The names below are matched against folded words. " ?" also finds them run together.
_PASSWORD = (
    r"\w*(pass ?w(or)?[dt]|pass ?phrase|pass ?code|pwd|kennwort|wachtwoord|contrasen[ai]a?|"
    r"mot ?de ?passe|losenord|salasana|adgangskode|passord|jelszo|lozinka)\w*|"
    r"(user|login|db|admin|root|smtp|mail|ftp|wifi|account|auth|hashed) ?(pass|pw)|(pass|pw) ?hash|"
    r"pw|psw|mdp|senha|haslo|heslo|sifre|parola|clave (de )?(acceso|secreta|api|privada)"
)
_KEY = (
    r"\w*(api|secret|priv|private|access|encryption|crypto|ssh|signing|licen[cs]e|auth|aws|hmac|"
    r"gpg|pgp|rsa|recovery|activation) ?keys?|(enc|master|app) ?key|\w*secrets?|secreto|segredo|"
    r"\w+ ?token|token ?(value|hash|string)|(access|auth|api|refresh) ?tokens|jwt|otp|totp|"
    r"(recovery|backup) ?codes?|(seed|recovery) ?phrase|cle (privee|secrete|api)"
)
_NUMBER = (
    r"\w*ssn|social ?sec(urity)?( ?(number|num|no))?|cv[vc]2?|security ?(code|answer)|"
    r"(credit ?|debit ?)?(card|cc) ?(number|num|no|nr)|credit ?card$|kreditkarte(nnummer)?|"
    r"kartennummer|num(ero)? (de )?(tarjeta|carte|cartao)|"
    r"(card|atm|user|login|door|account|access|security) ?pin"
)
# What lets someone in is named for the thing that it opens. These serve running text as well.
WIFI = r"(?:wi[ -]?fi|wlan|wpa ?[23]?|wep)"
SIGN_IN = rf"(?:{WIFI}|hotspot|router|vpn|(?<!last )(?<!failed )log[ -]?[io]n)"
SIGN_IN_SECRET = r"(?:key|code|details|info|creds|credentials)"
_LOCK = r"(?:door|safe|lock|lock ?box|padlock|key ?(?:pad|safe|box))"
_MAY_BE_A_LOCK = r"(?:alarm|gate|entry|access|barrier|locker)"  # Machines have alarm codes too.
_CODE = r"(?:code|combination|combo)s?"
KEYPAD_CODE = rf"(?:{_LOCK}|{_MAY_BE_A_LOCK}|{WIFI}) ?{_CODE}"
_WAY_IN = (
    rf"(?:{WIFI}|vpn|(?<!last )(?<!failed )log ?[io]n) ?{SIGN_IN_SECRET}s?|{WIFI} ?log ?[io]n|"
    rf"(?:wireless|network security|pre ?shared) ?keys?|{_LOCK} ?(?:{_MAY_BE_A_LOCK} )?{_CODE}"
)
_MAY_BE_A_WAY_IN = rf"\b(?:{KEYPAD_CODE}|{SIGN_IN} ?code)\b"
_SECRET = re.compile(
    rf"\b(?!issn\b)({_PASSWORD}|{_KEY}|{_NUMBER}|({_WAY_IN})(?! (sent|given|issued|shared)))\b"
)
# What is said about a secret is not one: password_changed_at, has_api_key, price_per_token.
_ABOUT = re.compile(
    r"\b(count|type|id|at|on|date|time|expir\w+|length|len|age|days|changed|updated|required|"
    r"enabled|policy|status|name|attempts|resets?|strength|limit|usage|used|price|cost|symbol|url|"
    r"last ?(4|four)|santa)$|^(is|has|num|n|total|max|min|avg) |\bper |"
    r"^(input|output|prompt|completion) ?token$|"
    r"^(requires?|use|allow|show|must|change|reset|forgot|wrong|invalid)( \w+)? password$"
)
_MAY_BE_SECRET = re.compile(
    r"\b(pin( ?(code|number|no|hash))?)$|^(pass|tokens?|clave|cred(ential)?s?|i?tin)$|"
    rf"{_MAY_BE_A_WAY_IN}(?! (desc|text|label|meaning|group|categor))"
)
_ENDS_AS_A_WAY_IN = re.compile(rf"\b({_WAY_IN}|{_MAY_BE_A_WAY_IN})$")
_REMARK = re.compile(r"( ?\(| [-\u2013] | for ).*| \d+$")
# Names run together. The long words count anywhere; the short ones hide in other words
# (hourly, cancellation), so they must start or end one, or come before the likes of "code".
_SHORT = r"(cell|zip|url|page|path)"
_PERSONAL = re.compile(
    r"mail|phone|fax|mobile|address|street|postal|birth|"
    rf"\b{_SHORT}|{_SHORT}(s?\d*\b|code|cd|nu?m|n[or]|nbr|name|link|plus)"
)
_ONLY_LOOKS_PERSONAL = re.compile(
    r"\b(automobile|(head|ear|micro)phone|cellar|zipper|(slip|stop|see)page|path(way|olog|ogen)|"
    r"(career|learning|critical|upgrade|migration) ?path|(num|number of|total) ?pages|"
    r"pages? ?(view|count|visits|load|read|per\b))"
)
_FLAGS = {"0", "1", "true", "false", "t", "f", "y", "n", "yes", "no", "on", "off", "pass", "fail"}
_POSTAL = {"address", "city", "state", "district", "town", "village", "street", "area", "locality"}
_LOCKS = {"card", "login", "user", "username", "account", "password", "door", "lock", "atm"}

THINGS_CODE = re.compile(
    r"\b(sku|part|order|invoice|tracking|shipment|parcel|serial|imei|barcode|ean|gtin|isbn)\b"
)
ID_NAME = re.compile(
    r"\b(id|uu?id|guid|hash|sha\d*|md5|checksum|digest|etag|fingerprint|commit|revision)$"
)
SECRET_STEMS = re.compile(
    r"pass|pw|psw|mdp|secre|token|key|pin|cv[vc]|ssn|security|kennwort|wachtwoord|contrase|senha|"
    rf"clave|l[oö]senord|salasana|has[lł]o|heslo|ifre|parola|{_OTHER_SCRIPTS}",
    re.IGNORECASE,
)
"""A quick way to find the words in running text that `is_secret` need be asked about."""
WAY_IN_STEMS = re.compile(rf"{SIGN_IN}|{_CODE}", re.IGNORECASE)


def _words(name: str) -> str:
    return fold(spoken(name))


@lru_cache(maxsize=20_000)
def is_secret(name: str) -> bool:
    words = _words(name)
    is_named = _SECRET.search(words) or re.search(_OTHER_SCRIPTS, name.lower())
    return bool(is_named) and not _ABOUT.search(words)


@lru_cache(maxsize=20_000)
def may_be_secret(name: str) -> bool:
    """`pin`, `pass` and `token` have honest meanings too, which only the values can show."""
    words = _words(name)
    return bool(_MAY_BE_SECRET.search(words)) and not _ABOUT.search(words)


def is_secret_label(label: str) -> bool:
    """`smtp_password` and "Alarm code (back door)" are. "Credit card" is a way to pay."""
    if not (SECRET_STEMS.search(label) or WAY_IN_STEMS.search(label)):
        return False
    return any(map(_ends_as_a_secret, {label, _REMARK.sub("", label)}))


def _ends_as_a_secret(label: str) -> bool:
    words = spoken(label)
    ends_so = (
        SECRET_STEMS.search(words.rpartition(" ")[2])
        or words.endswith("hash")
        or _ENDS_AS_A_WAY_IN.search(words)
    )
    return bool(ends_so) and (is_secret(label) or may_be_secret(label))


def labels_a_number(label: str) -> bool:
    """Of those that label a secret. The number beside "Pass" or "Tokens" is a count."""
    return not re.fullmatch(r"pass|tokens?|cred(ential)?s?", _words(label))


def names_a_network(name: str) -> bool:
    """Under "Guest wifi" may stand a yes, a speed or the password."""
    return bool(re.search(rf"(?i)(\b|_){WIFI}:?$", name))


def is_secret_column(table: Table, column: str) -> bool:
    """A bare `key` or `number` takes its meaning from the table: api_keys.key, cards.number."""
    if _words(column) in ("key", "value", "hash", "number"):
        return is_secret(f"{singular(_words(table.bare_name))} {column}")
    return is_secret(column)


def is_personal(column: str) -> bool:
    """Such a column's values are not volunteered to a model."""
    return bool(_PERSONAL.search(_ONLY_LOOKS_PERSONAL.sub(" ", spoken(column))))


def is_flag(value: Cell) -> bool:
    return str(value).strip().lower() in _FLAGS


def has_honest_meaning(table: Table, column: str, cells: Sequence[Cell]) -> bool:
    """For a column that `may_be_secret`: marks, counts, tickers, product codes or postcodes."""
    name, texts = _words(column), [str(cell) for cell in cells if cell is not None]

    def all_like(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in texts)

    if not texts:
        return False
    if all(map(is_flag, texts)):
        return True
    if re.search(_MAY_BE_A_WAY_IN, name):  # Gate B12, alarm LOW_OIL, entry JE-0042.
        return all_like(r"\D*|[A-Za-z]*\d{1,3}|[A-Za-z]+[_-]\d+")
    if name == "tokens":
        return all_like(r"[\d.]{1,12}")
    if name == "token":
        return all_like(r"[A-Z]{2,6}|\d{1,3}")
    beside = stems(" ".join([table.bare_name, *(other.name for other in table.columns)]))
    if name in ("tin", "itin"):
        return not all_like(r"\d{3}-?\d\d-?\d{4}")
    if name == "clave":
        return not beside & {*_LOCKS, "usuario", "correo", "email"}
    if name.startswith("cred"):  # Course credits, or letters after a name.
        return all_like(r"[\d.]{1,5}|([A-Z][A-Za-z.]{1,5}[, ]*)+")
    is_postal = beside & _POSTAL or (name.endswith("code") and not beside & _LOCKS)
    return "pin" in name and bool(is_postal) and all_like(r"[1-9]\d\d ?\d{3}")
