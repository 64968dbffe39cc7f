"""Words for sums, products and percentages, and for a division that drops its remainder."""

import re
from typing import Literal

from sqlglot import exp

from agent_ama.meaning.aggregation import branches, counts_if
from agent_ama.wording import windows
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

Kind = Literal["whole", "decimal", "unknown"]
_SIGNS: dict[type[exp.Expr], tuple[str, Binding]] = {
    exp.Add: ("+", Binding.SUM),
    exp.Sub: ("−", Binding.SUM),
    exp.Mul: ("×", Binding.PRODUCT),
    exp.Div: ("÷", Binding.PRODUCT),
    exp.IntDiv: ("÷", Binding.PRODUCT),
}
_KEEP_THEIR_KIND = (exp.Sum, exp.Min, exp.Max, exp.Abs, exp.Neg, exp.Nullif, exp.Window,
                    exp.Filter, exp.Lag, exp.Lead)  # fmt: skip


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    if isinstance(node, exp.Neg):
        return Phrase(f"−{context.operand(node.this)}", Binding.PRODUCT)
    if type(node) not in _SIGNS:
        return None
    if percentage := _percentage(context, node):
        return percentage
    sign, binding = _SIGNS[type(node)]
    left, right = node.this, node.expression
    if isinstance(node, exp.Div):
        bare = _undressed(context, left), _undressed(context, right)
        kinds = {_kind(context, side) for side in bare}
        # Only if the words would show it when the remainder is dropped.
        if not node.args.get("typed") or "decimal" in kinds or kinds == {"whole"}:
            left, right = bare
    tighter = Binding(binding + 1)
    first = context.operand(left, binding)
    if isinstance(left, exp.AggFunc) and not context.label(left) and not right.find(exp.AggFunc):
        first = f"({context.phrase(left).text})"  # Or it would read as the total of it all.
    text = f"{first} {sign} {context.operand(right, tighter)}"
    if isinstance(node, exp.IntDiv) or _division(context, node) == "whole":
        return Phrase(f"{text}, dropping the remainder", Binding.CLAUSE)
    return Phrase(text, binding)


def _percentage(context: Context, node: exp.Expr) -> Phrase | None:
    """`100 * part / whole`, in any order."""
    scaled = _without_factor(node, 100)
    division = scaled or node
    if not isinstance(division, exp.Div) or _division(context, division) != "decimal":
        return None
    part = division.this if scaled else _without_factor(division.this.unnest(), 100)
    if not part:
        return None
    part, whole = _undressed(context, part), _undressed(context, division.expression)
    guard = ""
    if isinstance(whole, exp.Nullif) and whole.expression == exp.Literal.number(0):
        whole, guard = context.resolved(whole.this), ", or blank if that would divide by 0"
    share = context.operand(part, Binding.SUFFIX if guard else Binding.TIGHT)
    if whole == exp.Count(this=exp.Star(), big_int=True) and (test := counts_if(part)):
        rows = context.names.counted(whole) or "rows"
        text = f"the percentage of {rows} where {context.operand(test, Binding.OR)}"
    elif isinstance(part, exp.Sub) and context.resolved(part.expression) == whole:
        before, after = context.operand(whole), context.operand(part.this)
        text = f"the percentage change from {before} to {after}"
    elif rows := windows.total_over(context, whole, part):
        text = f"{share} as a percentage of its total {rows}"
    else:
        text = f"{share} as a percentage of {context.operand(whole)}"
    return Phrase(text + guard, Binding.CLAUSE)


def _without_factor(node: exp.Expr, factor: int) -> exp.Expr | None:
    if isinstance(node, exp.Mul):
        for one, other in ((node.this, node.expression), (node.expression, node.this)):
            if isinstance(one, exp.Literal) and one.is_number and one.to_py() == factor:
                rest: exp.Expr = other
                while isinstance(rest, exp.Paren):
                    rest = rest.this
                return rest
    return None


def _undressed(context: Context, node: exp.Expr) -> exp.Expr:
    """Without a `* 1.0` or a cast whose only work is to keep the remainder of a division."""
    node = context.resolved(node)
    if inner := _without_factor(node, 1):
        return inner
    is_cast = type(node) is exp.Cast and node.to.sql() in ("DOUBLE", "FLOAT", "DECIMAL")
    if is_cast and _kind(context, node.this) == "whole":
        return context.resolved(node.this)
    return node


def _division(context: Context, node: exp.Expr) -> Kind:
    return _kind(context, node) if isinstance(node, exp.Div) else "unknown"


def _kind(context: Context, node: exp.Expr) -> Kind:
    node = context.scope.definition(node)
    parts: list[exp.Expr] = []
    if isinstance(node, exp.Literal) and node.is_number:
        return "whole" if node.is_int else "decimal"
    if isinstance(node, exp.Count | exp.CountIf | exp.Length | exp.Predicate | exp.Connector):
        return "whole"
    if isinstance(node, exp.Avg) or (isinstance(node, exp.Div) and not node.args.get("typed")):
        return "decimal"
    if isinstance(node, exp.Column | exp.Cast):
        written = node.to.sql() if isinstance(node, exp.Cast) else ""
        return _kind_of_type(written or context.scope.declared_type(node), context.dialect)
    if isinstance(node, _KEEP_THEIR_KIND):
        parts = [node.this]
    elif isinstance(node, exp.Select):
        parts = node.selects[:1]
    elif isinstance(node, exp.Case | exp.If):
        tests, otherwise = branches(node)
        parts = [test.args["true"] for test in tests] + ([otherwise] if otherwise else [])
    elif type(node) in _SIGNS or isinstance(node, exp.Coalesce):
        parts = list(node.iter_expressions())
    kinds = {_kind(context, part) for part in parts}
    if "decimal" in kinds:
        return "decimal"
    return "whole" if kinds == {"whole"} else "unknown"


def _kind_of_type(name: str, dialect: str) -> Kind:
    if re.search(r"INT(EGER|\d|\b)", name):
        return "whole"
    # SQLite keeps 18.00 in a NUMERIC column as the whole number 18.
    is_exact = dialect != "sqlite" and re.search("NUMERIC|DECIMAL", name)
    return "decimal" if is_exact or re.search("REAL|FLOAT|DOUBLE", name) else "unknown"
