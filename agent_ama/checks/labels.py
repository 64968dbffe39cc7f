"""Results that are true but do not say who or what they are about. These checks only add names."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import Finding, Subject
from agent_ama.checks.joining import add_joins, identifier
from agent_ama.query import Source
from agent_ama.sources.schema import Link, Table
from agent_ama.text import NAMING_WORDS, is_own_name, spoken, stems


def nameless_extreme(subject: Subject) -> Iterator[Finding]:
    """The question is "which is the longest?" and the query returns only the length."""
    query, select = subject.query, subject.query.tree
    asks_which = re.match(r"\W*(which|who)\b", subject.brief.question, re.IGNORECASE)
    if not (asks_which and subject.repairable and isinstance(select, exp.Select)):
        return
    extreme = select.selects[0].unalias()
    plain = len(select.selects) == 1 and not any(map(select.args.get, ("group", "having", "order")))
    if not (
        plain and isinstance(extreme, exp.Max | exp.Min) and isinstance(extreme.this, exp.Column)
    ):
        return
    owner = query.owner(extreme.this)
    if owner and owner.table and (labels := _labels(owner.table)):

        def rank_instead() -> None:
            select.set(
                "expressions", [*_columns(subject, owner.alias, labels), extreme.this.copy()]
            )
            key = exp.Ordered(
                this=extreme.this.copy(), desc=isinstance(extreme, exp.Max), nulls_first=False
            )
            select.order_by(key, copy=False).limit(1, copy=False)

        yield subject.mend(rank_instead, f"Also select the name from {owner.table.name}.", "")


def unnamed_row(subject: Subject) -> Iterator[Finding]:
    """An answer of "employee 4", or of a first name alone, gets the whole name beside it."""
    query, select = subject.query, subject.query.tree
    outputs = query.outputs()
    is_particular = stems(subject.brief.question) & {
        "id",
        "code",
        "key",
        "first",
        "last",
        "surname",
    }
    if not (subject.repairable and isinstance(select, exp.Select) and outputs) or is_particular:
        return
    places = [query.place(output) for output in outputs]
    for output, place in zip(outputs, places, strict=True):
        column = output.unalias()
        owner = query.owner(column) if isinstance(column, exp.Column) else None
        if not (place and owner and (found := _row_behind(subject, select, owner, place))):
            continue
        table, link = found
        if missing := [name for name in _labels(table) if (table.name, name) not in places]:
            edit = partial(
                _add, subject, select, link, table.bare_name if link else owner.alias, missing
            )
            yield subject.mend(edit, f"Also select the name from {table.name}.", "")
            return


def _row_behind(
    subject: Subject, select: exp.Select, owner: Source, place: tuple[str, str]
) -> tuple[Table, Link | None] | None:
    """The table in which `place` picks out one row, and the link to it if it must be joined."""
    if not owner.table:
        return None
    if place[1] in _labels(owner.table):
        # Grouped or made distinct, a first name may stand for several people.
        keys = [
            subject.query.place(key) for key in getattr(select.args.get("group"), "expressions", ())
        ]
        by_row = (place[0], *owner.table.primary_key) in keys
        merged = select.args.get("distinct") or (keys and not by_row)
        return None if merged else (owner.table, None)
    if "id" not in stems(place[1]):
        return None
    if owner.table.primary_key == (place[1],):
        return owner.table, None
    link = next(
        (link for link in subject.profile.links if (link.table, *link.columns) == place), None
    )
    parent = subject.query.schema.table(link.parent) if link else None
    joined = any(source.table == parent for source in subject.query.sources(select))
    if not (link and parent) or joined:
        return None
    is_unique = subject.profile.contents((parent.name, link.parent_columns[0])).is_unique
    return (parent, link) if is_unique or parent.primary_key == link.parent_columns else None


def _labels(table: Table) -> list[str]:
    named = {spoken(c.name): c.name for c in table.columns if stems(c.name) & NAMING_WORDS}
    person = [named[part] for part in ("first name", "last name") if part in named]
    own = [name for name in named.values() if is_own_name(name, table.bare_name)]
    company = [name for name in named.values() if "company" in stems(name)]
    return person or own[:1] or company[:1]


def _columns(subject: Subject, alias: str, names: list[str]) -> list[exp.Column]:
    return [exp.column(identifier(subject, name), identifier(subject, alias)) for name in names]


def _add(
    subject: Subject, select: exp.Select, link: Link | None, alias: str, names: list[str]
) -> None:
    if link:
        add_joins(subject, select, [link])
    select.select(*_columns(subject, alias, names), copy=False)
    if select.args.get("group") and subject.query.dialect != "sqlite":
        select.group_by(*_columns(subject, alias, names), copy=False)
