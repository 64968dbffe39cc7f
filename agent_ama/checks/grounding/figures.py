"""Read the figures in a text, however they are rounded and whatever its language."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agent_ama.checks.grounding.vocabulary import NUMBER_WORDS, OTHER_NUMBER_WORDS, SCALES

_DIGITS = re.compile(
    r"(?P<sign>(?<![a-z\d)%□])[-−–+](?=[$€£¥]?\d))?[$€£¥]?"
    r"(?P<digits>(?<![a-z])\d{1,3}(?:[ '’\u202f\u00a0\u2009]\d{3})+(?!\d)(?:[.,]\d+)?"
    r"|\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}"
    r"|\d+(?:[.,]\d+)?|(?<![\w.□])\.\d+)(?P<exponent>e[-+]\d\d)?"
    rf"(?:\s?(?P<scale>{'|'.join(sorted(SCALES, key=len, reverse=True))})(?![a-zà-ÿ]))?"
    r"(?P<percent>\s?(?:[%％]|per ?cent(?:age|o)?|pro[zc]ent|pour ?cent|por ciento|pp\b))?",
    re.IGNORECASE,
)
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_ANY_WORD = "|".join([*NUMBER_WORDS, *(f"{word}s?" for word in _MULTIPLES)])
_SPELT = re.compile(
    rf"\b(?:{_ANY_WORD})(?:(?:[ -]|(?<=hundred) and )(?:{_ANY_WORD}))*\b(?P<percent> per ?cent)?",
    re.IGNORECASE,
)
_SPELT_OTHERWISE = re.compile(rf"\b(?:{'|'.join(OTHER_NUMBER_WORDS)})\b", re.IGNORECASE)
_PARTS = {"third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "tenth": 10}
_FRACTION = re.compile(
    rf"\b(?P<count>a|one|two|three|four)[ -](?P<part>{'|'.join(_PARTS)})s?\b"
    r"(?= of\b| more| less| higher| lower|[.,;]|$)"
    r"|(?<!first )(?<!second )(?<!and a )\b(?:half(?![- ]year| an hour)|halved)\b",
    re.IGNORECASE,
)
_TIMES = {"twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3, "quadrupled": 4}
_MULTIPLE = re.compile(rf"\b(?:{'|'.join(_TIMES)})\b(?![- ]count)", re.IGNORECASE)
_ROUGHLY = re.compile(
    r"(\b(about|around|roughly|approx\w*\.?|nearly|almost|close to|some|etwa|rund|ca\.|knapp|fast|"
    r"gut|ungefähr|environ|près de|presque|aproximadamente|un[oa]s|casi|cerca de|alrededor de|"
    r"circa|ongeveer|около)( un| el)?|[~≈约約近])\s*$",
    re.IGNORECASE,
)
_DID_NOT = r"(not|never|\w+n['’]t|failed to)"
_BOUNDS = {
    "<=": rf"at most|(no|{_DID_NOT}) (more than|above|over|exceed\w*)|höchstens",
    ">=": rf"at least|(no|{_DID_NOT}) ((less|fewer) than|below|under)|over|über|mindestens|"
    r"au moins|al menos",
    ">": r"(more|greater|higher) than|above|exceed\w*|mehr als|plus de|más de|超过",
    "<": r"(less|fewer|lower) than|under|below|weniger als|unter|moins de|menos de|"
    rf"{_DID_NOT} (reach|hit|ma[kd]e|ha[vd]|get to)\w*",
}
_BOUND_WORDS = {
    bound: re.compile(rf"(?<![a-z])({words})\s*$", re.IGNORECASE)
    for bound, words in _BOUNDS.items()
}
_COMPARE = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_LOOK_BACK = 24


@dataclass(frozen=True)
class Figure:
    """`slack` is how far the true value may be from `value` and still be written as `text`.

    `bound` is `>` after "more than", and so on. `otherwise` is a second way to read the same
    characters: 1.234 is over a thousand in German.
    """

    text: str
    value: float
    start: int
    end: int
    slack: float = 0
    is_percent: bool = False
    is_signed: bool = False
    bound: str = ""
    otherwise: "Figure | None" = None

    def fits(self, number: float) -> bool:
        if self.otherwise and self.otherwise.fits(number):
            return True
        # "fell by 5" is a fair way to say -5, but -5 is no way to say 5.
        number = number if self.is_signed else abs(number)
        distance = abs(number - self.value) - abs(number) * 1e-12
        if self.bound and self.admits(number):
            return distance <= max(2 * self.slack, abs(self.value) / 4)
        return distance <= self.slack and self.bound not in ("<", ">")

    def admits(self, number: float) -> bool:
        """Whether the number is on the stated side of this bound."""
        return bool(_COMPARE[self.bound](number, self.value))

    @property
    def is_distinctive(self) -> bool:
        """Too exact to match one of many numbers by chance."""
        return abs(self.value) >= 2_000 * self.slack > 0


def figures_in(text: str, *, is_english: bool = True) -> list[Figure]:
    found = [_from_digits(match, is_english) for match in _DIGITS.finditer(text)]
    taken = {position for figure in found for position in range(figure.start, figure.end)}
    for figure in _from_words(text, is_english):
        if figure.start not in taken:
            found.append(figure)
            taken.update(range(figure.start, figure.end))
    return sorted((_qualified(figure, text) for figure in found), key=lambda figure: figure.start)


def _from_digits(found: re.Match[str], is_english: bool) -> Figure:
    digits = re.sub(r"[^\d.,]", "", found["digits"])
    scale = SCALES.get((found["scale"] or "").lower(), 1) * float(f"1{found['exponent'] or ''}")
    sign = -1 if found["sign"] in ("-", "−", "–") else 1

    def read(point: str, scale: float) -> Figure:
        whole, _, decimals = re.sub(rf"[^\d{point}]", "", digits).partition(point)
        value = float(f"0{whole}.{decimals}") * scale * sign
        slack = 10.0 ** -len(decimals) * scale / 2
        is_percent, is_signed = bool(found["percent"]), bool(found["sign"])
        return Figure(found[0], value, *found.span(), slack, is_percent, is_signed)

    has_decimal_comma = re.search(r",(\d{1,2}|\d{4,})$|\..*,|^0,|^\d{4,},", digits)
    point = "," if has_decimal_comma or digits.count(".") > 1 else "."
    if not is_english and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return replace(read(".", scale), otherwise=read(",", scale))
    if found[0].endswith(" m"):
        return replace(read(point, scale), otherwise=read(point, 1))
    return read(point, scale)


def _from_words(text: str, is_english: bool) -> Iterator[Figure]:
    for found in _FRACTION.finditer(text):
        count = NUMBER_WORDS.get((found["count"] or "").lower(), 1)
        parts = _PARTS.get((found["part"] or "").lower(), 2)
        yield Figure(found[0], 100 * count / parts, *found.span(), 10 / parts, is_percent=True)
    for found in _MULTIPLE.finditer(text):
        times = _TIMES.get(found[0].lower(), 2)
        yield Figure(found[0], times, *found.span(), times / 10)
    for found in _SPELT.finditer(text):
        # "The one with most orders" counts nothing.
        is_pronoun = found[0].lower() == "one" and not re.search(
            r"(?i)(?<!the )\b(only|just|exactly|is|was|has|have|had) one\b(?! of)",
            text[max(found.start() - _LOOK_BACK, 0) : found.end() + 3],
        )
        if not is_pronoun:
            bound = ">=" if found[0].endswith("s") else ""
            value, is_percent = _spelt_value(found[0]), bool(found["percent"])
            yield Figure(found[0], value, *found.span(), 0.5, is_percent, bound=bound)
    for found in () if is_english else _SPELT_OTHERWISE.finditer(text):
        yield Figure(found[0], OTHER_NUMBER_WORDS.get(found[0].lower(), 0), *found.span())


def _spelt_value(words: str) -> float:
    total = current = 0.0
    for word in re.findall(r"\w+", words.lower()):
        multiple = _MULTIPLES.get(word.removesuffix("s"))
        if multiple is None:
            current += NUMBER_WORDS.get(word, 0)
        elif multiple < 1000:
            current = (current or 1) * multiple
        else:
            total, current = total + (current or 1) * multiple, 0
    return total + current


def _qualified(figure: Figure, text: str) -> Figure:
    """Allow for a word before it, such as "about" or "at least"."""
    before = text[max(figure.start - _LOOK_BACK, 0) : figure.start]
    bound = next((b for b, words in _BOUND_WORDS.items() if words.search(before)), figure.bound)
    slack = figure.slack
    if _ROUGHLY.search(before):
        whole = f"{abs(figure.value):.0f}"
        zeros = min(len(whole) - len(whole.rstrip("0")), 15) if figure.value % 1 == 0 else 0
        if zeros:
            slack = max(slack, min(10.0**zeros / 2, abs(figure.value) / 10))
    otherwise = _qualified(figure.otherwise, text) if figure.otherwise else None
    return replace(figure, bound=bound, slack=slack, otherwise=otherwise)
