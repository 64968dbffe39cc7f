"""What a column holds, judged from its text: numbers, dates or times if nearly all of it is."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from agent_ama.sources.files.types.amounts import is_signed_by_side, number_formats
from agent_ama.sources.files.types.column_format import EMPTY, MISSING, TEXT, Format, narrow
from agent_ama.sources.files.types.dates import date_formats, is_date
from agent_ama.sources.files.types.periods import is_period, period_formats
from agent_ama.sources.files.types.times import epoch_formats, is_time, time_formats
from agent_ama.support.text import shorten
from agent_ama.vocabulary.amounts import is_amount
from agent_ama.vocabulary.column_words import AMOUNTS, REFERENCES

MOST_WORDS, FEWEST_FIGURES, ENOUGH_FOR_ONE_WORD = 0.2, 0.1, 3
SCREENED = 100
# Provisional, estimated, see the footnote. Neither k nor m is here, since they change the figure.
FLAG = re.compile(
    r"(?: +(?:[bcdefpruEPR]|[bde][epu]|est\.?|as of .+)| *(?:[*†‡]+|[¹⁴-⁹]+|"
    r"[(\[](?:[a-jln-zA-JLN-Z]|est\.?|prov\.?|rev\.?)[)\]]|\[(?:[Nn]ote )?\d\d?\]))$"
)
# What statisticians put where a figure is withheld, or known only to be small or large.
_MARK = re.compile(
    r"(?i)[^\w]+(?: [a-z]{1,2})?|[(\[][a-z]{1,4}[)\]]|x|n\.?[dp]\.?|suppressed|withheld|"
    r"[<>≤≥]=? ?\W?[\d.,]+ ?%?|0[-0/ :.]*"
)
_CODE = re.compile(r"(?=.*\d)[\w#][\w./-]*|(?!TB[ACD]|NIL)[A-Z]{1,3}")
_CLOTHING_SIZE = re.compile(r"(?i)x*[sl]|m|\dxl|small|medium|large|one size")
_SCALED = re.compile(r"(?i)\W{0,2}[\d.,]+ ?(k|m|mn|mm|b|bn|million|billion)\W?")


@dataclass(frozen=True)
class Reading:
    """Several `formats` mean that the column is ambiguous. `odd` are cells with no exact figure."""

    formats: tuple[Format, ...]
    odd: frozenset[str] = frozenset()
    has_flags: bool = False


def read_column(name: str, counts: Mapping[str, int], slips: Collection[str] = ()) -> Reading:
    """`counts` says how many rows hold each value. `slips` only look right, like 31 February."""
    cells = {value: narrow(value) for value in counts if value.lower() not in MISSING}
    if not cells:
        return Reading((TEXT if counts else EMPTY,))
    if not slips and (formats := _formats(name, list(cells.values()))):
        return Reading(tuple(formats))
    bare = {value: FLAG.sub("", text) for value, text in cells.items()}
    for is_figure in (is_date, is_period, _is_number, is_time):
        if REFERENCES.search(name) or not _has_some(is_figure, list(bare.values())):
            continue
        figures = {v: text for v, text in bare.items() if v not in slips and is_figure(text)}
        odd = {value: counts[value] for value in cells if value not in figures}
        if not _is_nearly_all(name, figures, sum(counts[value] for value in figures), odd):
            continue
        flags = {cells[value].removeprefix(text).strip() for value, text in figures.items()}
        if len(flags) == 1 and min(flags).isalpha():  # After every figure, a letter is its unit.
            continue
        if formats := _formats(name, list(figures.values())):
            has_flags = any(flags)
            formats = [form.without(FLAG.pattern) if has_flags else form for form in formats]
            return Reading(tuple(formats), frozenset(odd), has_flags)
    return Reading((TEXT,))


def _formats(name: str, values: Sequence[str]) -> list[Format]:
    return (
        date_formats(name, values)
        or epoch_formats(name, values)
        or number_formats(name, values)
        or period_formats(name, values)
        or time_formats(name, values)
    )


def _is_number(text: str) -> bool:
    return is_amount(text) or is_signed_by_side(text)


def _has_some(is_figure: Callable[[str], bool], values: Sequence[str]) -> bool:
    """Spares a column of names from being gone through four times."""
    return any(map(is_figure, values[:SCREENED]))


def _is_nearly_all(
    name: str, figures: Mapping[str, str], rows: int, odd: Mapping[str, int]
) -> bool:
    words = {value: count for value, count in odd.items() if not _MARK.fullmatch(value)}
    # C1002 among invoice numbers is as much a value as they are, and so is a year among months.
    are_whole = all(map(str.isdecimal, figures.values()))
    if are_whole and not AMOUNTS.search(name) and any(map(_CODE.fullmatch, words)):
        return False
    if any(map(_CLOTHING_SIZE.fullmatch, words)) and not AMOUNTS.search(name):
        return False
    if any(re.fullmatch(r"[12]\d{3}", word) for word in words):
        return False
    left_out, spelt = sum(odd.values()), sum(words.values())
    is_alone = spelt == 1 and rows >= ENOUGH_FOR_ONE_WORD
    are_few = is_alone or spelt <= MOST_WORDS * (rows + spelt)
    return rows > 0 and are_few and rows >= FEWEST_FIGURES * (rows + left_out)


def as_text(name: str, values: Sequence[str]) -> Format:
    """For a column that stays text: what to say if it looks as though it should not have."""
    if not _has_some(_looks_like_a_figure, values):
        return TEXT
    if odd := [value for value in values if not _looks_like_a_figure(value)]:
        return _blaming(odd[0]) if len(odd) < len(values) / 2 else TEXT
    is_lettered = [bool(re.fullmatch(r"\d+B", v)) for v in values if _SCALED.fullmatch(v)]
    if is_lettered and all(is_lettered) and not AMOUNTS.search(name):  # A size, a seat or a flat.
        return TEXT
    if scaled := next(filter(_SCALED.fullmatch, values), ""):
        caveat = "{column} is text, since a letter may stand for thousands or millions in it."
        return replace(_blaming(scaled), caveat=f"{caveat} It does not sort by size.")
    # Ids are text on purpose. Mixed currencies or date orders are worth a word.
    mixed = [value for value in values if not re.fullmatch(r"[+\d ]+", value)]
    shapes = {re.sub(r"\d+", "", value): value for value in mixed}
    return _blaming(list(shapes.values())[-1]) if shapes else TEXT


def _looks_like_a_figure(text: str) -> bool:
    return is_amount(text) or is_date(text) or bool(_SCALED.fullmatch(text))


def _blaming(value: str) -> Format:
    return replace(TEXT, remark=f"stays text, because of {shorten(value, 30)!r}")
