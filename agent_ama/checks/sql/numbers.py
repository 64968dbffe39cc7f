"""Arithmetic that the engine does without complaint, and wrongly."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.sources.dialects import literal
from agent_ama.support.text import spoken
from agent_ama.wording.cells import LABELS

RANKING = (exp.Ordered, exp.Min, exp.Max, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_AMOUNT = re.compile(r"[-$€£¥ ]*\d[\d,.]*[%$€£ ]*")
_FORMATTING = re.compile(r"[,%$€£¥]")


def numbers_as_text(context: CheckContext) -> Iterator[Finding]:
    """As text, '9' is more than '10'."""
    for column in list(context.query.tree.find_all(exp.Column)):
        held, use = context.column(column), column.parent
        if held.kind != "numeric text" or not use or context.query.definition(column) is not column:
            continue
        numbers = [text for text in held.texts if text not in held.stand_ins]
        bounds = [side.name for side in use.iter_expressions() if isinstance(side, exp.Literal)]
        same_shape = len({(len(n), n.find("."), n[:1] == "-") for n in numbers + bounds}) == 1
        misranked = isinstance(use, RANKING) and bool(held.stand_ins or not same_shape)
        if not (misranked or (isinstance(use, exp.Avg) and held.stand_ins)):
            continue
        value = context.text(column)
        for stand_in in held.stand_ins:
            value = f"NULLIF({value}, {literal(stand_in)})"
        kinds = ("INTEGER", "REAL") if context.query.dialect == "sqlite" else ("BIGINT", "DOUBLE")
        kind = kinds[any("." in number for number in numbers)]
        meant = context.text(exp.cast(context.expression(value), kind))
        yield context.repair(
            partial(column.replace, context.expression(meant)),
            f"{column.name} holds numbers as text. Use {meant}.",
            f"The {spoken(column.name)} is stored as text, so it was not compared as a number.",
        )


def formatted_numbers(context: CheckContext) -> Iterator[Finding]:
    """SQLite adds up '$9.00' as 0 and '1,200' as 1, and ranks both as words."""
    for column in context.query.tree.find_all(exp.Column):
        held, use = context.column(column), column.parent
        if held.kind != "text" or not isinstance(
            use, (*RANKING, exp.Sum, exp.Avg, exp.Mul, exp.Cast)
        ):
            continue
        amounts = [text for text in held.texts if text not in held.stand_ins]
        figures = list(filter(_AMOUNT.fullmatch, amounts))
        is_spoilt = len(amounts) > len(figures) > 0.7 * len(amounts) and not isinstance(
            use, exp.Cast
        )
        if is_spoilt and not LABELS.search(spoken(column.name)):
            odd = next(text for text in amounts if not _AMOUNT.fullmatch(text))
            yield Finding(
                "doubt",
                f"{column.name} is text, with values like {literal(odd)}. CAST it to compare.",
                f"The {spoken(column.name)} holds '{odd}', so it was not read as numbers.",
            )
        elif figures == amounts and any(map(_FORMATTING.search, amounts)):
            yield Finding(
                "doubt",
                f"{column.name} is text like {literal(amounts[0])}. REPLACE the signs, then CAST.",
                f"The {spoken(column.name)} is stored as text, so its amounts were misread.",
            )


def integer_division(context: CheckContext) -> Iterator[Finding]:
    """7 / 2 is 3."""
    if re.search(r"\b(full|whole|complete|rounded down)\b", context.brief.question, re.IGNORECASE):
        return
    for division in list(context.query.tree.find_all(exp.Div)):
        truncates = division.args.get("typed") and all(
            _is_whole(context, side) for side in (division.this, division.expression)
        )
        if truncates and not _is_meant_to_truncate(context, division):
            fraction = exp.Mul(this=division.this.copy(), expression=exp.Literal.number("1.0"))
            yield context.repair(
                partial(division.set, "this", fraction),
                "Dividing whole numbers drops the fraction. Multiply by 1.0 first.",
                "A division dropped its fraction.",
            )


def _is_whole(context: CheckContext, node: exp.Expr) -> bool:
    node = context.query.definition(node)
    if isinstance(node, exp.Select):
        return _is_whole(context, node.selects[0])
    if isinstance(node, exp.Column):
        held = context.column(node)
        # A column of mixed whole and fractional numbers still truncates on its whole rows.
        return held.kind in ("integer", "number") and any(isinstance(v, int) for v in held.values)
    if isinstance(node, exp.Sum | exp.Min | exp.Max | exp.Nullif | exp.Coalesce | exp.Window):
        return _is_whole(context, node.this)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _is_whole(context, node.this) and _is_whole(context, node.expression)
    if isinstance(node, exp.Case):
        return all(_is_whole(context, branch.args["true"]) for branch in node.args["ifs"])
    return node.is_int or isinstance(node, exp.Count | exp.Predicate)


def _is_meant_to_truncate(context: CheckContext, division: exp.Div) -> bool:
    """Decades (`year / 10 * 10`), buckets, whole minutes beside a remainder, the middle row."""
    user = division.parent
    while isinstance(user, exp.Paren):
        user = user.parent
    if isinstance(user, exp.Mul) and division.expression in (user.this, user.expression):
        return True
    if division.find_ancestor(exp.Limit, exp.Offset, exp.EQ, exp.In, exp.DPipe, exp.Floor):
        return True
    tree = context.query.tree
    groups = [
        context.query.definition(key)
        for group in tree.find_all(exp.Group)
        for key in group.expressions
    ]
    return bool(tree.find(exp.Mod)) or any(
        division == part for key in groups for part in key.walk()
    )
