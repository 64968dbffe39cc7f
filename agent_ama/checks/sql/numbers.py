"""Arithmetic that the engine does without complaint, and wrongly."""

import re
from collections.abc import Iterator
from functools import partial
from statistics import mode

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.support.text import NUMBER, spoken
from agent_ama.vocabulary.amounts import is_amount
from agent_ama.vocabulary.names import name_hints

RANKING = (exp.Ordered, exp.Min, exp.Max, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
# All that an amount has besides its digits, point, sign and exponent: "kr.", "₹", "," or "(".
_FORMATTING = re.compile(r"(?![eE][-+]\d)[^\W\d]+\.?|[^\w\s.+-]")
_DECIMAL_COMMA = re.compile(r",\d\d?(?![\d,])")
_MAX_WORDS = 5
MIN_PERCENT, MAX_FRACTION = 5, 1.5


def numbers_as_text(context: CheckContext) -> Iterator[Finding]:
    """As text, '9' is more than '10'; and SQLite adds up '$9.00' as 0 and '1,200' as 1."""
    uses: dict[str, list[tuple[exp.Column, str]]] = {}
    for column in context.query.tree.find_all(exp.Column):
        if _is_misread(context, column):
            uses.setdefault(column.name.lower(), []).append((column, _as_number(context, column)))
    for changes in uses.values():
        column = changes[0][0]
        rival = context.rival_with(changes)
        if effect := context.effect(rival, ordered=True):
            yield Finding(
                "doubt",
                f"The {spoken(column.name)} is stored as text and was not read as numbers, "
                f"which {effect}.",
                f"{column.name} holds numbers as text. Remove any signs, and CAST it.",
                context.rival_with(change for each in uses.values() for change in each),
            )


def _is_misread(context: CheckContext, column: exp.Column) -> bool:
    held, use = context.column(column), column.parent
    if not use or held.kind not in ("text", "numeric text"):
        return False
    amounts = [text for text in held.texts if text not in held.stand_ins]
    if held.kind == "text":
        is_arithmetic = isinstance(use, (*RANKING, exp.Sum, exp.Avg, exp.Mul, exp.Cast))
        if not is_arithmetic or name_hints(column.name).is_code:
            return False
        figures = list(filter(is_amount, amounts))
        is_spoilt = len(figures) < len(amounts) and not isinstance(use, exp.Cast)
        is_formatted = any(map(_FORMATTING.search, figures))
        return len(figures) > 0.7 * len(amounts) and (is_spoilt or is_formatted)
    if not isinstance(use, RANKING):
        return isinstance(use, exp.Avg) and bool(held.stand_ins)
    # Codes of one length sort rightly as text, and text such as '4' then stands for a prefix.
    bounds = [side.name for side in use.iter_expressions() if side.is_number]
    shapes = {(len(n), n.find("."), n[:1] == "-") for n in amounts + bounds}
    return bool(held.stand_ins) or len(shapes) > 1


def _as_number(context: CheckContext, column: exp.Column) -> str:
    held, value = context.column(column), context.text(column)
    figures = [text for text in held.texts if is_amount(text)]
    for word in [text for text in held.texts if not is_amount(text)][:_MAX_WORDS]:
        value = f"NULLIF({value}, {context.database.literal(word)})"
    if any(map(_DECIMAL_COMMA.search, figures)):
        value = f"REPLACE(REPLACE({value}, '.', ''), ',', '.')"
    for sign in sorted(set(_FORMATTING.findall(" ".join(figures))), reverse=True):
        instead = "-" if sign == "(" else ""  # Accountants put a loss in brackets.
        value = f"REPLACE({value}, {context.database.literal(sign)}, '{instead}')"
    if any(" " in text for text in figures):
        value = f"REPLACE({value}, ' ', '')"
    whole, fractional = (
        ("INTEGER", "REAL") if context.query.dialect == "sqlite" else ("BIGINT", "DOUBLE")
    )
    has_fractions = any("." in text or _DECIMAL_COMMA.search(text) for text in figures)
    return f"CAST({value} AS {fractional if has_fractions else whole})"


def figures_among_words(context: CheckContext) -> Iterator[Finding]:
    """A cost that in some rows says "included" can still be added up over the others."""
    if context.query.dialect != "duckdb":
        return
    columns = list(context.query.tree.find_all(exp.Column))
    added = {context.ref(one) for one in columns if isinstance(one.parent, exp.Sum | exp.Avg)}
    for column in columns:
        held = context.column(column)
        is_a_figure = isinstance(column.parent, (*RANKING, exp.Sum, exp.Avg))
        if not (is_a_figure and context.ref(column) in added and held.kind == "text"):
            continue
        cells = [cell for cell in held.sample if isinstance(cell, str)]
        words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        # An amount such as "1,200" would be lost with the words.
        is_plain = all(NUMBER.fullmatch(text) or not is_amount(text) for text in held.texts)
        if is_plain and 2 * len(words) < len(cells) and not name_hints(column.name).is_code:
            example = "" if context.reads_secrets else f", such as '{mode(words or held.texts)}'"
            yield context.repair(
                partial(
                    column.replace,
                    context.expression(f"TRY_CAST({context.text(column)} AS DOUBLE)"),
                ),
                f"{context.text(column)} holds words among its numbers. Use TRY_CAST.",
                f"In some rows the {spoken(column.name)} is words{example if words else ''}. "
                "Those rows are left out.",
            )


def percent_for_fraction(context: CheckContext) -> Iterator[Finding]:
    """`target >= 75`, where 75% is stored as 0.75."""
    for test in context.query.tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.EQ, exp.Between):
        bounds = [one for one in test.iter_expressions() if one.is_number]
        thing = test.this.this if isinstance(test.this, exp.Avg | exp.Min | exp.Max) else test.this
        held = context.column(thing)
        values = [value for value in held.values if isinstance(value, int | float)]
        if (
            held.kind == "number"
            and bounds
            and all(MIN_PERCENT <= float(one.to_py()) <= 100 for one in bounds)
            and len(values) > 2
            and all(0 <= value <= MAX_FRACTION for value in values)
        ):
            rival = context.rival_with((one, f"{float(one.to_py()) / 100:g}") for one in bounds)
            if effect := context.effect(rival):
                yield Finding(
                    "doubt",
                    f"The {context.words(thing)} seems to be stored as a fraction, but was "
                    f"compared with {bounds[0].name}, which {effect}.",
                    f"{context.text(thing)} holds fractions. Divide a percentage by 100.",
                    rival,
                )


def integer_division(context: CheckContext) -> Iterator[Finding]:
    """7 / 2 is 3."""
    divisions = [
        division
        for division in context.query.tree.find_all(exp.Div)
        if division.args.get("typed")
        and all(_is_whole(context, side) for side in (division.this, division.expression))
        and not _is_meant_to_truncate(context, division)
    ]
    if not divisions:
        return
    draft = context.draft()
    for division in map(draft.twin, divisions):
        division.set("this", exp.Mul(this=division.this, expression=exp.Literal.number("1.0")))
    rival = context.rival(draft)
    if effect := context.effect(rival, ordered=True):
        # Stock divided by the size of a box may well be meant as whole boxes.
        is_a_ratio = any(_is_a_ratio(context, division) for division in divisions)
        yield Finding(
            "doubt" if is_a_ratio else "note",
            f"A division drops its fraction, which {effect}.",
            "Dividing whole numbers drops the fraction. Unless meant, multiply by 1.0 first.",
            rival,
        )


def _is_a_ratio(context: CheckContext, division: exp.Div) -> bool:
    """One total over another, a percentage, or a part over a whole that is never smaller."""
    if not division.expression.find(exp.Column, exp.Count):
        return False
    columns = division.find_all(exp.Column)
    if any(n.find(exp.AggFunc) for n in (division, *map(context.query.source, columns))):
        return True
    outer = division.find_ancestor(exp.Mul) or division
    if any(number.name in ("100", "100.0") for number in outer.find_all(exp.Literal)):
        return True
    samples = (context.column(side).sample for side in (division.this, division.expression))
    pairs = [(a, b) for a, b in zip(*samples, strict=False) if type(a) is int and type(b) is int]
    return bool(pairs) and all(part <= whole for part, whole in pairs)


def _is_whole(context: CheckContext, node: exp.Expr) -> bool:
    node = context.query.source(node)
    if isinstance(node, exp.Select):
        return _is_whole(context, node.selects[0])
    if isinstance(node, exp.Column):
        held = context.column(node)
        # A column of mixed whole and fractional numbers still truncates on its whole rows.
        return held.kind in ("integer", "number") and any(isinstance(v, int) for v in held.values)
    if isinstance(
        node,
        exp.Sum
        | exp.Min
        | exp.Max
        | exp.Nullif
        | exp.Coalesce
        | exp.Window
        | exp.Filter
        | exp.Abs
        | exp.Lag,
    ):
        return _is_whole(context, node.this)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _is_whole(context, node.this) and _is_whole(context, node.expression)
    if isinstance(node, exp.Cast):
        return node.to.is_type(*exp.DataType.INTEGER_TYPES)
    if isinstance(node, exp.If):
        return _is_whole(context, node.args["true"])
    if isinstance(node, exp.Case):
        return all(_is_whole(context, branch) for branch in node.args["ifs"])
    return node.is_int or isinstance(node, exp.Count | exp.Predicate)


def _is_meant_to_truncate(context: CheckContext, division: exp.Div) -> bool:
    """Decades (`year / 10 * 10`), buckets, whole minutes beside a remainder, the middle row."""
    user = division.parent
    while isinstance(user, exp.Paren):
        user = user.parent
    if isinstance(user, exp.Mul) and division.expression in (user.this, user.expression):
        return True
    tree = context.query.tree
    has_a_remainder = any(m.expression == division.expression for m in tree.find_all(exp.Mod))
    if has_a_remainder or division.find_ancestor(exp.Limit, exp.Offset, exp.Floor):
        return True
    if not division.expression.unnest().is_number:
        return False
    if division.find_ancestor(exp.Predicate, exp.DPipe, exp.Distinct, exp.Window):
        return True
    keys = [context.query.source(key) for g in tree.find_all(exp.Group) for key in g.expressions]
    return any(division == part for key in keys for part in key.walk())
