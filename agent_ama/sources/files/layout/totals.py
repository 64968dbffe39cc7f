"""Totals, which would double every sum.

A row is one only on several kinds of evidence together: its label, its place, its figures, and
its lack of what the records have. A firm, too, can be called Total, and 3 is 1 + 2 by chance.

The weaker the label, the more else is needed. One that says Total need only add up, or nearly so if
it is last. A vague or empty one must also be at an end, recur, or lack what the records have. A row
with a date or id of its own is never a total. What falls short stays a record, and is doubted.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from agent_ama.sources.files.layout.figures import EXACT, ROUNDED, Figures, any_equal, minus, plus
from agent_ama.sources.files.layout.rows import Row

TOTAL_WORDS = (
    "(?:sub-? ?)?(?:totals?|totaal|totalt|totale|totaux|totales)|sum|summe|zwischensumme|"
    "(?:ins)?gesamt(?:summe|ergebnis)?|suma|summa|somme|razem|ogółem|celkem|yhteensä|toplam|"
    "итого?|всего|合計|合计|总计|総計|小計|小计|합계"
)
_PLAIN = re.compile(
    rf"(?i)(grand |overall |sous-)?({TOTAL_WORDS}|average|mean)( general| général)?"
)
_PARTLY = re.compile(
    rf"(?i)(?:grand )?(?:{TOTAL_WORDS}|all|overall)(?:[ :,]+(?:for |of |- )?(.*))?|"
    rf"(.*?)[ :,-]+\(?(?:{TOTAL_WORDS})\)?"
)
_FOOTNOTE_MARKS = re.compile(r"(\(\w\)|(?<=[a-z])\d[\d, ]*|[ :*.])+$|^[ *]+")
MANY_RECORDS = 8
RECENT_STARTS, MOST, NEARLY, FAR_LARGER = 30, 0.8, 0.02, 1.2


@dataclass(frozen=True)
class Label:
    """`rest` is what it says beside the word for a total, such as the name of a group."""

    column: int
    is_plain: bool
    rest: str = ""


@dataclass
class Totals:
    """`parts` holds, for each total, the rows that it adds up; none if it does not add up."""

    parts: dict[Row, Sequence[Row]] = field(default_factory=dict)
    doubtful: list[Row] = field(default_factory=list)


@lru_cache(maxsize=100_000)
def _read_label(cell: str) -> tuple[bool, str] | None:
    text = _FOOTNOTE_MARKS.sub("", cell) if len(cell) < 100 else ""
    if _PLAIN.fullmatch(text):
        return True, ""
    found = _PARTLY.fullmatch(text)
    return (False, (found[1] or found[2] or "").lower()) if found else None


def is_total_label(cell: str) -> bool:
    return _read_label(cell.strip()) is not None


def total_label(row: Row) -> Label | None:
    for column, cell in row.words:
        if read := _read_label(cell):
            return Label(column, *read)
    return None


def is_an_average(row: Row) -> bool:
    label = total_label(row)
    return bool(label and label.is_plain and re.match("(?i)av|mean", row.cells[label.column]))


def find_totals(rows: Sequence[Row], figures: Figures, apart: Collection[Row]) -> Totals:
    """The rows `apart` are no part of any sum."""
    search = _Search([row for row in rows if row not in apart], figures)
    return search.run() if search.labels else Totals()


class _Search:
    def __init__(self, rows: Sequence[Row], figures: Figures) -> None:
        self._rows, self._figures = rows, figures
        self._with_figures = [row for row in rows if figures.has_any(row)]
        self.labels = {row: found for row in self._with_figures if (found := self._label(row))}
        others = [row for row in self._with_figures if row not in self.labels]
        # Several that say Total are no chance, even if they are averages. "All" says less.
        self._worded = {
            row
            for row, label in self.labels.items()
            if label.column >= 0 and not re.match("(?i)all|overall", row.cells[label.column])
        }
        self._unlabelled = sum(label.column < 0 for label in self.labels.values())
        beside = [c for c, kind in enumerate(figures.usual) if kind and c not in figures.columns]
        self._beside = beside
        self._always = [c for c in beside if others and all(row.cells[c] for row in others)]
        self._names = {row.cells[c].lower().rstrip(":") for row in rows for c in beside} - {""}

    def _label(self, row: Row) -> Label | None:
        """An empty one, for a row with only figures, or with words in place of a date or an id."""
        figures = self._figures
        beside = [column for column in row.filled if column not in figures.columns]
        is_bare = all(column in figures.keys and row.kinds[column] == "text" for column in beside)
        label = total_label(row)
        if is_bare and len(figures.columns) < sum(map(bool, figures.usual)):
            return label or Label(-1, False)
        # After a record's own name and amounts, the word belongs to something beside it.
        if label and beside and beside[0] < label.column and row.kinds[beside[0]] == "text":
            own = [c for c in row.filled if c in figures.columns and beside[0] < c < label.column]
            return None if own else label
        return label

    def run(self) -> Totals:
        matched = self._both_ways(set(self.labels))
        parts = {row: found for row, found in matched.items() if self._is_total(row, matched)}
        if chance := {row for row in matched if row not in parts}:
            again = self._both_ways(set(self.labels) - chance)
            parts = {row: found for row, found in again.items() if self._is_total(row, again)}
        totals = Totals(parts)
        records = [row for row in self._with_figures if row not in self.labels]
        sums = self._figures.sums(records)
        ends = self._closing_rows()
        counted = {part for found in parts.values() for part in found}
        for row in self.labels:
            if row in parts or not records or (row in counted and row not in chance):
                continue
            is_large = len(records) > 1 and _is_large(self._figures.of(row), sums)
            is_a_factor = self.labels[row].column >= 0 and _goes_into(self._figures.of(row), sums)
            is_closing = row in ends and self._nearly_adds_up(row, records)
            # A firm called Total may well be paid the same amount twice running.
            is_matched = row in chance and (
                len(matched[row]) > 1 or not self._has_own_key(row, self._with_figures[:3])
            )
            if is_closing or self._is_total_by_its_look(row, is_large, is_last=row in ends):
                parts[row] = ()
            elif is_matched or self._is_doubtful(row, is_large=is_large or is_a_factor):
                totals.doubtful.append(row)
        return totals

    def _both_ways(self, candidates: set[Row]) -> dict[Row, Sequence[Row]]:
        """Totals stand below their parts, or above them."""
        below = dict(self._adding_up(self._rows, candidates))
        if len(below) == len(candidates):
            return below
        above = {row: found[::-1] for row, found in self._adding_up(self._rows[::-1], candidates)}
        if len(above) > len(below):
            return below | above
        first = self._with_figures[0]
        return {first: above[first]} | below if first in above else below

    def _adding_up(
        self, rows: Sequence[Row], candidates: set[Row]
    ) -> Iterator[tuple[Row, Sequence[Row]]]:
        counted: list[Row] = []
        running = [[0.0] * len(self._figures.columns)]
        starts = [0]
        named: dict[str, int] = {}
        for row in rows:
            if (row.is_after_gap or not self._figures.has_any(row)) and starts[-1] < len(counted):
                starts.append(len(counted))
            if row in candidates:
                label, values = self.labels[row], self._figures.of(row)
                tolerance = EXACT if label.column < 0 else ROUNDED
                tries = (named.get(label.rest, 0), *reversed(starts[-RECENT_STARTS:]), 0)
                spans = (
                    counted[start:]
                    for start in tries
                    if any_equal(values, minus(running[-1], running[start]), tolerance)
                )
                parts = next((s for s in spans if self._figures.matches(row, s, tolerance)), None)
                if parts:
                    yield row, parts
                if parts or (self._is_strong(row) and not self._has_own_key(row, counted[-2:])):
                    starts.append(len(counted))
                    continue
            named[row.first.lower().rstrip(":")] = len(counted)
            if self._figures.has_any(row):
                counted.append(row)
                running.append(plus(running[-1], self._figures.of(row)))
                if row in candidates:  # A total of something else parts groups too.
                    starts.append(len(counted))

    def _is_strong(self, row: Row) -> bool:
        """It says Total and no more, or Total and the name of a group."""
        label = self.labels[row]
        return label.is_plain or label.rest in self._names

    def _lacks(self, row: Row) -> list[int]:
        """What every record has, and it has not."""
        keys = self._figures.keys
        if not self._always and not any(row.cells[column] for column in self._beside):
            return self._beside  # Records are labelled in one column or another.
        return [
            c for c in self._always if not row.cells[c] or (c in keys and row.kinds[c] == "text")
        ]

    def _has_own(self, row: Row, parts: Sequence[Row], columns: Sequence[int]) -> bool:
        """A total may repeat what all of its parts share, such as their year."""
        own = [c for c in columns if row.cells[c] and not _read_label(row.cells[c])]
        return any(part.cells[c] not in ("", row.cells[c]) for c in own for part in parts)

    def _has_own_key(self, row: Row, parts: Sequence[Row]) -> bool:
        keys = [c for c in self._figures.keys if row.kinds[c] not in ("text", "mark")]
        return self._has_own(row, parts, keys)

    def _is_total(self, row: Row, matched: dict[Row, Sequence[Row]]) -> bool:
        """Of a row whose figures add up."""
        parts, label = matched[row], self.labels[row]
        if self._has_own_key(row, parts):
            return False
        lacks = bool(self._lacks(row))
        if not lacks and self._has_own(row, parts, self._beside):
            return False
        if self._is_strong(row) and (lacks or len(parts) > 1):
            return True
        is_one_of_many = self._are_many(matched, label)
        is_at_an_end = row in (self._with_figures[0], self._with_figures[-1])
        if label.column >= 0:
            is_of_all = is_at_an_end and len(parts) + len(self.labels) >= len(self._with_figures)
            return is_one_of_many or (len(parts) > 1 and (lacks or is_of_all))
        is_telling = len(parts) > 2 or self._figures.matches(row, parts, EXACT) > 1
        is_rare = self._unlabelled == 1 or (len(parts) > 3 and self._unlabelled < len(parts))
        return lacks and (is_one_of_many or (is_at_an_end and is_telling and is_rare))

    def _are_many(self, matched: dict[Row, Sequence[Row]], label: Label) -> bool:
        """A few matches among many such labels are chance, as are repeats of single rows."""
        if len(matched) < 2 or len(matched) < len(self.labels) / 2:
            return False
        return any(len(parts) > 1 for parts in matched.values()) or label.is_plain

    def _closing_rows(self) -> set[Row]:
        ends = set()
        for row in reversed(self._with_figures):
            if row not in self.labels:
                break
            ends.add(row)
        return ends

    def _nearly_adds_up(self, row: Row, records: Sequence[Row]) -> bool:
        """A plain total of rounded figures is a little off. But it is so in every column."""
        if not self.labels[row].is_plain or self._has_own(row, records, self._beside):
            return False
        pairs = zip(self._figures.of(row), self._figures.sums(records), strict=True)
        fits = [math.isclose(value, total, rel_tol=NEARLY) for value, total in pairs if value]
        return len(records) > 1 and bool(fits) and all(fits)

    def _is_total_by_its_look(self, row: Row, is_large: bool, *, is_last: bool) -> bool:
        """Of a row that does not add up: rows may have been deleted, or it may be an average."""
        label, lacks, keys = self.labels[row], self._lacks(row), self._figures.keys
        if label.column < 0 or self._has_own_key(row, self._with_figures[:3]):
            return False
        if is_an_average(row) and is_last and (lacks or self._with_figures[-2] in self.labels):
            return True
        if not lacks:
            return False
        if label.column in keys:
            return self._is_strong(row) or (is_last and len(lacks) > len(self._always) / 2)
        return is_last and label.is_plain and is_large

    def _is_doubtful(self, row: Row, *, is_large: bool) -> bool:
        label = self.labels[row]
        if self._has_own_key(row, self._with_figures[:3]):
            return False
        if label.column < 0:
            is_last = row is self._with_figures[-1]
            # Straight after a total, or as the one record with no name, it is unlikely to be one.
            is_alone = self._unlabelled == 1 and len(self._with_figures) > MANY_RECORDS
            closing = self._closing_rows()
            return (is_last and (is_large or is_alone)) or (row in closing and len(closing) > 1)
        if self._is_strong(row) or is_large or self._lacks(row):
            return True
        return self._leads(row) or (row in self._worded and len(self._worded) > 1)

    def _leads(self, row: Row) -> bool:
        """It is the first row and by far the largest, as a total above nested groups is."""
        if row is not self._with_figures[0]:
            return False
        own, *others = (abs(self._figures.of(each)[0]) for each in self._with_figures)
        return own > FAR_LARGER * max(others)


def _goes_into(values: Sequence[float], sums: Sequence[float]) -> bool:
    """As a total does into several breakdowns of it."""
    return any(
        all(t == v * times for v, t in zip(values, sums, strict=True)) for times in (2, 3, 4, 5, 6)
    )


def _is_large(values: Sequence[float], sums: Sequence[float]) -> bool:
    pairs = zip(values, sums, strict=True)
    large = [abs(value) >= MOST * abs(total) for value, total in pairs if value and total]
    return sum(large) > len(large) / 2
