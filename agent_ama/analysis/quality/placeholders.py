"""Values that stand for "unknown" but pass for real ones, such as -1, 999 or a price of 0."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agent_ama.analysis.quality.blanks import OPTIONAL
from agent_ama.analysis.quality.scan import Fault, Scan, quoted, rows
from agent_ama.analysis.queries import double, number
from agent_ama.support.text import spoken
from agent_ama.vocabulary.amounts import is_amount
from agent_ama.vocabulary.column_words import LENGTHS
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import show_number

MIN_ROWS = 12
RARE_SHARE = 0.02
FREE_SHARE = 0.1
_MANY_VALUES = 10
_NINES = [10**digits - 1 for digits in range(2, 10)]
_BELOW_ZERO = [-1, -9, *(-nines for nines in _NINES)]
_UNKNOWN = re.compile(
    r"(?i)[ (\[<]*(unknown|missing|undefined|unspecified|not (available|known|specified|provided)|"
    r"no data|tb[acd]|blank)[ )\]>]*"
)
_FILLER = re.compile(r"-(1|9+)(\.0+)?|0|9{3,}|[0 ().-]*0{4}|[9 ().-]*9{4}|[xX]{3,}|\?+")


def among_texts(scan: Scan, name: str, counts: Mapping[str, int]) -> Iterator[Fault]:
    """-1 is a placeholder among words, and 00000 among codes of any kind."""
    fillers = [text for text in counts if _FILLER.fullmatch(text.strip())]
    unknown = [text for text in counts if _UNKNOWN.fullmatch(text)]
    if not (fillers or unknown) or not (real := counts.keys() - {*fillers, *unknown}):
        return
    if any(text[:1].isdigit() and (is_amount(text) or text.isalnum()) for text in real):
        are_common = (text for text in fillers if counts[text] > 1 and len(text) > 4)
        fillers = list(are_common) if name not in scan.meaning.labels else []
    elif 2 * sum(text[:1].isdigit() for text in real) > len(real):
        fillers = [text for text in fillers if text != "0"]  # The band before "1 to 5".
    if 2 * len(counts) > sum(counts.values()):  # Among tickers, a lone XXX is one more.
        fillers = [text for text in fillers if counts[text] > 1 or not text.isalpha()]
    # One of a few answers, and about as common as the rest, is an answer in its own right.
    usual = sum(counts[text] for text in real) / len(real)
    if len(real) < _MANY_VALUES:
        unknown = [text for text in unknown if 2 * counts[text] <= usual]
    if found := sorted((*fillers, *unknown), key=lambda text: -counts[text]):
        yield _placeholder(scan, name, scan.rows_with(name, found), quoted(found))


@dataclass(frozen=True)
class _Rest:
    """A column's numbers apart from the suspect, which is in `suspects` rows."""

    suspects: float
    count: float
    distinct: float
    lowest: float
    highest: float
    mean: float

    @property
    def share(self) -> float:
        return self.suspects / (self.suspects + self.count)


def among_numbers(scan: Scan) -> Iterator[Fault]:
    meaning = scan.meaning
    years = [n for n in meaning.with_role("period", "code") if name_hints(n).grain == "year"]
    names = [n for n in (*meaning.measures, *years) if meaning.kinds[n] in ("integer", "number")]
    if scan.size < MIN_ROWS:
        return
    ends = scan.totals([f"{end}({scan.number(n)})" for n in names for end in ("MIN", "MAX")])
    for name, lowest, highest in zip(names, ends[::2], ends[1::2], strict=True):
        suspects = [one for one in (0, *_BELOW_ZERO) if one == lowest]
        suspects += [one for one in _NINES if one == highest]
        for suspect in suspects:
            if suspect or _may_not_be_zero(scan, name):
                yield from _if_it_stands_apart(scan, name, suspect)


def _may_not_be_zero(scan: Scan, name: str) -> bool:
    """Spares a query for each of the many columns in which zero is plainly at home."""
    sizes = [cell for cell in scan.meaning.held(name).sample if isinstance(cell, int | float)]
    sizes = [size for size in sizes if size > 0]
    return name_hints(name).is_price or 4 * min(sizes, default=0) * len(sizes) > sum(sizes)


def _if_it_stands_apart(scan: Scan, name: str, suspect: int) -> Iterator[Fault]:
    column = scan.number(name)
    is_it, other = f"{column} = {suspect}", double(scan.database, f"NULLIF({column}, {suspect})")
    figures = [f"COUNT({other})", f"COUNT(DISTINCT {other})"]
    figures += [f"{function}({other})" for function in ("MIN", "MAX", "AVG")]
    rest = _Rest(*map(number, scan.totals([f"COUNT(CASE WHEN {is_it} THEN 1 END)", *figures])))
    test = _is_too_high if suspect > 0 else _is_too_low if suspect else _is_no_real_zero
    if rest.distinct < 3 or not test(name, suspect, rest):
        return
    # Nothing makes -1 a real rating, but one product may be free, or cost 999.
    if suspect >= 0 and not scan.unexplained({name: is_it}):
        return
    scan.named[name].add(suspect)
    if suspect:
        yield _placeholder(scan, name, scan.rows_where(is_it), str(suspect))
        return
    yield scan.fault(
        f"Zero {name}",
        scan.rows_where(is_it),
        f"Rows whose {name} is zero, which may stand for unknown",
        [name],
        lambda found: (
            f"{name} is 0 in {rows(found)}{scan.which(found)}, "
            f"while the rest go no lower than {show_number(rest.lowest)}."
        ),
    )


def _is_too_low(name: str, suspect: int, rest: _Rest) -> bool:
    """A quantity of -1 is a return, and a scale may run from -1 through 0."""
    hints = name_hints(name)
    if suspect < -9:
        return rest.lowest > suspect / 3 and rest.suspects > 1
    if hints.is_quantity or hints.rise or rest.lowest < 0:
        return False
    return rest.suspects > (1 if rest.lowest else 4) and (
        rest.lowest > 0 or rest.distinct >= _MANY_VALUES
    )


def _is_too_high(name: str, suspect: int, rest: _Rest) -> bool:
    """A few such values are left to the check of extremes. Many a real price ends in nines."""
    hints = name_hints(name)
    is_meant = hints.is_deadline or (hints.is_money and rest.distinct < _MANY_VALUES)
    is_many = rest.suspects > 2 and rest.share > RARE_SHARE / 2
    return is_many and suspect > 3 * rest.highest and not is_meant


def _is_no_real_zero(name: str, _: int, rest: _Rest) -> bool:
    """No sales and no tip are real. No height is not, nor an age of 0 among adults."""
    hints = name_hints(name)
    if hints.is_price:
        return rest.share <= FREE_SHARE
    step = (rest.highest - rest.lowest) / (rest.distinct - 1)
    if rest.lowest < max(3 * step, rest.mean / 4):
        return False
    if hints.is_level or hints.grain or LENGTHS.search(spoken(name)):
        return rest.share <= 0.5
    may_be_none = hints.is_amount or hints.is_rate or OPTIONAL.search(spoken(name))
    return not may_be_none and rest.share <= RARE_SHARE and rest.distinct >= _MANY_VALUES


def _placeholder(scan: Scan, name: str, sql: str, shown: str) -> Fault:
    return scan.fault(
        f"Placeholder {name}",
        sql,
        f"Rows whose {name} is a value that often stands for unknown, and is unlike the rest",
        [name],
        lambda found: f"{name} seems to have a placeholder for unknown in {rows(found)} ({shown}).",
    )
