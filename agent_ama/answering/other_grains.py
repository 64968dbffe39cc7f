"""A figure may be of other things, or other periods, than were asked about."""

import re
from collections.abc import Iterator
from contextlib import suppress

from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.corrections import ColumnRef
from agent_ama.errors import ShortQueryError
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.meaning.measures import UNITS_SOLD
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.names import names_of
from agent_ama.support.text import pluralised, singular, spoken, stems
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import is_number

_PRODUCT = re.compile(r"\(([\w.]+) \* ([\w.]+)\)")
_BY_MONTH = re.compile(r"(?i)\b((by|per|each) month|monthly)\b(?! of the year)")
Swap = tuple[str, str, str]
"""A figure as it may have been written, the one that may be meant, and how they differ."""


def other_grains(run: QueryRun, short: str, brief: Brief) -> Iterator[Finding]:
    model = model_of(brief.profile)
    read = [table.name for table in run.query.tables()] if run.query else []
    for lines in read if "HAS(" not in short and "HAVING" not in short else ():
        swaps = (
            *_kinds_for_units(lines, read, model),
            *_lines_for_orders(lines, brief, model),
            *_totals_for_units(lines, short, model),
            *_merged_years(lines, short, brief, model),
        )
        for written, meant, fact in (swap for swap in swaps if swap[0] in short):
            with suppress(ShortQueryError):
                other = short.replace(written, meant)
                rival = expand(other, model).sql
                yield Finding("doubt", fact, rival=rival, check="other_grains", short_rival=other)


def _kinds_for_units(lines: str, read: list[str], model: DataModel) -> Iterator[Swap]:
    """Counting a price list's rows by way of its sales gives the kinds sold, and not how many."""
    names = names_of(model)
    units = [one.columns[0] for one in model.measures(lines) if one.name == UNITS_SOLD]
    for parent in (model.table(name) for name in model.table(lines).links.values() if name in read):
        if units and any(name_hints(name).is_price for name in parent.measures):
            yield (
                f"COUNT({names.of_table[parent.table.name]})",
                f"SUM({names.written(units[0])})",
                f"It counts different {pluralised(parent.noun)}, and not the units sold.",
            )


def _lines_for_orders(lines: str, brief: Brief, model: DataModel) -> Iterator[Swap]:
    """An amount's plain average is that of a line, though the question speaks of orders."""
    names, table = names_of(model), model.table(lines)
    adding = (name for name in table.measures if model.adding((lines, name)).additivity == "sums")
    amounts = [*names.formulas(lines), *(names.written((lines, name)) for name in adding)]
    for orders in (one for one in model.measures(lines) if one.operation == "distinct"):
        key, noun = orders.columns[0], singular(orders.name)
        if noun in stems(brief.question.text) and model.profile.column(key).repeats:
            fact = f"It is the average for one line, and not for a whole {noun}."
            yield from (
                (f"AVG({x})", f"AVG(SUM({x}) PER {names.written(key)})", fact) for x in amounts
            )


def _totals_for_units(lines: str, short: str, model: DataModel) -> Iterator[Swap]:
    """A row's total is multiplied as if it were a quantity, by another sum of money."""
    names = names_of(model)
    for product in _PRODUCT.finditer(short):
        pair = [names.columns(word.rpartition(".")[2]) for word in product.groups()]
        if not all(len(refs) == 1 for refs in pair):
            continue
        (first,), (second,) = pair
        totals = [ref for ref in (first, second) if ref[0] == lines and name_hints(ref[1]).is_flow]
        if totals and all(_is_money(ref, model) for ref in (first, second)):
            kept = second if name_hints(first[1]).is_price else first
            fact = f"It multiplies {spoken(first[1])} by {spoken(second[1])}, but both are money."
            yield product[0], f"({names.written(kept)})", fact


def _merged_years(lines: str, short: str, brief: Brief, model: DataModel) -> Iterator[Swap]:
    """Figures "by month" are mostly wanted for each month as it came."""
    dated = model.table(lines).event_date
    span = model.profile.column((lines, dated)).date_range if dated else None
    has_no_period = not re.search(r"YEAR\(|WHERE.*(MONTH|QUARTER|\d{4})", short)
    if span and has_no_period and _BY_MONTH.search(brief.question.text):
        first, last = (12 * int(day[:4]) + int(day[5:7]) for day in span)
        if last - first >= 12:
            yield "MONTHNAME(", "MONTH(", "It adds together the same month of different years."


def _is_money(ref: ColumnRef, model: DataModel) -> bool:
    """Going by its values too: a tax or a discount of under 1 is a share."""
    hints, cells = name_hints(ref[1]), model.profile.column(ref).sample
    is_named = hints.may_be_money and not hints.is_rate
    return is_named and any(is_number(cell) and abs(cell) > 1 for cell in cells)
