"""Values that the question names and the query leaves out."""

import re
from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.finding import CheckContext, Finding
from agent_ama.profile.values import Match
from agent_ama.sources.dialects import literal
from agent_ama.support.text import fold, stems

_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_THRESHOLD = re.compile(
    r"\b(?:(?:more|less|greater|higher|lower) than|over|under|above|below) [$€£]?(\d[\d,.]*)\b"
)
_YEAR = re.compile(r"\b(?:in|during|of|for|since|before|after) ((?:19|20)\d\d)\b", re.IGNORECASE)
_RULED_OUT = r"\b(not|instead of|rather than|than|without|e g|such as|like|example)( \w+)? "


def ignored_value(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    question = context.brief.first_line  # A hint may name values that need not be filtered on.
    written = [
        fold(node.name)
        for node in query.tree.find_all(exp.Literal)
        if not node.is_number or len(node.name) > 2
    ]
    lists = (
        query.column_ref(test.this) for test in query.tree.find_all(exp.In) if test.expressions[1:]
    )
    spelt_out = {ref[0] for ref in lists if ref}
    for match in () if _picks_a_row_by_key(context) else context.brief.matches:
        words, stored = fold(match.words), match.stored[0]
        used = any(text in words or words in text for text in written if text)
        # "North America" may be spelt out as a list of countries.
        used = used or stored.table in spelt_out
        if not used and _singles_out(question, match, context.profile.words):
            yield Finding(
                "doubt",
                f"The query ignores {stored.table}.{stored.column} = {literal(stored.value)}.",
                f"The query does not use '{stored.value}' from your question.",
            )


def ignored_number(context: CheckContext) -> Iterator[Finding]:
    query, question = context.query, context.brief.first_line
    # "After 2019" may be written as "from 2020 on", but "in 2019" is never "in 2020".
    steps = (-1, 0, 1) if query.tree.find(*_RANGES) else (0,)
    years = _YEAR.findall(question)
    ignored = [y for y in years if not any(str(int(y) + step) in query.sql for step in steps)]
    # A threshold may come in other units, so only a query that compares nothing has ignored it.
    if not query.tree.find(*_RANGES):
        ignored += _THRESHOLD.findall(question)
    for number in ignored:
        caveat = f"The query does not use {number} from your question."
        yield Finding("doubt", f"The query ignores {number}.", caveat)


def _picks_a_row_by_key(context: CheckContext) -> bool:
    """The key may stand for the very thing that the question names."""
    keys = {(fk.table, *fk.columns) for fk in context.profile.foreign_keys}
    return any(
        equal.expression.is_number
        and ("id" in stems(equal.this.name) or context.query.column_ref(equal.this) in keys)
        for equal in context.query.tree.find_all(exp.EQ)
    )


def _singles_out(question: str, match: Match, schema_words: set[str]) -> bool:
    """Whether the question plainly asks for this value, rather than happening to hold the word."""
    words, folded = fold(match.words), fold(question)
    if not match.exact or words not in folded or stems(match.words) <= schema_words:
        return False
    # In "Chicago (ORD)" either name will do.
    if re.search(_RULED_OUT + words, folded) or f"{match.words} (" in question:
        return False
    return match.marked or " " in words or bool(re.search(rf"\b(in|from) {words}\b", folded))
