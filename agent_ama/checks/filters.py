"""Filters compared with the stored values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from anyascii import anyascii
from sqlglot import exp

from agent_ama.brief.columns import Place
from agent_ama.brief.schema_text import is_personal
from agent_ama.brief.values import Stored
from agent_ama.checks.finding import Finding, Subject
from agent_ama.checks.outcome import SEEKS_BLANKS
from agent_ama.query import conjuncts
from agent_ama.sources.dialects import literal
from agent_ama.text import fold, listed, shorten, spoken, stems

_LONG_NAME = 9


def absent_value(subject: Subject) -> Iterator[Finding]:
    for thing, text in list(subject.query.text_filters()):
        place, held = subject.query.place(thing), subject.contents(thing)
        is_number = re.fullmatch(r"-?[\d.]+", text.name) and held.kind != "text"
        if not place or held.kind in ("secret", "unknown", "binary") or is_number or not text.name:
            continue
        if subject.is_typed_date(thing):  # A day with no rows is an answer, not a slip.
            continue
        if text.name in held.values or _occurs(subject, place, text.name):
            continue
        yield (
            _respell(subject, place, text)
            or _abbreviate(subject, place, text)
            or _look_up_key(subject, place, thing, text)
            or _report_absence(subject, place, text.name)
        )


def _occurs(subject: Subject, place: Place, value: str) -> bool:
    """Asked of the live table, which may have changed. If that is slow, the filter is let be."""
    table, column = map(subject.database.quote, place)
    found = subject.database.probe(
        f"SELECT 1 FROM {table} WHERE {column} = {subject.database.literal(value)} LIMIT 1"
    )
    return found is None or bool(found.rows)


def _respell(subject: Subject, place: Place, text: exp.Literal) -> Finding | None:
    index, written = subject.profile.values, text.name

    def here(found: Sequence[Stored]) -> list[str]:
        return [stored.value for stored in found if (stored.table, stored.column) == place]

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
    mended = subject.mend(edit, f"The stored value is {literal(meant)}.", _no_row(place, written))
    if same or mended.kind != "repair":
        return mended
    # A missing or swapped letter is a slip. A different one may be another word: Iceland, Ireland.
    one, other = fold(written), fold(meant)
    is_a_slip = len(one) != len(other) or sorted(one) == sorted(other) or len(one) > _LONG_NAME
    note = f"Nothing is called '{written}', so I took it to mean '{meant}'."
    return Finding("repair" if is_a_slip else "guess", mended.for_model, note)


def _abbreviate(subject: Subject, place: Place, text: exp.Literal) -> Finding | None:
    """'United Kingdom', where the column says UK; or 'United States', where it says USA."""
    initials = "".join(word[0] for word in text.name.split() if word[0].isupper())
    held = subject.profile.contents(place)
    short = [v for v in held.texts if v.isupper() and initials in (v, v[:-1])]
    # In a column of nothing but codes, some code would fit any initials.
    if len(initials) < 2 or len(short) != 1 or all(map(str.isupper, held.texts)):
        return None
    edit = partial(text.replace, exp.Literal.string(short[0]))
    mended = subject.mend(
        edit, f"The stored value is {literal(short[0])}.", _no_row(place, text.name)
    )
    return replace(
        mended, for_user=mended.for_user or f"I took '{text.name}' to mean '{short[0]}'."
    )


def _look_up_key(
    subject: Subject, place: Place, thing: exp.Expr, text: exp.Literal
) -> Finding | None:
    """`customer_id = 'Acme'`: the name is in the table that the key points at."""
    links = [link for link in subject.profile.links if (link.table, *link.columns) == place]
    found = [
        (link, stored)
        for link in links
        for stored in subject.profile.values.exactly(text.name)
        if stored.table == link.parent
    ]
    if len(found) != 1 or not isinstance(test := text.parent, exp.EQ | exp.NEQ):
        return None
    ((link, stored),) = found
    quote = subject.database.quote
    meant = (
        f"{subject.text(thing)} {'NOT IN' if isinstance(test, exp.NEQ) else 'IN'} "
        f"(SELECT {quote(link.parent_columns[0])} FROM {quote(link.parent)} "
        f"WHERE {quote(stored.column)} = {subject.database.literal(stored.value)})"
    )
    edit = partial(test.replace, subject.expression(meant))
    return subject.mend(edit, f"Use {meant}.", _no_row(place, text.name))


def _report_absence(subject: Subject, place: Place, value: str) -> Finding:
    held, caveat = subject.profile.contents(place), _no_row(place, value)
    start = f"No {'.'.join(place)} is {literal(value)}."
    # "Japan" among the suppliers' countries does not make a search for Japanese customers wrong.
    elsewhere = [
        s
        for s in subject.profile.values.exactly(value)
        if not stems(s.column) >= stems(place[1]) or place[1].lower() == "name"
    ]
    if elsewhere:
        places = list(dict.fromkeys(f"{stored.table}.{stored.column}" for stored in elsewhere))
        return Finding("doubt", f"{start} That value is in {listed(places[:3])}.", caveat)
    longer = [text for text in held.texts if f" {fold(value)} " in f" {fold(text)} "][:4]
    said = " ".join(
        [*(turn.question for turn in subject.brief.recall.turns), subject.brief.question]
    )
    holds = "" if is_personal(place[1]) else f" It holds {_some(longer or held.values)}."
    is_coded = held.kind != "text" or all(len(text) <= 3 for text in held.texts)
    if f" {fold(value)} " in f" {fold(said)} " and not longer and not is_coded:
        return Finding("nudge", start + holds, caveat)
    return Finding("doubt", start + holds, caveat)


def _some(values: Sequence[str | int | float | None]) -> str:
    shown = values if len(values) <= 10 else values[:3]
    return shorten(", ".join(map(literal, shown)), 200) + ("" if shown is values else ", ...")


def _no_row(place: Place, value: str) -> str:
    return f"Nothing in {place[0]} has the {spoken(place[1])} '{value}'."


def absent_blank(subject: Subject) -> Iterator[Finding]:
    """`state IS NULL` for "all states": the model expects a row of totals that is not there."""
    if not re.search(
        r"\b(all|total|overall|\w+wide)\b", subject.brief.first_line
    ) or SEEKS_BLANKS.search(subject.brief.question):
        return
    for select in subject.query.selects():
        for term in () if select.args.get("joins") else conjuncts(select.args.get("where")):
            is_a_test = isinstance(term, exp.Is) and isinstance(term.expression, exp.Null)
            if not (
                is_a_test
                and not term.args.get("negate")
                and (place := subject.query.place(term.this))
            ):
                continue
            table, column = map(subject.database.quote, place)
            found = subject.database.probe(f"SELECT 1 FROM {table} WHERE {column} IS NULL LIMIT 1")
            if found and not found.rows:
                yield Finding(
                    "doubt",
                    f"No {place[1]} is NULL. To cover all of them, leave that filter out.",
                    f"Nothing in {place[0]} has a blank {spoken(place[1])}.",
                )


def impossible_filter(subject: Subject) -> Iterator[Finding]:
    """`language = 'Dutch' AND language = 'French'` is true of no row."""
    for where in subject.query.tree.find_all(exp.Where):
        equalities = [
            t
            for t in conjuncts(where)
            if isinstance(t, exp.EQ) and isinstance(t.expression, exp.Literal)
        ]
        for one, other in combinations(equalities, 2):
            if one.this == other.this and one.expression.name != other.expression.name:
                yield Finding(
                    "doubt",
                    f"No row has both {subject.text(one)} and {subject.text(other)}. "
                    "Write one SELECT for each and INTERSECT them.",
                    "The query asks one row to have two different values.",
                )


def excluding_blanks(subject: Subject) -> Iterator[Finding]:
    """`NOT IN` a list that holds a NULL is true of no row."""
    for test in list(subject.query.tree.find_all(exp.In)):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if not (isinstance(inner, exp.Select) and isinstance(test.parent, exp.Not)):
            continue
        column = inner.selects[0].unalias()
        if not isinstance(column, exp.Column) or column.is_star or inner.args.get("limit"):
            continue
        blanks = subject.probe(inner.where(column.is_(exp.null())).limit(1))
        if blanks and blanks.rows:
            known = subject.expression(f"{subject.text(column)} IS NOT NULL")
            yield subject.mend(
                partial(inner.where, known, copy=False),
                f"NOT IN matches nothing when its list has a NULL. Add {subject.text(known)}.",
                "A blank value made the query leave out every row.",
            )
