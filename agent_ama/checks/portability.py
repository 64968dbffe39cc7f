"""Habits from SQLite, which models write best, that fail or mislead on other engines."""

from collections.abc import Iterator
from functools import partial

import sqlglot
from sqlglot import exp

from agent_ama.checks.finding import Finding, Subject
from agent_ama.checks.joining import identifier
from agent_ama.query import within

_MINDS_LETTER_CASE = ("duckdb", "postgres", "spark")


def unquoted_name(subject: Subject) -> Iterator[Finding]:
    """PostgreSQL reads a bare UnitPrice as unitprice; MySQL minds the case of a table's name."""
    query = subject.query
    if query.dialect not in ("postgres", "mysql"):
        return
    edits = []
    for source in (s for select in query.selects() for s in query.sources(select)):
        if source.table:
            edits.append((source.node, "this", source.table.bare_name))
    for column in query.tree.find_all(exp.Column):
        if (owner := query.owner(column)) and owner.table:
            if column.table and not owner.node.alias:
                edits.append((column, "table", owner.table.bare_name))
            if (found := owner.table.column(column.name)) and query.dialect == "postgres":
                edits.append((column, "this", found.name))
    for node, part, name in edits:
        meant, written = identifier(subject, name), node.args[part]
        folds = query.dialect == "postgres" and not written.args.get("quoted")
        if (written.name.lower() if folds else written.name) != name:
            yield subject.mend(partial(node.set, part, meant), f"Write {subject.text(meant)}.", "")


def sqlite_function(subject: Subject) -> Iterator[Finding]:
    """`strftime('%Y', day)`, which each engine spells in its own way."""
    query = subject.query
    for call in list(query.tree.find_all(exp.Anonymous)) if query.dialect != "sqlite" else ():
        column = call.find(exp.Column)
        if call.name.lower() != "strftime" or len(call.expressions) != 2 or not column:
            continue
        if subject.contents(column).kind == "date" and call.expressions[0].is_string:
            meant = sqlglot.parse_one(call.sql("sqlite"), "sqlite")
            hint = f"Use {subject.text(meant)}."
            yield subject.mend(partial(call.replace, meant), hint, "")


def pattern_on_date(subject: Subject) -> Iterator[Finding]:
    """`day LIKE '2020-07%'` needs the date as text."""
    for test in list(subject.query.tree.find_all(exp.Like, exp.ILike, exp.Substring)):
        if isinstance(test.this, exp.Column) and subject.is_typed_date(test.this):
            meant = exp.cast(test.this.copy(), "TEXT")
            yield subject.mend(partial(test.set, "this", meant), f"Use {subject.text(meant)}.", "")


def loose_grouping(subject: Subject) -> Iterator[Finding]:
    """`SELECT name ... GROUP BY id`. One id has one name, so grouping by both changes nothing."""
    query = subject.query
    for select in query.selects() if query.dialect != "sqlite" else ():
        if not (group := select.args.get("group")):
            continue
        keys = [query.definition(key) for key in group.expressions]
        fixed = {
            owner.alias
            for key in keys
            if isinstance(key, exp.Column)
            and (owner := query.owner(key))
            and _is_unique(subject, key)
        }
        for column in within(select, exp.Column):
            place = column.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Group, exp.Select)
            owner = query.owner(column)
            is_new = not column.is_star and column not in group.expressions
            if place is select and owner and owner.alias in fixed and is_new:
                edit = partial(group.append, "expressions", column.copy())
                yield subject.mend(edit, f"Also group by {subject.text(column)}.", "")


def _is_unique(subject: Subject, column: exp.Column) -> bool:
    place, held = subject.query.place(column), subject.contents(column)
    table = subject.query.schema.table(place[0]) if place else None
    return bool(place and table and (table.primary_key == (place[1],) or held.is_unique))


def case_sensitive_pattern(subject: Subject) -> Iterator[Finding]:
    """`LIKE '%tea%'` misses Green Tea, on an engine that minds letter case."""
    if subject.query.dialect not in _MINDS_LETTER_CASE:
        return
    if any(word in subject.brief.question.lower() for word in ("case", "capital")):
        return
    for test in list(subject.query.tree.find_all(exp.Like)):
        pattern = test.expression
        if not pattern.is_string or subject.contents(test.this).kind != "text":
            continue
        held, core = subject.contents(test.this), pattern.name.strip("%")
        misses = any(core.lower() in text.lower() and core not in text for text in held.texts)
        if core.lower() != core.upper() and (misses or not held.complete):
            meant = exp.ILike(**test.copy().args)
            caveat = f"Only '{core}' in exactly those capitals was looked for."
            yield subject.mend(partial(test.replace, meant), "Use ILIKE.", caveat)
