"""Follow a result down to the query that grouped its records, and lift that query out."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.errors import AmaError
from agent_ama.events import Cell, Row
from agent_ama.meaning.scope import Scope, aggregates, arms, is_star
from agent_ama.meaning.subqueries import bracketed
from agent_ama.sources.query import Relation
from agent_ama.sources.read_only import Database
from agent_ama.wording.names import RANKINGS


@dataclass(frozen=True)
class Level:
    """One query on the way down. The last has the `figures`: the aggregates that are shown."""

    select: exp.Select
    below: Relation | None
    figures: list[exp.Expr]


def refusal(reason: str, step: str = "Ask in words for the rows that you want.") -> AmaError:
    return AmaError(f"The records behind this cannot be listed exactly, because {reason}. {step}")


def trace(
    scope: Scope, select: exp.Select, shown: list[exp.Expr], *, is_narrowed: bool
) -> list[Level]:
    """Empty if nothing is grouped. `is_narrowed` is whether only some of its rows are wanted."""
    shown = [*shown, *_through_aliases(scope, shown)]
    is_narrowed = is_narrowed or is_limited(select)
    figures = [f for f in aggregates(select) if any(_holds(output, f) for output in shown)]
    _refuse_figures_of_other_rows(shown, figures, is_narrowed=is_narrowed)
    distinct = select.args.get("distinct")
    if select.args.get("group") or aggregates(select) or (distinct and not distinct.args.get("on")):
        return [Level(select, None, figures)]
    is_narrowed = is_narrowed or bool(select.args.get("where") or select.args.get("joins"))
    return _through_subqueries(scope, select, shown, is_narrowed=is_narrowed)


def _refuse_figures_of_other_rows(
    shown: list[exp.Expr], figures: list[exp.Expr], *, is_narrowed: bool
) -> None:
    for node in (node for output in shown for node in output.walk()):
        if any(_holds(figure, node) for figure in figures):
            continue
        if isinstance(node, exp.Select):
            step = "Ask for one of its figures alone, then try /rows."
            raise refusal("it has a figure that comes from a query of its own", step)
        is_rank = isinstance(node.this, (*RANKINGS, exp.Ntile))
        if isinstance(node, exp.Window) and is_narrowed and not is_rank:
            step = "Ask for the plain figure, without the share, change or running total."
            raise refusal("it has a figure that is worked out from other rows too", step)


def _through_subqueries(
    scope: Scope, select: exp.Select, shown: list[exp.Expr], *, is_narrowed: bool
) -> list[Level]:
    """The one way down from a query that groups nothing itself."""
    relations, ways = scope.relations(select), []
    for relation in relations:
        inner = relation.subquery
        if isinstance(inner, exp.Select):
            used = _used(scope, relation, inner, shown)
            levels = trace(scope, inner, used, is_narrowed=is_narrowed)
            if levels and (levels[-1].figures or len(relations) == 1):
                ways.append([Level(select, relation, []), *levels])
        elif inner and any(isinstance(a, exp.Select) and aggregates(a) for a in arms(inner)):
            raise refusal("it puts together the totals of several queries")
    if len(ways) > 1:
        step = "Ask for one of its figures alone, then try /rows."
        raise refusal("it sets totals of different records side by side", step)
    return ways[0] if ways else []


def is_limited(select: exp.Select) -> bool:
    """Whether it keeps rows by their order, which among ties may differ from run to run."""
    distinct = select.args.get("distinct")
    is_first_of_each = distinct and distinct.args.get("on")
    return bool(is_first_of_each or any(map(select.args.get, ("limit", "offset", "qualify"))))


def _holds(whole: exp.Expr, part: exp.Expr) -> bool:
    return any(node is part for node in whole.walk())


def _through_aliases(scope: Scope, outputs: list[exp.Expr]) -> list[exp.Expr]:
    columns = [column for output in outputs for column in output.find_all(exp.Column)]
    found = [output for output in map(scope.output, columns) if output]
    return [*found, *_through_aliases(scope, found)] if found else []


def _used(
    scope: Scope, relation: Relation, inner: exp.Select, shown: list[exp.Expr]
) -> list[exp.Expr]:
    """The outputs of a subquery that reach the answer."""
    if any(is_star(o) and o.text("table").lower() in ("", relation.alias.lower()) for o in shown):
        return inner.selects
    columns = [column for output in shown for column in output.find_all(exp.Column)]
    names = {column.name.lower() for column in columns if scope.owner(column) is relation}
    named = zip(scope.renamed(relation) or inner.selects, inner.selects, strict=False)
    return [o for name, o in named if name.alias_or_name.lower() in names or is_star(o)]


def has_values(keys: Sequence[exp.Expr], rows: Sequence[Row], database: Database) -> exp.Expr:
    """The condition that the keys have the values of one of these rows."""
    keys = [bracketed(key) for key in keys]
    rows = list(dict.fromkeys(rows))
    options: list[exp.Expr] = []
    if len(keys) == 1 and len(filled := [row for row in rows if row[0] is not None]) > 1:
        values = [_literal(row[0], database) for row in filled]
        options.append(exp.In(this=keys[0].copy(), expressions=values))
        rows = [row for row in rows if row[0] is None]
    for row in rows:
        tests = [
            key.is_(exp.null()) if cell is None else key.eq(_literal(cell, database))
            for key, cell in zip(keys, row, strict=True)
        ]
        options.append(exp.and_(*tests, copy=False) if tests else exp.true())
    return exp.or_(*options, copy=False) if options else exp.false()


def _literal(cell: Cell, database: Database) -> exp.Expr:
    # Written as text, a fraction is read as the column's own type, so that it is equal exactly.
    if isinstance(cell, float) and database.dialect != "sqlite":
        cell = repr(cell)
    return exp.Var(this=database.literal(cell))


def positions(wanted: Sequence[Row], found: Sequence[Row]) -> list[int] | None:
    """Where each row is among those found, with equal rows taken in turn; None if one is not."""
    places: dict[Row, deque[int]] = defaultdict(deque)
    for position, row in enumerate(found):
        places[_rounded(row)].append(position)
    taken = []
    for row in map(_rounded, wanted):
        if not places[row]:
            return None
        taken.append(places[row].popleft())
    return taken


def _rounded(row: Row) -> Row:
    """A sum of fractions may differ in its last digits from one run to the next."""
    return tuple(f"{cell:.11g}" if isinstance(cell, float) else cell for cell in row)
