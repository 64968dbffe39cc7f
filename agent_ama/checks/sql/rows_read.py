"""Which columns and rows of a stored table reach a query's result, through CTEs and subqueries."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.meaning.rows import merges_rows
from agent_ama.sources.query import Query, Relation, conjuncts

MARK = "ama_mark"
_MAX_DEPTH = 8


def readings(query: Query) -> list[Relation]:
    """Each place where the query reads a stored table."""
    return [r for select in query.selects() for r in query.relations(select) if r.table]


def readers(query: Query, select: exp.Expr) -> list[Relation]:
    """The FROM items that stand for this SELECT, or for a union that it is an arm of."""
    whole = _whole(select)
    return [
        relation
        for other in query.selects()
        for relation in query.relations(other)
        if relation.subquery and relation.subquery.unnest() is whole.unnest()
    ]


def _whole(select: exp.Expr) -> exp.Expr:
    while isinstance(select.parent, exp.SetOperation | exp.Subquery):
        if isinstance(select.parent.parent, exp.From | exp.Join):
            break
        select = select.parent
    return select


def mentions(query: Query, relation: Relation, name: str, depth: int = 0) -> Iterator[exp.Expr]:
    """Where a column is used: by name, here or beyond a `*`, or as a `*` that is shown."""
    select = relation.node.parent_select
    if not select or depth > _MAX_DEPTH:
        return
    for column in select.find_all(exp.Column):
        owner = query.owner(column) if column.name.lower() == name.lower() else None
        if owner and owner.node is relation.node:
            yield column
    for join in select.args.get("joins") or ():
        yield from (n for n in join.args.get("using") or () if n.name.lower() == name.lower())
    yield from select.find_all(exp.Columns)
    for star in select.selects:
        if star.is_star and star.text("table").lower() in ("", relation.alias.lower()):
            if _whole(select) is query.tree:
                yield star
            for reader in readers(query, select):
                yield from mentions(query, reader, name, depth + 1)


def count_of_rows_read(
    query: Query, relations: Sequence[Relation], condition: str, blanks_in: Sequence[str] = ()
) -> str:
    """SQL that counts the rows of one table that meet `condition` and that the query lets in.

    A row that a filter turns away only for a blank in one of `blanks_in` counts as let in.
    """
    arms = []
    for relation in relations:
        tree = query.tree.copy()
        twins = {id(old): new for old, new in zip(query.tree.dfs(), tree.dfs(), strict=True)}
        draft = Query(query.sql, tree, query.schema, query.dialect)
        node = twins[id(relation.node)]
        twin = next(r for r in readings(draft) if r.node is node)
        arms.append(f"SELECT {MARK} FROM ({_marks(draft, twin, condition, blanks_in)}) AS marks")
    return f"SELECT COUNT(DISTINCT {MARK}) FROM ({' UNION ALL '.join(arms)}) AS marked"


def _marks(draft: Query, relation: Relation, condition: str, blanks_in: Sequence[str]) -> str:
    """Numbers the rows, and carries each number out through the SELECTs that filter them."""
    path = [relation]
    while reader := _next_reader(draft, path):
        path.append(reader)
    selects = [select for step in path if (select := step.node.parent_select)]
    for select in selects:
        _loosen_filters(draft, select, relation, blanks_in)
    for step, select in zip(path, selects, strict=True):
        mark = exp.column(MARK, step.node.args["alias"].this.copy() if step.node.alias else None)
        if select is selects[-1]:
            _give_only(draft, select, mark)
            break
        if merges_rows(select) and not select.args.get("distinct"):
            group = select.args.get("group")
            if not (group and group.args.get("all")):
                select.group_by(mark.copy(), copy=False)
            select.set("having", None)
        if not any(o.is_star and o.text("table") in ("", step.alias) for o in select.selects):
            select.select(mark, copy=False)
    node = relation.node
    stored = node.copy()
    stored.set("alias", None)
    numbered = exp.select("*", f"ROW_NUMBER() OVER () AS {MARK}").from_(stored)
    alias = node.args.get("alias") or exp.TableAlias(this=node.this.copy())
    node.replace(
        exp.Subquery(this=numbered.where(condition, dialect=draft.dialect), alias=alias.copy())
    )
    return with_its_ctes(selects[-1]).sql(draft.dialect)


def _next_reader(query: Query, path: Sequence[Relation]) -> Relation | None:
    """The one SELECT around this one, if its filters can be judged a row at a time."""
    select = path[-1].node.parent_select
    if not select or _whole(select) is not select or len(path) > _MAX_DEPTH:
        return None
    if select.args.get("limit") or select.args.get("qualify") or select.find(exp.Window):
        return None
    found = readers(query, select)
    if len(found) != 1 or (select.parent and select.parent.alias_column_names):
        return None
    outer = found[0].node.parent_select
    if not outer:
        return None
    clauses = [outer.args.get("where"), *(j.args.get("on") for j in outer.args.get("joins") or ())]
    tested = [column for clause in clauses if clause for column in clause.find_all(exp.Column)]
    return None if any(query.source(column).find(exp.AggFunc) for column in tested) else found[0]


def _loosen_filters(
    query: Query, select: exp.Select, relation: Relation, blanks_in: Sequence[str]
) -> None:
    assert relation.table
    lenient = {(relation.table.name, name) for name in blanks_in}
    for term in conjuncts(select.args.get("where")):
        columns = [c for c in term.find_all(exp.Column) if c.parent_select is select]
        owners = [query.owner(column) for column in columns]
        if any(owner and owner.node.parent_select is not select for owner in owners):
            term.replace(exp.true())  # It depends on a row of the query around this one.
        elif blanks := [
            c.copy().is_(exp.null()) for c in columns if query.stored_column(c) in lenient
        ]:
            term.replace(exp.paren(exp.or_(term.copy(), *blanks)))


def _give_only(query: Query, select: exp.Select, mark: exp.Column) -> None:
    where = select.args.get("where")
    for column in list(where.find_all(exp.Column)) if where else ():
        if (meant := query.meaning(column)) is not column:  # An output's alias.
            column.replace(exp.paren(meant.copy()))
    select.set("expressions", [mark])
    for clause in ("group", "having", "qualify", "order", "limit", "offset", "distinct", "windows"):
        select.set(clause, None)


def with_its_ctes(select: exp.Select) -> exp.Select:
    """The SELECT on its own, with the CTEs that it can see where it stands."""
    ctes: list[exp.Expr] = []
    is_recursive = False
    node: exp.Expr | None = select
    below = None
    while node:
        if clause := node.args.get("with_"):
            own = [cte for cte in clause.expressions if any(n is select for n in cte.walk())]
            ctes[:0] = clause.expressions[: own[0].index if own and below is clause else None]
            is_recursive = is_recursive or bool(clause.args.get("recursive"))
        below, node = node, node.parent
    alone = select.copy()
    if ctes:
        alone.set("with_", exp.With(expressions=[c.copy() for c in ctes], recursive=is_recursive))
    return alone
