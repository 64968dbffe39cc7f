"""What a query asks of one column of dates, apart from all else that picks its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.sources.query import Query, Relation, conjuncts, within

ALIAS = "dated"


def date_tests(query: Query, day: exp.Column) -> str:
    """As SQL about the stored table of `day`, under the name `ALIAS`. Empty if there are none."""
    ref, relation = query.stored_column(day), query.owner(day)
    if not (ref and relation):
        return ""
    scopes = _scopes(query, day.parent_select, relation, ref)
    return " AND ".join(f"({test})" for scope in scopes if (test := scope.tests()))


@dataclass(frozen=True)
class _Scope:
    """A SELECT, with the relation by which the dates come into it."""

    query: Query
    select: exp.Select
    dated: Relation
    ref: tuple[str, str]

    def tests(self) -> str:
        terms = list(self._terms())
        bounds = self._bounds(terms)
        kept = [sql for term in terms if (sql := self._on_dates(term, bounds))]
        tests = " AND ".join(kept)
        if not bounds:
            return tests
        sources = ", ".join(node.sql(self.query.dialect) for node in bounds.values())
        return tests and f"EXISTS (SELECT 1 FROM {sources} WHERE {tests})"

    def _terms(self) -> Iterator[exp.Expr]:
        yield from conjuncts(self.select.args.get("where"))
        for join in self.select.args.get("joins") or ():
            if not join.side or join.this is self.dated.node:
                yield from conjuncts(join.args.get("on"))

    def _columns(self, node: exp.Expr) -> list[exp.Column]:
        return [c for c in node.find_all(exp.Column) if c.parent_select is self.select]

    def _is_the_date(self, column: exp.Column) -> bool:
        owner = self.query.owner(column)
        is_dated = owner is not None and owner.node is self.dated.node
        return is_dated and self.query.stored_column(column) == self.ref

    def _bounds(self, terms: Sequence[exp.Expr]) -> dict[str, exp.Expr]:
        """What the date is compared with, such as a CTE that holds a cutoff, or a calendar."""
        owners = (
            self.query.owner(column)
            for term in terms
            for test in term.find_all(exp.Predicate)
            if any(map(self._is_the_date, self._columns(test)))
            for column in self._columns(test)
        )
        return {one.alias: one.node for one in owners if one and one.node is not self.dated.node}

    def _on_dates(self, term: exp.Expr, bounds: dict[str, exp.Expr]) -> str:
        """Of `day < x AND region = y OR status = z`, the first test. Most rows are cut by it."""
        term = term.unnest() if isinstance(term, exp.Paren) else term
        if isinstance(term, exp.And | exp.Or):
            parts = [sql for part in term.flatten() if (sql := self._on_dates(part, bounds))]
            return f"({f' {term.key.upper()} '.join(parts)})" if parts else ""
        columns = self._columns(term)
        owners = [self.query.owner(c) for c in columns if not self._is_the_date(c)]
        if not (columns and all(owner and owner.alias in bounds for owner in owners)):
            return ""
        copy = term.copy()
        twins = list(copy.find_all(exp.Column))
        for column, twin in zip(term.find_all(exp.Column), twins, strict=True):
            if column.parent_select is self.select and self._is_the_date(column):
                twin.set("table", exp.to_identifier(ALIAS))
                twin.set("this", exp.to_identifier(self.ref[1], quoted=True))
        return f"({copy.sql(self.query.dialect)})"


def _scopes(
    query: Query, select: exp.Select | None, dated: Relation, ref: tuple[str, str]
) -> Iterator[_Scope]:
    """That of the stored table, then those through which its rows go on to the result."""
    if not select:
        return
    yield _Scope(query, select, dated, ref)
    for outer in query.selects():
        readers = [one for one in query.relations(outer) if one.subquery is select]
        if readers and outer is not select and _gives_rows(outer, query):
            yield from _scopes(query, outer, readers[0], ref)
            return


def _gives_rows(select: exp.Select, query: Query) -> bool:
    """Not one that only works out a value for a test, such as the latest date."""
    is_a_value = select.find_ancestor(exp.Where, exp.Having) is not None
    is_one_row = not select.args.get("group") and bool(within(select, exp.AggFunc))
    return select is query.tree or not (is_a_value or is_one_row or select.args.get("limit"))
