"""Approved questions: their parameters, and the query for other values of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from agent_ama.errors import AmaError, SourceError
from agent_ama.events import Result
from agent_ama.knowledge.library import Library
from agent_ama.knowledge.moving import brought_up_to_date
from agent_ama.knowledge.older_readings import (
    read_otherwise,
    why_it_may_differ,
    with_periods_as_dates,
)
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.splices import spliced
from agent_ama.store.format import FORMAT
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import counted, fold, spoken, topic_words

MAX_SIMILAR = 2


@dataclass(frozen=True)
class Parameter:
    """A value that the query filters by, with each stretch of the SQL that holds it."""

    name: str
    value: str
    is_text: bool
    is_pattern: bool
    spans: tuple[tuple[int, int], ...]
    look_up: tuple[str, str] | None
    """A table, and the SQL in it that the value must equal."""

    @property
    def default(self) -> str:
        return self.value.strip("%") if self.is_pattern else self.value


def fitted(kept: Kept[Saved], library: Library) -> tuple[Saved, list[str]]:
    """With this data's tables, and its relative periods moved on; and any notes."""
    saved = kept.item
    try:
        sql, timing, notes = brought_up_to_date(
            saved.sql, saved.timing, library.shape_then(kept), library.database
        )
    except SourceError:
        raise
    except AmaError as reason:
        raise unfit(kept, saved.sql, str(reason), library) from None
    return replace(saved, sql=sql, timing=timing), notes


def unfit(kept: Kept[Saved], sql: str, reason: str, library: Library) -> AmaError:
    saved, origin = kept.item, library.origin(kept)
    said = f"{saved.name}{f', saved on {origin},' if origin else ''} no longer fits the data"
    said += f": {reason.rstrip('.')}."
    if saved.format == 1:
        changes = changes_since(replace(saved, sql=sql), library.database)
        said += " It was saved by an earlier release, which read files in another way"
        said += f": {'; '.join(changes)}." if changes else "; /describe shows the columns now."
    return AmaError(f'{said} Ask "{saved.question}" again, and /save it anew.')


def changes_since(saved: Saved, database: Database) -> list[str]:
    """In how its columns and tables are read, if 0.2.0 saved it."""
    return read_otherwise(saved.sql, database) if saved.format == 1 else []


def notes_on_age(kept: Kept[Saved], result: Result, library: Library) -> list[str]:
    """For what an earlier release saved, and has now given this result."""
    saved, database, sql = kept.item, library.database, result.sql or ""
    if saved.format == FORMAT:
        return []
    is_as_asked = not library.origin(kept) and sql == with_periods_as_dates(saved.sql, database)
    asked = library.store.asking_of(saved) if is_as_asked else None
    changes = changes_since(replace(saved, sql=sql), database)
    return why_it_may_differ(changes, result, asked, database)


def parameters(saved: Saved, database: Database) -> list[Parameter]:
    """Those that the question names come first, then the others in the query's order."""
    if not (query := Query.parse(saved.sql, database.schema(), database.dialect)):
        return []
    found: dict[tuple[str, str], list[exp.Literal]] = {}
    literals = [node for node in query.tree.find_all(exp.Literal) if "start" in node.meta]
    for node in sorted(literals, key=lambda node: node.meta["start"]):
        if isinstance(test := _test_of(node), exp.Limit):
            found.setdefault(("rows", node.name), []).append(node)
        elif isinstance(test, exp.Predicate) and node.find_ancestor(
            exp.Where, exp.Having, exp.Join
        ):
            column = test.find(exp.Column)
            found.setdefault((spoken(column.name) if column else "value", node.name), []).append(
                node
            )
    filters = {id(node) for nodes in found.values() for node in nodes}
    for (_, value), nodes in found.items():
        # The same text as a label, or inside a CASE, must change with the filter.
        echoes = [n for n in literals if n.is_string and n.name == value and id(n) not in filters]
        nodes += echoes
        filters.update(map(id, echoes))
    made = [
        _parameter(query, name, nodes)
        for (name, v), nodes in found.items()
        if (name, v) != ("rows", "1")
    ]
    asked = f" {fold(saved.question)} "
    return sorted(made, key=lambda p: (p.name == "rows", f" {fold(p.default)} " not in asked))


def _test_of(node: exp.Literal) -> exp.Expr | None:
    parent = node.parent
    return parent.parent if isinstance(parent, exp.Cast | exp.Neg) else parent


def _parameter(query: Query, name: str, nodes: Sequence[exp.Literal]) -> Parameter:
    first, test, look_up = nodes[0], _test_of(nodes[0]), None
    if (
        isinstance(test, exp.EQ | exp.In)
        and len(columns := list(test.this.find_all(exp.Column))) == 1
        and (ref := query.column_ref(columns[0]))
    ):
        compared = test.this.copy()
        for column in compared.find_all(exp.Column):
            column.set("table", None)
        look_up = (ref[0], compared.sql(query.dialect))
    spans = tuple(
        (
            query.sql.rindex("-", 0, start) if isinstance(node.parent, exp.Neg) else start,
            node.meta["end"] + 1,
        )
        for node in nodes
        for start in [node.meta["start"]]
    )
    value = f"-{first.name}" if isinstance(first.parent, exp.Neg) else first.name
    return Parameter(
        name, value, first.is_string, isinstance(test, exp.Like | exp.ILike), spans, look_up
    )


def signature(saved: Saved, database: Database) -> str:
    return " ".join(
        [saved.name, *(f"[{p.name}: {p.default}]" for p in parameters(saved, database))]
    )


def bind(saved: Saved, values: Sequence[str], database: Database) -> tuple[str, list[str]]:
    """The query with `values` as typed literals, so that none can be read as SQL; and any notes."""
    wanted = parameters(saved, database)
    if len(values) > len(wanted):
        raise AmaError(
            f"{saved.name} takes {counted(len(wanted), 'value')}: {signature(saved, database)}. "
            "Put a value with spaces in quotes."
        )
    splices = []
    notes: list[str] = []
    for parameter, value in zip(wanted, values, strict=False):
        if parameter.is_text and value.isdecimal() and re.fullmatch(r"\d\d", parameter.default):
            value = value.zfill(2)  # A month, as strftime writes it.
        if parameter.is_text and parameter.look_up:
            value = _as_stored(value, parameter, database, notes)
        splices += [(*span, _literal(parameter, value, database)) for span in parameter.spans]
    return spliced(saved.sql, splices), notes


def _literal(parameter: Parameter, value: str, database: Database) -> str:
    if not parameter.is_text:
        if not re.fullmatch(r"-?([0-9]+|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]+)?", value):
            raise AmaError(f"The {parameter.name} must be a number, such as {parameter.default}.")
        number = value.replace(",", "")
        return f"({number})" if number.startswith("-") else number
    # As text, a date in another form would compare without complaint, and wrongly.
    shape = re.sub(r"\d", "0", parameter.default[:10])
    if shape.startswith("0000-00-00") and re.sub(r"\d", "0", value[:10]) != shape:
        raise AmaError(f"Write the {parameter.name} like {parameter.default}.")
    if parameter.is_pattern:
        value = parameter.value.replace(parameter.default, value, 1)
    return database.literal(value)


def _as_stored(value: str, parameter: Parameter, database: Database, notes: list[str]) -> str:
    assert parameter.look_up
    table, compared = parameter.look_up
    found = database.probe(
        f"SELECT DISTINCT {compared} FROM {database.quote(table)} "
        f"WHERE LOWER({compared}) = LOWER({database.literal(value)})"
    )
    spellings = [str(row[0]) for row in found.rows] if found else [value]
    if not spellings:
        notes.append(f"Nothing in {table} has the {parameter.name} '{value}'.")
    return spellings[0] if len(spellings) == 1 else value


def similar(question: str, saved: Sequence[Saved]) -> list[Saved]:
    asked = topic_words(question)

    def likeness(other: Saved) -> float:
        words = topic_words(other.question)
        is_named = topic_words(other.name) and topic_words(other.name) <= asked
        return len(asked & words) / (len(asked | words) or 1) + bool(is_named) / 2

    return [one for one in sorted(saved, key=likeness, reverse=True) if likeness(one) >= 1 / 3]
