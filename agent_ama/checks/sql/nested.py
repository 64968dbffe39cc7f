"""Keys and values inside arrays and JSON, compared with those that are stored."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.nested_terms import AS_TEXT, Term, place_of, terms
from agent_ama.checks.sql.numbers import RANKING
from agent_ama.profile.nested import Nested, read_nested
from agent_ama.profile.secret_columns import is_personal
from agent_ama.support.text import listed, shorten, spoken

MAX_NAMED = 8


def respelt_key(context: CheckContext) -> Iterator[Finding]:
    """`profile ->> 'tier'`, where the key is 'Tier'."""
    return _respelt(context, is_key=True)


def respelt_element(context: CheckContext) -> Iterator[Finding]:
    """`'wholesale' = ANY(tags)`, where the tag is 'Wholesale'."""
    return _respelt(context, is_key=False)


def _respelt(context: CheckContext, *, is_key: bool) -> Iterator[Finding]:
    for term in terms(context):
        stored = _spellings(context, term) if term.is_key == is_key else None
        if stored and len(stored) == 1 and term.word not in stored:
            yield context.repair(
                partial(term.respell, stored[0]),
                f"{term.place.ref[1]} holds '{term.word}' in other capitals.",
                f"'{term.word}' is stored as '{stored[0]}', so that was used.",
            )


def absent_inside(context: CheckContext) -> Iterator[Finding]:
    """A key that no row has is blank everywhere, and no engine complains."""
    for term in terms(context):
        (table, column), path = term.place.ref, term.place.path
        inside, stored = context.profile.nested[term.place.ref], _spellings(context, term)
        if stored is None or term.word in stored or (path and path not in inside.values):
            continue
        what = "key" if term.is_key else spoken(path[-1]) if path else "value"
        fact = f"Nothing in {table} has the {what} '{term.word}' in its {spoken(column)}."
        others = stored or _words_at(inside, term)
        is_closed = column in context.profile.secrets.get(table, ()) or any(
            map(is_personal, (column, *path))
        )
        if 0 < len(others) <= MAX_NAMED and (stored or inside.complete) and not is_closed:
            names = listed([f"'{shorten(word, 40)}'" for word in others])
            fact += f" It has {names}."
        advice = f"No {table}.{column} has '{term.word}' there."
        if term.is_key or stored:
            yield Finding("doubt", fact, advice)
        else:
            more = "If it is stored under another spelling, use that. If not, keep the query."
            yield Finding("note", fact, f"{advice} {more}")


def json_numbers_as_text(context: CheckContext) -> Iterator[Finding]:
    """`->>` gives text, in which '9' is more than '120'. Only SQLite's gives numbers."""
    changes: list[tuple[exp.Expr, str]] = []
    names = []
    for use in context.query.tree.find_all(*RANKING) if context.query.dialect != "sqlite" else ():
        extract = context.query.source(use.this)
        place = place_of(context, extract) if isinstance(extract, AS_TEXT) else None
        is_new = all(extract is not node for node, _ in changes)
        if place and is_new and context.profile.nested[place.ref].holds_numbers(place.path):
            changes.append((extract, context.text(exp.cast(extract.copy(), "DOUBLE"))))
            names.append(spoken(" ".join(place.path)))
    rival = context.rival_with(changes)
    if effect := context.effect(rival, ordered=True):
        yield Finding(
            "doubt",
            f"The {listed(list(dict.fromkeys(names)))} was compared as text and not as numbers, "
            f"which {effect}.",
            f"{context.text(changes[0][0])} gives text. CAST it to a number.",
            rival,
        )


def _words_at(inside: Nested, term: Term) -> list[str]:
    path = term.place.path
    if term.is_key:
        return [other[-1] for other in inside.values if other and other[:-1] == path]
    values = inside.values.get(path, [])
    texts = (str(value).lower() if isinstance(value, bool) else str(value) for value in values)
    return list(dict.fromkeys(texts))


def _spellings(context: CheckContext, term: Term) -> list[str] | None:
    """How the word is stored, capitals aside. None if that cannot be learnt in time."""
    ref = term.place.ref
    if term.word in _words_at(context.profile.nested[ref], term):
        return [term.word]
    if context.profile.column(ref).kind == "secret":
        return None
    # Engines differ in how they escape and fold anything but plain letters.
    part = max(re.findall(r"[A-Za-z0-9]*", term.word), key=len).lower()
    table, column = map(context.database.quote, ref)
    as_text = context.text(exp.cast(context.expression(column), "TEXT"))
    found = context.prober(f"SELECT {column} FROM {table} WHERE LOWER({as_text}) LIKE '%{part}%'")
    if not found:
        return None
    inside = read_nested((row[0] for row in found.rows), context.query.dialect, True)
    same = [word for word in _words_at(inside, term) if word.casefold() == term.word.casefold()]
    return same if term.word in same or not found.truncated else None
