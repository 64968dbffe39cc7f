"""What a manager would ask first: of the main figure, and of the outcome."""

from collections.abc import Iterator, Sequence
from itertools import chain

from agent_ama.analysis.gist import Gist, importance
from agent_ama.meaning.nouns import RECORD, thing_in
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.meaning.tables import TableMeaning, group_rank
from agent_ama.support.text import pluralised, spoken, stems
from agent_ama.vocabulary.column_words import CLASSES, CUSTOMERS, PARTIES, PRODUCTS, THINGS
from agent_ama.vocabulary.names import name_hints

MAX_QUESTIONS = 3
_SHORT_LIST = 30


def questions_about(gist: Gist) -> list[str]:
    if not gist.tables:
        return []
    main, rows = gist.tables[0], _rows(gist, gist.tables[0])
    found = chain(
        *(_questions(gist, table) for table in gist.tables[:MAX_QUESTIONS]),
        (
            f"How many {rows} are there?",
            f"Show some {rows}",
            f"Describe the {main.table.name} table",
        ),
    )
    return list(dict.fromkeys(found))[:MAX_QUESTIONS]


def splits_of(table: TableMeaning) -> list[str]:
    """Its groups, less its outcome, times of day and the columns that have no header."""
    outcome = outcome_of(table)
    names = [n for n in table.groups if not (n.startswith("column_") or name_hints(n).is_moment)]
    names.sort(key=lambda name: table.column(name).role == "flag")
    return [name for name in names if not (outcome and name == outcome.column)]


def _questions(gist: Gist, main: TableMeaning) -> Iterator[str]:
    """The best first."""
    around, rows = gist.around(main), _rows(gist, main)
    groups, period = _groups(gist, around), _period(around)
    measure, amount = _measure(main), gist.amount(main)
    if amount:
        measure = _said(amount.name)
    figure = f"the {'total' if amount else 'average'} {measure}"
    if amount and period:
        yield f"Plot {figure} by {period}"
    for table in around:
        if (outcome := outcome_of(table)) and groups:
            yield f"What is the {outcome.name.removesuffix(' status')} rate for each {groups[0]}?"
            break
    if measure and groups:
        yield f"What is {figure} for each {groups[0]}?"
    if amount and (things := _things(around)):
        yield f"Which 5 {things} have the highest total {measure}?"
    if measure and _is_a_list(main) and main.noun != RECORD:
        yield f"Which 5 {rows} have the highest {measure}?"
    by_period = [f"Plot the number of {rows} by {period}"] if period else []
    by_group = [f"How many {rows} are there for each {group}?" for group in groups]
    yield from (*by_group[:1], *by_period, *by_group[1:])
    if measure:
        yield f"What is {figure}?"


def _is_a_list(table: TableMeaning) -> bool:
    """Of people or things, and not of what happens to them."""
    return bool({*table.label} - {*table.groups}) or stems(table.noun) <= PARTIES


def _rows(gist: Gist, table: TableMeaning) -> str:
    """A column that merely numbers the rows, such as `instant`, does not say what they are."""
    key = table.key or ""
    is_a_counter = table.noun == thing_in(key) and not name_hints(key).is_key
    if table.noun != RECORD and not is_a_counter:
        return pluralised(table.noun)
    return f"rows of {table.table.name}" if gist.schema.offered[1:] else "rows"


def _said(measure: str) -> str:
    name = name_hints(measure).plain
    return "amount" if name == "total" else name.removeprefix("total ")


def _measure(table: TableMeaning) -> str:
    """One to take the average of. A column that is not named like a figure may be a code."""
    named = (name for name in table.measures if name_hints(name).is_amount)
    varied = [name for name in named if len(table.held(name).values) != 1]
    return name_hints(max(varied, key=importance)).plain if varied else ""


def _groups(gist: Gist, tables: Sequence[TableMeaning]) -> list[str]:
    """Those of all these tables, the likeliest first. A short list of categories is one too."""
    found = [
        name_hints(name).plain
        for table in tables
        for name in splits_of(table)
        if table.column(name).role == "label"
    ]
    lists = (t.noun for t in tables[1:] if 1 < gist.sizes.get(t.table.name, 0) <= _SHORT_LIST)
    found += [noun for noun in lists if stems(noun) & CLASSES]
    # Products may be many, so are better ranked than listed.
    return sorted(found, key=lambda name: (group_rank(name), bool(PRODUCTS.match(name))))


def _period(tables: Sequence[TableMeaning]) -> str:
    """What to plot by, if anything. Salaries do not fall in the month of hiring."""
    if _is_a_list(tables[0]):
        return ""
    for table in tables:
        if table.event_date:
            ends = table.held(table.event_date).date_range
            return "day" if ends and ends[0][:7] == ends[1][:7] else "month"
    periods = (name for name in tables[0].with_role("period") if tables[0].held(name).values[2:])
    return next((name_hints(name).plain for name in periods), "")


def _things(tables: Sequence[TableMeaning]) -> str:
    """Customers, or else products or the like, in the plural."""
    names = [spoken(n) for t in tables for n in t.kinds if not 0 < len(t.held(n).values) <= 5]
    for pattern in (CUSTOMERS, PRODUCTS, THINGS):
        if name := next(filter(pattern.match, names), None):
            return pluralised(thing_in(name))
    return ""
