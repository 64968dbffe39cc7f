"""Fill the slots of a sentence from the rows. Code does their arithmetic and picks their words."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ama.checks.grounding.tables import Measure, ResultTable
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.support.text import listed, name_key
from agent_ama.wording.cells import say, show_number

SLOTS = (
    "Slots: {col} its value, {col 2} in row 2, {rows} the row count, {total col}, {a - b}, "
    "{change a b} % from a to b, {share a b} a as % of b, {a > b ? rose | fell}. "
    "a and b are col, col 2, total col or a number."
)
MAX_LISTED_ROWS = 5
SLOT = re.compile(r"\{\{?([^{}]*)\}?\}")
_OPERATORS = {"-": operator.sub, "+": operator.add, "*": operator.mul, "/": operator.truediv}
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISONS |= {"==": operator.eq, "=": operator.eq}
_CHOICE = re.compile(r"(.+?)(>=|<=|==|[<>=])(.+?)\?(.*?)[|:](.*)", re.DOTALL)


class SlotError(Exception):
    """Its message tells the model why a slot cannot be filled."""


@dataclass(frozen=True)
class Filled:
    """A slot's place in the filled text. A single cell has its `table`, `row` and `column`.

    `rise` is the sign of a change, and `sources` are the rows that it was worked out from, with
    None for all of them. A choice holds the model's own words, still to be checked.
    """

    text: str
    start: int = 0
    end: int = 0
    is_a_quantity: bool = False
    is_computed: bool = False
    table: ResultTable | None = None
    row: int | None = None
    column: int | None = None
    rise: float = 0
    is_a_choice: bool = False
    written: str = ""
    sources: tuple[tuple[ResultTable, int | None], ...] = ()


def fill(
    written: str, tables: Sequence[ResultTable], *, of_one_row: bool
) -> tuple[str, list[Filled]]:
    """A column is taken from the last result that has it.

    With `of_one_row`, a column of the main result gives its first cell rather than a list.
    """
    filler = _Filler(tables, of_one_row, is_signed=not _CHOICE.search(written))
    text, slots, position = "", [], 0
    for found in SLOT.finditer(written):
        text += written[position : found.start()]
        filler.sources.clear()
        slot = replace(filler.fill(found[1].strip()), sources=tuple(filler.sources))
        position = found.end()
        if slot.text.endswith("%") and re.match(r"\s?%", written[position:]):
            slot = replace(slot, text=slot.text[:-1])
        slots.append(
            replace(slot, start=len(text), end=len(text) + len(slot.text), written=found[0])
        )
        text += slot.text
    return text + written[position:], slots


def column_slots(written: str, table: ResultTable) -> set[int]:
    """The columns that are asked for with no row."""
    positions = (_position(slot.strip(), table) for slot in SLOT.findall(written))
    return {position for position in positions if position is not None}


def _position(name: str, table: ResultTable) -> int | None:
    for key in (str, name_key):
        found = [i for i, column in enumerate(table.result.columns) if key(column) == key(name)]
        if len(found) == 1 and (key is str or not re.search(r" [-+*/] |[<>=]", name)):
            return found[0]
    return None


class _Filler:
    def __init__(self, tables: Sequence[ResultTable], of_one_row: bool, is_signed: bool) -> None:
        *earlier, table = tables
        self._earlier = _Filler(earlier, False, is_signed) if earlier else None
        self._table = table
        self._rows, self._fields = table.result.rows, shape_of(table.result).fields
        self._is_one_row = of_one_row or table.result.total_rows == 1
        self._is_signed = is_signed
        self.sources: list[tuple[ResultTable, int | None]] = (
            self._earlier.sources if self._earlier else []
        )

    def fill(self, slot: str) -> Filled:
        if self._earlier and self._is_an_earlier_results(slot):
            return self._earlier.fill(slot)
        if not self._rows:
            raise SlotError("The result has no rows to fill the slots from.")
        position = _position(slot, self._table)
        if position is not None and not self._is_one_row:
            return self._list(position)
        if cell := self._cell(slot):
            return self._show(*cell)
        if choice := _CHOICE.fullmatch(slot):
            left, right = self._number(choice[1]), self._number(choice[3])
            if left == right and choice[2] in "<>":
                raise SlotError(f"The two sides of {{{slot}}} are equal.")
            words = choice[4] if _COMPARISONS[choice[2]](left, right) else choice[5]
            return Filled(words.strip(" '\""), is_a_choice=True)
        word, _, rest = slot.partition(" ")
        if word in ("change", "share"):
            return self._percentage(word, rest)
        number = self._number(slot)
        shown = abs(number) if not self._is_signed and "-" in slot else number
        text = show_number(round(shown, 2) if abs(shown) >= 1 else shown)
        return Filled(text, is_a_quantity=True, is_computed=True)

    def _has(self, term: str) -> bool:
        names = (term, re.sub(r"^total | (\d+|last)$", "", term))
        return any(_position(name, self._table) is not None for name in names)

    def _is_an_earlier_results(self, term: str) -> bool:
        earlier = self._earlier
        if not earlier or self._has(term):
            return False
        return earlier._has(term) or earlier._is_an_earlier_results(term)

    def _list(self, position: int) -> Filled:
        cells = [row[position] for row in self._rows]
        name = self._table.result.columns[position]
        if None in cells or self._table.result.rows_cut or len(cells) > MAX_LISTED_ROWS:
            raise SlotError(f"{{{name}}} has too many rows, or blank ones, to list.")
        return Filled(listed([say(self._fields[position], cell) for cell in cells]))

    def _cell(self, term: str) -> tuple[int, int] | None:
        position = _position(term, self._table)
        if position is not None:
            if not self._is_one_row:
                raise SlotError(f"{term} has several rows: say which, as in {{{term} 1}}.")
            return 0, position
        name, _, number = term.rpartition(" ")
        position = _position(name, self._table)
        if position is None or not re.fullmatch(r"[0-9]{1,4}|last", number):
            return None
        if number == "last" and not self._table.result.rows_cut:
            return len(self._rows) - 1, position
        if number == "last" or not 1 <= int(number) <= len(self._rows):
            raise SlotError(f"The result has no row {number}.")
        return int(number) - 1, position

    def _show(self, row: int, position: int) -> Filled:
        name, cell = self._table.result.columns[position], self._rows[row][position]
        if cell is None:
            raise SlotError(f"{{{name}}} is blank.")
        measure = self._measure(position)
        is_a_quantity = measure is not None and not measure.output.is_key
        return Filled(
            say(self._fields[position], cell),
            is_a_quantity=is_a_quantity,
            table=self._table,
            row=row,
            column=position,
        )

    def _measure(self, position: int | None) -> Measure | None:
        return next((m for m in self._table.measures if m.position == position), None)

    def _percentage(self, word: str, terms: str) -> Filled:
        words = terms.replace(",", " ").split()
        for cut in range(len(words) - 1, 0, -1):
            try:
                first, second = (self._term(" ".join(w)) for w in (words[:cut], words[cut:]))
            except SlotError:
                continue
            base = first if word == "change" else second
            if base <= 0:
                break
            number = (second - first if word == "change" else first) / base * 100
            shown = number if self._is_signed or word == "share" else abs(number)
            text = f"{shown:,.1f}%" if abs(shown) >= 0.1 or not shown else f"{shown:.2g}%"
            rise = number if word == "change" else 0
            return Filled(text, is_a_quantity=True, is_computed=True, rise=rise)
        raise SlotError(f"{{{word} {terms}}} needs two numbers, with a base above zero.")

    def _number(self, text: str) -> float:
        text = text.strip()
        for found in re.finditer(r" ?([-+*/]) ?", text) if not self._is_a_term(text) else ():
            left, right = text[: found.start()], text[found.end() :]
            if self._is_a_term(left) and self._is_a_term(right):
                first, second = self._term(left), self._term(right)
                if found[1] == "/" and not second:
                    raise SlotError(f"{{{text}}} divides by zero.")
                if not re.search(r"[^\W\d]", text):
                    break
                return float(_OPERATORS[found[1]](first, second))
        return self._term(text)

    def _is_a_term(self, text: str) -> bool:
        try:
            self._term(text)
        except SlotError:
            return False
        return True

    def _term(self, text: str) -> float:
        table = self._table
        if self._earlier and self._is_an_earlier_results(text):
            return self._earlier._term(text)
        if cell := self._cell(text):
            measure = self._measure(cell[1])
            if measure and cell[0] in measure.values:
                self.sources.append((table, cell[0]))
                return measure.values[cell[0]]
            raise SlotError(f"{text} is not a number from the data.")
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
            return float(text)
        word, _, name = text.partition(" ")
        measure = self._measure(_position(name, table))
        if text == "rows" and not table.is_limited and (table.result.total_rows or 0) > 1:
            self.sources.append((table, None))
            return table.result.total_rows or 0
        if word == "total" and measure and measure.output.is_additive and table.is_whole:
            self.sources.append((table, None))
            return sum(measure.values.values())
        if text == "rows" or (word == "total" and measure):
            raise SlotError(f"{{{text}}} is not known for the whole, or means nothing here.")
        raise SlotError(f"{{{text}}} is no column of the result.")
