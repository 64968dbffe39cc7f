"""Whether figures are the parts of a whole, which a pie or a stack says that they are."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from agent_ama.errors import AmaError
from agent_ama.meaning.wholes import is_rounded, is_united, leaves_out_groups, whole_sql
from agent_ama.outputs.charts.measures import Measure
from agent_ama.shape import Field, Shape
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import stems
from agent_ama.vocabulary.column_words import REVENUES
from agent_ama.vocabulary.names import name_hints

ROUNDING = 0.005
_INSTEAD = "Try /chart bars."
_TOTALS = {"total", "grand total", "all", "overall", "subtotal"}
_LIKE_A_TOTAL = re.compile(r"(?i)\b(all|total|overall)\b(?! (other|the rest|else))")
_GROSS = REVENUES | stems("income amount gross")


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
    if names[1:] and all(name_hints(name).is_scenario for name in names):
        raise AmaError(f"{names[0]} and {names[1]} are not parts of one whole. {_INSTEAD}")


def check_no_total(parts: Sequence[tuple[str, float]], shape: Shape, query: Query | None) -> None:
    """A total is told by the query, by its name, or by being just what the others come to."""
    whole = sum(abs(value) for _, value in parts)
    for name, value in parts:
        rest = whole - abs(value)
        is_their_sum = len(parts) > 2 and math.isclose(abs(value), rest, abs_tol=0.02)
        digits = f"{abs(value):.2f}".replace(".", "").strip("0")
        is_no_chance = len(parts) > 3 and len(digits) > 2  # Unlike 3 = 2 + 1, or 500 of 1,000.
        is_named_so = _LIKE_A_TOTAL.search(name) and abs(value) >= rest
        is_added = is_united(query)
        if name.lower() in _TOTALS or is_named_so or (is_their_sum and (is_no_chance or is_added)):
            raise AmaError(f"'{name}' would count the other parts twice. {_INSTEAD}")
    if shape.has_totals:
        raise AmaError(f"These rows include totals, which would count the parts twice. {_INSTEAD}")


def check_apart(measures: Sequence[Measure]) -> None:
    """Figures can be stacked only if none is a part of another, as profit is of revenue."""

    def is_net_of(one: Measure, other: Measure) -> bool:
        return bool(other.inputs) and other.inputs <= _taken_away(one.field)

    for a, b in combinations(measures, 2):
        if (a.is_picked and b.is_picked) or is_net_of(a, b) or is_net_of(b, a):
            continue
        is_shared = a.inputs & b.inputs or a.field.has("count") or b.field.has("count")
        if is_shared or bool(stems(a.label) & _GROSS) != bool(stems(b.label) & _GROSS):
            raise AmaError(
                f"One of {a.label} and {b.label} may include the other, so they cannot be "
                f"stacked. {_INSTEAD}"
            )


def _taken_away(field: Field) -> set[str]:
    """The stored columns that it subtracts."""
    own = {name for _, name in field.parts[1].origins} if field.sign == "−" else set()
    return own.union(*map(_taken_away, field.parts))


def are_shares(measure: Measure, sums: Sequence[float]) -> bool:
    return measure.nature in ("percentage", "ratio") and any(
        all(math.isclose(one, whole, rel_tol=ROUNDING) for one in sums) for whole in (1, 100)
    )


def remainder(measure: Measure, query: Query | None, database: Database) -> float:
    """What the rows lack of the whole, by asking the engine for the whole."""
    shown = sum(filter(None, measure.values))
    may_overlap = measure.field.has("distinct")
    if not query or are_shares(measure, [shown]) or not (may_overlap or leaves_out_groups(query)):
        return 0
    sql = whole_sql(query, measure.position)
    found = database.run(sql).rows if sql else ()
    if not found or not isinstance(whole := found[0][0], int | float):
        why = "may overlap" if may_overlap else "may be only some of the parts"
        raise AmaError(f"These rows {why}, and their whole is not known. {_INSTEAD}")
    slack = len(measure.values) * (0.5 if is_rounded(query) else 0) + 1e-9 * shown
    slack = min(slack, ROUNDING * shown)
    if shown - whole > slack or (
        may_overlap and leaves_out_groups(query) and whole - shown > slack
    ):
        raise AmaError(
            f"The values of {measure.label} come to {shown:,.10g} and the whole to {whole:,.10g}: "
            f"they may overlap, so cannot be drawn as its parts. {_INSTEAD}"
        )
    return whole - shown if whole - shown > slack else 0
