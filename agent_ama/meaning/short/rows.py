"""The rows of one table, with the joins and filters that a query needs.

A table that it points at is joined so that no row is lost. One that points at it is only asked
whether it has a match, so that no row is repeated; unless its own columns are to be shown.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.expressions import to_sql
from agent_ama.meaning.short.routes import Step
from agent_ama.meaning.short.scope import ROWS, Scope, ref_of, tables_in
from agent_ama.meaning.short.syntax import AGGREGATES, arguments, call, function_of, per
from agent_ama.sources.collations import key_matches
from agent_ama.sources.query import conjuncts
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import spoken


class Rows:
    """Joins are made as columns are asked for. Rows with no match in `required` are left out.

    With `outer`, these are the rows of an EXISTS, which can see the tables in `aliases`.
    """

    def __init__(
        self,
        scope: Scope,
        table: str,
        *,
        is_alone: bool = False,
        required: Collection[str] = (),
        outer: "Rows | None" = None,
        aliases: dict[object, str] | None = None,
    ) -> None:
        self.scope, self.table, self._is_alone = scope, table, is_alone
        self._required, self._outer = required, outer
        self._taken: set[str] = outer._taken if outer else set()
        self._aliases: dict[object, str] = dict(aliases or {})
        self._own: set[str] = set()
        self._optional: set[str] = set()
        self._sources: list[str] = []
        self._tests: list[str] = []
        if not outer:
            source = self._add(table, table)
            self._sources.append(scope.database.quote(table) if is_alone else source)

    def clauses(self) -> str:
        where = f" WHERE {' AND '.join(self._tests)}" if self._tests else ""
        return f"FROM {' '.join(self._sources)}{where}"

    def sql(self, node: exp.Expr) -> str:
        return to_sql(node, self.scope, self._leaf)

    def keep(self, tests: Sequence[exp.Expr]) -> None:
        self._tests += self._all_of(tests)

    def test(self, node: exp.Expr) -> str:
        return " AND ".join(self._all_of(list(conjuncts(node))))

    def _all_of(self, tests: Sequence[exp.Expr]) -> list[str]:
        """Tests of one other table must all be passed by the same row of it."""
        own, by_step = [], defaultdict(list)
        for test in (test.unnest() if isinstance(test, exp.Paren) else test for test in tests):
            step = self._first_repeating_step(test)
            if isinstance(test, exp.Or) and step and not self._is_behind(test, step):
                own.append(f"({' OR '.join(map(self.test, test.flatten()))})")
            elif step:
                by_step[step].append(test)
            else:
                own.append(f"({self.sql(test)})" if isinstance(test, exp.Or) else self.sql(test))
        return [*own, *(self._exists(step, theirs) for step, theirs in by_step.items())]

    def _first_repeating_step(self, test: exp.Expr) -> Step | None:
        routes = (self.scope.routes.between(self.table, table) for table in tables_in(test))
        new = (step for route in routes for step in route if step.end not in self._aliases)
        return None if self._outer else next((step for step in new if step.repeats), None)

    def _is_behind(self, test: exp.Expr, step: Step) -> bool:
        return all(step in self.scope.routes.between(self.table, t) for t in tables_in(test))

    def _exists(self, step: Step, tests: Sequence[exp.Expr]) -> str:
        self._alias(step.start)
        inner = Rows(self.scope, self.table, outer=self, aliases=self._aliases)
        inner.keep(tests)
        return f"EXISTS (SELECT 1 {inner.clauses()})"

    def _has(self, subject: exp.Expr, rows: exp.Expr, *tests: exp.Expr) -> str:
        (table,), (other,) = tables_in(subject.copy()), tables_in(rows.copy())
        inner = Rows(self.scope, table, outer=self, aliases={table: self._alias(table)})
        inner._alias(other)
        inner.keep([term for test in tests for term in conjuncts(test)])
        return f"EXISTS (SELECT 1 {inner.clauses()})"

    def _leaf(self, node: exp.Expr) -> str | None:
        if function_of(node) == "HAS":
            return self._has(*node.expressions)
        if function_of(node) in AGGREGATES and per(node):
            return self._figure_of_its_group(node)
        if not (ref := ref_of(node)):
            return None
        name = ROWS if ref[1] == ROWS else self.scope.database.quote(ref[1])
        if self._is_alone:
            return name
        via = node.meta["via"]
        return f"{self._looked_up(via) if via else self._alias(ref[0])}.{name}"

    def _alias(self, table: str) -> str:
        for step in self.scope.routes.between(self.table, table):
            if step.end not in self._aliases:
                self._join(step)
        return self._aliases[table]

    def _join(self, step: Step) -> None:
        link, routes = step.link, self.scope.routes
        source = self._add(step.end, step.end)
        match = self._match(link, self._aliases[link.table], self._aliases[link.parent])
        if step.rival:
            self.scope.doubts.append(
                f"There are two ways from {spoken(step.start)} to {spoken(step.end)}. This goes "
                f"by {spoken(link.columns[0])}, and not by {spoken(step.rival.columns[0])}."
            )
        if self._outer and step.start not in self._own:
            self._sources.append(f"CROSS JOIN {source}" if self._sources else source)
            self._tests.append(match)
        else:
            is_needed = any(step in routes.between(self.table, t) for t in self._required)
            is_optional = step.is_up and not (is_needed or self._outer)
            is_optional = is_optional and (
                step.start in self._optional or not self.scope.always_matches(link)
            )
            self._optional |= {step.end} if is_optional else set()
            self._sources.append(f"{'LEFT JOIN' if is_optional else 'JOIN'} {source} ON {match}")
        self._own.add(step.end)

    def _looked_up(self, link: ForeignKey) -> str:
        if link not in self._aliases:
            child, source = self._alias(link.table), self._add(link, link.parent)
            if not self._sources:
                raise ShortQueryError("That is too tangled for me. Ask it in two steps.")
            match = self._match(link, child, self._aliases[link])
            self._sources.append(f"LEFT JOIN {source} ON {match}")
        return self._aliases[link]

    def _figure_of_its_group(self, node: exp.Expr) -> str:
        """In `pay > AVG(pay PER team)`, each row meets the average of its own team."""
        if node not in self._aliases:
            keys, figure = per(node), call(function_of(node), *arguments(node))
            items = [key.as_(f"key_{n}") for n, key in enumerate(keys)]
            select = exp.Select(expressions=[*items, figure.as_("figure")])
            select.meta["is_by_value"] = True
            self._aliases[node] = alias = self._new_alias("g")
            tests = (f"{alias}.key_{n} = {self.sql(key)}" for n, key in enumerate(keys))
            match, groups = " AND ".join(tests), self.scope.subquery(select, self.scope)
            self._sources.append(f"LEFT JOIN ({groups}) {alias} ON {match}")
        return f"{self._aliases[node]}.figure"

    def _match(self, link: ForeignKey, child: str, parent: str) -> str:
        database = self.scope.database
        return key_matches(database, link, lambda name: f"{child}.{database.quote(name)}", parent)

    def _add(self, known_as: object, table: str) -> str:
        initial = self.scope.model.table(table).table.bare_name[0].lower()
        self._aliases[known_as] = self._new_alias(initial if "a" <= initial <= "z" else "t")
        return f"{self.scope.database.quote(table)} {self._aliases[known_as]}"

    def _new_alias(self, letter: str) -> str:
        numbered = (f"{letter}{n}" for n in range(2, len(self._taken) + 3))
        alias = next(one for one in (letter, *numbered) if one not in self._taken)
        self._taken.add(alias)
        return alias


def rows_for(
    scope: Scope,
    table: str,
    shown: Sequence[exp.Expr],
    tests: Sequence[exp.Expr],
    required: Collection[str] = (),
) -> Rows:
    """`shown` is all that will be asked of them, and `tests` are what they must pass."""
    nodes = [one for node in (*shown, *tests) for one in node.walk()]
    joins = (
        function_of(n) == "HAS" or (function_of(n) and per(n)) or (ref_of(n) and n.meta["via"])
        for n in nodes
    )
    is_alone = set(tables_in(*shown, *tests)) <= {table} and not any(joins)
    strict = (test for test in tests if not test.find(exp.Is, exp.Or, exp.Coalesce, exp.Case))
    return Rows(scope, table, is_alone=is_alone, required={*required, *tables_in(*strict)})
