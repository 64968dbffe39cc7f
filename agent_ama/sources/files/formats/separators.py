"""How the lines of a text file part into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from agent_ama.vocabulary.amounts import is_amount

SAMPLE_LINES = 200
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Separators:
    delimiter: str
    is_spaced: bool = False
    has_backslashes: bool = False
    has_quotes: bool = True

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Raises csv.Error at a quote that is not closed."""
        delimiter = re.escape(self.delimiter)
        if self.has_backslashes:  # Any other backslash, as in C:\temp or \N, stands for itself.
            pair = re.compile(rf'(\\[\\"\n{delimiter}])|\\')
            lines = (pair.sub(lambda found: found[1] or "\\\\", line) for line in lines)
        if self.has_quotes:  # Spaces after a closing quote are the one slip to forgive.
            blank = " " if self.delimiter == "\t" else "[ \t]"
            spaces = re.compile(f'(?<=[^"{delimiter}]"){blank}+(?={delimiter}|$)')
            lines = (spaces.sub("", ln) if '" ' in ln or '"\t' in ln else ln for ln in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.is_spaced,
            escapechar="\\" if self.has_backslashes else None,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
            strict=True,
        )

    def others(self) -> list["Separators"]:
        """What to try if rows come out uneven. Many programs put no quotes around tabbed values."""
        ways = [replace(self, has_backslashes=True), replace(self, is_spaced=True)]
        return [*ways, replace(self, has_quotes=False)] if self.delimiter == "\t" else ways


def find_separators(lines: Sequence[str]) -> Separators:
    delimiter = _find_delimiter(lines[:SAMPLE_LINES])
    # Spaces are kept where they can be, since they show which rows stand under others.
    spaced_quote = re.compile(rf'(^|{re.escape(delimiter)}) +"')
    return Separators(delimiter, any(map(spaced_quote.search, lines)))


def _find_delimiter(lines: Sequence[str]) -> str:
    """The one that gives most rows as many cells as some other row has."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', "".join(lines[:1]), re.IGNORECASE):
        return declared[1]
    plain = [line for line in lines if not re.match("#+( |$)", line)] or lines
    # Commas also occur inside cells, so they lose a tie.
    evenness = {delimiter: _evenness(plain, delimiter) for delimiter in "\t;|,"}
    best = max(evenness, key=evenness.__getitem__)
    return best if evenness[best] > 0.3 else NO_DELIMITER


def _evenness(lines: Sequence[str], delimiter: str) -> float:
    parsed = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in islice(parsed, SAMPLE_LINES) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    if _is_one_column(rows, has_gaps=not all(map(str.strip, lines[: len(rows)]))):
        return 0
    # One column of "1,5" or "Smith, Ann" under a heading with no comma is not two columns.
    if delimiter == "," and len(rows[0]) == 1 and widths.most_common(1)[0][0] == 2:
        first = next(row for row in rows if len(row) == 2)
        is_split = all(map(is_amount, first)) or all(", " in line for line in lines[1:4])
        if is_split and lines[1].strip():
            return 0
    even = [count for width, count in widths.items() if count > 1 or width == len(rows[0])]
    # Between two that both part every line, the one that does so more evenly wins.
    return (sum(even) + max(even, default=0)) / 2 / len(rows)


def _is_one_column(rows: Sequence[Sequence[str]], *, has_gaps: bool) -> bool:
    """Under a heading with no separator, only some values have one: "kids|shoes" among tags."""
    parted = [position for position, row in enumerate(rows) if row[1:]]
    if len(rows[0]) > 1 or any(is_amount(cell.strip()) for p in parted for cell in rows[p][1:]):
        return False
    # Titles come before a table, and a note or two after it.
    among = parted[-1] - parted[0] + 1 - len(parted)
    return among >= len(rows) / 6 or (len(parted) < len(rows) / 2 and not has_gaps)
