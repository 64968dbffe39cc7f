"""What each name in a query stands for, by SQL's rules of scope."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.sources.query import Query, Relation, within

_AGGREGATES_UNKNOWN_TO_SQLGLOT = {"total", "mean", "product", "every", "fsum", "geomean"}


class Scope:
    def __init__(self, query: Query) -> None:
        self.query = query
        # The node is kept beside its relations, so that its id cannot be used again.
        self._relations: dict[int, tuple[exp.Select, list[Relation]]] = {}
        self._starred: dict[tuple[int, str], exp.Column] = {}

    def relations(self, select: exp.Select) -> list[Relation]:
        if id(select) not in self._relations:
            clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
            found = [self.relation(clause.this) for clause in clauses if clause]
            self._relations[id(select)] = select, found
        return self._relations[id(select)][1]

    def relation(self, node: exp.Expr) -> Relation:
        if node.args.get("pivots") or node.args.get("joins"):
            return Relation(node.alias_or_name, node, None, None)
        inner = node.this.unnest() if isinstance(node, exp.Subquery | exp.Lateral) else None
        if isinstance(inner, exp.Query):
            return Relation(node.alias, node, None, inner)
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            return Relation(node.alias, node, None, None)
        cte = self.cte(node)
        return Relation(node.alias_or_name, node, None if cte else self.query.stored(node), cte)

    def cte(self, table: exp.Table) -> exp.Query | None:
        """The query of the CTE that a table's name means, if it means one."""
        for cte in reversed(visible_ctes(table)):
            if cte.alias.lower() == table.name.lower() and not table.db:
                query: exp.Query = cte.this.unnest()
                return query
        return None

    def columns(self, relation: Relation) -> list[exp.Identifier] | None:
        """None if they cannot be told from the query and the schema."""
        if renamed := self.renamed(relation):
            return renamed
        if relation.table:
            return [exp.to_identifier(c.name, quoted=True) for c in relation.table.columns]
        select = arms(relation.subquery)[0] if relation.subquery else None
        if not isinstance(select, exp.Select):
            return None
        names: list[exp.Identifier] = []
        for output in select.selects:
            if isinstance(output, exp.Alias):
                names.append(output.args["alias"])
            elif is_star(output):
                for inner in self.starred(output, select):
                    more = self.columns(inner)
                    if more is None or output.find(exp.Star) != exp.Star():  # It has an EXCLUDE.
                        return None
                    names += more
            elif isinstance(output, exp.Column):
                names.append(output.this)
        return names

    def renamed(self, relation: Relation) -> list[exp.Identifier]:
        return column_list(relation.node) or column_list(holder(relation.subquery))

    def starred(self, star: exp.Expr, select: exp.Select) -> list[Relation]:
        alias = star.text("table").lower()
        return [r for r in self.relations(select) if alias in ("", r.alias.lower())]

    def has(self, relation: Relation, name: str) -> bool:
        if relation.table and not self.renamed(relation):
            return relation.table.column(name) is not None
        return any(column.name.lower() == name.lower() for column in self.columns(relation) or ())

    def owner(self, column: exp.Expr) -> Relation | None:
        if not isinstance(column, exp.Column):
            return None
        for select in visible_selects(column):
            relations = self.relations(select)
            if column.table:
                found = [r for r in relations if r.alias.lower() == column.table.lower()]
            else:
                found = [r for r in relations if self.has(r, column.name)]
                if not found and _aliased(select, column):
                    return None
                found = found or [r for r in relations if self.columns(r) is None]
            if found:
                return found[0]
        return None

    def output(self, node: exp.Expr) -> exp.Expr | None:
        """The output of its own query that an alias or a position stands for."""
        query = node.find_ancestor(exp.Select, exp.SetOperation)
        if not query:
            return None
        is_sort_key = isinstance(node.parent, exp.Ordered) and node.parent.parent is query.args.get(
            "order"
        )
        if node.is_int and (is_sort_key or isinstance(node.parent, exp.Group | exp.Rollup)):
            before = query.selects[: int(node.to_py())]
            is_known = len(before) == node.to_py() and not any(map(is_star, before))
            return before[-1] if before and is_known else None
        if not isinstance(node, exp.Column) or node.table:
            return None
        clause = node.find_ancestor(exp.Having, exp.AggFunc, exp.Select)
        prefers_alias = isinstance(clause, exp.Having) and self.query.dialect != "sqlite"
        if is_sort_key or prefers_alias or not self.owner(node):
            return _aliased(query, node)
        return None

    def resolved(self, node: exp.Expr) -> exp.Expr:
        """Without its alias or brackets; for an alias or a position, the output that it means."""
        while isinstance(node, exp.Alias | exp.Paren):
            node = node.this
        output = self.output(node)
        return self.resolved(output) if output else node

    def groups(self, select: exp.Select) -> list[exp.Expr]:
        group = select.args.get("group")
        if not group:
            return []
        if not group.args.get("all") or group.expressions:
            return [self.resolved(key) for key in group.iter_expressions()]
        figures = {id(node) for node in (*aggregates(select), *select.find_all(exp.Window))}
        return [
            self.resolved(output)
            for output in select.selects
            if not any(
                id(part) in figures for n in output.walk() for part in self.resolved(n).walk()
            )
        ]

    def definition(self, node: exp.Expr) -> exp.Expr:
        """Follow aliases and the outputs of subqueries back to the expression they stand for."""
        node = node.unalias().unnest()
        return self.definition(behind) if (behind := self.behind(node)) else node

    def behind(self, node: exp.Expr) -> exp.Expr | None:
        """One step of that: the output that a name stands for, of its own query or a subquery."""
        if output := self.output(node):
            return output
        owner = self.owner(node)
        if not owner or not isinstance(owner.subquery, exp.Select):
            return None
        outputs = self.outputs(owner.subquery)
        for name, output in zip(self.renamed(owner) or outputs, outputs, strict=False):
            if name.alias_or_name.lower() == node.name.lower():
                return output
        return None

    def outputs(self, query: exp.Expr, names: Sequence[str] = ()) -> list[exp.Expr]:
        """With each `*` spelt out, as columns that are placed so that they can be traced.

        `names` are those of the result, which show what a USING or an EXCLUDE has left out.
        """
        select, found = arms(query)[0], []
        if not isinstance(select, exp.Select):
            return []
        for output in select.selects:
            if not is_star(output):
                found.append(output)
            for relation in self.starred(output, select) if is_star(output) else ():
                found += [self._placed(name, relation) for name in self.columns(relation) or ()]
        by_name = {output.alias_or_name.lower(): output for output in reversed(found)}
        if 0 < len(names) < len(found) and all(name.lower() in by_name for name in names):
            return [by_name[name.lower()] for name in names]
        return found

    def _placed(self, name: exp.Identifier, relation: Relation) -> exp.Column:
        key = (id(relation.node), name.name)
        if key not in self._starred:
            self._starred[key] = exp.column(name.copy(), relation.alias or None)
            self._starred[key].parent = relation.node.parent_select
        return self._starred[key]

    def stored(self, node: exp.Expr) -> ColumnRef | None:
        """The stored column that it is, with nothing in between."""
        owner = self.owner(node)
        column = owner.table.column(node.name) if owner and owner.table else None
        return (owner.table.name, column.name) if owner and owner.table and column else None

    def declared_type(self, node: exp.Expr) -> str:
        owner = self.owner(node)
        column = owner.table.column(node.name) if owner and owner.table else None
        return column.declared_type.upper() if column else ""

    def is_primary_key(self, node: exp.Expr) -> bool:
        owner = self.owner(node)
        key = owner.table.primary_key if owner and owner.table else ()
        return [name.lower() for name in key] == [node.name.lower()]


def _aliased(query: exp.Query, column: exp.Column) -> exp.Expr | None:
    for output in query.selects:
        if any(node is column for node in output.walk()):
            return None  # An output can name only those before it.
        if output.alias.lower() == column.name.lower():
            return output
    return None


def visible_selects(node: exp.Expr) -> Iterator[exp.Select]:
    """From the inside out. A subquery in WITH or FROM cannot see the query that it feeds."""
    feeds_next = False
    while parent := node.parent:
        if isinstance(parent, exp.Select):
            if not feeds_next:
                yield parent
            feeds_next = False
        elif isinstance(parent, exp.From | exp.Join) and node.arg_key == "this":
            feeds_next = isinstance(node, exp.Subquery)
        elif isinstance(parent, exp.With):
            feeds_next = True
        node = parent


def visible_ctes(node: exp.Expr) -> list[exp.CTE]:
    """The outermost first. Inside itself, a CTE's name means the CTE only after a UNION."""
    found: list[exp.CTE] = []
    start = node
    while True:
        if isinstance(node, exp.CTE) and node.parent:
            later = [part for arm in arms(node.this)[1:] for part in arm.walk()]
            own = [node] if any(part is start for part in later) else []
            found = node.parent.expressions[: node.index] + own + found
            node = node.parent.parent or node.parent
        elif clause := node.args.get("with_"):
            found = clause.expressions + found
        if not node.parent:
            return found
        node = node.parent


def arms(query: exp.Expr) -> list[exp.Expr]:
    """The queries that set operations combine, from left to right."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return arms(query.this) + arms(query.expression)
    return [query]


def holder(query: exp.Expr | None) -> exp.Expr | None:
    """The CTE or the bracket that gives a query its name."""
    while query and not query.args.get("alias"):
        query = query.parent
        if not isinstance(query, exp.CTE | exp.Subquery | exp.SetOperation):
            return None
    return query


def column_list(node: exp.Expr | None) -> list[exp.Identifier]:
    alias = node.args.get("alias") if node else None
    return list(alias.columns) if isinstance(alias, exp.TableAlias) else []


def is_star(output: exp.Expr) -> bool:
    return isinstance(output, exp.Star | exp.Column) and output.is_star


def aggregates(select: exp.Select) -> list[exp.Expr]:
    """Those that fold the rows of `select` into groups, each with its FILTER if it has one."""
    found = []
    for call in within(select, exp.Func):
        is_named = isinstance(call, exp.Anonymous) and (
            call.name.lower() in _AGGREGATES_UNKNOWN_TO_SQLGLOT
        )
        whole: exp.Expr = call
        wrappers = exp.Filter | exp.WithinGroup | exp.IgnoreNulls | exp.RespectNulls
        while isinstance(whole.parent, wrappers) and whole.arg_key == "this":
            whole = whole.parent
        is_window = isinstance(whole.parent, exp.Window) and whole.arg_key == "this"
        if (isinstance(call, exp.AggFunc) or is_named) and not is_window:
            found.append(whole)
    return found
