"""Read the figures in a text, however they are rounded and whatever its language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from agent_ama.vocabulary.amounts import CURRENCY_SIGNS
from agent_ama.vocabulary.calendar_words import numbered

SECONDS_IN = {
    "second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800, "month": 2_629_800,
    "year": 31_557_600,
}  # fmt: skip
_SHORT_UNITS = {"s": 1, "sec": 1, "min": 60, "h": 3_600, "hr": 3_600, "d": 86_400}
_POWERS = {
    3: "k thousand tsd tausend mil mille 千",
    4: "万 萬",
    6: "m mn million millions millionen mio millones millón milioni milhões млн",
    8: "亿 億",
    9: "b bn billion mrd milliarde milliarden milliard milliards млрд",
    12: "trillion",
}
_SCALES = {word: 10.0**power for power, words in _POWERS.items() for word in words.split()}
_SCALES |= {"lakh": 1e5, "crore": 1e7}
_SIGN = f"[{CURRENCY_SIGNS}]"
_DIGITS = re.compile(
    rf"(?P<sign>(?<![a-z\d)%□])[-−–+](?={_SIGN}?\d))?{_SIGN}?(?P<minus>(?<={_SIGN})-)?"
    r"(?<![a-z\d])(?<![a-z]-)(?<!□:(?=00))(?P<digits>\d{1,3}(?:[ '’\u202f\u00a0\u2009]\d{3})+"
    r"(?!\d)(?:[.,]\d+)?"
    r"|\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}"
    r"|\d++(?:[.,]\d+)?|(?<![\w.□])\.\d+)(?!(?:st|nd|rd|th)\b)(?P<exponent>e[-+]\d\d)?"
    rf"(?:\s?(?P<scale>{'|'.join(sorted(_SCALES, key=len, reverse=True))})(?![a-zà-ÿ])"
    r"(?:(?<=mio|mrd|tsd)\.(?= ))?)?",
    re.IGNORECASE,
)
_NUMBERS = numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    first=0,
)
_TENS = numbered("twenty thirty forty fifty sixty seventy eighty ninety", first=2)
_NUMBERS |= {word: 10 * tens for word, tens in _TENS.items()}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_WORD = "|".join([*_NUMBERS, *(f"{word}s?" for word in _MULTIPLES)])
_SPELT = re.compile(
    rf"(?i)\b(?:{_WORD})(?:(?:[ -]|(?<=hundred) and )(?:{_WORD}))*\b(?P<half> and a half)?"
)
_PARTS = {"third": 3, "fifth": 5, "sixth": 6, "tenth": 10}
_FRACTION = re.compile(
    r"(?i)\b(?P<count>a|one|two|three|four)[ -](?P<part>third|fifth|sixth|tenth)s?\b(?! [a-z]{5})"
    r"|(?P<quarters>\b(?:a|one|three)[ -]quarters?(?= of\b| more| less)|(?<=by )a quarter\b)"
    r"|(?<!and a )(?<!first )(?<!second )(?<!other )\b(?:half(?![- ](?:year|an?\b))|halved)\b"
    r"|\b(?<![\d.,])(?P<some>one|two|three|four|nine|[1-9]) (?:in|out of every) (?:every )?"
    rf"(?P<of>{'|'.join(_NUMBERS)}|100|\d\d?)\b(?![.,]\d)"
)
_TIMES = {"twice": 2, "double": 2, "triple": 3, "treble": 3, "quadruple": 4}
_MULTIPLE = re.compile(rf"(?i)\b({'|'.join(_TIMES)})d?\b(?![- ](count|check|down|digit|room))")
_TIMES_AFTER = re.compile(r"(?i) ?(times|[x×]|-?fold|-?mal|fois|veces)(?!\w)")
_ODDS = re.compile(r"(?i)\b(outnumber\w*|ratio)\b")
_TO_ONE = re.compile(r"( to |:)1(?![.,]?\d)")
_PERCENT = re.compile(
    r"(?i)\s?([%％]|per ?cent(age|o)?|pro[zc]ent\w*|pour ?cent|por ciento|pp\b)( points?)?"
)
_UNIT = re.compile(rf"(?i)[ -]?({'|'.join([*SECONDS_IN, *_SHORT_UNITS])})s?\b")
_ROUGHLY = re.compile(
    r"(?i)(\b(about|around|roughly|approx\w*\.?|nearly|almost|close to|near|some|etwa|rund|ca\.|"
    r"knapp|fast|gut|ungefähr|environ|près de|presque|aproximadamente|un[oa]s|casi|cerca de|"
    r"alrededor de|circa|около)( an?| un| el)?|[~≈约約近])\s*$"
)
_BOUND = re.compile(
    r"(?i)(?<![a-z])(?:(?P<below>at most|within|under|below|(less|fewer|lower) than|(shy|short) of|"
    r"(no|not) more than|(not|never|\w+n['’]t) (reach|hit)\w*|weniger als|unter|moins de|menos de)"
    r"|at least|over|above|(more|greater|higher) than|exceed\w*|(no|not) (less|fewer) than|"
    r"mehr als|über|mindestens|plus de|au moins|más de|al menos|超过)\s*$"
)
_LOOK_BACK = 24


@dataclass(frozen=True)
class Figure:
    """`slack` is how far the true value may be from `value` and still be written as `text`.

    `bound` is 1 after "more than" and -1 after "under". `seconds` is the length of its unit of
    time. `otherwise` is a second way to read the same characters: 1.234 is 1,234 in German.
    """

    text: str
    value: float
    start: int
    end: int
    slack: float = 0
    is_percent: bool = False
    is_multiple: bool = False
    is_signed: bool = False
    bound: int = 0
    seconds: int = 0
    otherwise: float | None = None

    def fits(self, number: float) -> bool:
        """A bound is taken to be near: "over 100" is a fair way to say 150, but not 90,000."""
        # "Fell by 5" is a fair way to say -5, but -5 is no way to say 5.
        number = number if self.is_signed else abs(number)
        if self.otherwise and abs(number / self.otherwise - 1) <= self.slack / abs(self.value):
            return True
        is_equal = abs(number - self.value) <= self.slack + abs(number) * 1e-12
        if not self.bound:
            return is_equal
        is_near = self.value / 2 <= number <= self.value * 2 or (self.is_percent and number < 5)
        return (self.admits(number) and is_near) or (is_equal and not self.is_round)

    def admits(self, number: float) -> bool:
        """Whether the number is on the stated side of this bound."""
        return (number - self.value) * self.bound >= -abs(self.value) / 200

    @property
    def is_round(self) -> bool:
        """As 7, 25 and 1,500 are, and 1,589 is not."""
        return float(f"{self.value:.2g}") == self.value

    @property
    def is_whole(self) -> bool:
        return not self.is_percent and self.value % 1 == 0

    @property
    def is_vague(self) -> bool:
        """As "thousands" is, which some arithmetic would always fit."""
        return self.is_spelt and self.text.endswith("s") and not self.is_percent

    @property
    def is_spelt(self) -> bool:
        return not any(map(str.isdigit, self.text))


def figures_in(text: str, *, is_english: bool = True) -> list[Figure]:
    found: list[Figure] = []
    digits = (_from_digits(match, is_english) for match in _DIGITS.finditer(text))
    for figure in (*_fractions(text), *digits, *_spelt(text)):
        if not any(figure.start < other.end and other.start < figure.end for other in found):
            found.append(_with_its_unit(figure, text))
    found.sort(key=lambda figure: figure.start)
    return [_qualified(figure, text) for figure in _joined(found, text)]


def _from_digits(found: re.Match[str], is_english: bool) -> Figure:
    digits = re.sub(r"[^\d.,]", "", found["digits"])
    scale = _SCALES.get((found["scale"] or "").lower(), 1) * float(f"1{found['exponent'] or ''}")
    sign = found["sign"] or found["minus"]
    scale *= -1 if sign and sign != "+" else 1
    has_decimal_comma = re.search(r",(\d{1,2}|\d{4,})$|\..*,|^0,|^\d{4,},", digits)
    point = "," if has_decimal_comma or digits.count(".") > 1 else "."
    is_either = not is_english and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits)
    if is_either:
        point = "," if "." in digits else "."
    whole, _, decimals = re.sub(rf"[^\d{point}]", "", digits).partition(point)
    value, slack = float(f"0{whole}.{decimals}") * scale, 10.0 ** -len(decimals) * abs(scale) / 2
    otherwise = value / 1e3 if is_either else value / 1e6 if found[0].endswith(" m") else None
    return Figure(found[0], value, *found.span(), slack, is_signed=bool(sign), otherwise=otherwise)


def _fractions(text: str) -> Iterator[Figure]:
    """As "two thirds", "one in eight" and "twice"."""
    for found in _FRACTION.finditer(text):
        count = _number(found["count"] or found["some"] or found["quarters"] or "") or 1
        parts = _number(found["of"] or "") or _PARTS.get((found["part"] or "").lower(), 2)
        parts = 4 if found["quarters"] else parts
        slack = min(5, max(0.5, 12 / parts))
        yield Figure(found[0], 100 * count / parts, *found.span(), slack, is_percent=True)
    for found in _MULTIPLE.finditer(text):
        times = _TIMES.get(found[1].lower(), 2)
        yield Figure(found[0], times, *found.span(), times / 8, is_multiple=True)


def _spelt(text: str) -> Iterator[Figure]:
    for found in _SPELT.finditer(text):
        before = text[max(found.start() - _LOOK_BACK, 0) : found.start()]
        # "The one with most orders" counts nothing.
        if found[0].lower() != "one" or re.search(r"(?i)(?<!the )\b(only|just|exactly) $", before):
            value, bound = _number(found[0]), int(found[0].endswith("s"))
            if found["half"]:
                yield Figure(found[0], value + 0.5, *found.span(), 0.25)
            else:
                yield Figure(found[0], value, *found.span(), 0.5, bound=bound)


def _number(words: str) -> float:
    total = current = 0.0
    for word in re.findall(r"\w+", words.lower()):
        multiple = _MULTIPLES.get(word.removesuffix("s"))
        if multiple is None:
            current += int(word) if word.isdecimal() else _NUMBERS.get(word, 0)
        elif multiple < 1000:
            current = (current or 1) * multiple
        else:
            total, current = total + (current or 1) * multiple, 0
    return total + current


def _with_its_unit(figure: Figure, text: str) -> Figure:
    if percent := _PERCENT.match(text, figure.end):
        return replace(figure, text=figure.text + percent[0], end=percent.end(), is_percent=True)
    odds = _ODDS.search(text, 0, figure.start) and _TO_ONE.match(text, figure.end)
    if times := odds or _TIMES_AFTER.match(text, figure.end):
        return replace(figure, end=times.end(), is_multiple=True)
    unit = _UNIT.match(text, figure.end)
    return (
        replace(figure, seconds=(SECONDS_IN | _SHORT_UNITS).get(unit[1].lower(), 0))
        if unit
        else figure
    )


def _joined(figures: list[Figure], text: str) -> list[Figure]:
    """ "3 minutes 45 seconds" is one figure, and in "60-65%" both are rough percentages."""
    joined = figures[:1]
    for first, second in pairwise(figures):
        between = text[first.end : second.start]
        if first.seconds > second.seconds > 0 and re.fullmatch(r" ?\w+,? (and )?", between):
            value = first.value * first.seconds / second.seconds + second.value
            joined[-1] = replace(second, value=value, start=first.start, slack=1)
        elif between in ("-", "–"):
            scale = _SCALES.get(re.sub(r"[\W\d]", "", second.text).lower(), 1)
            scale = scale if first.value * scale <= second.value else 1
            low = replace(second, text=first.text, value=first.value * scale)
            low = replace(low, start=first.start, end=first.end, slack=first.slack * scale)
            joined[-1:] = [_with_round_slack(end, is_rough=True) for end in (low, second)]
        else:
            joined.append(second)
    return joined


def _qualified(figure: Figure, text: str) -> Figure:
    """With the word before it, such as "about" or "at least", which then counts as part of it."""
    offset = max(figure.start - _LOOK_BACK, 0)
    before = text[offset : figure.start]
    if bound := _BOUND.search(before):
        return replace(figure, start=offset + bound.start(), bound=-1 if bound["below"] else 1)
    rough = _ROUGHLY.search(before)
    figure = replace(figure, start=offset + rough.start()) if rough else figure
    return _with_round_slack(figure, is_rough=bool(rough))


def _with_round_slack(figure: Figure, *, is_rough: bool) -> Figure:
    """818,000 may be 817,860. "About 35%" may be 33%, and "nearly 29" may be 28.4."""
    size = abs(figure.value)
    steps = [step * 10**power for power in range(12) for step in (5, 10)]
    step = max((step for step in steps if size % step == 0), default=0)
    if is_rough:
        return replace(
            figure,
            slack=max(min(2 * figure.slack, size / 20), figure.slack, min(step / 2, size / 14)),
        )
    is_rounded = step >= 100 and size >= 1_000
    return (
        replace(figure, slack=max(figure.slack, min(step / 2, size / 50))) if is_rounded else figure
    )
