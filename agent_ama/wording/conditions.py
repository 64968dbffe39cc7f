"""Words for a condition: what must hold of a row for it to count."""

import re

from sqlglot import exp

from agent_ama.meaning.date_parts import part_of
from agent_ama.support.text import listed
from agent_ama.vocabulary.calendar import MONTH_NAMES
from agent_ama.wording import dates
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

_VERBS: dict[type[exp.Expr], str] = {
    exp.EQ: "is", exp.NEQ: "is not", exp.GT: "is over", exp.GTE: "is at least",
    exp.LT: "is under", exp.LTE: "is at most", exp.Glob: "fits the exact pattern",
    exp.RegexpLike: "fits the regular expression",
}  # fmt: skip
_VERBS_FOR_DATES: dict[type[exp.Expr], str] = {
    exp.GT: "is after", exp.GTE: "is on or after", exp.LT: "is before", exp.LTE: "is on or before",
}  # fmt: skip
_SHAPES = {
    (True, True): ("contains", "does not contain"),
    (False, True): ("starts with", "does not start with"),
    (True, False): ("ends with", "does not end with"),
}


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    if isinstance(node, exp.And):
        return Phrase(" and ".join(all_of(context, list(node.flatten()))), Binding.AND)
    if isinstance(node, exp.Or):
        options = [context.operand(term, Binding.TEST) for term in node.flatten()]
        return Phrase(" or ".join(options), Binding.OR)
    negated = isinstance(node, exp.Not)
    test = context.resolved(node.this) if negated else node
    text = _test(context, test, negated != bool(test.args.get("negate")))
    if negated and not text:
        text = f"it is not so that ({context.phrase(test).text})"
    return Phrase(text, Binding.TEST) if text else None


def all_of(context: Context, terms: list[exp.Expr]) -> list[str]:
    """One text for each term, except that the two ends of a range share their subject."""
    texts: list[str] = []
    for previous, term in zip([None, *terms], terms, strict=False):
        text = context.operand(term, Binding.TEST)
        is_range = isinstance(previous, exp.GT | exp.GTE) and isinstance(term, exp.LT | exp.LTE)
        if is_range and previous and previous.this == term.this:
            texts[-1] += f" and {text.removeprefix(f'{_side(context, term.this)} is ')}"
        else:
            texts.append(text)
    return texts


def _side(context: Context, node: exp.Expr) -> str:
    return context.operand(node, Binding.SUFFIX)


def _test(context: Context, node: exp.Expr, negated: bool) -> str:
    verb = "is not" if negated else "is"
    if isinstance(node, exp.Escape):
        inner = context.phrase(node.this).text
        return "" if negated else f"{inner}, with {context.operand(node.expression)} as escape"
    if isinstance(node, exp.In):
        return _among(context, node, verb)
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        low, high = _side(context, node.args["low"]), _end(context, node, node.args["high"])
        return f"{_side(context, node.this)} {verb} from {low} to {high}"
    if isinstance(node, exp.Like | exp.ILike):
        return f"{_side(context, node.this)} {_pattern(context, node, negated)}"
    if isinstance(node, exp.Is | exp.NullSafeEQ | exp.NullSafeNEQ):
        verb = "is not" if negated != isinstance(node, exp.NullSafeNEQ) else "is"
        text = f"{_side(context, node.this)} {verb} {_side(context, node.expression)}"
        return (
            text if isinstance(node.expression, exp.Null) else f"{text} (blank counts as a value)"
        )
    if type(node) in _VERBS and not negated and not node.args.get("flag"):
        return _comparison(context, node)
    return ""


def _comparison(context: Context, node: exp.Expr) -> str:
    left, right, verb = node.this, node.expression, _VERBS[type(node)]
    if isinstance(node, exp.EQ) and (found := period(context, left, right)):
        return f"{_side(context, found[0])} is in {found[1]}"
    if isinstance(right, exp.Null):
        return f"{_side(context, left)} is compared with a blank, which never holds"
    is_namesake = isinstance(node, exp.EQ) and left.name.lower() == right.name.lower()
    for inner, outer in ((left, right), (right, left)) if is_namesake else ():
        owner = context.scope.owner(outer)
        if owner and context.scope.owner(inner) and (row := context.names.outer(owner, outer)):
            return f"{_side(context, inner)} is the same as {row}'s"
    if any(dates.is_date(context, side) for side in (left, right)):
        verb = _VERBS_FOR_DATES.get(type(node), verb)
    is_end = not isinstance(node, exp.GTE | exp.LT)
    other = _end(context, node, right) if is_end else _side(context, right)
    return f"{_side(context, left)} {verb} {other}"


def _end(context: Context, test: exp.Expr, limit: exp.Expr) -> str:
    """Set against a time, a date means its midnight and not the whole day."""
    declared = context.scope.declared_type(context.scope.definition(test.this))
    has_time = context.dialect != "sqlite" and re.search("TIMESTAMP|DATETIME", declared)
    text = _side(context, limit)
    return f"the start of {text}" if has_time and dates.written(limit) else text


def period(context: Context, left: exp.Expr, right: exp.Expr) -> tuple[exp.Expr, str] | None:
    """The date and the period, where `left` is its year or month and `right` names one."""
    left = context.resolved(left)
    found = part_of(left)
    # In SQLite the text '2017' is not the number 2017, so that such a test finds nothing.
    if not found or not isinstance(right, exp.Literal):
        return None
    if right.is_string != isinstance(left, exp.TimeToStr):
        return None
    if found[0] == "year" and re.fullmatch(r"\d{4}", right.name):
        return found[1], right.name
    month = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", right.name)
    if found[0] == "year and month" and month:
        return found[1], f"{MONTH_NAMES[int(month[2]) - 1]} {month[1]}"
    return None


def _among(context: Context, node: exp.In, verb: str) -> str:
    subject = _side(context, node.this)
    if query := node.args.get("query"):
        return f"{subject} {verb} among {context.operand(query)}"
    if not node.expressions:
        return ""
    periods = [period(context, node.this, option) for option in node.expressions]
    if (known := [found for found in periods if found]) == periods:
        return f"{_side(context, known[0][0])} {verb} in {listed([p for _, p in known], 'or')}"
    return f"{subject} {verb} {listed([context.operand(o) for o in node.expressions], 'or')}"


def _pattern(context: Context, node: exp.Expr, negated: bool) -> str:
    pattern = node.expression.name if node.expression.is_string else ""
    core = pattern.removeprefix("%").removesuffix("%")
    verbs = _SHAPES.get((pattern.startswith("%"), pattern.endswith("%")))
    if verbs and core and not re.search(r"[%_\\]", core):
        text = f"{verbs[1] if negated else verbs[0]} '{core}'"
    else:
        verb = "does not fit" if negated else "fits"
        text = f"{verb} the pattern {context.operand(node.expression)}"
    return f"{text} in any capitals" if isinstance(node, exp.ILike) else text
