"""The explanation in words. It says where a change lies, and never why."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.concentration import Bulk
from agent_ama.analysis.drivers.cube import Cube, Sum
from agent_ama.analysis.drivers.handovers import covers_alike
from agent_ama.analysis.drivers.odd_days import OddDays
from agent_ama.analysis.drivers.records import Records
from agent_ama.analysis.drivers.search import Verdict
from agent_ama.analysis.drivers.tables import REST
from agent_ama.analysis.queries import number, shown
from agent_ama.events import Cell, Result, Row
from agent_ama.support.text import listed, pluralised, singular
from agent_ama.vocabulary.calendar import spelt
from agent_ama.wording.cells import say_roughly
from agent_ama.wording.phrase import capitalised

MAX_NAMED_PARTS = 3
HANDFUL, BROAD = range(4, 41), 0.65


def amount(cell: Cell) -> str:
    value = round(number(cell), 9) + 0.0
    if value.is_integer() or abs(value) >= 1e6:
        return f"{value:,.0f}"
    decimals = 2 if abs(value) >= 1 else 2 - math.floor(math.log10(abs(value)))
    return f"{value:,.{decimals}f}"


def signed(cell: Cell) -> str:
    return _with_its_sign(amount(cell))


def _with_its_sign(said: str) -> str:
    return said if said.startswith("-") or said == "0" else f"+{said}"


def _how_much(share: float) -> str:
    return percent(share) if share < 0.995 else "all"


def percent(share: float) -> str:
    return f"{100 * share:,.{0 if share >= 0.095 or not share else 1 if share >= 0.001 else 2}f}%"


def _when(period: str) -> str:
    """Days, and stretches of them, start with a number and go on."""
    return (
        f"({period})"
        if period[0].isdigit() and any(map(str.isalpha, period)) and " " in period
        else f"in {period}"
    )


class Wording:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._sides = comparison, comparison.sides
        self._is_ratio = bool(comparison.measure.bottom)
        self._unit = comparison.fields.figure.unit if self._is_ratio else ""

    def figure(self, cell: Cell) -> str:
        is_a_share = self._unit in ("percent", "fraction")
        return (
            say_roughly(self._comparison.fields.figure, number(cell))
            if is_a_share
            else amount(cell)
        )

    def gap(self, cell: Cell) -> str:
        """Between two figures. That of two percentages is in points."""
        return self.figure(cell).replace("%", " points")

    def step(self, cell: Cell) -> str:
        return _with_its_sign(self.gap(cell))

    def moved(self, before: float, after: float) -> str:
        """A percentage of a ratio would be taken for points, and one of a loss means nothing."""
        if math.isclose(before, after, rel_tol=1e-12):
            return "did not change" if self._sides.unit else "is the same"
        by = self.gap(abs(after - before))
        if before > 0 and after >= 0 and not self._is_ratio:
            by = percent(abs(after - before) / before)
        if self._sides.unit:
            return f"{'rose' if after > before else 'fell'} by {by}"
        return f"is {by} {'higher' if after > before else 'lower'}"

    def headline(self, before: float, after: float) -> str:
        name, moved = capitalised(self._comparison.fields.subject.name), self.moved(before, after)
        first, second = (side.name for side in self._sides.pair)
        each = f" a {self._sides.unit}" if self._sides.unit else " each"
        was, now = (
            self.figure(figure) + each * (side.pools > 1 and not self._is_ratio)
            for figure, side in zip((before, after), self._sides.pair, strict=True)
        )
        if not self._sides.unit:
            return f"{name} {moved} for {second}: {now}, against {was} for {first}."
        return f"{name} {moved}, from {was} {_when(first)} to {now} {_when(second)}."

    def causes(self, causes: Sequence[Part], parts: Result) -> str:
        rows, others = parts.rows[: len(causes)], parts.rows[len(causes) :]
        first, *more = (self._cause(c, row) for c, row in zip(causes, rows, strict=False))
        said = " ".join(
            [f"What stands out is {first}.", *(f"Also standing out is {one}." for one in more)]
        )
        if self._is_ratio:
            return f"{said} The rest accounts for {self.step(_added(others, -1))}."
        before, after = _added(others, 1), _added(others, 2)
        return f"{said} The rest {self.moved(before, after)} ({signed(after - before)})."

    def _cause(self, cause: Part, row: Row) -> str:
        before, after = number(row[1]), number(row[2])
        if not self._is_ratio:
            moved = self.moved(before, after)
            amounts = f", {signed(row[-1])}" if "%" in moved else ""
            return f"{cause.name}, which {moved} ({amount(before)} to {amount(after)}{amounts})"
        weight_before, weight_after, mix, rate, change = map(number, row[3:])
        if abs(mix) > abs(rate):
            was, now = percent(weight_before / 100), percent(weight_after / 100)
            weights = f"went from {was} to {now}" if self._sides.unit else f"is {now} against {was}"
            level = self.figure(before if row[1] is not None else after)
            what = f"at {level}, whose weight {weights}"
        elif self._sides.unit:
            what = f"which went from {self.figure(before)} to {self.figure(after)}"
        else:
            others = self._sides.before.name
            what = f"at {self.figure(after)} against {self.figure(before)} for {others}"
        return f"{cause.name}, {what}: that accounts for {self.step(change)}"

    def no_cause(self, verdict: Verdict | None, is_usual: bool, has_skipped: bool) -> str:
        if not verdict and has_skipped:
            return "It could not be split by any column."
        if not verdict:
            return "No column could be found to split it by."
        if verdict.is_alike and not is_usual:
            return "Everything moved alike: no one part stands out."
        return "No one part stands out by more than chance."

    def breadth(self, cubes: Iterable[Cube], change: float) -> str:
        """If nearly all the values of every column with a handful went the same way."""
        found = []
        for cube in cubes if self._sides.unit else ():
            x, w = (cube.sums[cube.is_named][..., at] for at in (Sum.X, Sum.W))
            if self._is_ratio:
                x = x[(w != 0).all(axis=1)] / w[(w != 0).all(axis=1)]
            changes = np.diff(
                x / ([1, 1] if self._is_ratio else [s.pools for s in self._sides.pair])
            )
            column = cube.dimensions[0]
            if len(changes) in HANDFUL and column.size <= HANDFUL.stop and not column.is_a_band:
                found.append((len(changes), int((changes * change > 0).sum()), column.name))
        if not found or any(alike < BROAD * count for count, alike, _ in found):
            return ""
        count, alike, by = max(found)
        how_many = f"{alike} of {count}" if alike < count else f"all {count}"
        return f"It is broad: by {by.lower()}, {how_many} {'rose' if change > 0 else 'fell'}."

    def bulk(self, bulk: Bulk, parts: Result, *, may_be_chance: bool) -> str:
        share = _how_much(bulk.share)
        size = f"{percent(bulk.size)} of the {'weight' if self._is_ratio else 'figure'}"
        chance = " Chance alone could do that." if may_be_chance else ""
        return (
            f"It lies in {self._cause(bulk.part, parts.rows[0])}. That is {share} of the change, "
            f"from {f'a part that was {size}' if bulk.size else 'a part that had none'}.{chance}"
        )

    def records(self, found: Records) -> str:
        rows, noun = found.largest.rows[: found.count], self._comparison.sale.noun
        side, columns = str(rows[0][0]), found.largest.columns[1:]
        when = _when(side) if self._sides.unit else f"in {side}"
        if rows[1:]:
            each = (" ".join([*map(shown, row[1:-1][:2]), f"({amount(row[-1])})"]) for row in rows)
            share = _how_much(found.share)
            return f"Just {len(rows)} {noun} {when} make {share} of that: {listed(list(each))}."
        pairs = zip(columns, rows[0][1:-1], strict=False)
        known_by = ", ".join(
            f"{name.lower()} {shown(cell)}" for name, cell in pairs if cell is not None
        )
        return (
            f"One {singular(noun)} of {amount(rows[0][-1])} {when} makes most or all of that"
            f"{f': {known_by}' if known_by else ''}."
        )

    def days(self, found: OddDays) -> str:
        each = listed([f"{spelt(day)} ({amount(figure)})" for day, figure in found.days])
        share = _how_much(found.share)
        make = f"{len(found.days)} days make" if found.days[1:] else "one day makes"
        return f"Just {make} {share} of that: {each}, where a usual day had {amount(found.usual)}."

    def coverage(self, rows: Sequence[float]) -> str:
        """Where each row is a total, more of them may only mean that more is listed."""
        was, now = (n / side.pools for n, side in zip(rows, self._sides.pair, strict=True))
        if not self._comparison.has_totals or covers_alike(was, now):
            return ""
        more = "more" if now > was else "less"
        return (
            f"The table went from {was:,.0f} to {now:,.0f} rows a {self._sides.unit}, "
            f"so it may only cover {more} than it did."
        )

    def largest(self, parts: Result) -> str:
        rows = [row for row in parts.rows if row[0] != REST and amount(row[-1]) != "0"]
        rows.sort(key=lambda row: -abs(number(row[-1])))
        named = [f"{row[0]} ({self.step(row[-1])})" for row in rows[:MAX_NAMED_PARTS]]
        return (
            f"The largest parts, by {parts.columns[0].lower()}: {listed(named)}." if named else ""
        )

    def mix_and_rate(self, parts: Result) -> str:
        mix, rate, by = _added(parts.rows, -3), _added(parts.rows, -2), parts.columns[0].lower()
        return (
            f"A shift in the mix by {by} accounts for {self.step(mix)}, "
            f"and changes within each for {self.step(rate)}."
        )

    def number_and_size(self, split: Result, cause: Part | None) -> str:
        _, before, after, by_number, by_size, _ = split.rows[0]
        noun = self._comparison.sale.noun
        return capitalised(
            f"{_within(cause)}the number of {noun} ({amount(before)} to {amount(after)}) accounts "
            f"for {signed(by_number)}, and their size for {signed(by_size)}."
        )

    def price_and_quantity(self, split: Result, cause: Part | None) -> str:
        _, before, after, by_quantity, by_price, *by_mix, _ = split.rows[0]
        others = [f"{'price' if by_mix else 'the average price'} for {signed(by_price)}"]
        others += [f"the mix of products for {signed(mix)}" for mix in by_mix]
        quantity = (
            f"quantity ({amount(before)} to {amount(after)}) accounts for {signed(by_quantity)}"
        )
        return capitalised(f"{_within(cause)}{listed([quantity, *others])}.")

    def customers(self, split: Result) -> str:
        noun = pluralised(split.columns[0].lower().split()[0])
        kinds = []
        for kind, count, *_, change in split.rows:
            name, many = str(kind), f" ({amount(count)})" if count else ""
            kinds.append(f"{name[0].lower()}{name[1:]}{many} {signed(change)}")
        return f"Over all {noun}: {'; '.join(kinds)}."


def _within(cause: Part | None) -> str:
    return f"within {cause.label}, " if cause else ""


def _added(rows: Sequence[Row], column: int) -> float:
    return math.fsum(number(row[column]) for row in rows)
