"""A test of text that looks for a spelling which the user has merged into another."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext


def merged_away(context: CheckContext) -> Iterator[Finding]:
    """Once Premium is read as Pro, `LOWER(plan) = 'premium'` and `LIKE 'Prem%'` must find Pro."""
    for test in context.query.tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like, exp.ILike):
        columns = list(test.find_all(exp.Column))
        ref = context.ref(columns[0]) if len(columns) == 1 and not test.find(exp.Select) else None
        spellings = context.model.corrections.spellings.get(ref, {}) if ref else {}
        is_negative = isinstance(test, exp.NEQ) or bool(test.args.get("negate"))
        for written, meant in spellings.items():
            if _passes(context, test, (written, meant)) != (not is_negative, is_negative):
                continue
            joint, sign = ("AND", "<>") if is_negative else ("OR", "=")
            also = f"{context.text(columns[0])} {sign} {context.database.literal(meant)}"
            wider = f"({context.text(test)} {joint} {also})"
            if context.effect(rival := context.rival_with([(test, wider)])):
                yield Finding("repair", rival=rival)
                return


def _passes(context: CheckContext, test: exp.Expr, values: tuple[str, ...]) -> tuple[bool, ...]:
    """Only the engine knows how it matches capitals and patterns."""

    def tried_on(value: str) -> exp.Expr:
        text = context.expression(context.database.literal(value))
        tried = test.transform(lambda node: text if isinstance(node, exp.Column) else node)
        return exp.case().when(tried, "1").else_("0")

    found = context.prober(context.text(exp.select(*map(tried_on, values))))
    return tuple(map(bool, found.rows[0])) if found else ()
