"""The text in a filter, where it is stored in other capitals or accents."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial

from anyascii import anyascii
from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.corrections import ColumnRef
from agent_ama.profile.values import NO, YES, is_a_flag
from agent_ama.support.text import listed, shorten


def respelt_value(context: CheckContext) -> Iterator[Finding]:
    """'munchen', where only 'München' is stored; or 'No', in a column of Y and N."""
    for thing, text, ref in text_filters(context):
        if text.parent and context.ref(thing) and not occurs(context, ref, text.name):
            if not (same := spellings(context, ref, text.name)):
                continue
            yield context.repair(
                partial(_match_any, text, same),
                f"{context.text(thing)} holds that value in other capitals or accents.",
                f"'{text.name}' is stored as {quoted(same, 'and')}, so that was used.",
            )


def other_spellings(context: CheckContext) -> Iterator[Finding]:
    """'Paris' is stored, and so is 'PARIS '."""
    for thing, text, ref in text_filters(context):
        stored = indexed(context, ref, text.name)
        others = [v for v in stored if v != text.name and plain(v) == plain(text.name)]
        if not others or text.name not in stored or not context.ref(thing):
            continue
        draft = context.draft()
        _match_any(draft.twin(text), [text.name, *others])
        rival = context.rival(draft)
        if effect := context.effect(rival):
            yield Finding(
                "note",
                f"'{text.name}' is also stored as {quoted(others, 'and')}. "
                f"Telling them apart {effect}.",
                f"If they are the same thing, compare LOWER(TRIM({context.text(thing)})).",
                rival,
            )


def text_filters(context: CheckContext) -> Iterator[tuple[exp.Expr, exp.Literal, ColumnRef]]:
    for thing, text in list(context.query.text_filters()):
        column = thing
        while isinstance(column, exp.Lower | exp.Upper | exp.Trim):
            column = column.this
        ref, held = context.ref(column), context.column(column)
        is_a_number = re.fullmatch(r"-?[\d.]+", text.name) and held.kind != "text"
        # A day with no rows is an answer, not a slip.
        is_known = held.kind not in ("secret", "unknown", "binary", "date")
        if ref and is_known and text.name.strip() and not is_a_number:
            yield thing, text, ref


def occurs(context: CheckContext, ref: ColumnRef, value: str) -> bool:
    """Asked of the live table, which may have changed. If that is slow, the filter is let be."""
    if value in context.profile.column(ref).values:
        return True
    table, column = map(context.database.quote, ref)
    test = f"{column} = {context.database.literal(value)}"
    found = context.prober(f"SELECT 1 FROM {table} WHERE {test} LIMIT 1")
    return found is None or bool(found.rows)


def indexed(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    return [s.value for s in context.profile.values.exactly(value) if (s.table, s.column) == ref]


def spellings(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    held = context.profile.column(ref)
    if is_a_flag(held):
        same = next((words for words in (YES, NO) if value.strip().lower() in words), ())
        return [text for text in held.texts if text.lower() in same]
    stored = indexed(context, ref, value)
    if held.kind == "text" and not held.complete:
        table, column = map(context.database.quote, ref)
        test = f"LOWER(TRIM({column})) = {context.database.literal(value.strip().lower())}"
        found = context.prober(f"SELECT DISTINCT {column} FROM {table} WHERE {test}")
        stored += [str(row[0]) for row in found.rows] if found else []
    return [text for text in dict.fromkeys(stored) if plain(text) == plain(value)]


def plain(text: str) -> str:
    """Only Latin letters lose their accents. In other scripts, two words can sound the same."""
    letters = unicodedata.normalize("NFC", text.strip())
    return "".join(
        anyascii(c) if unicodedata.name(c, "").startswith("LATIN") else c for c in letters
    ).casefold()


def _match_any(text: exp.Literal, values: Sequence[str]) -> None:
    test, literals = text.parent, [exp.Literal.string(value) for value in values]
    assert test
    if len(literals) == 1:
        text.replace(literals[0])
    elif isinstance(test, exp.In):
        test.set("expressions", [*(e for e in test.expressions if e is not text), *literals])
    else:
        thing = test.expression if test.this is text else test.this
        among = exp.In(this=thing.copy(), expressions=literals)
        test.replace(exp.paren(among.not_()) if isinstance(test, exp.NEQ) else among)


def quoted(values: Sequence[str], conjunction: str) -> str:
    return listed([f"'{shorten(value, 40)}'" for value in values], conjunction)
