"""Make a table with real types out of rows of text, losing nothing on the way.

Formats are chosen from the first rows. The load stops at any later cell that does not fit; such
cells then join the evidence, and it starts again. So the types are those of the whole file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import duckdb

from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.files.amounts import is_amount, number_formats
from agent_ama.sources.files.dates import date_formats, spelling
from agent_ama.sources.files.formats import (
    EMPTY,
    MISSING,
    TEXT,
    Format,
    misfit_sql,
    tidy,
    tidy_sql,
    without_missing,
)
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.support.text import listed, shorten, spoken, unique_names

SAMPLE_CELLS, MIN_SAMPLE_ROWS = 150_000, 200
MISFITS_SEEN = 20
_MISFIT = "a cell does not fit"


@dataclass
class Field:
    """A column of text on its way in. `source` is its SQL; `values` are the evidence so far."""

    name: str
    source: str
    comment: str = ""
    values: dict[str, None] = field(default_factory=dict)
    formats: list[Format] = field(default_factory=list)
    spoiler: str = ""

    @property
    def blanks(self) -> list[str]:
        return [value for value in self.values if value.lower() in MISSING]

    @property
    def is_kept(self) -> bool:
        return bool(self.name or self.values)

    def learn(self, cells: Sequence[str | None]) -> None:
        self.values |= dict.fromkeys(filter(None, map(tidy, dict.fromkeys(filter(None, cells)))))
        real, name = without_missing(self.values), spoken(self.name)
        found = (
            real and not self.spoiler and (date_formats(name, real) or number_formats(name, real))
        )
        self.formats = found or [TEXT if self.values else EMPTY]


class TypedTable:
    """`rows` is SQL for the rows. `decimal` is the mark to assume where nothing tells."""

    def __init__(
        self, context: LoadContext, table: str, rows: str, fields: list[Field], decimal: str
    ):
        self._context, self._table, self._rows = context, table, rows
        self._fields, self._decimal = fields, decimal
        self._options = context.options(table)
        self._remarks: list[str] = []

    def build(self) -> list[str]:
        """Returns what the user should be told of how it was read."""
        count = max(SAMPLE_CELLS // len(self._fields), MIN_SAMPLE_ROWS)
        sources = ", ".join(each.source for each in self._fields)
        sample = self._context.fetch(f"SELECT {sources} FROM {self._rows} LIMIT {count}")
        for position, each in enumerate(self._fields):
            each.learn([row[position] for row in sample])
        undecided = [each for each in self._fields if len(each.formats) > 1]
        if undecided and len(sample) == count:
            self._learn_from_misfits(undecided)
        while not self._load():
            self._learn_from_misfits([each for each in self._fields if each.formats != [TEXT]])
        return [*self._remarks, *self._observations()]

    def _learn_from_misfits(self, fields: Sequence[Field]) -> None:
        tests = [
            (each, misfit_sql(each.source, f, each.blanks)) for each in fields for f in each.formats
        ]
        ends = [
            f"{end}(CASE WHEN {test} THEN {each.source} END, {MISFITS_SEEN})"
            for each, test in tests
            for end in ("min", "max")
        ]
        (found,) = self._context.work(
            "Checking the types of", f"SELECT {', '.join(ends)} FROM {self._rows}"
        )
        known = {each.source: set(each.values) for each in fields}
        for (each, _), low, high in zip(tests, found[::2], found[1::2], strict=True):
            if cells := [*(low or ()), *(high or ())]:
                # It has the right look and still does not convert, like the 31st of February.
                if known[each.source].issuperset(map(tidy, cells)):
                    each.spoiler = tidy(cells[0])
                each.learn(cells)

    def _load(self) -> bool:
        self._remarks = []
        kept = [each for each in self._fields if each.is_kept]
        names = unique_names([each.name for each in kept])
        formats = [self._choose(each, name) for each, name in zip(kept, names, strict=True)]
        outputs = [
            f"{_converted(each, form)} AS {DUCKDB.quoted(name)}"
            for each, form, name in zip(kept, formats, names, strict=True)
        ]
        dropped = [f"{_converted(e, EMPTY)} IS NULL" for e in self._fields if not e.is_kept]
        table = DUCKDB.quoted(self._table)
        select = f"SELECT {', '.join(outputs)} FROM {self._rows}"
        where = f" WHERE {' AND '.join(dropped)}" if dropped else ""
        try:
            self._context.work("Loading", f"CREATE OR REPLACE TABLE {table} AS {select}{where}")
        except duckdb.InvalidInputException as error:
            if _MISFIT in str(error):
                return False
            raise
        for each, form, name in zip(kept, formats, names, strict=True):
            if comment := ", ".join(dict.fromkeys(filter(None, (each.comment, form.unit)))):
                self._context.fetch(
                    f"COMMENT ON COLUMN {table}.{DUCKDB.quoted(name)} IS {literal(comment)}"
                )
            if form.remark:
                self._remarks.append(f"{name} {form.remark}")
        return True

    def _choose(self, each: Field, name: str) -> Format:
        if len(each.formats) == 1:
            return each.formats[0]
        by_choice = {form.choice[1]: form for form in each.formats if form.choice}
        option = "decimal" if "point" in by_choice else "dates"
        # People write a whole file one way, so a column that can be read only one way settles it.
        choices = (other.formats[0].choice for other in self._fields if len(other.formats) == 1)
        others = {choice[1] for choice in choices if choice and choice[0] == option}
        given = self._options.get(option)
        hints = (given, *(others if len(others) == 1 else ()), self._decimal)
        values = without_missing(each.values)
        telling = r"\d[.,]\d" if option == "decimal" else r"^\D*(\d\d?)[-/](?!\1\b)"
        example = next((value for value in values if re.search(telling, value)), values[0])
        if not (chosen := next((hint for hint in hints if hint in by_choice), "")):
            question = (
                f"In {self._context.name}, the column {name} has values like {example} throughout, "
                "which can be read in more than one way."
            )
            meanings = {choice: _meaning(choice, example) for choice in by_choice}
            chosen = self._options.require(option, question, meanings)
        if given or chosen != "point" or "," in example:
            self._remarks.append(f"{name} is read with {option}={chosen}")
        return by_choice[chosen]

    def _observations(self) -> Iterator[str]:
        typed = [each for each in self._fields if each.formats != [TEXT]]
        if marks := list(dict.fromkeys(mark for each in typed for mark in each.blanks)):
            where = shorten(listed([each.name for each in typed if each.blanks]), 80)
            yield f"{listed([repr(mark) for mark in marks[:3]])} in {where} counts as blank"
        for each in self._fields:
            if each.formats == [TEXT] and (odd := each.spoiler or _odd_one_out(each)):
                yield f"{each.name} stays text, because of {shorten(odd, 30)!r}"


def _meaning(choice: str, example: str) -> str:
    if choice.endswith("-first"):
        return f"the {choice.removesuffix('-first')} comes first"
    kept = re.sub(r"[^\d.]" if choice == "point" else r"[^\d,]", "", example)
    return f"it is {kept.replace(',', '.')}"


def _converted(each: Field, form: Format) -> str:
    if form == TEXT:
        return tidy_sql(each.source)
    misfit = f"CASE WHEN {misfit_sql(each.source, EMPTY, each.blanks)} THEN error('{_MISFIT}') END"
    value = f"coalesce({form.sql(each.source)}, {misfit})"
    return f"CASE WHEN {each.source} IS NOT NULL THEN {value} END::{form.sql_type}"


def _odd_one_out(each: Field) -> str:
    """In a column that is mostly numbers or dates, a value that keeps it from being so."""
    real = without_missing(each.values)
    odd = [value for value in real if not (is_amount(value) or spelling(value))]
    if odd or not real:
        return odd[0] if odd and len(odd) < len(real) / 2 else ""
    # Ids are text on purpose. Mixed currencies or date orders are worth a word.
    mixed = [value for value in real if not re.fullmatch(r"[+\d ]+", value)]
    shapes = {re.sub(r"\d+", "", value): value for value in mixed}
    return list(shapes.values())[-1] if shapes else ""
