"""Words for counts, totals and averages, and for those that take only some of the rows."""

from sqlglot import exp

from agent_ama.meaning.aggregation import counts_if, picked
from agent_ama.support.text import listed, pluralised
from agent_ama.wording import dates, sorting
from agent_ama.wording.context import Context
from agent_ama.wording.functions import rounding
from agent_ama.wording.phrase import Binding, Phrase

WORDS: dict[type[exp.Expr], str] = {
    exp.Sum: "total", exp.Avg: "average", exp.Min: "lowest", exp.Max: "highest",
    exp.Median: "median",
}  # fmt: skip
_WORDS_FOR_DATES: dict[type[exp.Expr], str] = {exp.Min: "earliest", exp.Max: "latest"}
_VERBS: dict[type[exp.Expr], str] = {exp.Sum: "added up", exp.Avg: "averaged"}
_ZERO, _ONE = exp.Literal.number(0), exp.Literal.number(1)


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    if test := counts_if(node):
        rows = context.names.counted(node) or "records"
        return _where(context, f"the number of {rows}", test)
    if isinstance(node, exp.Filter):
        return _where(context, context.operand(node.this), node.expression.this)
    if isinstance(node, exp.GroupConcat):
        separator = node.args.get("separator")
        text = f"the list of {context.operand(node.this, Binding.CLAUSE)}"
        text += f", separated by {context.operand(separator)}" if separator else ""
        return Phrase(text, Binding.CLAUSE)
    if isinstance(node, exp.Distinct):
        values = listed([context.operand(part) for part in node.expressions])
        return Phrase(f"the different values of {values}")
    if isinstance(node, exp.Order) and node.this:
        order = sorting.order(context, node)
        return Phrase(f"{context.operand(node.this)} sorted by {order}", Binding.CLAUSE)
    if isinstance(node, exp.WithinGroup) and isinstance(node.this, exp.PercentileCont):
        order = sorting.order(context, node.expression)
        return Phrase(f"the {context.operand(node.this.this)} quantile of {order}", Binding.CLAUSE)
    if not (isinstance(node, exp.Count) or type(node) in WORDS) or node.expressions:
        return None
    if choice := picked(node.this):
        test, value, otherwise = choice
        if not otherwise and (rows := _one_row_each(context, node, test)):
            return Phrase(f"{_over(context, node, value)}, {rows}", Binding.CLAUSE)
        if not otherwise:
            text = _where(context, _over(context, node, value), test).text
            is_sum = isinstance(node, exp.Sum)
            return Phrase(f"{text} (blank if none)" if is_sum else text, Binding.CLAUSE)
        if isinstance(node, exp.Sum) and otherwise == _ZERO:
            return _where(context, _over(context, node, value), test)
        if isinstance(node, exp.Avg) and (value, otherwise) == (_ONE, _ZERO):
            return _where(context, f"the share of {context.names.counted(node) or 'records'}", test)
    return Phrase(_over(context, node, node.this))


def _one_row_each(context: Context, node: exp.Expr, test: exp.Expr) -> str:
    """For a test that a row is the first of its kind. Their numbering is a step of its own."""
    scope, select = context.scope, node.parent_select
    if not (select and isinstance(test, exp.EQ) and test.expression == _ONE):
        return ""
    window = scope.definition(test.this)
    if not (isinstance(window, exp.Window) and isinstance(window.this, exp.RowNumber)):
        return ""
    partition, order = window.args.get("partition_by") or [], window.args.get("order")
    groups = {sorting.group(context, scope.definition(key)) for key in scope.groups(select)}
    keys = [key for key in map(scope.definition, partition) if not key.find(exp.Predicate)]
    names = dict.fromkeys(sorting.group(context, key) for key in keys)
    each = listed([name for name in names if name not in groups])
    first = order.expressions[0] if order else None
    if not first or first.this in partition:
        return f"each {each} counted once" if each else ""
    row = f"row of each {each}" if each else "row"
    if first.args.get("desc") and dates.is_date(context, first.this):
        return f"in the latest {row}"
    end = "last" if first.args.get("desc") else "first"
    return f"in the {end} {row} by {context.value(first.this)}"


def _where(context: Context, figure: str, test: exp.Expr) -> Phrase:
    return Phrase(f"{figure} where {context.operand(test, Binding.OR)}", Binding.CLAUSE)


def _over(context: Context, node: exp.Expr, value: exp.Expr | None) -> str:
    if not value or isinstance(node, exp.Count):
        return f"the number of {_counted(context, node, value)}"
    word, what = WORDS[type(node)], context.operand(value)
    if dates.is_date(context, value) or dates.is_period(context, value):
        word = _WORDS_FOR_DATES.get(type(node), word)
    if word in what.split() or context.names.is_taken(f"{word} {what}", node):
        return f"the {'sum' if isinstance(node, exp.Sum) else word} of {what}"
    is_name = isinstance(value.unnest(), exp.Column) and not what.startswith(("the ", "this ", "("))
    return f"the {word} {what}" if is_name else f"the {word} of {what}"


def _counted(context: Context, count: exp.Expr, value: exp.Expr | None) -> str:
    if not value or isinstance(value, exp.Star | exp.Literal):
        return context.names.counted(count) or "records"
    if not isinstance(value, exp.Distinct):
        filled = f"{context.operand(value).removeprefix('the ')} values"
        return context.names.counted(count, value) or filled
    if len(value.expressions) == 1 and isinstance(column := value.expressions[0], exp.Column):
        noun = context.names.identified(column) or context.value(column)
        if "'s " not in noun:
            return f"different {pluralised(noun)}"
    return context.value(value)


def definition(context: Context, node: exp.Expr) -> str:
    """As a line of its own, where the aggregate can come last and need no brackets."""
    if isinstance(node, exp.Round) and not context.label(node):
        inner = context.resolved(node.this)
        if type(inner) in _VERBS:
            return f"{definition(context, inner)}, {rounding(node)}"
    is_plain = type(node) in _VERBS and not (picked(node.this) or counts_if(node))
    if is_plain and not context.label(node):
        inner_phrase = context.phrase(node.this)
        if Binding.SUFFIX <= inner_phrase.binding < Binding.TIGHT:
            return f"{inner_phrase.text}, {_VERBS[type(node)]}"
    return context.phrase(node).text
