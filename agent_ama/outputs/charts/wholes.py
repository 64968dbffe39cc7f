"""Whether figures are the parts of a whole, which a pie or a stack says that they are."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.outputs.charts.measures import Measure, is_scenario
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import stems

ROUNDING = 0.005
_INSTEAD = "Try /chart bars."
_TOTALS = {"total", "grand total", "all", "overall", "subtotal"}
_LIKE_A_TOTAL = re.compile(r"(?i)\b(all|total|overall)\b(?! (other|the rest|else))")
_GROSS = stems("revenue sales turnover income amount gross")


def check_parts(measure: Measure, sums: Sequence[float], names: Sequence[str]) -> None:
    """`sums` are what each pie or stack would come to, and `names` those of its parts."""
    if any(value < 0 for value in measure.values if value):
        raise AmaError(f"Some values of {measure.label} are negative, so are no parts. {_INSTEAD}")
    if not any(sums):
        raise AmaError(f"Every value of {measure.label} is zero. {_INSTEAD}")
    if not (measure.adds_up or are_shares(measure, sums)):
        raise AmaError(
            f"The values of {measure.label} do not add up to a whole, as each is "
            f"{'an' if measure.nature[0] == 'a' else 'a'} {measure.nature}. {_INSTEAD}"
        )
    if names[1:] and all(map(is_scenario, names)):
        raise AmaError(f"{names[0]} and {names[1]} are not parts of one whole. {_INSTEAD}")


def check_no_total(parts: Sequence[tuple[str, float]], query: Query | None) -> None:
    """A total is told by the query, by its name, or by being just what the others come to."""
    whole = sum(abs(value) for _, value in parts)
    for name, value in parts:
        rest = whole - abs(value)
        is_their_sum = len(parts) > 2 and math.isclose(abs(value), rest, abs_tol=0.02)
        digits = f"{abs(value):.2f}".replace(".", "").strip("0")
        is_no_chance = len(parts) > 3 and len(digits) > 2  # Unlike 3 = 2 + 1, or 500 of 1,000.
        is_named_so = _LIKE_A_TOTAL.search(name) and abs(value) >= rest
        is_added = query and query.tree.find(exp.Union)
        if name.lower() in _TOTALS or is_named_so or (is_their_sum and (is_no_chance or is_added)):
            raise AmaError(f"'{name}' would count the other parts twice. {_INSTEAD}")
    if query and query.tree.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        raise AmaError(f"These rows include totals, which would count the parts twice. {_INSTEAD}")


def check_apart(measures: Sequence[Measure]) -> None:
    """Figures can be stacked only if none is a part of another, as profit is of revenue."""

    def is_picked(one: Measure) -> bool:
        return one.has(exp.If, exp.Filter)

    def is_net_of(one: Measure, other: Measure) -> bool:
        taken = (part.expression for part in one.parts if isinstance(part, exp.Sub))
        names = {column.name.lower() for part in taken for column in part.find_all(exp.Column)}
        return bool(other.inputs) and other.inputs <= names

    for a, b in combinations(measures, 2):
        if (is_picked(a) and is_picked(b)) or is_net_of(a, b) or is_net_of(b, a):
            continue
        is_shared = a.inputs & b.inputs or (a.parts and not (a.inputs and b.inputs))
        if is_shared or bool(stems(a.label) & _GROSS) != bool(stems(b.label) & _GROSS):
            raise AmaError(
                f"One of {a.label} and {b.label} may include the other, so they cannot be "
                f"stacked. {_INSTEAD}"
            )


def are_shares(measure: Measure, sums: Sequence[float]) -> bool:
    return measure.nature in ("percentage", "ratio") and any(
        all(math.isclose(one, whole, rel_tol=ROUNDING) for one in sums) for whole in (1, 100)
    )


def is_cut(query: Query | None) -> bool:
    """Whether the query may have kept only its largest groups, or only its first rows."""
    if not query:
        return False
    limits = query.tree.find_all(exp.Limit, exp.Fetch)
    # One row in a subquery is a value to compare with, such as the latest date.
    has_limit = any(
        limit.text("expression") != "1" or limit.parent is query.tree for limit in limits
    )
    names = {w.parent.alias for w in query.tree.find_all(exp.Window) if w.parent} - {""}
    filtered = (column for w in query.tree.find_all(exp.Where) for column in w.find_all(exp.Column))
    return (
        has_limit
        or bool(query.tree.find(exp.Having, exp.Qualify))
        or any(c.name in names or query.source(c).find(exp.Sum, exp.Count) for c in filtered)
    )


def remainder(measure: Measure, query: Query | None, database: Database) -> float:
    """What the rows lack of the whole, by asking the engine for the whole."""
    shown = sum(filter(None, measure.values))
    may_overlap = measure.has(exp.Distinct)
    if not query or are_shares(measure, [shown]) or not (may_overlap or is_cut(query)):
        return 0
    sql = _whole(measure, query)
    found = database.run(sql).rows if sql else ()
    if not found or not isinstance(whole := found[0][0], int | float):
        why = "may overlap" if may_overlap else "may be only some of the parts"
        raise AmaError(f"These rows {why}, and their whole is not known. {_INSTEAD}")
    slack = len(measure.values) * (0.5 if measure.has(exp.Round) else 0) + 1e-9 * shown
    slack = min(slack, ROUNDING * shown)
    if shown - whole > slack or (may_overlap and is_cut(query) and whole - shown > slack):
        raise AmaError(
            f"The values of {measure.label} come to {shown:,.10g} and the whole to {whole:,.10g}: "
            f"they may overlap, so cannot be drawn as its parts. {_INSTEAD}"
        )
    return whole - shown if whole - shown > slack else 0


def _whole(measure: Measure, query: Query) -> str:
    """The same figure over all the rows; empty if a subquery has already dropped some."""
    tree = query.tree.copy()
    if not (isinstance(tree, exp.Select) and measure.output and query.survives_rendering()):
        return ""
    figure = measure.output.unalias().copy()
    if not tree.args.get("group"):
        if measure.has(exp.Distinct) or tree.args.get("distinct") or figure.find(exp.Window):
            return ""
        figure = exp.Sum(this=figure)
    for clause in ("group", "having", "qualify", "order", "limit", "offset"):
        tree.set(clause, None)
    tree.set("expressions", [figure])
    rest = Query("", tree, query.schema, query.dialect)
    return "" if is_cut(rest) or not figure.find(exp.AggFunc) else rest.render()
