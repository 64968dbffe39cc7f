"""Approved questions: their parameters, and the query for other values of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.errors import AmaError, QueryError
from agent_ama.query import Query
from agent_ama.sources.door import Database
from agent_ama.store import Saved
from agent_ama.text import counted, fold, spoken, topic_words

MAX_SIMILAR = 2


@dataclass(frozen=True)
class Parameter:
    """A value that the query filters by, with each stretch of the SQL that holds it."""

    name: str
    value: str
    is_text: bool
    is_pattern: bool
    spans: tuple[tuple[int, int], ...]
    place: tuple[str, str] | None

    @property
    def default(self) -> str:
        return self.value.strip("%") if self.is_pattern else self.value


def parameters(saved: Saved, database: Database) -> list[Parameter]:
    """Those that the question names come first, then the others in the query's order."""
    if not (query := Query.parse(saved.sql, database.schema(), database.dialect)):
        return []
    found: dict[tuple[str, str], list[exp.Literal]] = {}
    literals = [node for node in query.tree.find_all(exp.Literal) if "start" in node.meta]
    for node in sorted(literals, key=lambda node: node.meta["start"]):
        test = node.parent.parent if isinstance(node.parent, exp.Cast) else node.parent
        if isinstance(test, exp.Limit):
            found.setdefault(("rows", node.name), []).append(node)
        elif isinstance(test, exp.Predicate) and node.find_ancestor(
            exp.Where, exp.Having, exp.Join
        ):
            column = test.find(exp.Column)
            found.setdefault((spoken(column.name) if column else "value", node.name), []).append(
                node
            )
    made = [
        Parameter(
            name,
            value,
            nodes[0].is_string,
            isinstance(nodes[0].parent, exp.Like | exp.ILike),
            tuple((node.meta["start"], node.meta["end"] + 1) for node in nodes),
            query.place(nodes[0].parent.this)
            if isinstance(nodes[0].parent, exp.EQ | exp.In)
            else None,
        )
        for (name, value), nodes in found.items()
        if (name, value) != ("rows", "1")
    ]
    asked = f" {fold(saved.question)} "
    return sorted(
        made, key=lambda p: (p.name == "rows", p.is_text and f" {fold(p.default)} " not in asked)
    )


def signature(saved: Saved, database: Database) -> str:
    return " ".join(
        [saved.name, *(f"[{p.name}: {p.default}]" for p in parameters(saved, database))]
    )


def bind(saved: Saved, values: Sequence[str], database: Database) -> tuple[str, list[str]]:
    """The query with `values` as typed literals, so that none can be read as SQL; and any notes."""
    try:
        database.compile(saved.sql)
    except QueryError as error:
        raise AmaError(
            f"{saved.name} no longer fits the data, whose tables or columns have changed ({error}). "
            f'Ask "{saved.question}" again, and /save it anew.'
        ) from None
    wanted = parameters(saved, database)
    if len(values) > len(wanted):
        raise AmaError(
            f"{saved.name} takes {counted(len(wanted), 'value')}: {signature(saved, database)}. "
            "Put a value with spaces in quotes."
        )
    sql, splices = saved.sql, []
    notes: list[str] = []
    for parameter, value in zip(wanted, values, strict=False):
        if parameter.is_text and parameter.place:
            value = _as_stored(value, parameter.place, database, notes)
        splices += [(span, _literal(parameter, value, database)) for span in parameter.spans]
    for (start, end), text in sorted(splices, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql, notes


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


def _as_stored(value: str, place: tuple[str, str], database: Database, notes: list[str]) -> str:
    table, column = map(database.quote, place)
    found = database.probe(
        f"SELECT DISTINCT {column} FROM {table} WHERE LOWER({column}) = LOWER({database.literal(value)})"
    )
    spellings = [str(row[0]) for row in found.rows] if found else [value]
    if not spellings:
        notes.append(f"Nothing in {place[0]} has the {spoken(place[1])} '{value}'.")
    return spellings[0] if len(spellings) == 1 else value


def similar(question: str, saved: Sequence[Saved]) -> list[Saved]:
    asked = topic_words(question)

    def likeness(other: Saved) -> float:
        words = topic_words(other.question)
        is_named = topic_words(other.name) and topic_words(other.name) <= asked
        return len(asked & words) / (len(asked | words) or 1) + bool(is_named) / 2

    return [one for one in sorted(saved, key=likeness, reverse=True) if likeness(one) >= 1 / 3]
