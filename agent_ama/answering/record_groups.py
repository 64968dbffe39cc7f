"""Narrow the records of a grouped query to the groups that the answer shows."""

from collections.abc import Callable

from sqlglot import exp

from agent_ama.answering.record_columns import add_output
from agent_ama.answering.record_trace import Level, has_values, is_limited, positions, refusal
from agent_ama.events import Result, Row
from agent_ama.meaning.scope import Scope, aggregates, is_star
from agent_ama.meaning.subqueries import alias_of, bracketed, expanded, ungrouped
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database

Restriction = Callable[[exp.Select], exp.Select]
MAX_NAMED_GROUPS = 12
_SEARCH = Limits(max_rows=20_000, counting_seconds=0)


def group_keys(scope: Scope, select: exp.Select) -> list[exp.Expr]:
    """DISTINCT on its own groups by all that it shows."""
    if select.args.get("group") or aggregates(select):
        return scope.groups(select)
    return [output.unalias() for output in select.selects]


def restrict_to_groups(
    scope: Scope, levels: list[Level], result: Result, row: int | None, database: Database
) -> Restriction:
    base, has_limit = levels[-1].select, any(is_limited(level.select) for level in levels)
    if row is None and not (has_limit or _filters_groups(levels)):
        return lambda records: records
    if not result.rows:
        return lambda records: records.where(exp.false())
    keys = _keys(scope, base, is_picked=has_limit or row is not None)
    # Naming the groups makes a plainer How, and is the only sure way among ties at a limit.
    can_be_named = not result.rows_cut and (has_limit or len(result.rows) <= MAX_NAMED_GROUPS)
    if row is None and keys and not can_be_named:
        return _joined_to_the_answer(scope, levels, keys)
    values = _values(scope, levels, keys, result, row, database)
    condition = has_values(keys, values, database)
    if keys and values:
        named = [exp.alias_(key, f"key_{number}") for number, key in enumerate(keys)]
        found = ungrouped(scope, base, named).where(condition).distinct()
        if len(database.run(found.sql(database.dialect), _SEARCH).rows) != len(set(values)):
            raise refusal("it is grouped by values that cannot be written into a query")
    return lambda records: records if condition == exp.true() else records.where(condition)


def _filters_groups(levels: list[Level]) -> bool:
    *above, base = (level.select.args for level in levels)
    return bool(base.get("having")) or any(one.get("where") or one.get("joins") for one in above)


def _keys(scope: Scope, select: exp.Select, *, is_picked: bool) -> list[exp.Expr]:
    keys, group = group_keys(scope, select), select.args.get("group")
    if group and (group.find(exp.Rollup, exp.Cube, exp.GroupingSets) or group.args.get("totals")):
        raise refusal("its rows include subtotals", "Ask for it without them, then try /rows.")
    shown = [output.unalias() for output in select.selects]
    distinct = select.args.get("distinct")
    if is_picked and distinct and not distinct.args.get("on") and any(k not in shown for k in keys):
        raise refusal("one of its rows may stand for several groups")
    if any(is_star(key) or key.find(exp.Window) for key in keys):
        raise refusal("its repeats were removed from whole rows")
    return [expanded(scope, key) for key in keys]


def _values(
    scope: Scope,
    levels: list[Level],
    keys: list[exp.Expr],
    result: Result,
    row: int | None,
    database: Database,
) -> list[Row]:
    """Those of the keys in the rows wanted. Keys that are not shown have to be looked up."""
    rows = result.rows if row is None else result.rows[: row + 1]
    wanted = slice(None) if row is None else slice(-1, None)
    outputs = [expanded(scope, output.unalias()) for output in levels[0].select.selects]
    if len(levels) == 1 and all(k in outputs for k in keys) and not any(map(is_star, outputs)):
        return [tuple(cells[outputs.index(key)] for key in keys) for cells in rows[wanted]]
    # The constant is blank where an outer join found no group, unlike a group of blanks.
    keyed, names = _with_keys(scope, levels, [exp.Literal.number(1), *keys])
    if keyed.args.get("limit"):  # Ties at the limit may fall another way this time.
        keyed = keyed.limit(_SEARCH.max_rows)
    found = database.run(keyed.sql(database.dialect), _SEARCH)
    places = [found.columns.index(name) for name in names]
    shown = [tuple(c for n, c in enumerate(cells) if n not in places) for cells in found.rows]
    if (matched := positions(rows, shown)) is None:
        step = "Ask the question again, then try /rows."
        raise refusal("the rows shown cannot be found again", step)
    values = [tuple(found.rows[position][p] for p in places) for position in matched[wanted]]
    return [cells[1:] for cells in values if cells[0] is not None]


def _with_keys(
    scope: Scope, levels: list[Level], keys: list[exp.Expr]
) -> tuple[exp.Select, list[str]]:
    """The whole query, with the keys handed up through each level as further columns."""
    names = [f"group_key_{number}" for number in range(len(keys))]
    for name, key in zip(names, keys, strict=True):
        add_output(levels[-1].select, exp.alias_(key, name))
        for level in levels[:-1]:
            stars = [output for output in level.select.selects if is_star(output)]
            if level.below and not any(
                level.below in scope.starred(s, level.select) for s in stars
            ):
                add_output(
                    level.select,
                    exp.Column(this=exp.to_identifier(name), table=alias_of(level.below)),
                )
    return levels[0].select.copy(), names


def _joined_to_the_answer(scope: Scope, levels: list[Level], keys: list[exp.Expr]) -> Restriction:
    """For any number of groups: the answer's own query says which they are."""
    keyed, (found, *names) = _with_keys(scope, levels, [exp.Literal.number(1), *keys])
    if not is_limited(keyed):
        keyed.set("order", None)
    groups = exp.select(*names).distinct().from_(keyed.subquery("answer"))
    if any(level.select.args.get("joins") for level in levels[:-1]):
        groups = groups.where(exp.column(found).eq(1))
    tests = [
        exp.NullSafeEQ(this=bracketed(key), expression=exp.column(name, "shown"))
        for key, name in zip(keys, names, strict=True)
    ]

    def restrict(records: exp.Select) -> exp.Select:
        if any(scope.query.schema.table(cte.alias) for cte in records.ctes):
            raise refusal("one of its steps has the name of a table", "Try one row, as in /rows 1.")
        return records.join(groups.subquery("shown"), join_type="cross").where(*tests)

    return restrict
