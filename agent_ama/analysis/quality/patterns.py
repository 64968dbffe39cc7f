"""Values that break the pattern of a column of codes, as 3x640 does among postcodes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from string import ascii_letters, digits

from agent_ama.analysis.quality.scan import Fault, Scan, quoted, rows
from agent_ama.analysis.quality.slips import near

MIN_ROWS = 30
USUAL_SHARE = 0.85
RARE_SHARE = 0.03
_FEW = 5
_MAX_MENDED = 30
_ASCII_MASKS = str.maketrans(ascii_letters + digits, "a" * 52 + "9" * 10)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s.]+")


def find(scan: Scan, name: str, counts: Mapping[str, int]) -> Iterator[Fault]:
    total = sum(counts.values())
    if total < MIN_ROWS or not re.search(r"[\d@]", "".join(islice(counts, _FEW))):
        return
    forms = {text: _form(text) for text in counts}
    of_form = _rows_of(forms, counts)
    ((form, count),) = of_form.most_common(1)
    if count < USUAL_SHARE * total or not ("9" in form or form == "@"):
        return
    usual = [text for text in counts if forms[text] == form]
    odd = [text for text in counts if of_form[forms[text]] <= max(1, RARE_SHARE * total)]
    if form != "@":
        odd = _misfits(odd, usual, counts, is_a_code=name not in scan.meaning.labels)
    if not (odd := scan.quotable(odd)) or not (examples := scan.quotable(usual[:1])):
        return
    fault = scan.fault(
        f"Odd {name}",
        scan.rows_with(name, odd),
        f"Rows whose {name} has another pattern of letters, digits and marks than nearly all",
        [name],
        lambda found: (
            f"{name} breaks its pattern in {rows(found)} ({quoted(odd)}), "
            f"while the rest are like {quoted(examples)}."
        ),
    )
    likely = {text: near(text, usual, 1) for text in odd[:_MAX_MENDED]}
    # A code that is seldom used may well stand nowhere but here.
    meant = {t: ones[0] for t, ones in likely.items() if len(ones) == 1 and counts[ones[0]] > _FEW}
    yield replace(fault, meant=meant)


def _mask(text: str) -> str:
    """AB-12 is aa-99."""
    if text.isascii():
        return text.translate(_ASCII_MASKS)
    return re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "a", text))


def _form(text: str) -> str:
    """As `_mask`, however long each number and each run of words is."""
    return "@" if "@" in text and _EMAIL.fullmatch(text) else _without_lengths(_mask(text))


@lru_cache(maxsize=1_000)
def _without_lengths(mask: str) -> str:
    return re.sub(r"9+([.,]9+)*", "9", re.sub(r"a+([ '&.-]+a+)*", "a", mask))


def _rows_of(kinds: Mapping[str, str], counts: Mapping[str, int]) -> Counter[str]:
    found = Counter[str]()
    for text, kind in kinds.items():
        found[kind] += counts[text]
    return found


def _misfits(
    odd: Sequence[str], usual: Sequence[str], counts: Mapping[str, int], *, is_a_code: bool
) -> list[str]:
    """Online is no fault among numbered shops, nor 12A among rooms, nor C1002 among invoices."""
    masks = {text: _mask(text) for text in usual}
    of_mask = _rows_of(masks, counts)
    ((mask, count),) = of_mask.most_common(1)
    is_fixed = count >= (1 - RARE_SHARE) * of_mask.total() and mask.count("9") > 3
    family = Counter(map(_mask, odd))

    def is_a_misfit(text: str) -> bool:
        own = _mask(text)
        is_longer = any(one in of_mask for one in (own.removeprefix("a"), own.removesuffix("a")))
        if (is_longer and not (is_fixed and len(own) == len(mask))) or mask in own:
            return is_fixed and family[own] < _FEW
        if is_fixed and (is_a_code or "9" in own):
            return True
        alike = [other for other in of_mask if len(other) == len(own)]
        return "9" in own and bool(near(own, alike, 1))

    # Serial numbers outgrow their length, unless zeros pad them to it.
    is_padded = is_fixed and any(re.match(r"\D*0", t) for t in usual if masks[t] == mask)
    cut = [text for text in usual if masks[text] != mask] if is_padded else []
    cut = [text for text in cut if len(text) < len(mask) or re.match(r"\D*0", text)]
    return [*filter(is_a_misfit, odd), *cut]
