"""The text in a filter, where no such value is stored."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.spellings import indexed, occurs, plain, quoted, spellings, text_filters
from agent_ama.corrections import ColumnRef
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.secret_columns import is_personal
from agent_ama.profile.type_text import MAX_LISTED_VALUES
from agent_ama.profile.values import Stored
from agent_ama.support.text import NAMING_WORDS, fold, listed, spoken

MAX_NEAR_VALUES = 3
_LONGEST_CODE = 3


def absent_value(context: CheckContext) -> Iterator[Finding]:
    """A near value is named, and never counted: Phase II is not Phase III."""
    filters = list(text_filters(context))
    sought = {(ref, text.name) for _, text, ref in filters}
    absent: dict[ColumnRef, list[str]] = {}
    for thing, text, ref in filters:
        if occurs(context, ref, text.name) or spellings(context, ref, text.name):
            continue
        if elsewhere := _elsewhere(context, ref, text.name):
            home = elsewhere[0]
            places = list(dict.fromkeys(f"{s.table}.{s.column}" for s in elsewhere))[:3]
            yield Finding(
                "doubt",
                f"{_nothing_has(ref, [text.name])} It is a {spoken(home.column)} in {home.table}.",
                f"The value sought in {'.'.join(ref)} is in {listed(places)}.",
                _looking_elsewhere(context, thing, text, elsewhere),
            )
        else:
            absent.setdefault(ref, []).append(text.name)
    for ref, values in absent.items():
        held = context.profile.column(ref)
        near = [other for value in values for other in _near(context, ref, value)]
        near = [other for other in dict.fromkeys(near) if (ref, other) not in sought]
        fact = _nothing_has(ref, list(dict.fromkeys(values)))
        if near:
            fact += f" Did you mean {quoted(near[:MAX_NEAR_VALUES], 'or')}?"
        elif held.complete and 0 < len(held.texts) <= MAX_LISTED_VALUES and not is_personal(ref[1]):
            fact += f" It holds {quoted(held.texts, 'and')}."
        if what := _misfit(held, values[0]):
            if len(held.values) > MAX_LISTED_VALUES:
                fact += f" It holds {what}."
            yield Finding("doubt", fact, f"{'.'.join(ref)} holds {what}.")
        else:
            advice = (
                "If the same thing is stored under another spelling, use that; else keep yours."
            )
            yield Finding("note", fact, advice)


def _nothing_has(ref: ColumnRef, values: Sequence[str]) -> str:
    return f"Nothing in {ref[0]} has the {spoken(ref[1])} {quoted(values, 'or')}."


def _near(context: CheckContext, ref: ColumnRef, value: str) -> list[str]:
    """Values that differ in punctuation or by a slip, that hold this one, or that it holds."""
    slips = [s.value for s in context.profile.values.nearly(value) if (s.table, s.column) == ref]
    ours = fold(value)

    def overlaps(text: str) -> bool:
        theirs = fold(text)
        is_a_part = f" {ours}" in f" {theirs}" or f" {theirs} " in f" {ours} "
        is_respaced = theirs.replace(" ", "") == ours.replace(" ", "")
        is_reordered = set(theirs.split()) == set(ours.split())
        return bool(ours and theirs) and (is_a_part or is_respaced or is_reordered)

    overlapping = sorted(filter(overlaps, context.profile.column(ref).texts), key=len)
    return [*indexed(context, ref, value), *slips, *overlapping[:MAX_NEAR_VALUES]]


def _elsewhere(context: CheckContext, ref: ColumnRef, value: str) -> list[Stored]:
    """Where else it is, in or next to the query's tables, the nearest first."""
    profile = context.profile
    tables = [ref[0], *(table.name for table in context.query.tables())]
    tables += [fk.parent for fk in profile.foreign_keys if fk.table in tables]
    own = set(profile.column(ref).texts)

    def holds_the_same_things(stored: Stored) -> bool:
        """Japan among the suppliers' countries does not make a search for customers there wrong."""
        noun = spoken(stored.column).split()[-1]
        is_namesake = noun == spoken(ref[1]).split()[-1] and noun not in NAMING_WORDS
        overlap = own.intersection(profile.column((stored.table, stored.column)).texts)
        return is_namesake or len(overlap) > 0.2 * len(own)

    found = [
        stored
        for stored in profile.values.exactly(value)
        if stored.table in tables
        and plain(stored.value) == plain(value)
        and not holds_the_same_things(stored)
    ]
    return sorted(found, key=lambda stored: tables.index(stored.table))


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
