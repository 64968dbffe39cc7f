"""Figures by group. Each is worked out over the rows of its own table, so none is repeated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.short.binding import event_date
from agent_ama.meaning.short.expressions import aggregated, to_sql
from agent_ama.meaning.short.headings import named, names_for
from agent_ama.meaning.short.rows import Rows, rows_for
from agent_ama.meaning.short.scope import ROWS, Scope, column, ref_of, tables_in
from agent_ama.meaning.short.syntax import (
    AGGREGATES,
    GARBLED,
    call,
    condition_of,
    function_of,
    is_figure,
    operands,
    own_nodes,
    per,
)
from agent_ama.sources.query import conjuncts
from agent_ama.support.text import spoken


@dataclass(frozen=True)
class Grouping:
    """Rows that pass `tests`, in groups by `keys`. Those with no match in `required` are left out.

    Figures are of the rows of `start`, if it is given. Each row of `every` has a group, even if
    nothing falls in it.
    """

    keys: Sequence[exp.Expr]
    tests: Sequence[exp.Expr]
    required: Sequence[str] = ()
    start: str | None = None
    every: str | None = None


@dataclass
class Groups:
    """`known` has the SQL of each key and figure. `filter` is the word that picks among groups.

    If it `is_derived`, it reads subqueries, whose names are no use as headings.
    """

    clauses: str
    known: dict[exp.Expr, str] = field(default_factory=dict)
    opening: str = ""
    filter: str = "HAVING"
    is_derived: bool = False

    def select(self, outputs: Sequence[str]) -> str:
        return f"{self.opening}SELECT {', '.join(outputs)} {self.clauses}"


def figures_in(*nodes: exp.Expr) -> list[exp.Expr]:
    """The aggregates that need rows. Those across groups, as in `AVG(SUM(x))`, need only these."""

    def is_of_rows(node: exp.Expr) -> bool:
        is_aggregate = function_of(node) in AGGREGATES
        return is_aggregate and bool(per(node) or not any(map(is_figure, operands(node))))

    holders = (exp.Paren(this=node.copy()) for node in nodes)
    found = (
        one
        for holder in holders
        for one in holder.dfs(prune=lambda n: is_of_rows(n) or isinstance(n, exp.Query))
    )
    return list(dict.fromkeys(filter(is_of_rows, found)))


def grouped(figures: Sequence[exp.Expr], grouping: Grouping, scope: Scope) -> Groups:
    by_table: dict[str, list[exp.Expr]] = defaultdict(list)
    by_keys: dict[tuple[tuple[exp.Expr, ...], exp.Expr | None], list[exp.Expr]] = defaultdict(list)
    safe: dict[exp.Expr, exp.Expr] = {}
    for figure in figures:
        if not per(figure):
            by_table[_table_of(figure, grouping, scope)].append(figure)
    if parts := _each_by_its_own_dates(by_table, figures, grouping, scope):
        return _side_by_side(parts, grouping, scope)
    for table, own in list(by_table.items()):
        if any(_would_repeat(figure, table, grouping, scope) for figure in own):
            safe |= {
                figure: _once_for_each_row(figure, table, scope)
                for figure in own
                if _can_go_by_row(figure)
            }
            by_table[table] = [figure for figure in own if figure not in safe]
    for figure in (*figures, *safe.values()):
        if per(figure):
            by_keys[tuple(per(figure)), condition_of(figure)].append(figure)
    merged = _merged({table: own for table, own in by_table.items() if own}, scope)
    parts = [_of_rows(table, own, grouping, scope) for table, own in merged.items()]
    for (keys, test), own in by_keys.items():
        narrowed = replace(grouping, tests=[*grouping.tests, *conjuncts(test)])
        parts.append(_of_groups(keys, own, narrowed, scope))
    if every := grouping.every:
        below = {scope.routes.between(every, table)[:1] for table in by_table}
        # A test of what is counted leaves the count at 0. Any other leaves the group out.
        own = [
            test
            for test in grouping.tests
            if not any(scope.routes.between(every, t)[:1] in below for t in tables_in(test))
        ]
        parts.insert(0, _of_rows(every, [], replace(grouping, tests=own), scope))
    if not parts:
        raise ShortQueryError(GARBLED)
    groups = _side_by_side(parts, grouping, scope) if parts[1:] else parts[0]
    groups.known |= {figure: groups.known[done] for figure, done in safe.items()}
    return groups


def _each_by_its_own_dates(
    by_table: dict[str, list[exp.Expr]],
    figures: Sequence[exp.Expr],
    grouping: Grouping,
    scope: Scope,
) -> list[Groups]:
    """In "visits and payments by month", a payment's month is not that of its client's visits."""
    nodes = (node for part in (*grouping.keys, *grouping.tests) for node in own_nodes(part))
    days = [node for node in nodes if scope.is_date(node) and node.text("table") in by_table]
    foreign = {
        table: [day for day in days if scope.routes.are_siblings(table, day.text("table"))]
        for table in by_table
    }
    if not any(foreign.values()):
        return []
    if any(map(per, figures)):
        raise ShortQueryError("Those figures have dates of their own. Ask for each by itself.")
    parts = []
    for table, own in by_table.items():
        keys, tests = (
            _redated(part, foreign[table], table, scope) for part in (grouping.keys, grouping.tests)
        )
        part = grouped(
            own, replace(grouping, keys=keys, tests=tests, required=(), every=None), scope
        )
        known = {old: part.known[new] for old, new in zip(grouping.keys, keys, strict=True)}
        parts.append(replace(part, known=known | {one: part.known[one] for one in own}))
    return parts


def _redated(
    nodes: Sequence[exp.Expr], days: list[exp.Expr], table: str, scope: Scope
) -> list[exp.Expr]:
    if not days:
        return list(nodes)
    own = event_date(table, scope)
    scope.notes.append(f"Each {scope.model.table(table).noun} goes by its {spoken(own.name)}.")
    return [node.transform(lambda one: own.copy() if one in days else one) for node in nodes]


def _counted_table(figure: exp.Expr) -> str | None:
    ref = ref_of(operands(figure)[0])
    return ref[0] if ref and ref[1] == ROWS else None


def _table_of(figure: exp.Expr, grouping: Grouping, scope: Scope) -> str:
    tables = tables_in(*operands(figure)) or tables_in(figure, *grouping.keys, *grouping.tests)
    if grouping.start and not _counted_table(figure):
        is_its = all(scope.routes.looks_up(grouping.start, table) for table in tables)
        tables = [grouping.start] if is_its else tables
    if table := scope.routes.finest(tables):
        return table
    for other in tables:
        scope.routes.between(tables[0], other)
    raise ShortQueryError("That mixes figures whose rows do not match up. Ask for each by itself.")


def _ignores_repeats(figure: exp.Expr, scope: Scope) -> bool:
    if table := _counted_table(figure):
        return len(scope.identity(table)) == 1
    return function_of(figure) in ("MIN", "MAX") or isinstance(operands(figure)[0], exp.Distinct)


def _would_repeat(figure: exp.Expr, table: str, grouping: Grouping, scope: Scope) -> bool:
    needed = tables_in(*grouping.keys, *operands(figure))
    return scope.routes.repeats(table, needed) and not _ignores_repeats(figure, scope)


def _can_go_by_row(figure: exp.Expr) -> bool:
    return not isinstance(operands(figure)[0], exp.Distinct)


def _once_for_each_row(figure: exp.Expr, table: str, scope: Scope) -> exp.Expr:
    """By product, an order's freight would come once for each line. So first take it by order."""
    if not (identity := scope.identity(table)):
        raise ShortQueryError(
            f"That would count some rows of {spoken(table)} more than once, and it has no column "
            "that tells them apart. Ask for it without the breakdown."
        )
    noun = scope.model.table(table).noun
    scope.notes.append(f"Each {noun} counts once in every group that it falls in.")
    tests = list(filter(None, [condition_of(figure)]))
    values = identity[:1] if _counted_table(figure) else operands(figure)
    firsts = (call("MAX", value, *tests) if tests else value for value in values)
    return call(function_of(figure), *firsts, call("PER", *identity))


def _merged(by_table: dict[str, list[exp.Expr]], scope: Scope) -> dict[str, list[exp.Expr]]:
    """Orders can be counted from their lines, if every order has one. That is simpler SQL."""
    finest = scope.routes.finest(list(by_table)) if len(by_table) > 1 else None
    if finest not in by_table or not finest:
        return by_table
    for table in [table for table in by_table if table != finest]:
        route = scope.routes.between(finest, table)
        if all(_ignores_repeats(figure, scope) for figure in by_table[table]) and not any(
            step.repeats or scope.has_childless_rows(step.link) for step in route
        ):
            by_table[finest] += by_table.pop(table)
    return by_table


def _of_rows(table: str, figures: Sequence[exp.Expr], grouping: Grouping, scope: Scope) -> Groups:
    rows = rows_for(scope, table, [*grouping.keys, *figures], grouping.tests, grouping.required)
    known = {key: rows.sql(key) for key in grouping.keys}
    by = _group_by(known)
    rows.keep(grouping.tests)
    repeats = scope.routes.repeats(table, tables_in(*grouping.keys))
    known |= {figure: _aggregate(figure, rows, repeats) for figure in figures}
    return Groups(rows.clauses() + by, known)


def _is_for_sorting(key: exp.Expr) -> bool:
    return function_of(key) in ("WEEKDAY_NUMBER", "BAND_NUMBER", "SERIAL_NUMBER")


def _group_by(keys: dict[exp.Expr, str]) -> str:
    """One that only sorts the groups makes none of its own, and becomes its lowest value."""
    texts = [text for key, text in keys.items() if not _is_for_sorting(key)]
    keys |= {key: f"MIN({text})" for key, text in keys.items() if _is_for_sorting(key)}
    return f" GROUP BY {', '.join(dict.fromkeys(texts))}" if texts else ""


def _aggregate(figure: exp.Expr, rows: Rows, repeats: bool) -> str:
    function, values, counted = function_of(figure), operands(figure), _counted_table(figure)
    if counted and function != "COUNT":
        raise ShortQueryError(f"I could not tell which figure of {spoken(counted)} you mean.")
    if counted and (repeats or counted != rows.table):
        values, counted = [exp.Distinct(expressions=rows.scope.identity(counted))], None
    distinct = "DISTINCT " if isinstance(values[0], exp.Distinct) else ""
    values = values[0].expressions if distinct else values
    texts = ["*"] if counted else [rows.sql(value.unnest()) for value in values]
    if test := condition_of(figure):
        otherwise = " ELSE 0" if function == "SUM" else ""
        texts[0] = f"CASE WHEN {rows.test(test)} THEN {1 if counted else texts[0]}{otherwise} END"
    return aggregated(function, distinct + ", ".join(texts), rows.scope)


def _of_groups(
    inner_keys: Sequence[exp.Expr], figures: Sequence[exp.Expr], grouping: Grouping, scope: Scope
) -> Groups:
    """`AVG(SUM(x) PER day)`: first each day's total, then their average."""
    keys = [one for key in inner_keys for one in telling_apart(key, scope)]
    filled = [key.is_(exp.null()).not_() for key in inner_keys if scope.has_blanks(key)]
    finer = replace(
        grouping,
        keys=list(dict.fromkeys([*grouping.keys, *keys])),
        tests=[*grouping.tests, *filled],
        required=[*grouping.required, *tables_in(*keys)],
        every=None,
    )
    totals = list(dict.fromkeys(value for figure in figures for value in operands(figure)))
    finer = replace(finer, keys=[*finer.keys, *(one for one in totals if not is_figure(one))])
    if needed := figures_in(*totals):
        inner = grouped(needed, finer, scope)
    else:  # Each row's own values, once for each group.
        inner = _of_rows(tables_in(*inner_keys)[0], [], finer, scope)
    names = names_for([*grouping.keys, *totals], scope)
    outputs = [named(to_sql(one, scope, inner.known.get), name) for one, name in names.items()]
    known = {key: names[key] for key in grouping.keys}
    by = _group_by(known)
    for figure in figures:
        values = ", ".join(names[value] for value in operands(figure))
        is_a_key = function_of(figure) == "COUNT" and operands(figure) == list(inner_keys)
        known[figure] = aggregated(function_of(figure), "DISTINCT " * is_a_key + values, scope)
    return Groups(f"FROM ({inner.select(outputs)}) t{by}", known, is_derived=True)


def telling_apart(key: exp.Expr, scope: Scope) -> list[exp.Expr]:
    """What to group by for this key: a table stands for its rows."""
    ref = ref_of(key)
    if not (ref and ref[1] == ROWS):
        return [key]
    label = [column((ref[0], name)) for name in scope.model.table(ref[0]).label]
    if found := scope.identity(ref[0]) or label:
        return [*found]
    raise ShortQueryError(f"Nothing tells the rows of {spoken(ref[0])} apart. Name a column.")


def _side_by_side(parts: Sequence[Groups], grouping: Grouping, scope: Scope) -> Groups:
    """Each group that any part has, with the figures of them all."""
    names = names_for(list(dict.fromkeys(one for part in parts for one in part.known)), scope)
    keys = [key for key in grouping.keys if not _is_for_sorting(key)]
    aliases = [f"part_{number}" for number in range(1, len(parts) + 1)]
    leader = aliases[0] if grouping.every or not keys else "groups_"
    known = {key: f"{leader}.{names[key]}" for key in keys}
    for one in (one for one in names if one not in known):
        holders = (a for a, part in zip(aliases, parts, strict=True) if one in part.known)
        values = [f"{alias}.{names[one]}" for alias in holders]
        values += ["0"] if keys and function_of(one) in ("COUNT", "SUM") else []
        known[one] = f"COALESCE({', '.join(values)})" if values[1:] else values[0]
    unions = (f"SELECT {', '.join(map(names.__getitem__, keys))} FROM {alias}" for alias in aliases)
    sources = [leader if leader in aliases else f"({' UNION '.join(unions)}) {leader}"]
    for alias in (alias for alias in aliases if alias != leader):
        sides = ((exp.Var(this=f"{alias}.{names[k]}"), exp.Var(this=known[k])) for k in keys)
        same = (exp.NullSafeEQ(this=a, expression=b).sql(scope.dialect) for a, b in sides)
        sources.append(
            f"LEFT JOIN {alias} ON {' AND '.join(same)}" if keys else f"CROSS JOIN {alias}"
        )
    definitions = (
        f"{alias} AS ({part.select([named(sql, names[one]) for one, sql in part.known.items()])})"
        for alias, part in zip(aliases, parts, strict=True)
    )
    opening = f"WITH {', '.join(definitions)} "
    return Groups(f"FROM {' '.join(sources)}", known, opening, "WHERE", is_derived=True)


def plain_parts(node: exp.Expr) -> list[exp.Expr]:
    """What a figure takes from single rows: `budget` in `SUM(spent) - budget`."""
    if not is_figure(node):
        return [node] if any(map(ref_of, own_nodes(exp.Paren(this=node.copy())))) else []
    if function_of(node) in AGGREGATES:
        return []
    return [part for child in node.iter_expressions() for part in plain_parts(child)
            if function_of(child) != "PER"]  # fmt: skip
