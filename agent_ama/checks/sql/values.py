"""The text in a filter, compared with the values that are stored."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial

from anyascii import anyascii
from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.profile.columns import ColumnProfile, ColumnRef
from agent_ama.profile.schema_text import MAX_LISTED_VALUES, is_personal
from agent_ama.profile.values import Stored
from agent_ama.support.text import NAMING_WORDS, fold, listed, shorten, spoken, stems

MAX_NEAR_VALUES = 3
_LONGEST_CODE = 3


def respelt_value(context: CheckContext) -> Iterator[Finding]:
    """'munchen', where only 'München' is stored."""
    for thing, text, ref in _text_filters(context):
        if text.parent and not _occurs(context, ref, text.name):
            if not (same := _spellings(context, ref, text.name)):
                continue
            yield context.repair(
                partial(_match_any, text, same),
                f"{context.text(thing)} holds {context.text(text)} in other capitals or accents.",
                f"'{text.name}' is stored as {_quoted(same, 'and')}, so that was used.",
            )


def other_spellings(context: CheckContext) -> Iterator[Finding]:
    """'Paris' is stored, and so is 'PARIS '."""
    for thing, text, ref in _text_filters(context):
        stored = _indexed(context, ref, text.name)
        others = [v for v in stored if v != text.name and _plain(v) == _plain(text.name)]
        if not others or text.name not in stored:
            continue
        draft = context.draft()
        _match_any(draft.twin(text), [text.name, *others])
        rival = context.rival(draft)
        if effect := context.effect(rival):
            yield Finding(
                "note",
                f"'{text.name}' is also stored as {_quoted(others, 'and')}. "
                f"Telling them apart {effect}.",
                f"If they are the same thing, compare LOWER(TRIM({context.text(thing)})).",
                rival,
            )


def absent_value(context: CheckContext) -> Iterator[Finding]:
    """A near value is named, and never counted: Phase II is not Phase III."""
    for thing, text, ref in _text_filters(context):
        if _occurs(context, ref, text.name) or _spellings(context, ref, text.name):
            continue
        held = context.profile.column(ref)
        fact = f"Nothing in {ref[0]} has the {spoken(ref[1])} '{text.name}'."
        advice = f"No {'.'.join(ref)} is {context.text(text)}."
        near = _near(context, ref, text.name)
        if elsewhere := _elsewhere(context, ref, text.name):
            places = list(dict.fromkeys(f"{s.table}.{s.column}" for s in elsewhere))[:3]
            home = elsewhere[0]
            yield Finding(
                "doubt",
                f"{fact} It is found as the {spoken(home.column)} in {home.table}.",
                f"{advice} That value is in {listed(places)}.",
                _looking_elsewhere(context, thing, text, elsewhere),
            )
            continue
        if near:
            fact += f" Did you mean {_quoted(near, 'or')}?"
        elif held.complete and len(held.texts) <= MAX_LISTED_VALUES and not is_personal(ref[1]):
            fact += f" It holds {_quoted(held.texts, 'and')}." if held.texts else ""
        if what := _misfit(held, text.name):
            yield Finding("doubt", fact, f"{advice} The column holds {what}.")
        else:
            more = "If it is stored under another spelling, use that. If not, keep the query."
            yield Finding("note", fact, f"{advice} {more}")


def _text_filters(context: CheckContext) -> Iterator[tuple[exp.Expr, exp.Literal, ColumnRef]]:
    for thing, text in list(context.query.text_filters()):
        ref, held = context.ref(thing), context.column(thing)
        is_a_number = re.fullmatch(r"-?[\d.]+", text.name) and held.kind != "text"
        # A day with no rows is an answer, not a slip.
        is_known = held.kind not in ("secret", "unknown", "binary", "date")
        if ref and is_known and text.name.strip() and not is_a_number:
            yield thing, text, ref


def _occurs(context: CheckContext, ref: ColumnRef, value: str) -> bool:
    """Asked of the live table, which may have changed. If that is slow, the filter is let be."""
    if value in context.profile.column(ref).values:
        return True
    table, column = map(context.database.quote, ref)
    test = f"{column} = {context.database.literal(value)}"
    found = context.prober(f"SELECT 1 FROM {table} WHERE {test} LIMIT 1")
    return found is None or bool(found.rows)


def _indexed(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    return [s.value for s in context.profile.values.exactly(value) if (s.table, s.column) == ref]


def _spellings(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    held = context.profile.column(ref)
    stored = _indexed(context, ref, value)
    if held.kind == "text" and not held.complete:
        table, column = map(context.database.quote, ref)
        test = f"LOWER(TRIM({column})) = {context.database.literal(value.strip().lower())}"
        found = context.prober(f"SELECT DISTINCT {column} FROM {table} WHERE {test}")
        stored += [str(row[0]) for row in found.rows] if found else []
    return [text for text in dict.fromkeys(stored) if _plain(text) == _plain(value)]


def _plain(text: str) -> str:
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


def _near(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    """Values that differ in punctuation or by a slip, that hold this one, or that it holds."""
    slips = [s.value for s in context.profile.values.nearly(value) if (s.table, s.column) == ref]
    words = fold(value)
    overlapping = [
        text
        for text in context.profile.column(ref).texts
        if words
        and (other := fold(text))
        and (
            f" {words}" in f" {other}"
            or f" {other} " in f" {words} "
            or other.replace(" ", "") == words.replace(" ", "")
        )
    ]
    found = [*_indexed(context, ref, value), *slips, *sorted(overlapping, key=len)]
    return list(dict.fromkeys(found))[:MAX_NEAR_VALUES]


def _elsewhere(context: CheckContext, ref: ColumnRef, value: str) -> list[Stored]:
    """Japan among the suppliers' countries does not make a search for Japanese customers wrong."""
    own = set(context.profile.column(ref).texts)

    def holds_the_same_things(stored: Stored) -> bool:
        shared = stems(stored.column) & stems(ref[1]) - NAMING_WORDS - {"id", "code"}
        is_a_key = (ref in context.profile.linked) and (stored.table, stored.column) != ref
        overlap = own.intersection(context.profile.column((stored.table, stored.column)).texts)
        return bool(shared and not is_a_key) or len(overlap) > 0.2 * len(own)

    return [
        stored
        for stored in context.profile.values.exactly(value)
        if _plain(stored.value) == _plain(value) and not holds_the_same_things(stored)
    ]


def _looking_elsewhere(
    context: CheckContext, thing: exp.Expr, text: exp.Literal, places: Sequence[Stored]
) -> str | None:
    """The same value, sought in a table of the query, or in the one that the key points at."""
    test, select, quote = text.parent, text.parent_select, context.database.quote
    if not (isinstance(test, exp.EQ | exp.NEQ) and select):
        return None
    keys = [
        fk for fk in context.profile.foreign_keys if (fk.table, *fk.columns) == context.ref(thing)
    ]
    for stored in places:
        value = context.database.literal(stored.value)
        tests = [
            f"{context.text(column_of(context, relation, stored.column))} = {value}"
            for relation in context.query.relations(select)
            if relation.table and relation.table.name == stored.table
        ]
        tests += [
            f"{context.text(thing)} IN (SELECT {quote(fk.parent_columns[0])} "
            f"FROM {quote(fk.parent)} WHERE {quote(stored.column)} = {value})"
            for fk in keys
            if fk.parent == stored.table
        ]
        if tests:
            meant = f"NOT {tests[-1]}" if isinstance(test, exp.NEQ) else tests[-1]
            return context.rival_with([(test, meant)])
    return None


def _misfit(held: ColumnProfile, value: str) -> str | None:
    """What the column holds, if no such text could be among it."""
    if held.kind != "text":
        return None if value in held.stand_ins else "numbers"
    longest = max(map(len, held.texts))
    return "short codes" if longest <= _LONGEST_CODE and len(value) > longest + 1 else None


def _quoted(values: Sequence[str], conjunction: str) -> str:
    return listed([f"'{shorten(value, 40)}'" for value in values], conjunction)
