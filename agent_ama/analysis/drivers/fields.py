"""The stored columns within reach of an answer's rows: in its tables, and where their keys lead."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from sqlglot import exp

from agent_ama.analysis.drivers.subject import Subject
from agent_ama.corrections import ColumnRef
from agent_ama.events import Result
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.scope import aggregates
from agent_ama.meaning.subqueries import alias_of, expanded, ungrouped
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.profiler import Profile
from agent_ama.shape import Field
from agent_ama.sources.collations import key_matches
from agent_ama.sources.query import Query, Relation
from agent_ama.sources.schema import ForeignKey, Table

MAX_LINKS = 4
Reference = Callable[[str], exp.Expr]


@dataclass(frozen=True)
class Source:
    """A table, of which `columns` are in reach. `sql` gives one as `Fields.rows` must be told it.

    `via` is the key that was followed to it, if the answer's query does not read it.
    """

    table: Table
    columns: tuple[str, ...]
    sql: Callable[[str], str]
    via: ForeignKey | None = None


class Fields:
    """The answer's own query is wrapped whole, so that no added join can change its meaning."""

    def __init__(self, subject: Subject, profile: Profile) -> None:
        self.subject, self.profile, self.database = subject, profile, profile.database
        self.model = model_of(profile)
        self._exposed: dict[exp.Expr, str] = {}
        self._joins: dict[str, str] = {}

    def expose(self, node: exp.Expr) -> str:
        """An expression of the answer's query, as it is called outside."""
        if not node.find(exp.Column):
            return node.sql(self.database.dialect)
        node = expanded(self.subject.scope, node)
        name = self._exposed.setdefault(node, f"c{len(self._exposed) + 1}")
        return f"r.{name}"

    def rows(self, columns: Sequence[str], conditions: Sequence[str]) -> str:
        """A query of the answer's rows, with just the joins that these pieces of SQL need."""
        select = f"SELECT {', '.join(columns)}"
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        joins = ""
        for alias, join in reversed(self._joins.items()):
            if re.search(rf"\b{alias}\.", select + where + joins):
                joins = join + joins
        used = set(re.findall(r"\br\.(c\d+)", select + where + joins))
        outputs = [exp.alias_(node, name) for node, name in self._exposed.items() if name in used]
        inner = ungrouped(
            self.subject.scope, self.subject.select, outputs or [exp.alias_("1", "c0")]
        )
        return f"{select} FROM ({inner.sql(self.database.dialect, comments=False)}) r{joins}{where}"

    @cached_property
    def figure(self) -> Field:
        """What the answer's figure is, and so how it is written."""
        sql, name = self.subject.total_sql(), self.subject.name
        query = Query.parse(sql, self.profile.schema, self.database.dialect)
        return shape_of(described(Result(sql, (name,), (), 0), query, self.model)).fields[0]

    def held(self, table: Table, column: str) -> ColumnProfile:
        return self.profile.held(table, column)

    def stored_in(self, node: exp.Expr) -> set[ColumnRef]:
        """The stored columns that an expression of the answer's query is worked out from."""
        query, found = self.subject.scope.query, set()
        for column in node.find_all(exp.Column):
            if not column.parent_select:  # A copy, whose names cannot be looked up as it is.
                (column := column.copy()).parent = self.subject.select
            if ref := query.stored_column(column):
                found.add(ref)
            elif not isinstance(source := query.source(column), exp.Column):
                found |= self.stored_in(source)
        return found

    def kinds_in(self, node: exp.Expr) -> set[str]:
        tables = ((self.profile.schema.table(table), name) for table, name in self.stored_in(node))
        return {self.held(table, name).kind for table, name in tables if table}

    def types_in(self, node: exp.Expr) -> set[str]:
        tables = ((self.profile.schema.table(table), name) for table, name in self.stored_in(node))
        columns = (table.column(name) for table, name in tables if table)
        return {column.declared_type.lower() for column in columns if column}

    @cached_property
    def sources(self) -> list[Source]:
        """The query's own tables, then those that their keys lead to, the nearest first."""
        found = [
            Source(table, columns, cache(partial(self._exposed_column, reference)))
            for table, columns, reference in self._read_by(self.subject.select)
        ]
        level = found = [self._made_whole(source) for source in found]
        for _ in range(MAX_LINKS):
            seen = {source.table.name for source in found}
            level = [
                p for source in level for p in self._parents(source) if p.table.name not in seen
            ]
            found = found + level
        return found

    def _made_whole(self, source: Source) -> Source:
        """A table of which a subquery gives the key, but not every column, is joined again."""
        table, key = source.table, source.table.primary_key
        if len(source.columns) < len(table.columns) and key and {*key} <= {*source.columns}:
            return self._joined(source, table, ForeignKey(table.name, key, table.name, key))
        return source

    def _exposed_column(self, reference: Reference, name: str) -> str:
        return self.expose(reference(name))

    def _read_by(self, select: exp.Select) -> Iterator[tuple[Table, tuple[str, ...], Reference]]:
        scope = self.subject.scope
        for relation in scope.relations(select):
            inner, outside = relation.subquery, partial(_column_of, relation)
            if relation.table and not scope.renamed(relation):
                yield relation.table, tuple(c.name for c in relation.table.columns), outside
            elif isinstance(inner, exp.Select) and not scope.renamed(relation):
                if aggregates(inner) or inner.args.get("group") or inner.args.get("distinct"):
                    yield from self._passed_on(inner, relation)
                else:
                    for table, columns, inside in self._read_by(inner):
                        yield table, columns, cache(partial(_widened, inner, inside, relation))

    def _passed_on(
        self, inner: exp.Select, relation: Relation
    ) -> Iterator[tuple[Table, tuple[str, ...], Reference]]:
        """Only its outputs can be had of a query that groups: another would change the groups."""
        query, names = self.subject.scope.query, dict[str, dict[str, exp.Expr]]()
        for output in inner.selects:
            if not output.is_star and (ref := query.stored_column(output)):
                name = output.args.get("alias") or output.this
                column = exp.Column(this=name.copy(), table=alias_of(relation))
                names.setdefault(ref[0], {})[ref[1]] = column
        for name, columns in names.items():
            if table := query.schema.table(name):
                yield table, tuple(columns), columns.__getitem__

    def _parents(self, source: Source) -> Iterator[Source]:
        for key in self.profile.foreign_keys:
            parent = self.profile.schema.table(key.parent)
            if parent and key.table == source.table.name and {*key.columns} <= {*source.columns}:
                yield self._joined(source, parent, key)

    def _joined(self, source: Source, parent: Table, key: ForeignKey) -> Source:
        alias, quote = f"t{len(self._joins) + 1}", self.database.quote
        on = key_matches(self.database, key, source.sql, alias)
        self._joins[alias] = f" LEFT JOIN {quote(parent.name)} {alias} ON {on}"
        names = tuple(column.name for column in parent.columns)
        own = dict(zip(key.parent_columns, key.columns, strict=True))

        def sql(name: str) -> str:
            """The key itself is known without the join."""
            return source.sql(own[name]) if name in own else f"{alias}.{quote(name)}"

        return Source(parent, names, sql, key)


def _column_of(relation: Relation, name: str) -> exp.Expr:
    return exp.Column(this=exp.to_identifier(name, quoted=True), table=alias_of(relation))


def _widened(inner: exp.Select, inside: Reference, relation: Relation, name: str) -> exp.Expr:
    """A column that a subquery leaves out is added to it."""
    alias = f"ama_{len(list(inner.root().find_all(exp.Alias)))}"
    inner.select(exp.alias_(inside(name), alias, quoted=True), copy=False)
    return _column_of(relation, alias)
