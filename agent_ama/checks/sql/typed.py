"""Repairs for a query that does not compile because a server minds its columns' types."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.nested_terms import AS_TEXT, COMPARISONS, place_of
from agent_ama.sources.schema import Column

_TAKES_TEXT = (exp.Like, exp.ILike, exp.Lower, exp.Upper, exp.Trim, exp.Substring, exp.Length)
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Round)


def number_for_boolean(context: CheckContext) -> Iterator[Finding]:
    """`active = 1`."""
    for test in list(context.query.tree.find_all(exp.EQ, exp.NEQ)):
        for thing, number in ((test.this, test.expression), (test.expression, test.this)):
            if (
                _type_of(context, thing) == "boolean"
                and number.is_int
                and number.name in ("0", "1")
            ):
                meant = exp.Boolean(this=number.name == "1")
                advice = f"{context.text(thing)} is a boolean. Write {context.text(meant)}."
                yield context.repair(partial(number.replace, meant), advice)


def respelt_label(context: CheckContext) -> Iterator[Finding]:
    """`plan = 'pro'`, where the enum's label is 'PRO'."""
    for thing, text in list(context.query.text_filters()):
        column = _declared(context, thing)
        labels = column.labels if column else ()
        same = [label for label in labels if label.casefold() == text.name.casefold()]
        if len(same) == 1 and text.name not in labels:
            yield context.repair(
                partial(text.replace, exp.Literal.string(same[0])),
                f"{context.text(thing)} holds {context.text(text)} in other capitals.",
                f"'{text.name}' is stored as '{same[0]}', so that was used.",
            )


def missing_cast(context: CheckContext) -> Iterator[Finding]:
    """`lower(plan)`, `SUM(active)`, `AVG(fee)`, `ROUND(kg, 2)`: PostgreSQL has none of these."""
    if context.query.dialect != "postgres":
        return
    # All are found first, since a cast hides the type of what it wraps.
    casts = [(node, to) for node in context.query.tree.walk() if (to := _needed(context, node))]
    for node, to in reversed(casts):
        yield context.repair(partial(_cast, node, to), f"Cast {context.text(node)} to {to}.")


def _cast(node: exp.Expr, to: str) -> None:
    cast = exp.Cast(to=exp.DataType.build(to))
    node.replace(cast)
    cast.set("this", node)


def _needed(context: CheckContext, node: exp.Expr) -> str | None:
    user = node.parent
    while isinstance(user, exp.Paren):
        user = user.parent
    if not user or isinstance(node, exp.Paren):
        return None
    meets_a_number = isinstance(user, COMPARISONS) and any(
        side.is_number for side in user.iter_expressions()
    )
    if isinstance(node, AS_TEXT) and (meets_a_number or isinstance(user, _ARITHMETIC)):
        place = place_of(context, node)
        if place and context.profile.nested[place.ref].holds_numbers(place.path):
            return "DECIMAL"
    if isinstance(user, exp.Round) and node is user.this and user.args.get("decimals"):
        return None if isinstance(node, exp.Cast) and node.is_type("decimal") else "DECIMAL"
    column = _declared(context, node) if isinstance(node, exp.Column) else None
    if not column:
        return None
    kind = column.declared_type
    if isinstance(user, _TAKES_TEXT) and node is user.this:
        return "TEXT" if column.labels or kind.endswith(("[]", "json", "jsonb", "uuid")) else None
    if kind == "money" and (meets_a_number or isinstance(user, exp.Avg)):
        return "DECIMAL"
    return "INT" if kind == "boolean" and isinstance(user, exp.Sum | exp.Avg) else None


def _declared(context: CheckContext, node: exp.Expr) -> Column | None:
    ref = context.ref(node)
    table = context.query.schema.table(ref[0]) if ref else None
    return table.column(ref[1]) if table and ref else None


def _type_of(context: CheckContext, node: exp.Expr) -> str:
    column = _declared(context, node)
    return column.declared_type.lower() if column else ""
