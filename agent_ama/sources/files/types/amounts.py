"""Numbers as people write them: with separators, brackets, and currency or percent signs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.sources.dialects import literal
from agent_ama.sources.files.types.column_format import Format
from agent_ama.vocabulary.amounts import CURRENCY, EXPONENT, UNIT, is_amount
from agent_ama.vocabulary.column_words import AMOUNTS, CODES, LENGTHS, MONEY

# Figures with at most this many decimals are kept exactly; with more, they are measurements.
EXACT_PLACES = (2, 4)
_MARKS = {"point": (".", ","), "comma": (",", ".")}
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
# A cast is many times quicker than a pattern, so it is tried first; but it would also take 007.
_QUICK_INTEGER = "TRY_CAST(«raw» AS BIGINT)::VARCHAR = «raw»"
_QUICK_NUMBER = (
    "NOT contains(«raw», '_') AND abs(TRY_CAST(«raw» AS DOUBLE)) < "
    "CASE WHEN prefix(«raw», '0') THEN 1 ELSE 1e15 END"
)
_PHONE, _HAS_MARK = re.compile(r"\+[\d ]{7,}"), re.compile(r"\d[.,]\d|^[.,]")
_OUTLINE = re.compile(r"\d+(\.(0|[1-9]\d*))?")
_SIDE = re.compile(r"(?i) ?(CR|DR)\.?$")


def exact_type(places: int) -> str:
    """DuckDB stops at a product that outgrows 18 digits, unless the type has all 38. It cuts a
    median or percentile to the type's own decimals, so there are two to spare."""
    return f"DECIMAL(38,{places + 2})"


def number_formats(name: str, values: Sequence[str]) -> list[Format]:
    """Two, where 1.234 could be either a thousand and more, or one and a bit."""
    if all(map(_PLAIN_INTEGER.fullmatch, values)):
        plain = f"CASE WHEN {_QUICK_INTEGER} THEN «raw»::BIGINT ELSE {_as_is('BIGINT')} END"
        return [Format("BIGINT", plain, plain=_PLAIN_INTEGER.pattern)]
    if CODES.search(name):
        is_whole = all(re.fullmatch(r"(0|[1-9]\d{0,14})([.,]0+)?", value) for value in values)
        whole = r"regexp_extract(«tidy», '^(0|[1-9]\d{0,14})([.,]0+)?$', 1)"
        if is_whole and not re.search("version|release", name):
            return [Format("BIGINT", f"TRY_CAST({whole} AS BIGINT)")]
        if not AMOUNTS.search(name) or re.search(r"\b(id|code)$", name):
            return []
    if not re.search(r"\d|-", values[0]) or _are_codes(name, values):
        return []
    marked = [value for value in values if value.strip("0123456789.,-")]
    if any(map(is_signed_by_side, marked)):
        return _by_side(name, values)
    units = {found[1] or found[2] for value in marked if (found := UNIT.search(value))}
    unit = next(iter(units), "")
    # +4930123456 is a phone number.
    if len(units) > 1 or any(map(_PHONE.fullmatch, marked)):
        return []
    if unit == "m" and not _are_metres(name, values):
        return []
    has_marks = any(map(_HAS_MARK.search, values))
    fitting = [_format(values, mark, unit, has_marks) for mark in _MARKS]
    return [form for form in fitting if form][: 2 if has_marks else 1]


def _are_codes(name: str, values: Sequence[str]) -> bool:
    """Sections 1.1 and 1.10 are two. A program that writes amounts writes each in one way."""
    if AMOUNTS.search(name) or not all(map(_OUTLINE.fullmatch, values)):
        return False
    fractions = {value for value in values if "." in value}
    return len({value.rstrip("0") for value in fractions}) < len(fractions)


def _are_metres(name: str, values: Sequence[str]) -> bool:
    """Rather than millions."""
    is_spaced = all(value.endswith(" m") for value in values if value != "0")
    return bool(LENGTHS.search(name)) or (is_spaced and not MONEY.search(name))


def is_signed_by_side(text: str) -> bool:
    return bool(_SIDE.search(text)) and is_amount(_SIDE.sub("", text))


def _by_side(name: str, values: Sequence[str]) -> list[Format]:
    """As on a bank statement, a debit is negative. If one side alone is marked, that one is."""
    sides = {found[1].upper() for value in values if (found := _SIDE.search(value))}
    has_plain = any(re.search("[1-9]", value) and not _SIDE.search(value) for value in values)
    sizes = [_SIDE.sub("", value) for value in values]
    if (has_plain and len(sides) > 1) or any(re.search("[-(]", size) for size in sizes):
        return []
    if "DR" not in sides and all(value.endswith(("Cr", "cr")) for value in values):
        return []  # In India, ten million.
    negative = min(sides) if has_plain else "DR"
    marked = "regexp_extract(upper(«tidy»), '([CD]R)[.]?$', 1)"
    positive = f"{marked} = ''" if has_plain else f"{marked} = 'CR' OR «tidy» !~ '.*[1-9].*'"
    sign = f"CASE WHEN {marked} = '{negative}' THEN -1 WHEN {positive} THEN 1 END"
    said = f"{negative} is negative"
    forms = [form.without(_SIDE.pattern) for form in number_formats(name, sizes)]
    return [
        replace(
            form,
            value=f"{sign} * ({form.value})",
            unit=", ".join(filter(None, (form.unit, said))),
            remark=f"is read so that {said}",
            caveat=f"Amounts marked {negative} in {{column}} count as negative.",
        )
        for form in forms
    ]


def _as_is(sql_type: str) -> str:
    fits = f"regexp_full_match(«tidy», '{_PLAIN_INTEGER.pattern}')"
    return f"CASE WHEN {fits} THEN TRY_CAST(«tidy» AS {sql_type}) END"


def _digits(mark: str, places: int | None) -> str:
    point, group = map(re.escape, _MARKS[mark])
    lakhs = r"|[1-9]\d?(?:,\d\d){1,6},\d{3}" if mark == "point" else ""
    # A float holds 15 digits exactly. More than that is an id, which must keep them all.
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}}){{1,4}}{lakhs}|[1-9]\d{{0,14}}|0)"
    if places is None:
        return rf"(?:{whole}{point}\d+(?:[eE][-+]?\d{{1,3}})?|{whole}(?:{EXPONENT})?|{point}\d+)"
    fraction = rf"{point}\d{{1,{places}}}0*"
    return f"(?:{whole}(?:{fraction})?|{fraction})" if places else whole


def _format(values: Sequence[str], mark: str, unit: str, has_marks: bool) -> Format | None:
    # An amount of money may lack its sign, but 5 beside 5% is another quantity.
    sign = re.escape(unit)
    before = f"(?:{sign} *)?" if re.fullmatch(CURRENCY, unit) else ""
    after = f"(?: *{sign})" if unit else ""
    if before:
        after += "?"
    for places in (EXACT_PLACES[0], None) if unit == "%" else (0, *EXACT_PLACES, None):
        digits = _digits(mark, places)
        pattern = (
            rf"(?:[-+] ?{before}|{before}-?){digits}{after}|{before}{digits}(?:-{after}|{after}-)"
            rf"|{before}\({before}{digits}(?:{after}\)|\){after})|0|{sign} *-"
        )
        if all(map(re.compile(pattern, re.ASCII).fullmatch, values)):
            sql_type = _sql_type(places, unit)
            value = _sql(pattern, mark, unit, sql_type, places)
            choice = ("decimal", mark) if has_marks else None
            said = "fraction, 1 = 100%" if unit == "%" else unit
            plain = _plain(".", places) if places and mark == "point" and not unit else ""
            return Format(sql_type, value, choice, said, plain=plain)
    return None


def _plain(point: str, places: int) -> str:
    return rf"-?(0|[1-9]\d{{0,13}})([{point}]\d{{1,{places}}})?"


def _sql_type(places: int | None, unit: str) -> str:
    if places is None:
        return "DOUBLE"
    if unit == "%":
        return exact_type(places + 2)
    return exact_type(places) if places else "BIGINT"


def _sql(pattern: str, mark: str, unit: str, sql_type: str, places: int | None) -> str:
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
    if unit or places == 0:
        return f"CASE {general} END"
    cell = "translate(«raw», ',.', '._')" if mark == "comma" else "«raw»"
    is_plain = _QUICK_NUMBER.replace("«raw»", cell)
    if places:
        is_plain = f"regexp_full_match(«raw», '{_plain(point, places)}')"
        cell += f"::DECIMAL(18,{places})"  # Text is cast to 38 digits several times slower.
    return f"CASE WHEN {is_plain} THEN {cell}::{sql_type} {general} END"
