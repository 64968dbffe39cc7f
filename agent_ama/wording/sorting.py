"""Words for the order of rows, the groups that they fall into, and how many are kept."""

import re

from sqlglot import Dialect, exp

from agent_ama.support.text import listed
from agent_ama.wording import dates
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding


def order(context: Context, node: exp.Expr) -> str:
    return ", then by ".join(_sort_key(context, ordered) for ordered in node.expressions)


def _sort_key(context: Context, ordered: exp.Expr) -> str:
    key, descending = context.resolved(ordered.this), bool(ordered.args.get("desc"))
    declared = context.scope.declared_type(context.scope.definition(key))
    if dates.is_date(context, key) or dates.is_period(context, key):
        direction = "latest first" if descending else "earliest first"
    elif re.search("CHAR|TEXT|STRING", declared):
        direction = "Z to A" if descending else "A to Z"
    else:
        direction = "highest first" if descending else "lowest first"
    habit = Dialect.get_or_raise(context.dialect).NULL_ORDERING
    blanks_first = bool(ordered.args.get("nulls_first"))
    if blanks_first != (habit == ("nulls_are_large" if descending else "nulls_are_small")):
        direction += ", blanks first" if blanks_first else ", blanks last"
    name = f"column {key.name}" if key.is_int else context.operand(key, Binding.SUFFIX)
    return f"{name} ({direction})"


def group(context: Context, key: exp.Expr) -> str:
    """What follows "each": the thing that a key identifies, or else its value."""
    key = context.resolved(key)
    if key.is_int:
        return f"value of column {key.name}"
    if isinstance(key, exp.Rollup):
        keys = listed([group(context, part) for part in key.expressions])
        return f"({keys}, with subtotals)" if keys else "subtotal"
    name = context.operand(key, Binding.SUFFIX).removeprefix("the ")
    return context.names.identified(key) or name


def ranking(context: Context, query: exp.Expr) -> list[str]:
    parts = []
    if query.args.get("order"):
        parts.append(f"sorted by {order(context, query.args['order'])}")
    offset, limit = query.args.get("offset"), query.args.get("limit")
    if offset:
        parts.append(f"skipping the first {context.operand(offset.expression)}")
    if limit:
        count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
        options = limit.args.get("limit_options") or exp.LimitOptions()
        amount = context.operand(count) + ("%" if options.args.get("percent") else "")
        kept = f"keeping the {'next' if offset else 'first'} {'row' if amount == '1' else amount}"
        parts.append(f"{kept} and any that tie" if options.args.get("with_ties") else kept)
    return [", ".join(parts)] if parts else []
