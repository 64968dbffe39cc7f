"""Numbers as people write them: with separators, brackets, and currency or percent signs."""

import re
from collections.abc import Sequence

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.formats import LABELS, Format

_CURRENCY = (
    r"[A-Z]{0,3}[$€£¥₹₩₽₺₪₫₱฿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
)
_MEASURES = (
    r"%|[km]?g|[kcm]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|°[CF]|h|min|m?s|kWh?|[KMGT]B|pcs|units?|days?"
)
_UNIT = re.compile(rf"^[-+( ]*({_CURRENCY})|[\d )]({_CURRENCY}|{_MEASURES})[- )]*$")
_EXPONENT = r"[eE][-+]\d{1,3}"
_MARKS = {"point": (".", ","), "comma": (",", ".")}
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
# A cast is many times quicker than a pattern, so it is tried first; but it would also take 007.
_QUICK_INTEGER = "TRY_CAST(«raw» AS BIGINT)::VARCHAR = «raw»"
_QUICK_NUMBER = (
    "NOT contains(«raw», '_') AND abs(TRY_CAST(«raw» AS DOUBLE)) < "
    "CASE WHEN prefix(«raw», '0') THEN 1 ELSE 1e15 END"
)


def number_formats(name: str, values: Sequence[str]) -> list[Format]:
    """Two, where 1.234 could be either a thousand and more, or one and a bit."""
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        plain = f"CASE WHEN {_QUICK_INTEGER} THEN «raw»::BIGINT ELSE {_as_is('BIGINT')} END"
        return [Format("BIGINT", plain)]
    if LABELS.search(name):
        is_whole = all(re.fullmatch(r"(0|[1-9]\d{0,14})([.,]0+)?", value) for value in values)
        whole = r"regexp_extract(«tidy», '^(0|[1-9]\d{0,14})([.,]0+)?$', 1)"
        if is_whole and "version" not in name:
            return [Format("BIGINT", f"TRY_CAST({whole} AS BIGINT)")]
        return []
    units = {found[1] or found[2] for value in values if (found := _UNIT.search(value))}
    if len(units) > 1:
        return []
    unit = next(iter(units), "")
    has_marks = any(re.search(r"\d[.,]\d|^[.,]", value) for value in values)
    fitting = [_format(values, mark, unit, has_marks) for mark in _MARKS]
    return [form for form in fitting if form][: 2 if has_marks else 1]


def _as_is(sql_type: str) -> str:
    fits = f"regexp_full_match(«tidy», '{_PLAIN_INTEGER.pattern}')"
    return f"CASE WHEN {fits} THEN TRY_CAST(«tidy» AS {sql_type}) END"


def _digits(mark: str, is_whole: bool) -> str:
    point, group = map(re.escape, _MARKS[mark])
    lakhs = r"|[1-9]\d?(?:,\d\d){1,6},\d{3}" if mark == "point" else ""
    # A float holds 15 digits exactly. More than that is an id, which must keep them all.
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}}){{1,4}}{lakhs}|[1-9]\d{{0,14}}|0)"
    if is_whole:
        return whole
    return rf"(?:{whole}{point}\d+(?:[eE][-+]?\d{{1,3}})?|{whole}(?:{_EXPONENT})?|{point}\d+)"


def _format(values: Sequence[str], mark: str, unit: str, has_marks: bool) -> Format | None:
    # An amount of money may lack its sign, but 5 beside 5% is another quantity.
    sign = re.escape(unit)
    before = f"(?:{sign} *)?" if re.fullmatch(_CURRENCY, unit) else ""
    after = f"(?: *{sign})" if unit else ""
    if before:
        after += "?"
    # +4930123456 is a phone number.
    if any(re.fullmatch(r"\+[\d ]{7,}", value) for value in values):
        return None
    for is_whole in (False,) if unit == "%" else (True, False):
        digits = _digits(mark, is_whole)
        pattern = (
            rf"(?:[-+] ?{before}|{before}-?){digits}{after}|{before}{digits}(?:-{after}|{after}-)"
            rf"|{before}\({before}{digits}(?:{after}\)|\){after})|0|{sign} *-"
        )
        if all(map(re.compile(pattern, re.ASCII).fullmatch, values)):
            sql_type = "BIGINT" if is_whole else "DOUBLE"
            value = _sql(pattern, mark, unit, sql_type)
            choice = ("decimal", mark) if has_marks else None
            return Format(sql_type, value, choice, "fraction, 1 = 100%" if unit == "%" else unit)
    return None


def _sql(pattern: str, mark: str, unit: str, sql_type: str) -> str:
    point, group = _MARKS[mark]
    written = rf"regexp_extract(«tidy», '[{point}]?\d(?:[\d.,'' ]*\d)?(?:[eE][-+]?\d+)?')"
    size = f"translate({written}, '{point}{group} ''', '.')"
    if unit == "%":
        size += " || 'e-2'"
    sign = r"CASE WHEN regexp_matches(«tidy», '^\D*[-(]|-\D*$') THEN -1 ELSE 1 END"
    fits = f"regexp_full_match(«tidy», {literal(pattern)})"
    general = f"WHEN {fits} THEN {sign} * TRY_CAST({size} AS {sql_type})"
    if unit:  # Accountants write nothing as a currency sign and a dash.
        general = f"WHEN replace(«tidy», ' ', '') = {literal(unit + '-')} THEN 0 {general}"
    if unit or sql_type != "DOUBLE":
        return f"CASE {general} END"
    quick = f"WHEN {_QUICK_NUMBER} THEN «raw»::DOUBLE"
    if mark == "comma":
        quick = quick.replace("«raw»", "translate(«raw», ',.', '._')")
    return f"CASE {quick} {general} END"


def is_amount(text: str) -> bool:
    """Loosely, whatever its marks."""
    bare = _UNIT.sub(lambda found: "" if found[1] else found[0][0], text)
    return bool(re.fullmatch(rf"[-+( ]*[.,]?\d[\d.,' ]*(?:{_EXPONENT})?[-) ]*", bare))


def possible_values(text: str) -> list[float]:
    """What an amount comes to with a decimal point, and with a decimal comma."""
    sign = -1 if re.search(r"^\D*[-(]|-\D*$", text) else 1
    digits = (re.sub(rf"[^\d{point}]", "", text).replace(point, ".") for point in ".,")
    return [sign * float(d) if is_amount(text) and d.count(".") < 2 else 0 for d in digits]
