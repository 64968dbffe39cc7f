"""Words for figures that look at other rows: ranks, running totals, changes and shares."""

from typing import Any

from sqlglot import exp

from agent_ama.support.text import counted, listed
from agent_ama.wording import sorting
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

_RANKS: dict[type[exp.Expr], str] = {
    exp.RowNumber: "a number from 1 upwards",
    exp.Rank: "the rank (ties share one, and the next is skipped)",
    exp.DenseRank: "the rank (ties share one)",
    exp.PercentRank: "the share of the other rows that come earlier",
    exp.CumeDist: "the share of rows that come no later",
}
_EQUAL_GROUPS = {"4": "quartile", "5": "quintile", "10": "decile", "100": "percentile"}
_ENDS: dict[type[exp.Expr], str] = {exp.FirstValue: "first", exp.LastValue: "last"}


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    if isinstance(node, exp.Sub) and _is_previous(context, node.expression, node.this):
        change = f"the change in {context.operand(node.this)} from the previous row"
        return Phrase(change + _arrangement(context, node.expression), Binding.CLAUSE)
    if type(node) in _ENDS:
        return Phrase(f"the {_ENDS[type(node)]} value of {context.operand(node.this)}")
    if not isinstance(node, exp.Window):
        return None
    call, parts = node.this, _parts(node)
    if type(call) in _RANKS:
        text = _RANKS[type(call)]
    elif isinstance(call, exp.Ntile):
        number = context.operand(call.this)
        text = f"the {_EQUAL_GROUPS.get(number, 'group')} (1 to {number}, of equal size)"
    elif isinstance(call, exp.Lag | exp.Lead):
        text = _neighbour(context, call)
    elif not parts.get("order") and not parts.get("spec"):
        return Phrase(f"{context.operand(call)} {_rows(context, node)}", Binding.SUFFIX)
    else:
        text = _framed(context, call, parts.get("spec"))
    return Phrase(text + _arrangement(context, node), Binding.CLAUSE)


def total_over(context: Context, whole: exp.Expr, part: exp.Expr) -> str:
    """Over which rows `whole` is the total of `part`; empty if it is not."""
    if not isinstance(whole, exp.Window) or not isinstance(whole.this, exp.Sum):
        return ""
    parts = _parts(whole)
    is_total = context.resolved(whole.this.this) == part
    return "" if parts.get("order") or parts.get("spec") or not is_total else _rows(context, whole)


def _parts(window: exp.Expr) -> dict[str, Any]:
    """Its clauses, with those of the named window that it builds on."""
    own = {key: value for key, value in window.args.items() if value}
    select = window.parent_select
    for named in (select.args.get("windows") if select else None) or ():
        if named is not window and named.name.lower() == window.alias.lower():
            return _parts(named) | own
    return own


def _partition(context: Context, window: exp.Expr) -> str:
    return listed([sorting.group(context, key) for key in _parts(window).get("partition_by", ())])


def _rows(context: Context, window: exp.Expr) -> str:
    partition = _partition(context, window)
    return f"over the rows of the same {partition}" if partition else "over all rows"


def _arrangement(context: Context, window: exp.Expr) -> str:
    partition, order = _partition(context, window), _parts(window).get("order")
    text = f", within each {partition}" if partition else ""
    return f"{text}, going by {sorting.order(context, order)}" if order else text


def _is_previous(context: Context, window: exp.Expr, value: exp.Expr) -> bool:
    call = window.this
    if not isinstance(window, exp.Window) or not isinstance(call, exp.Lag):
        return False
    is_next_door = call.args.get("offset") in (None, exp.Literal.number(1))
    is_same = context.resolved(call.this) == context.resolved(value)
    return is_same and is_next_door and not call.args.get("default")


def _neighbour(context: Context, call: exp.Expr) -> str:
    offset, default = call.args.get("offset"), call.args.get("default")
    is_earlier = isinstance(call, exp.Lag)
    place = "in the previous row" if is_earlier else "in the next row"
    if offset and offset != exp.Literal.number(1):
        place = f"{context.operand(offset)} rows {'earlier' if is_earlier else 'later'}"
    otherwise = f" (or {context.operand(default)} if there is none)" if default else ""
    return f"{context.operand(call.this)} {place}{otherwise}"


def _framed(context: Context, call: exp.Expr, frame: exp.Expr | None) -> str:
    figure = context.operand(call)
    is_simple = isinstance(call, exp.Sum | exp.Avg) and not isinstance(call.this, exp.Distinct)
    noun = "total" if isinstance(call, exp.Sum) else "average"
    running = f"the running {noun} of {context.operand(call.this)}" if is_simple else ""
    running = running or f"{figure} so far"
    if not frame:
        return running
    unit = frame.text("kind").lower()
    start, end = _bound(context, frame, "start"), _bound(context, frame, "end")
    size = frame.args.get("start")
    looks_back = frame.text("start_side").lower() == "preceding" and end == "this row"
    if unit == "rows" and looks_back and not isinstance(size, exp.Expr):
        text = f"{running}, row by row"
    elif unit == "rows" and looks_back and size:
        moving = f"the moving {noun} of {context.operand(call.this)}" if is_simple else figure
        text = f"{moving} over this row and the {context.operand(size)} before it"
    else:
        measure = {"range": ", measured in the value sorted by", "groups": ", counting ties as one"}
        text = f"{figure} from {start} to {end}{measure.get(unit, '')}"
    excluded = frame.text("exclude").lower()
    return f"{text}, leaving out {excluded}" if excluded else text


def _bound(context: Context, frame: exp.Expr, which: str) -> str:
    size, is_before = frame.args.get(which), frame.text(f"{which}_side").lower() == "preceding"
    if isinstance(size, exp.Expr):
        is_rows = size.is_int and frame.text("kind").lower() == "rows"
        distance = counted(int(size.to_py()), "row") if is_rows else context.operand(size)
        return f"{distance} {'before' if is_before else 'after'} this one"
    if str(size).upper() == "UNBOUNDED":
        return "the first row" if is_before else "the last row"
    return "this row"
