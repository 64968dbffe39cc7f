"""The short query's own functions, and how its text becomes a tree and back."""

import re
from collections.abc import Collection, Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from agent_ama.errors import ShortQueryError

AGGREGATES = ("COUNT", "SUM", "AVG", "MIN", "MAX", "MEDIAN", "STDDEV", "CORR")
ACROSS_GROUPS = ("SHARE", "GROWTH", "CHANGE", "RUNNING", "MOVING", "RANK")
PERIODS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY")
RECURRING = ("MONTHNAME", "WEEKDAY", "HOUR")
DURATIONS = ("YEARS", "MONTHS", "DAYS", "HOURS", "MINUTES", "SECONDS")
IN_THEIR_OWN_ORDER = (*PERIODS, *RECURRING, "BAND")
FUNCTIONS = (*AGGREGATES, *ACROSS_GROUPS, *PERIODS, *RECURRING, *DURATIONS, "BAND", "HAS")
_NEED_ARGUMENTS = (*AGGREGATES, *ACROSS_GROUPS, *DURATIONS, "BAND", "HAS", "PER")
# sqlglot gives its own meaning to most of those names, and leaves a name with this prefix alone.
_MARK = "AMA_"
GARBLED = "The model's query was garbled. Try asking another way."


def call(name: str, *given: exp.Expr) -> exp.Anonymous:
    return exp.Anonymous(this=_MARK + name, expressions=[one.copy() for one in given])


def function_of(node: exp.Expr | None) -> str:
    """Empty unless it calls one of the short query's own."""
    name = node.name if isinstance(node, exp.Anonymous) else ""
    return name.removeprefix(_MARK) if name.startswith(_MARK) else ""


def arguments(node: exp.Expr) -> list[exp.Expr]:
    return [one for one in node.expressions if function_of(one) != "PER"]


def per(node: exp.Expr) -> list[exp.Expr]:
    """`AVG(SUM(x) PER day)` gives `day`."""
    return [key for one in node.expressions if function_of(one) == "PER" for key in one.expressions]


def operands(aggregate: exp.Expr) -> list[exp.Expr]:
    return arguments(aggregate)[: 2 if function_of(aggregate) == "CORR" else 1]


def condition_of(aggregate: exp.Expr) -> exp.Expr | None:
    """`SUM(x, paid = 'Y')` adds up only the rows that pass its last argument."""
    tests = arguments(aggregate)[len(operands(aggregate)) :]
    return exp.and_(*tests) if tests[1:] else next(iter(tests), None)


def own_nodes(root: exp.Expr) -> Iterator[exp.Expr]:
    """All but those in a subquery."""
    return root.dfs(prune=lambda node: isinstance(node, exp.Query) and node is not root)


def is_figure(node: exp.Expr) -> bool:
    """Whether it is worked out from many rows."""
    return any(function_of(one) in AGGREGATES for one in own_nodes(exp.Paren(this=node.copy())))


def parse(text: str, names: Collection[str]) -> exp.Expr:
    """One of `names` in small letters is a name, even if it is a keyword too, as `order` is."""
    try:
        tree = sqlglot.parse_one(_marked(text.strip().rstrip(";"), names))
    except (SqlglotError, RecursionError) as error:
        raise ShortQueryError(GARBLED) from error
    if not isinstance(tree, exp.Select | exp.SetOperation):
        raise ShortQueryError(GARBLED)
    calls = (
        n
        for n in tree.find_all(exp.Anonymous)
        if not (arguments(n) or isinstance(n.parent, exp.Window))
    )
    if any(function_of(node) in _NEED_ARGUMENTS for node in calls):
        raise ShortQueryError(GARBLED)
    for keys in [node for node in tree.find_all(exp.Anonymous) if function_of(node) == "PER"]:
        for test in [
            key for key in keys.expressions[1:] if isinstance(key, exp.Predicate | exp.Connector)
        ]:
            if keys.parent and function_of(keys.parent):
                keys.parent.append("expressions", test.pop())
    for distinct in list(tree.find_all(exp.Distinct)):
        if distinct.parent and function_of(distinct.parent) and distinct.expressions:
            first, *rest = distinct.expressions
            distinct.parent.set("expressions", [exp.Distinct(expressions=[first]), *rest])
    return tree


def _marked(text: str, names: Collection[str]) -> str:
    """As SQL that sqlglot reads: `PER a` becomes a call, which ends where its brackets do."""
    tokens, end = sqlglot.tokenize(text), 0
    pieces: list[str] = []
    brackets = [["", ""]]  # For each that is open: the function it belongs to, and what it owes.
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        gap, word, end = text[end : token.start], text[token.start : token.end + 1], token.end + 1
        is_called = following is not None and following.token_type == TokenType.L_PAREN
        if token.token_type == TokenType.L_PAREN:
            brackets.append([pieces[-1] if pieces and _MARK in pieces[-1] else "", ""])
        elif token.token_type == TokenType.R_PAREN and brackets[1:]:
            word += brackets.pop()[1]
        elif word == "PER":
            word = f"{',' if brackets[-1][0] else 'QUALIFY'} {_MARK}PER("
            brackets[-1][1] += ")"
        elif is_called and word.upper() in FUNCTIONS:
            word = _MARK + word.upper()
        elif word == "TODAY":
            word = f"{_MARK}TODAY()"
        elif word in names and not is_called:
            word = f'"{word}"'
        pieces.append(gap + word)
    return "".join(pieces) + brackets[0][1]


def written(tree: exp.Expr) -> str:
    """The text that `parse` would read as this tree."""

    def plain(node: exp.Expr) -> exp.Expr:
        name = function_of(node)
        if isinstance(node, exp.Identifier) and re.fullmatch(r"\w+", node.name):
            return exp.Var(this=node.name)
        if name == "TODAY":
            return exp.Var(this=name)
        if name and name != "PER":
            keys = f" PER {_listed(per(node))}" if per(node) else ""
            return exp.Var(this=f"{name}({_listed(arguments(node))}{keys})")
        if isinstance(node, exp.Select) and (each := node.args.get("qualify")):
            node.set("qualify", None)
            return exp.Var(this=f"{written(node)} PER {_listed(each.this.expressions)}")
        return _in_plain_order(node)

    return tree.transform(plain).sql()


def _listed(nodes: list[exp.Expr]) -> str:
    return ", ".join(map(written, nodes))


def _in_plain_order(node: exp.Expr) -> exp.Expr:
    """sqlglot would write `NOT x IN (1)` and `x <> 1`."""
    if isinstance(node, exp.NEQ):
        return exp.Var(this=f"{written(node.this)} != {written(node.expression)}")
    if isinstance(node, exp.Ordered) and not node.args.get("desc"):
        return exp.Var(this=written(node.this))
    if isinstance(node, exp.Not) and isinstance(node.this, exp.Is | exp.In | exp.Between):
        subject = written(node.this.this)
        rest = written(node.this).removeprefix(subject)
        negated = (
            rest.replace("IS", "IS NOT", 1) if isinstance(node.this, exp.Is) else f" NOT{rest}"
        )
        return exp.Var(this=subject + negated)
    return node
