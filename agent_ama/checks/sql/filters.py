"""Filters compared with the stored values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from anyascii import anyascii
from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.outcome import SEEKS_BLANKS
from agent_ama.profile.columns import ColumnRef
from agent_ama.profile.schema_text import is_personal
from agent_ama.profile.values import Stored
from agent_ama.sources.dialects import literal
from agent_ama.sources.query import conjuncts
from agent_ama.support.text import fold, listed, shorten, spoken, stems

_LONG_NAME = 9


def absent_value(context: CheckContext) -> Iterator[Finding]:
    for thing, text in list(context.query.text_filters()):
        ref, held = context.query.column_ref(thing), context.column(thing)
        is_number = re.fullmatch(r"-?[\d.]+", text.name) and held.kind != "text"
        if not ref or held.kind in ("secret", "unknown", "binary") or is_number or not text.name:
            continue
        if context.is_typed_date(thing):  # A day with no rows is an answer, not a slip.
            continue
        if text.name in held.values or _occurs(context, ref, text.name):
            continue
        yield (
            _respell(context, ref, text)
            or _abbreviate(context, ref, text)
            or _look_up_key(context, ref, thing, text)
            or _report_absence(context, ref, text.name)
        )


def _occurs(context: CheckContext, ref: ColumnRef, value: str) -> bool:
    """Asked of the live table, which may have changed. If that is slow, the filter is let be."""
    table, column = map(context.database.quote, ref)
    found = context.database.probe(
        f"SELECT 1 FROM {table} WHERE {column} = {context.database.literal(value)} LIMIT 1"
    )
    return found is None or bool(found.rows)


def _respell(context: CheckContext, ref: ColumnRef, text: exp.Literal) -> Finding | None:
    index, written = context.profile.values, text.name

    def here(found: Sequence[Stored]) -> list[str]:
        return [stored.value for stored in found if (stored.table, stored.column) == ref]

    def bare(value: str) -> str:
        return anyascii(value).strip().lower()

    same = [value for value in here(index.exactly(written)) if bare(value) == bare(written)]
    # Short values differ in their punctuation on purpose: A+ is not A-.
    near = here(index.exactly(written)) * (len(written) > 4) or here(index.nearly(written))
    excludes = text.find_ancestor(exp.NEQ, exp.Not)
    if len(same or near) != 1 or (excludes and not same):
        return None
    (meant,) = same or near
    edit = partial(text.replace, exp.Literal.string(meant))
    mended = context.repair(edit, f"The stored value is {literal(meant)}.", _no_row(ref, written))
    if same or mended.kind != "repair":
        return mended
    # A missing or swapped letter is a slip. A different one may be another word: Iceland, Ireland.
    one, other = fold(written), fold(meant)
    is_a_slip = len(one) != len(other) or sorted(one) == sorted(other) or len(one) > _LONG_NAME
    note = f"Nothing is called '{written}', so I took it to mean '{meant}'."
    return Finding("repair" if is_a_slip else "guess", mended.advice, note)


def _abbreviate(context: CheckContext, ref: ColumnRef, text: exp.Literal) -> Finding | None:
    """'United Kingdom', where the column says UK; or 'United States', where it says USA."""
    initials = "".join(word[0] for word in text.name.split() if word[0].isupper())
    held = context.profile.column(ref)
    short = [v for v in held.texts if v.isupper() and initials in (v, v[:-1])]
    # In a column of nothing but codes, some code would fit any initials.
    if len(initials) < 2 or len(short) != 1 or all(map(str.isupper, held.texts)):
        return None
    edit = partial(text.replace, exp.Literal.string(short[0]))
    mended = context.repair(
        edit, f"The stored value is {literal(short[0])}.", _no_row(ref, text.name)
    )
    return replace(mended, fact=mended.fact or f"I took '{text.name}' to mean '{short[0]}'.")


def _look_up_key(
    context: CheckContext, ref: ColumnRef, thing: exp.Expr, text: exp.Literal
) -> Finding | None:
    """`customer_id = 'Acme'`: the name is in the table that the key points at."""
    foreign_keys = [fk for fk in context.profile.foreign_keys if (fk.table, *fk.columns) == ref]
    found = [
        (fk, stored)
        for fk in foreign_keys
        for stored in context.profile.values.exactly(text.name)
        if stored.table == fk.parent
    ]
    if len(found) != 1 or not isinstance(test := text.parent, exp.EQ | exp.NEQ):
        return None
    ((fk, stored),) = found
    quote = context.database.quote
    meant = (
        f"{context.text(thing)} {'NOT IN' if isinstance(test, exp.NEQ) else 'IN'} "
        f"(SELECT {quote(fk.parent_columns[0])} FROM {quote(fk.parent)} "
        f"WHERE {quote(stored.column)} = {context.database.literal(stored.value)})"
    )
    edit = partial(test.replace, context.expression(meant))
    return context.repair(edit, f"Use {meant}.", _no_row(ref, text.name))


def _report_absence(context: CheckContext, ref: ColumnRef, value: str) -> Finding:
    held, caveat = context.profile.column(ref), _no_row(ref, value)
    start = f"No {'.'.join(ref)} is {literal(value)}."
    # "Japan" among the suppliers' countries does not make a search for Japanese customers wrong.
    elsewhere = [
        s
        for s in context.profile.values.exactly(value)
        if not stems(s.column) >= stems(ref[1]) or ref[1].lower() == "name"
    ]
    if elsewhere:
        refs = list(dict.fromkeys(f"{stored.table}.{stored.column}" for stored in elsewhere))
        return Finding("doubt", f"{start} That value is in {listed(refs[:3])}.", caveat)
    longer = [text for text in held.texts if f" {fold(value)} " in f" {fold(text)} "][:4]
    said = " ".join(
        [*(turn.question for turn in context.brief.recall.turns), context.brief.question]
    )
    holds = "" if is_personal(ref[1]) else f" It holds {_some(longer or held.values)}."
    is_coded = held.kind != "text" or all(len(text) <= 3 for text in held.texts)
    if f" {fold(value)} " in f" {fold(said)} " and not longer and not is_coded:
        return Finding("nudge", start + holds, caveat)
    return Finding("doubt", start + holds, caveat)


def _some(values: Sequence[str | int | float | None]) -> str:
    shown = values if len(values) <= 10 else values[:3]
    return shorten(", ".join(map(literal, shown)), 200) + ("" if shown is values else ", ...")


def _no_row(ref: ColumnRef, value: str) -> str:
    return f"Nothing in {ref[0]} has the {spoken(ref[1])} '{value}'."


def absent_blank(context: CheckContext) -> Iterator[Finding]:
    """`state IS NULL` for "all states": the model expects a row of totals that is not there."""
    if not re.search(
        r"\b(all|total|overall|\w+wide)\b", context.brief.first_line
    ) or SEEKS_BLANKS.search(context.brief.question):
        return
    for select in context.query.selects():
        for term in () if select.args.get("joins") else conjuncts(select.args.get("where")):
            is_a_test = isinstance(term, exp.Is) and isinstance(term.expression, exp.Null)
            if not (
                is_a_test
                and not term.args.get("negate")
                and (ref := context.query.column_ref(term.this))
            ):
                continue
            table, column = map(context.database.quote, ref)
            found = context.database.probe(f"SELECT 1 FROM {table} WHERE {column} IS NULL LIMIT 1")
            if found and not found.rows:
                yield Finding(
                    "doubt",
                    f"No {ref[1]} is NULL. To cover all of them, leave that filter out.",
                    f"Nothing in {ref[0]} has a blank {spoken(ref[1])}.",
                )


def impossible_filter(context: CheckContext) -> Iterator[Finding]:
    """`language = 'Dutch' AND language = 'French'` is true of no row."""
    for where in context.query.tree.find_all(exp.Where):
        equalities = [
            t
            for t in conjuncts(where)
            if isinstance(t, exp.EQ) and isinstance(t.expression, exp.Literal)
        ]
        for one, other in combinations(equalities, 2):
            if one.this == other.this and one.expression.name != other.expression.name:
                yield Finding(
                    "doubt",
                    f"No row has both {context.text(one)} and {context.text(other)}. "
                    "Write one SELECT for each and INTERSECT them.",
                    "The query asks one row to have two different values.",
                )


def excluding_blanks(context: CheckContext) -> Iterator[Finding]:
    """`NOT IN` a list that holds a NULL is true of no row."""
    for test in list(context.query.tree.find_all(exp.In)):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if not (isinstance(inner, exp.Select) and isinstance(test.parent, exp.Not)):
            continue
        column = inner.selects[0].unalias()
        if not isinstance(column, exp.Column) or column.is_star or inner.args.get("limit"):
            continue
        blanks = context.probe(inner.where(column.is_(exp.null())).limit(1))
        if blanks and blanks.rows:
            known = context.expression(f"{context.text(column)} IS NOT NULL")
            yield context.repair(
                partial(inner.where, known, copy=False),
                f"NOT IN matches nothing when its list has a NULL. Add {context.text(known)}.",
                "A blank value made the query leave out every row.",
            )
