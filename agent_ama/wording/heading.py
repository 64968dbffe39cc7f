"""A heading for a result, made from what its query shows and what it is narrowed to."""

import re
from collections.abc import Sequence
from datetime import date

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.meaning.date_parts import is_today, time_between
from agent_ama.meaning.joins import links_and_filters
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.shape import Field
from agent_ama.sources.query import Query
from agent_ama.support.text import listed, pluralised, shorten, stems, words
from agent_ama.vocabulary.calendar import day_in
from agent_ama.vocabulary.column_words import STATES
from agent_ama.wording import conditions, dates
from agent_ama.wording.describer import Describer
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.figures import name_of

MAX_CHARACTERS = 80
MAX_LABELS, MAX_VALUES = 3, 4
MAX_FILTER_CHARACTERS = 45
_VAGUE = STATES | stems("type kind priority level")  # "Open" alone says too little.
_BOUNDS: dict[type[exp.Expr], str] = {
    exp.GTE: "from",
    exp.GT: "after",
    exp.LT: "before",
    exp.LTE: "to",
}


def heading(result: Result, query: Query | None, labels: list[str]) -> str:
    fields = shape_of(result).fields
    figures = [label for p, label in enumerate(labels) if fields[p].is_figure]
    keys = [label for label in labels if label not in figures]
    select = query.tree if query and not query.outputs() else None
    relations = query.relations(select) if query and isinstance(select, exp.Select) else []
    if relations and all(relation.table for relation in relations):
        subject = listed([words(relation.node.name) for relation in relations])
        noun = shape_of(result).noun  # A file's name may say little of what its rows are.
        subject = pluralised(noun) if noun not in ("", "record") and not relations[1:] else subject
    elif figures and keys and len(keys) <= 2:
        subject = f"{_all_of(fields) or _some(figures)} by {listed(keys)}"
    else:
        subject = _some(labels)
    years = re.findall(r"\d{4}", subject)  # Not "Sales 2026, 2026".
    parts = [subject, *(part for part in (scope_of(query) if query else ()) if part not in years)]
    return shorten(capitalised(" ".join(", ".join(parts).split())), MAX_CHARACTERS)


def _all_of(fields: Sequence[Field]) -> str:
    """The columns of a pivot, such as "not due" and "over 60", are all of one thing."""
    figures = [field for field in fields if field.is_figure]
    kinds = {(field.operation, field.subject) for field in figures}
    is_a_pivot = len(kinds) == 1 and sum(bool(field.filters) for field in figures) > 2
    is_vague = len(figures) == 1 and figures[0].name.lower() in ("total", "sum", "value")
    return name_of(figures[0]) if is_a_pivot or is_vague else ""


def day_counted_to(query: Query, today: date) -> date | None:
    """The one day that it counts ages up to, as an aged list of debts does."""
    if any(map(is_today, query.tree.walk())):
        return today
    scope = Describer(query).scope
    ends = (scope.definition(span[2]) for span in map(time_between, query.tree.walk()) if span)
    days = {day_in(text.name) for end in ends for text in end.find_all(exp.Literal)} - {None}
    return days.pop() if len(days) == 1 else None


def _some(labels: list[str]) -> str:
    return listed(labels if len(labels) <= MAX_LABELS else [*labels[:2], "more"])


def scope_of(query: Query) -> list[str]:
    """The periods and values that the rows are narrowed to."""
    describer, select, terms = Describer(query), query.tree, []
    while isinstance(select, exp.Select):
        terms += links_and_filters(describer.scope, select)[1]
        relations = describer.scope.relations(select)
        if len(relations) != 1 or not relations[0].subquery:
            break
        select = relations[0].subquery
    bounded = [term for term in terms if type(term) in _BOUNDS and dates.written(term.expression)]
    # "After June, to June" would pass for the two ends of one date.
    unclear = bounded if len({term.this for term in bounded}) > 1 else []
    said = ("filtered" if term in unclear else _narrowing(describer, term) for term in terms)
    return list(dict.fromkeys(filter(None, said)))


def _narrowing(describer: Describer, term: exp.Expr) -> str:
    """No filter goes unsaid, unless it only drops blanks or keeps the top rows."""
    if isinstance(term, exp.Between):
        low, high = dates.written(term.args["low"]), dates.written(term.args["high"])
        if low and high:
            return f"{low} to {high}"
    if type(term) in _BOUNDS and (day := dates.written(term.expression)):
        return f"{_BOUNDS[type(term)]} {day}"
    defined = map(describer.scope.definition, term.find_all(exp.Column))
    is_filled = term.find(exp.Is) and (isinstance(term, exp.Not) or term.args.get("negate"))
    if is_filled or any(node.find(exp.Window) for node in defined):
        return ""
    values = term.expressions if isinstance(term, exp.In) else []
    if 0 < len(values) <= MAX_VALUES and all(v.is_string and v.name[:1].isalpha() for v in values):
        return listed([value.name for value in values])
    if isinstance(term, exp.EQ) and isinstance(term.expression, exp.Literal):
        if found := conditions.period(describer, term.this, term.expression):
            return found[1]
        if isinstance(term.this, exp.Column):
            value = term.expression.name
            if value.lower() in ("yes", "no"):
                return f"{'not ' * (value.lower() == 'no')}{describer.value(term.this)}"
            is_a_name = len(value) > 3 and value[0].isalpha() and not stems(term.this.name) & _VAGUE
            return value if is_a_name else f"{describer.value(term.this)} {value}"
    is_a_prefix = isinstance(term, exp.Like) and not term.args.get("negate")
    year = re.fullmatch(r"((?:19|20)\d\d)-?%", term.text("expression")) if is_a_prefix else None
    if year and dates.is_date(describer, term.this):
        return year[1]
    text = describer.value(term)
    return f"where {text}" if len(text) <= MAX_FILTER_CHARACTERS else "filtered"
