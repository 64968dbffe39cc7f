"""A figure divided by its period's length, as in `SUM(amount) / 31`, when that length changes."""

import re

from sqlglot import exp

from agent_ama.knowledge.labels import Moves
from agent_ama.sources.splices import Splice, in_place_of
from agent_ama.timing import MovingPeriod
from agent_ama.vocabulary.calendar import MONTHS_IN, months_between

MAX_DAYS = 366


def redivided(literals: list[exp.Literal], moves: Moves) -> tuple[list[Splice], list[str]]:
    """The new lengths, and a note on each divisor that may be one but cannot be worked out."""
    splices, notes = [], []
    for node in literals:
        if not (division := _division_by(node)):
            continue
        inside = {id(part) for part in division.this.walk()}
        own = [m for m in moves if any(id(literals[s.position]) in inside for s in m[0].slots)]
        pairs = [(_lengths(old), _lengths(new)) for old, new in own or moves]
        was = float(node.name)
        now = {new.get(unit) for old, new in pairs for unit in old if old[unit] == was}
        if len(now) == 1 and (length := now.pop()):
            splices.append(in_place_of(node, node, re.sub(r"^\d+", str(length), node.name)))
        elif was not in (10, 100) and (
            any(old != new for old, new in pairs) or any(_grows(new) for _, new in own or moves)
        ):
            notes.append(
                f"It still divides by {node.name}, although its period may now be of another "
                "length. If that counts days or months, ask again."
            )
    return splices, list(dict.fromkeys(notes))


def _division_by(node: exp.Literal) -> exp.Div | None:
    whole: exp.Expr = node
    while isinstance(whole.parent, exp.Paren | exp.Cast):
        whole = whole.parent
    division = whole.parent
    is_a_count = node.is_number and 1 < float(node.name) <= MAX_DAYS
    if is_a_count and isinstance(division, exp.Div) and whole is division.expression:
        return division if division.this.find(exp.Sum, exp.Count, exp.Column) else None
    return None


def _lengths(span: MovingPeriod) -> dict[str, int]:
    if not (span.first and span.after):
        return {}
    first, after = span.first.day, span.after.day
    months = {"months": months_between(first, after)} if first.day == after.day == 1 else {}
    return {"days": (after - first).days, **months}


def _grows(span: MovingPeriod) -> bool:
    """As this month does, with no end given."""
    return bool(span.first and not span.after and span.first.unit in MONTHS_IN)
