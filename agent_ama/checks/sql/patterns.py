"""LIKE patterns that match less, or more, than they seem to."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext

_MINDS_LETTER_CASE = ("duckdb", "postgres", "spark")


def pattern_in_other_capitals(context: CheckContext) -> Iterator[Finding]:
    """`LIKE '%tea%'`, where only Green Tea is stored."""
    for test in _patterns_that_mind_case(context):
        table, column = map(context.database.quote, context.ref(test.this) or ())
        exact, loose = (
            context.prober(f"SELECT 1 FROM {table} WHERE {column} {like} LIMIT 1")
            for like in (f"{word} {context.text(test.expression)}" for word in ("LIKE", "ILIKE"))
        )
        if exact and loose and loose.rows and not exact.rows:
            yield context.repair(
                partial(test.replace, exp.ILike(**test.copy().args)),
                "Use ILIKE.",
                f"'{test.expression.name.strip('%')}' is stored only in other capitals, "
                "so capitals were ignored.",
            )


def case_sensitive_pattern(context: CheckContext) -> Iterator[Finding]:
    """`LIKE '%Male%'` rightly misses Female, and `LIKE '%Tea%'` wrongly misses Iced tea."""
    for test in _patterns_that_mind_case(context):
        rival = context.rival_with([(test, context.text(exp.ILike(**test.copy().args)))])
        if effect := context.effect(rival):
            yield Finding(
                "note",
                f"Only '{test.expression.name.strip('%')}' in exactly those capitals was looked "
                f"for, which {effect}.",
                "LIKE minds capitals here. Use ILIKE, unless they matter.",
                rival,
            )


def _patterns_that_mind_case(context: CheckContext) -> Iterator[exp.Like]:
    if context.query.dialect not in _MINDS_LETTER_CASE:
        return
    for test in list(context.query.tree.find_all(exp.Like)):
        held = context.column(test.this)
        if not test.expression.is_string or held.kind != "text":
            continue
        core = max(test.expression.name.replace("_", "%").split("%"), key=len)
        misses = any(core.lower() in text.lower() and core not in text for text in held.texts)
        if core.lower() != core.upper() and (misses or not held.complete):
            yield test


def wide_pattern(context: CheckContext) -> Iterator[Finding]:
    """`LIKE '%paid%'` finds Paid, and Unpaid too."""
    for test in context.query.tree.find_all(exp.Like, exp.ILike):
        column = test.this.this if isinstance(test.this, exp.Lower | exp.Upper) else test.this
        word = test.expression.name.strip("%")
        if not test.expression.is_string or word == test.expression.name:
            continue
        texts = context.column(column).texts
        exact = [text for text in texts if text.lower() == word.lower()]
        if not exact or sum(word.lower() in text.lower() for text in texts) == len(exact):
            continue
        among = exp.In(this=column.copy(), expressions=[exp.Literal.string(t) for t in exact])
        rival = context.rival_with(
            [(test, context.text(among.not_() if test.args.get("negate") else among))]
        )
        if effect := context.effect(rival):
            yield Finding(
                "note",
                f"'{word}' is a {context.words(column)} of its own, and longer ones that hold "
                f"it were matched too, which {effect}.",
                "If only that value itself is meant, use = in place of LIKE.",
                rival,
            )
