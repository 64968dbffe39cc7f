"""The short query that gives the same rows as a query in SQLite's SQL."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.errors import QueryError
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.routes import routes_of
from agent_ama.sources.query import Query
from training.labels import canonical


def shorten(sql: str, model: DataModel) -> str | None:
    """Failing a short one, the query as it is, if `expand` can read that. Else None."""
    gold = model.database.probe(sql)
    # Such a query fails for showing what it does not group by, and teaches nothing of joins.
    is_loose = "GROUP BY" in sql and "FROM (" not in sql
    for label in (*_short_forms(sql, model), *([] if is_loose else [sql])):
        try:
            short = canonical(label, model)
            found = model.database.run(expand(short, model).sql)
        except QueryError:
            continue
        if gold and _holds(found.rows, gold.rows):
            return short
    return None


def _holds(rows: list[tuple], gold: list[tuple]) -> bool:
    """Repeats and extra columns do not count, as `expand` drops the first and adds the second."""
    ours, theirs = ({frozenset(map(_rounded, row)) for row in some} for some in (rows, gold))
    return all(any(one <= row for row in ours) for one in theirs) and all(
        any(one <= row for one in theirs) for row in ours
    )


def _rounded(cell: object) -> object:
    return round(cell, 4) if isinstance(cell, float) else cell


def _short_forms(sql: str, model: DataModel) -> Iterator[str]:
    """With the keys that it is grouped by left out; then with them shown."""
    for shows_keys in (False, True):
        query = Query.parse(sql, model.profile.schema, "sqlite")
        owners = [(column, query.owner(column)) for column in query.tree.find_all(exp.Column)]
        selects = [(one, [r.table for r in query.relations(one)]) for one in query.selects()]
        if not all(tables and all(tables) for _, tables in selects):
            return
        for column, owner in owners:
            column.set("table", exp.to_identifier(owner.table.name, quoted=True) if owner else None)
        for select, tables in selects:
            names = [table.name for table in tables]
            _cut_down(select, routes_of(model).finest(names) or names[-1], shows_keys)
        for test in list(query.tree.find_all(exp.In)):
            test.replace(_as_has(test, model))
        yield query.tree.sql("sqlite")


def _cut_down(select: exp.Select, finest: str, shows_keys: bool) -> None:
    group, order = select.args.get("group"), select.args.get("order")
    for part in ("from_", "joins", "group"):
        select.set(part, None)
    for star in [one for one in select.find_all(exp.Star) if one.parent_select is select]:
        if not isinstance(star.parent, exp.Column):
            star.replace(exp.Column(this=exp.Star(), table=exp.to_identifier(finest, quoted=True)))
    items = select.selects
    if group and shows_keys:
        items = [*(key.copy() for key in group.expressions if key not in items), *items]
    if group:
        items = sorted(items, key=lambda item: bool(item.find(exp.AggFunc)))
    is_cut = select.args.get("limit") and not select.parent and not select.args.get("distinct")
    for ordered in order.expressions if order else ():
        if is_cut and ordered.this not in items and not select.is_star:
            items = [*items, ordered.this.copy()]
        if ordered.this in items:
            ordered.set("this", exp.Literal.number(items.index(ordered.this) + 1))
    select.set("expressions", items)


def _as_has(test: exp.In, model: DataModel) -> exp.Expr:
    """`id IN (SELECT client_id FROM visits)` is `HAS(visits)`."""
    inner = test.args["query"].this if test.args.get("query") else None
    if not isinstance(inner, exp.Select) or any(map(inner.args.get, ("having", "limit"))):
        return test
    own, theirs, where = test.this, inner.selects[0], inner.args.get("where")
    link = model.link_from((theirs.text("table"), theirs.name))
    if not link or (link.parent, link.parent_columns[0]) != (own.text("table"), own.name):
        return test
    rows = exp.column(link.table, quoted=True)
    return exp.Anonymous(this="HAS", expressions=[rows, *([where.this] if where else [])])
