"""Filters compared with the stored values, and with the values that the question names."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from anyascii import anyascii
from sqlglot import exp

from agent_ama.brief.columns import Place
from agent_ama.brief.values import Match, Stored
from agent_ama.checks.finding import Finding, Subject
from agent_ama.query import conjuncts
from agent_ama.sources.door import literal
from agent_ama.text import fold, listed, shorten, spoken, stems

_YEAR = re.compile(r"\b(?:in|during|of|for|since|before|after) ((?:19|20)\d\d)\b", re.IGNORECASE)
_RULED_OUT = r"\b(not|instead of|rather than|than|without|e g|such as|like|example)( \w+)? "


def absent_value(subject: Subject) -> Iterator[Finding]:
    for thing, text in list(subject.query.text_filters()):
        place, held = subject.query.place(thing), subject.contents(thing)
        is_number = re.fullmatch(r"-?[\d.]+", text.name) and held.kind != "text"
        if not place or held.kind in ("secret", "unknown", "binary") or is_number or not text.name:
            continue
        if text.name in held.values or _occurs(subject, place, text.name):
            continue
        yield (
            _respell(subject, place, text)
            or _look_up_key(subject, place, thing, text)
            or _report_absence(subject, place, text.name)
        )


def _occurs(subject: Subject, place: Place, value: str) -> bool:
    """Asked of the live table, which may have changed. If that is slow, the filter is let be."""
    table, column = map(subject.database.quote, place)
    found = subject.database.probe(
        f"SELECT 1 FROM {table} WHERE {column} = {literal(value)} LIMIT 1"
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
    if len(same or near) != 1:
        return None
    (meant,) = same or near
    edit = partial(text.replace, exp.Literal.string(meant))
    mended = subject.mend(edit, f"The stored value is {literal(meant)}.", _no_row(place, written))
    if mended.kind == "repair" and not same:
        return Finding("repair", mended.for_model, f"I took '{written}' to mean '{meant}'.")
    return mended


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
        f"WHERE {quote(stored.column)} = {literal(stored.value)})"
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
    said = (
        " ".join(turn.question for turn in subject.brief.recall.turns)
        + " "
        + subject.brief.question
    )
    is_coded = held.kind != "text" or all(len(text) <= 3 for text in held.texts)
    if f" {fold(value)} " in f" {fold(said)} " and not longer and not is_coded:
        return Finding("nudge", f"{start} It holds {_some(held.values)}.", caveat)
    return Finding("doubt", f"{start} It holds {_some(longer or held.values)}.", caveat)


def _some(values: Sequence[str | int | float | None]) -> str:
    shown = values if len(values) <= 10 else values[:3]
    return shorten(", ".join(map(literal, shown)), 200) + ("" if shown is values else ", ...")


def _no_row(place: Place, value: str) -> str:
    return f"Nothing in {place[0]} has the {spoken(place[1])} '{value}'."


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


def ignored_value(subject: Subject) -> Iterator[Finding]:
    query = subject.query
    # Lines after the first explain terms, and name values that need not be filtered on.
    question = subject.brief.question.partition("\n")[0]
    written = [
        fold(node.name)
        for node in query.tree.find_all(exp.Literal)
        if not node.is_number or len(node.name) > 2
    ]
    for match in () if _picks_a_row_by_key(subject) else subject.brief.matches:
        words, stored = fold(match.words), match.stored[0]
        used = any(text in words or words in text for text in written if text)
        if not used and _singles_out(question, match, subject.profile.words):
            yield Finding(
                "doubt",
                f"The query ignores {stored.table}.{stored.column} = {literal(stored.value)}.",
                f"The query does not use '{stored.value}' from your question.",
            )
    for year in _YEAR.findall(question):
        if not any(str(int(year) + step) in query.sql for step in (-1, 0, 1)):
            caveat = f"The query does not use {year} from your question."
            yield Finding("doubt", f"The query ignores {year}.", caveat)


def _picks_a_row_by_key(subject: Subject) -> bool:
    """The key may stand for the very thing that the question names."""
    keys = {(link.table, *link.columns) for link in subject.profile.links}
    return any(
        equal.expression.is_number
        and ("id" in stems(equal.this.name) or subject.query.place(equal.this) in keys)
        for equal in subject.query.tree.find_all(exp.EQ)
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
