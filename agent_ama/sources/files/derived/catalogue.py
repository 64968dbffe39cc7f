"""The open tables, to which derived ones are added as views."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import duckdb

from agent_ama.sources.dialects import DUCKDB
from agent_ama.sources.files.types.conversion import HIDDEN_ROW, TEXT_SUFFIX
from agent_ama.sources.schema import Caveat, Column, ForeignKey, Schema, Table, is_named
from agent_ama.vocabulary.names import name_hints

quoted = DUCKDB.quoted
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL\(.*\)")


def is_number(column: Column) -> bool:
    return bool(_NUMBER.fullmatch(column.declared_type))


def is_figure(column: Column) -> bool:
    """A number that is no id and no year."""
    is_a_name = name_hints(column.name).is_key or name_hints(column.name).is_period
    return is_number(column) and not is_a_name


def is_date(column: Column) -> bool:
    return column.declared_type.startswith(("DATE", "TIMESTAMP"))


def is_added(table: Table, name: str) -> bool:
    """Whether the column is the reader's own: the text beside a figure, or a hidden row's mark."""
    is_text = name.endswith(TEXT_SUFFIX) and table.column(name.removesuffix(TEXT_SUFFIX))
    return bool(is_text) or name == HIDDEN_ROW


def origins_of(table: Table, name: str) -> tuple[tuple[str, str], ...]:
    column = table.column(name)
    return (column.origins or ((table.name, column.name),)) if column else ()


def free_name(wanted: Sequence[str], taken: Iterable[str]) -> str:
    used = {name.lower() for name in taken}
    numbered = (f"{wanted[-1]}_{number}" for number in count(2))
    return next(name for name in chain(wanted, numbered) if name.lower() not in used)


def carried_over(source: Table, names: Sequence[str]) -> list[Caveat]:
    """The caveats of a table, for one made from it that has only these of its columns."""
    lost = [column.name for column in source.columns if column.name not in names]
    kept = []
    for caveat in source.caveats:
        columns = tuple(name for name in caveat.columns if name in names)
        if columns or not caveat.columns:
            can_test = not any(is_named(name, caveat.condition) for name in lost)
            condition = caveat.condition if can_test else ""
            kept.append(replace(caveat, columns=columns, condition=condition))
    return kept


@dataclass
class Outcome:
    """Every table, and the statements that make the derived ones again."""

    tables: dict[str, Table]
    statements: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Catalogue:
    """`files` holds the file of each table to derive from; `unread` are files that did not open."""

    def __init__(
        self,
        db: duckdb.DuckDBPyConnection,
        schema: Schema,
        files: Mapping[str, Path],
        unread: Sequence[Path],
    ) -> None:
        self.db, self.files, self.unread = db, files, unread
        self.is_out_of_time = False
        self._read = schema
        self.outcome = Outcome({table.name: table for table in schema.tables})

    def __getitem__(self, name: str) -> Table:
        return self.outcome.tables[name]

    def candidates(self) -> list[Table]:
        """The tables of data from files, and those made from them so far."""
        tables = (table for table in self.outcome.tables.values() if not table.describes)
        return [t for t in tables if t.name in self.files or not self._read.table(t.name)]

    def fetch(self, sql: str) -> list[Any]:
        if self.is_out_of_time:
            raise TimeoutError
        return self.db.execute(sql).fetchall()

    def stop(self) -> None:
        """Called from another thread."""
        self.is_out_of_time = True
        self.db.interrupt()

    def free_name(self, *wanted: str) -> str:
        return free_name(wanted, self.outcome.tables)

    def add(self, table: Table, select: str) -> None:
        """Only for `reconciling`. The types of its columns are filled in."""
        self._define(table, f"CREATE OR REPLACE VIEW {quoted(table.name)} AS {select}")

    def retype(self, name: str, types: Mapping[str, str]) -> None:
        ((statement,),) = self.db.execute(
            "SELECT sql FROM duckdb_views() WHERE view_name = ? AND database_name = 'memory'",
            [name],
        ).fetchall()
        select = re.split(r" AS (?=SELECT|FROM|\()", statement, maxsplit=1)[1].rstrip("; \n")
        casts = ", ".join(f"{quoted(c)}::{kind} AS {quoted(c)}" for c, kind in types.items())
        self._define(
            self[name],
            f"CREATE OR REPLACE VIEW {quoted(name)} AS SELECT * REPLACE ({casts}) FROM ({select})",
        )

    def _define(self, table: Table, statement: str) -> None:
        self.db.execute(statement)
        described = self.db.execute(f"FROM {quoted(table.name)} LIMIT 0").description
        types = {name: str(kind) for name, kind, *_ in described}
        columns = tuple(replace(c, declared_type=types[c.name]) for c in table.columns)
        self.outcome.tables[table.name] = replace(table, columns=columns)
        self.outcome.statements.append(statement)

    def change(self, name: str, **fields: Any) -> None:
        self.outcome.tables[name] = replace(self[name], **fields)

    def warn(self, name: str, *caveats: Caveat) -> None:
        self.change(name, caveats=(*self[name].caveats, *caveats))

    def hint(self, name: str, text: str, *others: str) -> None:
        """No stored value may be in it, since it reaches the model under `--private` too."""
        self.change(name, hints=(*self[name].hints, Caveat(text, others=others)))

    def tell(self, note: str) -> None:
        self.outcome.notes.append(note)

    def restore(self, outcome: Outcome) -> None:
        for statement in outcome.statements:
            self.db.execute(statement)
        self.outcome = outcome

    def schema(self) -> Schema:
        return replace(
            self._read,
            tables=tuple(self.outcome.tables.values()),
            foreign_keys=(*self._read.foreign_keys, *self.outcome.foreign_keys),
            notes=(*self._read.notes, *self.outcome.notes),
        )
