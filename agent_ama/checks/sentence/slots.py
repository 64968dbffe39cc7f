"""Fill the slots of a sentence from the rows. Code does their arithmetic and picks their words."""

import operator
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent_ama.checks.sentence import words
from agent_ama.checks.sentence.amounts import Amount, change, difference, level, ratio, share
from agent_ama.checks.sentence.tables import Rows, Table
from agent_ama.meaning.arithmetic import is_a_margin
from agent_ama.shape import Field
from agent_ama.support.text import listed, name_key
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import say, show_number

SLOTS = (
    "Slots: {col} its value, {col 2} in row 2, {rows} the row count, {total col}, {a - b}, "
    "{change a b} % from a to b, {share a b} a as % of b, {a > b ? rose | fell}. "
    "a and b are col, col 2, total col or a number."
)
WHICH_ROW = "must say which row"
MAX_LISTED_ROWS = 8
MAX_SLOT_CHARACTERS = 200
SLOT = re.compile(r"\{\{?([^{}]*)\}?\}")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_COMPARISONS |= {"==": operator.eq, "=": operator.eq}
_CHOICE = re.compile(r"(.+?)(>=|<=|==|[<>=])(.+?)\?(.*?)[|:](.*)", re.DOTALL)
_A_ROW = re.compile(r"(.+) ([0-9]{1,4}|last)")
_IS_OF_ONE = re.compile(
    r"\b(is|was|has) (the )?\{|\}(['’]s| (is|was|has|leads|\w+s (the )?most))\b"
)
_SAYS_THE_SIGN = re.compile(
    rf"(?i)\b({words.ROSE}|{words.FELL}|up|down|{words.LOSS})( by| of)? \W?$"
)


class SlotError(Exception):
    """Its message tells the model why a slot means nothing here, and holds no value."""


@dataclass(frozen=True)
class Slot:
    """What one became: an `amount`, the `cell` at a row and position, a choice, or a `fault`.

    `cells` are those that it was made from, each as it was written and with its row and position.
    """

    text: str
    written: str = ""
    start: int = 0
    end: int = 0
    amount: Amount | None = None
    cell: tuple[Table, int, int] | None = None
    is_a_choice: bool = False
    fault: str = ""
    cells: tuple[tuple[str, Table, int, int], ...] = ()


def fill(written: str, tables: Sequence[Table]) -> tuple[str, list[Slot]]:
    filler = _Filler(written, tables)
    text, position = "", 0
    slots: list[Slot] = []
    for found in SLOT.finditer(written) if tables else ():
        text += written[position : found.start()]
        position = found.end()
        filler.cells = []
        try:
            slot = filler.fill(found[1].strip(), written[position:])
            slot = replace(slot, cells=tuple(filler.cells))
        except SlotError as error:
            slot = Slot(found[0], fault=f"{found[0]} {error}.")
        follows_a_choice = slots and slots[-1].is_a_choice and len(text) - slots[-1].end < 8
        shown = _fitted(slot, text, written[position:], bool(follows_a_choice))
        if shown.startswith("-") and re.search(r"[$€£¥₹]$", text):
            text, shown = f"{text[:-1]}-{text[-1]}", shown[1:]
        slots.append(
            replace(slot, text=shown, written=found[0], start=len(text), end=len(text + shown))
        )
        text += shown
    return text + written[position:], slots


def _fitted(slot: Slot, before: str, after: str, follows_a_choice: bool) -> str:
    """Without what the words around it say already: "fell by -5%%", "3 days days", "QQ1"."""
    text = slot.text
    if slot.amount:
        is_compared = re.match(rf"%? ?(\w+ )?(({words.MORE}|{words.LESS})\b|\{{[^{{}}]*\?)", after)
        is_a_gap = slot.amount.kind == "difference" and re.search(
            r"(gap|difference) of \W?$", before
        )
        if follows_a_choice or is_compared or is_a_gap or _SAYS_THE_SIGN.search(before):
            text = text.lstrip("+-")
        if any(name_hints(word).time_unit for word in after.split()[:2]):
            text = re.sub(r"^([\d.,]+) [a-z]+$", r"\1", text)
    if re.match(r"\s?(%|per ?cent)", after):
        text = text.removesuffix("%")
    if re.match(r":00| ?(h|[ap]m|o'clock|Uhr)\b", after):
        text = text.removesuffix(":00")
    return text.removeprefix("Q") if before.endswith("Q") else text


class _Filler:
    """A column is taken from the last result that has it."""

    def __init__(self, written: str, tables: Sequence[Table]) -> None:
        self._written, self._tables = written, tables
        self.cells: list[tuple[str, Table, int, int]] = []
        self._slots = [slot.strip() for slot in SLOT.findall(written)]
        self._owns_to_a_part = re.search(rf"(?i)\b({words.SOME_ROWS})\b", SLOT.sub("", written))

    def fill(self, slot: str, after: str) -> Slot:
        if len(slot) > MAX_SLOT_CHARACTERS:
            raise SlotError("is too long")
        if (column := self._column(slot)) and self._is_a_list(*column):
            return _list(*column)
        if cell := self._cell(slot):
            return _shown(*cell)
        if choice := _CHOICE.fullmatch(slot):
            left, right = self._amount(choice[1]).value, self._amount(choice[3]).value
            if left == right and choice[2] in "<>":
                raise SlotError("compares two equal numbers")
            chosen = choice[4] if _COMPARISONS[choice[2]](left, right) else choice[5]
            return Slot(chosen.strip(" '\""), is_a_choice=True)
        amount = self._amount(slot)
        if amount.kind == "ratio" and (after.startswith("%") or _is_a_margin(amount)):
            amount = replace(amount, value=100 * amount.value, kind="share", is_percent=True)
        if not (amount.column or amount.base or amount.kind == "count"):
            return Slot(show_number(amount.value))  # It is checked as if it had been typed.
        return Slot(_written_out(amount), amount=amount)

    def _column(self, name: str) -> tuple[Table, int] | None:
        name = name.strip("\"'`")
        for key in (str,) if re.search(r" [-+*/] |[<>=]", name) else (str, name_key):
            for table in reversed(self._tables):
                found = [at for at, own in enumerate(table.result.columns) if key(own) == key(name)]
                if len(found) == 1:
                    return table, found[0]
        return None

    def _is_a_list(self, table: Table, position: int) -> bool:
        """ "They are {name}" lists the rows. "{name} leads" and "{name} has {n}" take the first."""
        if len({row[position] for row in table.result.rows}) < 2:
            return False
        if self._numbers_its_rows():
            return f"{table.result.columns[position]} 1" in self._slots
        columns = {self._column(slot) for slot in self._slots}
        varying = [at for t, at in filter(None, columns) if len({row[at] for row in t.rows}) > 1]
        is_ranked = re.search(rf"(?i)\b({words.RANK})\b(?!.*\b(are|were)\b|.*:)", self._written)
        return len(varying) == 1 and not (is_ranked or _IS_OF_ONE.search(self._written))

    def _numbers_its_rows(self) -> bool:
        return any(re.search(r"[^\W\d] ([1-9]\d?|last)\b", slot) for slot in self._slots)

    def _cell(self, term: str) -> tuple[Table, int, int] | None:
        column, numbered = self._column(term), _A_ROW.fullmatch(term)
        number = numbered[2] if numbered and not column else ""
        column = column or (self._column(numbered[1]) if numbered else None)
        if not column:
            return None
        table, position = column
        if not table.shown:
            raise SlotError("has no rows to be filled from")
        if not number and not self._has_a_first(table, position):
            raise SlotError(f"{WHICH_ROW}, as in {{column 1}}")
        is_known = not table.result.rows_cut
        row = (
            (len(table.shown) if is_known else 0) - 1 if number == "last" else int(number or 1) - 1
        )
        if row not in table.shown or table.rows[row][position] is None:
            raise SlotError(f"{WHICH_ROW}: that one is blank or missing")
        self.cells.append((term, table, row, position))
        return table, row, position

    def _has_a_first(self, table: Table, position: int) -> bool:
        """In a list by name or by month, the first row alone is no answer."""
        ranking = table.shape.ranking
        is_ranked = ranking and (ranking.field.is_figure or ranking.is_descending or ranking.kept)
        is_constant = len({row[position] for row in table.result.rows}) < 2
        return bool(is_ranked) or is_constant or self._numbers_its_rows()

    def _amount(self, text: str) -> Amount:
        text = text.strip()
        if cell := self._cell(text):
            column = cell[0].column_at(cell[2])
            if amount := column and level(column, Rows([cell[1]])):
                return amount
            text = str(cell[0].rows[cell[1]][cell[2]])
        if re.fullmatch(r"-?[0-9][0-9,]{0,18}(\.[0-9]+)?", text):
            return Amount(float(text.replace(",", "")), "other")
        if text == "rows":
            return self._row_count()
        word, _, rest = text.partition(" ")
        if word == "total" and (found := self._column(rest)):
            return self._total(*found)
        if word in ("change", "share"):
            return self._percentage(word, rest)
        return self._reckoned(text)

    def _row_count(self) -> Amount:
        table = self._tables[-1]
        count = table.result.total_rows
        is_one_total = count == 1 and not (table.labels or table.periods)
        if count is None or is_one_total or (table.shape.is_cut and not self._owns_to_a_part):
            raise SlotError("counts the result's rows, which are not all that there are")
        return Amount(count, "count")

    def _total(self, table: Table, position: int) -> Amount:
        column = table.column_at(position)
        is_of_a_part = column and self._owns_to_a_part and not table.result.rows_cut
        has_one = column and (column.has_a_total or is_of_a_part or table.result.total_rows == 1)
        if column and has_one and (total := level(column, table.shown)):
            return total
        raise SlotError("needs a total, and that column has none: query for the overall figure")

    def _percentage(self, word: str, terms: str) -> Amount:
        parts = terms.replace(", ", " ").split()
        error = SlotError("needs two numbers, with a base above zero")
        for cut in range(len(parts) - 1, 0, -1):
            try:
                first, second = (self._amount(" ".join(p)) for p in (parts[:cut], parts[cut:]))
            except SlotError as failure:
                error = failure if "total" in str(failure) else error
                continue
            if word == "change" and first.value > 0:
                return change(second, first)
            if word == "share" and second.value:
                return share(first, second)
            break
        raise error

    def _reckoned(self, text: str) -> Amount:
        """The last + or - outside brackets is done last, or else the last * or /."""
        signs = [
            found
            for found in re.finditer(r"(?<=.)[-+*/]", text)
            if text.count("(", 0, found.start()) == text.count(")", 0, found.start())
        ]
        signs.sort(
            key=lambda found: (found[0] in "*/", text[found.start() - 1] != " ", -found.start())
        )
        if signs:
            left, right = text[: signs[0].start()], text[signs[0].end() :]
            with suppress(ZeroDivisionError):
                return _combined(self._amount(left), signs[0][0], self._amount(right))
            raise SlotError("divides by zero")
        if text.startswith("(") and text.endswith(")"):
            return self._amount(text[1:-1])
        raise SlotError("names no column of the result")


def _is_a_margin(amount: Amount) -> bool:
    top, bottom = amount.column, amount.base and amount.base.column
    return bool(top and bottom and is_a_margin(top.field, bottom.field))


def _combined(left: Amount, sign: str, right: Amount) -> Amount:
    if sign == "-":
        return difference(left, right)
    if sign == "/":
        return ratio(left, right)
    if sign == "*":
        return Amount(left.value * right.value, "other", base=left if left.column else right)
    is_one_column = left.column is right.column and left.column is not None
    if is_one_column and not (left.adds_up and right.adds_up):
        raise SlotError("adds figures that have no total")
    rows = left.rows | right.rows
    return replace(left, value=left.value + right.value, kind="total", rows=rows, rise=0)


def _shown(table: Table, row: int, position: int) -> Slot:
    text = say(table.shape.fields[position], table.rows[row][position])
    if column := table.column_at(position):
        return Slot(text, amount=level(column, Rows([row])))
    return Slot(
        text, cell=None if table.shape.fields[position].is_figure else (table, row, position)
    )


def _list(table: Table, position: int) -> Slot:
    field, total = table.shape.fields[position], table.result.total_rows
    texts = [say(field, row[position]) for row in table.result.rows]
    if len(texts) > MAX_LISTED_ROWS or table.result.rows_cut:
        texts[MAX_LISTED_ROWS - 1 :] = [
            f"{total - MAX_LISTED_ROWS + 1:,} more" if total else "more"
        ]
    return Slot(listed(texts), cell=(table, -1, position))


def _written_out(amount: Amount) -> str:
    number = amount.value
    if amount.kind in ("change", "share"):
        return f"{number:,.1f}%" if abs(number) >= 0.1 or not number else f"{number:.2g}%"
    is_money = amount.column and amount.column.field.unit == "money" and amount.kind != "ratio"
    field = Field("", "figure", unit="money" if is_money else "")
    return say(field, round(number, 2) if abs(number) >= 1 else number)
