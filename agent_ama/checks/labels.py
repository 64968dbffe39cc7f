"""An answer of "employee 4" tells nobody anything, so a key is shown with its name."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import Finding, Subject
from agent_ama.checks.joining import add_joins, identifier
from agent_ama.sources.schema import Link, Table
from agent_ama.text import spoken, stems


def bare_key(subject: Subject) -> Iterator[Finding]:
    """Adds columns and never changes the rows."""
    query, select = subject.query, subject.query.tree
    outputs = query.outputs()
    asks_for_keys = stems(subject.brief.question) & {"id", "code", "key"}
    if not (subject.repairable and isinstance(select, exp.Select) and outputs) or asks_for_keys:
        return
    places = [query.place(output) for output in outputs]
    for output, place in zip(outputs, places, strict=True):
        column = output.unalias()
        owner = query.owner(column) if isinstance(column, exp.Column) else None
        if not (place and owner and owner.table):
            continue
        link = next((k for k in subject.profile.links if (k.table, *k.columns) == place), None)
        table = query.schema.table(link.parent) if link else owner.table
        if not table or table.primary_key != (link.parent_columns if link else (place[1],)):
            continue
        labels = _labels(table)
        # A key that reads as words already names its row.
        is_opaque = "id" in stems(place[1]) or subject.profile.contents(place).kind == "integer"
        if not (labels and is_opaque) or any((table.name, name) in places for name in labels):
            continue
        if link and any(source.table == table for source in query.sources(select)):
            continue
        alias = table.name if link else owner.alias
        edit = partial(_add_labels, subject, select, link, alias, labels)
        yield subject.mend(edit, f"Also select the name from {table.name}.", "")
        return


def _labels(table: Table) -> list[str]:
    named = {spoken(c.name): c.name for c in table.columns if stems(c.name) & {"name", "title"}}
    person = [named[part] for part in ("first name", "last name") if part in named]
    own = [name for name in named.values() if stems(name) <= {"name", "title"} | stems(table.name)]
    company = [name for name in named.values() if "company" in stems(name)]
    return person or own[:1] or company[:1]


def _add_labels(
    subject: Subject, select: exp.Select, link: Link | None, alias: str, labels: list[str]
) -> None:
    if link:
        add_joins(subject, select, [link])
    columns = [exp.column(identifier(subject, name), identifier(subject, alias)) for name in labels]
    select.select(*columns, copy=False)
