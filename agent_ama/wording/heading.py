"""A heading for a result, made from what its query shows and what it is narrowed to."""

import re

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.sources.query import Query
from agent_ama.support.text import listed, shorten, stems
from agent_ama.wording import conditions, dates
from agent_ama.wording.cells import LABELS
from agent_ama.wording.describer import Describer
from agent_ama.wording.joins import links_and_filters
from agent_ama.wording.names import words
from agent_ama.wording.phrase import capitalised

MAX_CHARACTERS = 80
MAX_LABELS = 3
MAX_FILTER_CHARACTERS = 45
_STATES = stems("status stage type kind priority level")  # "Open" alone says too little.
_BOUNDS: dict[type[exp.Expr], str] = {
    exp.GTE: "from",
    exp.GT: "after",
    exp.LT: "before",
    exp.LTE: "to",
}


def heading(result: Result, query: Query | None, labels: list[str], outputs: list[exp.Expr]) -> str:
    """`outputs` is empty where it is not known what each column computes."""
    figures = [label for p, label in enumerate(labels) if _is_figure(result, query, outputs, p)]
    keys = [label for label in labels if label not in figures]
    select = query.tree if query and not query.outputs() else None
    relations = query.relations(select) if query and isinstance(select, exp.Select) else []
    if relations and all(relation.table for relation in relations):
        subject = listed([words(relation.node.name) for relation in relations])
    elif figures and keys and len(keys) <= 2:
        subject = f"{_some(figures)} by {listed(keys)}"
    else:
        subject = _some(labels)
    years = re.findall(r"\d{4}", subject)  # Not "Sales 2026, 2026".
    parts = [subject, *(part for part in (_scope_of(query) if query else ()) if part not in years)]
    return shorten(capitalised(" ".join(", ".join(parts).split())), MAX_CHARACTERS)


def _some(labels: list[str]) -> str:
    return listed(labels if len(labels) <= MAX_LABELS else [*labels[:2], "more"])


def _is_figure(result: Result, query: Query | None, outputs: list[exp.Expr], position: int) -> bool:
    if query and outputs:
        scope = Describer(query).scope
        node = scope.definition(outputs[position])
        for key in (scope.resolved(outputs[position]), node):
            if key.parent_select and key in scope.groups(key.parent_select):
                return False
        if node.find(exp.Count, exp.Sum, exp.Avg):
            return True
    is_number = any(isinstance(row[position], int | float) for row in result.rows)
    return is_number and not LABELS.search(words(result.columns[position]).lower())


def _scope_of(query: Query) -> list[str]:
    """The periods and values that the rows are narrowed to."""
    describer, select, terms = Describer(query), query.tree, []
    while isinstance(select, exp.Select):
        terms += links_and_filters(describer.scope, select)[1]
        relations = describer.scope.relations(select)
        if len(relations) != 1 or not relations[0].subquery:
            break
        select = relations[0].subquery
    return list(dict.fromkeys(filter(None, (_narrowing(describer, term) for term in terms))))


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
    if isinstance(term, exp.EQ) and isinstance(term.expression, exp.Literal):
        if found := conditions.period(describer, term.this, term.expression):
            return found[1]
        if isinstance(term.this, exp.Column):
            value = term.expression.name
            is_a_name = (
                len(value) > 3 and value[0].isalpha() and not stems(term.this.name) & _STATES
            )
            return value if is_a_name else f"{describer.value(term.this)} {value}"
    is_a_prefix = isinstance(term, exp.Like) and not term.args.get("negate")
    year = re.fullmatch(r"((?:19|20)\d\d)-?%", term.text("expression")) if is_a_prefix else None
    if year and dates.is_date(describer, term.this):
        return year[1]
    text = describer.value(term)
    return f"where {text}" if len(text) <= MAX_FILTER_CHARACTERS else "filtered"
