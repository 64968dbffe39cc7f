"""Words for the order of rows, the groups that they fall into, and how many are kept."""

import re
from typing import TYPE_CHECKING

from sqlglot import Dialect, exp

from agent_ama.support.text import listed
from agent_ama.wording import dates
from agent_ama.wording.phrase import Binding

if TYPE_CHECKING:
    from agent_ama.wording.describer import Describer


def order(describer: "Describer", node: exp.Expr) -> str:
    return ", then by ".join(_sort_key(describer, ordered) for ordered in node.expressions)


def _sort_key(describer: "Describer", ordered: exp.Expr) -> str:
    key, descending = describer.resolved(ordered.this), bool(ordered.args.get("desc"))
    declared = describer.scope.declared_type(describer.scope.definition(key))
    if dates.is_date(describer, key) or dates.is_period(describer, key):
        direction = "latest first" if descending else "earliest first"
    elif re.search("CHAR|TEXT|STRING", declared):
        direction = "Z to A" if descending else "A to Z"
    else:
        direction = "highest first" if descending else "lowest first"
    habit = Dialect.get_or_raise(describer.dialect).NULL_ORDERING
    blanks_first = bool(ordered.args.get("nulls_first"))
    if blanks_first != (habit == ("nulls_are_large" if descending else "nulls_are_small")):
        direction += ", blanks first" if blanks_first else ", blanks last"
    name = f"column {key.name}" if key.is_int else describer.operand(key, Binding.SUFFIX)
    return f"{name} ({direction})"


def group(describer: "Describer", key: exp.Expr) -> str:
    """What follows "each": the thing that a key identifies, or else its value."""
    key = describer.resolved(key)
    if key.is_int:
        return f"value of column {key.name}"
    if isinstance(key, exp.Rollup):
        keys = listed([group(describer, part) for part in key.expressions])
        return f"({keys}, with subtotals)" if keys else "subtotal"
    name = describer.operand(key, Binding.SUFFIX).removeprefix("the ")
    return describer.names.identified(key) or name


def ranking(describer: "Describer", query: exp.Expr) -> list[str]:
    parts = []
    if query.args.get("order"):
        parts.append(f"sorted by {order(describer, query.args['order'])}")
    offset, limit = query.args.get("offset"), query.args.get("limit")
    if offset:
        parts.append(f"skipping the first {describer.operand(offset.expression)}")
    if limit:
        count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
        options = limit.args.get("limit_options") or exp.LimitOptions()
        amount = describer.operand(count) + ("%" if options.args.get("percent") else "")
        kept = f"keeping the {'next' if offset else 'first'} {'row' if amount == '1' else amount}"
        parts.append(f"{kept} and any that tie" if options.args.get("with_ties") else kept)
    return [", ".join(parts)] if parts else []
