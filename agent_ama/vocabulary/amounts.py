"""An amount as people write it: with separators, brackets, a currency or a unit."""

import re

_CURRENCY_CODES = """
usd eur gbp jpy chf cad aud nzd cny rmb hkd sgd inr krw sek nok dkk isk pln czk huf ron bgn rub uah
try ils aed sar qar kwd egp zar ngn kes ghs mad brl mxn ars clp cop pen thb idr myr php vnd twd pkr
bdt lkr btc eth usdt
"""
CURRENCY_CODES = frozenset(_CURRENCY_CODES.split())
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₫₱฿"
CURRENCY = (
    rf"[A-Z]{{0,3}}[{CURRENCY_SIGNS}]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|"
    r"zł|Kč|[円元원￥]"
)
MEASURES = (
    r"%|[km]?g|[kcm]?m[²³]?|m?[lL]|lbs?|oz|ft|mi|°[CF]|h|min|m?s|kWh?|[KMGT]B|pcs|units?|days?"
)
UNIT = re.compile(rf"^[-+( ]*({CURRENCY})|[\d )]({CURRENCY}|{MEASURES})[- )]*$")
EXPONENT = r"[eE][-+]\d{1,3}"


def is_amount(text: str) -> bool:
    """Loosely, whatever its marks."""
    if text.isdecimal():
        return True
    bare = UNIT.sub(lambda found: "" if found[1] else found[0][0], text)
    return bool(re.fullmatch(rf"[-+( ]*[.,]?\d[\d.,' ]*(?:{EXPONENT})?[-) ]*", bare))


def possible_values(text: str) -> list[float]:
    """What an amount comes to with a decimal point, and with a decimal comma."""
    sign = -1 if re.search(r"^\D*[-(]|-\D*$", text) else 1
    digits = (re.sub(rf"[^\d{point}]", "", text).replace(point, ".") for point in ".,")
    return [sign * float(d) if is_amount(text) and d.count(".") < 2 else 0 for d in digits]


def parse_amount(text: str) -> float | None:
    """1200 for "₹1,200", 1234.5 for "1.234,50 €" and -30 for "(30)". None for any other text.

    Alone, "1.234" has a decimal point and "1,234" none. Only their column could say otherwise.
    """
    if not is_amount(text):
        return None
    has_decimal_comma = re.search(r",(\d{1,2}|\d{4,})\D*$|\..*,|\d\.\d+\.\d|^\D*0,", text)
    return possible_values(text)[bool(has_decimal_comma)]
